//! Reads one config file, or one override, into settings that remember where they were written.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use sim_isa::diagnostic::{Diagnostic, Place, closest};
use toml::de::{DeTable, DeValue};

use super::schema::{self, Key};

/// The newest `format_version` of config files.
const FORMAT_VERSION: u32 = 1;
/// The keys that come before any section.
const PREAMBLE: [&str; 2] = ["extends", "format_version"];

/// The text of one config file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// What messages call it: usually its path.
    pub name: String,
    /// Its TOML.
    pub text: String,
}

/// Where a value was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// In a file, built in or not.
    File {
        /// The file's name.
        name: String,
        /// The line, from 1.
        line: usize,
    },
    /// In an override.
    Override,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { name, line } => write!(formatter, "{name}:{line}"),
            Self::Override => formatter.write_str(OVERRIDE),
        }
    }
}

/// What messages call an override.
const OVERRIDE: &str = "--set";

/// How far a value can be trusted: the first word of its comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A document gives it.
    Sourced,
    /// It was fitted to measurements of real cards.
    Calibrated,
    /// It is a plausible guess.
    Estimated,
}

/// A key's value, and where it was written.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The key.
    pub key: &'static Key,
    /// Its value. Whole numbers are integers, whatever the key's type.
    pub value: Value,
    layer: Arc<Layer>,
    span: Range<usize>,
}

impl Setting {
    /// The file and line, or the override.
    pub fn origin(&self) -> Origin {
        if self.layer.name == OVERRIDE {
            return Origin::Override;
        }
        let Place { file, line, .. } = self.place();
        Origin::File { name: file, line }
    }

    /// The comment after the value, without its `#`.
    pub fn comment(&self) -> Option<&str> {
        let rest_of_line = self.layer.text[self.span.end..].lines().next()?;
        rest_of_line.trim().strip_prefix('#').map(str::trim)
    }

    /// What the comment says of the value.
    pub fn mark(&self) -> Option<Mark> {
        match self.comment()?.split(|it: char| !it.is_alphabetic()).next()? {
            "sourced" => Some(Mark::Sourced),
            "calibrated" => Some(Mark::Calibrated),
            "estimated" => Some(Mark::Estimated),
            _ => None,
        }
    }

    pub(super) fn place(&self) -> Place {
        self.layer.place(self.span.clone())
    }

    /// Reads `key=value`. The value is TOML, or else text without its quotes.
    pub(super) fn from_override(text: &str) -> Result<Self, Diagnostic> {
        let layer = Arc::new(Layer { name: OVERRIDE.into(), text: text.trim().to_owned() });
        let Some((path, value)) = layer.text.split_once('=') else {
            let error = Diagnostic::new(format!("the override `{text}` has no value"));
            return Err(error.or_help("write KEY=VALUE, as in gpu.compute_units=8"));
        };
        let (path, written) = (path.trim_end(), value.trim_start());
        let key = find_key(path).map_err(|error| error.at(layer.place(0..path.len())))?;
        let value = DeValue::parse(written).ok().and_then(|value| spelling(value.get_ref()));
        let span = layer.text.len() - written.len()..layer.text.len();
        Self::new(key, Some(value.as_deref().unwrap_or(written)), &layer, span)
    }

    fn new(
        key: &'static Key,
        spelling: Option<&str>,
        layer: &Arc<Layer>,
        span: Range<usize>,
    ) -> Result<Self, Diagnostic> {
        if let Some(value) = spelling.and_then(|text| key.parse(text)) {
            return Ok(Self { key, value, layer: layer.clone(), span });
        }
        let place = layer.place(span);
        let refusal = key.refusal(&format!("`{}`", &place.text[place.range.clone()]));
        let choices = key.choices().iter().map(String::as_str);
        Err(Diagnostic::new(refusal).at(place).suggest(spelling.unwrap_or_default(), choices))
    }
}

/// A single value as plain text. The key decides what it means, so `8.0` can be a count and `1.1`
/// a version.
fn spelling(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).ok().map(|it| it.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        DeValue::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}

fn find_key(path: &str) -> Result<&'static Key, Diagnostic> {
    schema::keys().find(|key| key.path == path).ok_or_else(|| unknown_key(path))
}

