//! The flags that say how a kernel is compiled, and the list of built-in workloads.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use sim_host::{Overrides, Workload};

use crate::terminal;

/// Macros and include folders.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "The compiler")]
pub struct BuildArgs {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,

    /// Look for #include files in a folder
    #[arg(short = 'I', value_name = "DIR")]
    pub include_folders: Vec<PathBuf>,
}

impl BuildArgs {
    /// These flags, and no other changes.
    pub fn overrides(&self) -> Overrides {
        let Self { defines, include_folders } = self.clone();
        Overrides { defines, include_folders, ..Overrides::default() }
    }
}

pub fn list_workloads() -> Result<ExitCode> {
    let names = Workload::built_in_names();
    let width = names.iter().map(|name| name.len()).max().unwrap_or(0);
    let mut list = String::new();
    for name in names {
        list += &format!("{name:width$}  {}\n", Workload::built_in(name)?.about());
    }
    terminal::print(list)?;
    Ok(ExitCode::SUCCESS)
}
