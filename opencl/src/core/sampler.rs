//! Samplers.

use std::sync::Arc;

use opencl_sys::*;
use sim_isa::sampler;

use super::context::Context;
use super::registry::{Cell, object};

pub struct Sampler {
    cell: Cell,
    pub context: Arc<Context>,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    /// What a kernel sees.
    pub bits: u32,
}

object!(Sampler, CL_INVALID_SAMPLER);

impl Sampler {
    /// `None` if a mode does not exist.
    pub fn new(
        context: Arc<Context>,
        normalized: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Option<Arc<Self>> {
        let addressing_bits = match addressing {
            CL_ADDRESS_NONE => sampler::ADDRESS_NONE,
            CL_ADDRESS_CLAMP_TO_EDGE => sampler::ADDRESS_CLAMP_TO_EDGE,
            CL_ADDRESS_CLAMP => sampler::ADDRESS_CLAMP,
            CL_ADDRESS_REPEAT => sampler::ADDRESS_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => sampler::ADDRESS_MIRRORED_REPEAT,
            _ => return None,
        };
        let filter_bits = match filter {
            CL_FILTER_NEAREST => sampler::FILTER_NEAREST,
            CL_FILTER_LINEAR => sampler::FILTER_LINEAR,
            _ => return None,
        };
        let normalized_bits = if normalized { sampler::NORMALIZED_COORDS } else { 0 };
        let bits = addressing_bits | filter_bits | normalized_bits;
        Some(Arc::new(Self { cell: Cell::claim(), context, addressing, filter, bits }))
    }
}
