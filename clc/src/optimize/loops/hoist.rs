//! Moves what a loop does not change to before it.

use rustc_hash::FxHashMap;

use super::shape;
use crate::ir::{BlockId, Instruction, LoopId, Loops, Operation, Value};
use crate::optimize::analysis::alias::{Provenance, Writes};
use crate::optimize::analysis::induction::Cycle;
use crate::optimize::job::Job;

/// The most words that a loop is made to keep in registers without changing them. Beyond it, the
/// loss of occupancy outweighs operations that would mostly have filled empty slots.
const MAX_HELD_WORDS: usize = 28;

pub fn invariants(job: &mut Job) -> bool {
    let Some(loops) = shape::prepare(job) else { return false };
    let provenance = Provenance::new(job);
    loops.all.indices().filter(|&id| hoist(job, &loops, id, &provenance)).count() > 0
}

fn hoist(job: &mut Job, loops: &Loops, id: LoopId, provenance: &Provenance) -> bool {
    let body = &loops.all[id];
    let Some(Cycle { preheader, latch, .. }) = Cycle::at(&job.function, &job.cfg, body.header)
    else {
        return false;
    };
    let writes = Writes::of(&job.function, provenance, &body.blocks);
    let is_stable_load = |job: &Job, instruction: &Instruction| {
        matches!(instruction.operation, Operation::Load(access) if !access.volatile)
            && provenance.location(instruction).is_some_and(|location| {
                !(writes.may_change(&location, &job.context)
                    || writes.synchronise && location.is_shared())
            })
    };
    // A load may only move if it was certain to run, since it might be stray otherwise.
    let exits = shape::exits(&job.function, loops, id);
    let last_certain =
        exits.iter().fold(latch, |last, exit| job.cfg.common_dominator(last, exit.0));
    let mut pressure = Pressure::new(job, &body.blocks, preheader);
    let size_before = job.function.blocks[preheader].instructions.len();
    for block in shape::own_blocks(loops, id) {
        let is_certain = job.cfg.dominates(block, last_certain);
        for candidate in std::mem::take(&mut job.function.blocks[block].instructions) {
            let instruction = &job.function.instructions[candidate];
            let moves = instruction.operands.iter().all(|&it| is_invariant(job, it, preheader))
                && (instruction.operation.is_pure()
                    || is_certain && is_stable_load(job, instruction))
                && pressure.admit(instruction);
            job.function.place(if moves { preheader } else { block }, candidate);
        }
    }
    job.function.blocks[preheader].instructions.len() > size_before
}

fn is_invariant(job: &Job, value: Value, preheader: BlockId) -> bool {
    job.function.defining_block(value).is_none_or(|home| job.cfg.dominates(home, preheader))
}

/// The words from before a loop that it keeps in registers.
struct Pressure {
    /// How often the loop uses each value that takes a register.
    uses: FxHashMap<Value, usize>,
    held: usize,
}

impl Pressure {
    fn new(job: &Job, blocks: &[BlockId], preheader: BlockId) -> Self {
        let mut this = Self { uses: FxHashMap::default(), held: 0 };
        let values = blocks.iter().flat_map(|&block| job.function.uses_in(block));
        for value in values.filter(|&value| job.function.defining_block(value).is_some()) {
            let uses = this.uses.entry(value).or_default();
            this.held += usize::from(*uses == 0 && is_invariant(job, value, preheader));
            *uses += 1;
        }
        this
    }

    /// Accounts for hoisting `instruction`, unless the loop would then hold too many words.
    fn admit(&mut self, instruction: &Instruction) -> bool {
        let Instruction { operands, results, .. } = instruction;
        let freed = operands.iter().filter(|operand| self.uses.get(operand) == Some(&1)).count();
        let added = results.iter().filter(|result| self.uses.contains_key(result)).count();
        if added > freed && self.held + added - freed > MAX_HELD_WORDS {
            return false;
        }
        self.held = self.held + added - freed;
        for operand in operands {
            self.uses.entry(*operand).and_modify(|uses| *uses -= 1);
        }
        true
    }
}
