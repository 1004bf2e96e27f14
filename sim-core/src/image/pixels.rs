//! One pixel in each lane: where it lies, and moving it between memory and colours.

use sim_isa::{ImageShape, Width};

use super::descriptor::Image;
use super::format::{ChannelType, ImageFormat};
use crate::lanes::{LANES, Mask, Row};

/// The side of a square tile, in pixels. Evergreen's thin micro-tiles are 8 by 8.
const TILE: u32 = 8;

/// The column, row and slice of a pixel in each lane.
pub(crate) struct Pixels(pub [Row; 3]);

impl Image {
    /// Which coordinate gives the column, the row and the slice.
    pub(super) fn axes(&self) -> [Option<usize>; 3] {
        match self.shape {
            ImageShape::Image1d | ImageShape::Image1dBuffer => [Some(0), None, None],
            ImageShape::Image1dArray => [Some(0), None, Some(1)],
            ImageShape::Image2d => [Some(0), Some(1), None],
            ImageShape::Image2dArray | ImageShape::Image3d => [Some(0), Some(1), Some(2)],
        }
    }
}

impl Pixels {
    /// The pixels at integer coordinates, as OpenCL orders them.
    #[inline(always)]
    pub fn at(image: &Image, coordinates: [&Row; 4]) -> Self {
        Self(image.axes().map(|axis| axis.map_or(Row::ZERO, |axis| *coordinates[axis])))
    }

    /// All ones in the lanes whose pixel is in the image.
    #[inline(always)]
    pub fn inside_row(&self, image: &Image) -> Row {
        let ([x, y, z], [width, height, slices]) = (&self.0, image.size);
        Row::from_fn(|lane| {
            u32::from((x[lane] < width) & (y[lane] < height) & (z[lane] < slices)).wrapping_neg()
        })
    }

    #[inline(always)]
    pub fn inside(&self, image: &Image) -> Mask {
        let inside = self.inside_row(image);
        (0..LANES).fold(0, |mask, lane| mask | Mask::from(inside[lane] & 1) << lane)
    }

    /// Byte offsets in the image's storage.
    #[inline(always)]
    pub fn offsets(&self, image: &Image) -> Row {
        let pitches = [image.format.pixel_bytes(), image.row_pitch, image.slice_pitch];
        let ([x, y, z], [pixel, row, slice]) = (&self.0, pitches.map(|pitch| pitch as u32));
        Row::from_fn(|lane| {
            let in_slice = x[lane].wrapping_mul(pixel).wrapping_add(y[lane].wrapping_mul(row));
            in_slice.wrapping_add(z[lane].wrapping_mul(slice))
        })
    }

    /// Byte offsets as caches and DRAM see them: tile by tile, and in Z order within a tile.
    #[inline(always)]
    pub fn tiled_offsets(&self, image: &Image) -> Row {
        if image.axes()[1].is_none() {
            return self.offsets(image);
        }
        let spread = |it: u32| it & 1 | (it & 2) << 1 | (it & 4) << 2;
        let [across, down, _] = image.size.map(|size| size.div_ceil(TILE));
        let ([x, y, z], pixel_bytes) = (&self.0, image.format.pixel_bytes() as u32);
        Row::from_fn(|lane| {
            let tile_row = z[lane].wrapping_mul(down).wrapping_add(y[lane] / TILE);
            let tile = tile_row.wrapping_mul(across).wrapping_add(x[lane] / TILE);
            let pixel = tile.wrapping_mul(TILE * TILE) | spread(x[lane]) | spread(y[lane]) << 1;
            pixel.wrapping_mul(pixel_bytes)
        })
    }

    /// The colour of each pixel. Outside the image it is the border colour.
    #[inline(always)]
    pub(super) fn colours(&self, image: &Image, storage: &[u8]) -> [Row; 4] {
        let ImageFormat { order, data } = image.format;
        let (inside, offsets) = (self.inside_row(image), self.offsets(image));
        let offsets = Row::from_fn(|lane| offsets[lane] & inside[lane]);
        let mut words = [Row::ZERO; 4];
        match image.format.pixel_bytes() {
            1 => gather::<1>(storage, &offsets, &mut words),
            2 => gather::<2>(storage, &offsets, &mut words),
            4 => gather::<4>(storage, &offsets, &mut words),
            8 => gather::<8>(storage, &offsets, &mut words),
            _ => gather::<16>(storage, &offsets, &mut words),
        }
        let mut colours = [Row::ZERO; 4];
        for (component, colour) in colours.iter_mut().enumerate() {
            if let Some(channel) = order.source_of(component) {
                let byte = channel * data.bytes();
                let (word, shift) = (&words[byte / 4], byte % 4 * 8);
                *colour = unpack(data, &Row::from_fn(|lane| (word[lane] & inside[lane]) >> shift));
            } else if component == 3 {
                *colour = Row::splat(if data.is_integer() { 1 } else { 1f32.to_bits() });
            }
        }
        colours
    }
}

#[inline(always)]
fn gather<const BYTES: usize>(storage: &[u8], offsets: &Row, words: &mut [Row; 4]) {
    for (lane, &offset) in offsets.iter().enumerate() {
        let mut pixel = [0; 16];
        pixel[..BYTES].copy_from_slice(&storage[offset as usize..][..BYTES]);
        for (row, word) in words.iter_mut().zip(pixel.as_chunks().0).take(BYTES.div_ceil(4)) {
            row[lane] = u32::from_le_bytes(*word);
        }
    }
}

/// Names the commonest types, so that their loops over lanes hold no `match`.
#[inline(always)]
fn unpack(data: ChannelType, raw: &Row) -> Row {
    match data {
        ChannelType::UnormInt8 => Row::from_fn(|lane| ChannelType::UnormInt8.unpack(raw[lane])),
        ChannelType::UnsignedInt8 => {
            Row::from_fn(|lane| ChannelType::UnsignedInt8.unpack(raw[lane]))
        }
        ChannelType::Float => Row::from_fn(|lane| ChannelType::Float.unpack(raw[lane])),
        _ => Row::from_fn(|lane| data.unpack(raw[lane])),
    }
}

impl ImageFormat {
    /// The store that writes one pixel.
    pub(crate) fn width(self) -> Width {
        match self.pixel_bytes() {
            1 => Width::U8,
            2 => Width::U16,
            4 => Width::B32,
            8 => Width::B64,
            _ => Width::B128,
        }
    }

    /// The words of that store, for a colour in each lane.
    #[inline(always)]
    pub(crate) fn pack_rows(self, colours: [&Row; 4]) -> [Row; 4] {
        let mut words = [Row::ZERO; 4];
        let used = u32::MAX >> (32 - 8 * self.data.bytes());
        for (channel, &component) in self.order.stored().iter().enumerate() {
            let byte = channel * self.data.bytes();
            for (word, &colour) in words[byte / 4].iter_mut().zip(colours[component].iter()) {
                *word |= (self.data.pack(colour) & used) << (byte % 4 * 8);
            }
        }
        words
    }
}
