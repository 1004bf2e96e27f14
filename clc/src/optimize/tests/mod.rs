//! Tests of the optimiser on its own. `tests/differential` tests it within the whole compiler.

mod arithmetic;
mod decisions;
mod facts;

use fastrand::Rng;
use sim_isa::{AluOp, ValueType};

use crate::ir::{Division, Operation, Pseudo};

/// A word that is often at an edge of some kind.
fn word(random: &mut Rng) -> u32 {
    let power = 1u32 << random.u32(..32);
    match random.u8(..10) {
        0 | 1 => random.i32(-2..=2) as u32,
        2 => random.u32(..34),
        3 => 8 * random.u32(..5),
        4 => power,
        5 => power - 1,
        6 => power.wrapping_neg(),
        7 => [0xff, 0xffff, 0xff_ffff][random.usize(..3)] << (8 * random.u32(..3)),
        _ => random.u32(..) >> random.u32(..2).wrapping_mul(random.u32(..32)),
    }
}

/// The divisions and every ALU operation on integers, each with its number of operands.
fn integer_operations() -> Vec<(Operation, usize)> {
    let is_integer = |of: &ValueType| !matches!(of, ValueType::Float | ValueType::Double);
    let ops = AluOp::ALL
        .iter()
        .filter(|op| op.source_types().iter().chain([&op.result_type()]).all(is_integer));
    let divisions = (0..4).map(|it| Division { signed: it & 1 == 1, remainder: it & 2 == 2 });
    let divisions = divisions.map(|it| (Operation::Pseudo(Pseudo::Divide(it)), 2));
    ops.map(|&op| (Operation::Alu(op), op.source_words())).chain(divisions).collect()
}

/// The result of a pure operation, unless it is unspecified.
fn evaluate(operation: Operation, operands: &[u32]) -> Option<u32> {
    let Operation::Pseudo(Pseudo::Divide(Division { signed, remainder })) = operation else {
        let Operation::Alu(op) = operation else { panic!("`{operation}` is not pure") };
        return Some(op.evaluate(operands)[0]);
    };
    let [a, b] =
        [operands[0], operands[1]].map(|it| if signed { i64::from(it as i32) } else { it.into() });
    Some(if remainder { a.checked_rem(b)? } else { a.checked_div(b)? } as u32)
}
