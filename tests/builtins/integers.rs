//! Integer functions and operators against 128-bit arithmetic.

use crate::device::{Call, HD5450, vector_width};
use crate::number::{FLOAT, INT, SIGNED, Type, UINT, UNSIGNED, integers};
use crate::samples::{Column, columns};

/// The exact result, which the test then wraps to the type.
type Reference = fn(Type, i128, i128, i128) -> i128;

fn check(of: Type, result: Type, arguments: &[Column], text: &str, reference: Reference) {
    let call = Call { card: HD5450, text, result, arguments };
    for width in [1, vector_width(&format!("{text}{}", of.name))] {
        call.expect(width, |row| {
            let value = |at: usize| arguments[at].of.integer(arguments[at].values[row]);
            Some(result.wrap(reference(of, value(0), value(1), value(2))))
        });
    }
}

fn saturated(of: Type, value: i128) -> i128 {
    of.integer(of.saturate(value))
}

/// Only the product of two `ulong`s can wrap, and then its bits are still right.
fn high_half(of: Type, a: i128, b: i128) -> i128 {
    a.wrapping_mul(b) >> of.bits
}

#[test]
fn integer_functions() {
    let table: [(&str, Reference); 17] = [
        ("min(a, b)", |_, a, b, _| a.min(b)),
        ("max(a, b)", |_, a, b, _| a.max(b)),
        ("clamp(a, b, c)", |_, a, b, c| a.max(b).min(c)),
        ("add_sat(a, b)", |of, a, b, _| saturated(of, a + b)),
        ("sub_sat(a, b)", |of, a, b, _| saturated(of, a - b)),
        ("mad_sat(a, b, c)", |of, a, b, c| saturated(of, a.saturating_mul(b).saturating_add(c))),
        ("hadd(a, b)", |_, a, b, _| (a + b) >> 1),
        ("rhadd(a, b)", |_, a, b, _| (a + b + 1) >> 1),
        ("mul_hi(a, b)", |of, a, b, _| high_half(of, a, b)),
        ("mad_hi(a, b, c)", |of, a, b, c| high_half(of, a, b) + c),
        ("clz(a)", |of, a, _, _| (of.wrap(a).leading_zeros() + of.bits - 64).into()),
        ("popcount(a)", |of, a, _, _| of.wrap(a).count_ones().into()),
        ("popcnt(a)", |of, a, _, _| of.wrap(a).count_ones().into()),
        ("bitselect(a, b, c)", |_, a, b, c| a & !c | b & c),
        ("rotate(a, b)", |of, a, b, _| {
            let shifted = u128::from(of.wrap(a)) << b.rem_euclid(of.bits.into());
            (shifted | shifted >> of.bits) as i128
        }),
        ("b == 0 ? a : a / b", |_, a, b, _| a.checked_div(b).unwrap_or(a)),
        ("b == 0 ? a : a % b", |_, a, b, _| a.checked_rem(b).unwrap_or(a)),
    ];
    for of in integers() {
        let arguments = columns(&[of; 3]);
        for (text, reference) in table {
            check(of, of, &arguments, &text.replace("== 0", "== (b ^ b)"), reference);
        }
        check(of, of.unsigned(), &arguments, "abs(a)", |_, a, _, _| a.abs());
        check(of, of.unsigned(), &arguments, "abs_diff(a, b)", |_, a, b, _| (a - b).abs());
    }
}

#[test]
fn upsample_joins_two_halves() {
    for pair in SIGNED.windows(2).chain(UNSIGNED.windows(2)) {
        let arguments = columns(&[pair[0], pair[0].unsigned(), INT]);
        check(pair[0], pair[1], &arguments, "upsample(a, b)", |of, a, b, _| (a << of.bits) + b);
    }
}

#[test]
fn products_of_24_bits() {
    for of in [INT, UINT] {
        let arguments = columns(&[of; 3]);
        check(of, of, &arguments, "mul24(a >> 8, b >> 8)", |_, a, b, _| (a >> 8) * (b >> 8));
        check(of, of, &arguments, "mad24(a >> 8, b >> 8, c)", |_, a, b, c| (a >> 8) * (b >> 8) + c);
    }
}

fn byte(word: i128, index: i32) -> i128 {
    word >> (8 * index) & 0xff
}

fn byte_differences(a: i128, b: i128) -> i128 {
    (0..4).map(|index| (byte(a, index) - byte(b, index)).abs()).sum()
}

#[test]
fn amd_media_operations() {
    let table: [(&str, Reference); 7] = [
        ("amd_bitalign(a, b, c)", |_, a, b, c| (a << 32 | b) >> (c & 31)),
        ("amd_bytealign(a, b, c)", |_, a, b, c| (a << 32 | b) >> (8 * (c & 3))),
        ("amd_sad(a, b, c)", |_, a, b, c| byte_differences(a, b) + c),
        ("amd_sadhi(a, b, c)", |_, a, b, c| (byte_differences(a, b) << 16) + c),
        ("amd_lerp(a, b, c)", |_, a, b, c| {
            (0..4).map(|i| ((byte(a, i) + byte(b, i) + byte(c, i) % 2) / 2) << (8 * i)).sum()
        }),
        ("convert_uint#(amd_unpack0(a) + amd_unpack1(b))", |_, a, b, _| byte(a, 0) + byte(b, 1)),
        ("convert_uint#(amd_unpack2(a) + amd_unpack3(b))", |_, a, b, _| byte(a, 2) + byte(b, 3)),
    ];
    let arguments = &columns(&[UINT; 3]);
    table.iter().for_each(|&(text, reference)| check(UINT, UINT, arguments, text, reference));

    let text = "amd_sad4((uint4)(a, b, c, a), (uint4)(b, c, a, a), c)";
    Call { card: HD5450, text, result: UINT, arguments }.expect(1, |row| {
        let [a, b, c] = [0, 1, 2].map(|at| i128::from(arguments[at].values[row]));
        Some(
            UINT.wrap(byte_differences(a, b) + byte_differences(b, c) + byte_differences(c, a) + c),
        )
    });

    let arguments = &[Column { of: FLOAT, values: vec![FLOAT.nearest(17.0)] }];
    let text = "amd_pack((float4)(a, 2 * a, 0, 15 * a))";
    assert_eq!(Call { card: HD5450, text, result: UINT, arguments }.results(1), [0xff00_2211]);
}
