//! What each operation computes, against libm, wide integers and bit-by-bit definitions.

use std::f64::consts::TAU;

use sim_isa::AluOp::{self, *};
use sim_isa::{AtomicOp, CANONICAL_NAN, Source, Unit, ValueType, Width};

const EDGES: [u32; 14] =
    [0, 1, 2, 7, 24, 31, 32, 33, 0xff, 0xff_ffff, 0x100_0000, 0x7fff_ffff, 0x8000_0000, u32::MAX];
const FLOAT_EDGES: [f64; 14] = [
    0.0,
    1e-45,
    1.2e-38,
    0.5,
    1.0,
    1.5,
    2.5,
    65520.0,
    2147483648.0,
    4294967296.0,
    3e38,
    1e308,
    f64::INFINITY,
    f64::NAN,
];

/// Words spread evenly over the whole range, by the golden ratio.
fn spread(count: u32) -> impl Iterator<Item = u32> {
    (1..=count).map(|index| index.wrapping_mul(0x9e37_79b9))
}

/// The words of some values of a type: its edge cases, and others.
fn samples(value_type: ValueType) -> Vec<Vec<u32>> {
    let edges = FLOAT_EDGES.into_iter().flat_map(|edge| [edge, -edge]);
    let reals = edges.chain(spread(8).map(|word| f64::from(word as i32) / 3e7));
    match value_type {
        ValueType::Float => reals.map(|real| vec![(real as f32).to_bits()]).collect(),
        ValueType::Double => reals.map(|real| split(real.to_bits()).to_vec()).collect(),
        _ => EDGES.into_iter().chain(spread(16)).map(|word| vec![word]).collect(),
    }
}

/// Every combination of samples for the operation's sources.
fn inputs(op: AluOp) -> Vec<Vec<u32>> {
    op.source_types().iter().fold(vec![Vec::new()], |prefixes, &value_type| {
        let samples = samples(value_type);
        let extend = |prefix: &Vec<u32>| {
            samples.iter().map(|it| [&prefix[..], it].concat()).collect::<Vec<_>>()
        };
        prefixes.iter().flat_map(extend).collect()
    })
}

fn split(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

fn join(words: &[u32]) -> f64 {
    f64::from_bits(u64::from(words[1]) << 32 | u64::from(words[0]))
}

fn single(value: f64) -> u64 {
    if value.is_nan() { CANONICAL_NAN } else { (value as f32).to_bits() }.into()
}

fn double(value: f64) -> u64 {
    if value.is_nan() { u64::MAX >> 1 } else { value.to_bits() }
}

fn mask(truth: bool) -> u64 {
    if truth { u32::MAX.into() } else { 0 }
}

/// IEEE 754's minimumNumber, or its maximumNumber.
fn extreme(a: f64, b: f64, largest: bool) -> f64 {
    let mut numbers = Vec::from_iter([a, b].into_iter().filter(|it| !it.is_nan()));
    numbers.sort_by(f64::total_cmp);
    if largest { numbers.last() } else { numbers.first() }.copied().unwrap_or(f64::NAN)
}

/// The word whose bit `i` is `bit(i)`.
fn from_bits(bit: impl Fn(i128) -> bool) -> i128 {
    (0..32).filter(|&index| bit(index)).map(|index| 1 << index).sum()
}

fn integer_reference(op: AluOp, words: [u32; 3]) -> Option<u64> {
    let ([a, b, c], [i, j, _]) = (words.map(i128::from), words.map(|it| i128::from(it as i32)));
    let bit = |value: i128, index: i128| value >> index & 1 == 1;
    let byte = |value: i128, index: i128| value >> (8 * index) & 0xff;
    let differences: i128 = (0..4).map(|it| (byte(a, it) - byte(b, it)).abs()).sum();
    let product_24 = (a % (1 << 24)) * (b % (1 << 24));
    let result = match op {
        AddInt => a + b,
        SubInt => a - b,
        Carry => (a + b) >> 32,
        Borrow => (a - b < 0).into(),
        And => from_bits(|it| bit(a, it) && bit(b, it)),
        Or => from_bits(|it| bit(a, it) || bit(b, it)),
        Xor => from_bits(|it| bit(a, it) != bit(b, it)),
        Not => -1 - a,
        Shl => a * (1 << (b % 32)),
        ShrUint => a / (1 << (b % 32)),
        ShrInt => i.div_euclid(1 << (b % 32)),
        MinInt => i.min(j),
        MaxInt => i.max(j),
        MinUint => a.min(b),
        MaxUint => a.max(b),
        SetEqInt => -i128::from(a == b),
        SetNeInt => -i128::from(a != b),
        SetGtInt => -i128::from(i > j),
        SetGeInt => -i128::from(i >= j),
        SetGtUint => -i128::from(a > b),
        SetGeUint => -i128::from(a >= b),
        CndEqInt => [c, b][usize::from(i == 0)],
        CndGtInt => [c, b][usize::from(i > 0)],
        CndGeInt => [c, b][usize::from(i >= 0)],
        BitReverse => from_bits(|it| bit(a, 31 - it)),
        MulLo => a * b,
        MulHiInt => (i * j) >> 32,
        MulHiUint => (a * b) >> 32,
        RecipUint => ((1 << 32) / a.max(1)).min(u32::MAX.into()),
        ExtractUint => from_bits(|it| it < c % 32 && bit(a, b % 32 + it)),
        ExtractInt => from_bits(|it| c % 32 > 0 && bit(i, b % 32 + it.min(c % 32 - 1))),
        BitSelect => from_bits(|it| bit(if bit(a, it) { b } else { c }, it)),
        BitMask => from_bits(|it| (b % 32..b % 32 + a % 32).contains(&it)),
        BitAlign => ((a << 32) + b) >> (c % 32),
        ByteAlign => ((a << 32) + b) >> (c % 4 * 8),
        BitCount => (0..32).map(|it| a >> it & 1).sum(),
        FirstBitHigh => (0..32).find(|it| bit(a, 31 - it)).unwrap_or(-1),
        FirstBitLow => (0..32).find(|&it| bit(a, it)).unwrap_or(-1),
        Sad => c + differences,
        SadHigh => c + differences * 65536,
        Lerp => {
            (0..4).map(|it| ((byte(a, it) + byte(b, it) + byte(c, it) % 2) / 2) << (8 * it)).sum()
        }
        MulUint24 => product_24,
        MulAddUint24 => product_24 + c,
        MulHiUint24 => product_24 >> 32,
        _ => return None,
    };
    Some((result as u32).into())
}

/// The value of a half, from its fields.
fn half_value(bits: u32) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i32, f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(1024.0 + fraction, exponent - 25),
    };
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}

