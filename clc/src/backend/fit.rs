//! Chooses how many words a kernel may keep alive, which trades speed against occupancy.

use sim_isa::{Register, Target};

use super::code::{Code, Variable};
use super::flow::Flow;
use super::groups::Groups;
use super::liveness::{Gauge, Liveness};
use super::schedule::{self, Clauses};
use super::{allocate, spill};

/// The scheduler may always keep this many words alive: so few registers never limit occupancy.
const FREE_WORDS: usize = 32;
/// The smallest budget. An operation that needs more words than this gets them.
const FEWEST_WORDS: usize = 4;
/// Rather than spill to use fewer registers than this, a kernel runs in smaller work-groups.
const FEWEST_GPRS: u32 = 4;
/// With this many wavefronts on a compute unit, more hide little further latency.
const AMPLE_WAVEFRONTS: u32 = 20;
/// The percentage by which code may slow down if one more work-group then fits a compute unit.
const SLOWDOWN_FOR_OCCUPANCY: u64 = 5;

/// Code that has been scheduled and allocated.
pub struct Fitted {
    pub code: Code,
    pub liveness: Liveness,
    pub clauses: Clauses,
    pub gprs: u32,
    pub scratch_end: u32,
    groups: Groups,
    numbers: Vec<u32>,
}

impl Fitted {
    pub fn home(&self, variable: Variable) -> Register {
        let Register { index, channel } = self.groups.register(variable);
        Register::new(self.numbers[index as usize], channel)
    }

    /// A rough count of the bundle times that a wavefront takes.
    fn time(&self) -> u64 {
        let blocks = self.code.blocks.iter().zip(&self.clauses);
        blocks.map(|(block, clauses)| block.frequency() * schedule::time(clauses) as u64).sum()
    }
}

/// Fits `code` to the registers with which a work-group of `group_size` can run, spilling to
/// scratch beyond `scratch_start`. Failing that, it fits a single wavefront, or else gives `None`.
pub fn fit(
    code: &Code,
    flow: &Flow,
    scratch_start: u32,
    group_size: u32,
    target: &Target,
) -> Option<Fitted> {
    let liveness = Liveness::of(code, flow);
    let mut gauge = Gauge::new(code);
    let blocks = code.blocks.iter().zip(&liveness.live_out);
    let pressure = blocks.map(|(block, live)| gauge.peak(block.ops.iter(), live)).max()?;
    let fitter = Fitter { code, flow, target, liveness, pressure, scratch_start };
    let available = target.gpr_budget(1);
    let (fitted, budget) =
        fitter.within(target.gpr_budget(group_size).max(FEWEST_GPRS.min(available)))?;
    let leaner = fitter.for_one_more_group(&fitted, budget, group_size);
    Some(leaner.unwrap_or(fitted)).filter(|fitted| fitted.gprs <= available)
}

struct Fitter<'a> {
    code: &'a Code,
    flow: &'a Flow,
    target: &'a Target,
    liveness: Liveness,
    /// The most words that are live at once before scheduling.
    pressure: usize,
    scratch_start: u32,
}

impl Fitter<'_> {
    /// Lowers the budget until the code takes at most `max_gprs`, or as few as it can.
    fn within(&self, max_gprs: u32) -> Option<(Fitted, usize)> {
        let capacity = 4 * max_gprs as usize;
        let wanted = FREE_WORDS.max(self.pressure + self.pressure / 4 + 12);
        let mut budget = wanted.min(capacity - capacity / 16).max(FEWEST_WORDS);
        loop {
            let fitted = self.attempt(budget);
            let gprs = fitted.as_ref().map_or(Target::MAX_GPRS + 1, |fitted| fitted.gprs);
            if gprs <= max_gprs || budget == FEWEST_WORDS {
                return Some((fitted?, budget));
            }
            let cut = (2 * (gprs - max_gprs) as usize).min(budget / 4) + budget / 32;
            budget = (budget - cut).max(FEWEST_WORDS);
        }
    }

    /// A version that leaves room for another work-group, if it needs no spills and is about as fast.
    fn for_one_more_group(
        &self,
        fitted: &Fitted,
        budget: usize,
        group_size: u32,
    ) -> Option<Fitted> {
        let group_wavefronts = group_size.div_ceil(self.target.wavefront_size).max(1);
        let groups = self.target.allocatable_gprs / fitted.gprs / group_wavefronts;
        let goal = self.target.allocatable_gprs / ((groups + 1) * group_wavefronts);
        let excess = 4 * (fitted.gprs - goal) as usize;
        let budget = budget.min(4 * fitted.gprs as usize).saturating_sub(excess + 2);
        if groups * group_wavefronts >= AMPLE_WAVEFRONTS || budget < self.pressure.max(FEWEST_WORDS)
        {
            return None;
        }
        let slowest = fitted.time() * (100 + SLOWDOWN_FOR_OCCUPANCY) / 100;
        self.attempt(budget).filter(|leaner| leaner.gprs <= goal && leaner.time() <= slowest)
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
        tracing::trace!("within {budget} words:\n{code}");
        let liveness = Liveness::of(&code, self.flow);
        let mut clauses =
            schedule::schedule(&mut code, &liveness, &mut groups, budget, self.target);
        let allocate::Allocation { numbers, gprs } =
            allocate::allocate(&mut clauses, &code, &liveness, &groups)?;
        Some(Fitted { code, liveness, groups, clauses, numbers, gprs, scratch_end })
    }
}
