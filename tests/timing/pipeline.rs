//! Rates and latencies of single blocks, from assembly, so that the compiler plays no part.
//!
//! Each takes the difference between a long and a short kernel, which leaves out all fixed costs.

use sim_core::{Config, OccupancyLimit};

use crate::bench::{Bench, assert_near, card, pointer, timing};

/// The cycles that each further copy of `body` takes, with `wavefronts` on one compute unit.
fn cycles_each(
    config: &Config,
    prologue: &str,
    body: &str,
    copies: [usize; 2],
    wavefronts: u32,
) -> f64 {
    let items = wavefronts * config.compute_unit.wavefront_size;
    let [short, long] = copies.map(|copies| {
        // The loop's first round warms the caches, and is the same share of both kernels.
        let [once, thrice] = [1, 3].map(|rounds| {
            let source = format!(
                ".kernel k\n.argument global float* data\n.lds_bytes 16384\n{prologue}\nloop\n{}\
                 alu\nadd_int r9.x, r9.x, 1\nsete_int.pred _, pv.x, {rounds}\nbreak pred\nendloop",
                format!("{body}\n").repeat(copies),
            );
            let mut bench = Bench::new(config);
            let data = bench.zeros(1 << 16);
            bench.cycles(&source, &[pointer(data)], items, items)
        });
        (thrice - once) / 2.0
    });
    (long - short) / (copies[1] - copies[0]) as f64
}

const ADD: &str = "add r2.x, r2.x, 1.0";
const WORD_EACH: &str = "muladd_uint24 r0.x, r0.x, 4, $data";

#[test]
fn a_lone_wavefront_gets_half_the_alu_rate() {
    for name in ["hd5870", "hd5450"] {
        let config = card(name, &[]);
        assert_eq!(cycles_each(&config, "", ADD, [20, 120], 1), 8.0);
        assert_eq!(cycles_each(&config, "", ADD, [20, 120], 2), 8.0);
        assert_near(cycles_each(&config, "", ADD, [20, 120], 4), 16.0, 4.0);
    }
}

#[test]
fn a_clause_switch_takes_40_cycles() {
    let body = format!("alu\n{ADD}");
    assert_near(cycles_each(&card("hd5870", &[]), "", &body, [10, 50], 1), 8.0 + 40.0, 1.0);
}

#[test]
fn only_32_banks_gain_from_a_paired_read() {
    let prologue = "lshl_int r0.x, r0.x, 3\nadd_int r0.y, pv.x, 4";
    let body = "lds_read2 r0.x, r0.y\nadd r2.x, pop.a, pop.b";
    // Two wavefronts of two bundles take 16 cycles, and 128 words take 16 banks 8 cycles, not 4.
    assert_eq!(cycles_each(&card("hd5870", &[]), prologue, body, [10, 50], 2), 16.0);
    assert_near(cycles_each(&card("hd5670", &[]), prologue, body, [10, 50], 2), 24.0, 1.0);
}

#[test]
fn a_cached_fetch_holds_the_unit_16_cycles_whatever_its_width() {
    let config = card("hd5870", &[]);
    for (stride, to) in [(4, "x"), (16, "xyzw")] {
        let prologue = format!("muladd_uint24 r0.x, r0.x, {stride}, $data");
        let reads = (10..26).map(|register| format!("read.cached r{register}.{to}, $data[r0.x]\n"));
        let clause = format!("fetch\n{}", reads.collect::<String>());
        assert_near(cycles_each(&config, &prologue, &clause, [4, 12], 4), 4.0 * 16.0 * 16.0, 2.0);
    }
}

#[test]
fn a_read_is_quicker_from_the_l1_than_the_l2_than_dram() {
    let latency = |overrides: &[&str], read: &str| {
        let body =
            format!("fetch\n{read} r2.x, $data[r0.x]\nfetch\n{read} r2.x, $data[r0.x + 4096]");
        cycles_each(
            &card("hd5670", overrides),
            "muladd_uint24 r0.x, r0.x, 16, $data",
            &body,
            [4, 24],
            1,
        ) / 2.0
    };
    let l1 = latency(&[], "read.cached");
    let l2 = latency(&["l1.size_kib=1"], "read.cached");
    let dram = latency(&[], "read.fast");
    assert!(l1 < l2 && l2 < dram, "{l1} {l2} {dram}");
    assert!((300.0..600.0).contains(&dram), "{dram}");
}

