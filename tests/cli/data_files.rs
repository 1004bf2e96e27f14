//! Buffers from and to NumPy, picture and raw files.

use image::{DynamicImage, GrayImage, Luma, Rgb, RgbImage};

use crate::sandbox::Sandbox;

/// A file in version 1.0 of NumPy's format.
fn npy(item: &str, is_fortran: bool, shape: &str, body: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{item}', 'fortran_order': {order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), body].concat()
}

fn bytes<T, const N: usize>(values: [T; 6], each: fn(T) -> [u8; N]) -> Vec<u8> {
    values.map(each).concat()
}

#[test]
fn arrays_of_any_type_order_and_layout_give_the_same_buffer() {
    let sandbox = Sandbox::new();
    for file in [
        npy("<f4", false, "(6,)", &bytes([1., 2., 3., 4., 5., 6.], f32::to_le_bytes)),
        npy(">f8", false, "(2, 3)", &bytes([1., 2., 3., 4., 5., 6.], f64::to_be_bytes)),
        npy("<i8", true, "(2, 3)", &bytes([1, 4, 2, 5, 3, 6], i64::to_le_bytes)),
        npy(">u2", true, "(3, 1, 2)", &bytes([1, 3, 5, 2, 4, 6], u16::to_be_bytes)),
        npy(
            "<f2",
            false,
            "(6,)",
            &bytes([0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600], u16::to_le_bytes),
        ),
        npy(">c8", false, "(3,)", &bytes([1., 2., 3., 4., 5., 6.], f32::to_be_bytes)),
        npy("|u1", false, "(6,)", &[1, 2, 3, 4, 5, 6]),
    ] {
        sandbox.write("données 1.NPY", file);
        for element in ["float", "float2"] {
            sandbox
                .ok(&format!("run copy.cl -D T={element} --arg 'in=données 1.NPY' --save out.raw"));
            assert_eq!(sandbox.floats("out.raw"), [1., 2., 3., 4., 5., 6.]);
        }
    }
}

#[test]
fn a_saved_array_has_the_shape_of_its_buffer_and_no_padding() {
    let sandbox = Sandbox::new();
    sandbox.ok("run copy.cl -D T=short3 --arg in=ramp:2 --save out.npy");
    let file = sandbox.read("out.npy");
    let (header, body) = file.split_at(file.len() - 12);
    let header = String::from_utf8_lossy(header).replace(' ', "");
    assert!(header.contains("'<i2'") && header.contains("(2,3"), "{header}");
    assert_eq!(body, bytes([0, 1, 2, 3, 4, 5], i16::to_le_bytes));
}

#[test]
fn data_that_does_not_fit_its_argument_is_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    let halves = bytes([1., 2.5, 3., 4., 5., 300.], f32::to_le_bytes);
    for (name, file, element, cause) in [
        ("a.npy", npy("<f4", false, "(6,)", &halves), "int", "2.5, at index 1, does not fit"),
        ("a.npy", npy("<i2", false, "(1,)", &[44, 1]), "uchar", "300 does not fit"),
        ("a.npy", npy("<f4", false, "(6,)", &halves), "float4", "do not divide 6"),
        ("a.npy", npy("<f4", false, "(4000000000, 4000000000)", &halves), "float", "ends before"),
        ("a.npy", npy("<U1", false, "(6,)", &halves), "float", "not numbers"),
        ("a.npy", npy("<f4", false, "(0,)", &[]), "float", "empty"),
        ("a.npy", b"1,2,3".to_vec(), "float", "not a NumPy array"),
        ("a.raw", vec![0; 6], "float", "6 bytes are not whole"),
        ("a.png", b"\x89PNG\r\n\x1a\n".to_vec(), "uchar4", "a.png cannot be used"),
        ("a.png", Vec::new(), "float8", "cannot hold a pixel"),
        ("a.csv", b"1,2,3".to_vec(), "float", "use .npy"),
    ] {
        sandbox.write(name, file);
        sandbox.fails(&format!("run copy.cl -D T={element} --arg in={name}"), 1, &[cause]);
    }
}

#[test]
fn grey_deep_and_bmp_pictures_give_the_same_pixels() {
    let sandbox = Sandbox::new();
    let grey = DynamicImage::from(GrayImage::from_fn(3, 2, |x, y| Luma([(100 * x + y) as u8])));
    for (name, picture) in [
        ("grey.png", grey.clone()),
        ("deep.png", grey.to_luma16().into()),
        ("colour.png", grey.to_rgba16().into()),
        ("palette.bmp", grey.clone()),
        ("colour.bmp", grey.to_rgb8().into()),
    ] {
        picture.save(sandbox.path(name)).unwrap();
        for (element, expected) in
            [("uint", grey.to_rgba8().into_raw()), ("uchar", grey.to_luma8().into_raw())]
        {
            sandbox.ok(&format!("run copy.cl -D T={element} --arg in={name} --save out.raw"));
            assert_eq!(sandbox.read("out.raw"), expected, "{name} as {element}");
        }
    }
}

#[test]
fn a_picture_comes_back_filtered_and_of_its_own_size() {
    let sandbox = Sandbox::new();
    let picture = RgbImage::from_fn(37, 21, |x, y| Rgb([x as u8 * 6, y as u8 * 12, 77]));
    picture.save(sandbox.path("photo.png")).unwrap();
    let saved = |name| image::open(sandbox.path(name)).unwrap().into_rgb8();

    sandbox.ok("run textbook.cl --kernel invert --arg in=photo.png --save negative.bmp");
    let mut negative = picture.clone();
    image::imageops::invert(&mut negative);
    assert_eq!(saved("negative.bmp"), negative);

    sandbox.ok("run copy.cl -D T=float4 --arg in=photo.png --save copy.png");
    assert_eq!(saved("copy.png"), picture);

    // The mean of a linear gradient is the gradient, away from the edges.
    sandbox.ok("run box_filter --arg input=photo.png --save blurred.png");
    let blurred = saved("blurred.png");
    assert_eq!((blurred.dimensions(), blurred[(18, 10)]), ((37, 21), picture[(18, 10)]));
    assert_ne!(blurred[(0, 0)], picture[(0, 0)]);
}
