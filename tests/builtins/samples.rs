//! Seeded arguments: every combination of a type's awkward values, then random ones.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;

use crate::number::{FLOAT, Type};

/// Values of one type, a row for each call.
#[derive(Clone)]
pub struct Column {
    pub of: Type,
    pub values: Vec<u64>,
}

/// Every vector width divides this.
pub const ROW_MULTIPLE: usize = 48;

/// How many random rows a test takes. `BUILTIN_SAMPLES` asks for a longer search.
fn random_rows() -> usize {
    std::env::var("BUILTIN_SAMPLES").map_or(2000, |text| text.parse().expect("a number of rows"))
}

pub fn columns(types: &[Type]) -> Vec<Column> {
    let mut rng = Rng::with_seed(2009);
    let mut awkward: Vec<_> = types.iter().map(|&of| awkward_values(of)).collect();
    if types.len() > 2 {
        awkward.iter_mut().for_each(|values| values.truncate(14));
    }
    let combinations: usize = awkward.iter().map(Vec::len).product();
    let rows = (combinations + random_rows()).next_multiple_of(ROW_MULTIPLE);
    let mut stride = 1;
    let column = |(&of, awkward): (&Type, &Vec<u64>)| {
        let value = |row: usize| match row < combinations {
            true => awkward[row / stride % awkward.len()],
            false if of.is_real() => random_real(of, &mut rng),
            false => random_integer(of, &mut rng),
        };
        let values = (0..rows).map(value).collect();
        stride *= awkward.len();
        Column { of, values }
    };
    types.iter().zip(&awkward).map(column).collect()
}

fn awkward_values(of: Type) -> Vec<u64> {
    if !of.is_real() {
        let (least, greatest, middle) = (of.least(), of.greatest(), 1 << (of.bits / 2));
        let values = [0, 1, -1, 2, -2, 3, -3, least, least + 1, greatest, greatest - 1];
        let around_middle = [middle, middle - 1, middle + 1, -middle, greatest / 2 + 1];
        return values.into_iter().chain(around_middle).map(|value| of.wrap(value)).collect();
    }
    let (infinity, one) = (of.nearest(f64::INFINITY), of.nearest(1.0));
    let least_normal = infinity & infinity.wrapping_neg();
    let extremes = [0, infinity, of.nearest(f64::NAN), 1, infinity - 1, one, one - 1, one + 1];
    let limits = [23, 24, 31, 32, 52, 53, 63, 64].map(|power| libm::ldexp(1.0, power));
    let ordinary = [0.25, 0.5, 1.5, 2.0, 2.5, 3.0, 7.5, 127.5, 255.5, 65504.0, 65520.0];
    let sizes = extremes
        .into_iter()
        .chain([least_normal, least_normal - 1, infinity + 1, of.nearest(0.5) - 1])
        .chain(ordinary.into_iter().chain(limits).map(|value| of.nearest(value)));
    sizes.flat_map(|size| [size, size | of.nearest(-0.0)]).collect()
}

/// Numbers of every length, some with long runs of equal bits, which make ties and carries.
fn random_integer(of: Type, rng: &mut Rng) -> u64 {
    let mut bits = rng.u64(..);
    if rng.bool() {
        bits = (bits & u64::MAX << rng.u32(..64)).wrapping_add(rng.u64(..3)).wrapping_sub(1);
    }
    let size = i128::from(bits >> (64 - of.bits) >> (rng.u32(..of.bits) * rng.u32(..2)));
    of.wrap(if rng.bool() { size } else { -size })
}

fn random_real(of: Type, rng: &mut Rng) -> u64 {
    let unit = 2.0 * rng.f64() - 1.0;
    let overflow = if of == FLOAT { 110.0 } else { 760.0 };
    let (tiny, nudge) = (libm::ldexp(unit, -rng.i32(0..24)), rng.u64(..3));
    let near = |value: f64| of.wrap(i128::from(of.nearest(value) + nudge) - 1);
    match rng.u32(..10) {
        0 | 1 => of.wrap(rng.i128(..)),
        2 => random_integer(of.unsigned(), rng),
        3 => of.nearest(unit),
        4 => of.nearest(unit * 10.0),
        5 => of.nearest(unit * overflow),
        6 => of.nearest(libm::ldexp(unit, rng.i32(-30..70))),
        7 => of.nearest(1.0 + tiny),
        8 => near((tiny * 40_000.0).round() * FRAC_PI_2),
        _ => near((tiny * 10_000.0).round() / 4.0),
    }
}
