//! What the optimiser does to small kernels, and what it must leave alone.

use sim_isa::Target;

use crate::{Options, Source, Stage, emit_ir};

const PARAMETERS: &str = "global int *a, global int *b, global int *restrict own, int n";

fn compile(text: &str) -> Result<String, String> {
    let source = Source::new("test.cl", text);
    emit_ir(&source, &Options::default(), &Target::CYPRESS, Stage::Optimized)
        .map_err(|it| it.to_string())
}

/// Checks how often each word occurs in the optimised IR of a kernel with `body`.
#[track_caller]
fn assert_counts(body: &str, expected: &[(&str, usize)]) {
    let ir =
        compile(&format!("kernel void k({PARAMETERS}) {{ int i = get_global_id(0); {body} }}"))
            .unwrap();
    let counts: Vec<_> =
        expected.iter().map(|&(word, _)| (word, ir.matches(word).count())).collect();
    assert_eq!(counts, expected, "in\n{ir}");
}

#[track_caller]
fn assert_refused(text: &str, message: &str) {
    let problem = compile(text).unwrap_err();
    assert!(problem.contains(message), "{problem}");
}

#[test]
fn private_aggregates_go_to_registers_whatever_their_types() {
    let punned = "union { int4 v; uchar c[16]; } u; u.v = (int4)(n); u.c[5] = i; a[i] = u.v.y;";
    assert_counts(punned, &[(".private", 0)]);
    let unrolled = "int t[40]; for (int j = 0; j < 40; j++) t[j] = b[j]; \
        for (int *p = t; p < t + 40; p++) n ^= *p; a[i] = n;";
    assert_counts(unrolled, &[(".private", 0), ("branch", 0), ("load.global.b128", 10)]);
}

#[test]
fn only_small_arrays_are_indexed_through_selects() {
    assert_counts("int t[4] = {n, i, 7, 9}; a[i] = t[b[i]];", &[(".private", 0), ("cnde_int", 3)]);
    assert_counts(
        "int t[64]; t[b[0]] = 1; a[i] = t[b[i]];",
        &[("load.private", 1), ("store.private", 1)],
    );
}

#[test]
fn volatile_accesses_all_happen() {
    let body = "volatile int t = n; volatile global int *p = b; p[0] = 1; p[0] = t; p[1]; a[i] = p[0] + p[0];";
    assert_counts(
        body,
        &[("store.global.b32.volatile", 2), ("load.global.b32.volatile", 3), (".private", 2)],
    );
}

#[test]
fn a_load_is_repeated_only_after_a_store_that_may_alias() {
    assert_counts("a[i] = b[0]; a[n] = b[0];", &[("load", 2)]);
    assert_counts("own[i] = b[0]; own[n] = b[0];", &[("load", 1)]);
    assert_counts("a[i] = n; own[i] = a[i];", &[("load", 0)]);
}

#[test]
fn a_barrier_hides_nothing_that_others_wrote() {
    let body = "local int t[64]; t[i] = n; barrier(CLK_LOCAL_MEM_FENCE); a[i] = t[i];";
    assert_counts(body, &[("load.local", 1), ("barrier", 1)]);
}

#[test]
fn barriers_go_when_the_group_is_one_wavefront() {
    for (size, barriers) in [(64, 0), (65, 1)] {
        let text = format!(
            "__attribute__((reqd_work_group_size({size}, 1, 1))) kernel void k(local int *t) \
            {{ t[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); t[99] = t[0]; }}"
        );
        assert_eq!(compile(&text).unwrap().matches("barrier").count(), barriers);
    }
}

#[test]
fn neighbouring_accesses_merge() {
    assert_counts(
        "for (int j = 0; j < 4; j++) own[4 * i + j] = b[4 * i + j];",
        &[(".b128", 2), (".b32", 0)],
    );
    let bytes = "vstore4(vload4(i, (global uchar *)b).wzyx, i, (global uchar *)own);";
    assert_counts(bytes, &[(".b32", 2), (".u8", 0)]);
    let unaligned = "own[i] = as_int(vload4(0, (global uchar *)b + n));";
    assert_counts(unaligned, &[(".u8", 4)]);
}

#[test]
fn a_merged_load_stays_after_the_store_that_it_reads() {
    let body = "a[0] = n; a[1] = a[2]; b[0] = *(global uchar *)a;";
    let ir = compile(&format!("kernel void k({PARAMETERS}) {{ {body} }}")).unwrap();
    assert!(ir.find("store") < ir.rfind("load"), "{ir}");
}

