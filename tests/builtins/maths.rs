//! Maths functions against `libm` in double precision, within the limits of OpenCL 1.2, 7.4.

use std::f64::consts::PI;

use crate::device::{Call, Card, HD5450, HD5870, vector_width};
use crate::number::{DOUBLE, FLOAT, INT, Type};
use crate::samples::columns;

/// The cards differ in whether they have fused multiply-add.
const PRECISIONS: [(Card, Type); 3] = [(HD5870, FLOAT), (HD5450, FLOAT), (HD5870, DOUBLE)];

/// The limit of a correctly rounded function.
const EXACT: f64 = 0.5;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

/// Checks the scalar form against `reference`, and a vector form against the scalar one.
fn check(call: &Call, limit: f64, reference: impl Fn(&[f64]) -> f64) {
    let results = call.results(1);
    let error = |row: usize| {
        let exact = reference(&call.reals(row));
        match call.result.is_real() {
            true => call.result.ulps(results[row], exact),
            false => (call.result.real(results[row]) - exact).abs() * f64::MAX,
        }
    };
    let errors = (0..results.len()).map(|row| (error(row), row));
    let (worst, row) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{:28} {:7} {:7} {worst:.2} ulp", call.text, call.result.name, call.card.name);
    let (got, exact) = (call.result.show(results[row]), reference(&call.reals(row)));
    assert!(worst <= limit, "{} gave {got}, {worst} ulp from {exact:e}", call.describe(row));
    call.expect(vector_width(call.text), |row| Some(results[row]));
}

fn check_unary(table: &[(&str, f64, Unary)]) {
    for (card, of) in PRECISIONS {
        let arguments = &columns(&[of]);
        for &(text, limit, reference) in table {
            check(&Call { card, text, result: of, arguments }, limit, |x| reference(x[0]));
        }
    }
}

fn check_binary(second: Option<Type>, table: &[(&str, f64, Binary)]) {
    for (card, of) in PRECISIONS {
        let arguments = &columns(&[of, second.unwrap_or(of)]);
        for &(text, limit, reference) in table {
            check(&Call { card, text, result: of, arguments }, limit, |x| reference(x[0], x[1]));
        }
    }
}

#[test]
fn exponentials_and_logarithms() {
    check_unary(&[
        ("exp(a)", 3.0, libm::exp),
        ("exp2(a)", 3.0, libm::exp2),
        ("exp10(a)", 3.0, |x| libm::pow(10.0, x)),
        ("expm1(a)", 3.0, libm::expm1),
        ("log(a)", 3.0, libm::log),
        ("log2(a)", 3.0, libm::log2),
        ("log10(a)", 3.0, libm::log10),
        ("log1p(a)", 2.0, libm::log1p),
    ]);
}

