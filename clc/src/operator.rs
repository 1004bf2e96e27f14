//! The binary operators, and their meaning on the integer constants that both `#if` and the type
//! checker must work out.

use crate::lex::{Punctuator, Token, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryOperator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Xor,
    Or,
    LogicalAnd,
    LogicalOr,
}

use BinaryOperator::*;

/// In the order of the enum: the token, the token of its assignment, and how tightly it binds.
const OPERATORS: [(BinaryOperator, Punctuator, Option<Punctuator>, u8); 18] = [
    (Multiply, Punctuator::Star, Some(Punctuator::StarAssign), 10),
    (Divide, Punctuator::Slash, Some(Punctuator::SlashAssign), 10),
    (Remainder, Punctuator::Percent, Some(Punctuator::PercentAssign), 10),
    (Add, Punctuator::Plus, Some(Punctuator::PlusAssign), 9),
    (Subtract, Punctuator::Minus, Some(Punctuator::MinusAssign), 9),
    (ShiftLeft, Punctuator::ShiftLeft, Some(Punctuator::ShiftLeftAssign), 8),
    (ShiftRight, Punctuator::ShiftRight, Some(Punctuator::ShiftRightAssign), 8),
    (Less, Punctuator::Less, None, 7),
    (Greater, Punctuator::Greater, None, 7),
    (LessEqual, Punctuator::LessEqual, None, 7),
    (GreaterEqual, Punctuator::GreaterEqual, None, 7),
    (Equal, Punctuator::Equal, None, 6),
    (NotEqual, Punctuator::NotEqual, None, 6),
    (And, Punctuator::And, Some(Punctuator::AndAssign), 5),
    (Xor, Punctuator::Xor, Some(Punctuator::XorAssign), 4),
    (Or, Punctuator::Or, Some(Punctuator::OrAssign), 3),
    (LogicalAnd, Punctuator::AndAnd, None, 2),
    (LogicalOr, Punctuator::OrOr, None, 1),
];

impl BinaryOperator {
    pub fn from_token(token: &Token) -> Option<BinaryOperator> {
        let TokenKind::Punctuator(punctuator) = token.kind else { return None };
        OPERATORS.iter().find(|row| row.1 == punctuator).map(|row| row.0)
    }

    /// The operator in a compound assignment such as `+=`.
    pub fn from_assignment(token: &Token) -> Option<BinaryOperator> {
        let TokenKind::Punctuator(punctuator) = token.kind else { return None };
        OPERATORS.iter().find(|row| row.2 == Some(punctuator)).map(|row| row.0)
    }

    pub fn spelling(self) -> &'static str {
        OPERATORS[self as usize].1.spelling()
    }

    pub fn precedence(self) -> u8 {
        OPERATORS[self as usize].3
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, ShiftLeft | ShiftRight)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, LogicalAnd | LogicalOr)
    }

    pub fn takes_only_integers(self) -> bool {
        matches!(self, Remainder | ShiftLeft | ShiftRight | And | Xor | Or)
    }

    /// The outcome of a comparison, or `None` for any other operator.
    pub fn compare<T: PartialOrd>(self, left: T, right: T) -> Option<bool> {
        Some(match self {
            Less => left < right,
            Greater => left > right,
            LessEqual => left <= right,
            GreaterEqual => left >= right,
            Equal => left == right,
            NotEqual => left != right,
            _ => return None,
        })
    }

    /// The result for two integers of a type `bits` wide, which the caller wraps to its type.
    /// `None` for a division by zero.
    pub fn on_integers(self, left: i128, right: i128, bits: u32) -> Option<i128> {
        let count = right as u32 & (bits - 1);
        Some(match self {
            Multiply => left.wrapping_mul(right),
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
            Add => left + right,
            Subtract => left - right,
            ShiftLeft => left << count,
            ShiftRight => left >> count,
            And => left & right,
            Xor => left ^ right,
            Or => left | right,
            LogicalAnd => (left != 0 && right != 0).into(),
            LogicalOr => (left != 0 || right != 0).into(),
            _ => self.compare(left, right)?.into(),
        })
    }
}
