//! Packs the fields of one instruction, lowest bit first, into one or two 64-bit words.

use crate::{AtomicOp, Channel, Guard, Path, Register, Slot, Vector, Width};

/// An instruction being written or read. Either yields `None` for a value that has no encoding.
#[derive(Default)]
pub(super) struct Bits {
    pub value: u128,
    /// How many bits have been written.
    used: u32,
}

impl Bits {
    pub fn new(value: u128) -> Self {
        Self { value, used: 0 }
    }

    pub fn put_number(&mut self, value: impl TryInto<u64>, width: u32) -> Option<()> {
        let value = value.try_into().ok().filter(|value| value >> width == 0)?;
        self.value |= u128::from(value) << self.used;
        self.used += width;
        Some(())
    }

    pub fn take_number(&mut self, width: u32) -> u32 {
        let value = self.value & ((1 << width) - 1);
        self.value >>= width;
        value as u32
    }

    pub fn put(&mut self, field: impl Field) -> Option<()> {
        field.put(self)
    }

    pub fn take<T: Field>(&mut self) -> Option<T> {
        T::take(self)
    }

    /// `result`, if the bits that were not read are zero.
    pub fn finish<T>(self, result: T) -> Option<T> {
        (self.value == 0).then_some(result)
    }
}

/// A part of an instruction.
pub(super) trait Field: Copy {
    fn put(self, bits: &mut Bits) -> Option<()>;
    fn take(bits: &mut Bits) -> Option<Self>;
}

/// A field that is an index into a list of all its values.
macro_rules! listed {
    ($type:ty, $width:literal, $values:expr) => {
        impl Field for $type {
            fn put(self, bits: &mut Bits) -> Option<()> {
                bits.put_number($values.iter().position(|value| *value == self)?, $width)
            }

            fn take(bits: &mut Bits) -> Option<Self> {
                $values.get(bits.take_number($width) as usize).copied()
            }
        }
    };
}

listed!(bool, 1, [false, true]);
listed!(Channel, 2, Channel::ALL);
listed!(Slot, 3, Slot::ALL);
listed!(Width, 3, Width::ALL);
listed!(AtomicOp, 4, AtomicOp::ALL);
listed!(Guard, 2, [Guard::Always, Guard::IfTrue, Guard::IfFalse]);
listed!(Path, 2, [Path::Cached, Path::Fast, Path::Complete]);

macro_rules! whole {
    ($($type:ty),+) => {$(
        impl Field for $type {
            fn put(self, bits: &mut Bits) -> Option<()> {
                bits.put_number(self, Self::BITS)
            }

            fn take(bits: &mut Bits) -> Option<Self> {
                Some(bits.take_number(Self::BITS) as Self)
            }
        }
    )+};
}

whole!(u8, u16, u32);

/// A bit that says whether the value is there, then any value.
impl<T: Field> Field for Option<T> {
    fn put(self, bits: &mut Bits) -> Option<()> {
        bits.put(self.is_some())?;
        self.map_or(Some(()), |value| bits.put(value))
    }

    fn take(bits: &mut Bits) -> Option<Self> {
        Some(if bits.take()? { Some(bits.take()?) } else { None })
    }
}

const REGISTER_BITS: u32 = 7;

impl Field for Register {
    fn put(self, bits: &mut Bits) -> Option<()> {
        bits.put_number(self.index, REGISTER_BITS)?;
        bits.put(self.channel)
    }

    fn take(bits: &mut Bits) -> Option<Self> {
        Some(Self { index: bits.take_number(REGISTER_BITS), channel: bits.take()? })
    }
}

impl Field for Vector {
    fn put(self, bits: &mut Bits) -> Option<()> {
        bits.put_number(self.index, REGISTER_BITS)?;
        self.channels.into_iter().try_for_each(|channel| bits.put(channel))
    }

    fn take(bits: &mut Bits) -> Option<Self> {
        let index = bits.take_number(REGISTER_BITS);
        Some(Self { index, channels: [bits.take()?, bits.take()?, bits.take()?, bits.take()?] })
    }
}