#[test]
fn strided_addresses_take_one_add_each() {
    let rows = "int s = 0; for (int j = 0; j < 32; j++) s += b[(i + j) * n]; *a = s;";
    assert_counts(rows, &[("load", 32), ("mullo", 5)]);
    let stepped = "int s = 0; for (int j = 0; j < 32; j++, i += n) s += b[i]; *a = s;";
    assert_counts(stepped, &[("load", 32), ("lshl", 5)]);
}

#[test]
fn arithmetic_is_speculated_but_a_load_is_not() {
    assert_counts(
        "if (i > n && i < 99) a[i] = i * n; else a[i] = 3;",
        &[("branch", 0), ("store", 1)],
    );
    assert_counts("a[i] = i < n ? b[i] : 0;", &[("branch", 1)]);
}

#[test]
fn a_load_leaves_a_loop_only_if_it_was_sure_to_run() {
    let position_of_load = |body| {
        let ir = compile(&format!(
            "kernel void k({PARAMETERS}) {{ for (int j = 0; j < n; j++) {body} }}"
        ))
        .unwrap();
        ir.find("load").cmp(&ir.find("):\n"))
    };
    assert!(position_of_load("own[j] = b[n];").is_lt());
    assert!(position_of_load("a[j] = b[n];").is_gt());
    assert!(position_of_load("if (j == 77) own[j] = b[n];").is_gt());
}

#[test]
fn pragmas_steer_unrolling() {
    let with = |pragma, count| {
        format!("\n#pragma {pragma}\nfor (int j = 0; j < {count}; j++) own[j * n] = j;")
    };
    assert_counts(&with("unroll 1", "4"), &[("store", 1)]);
    assert_counts(&with("unroll", "200"), &[("store", 200), ("branch", 0)]);
    assert_counts(&with("unroll 5", "200"), &[("store", 5), ("branch", 1)]);
    // Four in the main loop, and one in the loop for the rest.
    assert_counts(&with("unroll 4", "i * 3"), &[("store", 5)]);
}

#[test]
fn constant_data_at_a_known_place_is_read_at_compile_time() {
    let text = "constant int table[] = {3, 1234, 5}; constant int *constant second = &table[1]; \
        kernel void k(global int *a) { *a = *second; }";
    let ir = compile(text).unwrap();
    assert!(ir.contains("1234") && !ir.contains("load"), "{ir}");
}

#[test]
fn accesses_are_tied_to_their_argument_when_it_is_certain() {
    assert_counts(
        "for (global int *p = b; p < b + n; p++) *p = 0;",
        &[("store.global.b32.argument1", 1)],
    );
    assert_counts("(i > n ? a : b)[i] = 0;", &[(".argument", 0)]);
    assert_counts("*(global int *)((size_t)a ^ n) = 0;", &[(".argument", 0)]);
}

#[test]
fn compound_operations_are_used() {
    assert_counts("a[i] = as_int(as_float(i) * 3.0f - as_float(n));", &[("muladd ", 1)]);
    assert_counts("a[0] = (n & 0xfff) * get_local_id(0);", &[("mul_uint24", 1), ("mullo", 0)]);
    assert_counts("uint x = n; a[0] = x << 7 | x >> 25;", &[("bit_align", 1)]);
    assert_counts("a[0] = *(global char *)b;", &[("load.global.i8", 1), ("bfe", 0)]);
}

#[test]
fn impossible_kernels_are_refused() {
    assert_refused(
        "kernel void k(global int *a) { int t[1 << 20]; t[*a] = 1; *a = t[a[1]]; }",
        "private variables",
    );
    assert_refused(
        "kernel void k(global int *a) { local int t[9000]; t[*a] = 1; }",
        "local variables",
    );
    let doubling =
        (1..40).map(|it| format!("int f{it}(int x) {{ return f{0}(f{0}(x)); }}\n", it - 1));
    let text = format!(
        "int f0(int x) {{ return x * x; }} {} kernel void k(global int *a) {{ *a = f39(*a); }}",
        doubling.collect::<String>()
    );
    assert_refused(&text, "once its calls are inlined");
    assert_refused(
        "int f(int x) { return x ? f(x - 1) : 0; } kernel void k(global int *a) { *a = f(*a); }",
        "recurs",
    );
}
