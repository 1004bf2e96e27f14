//! What the command line changes in a workload.

use std::path::PathBuf;

use sim_isa::diagnostic::Diagnostic;

use crate::workload::{Assignment, Description, LaunchEntry, Written};

/// Changes to a workload, in the words of the command line's flags.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The kernel to time. A workload's other launches still run, untimed, for their results.
    pub kernel: Option<String>,
    /// The global size, such as `1024,1024`.
    pub global: Option<String>,
    /// The local size, such as `16,16`.
    pub local: Option<String>,
    /// `NAME=VALUE` for a parameter, a buffer or a kernel argument.
    pub arguments: Vec<String>,
    /// Macros: `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Where `#include` looks first.
    pub include_folders: Vec<PathBuf>,
    /// How trial runs are simulated. Their cycle limit should be the real run's.
    pub trial_options: sim_core::Options,
}

impl Overrides {
    /// Applies all that needs no compiled kernel. Returns the assignments that are left, which
    /// must be to kernel arguments.
    pub(super) fn apply(&self, to: &mut Description) -> Result<Vec<Assignment>, Diagnostic> {
        let launches_it = to.launches.iter().any(|launch| self.selects(launch));
        if to.commands.is_empty() || self.kernel.is_some() && !launches_it {
            if !to.commands.is_empty() {
                forget_launches(to);
            }
            let kernel = self.kernel.as_ref().map(|name| Written::flag("--kernel", name));
            to.launch_only(LaunchEntry { kernel, ..LaunchEntry::default() });
        }
        for launch in to.launches.iter_mut().filter(|launch| self.selects(launch)) {
            let sizes = [
                (&mut launch.global, "--global", &self.global),
                (&mut launch.local, "--local", &self.local),
            ];
            for (size, flag, text) in sizes {
                if let Some(text) = text {
                    *size = Some(Written::flag(flag, &with_commas(text)));
                }
            }
        }
        let mut left = Vec::new();
        for text in &self.arguments {
            let (name, value) = Written::assignment("--arg", text)?;
            if let Some(parameter) = to.parameters.get_mut(&*name.text) {
                parameter.value = value;
            } else if let Some(memory) = to.memories.get_mut(&*name.text) {
                memory.data = Some(value);
            } else {
                left.push(Assignment { name, value });
            }
        }
        Ok(left)
    }

    /// Whether `launch` is one that the flags are meant for.
    pub(super) fn selects(&self, launch: &LaunchEntry) -> bool {
        self.kernel.as_ref().is_none_or(|chosen| {
            launch.kernel.as_ref().is_some_and(|kernel| *kernel.text == *chosen.trim())
        })
    }
}

/// Keeps what another kernel can use of a workload: the buffers that do not follow a launch's size.
fn forget_launches(description: &mut Description) {
    let follows_launch =
        |size: &Written| ["global.", "local."].iter().any(|it| size.text.contains(it));
    description.memories.retain(|_, memory| !memory.size.as_ref().is_some_and(follows_launch));
    description.memories.values_mut().for_each(|memory| memory.save = None);
}

/// People write `16x16` for `16,16`.
fn with_commas(size: &str) -> String {
    let sides: Vec<_> = size.split(['x', 'X', '×']).map(str::trim).collect();
    let is_side = |side: &&str| side.parse::<u32>().is_ok_and(|length| length > 0);
    if sides.iter().all(is_side) { sides.join(",") } else { size.to_owned() }
}
