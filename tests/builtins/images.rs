//! Image reads, writes and queries, for every shape.

use sim_core::{ArgumentValue, ChannelOrder, ChannelType, Image, ImageFormat};
use sim_isa::ImageShape;

use crate::device::HD5450;
use crate::number::UINT;
use crate::samples::Column;

/// An image type, its width, height and slices, and the coordinates of pixel (x, y, z).
const SHAPES: [(&str, ImageShape, [usize; 3], &str); 6] = [
    ("image1d_t", ImageShape::Image1d, [5, 1, 1], "(int)(x)"),
    ("image1d_buffer_t", ImageShape::Image1dBuffer, [5, 1, 1], "(int)(x)"),
    ("image1d_array_t", ImageShape::Image1dArray, [5, 1, 2], "(int2)(x, z)"),
    ("image2d_t", ImageShape::Image2d, [5, 3, 1], "(int2)(x, y)"),
    ("image2d_array_t", ImageShape::Image2dArray, [5, 3, 2], "(int4)(x, y, z, 0)"),
    ("image3d_t", ImageShape::Image3d, [5, 3, 2], "(int4)(x, y, z, 0)"),
];

const COLOURS: [(&str, ChannelType); 3] = [
    ("f", ChannelType::Float),
    ("i", ChannelType::SignedInt32),
    ("ui", ChannelType::UnsignedInt32),
];

/// Runs `statement` for each pixel of two RGBA images. Gives the words of `out`, then of `in`.
fn run(shape: usize, data: ChannelType, statement: &str) -> [Vec<u64>; 2] {
    let (name, shape, size, place) = SHAPES[shape];
    let source = format!(
        "kernel void test(write_only {name} out, read_only {name} in) {{
            sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
            {};
        }}",
        statement.replace("AT", place).replace("REAL", &place.replace("int", "float"))
    );
    let words = 4 * size.iter().product::<usize>();
    let input: Vec<u64> = (0..words as u64).map(|word| 0x4000_0000 + word).collect();
    let buffers = [vec![0; words], input.clone()].map(|values| Column { of: UINT, values });
    let out = HD5450.run_as(&source, &buffers, [&size, &size], |storage| {
        ArgumentValue::Image(Image {
            storage,
            shape,
            format: ImageFormat { order: ChannelOrder::Rgba, data },
            size: size.map(|extent| extent as u32),
            row_pitch: 16 * size[0],
            slice_pitch: 16 * size[0] * size[1],
        })
    });
    [out, input]
}

#[test]
fn every_kind_of_read_copies_an_image() {
    for (shape, (name, kind, ..)) in SHAPES.into_iter().enumerate() {
        let reads = ["AT", "nearest, AT", "nearest, REAL + 0.25f"];
        for read in &reads[..if kind == ImageShape::Image1dBuffer { 1 } else { 3 }] {
            for (suffix, data) in COLOURS {
                let copy = format!("write_image{suffix}(out, AT, read_image{suffix}(in, {read}))");
                let [out, input] = run(shape, data, &copy);
                assert_eq!(out, input, "{name}: {copy}");
            }
        }
    }
}

#[test]
fn queries_describe_the_image() {
    let format = "get_image_channel_order(in) == CLK_RGBA, \
        get_image_channel_data_type(out) == CLK_SIGNED_INT32";
    for (shape, facts, expected) in [
        (1, format!("get_image_width(in), {format}, 0"), [5, 1, 1, 0]),
        (2, format!("get_image_array_size(in), {format}, 0"), [2, 1, 1, 0]),
        (3, format!("get_image_dim(out), {format}"), [5, 3, 1, 1]),
        (4, "get_image_dim(in), get_image_array_size(out), 0".into(), [5, 3, 2, 0]),
        (5, "get_image_dim(in)".into(), [5, 3, 2, 0]),
    ] {
        let statement = format!("write_imagei(out, AT, (int4)({facts}))");
        assert_eq!(run(shape, ChannelType::SignedInt32, &statement)[0][..4], expected, "{facts}");
    }
}
