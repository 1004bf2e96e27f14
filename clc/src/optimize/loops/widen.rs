//! Unrolls loops in part, so that one iteration does the work of several.
//!
//! A small loop with a constant count is widened unasked. With a run-time count it takes
//! `#pragma unroll N`, as it did with AMD's compiler.

use sim_isa::AluOp;

use super::duplicate::Duplicator;
use super::growth::{Candidate, Chosen, PRAGMA_BUDGET, grow};
use super::{hoist, shape};
use crate::ir::{BlockId, Edge, Function, Loop, Operation, Terminator, Unroll};
use crate::optimize::analysis::induction::{Cycle, Test};
use crate::optimize::job::Job;

/// The most operations and copies that a loop is widened to unasked.
const PLAIN_BUDGET: usize = 256;
const PLAIN_FACTOR: usize = 8;

/// A test of a counter with a constant step, at the top or the bottom of a loop.
#[derive(Clone, Copy)]
struct Counter {
    block: BlockId,
    staying_edge: usize,
    parameter: usize,
    step: u32,
    test: Test,
    /// How often the test passes, if that is constant.
    passes: Option<u64>,
}

/// Which of the copies must keep the test of the counter.
enum Tests {
    All,
    /// The count is known, and so is the copy in which it runs out.
    Only {
        counter: Counter,
        copy: usize,
    },
    /// None: a new header checks that all of them will pass, or else goes on to the original loop.
    InAdvance {
        counter: Counter,
        reach: u32,
    },
}

pub fn partly(job: &mut Job) -> bool {
    // A bound that is not constant is only recognised once it is computed before the loop.
    let has_pragma = job.function.blocks.iter().any(|it| matches!(it.unroll, Unroll::By(2..)));
    (has_pragma && hoist::invariants(job)) | grow(job, plan, apply)
}

fn find_counter(candidate: &Candidate) -> Option<Counter> {
    let (function, cycle) = (&candidate.job.function, &candidate.cycle);
    let counter = |block, parameter| {
        let induction = cycle.induction(parameter)?;
        let (test, step) = (cycle.test(block, induction)?, function.as_constant(induction.step)?);
        let constants =
            function.as_constant(induction.initial).zip(function.as_constant(test.bound));
        let passes = constants.and_then(|(initial, bound)| test.passes(initial, step, bound));
        Some(Counter {
            block,
            staying_edge: cycle.staying_edge(block)?,
            parameter,
            step,
            test,
            passes,
        })
    };
    let exits = candidate.exits().into_iter().map(|(block, _)| block);
    let mut ends = exits.filter(|&block| block == cycle.header || block == cycle.latch);
    ends.find_map(|block| (0..cycle.back.arguments.len()).find_map(|index| counter(block, index)))
}

fn plan(candidate: &Candidate) -> Option<(usize, Tests)> {
    let (function, counter) = (&candidate.job.function, find_counter(candidate));
    let factor = match function.blocks[candidate.body.header].unroll {
        Unroll::By(factor) => candidate.most_copies(PRAGMA_BUDGET).min(factor as usize),
        Unroll::Automatic | Unroll::Fully => {
            let counter = counter.filter(|_| is_straight(function, candidate.body))?;
            let iterations = counter.passes? + u64::from(counter.block == candidate.cycle.latch);
            let factors = 2..=candidate.most_copies(PLAIN_BUDGET).min(PLAIN_FACTOR);
            factors.rev().find(|&factor| iterations % factor as u64 == 0)?
        }
    };
    let tests = || counter.and_then(|counter| fewer_tests(&candidate.cycle, counter, factor));
    (factor > 1).then(|| (factor, tests().unwrap_or(Tests::All)))
}

/// Whether the copies of the body would make one block whose operations can be packed together.
fn is_straight(function: &Function, body: &Loop) -> bool {
    let mut instructions = body.blocks.iter().flat_map(|&block| function.body(block));
    body.blocks.iter().filter(|&&block| function.successors(block).count() > 1).count() == 1
        && instructions.all(|it| it.operation != Operation::Fence)
}

fn fewer_tests(cycle: &Cycle, counter: Counter, factor: usize) -> Option<Tests> {
    let Counter { block, step, test, passes, .. } = counter;
    if let Some(passes) = passes {
        return Some(Tests::Only { counter, copy: (passes % factor as u64) as usize });
    }
    let stride = if test.upwards { step } else { step.wrapping_neg() };
    let reach = stride.checked_mul(factor as u32 - 1).filter(|_| stride as i32 > 0)?;
    (block == cycle.header && !test.after_step).then_some(Tests::InAdvance { counter, reach })
}

fn apply(function: &mut Function, duplicator: &mut Duplicator, chosen: &Chosen<Tests>) {
    let Loop { header, ref blocks, .. } = *chosen.body;
    function.blocks[header].unroll = Unroll::By(1);
    let copies: Vec<_> = (0..chosen.copies).map(|_| duplicator.copy(function, blocks)).collect();
    let mut start = copies[0][&header];
    if let Tests::InAdvance { counter, reach } = chosen.plan {
        start = add_guard(function, [start, header], counter, reach);
    }
    shape::redirect(function, chosen.preheader, header, start);
    for (index, blocks) in copies.iter().enumerate() {
        match chosen.plan {
            Tests::All => {}
            Tests::Only { copy, .. } if copy == index => {}
            Tests::Only { counter, .. } | Tests::InAdvance { counter, .. } => {
                let terminator = &mut function.blocks[blocks[&counter.block]].terminator;
                *terminator = Terminator::Jump(terminator.edges()[counter.staying_edge].clone());
            }
        }
        let next = copies.get(index + 1).map_or(start, |next| next[&header]);
        shape::redirect(function, blocks[&chosen.latch], header, next);
    }
}

/// A block that goes to the first target if the counter would still pass its test after moving on
/// by `reach`, and otherwise to the second.
fn add_guard(
    function: &mut Function,
    targets: [BlockId; 2],
    counter: Counter,
    reach: u32,
) -> BlockId {
    let Counter { parameter, test, .. } = counter;
    let guard = shape::add_block_like(function, targets[1]);
    let (counter, reach) = (function.blocks[guard].parameters[parameter], function.constant(reach));
    let ends = if test.upwards { [test.bound, counter] } else { [counter, test.bound] };
    let (signed, unsigned) = match test.inclusive {
        true => (AluOp::SetGeInt, AluOp::SetGeUint),
        false => (AluOp::SetGtInt, AluOp::SetGtUint),
    };
    let passes_now = function.append_alu(guard, if test.signed { signed } else { unsigned }, &ends);
    let distance = function.append_alu(guard, AluOp::SubInt, &ends);
    let passes_later = function.append_alu(guard, unsigned, &[distance, reach]);
    let condition = function.append_alu(guard, AluOp::And, &[passes_now, passes_later]);
    let arguments = &function.blocks[guard].parameters;
    let edges = targets.map(|target| Edge { target, arguments: arguments.as_slice().into() });
    function.blocks[guard].terminator = Terminator::Branch(condition, edges);
    guard
}
