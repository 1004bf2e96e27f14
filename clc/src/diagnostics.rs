//! Errors and warnings as the user sees them, in the style of rustc.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// Whether a diagnostic stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The build goes on.
    Warning,
    /// The build fails.
    Error,
}

/// A place in the source, with the line that shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The file's name.
    pub file: String,
    /// The line's number, from 1.
    pub line: u32,
    /// The line's text.
    pub text: String,
    /// The bytes of `text` to underline.
    pub range: Range<usize>,
}

impl Excerpt {
    fn snippet(&self, kind: AnnotationKind) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        Snippet::source(self.text.as_str())
            .path(self.file.as_str())
            .line_start(self.line as usize)
            .annotation(kind.span(self.range.clone()))
    }
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops the build.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, unless it concerns the build as a whole.
    pub place: Option<Excerpt>,
    /// What to do about it.
    pub help: Option<String>,
    /// Other places that bear on it.
    pub notes: Vec<(String, Option<Excerpt>)>,
}

impl Diagnostic {
    fn render(&self, renderer: &Renderer) -> String {
        let level = match self.severity {
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let plain_notes = self.notes.iter().filter(|(_, place)| place.is_none());
        let main = Group::with_title(level.primary_title(self.message.as_str()))
            .elements(self.place.iter().map(|place| place.snippet(AnnotationKind::Primary)))
            .elements(plain_notes.map(|(note, _)| Level::NOTE.message(note.as_str())))
            .elements(self.help.iter().map(|help| Level::HELP.message(help.as_str())));
        let placed_notes = self.notes.iter().filter_map(|(note, place)| {
            let snippet = place.as_ref()?.snippet(AnnotationKind::Context);
            Some(Level::NOTE.secondary_title(note.as_str()).element(snippet))
        });
        renderer.render(&std::iter::once(main).chain(placed_notes).collect::<Vec<_>>())
    }
}

/// What a build had to say, in source order. It displays as plain text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Diagnostics {
    /// Whether there is nothing to report.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each error and warning.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    /// The report, with terminal colours if `colour` is set. It does not end in a newline.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        self.iter().map(|diagnostic| diagnostic.render(&renderer)).collect::<Vec<_>>().join("\n\n")
    }

    /// One error that has no place in the source.
    pub(crate) fn error(message: impl Into<String>) -> Diagnostics {
        Diagnostics(vec![Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            place: None,
            help: None,
            notes: Vec::new(),
        }])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}
