//! Mapping and unmapping (5.2.4, 5.3.6, 5.4.2).

use std::sync::Arc;

use opencl_sys::*;
use sim_core::Extent;

use super::buffer_transfer::buffer_block;
use super::enqueue::{Request, submit, wait_list};
use super::image_transfer::ImagePart;
use super::memory::{check_host_may_read, check_host_may_write, object_for};
use super::version::{V1_2, require};
use crate::core::block::Layout;
use crate::core::event::Event;
use crate::core::memory::{Mapping, Memory};
use crate::core::queue::Queue;
use crate::core::status::{Result, ensure};
use crate::core::sync::lock;
use crate::core::work::Work;
use crate::ffi::{Created, Handle, Handles, HostPointer, Input, Output};

pub fn map_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: u32,
    events: Handles<Event>,
    event: Output<cl_event>,
) -> Result<Created> {
    let (queue, extent) = (queue.get()?, Extent::linear(size));
    let (buffer, _) = buffer_block(&queue, &buffer, Layout::linear(offset), extent)?;
    map(&buffer, flags, [offset, 0, 0], extent, |work| {
        let request = Request::new(queue, CL_COMMAND_MAP_BUFFER, work).blocking(blocking);
        submit(request, count, events, event)
    })
}

pub fn map_image(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Input<usize>,
    region: Input<usize>,
    row_pitch: Output<usize>,
    slice_pitch: Output<usize>,
    count: u32,
    events: Handles<Event>,
    event: Output<cl_event>,
) -> Result<Created> {
    let queue = queue.get()?;
    let part = ImagePart::new(&queue, &image, origin, region)?;
    let layout = part.memory.mapped_layout();
    let slices = part.geometry.slice_pitch(layout);
    ensure(!row_pitch.is_null() && (slices.is_none() || !slice_pitch.is_null()), CL_INVALID_VALUE)?;
    row_pitch.write(layout.row_pitch);
    slice_pitch.write(slices.unwrap_or(0));
    map(&part.memory, flags, part.origin, part.extent, |work| {
        let request = Request::new(queue, CL_COMMAND_MAP_IMAGE, work).blocking(blocking);
        submit(request, count, events, event)
    })
}

fn map(
    memory: &Arc<Memory>,
    flags: cl_map_flags,
    origin: [usize; 3],
    extent: Extent,
    enqueue: impl FnOnce(Work) -> Result,
) -> Result<Created> {
    let invalidates = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    if invalidates {
        require(V1_2, "CL_MAP_WRITE_INVALIDATE_REGION", CL_INVALID_VALUE)?;
    }
    ensure(invalidates || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0, CL_INVALID_VALUE)?;
    if flags & CL_MAP_READ != 0 {
        check_host_may_read(memory)?;
    }
    if flags & !CL_MAP_READ != 0 {
        check_host_may_write(memory)?;
    }
    let mapping = memory.mapping(origin, extent, flags != CL_MAP_READ)?;
    enqueue(if invalidates {
        Work::marker(vec![memory.clone()])
    } else {
        Work::read(memory.clone(), mapping.region, mapping.host)
    })?;
    lock(&memory.mappings).push(mapping);
    Ok(Created::pointer(mapping.host.layout().offset))
}

pub fn unmap(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    pointer: HostPointer,
    count: u32,
    events: Handles<Event>,
    event: Output<cl_event>,
) -> Result {
    let queue = queue.get()?;
    let memory = object_for(&queue, &memory)?;
    let wait_list = wait_list(&queue, count, &events)?;
    let work = match memory.take_mapping(pointer.address()).ok_or(CL_INVALID_VALUE)? {
        Mapping { region, host, is_writable: true } => Work::write(memory, region, host),
        _ => Work::marker(vec![memory]),
    };
    Request::new(queue, CL_COMMAND_UNMAP_MEM_OBJECT, work).submit_after(wait_list, event)
}
