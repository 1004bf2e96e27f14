//! The command processor: order, overlap and the time that transfers take.

use sim_core::{Command, CommandTimes, Error, Extent, QueueOptions, Region};

use crate::bench::{Bench, assert_near, card, int, pointer, timing};

const SPIN: &str = "kernel void spin(global float *data, uint n) {
    float x = data[get_global_id(0)];
    for (uint i = 0; i < n; i++) x = mad(x, x, 0.25f);
    data[get_global_id(0)] = x;
}";

fn write(bench: &mut Bench, bytes: u32) -> Command {
    let to = Region::linear(bench.zeros(bytes / 4).buffer, 0);
    Command::Write { to, extent: Extent::linear(bytes as usize) }
}

fn spin(bench: &mut Bench) -> Command {
    let data = pointer(bench.zeros(8192));
    bench.launch(SPIN, &[data, int(500)], 8192, 256)
}

fn times(bench: &mut Bench) -> Vec<CommandTimes> {
    bench.finish().iter().map(|completion| completion.times).collect()
}

fn overlap(a: CommandTimes, b: CommandTimes) -> bool {
    a.start_ps < b.end_ps && b.start_ps < a.end_ps
}

#[test]
fn transfers_run_at_the_links_rates() {
    let mut bench = Bench::new(&card("hd5870", &[]));
    let [from, to] = [(); 2].map(|()| Region::linear(bench.zeros(8 << 20).buffer, 0));
    let extent = Extent::linear(32 << 20);
    // AMD's OpenCL guide, revision 1.3f, table 4.3.
    for (command, gb_per_s) in [
        (Command::Write { to, extent }, 5.0),
        (Command::Read { from, extent, pinned: false }, 2.2),
        (Command::Read { from, extent, pinned: true }, 6.4),
        (Command::Copy { from, to, extent }, 45.0),
    ] {
        bench.gpu.submit(bench.queue, command, &[], 0).unwrap();
        let CommandTimes { start_ps, end_ps, .. } = times(&mut bench)[0];
        assert_near(extent.bytes() as f64 * 1000.0 / (end_ps - start_ps) as f64, gb_per_s, 2.0);
    }
}

#[test]
fn an_empty_launch_takes_225_microseconds_as_the_host_sees_it() {
    let mut bench = Bench::new(&card("hd5670", &[]));
    let launch = bench.launch("kernel void nothing() {}", &[], 64, 64);
    bench.gpu.submit(bench.queue, launch, &[], 0).unwrap();
    assert_near(times(&mut bench)[0].end_ps as f64 / 1e6, 225.0, 1.0);
}

#[test]
fn fills_and_copies_keep_to_their_rectangles() {
    let mut bench = Bench::new(&card("hd5450", &[]));
    let data = bench.buffer(0..16);
    let region = |word: usize| Region {
        buffer: data.buffer,
        offset: 4 * word,
        row_pitch: 16,
        slice_pitch: 0,
    };
    let extent = Extent { row_bytes: 8, rows: 2, slices: 1 };
    let fill = |word| Command::Fill { to: region(word), extent, pattern: vec![99, 0, 0, 0] };
    for command in [Command::Copy { from: region(0), to: region(10), extent }, fill(1)] {
        bench.gpu.submit(bench.queue, command, &[], 0).unwrap();
    }
    assert_eq!(bench.gpu.submit(bench.queue, fill(11), &[], 0), Err(Error::OutOfBounds));
    bench.finish();
    assert_eq!(bench.words(data), [0, 99, 99, 3, 4, 99, 99, 7, 8, 9, 0, 1, 12, 13, 4, 5]);
}

#[test]
fn a_transfer_overlaps_a_kernel_only_when_nothing_orders_them() {
    for (out_of_order, engines, waits, overlaps) in [
        (true, 1, false, true),
        (false, 1, false, false),
        (true, 0, false, false),
        (true, 1, true, false),
    ] {
        let mut bench = Bench::new(&card("hd5670", &[&format!("host.transfer_engines={engines}")]));
        let queue =
            bench.gpu.create_queue(QueueOptions { out_of_order, compute_units: None }).unwrap();
        let (kernel, transfer) = (spin(&mut bench), write(&mut bench, 1 << 20));
        let first = bench.gpu.submit(queue, kernel, &[], 0).unwrap();
        bench.gpu.submit(queue, transfer, &[first][..usize::from(waits)], 0).unwrap();
        let times = times(&mut bench);
        assert_eq!(overlap(times[0], times[1]), overlaps, "{times:?}");
    }
}

#[test]
fn a_marker_waits_for_earlier_commands_and_a_barrier_holds_back_later_ones() {
    for (fence, holds_back) in [(Command::Marker, false), (Command::Barrier, true)] {
        let mut bench = Bench::new(&card("hd5670", &[]));
        let queue = bench
            .gpu
            .create_queue(QueueOptions { out_of_order: true, compute_units: None })
            .unwrap();
        for command in [write(&mut bench, 4 << 20), fence, spin(&mut bench)] {
            bench.gpu.submit(queue, command, &[], 0).unwrap();
        }
        let times = times(&mut bench);
        assert_eq!(times[1].end_ps, times[0].end_ps);
        assert_eq!(times[2].start_ps >= times[0].end_ps, holds_back);
    }
}

#[test]
fn sub_devices_run_at_once_each_on_its_own_units() {
    let mut bench = Bench::new(&card("hd5670", &[]));
    for units in [0..1, 1..5, 0..5] {
        let queue = bench
            .gpu
            .create_queue(QueueOptions { out_of_order: false, compute_units: Some(units) });
        let kernel = spin(&mut bench);
        bench.gpu.submit(queue.unwrap(), kernel, &[], 0).unwrap();
    }
    let done = bench.finish();
    assert!(overlap(done[0].times, done[1].times));
    assert!(done[2].times.start_ps >= done[0].times.end_ps);
    let fixed = u64::from(bench.gpu.config().host.launch_cycles);
    let cycles =
        |index: usize| (timing(done[index].launch.as_ref().unwrap()).cycles - fixed) as f64;
    assert_near(cycles(0) / cycles(1), 4.0, 5.0);
}
