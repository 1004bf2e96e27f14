//! The compiler through its public functions: what it accepts, refuses and reports.

mod diagnostics;
mod limits;
mod linking;
mod metadata;

use clc::{Diagnostics, Options, Output, Source};
use sim_isa::Target;

/// A card without doubles.
const REDWOOD: Target = Target { fp64: false, fma: false, ..Target::CYPRESS };

fn build_for(target: &Target, options: &str, text: &str) -> Result<Output, Diagnostics> {
    clc::build(&Source::new("test.cl", text), &Options::parse(options).unwrap(), target)
}

fn build(text: &str) -> Result<Output, Diagnostics> {
    build_for(&Target::CYPRESS, "", text)
}

/// `statements` as the body of a kernel.
fn kernel(statements: &str) -> String {
    format!("kernel void k(global int *p, int i, float4 v) {{ {statements} }}")
}

fn messages(diagnostics: &Diagnostics) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic.message.as_str()).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Diagnostics>, expected: &str) {
    let Err(errors) = result else { panic!("accepted, instead of: {expected}") };
    assert!(
        matches!(messages(&errors)[..], [only] if only.contains(expected)),
        "{expected}?\n{errors}"
    );
}
