//! Making and querying images (5.3.1, 5.3.2, 5.3.7).

use std::sync::Arc;

use opencl_sys::*;
use sim_core::{ChannelOrder, ChannelType, Extent, ImageFormat};
use sim_isa::ImageShape;

use super::memory::{allocate, check_flags, inherit_flags, with_default_access};
use super::version::{V1_2, query_since};
use crate::core::block::Layout;
use crate::core::context::Context;
use crate::core::image::{Geometry, shape_of};
use crate::core::memory::Memory;
use crate::core::registry;
use crate::core::status::{Result, ensure};
use crate::ffi::{Created, Handle, HostPointer, Info, Input, Output};

/// An image that the host asks for.
struct Description {
    shape: ImageShape,
    size: [usize; 3],
    /// The row and slice pitch of the host's memory.
    pitches: [usize; 2],
    /// The error for pitches that do not suit, which OpenCL 1.2 changed.
    invalid_pitch: cl_int,
}

pub fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Input<cl_image_format>,
    description: Input<cl_image_desc>,
    pointer: HostPointer,
) -> Result<Created> {
    const INVALID: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
    let context = context.get()?;
    let given = description.read().ok_or(INVALID)?;
    let shape = shape_of(given.image_type).ok_or(INVALID)?;
    ensure(given.num_mip_levels == 0 && given.num_samples == 0, INVALID)?;
    ensure(given.buffer.is_null() != (shape == ImageShape::Image1dBuffer), INVALID)?;
    let [rows, slices] = match shape {
        ImageShape::Image1d | ImageShape::Image1dBuffer => [1, 1],
        ImageShape::Image1dArray => [given.image_array_size, 1],
        ImageShape::Image2d => [given.image_height, 1],
        ImageShape::Image2dArray => [given.image_height, given.image_array_size],
        ImageShape::Image3d => [given.image_height, given.image_depth],
    };
    let (size, pitches) =
        ([given.image_width, rows, slices], [given.image_row_pitch, given.image_slice_pitch]);
    if shape != ImageShape::Image1dBuffer {
        let description = Description { shape, size, pitches, invalid_pitch: INVALID };
        return create_with_storage(context, flags, format, description, pointer);
    }
    let buffer = registry::find::<Memory>(given.buffer.addr()).or(Err(INVALID))?;
    ensure(buffer.image.is_none() && buffer.context == context, INVALID)?;
    let flags = inherit_flags(flags, &buffer)?;
    ensure(pointer.is_null(), CL_INVALID_HOST_PTR)?;
    let geometry = geometry(shape, format, size)?;
    let bytes = geometry.extent(size).bytes();
    ensure(bytes <= buffer.range.bytes, CL_INVALID_IMAGE_SIZE)?;
    Ok(Arc::new(buffer.view(flags, 0, bytes, Some(geometry))).into())
}

pub fn create_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Input<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    pointer: HostPointer,
) -> Result<Created> {
    let (shape, size, pitches) = (ImageShape::Image2d, [width, height, 1], [row_pitch, 0]);
    let description = Description { shape, size, pitches, invalid_pitch: CL_INVALID_IMAGE_SIZE };
    create_with_storage(context.get()?, flags, format, description, pointer)
}

pub fn create_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Input<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: HostPointer,
) -> Result<Created> {
    let context = context.get()?;
    ensure(depth > 1, CL_INVALID_IMAGE_SIZE)?;
    let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
    let (shape, invalid_pitch) = (ImageShape::Image3d, CL_INVALID_IMAGE_SIZE);
    let description = Description { shape, size, pitches, invalid_pitch };
    create_with_storage(context, flags, format, description, pointer)
}

fn create_with_storage(
    context: Arc<Context>,
    flags: cl_mem_flags,
    format: Input<cl_image_format>,
    Description { shape, size, pitches, invalid_pitch }: Description,
    pointer: HostPointer,
) -> Result<Created> {
    check_flags(flags)?;
    let geometry = geometry(shape, format, size)?;
    let extent = geometry.extent(size);
    let layout = host_layout(&geometry, pitches, extent).ok_or(invalid_pitch)?;
    ensure(layout.row_pitch.is_multiple_of(geometry.format.pixel_bytes()), invalid_pitch)?;
    ensure(!pointer.is_null() || layout == geometry.layout(), invalid_pitch)?;
    let storage = allocate(&context, flags, pointer, (layout, extent), CL_INVALID_IMAGE_SIZE)?;
    Ok(Arc::new(Memory::new(context, with_default_access(flags), storage, Some(geometry))).into())
}

