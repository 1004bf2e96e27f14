//! The binary form: its layout, and what becomes of damaged copies.

use sim_isa::*;

use crate::EVERYTHING;

const HEADER_BYTES: usize = 16;

fn everything() -> Program {
    assemble(EVERYTHING).unwrap()
}

#[test]
fn a_stored_binary_of_version_1_still_opens() {
    assert_eq!(Program::decode(include_bytes!("fixtures/everything-v1.bin")), Ok(everything()));
}

#[test]
fn words_have_the_documented_layout() {
    let binary = assemble(".kernel k\ny: add r2.y, -r1.w, 2.0").unwrap().encode();
    let control: u64 = 1 << 4;
    let (opcode, slot, last) = (1, 1 << 9, 1 << 12);
    let sources = (7 | 1 << 11) << 14 | 776 << 26;
    let destination = (1 | 2 << 1 | 1 << 8) << 38;
    let words = [control, opcode | slot | last | sources | destination, 0x4000_0000];
    assert!(binary.starts_with(b"CLSIMISA\x01\0\0\0"));
    assert!(binary.ends_with(words.map(u64::to_le_bytes).as_flattened()));
}

#[test]
fn other_files_and_newer_versions_are_refused_by_name() {
    assert_eq!(Program::decode(b"\x7fELF and so on, and so on"), Err(DecodeError::NotABinary));
    let mut binary = everything().encode();
    binary[8] = 2;
    assert!(Program::decode(&binary).unwrap_err().to_string().contains("format version 2"));
}

#[test]
fn any_truncation_or_flipped_bit_is_refused() {
    let binary = everything().encode();
    for index in 0..binary.len() {
        assert!(Program::decode(&binary[..index]).is_err());
        let mut damaged = binary.clone();
        damaged[index] ^= 1 << (index % 8);
        assert!(Program::decode(&damaged).is_err());
    }
}

#[test]
fn damage_under_a_right_checksum_is_refused_or_gives_a_valid_program() {
    let binary = everything().encode();
    let reseal = |body: &[u8]| [&binary[..12], &crc32fast::hash(body).to_le_bytes(), body].concat();
    let body = &binary[HEADER_BYTES..];
    for index in 0..body.len() {
        assert!(Program::decode(&reseal(&body[..index])).is_err());
        // The last replacement is a length of 2^63, which nothing may try to allocate.
        let flips = (0..8).map(|bit| vec![body[index] ^ 1 << bit]);
        for replacement in flips.chain([[[0xff; 8].as_slice(), &[0x7f]].concat()]) {
            let damaged = [&body[..index], &replacement, &body[index + 1..]].concat();
            if let Ok(program) = Program::decode(&reseal(&damaged)) {
                assert_eq!(assemble(&program.to_string()), Ok(program));
            }
        }
    }
}

#[test]
fn an_invalid_program_never_decodes_as_another() {
    let changes: [fn(&mut AluInstruction); 4] = [
        |it| it.destinations[0] = Some(Register::new(128, Channel::X)),
        |it| it.destinations[1] = it.destinations[0],
        |it| it.sources[0].operand = Operand::Register(Register::new(128, Channel::X)),
        |it| it.sources.push(Operand::Literal(0).into()),
    ];
    for change in changes {
        let mut program = assemble(".kernel k\nmov r0.x, r0.y").unwrap();
        let Control::Alu(bundles) = &mut program.kernels[0].code[0].control else { panic!() };
        change(&mut bundles[0].instructions[0]);
        let error = Program::decode(&program.encode()).unwrap_err();
        assert_eq!(error.to_string(), "kernel `k` has a malformed instruction 0");
        assert!(program.validate().is_err() && program.to_string().contains("mov"));
    }
}
