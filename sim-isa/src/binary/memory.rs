//! The fields of fetches and stores, which take two words each.

use super::bits::{Bits, Field};
use crate::{Access, Atomic, FetchSource, ImageRead, Resource, Sampler, Space, StoreTarget};

/// A struct: its fields in order.
macro_rules! record {
    ($type:ident { $($field:ident),+ }) => {
        impl Field for $type {
            fn put(self, bits: &mut Bits) -> Option<()> {
                $(bits.put(self.$field)?;)+
                Some(())
            }

            fn take(bits: &mut Bits) -> Option<Self> {
                Some(Self { $($field: bits.take()?),+ })
            }
        }
    };
}

/// An enum: two bits for the variant, then its fields in order.
macro_rules! variants {
    ($type:ident {
        $($tag:literal => $variant:ident $(($value:ident))? $({ $($field:ident),+ })?,)+
    }) => {
        impl Field for $type {
            fn put(self, bits: &mut Bits) -> Option<()> {
                match self {$(
                    Self::$variant $(($value))? $({ $($field),+ })? => {
                        bits.put_number($tag, 2)?;
                        $(bits.put($value)?;)?
                        $($(bits.put($field)?;)+)?
                    }
                )+}
                Some(())
            }

            fn take(bits: &mut Bits) -> Option<Self> {
                match bits.take_number(2) {
                    $($tag => {
                        $(let $value = bits.take()?;)?
                        Some(Self::$variant $(($value))? $({ $($field: bits.take()?),+ })?)
                    })+
                    _ => None,
                }
            }
        }
    };
}

record!(Access { width, offset, address, space });
record!(ImageRead { argument, float_coordinates, coordinates, sampler });
record!(Atomic { op, access, result });

variants!(Resource { 0 => Argument(index), 1 => ConstantData, 2 => Printf, });
variants!(Space { 0 => Global { path, resource }, 1 => Scratch, });
variants!(Sampler { 0 => Literal(value), 1 => Argument(index), });
variants!(FetchSource { 0 => Memory(access), 1 => Image(read), });
variants!(StoreTarget {
    0 => Memory(access),
    1 => Atomic(atomic),
    2 => Image { argument, coordinates },
});
