//! The keys of a config and the values that each takes, read from the JSON schema of [`Config`].
//!
//! A key's doc comment is a rule as well as a reference. If it ends in ": a power of two.",
//! ": a multiple of 8." or a list such as ": 16, 32 or 64.", only such values are accepted.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::keys::Config;

/// A table of a config file.
#[derive(Debug, PartialEq)]
pub struct Section {
    /// Its dotted name, such as `dram.timings`.
    pub path: String,
    /// What it describes.
    pub about: String,
    /// Its own keys.
    pub keys: Vec<Key>,
}

/// One hardware number or choice.
#[derive(Debug, PartialEq)]
pub struct Key {
    /// Its dotted name, such as `gpu.clock_mhz`.
    pub path: String,
    /// What it means.
    pub about: String,
    kind: Kind,
}

#[derive(Debug, PartialEq)]
enum Kind {
    Boolean,
    Text,
    Choice(Vec<String>),
    Number { min: f64, max: f64, shape: Shape },
}

/// Which numbers of a range are allowed.
#[derive(Debug, PartialEq)]
enum Shape {
    Real,
    MultipleOf(u64),
    PowerOfTwo,
    Listed(Vec<u64>),
}

/// Every section of a config, in the order of the reference.
pub fn sections() -> &'static [Section] {
    static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
        let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
        let mut sections = Vec::new();
        collect("", settings.into_generator().subschema_for::<Config>().as_value(), &mut sections);
        sections.retain(|section| !section.keys.is_empty());
        sections
    });
    &SECTIONS
}

/// Every key of every section.
pub(super) fn keys() -> impl Iterator<Item = &'static Key> {
    sections().iter().flat_map(|section| &section.keys)
}

pub(super) fn join(section: &str, name: &str) -> String {
    if section.is_empty() { name.to_owned() } else { format!("{section}.{name}") }
}

fn collect(path: &str, table: &Value, sections: &mut Vec<Section>) {
    let about = |schema: &Value| schema["description"].as_str().unwrap_or("").replace('\n', " ");
    let index = sections.len();
    sections.push(Section { path: path.to_owned(), about: about(table), keys: Vec::new() });
    for (name, schema) in table["properties"].as_object().into_iter().flatten() {
        let path = join(path, name);
        if schema["type"] == "object" {
            collect(&path, schema, sections);
        } else {
            let about = about(schema);
            sections[index].keys.push(Key { path, kind: Kind::new(schema, &about), about });
        }
    }
}

impl Kind {
    fn new(schema: &Value, about: &str) -> Self {
        let number = |shape| Self::Number {
            min: schema["minimum"].as_f64().unwrap_or(0.0),
            max: schema["maximum"].as_f64().unwrap_or(u32::MAX.into()),
            shape,
        };
        let listed = |word: &str| schema[word].as_array().into_iter().flatten();
        let choices = listed("enum").chain(listed("oneOf").map(|variant| &variant["const"]));
        let choices: Vec<_> = choices.filter_map(Value::as_str).map(str::to_owned).collect();
        match schema["type"].as_str() {
            Some("boolean") => Self::Boolean,
            Some("integer") => number(Shape::stated_in(about)),
            Some("number") => number(Shape::Real),
            _ if choices.is_empty() => Self::Text,
            _ => Self::Choice(choices),
        }
    }
}

impl Shape {
    fn stated_in(about: &str) -> Self {
        let ending = about.rsplit_once(": ").map_or("", |(_, end)| end.trim_end_matches('.'));
        let listed = ending.split([',', ' ']).filter(|word| !["", "or"].contains(word));
        if ending == "a power of two" {
            Self::PowerOfTwo
        } else if let Some(Ok(step)) = ending.strip_prefix("a multiple of ").map(str::parse) {
            Self::MultipleOf(step)
        } else if let (true, Ok(values)) =
            (ending.contains(" or "), listed.map(str::parse).collect())
        {
            Self::Listed(values)
        } else {
            Self::MultipleOf(1)
        }
    }

    fn allows(&self, number: f64) -> bool {
        let whole = (number.fract() == 0.0).then_some(number as u64);
        match self {
            Self::Real => true,
            Self::MultipleOf(step) => whole.is_some_and(|it| it.is_multiple_of(*step)),
            Self::PowerOfTwo => whole.is_some_and(u64::is_power_of_two),
            Self::Listed(values) => whole.is_some_and(|it| values.contains(&it)),
        }
    }
}

/// "a, b or c".
fn alternatives(items: impl Iterator<Item = String>) -> String {
    match items.collect::<Vec<_>>().as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        only => only.concat(),
    }
}

impl Key {
    /// Its name within its section.
    pub fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    /// The values that it takes, in words: "a power of two from 1 to 64".
    pub fn expects(&self) -> String {
        match &self.kind {
            Kind::Boolean => "true or false".into(),
            Kind::Text => "text".into(),
            Kind::Choice(names) => alternatives(names.iter().map(|name| format!("\"{name}\""))),
            Kind::Number { min, max, shape } => match shape {
                Shape::Real => format!("a number from {min} to {max}"),
                Shape::MultipleOf(1) => format!("a whole number from {min} to {max}"),
                Shape::MultipleOf(step) => format!("a multiple of {step} from {min} to {max}"),
                Shape::PowerOfTwo => format!("a power of two from {min} to {max}"),
                Shape::Listed(values) => alternatives(values.iter().map(u64::to_string)),
            },
        }
    }

    /// The names that it chooses among, if it is a choice.
    pub(super) fn choices(&self) -> &[String] {
        if let Kind::Choice(names) = &self.kind { names } else { &[] }
    }

    /// The value that `text` spells, if the key takes it.
    pub(super) fn parse(&self, text: &str) -> Option<Value> {
        let value = match &self.kind {
            Kind::Boolean => text.to_lowercase().parse::<bool>().ok()?.into(),
            Kind::Text => text.into(),
            Kind::Choice(_) => text.to_lowercase().into(),
            Kind::Number { .. } => match text.parse::<f64>().ok()? {
                whole if whole == f64::from(whole as u32) => (whole as u32).into(),
                real => real.into(),
            },
        };
        self.allows(&value).then_some(value)
    }

    pub(super) fn allows(&self, value: &Value) -> bool {
        match &self.kind {
            Kind::Boolean | Kind::Text => true,
            Kind::Choice(names) => names.iter().any(|name| value == name),
            Kind::Number { min, max, shape } => {
                value.as_f64().is_some_and(|it| (*min..=*max).contains(&it) && shape.allows(it))
            }
        }
    }

    /// Says that the key does not take `value`.
    pub(super) fn refusal(&self, value: &str) -> String {
        format!("`{}` must be {}, not {value}", self.path, self.expects())
    }
}
