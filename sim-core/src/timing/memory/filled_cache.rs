//! A cache in front of DRAM, whose lines are there only once their fills have arrived.

use crate::cache::{Cache, Lookup};
use crate::timing::request::ReplyTo;

/// A line on its way from DRAM.
#[derive(Default)]
struct Fill {
    slot: usize,
    waiters: Vec<ReplyTo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Contents {
    From(u64),
    AwaitingFill(u32),
}

/// What an access has to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// The line is there from this cycle.
    Until(u64),
    /// A fill that is already on its way.
    Shared,
    /// This new fill, which the caller must ask DRAM for.
    Fill(u32),
}

pub(super) struct FilledCache {
    pub tags: Cache,
    contents: Vec<Contents>,
    fills: Vec<Fill>,
    free_fills: Vec<u32>,
}

impl FilledCache {
    pub fn new(tags: Cache) -> Self {
        Self {
            contents: vec![Contents::From(0); tags.slots()],
            tags,
            fills: Vec::new(),
            free_fills: Vec::new(),
        }
    }

    /// Looks `line` up. If it has to wait for a fill, `waiter` is told when that arrives.
    #[inline]
    pub fn access(&mut self, line: u32, waiter: ReplyTo) -> (Lookup, Wait) {
        let lookup = self.tags.access(line);
        let (fill, wait) = match self.contents[lookup.slot] {
            Contents::From(cycle) if lookup.hit => return (lookup, Wait::Until(cycle)),
            Contents::AwaitingFill(fill) if lookup.hit => (fill, Wait::Shared),
            _ => {
                let fill = self.free_fills.pop().unwrap_or_else(|| {
                    self.fills.push(Fill::default());
                    self.fills.len() as u32 - 1
                });
                self.fills[fill as usize].slot = lookup.slot;
                self.contents[lookup.slot] = Contents::AwaitingFill(fill);
                (fill, Wait::Fill(fill))
            }
        };
        self.fills[fill as usize].waiters.push(waiter);
        (lookup, wait)
    }

    /// Notes that `fill` arrives at `cycle`, and returns those who wait for it.
    #[inline]
    pub fn fill(&mut self, fill: u32, cycle: u64) -> impl Iterator<Item = ReplyTo> + '_ {
        let Fill { slot, waiters } = &mut self.fills[fill as usize];
        // The line may have been replaced before it came.
        if self.contents[*slot] == Contents::AwaitingFill(fill) {
            self.contents[*slot] = Contents::From(cycle);
        }
        self.free_fills.push(fill);
        waiters.drain(..)
    }
}
