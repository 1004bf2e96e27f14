//! Functions that touch memory or tell a work-item where it is.

use crate::device::{Card, HD5450, HD5870, WIDTHS, suffix};
use crate::number::{Type, UINT, USHORT, integers, numbers};
use crate::samples::Column;

const GROUP: usize = 64;

fn ramp(of: Type, length: usize) -> Column {
    Column { of, values: (1..=length).map(|value| of.nearest(value as f64)).collect() }
}

fn zeros(of: Type, length: usize) -> Column {
    Column { of, values: vec![0; length] }
}

#[test]
fn vectors_load_and_store_at_any_element_and_touch_nothing_else() {
    for (of, &width) in numbers().flat_map(|of| WIDTHS[1..].iter().map(move |width| (of, width))) {
        let source = format!(
            "typedef {name} T;
            kernel void test(global T *out, constant T *in) {{
                local T shared[3 * {width}];
                T own[3 * {width}];
                vstore{width}(vload{width}(1, in + 1), 1, shared + 1);
                vstore{width}(vload{width}(1, shared + 1), 1, own + 1);
                vstore{width}(vload{width}(1, own + 1), 1, out + 1);
            }}",
            name = of.name
        );
        let input = ramp(of, 3 * width);
        let mut expected = vec![0; 3 * width];
        expected[width + 1..=2 * width].copy_from_slice(&input.values[width + 1..=2 * width]);
        let out = HD5870.run(&source, &[zeros(of, 3 * width), input], &[1], &[1]);
        assert_eq!(out, expected, "{source}");
    }
}

#[test]
fn aligned_halves_step_over_three_components_as_four() {
    let source = "kernel void test(global half *out, global const half *in) {
        vstorea_half3(vload_half3(1, in), 0, out);
        vstore_half3(vloada_half3(1, in), 2, out);
        vstorea_half3(vloada_half3(0, in), 3, out);
    }";
    let of = USHORT;
    let out = HD5450.run(source, &[zeros(of, 16), ramp(of, 8)], &[1], &[1]);
    assert_eq!(out, [4, 5, 6, 0, 0, 0, 5, 6, 7, 0, 0, 0, 1, 2, 3, 0]);
}

#[test]
fn a_work_group_shares_out_asynchronous_copies() {
    const COUNT: usize = 100;
    for (of, width) in numbers().zip(WIDTHS.into_iter().cycle()) {
        let source = format!(
            "typedef {}{} T;
            kernel void test(global T *out, global const T *in) {{
                local T shared[{COUNT}];
                prefetch(in, {COUNT});
                event_t copied = async_work_group_strided_copy(shared, in, {COUNT}, 2, 0);
                wait_group_events(1, &copied);
                copied = async_work_group_copy(out, shared, {COUNT}, 0);
                wait_group_events(1, &copied);
            }}",
            of.name,
            suffix(width)
        );
        let stored = width.next_power_of_two();
        let input = ramp(of, 2 * COUNT * stored);
        let expected = input.values.chunks(stored).step_by(2).collect::<Vec<_>>().concat();
        let out = HD5870.run(&source, &[zeros(of, COUNT * stored), input], &[8, 3, 3], &[8, 3, 3]);
        assert_eq!(out, expected, "{source}");
    }
}

#[test]
fn work_items_know_their_place() {
    let source = "kernel void test(global uint *out) {
        size_t item = get_global_id(0) + 6 * get_global_id(1);
        for (uint d = 0; d < 4; d++) {
            uint8 facts = (uint8)(get_work_dim(), get_global_size(d), get_local_size(d),
                get_num_groups(d), get_global_offset(d), get_global_id(d), get_local_id(d),
                get_group_id(d));
            vstore8(facts, 4 * item + d, out);
        }
    }";
    let facts = |id: u64, global: u64, local: u64| {
        [2, global, local, global / local, 0, id, id % local, id / local]
    };
    let unused = facts(0, 1, 1);
    let expected =
        (0..24).flat_map(|item| [facts(item % 6, 6, 3), facts(item / 6, 4, 2), unused, unused]);
    let out = HD5450.run(source, &[zeros(UINT, 24 * 32)], &[6, 4], &[3, 2]);
    assert_eq!(out, expected.flatten().collect::<Vec<_>>());
}

/// Gives the new value from the old one and a work-item's operand.
type Update = fn(i128, i128) -> i128;

/// Whatever the order, each work-item's update starts from the result of another's. So the old
/// values and the final one are, as a set, the first value and the new ones.
fn check_atomic(card: Card, of: Type, space: &str, call: &str, update: Update) {
    const FIRST: i128 = 5;
    let source = format!(
        "typedef {} T;
        kernel void test(global T *out, global const T *in, global T *global_cell) {{
            local T local_cell[1];
            volatile {space} T *p = {space}_cell;
            size_t i = get_global_id(0);
            T v = in[i];
            if (i == 0) *p = {FIRST};
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            out[i] = {call};
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            if (i == 0) out[{GROUP}] = *p;
        }}",
        of.name
    );
    let operands: Vec<u64> =
        (1..=GROUP as i128).map(|i| of.wrap(i * 0x1234_5678_9abc_def1)).collect();
    let buffers = [zeros(of, GROUP + 1), Column { of, values: operands.clone() }, zeros(of, 1)];
    let mut seen = card.run(&source, &buffers, &[GROUP], &[GROUP]);
    let updated = |(&old, &operand)| of.wrap(update(of.integer(old), of.integer(operand)));
    let mut made: Vec<u64> =
        seen.iter().zip(&operands).map(updated).chain([of.wrap(FIRST)]).collect();
    seen.sort_unstable();
    made.sort_unstable();
    assert_eq!(seen, made, "{source}");
}

#[test]
fn atomics_form_one_chain_of_updates() {
    let table: [(&str, Update); 11] = [
        ("add(p, v)", |old, v| old + v),
        ("sub(p, v)", |old, v| old - v),
        ("inc(p)", |old, _| old + 1),
        ("dec(p)", |old, _| old - 1),
        ("min(p, v)", i128::min),
        ("max(p, v)", i128::max),
        ("and(p, v)", |old, v| old & v),
        ("or(p, v)", |old, v| old | v),
        ("xor(p, v)", |old, v| old ^ v),
        ("xchg(p, v)", |_, v| v),
        ("cmpxchg(p, (T)5, v)", |old, v| if old == 5 { v } else { old }),
    ];
    let wide = Card { int64_atomics: true, ..HD5870 };
    for (call, update) in table {
        for (of, space) in integers().flat_map(|of| [(of, "global"), (of, "local")]) {
            match of.bits {
                32 => ["atomic", "atom"].into_iter().for_each(|prefix| {
                    check_atomic(HD5450, of, space, &format!("{prefix}_{call}"), update);
                }),
                64 => check_atomic(wide, of, space, &format!("atom_{call}"), update),
                _ => {}
            }
        }
    }
}
