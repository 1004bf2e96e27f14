//! Moves what a loop does not change to before it.

use index_vec::IndexVec;

use super::shape;
use crate::ir::{BlockId, Instruction, LoopId, Loops, Operation, Value};
use crate::optimize::analysis::alias::{Provenance, Writes};
use crate::optimize::analysis::induction::Cycle;
use crate::optimize::job::Job;

/// The most words that hoisting keeps in registers throughout one loop. Beyond it, the loss of
/// occupancy outweighs operations that would mostly have filled empty slots.
const MAX_HELD_WORDS: usize = 16;

pub fn invariants(job: &mut Job) -> bool {
    let Some(loops) = shape::prepare(job) else { return false };
    let (provenance, uses) = (Provenance::new(job), job.function.use_counts());
    let mut hoister = Hoister { loops: &loops, provenance, uses, changed: false };
    loops.all.indices().for_each(|id| hoister.hoist(job, id));
    hoister.changed
}

struct Hoister<'a> {
    loops: &'a Loops,
    provenance: Provenance,
    /// The uses of each value, less those that were hoisted along with it.
    uses: IndexVec<Value, u32>,
    changed: bool,
}

impl Hoister<'_> {
    fn hoist(&mut self, job: &mut Job, id: LoopId) {
        let body = &self.loops.all[id];
        let Some(Cycle { preheader, latch, .. }) = Cycle::at(&job.function, &job.cfg, body.header)
        else {
            return;
        };
        let writes = Writes::of(&job.function, &self.provenance, &body.blocks);
        // A load may only move if it was certain to run, since it might be stray otherwise.
        let exits = shape::exits(&job.function, self.loops, id);
        let last_certain =
            exits.iter().fold(latch, |last, exit| job.cfg.common_dominator(last, exit.0));
        let mut held: Vec<Value> = Vec::new();
        for block in shape::own_blocks(self.loops, id) {
            let is_certain = job.cfg.dominates(block, last_certain);
            for candidate in std::mem::take(&mut job.function.blocks[block].instructions) {
                let instruction = &job.function.instructions[candidate];
                let moves = is_invariant(job, instruction, preheader)
                    && (instruction.operation.is_pure()
                        || is_certain && self.is_stable_load(job, instruction, &writes))
                    && self.hold(&mut held, instruction);
                job.function.place(if moves { preheader } else { block }, candidate);
                self.changed |= moves;
            }
        }
    }

    fn is_stable_load(&self, job: &Job, instruction: &Instruction, writes: &Writes) -> bool {
        matches!(instruction.operation, Operation::Load(access) if !access.volatile)
            && self.provenance.location(instruction).is_some_and(|location| {
                !(writes.may_change(&location, &job.context)
                    || writes.synchronise && location.is_shared())
            })
    }

    /// Accounts for hoisting `instruction`, unless the loop would then hold too many words.
    fn hold(&mut self, held: &mut Vec<Value>, instruction: &Instruction) -> bool {
        let uses_here =
            |value| instruction.operands.iter().filter(|&&it| it == value).count() as u32;
        let still_held = held.iter().filter(|&&value| self.uses[value] > uses_here(value)).count();
        if still_held + instruction.results.len() > MAX_HELD_WORDS {
            return false;
        }
        held.retain(|&value| self.uses[value] > uses_here(value));
        held.iter().for_each(|&value| self.uses[value] -= uses_here(value));
        held.extend(&instruction.results);
        true
    }
}

fn is_invariant(job: &Job, instruction: &Instruction, preheader: BlockId) -> bool {
    let mut homes = instruction.operands.iter().filter_map(|&it| job.function.defining_block(it));
    homes.all(|home| job.cfg.dominates(home, preheader))
}
