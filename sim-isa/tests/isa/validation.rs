//! Each rule of a whole program. `!` marks the line that the error must point to.

use sim_isa::*;

const HEADER: &str = "\
.kernel k
.argument global int* buffer
.argument local int* shared
.argument read_only image2d_t picture
.argument write_only image2d_t canvas
";

fn with_header(body: &str) -> Result<Program, diagnostic::Diagnostic> {
    assemble(&format!("{HEADER}{}", body.replace(" / ", "\n")))
}

/// Checks bodies whose lines are separated by ` / `. Without a mark, the kernel is to blame.
fn assert_refused(cases: &[(&str, &str)]) {
    for (body, rule) in cases {
        let marked = body.split(" / ").position(|line| line.starts_with('!'));
        let error = with_header(&body.replace('!', "")).expect_err(body);
        assert!(error.message.contains(rule), "{error}");
        let line = marked.map_or(1, |index| HEADER.lines().count() + index + 1);
        assert_eq!(error.place.as_ref().unwrap().line, line, "{error}");
    }
}

#[test]
fn control_flow_nests() {
    assert_refused(&[
        ("!else", "`else` has no `if`"),
        ("if / else / !else / endif", "`else` has no `if`"),
        ("if / loop / !endif / endloop", "`endif` has no `if`"),
        ("loop / if / !endloop / endif", "`endloop` has no `loop`"),
        ("loop / endloop / if / !break / endif", "inside a loop"),
        ("!continue", "inside a loop"),
        ("!loop / if / endif", "never closed"),
        ("!if pred / endif", "must directly follow"),
        ("sete _, 0, 0 / !if pred / endif", "must directly follow"),
        ("sete.pred _, 0, 0 / loop / !break pred / endloop", "must directly follow"),
        ("sete.pred _, 0, 0 / alu / mov _, 0 / !if pred / endif", "must directly follow"),
        ("!alu / loop / endloop", "cannot be empty"),
        ("!fetch", "cannot be empty"),
    ]);
    with_header(&("loop / if / ".repeat(10_000) + &"endif / endloop / ".repeat(10_000))).unwrap();
}

#[test]
fn operands_exist_when_they_are_read() {
    assert_refused(&[
        (".gprs 2 / !mov r0.x, r2.x", "r2 is beyond"),
        (".gprs 2 / !mov r2.x, 0", "r2 is beyond"),
        ("mov t0.x, 0 / !mov r0.x, t0.y", "read before"),
        ("!mov t0.x, 0 | mov r0.y, t0.x", "read before"),
        ("mov t0.x, 0 / alu / !mov r0.x, t0.x", "read before"),
        ("mov r0.x, 0 / !mov r0.x, pv.y", "no result in slot Y"),
        ("mov r0.x, 0 / mov r0.y, 0 / !mov r0.x, pv.x", "no result in slot X"),
        ("sqrt r0.x, 0 / alu / !mov r0.x, ps", "no result in slot T"),
        ("lds_write 0, 0 / !mov r0.x, pv.x", "no result in slot X"),
        ("!lds_read 0 | mov r0.y, pop.a", "queue A is empty"),
        ("lds_read 0 / !mov r0.x, pop.b", "queue B is empty"),
        ("lds_read 0 / add r0.x, pop.a, pop.a / !mov r0.x, pop.a", "queue A is empty"),
        ("!lds_read2 0, 4 / mov r0.x, pop.a", "left in an LDS queue"),
        ("!mov r0.x, c0[30]", "only 30 launch constants"),
        (".constant_buffer $buffer / !mov r0.x, c2[0]", "no constant buffer 2"),
    ]);
}

#[test]
fn operations_are_ones_that_the_target_has() {
    assert_refused(&[
        ("!add_int r0.x, -r0.x, 1", "sign modifier"),
        ("!fract_64 r0.xy, abs(r0.x), r0.y", "sign modifier"),
        ("!lds_write 0, -r0.x", "sign modifier"),
        ("!add.pred r0.x, 0, 0", "only a comparison"),
        (".target fp64=false / !fract_64 r0.xy, r0.xy", "no `fract_64`"),
        (".target fma=false / !fma r0.x, 0, 0, 0", "no `fma`"),
        ("!lds_add.b64 0, 0, 0", "no 64-bit atomics"),
        ("!lds_read.b64 0", "at most one word"),
        ("!lds_write.i8 0, 0", "unsigned width"),
        ("barrier / !mov r0.x, 0", "last bundle"),
    ]);
}

#[test]
fn clauses_have_limits() {
    let lines =
        |count| String::from_iter((0..count).map(|it| format!("mov _, c1[{}] / ", 64 * it)));
    let slots = "mov _, 7 / ".repeat(64);
    let constants = format!(".constant_buffer $buffer / {}", lines(4));
    let writes = "write scratch[0], r0.x / ".repeat(16);
    for full in [&slots, &constants, &writes] {
        with_header(full).unwrap();
    }
    assert_refused(&[
        (&format!("{slots}!mov _, 0"), "at most 128 slots"),
        (&format!("{constants}!mov _, c0[0]"), "at most 4 lines"),
        (&format!("!{writes}write scratch[0], r0.x"), "at most 16"),
    ]);
}

