//! What the OpenCL driver costs its host: `cargo bench --bench driver`.
//!
//! It runs itself under `clsim exec`, as the driver's tests do. Times are the program's CPU time.

// A client of a C interface.
#![allow(unsafe_code)]

#[macro_use]
#[allow(dead_code)]
#[path = "../tests/driver/client.rs"]
mod client;

use std::process::Command;

use client::*;
use rustix::time::{ClockId, clock_gettime};

const LAUNCHES: u32 = 1_000_000;

fn main() {
    if std::env::var_os(sim_host::driver::SETTINGS_VARIABLE).is_some() {
        return measure(&Cl::open());
    }
    for flags in [&["--config=hd5870"][..], &["--config=hd5870", "--functional"]] {
        println!("{}", flags.join(" "));
        let mut clsim = Command::new(env!("CARGO_BIN_EXE_clsim"));
        clsim.args(["exec", "--quiet"]).args(flags).arg(std::env::current_exe().unwrap());
        assert!(clsim.status().unwrap().success());
    }
}

fn measure(cl: &Cl) {
    let buffer = cl.buffer(&[0; 64]);
    let kernel = cl.adder(buffer, 1);
    let enqueue = || ok!(clReleaseEvent(launch(cl.queue, kernel, 64, &[])));
    report("a launch of 64 work-items", LAUNCHES, enqueue);
    report("the same with clFinish", LAUNCHES, || {
        enqueue();
        ok!(clFinish(cl.queue));
    });
    assert_eq!(cl.read(buffer), [2 * LAUNCHES as i32; 64]);
    report("building its kernel", 1000, || ok!(clReleaseKernel(cl.kernel(ADD))));
}

fn report(what: &str, count: u32, step: impl Fn()) {
    let microseconds = || {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec as f64 * 1e6 + time.tv_nsec as f64 / 1e3
    };
    let start = microseconds();
    (0..count).for_each(|_| step());
    let each = (microseconds() - start) / f64::from(count);
    println!("  {what:28}{each:8.1} us; {} KiB resident after {count}", resident_kib());
}
