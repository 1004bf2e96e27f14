//! Compiles a workload's programs.

use std::path::Path;

use clc::{Options, Source};
use sim_isa::diagnostic::Diagnostic;

use super::overrides::Overrides;
use super::scope::{Locals, Scope};
use crate::files::MAX_TEXT_BYTES;
use crate::workload::{ProgramEntry, Workload};

/// A program's source and all of its build options.
#[derive(Clone, Debug)]
pub struct Build {
    /// The source.
    pub source: Source,
    /// The workload's options, then the flags'.
    pub options: Options,
}

/// What to compile for each program of `workload`.
pub(super) fn builds(workload: &Workload, overrides: &Overrides) -> Result<Vec<Build>, Diagnostic> {
    let scope = Scope::new(workload, Vec::new());
    let build = |program: &ProgramEntry| {
        let path =
            program.source.as_ref().map_or(&*workload.default_source, |it| Path::new(&*it.text));
        let (name, bytes) = workload.folder.read(path, MAX_TEXT_BYTES).map_err(|mistake| {
            program.source.iter().fold(mistake, |mistake, source| source.blame(mistake))
        })?;
        let mut options = own_options(program, &scope)?;
        workload.folder.anchor(&mut options);
        options.include_folders.splice(..0, overrides.include_folders.iter().cloned());
        for definition in &overrides.defines {
            options.macros.retain(|earlier| match earlier {
                clc::MacroOption::Define(earlier) => macro_name(earlier) != macro_name(definition),
                clc::MacroOption::Undefine(_) => true,
            });
            options.define(definition);
        }
        Ok(Build { source: Source::from_bytes(name, &bytes), options })
    };
    match &workload.description.programs[..] {
        [] => Ok(vec![build(&ProgramEntry::default())?]),
        programs => programs.iter().map(build).collect(),
    }
}

fn own_options(program: &ProgramEntry, scope: &Scope) -> Result<Options, Diagnostic> {
    let words: Vec<&str> = program.options.iter().map(|option| &*option.text).collect();
    let mut options =
        Options::parse(&words.join(" ")).map_err(|it| program.options[0].error(it.to_string()))?;
    for (name, define) in &program.defines {
        let value = scope.number(&define.value, &Locals::default()).map_err(|mistake| {
            mistake.or_help(format!(
                "for a macro that is not a number, use options = \"-D {name}=...\""
            ))
        })?;
        options.define(format!("{name}={value}"));
    }
    Ok(options)
}

fn macro_name(definition: &str) -> &str {
    definition.split(['=', '(']).next().unwrap_or_default().trim()
}
