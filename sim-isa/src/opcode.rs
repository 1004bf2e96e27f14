//! The opcode table: each pure ALU operation's name, slot, and meaning.
//!
//! Floats round to nearest even and keep denormals. Shift counts use their low five bits.

use serde::{Deserialize, Serialize};

use crate::numerics as n;
use crate::word::{FloatBits, Value, ValueType, give, take};

/// Where in a bundle an operation can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Any one slot.
    Any,
    /// This many of the x, y, z and w slots.
    Vector(u32),
    /// The `t` slot; on a target without one, this many of the others.
    Transcendental(u32),
}

/// What a card needs in order to have an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    /// Every card has it.
    Base,
    /// Single-precision fused multiply-add.
    Fma,
    /// Double precision.
    Fp64,
}

/// Receives an operation's meaning as a function that can be inlined into a loop over lanes.
pub trait SemanticsVisitor {
    /// What the visit yields.
    type Output;

    /// The only operations that it is ever handed. No code is generated for the others.
    const OPERATIONS: &'static [AluOp] = AluOp::ALL;

    /// Called with the function from the operation's source words to its result words.
    fn visit<const SOURCES: usize, const RESULTS: usize>(
        self,
        meaning: impl Fn([u32; SOURCES]) -> [u32; RESULTS],
    ) -> Self::Output;
}

macro_rules! opcodes {
    ($(
        $(#[$doc:meta])*
        $name:ident $mnemonic:literal $unit:expr, $feature:ident,
            ($($source:ident: $type:ty),+) -> $result:ty = $meaning:expr;
    )+) => {
        /// A pure ALU operation. The order of the table is the binary encoding: append only.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum AluOp {
            $(
                #[doc = concat!("`", stringify!($meaning), "`")]
                $(#[$doc])*
                $name
            ),+
        }

        impl AluOp {
            /// Every operation, in the order of its encoding.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// The name in assembly.
            pub const fn mnemonic(self) -> &'static str {
                match self { $(Self::$name => $mnemonic),+ }
            }

            /// Where in a bundle it can go.
            pub const fn unit(self) -> Unit {
                use Unit::{Any, Transcendental, Vector};
                match self { $(Self::$name => $unit),+ }
            }

            /// What a card needs in order to have it.
            pub const fn feature(self) -> Feature {
                match self { $(Self::$name => Feature::$feature),+ }
            }

            /// The types of its operands, in order.
            pub const fn source_types(self) -> &'static [ValueType] {
                match self { $(Self::$name => &[$(<$type>::TYPE),+]),+ }
            }

            /// The type of its result.
            pub const fn result_type(self) -> ValueType {
                match self { $(Self::$name => <$result>::TYPE),+ }
            }

            /// How many words it reads: a double counts as two, the low one first.
            pub const fn source_words(self) -> usize {
                match self { $(Self::$name => 0 $(+ <$type>::TYPE.words())+),+ }
            }

            /// Hands the operation's meaning to `visitor`.
            #[inline(always)]
            pub fn visit<V: SemanticsVisitor>(self, visitor: V) -> V::Output {
                match self {$(
                    Self::$name if const { Self::$name.is_among(V::OPERATIONS) } => visitor
                        .visit::<{ 0 $(+ <$type>::TYPE.words())+ }, { <$result>::TYPE.words() }>(
                            #[inline(always)]
                            |words| {
                                let mut next = 0;
                                $(let $source: $type = take(&words, &mut next);)+
                                give::<$result, _>($meaning)
                            },
                        ),
                )+
                    _ => unreachable!("the visitor does not take this operation"),
                }
            }
        }
    };
}

