//! `clsim analyze`: what a kernel's code shows without a run.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use reports::Analysis;
use serde_json::json;
use sim_core::config::{CARDS, Config};
use sim_host::{Build, Observer, Problem, Workload};
use sim_isa::diagnostic::Diagnostic;

use crate::card::CardArgs;
use crate::progress::Follower;
use crate::source::BuildArgs;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  clsim analyze --config hd5670 kernel.cl
  clsim analyze kernel.cl -D TILE=16 --brief
  clsim analyze --config all kernel.cl          a row for each built-in card";

/// Show a kernel's code, registers, packing, occupancy and likely bound, without running it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A .cl file, a workload .toml, or a built-in workload
    source: PathBuf,

    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Leave out the code
    #[arg(long)]
    brief: bool,

    /// Print the figures as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    card: CardArgs,

    #[command(flatten)]
    build: BuildArgs,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let builds = Build::of(&Workload::open(&arguments.source)?, &arguments.build.overrides())?;
    let (kernel, colour) = (arguments.kernel.as_deref(), terminal::stdout_has_colour());
    let (text, value) = if arguments.card.config == "all" {
        let analyses = on_every_card(&builds, kernel, &arguments.card.set)?;
        (Analysis::comparison(&analyses, colour), json!({ "cards": analyses }))
    } else {
        let analysis =
            analyse(&builds, kernel, arguments.card.load()?.config(), &mut Follower::new())?;
        (analysis.text(!arguments.brief, colour), json!(analysis))
    };
    terminal::print(if arguments.json { format!("{value:#}\n") } else { text })?;
    Ok(ExitCode::SUCCESS)
}

fn analyse(
    builds: &[Build],
    kernel: Option<&str>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Analysis, Problem> {
    let programs = builds.iter().map(|build| build.compile(config, observer));
    let programs = programs.collect::<Result<Vec<_>, _>>()?;
    let names: Vec<_> = programs.iter().flat_map(|it| &it.kernels).map(|it| &*it.name).collect();
    match kernel {
        Some(name) if !names.contains(&name) => {
            Err(sim_host::unknown("kernel", name, names).into())
        }
        _ if names.is_empty() => {
            Err(Diagnostic::new("the program has no kernel to analyse").into())
        }
        _ => Ok(Analysis::new(config, &programs, kernel)),
    }
}

/// Leaves out the cards that the program does not compile for, unless that is all of them.
fn on_every_card(builds: &[Build], kernel: Option<&str>, set: &[String]) -> Result<Vec<Analysis>> {
    let (mut analyses, mut failures) = (Vec::new(), Vec::new());
    for name in CARDS {
        match analyse(builds, kernel, sim_host::load_card(name, set)?.config(), &mut ()) {
            Ok(analysis) => analyses.push(analysis),
            Err(problem) => failures.push((name, problem)),
        }
    }
    if analyses.is_empty() {
        return Err(failures.remove(0).1.into());
    }
    for (name, _) in failures {
        terminal::tell(format!(
            "warning: it does not compile for {name}; --config {name} shows why"
        ));
    }
    Ok(analyses)
}
