//! Cuts the library's files into definitions, and finds those that can bear a name.
//!
//! A file is a series of paragraphs. The `@` lines that open a paragraph apply to each definition
//! in it. A definition starts in the first column and goes on through the indented lines and the
//! closing brace that follow.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::features::Requirement;
use super::template::{Bindings, Macros, Scope, split_name, values};

macro_rules! embed {
    ($($file:literal),* $(,)?) => { &[$(include_str!(concat!("../../library/", $file, ".cl"))),*] };
}

const FILES: &[&str] = embed![
    "amd",
    "arithmetic",
    "atomic",
    "common",
    "convert",
    "exponential",
    "floating",
    "image",
    "integer",
    "logarithm",
    "memory",
    "native",
    "precision",
    "relational",
    "special",
    "trigonometric",
    "types",
    "work_item"
];

/// A function, possibly generic, as it stands in a file.
#[derive(Clone, Debug, Default)]
pub(super) struct Definition {
    pub name: &'static str,
    /// The text up to the body.
    pub signature: &'static str,
    pub text: &'static str,
    /// Each `@for` variable and its list.
    loops: SmallVec<[(&'static str, &'static str); 4]>,
    pub needs: SmallVec<[Requirement; 2]>,
    pub componentwise: bool,
}

#[derive(Default)]
pub(super) struct Index {
    pub macros: Macros,
    pub tables: FxHashMap<&'static str, &'static str>,
    definitions: Vec<Definition>,
    plain_names: FxHashMap<&'static str, SmallVec<[usize; 4]>>,
    /// The definitions with a variable in their name.
    generic_names: Vec<usize>,
}

impl Index {
    pub fn get() -> &'static Self {
        static INDEX: LazyLock<Index> = LazyLock::new(|| {
            let mut index = Index::default();
            FILES.iter().for_each(|file| index.read(file));
            index
        });
        &INDEX
    }

    /// The definitions that may be called `name`.
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = &Definition> {
        let plain = self.plain_names.get(name).into_iter().flatten();
        plain.chain(&self.generic_names).map(|&position| &self.definitions[position])
    }

    /// The name of every function, private ones included.
    pub fn names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for definition in &self.definitions {
            let in_name = |variable: &str| definition.name.contains(&format!("${variable}"));
            for bindings in definition.complete(Bindings::new(), &self.macros, in_name) {
                let scope = Scope { macros: &self.macros, bindings: &bindings };
                names.insert(scope.expand(definition.name));
            }
        }
        names
    }

    fn read(&mut self, mut file: &'static str) {
        let mut heading = Definition::default();
        while !file.is_empty() {
            let (item, rest) = file.split_at(item_length(file));
            file = rest;
            match item.trim_end() {
                "" => heading = Definition::default(),
                comment if comment.starts_with("//") => {}
                directive if directive.starts_with('@') => self.obey(directive, &mut heading),
                table if table.starts_with("constant ") => {
                    self.tables.insert(last_word_before('[', table), table);
                }
                function => self.define(function, &heading),
            }
        }
    }

    fn obey(&mut self, directive: &'static str, heading: &mut Definition) {
        let pair = |text: &'static str, between| {
            text.split_once(between).unwrap_or_else(|| panic!("malformed `{directive}`"))
        };
        match directive.split_once(' ').unwrap_or((directive, "")) {
            ("@let", rest) => self.macros.extend([pair(rest, " = ")]),
            ("@for", rest) => heading.loops.extend(rest.split(", ").map(|each| pair(each, " in "))),
            ("@needs", rest) => heading.needs.push(Requirement::parse(rest)),
            ("@componentwise", "") => heading.componentwise = true,
            _ => panic!("unknown `{directive}`"),
        }
    }

    fn define(&mut self, text: &'static str, heading: &Definition) {
        let (signature, _) = text.split_once('{').expect("a function has a body");
        let (_, after_result) = signature.split_once(' ').expect("a function has a result type");
        let name = last_word_before('(', after_result);
        if name.contains('$') {
            self.generic_names.push(self.definitions.len());
        } else {
            self.plain_names.entry(name).or_default().push(self.definitions.len());
        }
        self.definitions.push(Definition { name, signature, text, ..heading.clone() });
    }
}

/// The length of the first line of `text` and of the lines that continue it.
fn item_length(text: &str) -> usize {
    let mut line_starts = text.match_indices('\n').map(|(newline, _)| newline + 1);
    line_starts.find(|&start| !text[start..].starts_with([' ', '}'])).unwrap_or(text.len())
}

fn last_word_before(delimiter: char, text: &str) -> &str {
    let (before, _) = text.split_once(delimiter).expect("the declaration has a declarator");
    before.rsplit_once(' ').map_or(before, |(_, word)| word)
}

impl Definition {
    /// Every choice of values for the variables that makes this a function called `name`.
    pub fn instances(&self, name: &str, macros: &Macros) -> Vec<Bindings> {
        match self.bind_name(self.name, name, macros) {
            Some(bindings) => self.complete(bindings, macros, |_| true),
            None => Vec::new(),
        }
    }

    /// The values of the variables in `pattern` that spell `name`.
    fn bind_name(&self, pattern: &'static str, name: &str, macros: &Macros) -> Option<Bindings> {
        let Some((literal, marked)) = pattern.split_once('$') else {
            return (pattern == name).then(Bindings::new);
        };
        let name = name.strip_prefix(literal)?;
        let (variable, pattern) = split_name(marked);
        let (_, list) = self.loops.iter().find(|each| each.0 == variable)?;
        values(list, macros).into_iter().find_map(|value| {
            let name = name.strip_prefix(value[0])?.strip_prefix(value[1])?;
            let mut bindings = self.bind_name(pattern, name, macros)?;
            bindings.push((variable, value));
            Some(bindings)
        })
    }

    /// Every way to extend `bound` with values for the other variables that are `wanted`.
    fn complete(
        &self,
        bound: Bindings,
        macros: &Macros,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<Bindings> {
        let mut all = vec![bound.clone()];
        for &(variable, list) in &self.loops {
            if wanted(variable) && bound.iter().all(|binding| binding.0 != variable) {
                let values = values(list, macros);
                let extend = |bindings: Bindings| {
                    values.iter().map(move |value| {
                        bindings.iter().copied().chain([(variable, *value)]).collect()
                    })
                };
                all = all.into_iter().flat_map(extend).collect();
            }
        }
        all
    }
}
