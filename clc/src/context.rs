//! What every phase of a build shares: spellings, files, and the problems found so far.

use crate::diagnostics::{Diagnostic, Diagnostics, Excerpt, Severity};
use crate::limits;
use crate::options::Warnings;
use crate::source::{Origin, SourceMap, Span};
use crate::symbol::Symbols;

pub(crate) type Result<T> = std::result::Result<T, Problem>;

/// An error or warning on its way to [`Context::report`].
#[derive(Debug)]
pub(crate) struct Problem(Box<Details>);

#[derive(Debug)]
struct Details {
    span: Span,
    message: String,
    help: Option<String>,
    notes: Vec<(Span, String)>,
    is_fatal: bool,
}

/// Returns a [`Problem`] at a span, with a formatted message.
macro_rules! fail {
    ($span:expr, $($message:tt)*) => {
        return Err($crate::context::Problem::new($span, format!($($message)*)))
    };
}
pub(crate) use fail;

impl Problem {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Problem {
        let message = message.into();
        Problem(Box::new(Details { span, message, help: None, notes: Vec::new(), is_fatal: false }))
    }

    /// Input past one of the [`limits`]. Nothing more is read after it.
    pub fn limit(span: Span, what: &str, limit: impl std::fmt::Display) -> Problem {
        Problem::new(span, format!("{what}: the limit is {limit}")).fatal()
    }

    /// A consequence of an error already reported, which would only be noise.
    pub fn already_reported() -> Problem {
        Problem::new(Span::NONE, "")
    }

    pub fn fatal(mut self) -> Problem {
        self.0.is_fatal = true;
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Problem {
        self.0.help = Some(help.into());
        self
    }

    pub fn note(mut self, span: Span, note: impl Into<String>) -> Problem {
        self.0.notes.push((span, note.into()));
        self
    }

    /// Offers the candidate most like `wrong`, if any is close.
    pub fn suggest<S: AsRef<str>>(self, wrong: &str, known: impl Iterator<Item = S>) -> Problem {
        let tolerance = wrong.len().div_ceil(4).min(3);
        let closest = known
            .filter(|name| wrong.len() > 2 && name.as_ref().len().abs_diff(wrong.len()) <= 3)
            .filter(|name| name.as_ref().len() < 100)
            .map(|name| (strsim::osa_distance(wrong, name.as_ref()), name))
            .filter(|&(distance, _)| (1..=tolerance).contains(&distance))
            .min_by_key(|&(distance, _)| distance);
        match closest {
            Some((_, name)) => self.help(format!("did you mean `{}`?", name.as_ref())),
            None => self,
        }
    }
}

#[derive(Default)]
pub(crate) struct Context {
    pub symbols: Symbols,
    pub sources: SourceMap,
    pub warnings: Warnings,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    has_stopped: bool,
}

impl Context {
    pub fn report(&mut self, problem: Problem) {
        if self.has_stopped || problem.0.message.is_empty() {
            return;
        }
        self.errors += 1;
        self.has_stopped = problem.0.is_fatal || self.errors == limits::ERRORS;
        self.record(Severity::Error, *problem.0);
    }

    pub fn warn(&mut self, problem: Problem) {
        match self.warnings {
            Warnings::Deny => {
                self.report(problem.note(Span::NONE, "`-Werror` makes this warning an error"));
            }
            Warnings::Report if self.diagnostics.len() < limits::WARNINGS => {
                self.record(Severity::Warning, *problem.0);
            }
            Warnings::Report | Warnings::Ignore => {}
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether looking for more errors is pointless.
    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    pub fn take_diagnostics(&mut self) -> Diagnostics {
        Diagnostics(std::mem::take(&mut self.diagnostics))
    }

    fn record(&mut self, severity: Severity, details: Details) {
        let place = |span| self.excerpt(self.sources.use_site(span));
        let mut notes = self.macro_notes(details.span);
        notes.extend(details.notes.into_iter().map(|(span, note)| (note, place(span))));
        notes.extend(self.include_notes(details.span));
        let (place, message, help) = (place(details.span), details.message, details.help);
        self.diagnostics.push(Diagnostic { severity, message, place, help, notes });
    }

    /// Shows the innermost few macro bodies that the text came through, outermost first.
    fn macro_notes(&self, mut span: Span) -> Vec<(String, Option<Excerpt>)> {
        let mut notes = Vec::new();
        while let Some(expansion) = self.sources.expansion(span).filter(|_| notes.len() < 4) {
            if self.origin(span) == Some(Origin::User) {
                let note = format!("in the macro `{}`", &self.symbols[expansion.name]);
                notes.insert(0, (note, self.excerpt(span)));
            }
            span = expansion.site;
        }
        notes
    }

    fn include_notes(&self, span: Span) -> impl Iterator<Item = (String, Option<Excerpt>)> {
        let file = |span: Span| self.sources.file_at(span.start).map(|id| &self.sources.files[id]);
        let includer = move |span: &Span| file(*span)?.included_at;
        std::iter::successors(includer(&self.sources.use_site(span)), includer).take(4).filter_map(
            move |span| {
                let (name, line) = file(span)?.presumed(span.start);
                Some((format!("included from {name}:{line}"), None))
            },
        )
    }

    pub fn origin(&self, span: Span) -> Option<Origin> {
        self.sources.file_at(span.start).map(|id| self.sources.files[id].origin)
    }

    fn excerpt(&self, span: Span) -> Option<Excerpt> {
        let file = &self.sources.files[self.sources.file_at(span.start)?];
        let offset = |offset: u32| file.text.floor_char_boundary((offset - file.base) as usize);
        // A generated source may be one enormous line.
        let start = offset(file.line_at(span.start).1.max(span.start.saturating_sub(1 << 20)));
        let text = file.text[start..offset(span.start + 500)].split('\n').next()?;
        let column = |at: u32| (offset(at) - start).min(text.len());
        let (name, line) = file.presumed(span.start);
        let range = column(span.start)..column(span.end);
        // The blank gives a caret at the end of the line something to point at.
        Some(Excerpt { file: name.to_string(), line, text: format!("{text} "), range })
    }
}
