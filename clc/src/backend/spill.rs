//! Keeps the number of live variables within a budget by moving some to scratch memory.
//!
//! First, the least used variables that cross crowded blocks are sent to live in memory between
//! blocks. Then each block evicts, whenever it runs out of room, the value whose next use is
//! farthest away (Belady's rule).

use std::collections::BTreeSet;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use sim_isa::Position;

use super::code::{Block, Code, Op, Variable, Variables};
use super::liveness::{Gauge, Liveness};

/// The room that a block keeps at its ends for its own values.
const WORKING_ROOM: usize = 6;
/// The next use of a value that has none.
const NEVER: u32 = u32::MAX;

/// Spills to scratch from byte `start`, and gives the end of what it used.
pub fn spill(code: &mut Code, liveness: &Liveness, budget: usize, start: u32) -> u32 {
    let exiles = choose_exiles(code, liveness, budget);
    let mut homes = code.variables.table(None);
    let mut first_temporary = start;
    for (variable, _) in exiles.iter_enumerated().filter(|&(_, &is_exile)| is_exile) {
        homes[variable] = Some(first_temporary);
        first_temporary += 4;
    }
    let mut end = first_temporary;
    for (id, block) in code.blocks.iter_mut_enumerated() {
        let mut spiller = Spiller {
            budget,
            homes: &homes,
            live_out: &liveness.live_out[id],
            variables: &mut code.variables,
            values: FxHashMap::default(),
            resident: BTreeSet::new(),
            free_slots: Vec::new(),
            end: first_temporary,
            ops: Vec::with_capacity(block.ops.len()),
            position: block.position,
        };
        spiller.rewrite(block, &liveness.live_in[id]);
        end = end.max(spiller.end);
    }
    end
}

/// Which variables are in memory whenever they pass from block to block.
fn choose_exiles(code: &Code, liveness: &Liveness, budget: usize) -> IndexVec<Variable, bool> {
    let mut cost = code.variables.table(0_u64);
    for block in &code.blocks {
        let frequency = 8_u64.pow(block.loop_depth.min(8));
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

/// Where a variable's present value is.
#[derive(Clone, Copy)]
struct Value {
    /// The variable that holds it in a register.
    name: Option<Variable>,
    /// The scratch offset of a copy.
    slot: Option<u32>,
    next_use: u32,
}

/// What follows one mention of a variable.
#[derive(Clone, Copy)]
struct Future {
    next_use: u32,
    /// Whether the value is the one that leaves the block.
    leaves: bool,
}

struct Spiller<'a> {
    budget: usize,
    homes: &'a IndexVec<Variable, Option<u32>>,
    live_out: &'a [Variable],
    variables: &'a mut Variables,
    values: FxHashMap<Variable, Value>,
    /// The variables whose values are in registers, by next use.
    resident: BTreeSet<(u32, Variable)>,
    free_slots: Vec<u32>,
    end: u32,
    ops: Vec<Op>,
    position: Position,
}

impl Spiller<'_> {
    fn rewrite(&mut self, block: &mut Block, live_in: &[Variable]) {
        let exit = block.body_and_test().0.len() as u32;
        let (mut futures, first) = self.futures(&block.ops, exit);
        for &variable in live_in {
            let slot = self.homes[variable];
            let name = slot.is_none().then_some(variable);
            self.set(variable, Value { name, slot, next_use: first[&variable].next_use });
        }
        let has_test = block.ops.last().is_some_and(Op::is_test);
        for (now, op) in (0..).zip(std::mem::take(&mut block.ops)) {
            self.position = op.position;
            if op.is_test() {
                self.restore_live_out(now);
            }
            self.rewrite_op(op, now, &mut futures);
        }
        if !has_test {
            self.restore_live_out(exit);
        }
        block.ops = std::mem::take(&mut self.ops);
    }

    /// The future of every mention, last first, and of each variable at the start of the block.
    fn futures(&self, ops: &[Op], exit: u32) -> (Vec<Future>, FxHashMap<Variable, Future>) {
        let leaving = |&variable: &Variable| {
            let next_use = if self.homes[variable].is_some() { NEVER } else { exit };
            (variable, Future { next_use, leaves: true })
        };
        let mut known: FxHashMap<Variable, Future> = self.live_out.iter().map(leaving).collect();
        let dead = Future { next_use: NEVER, leaves: false };
        let mut futures = Vec::new();
        for (now, op) in ops.iter().enumerate().rev() {
            let written = op.results.iter().rev().flatten();
            futures.extend(written.map(|variable| known.remove(variable).unwrap_or(dead)));
            let read = op.sources.iter().rev().filter_map(|source| source.variable());
            for variable in read {
                let future = known.entry(variable).or_insert(dead);
                futures.push(*future);
                future.next_use = now as u32;
            }
        }
        (futures, known)
    }

    fn rewrite_op(&mut self, mut op: Op, now: u32, futures: &mut Vec<Future>) {
        op.reads().for_each(|variable| self.reload(variable, now));
        let mut next_future = || futures.pop().expect("every mention has a future");
        op.rename_reads(|variable| {
            let value = self.values[&variable];
            self.set(variable, Value { next_use: next_future().next_use, ..value });
            value.name.expect("it was just reloaded")
        });
        self.make_room(op.writes().count(), now);
        let mut going_home = Vec::new();
        for result in op.results.iter_mut().flatten() {
            let (variable, Future { next_use, leaves }) = (*result, next_future());
            let slot = self.homes[variable].filter(|_| leaves);
            *result = self.name_for(variable);
            going_home.extend(slot.map(|slot| Op::spill(*result, slot, op.position)));
            self.set(variable, Value { name: Some(*result), slot, next_use });
        }
        self.ops.push(op);
        self.ops.append(&mut going_home);
    }

    fn restore_live_out(&mut self, now: u32) {
        for &variable in self.live_out.iter().filter(|&&it| self.homes[it].is_none()) {
            self.reload(variable, now);
        }
    }

    /// A fresh name leaves the scheduler freer, but other blocks expect the variable's own.
    fn name_for(&mut self, variable: Variable) -> Variable {
        if self.homes[variable].is_none() && self.live_out.binary_search(&variable).is_ok() {
            variable
        } else {
            self.variables.fresh()
        }
    }

    fn set(&mut self, variable: Variable, value: Value) {
        if let Some(old) = self.values.insert(variable, value) {
            self.resident.remove(&(old.next_use, variable));
        }
        if value.next_use == NEVER {
            self.free_slots.extend(value.slot.filter(|_| value.slot != self.homes[variable]));
        } else if value.name.is_some() {
            self.resident.insert((value.next_use, variable));
        }
    }

    fn reload(&mut self, variable: Variable, now: u32) {
        let value = self.values[&variable];
        if let (None, Some(slot)) = (value.name, value.slot) {
            self.make_room(1, now);
            let name = self.name_for(variable);
            self.ops.push(Op::reload(name, slot, self.position));
            self.set(variable, Value { name: Some(name), ..value });
        }
    }

    /// Evicts values until `words` more fit, but none that is needed right now.
    fn make_room(&mut self, words: usize, now: u32) {
        while self.resident.len() + words > self.budget
            && let Some(&(_, variable)) = self.resident.last().filter(|&&(next, _)| next > now)
        {
            let mut value = self.values[&variable];
            if let (Some(name), None) = (value.name.take(), value.slot) {
                let slot = self.free_slots.pop().unwrap_or(self.end);
                self.end = self.end.max(slot + 4);
                self.ops.push(Op::spill(name, slot, self.position));
                value.slot = Some(slot);
            }
            self.set(variable, value);
        }
    }
}
