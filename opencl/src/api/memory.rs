//! What buffers and images share: flags, allocation, queries, destructors and migration (5.4).

use std::sync::Arc;

use opencl_sys::*;
use sim_core::{Error, Extent};

use super::enqueue::Request;
use super::version::{V1_1, V1_2, query_since, require};
use crate::core::block::Layout;
use crate::core::context::Context;
use crate::core::memory::{Memory, Storage};
use crate::core::platform::platform;
use crate::core::queue::Queue;
use crate::core::registry;
use crate::core::status::{Result, code_of, ensure};
use crate::core::sync::lock;
use crate::core::work::Work;
use crate::ffi::{DataPointer, Handle, Handles, HostPointer, Info, ObjectCallback};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Checks the flags of table 5.3.
pub fn check_flags(flags: cl_mem_flags) -> Result {
    if flags & HOST_ACCESS != 0 {
        require(V1_2, "a CL_MEM_HOST_ flag", CL_INVALID_VALUE)?;
    }
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR);
    ensure(is_valid, CL_INVALID_VALUE)
}

/// The flags of a sub-buffer of `buffer`, or of an image on it, which may allow no more than it.
pub fn inherit_flags(flags: cl_mem_flags, buffer: &Memory) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    ensure(flags & HOST_POINTER == 0, CL_INVALID_VALUE)?;
    let (kernel, host) = (buffer.flags & KERNEL_ACCESS, buffer.flags & HOST_ACCESS);
    let own_or = |group, inherited| if flags & group == 0 { inherited } else { flags & group };
    let (own_kernel, own_host) = (own_or(KERNEL_ACCESS, kernel), own_or(HOST_ACCESS, host));
    ensure([0, CL_MEM_READ_WRITE, own_kernel].contains(&kernel), CL_INVALID_VALUE)?;
    ensure(host == 0 || [host, CL_MEM_HOST_NO_ACCESS].contains(&own_host), CL_INVALID_VALUE)?;
    Ok(own_kernel | own_host | buffer.flags & HOST_POINTER)
}

/// Room on the card for `extent`, which the host's `pointer` has at `layout` if the flags say so.
pub fn allocate(
    context: &Context,
    flags: cl_mem_flags,
    pointer: HostPointer,
    (layout, extent): (Layout, Extent),
    too_large: cl_int,
) -> Result<Storage> {
    let needs_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure(needs_pointer != pointer.is_null(), CL_INVALID_HOST_PTR)?;
    let block_if = |flag| (flags & flag != 0).then(|| pointer.block(layout, extent)).transpose();
    let contents = block_if(CL_MEM_COPY_HOST_PTR).or(Err(too_large))?;
    let user_memory = block_if(CL_MEM_USE_HOST_PTR).or(Err(too_large))?;
    let range = platform()?.card.allocate(extent.bytes(), contents).map_err(|error| {
        context.report(&error.to_string());
        if matches!(error, Error::AllocationTooLarge { .. }) { too_large } else { code_of(&error) }
    })?;
    Ok(Storage::new(range, user_memory))
}

/// Flags with the default access spelt out, as a query reports them.
pub fn with_default_access(flags: cl_mem_flags) -> cl_mem_flags {
    if flags == 0 { CL_MEM_READ_WRITE } else { flags }
}

/// A memory object for a command of `queue`.
pub fn object_for(queue: &Queue, memory: &Handle<Memory>) -> Result<Arc<Memory>> {
    let memory = memory.get()?;
    ensure(memory.context == queue.context, CL_INVALID_CONTEXT)?;
    Ok(memory)
}

pub fn check_host_may_read(memory: &Memory) -> Result {
    ensure(memory.flags & HOST_ACCESS & !CL_MEM_HOST_READ_ONLY == 0, CL_INVALID_OPERATION)
}

pub fn check_host_may_write(memory: &Memory) -> Result {
    ensure(memory.flags & HOST_ACCESS & !CL_MEM_HOST_WRITE_ONLY == 0, CL_INVALID_OPERATION)
}

