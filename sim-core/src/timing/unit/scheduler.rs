//! Chooses which ready wavefront gets the ALU.

use crate::config::SchedulerKind;
use crate::lanes::{next_in_circle, set_bits};

pub(super) struct Scheduler {
    kind: SchedulerKind,
    /// For each wavefront slot, how many wavefronts the unit had been given before its own.
    births: [u64; 64],
    born: u64,
    last: usize,
}

impl Scheduler {
    pub fn new(kind: SchedulerKind) -> Self {
        Self { kind, births: [0; 64], born: 0, last: 0 }
    }

    pub fn reset(&mut self) {
        (self.born, self.last) = (0, 0);
    }

    pub fn admit(&mut self, slot: usize) {
        self.births[slot] = self.born;
        self.born += 1;
    }

    /// One of the slots of `ready`, which is not 0.
    #[inline]
    pub fn pick(&mut self, ready: u64) -> usize {
        self.last = match self.kind {
            SchedulerKind::OldestFirst => {
                let oldest = set_bits(ready).map(|slot| self.births[slot] << 6 | slot as u64).min();
                oldest.unwrap_or_default() as usize % 64
            }
            SchedulerKind::RoundRobin => next_in_circle(ready, self.last),
        };
        self.last
    }
}
