//! A recursive-descent parser for OpenCL C. Its functions bear the names of C99's grammar (Annex A).
//!
//! C cannot be parsed without knowing which names are types, so each construct goes to the
//! [`Checker`] as soon as it is read. After an error the parser skips to the end of the statement
//! or declaration, and goes on.

mod attributes;
mod declaration;
mod declarator;
mod expression;
mod specifiers;
mod statement;
mod tagged;

use sim_isa::Target;

use crate::check::{Binding, Build, Checker, Name};
use crate::context::{Problem, Result};
use crate::dialect::Dialect;
use crate::lex::{Keyword, Lexer, Punctuator, Token, TokenKind};
use crate::preprocess::{Pragmas, Preprocessed};
use crate::source::{Origin, Span};
use crate::tree::FunctionId;
use crate::{library, limits};

struct Parser<'a> {
    check: Checker<'a>,
    /// The last one is [`TokenKind::End`], which is never passed.
    tokens: Vec<Token>,
    position: usize,
    pragmas: Pragmas,
    depth: u32,
}

/// Adds a translation unit to the build's tree. Errors go to its context.
pub(crate) fn translation_unit(build: &mut Build, unit: Preprocessed, dialect: Dialect) {
    let check = Checker::new(build, dialect, false);
    let mut parser = Parser { check, tokens: vec![], position: 0, pragmas: unit.pragmas, depth: 0 };
    parser.start(unit.tokens);
    while parser.peek().kind != TokenKind::End && !parser.check.context.has_stopped() {
        parser.recovering(|parser| parser.declaration(&mut Vec::new()));
    }
}

/// Gives the built-in function `id` its body, from `source`.
pub(crate) fn built_in(
    build: &mut Build,
    id: FunctionId,
    source: &str,
    target: &Target,
) -> Result<()> {
    let check = Checker::new(build, Dialect::of_library(target), true);
    let mut parser =
        Parser { check, tokens: vec![], position: 0, pragmas: Pragmas::default(), depth: 0 };
    let tokens = parser.library_tokens(source);
    for name in tokens.iter().filter_map(Token::identifier) {
        parser.import_table(Name { symbol: name, span: Span::NONE })?;
    }
    parser.start(tokens);
    parser.built_in_definition(id)
}