opcodes! {
    Mov "mov" Any, Base, (a: FloatBits) -> FloatBits = a;
    Add "add" Any, Base, (a: f32, b: f32) -> f32 = a + b;
    Mul "mul" Any, Base, (a: f32, b: f32) -> f32 = a * b;
    /// rounds twice.
    MulAdd "muladd" Any, Base, (a: f32, b: f32, c: f32) -> f32 = a * b + c;
    Fma "fma" Vector(1), Fma, (a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
    /// ignores a NaN and puts -0 below +0.
    Min "min" Any, Base, (a: f32, b: f32) -> f32 = n::minimum(a, b);
    /// ignores a NaN and puts -0 below +0.
    Max "max" Any, Base, (a: f32, b: f32) -> f32 = n::maximum(a, b);
    SetEq "sete" Any, Base, (a: f32, b: f32) -> bool = a == b;
    SetNe "setne" Any, Base, (a: f32, b: f32) -> bool = a != b;
    SetGt "setgt" Any, Base, (a: f32, b: f32) -> bool = a > b;
    SetGe "setge" Any, Base, (a: f32, b: f32) -> bool = a >= b;
    CndEq "cnde" Any, Base, (a: f32, b: FloatBits, c: FloatBits) -> FloatBits
        = if a == 0.0 { b } else { c };
    CndGt "cndgt" Any, Base, (a: f32, b: FloatBits, c: FloatBits) -> FloatBits
        = if a > 0.0 { b } else { c };
    CndGe "cndge" Any, Base, (a: f32, b: FloatBits, c: FloatBits) -> FloatBits
        = if a >= 0.0 { b } else { c };
    Fract "fract" Any, Base, (a: f32) -> f32 = a - a.floor();
    Floor "floor" Any, Base, (a: f32) -> f32 = a.floor();
    Ceil "ceil" Any, Base, (a: f32) -> f32 = a.ceil();
    Trunc "trunc" Any, Base, (a: f32) -> f32 = a.trunc();
    RoundEven "rndne" Any, Base, (a: f32) -> f32 = a.round_ties_even();

    AddInt "add_int" Any, Base, (a: u32, b: u32) -> u32 = a.wrapping_add(b);
    SubInt "sub_int" Any, Base, (a: u32, b: u32) -> u32 = a.wrapping_sub(b);
    Carry "addc_uint" Any, Base, (a: u32, b: u32) -> u32 = u32::from(a > !b);
    Borrow "subb_uint" Any, Base, (a: u32, b: u32) -> u32 = u32::from(a < b);
    And "and_int" Any, Base, (a: u32, b: u32) -> u32 = a & b;
    Or "or_int" Any, Base, (a: u32, b: u32) -> u32 = a | b;
    Xor "xor_int" Any, Base, (a: u32, b: u32) -> u32 = a ^ b;
    Not "not_int" Any, Base, (a: u32) -> u32 = !a;
    Shl "lshl_int" Any, Base, (a: u32, b: u32) -> u32 = a.wrapping_shl(b);
    ShrUint "lshr_int" Any, Base, (a: u32, b: u32) -> u32 = a.wrapping_shr(b);
    ShrInt "ashr_int" Any, Base, (a: i32, b: u32) -> i32 = a.wrapping_shr(b);
    MinInt "min_int" Any, Base, (a: i32, b: i32) -> i32 = a.min(b);
    MaxInt "max_int" Any, Base, (a: i32, b: i32) -> i32 = a.max(b);
    MinUint "min_uint" Any, Base, (a: u32, b: u32) -> u32 = a.min(b);
    MaxUint "max_uint" Any, Base, (a: u32, b: u32) -> u32 = a.max(b);
    SetEqInt "sete_int" Any, Base, (a: u32, b: u32) -> bool = a == b;
    SetNeInt "setne_int" Any, Base, (a: u32, b: u32) -> bool = a != b;
    SetGtInt "setgt_int" Any, Base, (a: i32, b: i32) -> bool = a > b;
    SetGeInt "setge_int" Any, Base, (a: i32, b: i32) -> bool = a >= b;
    SetGtUint "setgt_uint" Any, Base, (a: u32, b: u32) -> bool = a > b;
    SetGeUint "setge_uint" Any, Base, (a: u32, b: u32) -> bool = a >= b;
    CndEqInt "cnde_int" Any, Base, (a: u32, b: u32, c: u32) -> u32 = if a == 0 { b } else { c };
    CndGtInt "cndgt_int" Any, Base, (a: i32, b: u32, c: u32) -> u32 = if a > 0 { b } else { c };
    CndGeInt "cndge_int" Any, Base, (a: i32, b: u32, c: u32) -> u32 = if a >= 0 { b } else { c };
    BitReverse "bfrev_int" Any, Base, (a: u32) -> u32 = a.reverse_bits();

    /// is within one ulp.
    Exp2 "exp" Transcendental(3), Base, (a: f32) -> f32 = n::exp2(a);
    /// is within one ulp.
    Log2 "log" Transcendental(3), Base, (a: f32) -> f32 = n::log2(a);
    Recip "recip" Transcendental(3), Base, (a: f32) -> f32 = 1.0 / a;
    RecipSqrt "recipsqrt" Transcendental(3), Base, (a: f32) -> f32 = 1.0 / a.sqrt();
    Sqrt "sqrt" Transcendental(3), Base, (a: f32) -> f32 = a.sqrt();
    /// is sin(2 pi a), within one ulp.
    Sin "sin" Transcendental(3), Base, (a: f32) -> f32 = n::sin_turns(a);
    /// is cos(2 pi a), within one ulp.
    Cos "cos" Transcendental(3), Base, (a: f32) -> f32 = n::cos_turns(a);
    MulLo "mullo_int" Transcendental(4), Base, (a: u32, b: u32) -> u32 = a.wrapping_mul(b);
    MulHiInt "mulhi_int" Transcendental(4), Base, (a: i32, b: i32) -> i32
        = ((i64::from(a) * i64::from(b)) >> 32) as i32;
    MulHiUint "mulhi_uint" Transcendental(4), Base, (a: u32, b: u32) -> u32
        = ((u64::from(a) * u64::from(b)) >> 32) as u32;
    /// is 2^32 / a rounded down, and all ones for 0 and 1.
    RecipUint "recip_uint" Transcendental(3), Base, (a: u32) -> u32 = n::reciprocal_uint(a);
    IntToFloat "int_to_flt" Transcendental(1), Base, (a: i32) -> f32 = a as f32;
    UintToFloat "uint_to_flt" Transcendental(1), Base, (a: u32) -> f32 = a as f32;
    /// truncates and saturates; NaN gives 0.
    FloatToInt "flt_to_int" Transcendental(1), Base, (a: f32) -> i32 = n::float_to_int(a) as i32;
    /// truncates and saturates; NaN gives 0.
    FloatToUint "flt_to_uint" Transcendental(1), Base, (a: f32) -> u32 = n::float_to_uint(a);

    ExtractUint "bfe_uint" Vector(1), Base, (a: u32, offset: u32, width: u32) -> u32
        = a.wrapping_shr(offset) & n::low_bits(width);
    ExtractInt "bfe_int" Vector(1), Base, (a: i32, offset: u32, width: u32) -> i32
        = n::extract_signed(a, offset, width);
    BitSelect "bfi_int" Vector(1), Base, (mask: u32, a: u32, b: u32) -> u32 = mask & a | !mask & b;
    BitMask "bfm_int" Vector(1), Base, (width: u32, offset: u32) -> u32
        = n::low_bits(width).wrapping_shl(offset);
    BitAlign "bit_align_int" Vector(1), Base, (high: u32, low: u32, bits: u32) -> u32
        = n::funnel_right(high, low, bits);
    ByteAlign "byte_align_int" Vector(1), Base, (high: u32, low: u32, bytes: u32) -> u32
        = n::funnel_right(high, low, bytes << 3);
    BitCount "bcnt_int" Vector(1), Base, (a: u32) -> u32 = a.count_ones();
    FirstBitHigh "ffbh_uint" Vector(1), Base, (a: u32) -> u32
        = if a == 0 { u32::MAX } else { a.leading_zeros() };
    FirstBitLow "ffbl_int" Vector(1), Base, (a: u32) -> u32
        = if a == 0 { u32::MAX } else { a.trailing_zeros() };
    FloatToHalf "flt32_to_flt16" Vector(1), Base, (a: f32) -> u32
        = u32::from(half::f16::from_f32_const(a).to_bits());
    HalfToFloat "flt16_to_flt32" Vector(1), Base, (a: u32) -> f32
        = half::f16::from_bits(a as u16).to_f32_const();
    Byte0ToFloat "ubyte0_flt" Vector(1), Base, (a: u32) -> f32 = f32::from(a as u8);
    Byte1ToFloat "ubyte1_flt" Vector(1), Base, (a: u32) -> f32 = f32::from((a >> 8) as u8);
    Byte2ToFloat "ubyte2_flt" Vector(1), Base, (a: u32) -> f32 = f32::from((a >> 16) as u8);
    Byte3ToFloat "ubyte3_flt" Vector(1), Base, (a: u32) -> f32 = f32::from((a >> 24) as u8);
    /// sums the absolute differences of the four bytes.
    Sad "sad_accum_uint" Vector(1), Base, (a: u32, b: u32, c: u32) -> u32
        = c.wrapping_add(n::byte_differences(a, b));
    SadHigh "sad_accum_hi_uint" Vector(1), Base, (a: u32, b: u32, c: u32) -> u32
        = c.wrapping_add(n::byte_differences(a, b) << 16);
    /// is (a + b + (c & 1)) / 2 in each byte.
    Lerp "lerp_uint" Vector(1), Base, (a: u32, b: u32, c: u32) -> u32 = n::byte_averages(a, b, c);
    MulUint24 "mul_uint24" Vector(1), Base, (a: u32, b: u32) -> u32 = n::product_24(a, b) as u32;
    MulAddUint24 "muladd_uint24" Vector(1), Base, (a: u32, b: u32, c: u32) -> u32
        = c.wrapping_add(n::product_24(a, b) as u32);
    MulHiUint24 "mulhi_uint24" Vector(1), Base, (a: u32, b: u32) -> u32
        = (n::product_24(a, b) >> 32) as u32;

    Add64 "add_64" Vector(2), Fp64, (a: f64, b: f64) -> f64 = a + b;
    Mul64 "mul_64" Vector(4), Fp64, (a: f64, b: f64) -> f64 = a * b;
    Fma64 "fma_64" Vector(4), Fp64, (a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
    Min64 "min_64" Vector(2), Fp64, (a: f64, b: f64) -> f64 = n::minimum_double(a, b);
    Max64 "max_64" Vector(2), Fp64, (a: f64, b: f64) -> f64 = n::maximum_double(a, b);
    SetEq64 "sete_64" Vector(2), Fp64, (a: f64, b: f64) -> bool = a == b;
    SetNe64 "setne_64" Vector(2), Fp64, (a: f64, b: f64) -> bool = a != b;
    SetGt64 "setgt_64" Vector(2), Fp64, (a: f64, b: f64) -> bool = a > b;
    SetGe64 "setge_64" Vector(2), Fp64, (a: f64, b: f64) -> bool = a >= b;
    Fract64 "fract_64" Vector(2), Fp64, (a: f64) -> f64 = a - a.floor();
    Ldexp64 "ldexp_64" Vector(2), Fp64, (a: f64, exponent: i32) -> f64 = libm::ldexp(a, exponent);
    Mantissa64 "frexp_mant_64" Vector(2), Fp64, (a: f64) -> f64 = libm::frexp(a).0;
    Exponent64 "frexp_exp_64" Vector(2), Fp64, (a: f64) -> i32 = libm::frexp(a).1;
    FloatToDouble "flt32_to_flt64" Vector(2), Fp64, (a: f32) -> f64 = f64::from(a);
    DoubleToFloat "flt64_to_flt32" Vector(2), Fp64, (a: f64) -> f32 = a as f32;
    /// is good to 24 bits.
    Recip64 "recip_64" Vector(3), Fp64, (a: f64) -> f64 = n::estimate(1.0 / a);
    /// is good to 24 bits.
    RecipSqrt64 "recipsqrt_64" Vector(3), Fp64, (a: f64) -> f64 = n::estimate(1.0 / a.sqrt());
}

impl AluOp {
    const fn is_among(self, operations: &[Self]) -> bool {
        let mut index = 0;
        while index < operations.len() && operations[index] as u8 != self as u8 {
            index += 1;
        }
        index < operations.len()
    }

    /// The operation with this name in assembly.
    pub fn from_mnemonic(mnemonic: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|op| op.mnemonic() == mnemonic)
    }

    /// How many words it writes: 1, or 2 for a double.
    pub const fn result_words(self) -> usize {
        self.result_type().words()
    }

    /// Whether it is a comparison, and so may set the predicate.
    pub const fn is_comparison(self) -> bool {
        matches!(self.result_type(), ValueType::Mask)
    }

    /// Whether source word `index` may be negated or made absolute: a float, or the high word of
    /// a double.
    pub fn takes_modifiers(self, index: usize) -> bool {
        let mut end = 0;
        self.source_types().iter().any(|source| {
            end += source.words();
            end == index + 1 && matches!(source, ValueType::Float | ValueType::Double)
        })
    }

    /// Whether swapping the first two operands leaves the result unchanged, bit for bit.
    #[rustfmt::skip]
    pub const fn is_commutative(self) -> bool {
        use AluOp::*;
        matches!(
            self,
            Add | Mul | MulAdd | Fma | Min | Max | SetEq | SetNe
                | AddInt | Carry | And | Or | Xor | MinInt | MaxInt | MinUint | MaxUint
                | SetEqInt | SetNeInt | MulLo | MulHiInt | MulHiUint
                | Sad | SadHigh | Lerp | MulUint24 | MulAddUint24 | MulHiUint24
                | Add64 | Mul64 | Fma64 | Min64 | Max64 | SetEq64 | SetNe64
        )
    }

    /// The result words for one lane. The second is 0 unless the result is a double.
    ///
    /// # Panics
    /// If `sources` has fewer than [`Self::source_words`] words.
    pub fn evaluate(self, sources: &[u32]) -> [u32; 2] {
        struct OneLane<'a>(&'a [u32]);

        impl SemanticsVisitor for OneLane<'_> {
            type Output = [u32; 2];

            fn visit<const SOURCES: usize, const RESULTS: usize>(
                self,
                meaning: impl Fn([u32; SOURCES]) -> [u32; RESULTS],
            ) -> [u32; 2] {
                let mut words = [0; 2];
                words[..RESULTS].copy_from_slice(&meaning(std::array::from_fn(|i| self.0[i])));
                words
            }
        }

        self.visit(OneLane(sources))
    }
}
