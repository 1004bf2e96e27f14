//! The geometry of images. On the card, an image's rows and slices are packed.

use opencl_sys::*;
use sim_core::{BufferRange, Extent, Image, ImageFormat};
use sim_isa::ImageShape;

use super::block::Layout;

/// The widest 1D or 2D image and the tallest 2D one, as AMD's driver reported for these cards.
pub const MAX_2D_PIXELS: usize = 16_384;
/// The longest side of a 3D image, likewise.
pub const MAX_3D_PIXELS: usize = 2048;
/// The most images in an array: the least that OpenCL 1.2 allows.
pub const MAX_ARRAY_SIZE: usize = 2048;
/// The widest image on a buffer: the least that OpenCL 1.2 allows.
pub const MAX_BUFFER_PIXELS: usize = 65_536;

const SHAPES: [(cl_mem_object_type, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::Image1d),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::Image1dArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::Image2d),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::Image2dArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::Image3d),
];

pub fn shape_of(object_type: cl_mem_object_type) -> Option<ImageShape> {
    SHAPES.into_iter().find(|it| it.0 == object_type).map(|it| it.1)
}

#[derive(Clone, Copy)]
pub struct Geometry {
    pub shape: ImageShape,
    pub format: ImageFormat,
    /// As the API's origins and regions count: the images of a 1D array are rows.
    pub size: [usize; 3],
}

impl Geometry {
    pub fn object_type(&self) -> cl_mem_object_type {
        SHAPES.into_iter().find(|it| it.1 == self.shape).map_or(0, |it| it.0)
    }

    pub fn is_within_limits(&self) -> bool {
        let limits = match self.shape {
            ImageShape::Image1dBuffer => [MAX_BUFFER_PIXELS, 1, 1],
            ImageShape::Image1dArray => [MAX_2D_PIXELS, MAX_ARRAY_SIZE, 1],
            ImageShape::Image3d => [MAX_3D_PIXELS; 3],
            _ => [MAX_2D_PIXELS, MAX_2D_PIXELS, MAX_ARRAY_SIZE],
        };
        std::iter::zip(self.size, limits).all(|(size, limit)| (1..=limit).contains(&size))
    }

    /// The bytes of a region that lies inside the image.
    pub fn extent(&self, [width, rows, slices]: [usize; 3]) -> Extent {
        Extent { row_bytes: width * self.format.pixel_bytes(), rows, slices }
    }

    pub fn layout(&self) -> Layout {
        Layout::packed(0, self.extent(self.size))
    }

    /// The slice pitch that the API reports for the image laid out as `layout`, if it has slices.
    pub fn slice_pitch(&self, layout: Layout) -> Option<usize> {
        match self.shape {
            ImageShape::Image1dArray => Some(layout.row_pitch),
            ImageShape::Image2dArray | ImageShape::Image3d => Some(layout.slice_pitch),
            _ => None,
        }
    }

    /// The image as a kernel's argument.
    pub fn on_card(&self, storage: BufferRange) -> Image {
        let layout = self.layout();
        let mut size = self.size.map(|pixels| pixels as u32);
        if self.shape == ImageShape::Image1dArray {
            size.swap(1, 2);
        }
        let slice_pitch = self.slice_pitch(layout).unwrap_or(layout.slice_pitch);
        let (shape, format) = (self.shape, self.format);
        Image { storage, shape, format, size, row_pitch: layout.row_pitch, slice_pitch }
    }
}
