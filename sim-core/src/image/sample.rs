//! Addressing and filtering, as the OpenCL 1.2 specification gives them in 8.2 and 8.4.

use sim_isa::{ImageShape, float_to_int, sampler};

use super::descriptor::Image;
use super::pixels::Pixels;
use crate::lanes::{LANES, Row};

/// The pixels that a sample takes along one axis, and the weight of the second.
#[derive(Default)]
struct Span {
    indices: [Row; 2],
    weight: Row,
    filtered: bool,
}

impl Image {
    /// The colour at each lane's coordinates. `touch` sees each set of pixels that is read.
    #[inline(always)]
    pub(crate) fn sample(
        &self,
        storage: &[u8],
        coordinates: [&Row; 4],
        float_coordinates: bool,
        sampler: u32,
        mut touch: impl FnMut(&Pixels),
    ) -> [Row; 4] {
        let filters = sampler & sampler::FILTER_LINEAR != 0 && !self.format.data.is_integer();
        let mut spans: [Span; 3] = Default::default();
        for (axis, coordinate) in self.axes().into_iter().enumerate() {
            let Some(coordinate) = coordinate.map(|it| coordinates[it]) else { continue };
            let (span, size) = (&mut spans[axis], self.size[axis] as i32);
            if axis == 2 && self.shape != ImageShape::Image3d {
                span.layer(coordinate, float_coordinates, size);
            } else if float_coordinates {
                span.between(coordinate, size, sampler, filters);
            } else {
                span.indices[0] = bound(coordinate, size, sampler);
            }
        }

        let filtered =
            (0..3).fold(0, |axes, axis| axes | usize::from(spans[axis].filtered) << axis);
        let mut sums = [Row::ZERO; 4];
        for corner in (0..8).filter(|corner| corner & !filtered == 0) {
            let pixels = Pixels([0, 1, 2].map(|axis| spans[axis].indices[corner >> axis & 1]));
            touch(&pixels);
            let colours = pixels.colours(self, storage);
            if filtered == 0 {
                return colours;
            }
            accumulate(&mut sums, &colours, &spans, corner);
        }
        sums
    }
}

#[inline(always)]
fn accumulate(sums: &mut [Row; 4], colours: &[Row; 4], spans: &[Span; 3], corner: usize) {
    let mut weights = [1f32; LANES];
    for (axis, span) in spans.iter().enumerate().filter(|(_, span)| span.filtered) {
        for (weight, &second) in weights.iter_mut().zip(span.weight.iter()) {
            let second = f32::from_bits(second);
            *weight *= if corner >> axis & 1 == 1 { second } else { 1.0 - second };
        }
    }
    for (sum, colour) in sums.iter_mut().zip(colours) {
        for lane in 0..LANES {
            let total = f32::from_bits(sum[lane]) + weights[lane] * f32::from_bits(colour[lane]);
            sum[lane] = if total.is_nan() { sim_isa::CANONICAL_NAN } else { total.to_bits() };
        }
    }
}

/// Keeps indices in the image, unless the sampler asks for the border colour outside it.
#[inline(always)]
fn bound(indices: &Row, size: i32, sampler: u32) -> Row {
    let (least, most) = match sampler & sampler::ADDRESS_MASK {
        sampler::ADDRESS_CLAMP => (-1, size),
        _ => (0, size - 1),
    };
    Row::from_fn(|lane| (indices[lane] as i32).max(least).min(most) as u32)
}

#[inline(always)]
fn map_floats(row: &Row, function: impl Fn(f32) -> f32) -> Row {
    Row::from_fn(|lane| function(f32::from_bits(row[lane])).to_bits())
}

impl Span {
    /// Picks an image of an array.
    #[inline(always)]
    fn layer(&mut self, coordinate: &Row, is_float: bool, size: i32) {
        let rounded =
            |lane: usize| float_to_int(f32::from_bits(coordinate[lane]).round_ties_even());
        let layers = if is_float { Row::from_fn(rounded) } else { *coordinate };
        self.indices[0] = bound(&layers, size, sampler::ADDRESS_CLAMP_TO_EDGE);
    }

    #[inline(always)]
    fn between(&mut self, coordinate: &Row, size: i32, sampler: u32, filters: bool) {
        let (mode, extent) = (sampler & sampler::ADDRESS_MASK, size as f32);
        let in_pixels = match mode {
            _ if sampler & sampler::NORMALIZED_COORDS == 0 => *coordinate,
            sampler::ADDRESS_REPEAT => map_floats(coordinate, |s| (s - s.floor()) * extent),
            sampler::ADDRESS_MIRRORED_REPEAT => {
                map_floats(coordinate, |s| (s - 2.0 * (0.5 * s).round_ties_even()).abs() * extent)
            }
            _ => map_floats(coordinate, |s| s * extent),
        };
        let in_pixels = if filters { map_floats(&in_pixels, |u| u - 0.5) } else { in_pixels };
        let first = Row::from_fn(|lane| float_to_int(f32::from_bits(in_pixels[lane]).floor()));
        self.indices[0] = wrap_and_bound(&first, size, sampler);
        if filters {
            let second = Row::from_fn(|lane| (first[lane] as i32).saturating_add(1) as u32);
            self.indices[1] = wrap_and_bound(&second, size, sampler);
            self.weight = map_floats(&in_pixels, |u| u - u.floor());
            self.filtered = true;
        }
    }
}

#[inline(always)]
fn wrap_and_bound(indices: &Row, size: i32, sampler: u32) -> Row {
    if sampler & sampler::ADDRESS_MASK != sampler::ADDRESS_REPEAT {
        return bound(indices, size, sampler);
    }
    let wrapped = Row::from_fn(|lane| match indices[lane] as i32 {
        index if index < 0 => (index + size) as u32,
        index if index >= size => (index - size) as u32,
        index => index as u32,
    });
    bound(&wrapped, size, sampler)
}
