//! The shape of a kernel's control flow, apart from the instructions in it.

use arrayvec::ArrayVec;
use index_vec::IndexVec;

pub use crate::ir::BlockId;

/// One way out of a block: arm 0 is a jump, a return or the true side of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: BlockId,
    pub arm: usize,
}

/// A control-flow graph in which every block can be reached from the entry.
#[derive(Debug)]
pub struct Flow {
    /// None for a return, one for a jump, and the true and false targets for a branch.
    pub successors: IndexVec<BlockId, ArrayVec<BlockId, 2>>,
    pub predecessors: IndexVec<BlockId, Vec<Edge>>,
}

impl Flow {
    pub fn new(successors: IndexVec<BlockId, ArrayVec<BlockId, 2>>) -> Self {
        let mut predecessors = index_vec::index_vec![Vec::new(); successors.len()];
        for (from, targets) in successors.iter_enumerated() {
            for (arm, &target) in targets.iter().enumerate() {
                predecessors[target].push(Edge { from, arm });
            }
        }
        Self { successors, predecessors }
    }

    pub fn block_count(&self) -> usize {
        self.successors.len()
    }

    /// Where an edge leads, or `None` for a return.
    pub fn target(&self, edge: Edge) -> Option<BlockId> {
        self.successors[edge.from].get(edge.arm).copied()
    }

    /// The edges that leave a block, a return among them.
    pub fn edges(&self, from: BlockId) -> impl Iterator<Item = Edge> + use<> {
        (0..self.successors[from].len().max(1)).map(move |arm| Edge { from, arm })
    }
}
