//! Unrolls loops completely: it peels as many iterations as the loop can run, and leaves it to
//! simplification to find that the loop after them is never reached.

use super::duplicate::Duplicator;
use super::growth::{Candidate, Chosen, PRAGMA_BUDGET, grow};
use super::shape;
use super::trip_count::{Limits, header_runs};
use crate::ir::{Function, Space, Unroll};
use crate::optimize::job::Job;

/// The most operations that one loop grows to of the optimiser's own accord.
const PLAIN_BUDGET: usize = 1024;
/// The same for a loop that indexes a private array, which unrolling may move into registers.
const PRIVATE_ARRAY_BUDGET: usize = 8 * 1024;

pub fn fully(job: &mut Job) -> bool {
    grow(job, plan, peel)
}

fn plan(candidate: &Candidate) -> Option<(usize, ())> {
    let &Candidate { job, loops, id, body, .. } = candidate;
    let accesses_array = || {
        let instructions = body.blocks.iter().flat_map(|&block| job.function.body(block));
        let mut accesses = instructions.filter_map(|it| it.operation.access());
        accesses.any(|access| access.space == Space::Private && !access.volatile)
    };
    let has_inner_loop = || shape::own_blocks(loops, id).count() < body.blocks.len();
    let (budget, most_iterations, open_exits) = match job.function.blocks[body.header].unroll {
        Unroll::By(..=1) => return None,
        Unroll::By(factor) => (PRAGMA_BUDGET, factor as usize, 32),
        Unroll::Fully => (PRAGMA_BUDGET, usize::MAX, 32),
        Unroll::Automatic if accesses_array() => (PRIVATE_ARRAY_BUDGET, 128, 16),
        Unroll::Automatic if has_inner_loop() => (PLAIN_BUDGET / 8, 4, 0),
        Unroll::Automatic => (PLAIN_BUDGET, 64, 3),
    };
    let limits =
        Limits { iterations: candidate.most_copies(budget).min(most_iterations), open_exits };
    Some((header_runs(job, &candidate.cycle, &candidate.exits(), limits)?, ()))
}

fn peel(function: &mut Function, duplicator: &mut Duplicator, chosen: &Chosen<()>) {
    let header = chosen.body.header;
    let mut previous = chosen.preheader;
    for _ in 0..chosen.copies {
        let copies = duplicator.copy(function, &chosen.body.blocks);
        shape::redirect(function, previous, header, copies[&header]);
        previous = copies[&chosen.latch];
    }
    function.blocks[header].unroll = Unroll::By(1);
}
