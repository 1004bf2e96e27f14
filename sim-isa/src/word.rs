//! How typed values sit in 32-bit register words.

/// The NaN that every single-precision operation produces. Hosts differ in which NaN they pass
/// on, so results would otherwise depend on the host.
pub const CANONICAL_NAN: u32 = 0x7fff_ffff;

/// How an operation reads a source or writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    /// An unsigned integer, or plain bits.
    Uint,
    /// A signed integer.
    Int,
    /// A single-precision number.
    Float,
    /// A double-precision number in two words, the low one first.
    Double,
    /// Zero for false, all ones for true.
    Mask,
}

impl ValueType {
    /// How many register words hold the value.
    pub const fn words(self) -> usize {
        match self {
            Self::Double => 2,
            _ => 1,
        }
    }
}

/// The bits of a float, passed on without looking at them: a NaN keeps its payload.
#[derive(Clone, Copy)]
pub(crate) struct FloatBits(pub u32);

pub(crate) trait Value: Copy {
    const TYPE: ValueType;
    fn from_words(words: &[u32]) -> Self;
    fn to_words(self) -> [u32; 2];
}

macro_rules! value {
    ($type:ty, $kind:ident, |$words:ident| $from:expr, |$value:ident| $to:expr) => {
        impl Value for $type {
            const TYPE: ValueType = ValueType::$kind;

            #[inline(always)]
            fn from_words($words: &[u32]) -> Self {
                $from
            }

            #[inline(always)]
            fn to_words(self) -> [u32; 2] {
                let $value = self;
                $to
            }
        }
    };
}

value!(u32, Uint, |words| words[0], |value| [value, 0]);
value!(i32, Int, |words| words[0] as i32, |value| [value as u32, 0]);
value!(bool, Mask, |words| words[0] != 0, |value| [u32::from(value).wrapping_neg(), 0]);
value!(FloatBits, Float, |words| FloatBits(words[0]), |value| [value.0, 0]);
value!(f32, Float, |words| f32::from_bits(words[0]), |value| {
    [if value.is_nan() { CANONICAL_NAN } else { value.to_bits() }, 0]
});
value!(
    f64,
    Double,
    |words| f64::from_bits(u64::from(words[1]) << 32 | u64::from(words[0])),
    |value| {
        let bits = if value.is_nan() { u64::MAX >> 1 } else { value.to_bits() };
        [bits as u32, (bits >> 32) as u32]
    }
);

/// Reads the value at `*next` in `words` and steps past it.
#[inline(always)]
pub(crate) fn take<T: Value>(words: &[u32], next: &mut usize) -> T {
    let value = T::from_words(&words[*next..]);
    *next += const { T::TYPE.words() };
    value
}

/// The first `N` words of `value`.
#[inline(always)]
pub(crate) fn give<T: Value, const N: usize>(value: T) -> [u32; N] {
    let words = value.to_words();
    let mut result = [words[0]; N];
    result[N - 1] = words[N - 1];
    result
}
