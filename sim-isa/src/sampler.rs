//! The bits of a sampler: the values of OpenCL C's `CLK_` constants.

/// Coordinates run from 0 to 1 across the image.
pub const NORMALIZED_COORDS: u32 = 0x1;

/// The bits that hold the addressing mode.
pub const ADDRESS_MASK: u32 = 0xe;
/// The kernel promises to stay inside the image.
pub const ADDRESS_NONE: u32 = 0x0;
/// Outside the image, the nearest edge pixel.
pub const ADDRESS_CLAMP_TO_EDGE: u32 = 0x2;
/// Outside the image, the border colour.
pub const ADDRESS_CLAMP: u32 = 0x4;
/// The image repeats.
pub const ADDRESS_REPEAT: u32 = 0x6;
/// The image repeats, mirrored each time.
pub const ADDRESS_MIRRORED_REPEAT: u32 = 0x8;

/// The nearest pixel.
pub const FILTER_NEAREST: u32 = 0x10;
/// A weighted mean of the pixels around the coordinates.
pub const FILTER_LINEAR: u32 = 0x20;

/// The value of the sampler constant that OpenCL C calls `name`.
pub fn constant(name: &str) -> Option<u32> {
    Some(match name {
        "CLK_NORMALIZED_COORDS_FALSE" => 0,
        "CLK_NORMALIZED_COORDS_TRUE" => NORMALIZED_COORDS,
        "CLK_ADDRESS_NONE" => ADDRESS_NONE,
        "CLK_ADDRESS_CLAMP_TO_EDGE" => ADDRESS_CLAMP_TO_EDGE,
        "CLK_ADDRESS_CLAMP" => ADDRESS_CLAMP,
        "CLK_ADDRESS_REPEAT" => ADDRESS_REPEAT,
        "CLK_ADDRESS_MIRRORED_REPEAT" => ADDRESS_MIRRORED_REPEAT,
        "CLK_FILTER_NEAREST" => FILTER_NEAREST,
        "CLK_FILTER_LINEAR" => FILTER_LINEAR,
        _ => return None,
    })
}
