//! Atomic read-modify-write operations, the same in the LDS and in global memory.

use serde::{Deserialize, Serialize};

/// What an atomic does to the value in memory. It returns the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    /// Adds the operand.
    Add,
    /// Subtracts the operand.
    Sub,
    /// Keeps the smaller, signed.
    MinInt,
    /// Keeps the larger, signed.
    MaxInt,
    /// Keeps the smaller, unsigned.
    MinUint,
    /// Keeps the larger, unsigned.
    MaxUint,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Stores the operand.
    Exchange,
    /// Stores the operand if the old value equals a second one.
    CompareExchange,
}

impl AtomicOp {
    /// Every operation, in the order of its encoding.
    pub const ALL: &[Self] = &[
        Self::Add,
        Self::Sub,
        Self::MinInt,
        Self::MaxInt,
        Self::MinUint,
        Self::MaxUint,
        Self::And,
        Self::Or,
        Self::Xor,
        Self::Exchange,
        Self::CompareExchange,
    ];

    /// The name in assembly.
    pub const fn mnemonic(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::MinInt => "min_int",
            Self::MaxInt => "max_int",
            Self::MinUint => "min_uint",
            Self::MaxUint => "max_uint",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
            Self::Exchange => "xchg",
            Self::CompareExchange => "cmpxchg",
        }
    }

    /// The words that it takes besides the address: the operand, then any value to compare with.
    #[inline]
    pub const fn data_words(self, wide: bool) -> usize {
        let values = if matches!(self, Self::CompareExchange) { 2 } else { 1 };
        if wide { 2 * values } else { values }
    }

    /// The new value in memory. A 32-bit atomic passes its values sign-extended, which keeps both
    /// the signed and the unsigned order, and stores the low half of the result.
    #[inline]
    pub fn apply(self, old: i64, operand: i64, compare: i64) -> i64 {
        match self {
            Self::Add => old.wrapping_add(operand),
            Self::Sub => old.wrapping_sub(operand),
            Self::MinInt => old.min(operand),
            Self::MaxInt => old.max(operand),
            Self::MinUint => (old as u64).min(operand as u64) as i64,
            Self::MaxUint => (old as u64).max(operand as u64) as i64,
            Self::And => old & operand,
            Self::Or => old | operand,
            Self::Xor => old ^ operand,
            Self::Exchange => operand,
            Self::CompareExchange if old == compare => operand,
            Self::CompareExchange => old,
        }
    }
}
