//! Keeps the number of live variables within a budget by moving some to scratch memory.
//!
//! First, the least used variables that cross crowded blocks are sent to live in memory between
//! blocks. Then each block evicts, whenever it runs out of room, the value whose next use is
//! farthest away (Belady's rule). Words go to memory and back up to four at a time.

mod block;
mod slots;

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use self::slots::Slots;
use super::code::{Code, Op, Variable};
use super::liveness::{Gauge, Liveness};

/// The room that a block keeps at its ends for its own values.
const WORKING_ROOM: usize = 6;

/// Spills to scratch beyond byte `start`, and gives the end of what it used.
pub fn spill(code: &mut Code, liveness: &Liveness, budget: usize, start: u32) -> u32 {
    let exiles = choose_exiles(code, liveness, budget);
    let exiles = exiles.iter_enumerated().filter(|&(_, &is_exile)| is_exile).map(|(it, _)| it);
    let mut slots = Slots::new(start, exiles, &code.variables);
    for (id, block) in code.blocks.iter_mut_enumerated() {
        let live = [&liveness.live_in[id][..], &liveness.live_out[id]];
        block::rewrite(block, live, budget, &mut slots, &mut code.variables);
        slots.release_all();
    }
    slots.end()
}

/// Which variables are in memory whenever they pass from block to block.
fn choose_exiles(code: &Code, liveness: &Liveness, budget: usize) -> IndexVec<Variable, bool> {
    let mut cost = code.variables.table(0_u64);
    for block in &code.blocks {
        let frequency = block.frequency();
        block.ops.iter().flat_map(mentioned).for_each(|variable| cost[variable] += frequency);
    }
    let mut is_fixed = code.variables.table(false);
    is_fixed[code.label] = true;
    code.preloaded.iter().for_each(|&(variable, _)| is_fixed[variable] = true);

    let mut exiles = code.variables.table(false);
    let mut exile = |candidates: &[Variable], count: usize| {
        let (gone, mut present): (Vec<Variable>, Vec<Variable>) =
            candidates.iter().filter(|&&it| !is_fixed[it]).partition(|&&it| exiles[it]);
        present.sort_by_key(|&variable| cost[variable]);
        present.iter().take(count.saturating_sub(gone.len())).for_each(|&it| exiles[it] = true);
    };
    let mut gauge = Gauge::new(code);
    for id in code.hottest_first() {
        let (ops, live_out) = (&code.blocks[id].ops, &liveness.live_out[id]);
        let peak = gauge.peak(ops.iter(), live_out);
        if peak > budget {
            let used: FxHashSet<Variable> = ops.iter().flat_map(mentioned).collect();
            let passing: Vec<_> =
                live_out.iter().copied().filter(|it| !used.contains(it)).collect();
            exile(&passing, peak - budget);
        }
        for live in [&liveness.live_in[id], live_out] {
            if live.len() + WORKING_ROOM > budget {
                exile(live, live.len() + WORKING_ROOM - budget);
            }
        }
    }
    exiles
}

fn mentioned(op: &Op) -> impl Iterator<Item = Variable> + '_ {
    op.reads().chain(op.writes())
}
