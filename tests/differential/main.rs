//! Looks for miscompiles with random kernels.
//!
//! Each seed gives a well-defined kernel, which a reference evaluator runs as a tree. The kernel is
//! then compiled with and without optimisation, for several wavefront sizes and slot counts, and
//! every simulated run must give the reference's bytes. A failing kernel is shrunk and printed.
//!
//! `CLSIM_SEEDS=1000..101000` picks other seeds than the quick batch.

mod evaluate;
mod generate;
mod operators;
mod print;
mod reduce;
mod simulate;
mod syntax;
mod types;

use std::ops::Range;
use std::path::PathBuf;

use simulate::{Design, Inputs};
use syntax::Program;

const QUICK_BATCH: Range<u64> = 0..100;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("CLSIM_SEEDS") else { return QUICK_BATCH };
    let ends =
        text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    ends.expect("CLSIM_SEEDS is FIRST..END")
}

/// Why `program` does not give `expected` on `design`, if it does not.
fn fault(program: &Program, expected: &evaluate::Output, design: &Design) -> Option<String> {
    match design.run(program) {
        Ok(output) => (output != *expected).then(|| "wrong result".to_owned()),
        Err(problem) => Some(problem),
    }
}

#[test]
fn random_kernels_give_the_reference_results() {
    let designs = Design::all();
    let mut failed = Vec::new();
    for seed in seeds() {
        let program = generate::program(seed);
        let expected = evaluate::run(&program);
        let mut chosen = Design::for_seed(&designs, seed);
        let Some((design, problem)) =
            chosen.find_map(|it| Some((it, fault(&program, &expected, it)?)))
        else {
            continue;
        };
        println!("seed {seed} on {design}: {problem}");
        if failed.is_empty() {
            let fails = |it: &Program| fault(it, &evaluate::run(it), design).is_some();
            println!("{}", print::source(&reduce::reduce(program, fails)));
        }
        failed.push(seed);
    }
    assert_eq!(failed, [0; 0], "these seeds failed");
}

/// Writes each kernel with its inputs and the reference's outputs, for `other_platform.py`.
#[test]
#[ignore = "writes files to the folder that CLSIM_KERNEL_FOLDER names"]
fn write_kernels_for_another_platform() {
    let folder =
        PathBuf::from(std::env::var_os("CLSIM_KERNEL_FOLDER").expect("CLSIM_KERNEL_FOLDER"));
    for seed in seeds() {
        let program = generate::program(seed);
        let (Inputs { written, input, arguments }, expected) =
            (Inputs::of(&program), evaluate::run(&program));
        let case = serde_json::json!({
            "source": print::source(&program),
            "global": program.groups * program.group_size,
            "local": program.group_size,
            "written": [written.cells, written.results, written.counters],
            "input": input,
            "arguments": arguments,
            "expected": [expected.cells, expected.results, expected.counters],
        });
        std::fs::write(folder.join(format!("{seed}.json")), case.to_string())
            .expect("a writable folder");
    }
}
