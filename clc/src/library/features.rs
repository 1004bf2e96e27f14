//! What a card and a language version offer, and what a built-in function asks of them.

use std::fmt;

/// The circumstances of a compilation that decide which built-in functions exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Features {
    /// The OpenCL C version, as in `__OPENCL_C_VERSION__`: 100, 110 or 120.
    pub version: u32,
    pub fp64: bool,
    /// Whether the card has a single-precision fused multiply-add.
    pub fma: bool,
    pub int64_atomics: bool,
}

/// Something that a built-in function cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Requirement {
    /// This OpenCL C version or a later one.
    Version(u32),
    Doubles,
    /// That a fused multiply-add is present, or that it is absent.
    Fma(bool),
    Int64Atomics,
}

impl Features {
    pub(super) fn meet(self, requirement: Requirement) -> bool {
        match requirement {
            Requirement::Version(version) => self.version >= version,
            Requirement::Doubles => self.fp64,
            Requirement::Fma(present) => self.fma == present,
            Requirement::Int64Atomics => self.int64_atomics,
        }
    }
}

impl Requirement {
    /// Reads the word after `@needs`.
    pub(super) fn parse(word: &str) -> Self {
        match word {
            "1.1" => Self::Version(110),
            "1.2" => Self::Version(120),
            "fma" => Self::Fma(true),
            "no fma" => Self::Fma(false),
            "64-bit atomics" => Self::Int64Atomics,
            _ => panic!("the built-in library needs `{word}`, which is no requirement"),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "OpenCL C {}.{}", version / 100, version / 10 % 10),
            Self::Doubles => f.write_str("double precision"),
            Self::Fma(true) => f.write_str("a card with fused multiply-add"),
            Self::Fma(false) => f.write_str("a card without fused multiply-add"),
            Self::Int64Atomics => f.write_str("64-bit atomics"),
        }
    }
}
