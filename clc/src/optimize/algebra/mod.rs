//! Identities that make an operation cheaper, or put it in the form that other rules expect.
//!
//! A rule sees operands that are simplified already, with any constant of a commuting pair second.
//! Results that follow from known bits and ranges alone are folded before any rule runs.

mod arithmetic;
mod bitwise;
mod conditions;
mod fields;
mod float;

pub use bitwise::as_flag;
pub use conditions::plain_condition;
pub use fields::{Field, part_supplying};
pub use float::SIGN_BIT;
use sim_isa::AluOp;

use super::emitter::Emitter;
use crate::ir::{Operation, Value};

/// A better form of `op` on `operands`, if there is one.
pub fn simplify(e: &mut Emitter, op: AluOp, operands: &[Value]) -> Option<Value> {
    use AluOp::*;
    if op != CndEqInt && operands.iter().any(|&operand| e.is_undefined(operand)) {
        let zero = e.constant(0);
        let defined = operands.iter().map(|&it| if e.is_undefined(it) { zero } else { it });
        return Some(e.emit(Operation::Alu(op), defined.collect(), 1)[0]);
    }
    match (op, operands) {
        (Mov, &[a]) => Some(a),
        (AddInt, &[a, b]) => arithmetic::add(e, a, b),
        (SubInt, &[a, b]) => arithmetic::subtract(e, a, b),
        (MulLo, &[a, b]) => arithmetic::multiply(e, a, b),
        (MulHiUint | MulHiInt, &[a, b]) => arithmetic::multiply_high(e, op, a, b),
        (MulUint24, &[a, b]) => arithmetic::multiply_24(e, a, b),
        (MulAddUint24, &[a, b, c]) => {
            let product = e.alu(MulUint24, [a, b]);
            Some(e.alu(AddInt, [product, c]))
        }
        (MinInt | MaxInt | MinUint | MaxUint, &[a, b]) => arithmetic::extreme(e, op, a, b),
        (And, &[a, b]) => bitwise::and(e, a, b),
        (Or, &[a, b]) => bitwise::or(e, a, b),
        (Xor, &[a, b]) => bitwise::xor(e, a, b),
        (Not, &[a]) => bitwise::not(e, a),
        (BitSelect, &[mask, a, b]) => bitwise::bit_select(e, mask, a, b),
        (Shl, &[a, count]) => bitwise::shift_left(e, a, count),
        (BitAlign, &[_, low, count]) => (e.bits(count)? & 31 == 0).then_some(low),
        (ShrUint | ShrInt | ExtractUint | ExtractInt, _) => fields::simplify(e, op, operands),
        (SetEqInt | SetNeInt, &[a, b]) => conditions::equality(e, op, a, b),
        (SetGtInt | SetGeInt | SetGtUint | SetGeUint, &[a, b]) => conditions::order(e, op, a, b),
        (CndEqInt, &[condition, if_false, if_true]) => {
            conditions::select(e, condition, if_true, if_false)
        }
        (CndGtInt | CndGeInt | CndEq | CndGt | CndGe, &[tested, a, b]) => {
            let chosen = e.bits(tested).map(|bits| op.evaluate(&[bits, 0, 1])[0]);
            chosen.map(|index| [a, b][index as usize]).or((a == b).then_some(a))
        }
        _ => float::simplify(e, op, operands),
    }
}
