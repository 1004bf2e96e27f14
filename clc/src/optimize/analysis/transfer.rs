//! The [`Facts`] of an operation's result, from those of its operands.

use sim_isa::{AluOp, Width};
use smallvec::SmallVec;

use super::facts::{Facts, Span, low_mask};
use crate::ir::{Division, Operation, Pseudo};

/// What is known of the result of an operation that has just one.
pub fn result_facts(operation: Operation, operands: &[Facts]) -> Facts {
    match operation {
        Operation::Alu(op) => alu(op, operands),
        Operation::Pseudo(Pseudo::Divide(division)) => divide(division, operands[0], operands[1]),
        Operation::Load(access) => match access.width {
            Width::U8 => Facts::within((0, u8::MAX.into())),
            Width::U16 => Facts::within((0, u16::MAX.into())),
            _ => Facts::UNKNOWN,
        },
        _ => Facts::UNKNOWN,
    }
}

fn alu(op: AluOp, operands: &[Facts]) -> Facts {
    use AluOp::*;
    let constants: Option<SmallVec<[u32; 6]>> =
        operands.iter().map(|it| it.as_constant()).collect();
    if let Some(words) = constants {
        return Facts::constant(op.evaluate(&words)[0]);
    }
    match (op, operands) {
        (AddInt, &[a, b]) => add(a, b),
        (SubInt, &[a, b]) => not(add(not(a), b)),
        (MulLo, &[a, b]) => multiply(a, b),
        (MulUint24, &[a, b]) => multiply(field(a, 0, 24), field(b, 0, 24)),
        (MulAddUint24, &[a, b, c]) => add(alu(MulUint24, &[a, b]), c),
        (MulHiUint, &[a, b]) => {
            let high = |a: i64, b: i64| ((a as u64 * b as u64) >> 32) as i64;
            let (a, b) = (a.span(false), b.span(false));
            Facts::within((high(a.0, b.0), high(a.1, b.1)))
        }
        (MulHiInt, &[a, b]) => {
            let (low, high) = product(a.span(true), b.span(true));
            Facts::within((low >> 32, high >> 32))
        }
        (Carry, &[a, b]) => field(greater(a, not(b), false), 0, 1),
        (Borrow, &[a, b]) => field(greater(b, a, false), 0, 1),
        (And, &[a, b]) => and(a, b),
        (Or, &[a, b]) => not(and(not(a), not(b))),
        (Xor, &[a, b]) => and(not(and(a, b)), not(and(not(a), not(b)))),
        (Not, &[a]) => not(a),
        (BitSelect, &[mask, a, b]) => alu(Or, &[and(mask, a), and(not(mask), b)]),
        (Shl | ShrUint | ShrInt, &[a, count]) => shift(op, a, field(count, 0, 5)),
        (ExtractUint | ExtractInt, &[a, offset, width]) => extract(op, a, offset, width),
        (MinInt | MinUint, &[a, b]) => minimum(a, b, op == MinInt),
        (MaxInt | MaxUint, &[a, b]) => not(minimum(not(a), not(b), op == MaxInt)),
        (SetEqInt, &[a, b]) => not(differs(a, b)),
        (SetNeInt, &[a, b]) => differs(a, b),
        (SetGtInt | SetGtUint, &[a, b]) => greater(a, b, op == SetGtInt),
        (SetGeInt | SetGeUint, &[a, b]) => not(greater(b, a, op == SetGeInt)),
        (CndEqInt, &[condition, zero, other]) => match condition.truth() {
            Some(truth) => {
                if truth {
                    other
                } else {
                    zero
                }
            }
            None => zero.or(other),
        },
        (CndGtInt | CndGeInt | CndEq | CndGt | CndGe, &[_, a, b]) => a.or(b),
        (BitCount, _) => Facts::within((0, 32)),
        (FirstBitHigh | FirstBitLow, _) => Facts::within((-1, 31)),
        (FloatToHalf, _) => Facts::within((0, u16::MAX.into())),
        _ if op.is_comparison() => Facts::MASK,
        _ => Facts::UNKNOWN,
    }
}

fn not(a: Facts) -> Facts {
    Facts { zeros: a.ones, ones: a.zeros, min: !a.max, max: !a.min }
}

fn and(a: Facts, b: Facts) -> Facts {
    let half = 1i64 << (a.signed_bits().max(b.signed_bits()) - 1);
    let mut facts = Facts::with_bits(a.zeros | b.zeros, a.ones & b.ones);
    (facts.min, facts.max) = (facts.min.max(-half as i32), facts.max.min((half - 1) as i32));
    for side in [a, b].into_iter().filter(|side| side.min >= 0) {
        facts.max = facts.max.min(side.max);
    }
    facts.and(Facts::UNKNOWN)
}

