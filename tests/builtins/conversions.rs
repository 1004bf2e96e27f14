//! Conversions in every rounding mode, against exact comparisons with the neighbouring values.

use std::cmp::Ordering;

use half::f16;

use crate::device::{Call, HD5870, vector_width};
use crate::number::{FLOAT, REALS, Type, USHORT, integers, numbers};
use crate::samples::{Column, columns};

const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

fn check(text: &str, result: Type, arguments: &[Column], expected: impl Fn(u64) -> Option<u64>) {
    let width = vector_width(&format!("{text}{}", arguments[0].of.name));
    let call = Call { card: HD5870, text, result, arguments };
    // Vector conversions are built from the scalar ones, so they test both.
    call.expect(width, |row| expected(arguments[0].values[row]));
}

/// The whole number that a value rounds to, unless it is NaN.
fn whole(from: Type, bits: u64, mode: &str) -> Option<i128> {
    if !from.is_real() {
        return Some(from.integer(bits));
    }
    let value = from.real(bits);
    let rounded = match mode {
        "_rte" => value.round_ties_even(),
        "_rtp" => value.ceil(),
        "_rtn" => value.floor(),
        _ => value.trunc(),
    };
    (!value.is_nan()).then_some(rounded as i128)
}

#[test]
fn to_integers() {
    for from in numbers() {
        let arguments = columns(&[from]);
        for (to, mode) in integers().flat_map(|to| MODES.map(|mode| (to, mode))) {
            check(&format!("convert_{}#_sat{mode}(a)", to.name), to, &arguments, |bits| {
                Some(to.saturate(whole(from, bits, mode).unwrap_or(0)))
            });
            // A real number that does not fit has no defined result.
            let fits =
                |value: &i128| !from.is_real() || (to.least()..=to.greatest()).contains(value);
            check(&format!("convert_{}#{mode}(a)", to.name), to, &arguments, |bits| {
                whole(from, bits, mode).filter(fits).map(|value| to.wrap(value))
            });
        }
    }
}

/// Whether `mode` takes a value that lies between two numbers to the one farther from zero.
/// `None` for the modes that take the nearer one.
fn rounds_outwards(mode: &str, is_negative: bool) -> Option<bool> {
    match mode {
        "_rtz" => Some(false),
        "_rtp" => Some(!is_negative),
        "_rtn" => Some(is_negative),
        _ => None,
    }
}

fn to_real(from: Type, bits: u64, to: Type, mode: &str) -> u64 {
    let (value, integer) = (from.real(bits), from.integer(bits));
    let rounds_twice = !from.is_real() && to == FLOAT;
    let nearest = to.nearest(if rounds_twice { (integer as f32).into() } else { value });
    let size = to.real(nearest).abs();
    let order = match from.is_real() {
        true => size.partial_cmp(&value.abs()),
        false => Some((size as i128).cmp(&integer.abs())),
    };
    match (order, rounds_outwards(mode, value < 0.0)) {
        (Some(Ordering::Less), Some(true)) => nearest + 1,
        (Some(Ordering::Greater), Some(false)) => nearest - 1,
        _ => nearest,
    }
}

#[test]
fn to_floating_point() {
    for from in numbers() {
        let arguments = columns(&[from]);
        for (to, mode) in REALS.into_iter().flat_map(|to| MODES.map(|mode| (to, mode))) {
            let text = format!("convert_{}#{mode}(a)", to.name);
            check(&text, to, &arguments, |bits| Some(to_real(from, bits, to, mode)));
        }
    }
}

/// Searches `sizes`, the finite halves in order, for the two around `value`.
fn to_half(value: f64, mode: &str, sizes: &[f64]) -> u64 {
    let size = value.abs();
    let inner = sizes.partition_point(|&half| half <= size) - 1;
    let middle = (sizes[inner] + sizes.get(inner + 1).unwrap_or(&65536.0)) / 2.0;
    let is_nearer_outer = size > middle || size == middle && inner % 2 == 1;
    let outwards = rounds_outwards(mode, value < 0.0).unwrap_or(is_nearer_outer);
    let steps_out = size != sizes[inner] && outwards || size.is_infinite();
    inner as u64 + u64::from(steps_out) + 0x8000 * u64::from(value.is_sign_negative())
}

#[test]
fn to_halves() {
    let sizes: Vec<f64> = (0..0x7c00).map(|bits| f16::from_bits(bits).into()).collect();
    for from in REALS {
        let mut arguments = columns(&[from]);
        for pair in sizes.windows(2).step_by(31) {
            let tie = from.nearest((pair[0] + pair[1]) / 2.0);
            arguments[0].values.extend([tie - 1, tie, tie + 1]);
        }
        for (mode, form) in MODES.into_iter().flat_map(|mode| [(mode, ""), (mode, "a")]) {
            let text = format!("vstore{form}_half#{mode}(a, 0, (half *)&result), result");
            check(&text, USHORT, &arguments, |bits| {
                Some(from.real(bits)).filter(|x| !x.is_nan()).map(|x| to_half(x, mode, &sizes))
            });
        }
    }
}

#[test]
fn from_halves() {
    let arguments = [Column { of: USHORT, values: (0..=0xffff).collect() }];
    for text in ["vload_half#(0, (half *)&a)", "vloada_half#(0, (half *)&a)"] {
        check(text, FLOAT, &arguments, |bits| {
            Some(FLOAT.nearest(f16::from_bits(bits as u16).into()))
        });
    }
}
