//! Makes up the contents of buffers. A longer buffer starts with the contents of a shorter one.

use sim_isa::ScalarType;
use sim_isa::diagnostic::Diagnostic;

use super::element::Element;
use super::expression::{Names, evaluate};
use super::number::{Number, integer_range};
use super::picture;

const SIZE_OPTIONS: [&str; 4] = ["size", "width", "height", "depth"];
/// Each generator, with its own options.
const GENERATORS: [(&str, &[&str]); 5] = [
    ("zeros", &[]),
    ("constant", &["value"]),
    ("ramp", &["start", "step"]),
    ("random", &["min", "max", "seed"]),
    ("test_card", &[]),
];

/// A rule for the contents of a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Generator {
    Constant(Number),
    Ramp { start: Number, step: Number },
    Random { min: Option<Number>, max: Option<Number>, seed: u64 },
    TestCard,
}

impl Generator {
    /// The names of the generators.
    pub fn names() -> impl Iterator<Item = &'static str> {
        GENERATORS.iter().map(|(name, _)| *name)
    }

    /// Reads `NAME` or `NAME:KEY=VALUE,...`, for the buffer called `buffer`. Returns the generator
    /// and the sides of the size that it was given; `None` if `text` names no generator.
    pub fn parse(
        text: &str,
        buffer: &str,
        names: Names,
    ) -> Result<Option<(Self, Vec<Number>)>, Diagnostic> {
        let (name, options) = text.split_once(':').unwrap_or((text, ""));
        let known = GENERATORS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        let Some(&(name, own_options)) = known else { return Ok(None) };
        let options = parse_options(name, options, own_options, names)?;
        let option = |key| options.iter().rfind(|(given, _)| *given == key).map(|(_, it)| *it);
        let generator = match name {
            "zeros" => Self::Constant(Number::Integer(0)),
            "constant" => Self::Constant(option("value").ok_or_else(|| {
                Diagnostic::new("`constant` needs a value").or_help("write constant:value=1.5")
            })?),
            "ramp" => Self::Ramp {
                start: option("start").unwrap_or(Number::Integer(0)),
                step: option("step").unwrap_or(Number::Integer(1)),
            },
            "random" => {
                let by_name = || buffer.bytes().fold(0, |seed, byte| mix(seed, byte.into()));
                let seed = option("seed").map_or_else(by_name, |it| it.as_float().to_bits());
                Self::Random { min: option("min"), max: option("max"), seed }
            }
            _ => Self::TestCard,
        };
        let size = [option("width").or(option("size")), option("height"), option("depth")];
        let sides = size.iter().rposition(Option::is_some).map_or(0, |axis| axis + 1);
        let size = size[..sides].iter().map(|side| side.unwrap_or(Number::Integer(1)));
        Ok(Some((generator, size.collect())))
    }

    /// Checks that it can make values of `element`.
    pub fn check(&self, element: &Element) -> Result<(), Diagnostic> {
        match *self {
            Self::Constant(value) => element.value(&[value]).map(drop),
            Self::Ramp { start, step } => match step.as_integer() {
                None if element.has_integers() => {
                    Err(Diagnostic::new(format!("a ramp of `{}` needs a whole step", element.name)))
                }
                _ => element.value(&[start]).map(drop),
            },
            Self::Random { min, max, .. } => element.scalar_types().try_for_each(|scalar| {
                let [least, most] = random_range(min, max, scalar);
                Element::vector(scalar, 1).value(&[least])?;
                Element::vector(scalar, 1).value(&[most])?;
                if least.as_float() <= most.as_float() {
                    return Ok(());
                }
                Err(Diagnostic::new(format!("there are no numbers from {least} to {most}"))
                    .or_help("give both ends, as in random:min=10,max=20"))
            }),
            Self::TestCard => picture::check_element(element),
        }
    }

    /// Fills `bytes` with elements, in rows of `size[0]`.
    pub fn fill(&self, element: &Element, size: [usize; 3], bytes: &mut [u8]) {
        match *self {
            Self::Constant(value) => element.fill(bytes, |_, _| value),
            Self::Ramp { start, step } => element.fill(bytes, |index, _| match (start, step) {
                (Number::Integer(start), Number::Integer(step)) => {
                    Number::Integer(start.wrapping_add(step.wrapping_mul(index as i128)))
                }
                _ => Number::Float(start.as_float() + step.as_float() * index as f64),
            }),
            Self::Random { min, max, seed } => {
                let mut range = None;
                element.fill(bytes, |index, scalar| {
                    let current = range.filter(|&(known, _)| known == scalar);
                    let (_, uniform) = *range.insert(current.unwrap_or_else(|| {
                        (scalar, Uniform::new(random_range(min, max, scalar), scalar))
                    }));
                    uniform.sample(mix(seed, index as u64))
                });
            }
            Self::TestCard => picture::fill(element, bytes, |index| {
                test_card([index % size[0], index / size[0] % size[1]], [size[0], size[1]])
            }),
        }
    }
}

/// The options after a generator's colon. One without a key is the size.
fn parse_options<'a>(
    generator: &str,
    text: &'a str,
    own_options: &[&str],
    names: Names,
) -> Result<Vec<(&'a str, Number)>, Diagnostic> {
    let mut depth = 0;
    let parts = text.split(|next| {
        depth += i64::from(next == '(') - i64::from(next == ')');
        next == ',' && depth == 0
    });
    let known: Vec<&str> = own_options.iter().copied().chain(SIZE_OPTIONS).collect();
    let mut options = Vec::new();
    for part in parts.filter(|part| !part.trim().is_empty()) {
        let (key, value) = part.split_once('=').unwrap_or(("size", part));
        let key = key.trim();
        let mistake = if !known.contains(&key) {
            Diagnostic::new(format!("`{generator}` has no option `{key}`"))
        } else if options.iter().any(|(given, _)| *given == key) {
            Diagnostic::new(format!("`{generator}` is given its {key} twice"))
        } else {
            options.push((key, evaluate(value, names)?));
            continue;
        };
        return Err(mistake.or_help(format!("it takes KEY=VALUE for {}", known.join(", "))));
    }
    Ok(options)
}

