//! Common and geometric functions against their defining formulas.

use fastrand::Rng;

use crate::device::{Call, HD5870};
use crate::number::{DOUBLE, FLOAT, REALS, Type};
use crate::samples::{Column, ROW_MULTIPLE};

/// Gives component `i` of the result for three vectors.
type Reference = fn(&[f64], &[f64], &[f64], usize) -> f64;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

fn length(vector: impl IntoIterator<Item = f64>) -> f64 {
    vector.into_iter().fold(0.0, libm::hypot)
}

/// Checks on components up to `scale`, allowing an error of a few ulps of `size`.
fn check(of: Type, width: usize, text: &str, scale: f64, size: f64, reference: Reference) {
    let mut rng = Rng::with_seed(5870);
    let arguments = &[(); 3].map(|()| {
        let values = (0..4 * ROW_MULTIPLE).map(|_| of.nearest((2.0 * rng.f64() - 1.0) * scale));
        Column { of, values: values.collect() }
    });
    let call = Call { card: HD5870, text, result: of, arguments };
    for (row, result) in call.results(width).into_iter().enumerate() {
        let [a, b, c]: [Vec<f64>; 3] =
            [0, 1, 2].map(|at| call.vector(at, row, width).iter().map(|&x| of.real(x)).collect());
        let (got, exact) = (of.real(result), reference(&a, &b, &c, row % width));
        let is_close = (got - exact).abs() <= 8.0 * of.ulp(size);
        assert!(is_close, "{} in {width} lanes gave {got:e}, not {exact:e}", call.describe(row));
    }
}

#[test]
fn common_functions() {
    let table: [(&str, Reference); 10] = [
        ("clamp(a, b, b + 1)", |a, b, _, i| a[i].clamp(b[i], b[i] + 1.0)),
        ("clamp(a, b.x, b.x + 1)", |a, b, _, i| a[i].clamp(b[0], b[0] + 1.0)),
        ("min(a, b) - max(a, c.y)", |a, b, c, i| a[i].min(b[i]) - a[i].max(c[1])),
        ("degrees(a / 64)", |a, _, _, i| a[i].to_degrees() / 64.0),
        ("radians(a * 64)", |a, _, _, i| a[i].to_radians() * 64.0),
        ("mix(a, b, fabs(c))", |a, b, c, i| a[i] * (1.0 - c[i].abs()) + b[i] * c[i].abs()),
        ("mix(a, b, 0.25f)", |a, b, _, i| 0.75 * a[i] + 0.25 * b[i]),
        ("step(b.x, a)", |a, b, _, i| f64::from(a[i] >= b[0])),
        ("mad(a, b, c)", |a, b, c, i| a[i] * b[i] + c[i]),
        ("smoothstep(b.x, b.x + 1, a)", |a, b, _, i| {
            let t = (a[i] - b[0]).clamp(0.0, 1.0);
            3.0 * t * t - 2.0 * t * t * t
        }),
    ];
    for (of, width) in REALS.into_iter().zip([8, 3]) {
        table.iter().for_each(|&(text, reference)| check(of, width, text, 1.0, 1.0, reference));
    }
}

#[test]
fn products() {
    for of in REALS {
        (1..=4).for_each(|width| check(of, width, "dot(a, b)", 1.0, 1.0, |a, b, _, _| dot(a, b)));
        for width in [3, 4] {
            check(of, width, "cross(a, b)", 1.0, 1.0, |a, b, _, i| {
                let (j, k) = ((i + 1) % 3, (i + 2) % 3);
                if i == 3 { 0.0 } else { a[j] * b[k] - a[k] * b[j] }
            });
        }
    }
}

fn check_lengths(of: Type, prefix: &str, scale: f64) {
    for width in 1..=4 {
        let check = |text: &str, size, reference| {
            check(of, width, &format!("{prefix}{text}"), scale, size, reference);
        };
        check("length(a)", scale, |a, _, _, _| length(a.to_vec()));
        check("distance(a, b)", scale, |a, b, _, _| length(a.iter().zip(b).map(|(x, y)| x - y)));
        check("normalize(a)", 1.0, |a, _, _, i| a[i] / length(a.to_vec()));
    }
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    check_lengths(FLOAT, "fast_", 1.0);
    for (of, extreme) in REALS.into_iter().zip([1e36, 1e300]) {
        [1.0, extreme, 1.0 / extreme].into_iter().for_each(|scale| check_lengths(of, "", scale));
    }
}

#[test]
fn normalize_keeps_zeros_and_follows_infinities() {
    let given = [0.0, -0.0, f64::NEG_INFINITY, 5.0, f64::NAN, 1.0];
    let expected = [0.0, -0.0, -1.0, 0.0, f64::NAN, f64::NAN];
    for of in REALS {
        let arguments = &[Column { of, values: given.map(|x| of.nearest(x)).into() }];
        let call = Call { card: HD5870, text: "normalize(a)", result: of, arguments };
        call.expect(2, |row| Some(of.nearest(expected[row])));
    }
}

#[test]
fn normalize_keeps_the_bits_of_a_tiny_component() {
    for (of, powers) in [(FLOAT, [60, -60]), (FLOAT, [-52, -130]), (DOUBLE, [510, -500])] {
        let [large, tiny] = [libm::ldexp(1.0, powers[0]), libm::ldexp(1.0009765625, powers[1])];
        let arguments = &[Column { of, values: vec![of.nearest(large), of.nearest(tiny)] }];
        let call = Call { card: HD5870, text: "normalize(a)", result: of, arguments };
        call.expect(2, |row| Some(of.nearest([1.0, tiny / large][row])));
    }
}
