use rustc_hash::FxHashSet;
use sim_isa::Target;

use super::*;
use crate::{Options, Source, Stage, emit_ir};

const EVERYTHING: Features = Features { version: 120, fp64: true, fma: true, int64_atomics: true };

fn overloads(name: &str, features: Features) -> Vec<Overload> {
    match lookup(name, features) {
        Lookup::Found(overloads) => overloads,
        other => panic!("{name}: {other:?}"),
    }
}

fn refusal(name: &str, features: Features) -> String {
    match lookup(name, features) {
        Lookup::Unavailable(requirement) => requirement.to_string(),
        other => panic!("{name}: {other:?}"),
    }
}

#[test]
fn every_overload_expands_and_has_its_own_signature() {
    for name in Index::get().names() {
        let mut seen = FxHashSet::default();
        for overload in overloads(&name, EVERYTHING) {
            let source = overload.source();
            assert!(!source.contains(['$', '#', '@']), "{source}");
            assert!(source.contains(&format!(" {name}(")), "{source}");
            assert!(seen.insert(overload.parameters), "defined twice: {source}");
        }
    }
}

#[test]
fn functions_have_as_many_overloads_as_the_specification_lists() {
    let (types, widths, vectors) = (10, 6, 5);
    for (name, count) in [
        ("sin", 2 * widths),
        ("frexp", 2 * widths * 3),
        ("max", types * (widths + vectors)),
        ("select", types * widths * 2),
        ("shuffle2", types * 4 * 4),
        ("convert_uchar16_sat_rtp", types),
        ("vload3", types * 4),
        ("vstorea_half8_rtn", 2 * 3),
        ("atomic_xchg", 3 * 2),
    ] {
        assert_eq!(overloads(name, EVERYTHING).len(), count, "{name}");
    }
}

#[test]
fn near_misses_of_generic_names_are_unknown() {
    for name in ["convert_float_sat", "convert_int5", "convert_int_rte_sat", "vload", "vload1", ""]
    {
        assert!(matches!(lookup(name, EVERYTHING), Lookup::Unknown), "{name}");
    }
}

#[test]
fn a_missing_feature_is_named() {
    assert_eq!(refusal("popcount", Features { version: 110, ..EVERYTHING }), "OpenCL C 1.2");
    assert_eq!(refusal("atomic_add", Features { version: 100, ..EVERYTHING }), "OpenCL C 1.1");
    let single = Features { fp64: false, ..EVERYTHING };
    assert_eq!(refusal("convert_double4", single), "double precision");
    assert_eq!(overloads("sin", single).len(), 6);
    assert_eq!(overloads("atom_add", Features { int64_atomics: false, ..EVERYTHING }).len(), 4);
}

/// A kernel that calls the overload. Only a parameter can be an image or a sampler.
fn caller(name: &str, number: usize, overload: &Overload) -> String {
    let (mut parameters, mut variables, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for (at, parameter) in overload.parameters.iter().enumerate() {
        match parameter {
            BasicType::Image(..) | BasicType::Sampler => {
                parameters.push(format!("{parameter} a{at}"))
            }
            _ => variables += &format!("{parameter} a{at}; "),
        }
        arguments.push(format!("a{at}"));
    }
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    format!("kernel void call{number}({parameters}) {{ {variables}{name}({arguments}); }}\n")
}

#[test]
fn every_overload_compiles() {
    let target = Target { int64_atomics: true, ..Target::CYPRESS };
    let mut errors = String::new();
    for name in names() {
        let all = overloads(&name, EVERYTHING);
        let text: String = all.iter().enumerate().map(|(n, each)| caller(&name, n, each)).collect();
        let source = Source::new(&name, text);
        if let Err(error) = emit_ir(&source, &Options::default(), &target, Stage::Lowered) {
            errors += &error.to_string();
        }
    }
    assert!(errors.is_empty(), "{errors}");
}
