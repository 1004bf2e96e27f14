//! The back end: from optimised SSA to a kernel's clauses and registers.
//!
//! [`structure`] nests the control flow, [`select`] picks instructions, [`order`] lowers register
//! pressure and [`coalesce`] leaves SSA form. Then [`spill`] brings the pressure within a budget,
//! [`groups`] ties together the words that share a register, [`schedule`] forms clauses and
//! bundles, and [`allocate`] numbers the registers. If they are too many, those four steps are
//! repeated with a smaller budget. [`check`] can verify the result, and [`emit`] assembles it.

mod allocate;
mod check;
mod coalesce;
mod code;
mod dependences;
mod emit;
mod flow;
mod groups;
mod liveness;
mod order;
mod schedule;
mod select;
mod spill;
mod structure;
#[cfg(test)]
mod tests;

use sim_isa::{Kernel, Register, Target};

use self::code::{Code, Variable};
use self::flow::Flow;
use self::groups::Groups;
use self::liveness::{Gauge, Liveness};
use self::schedule::Clauses;
use self::structure::Structure;
use crate::ir::Function;

/// The scheduler may always keep this many words alive: so few registers never limit occupancy.
const FREE_WORDS: usize = 32;
/// The smallest budget. An operation that needs more words than this gets them.
const FEWEST_WORDS: usize = 4;
/// Rather than spill to use fewer registers than this, a kernel runs in smaller work-groups.
const FEWEST_GPRS: u32 = 4;

/// Why a kernel cannot be compiled for a target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Even with every value spilled, the registers do not suffice.
    #[error("the kernel needs more than the {0} registers that the card has for each lane")]
    TooFewRegisters(u32),
    /// Private arrays and spills together exceed scratch memory.
    #[error(
        "the kernel needs {0} bytes of private memory for each work-item; the limit is {limit}",
        limit = Target::MAX_SCRATCH_BYTES
    )]
    TooMuchScratch(u32),
    /// The checker found a fault in the compiler's own output.
    #[error("internal compiler error: {0}")]
    Miscompiled(String),
}

/// Fills in `kernel`'s code, registers, spills and constant buffers from `function`.
///
/// Builds with debug assertions also check the schedule and the allocation.
pub fn generate(function: &Function, kernel: &mut Kernel, target: &Target) -> Result<(), Error> {
    let flow = select::flow_of(function);
    let structure = Structure::of(&flow, &select::barriers_of(function));
    let mut code = select::select(function, &structure, kernel, target);
    let liveness = Liveness::of(&code, &flow);
    order::reduce_pressure(&mut code, &liveness);
    coalesce::leave_ssa(&mut code, &flow, &liveness);

    let fitted = Fitter::new(&code, &flow, kernel, target).fit()?;
    if fitted.scratch_end > Target::MAX_SCRATCH_BYTES {
        return Err(Error::TooMuchScratch(fitted.scratch_end));
    }
    if cfg!(debug_assertions) {
        let Fitted { code, liveness, clauses, .. } = &fitted;
        check::check(code, &flow, liveness, clauses, |variable| fitted.home(variable))
            .map_err(Error::Miscompiled)?;
    }
    kernel.gprs = fitted.gprs;
    kernel.spill_bytes = fitted.scratch_end - kernel.scratch_bytes;
    kernel.scratch_bytes = fitted.scratch_end;
    let label = fitted.home(code.label);
    kernel.code = emit::emit(&structure.steps, fitted.clauses, &code, label);
    Ok(())
}

/// Code that has been scheduled and allocated.
struct Fitted {
    code: Code,
    liveness: Liveness,
    groups: Groups,
    clauses: Clauses,
    numbers: Vec<u32>,
    gprs: u32,
    scratch_end: u32,
}

impl Fitted {
    fn home(&self, variable: Variable) -> Register {
        let Register { index, channel } = self.groups.register(variable);
        Register::new(self.numbers[index as usize], channel)
    }
}

/// Searches for the largest budget of live words whose code fits the registers.
struct Fitter<'a> {
    code: &'a Code,
    flow: &'a Flow,
    target: &'a Target,
    liveness: Liveness,
    /// The most words that are live at once before scheduling.
    pressure: usize,
    /// The most registers with which the largest work-group can run.
    max_gprs: u32,
    scratch_start: u32,
}

impl<'a> Fitter<'a> {
    fn new(code: &'a Code, flow: &'a Flow, kernel: &Kernel, target: &'a Target) -> Self {
        let liveness = Liveness::of(code, flow);
        let mut gauge = Gauge::new(code);
        let blocks = code.blocks.iter().zip(&liveness.live_out);
        let pressure = blocks.map(|(block, live)| gauge.peak(block.ops.iter(), live)).max();
        let group_size = select::required_items(kernel).unwrap_or(target.max_work_group_size);
        Self {
            code,
            flow,
            target,
            liveness,
            pressure: pressure.unwrap_or(0),
            max_gprs: target.gpr_budget(group_size).max(FEWEST_GPRS.min(target.gpr_budget(1))),
            scratch_start: kernel.scratch_bytes,
        }
    }

    fn fit(&self) -> Result<Fitted, Error> {
        let capacity = 4 * self.max_gprs as usize;
        let wanted = FREE_WORDS.max(self.pressure + self.pressure / 4 + 12);
        let mut budget = wanted.min(capacity - capacity / 16).max(FEWEST_WORDS);
        loop {
            let fitted = self.attempt(budget);
            let gprs = fitted.as_ref().map_or(Target::MAX_GPRS + 1, |fitted| fitted.gprs);
            if gprs <= self.max_gprs || budget == FEWEST_WORDS {
                // At the smallest budget the kernel may still run in smaller work-groups.
                let available = self.target.gpr_budget(1);
                return fitted
                    .filter(|_| gprs <= available)
                    .ok_or(Error::TooFewRegisters(available));
            }
            let cut = (4 * (gprs - self.max_gprs) as usize).min(budget / 4) + budget / 16;
            budget = (budget - cut).max(FEWEST_WORDS);
        }
    }

    fn attempt(&self, budget: usize) -> Option<Fitted> {
        let mut code = self.code.clone();
        let mut scratch_end = self.scratch_start;
        if self.pressure > budget {
            // What spilling leaves spare lets the scheduler batch reloads and fill slots.
            let resident = (budget - budget / 8).max(FEWEST_WORDS);
            scratch_end = spill::spill(&mut code, &self.liveness, resident, scratch_end);
        }
        let mut groups = Groups::form(&mut code);
        let liveness = Liveness::of(&code, self.flow);
        let mut clauses =
            schedule::schedule(&mut code, &liveness, &mut groups, budget, self.target);
        let allocate::Allocation { numbers, gprs } =
            allocate::allocate(&mut clauses, &code, &liveness, &groups)?;
        Some(Fitted { code, liveness, groups, clauses, numbers, gprs, scratch_end })
    }
}
