//! `#include`: looks among the embedded headers, then beside the including file, then in the `-I`
//! folders.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;

use super::Preprocessor;
use crate::context::{Problem, Result, fail};
use crate::lex::{Punctuator, Token, TokenKind, spell};
use crate::limits;
use crate::source::{Source, Span};

/// The files that one translation unit reads from disk.
#[derive(Default)]
pub(crate) struct Includes {
    texts: IndexMap<String, Rc<str>>,
    /// Whether `texts` is all there is, so that the disk is not read.
    is_sealed: bool,
    /// The contents of files that said `#pragma once`, which are the same under any path.
    read_once: Vec<Rc<str>>,
    count: usize,
}

impl Includes {
    /// Exactly the files that an earlier reading of the same unit found.
    pub fn sealed(files: &[Source]) -> Includes {
        let texts = files.iter().map(|file| (file.name.clone(), file.normalized_text())).collect();
        Includes { texts, is_sealed: true, ..Includes::default() }
    }

    pub fn into_files(self) -> Vec<Source> {
        self.texts.into_iter().map(|(name, text)| Source::new(name, &*text)).collect()
    }

    fn read(&mut self, path: &Path, span: Span) -> Result<Option<Rc<str>>> {
        let name = path.to_string_lossy();
        if self.is_sealed || self.texts.contains_key(&*name) {
            return Ok(self.texts.get(&*name).cloned());
        }
        // A device or a pipe might never end.
        let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else {
            return Ok(None);
        };
        if metadata.len() > limits::SOURCE_BYTES as u64 {
            return Err(Problem::limit(span, "too many bytes of source", limits::SOURCE_BYTES));
        }
        let bytes = std::fs::read(path)
            .map_err(|error| Problem::new(span, format!("cannot read `{name}`: {error}")))?;
        let text = Source::from_bytes("", &bytes).normalized_text();
        self.texts.insert(name.into_owned(), text.clone());
        Ok(Some(text))
    }
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Span, line: &[Token]) -> Result<()> {
        let name = self.header_name(directive, line)?;
        let span = line.first().zip(line.last()).map_or(directive, |(a, b)| a.span.to(b.span));
        self.includes.count += 1;
        if self.files.len() > limits::INCLUDE_DEPTH {
            return Err(Problem::limit(span, "`#include` nests too deeply", limits::INCLUDE_DEPTH));
        }
        if self.includes.count > limits::INCLUDES {
            return Err(Problem::limit(span, "too many files are included", limits::INCLUDES));
        }
        let Some((path, text)) = self.find_header(&name, span)? else {
            return Err(Problem::new(span, format!("cannot find the file `{name}`"))
                .help("name the folder that holds it with `-I`"));
        };
        if self.includes.read_once.contains(&text) {
            return Ok(());
        }
        self.open(path, text, Some(directive))
    }

    pub(super) fn include_only_once(&mut self) {
        let id = self.file().id;
        self.includes.read_once.push(self.context.sources.files[id].text.clone());
    }

    /// The name in `"name"`, in `<name>`, or in macros that expand to one of those.
    pub(super) fn header_name(&mut self, directive: Span, line: &[Token]) -> Result<String> {
        let is_computed = line.first().is_some_and(|token| token.identifier().is_some());
        let line = if is_computed { self.expand_all(line, directive)? } else { line.to_vec() };
        let close = line.iter().position(|token| token.is(Punctuator::Greater));
        let name = match (line.first(), close) {
            (Some(name), _) if name.kind == TokenKind::String => {
                self.spelling(name).trim_matches('"').to_owned()
            }
            (Some(open), Some(close)) if open.is(Punctuator::Less) => {
                spell(&line[1..close], &self.context.symbols)
            }
            _ => fail!(directive, "expected a file name, as \"name\" or <name>"),
        };
        Ok(name.replace('\\', "/"))
    }

    /// The path and text of a header.
    pub(super) fn find_header(
        &mut self,
        name: &str,
        span: Span,
    ) -> Result<Option<(Rc<str>, Rc<str>)>> {
        let id = self.file().id;
        let beside = Path::new(&*self.context.sources.files[id].name).with_file_name(name);
        for wanted in [tidy(&beside), tidy(Path::new(name))] {
            let mut headers = self.options.headers.iter();
            if let Some(header) = headers.find(|header| tidy(Path::new(&header.name)) == wanted) {
                return Ok(Some((header.name.as_str().into(), header.normalized_text())));
            }
        }
        let in_folders = self.options.include_folders.iter().map(|folder| folder.join(name));
        for path in std::iter::once(beside).chain(in_folders) {
            if let Some(text) = self.includes.read(&path, span)? {
                return Ok(Some((path.to_string_lossy().into(), text)));
            }
        }
        Ok(None)
    }
}

/// The name of an embedded header without `.` and `..`, which no file system resolves for it.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.pop() => {}
            _ => tidied.push(component),
        }
    }
    tidied
}
