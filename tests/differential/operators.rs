//! The operators of generated kernels: how each is written, and what the specification says that
//! it gives. Each is defined for all operands.
//!
//! In a text, `$0` is the first operand, `#0` is the same as an unsigned number that cannot
//! overflow, and `$T` is the type. The result is converted back to that type.

use crate::types::Number;

/// An operation on the lanes of operands of one type.
#[derive(Debug)]
pub struct Operator<Lane: 'static> {
    pub text: &'static str,
    pub meaning: fn(Number, [Lane; 4]) -> Lane,
}

impl<Lane> Operator<Lane> {
    pub fn arity(&self) -> usize {
        let uses = |index: &usize| {
            ['$', '#'].iter().any(|sign| self.text.contains(&format!("{sign}{index}")))
        };
        (0..4).filter(uses).count()
    }
}

const fn integer(text: &'static str, meaning: fn(Number, [i128; 4]) -> i128) -> Operator<i128> {
    Operator { text, meaning }
}

const fn real(text: &'static str, meaning: fn(Number, [f64; 4]) -> f64) -> Operator<f64> {
    Operator { text, meaning }
}

/// A scalar comparison gives 1, and a vector comparison all ones.
fn truth(number: Number, holds: bool) -> i128 {
    i128::from(holds) * if number.lanes == 1 { 1 } else { -1 }
}

/// A shift uses the low bits of its count: as many as suit the type after scalar promotion.
fn shift_count(number: Number, count: i128) -> u32 {
    count as u32 & (if number.lanes == 1 { number.bits().max(32) } else { number.bits() } - 1)
}

/// A scalar condition is true if it is not zero, and a vector condition if its top bit is set.
fn chooses(number: Number, condition: i128) -> bool {
    if number.lanes == 1 { condition != 0 } else { condition >> (number.bits() - 1) & 1 == 1 }
}

fn rotate(number: Number, value: i128, count: i128) -> i128 {
    let shifted = u128::from(number.wrap(value)) << (count as u32 & (number.bits() - 1));
    (shifted | shifted >> number.bits()) as i128
}

fn high_product(number: Number, a: i128, b: i128) -> i128 {
    a.wrapping_mul(b) >> number.bits()
}

/// The plain arithmetic of indices, which is picked most often.
pub const COMMON: &[Operator<i128>] = &[
    integer("#0 + #1", |_, [a, b, ..]| a + b),
    integer("#0 - #1", |_, [a, b, ..]| a - b),
    integer("#0 * #1", |_, [a, b, ..]| a.wrapping_mul(b)),
    integer("$0 & $1", |_, [a, b, ..]| a & b),
    integer("$0 | $1", |_, [a, b, ..]| a | b),
    integer("$0 ^ $1", |_, [a, b, ..]| a ^ b),
    integer("#0 << $1", |n, [a, b, ..]| a << shift_count(n, b)),
    integer("$0 >> $1", |n, [a, b, ..]| a >> shift_count(n, b)),
];

pub const ADD: &Operator<i128> = &COMMON[0];
pub const SUBTRACT: &Operator<i128> = &COMMON[1];
pub const MULTIPLY: &Operator<i128> = &COMMON[2];
pub const AND: &Operator<i128> = &COMMON[3];
pub const XOR: &Operator<i128> = &COMMON[5];

pub const CONDITIONS: &[Operator<i128>] = &[
    integer("$0 < $1", |n, [a, b, ..]| truth(n, a < b)),
    integer("$0 <= $1", |n, [a, b, ..]| truth(n, a <= b)),
    integer("$0 > $1", |n, [a, b, ..]| truth(n, a > b)),
    integer("$0 >= $1", |n, [a, b, ..]| truth(n, a >= b)),
    integer("$0 == $1", |n, [a, b, ..]| truth(n, a == b)),
    integer("$0 != $1", |n, [a, b, ..]| truth(n, a != b)),
    integer("!$0", |n, [a, ..]| truth(n, a == 0)),
    integer("$0 && $1", |n, [a, b, ..]| truth(n, a != 0 && b != 0)),
    integer("$0 || $1", |n, [a, b, ..]| truth(n, a != 0 || b != 0)),
    integer("$0 < $1 && $2 >= $3", |n, [a, b, c, d]| truth(n, a < b && c >= d)),
    integer("$0 > $1 || $2 == $3", |n, [a, b, c, d]| truth(n, a > b || c == d)),
    integer("($0 & ($T)(3)) != ($T)(1)", |n, [a, ..]| truth(n, a & 3 != 1)),
];

