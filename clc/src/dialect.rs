//! The language that one translation unit is written in, as its target and options decide.

use sim_isa::{OpenClVersion, Target};

use crate::context::{Problem, Result, fail};
use crate::options::{MathOptions, Options};
use crate::source::Span;

/// The value of `CLK_GLOBAL_MEM_FENCE`.
pub(crate) const GLOBAL_FENCE: u32 = 2;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub target: Target,
    pub standard: OpenClVersion,
    pub math: MathOptions,
}

impl Dialect {
    pub fn new(options: &Options, target: &Target) -> Result<Dialect> {
        let (newest, standard) = (target.opencl_version, options.standard);
        if let Some(standard) = standard.filter(|&standard| standard > newest) {
            fail!(Span::NONE, "`-cl-std=CL{standard}` is newer than this device's OpenCL {newest}");
        }
        Ok(Dialect { target: *target, standard: standard.unwrap_or(newest), math: options.math })
    }

    /// The dialect of the built-in library, which is the same for every build.
    pub fn of_library(target: &Target) -> Dialect {
        Dialect { target: *target, standard: OpenClVersion::V1_2, math: MathOptions::default() }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.target.language_extensions().contains(&name)
    }

    /// Refuses `feature` if the source is in a version before `since`.
    pub fn require(&self, since: OpenClVersion, feature: &str, span: Span) -> Result<()> {
        if self.standard < since {
            fail!(span, "{feature} needs OpenCL C {since}, and this is OpenCL C {}", self.standard);
        }
        Ok(())
    }

    pub fn require_doubles(&self, span: Span) -> Result<()> {
        if self.target.fp64 {
            return Ok(());
        }
        Err(Problem::new(span, "this device has no double precision (cl_khr_fp64)")
            .help("use `float`, or choose a card that has doubles"))
    }
}
