//! Expands integer division, which the ISA lacks: by a constant into a multiply (Granlund and
//! Montgomery, 1994), and by anything else through the integer reciprocal.

use sim_isa::AluOp::*;
use smallvec::smallvec;

use super::emitter::Emitter;
use super::job::Job;
use super::rewrite::rewrite;
use crate::ir::{Division, Instruction, Operation, Pseudo, Value, Values};

/// Expands every division.
pub fn expand_all(job: &mut Job) -> bool {
    job.function.holds(|operation| matches!(operation, Operation::Pseudo(Pseudo::Divide(_))))
        && rewrite(job, expand)
}

/// Expands a division that comes to a constant, a shift or a mask. The others wait, since later
/// passes may learn more about their operands.
pub fn expand_if_trivial(e: &mut Emitter, instruction: &Instruction) -> Option<Values> {
    let Operation::Pseudo(Pseudo::Divide(division)) = instruction.operation else { return None };
    let (dividend, divisor) = (instruction.operands[0], e.bits(instruction.operands[1])?);
    let is_positive = !division.signed || e.facts(dividend).min >= 0;
    let is_trivial =
        e.bits(dividend).is_some() || divisor == 1 || (is_positive && divisor.is_power_of_two());
    if is_trivial { expand(e, instruction) } else { None }
}

fn expand(e: &mut Emitter, instruction: &Instruction) -> Option<Values> {
    let Operation::Pseudo(Pseudo::Divide(Division { signed, remainder })) = instruction.operation
    else {
        return None;
    };
    let (dividend, divisor) = (instruction.operands[0], instruction.operands[1]);
    let signed = signed && (e.facts(dividend).min < 0 || e.facts(divisor).min < 0);
    Some(smallvec![match (signed, e.bits(divisor)) {
        (false, _) => unsigned(e, dividend, divisor, remainder),
        (true, Some(constant)) if constant != 0 => {
            let quotient = signed_by_constant(e, dividend, constant as i32);
            if remainder { left_over(e, dividend, divisor, quotient) } else { quotient }
        }
        (true, _) => by_magnitudes(e, dividend, divisor, remainder),
    }])
}

fn left_over(e: &mut Emitter, dividend: Value, divisor: Value, quotient: Value) -> Value {
    let product = e.alu(MulLo, [quotient, divisor]);
    e.alu(SubInt, [dividend, product])
}

/// The exponent of `value`, if it is certainly a power of two.
fn exponent_of(e: &mut Emitter, value: Value) -> Option<Value> {
    if let Some(bits) = e.bits(value) {
        return bits.is_power_of_two().then(|| e.constant(bits.ilog2()));
    }
    let [one, count] = e.operands_of(value, Shl)?;
    (e.bits(one) == Some(1)).then_some(count)
}

fn unsigned(e: &mut Emitter, dividend: Value, divisor: Value, remainder: bool) -> Value {
    if let Some(exponent) = exponent_of(e, divisor) {
        if !remainder {
            return e.alu(ShrUint, [dividend, exponent]);
        }
        let mask = e.immediate(AddInt, divisor, u32::MAX);
        return e.alu(And, [dividend, mask]);
    }
    if let Some(constant @ 1..) = e.bits(divisor) {
        let quotient = unsigned_by_constant(e, dividend, constant);
        return if remainder { left_over(e, dividend, divisor, quotient) } else { quotient };
    }
    // The reciprocal is rounded down, so the estimate is exact or one too small.
    let reciprocal = e.alu(RecipUint, [divisor]);
    let estimate = e.alu(MulHiUint, [dividend, reciprocal]);
    let rest = left_over(e, dividend, divisor, estimate);
    if remainder {
        let reduced = e.alu(SubInt, [rest, divisor]);
        e.alu(MinUint, [rest, reduced])
    } else {
        let too_small = e.alu(SetGeUint, [rest, divisor]);
        e.alu(SubInt, [estimate, too_small])
    }
}

/// The smallest shift from `least_shift` up, and its factor, for which `n * factor >> shift` is
/// `n / divisor` for every `n` up to `largest`.
fn magic(divisor: u32, largest: u32, least_shift: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut shift = least_shift;
    loop {
        let factor = (1u128 << shift).div_ceil(divisor);
        if (factor * divisor - (1 << shift)) * u128::from(largest) < 1 << shift {
            return (factor, shift);
        }
        shift += 1;
    }
}

/// The quotient for a divisor that is no power of two.
fn unsigned_by_constant(e: &mut Emitter, dividend: Value, divisor: u32) -> Value {
    let largest = e.facts(dividend).span(false).1 as u32;
    let (factor, shift) = magic(divisor, largest, 0);
    if factor.max(largest.into()) < 1 << 24 && factor * u128::from(largest) < 1 << 32 && shift < 32
    {
        let product = e.immediate(MulLo, dividend, factor as u32);
        return e.immediate(ShrUint, product, shift);
    }
    let (factor, shift) = magic(divisor, largest, 32);
    let high = e.immediate(MulHiUint, dividend, factor as u32);
    if factor < 1 << 32 {
        return e.immediate(ShrUint, high, shift - 32);
    }
    // The factor has a 33rd bit, which adds the dividend; halving first keeps the sum in a word.
    let difference = e.alu(SubInt, [dividend, high]);
    let half = e.immediate(ShrUint, difference, 1);
    let sum = e.alu(AddInt, [half, high]);
    e.immediate(ShrUint, sum, shift - 33)
}

fn signed_by_constant(e: &mut Emitter, dividend: Value, divisor: i32) -> Value {
    let magnitude = divisor.unsigned_abs();
    let quotient = if magnitude.is_power_of_two() {
        let biased = e.immediate(AddInt, dividend, magnitude - 1);
        let rounded = e.alu(CndGeInt, [dividend, dividend, biased]);
        e.immediate(ShrInt, rounded, magnitude.ilog2())
    } else {
        let (factor, shift) = magic(magnitude, 1 << 31, 32);
        let mut high = e.immediate(MulHiInt, dividend, factor as u32);
        if factor >= 1 << 31 {
            high = e.alu(AddInt, [high, dividend]);
        }
        let rounded_down = e.immediate(ShrInt, high, shift - 32);
        let sign = e.immediate(ShrInt, dividend, 31);
        e.alu(SubInt, [rounded_down, sign])
    };
    if divisor < 0 { e.negate(quotient) } else { quotient }
}

fn by_magnitudes(e: &mut Emitter, dividend: Value, divisor: Value, remainder: bool) -> Value {
    let magnitudes = [dividend, divisor].map(|value| {
        let negated = e.negate(value);
        e.alu(MaxInt, [value, negated])
    });
    let result = unsigned(e, magnitudes[0], magnitudes[1], remainder);
    let sign = if remainder { dividend } else { e.alu(Xor, [dividend, divisor]) };
    if e.facts(sign).min >= 0 {
        return result;
    }
    let negated = e.negate(result);
    e.alu(CndGeInt, [sign, result, negated])
}