#[test]
fn hyperbolic_functions() {
    check_unary(&[
        ("sinh(a)", 4.0, libm::sinh),
        ("cosh(a)", 4.0, libm::cosh),
        ("tanh(a)", 5.0, libm::tanh),
        ("asinh(a)", 4.0, libm::asinh),
        ("acosh(a)", 4.0, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        ("atanh(a)", 5.0, libm::atanh),
    ]);
}

/// Folds `x` exactly into the first quarter turn, where the product with pi loses little.
fn sinpi(x: f64) -> f64 {
    let within = x.abs() % 1.0;
    let size = libm::sin(PI * within.min(1.0 - within));
    x.signum() * if x.abs() % 2.0 > 1.0 { -size } else { size }
}

fn cospi(x: f64) -> f64 {
    let within = x.abs() % 2.0;
    libm::sin(PI * (0.5 - within.min(2.0 - within)))
}

#[test]
fn trigonometric_functions() {
    check_unary(&[
        ("sin(a)", 4.0, libm::sin),
        ("cos(a)", 4.0, libm::cos),
        ("tan(a)", 5.0, libm::tan),
        ("sincos(a, &r)", 4.0, libm::sin),
        ("sincos(a, &r), r", 4.0, libm::cos),
        ("sinpi(a)", 4.0, sinpi),
        ("cospi(a)", 4.0, cospi),
        ("tanpi(a)", 6.0, |x| sinpi(x) / cospi(x)),
    ]);
}

#[test]
fn inverse_trigonometric_functions() {
    check_unary(&[
        ("asin(a)", 4.0, libm::asin),
        ("acos(a)", 4.0, libm::acos),
        ("atan(a)", 5.0, libm::atan),
        ("asinpi(a)", 5.0, |x| libm::asin(x) / PI),
        ("acospi(a)", 5.0, |x| libm::acos(x) / PI),
        ("atanpi(a)", 5.0, |x| libm::atan(x) / PI),
    ]);
    check_binary(
        None,
        &[("atan2(a, b)", 6.0, libm::atan2), ("atan2pi(a, b)", 6.0, |y, x| libm::atan2(y, x) / PI)],
    );
}

#[test]
fn error_and_gamma_functions() {
    check_unary(&[
        ("erf(a)", 16.0, libm::erf),
        ("erfc(a)", 16.0, libm::erfc),
        ("tgamma(a)", 16.0, libm::tgamma),
        // The specification sets no limit. Ours holds away from the zeros on the negative axis.
        ("lgamma(fabs(a))", 16.0, |x| libm::lgamma(x.abs())),
    ]);
}

fn powr(x: f64, y: f64) -> f64 {
    if x < 0.0 || (y * libm::log(x)).is_nan() { f64::NAN } else { libm::pow(x.abs(), y) }
}

/// Takes the root of the power of two apart, as `1 / n` is not exact enough for large numbers.
fn rootn(x: f64, n: f64) -> f64 {
    let is_odd = n % 2.0 != 0.0;
    if n == 0.0 || x < 0.0 && !is_odd {
        return f64::NAN;
    }
    let (mantissa, exponent) = libm::frexp(x.abs());
    let (whole, rest) = ((f64::from(exponent) / n).trunc(), f64::from(exponent) % n);
    let size = libm::ldexp(libm::pow(mantissa, 1.0 / n) * libm::exp2(rest / n), whole as i32);
    if is_odd { size.copysign(x) } else { size }
}

#[test]
fn powers_and_roots() {
    check_unary(&[
        ("sqrt(a)", EXACT, f64::sqrt),
        ("rsqrt(a)", 2.0, |x| 1.0 / x.sqrt()),
        ("cbrt(a)", 2.0, libm::cbrt),
    ]);
    let hypot: Binary = |x, y| if x.is_infinite() { x.abs() } else { libm::hypot(x, y) };
    check_binary(
        None,
        &[("pow(a, b)", 16.0, libm::pow), ("powr(a, b)", 16.0, powr), ("hypot(a, b)", 4.0, hypot)],
    );
    check_binary(Some(INT), &[("pown(a, b)", 16.0, libm::pow), ("rootn(a, b)", 16.0, rootn)]);
}

#[test]
fn rounding_and_the_parts_of_a_number() {
    check_unary(&[
        ("floor(a)", 0.0, f64::floor),
        ("ceil(a)", 0.0, f64::ceil),
        ("trunc(a)", 0.0, f64::trunc),
        ("rint(a)", 0.0, f64::round_ties_even),
        ("round(a)", 0.0, f64::round),
        ("fabs(a)", 0.0, f64::abs),
        ("modf(a, &r)", 0.0, |x| libm::modf(x).0),
        ("modf(a, &r), r", 0.0, f64::trunc),
        ("fract(a, &r), r", 0.0, f64::floor),
        ("fract(fabs(a), &r)", 0.0, |x| libm::modf(x.abs()).0),
        ("frexp(a, &n)", 0.0, |x| libm::frexp(x).0),
        ("logb(a)", 0.0, |x| match x == 0.0 || !x.is_finite() {
            true => libm::log(x.abs()),
            false => libm::ilogb(x).into(),
        }),
    ]);
    check_binary(Some(INT), &[("ldexp(a, b)", EXACT, |x, n| libm::ldexp(x, n as i32))]);
}

/// Which of `x` and `y` has the magnitude that `better` prefers, with `tie` to decide otherwise.
fn by_magnitude(x: f64, y: f64, better: fn(&f64, &f64) -> bool, tie: Binary) -> f64 {
    match (better(&x.abs(), &y.abs()), better(&y.abs(), &x.abs())) {
        (true, _) => x,
        (_, true) => y,
        _ => tie(x, y),
    }
}

#[test]
fn exact_functions_of_two_numbers() {
    check_binary(
        None,
        &[
            ("copysign(a, b)", 0.0, f64::copysign),
            ("fdim(a, b)", EXACT, libm::fdim),
            ("fmin(a, b)", 0.0, libm::fminimum_num),
            ("fmax(a, b)", 0.0, libm::fmaximum_num),
            ("minmag(a, b)", 0.0, |x, y| by_magnitude(x, y, f64::lt, libm::fminimum_num)),
            ("maxmag(a, b)", 0.0, |x, y| by_magnitude(x, y, f64::gt, libm::fmaximum_num)),
            ("fmod(a, b)", 0.0, libm::fmod),
            ("remainder(a, b)", 0.0, libm::remainder),
            ("remquo(a, b, &n)", 0.0, libm::remainder),
        ],
    );
}

#[test]
fn integer_results() {
    let table: [(&str, Binary); 4] = [
        ("frexp(a, &n), n", |x, _| libm::frexp(x).1.into()),
        ("ilogb(a)", |x, _| if x.is_nan() { i32::MAX } else { libm::ilogb(x) }.into()),
        ("remquo(a, b, &n), n", |x, y| (libm::remquo(x, y).1 % 128).into()),
        ("lgamma_r(a, &n), n", |x, _| match x > 0.0 || x > x.floor() {
            true => libm::lgamma_r(x).1.into(),
            false => 0.0,
        }),
    ];
    for (card, of) in PRECISIONS {
        let arguments = &columns(&[of, of]);
        for (text, reference) in table {
            check(&Call { card, text, result: INT, arguments }, 0.0, |x| reference(x[0], x[1]));
        }
    }
}

/// The library's exact sums and products must survive whatever a kernel allows in its own code.
#[test]
fn build_options_leave_accuracy_alone() {
    for options in ["-cl-fast-relaxed-math", "-cl-opt-disable", "-cl-single-precision-constant"] {
        for (card, of) in PRECISIONS {
            let (card, arguments) = (Card { options, ..card }, &columns(&[of, of]));
            let call = |text| Call { card, text, result: of, arguments };
            check(&call("sin(a)"), 4.0, |x| libm::sin(x[0]));
            check(&call("pow(a, b)"), 16.0, |x| libm::pow(x[0], x[1]));
        }
    }
}

#[test]
fn division() {
    let exact = Card { options: "-cl-fp32-correctly-rounded-divide-sqrt", ..HD5450 };
    for (card, of, limit) in [(HD5870, FLOAT, 2.5), (exact, FLOAT, EXACT), (HD5870, DOUBLE, 0.0)] {
        let call = Call { card, text: "a / b", result: of, arguments: &columns(&[of, of]) };
        check(&call, limit, |x| x[0] / x[1]);
    }
}

#[test]
fn nextafter_and_fma_are_exact() {
    for (card, of) in PRECISIONS {
        let mut arguments = columns(&[of, of, of]);
        // An addend that cancels the product leaves only its rounding error.
        for row in (0..arguments[0].values.len()).step_by(5) {
            let product = of.real(arguments[0].values[row]) * of.real(arguments[1].values[row]);
            arguments[2].values[row] = of.nearest(-product);
        }
        let call = Call { card, text: "fma(a, b, c)", result: of, arguments: &arguments };
        let exact = |single: fn([f32; 3]) -> f32, double: fn([f64; 3]) -> f64, row| {
            let x: [f64; 3] = call.reals(row).try_into().unwrap();
            let value = if of == FLOAT { single(x.map(|x| x as f32)).into() } else { double(x) };
            Some(of.nearest(value))
        };
        call.expect(1, |row| {
            exact(|x| x[0].mul_add(x[1], x[2]), |x| x[0].mul_add(x[1], x[2]), row)
        });
        Call { text: "nextafter(a, b)", ..call }.expect(2, |row| {
            exact(|x| libm::nextafterf(x[0], x[1]), |x| libm::nextafter(x[0], x[1]), row)
        });
    }
}

#[test]
fn half_and_native_functions() {
    let table: [(&str, Binary); 14] = [
        ("sin(a)", |x, _| libm::sin(x)),
        ("cos(a)", |x, _| libm::cos(x)),
        ("tan(a)", |x, _| libm::tan(x)),
        ("exp(a)", |x, _| libm::exp(x)),
        ("exp2(a)", |x, _| libm::exp2(x)),
        ("exp10(a)", |x, _| libm::exp10(x)),
        ("log(a)", |x, _| libm::log(x)),
        ("log2(a)", |x, _| libm::log2(x)),
        ("log10(a)", |x, _| libm::log10(x)),
        ("recip(a)", |x, _| 1.0 / x),
        ("sqrt(a)", |x, _| x.sqrt()),
        ("rsqrt(a)", |x, _| 1.0 / x.sqrt()),
        ("divide(a, b)", |x, y| x / y),
        ("powr(a, b)", powr),
    ];
    let anything = columns(&[FLOAT, FLOAT]);
    let mut tame = anything.clone();
    for value in tame.iter_mut().flat_map(|column| &mut column.values) {
        *value = FLOAT.nearest(0.1 + (*value % 1400) as f64 / 1000.0);
    }
    for (prefix, arguments, limit) in [("half", &anything, 8192.0), ("native", &tame, 32.0)] {
        for (function, reference) in table {
            let text = &format!("{prefix}_{function}");
            let call = Call { card: HD5450, text, result: FLOAT, arguments };
            check(&call, limit, |x| reference(x[0], x[1]));
        }
    }
}
