//! The control-flow graph of a function: block order, predecessors and dominators.

use index_vec::{IndexVec, index_vec};
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use smallvec::SmallVec;

use super::function::Function;
use super::instruction::BlockId;

type Blocks = SmallVec<[BlockId; 2]>;

const UNREACHABLE: u32 = u32::MAX;

/// A snapshot of a function's reachable blocks. Changing an edge makes it stale.
#[derive(Debug, Clone)]
pub struct Cfg {
    order: Vec<BlockId>,
    nodes: IndexVec<BlockId, Node>,
}

#[derive(Debug, Clone)]
struct Node {
    predecessors: Blocks,
    immediate_dominator: Option<BlockId>,
    /// The place in `order`. The blocks that this one dominates are the `dominated` from here on.
    rank: u32,
    dominated: u32,
}

impl Cfg {
    /// Analyses `function`.
    pub fn new(function: &Function) -> Self {
        let node = Node {
            predecessors: Blocks::new(),
            immediate_dominator: None,
            rank: UNREACHABLE,
            dominated: 1,
        };
        let mut nodes = index_vec![node; function.blocks.len()];
        let graph = graph_of(function);
        let entry = NodeIndex::new(Function::ENTRY.index());
        let block_of = |node: NodeIndex| {
            (node.index() < function.blocks.len()).then(|| BlockId::new(node.index()))
        };
        let tree = dominators::simple_fast(&graph, entry);
        let mut order: Vec<_> =
            DfsPostOrder::new(&graph, entry).iter(&graph).filter_map(block_of).collect();
        for &block in &order {
            let parent = tree
                .strict_dominators(NodeIndex::new(block.index()))
                .and_then(|mut above| above.find_map(block_of));
            nodes[block].immediate_dominator = parent;
            if let Some(parent) = parent {
                nodes[parent].dominated += nodes[block].dominated;
            }
        }
        order.reverse();
        rank_by_dominator_tree(&order, &mut nodes);
        order.sort_by_key(|&block| nodes[block].rank);
        for &block in &order {
            for successor in function.successors(block) {
                nodes[successor].predecessors.push(block);
            }
        }
        Self { order, nodes }
    }

    /// The reachable blocks. Only edges that close a cycle lead backwards in this order, and the
    /// blocks that a block dominates follow it directly.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// The place of a reachable block in [`Self::order`].
    pub fn rank(&self, block: BlockId) -> usize {
        self.nodes[block].rank as usize
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.nodes[block].rank != UNREACHABLE
    }

    /// The source of each edge into `block`, in [`Self::order`].
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].predecessors
    }

    /// The nearest other block on every path to `block`. The entry has none.
    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].immediate_dominator
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let node = &self.nodes[dominator];
        self.nodes[block].rank.wrapping_sub(node.rank) < node.dominated
    }

    /// The last block that dominates both.
    pub fn common_dominator(&self, mut first: BlockId, second: BlockId) -> BlockId {
        while !self.dominates(first, second) {
            first = self.immediate_dominator(first).unwrap_or(second);
        }
        first
    }

    /// Whether an edge that closes a cycle leads to `block`.
    pub fn starts_cycle(&self, block: BlockId) -> bool {
        self.predecessors(block).last().is_some_and(|&last| self.rank(last) >= self.rank(block))
    }
}

/// The blocks as the first nodes of a graph. The many edges into one block pass through further
/// nodes in bunches, since finding its dominator otherwise takes time quadratic in their number.
fn graph_of(function: &Function) -> DiGraph<(), ()> {
    const BUNCH: usize = 64;
    let mut graph = DiGraph::with_capacity(function.blocks.len(), 2 * function.blocks.len());
    let mut entrances: IndexVec<BlockId, _> =
        function.blocks.iter().map(|_| (graph.add_node(()), 0)).collect();
    for block in function.blocks.indices() {
        // The search follows the first edge added first, which puts its target last in the order.
        for successor in function.successors(block).rev() {
            let (entrance, edges) = &mut entrances[successor];
            *edges += 1;
            if *edges % BUNCH == 0 {
                *entrance = graph.add_node(());
                graph.add_edge(*entrance, NodeIndex::new(successor.index()), ());
            }
            graph.add_edge(NodeIndex::new(block.index()), *entrance, ());
        }
    }
    graph
}

/// Numbers the dominator tree in preorder, taking each block's children in reverse postorder.
fn rank_by_dominator_tree(reverse_postorder: &[BlockId], nodes: &mut IndexVec<BlockId, Node>) {
    let mut next_child: IndexVec<BlockId, u32> = index_vec![0; nodes.len()];
    for &block in reverse_postorder {
        let node = &mut nodes[block];
        node.rank = node.immediate_dominator.map_or(0, |parent| next_child[parent]);
        next_child[block] = node.rank + 1;
        if let Some(parent) = node.immediate_dominator {
            next_child[parent] += node.dominated;
        }
    }
}
