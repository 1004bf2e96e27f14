//! What is at hand while one launch is worked out.

use sim_isa::{Argument, ArgumentKind, Kernel, Target};

use super::bind::{Binding, BoundLaunch};
use super::draft::{Draft, Guess};
use super::scope::{Locals, Scope};
use crate::record::Assumption;
use crate::workload::{Description, LaunchEntry};

/// Works out one repetition of a launch.
pub(super) struct Resolver<'a> {
    pub description: &'a Description,
    pub scope: &'a Scope<'a>,
    pub target: &'a Target,
    pub guess: &'a Guess,
    pub draft: &'a mut Draft,
    /// Which of the workload's launches this is.
    pub index: usize,
    pub entry: &'a LaunchEntry,
    pub bound: &'a BoundLaunch,
    pub kernel: &'a Kernel,
    pub locals: Locals,
    /// Whether this is its first repetition, whose assumptions stand for all.
    pub is_first: bool,
}

impl Resolver<'_> {
    pub fn assume(&mut self, subject: &str, value: String, flag: String) {
        let subject = match self.description.launches.len() {
            1 => subject.to_owned(),
            _ => format!("{}: {subject}", self.kernel.name),
        };
        let assumption = Assumption { subject, value, flag };
        if self.is_first && !self.draft.assumptions.contains(&assumption) {
            self.draft.assumptions.push(assumption);
        }
    }

    /// The positive whole number that an integer argument is given, if it needs no launch size.
    pub fn given_count(&self, argument: &Argument, binding: &Binding) -> Option<usize> {
        let value = match (&argument.kind, binding) {
            (ArgumentKind::Value(_), Binding::Given(value)) => {
                self.scope.number(value, &self.locals)
            }
            (ArgumentKind::Value(_), Binding::Open)
                if self.scope.defines(&argument.name, &self.locals) =>
            {
                self.scope.value(&argument.name, &self.locals)
            }
            _ => return None,
        };
        let count = u32::try_from(value.ok()?.as_integer()?).ok()?;
        (count > 0).then_some(count as usize)
    }
}
