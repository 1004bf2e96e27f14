//! Splits a control-flow graph into nested regions, each acyclic once its back edges are cut.
//!
//! The outermost region is the kernel and every other one is a loop. Loops are the strongly
//! connected components of their parent region (Steensgaard, "Sequentializing program dependence
//! graphs for irreducible programs", 1993), so a loop may have several entries.

use std::ops::Range;

use index_vec::{IndexSlice, IndexVec, index_vec};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

use crate::backend::flow::{BlockId, Edge, Flow};

/// Loops nested deeper than this share one hardware loop, which bounds the mask stack.
const MAX_LOOP_DEPTH: u32 = 16;

index_vec::define_index_type! {
    pub struct RegionId = u32;
}

/// A vertex of a region's acyclic graph.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    Block(BlockId),
    Loop(RegionId),
}

#[derive(Debug, Default)]
pub struct Region {
    /// In topological order.
    pub nodes: Vec<Node>,
    /// The blocks at which an iteration can start.
    pub entries: Vec<BlockId>,
    /// The edges that leave the region.
    pub exits: Vec<Edge>,
    /// The labels of all the blocks inside.
    pub labels: Range<u32>,
    pub depth: u32,
    blocks: Vec<BlockId>,
}

#[derive(Debug)]
pub struct Regions {
    pub regions: IndexVec<RegionId, Region>,
    /// A number for each block, consecutive within every region and rising in topological order.
    pub label: IndexVec<BlockId, u32>,
    /// For each back edge, the loop whose next iteration it starts.
    restarts: IndexVec<BlockId, [Option<RegionId>; 2]>,
}

impl Regions {
    pub fn find(flow: &Flow, has_barrier: &IndexSlice<BlockId, [bool]>) -> Self {
        let count = flow.block_count();
        let kernel = Region {
            entries: vec![BlockId::new(0)],
            labels: 0..count as u32,
            blocks: flow.successors.indices().collect(),
            ..Region::default()
        };
        let mut finder = Finder {
            flow,
            has_barrier,
            found: Self {
                regions: index_vec![kernel],
                label: index_vec![0; count],
                restarts: index_vec![[None; 2]; count],
            },
            innermost: index_vec![RegionId::new(0); count],
            vertex: index_vec![NodeIndex::end(); count],
        };
        let mut next = RegionId::new(0);
        while next < finder.found.regions.len() {
            finder.split(next);
            next += 1;
        }
        finder.found
    }

    pub fn restarts(&self, edge: Edge) -> Option<RegionId> {
        self.restarts[edge.from][edge.arm]
    }

    pub fn labels_of(&self, node: Node) -> Range<u32> {
        match node {
            Node::Block(block) => self.label[block]..self.label[block] + 1,
            Node::Loop(region) => self.regions[region].labels.clone(),
        }
    }
}

struct Finder<'a> {
    flow: &'a Flow,
    has_barrier: &'a IndexSlice<BlockId, [bool]>,
    found: Regions,
    /// The smallest region found so far around each block.
    innermost: IndexVec<BlockId, RegionId>,
    /// Each block's place in the graph of the region being split.
    vertex: IndexVec<BlockId, NodeIndex>,
}