/// One operation on floats is exact enough in double precision to round correctly afterwards.
fn float_reference(op: AluOp, words: [u32; 3]) -> Option<u64> {
    let [x, y, z] = words.map(f32::from_bits);
    let [a, b, c] = [x, y, z].map(f64::from);
    let choose = |truth: bool| u64::from(if truth { words[1] } else { words[2] });
    let byte = |index: usize| single(words[0].to_le_bytes()[index].into());
    Some(match op {
        Mov => words[0].into(),
        Add => single(a + b),
        Mul => single(a * b),
        MulAdd => single(f64::from((a * b) as f32) + c),
        Fma => single(libm::fmaf(x, y, z).into()),
        Min | Max => single(extreme(a, b, op == Max)),
        SetEq => mask(a == b),
        SetNe => mask(a != b),
        SetGt => mask(a > b),
        SetGe => mask(a >= b),
        CndEq => choose(a == 0.0),
        CndGt => choose(a > 0.0),
        CndGe => choose(a >= 0.0),
        Fract => single(a - libm::floor(a)),
        Floor => single(libm::floor(a)),
        Ceil => single(libm::ceil(a)),
        Trunc => single(libm::trunc(a)),
        RoundEven => single(libm::rint(a)),
        Recip => single(1.0 / a),
        Sqrt => single(libm::sqrt(a)),
        IntToFloat => single((words[0] as i32).into()),
        UintToFloat => single(words[0].into()),
        FloatToInt => (a as i32 as u32).into(),
        FloatToUint => (a as u32).into(),
        HalfToFloat => single(half_value(words[0])),
        Byte0ToFloat => byte(0),
        Byte1ToFloat => byte(1),
        Byte2ToFloat => byte(2),
        Byte3ToFloat => byte(3),
        FloatToDouble => double(a),
        _ => return None,
    })
}

fn double_reference(op: AluOp, words: [u32; 6]) -> Option<u64> {
    let [a, b, c] = [0, 2, 4].map(|start| join(&words[start..]));
    let exponent = if a == 0.0 || !a.is_finite() { 0 } else { libm::ilogb(a) + 1 };
    Some(match op {
        Add64 => double(libm::fma(a, 1.0, b)),
        Mul64 => double(libm::fma(a, b, -0.0)),
        Fma64 => double(libm::fma(a, b, c)),
        Min64 | Max64 => double(extreme(a, b, op == Max64)),
        SetEq64 => mask(a == b),
        SetNe64 => mask(a != b),
        SetGt64 => mask(a > b),
        SetGe64 => mask(a >= b),
        Fract64 => double(a - libm::floor(a)),
        Ldexp64 => double(libm::scalbn(a, words[2] as i32)),
        Mantissa64 => double(libm::scalbn(a, -exponent)),
        Exponent64 => (exponent as u32).into(),
        DoubleToFloat => single(a),
        _ => return None,
    })
}

fn exact_reference(op: AluOp, sources: &[u32]) -> Option<u64> {
    let word = |index| sources.get(index).copied().unwrap_or(0);
    (integer_reference(op, std::array::from_fn(word)))
        .or_else(|| float_reference(op, std::array::from_fn(word)))
        .or_else(|| double_reference(op, std::array::from_fn(word)))
}

