//! Spills and reloads within one block.

use std::collections::BTreeSet;

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sim_isa::Position;

use super::slots::{ROW, Slot, Slots};
use crate::backend::code::{Block, Op, Variable, Variables};

/// The next use of a value that has none.
const NEVER: u32 = u32::MAX;
/// With a smaller budget, the copies that gather a row of words would not fit.
const MIN_BUDGET_FOR_ROWS: usize = 16;

pub fn rewrite(
    block: &mut Block,
    [live_in, live_out]: [&[Variable]; 2],
    budget: usize,
    slots: &mut Slots,
    variables: &mut Variables,
) {
    let mut spiller = Spiller {
        budget,
        width: if budget < MIN_BUDGET_FOR_ROWS { 1 } else { ROW },
        slots,
        live_out,
        variables,
        values: FxHashMap::default(),
        resident: BTreeSet::new(),
        going_home: ArrayVec::new(),
        ops: Vec::with_capacity(block.ops.len()),
        position: block.position,
    };
    spiller.rewrite(block, live_in);
}

/// Where a variable's present value is.
#[derive(Clone, Copy)]
struct Value {
    /// The variable that holds it in a register.
    name: Option<Variable>,
    /// Where memory has a copy.
    slot: Option<Slot>,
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
    /// The most words to move at once.
    width: usize,
    slots: &'a mut Slots,
    live_out: &'a [Variable],
    variables: &'a mut Variables,
    values: FxHashMap<Variable, Value>,
    /// The variables whose values are in registers, by next use.
    resident: BTreeSet<(u32, Variable)>,
    /// Values on their way to one row of homes, held back so that they can go together.
    going_home: ArrayVec<(Slot, Variable), ROW>,
    ops: Vec<Op>,
    position: Position,
}

impl Spiller<'_> {
    fn rewrite(&mut self, block: &mut Block, live_in: &[Variable]) {
        let exit = block.body_and_test().0.len() as u32;
        let (mut futures, first) = self.futures(&block.ops, exit);
        for &variable in live_in {
            let slot = self.slots.home(variable);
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
            let next_use = if self.slots.home(variable).is_some() { NEVER } else { exit };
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
        let mut leaving = ArrayVec::<_, ROW>::new();
        for result in op.results.iter_mut().flatten() {
            let (variable, Future { next_use, leaves }) = (*result, next_future());
            let slot = self.slots.home(variable).filter(|_| leaves);
            *result = self.name_for(variable);
            leaving.extend(slot.map(|slot| (slot, *result)));
            self.set(variable, Value { name: Some(*result), slot, next_use });
        }
        self.ops.push(op);
        for (slot, name) in leaving {
            if self.going_home.len() == self.width || !self.is_bound_for_row_of(slot) {
                self.send_home();
            }
            self.going_home.push((slot, name));
        }
    }

    fn is_bound_for_row_of(&self, slot: Slot) -> bool {
        self.going_home.first().is_some_and(|&(other, _)| other / ROW == slot / ROW)
    }

    fn send_home(&mut self) {
        let mut words = self.going_home.take();
        words.sort_unstable();
        for run in words.chunk_by(|a, b| a.0 + 1 == b.0) {
            let names: ArrayVec<Variable, ROW> = run.iter().map(|&(_, name)| name).collect();
            self.ops.push(self.slots.store(run[0].0, &names, self.position));
        }
    }

    fn restore_live_out(&mut self, now: u32) {
        self.send_home();
        for &variable in self.live_out {
            if self.slots.home(variable).is_none() {
                self.reload(variable, now);
            }
        }
    }

    /// A fresh name leaves the scheduler freer, but other blocks expect the variable's own.
    fn name_for(&mut self, variable: Variable) -> Variable {
        if self.slots.home(variable).is_none() && self.live_out.binary_search(&variable).is_ok() {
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
            value.slot.into_iter().for_each(|slot| self.slots.release(variable, slot));
        } else if value.name.is_some() {
            self.resident.insert((value.next_use, variable));
        }
    }

    /// Brings a value back, with those of its row that are needed before what they would displace.
    fn reload(&mut self, variable: Variable, now: u32) {
        let Value { name: None, slot: Some(slot), .. } = self.values[&variable] else { return };
        if self.is_bound_for_row_of(slot) {
            self.send_home();
        }
        let displaced = self.resident.iter().rev().nth(ROW - 1);
        let is_crowded = self.resident.len() + ROW > self.budget;
        let horizon = displaced.filter(|_| is_crowded).map_or(NEVER, |&(next_use, _)| next_use);
        let is_wanted = |&(slot, owner): &(Slot, Variable)| {
            let is_due =
                |it: &Value| it.name.is_none() && it.slot == Some(slot) && it.next_use < horizon;
            owner == variable || self.width > 1 && self.values.get(&owner).is_some_and(is_due)
        };
        let wanted: ArrayVec<_, ROW> = self.slots.row_of(slot).filter(is_wanted).collect();
        self.make_room(wanted.len(), now);
        let (first, last) = (wanted[0].0, wanted[wanted.len() - 1].0);
        let mut names = [None; ROW];
        for (slot, owner) in wanted {
            names[slot - first] = Some(self.name_for(owner));
            self.set(owner, Value { name: names[slot - first], ..self.values[&owner] });
        }
        self.ops.push(self.slots.load(first, &names[..=last - first], self.position));
    }

    /// Evicts values until `words` more fit, but none that is needed right now.
    fn make_room(&mut self, words: usize, now: u32) {
        while self.resident.len() + words > self.budget
            && let Some(&(_, variable)) = self.resident.last().filter(|&&(next, _)| next > now)
        {
            if self.values[&variable].slot.is_none() {
                self.save_farthest(now);
            }
            self.set(variable, Value { name: None, ..self.values[&variable] });
        }
    }

    /// Copies to memory the values that are next in line for eviction.
    fn save_farthest(&mut self, now: u32) {
        let in_line = self.resident.iter().rev().take(2 * ROW).filter(|&&(next, _)| next > now);
        let unsaved = in_line.map(|&(_, it)| it).filter(|it| self.values[it].slot.is_none());
        let owners: ArrayVec<Variable, ROW> = unsaved.take(self.width).collect();
        let first = self.slots.take_row(&owners);
        let mut names = ArrayVec::<Variable, ROW>::new();
        for (slot, owner) in (first..).zip(owners) {
            let value = self.values[&owner];
            names.extend(value.name);
            self.set(owner, Value { slot: Some(slot), ..value });
        }
        self.ops.push(self.slots.store(first, &names, self.position));
    }
}