impl Finder<'_> {
    /// The target of an edge that is not yet cut and stays inside the region.
    fn inner_target(&self, edge: Edge, region: RegionId) -> Option<BlockId> {
        let target = self.flow.target(edge)?;
        (self.innermost[target] == region && self.found.restarts(edge).is_none()).then_some(target)
    }

    /// Finds the nodes of a region whose back edges are already cut.
    fn split(&mut self, region: RegionId) {
        let blocks = std::mem::take(&mut self.found.regions[region].blocks);
        let mut graph = DiGraph::<BlockId, ()>::with_capacity(blocks.len(), 2 * blocks.len());
        for &block in &blocks {
            self.vertex[block] = graph.add_node(block);
        }
        for edge in blocks.iter().flat_map(|&block| self.flow.edges(block)) {
            if let Some(target) = self.inner_target(edge, region) {
                graph.add_edge(self.vertex[edge.from], self.vertex[target], ());
            }
        }
        let mut next_label = self.found.regions[region].labels.start;
        for component in kosaraju_scc(&graph).into_iter().rev() {
            let first = component[0];
            let node = if component.len() == 1 && !graph.contains_edge(first, first) {
                self.found.label[graph[first]] = next_label;
                Node::Block(graph[first])
            } else {
                let blocks = component.iter().map(|&vertex| graph[vertex]).collect();
                Node::Loop(self.add_loop(blocks, next_label, region))
            };
            self.found.regions[region].nodes.push(node);
            next_label += component.len() as u32;
        }
    }

    fn add_loop(&mut self, mut blocks: Vec<BlockId>, label: u32, parent: RegionId) -> RegionId {
        blocks.sort_unstable();
        let region = self.found.regions.next_idx();
        for &block in &blocks {
            self.innermost[block] = region;
        }
        let from_outside = |edge: &Edge| self.innermost[edge.from] != region;
        let is_entry = |block: &BlockId| self.flow.predecessors[*block].iter().any(from_outside);
        let mut entries: Vec<BlockId> = blocks.iter().copied().filter(is_entry).collect();
        let depth = self.found.regions[parent].depth + 1;
        let cut = self.choose_cut(region, &blocks, &entries, depth);

        let (mut exits, mut restarted) = (Vec::new(), Vec::new());
        for edge in blocks.iter().flat_map(|&block| self.flow.edges(block)) {
            let Some(target) = self.inner_target(edge, region) else {
                exits.push(edge);
                continue;
            };
            let is_back = match cut {
                Cut::IntoEntries => entries.binary_search(&target).is_ok(),
                Cut::AfterBarriers => self.has_barrier[edge.from],
                Cut::AllBackward => target <= edge.from,
            };
            if is_back {
                self.found.restarts[edge.from][edge.arm] = Some(region);
                restarted.push(target);
            }
        }
        entries.extend(restarted);
        entries.sort_unstable();
        entries.dedup();
        let labels = label..label + blocks.len() as u32;
        self.found.regions.push(Region { nodes: Vec::new(), entries, exits, labels, depth, blocks })
    }

    fn choose_cut(
        &self,
        region: RegionId,
        blocks: &[BlockId],
        entries: &[BlockId],
        depth: u32,
    ) -> Cut {
        let too_deep = depth >= MAX_LOOP_DEPTH;
        if !blocks.iter().any(|&block| self.has_barrier[block]) {
            return if too_deep { Cut::AllBackward } else { Cut::IntoEntries };
        }
        match entries {
            &[header] if !too_deep && !self.hides_inner_loop(region, header) => Cut::IntoEntries,
            _ => Cut::AfterBarriers,
        }
    }

    /// Whether the loop has several back edges and one of them can bypass every barrier. It may
    /// then be two loops that share a header, and work-items may go round the inner one unequally.
    fn hides_inner_loop(&self, region: RegionId, header: BlockId) -> bool {
        let is_latch = |edge: &&Edge| self.innermost[edge.from] == region;
        if self.flow.predecessors[header].iter().filter(is_latch).count() < 2 {
            return false;
        }
        let mut seen = FxHashSet::default();
        let mut work = vec![header];
        while let Some(block) = work.pop() {
            if !self.has_barrier[block] {
                let inner = self.flow.edges(block).filter_map(|e| self.inner_target(e, region));
                work.extend(inner.filter(|&target| seen.insert(target)));
            }
        }
        seen.contains(&header)
    }
}

/// Which edges of a loop start its next iteration.
#[derive(Clone, Copy)]
enum Cut {
    /// The usual choice, which gives natural loops for reducible flow.
    IntoEntries,
    /// An iteration takes every lane to its next barrier, so that they all arrive together.
    AfterBarriers,
    /// Leaves no inner loop.
    AllBackward,
}