fn unknown_key(path: &str) -> Diagnostic {
    let error = Diagnostic::new(format!("unknown key `{path}`"));
    let (section, name) = path.rsplit_once('.').unwrap_or(("", path));
    if PREAMBLE.contains(&name) {
        return error.or_help(format!("`{name}` goes at the top of a file, before any section"));
    }
    // The right name in the wrong section is likelier than a near miss in the right one.
    let paths = |keys: Vec<&'static Key>| keys.into_iter().map(|key| key.path.as_str());
    let named = |name: &str| paths(schema::keys().filter(|key| key.name() == name).collect());
    let siblings = schema::sections().iter().filter(|it| it.path == section);
    let sibling = closest(name, siblings.flat_map(|it| &it.keys).map(Key::name));
    let meant = (closest(path, named(name)).or_else(|| named(name).next()).map(str::to_owned))
        .or_else(|| Some(schema::join(section, sibling?)))
        .or_else(|| Some(closest(name, PREAMBLE).filter(|_| section.is_empty())?.to_owned()))
        .or_else(|| Some(named(closest(name, schema::keys().map(Key::name))?).next()?.to_owned()));
    match meant {
        Some(meant) => error.or_help(format!("did you mean `{meant}`?")),
        None => error.or_help("`clsim config show hd5670` lists every key"),
    }
}

/// What one file says.
#[derive(Default)]
pub(super) struct Contents {
    /// The file that it extends, and where it says so.
    pub extends: Option<(String, Place)>,
    pub settings: Vec<Setting>,
}

impl Layer {
    fn place(&self, span: Range<usize>) -> Place {
        Place::new(&self.name, &self.text, span)
    }

    pub(super) fn parse(self) -> Result<Contents, Diagnostic> {
        let layer = Arc::new(self);
        let table = DeTable::parse(&layer.text).map_err(|error| {
            Diagnostic::new(error.message()).at(layer.place(error.span().unwrap_or_default()))
        })?;
        let mut table = table.into_inner();
        let mut contents = Contents::default();
        if let Some(version) = table.remove("format_version") {
            check_version(version.get_ref()).map_err(|it| it.at(layer.place(version.span())))?;
        }
        if let Some(base) = table.remove("extends") {
            let place = layer.place(base.span());
            let Some(name) = base.get_ref().as_str() else {
                return Err(Diagnostic::new("`extends` takes a card's name or a path").at(place));
            };
            contents.extends = Some((name.to_owned(), place));
        }
        layer.read_table("", &table, &mut contents.settings)?;
        Ok(contents)
    }

    fn read_table(
        self: &Arc<Self>,
        section: &str,
        table: &DeTable<'_>,
        settings: &mut Vec<Setting>,
    ) -> Result<(), Diagnostic> {
        let sections = || schema::sections().iter().map(|it| it.path.as_str());
        for (name, value) in table {
            let path = schema::join(section, name.get_ref());
            let at_name = |error: Diagnostic| error.at(self.place(name.span()));
            match (value.get_ref().as_table(), sections().any(|known| known == path)) {
                (Some(table), true) => self.read_table(&path, table, settings)?,
                (Some(_), false) => {
                    let error = Diagnostic::new(format!("unknown section `{path}`"));
                    let known =
                        format!("the sections are {}", Vec::from_iter(sections()).join(", "));
                    return Err(at_name(error.suggest(&path, sections()).or_help(known)));
                }
                (None, true) => {
                    let error = Diagnostic::new(format!("`{path}` is a section, not a key"));
                    return Err(at_name(error.or_help(format!("write `[{path}]` above its keys"))));
                }
                (None, false) => {
                    let (key, text) =
                        (find_key(&path).map_err(at_name)?, spelling(value.get_ref()));
                    settings.push(Setting::new(key, text.as_deref(), self, value.span())?);
                }
            }
        }
        Ok(())
    }
}

fn check_version(version: &DeValue<'_>) -> Result<(), Diagnostic> {
    match spelling(version).and_then(|text| text.parse::<f64>().ok()) {
        Some(version) if version == f64::from(FORMAT_VERSION) => Ok(()),
        Some(version) if version > f64::from(FORMAT_VERSION) => Err(Diagnostic::new(format!(
            "this config has format version {version}, and this clsim reads up to {FORMAT_VERSION}"
        ))
        .or_help("use a newer clsim")),
        _ => Err(Diagnostic::new(format!("`format_version` must be {FORMAT_VERSION}"))),
    }
}
