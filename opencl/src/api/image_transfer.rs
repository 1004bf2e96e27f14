//! Reading, writing, copying and filling images (5.3.3 to 5.3.5).

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use sim_core::Extent;

use super::buffer_transfer::buffer_block;
use super::enqueue::Request;
use super::image::host_layout;
use super::memory::{copy_work, object_for, transfer_work};
use crate::core::block::Layout;
use crate::core::image::Geometry;
use crate::core::memory::Memory;
use crate::core::queue::Queue;
use crate::core::status::{Result, ensure};
use crate::core::work::Work;
use crate::ffi::{DataPointer, Handle, Input};

/// A region of an image that a command reaches.
pub struct ImagePart {
    pub memory: Arc<Memory>,
    pub geometry: Geometry,
    /// Its first byte, row and slice.
    pub origin: [usize; 3],
    pub extent: Extent,
}

impl ImagePart {
    pub fn new(
        queue: &Queue,
        image: &Handle<Memory>,
        origin: Input<usize>,
        region: Input<usize>,
    ) -> Result<Self> {
        let memory = object_for(queue, image)?;
        let geometry = memory.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let (mut origin, region) = (origin.array::<3>()?, region.array()?);
        let room = |axis: usize| geometry.size[axis].saturating_sub(origin[axis]);
        ensure((0..3).all(|axis| (1..=room(axis)).contains(&region[axis])), CL_INVALID_VALUE)?;
        origin[0] *= geometry.format.pixel_bytes();
        Ok(Self { memory, geometry, origin, extent: geometry.extent(region) })
    }

    fn block(self) -> Result<(Arc<Memory>, Layout)> {
        Ok((self.memory, self.geometry.layout().moved(self.origin).ok_or(CL_INVALID_VALUE)?))
    }
}

/// A read or a write, as the type of the pointer says.
pub fn transfer<P: DataPointer>(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Input<usize>,
    region: Input<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: P,
) -> Result<Request> {
    let queue = queue.get()?;
    let part = ImagePart::new(&queue, &image, origin, region)?;
    let extent = part.extent;
    let layout = host_layout(&part.geometry, [row_pitch, slice_pitch], extent);
    let work = transfer_work(part.block()?, (pointer, layout.ok_or(CL_INVALID_VALUE)?), extent)?;
    let command_type = if P::IS_WRITTEN { CL_COMMAND_READ_IMAGE } else { CL_COMMAND_WRITE_IMAGE };
    Ok(Request::new(queue, command_type, work).blocking(blocking))
}

pub fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    destination: Handle<Memory>,
    source_origin: Input<usize>,
    destination_origin: Input<usize>,
    region: Input<usize>,
) -> Result<Request> {
    let queue = queue.get()?;
    let from = ImagePart::new(&queue, &source, source_origin, region)?;
    let to = ImagePart::new(&queue, &destination, destination_origin, region)?;
    ensure(from.geometry.format == to.geometry.format, CL_IMAGE_FORMAT_MISMATCH)?;
    let extent = from.extent;
    Ok(Request::new(queue, CL_COMMAND_COPY_IMAGE, copy_work(from.block()?, to.block()?, extent)?))
}

pub fn copy_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Input<usize>,
    region: Input<usize>,
    offset: usize,
) -> Result<Request> {
    let queue = queue.get()?;
    let part = ImagePart::new(&queue, &image, origin, region)?;
    let extent = part.extent;
    let to = buffer_block(&queue, &buffer, Layout::packed(offset, extent), extent)?;
    Ok(Request::new(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy_work(part.block()?, to, extent)?))
}

pub fn copy_from_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Input<usize>,
    region: Input<usize>,
) -> Result<Request> {
    let queue = queue.get()?;
    let part = ImagePart::new(&queue, &image, origin, region)?;
    let extent = part.extent;
    let from = buffer_block(&queue, &buffer, Layout::packed(offset, extent), extent)?;
    let work = copy_work(from, part.block()?, extent)?;
    Ok(Request::new(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, work))
}

pub fn fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: Input<c_void>,
    origin: Input<usize>,
    region: Input<usize>,
) -> Result<Request> {
    let queue = queue.get()?;
    let part = ImagePart::new(&queue, &image, origin, region)?;
    let (extent, pixel) = (part.extent, part.geometry.format.pack(colour.cast().array()?));
    let (memory, layout) = part.block()?;
    let to = memory.region(layout);
    Ok(Request::new(queue, CL_COMMAND_FILL_IMAGE, Work::fill(memory, to, extent, pixel.to_vec())))
}