/// Floats run from 0 to 1. Integers run from 0 to 255, so that they are safe as indices or counts.
fn random_range(min: Option<Number>, max: Option<Number>, scalar: ScalarType) -> [Number; 2] {
    let usual_max = integer_range(scalar).map_or(1, |[_, most]| most.min(255));
    [min.unwrap_or(Number::Integer(0)), max.unwrap_or(Number::Integer(usual_max))]
}

#[derive(Clone, Copy)]
enum Uniform {
    Integers { least: i128, count: u128 },
    Floats { least: f64, step: f64, unused_bits: u32 },
}

impl Uniform {
    fn new([least, most]: [Number; 2], scalar: ScalarType) -> Self {
        let precision = match scalar {
            ScalarType::Half => 11,
            ScalarType::Float => 24,
            ScalarType::Double => 53,
            _ => {
                let [least, most] = [least, most].map(|it| it.as_integer().unwrap_or_default());
                return Self::Integers { least, count: most.abs_diff(least) + 1 };
            }
        };
        let step = (most.as_float() - least.as_float()) / (1u64 << precision) as f64;
        Self::Floats { least: least.as_float(), step, unused_bits: 64 - precision }
    }

    #[inline]
    fn sample(self, bits: u64) -> Number {
        match self {
            Self::Integers { least, count } => {
                Number::Integer(least + ((u128::from(bits) * count) >> 64) as i128)
            }
            Self::Floats { least, step, unused_bits } => {
                Number::Float(least + step * (bits >> unused_bits) as f64)
            }
        }
    }
}

/// Output `index` of SplitMix64 (Steele, Lea and Flood, 2014). Workloads' data, and so their
/// cycles, must not change with a library's version.
#[inline]
fn mix(seed: u64, index: u64) -> u64 {
    let state = seed.wrapping_add((index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

/// Gradients, a band of squares and a disc: smooth areas and sharp edges, for a filter to act on.
fn test_card([x, y]: [usize; 2], [width, height]: [usize; 2]) -> [u16; 4] {
    let side = width.min(height);
    let square = (side / 16).max(1);
    let (across, down) = ((x * 256 / width) as u16, (y * 256 / height) as u16);
    let from_centre = x.abs_diff(width / 2).pow(2) + y.abs_diff(height / 2).pow(2);
    let [red, green, blue] = if from_centre < (side / 4).pow(2) {
        [250, 200 - down / 2, 30]
    } else if y >= height - height / 8 || y < height / 8 {
        [if (x / square + y / square).is_multiple_of(2) { 235 } else { 20 }; 3]
    } else {
        [across, down, 255 - across]
    };
    [red, green, blue, 255].map(|channel| channel * 257)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(text: &str, element: &str, count: usize) -> Result<Vec<f64>, String> {
        let element = Element::named(element).unwrap();
        let parsed = Generator::parse(text, "a", &|_| Err(Diagnostic::new("unknown")));
        let (generator, _) = parsed.map_err(|error| error.message)?.unwrap();
        generator.check(&element).map_err(|error| error.message)?;
        let mut bytes = vec![0; count * element.bytes];
        generator.fill(&element, [count, 1, 1], &mut bytes);
        Ok(element.numbers(&bytes).map(Number::as_float).collect())
    }

    #[test]
    fn the_random_stream_is_splitmix64() {
        assert_eq!([mix(0, 0), mix(0, 1)], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn a_ramp_counts_scalars_and_skips_padding() {
        assert_eq!(numbers("ramp:start=1,step=2", "int3", 2).unwrap(), [1., 3., 5., 7., 9., 11.]);
        assert_eq!(numbers("ramp:start=254", "uchar", 3).unwrap(), [254., 255., 0.]);
    }

    #[test]
    fn random_integers_reach_both_ends_and_no_further() {
        let mut values = numbers("random:min=-2,max=min(2, 9)", "short", 200).unwrap();
        values.sort_by(f64::total_cmp);
        values.dedup();
        assert_eq!(values, [-2., -1., 0., 1., 2.]);
    }

    #[test]
    fn random_floats_are_uniform_and_keep_their_start_when_longer() {
        let values = numbers("random", "float", 10_000).unwrap();
        assert!(values.iter().all(|value| (0.0..1.0).contains(value)));
        assert!((values.iter().sum::<f64>() - 5000.0).abs() < 100.0);
        assert_eq!(numbers("random", "float", 10).unwrap(), values[..10]);
        assert_ne!(numbers("random:seed=1", "float", 10).unwrap(), values[..10]);
    }

    #[test]
    fn options_that_do_not_fit_are_refused() {
        for (text, expected) in [
            ("random:max=300", "300 does not fit the type `uchar`"),
            ("random:min=9,max=1", "there are no numbers from 9 to 1"),
            ("random:0,9", "`random` is given its size twice"),
            ("ramp:step=0.5", "a ramp of `uchar` needs a whole step"),
            ("zeros:seed=1", "`zeros` has no option `seed`"),
        ] {
            assert_eq!(numbers(text, "uchar", 1), Err(expected.to_owned()));
        }
    }
}
