//! The crossing between the engine's clock and the DRAM's, in integers.

use crate::config::Config;

/// Each ratio has 32 bits after the point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clocks {
    dram_per_engine: u64,
    engine_per_dram: u64,
}

impl Clocks {
    pub fn new(config: &Config) -> Self {
        let ratio = |over: f64, under: f64| (over / under * (1u64 << 32) as f64) as u64;
        let (engine, dram) = (config.gpu.clock_mhz, config.dram.clock_mhz);
        Self { dram_per_engine: ratio(dram, engine), engine_per_dram: ratio(engine, dram) }
    }

    /// The first DRAM clock that is not before `cycle`.
    #[inline]
    pub fn to_dram(self, cycle: u64) -> u64 {
        scale_up(cycle, self.dram_per_engine)
    }

    /// The first engine cycle that is not before `clock`.
    #[inline]
    pub fn to_engine(self, clock: u64) -> u64 {
        scale_up(clock, self.engine_per_dram)
    }
}

#[inline]
fn scale_up(time: u64, ratio: u64) -> u64 {
    ((u128::from(time) * u128::from(ratio) + u128::from(u32::MAX)) >> 32) as u64
}
