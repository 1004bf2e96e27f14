//! `clsim diff`: compares two runs.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use reports::StoredRun;

use crate::terminal;

const EXAMPLES: &str = "\
Example:
  clsim run fft --out before
  clsim run fft --set gpu.compute_units=10 --out after
  clsim diff before after";

/// Show what changed between two runs, and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The --out folder of one run, or its run.json
    a: PathBuf,

    /// The same of another
    b: PathBuf,
}

pub fn run(Arguments { a, b }: Arguments) -> Result<ExitCode> {
    let (before, after) = (StoredRun::load(&a)?, StoredRun::load(&b)?);
    terminal::print(reports::diff(&before, &after, terminal::stdout_has_colour()))?;
    Ok(ExitCode::SUCCESS)
}
