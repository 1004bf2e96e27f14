//! Reads the files: obeys each `#` line, and passes over the groups that a condition turns off.

use std::rc::Rc;

use super::Preprocessor;
use crate::context::{Problem, Result, fail};
use crate::lex::{Lexer, Punctuator, Token, TokenKind, literal, spell};
use crate::limits;
use crate::source::{FileId, Origin, Span};

const DIRECTIVES: [&str; 13] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "line",
    "error", "warning", "pragma",
];

pub(super) struct OpenFile {
    pub id: FileId,
    lexer: Lexer,
    conditionals: Vec<Conditional>,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    span: Span,
    /// Whether the group being read counts.
    is_on: bool,
    /// Whether no later group may count.
    is_decided: bool,
    has_else: bool,
}

impl OpenFile {
    fn is_on(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.is_on)
    }
}

impl Preprocessor<'_> {
    /// Starts to read a file.
    pub(super) fn open(&mut self, name: Rc<str>, text: Rc<str>, at: Option<Span>) -> Result<()> {
        let sources = &mut self.context.sources;
        if sources.size() + text.len() > limits::SOURCE_BYTES {
            let span = at.unwrap_or(Span::NONE);
            return Err(Problem::limit(span, "too many bytes of source", limits::SOURCE_BYTES));
        }
        let id = sources.add(name, text, Origin::User);
        sources.files[id].included_at = at;
        let lexer = Lexer::new(&sources.files[id]);
        self.files.push(OpenFile { id, lexer, conditionals: Vec::new() });
        Ok(())
    }

    /// The file being read. The main file stays open to the end.
    pub(super) fn file(&mut self) -> &mut OpenFile {
        let top = self.files.len() - 1;
        &mut self.files[top]
    }

    pub(super) fn next_from_file(&mut self) -> Result<Token> {
        loop {
            let top = self.files.len() - 1;
            let file = &mut self.files[top];
            let token = file.lexer.next(&mut self.context.symbols);
            match token.kind {
                TokenKind::Punctuator(Punctuator::Hash) if token.starts_line => {
                    let line = file.lexer.rest_of_line(&mut self.context.symbols);
                    line.last().map_or(Ok(()), refuse_unclosed_comment)?;
                    self.directive(token.span, &line)?;
                }
                TokenKind::UnclosedComment => refuse_unclosed_comment(&token)?,
                TokenKind::End => {
                    if let Some(conditional) = file.conditionals.last() {
                        fail!(conditional.span, "this `#if` has no `#endif`");
                    }
                    if top == 0 {
                        return Ok(token);
                    }
                    self.files.pop();
                }
                _ if file.is_on() => return Ok(token),
                _ => {}
            }
        }
    }

    fn directive(&mut self, hash: Span, line: &[Token]) -> Result<()> {
        let Some((first, rest)) = line.split_first() else { return Ok(()) };
        let span = hash.to(first.span);
        let name = self.context.symbols.shared(first.text);
        match &*name {
            "if" | "ifdef" | "ifndef" => self.begin_conditional(&name, span, rest),
            "elif" | "else" | "endif" => self.continue_conditional(&name, span, rest),
            _ if !self.file().is_on() => Ok(()),
            "define" => self.define(span, rest),
            "undef" => self.undefine(span, rest),
            "include" => self.include(span, rest),
            "pragma" => self.pragma(span, rest),
            "line" => self.renumber(span, rest),
            // The line markers in the output of another preprocessor.
            _ if first.kind == TokenKind::Number => self.renumber(span, line),
            "error" => fail!(span, "#error {}", spell(rest, &self.context.symbols)),
            "warning" => {
                let message = format!("#warning {}", spell(rest, &self.context.symbols));
                self.context.warn(Problem::new(span, message));
                Ok(())
            }
            _ => Err(Problem::new(span, format!("unknown directive `#{}`", self.spelling(first)))
                .suggest(&name, DIRECTIVES.iter())),
        }
    }

    fn begin_conditional(&mut self, name: &str, span: Span, line: &[Token]) -> Result<()> {
        let is_reached = self.file().is_on();
        let is_on = is_reached
            && match name {
                "if" => self.condition(span, line)? != 0,
                _ => {
                    let tested = self.macro_name(span, line)?;
                    self.definition(tested).is_some() == (name == "ifdef")
                }
            };
        let is_decided = is_on || !is_reached;
        self.file().conditionals.push(Conditional { span, is_on, is_decided, has_else: false });
        Ok(())
    }

    fn continue_conditional(&mut self, name: &str, span: Span, line: &[Token]) -> Result<()> {
        let Some(mut conditional) = self.file().conditionals.pop() else {
            fail!(span, "this `#{name}` has no `#if`");
        };
        if name == "endif" {
            return Ok(());
        }
        if conditional.has_else {
            fail!(span, "`#{name}` cannot follow `#else`");
        }
        conditional.has_else = name == "else";
        conditional.is_on =
            !conditional.is_decided && (conditional.has_else || self.condition(span, line)? != 0);
        conditional.is_decided |= conditional.is_on;
        self.file().conditionals.push(conditional);
        Ok(())
    }

    fn renumber(&mut self, span: Span, line: &[Token]) -> Result<()> {
        let line = self.expand_all(line, span)?;
        let Some(number) = line.first().and_then(|token| self.spelling(token).parse().ok()) else {
            fail!(span, "`#line` needs a line number");
        };
        let name = line.get(1).filter(|token| token.kind == TokenKind::String);
        let name = name.and_then(|token| literal::string(self.spelling(token)).ok());
        let name = name.map(|bytes| String::from_utf8_lossy(&bytes).into());
        let (id, offset) = (self.file().id, self.file().lexer.offset());
        self.context.sources.files[id].renumber(offset, number, name);
        Ok(())
    }
}

fn refuse_unclosed_comment(token: &Token) -> Result<()> {
    if token.kind == TokenKind::UnclosedComment {
        fail!(Span { end: token.span.start + 2, ..token.span }, "this comment is not closed");
    }
    Ok(())
}
