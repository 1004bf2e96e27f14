//! Results that must be exact: those of OpenCL 1.2, 7.5.1 and C99, F.9, which a limit in ulps
//! would let slip, and the hardest known arguments.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::device::{Call, HD5870};
use crate::number::{DOUBLE, FLOAT, REALS, Type};
use crate::samples::Column;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Rows of two arguments and a result.
type Rows = &'static [[f64; 3]];

#[rustfmt::skip]
const PRESCRIBED: &[(&str, Rows)] = &[
    ("acospi(a)", &[[1.0, 0.0, 0.0], [-1.0, 0.0, 1.0], [1.5, 0.0, NAN]]),
    ("asinpi(a)", &[[-0.0, 0.0, -0.0], [1.0, 0.0, 0.5]]),
    ("atanpi(a)", &[[INF, 0.0, 0.5], [-INF, 0.0, -0.5]]),
    ("atan(a)", &[[INF, 0.0, FRAC_PI_2]]),
    ("atan2(a, b)", &[[0.0, -0.0, PI], [-0.0, -1.0, -PI], [-1.0, 0.0, -FRAC_PI_2], [1.0, -INF, PI]]),
    ("atan2pi(a, b)", &[
        [0.0, -0.0, 1.0], [-0.0, 0.0, -0.0], [-2.0, 0.0, -0.5], [3.0, -INF, 1.0], [INF, 3.0, 0.5],
        [INF, -INF, 0.75], [-INF, INF, -0.25],
    ]),
    ("cos(a)", &[[0.0, 0.0, 1.0]]),
    ("cosh(a)", &[[0.0, 0.0, 1.0]]),
    ("tanh(a)", &[[INF, 0.0, 1.0], [-INF, 0.0, -1.0]]),
    ("cospi(a)", &[[0.0, 0.0, 1.0], [0.5, 0.0, 0.0], [-1.5, 0.0, 0.0], [1e30, 0.0, 1.0]]),
    ("sinpi(a)", &[[3.0, 0.0, 0.0], [-3.0, 0.0, -0.0], [0.5, 0.0, 1.0]]),
    ("tanpi(a)", &[[2.0, 0.0, 0.0], [3.0, 0.0, -0.0], [-3.0, 0.0, 0.0], [0.5, 0.0, INF], [1.5, 0.0, -INF]]),
    ("erf(a)", &[[INF, 0.0, 1.0], [-INF, 0.0, -1.0]]),
    ("erfc(a)", &[[INF, 0.0, 0.0], [-INF, 0.0, 2.0]]),
    ("exp(a)", &[[0.0, 0.0, 1.0], [-INF, 0.0, 0.0]]),
    ("exp2(a)", &[[-0.0, 0.0, 1.0], [-INF, 0.0, 0.0], [100.0, 0.0, 1.2676506002282294e30]]),
    ("exp10(a)", &[[0.0, 0.0, 1.0], [-INF, 0.0, 0.0]]),
    ("expm1(a)", &[[-INF, 0.0, -1.0]]),
    ("log(a)", &[[1.0, 0.0, 0.0]]),
    ("log2(a)", &[[1.0, 0.0, 0.0], [1024.0, 0.0, 10.0], [0.125, 0.0, -3.0]]),
    ("lgamma(a)", &[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [-3.0, 0.0, INF], [-INF, 0.0, INF]]),
    ("tgamma(a)", &[[5.0, 0.0, 24.0], [-0.0, 0.0, -INF], [-2.0, 0.0, NAN]]),
    ("fract(a, &r)", &[[-0.0, 0.0, -0.0], [-INF, 0.0, -0.0], [NAN, 0.0, NAN], [-1.25, 0.0, 0.75]]),
    ("floor(fract(a, &r))", &[[-1e-30, 0.0, 0.0]]),
    ("hypot(a, b)", &[[3.0, -4.0, 5.0], [NAN, -INF, INF], [-7.0, 0.0, 7.0]]),
    ("pow(a, b)", &[
        [NAN, 0.0, 1.0], [1.0, NAN, 1.0], [-1.0, INF, 1.0], [-1.0, 3.0, -1.0], [0.0, -INF, INF],
        [2.0, 10.0, 1024.0], [-3.0, 3.0, -27.0], [10.0, 5.0, 1e5],
    ]),
    ("powr(a, b)", &[[3.0, 0.0, 1.0], [1.0, 9.0, 1.0], [0.0, 0.0, NAN], [1.0, INF, NAN]]),
    ("pown(a, (int)b)", &[[NAN, 0.0, 1.0], [-0.0, -3.0, -INF], [-0.0, 4.0, 0.0]]),
    ("rootn(a, (int)b)", &[[-0.0, -3.0, -INF], [-0.0, 2.0, 0.0], [-8.0, 3.0, -2.0], [2.0, 0.0, NAN]]),
    ("sign(a)", &[[NAN, 0.0, 0.0], [-0.0, 0.0, -0.0], [-INF, 0.0, -1.0], [1e-40, 0.0, 1.0]]),
];

fn check(of: Type, text: &str, rows: Rows, limit: f64) {
    let column =
        |at: usize| Column { of, values: rows.iter().map(|r| of.nearest(r[at])).collect() };
    let call = Call { card: HD5870, text, result: of, arguments: &[column(0), column(1)] };
    for (row, result) in call.results(1).into_iter().enumerate() {
        let error = of.ulps(result, of.real(of.nearest(rows[row][2])));
        assert!(error <= limit, "{} gave {}", call.describe(row), of.show(result));
    }
}

#[test]
fn prescribed_results_are_exact() {
    for of in REALS {
        PRESCRIBED.iter().for_each(|(text, rows)| check(of, text, rows, 0.0));
    }
}

/// Of all floats and doubles, these come closest to a multiple of pi / 2. The results are mpmath's.
#[test]
fn angles_that_cancel_most_keep_their_accuracy() {
    check(
        FLOAT,
        "cos(a)",
        &[
            [7.729178919452902e28, 0.0, -1.6147697982476211e-09],
            [252.89820861816406, 0.0, -4.185706803757208e-09],
        ],
        2.0,
    );
    check(DOUBLE, "cos(a)", &[[5.319372648326541e255, 0.0, -4.687165924254628e-19]], 2.0);
}

/// The results are mpmath's.
#[test]
fn lgamma_reflects_negative_arguments() {
    for of in REALS {
        check(
            of,
            "lgamma(a)",
            &[
                [-0.125, 0.0, 2.16530024890517],
                [-1.5, 0.0, 0.860047015376481],
                [-6.25, 0.0, -5.560881974609167],
                [-100.5, 0.0, -364.90096830942736],
            ],
            16.0,
        );
    }
}
