//! Turns spans into the file, line and column that instructions carry.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sim_isa::{Position, SourceFile};

use crate::source::{FileId, Origin, SourceMap, Span};

/// Numbers the files that code comes from, each once however often it was included.
#[derive(Default)]
pub(crate) struct Positions {
    /// By name and text, the first reading of each.
    files: IndexMap<(Rc<str>, Rc<str>), FileId, FxBuildHasher>,
    numbers: FxHashMap<FileId, u16>,
}

impl Positions {
    fn number(&mut self, sources: &SourceMap, id: FileId) -> u16 {
        *self.numbers.entry(id).or_insert_with(|| {
            let file = &sources.files[id];
            let entry = self.files.entry((file.name.clone(), file.text.clone()));
            let number = entry.index().try_into().unwrap_or(u16::MAX);
            entry.or_insert(id);
            number
        })
    }

    /// Code from a macro belongs where the macro is used, and code from the library nowhere.
    pub fn of(&mut self, sources: &SourceMap, span: Span) -> Position {
        let offset = sources.use_site(span).start;
        let is_users = |&id: &FileId| sources.files[id].origin == Origin::User;
        let Some(id) = sources.file_at(offset).filter(is_users) else { return Position::default() };
        let (line, start) = sources.files[id].line_at(offset);
        let column = (offset - start + 1).try_into().unwrap_or(u16::MAX);
        Position { file: self.number(sources, id), line, column }
    }

    /// The way back, for errors that later stages find.
    pub fn span(&self, sources: &SourceMap, position: Position) -> Span {
        let line_start = (self.files.get_index(position.file.into()))
            .and_then(|(_, &id)| sources.files[id].start_of_line(position.line));
        line_start.map_or(Span::NONE, |line_start| {
            let start = line_start + u32::from(position.column.saturating_sub(1));
            Span { start, end: start, expansion: 0 }
        })
    }

    pub fn files(&self) -> Vec<SourceFile> {
        let file = |(name, text): &(Rc<str>, Rc<str>)| SourceFile {
            name: name.to_string(),
            text: text.to_string(),
        };
        self.files.keys().map(file).collect()
    }
}
