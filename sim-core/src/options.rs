//! How the simulation runs on the host. Only the cycle limit can change a result.

use std::num::NonZeroUsize;

/// The widest host vector instructions to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SimdLevel {
    /// The best that the host has.
    #[default]
    Best,
    /// At most AVX2.
    Avx2,
    /// Only what every host of the architecture has.
    Baseline,
}

impl SimdLevel {
    pub(crate) fn resolve(self) -> fearless_simd::Level {
        let best = fearless_simd::Level::new();
        match self {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => best.as_avx2().map_or(best, fearless_simd::Level::Avx2),
            Self::Baseline => fearless_simd::Level::baseline(),
            _ => best,
        }
    }
}

/// How the simulation runs on the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The most host threads to use; `None` for one on each core.
    pub threads: Option<NonZeroUsize>,
    /// The widest host vector instructions to use.
    pub simd: SimdLevel,
    /// Visits every cycle instead of skipping idle ones, to show that skipping changes nothing.
    pub visit_every_cycle: bool,
    /// Stops a launch after this many cycles. A functional launch, which has none, stops when it
    /// has executed more bundles than the card could issue in that time.
    pub max_cycles: Option<u64>,
}
