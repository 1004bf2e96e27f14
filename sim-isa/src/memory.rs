//! Fetches and stores: the instructions that reach global memory, scratch and images.
//!
//! Addresses are in bytes and little-endian. An access works at any alignment.

use serde::{Deserialize, Serialize};

use crate::{AtomicOp, Channel, Position, Register};

/// The bits of an LDS or scratch address that the hardware looks at.
pub const WINDOW_ADDRESS_MASK: u32 = WINDOW_POINTER_TAG - 1;

/// Added to `local` and `private` pointers, so that one to offset 0 is not the null pointer.
/// The hardware ignores it, so a compiler can drop it from an address that is only accessed.
pub const WINDOW_POINTER_TAG: u32 = 1 << 30;

/// How much one lane reads or writes. Writes use the unsigned forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Width {
    /// A byte, zero-extended.
    U8,
    /// A byte, sign-extended.
    I8,
    /// Two bytes, zero-extended.
    U16,
    /// Two bytes, sign-extended.
    I16,
    /// One word.
    B32,
    /// Two words.
    B64,
    /// Three words.
    B96,
    /// Four words.
    B128,
}

impl Width {
    /// Every width, in the order of its encoding.
    pub const ALL: [Self; 8] =
        [Self::U8, Self::I8, Self::U16, Self::I16, Self::B32, Self::B64, Self::B96, Self::B128];

    /// The width of `words` whole words, from 1 to 4.
    pub fn of_words(words: usize) -> Option<Self> {
        Self::ALL[4..].get(words.checked_sub(1)?).copied()
    }

    /// Bytes in memory.
    #[inline]
    pub const fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::B32 => 4,
            Self::B64 => 8,
            Self::B96 => 12,
            Self::B128 => 16,
        }
    }

    /// Words in registers.
    #[inline]
    pub const fn words(self) -> usize {
        self.bytes().div_ceil(4) as usize
    }

    /// The register word for a read whose bytes are the low ones of `raw`.
    #[inline(always)]
    pub const fn extend(self, raw: u32) -> u32 {
        match self {
            Self::U8 => raw as u8 as u32,
            Self::I8 => raw as i8 as u32,
            Self::U16 => raw as u16 as u32,
            Self::I16 => raw as i16 as u32,
            _ => raw,
        }
    }
}

/// Up to four words of one register, in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vector {
    /// The register's number.
    pub index: u32,
    /// The channel of each element. A fetch drops an element that has none; as a source, such an
    /// element is 0.
    pub channels: [Option<Channel>; 4],
}

impl Vector {
    /// The register word that holds `element`.
    pub fn element(&self, element: usize) -> Option<Register> {
        self.channels[element].map(|channel| Register::new(self.index, channel))
    }

    /// The register words in use.
    pub fn registers(&self) -> impl Iterator<Item = Register> + '_ {
        (0..4).filter_map(|element| self.element(element))
    }
}

/// The buffer that an access is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Resource {
    /// The buffer passed as this kernel argument.
    Argument(u16),
    /// The kernel's [`crate::ConstantData`].
    ConstantData,
    /// The launch's printf buffer.
    Printf,
}

/// The way to memory (AMD's OpenCL guide, 3.1.1; Evergreen ISA reference, chapter 8).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Path {
    /// Reads through L1 and L2, of data that the kernel does not write.
    Cached,
    /// Uncached reads, and writes of whole words.
    Fast,
    /// Atomics, writes of less than a word, and every other access to a buffer that has them.
    Complete,
}

/// The memory that an address refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    /// Device memory, by 32-bit device address.
    Global {
        /// The buffer that the address derives from, if the compiler knows. An access outside it
        /// is stray; without one, only an access outside all of the launch's buffers is.
        resource: Option<Resource>,
        /// The way to memory.
        path: Path,
    },
    /// The work-item's own scratch memory, from offset 0.
    Scratch,
}

/// What each lane reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// Which memory.
    pub space: Space,
    /// The address. Only scratch can do without one.
    pub address: Option<Register>,
    /// Added to the address. At most [`Access::MAX_FETCH_OFFSET`] in a global fetch, and 0 in a
    /// global store or atomic.
    pub offset: u32,
    /// How much.
    pub width: Width,
}

impl Access {
    /// The largest offset of a global fetch.
    pub const MAX_FETCH_OFFSET: u32 = 0xffff;
}

/// The sampler of an image read, as [sampler bits](crate::sampler).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sampler {
    /// Known at compile time.
    Literal(u32),
    /// The value of this kernel argument.
    Argument(u16),
}

/// A read through the texture unit. The image's format decides whether it yields four floats or
/// four integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageRead {
    /// The kernel argument that is the image.
    pub argument: u16,
    /// The coordinates as OpenCL orders them: an array's index follows the last spatial one.
    pub coordinates: Vector,
    /// Whether the coordinates are floats rather than integers.
    pub float_coordinates: bool,
    /// How to address and filter.
    pub sampler: Sampler,
}

/// What a fetch reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FetchSource {
    /// A buffer or scratch.
    Memory(Access),
    /// An image.
    Image(ImageRead),
}

/// An instruction of a fetch clause. Its result arrives when the clause ends, so no later fetch
/// of the clause may read or write the channels that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fetch {
    /// What it reads.
    pub source: FetchSource,
    /// Where the words go.
    pub destination: Vector,
    /// The source code that it came from.
    pub position: Position,
}

/// An atomic in global memory, on [`Width::B32`] or [`Width::B64`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Atomic {
    /// Where it acts.
    pub access: Access,
    /// What it does. The store's data holds its [`AtomicOp::data_words`].
    pub op: AtomicOp,
    /// Where the old value goes. It arrives when the clause ends, as a fetch's result does.
    pub result: Option<Vector>,
}

/// What a store writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StoreTarget {
    /// A buffer or scratch.
    Memory(Access),
    /// A buffer, atomically.
    Atomic(Atomic),
    /// An image, whose format decides whether the data is four floats or four integers.
    Image {
        /// The kernel argument that is the image.
        argument: u16,
        /// Integer coordinates, ordered as for a read.
        coordinates: Vector,
    },
}

/// An instruction of a store clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Store {
    /// What it writes.
    pub target: StoreTarget,
    /// The words to write.
    pub data: Vector,
    /// The source code that it came from.
    pub position: Position,
}
