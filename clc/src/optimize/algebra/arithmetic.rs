//! Identities of wrapping integer arithmetic.

use sim_isa::AluOp::{
    self, AddInt, MaxInt, MinInt, MinUint, MulHiInt, MulLo, Shl, ShrInt, ShrUint, SubInt,
};

use crate::ir::Value;
use crate::optimize::emitter::Emitter;

pub fn add(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    if let Some(constant) = e.bits(b) {
        return add_constant(e, a, constant);
    }
    for (a, b) in [(a, b), (b, a)] {
        if let Some(negated) = e.negation_of(b) {
            return Some(e.alu(SubInt, [a, negated]));
        }
        if let Some([minuend, subtrahend]) = e.operands_of(a, SubInt)
            && subtrahend == b
        {
            return Some(minuend);
        }
    }
    // A shift and an add stay apart: only one slot multiplies.
    let multiplies = [a, b].iter().any(|&term| e.immediate_of(term, MulLo).is_some());
    let ((first, a), (second, b)) = (as_multiple(e, a), as_multiple(e, b));
    (first == second && (multiplies || a == b))
        .then(|| e.immediate(MulLo, first, a.wrapping_add(b)))
}

fn add_constant(e: &mut Emitter, a: Value, constant: u32) -> Option<Value> {
    if constant == 0 {
        return Some(a);
    }
    if let Some((inner, first)) = e.immediate_of(a, AddInt) {
        return Some(e.immediate(AddInt, inner, first.wrapping_add(constant)));
    }
    let [minuend, subtrahend] = e.operands_of(a, SubInt)?;
    let sum = e.constant(e.bits(minuend)?.wrapping_add(constant));
    Some(e.alu(SubInt, [sum, subtrahend]))
}

/// `value` as something times a constant.
fn as_multiple(e: &Emitter, value: Value) -> (Value, u32) {
    let shifted =
        e.immediate_of(value, Shl).map(|(inner, count)| (inner, 1u32.wrapping_shl(count)));
    shifted.or_else(|| e.immediate_of(value, MulLo)).unwrap_or((value, 1))
}

/// `value` as something plus a constant.
pub fn as_sum(e: &Emitter, value: Value) -> (Value, u32) {
    e.immediate_of(value, AddInt).unwrap_or((value, 0))
}

pub fn subtract(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    if let Some(constant) = e.bits(b) {
        return Some(e.immediate(AddInt, a, constant.wrapping_neg()));
    }
    let ((first, added), (second, taken)) = (as_sum(e, a), as_sum(e, b));
    if first == second {
        return Some(e.constant(added.wrapping_sub(taken)));
    }
    if let Some(negated) = e.negation_of(b) {
        return Some(e.alu(AddInt, [a, negated]));
    }
    if let Some(constant) = e.bits(a) {
        return subtract_from_constant(e, constant, b);
    }
    let other_term = |sum, term| match e.operands_of(sum, AddInt)? {
        [found, other] | [other, found] if found == term => Some(other),
        _ => None,
    };
    if let Some(rest) = other_term(b, a) {
        return Some(e.negate(rest));
    }
    other_term(a, b).or_else(|| {
        let [minuend, subtrahend] = e.operands_of(b, SubInt)?;
        (minuend == a).then_some(subtrahend)
    })
}

fn subtract_from_constant(e: &mut Emitter, constant: u32, b: Value) -> Option<Value> {
    if let Some((inner, added)) = e.immediate_of(b, AddInt) {
        let difference = e.constant(constant.wrapping_sub(added));
        return Some(e.alu(SubInt, [difference, inner]));
    }
    let (mask, 1) = e.immediate_of(b, AluOp::And)? else { return None };
    e.facts(mask).is_mask().then(|| e.immediate(AddInt, mask, constant))
}

pub fn multiply(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    let Some(factor) = e.bits(b) else {
        return [(a, b), (b, a)].into_iter().find_map(|(a, b)| multiply_by_bit(e, a, b));
    };
    match as_multiple(e, a) {
        (inner, first) if inner != a => Some(e.immediate(MulLo, inner, first.wrapping_mul(factor))),
        _ if factor == u32::MAX => Some(e.negate(a)),
        _ => factor.is_power_of_two().then(|| e.immediate(Shl, a, factor.ilog2())),
    }
}

/// A product with a factor that has at most one bit set needs no multiplier.
fn multiply_by_bit(e: &mut Emitter, a: Value, bit: Value) -> Option<Value> {
    if e.facts(bit).fits(1) {
        let zero = e.constant(0);
        return Some(e.select(bit, a, zero));
    }
    let [one, count] = e.operands_of(bit, Shl)?;
    (e.bits(one) == Some(1)).then(|| e.alu(Shl, [a, count]))
}

pub fn multiply_high(e: &mut Emitter, op: AluOp, a: Value, b: Value) -> Option<Value> {
    let factor = e.bits(b).filter(|&factor| factor.is_power_of_two() && factor as i32 > 1)?;
    Some(e.immediate(if op == MulHiInt { ShrInt } else { ShrUint }, a, 32 - factor.ilog2()))
}

/// Other passes know only the full multiply, and a late one brings the short form back.
pub fn multiply_24(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    (e.facts(a).fits(24) && e.facts(b).fits(24)).then(|| e.alu(MulLo, [a, b]))
}

/// A minimum or maximum.
pub fn extreme(e: &mut Emitter, op: AluOp, a: Value, b: Value) -> Option<Value> {
    let signed = matches!(op, MinInt | MaxInt);
    for (low, high) in [(a, b), (b, a)] {
        if low == high || e.facts(low).span(signed).1 <= e.facts(high).span(signed).0 {
            return Some(if matches!(op, MinInt | MinUint) { low } else { high });
        }
    }
    None
}
