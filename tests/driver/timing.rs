//! Simulated time, as a program's own timers see it.

use std::ops::Range;
use std::time::Duration;

use crate::client::*;
use crate::hosting::{host_program, hosted};

/// Keeps the ALUs busy, so that its time falls with the number of compute units.
fn busy_kernel(cl: &Cl) -> Handle {
    let kernel = cl.kernel(
        "kernel void busy(global float *out) {
            float x = get_global_id(0);
            for (int i = 0; i < 500; i++) x = x * 0.5f + 1.0f;
            if (x < 0.0f) *out = x;
        }",
    );
    set(kernel, 0, cl.buffer(&[0]));
    kernel
}

const BUSY_ITEMS: usize = 256 * 80;

fn length(span: Range<u64>) -> f64 {
    (span.end - span.start) as f64
}

fn overlap(first: Range<u64>, second: Range<u64>) -> bool {
    first.start < second.end && second.start < first.end
}

#[test]
fn profiling_shows_the_cycles_that_the_report_gives() {
    let program = host_program(|cl| {
        let event = launch(cl.queue, busy_kernel(cl), BUSY_ITEMS, &[]);
        println!("nanoseconds {}", length(span(event)));
    });
    let flags = ["--set", "host.launch_cycles=0"];
    let nanoseconds: f64 = program.run(&flags).printed("nanoseconds").parse().unwrap();
    let cycles = program.results(&flags)["launches"][0]["cycles"].as_f64().unwrap();
    assert!((cycles / 0.775 - nanoseconds).abs() < 2.0, "{cycles} {nanoseconds}");
}

#[test]
fn times_depend_on_neither_the_hosts_speed_nor_its_threads() {
    let program = host_program(|cl| {
        let kernel = busy_kernel(cl);
        let ends = [0, 1, 2].map(|_| {
            let event = launch(cl.queue, kernel, 2048, &[]);
            ok!(clFlush(cl.queue));
            std::thread::sleep(Duration::from_millis(u64::from(std::process::id() % 2) * 30));
            while status(event) != CL_COMPLETE {}
            span(event).end
        });
        println!("ends {ends:?}");
    });
    let runs = ["1", "2", "3"].map(|threads| program.run(&["--threads", threads]));
    assert!(runs.iter().all(|run| run.printed("ends") == runs[0].printed("ends")));
}

#[test]
fn a_transfer_overlaps_a_kernel_only_with_a_transfer_engine() {
    let program = host_program(|cl| {
        let (words, other_queue) = (vec![0; 1 << 18], cl.new_queue(cl.device, 0));
        let (buffer, from) = (cl.buffer(&words), pointer(&words[..]));
        let kernel = launch(cl.queue, busy_kernel(cl), BUSY_ITEMS, &[]);
        let write = enqueue!(clEnqueueWriteBuffer(other_queue, buffer, CL_FALSE, 0, 1 << 20, from));
        let (kernel, write) = (span(kernel), span(write.unwrap()));
        // 1 MiB at 5 GB/s, and 5 microseconds to set up.
        assert!((length(write.clone()) - 214_715.0).abs() < 2.0, "{write:?}");
        println!("overlap {}", overlap(kernel, write));
    });
    assert_eq!(program.run(&[]).printed("overlap "), "true");
    assert_eq!(program.run(&["--set", "host.transfer_engines=0"]).printed("overlap "), "false");
}

#[test]
fn sub_devices_run_side_by_side_each_on_its_own_units() {
    hosted(|cl| {
        let mut parts = [null_mut(); 2];
        let divide = |counts: [isize; 2], parts| {
            let properties = [CL_DEVICE_PARTITION_BY_COUNTS, counts[0], counts[1], 0, 0];
            call!(clCreateSubDevices(cl.device, properties.as_ptr(), 2, parts, null_mut()))
        };
        assert_eq!(divide([2, 4], null_mut()), CL_INVALID_DEVICE_PARTITION_COUNT);
        assert_eq!(divide([1, 4], parts.as_mut_ptr()), CL_SUCCESS);
        let kernel = busy_kernel(cl);
        let events = parts.map(|part| launch(cl.new_queue(part, 0), kernel, BUSY_ITEMS, &[]));
        let [one_unit, four_units] = events.map(span);
        assert!(overlap(one_unit.clone(), four_units.clone()));
        let ratio = length(one_unit) / length(four_units);
        assert!((3.7..=4.1).contains(&ratio), "{ratio}");
    });
}

#[test]
fn the_fission_and_migration_extensions_are_reached_by_name() {
    hosted(|cl| {
        let function = |name: &std::ffi::CStr| {
            call!(clGetExtensionFunctionAddressForPlatform(cl.platform, name.as_ptr()))
        };
        let (divide, migrate) = unsafe {
            use std::mem::transmute;
            (
                transmute::<Handle, clCreateSubDevicesEXT_t>(function(c"clCreateSubDevicesEXT")),
                transmute::<Handle, clEnqueueMigrateMemObjectEXT_t>(function(
                    c"clEnqueueMigrateMemObjectEXT",
                )),
            )
        };
        let (properties, mut parts, mut count) =
            ([CL_DEVICE_PARTITION_EQUALLY_EXT, 2, 0], [null_mut(); 5], 0);
        let code = unsafe {
            divide.unwrap()(cl.device, properties.as_ptr(), 5, parts.as_mut_ptr(), &mut count)
        };
        assert_eq!((code, count), (CL_SUCCESS, 2));
        assert_eq!(value::<u32>(query!(clGetDeviceInfo(parts[1], CL_DEVICE_MAX_COMPUTE_UNITS))), 2);

        let (queue, buffer, mut event) = (cl.new_queue(parts[1], 0), cl.buffer(&[6]), null_mut());
        assert_eq!(
            unsafe { migrate.unwrap()(queue, 1, &buffer, 0, 0, null(), &mut event) },
            CL_SUCCESS
        );
        assert_eq!((status(event), cl.read(buffer)), (CL_COMPLETE, vec![6]));
    });
}