/// How the host lays out `extent` of an image, given its row and slice pitch.
pub fn host_layout(image: &Geometry, [row, slice]: [usize; 2], extent: Extent) -> Option<Layout> {
    let pitches = match image.shape {
        ImageShape::Image1dArray if slice != 0 => [Some(slice).filter(|_| slice >= row)?, 0],
        ImageShape::Image2dArray | ImageShape::Image3d => [row, slice],
        _ => [row, 0],
    };
    Layout::pitched(pitches, extent)
}

fn geometry(
    shape: ImageShape,
    format: Input<cl_image_format>,
    size: [usize; 3],
) -> Result<Geometry> {
    let format = format.read().ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let geometry = Geometry { shape, format: pixel_format(format)?, size };
    ensure(geometry.is_within_limits(), CL_INVALID_IMAGE_SIZE)?;
    Ok(geometry)
}

/// Tables 5.6 and 5.7.
fn pixel_format(format: cl_image_format) -> Result<ImageFormat> {
    let (order, data) = (format.image_channel_order, format.image_channel_data_type);
    let is_packed = matches!(data, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    match (ChannelOrder::from_code(order), ChannelType::from_code(data)) {
        (Some(order), Some(data)) if (ImageFormat { order, data }).is_valid() => {
            Ok(ImageFormat { order, data })
        }
        (None, Some(_)) if [CL_Rx, CL_RGx].contains(&order) => Err(CL_IMAGE_FORMAT_NOT_SUPPORTED),
        _ if is_packed && [CL_RGB, CL_RGBx].contains(&order) => Err(CL_IMAGE_FORMAT_NOT_SUPPORTED),
        _ => Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    }
}

fn format_words(format: ImageFormat) -> [u32; 2] {
    [format.order as u32, format.data as u32]
}

pub fn get_supported_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    room: u32,
    formats: Output<cl_image_format>,
    count: Output<u32>,
) -> Result {
    context.get()?;
    check_flags(flags)?;
    ensure(shape_of(image_type).is_some() && (room > 0 || formats.is_null()), CL_INVALID_VALUE)?;
    let with_order = |&order| ChannelType::ALL.iter().map(move |&data| ImageFormat { order, data });
    let supported = ChannelOrder::ALL.iter().flat_map(with_order).filter(|it| it.is_valid());
    count.write(supported.clone().count() as u32);
    formats.cast().write_all(supported.take(room as usize).map(format_words));
    Ok(())
}

pub fn get_info(image: Handle<Memory>, name: cl_image_info) -> Result<Info> {
    let memory = image.get()?;
    let image = memory.image.ok_or(CL_INVALID_MEM_OBJECT)?;
    if (CL_IMAGE_ARRAY_SIZE..=CL_IMAGE_NUM_SAMPLES).contains(&name) {
        query_since(V1_2)?;
    }
    let [width, rows, slices] = image.size;
    let [height, depth, array_size] = match image.shape {
        ImageShape::Image1d | ImageShape::Image1dBuffer => [0, 0, 0],
        ImageShape::Image1dArray => [0, 0, rows],
        ImageShape::Image2d => [rows, 0, 0],
        ImageShape::Image2dArray => [rows, 0, slices],
        ImageShape::Image3d => [rows, slices, 0],
    };
    let layout = memory.mapped_layout();
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list(&format_words(image.format)),
        CL_IMAGE_ELEMENT_SIZE => Info::size(image.format.pixel_bytes()),
        CL_IMAGE_ROW_PITCH => Info::size(layout.row_pitch),
        CL_IMAGE_SLICE_PITCH => Info::size(image.slice_pitch(layout).unwrap_or(0)),
        CL_IMAGE_WIDTH => Info::size(width),
        CL_IMAGE_HEIGHT => Info::size(height),
        CL_IMAGE_DEPTH => Info::size(depth),
        CL_IMAGE_ARRAY_SIZE => Info::size(array_size),
        CL_IMAGE_BUFFER => Info::optional_handle(memory.parent.as_ref()),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::uint(0),
        _ => return Err(CL_INVALID_VALUE),
    })
}
