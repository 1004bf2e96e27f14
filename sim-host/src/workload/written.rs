//! A value as the user wrote it, in a file or a flag, with its place for error messages.

use std::ops::Range;
use std::sync::Arc;

use sim_isa::diagnostic::{Diagnostic, Place};

/// A workload file, or one flag.
#[derive(Debug)]
pub(crate) struct Document {
    pub name: String,
    pub text: String,
    pub is_flag: bool,
}

/// The text of a value. A TOML array is its items with commas between, as a flag would give it.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub text: Arc<str>,
    document: Arc<Document>,
    span: Range<usize>,
}

impl Written {
    pub fn new(text: &str, document: &Arc<Document>, span: Range<usize>) -> Self {
        Self { text: text.trim().into(), document: document.clone(), span }
    }

    /// The value of `flag`.
    pub fn flag(flag: &str, value: &str) -> Self {
        let document = Document { name: flag.to_owned(), text: value.to_owned(), is_flag: true };
        Self::new(value, &Arc::new(document), 0..value.len())
    }

    /// The two sides of a flag's `NAME=VALUE`.
    pub fn assignment(flag: &str, text: &str) -> Result<(Self, Self), Diagnostic> {
        let whole = Self::flag(flag, text);
        let Some((name, value)) = text.split_once('=') else {
            return Err(whole.error(format!("{flag} takes NAME=VALUE")));
        };
        let side = |text, span| Self::new(text, &whole.document, span);
        Ok((side(name, 0..name.len()), side(value, name.len() + 1..text.len())))
    }

    /// Other text, for which this value's place is blamed.
    pub fn respelt(&self, text: &str) -> Self {
        Self { text: text.into(), ..self.clone() }
    }

    pub fn is_from_flag(&self) -> bool {
        self.document.is_flag
    }

    /// A mistake in this value.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.blame(Diagnostic::new(message))
    }

    /// Places `mistake` here, unless it has a place already.
    pub fn blame(&self, mistake: Diagnostic) -> Diagnostic {
        if mistake.place.is_some() {
            return mistake;
        }
        mistake.at(Place::new(&self.document.name, &self.document.text, self.span.clone()))
    }

    /// This value names no `kind` among `known`.
    pub fn unknown<'a>(&self, kind: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        self.blame(unknown(kind, &self.text, known))
    }
}

/// There is no `kind` called `name`. The hint is a close one of `known`, or else the first few.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    const MOST_LISTED: usize = 24;
    let known: indexmap::IndexSet<&str> = known.into_iter().collect();
    let mistake = Diagnostic::new(format!("there is no {kind} `{name}`"));
    if known.is_empty() {
        return mistake;
    }
    let mut listed: Vec<_> = known.iter().copied().take(MOST_LISTED).collect();
    listed.extend((known.len() > MOST_LISTED).then_some("..."));
    mistake.suggest(name, known).or_help(format!("choose from {}", listed.join(", ")))
}
