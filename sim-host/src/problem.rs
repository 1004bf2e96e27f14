//! Why a workload cannot be run.

use sim_isa::diagnostic::Diagnostic;

/// Why a workload cannot be run. It displays as plain text that starts with `error:`.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Problem {
    /// A mistake in a file or a flag.
    #[error(transparent)]
    Input(#[from] Diagnostic),
    /// A program does not compile.
    #[error(transparent)]
    Build(#[from] clc::Diagnostics),
}

impl Problem {
    /// The report, with terminal colours if `colour` is set. It does not end in a newline.
    pub fn render(&self, colour: bool) -> String {
        match self {
            Self::Input(mistake) => mistake.render(colour),
            Self::Build(errors) => errors.render(colour),
        }
    }
}