#[test]
fn exact_operations_match_their_references() {
    let tested_apart = [Exp2, Log2, RecipSqrt, Sin, Cos, FloatToHalf, Recip64, RecipSqrt64];
    for &op in AluOp::ALL.iter().filter(|op| !tested_apart.contains(op)) {
        let mut inputs = inputs(op);
        if op.source_words() == 1 {
            inputs.extend(spread(20_000).map(|word| vec![word]));
        }
        for sources in inputs {
            let expected = exact_reference(op, &sources).map(split);
            assert_eq!(Some(op.evaluate(&sources)), expected, "{op:?} of {sources:x?}");
        }
    }
}

/// The sine of `turns` plus `quarters` quarter turns, reduced exactly.
fn sine(turns: f64, quarters: f64) -> f64 {
    let nearest = libm::rint(4.0 * turns);
    let angle = (turns - nearest / 4.0) * TAU;
    match (nearest.rem_euclid(4.0) + quarters) as u32 % 4 {
        0 => libm::sin(angle),
        1 => libm::cos(angle),
        2 => -libm::sin(angle),
        _ => -libm::cos(angle),
    }
}

#[test]
fn transcendental_operations_are_within_their_bounds() {
    let assert_within = |op: AluOp, ulps: f64, reference: fn(f64) -> f64| {
        let near_one = (0..4000).map(|step| 1f32.to_bits() - 2000 + step);
        let eighths = (-1300..1300).map(|step| (step as f32 / 8.0).to_bits());
        let edges = samples(ValueType::Float).concat();
        for word in spread(1_000_000).chain(near_one).chain(eighths).chain(edges) {
            let exact = reference(f32::from_bits(word).into());
            let [result, _] = op.evaluate(&[word]);
            let rounded = (exact as f32).abs();
            let error = (f64::from(f32::from_bits(result)) - exact).abs();
            let close = error <= ulps * f64::from(rounded.next_up() - rounded);
            assert!(close || u64::from(result) == single(exact), "{op:?} of {word:#x}");
        }
    };
    assert_within(Exp2, 1.0, libm::exp2);
    assert_within(Log2, 1.0, libm::log2);
    assert_within(Sin, 1.0, |turns| sine(turns, 0.0));
    assert_within(Cos, 1.0, |turns| sine(turns, 1.0));
    assert_within(RecipSqrt, 1.5, |value| 1.0 / libm::sqrt(value));
}

#[test]
fn double_estimates_have_24_bits() {
    let others = spread(20_000).map(|word| vec![word.rotate_left(13), word]);
    for sources in inputs(Recip64).into_iter().chain(others) {
        let value = join(&sources);
        for (op, exact) in [(Recip64, 1.0 / value), (RecipSqrt64, 1.0 / libm::sqrt(value))] {
            let result = join(&op.evaluate(&sources));
            let close = (result / exact - 1.0).abs() <= libm::ldexp(1.0, -24);
            assert!(close || double(result) == double(exact), "{op:?} of {value:e}");
        }
    }
}

#[test]
fn floats_round_to_the_nearest_even_half() {
    let narrow = |value: f32| FloatToHalf.evaluate(&[value.to_bits()])[0];
    for below in 0..0x7c00 {
        let middle = ((half_value(below) + half_value(below + 1).min(65536.0)) / 2.0) as f32;
        let rounded = [middle.next_down(), middle, middle.next_up()].map(narrow);
        assert_eq!(rounded, [below, below + below % 2, below + 1]);
        assert_eq!(narrow(-half_value(below) as f32), below | 0x8000);
    }
    assert!(half_value(narrow(f32::NAN)).is_nan());
}

#[test]
fn commutative_operations_commute() {
    for &op in AluOp::ALL.iter().filter(|op| op.is_commutative()) {
        let words = op.source_types()[0].words();
        for sources in inputs(op) {
            let mut swapped = sources.clone();
            swapped[..2 * words].rotate_left(words);
            assert_eq!(op.evaluate(&sources), op.evaluate(&swapped), "{op:?} of {sources:x?}");
        }
    }
}

#[test]
fn the_table_is_consistent() {
    for &op in AluOp::ALL {
        assert_eq!(AluOp::from_mnemonic(op.mnemonic()), Some(op));
        assert!(op.result_words() == 1 || matches!(op.unit(), Unit::Vector(2..)), "{op:?}");
    }
}

#[test]
fn atomics_widths_and_modifiers_have_their_meaning() {
    let results = AtomicOp::ALL.iter().map(|op| op.apply(-4, 6, -4));
    assert_eq!(Vec::from_iter(results), [2, -10, -4, 6, 6, -4, 4, -2, -6, 6, 6]);
    assert_eq!(AtomicOp::CompareExchange.apply(-4, 6, 5), -4);
    let extended = Vec::from_iter(Width::ALL[..5].iter().map(|width| width.extend(0x1234_8586)));
    assert_eq!(extended, [0x86, 0xffff_ff86, 0x8586, 0xffff_8586, 0x1234_8586]);
    let operand = sim_isa::Operand::Literal(0);
    let modify = |absolute, negate| Source { operand, absolute, negate }.modify((-2f32).to_bits());
    let modified = [modify(false, true), modify(true, false), modify(true, true)];
    assert_eq!(modified.map(f32::from_bits), [2.0, 2.0, -2.0]);
}
