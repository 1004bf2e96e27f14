//! Relational and shuffle functions.

use crate::device::{Call, HD5870, WIDTHS, vector_width};
use crate::number::{FLOAT, INT, REALS, SIGNED, numbers};
use crate::samples::columns;

type Relation = fn(f64, f64) -> bool;

#[test]
fn a_true_scalar_is_one_and_a_true_component_all_ones() {
    for of in REALS {
        let is_normal: Relation =
            if of == FLOAT { |x, _| (x as f32).is_normal() } else { |x, _| x.is_normal() };
        let table: [(&str, Relation); 14] = [
            ("isequal(a, b)", |x, y| x == y),
            ("isnotequal(a, b)", |x, y| x != y),
            ("isgreater(a, b)", |x, y| x > y),
            ("isgreaterequal(a, b)", |x, y| x >= y),
            ("isless(a, b)", |x, y| x < y),
            ("islessequal(a, b)", |x, y| x <= y),
            ("islessgreater(a, b)", |x, y| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
            ("isordered(a, b)", |x, y| x.partial_cmp(&y).is_some()),
            ("isunordered(a, b)", |x, y| x.partial_cmp(&y).is_none()),
            ("isfinite(a)", |x, _| x.is_finite()),
            ("isinf(a)", |x, _| x.is_infinite()),
            ("isnan(a)", |x, _| x.is_nan()),
            ("isnormal(a)", is_normal),
            ("signbit(a)", |x, _| x.is_sign_negative()),
        ];
        let arguments = &columns(&[of, of]);
        for (text, holds) in table {
            for (width, result, truth) in [(1, INT, 1), (vector_width(text), of.signed(), -1)] {
                let call = Call { card: HD5870, text, result, arguments };
                call.expect(width, |row| {
                    let x = call.reals(row);
                    Some(result.wrap(if holds(x[0], x[1]) { truth } else { 0 }))
                });
            }
        }
    }
}

#[test]
fn any_and_all_look_at_the_top_bits() {
    for (of, width) in SIGNED.into_iter().flat_map(|of| WIDTHS.map(|width| (of, width))) {
        let arguments = &columns(&[of]);
        let call =
            Call { card: HD5870, text: "(int#)(any(a) + 2 * all(a))", result: INT, arguments };
        call.expect(width, |row| {
            let mut negatives = call.vector(0, row, width).iter().map(|&x| of.integer(x) < 0);
            Some(u64::from(negatives.clone().any(|is| is)) + 2 * u64::from(negatives.all(|is| is)))
        });
    }
}

#[test]
fn select_tests_a_whole_scalar_and_a_component_s_top_bit() {
    for of in numbers() {
        for choice in [of.signed(), of.unsigned()] {
            let arguments = &columns(&[of, of, choice]);
            let call = Call { card: HD5870, text: "select(a, b, c)", result: of, arguments };
            for (width, shift) in [(1, 0), (vector_width(choice.name), of.bits - 1)] {
                let chosen = |row: usize| usize::from(arguments[2].values[row] >> shift != 0);
                call.expect(width, |row| Some(arguments[chosen(row)].values[row]));
            }
        }
    }
}

#[test]
fn bitselect_mixes_the_bits_of_real_numbers() {
    for of in REALS {
        let arguments = &columns(&[of; 3]);
        Call { card: HD5870, text: "bitselect(a, b, c)", result: of, arguments }.expect(3, |row| {
            let [a, b, c] = [0, 1, 2].map(|at| arguments[at].values[row]);
            Some(a & !c | b & c)
        });
    }
}

#[test]
fn shuffles_use_the_low_bits_of_the_mask() {
    for (of, width) in numbers().zip([2, 4, 8, 16].into_iter().cycle()) {
        let arguments = &columns(&[of, of, of.unsigned()]);
        for (text, sources) in [("shuffle(a, c)", 1), ("shuffle2(a, b, c)", 2)] {
            let call = Call { card: HD5870, text, result: of, arguments };
            call.expect(width, |row| {
                let index = arguments[2].values[row] as usize % (sources * width);
                Some(call.vector(index / width, row, width)[index % width])
            });
        }
    }
}
