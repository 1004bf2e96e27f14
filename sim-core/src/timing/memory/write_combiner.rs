//! A channel's buffer for FastPath writes, which holds partly written lines in the hope that the
//! rest will follow.

use std::collections::VecDeque;

use crate::timing::request::Origin;

/// A line for DRAM to write.
#[derive(Clone, Copy, Debug)]
pub(super) struct DirtyLine {
    pub line: u32,
    pub parts: u64,
    pub origin: Origin,
}

pub(super) struct WriteCombiner {
    capacity: usize,
    /// Oldest first.
    lines: VecDeque<DirtyLine>,
}

impl WriteCombiner {
    pub fn new(capacity: u32) -> Self {
        Self { capacity: capacity as usize, lines: VecDeque::new() }
    }

    /// Takes a write. Returns the line that it completes, or that has to make room for it.
    #[inline]
    pub fn write(&mut self, mut write: DirtyLine) -> Option<DirtyLine> {
        if let Some(index) = self.lines.iter().rposition(|held| held.line == write.line) {
            self.lines[index].parts |= write.parts;
            write.parts = self.lines[index].parts;
            return if write.parts == u64::MAX { self.lines.remove(index) } else { None };
        }
        if write.parts == u64::MAX {
            return Some(write);
        }
        let evicted = if self.lines.len() == self.capacity { self.lines.pop_front() } else { None };
        self.lines.push_back(write);
        evicted
    }

    pub fn take_oldest(&mut self) -> Option<DirtyLine> {
        self.lines.pop_front()
    }
}
