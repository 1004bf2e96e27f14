//! What a compiler must know about a card.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Feature;

/// A version of OpenCL: of its API and of its language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum OpenClVersion {
    /// OpenCL 1.0.
    #[serde(rename = "1.0")]
    V1_0,
    /// OpenCL 1.1.
    #[serde(rename = "1.1")]
    V1_1,
    /// OpenCL 1.2.
    #[serde(rename = "1.2")]
    V1_2,
}

impl OpenClVersion {
    /// The value of `__OPENCL_VERSION__`: 100, 110 or 120.
    pub fn number(self) -> u32 {
        100 + 10 * self as u32
    }
}

impl fmt::Display for OpenClVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "1.{}", *self as u32)
    }
}

/// The properties of a card that shape the code compiled for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// Work-items in a wavefront: 16, 32 or 64.
    pub wavefront_size: u32,
    /// Slots in a bundle, 1 to 5. Only the fifth is a separate transcendental unit.
    pub slots: u32,
    /// 128-bit registers for each lane that a compute unit shares among its wavefronts.
    pub allocatable_gprs: u32,
    /// The most work-items in a work-group.
    pub max_work_group_size: u32,
    /// Bytes of local data share in a compute unit.
    pub lds_bytes: u32,
    /// Whether the double-precision operations exist.
    pub fp64: bool,
    /// Whether single-precision fused multiply-add exists.
    pub fma: bool,
    /// Whether 64-bit atomics exist.
    pub int64_atomics: bool,
    /// The newest OpenCL that the card accepts.
    pub opencl_version: OpenClVersion,
}

impl Target {
    /// Registers that a work-item can name, numbered from 0. The clause temporaries follow them.
    pub const MAX_GPRS: u32 = 124;
    /// Registers from [`Self::MAX_GPRS`] up, which die at the end of an ALU clause and are
    /// invisible to fetches and stores. They cost no occupancy.
    pub const CLAUSE_TEMPORARIES: u32 = 4;
    /// 64-bit words in an ALU clause: see [`crate::Bundle::encoded_slots`].
    pub const MAX_ALU_CLAUSE_SLOTS: u32 = 128;
    /// Instructions in a fetch or store clause.
    pub const MAX_MEMORY_CLAUSE_LENGTH: usize = 16;
    /// Lines of constants that one ALU clause can lock.
    pub const MAX_CONSTANT_LINES: usize = 4;
    /// 32-bit words in a line of constants.
    pub const CONSTANT_LINE_WORDS: u32 = 64;
    /// Scratch memory of one work-item.
    pub const MAX_SCRATCH_BYTES: u32 = 256 << 10;

    /// The Radeon HD 5870.
    pub const CYPRESS: Self = Self {
        wavefront_size: 64,
        slots: 5,
        allocatable_gprs: 248,
        max_work_group_size: 256,
        lds_bytes: 32 << 10,
        fp64: true,
        fma: true,
        int64_atomics: false,
        opencl_version: OpenClVersion::V1_2,
    };

    /// Whether there is a `t` slot.
    pub fn has_transcendental_slot(&self) -> bool {
        self.slots == 5
    }

    /// How many of the x, y, z and w slots a bundle may fill.
    pub fn vector_slots(&self) -> u32 {
        self.slots.min(4)
    }

    /// Whether the card has `feature`.
    pub fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::Base => true,
            Feature::Fma => self.fma,
            Feature::Fp64 => self.fp64,
        }
    }

    /// The most registers a kernel may use if a group of `work_group_size` is to fit a unit.
    pub fn gpr_budget(&self, work_group_size: u32) -> u32 {
        let wavefronts = work_group_size.div_ceil(self.wavefront_size).max(1);
        (self.allocatable_gprs / wavefronts).min(Self::MAX_GPRS)
    }

    /// The OpenCL C extensions that the card has, by name.
    pub fn language_extensions(&self) -> Vec<&'static str> {
        let mut names = vec![
            "cl_khr_byte_addressable_store",
            "cl_khr_global_int32_base_atomics",
            "cl_khr_global_int32_extended_atomics",
            "cl_khr_local_int32_base_atomics",
            "cl_khr_local_int32_extended_atomics",
            "cl_khr_3d_image_writes",
            "cl_amd_media_ops",
            "cl_amd_popcnt",
            "cl_amd_printf",
        ];
        if self.fp64 {
            names.extend(["cl_khr_fp64", "cl_amd_fp64"]);
        }
        if self.int64_atomics {
            names.extend(["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]);
        }
        names
    }
}
