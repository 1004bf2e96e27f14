//! Identities of the bitwise operations and the left shift.

use sim_isa::AluOp::{self, And, BitSelect, MulLo, Not, Or, Shl, ShrUint, Xor};

use super::conditions::inverse_comparison;
use super::fields::{self, Field};
use crate::ir::Value;
use crate::optimize::emitter::Emitter;

pub fn and(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    for (kept, mask) in [(a, b), (b, a)] {
        if kept == mask || e.facts(kept).zeros | e.facts(mask).ones == u32::MAX {
            return Some(kept);
        }
    }
    let Some(mask) = e.bits(b) else { return combine_flags(e, And, a, b) };
    if let Some(merged) = merge_constants(e, And, a, mask) {
        return Some(merged);
    }
    if let Some(part) = fields::part_supplying(e, a, mask) {
        return Some(e.immediate(And, part, mask));
    }
    fields::simplify(e, And, &[a, b])
}

pub fn or(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    for (kept, added) in [(a, b), (b, a)] {
        if kept == added || e.facts(kept).ones | e.facts(added).zeros == u32::MAX {
            return Some(kept);
        }
    }
    match e.bits(b) {
        Some(bits) => merge_constants(e, Or, a, bits),
        None => combine_flags(e, Or, a, b).or_else(|| rejoin(e, a, b)),
    }
}

pub fn xor(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    match e.bits(b) {
        Some(0) => return Some(a),
        Some(u32::MAX) => return Some(e.alu(Not, [a])),
        Some(bits) => {
            if let Some((mask, flag)) = as_flag(e, a)
                && flag == bits
                && let Some(inverse) = inverse_comparison(e, mask)
            {
                return Some(e.immediate(And, inverse, flag));
            }
            return merge_constants(e, Xor, a, bits);
        }
        None if a == b => return Some(e.constant(0)),
        None => {}
    }
    let cancel = |(inner, term)| match e.operands_of(inner, Xor)? {
        [found, other] | [other, found] if found == term => Some(other),
        _ => None,
    };
    [(a, b), (b, a)].into_iter().find_map(cancel).or_else(|| combine_flags(e, Xor, a, b))
}

pub fn not(e: &mut Emitter, a: Value) -> Option<Value> {
    e.operands_of(a, Not).map(|[inner]| inner).or_else(|| inverse_comparison(e, a))
}

/// `(x op c) op constant` as one operation.
fn merge_constants(e: &mut Emitter, op: AluOp, a: Value, constant: u32) -> Option<Value> {
    let (inner, first) = e.immediate_of(a, op)?;
    Some(e.immediate(op, inner, op.evaluate(&[first, constant])[0]))
}

/// The mask and the constant, if `value` is that constant where the mask is true and otherwise 0.
/// C's truth values have this form.
pub fn as_flag(e: &Emitter, value: Value) -> Option<(Value, u32)> {
    e.immediate_of(value, And).filter(|&(mask, _)| e.facts(mask).is_mask())
}

fn combine_flags(e: &mut Emitter, op: AluOp, a: Value, b: Value) -> Option<Value> {
    let ((first, flag), (second, other_flag)) = (as_flag(e, a)?, as_flag(e, b)?);
    (flag == other_flag).then(|| {
        let mask = e.alu(op, [first, second]);
        e.immediate(And, mask, flag)
    })
}

/// Two parts of one word, each in its old place, are that word under one mask.
fn rejoin(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    let in_place = |value| {
        e.immediate_of(value, And).or_else(|| {
            let (shifted, count) = e.immediate_of(value, Shl)?;
            let field = Field::of(e, shifted).filter(|it| !it.signed && it.offset == count)?;
            Some((field.source, field.mask()))
        })
    };
    let ((first, first_mask), (second, second_mask)) = (in_place(a)?, in_place(b)?);
    (first == second).then(|| e.immediate(And, first, first_mask | second_mask))
}

pub fn bit_select(e: &mut Emitter, mask: Value, a: Value, b: Value) -> Option<Value> {
    if a == b {
        return Some(a);
    }
    if e.facts(mask).is_mask() {
        return Some(e.select(mask, a, b));
    }
    if e.facts(b).zeros | e.facts(mask).ones == u32::MAX {
        return Some(e.alu(And, [a, mask]));
    }
    let bits = e.bits(mask)?;
    if e.facts(a).zeros | !bits == u32::MAX {
        return Some(e.immediate(And, b, !bits));
    }
    let parts = (fields::part_supplying(e, a, bits), fields::part_supplying(e, b, !bits));
    (parts != (None, None))
        .then(|| e.alu(BitSelect, [mask, parts.0.unwrap_or(a), parts.1.unwrap_or(b)]))
}

pub fn shift_left(e: &mut Emitter, a: Value, count: Value) -> Option<Value> {
    let count = match e.bits(count)? {
        0 => return Some(a),
        count @ 32.. => return Some(e.immediate(Shl, a, count & 31)),
        count => count,
    };
    if let Some((inner, first)) = e.immediate_of(a, Shl)
        && first < 32 - count
    {
        return Some(e.immediate(Shl, inner, first + count));
    }
    if let Some((inner, factor)) = e.immediate_of(a, MulLo) {
        return Some(e.immediate(MulLo, inner, factor << count));
    }
    if let Some((mask, flag)) = as_flag(e, a) {
        return Some(e.immediate(And, mask, flag << count));
    }
    if let Some((inner, first)) = e.immediate_of(a, ShrUint)
        && first == count
    {
        return Some(e.immediate(And, inner, u32::MAX << count));
    }
    let part = fields::part_supplying(e, a, u32::MAX >> count)?;
    Some(e.immediate(Shl, part, count))
}
