//! Replaces a load with the value that an earlier load or store of the same place had.
//!
//! Blocks are visited in an order in which every path without a cycle runs forwards. So a value is
//! still good if its access dominates the load, and nothing visited in between may have changed it.

use rustc_hash::FxHashMap;
use sim_isa::AluOp;

use crate::ir::{BlockId, Function, Instruction, Operation, Space, Value, Values};
use crate::optimize::analysis::alias::{Location, Provenance, Writes, synchronises};
use crate::optimize::analysis::facts::low_mask;
use crate::optimize::emitter::Emitter;
use crate::optimize::job::Job;
use crate::optimize::rewrite::rewrite;

/// How many events back a value is looked for.
const MAX_EVENTS: usize = 96;

/// Something that may change memory.
enum Event {
    Write(Location),
    /// Other work-items' writes may appear.
    Synchronisation,
    /// The start of a cycle, which writes that are yet to be visited may come before.
    Cycle,
}

/// The contents of at most one word.
struct Known {
    value: Value,
    block: BlockId,
    /// How many events came before.
    since: usize,
}

struct Forwarder {
    provenance: Provenance,
    all_writes: Writes,
    events: Vec<Event>,
    known: FxHashMap<(Space, Value, u32, u32), Known>,
    /// How many blocks have been checked for cycles.
    blocks_seen: usize,
}

pub fn loads(job: &mut Job) -> bool {
    if !has_repeated_address(&job.function) {
        return false;
    }
    let provenance = Provenance::new(job);
    let all_writes = Writes::of(&job.function, &provenance, job.cfg.order());
    let (events, known) = Default::default();
    let mut forwarder = Forwarder { provenance, all_writes, events, known, blocks_seen: 0 };
    rewrite(job, |e, instruction| forwarder.visit(e, instruction))
}

/// Whether two accesses have the same base, without which there is nothing to forward or merge.
pub fn has_repeated_address(function: &Function) -> bool {
    let mut seen = vec![false; function.value_count()];
    let instructions = function.blocks.indices().flat_map(|block| function.body(block));
    let mut accesses = instructions.filter(|instruction| instruction.operation.access().is_some());
    accesses.any(|access| std::mem::replace(&mut seen[access.operands[0].index()], true))
}

/// The words of a location, or the location itself if it is smaller.
fn words(location: Location) -> impl Iterator<Item = Location> {
    let bytes = location.bytes.min(4);
    let offsets = (0..location.bytes).step_by(4).map(move |it| location.offset.wrapping_add(it));
    offsets.map(move |offset| Location { offset, bytes, ..location })
}

impl Forwarder {
    fn visit(&mut self, e: &mut Emitter, instruction: &Instruction) -> Option<Values> {
        let newly_seen = &e.cfg.order()[self.blocks_seen..=e.cfg.rank(e.block)];
        self.blocks_seen += newly_seen.len();
        if newly_seen.iter().any(|&block| e.cfg.starts_cycle(block)) {
            self.events.push(Event::Cycle);
        }
        if synchronises(instruction.operation) {
            self.events.push(Event::Synchronisation);
        }
        let location = self.provenance.location(instruction)?;
        let contents = match instruction.operation {
            Operation::Load(access) if access.volatile => return None,
            Operation::Load(_) => match self.recall(e, location) {
                Some(values) => return Some(values),
                None => &instruction.results,
            },
            Operation::Store(access) if !access.volatile => {
                self.events.push(Event::Write(location));
                &instruction.operands[1..]
            }
            _ => {
                self.events.push(Event::Write(location));
                return None;
            }
        };
        for (word, &value) in words(location).zip(contents) {
            let known = Known { value, block: e.block, since: self.events.len() };
            self.known.insert((word.space, word.base, word.offset, word.bytes), known);
        }
        None
    }

    fn recall(&self, e: &mut Emitter, location: Location) -> Option<Values> {
        let mut values =
            words(location).map(|word| self.recall_word(e, word)).collect::<Option<Values>>()?;
        if location.bytes < 4 {
            values[0] = e.immediate(AluOp::And, values[0], low_mask(8 * location.bytes));
        }
        Some(values)
    }

    fn recall_word(&self, e: &Emitter, word: Location) -> Option<Value> {
        let known = self.known.get(&(word.space, word.base, word.offset, word.bytes))?;
        let between = &self.events[known.since..];
        let changes_it = |event: &Event| match event {
            Event::Write(written) => written.may_overlap(&word, e.context),
            Event::Synchronisation => word.is_shared(),
            Event::Cycle => true,
        };
        let is_unchanged = !self.all_writes.may_change(&word, e.context)
            || between.len() <= MAX_EVENTS && !between.iter().any(changes_it);
        (is_unchanged && e.cfg.dominates(known.block, e.block)).then_some(known.value)
    }
}