fn add(a: Facts, b: Facts) -> Facts {
    // A carry is known where the smallest and the largest sum agree on it.
    let (smallest, largest) = (a.ones.wrapping_add(b.ones), (!a.zeros).wrapping_add(!b.zeros));
    let carries = !(largest ^ a.zeros ^ b.zeros) | smallest ^ a.ones ^ b.ones;
    let known = (a.zeros | a.ones) & (b.zeros | b.ones) & carries;
    let bits = Facts { zeros: !largest & known, ones: smallest & known, ..Facts::UNKNOWN };
    let (a, b) = (a.span(true), b.span(true));
    bits.and(Facts::within((a.0 + b.0, a.1 + b.1)))
}

fn product(a: Span, b: Span) -> Span {
    let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
    corners.iter().fold((i64::MAX, i64::MIN), |(low, high), &it| (low.min(it), high.max(it)))
}

fn multiply(a: Facts, b: Facts) -> Facts {
    let zeros = low_mask((a.trailing_zeros() + b.trailing_zeros()).min(32));
    Facts { zeros, ..Facts::UNKNOWN }.and(Facts::within(product(a.span(true), b.span(true))))
}

fn shift(op: AluOp, a: Facts, count: Facts) -> Facts {
    let (fewest, most) = (count.min as u32, count.max as u32);
    let apply = |bits| op.evaluate(&[bits, fewest])[0];
    let bits = if fewest == most {
        Facts { zeros: !apply(!a.zeros), ones: apply(a.ones), ..Facts::UNKNOWN }
    } else {
        Facts::UNKNOWN
    };
    bits.and(if op == AluOp::Shl {
        let factor = Facts::within((1 << fewest, 1 << most)).and(Facts::aligned(1 << fewest));
        multiply(a, factor)
    } else {
        let (low, high) = a.span(op == AluOp::ShrInt);
        Facts::within(((low >> fewest).min(low >> most), (high >> fewest).max(high >> most)))
    })
}

fn field(a: Facts, offset: u32, width: u32) -> Facts {
    let shifted = if offset == 0 { a } else { shift(AluOp::ShrUint, a, Facts::constant(offset)) };
    if shifted.fits(width) { shifted } else { and(shifted, Facts::constant(low_mask(width))) }
}

fn extract(op: AluOp, a: Facts, offset: Facts, width: Facts) -> Facts {
    match (op, offset.as_constant(), width.as_constant()) {
        (AluOp::ExtractUint, Some(offset), Some(width)) => field(a, offset & 31, width & 31),
        (AluOp::ExtractUint, _, Some(width)) => field(Facts::UNKNOWN, 0, width & 31),
        (_, _, Some(width @ 1..=31)) => Facts::within((-1 << (width - 1), (1 << (width - 1)) - 1)),
        _ => Facts::UNKNOWN,
    }
}

fn minimum(a: Facts, b: Facts, signed: bool) -> Facts {
    let (first, second) = (a.span(signed), b.span(signed));
    a.or(b).and(Facts::within((first.0.min(second.0), first.1.min(second.1))))
}

fn greater(a: Facts, b: Facts, signed: bool) -> Facts {
    match (a.span(signed), b.span(signed)) {
        (a, b) if a.0 > b.1 => Facts::constant(u32::MAX),
        (a, b) if a.1 <= b.0 => Facts::constant(0),
        _ => Facts::MASK,
    }
}

fn differs(a: Facts, b: Facts) -> Facts {
    let apart = a.max < b.min || b.max < a.min || a.ones & b.zeros | a.zeros & b.ones != 0;
    if apart { Facts::constant(u32::MAX) } else { Facts::MASK }
}

fn divide(division: Division, dividend: Facts, divisor: Facts) -> Facts {
    let (n, d) = (dividend.span(division.signed), divisor.span(division.signed));
    if d.0 <= 0 {
        Facts::UNKNOWN
    } else if !division.remainder {
        Facts::within(((n.0 / d.0).min(n.0 / d.1), (n.1 / d.0).max(n.1 / d.1)))
    } else if n.0 == n.1 && d.0 == d.1 {
        Facts::constant((n.0 % d.0) as u32)
    } else {
        Facts::within((n.0.clamp(1 - d.1, 0), n.1.clamp(0, d.1 - 1)))
    }
}
