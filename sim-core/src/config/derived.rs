//! What follows from a config: the compiler's target and the peak rates.

use serde::{Deserialize, Serialize};
use sim_isa::Target;

use super::keys::{Config, DramConfig};

/// The rates that a card cannot exceed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peaks {
    /// A multiply-add in every slot.
    pub single_gflops: f64,
    /// A double-precision multiply-add in every bundle; 0 without doubles.
    pub double_gflops: f64,
    /// A word from every LDS bank.
    pub lds_gb_per_s: f64,
    /// Four words for every address that the fetch units take.
    pub l1_gb_per_s: f64,
    /// Every channel's crossbar port.
    pub l2_gb_per_s: f64,
    /// Every DRAM data bus.
    pub dram_gb_per_s: f64,
}

impl DramConfig {
    /// What one channel's data bus carries in a clock.
    pub(crate) fn bytes_per_clock(&self) -> u32 {
        self.channel_bits / 8 * self.transfers_per_clock
    }
}

impl Config {
    /// What to compile for.
    pub fn target(&self) -> Target {
        let unit = &self.compute_unit;
        let temporaries = Target::CLAUSE_TEMPORARIES * unit.interleaved_wavefronts;
        Target {
            wavefront_size: unit.wavefront_size,
            slots: unit.slots,
            allocatable_gprs: unit.registers_per_lane.saturating_sub(temporaries),
            max_work_group_size: unit.max_work_group_size,
            lds_bytes: self.lds.size_kib << 10,
            fp64: self.gpu.fp64,
            fma: self.gpu.fma,
            int64_atomics: self.gpu.int64_atomics,
            opencl_version: self.opencl.version,
        }
    }

    /// The rates that the card cannot exceed.
    pub fn peaks(&self) -> Peaks {
        let giga_per_second = |per_cycle: u32, copies: u32, clock_mhz: f64| {
            f64::from(per_cycle) * f64::from(copies) * clock_mhz / 1000.0
        };
        let per_unit = |each| giga_per_second(each, self.gpu.compute_units, self.gpu.clock_mhz);
        let (unit, dram) = (&self.compute_unit, &self.dram);
        let double_passes = f64::from(4u32.div_ceil(unit.slots));
        let double_cores = if self.gpu.fp64 { unit.stream_cores } else { 0 };
        let port_bytes = self.crossbar.port_bytes_per_cycle.min(self.crossbar.line_bytes);
        Peaks {
            single_gflops: per_unit(2 * unit.stream_cores * unit.slots),
            double_gflops: per_unit(2 * double_cores) / double_passes,
            lds_gb_per_s: per_unit(4 * self.lds.banks),
            l1_gb_per_s: per_unit(16 * self.fetch_unit.addresses_per_cycle),
            l2_gb_per_s: giga_per_second(port_bytes, dram.channels, self.gpu.clock_mhz),
            dram_gb_per_s: giga_per_second(dram.bytes_per_clock(), dram.channels, dram.clock_mhz),
        }
    }

    /// The cycles for which one bundle holds the ALU.
    pub fn cycles_per_bundle(&self) -> u32 {
        self.compute_unit.wavefront_size / self.compute_unit.stream_cores
    }
}