impl Parser<'_> {
    fn start(&mut self, mut tokens: Vec<Token>) {
        for token in tokens.iter_mut().filter(|token| token.kind == TokenKind::Identifier) {
            if let Some(keyword) = Keyword::from_spelling(self.check.text(token.text)) {
                token.kind = TokenKind::Keyword(keyword);
            }
        }
        tokens.push(Token::end(tokens.last().map_or(Span::NONE, |last| last.span.after())));
        (self.tokens, self.position) = (tokens, 0);
    }

    fn library_tokens(&mut self, text: &str) -> Vec<Token> {
        let context = &mut *self.check.context;
        let file = context.sources.add("<built-in>".into(), text.into(), Origin::Compiler);
        Lexer::new(&context.sources.files[file]).collect(&mut context.symbols)
    }

    /// Brings the library's table of this name into scope, if there is one.
    fn import_table(&mut self, name: Name) -> Result<()> {
        let text = Some(self.check.text(name.symbol)).filter(|text| text.starts_with("__"));
        let Some(declaration) = text.and_then(library::table) else { return Ok(()) };
        if let Some(&variable) = self.check.built_ins.tables.get(&name.symbol) {
            self.check.scopes.bind(name, Binding::Variable(variable));
            return Ok(());
        }
        let tokens = self.library_tokens(declaration);
        self.start(tokens);
        self.declaration(&mut Vec::new())?;
        if let Some(Binding::Variable(variable)) = self.check.scopes.find(name.symbol) {
            self.check.built_ins.tables.insert(name.symbol, variable);
        }
        Ok(())
    }

    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    fn peek_at(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    /// The span from `start` to the token just read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn eat_kind(&mut self, kind: TokenKind) -> bool {
        let is_there = self.peek().kind == kind;
        self.position += usize::from(is_there);
        is_there
    }

    fn eat(&mut self, punctuator: Punctuator) -> bool {
        self.eat_kind(TokenKind::Punctuator(punctuator))
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.eat_kind(TokenKind::Keyword(keyword))
    }

    fn expect(&mut self, punctuator: Punctuator) -> Result<Span> {
        if self.peek().is(punctuator) {
            return Ok(self.advance().span);
        }
        // What is missing at the end of a line is missing there, not at the start of the next.
        let is_overdue = self.peek().starts_line && self.position > 0;
        let span =
            if is_overdue { self.tokens[self.position - 1].span.after() } else { self.peek().span };
        Err(self.expected_at(&format!("`{}`", punctuator.spelling()), span))
    }

    fn name(&mut self, what: &str) -> Result<Name> {
        match self.peek().identifier() {
            Some(symbol) => Ok(Name { symbol, span: self.advance().span }),
            None => Err(self.expected(what)),
        }
    }

    fn optional_name(&mut self) -> Option<Name> {
        self.peek().identifier().map(|symbol| Name { symbol, span: self.advance().span })
    }

    fn expected(&self, what: &str) -> Problem {
        self.expected_at(what, self.peek().span)
    }

    fn expected_at(&self, what: &str, span: Span) -> Problem {
        let token = self.peek();
        let found = token.describe(&self.check.context.symbols);
        match token.kind {
            TokenKind::Other if found.starts_with("`\"") || found.starts_with("`'") => {
                Problem::new(token.span, "this quote is not closed on its line")
            }
            TokenKind::Other => Problem::new(token.span, format!("stray character {found}")),
            TokenKind::Keyword(Keyword::Unsupported) => {
                Problem::new(token.span, format!("{found} is not part of OpenCL C"))
            }
            TokenKind::Keyword(_) => {
                Problem::new(span, format!("expected {what}, found the keyword {found}"))
            }
            TokenKind::End => Problem::new(span, format!("expected {what}, found {found}")).fatal(),
            _ => Problem::new(span, format!("expected {what}, found {found}")),
        }
    }

    /// Reads `( rule )`.
    fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Punctuator::OpenParen)?;
        let inner = self.nested(rule)?;
        self.expect(Punctuator::CloseParen).map(|_| inner)
    }

    /// Reads `rule , rule ...` and then `close`. Only braces allow a comma at the end.
    fn list<T>(
        &mut self,
        close: Punctuator,
        mut rule: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !(self.peek().is(close) && (items.is_empty() || close == Punctuator::CloseBrace)) {
            items.push(self.nested(&mut rule)?);
            if !self.eat(Punctuator::Comma) {
                break;
            }
        }
        self.expect(close).map(|_| items)
    }

    /// Every cycle of the grammar passes through here, which bounds the stack.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(Problem::limit(self.peek().span, "this nests too deeply", limits::NESTING));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Reads `rule` in a block scope of its own.
    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.check.scopes.enter();
        let result = rule(self);
        self.check.scopes.leave_to(outer);
        result
    }

    /// Reads one statement or declaration with `rule`. If it is wrong, reports that and skips it.
    fn recovering(&mut self, rule: impl FnOnce(&mut Self) -> Result<()>) {
        let (start, checkpoint) = (self.position, self.check.checkpoint());
        let Err(problem) = rule(self) else { return };
        self.check.context.report(problem);
        self.check.restore(checkpoint);
        if !self.check.context.has_stopped() {
            self.skip_item(start);
        }
    }

    fn skip_item(&mut self, start: usize) {
        use Punctuator::{CloseBrace, CloseParen, OpenBrace, OpenParen, Semicolon};
        let failed_at = std::mem::replace(&mut self.position, start);
        let (mut braces, mut parentheses) = (0usize, 0usize);
        while !(self.peek().is(CloseBrace) && braces == 0 && self.position > start) {
            let token = self.advance();
            match token.kind {
                TokenKind::End => return,
                TokenKind::Identifier => drop(self.check.scopes.doubtful.insert(token.text)),
                TokenKind::Punctuator(OpenBrace) => (braces, parentheses) = (braces + 1, 0),
                TokenKind::Punctuator(CloseBrace) => braces = braces.saturating_sub(1),
                TokenKind::Punctuator(OpenParen) => parentheses += 1,
                TokenKind::Punctuator(CloseParen) => parentheses = parentheses.saturating_sub(1),
                _ => {}
            }
            let is_in_for = parentheses > 0 && self.tokens[start].kind != TokenKind::Identifier;
            let next = self.peek();
            let may_end = (token.is(Semicolon) && !is_in_for)
                || (token.is(CloseBrace) && next.starts_line && !next.is(Semicolon));
            let goes_on = next.kind == TokenKind::Keyword(Keyword::Else);
            if may_end && braces == 0 && !goes_on && self.position >= failed_at {
                return;
            }
        }
    }
}