pub const OTHERS: &[Operator<i128>] = &[
    integer("-#0", |_, [a, ..]| -a),
    integer("~$0", |_, [a, ..]| !a),
    integer("$0 / max($1, ($T)(1))", |_, [a, b, ..]| a / b.max(1)),
    integer("$0 % max($1, ($T)(1))", |_, [a, b, ..]| a % b.max(1)),
    integer("$0 / (($1 | ($T)(4)) & ~($T)(2))", |_, [a, b, ..]| a / ((b | 4) & !2)),
    integer("$0 % (($1 | ($T)(4)) & ~($T)(2))", |_, [a, b, ..]| a % ((b | 4) & !2)),
    integer("$0 ? $1 : $2", |n, [a, b, c, _]| if chooses(n, a) { b } else { c }),
    integer("$0 < $1 ? $2 : $3", |_, [a, b, c, d]| if a < b { c } else { d }),
    integer("$0 > $1 ? $0 : $1", |_, [a, b, ..]| a.max(b)),
    integer("select($0, $1, $2)", |n, [a, b, c, _]| if chooses(n, c) { b } else { a }),
    integer("bitselect($0, $1, $2)", |_, [a, b, c, _]| a & !c | b & c),
    integer("($0 & $1) | (~$0 & $2)", |_, [a, b, c, _]| a & b | !a & c),
    integer("$0 ^ ($1 & ($0 ^ $2))", |_, [a, b, c, _]| a ^ (b & (a ^ c))),
    integer("min($0, $1)", |_, [a, b, ..]| a.min(b)),
    integer("max($0, $1)", |_, [a, b, ..]| a.max(b)),
    integer("abs($0)", |_, [a, ..]| a.abs()),
    integer("hadd($0, $1)", |_, [a, b, ..]| (a + b) >> 1),
    integer("add_sat($0, $1)", |n, [a, b, ..]| n.saturate(a + b)),
    integer("sub_sat($0, $1)", |n, [a, b, ..]| n.saturate(a - b)),
    integer("mul_hi($0, $1)", |n, [a, b, ..]| high_product(n, a, b)),
    integer("rotate($0, $1)", |n, [a, b, ..]| rotate(n, a, b)),
    integer("popcount($0)", |n, [a, ..]| n.wrap(a).count_ones().into()),
    integer("clz($0)", |n, [a, ..]| (n.wrap(a).leading_zeros() + n.bits() - 64).into()),
];

/// Operations whose results are exact or correctly rounded. None shows the sign of a zero.
pub const REAL: &[Operator<f64>] = &[
    real("$0 + $1", |_, [a, b, ..]| a + b),
    real("$0 - $1", |_, [a, b, ..]| a - b),
    real("$0 * $1", |_, [a, b, ..]| a * b),
    real("$0 * $1 + $2", |n, [a, b, c, _]| n.real(n.round(a * b)) + c),
    real("$2 - $0 * $1", |n, [a, b, c, _]| c - n.real(n.round(a * b))),
    real("-$0", |_, [a, ..]| -a),
    real("fabs($0)", |_, [a, ..]| a.abs()),
    real("floor($0)", |_, [a, ..]| a.floor()),
    real("fmin($0, $1)", |_, [a, b, ..]| a.min(b)),
    real("fmax($0, $1)", |_, [a, b, ..]| a.max(b)),
    real("$0 < $1 ? $2 : $3", |_, [a, b, c, d]| if a < b { c } else { d }),
    real("$0 >= $1 ? $2 : $3", |_, [a, b, c, d]| if a >= b { c } else { d }),
    real("$0 != $1 ? $2 : $3", |_, [a, b, c, d]| if a != b { c } else { d }),
];

/// Atomic functions whose outcome does not depend on the order of the work-items.
pub const ATOMICS: &[Operator<i128>] = &[
    integer("atomic_add", |_, [old, new, ..]| old + new),
    integer("atomic_xor", |_, [old, new, ..]| old ^ new),
    integer("atomic_max", |_, [old, new, ..]| old.max(new)),
];
