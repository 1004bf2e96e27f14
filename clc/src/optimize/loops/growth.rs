//! What full and partial unrolling share: how far code may grow, and which loops go in one round.

use index_vec::index_vec;

use super::duplicate::Duplicator;
use super::shape;
use crate::ir::{BlockId, Function, Loop, LoopId, Loops};
use crate::optimize::analysis::induction::Cycle;
use crate::optimize::job::Job;

/// The most operations that one loop grows to under `#pragma unroll`.
pub const PRAGMA_BUDGET: usize = 64 * 1024;
/// A loop does not grow the kernel beyond four times its own budget, or else this.
const KERNEL_BUDGET: usize = 32 * 1024;

/// A loop that may be copied.
pub struct Candidate<'a> {
    pub job: &'a Job<'a>,
    pub loops: &'a Loops,
    pub id: LoopId,
    pub body: &'a Loop,
    pub cycle: Cycle<'a>,
    size: usize,
    kernel_size: usize,
}

impl Candidate<'_> {
    /// How many copies of the loop fit `budget`, and the kernel's.
    pub fn most_copies(&self, budget: usize) -> usize {
        budget.min(KERNEL_BUDGET.max(4 * budget).saturating_sub(self.kernel_size)) / self.size
    }

    pub fn exits(&self) -> Vec<(BlockId, usize)> {
        shape::exits(&self.job.function, self.loops, self.id)
    }
}

/// A loop that is to be copied.
pub struct Chosen<'a, Plan> {
    pub body: &'a Loop,
    pub preheader: BlockId,
    pub latch: BlockId,
    pub copies: usize,
    pub plan: Plan,
}

/// Asks `plan` how often to copy each loop, from the inside out, and has `apply` do so. The loops
/// around a chosen one wait for another round.
pub fn grow<Plan>(
    job: &mut Job,
    plan: fn(&Candidate) -> Option<(usize, Plan)>,
    apply: fn(&mut Function, &mut Duplicator, &Chosen<Plan>),
) -> bool {
    let Some(loops) = shape::prepare(job) else { return false };
    let (mut kernel_size, mut chosen) = (job.size(), Vec::new());
    let mut holds_chosen = index_vec![false; loops.all.len()];
    for (id, body) in loops.all.iter_enumerated() {
        let size = shape::size(&job.function, body);
        if !holds_chosen[id]
            && let Some(cycle) = Cycle::at(&job.function, &job.cfg, body.header)
            && let Some((copies, plan)) =
                plan(&Candidate { job, loops: &loops, id, body, cycle, size, kernel_size })
        {
            kernel_size += copies * size;
            loops.around(body.header).for_each(|outer| holds_chosen[outer] = true);
            chosen.push(Chosen {
                body,
                preheader: cycle.preheader,
                latch: cycle.latch,
                copies,
                plan,
            });
        }
    }
    if chosen.is_empty() {
        return false;
    }
    let mut duplicator = Duplicator::new(job, chosen.iter().map(|it| it.body.blocks.as_slice()));
    chosen.iter().for_each(|it| apply(&mut job.function, &mut duplicator, it));
    duplicator.finish(job);
    true
}
