//! The arithmetic behind the longer rows of the opcode table.
//!
//! Everything here is built from correctly rounded operations, so it gives the same bits on any
//! host, and has no branch that stops a loop over lanes from being vectorised.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2, TAU};

/// Adding this leaves a small whole number in the low bits of a double.
const INTEGER_SHIFTER: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn polynomial<const N: usize>(x: f64, lowest_first: [f64; N]) -> f64 {
    let mut sum = lowest_first[N - 1];
    for power in (0..N - 1).rev() {
        sum = sum * x + lowest_first[power];
    }
    sum
}

/// `1 / n!` for `n = first, first + step, ...`.
const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let mut terms = [1.0; N];
    let mut index = 0;
    while index < N {
        let mut factor = first + index * step;
        while factor > 1 {
            terms[index] /= factor as f64;
            factor -= 1;
        }
        index += 1;
    }
    terms
}

#[inline(always)]
pub(crate) fn exp2(x: f32) -> f32 {
    let x = f64::from(x.clamp(-200.0, 200.0));
    let shifted = x + INTEGER_SHIFTER;
    let fraction = x - (shifted - INTEGER_SHIFTER);
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    (polynomial(fraction * LN_2, const { inverse_factorials::<9>(0, 1) }) * scale) as f32
}

#[inline(always)]
pub(crate) fn log2(x: f32) -> f32 {
    // Split x into 2^exponent * mantissa with the mantissa within a factor of sqrt(2) of one.
    let bits = f64::from(x).to_bits();
    let exponent = (bits.wrapping_sub((SQRT_2 / 2.0).to_bits()) >> 32) as i32 >> 20;
    let mantissa = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0];
    let logarithm = f64::from(exponent) + 2.0 * LOG2_E * ratio * polynomial(ratio * ratio, series);
    let special = if x == 0.0 {
        f32::NEG_INFINITY
    } else if x < 0.0 {
        f32::NAN
    } else {
        x
    };
    if x > 0.0 && x < f32::INFINITY { logarithm as f32 } else { special }
}

/// The sine of at most a quarter turn either way.
#[inline(always)]
fn sine_near_zero(turns: f64) -> f32 {
    let angle = turns * TAU;
    (angle * polynomial(-angle * angle, const { inverse_factorials::<7>(1, 2) })) as f32
}

#[inline(always)]
pub(crate) fn sin_turns(turns: f32) -> f32 {
    let within = turns - turns.round_ties_even();
    let folded = if within.abs() > 0.25 { 0.5f32.copysign(within) - within } else { within };
    sine_near_zero(f64::from(folded))
}

#[inline(always)]
pub(crate) fn cos_turns(turns: f32) -> f32 {
    sine_near_zero(0.25 - f64::from((turns - turns.round_ties_even()).abs()))
}

/// The whole part of `|x|`, saturated. Rust's own cast is not vectorised on x86.
#[inline(always)]
fn whole_magnitude(x: f32) -> u32 {
    let bits = x.to_bits();
    let shift = 158u32.wrapping_sub(bits >> 23 & 0xff);
    let whole = (bits << 8 | 1 << 31).checked_shr(shift).unwrap_or(0);
    if x.abs() >= 4_294_967_296.0 { u32::MAX } else { whole }
}

#[inline(always)]
pub(crate) fn float_to_uint(x: f32) -> u32 {
    if x > 0.0 { whole_magnitude(x) } else { 0 }
}

/// What `flt_to_int` computes, for other hardware that converts in the same way.
#[inline(always)]
pub fn float_to_int(x: f32) -> u32 {
    let magnitude = whole_magnitude(x);
    if x < 0.0 { magnitude.min(1 << 31).wrapping_neg() } else { magnitude.min(i32::MAX as u32) }
}

#[inline(always)]
pub(crate) fn reciprocal_uint(x: u32) -> u32 {
    let quotient = (4_294_967_296.0 / f64::from(x)).floor();
    if x < 2 { u32::MAX } else { (quotient + INTEGER_SHIFTER).to_bits() as u32 }
}

macro_rules! ordering {
    ($type:ty, $minimum:ident, $maximum:ident) => {
        #[inline(always)]
        pub(crate) fn $minimum(a: $type, b: $type) -> $type {
            let smaller = if b < a || a.is_nan() { b } else { a };
            if a == b { <$type>::from_bits(a.to_bits() | b.to_bits()) } else { smaller }
        }

        #[inline(always)]
        pub(crate) fn $maximum(a: $type, b: $type) -> $type {
            let larger = if b > a || a.is_nan() { b } else { a };
            if a == b { <$type>::from_bits(a.to_bits() & b.to_bits()) } else { larger }
        }
    };
}

ordering!(f32, minimum, maximum);
ordering!(f64, minimum_double, maximum_double);

#[inline(always)]
pub(crate) fn low_bits(count: u32) -> u32 {
    (1u32 << (count & 31)).wrapping_sub(1)
}

#[inline(always)]
pub(crate) fn extract_signed(value: i32, offset: u32, width: u32) -> i32 {
    let unused = width.wrapping_neg() & 31;
    if width & 31 == 0 { 0 } else { (value >> (offset & 31)) << unused >> unused }
}

#[inline(always)]
pub(crate) fn funnel_right(high: u32, low: u32, bits: u32) -> u32 {
    low >> (bits & 31) | high << 1 << (!bits & 31)
}

#[inline(always)]
pub(crate) fn product_24(a: u32, b: u32) -> u64 {
    u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff)
}

#[inline(always)]
pub(crate) fn byte_differences(a: u32, b: u32) -> u32 {
    let difference = |shift: u32| (a >> shift & 0xff).abs_diff(b >> shift & 0xff);
    difference(0) + difference(8) + difference(16) + difference(24)
}

#[inline(always)]
pub(crate) fn byte_averages(a: u32, b: u32, round_up: u32) -> u32 {
    (a & b) + ((a ^ b) >> 1 & 0x7f7f_7f7f) + ((a ^ b) & round_up & 0x0101_0101)
}

/// Keeps the 24 leading bits of the significand, which is all that the hardware estimates.
#[inline(always)]
pub(crate) fn estimate(exact: f64) -> f64 {
    let rounded = f64::from_bits(exact.to_bits().wrapping_add(1 << 28) & !((1 << 29) - 1));
    if exact.is_normal() && rounded.is_finite() { rounded } else { exact }
}
