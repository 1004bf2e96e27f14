//! Cards that offer an older OpenCL, and calls from a newer one.

use crate::client::*;
use crate::hosting::{host_program, hosted};

#[test]
fn an_older_card_says_so_and_refuses_newer_calls_by_name() {
    let program = host_program(|cl| {
        let (buffer, popcount) =
            (cl.buffer(&[0]), "kernel void k(global int *x) { *x = popcount(*x); }");
        let version = text(query!(clGetDeviceInfo(cl.device, CL_DEVICE_VERSION)));
        assert_eq!(text(query!(clGetPlatformInfo(cl.platform, CL_PLATFORM_VERSION))), version);
        let kernel = cl.adder(buffer, 1);
        let codes = [
            enqueue!(clEnqueueNDRangeKernel(cl.queue, kernel, 1, &0, &1, null())).err(),
            create!(clCreateUserEvent(cl.context)).err(),
            enqueue!(clEnqueueFillBuffer(cl.queue, buffer, pointer(&0), 4, 0, 4)).err(),
            query!(clGetDeviceInfo(cl.device, CL_DEVICE_PRINTF_BUFFER_SIZE)).err(),
            Some(build(cl.source(popcount), c"")),
        ];
        println!("offers {} {:?}", &version[..10], codes.map(|code| code.unwrap_or(0)));
    });
    let on = |version| program.run(&["--set", &format!("opencl.version=\"{version}\"")]);
    assert_eq!(on("1.2").printed("offers"), "OpenCL 1.2 [0, 0, 0, 0, 0]");
    assert_eq!(on("1.1").printed("offers"), "OpenCL 1.1 [0, 0, -59, -30, -11]");
    let oldest = on("1.0");
    assert_eq!(oldest.printed("offers"), "OpenCL 1.0 [-56, -59, -59, -30, -11]");
    assert!(oldest.stderr.contains("clCreateUserEvent needs OpenCL 1.1, and this card has 1.0"));
    assert!(oldest.stderr.contains("clEnqueueFillBuffer needs OpenCL 1.2"));
}

#[test]
fn calls_that_the_driver_lacks_fail_by_name() {
    let run = hosted(|cl| {
        let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0].as_ptr();
        assert!(
            create!(clCreateCommandQueueWithProperties(cl.context, cl.device, properties)).is_ok()
        );
        assert_eq!(create!(clCreatePipe(cl.context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
        assert_eq!(create!(clCreateFromGLBuffer(cl.context, 0, 1)), Err(CL_INVALID_OPERATION));
        assert!(call!(clSVMAlloc(cl.context, 0, 4, 0)).is_null());
    });
    for text in ["clCreatePipe needs OpenCL 2.0", "clCreateFromGLBuffer"] {
        assert!(run.stderr.contains(text), "{}", run.stderr);
    }
}

#[test]
fn deprecated_calls_still_work() {
    hosted(|cl| {
        let (mut old, mut marker, gate) = (0, null_mut(), cl.user_event());
        ok!(clSetCommandQueueProperty(
            cl.queue,
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
            CL_TRUE,
            &mut old
        ));
        assert_eq!(old, CL_QUEUE_PROFILING_ENABLE);
        let buffer = cl.buffer(&[0]);
        launch(cl.queue, cl.adder(buffer, 1), 1, &[gate]);
        assert_eq!(cl.read(buffer), [0]);
        ok!(clEnqueueWaitForEvents(cl.queue, 1, &gate));
        ok!(clEnqueueMarker(cl.queue, &mut marker));
        ok!(clEnqueueBarrier(cl.queue));
        assert_eq!(status(marker), CL_QUEUED);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(cl.read(buffer), [1]);
    });
}
