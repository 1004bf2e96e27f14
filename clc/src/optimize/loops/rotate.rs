//! Moves a loop's test from its top to its bottom, with a copy before the loop. The test then
//! shares a clause with the body, and the body is sure to run once the loop is entered.

use super::duplicate::Duplicator;
use super::shape;
use crate::ir::{BlockId, LoopId, Loops, Operation};
use crate::optimize::analysis::induction::Cycle;
use crate::optimize::job::Job;

/// The most instructions in a header that is copied.
const MAX_HEADER_SIZE: usize = 24;

pub fn test_at_bottom(job: &mut Job) -> bool {
    let Some(loops) = shape::prepare(job) else { return false };
    let chosen: Vec<_> = loops.all.indices().filter_map(|id| rotatable(job, &loops, id)).collect();
    if chosen.is_empty() {
        return false;
    }
    let mut duplicator = Duplicator::new(job, chosen.iter().map(|it| std::slice::from_ref(&it.1)));
    for (preheader, header) in chosen {
        let guard = duplicator.copy(&mut job.function, &[header])[&header];
        shape::redirect(&mut job.function, preheader, header, guard);
    }
    duplicator.finish(job);
    true
}

/// The preheader and header of a loop that gains from rotation.
fn rotatable(job: &Job, loops: &Loops, id: LoopId) -> Option<(BlockId, BlockId)> {
    let function = &job.function;
    let Cycle { header, preheader, latch, .. } =
        Cycle::at(function, &job.cfg, loops.all[id].header)?;
    let leaves = |block| function.successors(block).any(|target| !loops.contains(id, target));
    let is_all_header =
        loops.all[id].blocks.len() == 2 && function.blocks[latch].instructions.is_empty();
    let is_cheap = function.blocks[header].instructions.len() <= MAX_HEADER_SIZE
        && function.body(header).all(|it| it.operation != Operation::Barrier);
    (leaves(header) && !leaves(latch) && !is_all_header && is_cheap).then_some((preheader, header))
}
