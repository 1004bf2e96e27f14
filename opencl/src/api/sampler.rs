//! Samplers (5.5).

use opencl_sys::*;

use super::version::{V1_1, require};
use crate::core::context::Context;
use crate::core::sampler::Sampler;
use crate::core::status::{Result, ensure};
use crate::ffi::{Created, Handle, Info};

pub fn create(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Created> {
    let context = context.get()?;
    ensure(matches!(normalized, CL_FALSE | CL_TRUE), CL_INVALID_VALUE)?;
    if addressing == CL_ADDRESS_MIRRORED_REPEAT {
        require(V1_1, "CL_ADDRESS_MIRRORED_REPEAT", CL_INVALID_VALUE)?;
    }
    let sampler = Sampler::new(context, normalized == CL_TRUE, addressing, filter);
    sampler.map(Created::from).ok_or(CL_INVALID_VALUE)
}

pub fn get_info(sampler: Handle<Sampler>, name: cl_sampler_info) -> Result<Info> {
    let sampler = sampler.get()?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Info::references(&sampler),
        CL_SAMPLER_CONTEXT => Info::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => {
            Info::flag(sampler.bits & sim_isa::sampler::NORMALIZED_COORDS != 0)
        }
        CL_SAMPLER_ADDRESSING_MODE => Info::uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => Info::uint(sampler.filter),
        _ => return Err(CL_INVALID_VALUE),
    })
}
