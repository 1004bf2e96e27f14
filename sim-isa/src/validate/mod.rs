//! Checks everything that a simulator or a report may assume about a program.
//!
//! What only a run can show, such as an address outside its buffer, is left to the run. So is
//! whether a work-group's size and local memory fit a compute unit, which OpenCL reports at launch.

mod alu;
mod memory;
mod metadata;

use std::collections::BTreeSet;
use std::fmt;

use crate::{Control, Guard, Instruction, Kernel, Position, Program, Target};

/// A place in a kernel's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodeIndex {
    /// An index into [`Kernel::code`].
    pub instruction: usize,
    /// The bundle, fetch or store within that clause.
    pub item: Option<usize>,
}

/// A rule that a program breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct InvalidProgram {
    /// The kernel's name, unless the fault is the program's own.
    pub kernel: Option<String>,
    /// Where, unless the fault is in the kernel's metadata.
    pub index: Option<CodeIndex>,
    /// The rule.
    pub message: String,
}

impl fmt::Display for InvalidProgram {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(kernel) = &self.kernel else { return formatter.write_str(&self.message) };
        write!(formatter, "kernel `{kernel}`")?;
        if let Some(CodeIndex { instruction, item }) = self.index {
            write!(formatter, ", instruction {instruction}")?;
            item.iter().try_for_each(|item| write!(formatter, ".{item}"))?;
        }
        write!(formatter, ": {}", self.message)
    }
}

/// The outcome of a check: what is wrong, if anything.
type Check = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}
use require;

/// What is wrong with a clause, and with which of its items.
struct ClauseFault(Option<usize>, String);

impl From<String> for ClauseFault {
    fn from(message: String) -> Self {
        Self(None, message)
    }
}

/// Applies `check` to each item of a clause.
fn check_items<T>(items: &[T], mut check: impl FnMut(&T) -> Check) -> Result<(), ClauseFault> {
    require!(!items.is_empty(), "a clause cannot be empty");
    let mut items = items.iter().enumerate();
    items.try_for_each(|(index, item)| check(item).map_err(|it| ClauseFault(Some(index), it)))
}

impl Program {
    /// Checks every rule of the instruction set, and reports the first that is broken.
    pub fn validate(&self) -> Result<(), InvalidProgram> {
        metadata::check_target(&self.target).map_err(|message| InvalidProgram {
            kernel: None,
            index: None,
            message,
        })?;
        let mut names = BTreeSet::new();
        for kernel in &self.kernels {
            let (files, launch_words) = (self.files.len(), kernel.launch_words());
            let checker = Checker { kernel, target: &self.target, files, launch_words };
            let invalid = |index, message| {
                let kernel = Some(kernel.name.clone());
                InvalidProgram { kernel, index, message }
            };
            if !names.insert(&kernel.name) {
                return Err(invalid(None, "two kernels have this name".into()));
            }
            checker.check_metadata().map_err(|message| invalid(None, message))?;
            checker.check_code().map_err(|(instruction, ClauseFault(item, message))| {
                invalid(Some(CodeIndex { instruction, item }), message)
            })?;
        }
        Ok(())
    }
}

struct Checker<'a> {
    kernel: &'a Kernel,
    target: &'a Target,
    files: usize,
    launch_words: u32,
}

/// The regions that are open at some point of the control-flow program.
#[derive(Default)]
struct Nesting<'a> {
    /// The `If`, `Else` or `Loop` that opened each, and its index.
    open: Vec<(&'a Control, usize)>,
    loops: usize,
}

impl<'a> Nesting<'a> {
    fn step(&mut self, control: &'a Control, index: usize) -> Check {
        match control {
            Control::If(_) => self.open.push((control, index)),
            Control::Loop => {
                self.open.push((control, index));
                self.loops += 1;
            }
            Control::Else => {
                require!(
                    matches!(self.open.pop(), Some((Control::If(_), _))),
                    "`else` has no `if`"
                );
                self.open.push((control, index));
            }
            Control::EndIf => {
                let matched = matches!(self.open.pop(), Some((Control::If(_) | Control::Else, _)));
                require!(matched, "`endif` has no `if`");
            }
            Control::EndLoop => {
                let matched = matches!(self.open.pop(), Some((Control::Loop, _)));
                require!(matched, "`endloop` has no `loop`");
                self.loops -= 1;
            }
            Control::Break(_) | Control::Continue(_) => {
                require!(self.loops > 0, "`break` and `continue` belong inside a loop");
            }
            Control::Alu(_) | Control::Fetch(_) | Control::Store(_) | Control::WaitStores => {}
        }
        Ok(())
    }
}

impl Checker<'_> {
    fn check_code(&self) -> Result<(), (usize, ClauseFault)> {
        let mut nesting = Nesting::default();
        let mut previous = None;
        for (index, instruction) in self.kernel.code.iter().enumerate() {
            nesting.step(&instruction.control, index).map_err(|message| (index, message.into()))?;
            self.check_instruction(instruction, previous).map_err(|fault| (index, fault))?;
            previous = Some(&instruction.control);
        }
        match nesting.open.pop() {
            Some((_, index)) => Err((index, String::from("this region is never closed").into())),
            None => Ok(()),
        }
    }

    fn check_instruction(
        &self,
        instruction: &Instruction,
        previous: Option<&Control>,
    ) -> Result<(), ClauseFault> {
        self.check_position(instruction.position)?;
        match &instruction.control {
            Control::Alu(bundles) => self.check_alu_clause(bundles),
            Control::Fetch(fetches) => self.check_fetch_clause(fetches),
            Control::Store(stores) => self.check_store_clause(stores),
            Control::If(guard) | Control::Break(guard) | Control::Continue(guard) => {
                require!(
                    *guard == Guard::Always || previous.is_some_and(sets_predicate),
                    "a guard must directly follow an ALU clause that sets the predicate"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_position(&self, position: Position) -> Check {
        let Position { file, line, .. } = position;
        require!(
            usize::from(file) < self.files || (file, line) == (0, 0),
            "a position is in file {file}, and the program has {} files",
            self.files
        );
        Ok(())
    }

    fn check_gpr(&self, index: u32) -> Check {
        let gprs = self.kernel.gprs;
        require!(index < gprs, "r{index} is beyond the kernel's {gprs} registers");
        Ok(())
    }

    fn check_wide_atomics(&self) -> Check {
        require!(self.target.int64_atomics, "the target has no 64-bit atomics");
        Ok(())
    }
}

fn sets_predicate(control: &Control) -> bool {
    let Control::Alu(bundles) = control else { return false };
    bundles.iter().rev().flat_map(|bundle| &bundle.instructions).any(|it| it.sets_predicate)
}
