//! Chooses the host's vector instructions at run time.

use fearless_simd::Level;

use crate::options::SimdLevel;

impl SimdLevel {
    pub(crate) fn resolve(self) -> Level {
        let best = Level::new();
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => best.as_avx2().map_or(best, Level::Avx2),
            Self::Baseline => Level::baseline(),
            _ => best,
        }
    }
}

/// Like `fearless_simd::dispatch`, but with no copy for SSE4.2, which would add a quarter to the
/// crate's build time for hosts from before 2013.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $work:expr) => {{
        macro_rules! with {
            ($token:expr) => {{
                let token = $token;
                let $simd = token;
                fearless_simd::Simd::vectorize(
                    token,
                    #[inline(always)]
                    || $work,
                )
            }};
        }
        match $level {
            fearless_simd::Level::Avx512(token) => with!(token),
            fearless_simd::Level::Avx2(token) => with!(token),
            other => with!(other.as_sse2().expect("every x86-64 host has SSE2")),
        }
    }};
}

#[cfg(target_arch = "x86_64")]
pub(crate) use dispatch;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::dispatch;
