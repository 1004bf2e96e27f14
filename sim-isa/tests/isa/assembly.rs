//! What the assembler makes of text, and how it reports mistakes.

use proptest::prelude::*;
use sim_isa::*;

use crate::{EVERYTHING, seeded};

fn kernel(body: &str) -> Kernel {
    let text = format!(".kernel k\n.argument global float* data\n{body}");
    assemble(&text).unwrap_or_else(|error| panic!("{error}")).kernels.remove(0)
}

fn first_bundle(body: &str) -> Vec<AluInstruction> {
    kernel(body).bundles().next().unwrap().instructions.clone()
}

fn listing(body: &str) -> Vec<String> {
    kernel(body).listing().into_iter().map(|line| line.text).collect()
}

#[test]
fn an_operation_is_read_field_by_field() {
    let source = |operand, absolute, negate| Source { operand, absolute, negate };
    let expected = AluInstruction {
        operation: Operation::Alu(AluOp::MulAdd),
        slot: Slot::Z,
        sources: FromIterator::from_iter([
            source(Operand::Register(Register::new(7, Channel::W)), true, true),
            source(Operand::Literal(0xc020_0000), false, false),
            source(Operand::Constant { buffer: 0, word: 5 }, false, true),
        ]),
        destinations: [Some(Register::new(125, Channel::Z)), None],
        sets_predicate: false,
        position: Position { file: 0, line: 3, column: 3 },
    };
    assert_eq!(first_bundle("  muladd t1.z, -abs(r7.w), -2.5, -local_size.y ; why"), [expected]);
}

#[test]
fn a_fetch_is_read_field_by_field() {
    let access = Access {
        space: Space::Global { resource: Some(Resource::Argument(0)), path: Path::Cached },
        address: Some(Register::new(0, Channel::Y)),
        offset: 16,
        width: Width::B96,
    };
    let expected = Fetch {
        source: FetchSource::Memory(access),
        destination: Vector {
            index: 2,
            channels: [Some(Channel::W), None, Some(Channel::X), None],
        },
        position: Position { file: 0, line: 9, column: 4 },
    };
    let code = kernel("read.cached r2.w_x, $data[r0.y + 0x10] @9:4").code;
    assert_eq!(code[0].control, Control::Fetch(vec![expected]));
}

#[test]
fn metadata_has_defaults() {
    let kernel =
        kernel(".argument double3 v\n.argument image2d_t i\n.argument int n\nmov r5.x, $n");
    let arguments = Vec::from_iter(kernel.arguments.iter().map(|it| (&*it.type_name, it.word)));
    assert_eq!(arguments, [("float*", 16), ("double3", 17), ("image2d_t", 25), ("int", 31)]);
    assert_eq!((kernel.gprs, kernel.dimensions, kernel.lds_bytes), (6, 1, 0));
}

#[test]
fn slots_are_chosen_when_none_is_named() {
    let slots = |body| Vec::from_iter(first_bundle(body).iter().map(|it| it.slot));
    assert_eq!(slots("mov r0.y, 0 | mov r1.y, 1\n| lds_write 0, 0"), [Slot::Y, Slot::T, Slot::X]);
    assert_eq!(slots("sqrt r0.y, 0"), [Slot::T]);
    assert_eq!(slots(".target slots=4\nsqrt r0.y, 0"), [Slot::Y]);
    assert_eq!(slots("mov r0.y, 0 | add_64 _, _, r1.xy, r1.xy")[1], Slot::Z);
}

#[test]
fn clauses_start_where_the_kind_changes_or_a_header_says() {
    let body = "mov r0.x, $data\nsete_int.pred _, pv.x, 70000\nif pred\nread r0.yz, $data[r0.x]\n\
                fetch\nread r0.w, scratch[4]\nwrite.u8 global[r0.x], r0.y\nendif";
    let expected = [
        "alu",
        "    x: mov r0.x, $data",
        "    x: sete_int.pred _, pv.x, 0x11170",
        "if pred",
        "  fetch",
        "      read.b64.fast r0.yz, $data[r0.x]",
        "  fetch",
        "      read.b32 r0.w, scratch[4]",
        "  store",
        "      write.u8.complete global[r0.x], r0.y",
        "endif",
    ];
    assert_eq!(listing(body), expected);
}

