//! Images and samplers.

use crate::client::*;
use crate::hosting::hosted;

const WORDS: cl_image_format =
    cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };

fn description(image_type: u32, [image_width, image_height, slices]: [usize; 3]) -> cl_image_desc {
    let (image_depth, image_array_size) = (slices, slices);
    let rest = unsafe { std::mem::zeroed() };
    cl_image_desc { image_type, image_width, image_height, image_depth, image_array_size, ..rest }
}

fn image(cl: &Cl, description: cl_image_desc, pixels: &[i32]) -> Result<Handle, cl_int> {
    let pixels = pointer(pixels).cast_mut();
    create!(clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, &WORDS, &description, pixels))
}

#[test]
fn kernels_read_every_kind_of_image() {
    hosted(|cl| {
        let pixels = Vec::from_iter(100..124);
        for (image_type, name, coordinates, index) in [
            (CL_MEM_OBJECT_IMAGE1D, "1d", "3", 3),
            (CL_MEM_OBJECT_IMAGE1D_ARRAY, "1d_array", "(int2)(3, 1)", 7),
            (CL_MEM_OBJECT_IMAGE2D, "2d", "(int2)(1, 2)", 9),
            (CL_MEM_OBJECT_IMAGE2D_ARRAY, "2d_array", "(int4)(1, 2, 1, 0)", 21),
            (CL_MEM_OBJECT_IMAGE3D, "3d", "(int4)(2, 0, 1, 0)", 14),
        ] {
            let kernel = cl.kernel(&format!(
                "kernel void get(image{name}_t image, global int *out) {{
                    *out = read_imagei(image, {coordinates}).x;
                }}"
            ));
            let out = cl.buffer(&[0]);
            set(kernel, 0, image(cl, description(image_type, [4, 3, 2]), &pixels).unwrap());
            set(kernel, 1, out);
            launch(cl.queue, kernel, 1, &[]);
            assert_eq!(cl.read(out), [pixels[index]], "{name}");
        }
    });
}

#[test]
fn a_sampler_from_the_host_sets_the_addressing() {
    hosted(|cl| {
        let kernel = cl.kernel(
            "kernel void get(image1d_t image, sampler_t sampler, global int *out) {
                *out = read_imagei(image, sampler, 1.125f).x;
            }",
        );
        let (line, out) = (description(CL_MEM_OBJECT_IMAGE1D, [4, 0, 0]), cl.buffer(&[0]));
        set(kernel, 0, image(cl, line, &[1, 2, 3, 4]).unwrap());
        set(kernel, 2, out);
        for (mode, pixel) in
            [(CL_ADDRESS_REPEAT, 1), (CL_ADDRESS_CLAMP_TO_EDGE, 4), (CL_ADDRESS_CLAMP, 0)]
        {
            let sampler = create!(clCreateSampler(cl.context, CL_TRUE, mode, CL_FILTER_NEAREST));
            set(kernel, 1, sampler.unwrap());
            launch(cl.queue, kernel, 1, &[]);
            assert_eq!(cl.read(out), [pixel]);
        }
    });
}

#[test]
fn pitches_fills_and_copies_place_each_pixel() {
    hosted(|cl| {
        let padded =
            cl_image_desc { image_row_pitch: 12, ..description(CL_MEM_OBJECT_IMAGE2D, [2, 2, 0]) };
        let (square, out) = (image(cl, padded, &[1, 2, -1, 3, 4]).unwrap(), cl.buffer(&[0; 5]));
        let (origin, whole, column) = ([0; 3].as_ptr(), [2, 2, 1].as_ptr(), [1, 2, 1].as_ptr());
        let fill = |origin| {
            enqueue!(clEnqueueFillImage(cl.queue, square, pointer(&[9; 4]), origin, column))
        };
        assert_eq!(fill([2, 0, 0].as_ptr()), Err(CL_INVALID_VALUE));
        fill([1, 0, 0].as_ptr()).unwrap();
        enqueue!(clEnqueueCopyImageToBuffer(cl.queue, square, out, origin, whole, 4)).unwrap();
        assert_eq!(cl.read(out), [0, 1, 9, 3, 9]);
    });
}

#[test]
fn an_image_on_a_buffer_shares_its_bytes() {
    hosted(|cl| {
        let buffer = cl.buffer(&[1, 2, 3]);
        let on_buffer = |width| {
            let line = cl_image_desc {
                buffer,
                ..description(CL_MEM_OBJECT_IMAGE1D_BUFFER, [width, 0, 0])
            };
            create!(clCreateImage(cl.context, 0, &WORDS, &line, null_mut()))
        };
        assert_eq!(on_buffer(4), Err(CL_INVALID_IMAGE_SIZE));
        let (line, origin, size) = (on_buffer(3).unwrap(), [1, 0, 0].as_ptr(), [1; 3].as_ptr());
        enqueue!(clEnqueueWriteImage(cl.queue, line, CL_TRUE, origin, size, 0, 0, pointer(&8)))
            .unwrap();
        assert_eq!(cl.read(buffer), [1, 8, 3]);
    });
}
