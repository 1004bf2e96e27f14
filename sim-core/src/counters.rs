//! What is counted, and the causes that cycles are charged to. Each is defined once, here.

use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Serialize};

/// The definition of a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterInfo {
    /// Its field in [`Counters`].
    pub name: &'static str,
    /// What it counts.
    pub description: &'static str,
    /// Whether only a timed launch counts it. A report must not show it as 0 otherwise.
    pub needs_timing: bool,
}

macro_rules! counters {
    ($($needs_timing:literal => { $($name:ident $description:literal,)+ })+) => {
        /// Event counts: of a launch, a source line or a buffer.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct Counters {
            $($(#[doc = $description] pub $name: u64,)+)+
        }

        impl Counters {
            /// Every counter, in the order of [`Self::values`].
            pub const INFO: &[CounterInfo] = &[$($(CounterInfo {
                name: stringify!($name),
                description: $description,
                needs_timing: $needs_timing,
            },)+)+];

            /// Every counter's value.
            pub fn values(&self) -> [u64; Self::INFO.len()] {
                [$($(self.$name,)+)+]
            }

            pub(crate) fn add_scaled(&mut self, other: &Self, times: u64) {
                $($(self.$name += other.$name * times;)+)+
            }
        }

        impl AddAssign<&Self> for Counters {
            fn add_assign(&mut self, other: &Self) {
                self.add_scaled(other, 1);
            }
        }
    };
}

counters! {
    false => {
        wavefronts "Wavefronts launched.",
        work_items "Work-items launched.",
        control_instructions "Control-flow instructions executed, those that start clauses included.",
        alu_bundles "ALU bundles executed.",
        alu_slots "Slots that those bundles filled.",
        alu_active_lanes "Active work-items, summed over those bundles.",
        flops "Floating-point operations of active work-items; a multiply-add is two.",
        lds_reads "LDS read instructions executed.",
        lds_writes "LDS write and atomic instructions executed.",
        barriers "Barriers executed, by wavefronts.",
        fetches "Fetch instructions executed.",
        stores "Store and atomic instructions executed.",
        bytes_fetched "Bytes that active work-items fetched.",
        bytes_stored "Bytes that active work-items stored.",
    }
    true => {
        fetch_unit_cycles "Cycles in which a fetch unit took addresses.",
        fetch_unit_stall_cycles "Cycles in which a fetch unit had too many lines outstanding.",
        store_unit_cycles "Cycles in which a store unit sent data.",
        store_unit_stall_cycles "Cycles in which a store unit had too many lines outstanding.",
        lines_touched "Distinct lines of each fetch or store instruction, summed.",
        l1_hits "Cached reads of a line that the L1 held.",
        l1_misses "Cached reads of a line that the L1 did not hold.",
        l2_hits "Reads of a line that the L2 held.",
        l2_misses "Reads of a line that the L2 did not hold.",
        uncached_lines "Lines that uncached reads asked DRAM for.",
        fast_path_bytes "Bytes written by FastPath.",
        complete_path_bytes "Bytes of reads, writes and atomics through CompletePath.",
        constant_cache_misses "Lines of constants that an ALU clause had to wait for.",
        instruction_cache_misses "ALU clauses that had to be fetched.",
        dram_read_bytes "Bytes read from DRAM.",
        dram_write_bytes "Bytes written to DRAM, in whole bursts.",
        dram_row_hits "DRAM accesses to a row that was open.",
        dram_row_misses "DRAM accesses that had to open a row.",
    }
}

impl Counters {
    /// Bundles, fetches, stores and control-flow instructions: the measure of simulated work.
    pub fn wavefront_instructions(&self) -> u64 {
        self.alu_bundles + self.fetches + self.stores + self.control_instructions
    }
}

macro_rules! causes {
    ($($variant:ident $name:ident $description:literal,)+) => {
        /// What a compute unit's cycle went to. A cycle in which the ALU has nothing to issue is
        /// charged to what one of the unit's waiting wavefronts, taken in turn, is waiting for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Cause {
            $(#[doc = $description] $variant,)+
        }

        impl Cause {
            /// Every cause.
            pub const ALL: [Self; [$($description),+].len()] = [$(Self::$variant),+];

            /// Its field in [`CyclesByCause`].
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name),)+ }
            }

            /// What it means.
            pub fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)+ }
            }
        }

        /// Compute-unit cycles for each [`Cause`].
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct CyclesByCause {
            $(#[doc = $description] pub $name: u64,)+
        }

        impl Index<Cause> for CyclesByCause {
            type Output = u64;

            #[inline]
            fn index(&self, cause: Cause) -> &u64 {
                match cause { $(Cause::$variant => &self.$name,)+ }
            }
        }

        impl IndexMut<Cause> for CyclesByCause {
            #[inline]
            fn index_mut(&mut self, cause: Cause) -> &mut u64 {
                match cause { $(Cause::$variant => &mut self.$name,)+ }
            }
        }
    };
}

causes! {
    Alu alu "The ALU issued a bundle.",
    LdsConflict lds_conflict "An LDS access needed more cycles of a bank than its bundle has.",
    AluLatency alu_latency "Too few wavefronts were resident to fill the ALU's turns.",
    ClauseSwitch clause_switch "A wavefront was between clauses, or branching.",
    Barrier barrier "A wavefront was at a barrier.",
    Fetch fetch "A wavefront was waiting for a fetch clause.",
    Store store "A wavefront was waiting to send stores, or for an atomic or a fence.",
    ClauseCache clause_cache "A wavefront was waiting for constants or instructions.",
    Idle idle "The unit had no wavefront: before its first, between groups, or after its last.",
    Launch launch "The card was setting the launch up.",
}

impl CyclesByCause {
    /// The cycles of all causes.
    pub fn total(&self) -> u64 {
        Cause::ALL.iter().map(|&cause| self[cause]).sum()
    }
}

impl AddAssign<&Self> for CyclesByCause {
    fn add_assign(&mut self, other: &Self) {
        for cause in Cause::ALL {
            self[cause] += other[cause];
        }
    }
}
