//! `clsim init`: writes a workload file for a kernel.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use sim_host::{Overrides, Plan, Workload};

use crate::card::CardArgs;
use crate::progress::Follower;
use crate::source::BuildArgs;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  clsim init saxpy.cl                          write saxpy.toml; `clsim run saxpy.cl` then reads it
  clsim init filters.cl --kernel blur -D R=3";

/// Write what would be assumed for a kernel as a workload file beside it, to edit
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The OpenCL C file
    source: PathBuf,

    /// The kernel to launch [default: the first]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    #[command(flatten)]
    card: CardArgs,

    #[command(flatten)]
    build: BuildArgs,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { source, kernel, card, build } = arguments;
    let path = source.with_extension("toml");
    let is_free = path.symlink_metadata().is_err();
    ensure!(is_free, "{} is already there: edit it, or delete it to start again", path.display());
    let overrides = Overrides { kernel, ..build.overrides() };
    let plan = Plan::new(
        &Workload::bare(&source),
        &overrides,
        card.load()?.config(),
        &mut Follower::new(),
    )?;

    let mut words: Vec<_> = build.defines.iter().map(|define| format!("-D{define}")).collect();
    let own_folder = std::path::absolute(&source)?.with_file_name("");
    for folder in &build.include_folders {
        let folder = std::path::absolute(folder)?;
        let near = folder.strip_prefix(&own_folder).map(|inside| PathBuf::from(".").join(inside));
        words.push(format!("-I{}", near.unwrap_or(folder).display()));
    }
    let options = shlex::try_join(words.iter().map(String::as_str))?;
    reports::write_whole(&path, plan.template(&options).as_bytes())?;
    terminal::tell(format!(
        "Wrote {}. Edit it, then: clsim run {}",
        path.display(),
        source.display()
    ));
    Ok(ExitCode::SUCCESS)
}