/// Reads or writes `extent`, between a checked block of `memory` and a block of the host's.
pub fn transfer_work<P: DataPointer>(
    (memory, layout): (Arc<Memory>, Layout),
    (pointer, host_layout): (P, Layout),
    extent: Extent,
) -> Result<Work> {
    let (region, host) = (memory.region(layout), pointer.pointer().block(host_layout, extent)?);
    if P::IS_WRITTEN {
        check_host_may_read(&memory).map(|()| Work::read(memory, region, host))
    } else {
        check_host_may_write(&memory).map(|()| Work::write(memory, region, host))
    }
}

/// Copies between two checked blocks, unless they overlap.
pub fn copy_work(
    (source, from): (Arc<Memory>, Layout),
    (destination, to): (Arc<Memory>, Layout),
    extent: Extent,
) -> Result<Work> {
    let regions = [source.region(from), destination.region(to)];
    let shares_storage = regions[0].buffer == regions[1].buffer;
    let overlaps = shares_storage && Layout::from(regions[0]).overlaps(regions[1].into(), extent);
    ensure(!overlaps, CL_MEM_COPY_OVERLAP)?;
    Ok(Work::copy([source, destination], regions, extent))
}

pub fn release(memory: Handle<Memory>) -> Result {
    let memory = memory.get()?;
    // The host may go on to free its own memory, or to wait for a destructor.
    if registry::release(&memory)? && memory.is_watched() {
        platform()?.card.run();
    }
    Ok(())
}

pub fn set_destructor_callback(
    memory: Handle<Memory>,
    callback: ObjectCallback,
    data: HostPointer,
) -> Result {
    let memory = memory.get()?;
    lock(&memory.destructors).push(Box::new(callback.bind(data)?.ok_or(CL_INVALID_VALUE)?));
    Ok(())
}

pub fn get_info(memory: Handle<Memory>, name: cl_mem_info) -> Result<Info> {
    let memory = memory.get()?;
    if matches!(name, CL_MEM_ASSOCIATED_MEMOBJECT | CL_MEM_OFFSET) {
        query_since(V1_1)?;
    }
    Ok(match name {
        CL_MEM_TYPE => Info::uint(memory.image.map_or(CL_MEM_OBJECT_BUFFER, |it| it.object_type())),
        CL_MEM_FLAGS => Info::ulong(memory.flags),
        CL_MEM_SIZE => Info::size(memory.range.bytes),
        CL_MEM_HOST_PTR => Info::size(memory.user_address().unwrap_or(0)),
        CL_MEM_MAP_COUNT => Info::uint(lock(&memory.mappings).len() as u32),
        CL_MEM_REFERENCE_COUNT => Info::references(&memory),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::optional_handle(memory.parent.as_ref()),
        CL_MEM_OFFSET => Info::size(if memory.image.is_none() { memory.range.offset } else { 0 }),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn migrate(
    queue: Handle<Queue>,
    count: u32,
    memories: Handles<Memory>,
    flags: cl_mem_migration_flags,
) -> Result<Request> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    migration(queue, memories.get(count), flags & !known, CL_COMMAND_MIGRATE_MEM_OBJECTS)
}

/// `cl_ext_migrate_memobject`.
pub fn migrate_ext(
    queue: Handle<Queue>,
    count: u32,
    memories: Handles<Memory>,
    flags: cl_mem_migration_flags_ext,
) -> Result<Request> {
    let command_type = CL_COMMAND_MIGRATE_MEM_OBJECT_EXT as cl_command_type;
    migration(queue, memories.get(count), flags & !CL_MIGRATE_MEM_OBJECT_HOST_EXT, command_type)
}

/// All sub-devices share the card's memory, which every object stays in, so nothing moves.
fn migration(
    queue: Handle<Queue>,
    memories: Result<Vec<Arc<Memory>>>,
    unknown_flags: cl_bitfield,
    command_type: cl_command_type,
) -> Result<Request> {
    let (queue, memories) = (queue.get()?, memories?);
    ensure(memories.iter().all(|memory| memory.context == queue.context), CL_INVALID_CONTEXT)?;
    ensure(unknown_flags == 0, CL_INVALID_VALUE)?;
    Ok(Request::new(queue, command_type, Work::marker(memories)))
}
