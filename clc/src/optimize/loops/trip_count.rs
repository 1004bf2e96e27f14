//! Finds how often a loop runs by running it on [`Facts`]. That covers counters that shift or
//! divide, and those that start from a local id. The answer only guides unrolling, which stays
//! correct whatever it is.

use rustc_hash::FxHashMap;
use sim_isa::WINDOW_POINTER_TAG;
use smallvec::SmallVec;

use crate::ir::{BlockId, Definition, Input, Value};
use crate::optimize::analysis::facts::Facts;
use crate::optimize::analysis::induction::Cycle;
use crate::optimize::analysis::inputs::leaf_facts;
use crate::optimize::analysis::transfer::result_facts;
use crate::optimize::job::Job;

/// How many operations deep a condition is followed.
const MAX_DEPTH: u32 = 12;

/// When to give up.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Complete iterations.
    pub iterations: usize,
    /// Exits passed whose outcome is unknown: each stays as a level of nesting when unrolled.
    pub open_exits: usize,
}

/// The most times that the header can run.
pub fn header_runs(
    job: &Job,
    cycle: &Cycle,
    exits: &[(BlockId, usize)],
    limits: Limits,
) -> Option<usize> {
    let mut run = Run { job, known: FxHashMap::default() };
    let parameters = &job.function.blocks[cycle.header].parameters;
    let mut state: Vec<_> =
        cycle.entry.arguments.iter().map(|&it| run.facts(it, MAX_DEPTH)).collect();
    let mut open_exits = 0;
    for iteration in 0..=limits.iterations {
        run.known.clear();
        run.known.extend(parameters.iter().copied().zip(state.iter().copied()));
        for &(block, leaving_edge) in exits {
            let condition = job.function.blocks[block].terminator.own_operands()[0];
            match run.facts(condition, MAX_DEPTH).truth().map(|truth| truth == (leaving_edge == 0))
            {
                Some(true) if job.cfg.dominates(block, cycle.latch) => return Some(iteration + 1),
                Some(false) => {}
                _ => open_exits += 1,
            }
        }
        if open_exits > limits.open_exits {
            break;
        }
        let followed = state.iter_mut().zip(&cycle.back.arguments);
        for (facts, &next) in followed.filter(|(facts, _)| **facts != Facts::UNKNOWN) {
            *facts = run.facts(next, MAX_DEPTH);
        }
    }
    None
}

/// One iteration.
struct Run<'a> {
    job: &'a Job<'a>,
    known: FxHashMap<Value, Facts>,
}

impl Run<'_> {
    fn facts(&mut self, value: Value, depth: u32) -> Facts {
        let function = &self.job.function;
        if let Some(&facts) = self.known.get(&value) {
            return facts;
        }
        let facts = match (function.definition(value), function.producer(value)) {
            // Any address will do for a pointer that walks through an array.
            (Definition::Input(Input::Slot(_) | Input::LocalVariable(_)), _) => {
                Facts::constant(WINDOW_POINTER_TAG)
            }
            (_, Some(it)) if it.operation.is_pure() && it.results.len() == 1 && depth > 0 => {
                let operands = it.operands.iter().map(|&operand| self.facts(operand, depth - 1));
                result_facts(it.operation, &operands.collect::<SmallVec<[_; 6]>>())
            }
            _ => leaf_facts(function, &self.job.context, value),
        };
        self.known.insert(value, facts);
        facts
    }
}
