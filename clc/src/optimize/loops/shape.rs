//! Gives each natural loop one preheader, which only jumps to the header, and one latch.

use crate::ir::{BlockId, Edge, Function, Loop, LoopId, Loops, Terminator};
use crate::optimize::job::Job;

/// Shapes the loops and finds them, if there are any.
pub fn prepare(job: &mut Job) -> Option<Loops> {
    let block_count = job.function.blocks.len();
    let mut has_loop = false;
    for &header in job.cfg.order().iter().filter(|&&block| job.cfg.starts_cycle(block)) {
        let sources = job.cfg.predecessors(header).iter();
        let (latches, entries): (Vec<_>, Vec<_>) =
            sources.partition(|&&source| job.cfg.dominates(header, source));
        let only_jumps = |block: BlockId| job.function.successors(block).count() == 1;
        if !latches.is_empty() && !matches!(entries[..], [only] if only_jumps(only)) {
            funnel(&mut job.function, &entries, header);
        }
        if latches.len() > 1 {
            funnel(&mut job.function, &latches, header);
        }
        has_loop |= !latches.is_empty();
    }
    if job.function.blocks.len() != block_count {
        job.reanalyse();
    }
    has_loop.then(|| Loops::new(&job.function, &job.cfg))
}

/// Leads the edges from `sources` to `target` through one new block.
fn funnel(function: &mut Function, sources: &[BlockId], target: BlockId) {
    let funnel = add_block_like(function, target);
    let arguments = function.blocks[funnel].parameters.as_slice().into();
    function.blocks[funnel].terminator = Terminator::Jump(Edge { target, arguments });
    sources.iter().for_each(|&source| redirect(function, source, target, funnel));
}

/// A new empty block with as many parameters as `model`, and its position.
pub fn add_block_like(function: &mut Function, model: BlockId) -> BlockId {
    let block = function.add_block();
    for _ in 0..function.blocks[model].parameters.len() {
        function.add_parameter(block);
    }
    function.blocks[block].position = function.blocks[model].position;
    block
}

/// Leads the edges from `source` to `old` to `new` instead.
pub fn redirect(function: &mut Function, source: BlockId, old: BlockId, new: BlockId) {
    let edges = function.blocks[source].terminator.edges_mut().iter_mut();
    edges.filter(|edge| edge.target == old).for_each(|edge| edge.target = new);
}

/// The blocks that leave a loop, each with the index of the edge that does.
pub fn exits(function: &Function, loops: &Loops, id: LoopId) -> Vec<(BlockId, usize)> {
    let leaving = |&block| {
        let index = function.successors(block).position(|target| !loops.contains(id, target))?;
        Some((block, index))
    };
    loops.all[id].blocks.iter().filter_map(leaving).collect()
}

/// The blocks of a loop that are in none of its inner loops.
pub fn own_blocks(loops: &Loops, id: LoopId) -> impl Iterator<Item = BlockId> + '_ {
    loops.all[id].blocks.iter().copied().filter(move |&block| loops.innermost(block) == Some(id))
}

/// How many instructions and terminators a loop has.
pub fn size(function: &Function, body: &Loop) -> usize {
    body.blocks.iter().map(|&block| function.blocks[block].instructions.len() + 1).sum()
}
