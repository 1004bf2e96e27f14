//! Each bundle rule, just inside and just outside its limit.

use sim_isa::rules::Violation::{self, *};
use sim_isa::{Target, assemble_for};

fn verdict(slots: u32, bundle: &str) -> Option<String> {
    let text = format!(".kernel k\n{bundle}");
    assemble_for(&text, Target { slots, ..Target::CYPRESS }).err().map(|error| error.message)
}

#[track_caller]
fn assert_limit(slots: u32, allowed: &str, refused: &str, violation: Violation) {
    assert_eq!(verdict(slots, allowed), None);
    assert_eq!(verdict(slots, refused), Some(violation.to_string()));
}

#[test]
fn operations_keep_to_their_units() {
    assert_limit(5, "t: sqrt r0.x, 0", "x: sqrt r0.x, 0", WrongSlot);
    assert_limit(4, "x: sqrt r0.x, 0", "t: mov r0.x, 0", WrongSlot);
    assert_limit(5, "w: bcnt_int _, 0", "t: bcnt_int _, 0", WrongSlot);
    assert_limit(5, "z: fract_64 _, _, 0, 0", "y: fract_64 _, _, 0, 0", WrongSlot);
}

#[test]
fn results_do_not_collide() {
    assert_limit(5, "x: mov _, 0 | y: mov _, 0", "x: mov _, 0 | x: mov _, 0", SlotTaken);
    let double = |slot| format!("x: fract_64 _, _, 0, 0 | {slot}: mov _, 0");
    assert_limit(5, &double("z"), &double("y"), SlotTaken);
    assert_limit(5, "t: mov r0.y, 0", "x: mov r0.y, 0", WrongChannel);
    let pair = |register| format!("mov r0.x, 0 | t: mov {register}.x, 0");
    assert_limit(5, &pair("r1"), &pair("r0"), SameDestination);
}

#[test]
fn a_bundle_fits_the_width_unless_it_is_one_operation() {
    let multiply = |slot| format!("mul_64 r0.xy, 0, 0, 0, 0 | {slot}: mov _, 0");
    assert_limit(5, &multiply("t"), &multiply("z"), TooWide);
    assert_limit(4, "sin _, 0 | mov _, 0", "sin _, 0 | mov _, 0 | mov _, 0", TooWide);
    assert_limit(1, "mullo_int r0.w, 0, 0", "mov _, 0 | mov _, 0", TooWide);
}

#[test]
fn there_is_one_lds_port_and_one_predicate() {
    assert_limit(5, "lds_write 0, 0 | mov _, 0", "lds_write 0, 0 | barrier", SecondLdsOperation);
    let compare = |suffix| format!("sete.pred _, 0, 0 | setne{suffix} _, 0, 0");
    assert_limit(5, &compare(""), &compare(".pred"), SecondPredicate);
}

#[test]
fn literals_and_constants_are_limited() {
    let literals = |last| format!("muladd _, 2, 3, 4 | muladd _, 5, 2, 0.5 | add _, -1, {last}");
    assert_limit(5, &literals("1.0"), &literals("6"), Literals);
    let constants = |last| format!("muladd _, c0[0], c0[1], c0[6] | mov _, c0[{last}]");
    assert_limit(5, &constants(7), &constants(5), ConstantPorts);
    let in_t = |last| format!("t: muladd _, 1, c0[0], {last}");
    assert_limit(5, &in_t("r0.x"), &in_t("0"), TranscendentalConstants);
}

#[test]
fn each_channel_delivers_three_registers() {
    let fourth = |register| format!("muladd _, r0.x, r1.x, r2.x | mov _, {register}");
    assert_limit(5, &fourth("r3.y"), &fourth("r3.x"), ReadPorts);
    // Two operands of one slot never share a cycle, and the first slot ties each register to one.
    let third = |last| format!("muladd _, r0.x, r1.x, r2.x | muladd _, r0.x, r1.x, {last}");
    assert_limit(5, &third("r2.x"), &third("r0.x"), ReadPorts);
    assert_eq!(verdict(5, "muladd _, r0.x, r1.x, r2.x | muladd _, r0.x, r0.x, r1.x"), None);
    // The t slot has no ports of its own.
    let shared = |last| format!("muladd _, r0.x, r1.x, r2.x | t: muladd _, 2, r0.x, {last}");
    assert_limit(5, &shared("r1.x"), &shared("r3.x"), ReadPorts);
}
