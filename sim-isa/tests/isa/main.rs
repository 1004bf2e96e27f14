//! Tests of the instruction set through its public interface.

mod assembly;
mod binary;
mod bundles;
mod programs;
mod semantics;
mod validation;

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

/// A program that uses every directive and every kind of instruction and operand.
const EVERYTHING: &str = include_str!("fixtures/everything.asm");

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}
