//! A number before it has a type, and its bytes once it has one.

use std::fmt;

use half::f16;
use sim_isa::ScalarType;

/// A number that can become any scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Its value, if that is whole: `64.0` serves for `64`.
    pub fn as_integer(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }

    /// Whether `scalar` holds it, apart from the rounding of floats.
    pub fn fits(self, scalar: ScalarType) -> bool {
        match integer_range(scalar) {
            Some([least, most]) => self.as_integer().is_some_and(|it| (least..=most).contains(&it)),
            None => {
                let mut bytes = [0; 8];
                self.store(scalar, &mut bytes);
                !self.as_float().is_finite() || Self::load(scalar, &bytes).as_float().is_finite()
            }
        }
    }

    /// Writes it to the start of `bytes`. An integer that does not fit wraps.
    #[inline]
    pub fn store(self, scalar: ScalarType, bytes: &mut [u8]) {
        let bits = match (scalar, self) {
            (ScalarType::Half, _) => f16::from_f64_const(self.as_float()).to_bits().into(),
            (ScalarType::Float, _) => (self.as_float() as f32).to_bits().into(),
            (ScalarType::Double, _) => self.as_float().to_bits(),
            (_, Self::Integer(value)) => value as u64,
            (_, Self::Float(value)) => value as i128 as u64,
        };
        match scalar.bytes() {
            1 => bytes[0] = bits as u8,
            2 => bytes[..2].copy_from_slice(&(bits as u16).to_le_bytes()),
            4 => bytes[..4].copy_from_slice(&(bits as u32).to_le_bytes()),
            _ => bytes[..8].copy_from_slice(&bits.to_le_bytes()),
        }
    }

    /// The scalar at the start of `bytes`.
    #[inline]
    pub fn load(scalar: ScalarType, bytes: &[u8]) -> Self {
        let stored = &bytes[..scalar.bytes() as usize];
        let bits = stored.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match scalar {
            ScalarType::Half => Self::Float(f16::from_bits(bits as u16).to_f64_const()),
            ScalarType::Float => Self::Float(f32::from_bits(bits as u32).into()),
            ScalarType::Double => Self::Float(f64::from_bits(bits)),
            ScalarType::Char => Self::Integer((bits as i8).into()),
            ScalarType::Short => Self::Integer((bits as i16).into()),
            ScalarType::Int => Self::Integer((bits as i32).into()),
            ScalarType::Long => Self::Integer((bits as i64).into()),
            _ => Self::Integer(bits.into()),
        }
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Integer(value as i128)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}

/// The least and the greatest value of an integer type.
#[inline]
pub(crate) fn integer_range(scalar: ScalarType) -> Option<[i128; 2]> {
    use ScalarType::*;
    let bits = 8 * scalar.bytes();
    match scalar {
        Char | Short | Int | Long => Some([-1 << (bits - 1), (1 << (bits - 1)) - 1]),
        Uchar | Ushort | Uint | Ulong => Some([0, (1 << bits) - 1]),
        Half | Float | Double => None,
    }
}
