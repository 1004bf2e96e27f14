//! Reading, writing, copying and filling buffers (5.2.2, 5.2.3).

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use sim_core::Extent;

use super::enqueue::Request;
use super::memory::{copy_work, object_for, transfer_work};
use crate::core::block::Layout;
use crate::core::memory::Memory;
use crate::core::queue::Queue;
use crate::core::status::{Result, ensure};
use crate::core::work::Work;
use crate::ffi::{DataPointer, Handle, Input};

/// The size of a `long16`.
const MAX_PATTERN_BYTES: usize = 128;

/// A buffer for a command of `queue` that reaches `extent` at `layout`.
pub fn buffer_block(
    queue: &Queue,
    buffer: &Handle<Memory>,
    layout: Layout,
    extent: Extent,
) -> Result<(Arc<Memory>, Layout)> {
    let buffer = object_for(queue, buffer)?;
    ensure(buffer.image.is_none(), CL_INVALID_MEM_OBJECT)?;
    ensure(layout.fits(extent, buffer.range.bytes), CL_INVALID_VALUE)?;
    Ok((buffer, layout))
}

fn rectangle(region: Input<usize>) -> Result<Extent> {
    let [row_bytes, rows, slices] = region.array()?;
    Ok(Extent { row_bytes, rows, slices })
}

fn rectangle_at(origin: Input<usize>, pitches: [usize; 2], extent: Extent) -> Result<Layout> {
    let layout = Layout::pitched(pitches, extent).ok_or(CL_INVALID_VALUE)?;
    ensure(layout.slice_pitch.is_multiple_of(layout.row_pitch), CL_INVALID_VALUE)?;
    layout.moved(origin.array()?).ok_or(CL_INVALID_VALUE)
}

/// A read or a write, as the type of the pointer says.
pub fn transfer<P: DataPointer>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    pointer: P,
) -> Result<Request> {
    let (queue, extent) = (queue.get()?, Extent::linear(size));
    let block = buffer_block(&queue, &buffer, Layout::linear(offset), extent)?;
    let work = transfer_work(block, (pointer, Layout::linear(0)), extent)?;
    let command_type = if P::IS_WRITTEN { CL_COMMAND_READ_BUFFER } else { CL_COMMAND_WRITE_BUFFER };
    Ok(Request::new(queue, command_type, work).blocking(blocking))
}

pub fn transfer_rectangle<P: DataPointer>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: Input<usize>,
    host_origin: Input<usize>,
    region: Input<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    pointer: P,
) -> Result<Request> {
    let (queue, extent) = (queue.get()?, rectangle(region)?);
    let layout = rectangle_at(origin, [row_pitch, slice_pitch], extent)?;
    let host_layout = rectangle_at(host_origin, [host_row_pitch, host_slice_pitch], extent)?;
    let block = buffer_block(&queue, &buffer, layout, extent)?;
    let work = transfer_work(block, (pointer, host_layout), extent)?;
    let command_type =
        if P::IS_WRITTEN { CL_COMMAND_READ_BUFFER_RECT } else { CL_COMMAND_WRITE_BUFFER_RECT };
    Ok(Request::new(queue, command_type, work).blocking(blocking))
}

pub fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    destination: Handle<Memory>,
    source_offset: usize,
    destination_offset: usize,
    size: usize,
) -> Result<Request> {
    let (queue, extent) = (queue.get()?, Extent::linear(size));
    let from = buffer_block(&queue, &source, Layout::linear(source_offset), extent)?;
    let to = buffer_block(&queue, &destination, Layout::linear(destination_offset), extent)?;
    Ok(Request::new(queue, CL_COMMAND_COPY_BUFFER, copy_work(from, to, extent)?))
}

pub fn copy_rectangle(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    destination: Handle<Memory>,
    source_origin: Input<usize>,
    destination_origin: Input<usize>,
    region: Input<usize>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    destination_row_pitch: usize,
    destination_slice_pitch: usize,
) -> Result<Request> {
    let (queue, extent) = (queue.get()?, rectangle(region)?);
    let from = rectangle_at(source_origin, [source_row_pitch, source_slice_pitch], extent)?;
    let to =
        rectangle_at(destination_origin, [destination_row_pitch, destination_slice_pitch], extent)?;
    let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
    let from = buffer_block(&queue, &source, from, extent)?;
    let to = buffer_block(&queue, &destination, to, extent)?;
    ensure(shares_a_pitch || !Arc::ptr_eq(&from.0, &to.0), CL_INVALID_VALUE)?;
    Ok(Request::new(queue, CL_COMMAND_COPY_BUFFER_RECT, copy_work(from, to, extent)?))
}

pub fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: Input<c_void>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Request> {
    // Of all transfers, only a fill may be empty.
    let (queue, extent) = (queue.get()?, Extent::linear(size.max(1)));
    let (buffer, layout) = buffer_block(&queue, &buffer, Layout::linear(offset), extent)?;
    ensure(pattern_size.is_power_of_two() && pattern_size <= MAX_PATTERN_BYTES, CL_INVALID_VALUE)?;
    ensure((offset | size).is_multiple_of(pattern_size), CL_INVALID_VALUE)?;
    let (region, pattern) =
        (buffer.region(layout), pattern.bytes(pattern_size).ok_or(CL_INVALID_VALUE)?);
    let work = match size {
        0 => Work::marker(vec![buffer]),
        _ => Work::fill(buffer, region, extent, pattern),
    };
    Ok(Request::new(queue, CL_COMMAND_FILL_BUFFER, work))
}
