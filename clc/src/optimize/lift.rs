//! Computes the addresses of a conditional block's accesses before the branch. They pack into the
//! bundles of the condition, and the block can begin with its fetches.

use rustc_hash::FxHashSet;

use super::if_convert::speculation_cost;
use super::job::Job;
use crate::ir::{BlockId, Function, InstructionId, Loops, Operation, Space, Value};

/// The most slots that are spent on a block that may not run.
const MAX_COST: u32 = 20;

pub fn addresses(job: &mut Job) -> bool {
    let loops = Loops::new(&job.function, &job.cfg);
    let mut changed = false;
    for &block in job.cfg.order() {
        if let &[source] = job.cfg.predecessors(block)
            && loops.innermost(source) == loops.innermost(block)
        {
            let lifted = early_address_code(&job.function, block);
            job.function.blocks[block].instructions.retain(|id| !lifted.contains(id));
            lifted.iter().for_each(|&id| job.function.place(source, id));
            changed |= !lifted.is_empty();
        }
    }
    changed
}

/// The instructions of `block` that its addresses need and that need nothing else of it, in order.
/// None if they are too many.
fn early_address_code(function: &Function, block: BlockId) -> Vec<InstructionId> {
    let mut early = FxHashSet::<Value>::default();
    for instruction in function.body(block).filter(|it| it.operation.is_pure()) {
        let is_early =
            |it: &Value| early.contains(it) || function.defining_block(*it) != Some(block);
        if instruction.operands.iter().all(is_early) {
            early.extend(&instruction.results);
        }
    }
    // In a long block, a store's address has other operations to pack with.
    let is_short = function.blocks[block].instructions.len() <= MAX_COST as usize;
    let (mut wanted, mut lifted, mut cost) = (FxHashSet::<Value>::default(), Vec::new(), 0);
    for &id in function.blocks[block].instructions.iter().rev() {
        let instruction = &function.instructions[id];
        let is_worth_it = is_short || matches!(instruction.operation, Operation::Load(_));
        if is_worth_it
            && instruction.operation.access().is_some_and(|access| access.space != Space::Local)
        {
            wanted.insert(instruction.operands[0]);
        } else if instruction.results.iter().any(|it| wanted.contains(it) && early.contains(it)) {
            wanted.extend(&instruction.operands);
            cost += speculation_cost(instruction.operation).unwrap_or(0);
            lifted.push(id);
        }
    }
    lifted.reverse();
    if cost <= MAX_COST { lifted } else { Vec::new() }
}
