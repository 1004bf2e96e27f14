//! Identities of comparisons and selects.

use sim_isa::AluOp::{self, *};

use super::arithmetic::as_sum;
use crate::ir::{Operation, Value, Values};
use crate::optimize::emitter::Emitter;

/// The simplest value that is zero exactly when `condition` is, or (if the flag is set) exactly
/// when it is not.
pub fn plain_condition(e: &Emitter, condition: Value) -> (Value, bool) {
    const MAX_STEPS: usize = 8;
    let is_mask = |value| e.facts(value).is_mask();
    let step = |&(value, negated): &(Value, bool)| {
        let (inner, negates) = match e.function.as_alu(value)? {
            (op @ (SetNeInt | SetEqInt), &[a, b]) if e.bits(b) == Some(0) => (a, op == SetEqInt),
            (And, &[a, b]) if is_mask(a) && e.facts(b).truth() == Some(true) => (a, false),
            (Not, &[a]) if is_mask(a) => (a, true),
            (Xor, &[a, b]) if e.facts(a).fits(1) && e.bits(b) == Some(1) => (a, true),
            _ => (e.negation_of(value)?, false),
        };
        Some((inner, negated != negates))
    };
    let start = (condition, false);
    std::iter::successors(Some(start), step).take(MAX_STEPS).last().unwrap_or(start)
}

/// The opposite of `mask`, if it is a comparison that has one. Those that order floats have none,
/// because of NaN.
pub fn inverse_comparison(e: &mut Emitter, mask: Value) -> Option<Value> {
    let (op, operands) = e.function.as_alu(mask)?;
    let (inverse, swaps) = match op {
        SetEqInt => (SetNeInt, false),
        SetNeInt => (SetEqInt, false),
        SetEq => (SetNe, false),
        SetNe => (SetEq, false),
        SetEq64 => (SetNe64, false),
        SetNe64 => (SetEq64, false),
        SetGtInt => (SetGeInt, true),
        SetGeInt => (SetGtInt, true),
        SetGtUint => (SetGeUint, true),
        SetGeUint => (SetGtUint, true),
        _ => return None,
    };
    let mut operands = Values::from_slice(operands);
    if swaps {
        operands.reverse();
    }
    Some(e.emit(Operation::Alu(inverse), operands, 1)[0])
}

/// `SetEqInt` or `SetNeInt`.
pub fn equality(e: &mut Emitter, op: AluOp, a: Value, b: Value) -> Option<Value> {
    let ((first, first_added), (second, second_added)) = (as_sum(e, a), as_sum(e, b));
    if first == second {
        return Some(e.constant(op.evaluate(&[first_added, second_added])[0]));
    }
    let constant = e.bits(b)?;
    let facts = e.facts(a);
    let opposite = if op == SetEqInt { SetNeInt } else { SetEqInt };
    if constant != 0 {
        let is_only_other_value =
            facts.is_mask() || (facts.zeros | constant == u32::MAX && constant.is_power_of_two());
        return is_only_other_value.then(|| e.immediate(opposite, a, 0));
    }
    let (plain, negated) = plain_condition(e, a);
    if plain != a {
        return Some(e.immediate(if negated { opposite } else { op }, plain, 0));
    }
    if facts.is_mask() {
        return Some(if op == SetNeInt { a } else { e.alu(Not, [a]) });
    }
    let operands = e.operands_of::<2>(a, SubInt).or_else(|| e.operands_of(a, Xor))?;
    Some(e.alu(op, operands))
}

/// The four comparisons that order integers.
pub fn order(e: &mut Emitter, op: AluOp, a: Value, b: Value) -> Option<Value> {
    let signed = matches!(op, SetGtInt | SetGeInt);
    let ((first, first_added), (second, second_added)) = (as_sum(e, a), as_sum(e, b));
    let (low, high) = e.facts(first).span(signed);
    let stays_in_range = |added: u32| {
        let range = if signed { i32::MIN.into()..=i32::MAX.into() } else { 0..=u32::MAX.into() };
        [low, high].iter().all(|end| range.contains(&(end + i64::from(added as i32))))
    };
    if first == second && stays_in_range(first_added) && stays_in_range(second_added) {
        let signed_op = if matches!(op, SetGtInt | SetGtUint) { SetGtInt } else { SetGeInt };
        return Some(e.constant(signed_op.evaluate(&[first_added, second_added])[0]));
    }
    // A vector select tests the sign of its condition, which is usually a mask.
    match (op, e.bits(a), e.bits(b)) {
        (SetGtInt, Some(0), _) if e.facts(b).is_mask() => Some(b),
        (SetGeInt, _, Some(0)) if e.facts(a).is_mask() => Some(e.alu(Not, [a])),
        _ => None,
    }
}

pub fn select(e: &mut Emitter, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    if if_true == if_false || e.is_undefined(if_false) || e.is_undefined(condition) {
        return Some(if_true);
    }
    if e.is_undefined(if_true) {
        return Some(if_false);
    }
    if let Some(truth) = e.decide(condition) {
        return Some(if truth { if_true } else { if_false });
    }
    match plain_condition(e, condition) {
        (plain, true) => return Some(e.select(plain, if_false, if_true)),
        (plain, false) if plain != condition => return Some(e.select(plain, if_true, if_false)),
        _ => {}
    }
    let chosen_by_same = |value, side: usize| match e.operands_of::<3>(value, CndEqInt) {
        Some(operands) if operands[0] == condition => operands[side],
        _ => value,
    };
    let inner = (chosen_by_same(if_true, 2), chosen_by_same(if_false, 1));
    if inner != (if_true, if_false) {
        return Some(e.select(condition, inner.0, inner.1));
    }
    select_extreme(e, condition, if_true, if_false)
        .or_else(|| select_by_mask(e, condition, if_true, if_false))
}

/// A choice between the two integers that the condition compares.
fn select_extreme(
    e: &mut Emitter,
    condition: Value,
    if_true: Value,
    if_false: Value,
) -> Option<Value> {
    let (op, &[larger, smaller]) = e.function.as_alu(condition)? else { return None };
    let (maximum, minimum) = match op {
        SetGtInt | SetGeInt => (MaxInt, MinInt),
        SetGtUint | SetGeUint => (MaxUint, MinUint),
        _ => return None,
    };
    if (if_true, if_false) == (larger, smaller) {
        Some(e.alu(maximum, [larger, smaller]))
    } else {
        ((if_true, if_false) == (smaller, larger)).then(|| e.alu(minimum, [larger, smaller]))
    }
}

/// Choices between truth values become logic, which other rules can see through.
fn select_by_mask(
    e: &mut Emitter,
    condition: Value,
    if_true: Value,
    if_false: Value,
) -> Option<Value> {
    let is_flag = |value| e.facts(value).is_mask() || e.facts(value).fits(1);
    if !e.facts(condition).is_mask() || !is_flag(if_true) || !is_flag(if_false) {
        return None;
    }
    match (e.bits(if_true), e.bits(if_false)) {
        (_, Some(0)) => Some(match e.immediate_of(if_true, And) {
            Some((other, flag)) => {
                let both = e.alu(And, [condition, other]);
                e.immediate(And, both, flag)
            }
            None => e.alu(And, [condition, if_true]),
        }),
        (Some(flag), _) if e.facts(if_false).zeros | flag == u32::MAX => {
            let first = e.immediate(And, condition, flag);
            Some(e.alu(Or, [first, if_false]))
        }
        (Some(0), Some(flag)) => {
            inverse_comparison(e, condition).map(|inverse| e.immediate(And, inverse, flag))
        }
        _ => None,
    }
}
