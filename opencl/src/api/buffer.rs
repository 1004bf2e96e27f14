//! Making buffers and sub-buffers (5.2.1).

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use sim_core::Extent;

use super::memory::{allocate, check_flags, inherit_flags, with_default_access};
use crate::core::block::Layout;
use crate::core::context::Context;
use crate::core::memory::{BASE_ALIGNMENT, Memory};
use crate::core::status::{Result, ensure};
use crate::ffi::{Created, Handle, HostPointer, Input};

pub fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    pointer: HostPointer,
) -> Result<Created> {
    let context = context.get()?;
    check_flags(flags)?;
    ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
    let block = (Layout::linear(0), Extent::linear(size));
    let storage = allocate(&context, flags, pointer, block, CL_INVALID_BUFFER_SIZE)?;
    Ok(Arc::new(Memory::new(context, with_default_access(flags), storage, None)).into())
}

pub fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    region: Input<c_void>,
) -> Result<Created> {
    let buffer = buffer.get()?;
    ensure(buffer.image.is_none() && buffer.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
    let flags = inherit_flags(flags, &buffer)?;
    ensure(create_type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    let cl_buffer_region { origin, size } = region.cast().read().ok_or(CL_INVALID_VALUE)?;
    ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
    ensure(
        Layout::linear(origin).fits(Extent::linear(size), buffer.range.bytes),
        CL_INVALID_VALUE,
    )?;
    ensure(origin.is_multiple_of(BASE_ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    Ok(Arc::new(buffer.view(flags, origin, size, None)).into())
}
