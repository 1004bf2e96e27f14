//! The driver never takes its host down.

use crate::client::*;
use crate::events::wait_until;
use crate::hosting::{host_program, hosted};

#[test]
fn wrong_and_stale_handles_get_their_error_codes() {
    hosted(|cl| {
        let (stale, kernel) = (cl.buffer(&[0]), cl.kernel(ADD));
        set(kernel, 0, stale);
        set(kernel, 1, 1);
        ok!(clReleaseMemObject(stale));
        let newer = cl.buffer(&[0]);
        assert_eq!(enqueue!(clEnqueueTask(cl.queue, kernel)), Err(CL_INVALID_KERNEL_ARGS));
        for wrong in [stale, cl.platform, 0x1234 as Handle] {
            assert_eq!(call!(clReleaseMemObject(wrong)), CL_INVALID_MEM_OBJECT);
            assert_eq!(call!(clSetKernelArg(kernel, 0, 8, pointer(&wrong))), CL_INVALID_MEM_OBJECT);
            assert_eq!(call!(clRetainContext(wrong)), CL_INVALID_CONTEXT);
            assert_eq!(call!(clReleaseDevice(wrong)), CL_INVALID_DEVICE);
            assert_eq!(call!(clFinish(wrong)), CL_INVALID_COMMAND_QUEUE);
            assert_eq!(call!(clWaitForEvents(1, &wrong)), CL_INVALID_EVENT);
            assert_eq!(build(wrong, c""), CL_INVALID_PROGRAM);
            assert_eq!(enqueue!(clEnqueueTask(cl.queue, wrong)), Err(CL_INVALID_KERNEL));
            let marker = enqueue!(clEnqueueMarkerWithWaitList(cl.queue), &[wrong]);
            assert_eq!(marker, Err(CL_INVALID_EVENT_WAIT_LIST));
        }
        assert_eq!(cl.read(newer), [0]);
    });
}

#[test]
fn a_released_object_lives_while_another_needs_it() {
    hosted(|cl| {
        let kernel = cl.kernel(ADD);
        let program = value::<usize>(query!(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM))) as Handle;
        assert_eq!(call!(clReleaseProgram(program)), CL_INVALID_PROGRAM);
        assert_eq!(text(query!(clGetProgramInfo(program, CL_PROGRAM_SOURCE))), ADD);
        ok!(clReleaseKernel(kernel));
        assert_eq!(call!(clRetainProgram(program)), CL_INVALID_PROGRAM);
    });
}

#[test]
fn a_stray_access_is_reported_and_the_program_goes_on() {
    let run = hosted(|cl| {
        let (small, neighbour) = (cl.buffer(&[0; 4]), cl.buffer(&[0; 4096]));
        launch(cl.queue, cl.adder(small, 1), 4096, &[]);
        assert_eq!((cl.read(small), cl.read(neighbour)), (vec![1; 4], vec![0; 4096]));
        wait_until(|| REPORTS.lock().unwrap().concat().contains("`data`"));
    });
    assert!(run.stderr.contains("program1.cl:1:"), "{}", run.stderr);
}

#[test]
fn a_launch_that_is_stopped_fails_its_event_and_no_other() {
    let program = host_program(|cl| {
        let (buffer, spin) = (
            cl.buffer(&[0]),
            cl.kernel("kernel void k(volatile global int *x) { for (;;) ++*x; }"),
        );
        set(spin, 0, buffer);
        assert_eq!(status(launch(cl.queue, spin, 1, &[])), CL_OUT_OF_RESOURCES);
        assert_eq!(status(launch(cl.queue, cl.adder(buffer, 1), 1, &[])), CL_COMPLETE);
    });
    assert!(program.run(&["--max-cycles", "100000"]).stderr.contains("--max-cycles"));
}

#[test]
fn eight_threads_share_a_context_and_a_queue() {
    hosted(|cl| {
        let work = |amount| {
            let (buffer, own_queue) = (cl.buffer(&[0; 64]), cl.new_queue(cl.device, 0));
            let kernel = cl.adder(buffer, amount);
            for _ in 0..100 {
                let gate = cl.user_event();
                let first = launch(cl.queue, kernel, 64, &[gate]);
                let second = launch(own_queue, kernel, 64, &[first]);
                ok!(clRetainContext(cl.context));
                ok!(clSetUserEventStatus(gate, CL_COMPLETE));
                ok!(clFinish(own_queue));
                [gate, first, second].into_iter().for_each(|event| ok!(clReleaseEvent(event)));
                ok!(clReleaseContext(cl.context));
            }
            assert_eq!(cl.read(buffer), [200 * amount; 64]);
        };
        std::thread::scope(|scope| {
            (1..=8).for_each(|amount| drop(scope.spawn(move || work(amount))))
        });
    });
}

#[test]
fn many_launches_without_a_wait_take_no_more_memory() {
    hosted(|cl| {
        let buffer = cl.buffer(&[0]);
        let kernel = cl.adder(buffer, 1);
        let launches =
            |count| (0..count).for_each(|_| ok!(clReleaseEvent(launch(cl.queue, kernel, 1, &[]))));
        launches(10_000);
        let before = resident_kib();
        launches(100_000);
        // The handles in quarantine take under 2 MiB.
        assert!(resident_kib() < before + 3072, "{before} KiB grew to {}", resident_kib());
        assert_eq!(cl.read(buffer), [110_000]);
    });
}

#[test]
fn the_hosts_rounding_mode_changes_no_result_and_is_kept() {
    unsafe extern "C" {
        fn fesetround(mode: i32) -> i32;
        fn fegetround() -> i32;
    }
    const FE_TOWARDZERO: i32 = if cfg!(target_arch = "aarch64") { 0xc0_0000 } else { 0xc00 };
    hosted(|cl| {
        assert_eq!(unsafe { fesetround(FE_TOWARDZERO) }, 0);
        let kernel = cl.kernel("kernel void k(global float *x) { *x += 0x1.8p-24f; }");
        let one = cl.buffer(&[0x3f80_0000]);
        set(kernel, 0, one);
        launch(cl.queue, kernel, 1, &[]);
        assert_eq!(cl.read(one), [0x3f80_0001]);
        assert_eq!(unsafe { fegetround() }, FE_TOWARDZERO);
    });
}
