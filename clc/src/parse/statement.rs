//! Statements (C99 6.8).

use super::Parser;
use crate::check::Attributes;
use crate::context::{Problem, Result};
use crate::ir::Unroll;
use crate::lex::{Keyword, Punctuator, Token, TokenKind};
use crate::tree::{ExpressionId, Loop, Statement};

impl Parser<'_> {
    /// Reads `{ ... }` in the current scope.
    pub(super) fn block_items(&mut self) -> Result<Vec<Statement>> {
        let open = self.expect(Punctuator::OpenBrace)?;
        let mut statements = Vec::new();
        while !self.eat(Punctuator::CloseBrace) {
            if self.check.context.has_stopped() {
                return Err(Problem::already_reported());
            }
            if self.peek().kind == TokenKind::End {
                return Err(self.expected("`}`").note(open, "this `{` is not closed"));
            }
            self.recovering(|this| this.nested(|this| this.block_item(&mut statements)));
        }
        Ok(statements)
    }

    fn block_item(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        if let Some(label) = self.label()? {
            statements.push(label);
        } else if self.begins_declaration() {
            self.declaration(statements)?;
        } else {
            statements.push(self.unlabeled_statement()?);
        }
        Ok(())
    }

    fn begins_declaration(&self) -> bool {
        let distance = self.attribute_tokens();
        let (token, next) = (self.peek_at(distance), self.peek_at(distance + 1));
        match token.kind {
            TokenKind::Keyword(keyword) => keyword.begins_declaration(),
            // Two names in a row can only be a declaration, if with a misspelt type.
            TokenKind::Identifier => {
                let is_unknown = || self.check.scopes.find(token.text).is_none();
                self.begins_type(token) || (next.identifier().is_some() && is_unknown())
            }
            _ => false,
        }
    }

    /// How many tokens the attributes that stand here take.
    fn attribute_tokens(&self) -> usize {
        let mut depth = 0usize;
        let is_part = |token: &&Token| {
            match token.kind {
                TokenKind::Punctuator(Punctuator::OpenParen) => depth += 1,
                TokenKind::Punctuator(Punctuator::CloseParen) if depth > 0 => depth -= 1,
                TokenKind::Keyword(Keyword::Attribute) => {}
                _ => return depth > 0,
            }
            true
        };
        match self.peek().kind {
            TokenKind::Keyword(Keyword::Attribute) => {
                self.tokens[self.position..].iter().take_while(is_part).count()
            }
            _ => 0,
        }
    }

    /// Reads `name:`, `case value:` or `default:`, if one stands here.
    fn label(&mut self) -> Result<Option<Statement>> {
        let start = self.peek().span;
        let label = if self.eat_keyword(Keyword::Case) {
            let first = self.integer_constant("a `case` value")?;
            let is_range = self.eat(Punctuator::Ellipsis);
            let last = if is_range { self.integer_constant("a `case` value")? } else { first };
            self.check.case(Some([first, last]), self.since(start))?
        } else if self.eat_keyword(Keyword::Default) {
            self.check.case(None, start)?
        } else if self.peek_at(1).is(Punctuator::Colon)
            && let Some(name) = self.optional_name()
        {
            self.check.label(name)?
        } else {
            return Ok(None);
        };
        self.expect(Punctuator::Colon).map(|_| Some(label))
    }

    fn statement(&mut self) -> Result<Statement> {
        let mut labels = Vec::new();
        while let Some(label) = self.label()? {
            labels.push(label);
        }
        let statement = self.nested(Self::unlabeled_statement)?;
        if labels.is_empty() {
            return Ok(statement);
        }
        labels.push(statement);
        Ok(Statement::Block(labels))
    }

    fn unlabeled_statement(&mut self) -> Result<Statement> {
        let pragma = self.pragmas.unroll_at(self.position);
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let unroll = attributes.unroll.or(pragma).unwrap_or_default();
        let statement = match self.peek().kind {
            TokenKind::Punctuator(Punctuator::OpenBrace) => {
                return self.scoped(Self::block_items).map(Statement::Block);
            }
            TokenKind::Keyword(Keyword::If) => return self.if_statement(),
            TokenKind::Keyword(Keyword::Switch) => return self.switch_statement(),
            TokenKind::Keyword(keyword @ (Keyword::For | Keyword::While | Keyword::Do)) => {
                return self.scoped(|this| this.iteration_statement(keyword, unroll));
            }
            TokenKind::Punctuator(Punctuator::Semicolon) => Statement::Block(Vec::new()),
            _ => self.simple_statement()?,
        };
        self.expect(Punctuator::Semicolon).map(|_| statement)
    }

    /// A jump or an expression, without its `;`.
    fn simple_statement(&mut self) -> Result<Statement> {
        let span = self.peek().span;
        if self.eat_keyword(Keyword::Break) {
            self.check.break_statement(span)
        } else if self.eat_keyword(Keyword::Continue) {
            self.check.continue_statement(span)
        } else if self.eat_keyword(Keyword::Goto) {
            let name = self.name("the name of a label")?;
            self.check.goto(name)
        } else if self.eat_keyword(Keyword::Return) {
            let value = self.expression_before(Punctuator::Semicolon)?;
            self.check.return_statement(value, span)
        } else {
            self.expression().map(Statement::Expression)
        }
    }

    fn expression_before(&mut self, end: Punctuator) -> Result<Option<ExpressionId>> {
        (!self.peek().is(end)).then(|| self.expression()).transpose()
    }

    fn condition(&mut self) -> Result<ExpressionId> {
        let value = self.parenthesized(Self::expression)?;
        self.check.condition(value)
    }

    fn if_statement(&mut self) -> Result<Statement> {
        let mut branches = Vec::new();
        while self.eat_keyword(Keyword::If) {
            branches.push((self.condition()?, self.statement()?));
            if !self.eat_keyword(Keyword::Else) {
                return Ok(Statement::If(branches, None));
            }
        }
        Ok(Statement::If(branches, Some(self.statement()?.into())))
    }

    fn switch_statement(&mut self) -> Result<Statement> {
        let span = self.advance().span;
        let selector = self.parenthesized(Self::expression)?;
        self.check.begin_switch(selector)?;
        let body = self.statement()?;
        self.check.end_switch(body, span)
    }

    fn iteration_statement(&mut self, keyword: Keyword, unroll: Unroll) -> Result<Statement> {
        let span = self.advance().span;
        let mut statements = Vec::new();
        let (mut condition, step) = match keyword {
            Keyword::For => self.parenthesized(|this| this.for_clauses(&mut statements))?,
            Keyword::While => (Some(self.condition()?), None),
            _ => (None, None),
        };
        let (next, exit) = self.check.begin_loop(span)?;
        let body = self.statement()?;
        self.check.end_loop(span)?;
        let tests_first = keyword != Keyword::Do;
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.expected("`while`"));
            }
            condition = Some(self.condition()?);
            self.expect(Punctuator::Semicolon)?;
        }
        let whole = Loop { condition, tests_first, body, step, next, exit, unroll, span };
        statements.push(Statement::Loop(whole.into()));
        Ok(Statement::Block(statements))
    }

    /// Returns the condition and the step. The first clause goes to `statements`.
    fn for_clauses(
        &mut self,
        statements: &mut Vec<Statement>,
    ) -> Result<(Option<ExpressionId>, Option<ExpressionId>)> {
        if self.begins_declaration() {
            self.declaration(statements)?;
        } else {
            statements
                .extend(self.expression_before(Punctuator::Semicolon)?.map(Statement::Expression));
            self.expect(Punctuator::Semicolon)?;
        }
        let condition = self.expression_before(Punctuator::Semicolon)?;
        let condition = condition.map(|value| self.check.condition(value)).transpose()?;
        self.expect(Punctuator::Semicolon)?;
        Ok((condition, self.expression_before(Punctuator::CloseParen)?))
    }
}
