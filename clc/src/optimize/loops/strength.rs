//! Strength reduction: an address that is linear in a loop's counters becomes a counter itself.
//! Besides saving multiplies, that lets an iteration begin with its fetches rather than with an ALU
//! clause that computes their addresses.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use sim_isa::AluOp::{self, AddInt, MulLo, Shl, SubInt};

use super::shape;
use crate::ir::{BlockId, Function, LoopId, Loops, Space, Value};
use crate::optimize::analysis::induction::{Cycle, Induction};
use crate::optimize::job::Job;

/// The most new counters in one loop. Each takes a word or two of registers.
const MAX_COUNTERS: usize = 12;
/// The most operations in an expression that is replaced.
const MAX_COST: u32 = 12;

/// A value that changes by the same amount in every iteration.
#[derive(Debug, Clone, Copy)]
enum Linear {
    Counter(Induction),
    /// `cost` counts the operations since the counters, and a multiply as two.
    Derived {
        op: AluOp,
        operands: [Value; 2],
        cost: u32,
    },
}

struct Reduction {
    header: BlockId,
    preheader: BlockId,
    latch: BlockId,
    linear: FxHashMap<Value, Linear>,
    addresses: IndexSet<Value>,
}

pub fn reduce_addresses(job: &mut Job) -> bool {
    let Some(loops) = shape::prepare(job) else { return false };
    let mut changed = false;
    for id in loops.all.indices() {
        let Some(reduction) = Reduction::find(job, &loops, id) else { continue };
        for &address in &reduction.addresses {
            reduction.make_counter(&mut job.function, address);
            changed = true;
        }
    }
    job.function.apply_replacements();
    changed
}

impl Reduction {
    fn find(job: &Job, loops: &Loops, id: LoopId) -> Option<Self> {
        let cycle = Cycle::at(&job.function, &job.cfg, loops.all[id].header)?;
        let Cycle { header, preheader, latch, .. } = cycle;
        let linear = cycle.inductions().map(|it| (it.parameter, Linear::Counter(it))).collect();
        let mut this = Self { header, preheader, latch, linear, addresses: IndexSet::new() };
        for instruction in shape::own_blocks(loops, id).flat_map(|block| job.function.body(block)) {
            if instruction.operation.access().is_some_and(|access| access.space != Space::Private) {
                if this.cost(instruction.operands[0]).is_some_and(|cost| cost >= 2) {
                    this.addresses.insert(instruction.operands[0]);
                }
            } else if let Some(&result) = instruction.results.first()
                && let Some((op, &[a, b])) = job.function.as_alu(result)
                && let Some(cost) = this.derived_cost(&cycle, op, a, b).filter(|&it| it <= MAX_COST)
            {
                this.linear.insert(result, Linear::Derived { op, operands: [a, b], cost });
            }
        }
        (this.addresses.len() <= MAX_COUNTERS).then_some(this)
    }

    fn cost(&self, value: Value) -> Option<u32> {
        self.linear.get(&value).map(|linear| match *linear {
            Linear::Counter(_) => 0,
            Linear::Derived { cost, .. } => cost,
        })
    }

    fn derived_cost(&self, cycle: &Cycle, op: AluOp, a: Value, b: Value) -> Option<u32> {
        let own = if op == MulLo { 2 } else { 1 };
        match (op, self.cost(a), self.cost(b)) {
            (AddInt | SubInt, Some(first), Some(second)) => Some(own + first + second),
            (AddInt | SubInt | MulLo | Shl, Some(cost), None) if cycle.is_invariant(b) => {
                Some(own + cost)
            }
            (AddInt | SubInt | MulLo, None, Some(cost)) if cycle.is_invariant(a) => {
                Some(own + cost)
            }
            _ => None,
        }
    }

    fn make_counter(&self, function: &mut Function, value: Value) {
        let (initial, step) = self.initial_and_step(function, value);
        let counter = function.add_parameter(self.header);
        let next = function.append_alu(self.latch, AddInt, &[counter, step]);
        for (source, argument) in [(self.preheader, initial), (self.latch, next)] {
            let edges = function.blocks[source].terminator.edges_mut().iter_mut();
            edges
                .filter(|edge| edge.target == self.header)
                .for_each(|edge| edge.arguments.push(argument));
        }
        function.replace(value, counter);
    }

    /// Computes, before the loop, the first iteration's `value` and its change in each.
    fn initial_and_step(&self, function: &mut Function, value: Value) -> (Value, Value) {
        let (op, operands) = match self.linear.get(&value) {
            None => return (value, function.constant(0)),
            Some(Linear::Counter(induction)) => return (induction.initial, induction.step),
            Some(&Linear::Derived { op, operands, .. }) => (op, operands),
        };
        let [a, b] = operands.map(|operand| self.initial_and_step(function, operand));
        let steps = match op {
            AddInt | SubInt => [a.1, b.1],
            _ if self.linear.contains_key(&operands[0]) => [a.1, b.0],
            _ => [a.0, b.1],
        };
        let initial = function.append_alu(self.preheader, op, &[a.0, b.0]);
        (initial, function.append_alu(self.preheader, op, &steps))
    }
}
