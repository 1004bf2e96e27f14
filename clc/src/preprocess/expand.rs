//! Macro replacement (C99 6.10.3).
//!
//! A macro's replacement is pushed on a stack and read again from there. While it is on the stack
//! the macro is active, and its name, if read then, is painted so that it never expands. An
//! argument is expanded by pushing it with an end mark behind it and reading up to the mark.

use super::Preprocessor;
use super::definition::{Definition, Macro, Piece};
use crate::context::{Problem, Result, fail};
use crate::lex::{Punctuator, Token, TokenKind, spell};
use crate::limits;
use crate::source::Span;
use crate::symbol::Symbol;

pub(super) struct Replacement {
    tokens: std::vec::IntoIter<Token>,
    /// The macro to release once the tokens are used up.
    name: Option<Symbol>,
}

#[derive(Default)]
struct Argument {
    written: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

impl Preprocessor<'_> {
    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.next_unexpanded()?;
            let name = token.identifier().filter(|_| !token.is_painted);
            let text = match name.and_then(|name| self.definition(name)) {
                None | Some(Definition::Query) => return Ok(token),
                Some(Definition::Text(definition)) if self.replace(token, &definition)? => continue,
                Some(Definition::Text(_)) => return Ok(token),
                Some(Definition::Line) => self.presumed(token.span).1.to_string(),
                Some(Definition::File) => quote(self.presumed(token.span).0),
                Some(Definition::Counter) => {
                    self.counter += 1;
                    (self.counter - 1).to_string()
                }
            };
            let made = self.tokens_at(&text, token.span)[0];
            return Ok(Token { follows_space: token.follows_space, ..made });
        }
    }

    pub(super) fn next_unexpanded(&mut self) -> Result<Token> {
        while let Some(top) = self.replacements.last_mut() {
            if let Some(mut token) = top.tokens.next() {
                token.is_painted |= self.macros.get(token.text).is_some_and(|slot| slot.is_active);
                return Ok(token);
            }
            if let Some(name) = self.replacements.pop().and_then(|done| done.name) {
                self.macros.entry(name).is_active = false;
            }
        }
        self.next_from_file()
    }

    /// Makes `tokens` the next to be read, followed by an end mark at `end`.
    pub(super) fn push_with_end(&mut self, tokens: &[Token], end: Span) {
        self.push([tokens, &[Token::end(end)]].concat(), None);
    }

    fn push(&mut self, tokens: Vec<Token>, name: Option<Symbol>) {
        if let Some(name) = name {
            self.macros.entry(name).is_active = true;
        }
        self.replacements.push(Replacement { tokens: tokens.into_iter(), name });
    }

    /// Expands `tokens` as if nothing followed them.
    pub(super) fn expand_all(&mut self, tokens: &[Token], site: Span) -> Result<Vec<Token>> {
        if self.argument_depth == limits::NESTING {
            return Err(Problem::limit(site, "macro arguments nest too deeply", limits::NESTING));
        }
        self.argument_depth += 1;
        self.push_with_end(tokens, site);
        let mut expanded = Vec::with_capacity(tokens.len());
        loop {
            let token = self.next_expanded()?;
            if token.kind == TokenKind::End {
                self.argument_depth -= 1;
                return Ok(expanded);
            }
            expanded.push(token);
        }
    }

    fn presumed(&self, span: Span) -> (&str, u32) {
        let sources = &self.context.sources;
        let offset = sources.use_site(span).start;
        sources.file_at(offset).map_or(("", 0), |file| {
            let (name, line) = sources.files[file].presumed(offset);
            (&**name, line)
        })
    }

    fn charge(&mut self, tokens: usize, site: Span) -> Result<()> {
        self.work += tokens;
        if self.work > limits::MACRO_WORK {
            return Err(Problem::limit(site, "macros make too many tokens", limits::MACRO_WORK));
        }
        Ok(())
    }

    /// Pushes the replacement of the macro `name`. False if it takes arguments and has none.
    fn replace(&mut self, name: Token, definition: &Macro) -> Result<bool> {
        let mut arguments = Vec::new();
        if let Some(count) = definition.parameters {
            let next = self.next_unexpanded()?;
            if !next.is(Punctuator::OpenParen) {
                self.push(vec![next], None);
                return Ok(false);
            }
            arguments = self.arguments(name, definition, count)?;
        }
        self.charge(definition.body.len() + 4, name.span)?;
        let mut tokens = self.substitute(name, definition, &mut arguments)?;
        if let Some(first) = tokens.first_mut() {
            first.follows_space = name.follows_space;
        }
        self.push(tokens, Some(name.text));
        Ok(true)
    }

    fn arguments(
        &mut self,
        name: Token,
        definition: &Macro,
        count: usize,
    ) -> Result<Vec<Argument>> {
        let mut arguments = Vec::with_capacity(count);
        let mut written = Vec::new();
        let mut depth = 0usize;
        loop {
            let token = self.next_unexpanded()?;
            self.charge(1, name.span)?;
            let takes_the_rest = definition.is_variadic && arguments.len() + 1 == count;
            match token.kind {
                TokenKind::End => {
                    fail!(name.span, "the arguments of `{}` are not closed", self.text(name.text))
                }
                TokenKind::Punctuator(Punctuator::CloseParen) if depth == 0 => break,
                TokenKind::Punctuator(Punctuator::Comma) if depth == 0 && !takes_the_rest => {
                    arguments
                        .push(Argument { written: std::mem::take(&mut written), expanded: None });
                    continue;
                }
                TokenKind::Punctuator(Punctuator::OpenParen) => depth += 1,
                TokenKind::Punctuator(Punctuator::CloseParen) => depth -= 1,
                _ => {}
            }
            written.push(token);
        }
        if count > 0 || !arguments.is_empty() || !written.is_empty() {
            arguments.push(Argument { written, expanded: None });
        }
        if definition.is_variadic && arguments.len() + 1 == count {
            arguments.push(Argument::default());
        }
        if arguments.len() != count {
            let (text, given) = (self.text(name.text), arguments.len());
            let plural = if count == 1 { "" } else { "s" };
            let message = format!("the macro `{text}` takes {count} argument{plural}, not {given}");
            return Err(Problem::new(name.span, message).note(definition.span, "defined here"));
        }
        Ok(arguments)
    }

    fn substitute(
        &mut self,
        name: Token,
        definition: &Macro,
        arguments: &mut [Argument],
    ) -> Result<Vec<Token>> {
        let expansion = self.context.sources.add_expansion(name.text, name.span);
        let placed = |token: &Token| Token { span: Span { expansion, ..token.span }, ..*token };
        let body = &definition.body;
        let is_paste = |at: usize| matches!(body.get(at), Some(Piece::Paste));
        let mut tokens: Vec<Token> = Vec::with_capacity(body.len());
        // Where the left operand of a `##` starts: it is empty if nothing follows this index.
        let mut operand_start = 0;
        for (at, piece) in body.iter().enumerate() {
            let (start, follows_paste) = (tokens.len(), is_paste(at.wrapping_sub(1)));
            match piece {
                Piece::Paste => continue,
                Piece::Token(token) => tokens.push(placed(token)),
                Piece::Stringized(index, hash) => {
                    tokens.push(self.stringize(&arguments[*index].written, placed(hash))?);
                }
                Piece::Argument(index, parameter) => {
                    let is_raw = follows_paste || is_paste(at + 1);
                    tokens.extend_from_slice(self.argument(
                        &mut arguments[*index],
                        is_raw,
                        name,
                    )?);
                    if let Some(first) = tokens.get_mut(start) {
                        first.follows_space = parameter.follows_space;
                    }
                }
            }
            let is_variable_part = matches!(piece, Piece::Argument(index, _)
                if definition.is_variadic && index + 1 == arguments.len());
            if !follows_paste {
                operand_start = start;
            } else if operand_start < start {
                self.join(&mut tokens, start, is_variable_part)?;
                operand_start = operand_start.min(tokens.len());
            }
        }
        Ok(tokens)
    }

    fn argument<'t>(
        &mut self,
        argument: &'t mut Argument,
        is_raw: bool,
        name: Token,
    ) -> Result<&'t [Token]> {
        if !is_raw && argument.expanded.is_none() {
            argument.expanded = Some(self.expand_all(&argument.written, name.span)?);
        }
        let tokens = argument.expanded.as_ref().filter(|_| !is_raw).unwrap_or(&argument.written);
        self.charge(tokens.len(), name.span)?;
        Ok(tokens)
    }

    /// Applies a `##` that stands just before `tokens[at]`.
    fn join(&mut self, tokens: &mut Vec<Token>, at: usize, is_variable_part: bool) -> Result<()> {
        let left = tokens[at - 1];
        if is_variable_part && left.is(Punctuator::Comma) {
            // GNU C: `, ## __VA_ARGS__` drops the comma when there is nothing after it.
            if tokens.len() == at {
                tokens.pop();
            }
        } else if at < tokens.len() {
            let right = tokens.remove(at);
            let text = [self.spelling(&left), self.spelling(&right)].concat();
            self.charge(text.len() / 4, left.span)?;
            match self.tokens_at(&text, left.span)[..] {
                [pasted] => tokens[at - 1] = Token { follows_space: left.follows_space, ..pasted },
                // Vendors' compilers left the two side by side, and kernels write `v.##x`.
                _ => {
                    let message = format!("`##` makes `{text:.40}`, which is not one token");
                    self.context.warn(Problem::new(left.span, message));
                    tokens.insert(at, right);
                }
            }
        }
        Ok(())
    }

    fn stringize(&mut self, tokens: &[Token], hash: Token) -> Result<Token> {
        let length: usize = tokens.iter().map(|token| self.spelling(token).len() + 1).sum();
        self.charge(length / 2, hash.span)?;
        let text = quote(&spell(tokens, &self.context.symbols));
        Ok(Token { kind: TokenKind::String, text: self.context.symbols.intern(&text), ..hash })
    }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
