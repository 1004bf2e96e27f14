//! Simplifies control flow without changing which blocks run together.
//!
//! The header of a loop always stays. If two nested loops came to share one, work-items would no
//! longer meet between the inner loop and a barrier in the outer one.

use super::job::Job;
use crate::ir::{Block, BlockId, Edge, Function, Terminator};

/// Joins each block to its only predecessor, where that has no other successor.
pub fn merge_blocks(job: &mut Job) -> bool {
    let mut changed = false;
    for &block in job.cfg.order() {
        while let Terminator::Jump(edge) = &job.function.blocks[block].terminator
            && job.cfg.predecessors(edge.target).len() == 1
        {
            absorb_successor(&mut job.function, block);
            changed = true;
        }
    }
    if changed {
        job.reanalyse();
    }
    changed
}

/// Moves the block that `block` jumps to, and that nothing else reaches, into `block`.
pub fn absorb_successor(function: &mut Function, block: BlockId) {
    let Terminator::Jump(edge) = std::mem::take(&mut function.blocks[block].terminator) else {
        unreachable!("{block} does not end in a jump");
    };
    let successor = take_over(function, block, &edge);
    function.blocks[block].terminator = successor.terminator;
    function.blocks[block].position = successor.position;
}

/// Moves the instructions that only `edge` leads to into its source `block`, and gives what is left
/// of their block.
pub fn take_over(function: &mut Function, block: BlockId, edge: &Edge) -> Block {
    function.move_body(edge.target, block);
    let emptied = std::mem::take(&mut function.blocks[edge.target]);
    for (&parameter, &argument) in emptied.parameters.iter().zip(&edge.arguments) {
        function.replace(parameter, argument);
    }
    emptied
}

/// Leads edges past the blocks that only jump on.
pub fn skip_empty_blocks(job: &mut Job) -> bool {
    let mut changed = false;
    for &block in job.cfg.order().iter().rev() {
        for index in 0..job.function.blocks[block].terminator.edges().len() {
            let target = job.function.blocks[block].terminator.edges()[index].target;
            let empty = &job.function.blocks[target];
            if let Terminator::Jump(onwards) = &empty.terminator
                && empty.instructions.is_empty()
                && empty.parameters.is_empty()
                && !job.cfg.starts_cycle(target)
            {
                job.function.blocks[block].terminator.edges_mut()[index] = onwards.clone();
                changed = true;
            }
        }
    }
    if changed {
        job.reanalyse();
    }
    changed
}