#[test]
fn memory_instructions_suit_their_path_and_resource() {
    assert_refused(&[
        ("!read r0.x, global[4]", "needs an address"),
        ("!read r0.x, global[r0.x + 65536]", "at most 65535"),
        ("!write global[r0.x + 4], r0.x", "at most 0"),
        ("!write.cached global[r0.x], r0.x", "only reads"),
        ("!write.u16.fast global[r0.x], r0.x", "less than a word"),
        ("!write.i8 scratch[0], r0.x", "unsigned"),
        ("!atomic_add.fast _, global[r0.x], r0.x", "complete path"),
        ("!atomic_add _, scratch[0], r0.x", "global memory"),
        ("!atomic_add.u8 _, global[r0.x], r0.x", "32 or 64 bits"),
        ("!atomic_add.b64 _, global[r0.x], r0.xy", "no 64-bit atomics"),
        ("!atomic_add _, global[r0.x + 4], r0.x", "at most 0"),
        ("!read r0.x, $shared[r0.x]", "not a buffer"),
        ("!read r0.x, printf[r0.x]", "no printf buffer"),
        ("!read_image r0.x, $canvas[r0.xy]", "that the kernel reads"),
        ("!write_image $picture[r0.xy], r0.x", "that the kernel writes"),
        ("!read_image r0.x, $picture[r0.xy], $buffer", "not a sampler"),
        ("!read_image r0.x, $picture[r0.xy], 0x1a", "not a sampler"),
    ]);
}

#[test]
fn memory_results_arrive_when_the_clause_ends() {
    assert_refused(&[
        ("read r1.x, global[r0.x] / !read r2.x, global[r1.x]", "before the end of the clause"),
        ("read r1.x, global[r0.x] / !read r1.yx, global[r0.x]", "before the end of the clause"),
        ("read r1.x, scratch[0] / !read_image r2.x, $picture[r1.yx]", "before the end"),
        ("atomic_or r1.x, global[r0.x], r0.y / !write scratch[0], r1.x", "before the end"),
        ("!read r1.xx, global[r0.x]", "same channel"),
        ("!read.b32 r1.xy, global[r0.x]", "only 1 words"),
        ("!atomic_add r1.xy, global[r0.x], r0.x", "only 1 words"),
        ("mov t0.x, 0 / !write scratch[0], t0.x", "clause temporaries"),
        (".gprs 1 / !read r1._, scratch[0]", "r1 is beyond"),
    ]);
    with_header("read r0.x, global[r0.x] / read r0.y, global[r0.y]").unwrap();
}

#[test]
fn metadata_is_consistent() {
    assert_refused(&[
        (".gprs 125", "at most 124 registers"),
        (".target allocatable_gprs=8 / .gprs 9", "at most 8 registers"),
        (".dimensions 4", "at most 3"),
        (".required_group_size 4, 0, 1", "cannot be 0"),
        (".scratch_bytes 262145", "scratch has at most"),
        (".scratch_bytes 4 / .spill_bytes 8", "spills exceed"),
        (".lds_bytes 0x40000000", "too large to address"),
        (".lds_bytes 16 / .local tile, 8, 12", "`tile` is outside"),
        (".argument int n word=15", "`n` overlaps"),
        (".argument int n word=29", "`n` overlaps"),
        (".argument long n word=65535", "`n` ends beyond"),
        (".argument {bytes=6 alignment=3} s", "power of two"),
        (".argument {bytes=6 alignment=2, int2 at 0} s", "beyond its size"),
        (".argument {bytes=8 alignment=4, int at 0, char at 3} s", "overlap"),
        (".data \"abcde\" / .relocation 2", "outside the constant data"),
        (".constant_buffer $picture", "not a buffer"),
        (".constant_buffer printf", "not constant"),
        (".printf \"%d\", int5", "5 components"),
        ("!barrier @1:1:1", "in file 1"),
        ("!.kernel \"\"", "needs a name"),
        ("!.target wavefront_size=48", "16, 32 or 64"),
        ("!.target slots=6", "1 to 5"),
    ]);
}

#[test]
fn an_error_names_kernel_and_instruction() {
    let valid = with_header("wait_stores / mov r0.x, 0 / mov r3.x, 0").unwrap();
    let message = |change: fn(&mut Program)| {
        let mut program = valid.clone();
        change(&mut program);
        program.validate().unwrap_err().to_string()
    };
    let beyond = "kernel `k`, instruction 1.1: r3 is beyond the kernel's 3 registers";
    assert_eq!(message(|program| program.kernels[0].gprs = 3), beyond);
    let twice = message(|program| program.kernels.push(program.kernels[0].clone()));
    assert_eq!(twice, "kernel `k`: two kernels have this name");
    let empty = message(|it| it.kernels[0].code[0].control = Control::Alu(vec![Bundle::default()]));
    assert_eq!(empty, "kernel `k`, instruction 0.0: a bundle cannot be empty");
    let unknown = message(|it| it.kernels[0].constant_buffers.push(Resource::Argument(4)));
    assert_eq!(unknown, "kernel `k`: the kernel has no argument 4");
}
