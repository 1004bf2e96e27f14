//! Compiles random functions for many targets, and compares what they do before and after.

mod quality;
mod random;
mod run;

use sim_isa::{Argument, ArgumentKind, DataType, Kernel, Program, Target};

use super::generate;

fn target_for(seed: u64) -> Target {
    let slots = [5, 5, 5, 4, 3, 2, 1][seed as usize % 7];
    let allocatable_gprs = [248, 64, 24][seed as usize % 3];
    Target { slots, allocatable_gprs, int64_atomics: true, ..Target::CYPRESS }
}

/// A kernel with one large argument, whose words span several lines of constants.
fn skeleton() -> Kernel {
    let kind = ArgumentKind::Value(DataType { bytes: 4096, alignment: 4, runs: Vec::new() });
    let argument = Argument { name: "table".into(), type_name: "Table".into(), kind, word: 16 };
    let (name, arguments) = ("random".into(), vec![argument]);
    Kernel { name, arguments, scratch_bytes: run::PRIVATE_BYTES, ..Kernel::default() }
}

#[test]
fn random_functions_keep_their_meaning() {
    for seed in 0..300 {
        let (function, target) = (random::function(seed), target_for(seed));
        let mut kernel = skeleton();
        generate(&function, &mut kernel, &target).unwrap();
        let program = Program { target, files: Vec::new(), kernels: vec![kernel.clone()] };
        assert_eq!(program.validate(), Ok(()), "seed {seed}");
        assert!(kernel.gprs <= target.gpr_budget(256), "seed {seed} takes {}", kernel.gprs);
        assert!(run::run_kernel(&kernel) == run::run_function(&function), "seed {seed} differs");
    }
}
