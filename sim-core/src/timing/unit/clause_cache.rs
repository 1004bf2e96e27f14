//! The constant and instruction caches, which must hold what an ALU clause needs before it starts.
//!
//! Each holds whole blocks, a line of constants or a clause, and replaces the oldest.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Presence {
    #[default]
    Absent,
    /// Another wavefront has asked memory for it.
    Coming,
    Held,
}

pub(super) struct ClauseCache {
    capacity_bytes: u32,
    used_bytes: u32,
    blocks: Vec<Presence>,
    /// The number and size of each block that has room, oldest first.
    order: VecDeque<(u32, u32)>,
}

impl ClauseCache {
    pub fn new(size_kib: u32) -> Self {
        Self {
            capacity_bytes: size_kib << 10,
            used_bytes: 0,
            blocks: Vec::new(),
            order: VecDeque::new(),
        }
    }

    /// Empties it for a kernel with `blocks` blocks.
    pub fn reset(&mut self, blocks: usize) {
        self.used_bytes = 0;
        self.order.clear();
        self.blocks.clear();
        self.blocks.resize(blocks, Presence::Absent);
    }

    #[inline]
    pub fn holds(&self, block: u32) -> bool {
        self.blocks[block as usize] == Presence::Held
    }

    /// Makes room for `block` if it is absent, and says how it was found.
    pub fn request(&mut self, block: u32, bytes: u32) -> Presence {
        let found = self.blocks[block as usize];
        if found == Presence::Absent {
            self.used_bytes += bytes;
            while self.used_bytes > self.capacity_bytes
                && let Some((oldest, bytes)) = self.order.pop_front()
            {
                self.blocks[oldest as usize] = Presence::Absent;
                self.used_bytes -= bytes;
            }
            self.blocks[block as usize] = Presence::Coming;
            self.order.push_back((block, bytes));
        }
        found
    }

    pub fn arrive(&mut self, block: u32) {
        if self.blocks[block as usize] == Presence::Coming {
            self.blocks[block as usize] = Presence::Held;
        }
    }
}
