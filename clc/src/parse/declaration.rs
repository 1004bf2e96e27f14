//! Declarations, initialisers and function definitions (C99 6.7 and 6.9).

use super::Parser;
use super::specifiers::Specifiers;
use crate::check::{Declaration, Designator, InitializerSyntax, Name, Parameter, StorageClass};
use crate::context::{Result, fail};
use crate::lex::{Keyword, Punctuator, TokenKind};
use crate::tree::{FunctionId, Statement};

impl Parser<'_> {
    /// Reads a declaration or a function definition. What it must run goes to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        if self.declares_nothing()? {
            return Ok(());
        }
        let specifiers = self.specifiers()?;
        if self.eat(Punctuator::Semicolon) {
            return Ok(());
        }
        loop {
            if self.init_declarator(&specifiers, statements)? {
                return Ok(());
            }
            if !self.eat(Punctuator::Comma) {
                return self.expect(Punctuator::Semicolon).map(drop);
            }
        }
    }

    /// True if it was a function's definition, which ends the declaration.
    fn init_declarator(
        &mut self,
        specifiers: &Specifiers,
        statements: &mut Vec<Statement>,
    ) -> Result<bool> {
        let declared = self.declarator(specifiers)?;
        let name = declared.name.ok_or_else(|| self.expected("a name"))?;
        let storage = specifiers.storage;
        let object =
            if storage == StorageClass::Typedef { declared.object()? } else { declared.ty };
        let declaration = Declaration { name, object, storage, attributes: declared.attributes };
        if storage == StorageClass::Typedef {
            self.check.declare_typedef(&declaration)?;
        } else if let Some(parameters) = declared.parameters {
            let id = self.check.declare_function(&declaration, &parameters)?;
            if self.peek().is(Punctuator::OpenBrace) {
                return self.function_body(id, name, parameters).map(|()| true);
            }
        } else {
            let id = self.check.declare_variable(&declaration)?;
            let syntax = self.eat(Punctuator::Assign).then(|| self.initializer()).transpose()?;
            statements.extend(self.check.define_variable(id, &declaration, syntax.as_ref())?);
        }
        Ok(false)
    }

    /// Reads a definition from the library. Its name stays out of scope, so that it can call the
    /// other overloads.
    pub(super) fn built_in_definition(&mut self, id: FunctionId) -> Result<()> {
        let specifiers = self.specifiers()?;
        let declared = self.declarator(&specifiers)?;
        match declared.name.zip(declared.parameters) {
            Some((name, parameters)) => self.function_body(id, name, parameters),
            None => Err(self.expected("a function")),
        }
    }

    fn function_body(&mut self, id: FunctionId, name: Name, list: Vec<Parameter>) -> Result<()> {
        self.check.begin_body(id, name, list)?;
        let statements = self.block_items()?;
        let end = self.tokens[self.position - 1].span;
        self.check.end_body(statements, end, self.pragmas.may_contract_before(self.position));
        Ok(())
    }

    pub(super) fn initializer(&mut self) -> Result<InitializerSyntax> {
        let start = self.peek().span;
        if !self.eat(Punctuator::OpenBrace) {
            return self.assignment().map(InitializerSyntax::Value);
        }
        let items = self
            .list(Punctuator::CloseBrace, |this| Ok((this.designation()?, this.initializer()?)))?;
        Ok(InitializerSyntax::List(items, self.since(start)))
    }

    fn designation(&mut self) -> Result<Vec<Designator>> {
        let mut designators = Vec::new();
        loop {
            if self.eat(Punctuator::Dot) {
                designators.push(Designator::Member(self.name("the name of a member")?));
            } else if self.eat(Punctuator::OpenBracket) {
                designators.push(Designator::Index(self.conditional()?));
                if self.peek().is(Punctuator::Ellipsis) {
                    fail!(self.peek().span, "a range in a designator is not supported");
                }
                self.expect(Punctuator::CloseBracket)?;
            } else if designators.is_empty() {
                return Ok(designators);
            } else {
                return self.expect(Punctuator::Assign).map(|_| designators);
            }
        }
    }

    /// Reads a lone `;` or a static assertion, if one stands here.
    pub(super) fn declares_nothing(&mut self) -> Result<bool> {
        match self.peek().kind {
            TokenKind::Keyword(Keyword::StaticAssert) => self.static_assertion().map(|()| true),
            _ => Ok(self.eat(Punctuator::Semicolon)),
        }
    }

    fn static_assertion(&mut self) -> Result<()> {
        let start = self.advance().span;
        let (value, message) = self.parenthesized(|this| {
            let value = this.integer_constant("the condition of an assertion")?;
            let message = this.eat(Punctuator::Comma).then(|| this.string_bytes()).transpose()?;
            Ok((value, message.unwrap_or_default()))
        })?;
        if value == 0 {
            fail!(
                self.since(start),
                "static assertion failed: {}",
                String::from_utf8_lossy(&message)
            );
        }
        self.expect(Punctuator::Semicolon).map(drop)
    }
}