#[test]
fn a_text_is_its_own_source_unless_it_names_one() {
    let text = ".kernel k\n\n  barrier";
    let program = assemble(text).unwrap();
    assert_eq!(program.files[0].text, text);
    assert_eq!(program.kernels[0].listing()[1].position, Position { file: 0, line: 3, column: 3 });
    let bare = assemble(&format!("{text}\n.no_source")).unwrap();
    assert_eq!((bare.files.len(), bare.kernels[0].code[0].position), (0, Position::default()));
    for program in [program, bare, assemble(EVERYTHING).unwrap()] {
        assert_eq!(assemble(&program.to_string()), Ok(program));
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", EVERYTHING.trim_end().replace('\n', "\t\r\n"));
    assert_eq!(assemble(&saved).unwrap(), assemble(EVERYTHING).unwrap());
}

#[test]
fn a_mistake_gets_line_caret_and_suggestion() {
    let expected = "\
error: expected an instruction, found `mulad`
 --> assembly:2:6
  |
2 |   x: mulad r0.x, 1, 2, 3
  |      ^^^^^
  |
  = help: did you mean `muladd`?";
    assert_eq!(assemble(".kernel k\n  x: mulad r0.x, 1, 2, 3").unwrap_err().to_string(), expected);
}

#[test]
fn mistakes_are_named() {
    for (line, hint) in [
        ("add r0.x, 1", "1 destination and 2 source words"),
        ("mov r124.x, 1", "r0 to r123"),
        ("mov r0.q, 1", "x, y, z, w and _"),
        ("mov r0.x, 4294967296", "too large"),
        ("mov r0.x, -2147483649", "too large"),
        ("mov r0.x, 1e60", "a 32-bit number"),
        ("mov r0.x, $date", "did you mean `data`?"),
        ("mov r0.x, local_sise.x", "did you mean `local_size`?"),
        ("mov r0.x, 1 2", "the end of the line"),
        ("| mov r0.x, 1", "none is open"),
        ("read.cashed r0.x, $data[r0.x]", "did you mean `cached`?"),
        ("read.fast r0.x, scratch[0]", "no choice of path"),
        ("atomic_ad _, $data[r0.x], r0.y", "did you mean `atomic_add`?"),
        ("end_if", "did you mean `endif`?"),
        (".gpr 4", "did you mean `gprs`?"),
        (".target slot=4", "did you mean `slots`?"),
        (".attributes \"open", "never closed"),
        (".argument float5 v", "a type"),
        (".kernel k", "two kernels"),
    ] {
        let error =
            assemble(&format!(".kernel k\n.argument global int* data\n{line}")).unwrap_err();
        let report = error.to_string();
        assert!(report.contains(hint) && report.contains("assembly:3:"), "{report}");
    }
    assert!(assemble("barrier").unwrap_err().message.contains(".kernel"));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn edited_text_is_reported_or_round_trips(
        start in 0..EVERYTHING.len(),
        length in 0..4usize,
        new in r#"[-0-9a-z_.,|@$"\\é\[\]{}:; \n]{0,2}|4294967295"#,
    ) {
        let mut text = EVERYTHING.to_owned();
        let range = text.floor_char_boundary(start)..text.floor_char_boundary(start + length);
        text.replace_range(range, &new);
        match assemble(&text) {
            Ok(program) => prop_assert_eq!(assemble(&program.to_string()), Ok(program)),
            Err(error) => prop_assert!(error.to_string().contains("--> assembly:"), "{}", error),
        }
    }
}

#[test]
fn the_manual_has_a_valid_example_and_every_operation() {
    let manual = include_str!("../../../docs/isa.md");
    let example = manual.split("```").nth(1).unwrap().strip_prefix("asm").unwrap();
    assert_eq!(assemble(example).unwrap().kernels[0].bundles().count(), 4);
    for op in AluOp::ALL {
        assert!(manual.contains(&format!("`{}`", op.mnemonic())), "{op:?}");
    }
}
