//! Expressions (C99 6.5), with OpenCL's vector literals.

use super::Parser;
use crate::check::Name;
use crate::context::{Problem, Result, fail};
use crate::lex::{Keyword, Punctuator, TokenKind, literal};
use crate::operator::BinaryOperator;
use crate::source::Span;
use crate::tree::ExpressionId;
use crate::types::{Qualified, Scalar, Type};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExpressionId> {
        let mut value = self.assignment()?;
        while self.eat(Punctuator::Comma) {
            let next = self.assignment()?;
            value = self.check.comma(value, next)?;
        }
        Ok(value)
    }

    pub(super) fn integer_constant(&mut self, what: &str) -> Result<i128> {
        let value = self.conditional()?;
        self.check.integer_constant(value, what)
    }

    pub(super) fn assignment(&mut self) -> Result<ExpressionId> {
        let target = self.conditional()?;
        let sign = self.peek();
        let operator = BinaryOperator::from_assignment(&sign);
        if operator.is_none() && !sign.is(Punctuator::Assign) {
            return Ok(target);
        }
        self.advance();
        let value = self.nested(Self::assignment)?;
        match operator {
            Some(operator) => self.check.update(operator, target, Some(value), false, sign.span),
            None => self.check.assign(target, value, sign.span),
        }
    }

    pub(super) fn conditional(&mut self) -> Result<ExpressionId> {
        let condition = self.binary(1)?;
        if !self.eat(Punctuator::Question) {
            return Ok(condition);
        }
        let is_left_out = self.peek().is(Punctuator::Colon);
        let yes = (!is_left_out).then(|| self.nested(Self::expression)).transpose()?;
        self.expect(Punctuator::Colon)?;
        let no = self.nested(Self::conditional)?;
        self.check.conditional(condition, yes, no)
    }

    /// Precedence climbing over the operators that bind at least as tightly as `loosest`.
    fn binary(&mut self, loosest: u8) -> Result<ExpressionId> {
        let mut left = self.cast()?;
        while let Some(operator) = BinaryOperator::from_token(&self.peek())
            && operator.precedence() >= loosest
        {
            let span = self.advance().span;
            let right = self.binary(operator.precedence() + 1)?;
            left = self.check.binary(operator, left, right, span)?;
        }
        Ok(left)
    }

    fn is_at_parenthesized_type(&self) -> bool {
        self.peek().is(Punctuator::OpenParen) && self.begins_type(self.peek_at(1))
    }

    fn cast(&mut self) -> Result<ExpressionId> {
        if !self.is_at_parenthesized_type() {
            return self.unary();
        }
        let start = self.peek().span;
        let object = self.parenthesized(Self::type_name)?;
        if self.peek().is(Punctuator::OpenBrace) {
            return self.compound_literal(object, start);
        }
        let is_literal = object.ty.is_vector()
            && self.peek().is(Punctuator::OpenParen)
            && !self.is_at_parenthesized_type()
            && !self.peek_at(1).is(Punctuator::OpenBrace);
        if is_literal {
            return self.vector_literal(object.ty, start);
        }
        let operand = self.nested(Self::cast)?;
        self.check.cast(object.ty, operand, self.since(start))
    }

    fn compound_literal(&mut self, object: Qualified, start: Span) -> Result<ExpressionId> {
        let syntax = self.initializer()?;
        let literal = self.check.compound_literal(object, &syntax, self.since(start))?;
        self.postfix(literal, start)
    }

    fn vector_literal(&mut self, ty: Type, start: Span) -> Result<ExpressionId> {
        self.advance();
        let parts = self.list(Punctuator::CloseParen, Self::assignment)?;
        let literal = match parts[..] {
            // As in clang, `.x` applies to the literal, unless it is no literal without it.
            [only]
                if matches!(self.check.ty(only), Type::Number(_, 1))
                    || self.check.ty(only) == ty =>
            {
                let only = self.increments(only)?;
                self.check.cast(ty, only, self.since(start))?
            }
            [only] => {
                let operand = self.postfix(only, start)?;
                self.check.cast(ty, operand, self.since(start))?
            }
            _ => self.check.vector(ty, &parts, self.since(start))?,
        };
        self.postfix(literal, start)
    }

    fn unary(&mut self) -> Result<ExpressionId> {
        use Punctuator::{And, Decrement, Increment, Minus, Not, Plus, Star, Tilde};
        let start = self.peek().span;
        match self.peek().kind {
            TokenKind::Punctuator(
                sign @ (Increment | Decrement | And | Star | Plus | Minus | Tilde | Not),
            ) => {
                self.advance();
                let operand = self.nested(Self::cast)?;
                let span = self.since(start);
                match sign {
                    Increment | Decrement => {
                        self.check.update(step(sign), operand, None, false, start)
                    }
                    And => self.check.address_of(operand, span),
                    Star => self.check.dereference(operand, span),
                    _ => self.check.unary(sign, operand, span),
                }
            }
            TokenKind::Keyword(query @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep)) => {
                self.advance();
                self.nested(|this| this.type_query(query, start))
            }
            TokenKind::Keyword(Keyword::Extension) => {
                self.advance();
                self.nested(Self::cast)
            }
            _ => {
                let primary = self.primary()?;
                self.postfix(primary, start)
            }
        }
    }

    fn type_query(&mut self, query: Keyword, start: Span) -> Result<ExpressionId> {
        let object = if self.is_at_parenthesized_type() {
            let object = self.parenthesized(Self::type_name)?;
            match self.peek().kind {
                TokenKind::Punctuator(Punctuator::OpenBrace) => {
                    self.compound_literal(object, start).map(|id| self.check.tree[id].object)?
                }
                _ => object,
            }
        } else {
            self.unary().map(|id| self.check.tree[id].object)?
        };
        let span = self.since(start);
        let layout = match object.ty {
            Type::Void => self.check.tree.types.layout_or_byte(Type::Void),
            ty => self.check.layout(ty, span)?,
        };
        let (value, scalar) = match (query, object.ty) {
            (Keyword::Sizeof, _) => (layout.bytes, Scalar::UInt),
            (Keyword::Alignof, _) => (self.check.tree.types.alignment(object), Scalar::UInt),
            (_, ty @ Type::Number(..)) => (ty.padded_lanes(), Scalar::Int),
            _ => fail!(span, "`vec_step` takes a scalar or a vector"),
        };
        self.check.integer(value.into(), scalar, span)
    }

    fn increments(&mut self, mut value: ExpressionId) -> Result<ExpressionId> {
        while let TokenKind::Punctuator(sign @ (Punctuator::Increment | Punctuator::Decrement)) =
            self.peek().kind
        {
            let span = self.advance().span;
            value = self.check.update(step(sign), value, None, true, span)?;
        }
        Ok(value)
    }

    fn postfix(&mut self, mut value: ExpressionId, start: Span) -> Result<ExpressionId> {
        loop {
            value = self.increments(value)?;
            if self.eat(Punctuator::OpenBracket) {
                let index = self.nested(Self::expression)?;
                self.expect(Punctuator::CloseBracket)?;
                value = self.check.subscript(value, index, self.since(start))?;
            } else if self.eat(Punctuator::Dot) {
                let name = self.name("the name of a member")?;
                value = self.check.member(value, name)?;
            } else if self.eat(Punctuator::Arrow) {
                let whole = self.check.dereference(value, self.since(start))?;
                let name = self.name("the name of a member")?;
                value = self.check.member(whole, name)?;
            } else {
                return Ok(value);
            }
        }
    }

    fn primary(&mut self) -> Result<ExpressionId> {
        let token = self.peek();
        if let Some(name) = self.callee() {
            let arguments = self.list(Punctuator::CloseParen, Self::assignment)?;
            return self.check.call(name, arguments, self.since(token.span));
        }
        let is_prefix = matches!(self.peek_at(1).kind, TokenKind::Character | TokenKind::String);
        match token.kind {
            TokenKind::Identifier if is_prefix && self.check.text(token.text) == "L" => {
                fail!(token.span, "wide characters and strings are not supported")
            }
            TokenKind::Identifier => {
                self.name("a name").and_then(|name| self.check.identifier(name))
            }
            TokenKind::Number => {
                self.advance_then(|this| this.check.number(token.text, token.span))
            }
            TokenKind::Character => {
                self.advance_then(|this| this.check.character(token.text, token.span))
            }
            TokenKind::String => {
                let bytes = self.string_bytes()?;
                self.check.string(bytes, self.since(token.span))
            }
            TokenKind::Keyword(Keyword::AsType) => self.advance_then(Self::as_type),
            TokenKind::Punctuator(Punctuator::OpenParen) => {
                let is_block = self.peek_at(1).is(Punctuator::OpenBrace);
                self.parenthesized(if is_block {
                    Self::statement_expression
                } else {
                    Self::expression
                })
            }
            _ => Err(self.expected("an expression")),
        }
    }

    fn advance_then<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.advance();
        rule(self)
    }

    /// Reads the start of a call, `name(` or `(name)(`, if one stands here.
    fn callee(&mut self) -> Option<Name> {
        let is_wrapped =
            self.peek().is(Punctuator::OpenParen) && self.peek_at(2).is(Punctuator::CloseParen);
        let (name_at, open_at) = if is_wrapped { (1, 3) } else { (0, 1) };
        let token = self.peek_at(name_at);
        let symbol =
            token.identifier().filter(|_| self.peek_at(open_at).is(Punctuator::OpenParen))?;
        self.position += open_at + 1;
        Some(Name { symbol, span: token.span })
    }

    fn as_type(&mut self) -> Result<ExpressionId> {
        let start = self.peek().span;
        let (operand, object) = self.parenthesized(|this| {
            let operand = this.assignment()?;
            this.expect(Punctuator::Comma)?;
            Ok((operand, this.type_name()?))
        })?;
        self.check.reinterpret(object.ty, operand, self.since(start))
    }

    fn statement_expression(&mut self) -> Result<ExpressionId> {
        let (start, first) = (self.peek().span, self.check.tree.expressions.next_idx());
        if !self.check.is_in_function() {
            fail!(start, "statements must be inside a function");
        }
        let statements = self.scoped(Self::block_items)?;
        self.check.statement_expression(statements, first, self.since(start))
    }

    /// The bytes of one or more string literals side by side.
    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        if self.peek().kind != TokenKind::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.peek().kind == TokenKind::String {
            let token = self.advance();
            let part = literal::string(self.check.text(token.text));
            bytes.extend(part.map_err(|fault| Problem::new(token.span, fault))?);
            self.check.require_constant_room(bytes.len(), token.span)?;
        }
        Ok(bytes)
    }
}

fn step(sign: Punctuator) -> BinaryOperator {
    if sign == Punctuator::Increment { BinaryOperator::Add } else { BinaryOperator::Subtract }
}