#[test]
fn uncached_reads_share_lines_only_within_a_clause() {
    let lines = |between: &str| {
        let source = format!(
            ".kernel k\n.argument global float* data\n{WORD_EACH}\n\
             read r2.x, $data[r0.x]\n{between}\nread r2.y, $data[r0.x]"
        );
        let mut bench = Bench::new(&card("hd5870", &[]));
        let data = bench.zeros(64);
        bench.run(&source, &[pointer(data)], 64, 64).counters.uncached_lines
    };
    assert_eq!([lines(""), lines("fetch")], [4, 8]);
}

#[test]
fn the_dispatcher_keeps_to_each_limit() {
    for (directive, local, limit, wavefronts) in [
        (".gprs 4", 64, OccupancyLimit::WorkGroupSlots, 8),
        (".gprs 4", 256, OccupancyLimit::WavefrontSlots, 32),
        (".gprs 30", 256, OccupancyLimit::Registers, 8),
        (".gprs 62", 256, OccupancyLimit::Registers, 4),
        (".lds_bytes 10000", 128, OccupancyLimit::Lds, 6),
    ] {
        let source = format!(".kernel k\n{directive}\n{}", format!("{ADD}\n").repeat(120));
        let result = Bench::new(&card("hd5670", &[])).run(&source, &[], local * 600, local);
        assert_eq!(result.occupancy.limit, limit);
        let activity = &timing(&result).activity;
        let fullest =
            activity.iter().map(|sample| sample.wavefront_cycles / activity[0].end_cycle).max();
        assert!(
            (5 * wavefronts * 3 / 4..=5 * wavefronts).contains(&fullest.unwrap()),
            "{directive}: {fullest:?}"
        );
    }
}

#[test]
fn a_shader_engine_caps_the_wavefronts_of_its_units() {
    let source = format!(".kernel k\n{}", format!("{ADD}\n").repeat(120));
    let result = Bench::new(&card("hd5870", &[])).run(&source, &[], 1 << 18, 256);
    assert_eq!(result.occupancy.limit, OccupancyLimit::EngineWavefronts);
    assert_eq!(result.occupancy.wavefronts_per_unit, 24.8);
    assert!(timing(&result).wavefront_cycles <= 496 * timing(&result).cycles);
}

/// The GB/s of one channel when every work-group reads 256 bytes, `stride` from the last group's.
fn channel_rate(overrides: &[&str], stride: u32) -> f64 {
    // Enough wavefronts to hide the latency.
    let fixed = [
        "compute_unit.max_work_groups=32",
        "dram.channels=1",
        "dram.timings.refresh_ns=0",
        "dram.timings.refresh_interval_ns=1e9",
    ];
    let config = card("hd5670", &[&fixed, overrides].concat());
    let source = format!(
        ".kernel k\n.argument global float* data\n{WORD_EACH}\n\
         muladd_uint24 r0.x, r1.x, {stride}, pv.x\nread r2.x, $data[r0.x]"
    );
    let mut bench = Bench::new(&config);
    let data = [pointer(bench.zeros(3072 * stride / 4))];
    let [short, long] = [1024, 3072].map(|groups| bench.cycles(&source, &data, groups * 64, 64));
    2048.0 * 256.0 / (long - short) * 0.775
}

#[test]
fn a_stream_fills_the_dram_bus() {
    // 32 bits at 4 GT/s.
    assert_near(channel_rate(&[], 256), 16.0, 3.0);
}

#[test]
fn a_bank_opens_one_row_in_a_row_cycle() {
    // Each 256 bytes need a new row of the same bank: tRAS + tRP = 40 ns, or with slower
    // activation tRCD + seven 2 ns bursts + tRTP + tRP = 58 ns.
    assert_near(channel_rate(&[], 32 << 10), 256.0 / 40.0, 2.0);
    assert_near(
        channel_rate(&["dram.timings.activate_to_column_ns=30"], 32 << 10),
        256.0 / 58.0,
        2.0,
    );
}

#[test]
fn activates_keep_their_distance() {
    // Each 256 bytes need a new row of the next bank.
    let stride = (32 << 10) + 256;
    assert_near(
        channel_rate(&["dram.timings.activate_to_activate_ns=32"], stride),
        256.0 / 32.0,
        2.0,
    );
    assert_near(
        channel_rate(&["dram.timings.four_activate_window_ns=200"], stride),
        4.0 * 256.0 / 200.0,
        2.0,
    );
}

#[test]
fn refresh_takes_its_share_of_the_time() {
    // It also closes the rows, which costs tRP + tRCD.
    let refreshing = ["dram.timings.refresh_ns=226", "dram.timings.refresh_interval_ns=1000"];
    assert_near(channel_rate(&refreshing, 256), 16.0 * 0.75, 4.0);
}
