//! The effects that every GPU course teaches, at their right size, from OpenCL C.

use sim_core::{ArgumentValue, OccupancyLimit};

use crate::bench::{Bench, assert_near, card, int, pointer, timing};

/// 512 dependent multiply-adds on `TYPE`.
fn chain(type_name: &str) -> String {
    format!(
        "#define TWO x = mad(y, x, y); y = mad(x, y, x);
         #define FOUR(a) a a a a
         kernel void chain(global {type_name} *data) {{
             {type_name} x = data[0], y = data[1] + get_local_id(0);
             FOUR(FOUR(FOUR(FOUR(TWO))))
             data[2 + get_global_id(0)] = y;
         }}"
    )
}

fn share_of_peak(name: &str, type_name: &str, width: u32) -> f64 {
    let config = card(name, &[]);
    let items = 128 * 128 * config.gpu.compute_units;
    let mut bench = Bench::new(&config);
    let data = bench.zeros((items + 2) * width);
    let cycles = bench.cycles(&chain(type_name), &[pointer(data)], items, 128);
    let gflops = 2.0 * 512.0 * f64::from(width * items) / cycles * config.gpu.clock_mhz / 1000.0;
    gflops / config.peaks().single_gflops
}

#[test]
fn a_dependent_float_chain_reaches_a_fifth_of_peak() {
    assert_near(share_of_peak("hd5670", "float", 1), 0.2, 3.0);
    assert_near(share_of_peak("hd5450", "float", 1), 0.2, 3.0);
}

#[test]
fn a_dependent_float4_chain_reaches_four_fifths_of_peak() {
    assert_near(share_of_peak("hd5670", "float4", 4), 0.8, 3.0);
}

/// Each work-item writes the LDS once and reads it 128 times, `stride` words from its neighbour.
const STRIDED_LDS: &str = "
    kernel void strided(global uint *out, uint stride) {
        local uint words[4096];
        local volatile uint *mine = words + get_local_id(0) * stride;
        uint at = *mine = 0;
        for (int i = 0; i < 128; i++) at = mine[at];
        out[get_global_id(0)] = at;
    }";

#[test]
fn lds_conflicts_cost_the_worst_banks_cycles() {
    // 64 work-items in two windows of 32. A bundle's own 4 cycles hide the first 4.
    for (name, stride, bank_cycles) in [
        ("hd5870", 0, 2),
        ("hd5870", 1, 2),
        ("hd5870", 2, 4),
        ("hd5870", 3, 2),
        ("hd5870", 8, 16),
        ("hd5870", 32, 64),
        ("hd5670", 1, 4),
        ("hd5670", 2, 8),
        ("hd5670", 16, 64),
    ] {
        let mut bench = Bench::new(&card(name, &[]));
        let out = bench.zeros(64);
        let result = bench.run(STRIDED_LDS, &[pointer(out), int(stride)], 64, 64);
        assert_eq!(result.counters.lds_reads, 128);
        let stall = 129 * u64::saturating_sub(bank_cycles, 4);
        assert_eq!(timing(&result).cycles_by_cause.lds_conflict, stall, "{name}, stride {stride}");
    }
}

#[test]
fn a_divergent_branch_costs_both_its_sides() {
    let source = "
        kernel void branch(global float *data, uint shift) {
            float x = data[get_global_id(0)];
            if (get_global_id(0) >> shift & 1) for (int i = 0; i < 512; i++) x = mad(x, x, 0.25f);
            else for (int i = 0; i < 512; i++) x = mad(x, -x, 0.5f);
            data[get_global_id(0)] = x;
        }";
    let mut bench = Bench::new(&card("hd5670", &[]));
    let data = pointer(bench.zeros(1 << 16));
    let [by_wavefront, by_lane] =
        [6, 0].map(|shift| bench.cycles(source, &[data.clone(), int(shift)], 1 << 16, 256));
    assert_near(by_lane / by_wavefront, 2.0, 5.0);
}

#[test]
fn uncoalesced_reads_pay_for_whole_lines() {
    let source = "
        kernel void gather(global const float *in, global float *out, uint stride) {
            float sum = 0;
            for (uint i = 0; i < 8; i++) sum += in[(i * get_global_size(0) + get_global_id(0)) * stride];
            if (sum != 0) *out = sum;
        }";
    let config = card("hd5670", &[]);
    let mut bench = Bench::new(&config);
    let (items, out) = (1 << 16, pointer(bench.zeros(1)));
    let input = pointer(bench.zeros(items * 8 * 16));
    let [dense, sparse] = [1, 16]
        .map(|stride| bench.cycles(source, &[input.clone(), out.clone(), int(stride)], items, 256));
    // A 64-byte line holds 16 floats, and the dense read nearly fills the 64 GB/s bus.
    assert_near(sparse / dense, 16.0, 12.0);
    let gb_per_s = f64::from(items * 8 * 4) / dense * config.gpu.clock_mhz / 1000.0;
    assert!((52.0..64.0).contains(&gb_per_s), "{gb_per_s}");
}

#[test]
fn low_occupancy_exposes_memory_latency() {
    let source = "
        kernel void chase(global const uint *next, global uint *out, local uint *unused) {
            uint at = get_group_id(0) * 16;
            for (int i = 0; i < 32; i++) at += next[at];
            out[get_global_id(0)] = at;
        }";
    let mut bench = Bench::new(&card("hd5670", &[]));
    let (next, out) = (pointer(bench.zeros(160 * 16)), pointer(bench.zeros(160 * 64)));
    let [one, four] = [32 << 10, 8 << 10].map(|lds_bytes| {
        let arguments = [next.clone(), out.clone(), ArgumentValue::Local(lds_bytes)];
        let result = bench.run(source, &arguments, 160 * 64, 64);
        assert_eq!(result.occupancy.limit, OccupancyLimit::Lds);
        assert_eq!(result.occupancy.groups_per_unit, (32 << 10) / lds_bytes);
        bench.cycles(source, &arguments, 160 * 64, 64)
    });
    assert_near(one / four, 4.0, 10.0);
    // Five units take 32 groups each, of 32 reads. AMD's guide gives 300 to 600 cycles for one.
    assert!((300.0..600.0).contains(&(one / 32.0 / 32.0)), "{one}");
}
