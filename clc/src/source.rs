//! Source text, and the places in it that tokens and diagnostics point to.

use std::cell::OnceCell;
use std::rc::Rc;

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::symbol::Symbol;

/// The text of one file of OpenCL C.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// What messages call the file. If it is a path, `#include` looks in its folder.
    pub name: String,
    /// The contents.
    pub text: String,
}

impl Source {
    /// A source from text.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        Source { name: name.into(), text: text.into() }
    }

    /// A source from the bytes of a file: UTF-8 unless a byte-order mark says otherwise.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Source {
        Source::new(name, encoding_rs::UTF_8.decode(bytes).0)
    }

    /// The text with every kind of line ending as `\n`, and no byte-order mark.
    pub(crate) fn normalized_text(&self) -> Rc<str> {
        let text = self.text.trim_start_matches('\u{feff}');
        if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        }
    }
}

index_vec::define_index_type! {
    /// One reading of a file: a header included twice has two.
    pub(crate) struct FileId = u32;
}

/// A stretch of text. Offsets count through all the files of a [`SourceMap`], end to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    /// The use of a macro that brought this text here, counted from 1; 0 for none.
    pub expansion: u32,
}

impl Span {
    /// No place: no file starts at offset 0.
    pub const NONE: Span = Span { start: 0, end: 0, expansion: 0 };

    /// From here to the end of `last`, where that is one stretch of text.
    pub fn to(self, last: Span) -> Span {
        let is_contiguous = self.expansion == last.expansion && self.start <= last.end;
        if is_contiguous { Span { end: last.end, ..self } } else { self }
    }

    /// The empty span just behind this one.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }
}

/// One use of a macro.
#[derive(Clone, Copy)]
pub(crate) struct Expansion {
    pub name: Symbol,
    pub site: Span,
}

/// Who wrote a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    User,
    /// Predefined macros and library functions, which messages and profiles look through.
    Compiler,
}

pub(crate) struct File {
    pub name: Rc<str>,
    pub text: Rc<str>,
    pub origin: Origin,
    pub included_at: Option<Span>,
    /// The offset of the first byte.
    pub base: u32,
    line_starts: OnceCell<Vec<u32>>,
    renumberings: Vec<Renumbering>,
}

/// The effect of a `#line` directive.
struct Renumbering {
    from_line: u32,
    number: u32,
    name: Rc<str>,
}

impl File {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(later).collect()
        })
    }

    /// The line that holds an offset, counted from 1, and the offset at which that line starts.
    pub fn line_at(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset - self.base);
        (line as u32, self.base + starts[line - 1])
    }

    pub fn start_of_line(&self, line: u32) -> Option<u32> {
        Some(self.base + self.line_starts().get(line.checked_sub(1)? as usize)?)
    }

    /// The file name and line number that `#line` directives give to an offset.
    pub fn presumed(&self, offset: u32) -> (&Rc<str>, u32) {
        let line = self.line_at(offset).0;
        let earlier = self.renumberings.partition_point(|change| change.from_line <= line);
        match self.renumberings[..earlier].last() {
            Some(change) => (&change.name, change.number.saturating_add(line - change.from_line)),
            None => (&self.name, line),
        }
    }

    /// Numbers the lines that follow the one at `offset`.
    pub fn renumber(&mut self, offset: u32, number: u32, name: Option<Rc<str>>) {
        let name = name.unwrap_or_else(|| self.presumed(offset).0.clone());
        let from_line = self.line_at(offset).0 + 1;
        self.renumberings.push(Renumbering { from_line, number, name });
    }
}

/// Every file read and every macro used in a build.
#[derive(Default)]
pub(crate) struct SourceMap {
    pub files: IndexVec<FileId, File>,
    expansions: Vec<Expansion>,
}

impl SourceMap {
    /// The bytes in all files so far.
    pub fn size(&self) -> usize {
        self.files.last().map_or(0, |last| last.base as usize + last.text.len())
    }

    pub fn add(&mut self, name: Rc<str>, text: Rc<str>, origin: Origin) -> FileId {
        self.files.push(File {
            name,
            text,
            origin,
            included_at: None,
            base: self.size() as u32 + 1,
            line_starts: OnceCell::new(),
            renumberings: Vec::new(),
        })
    }

    /// Records a use of a macro, and returns the number that marks its tokens.
    pub fn add_expansion(&mut self, name: Symbol, site: Span) -> u32 {
        self.expansions.push(Expansion { name, site });
        self.expansions.len() as u32
    }

    pub fn expansion(&self, span: Span) -> Option<Expansion> {
        span.expansion.checked_sub(1).map(|index| self.expansions[index as usize])
    }

    /// Where the outermost macro that made `span` was used.
    pub fn use_site(&self, mut span: Span) -> Span {
        while let Some(expansion) = self.expansion(span) {
            span = expansion.site;
        }
        span
    }

    pub fn file_at(&self, offset: u32) -> Option<FileId> {
        self.files.raw.partition_point(|file| file.base <= offset).checked_sub(1).map(FileId::new)
    }
}
