//! Evaluates the expression of an `#if` (C99 6.10.1), in 64-bit arithmetic.

use super::Preprocessor;
use super::definition::Definition;
use crate::context::{Problem, Result, fail};
use crate::lex::literal::{self, Number};
use crate::lex::{Punctuator, Token, TokenKind};
use crate::limits;
use crate::operator::BinaryOperator;
use crate::source::Span;
use crate::symbol::Symbols;

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, directive: Span, line: &[Token]) -> Result<i128> {
        let tokens = self.expand_condition(directive, line)?;
        let mut evaluator = Evaluator { tokens: &tokens, symbols: &self.context.symbols, depth: 0 };
        let value = evaluator.expression(true)?;
        match evaluator.tokens[0].kind {
            TokenKind::End => Ok(value.number),
            _ => Err(evaluator.expected("an operator")),
        }
    }

    /// Expands macros, and answers `defined` and the `__has_` queries on the way.
    fn expand_condition(&mut self, directive: Span, line: &[Token]) -> Result<Vec<Token>> {
        self.push_with_end(line, line.last().map_or(directive, |token| token.span).after());
        let mut tokens = Vec::new();
        loop {
            let token = self.next_expanded()?;
            let answer = match token.identifier() {
                Some(name) if self.text(name) == "defined" => self.defined(token.span)?,
                Some(name) if matches!(self.definition(name), Some(Definition::Query)) => {
                    self.query(token)?
                }
                _ => {
                    tokens.push(token);
                    if token.kind == TokenKind::End {
                        return Ok(tokens);
                    }
                    continue;
                }
            };
            let digit = self.context.symbols.intern(if answer { "1" } else { "0" });
            tokens.push(Token::new(TokenKind::Number, digit, token.span));
        }
    }

    fn defined(&mut self, span: Span) -> Result<bool> {
        let first = self.next_unexpanded()?;
        let operand =
            if first.is(Punctuator::OpenParen) { self.up_to_close(span)? } else { vec![first] };
        let name = self.macro_name(span, &operand)?;
        Ok(self.definition(name).is_some())
    }

    /// Only `__has_include` is ever true: code that asks about the rest has a portable way too.
    fn query(&mut self, query: Token) -> Result<bool> {
        if !self.next_unexpanded()?.is(Punctuator::OpenParen) {
            fail!(query.span, "expected `(` after `{}`", self.text(query.text));
        }
        let operand = self.up_to_close(query.span)?;
        if self.text(query.text) != "__has_include" {
            return Ok(false);
        }
        let name = self.header_name(query.span, &operand)?;
        Ok(self.find_header(&name, query.span)?.is_some())
    }

    pub(super) fn up_to_close(&mut self, span: Span) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            match self.next_unexpanded()? {
                token if token.kind == TokenKind::End => fail!(span, "expected `)` after this"),
                token if token.is(Punctuator::CloseParen) => return Ok(tokens),
                token => tokens.push(token),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Value {
    number: i128,
    is_unsigned: bool,
}

impl Value {
    fn new(number: i128, is_unsigned: bool) -> Value {
        let number = if is_unsigned { (number as u64).into() } else { (number as i64).into() };
        Value { number, is_unsigned }
    }
}

/// Each method takes `is_live`, which is false in an operand that `&&`, `||` or `?:` passes over.
struct Evaluator<'a> {
    /// What is left to read. It always ends in [`TokenKind::End`].
    tokens: &'a [Token],
    symbols: &'a Symbols,
    depth: u32,
}

impl Evaluator<'_> {
    fn eat(&mut self, punctuator: Punctuator) -> bool {
        let is_there = self.tokens[0].is(punctuator);
        self.tokens = &self.tokens[usize::from(is_there)..];
        is_there
    }

    fn expect(&mut self, punctuator: Punctuator) -> Result<()> {
        let wanted = || format!("`{}`", punctuator.spelling());
        if self.eat(punctuator) { Ok(()) } else { Err(self.expected(&wanted())) }
    }

    fn expected(&self, wanted: &str) -> Problem {
        let found = self.tokens[0].describe(self.symbols);
        Problem::new(self.tokens[0].span, format!("expected {wanted} in `#if`, found {found}"))
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if self.depth == limits::NESTING {
            let span = self.tokens[0].span;
            return Err(Problem::limit(span, "this condition nests too deeply", limits::NESTING));
        }
        self.depth += 1;
        let value = rule(self);
        self.depth -= 1;
        value
    }

    fn expression(&mut self, is_live: bool) -> Result<Value> {
        let condition = self.binary(1, is_live)?;
        if !self.eat(Punctuator::Question) {
            return Ok(condition);
        }
        let holds = condition.number != 0;
        let yes = self.nested(|this| this.expression(is_live && holds))?;
        self.expect(Punctuator::Colon)?;
        let no = self.nested(|this| this.expression(is_live && !holds))?;
        Ok(Value::new(if holds { yes.number } else { no.number }, yes.is_unsigned | no.is_unsigned))
    }

    fn binary(&mut self, loosest: u8, is_live: bool) -> Result<Value> {
        let mut left = self.unary(is_live)?;
        while let Some(operator) = BinaryOperator::from_token(&self.tokens[0])
            && operator.precedence() >= loosest
        {
            let span = self.tokens[0].span;
            self.tokens = &self.tokens[1..];
            let is_skipped = operator.is_logical()
                && (left.number != 0) == (operator == BinaryOperator::LogicalOr);
            let right = self.binary(operator.precedence() + 1, is_live && !is_skipped)?;
            let is_unsigned = left.is_unsigned || (right.is_unsigned && !operator.is_shift());
            let [a, b] = [left, right].map(|value| Value::new(value.number, is_unsigned).number);
            let number = match operator.on_integers(a, b, 64) {
                None if is_live => fail!(span, "division by zero in `#if`"),
                number => number.unwrap_or(0),
            };
            let is_truth = operator.is_comparison() || operator.is_logical();
            left = Value::new(number, is_unsigned && !is_truth);
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Result<Value> {
        use Punctuator::{CloseParen, Minus, Not, OpenParen, Plus, Tilde};
        if self.eat(OpenParen) {
            let value = self.nested(|this| this.expression(is_live))?;
            return self.expect(CloseParen).map(|()| value);
        }
        let Some(prefix) = [Plus, Minus, Tilde, Not].into_iter().find(|&p| self.eat(p)) else {
            return self.primary();
        };
        let operand = self.nested(|this| this.unary(is_live))?;
        Ok(match prefix {
            Minus => Value::new(-operand.number, operand.is_unsigned),
            Tilde => Value::new(!operand.number, operand.is_unsigned),
            Not => Value::new((operand.number == 0).into(), false),
            _ => operand,
        })
    }

    fn primary(&mut self) -> Result<Value> {
        let token = self.tokens[0];
        let text = token.spelling(self.symbols);
        let malformed = |fault| Problem::new(token.span, fault);
        let value = match token.kind {
            TokenKind::Identifier => Value::new((text == "true").into(), false),
            TokenKind::Character => {
                Value::new(literal::character(text).map_err(malformed)?.into(), false)
            }
            TokenKind::Number => match literal::number(text).map_err(malformed)? {
                Number::Integer(value, _) => {
                    Value::new(value.into(), text.contains(['u', 'U']) || value >> 63 != 0)
                }
                Number::Float(..) => fail!(token.span, "`#if` takes only integers"),
            },
            _ => return Err(self.expected("a value")),
        };
        self.tokens = &self.tokens[1..];
        Ok(value)
    }
}
