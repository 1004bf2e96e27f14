//! Decides where in its region each node is placed: under its immediate dominator.

use smallvec::SmallVec;

use super::regions::{Node, RegionId, Regions};
use crate::backend::flow::{BlockId, Edge, Flow};

/// A node deeper than this moves to the top of its region, which bounds the mask stack.
const MAX_DEPTH: u32 = 24;

/// What an edge means inside one region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The node with this index.
    Node(usize),
    Continue,
    Break,
    Return,
}

#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// The node under which this one is placed, or `None` for the top of the region.
    pub parent: Option<usize>,
    /// The edges that lead here, with one for each of the region's entries in the node.
    pub arrivals: usize,
    /// Whether the node is one side of its parent block's branch and is reached no other way.
    pub is_arm: bool,
    /// The children that are not arms, in topological order.
    pub followers: SmallVec<[usize; 2]>,
    depth: u32,
}

#[derive(Debug)]
pub struct Tree {
    pub placements: Vec<Placement>,
    pub top: Vec<usize>,
}

impl Tree {
    pub fn build(flow: &Flow, regions: &Regions, region: RegionId) -> Self {
        let nodes = &regions.regions[region].nodes;
        let mut sources = vec![SmallVec::<[Option<usize>; 2]>::new(); nodes.len()];
        for &entry in &regions.regions[region].entries {
            sources[node_of(regions, region, entry)].push(None);
        }
        let mut tree = Self { placements: Vec::with_capacity(nodes.len()), top: Vec::new() };
        for (index, &node) in nodes.iter().enumerate() {
            tree.place(&sources[index], nodes);
            let edges = match node {
                Node::Block(block) => flow.edges(block).collect(),
                Node::Loop(inner) => SmallVec::<[Edge; 2]>::from(&regions.regions[inner].exits[..]),
            };
            for edge in edges {
                if let Destination::Node(target) = destination(flow, regions, region, edge) {
                    sources[target].push(Some(index));
                }
            }
        }
        tree
    }

    /// Places the next node, given the nodes that lead to it in rising order.
    fn place(&mut self, sources: &[Option<usize>], nodes: &[Node]) {
        let index = self.placements.len();
        let parent = sources
            .iter()
            .rev()
            .copied()
            .reduce(|a, b| self.common_ancestor(a, b))
            .flatten()
            .filter(|&parent| self.placements[parent].depth < MAX_DEPTH);
        let is_arm =
            sources.len() == 1 && parent.is_some_and(|node| matches!(nodes[node], Node::Block(_)));
        match parent {
            None => self.top.push(index),
            Some(parent) if !is_arm => self.placements[parent].followers.push(index),
            Some(_) => {}
        }
        let depth = parent.map_or(0, |parent| self.placements[parent].depth + 1);
        let (arrivals, followers) = (sources.len(), SmallVec::new());
        self.placements.push(Placement { parent, arrivals, is_arm, followers, depth });
    }

    fn common_ancestor(&self, a: Option<usize>, b: Option<usize>) -> Option<usize> {
        let (mut a, mut b) = (a?, b?);
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.placements[*later].parent?;
        }
        Some(a)
    }
}

pub fn destination(flow: &Flow, regions: &Regions, region: RegionId, edge: Edge) -> Destination {
    let Some(target) = flow.target(edge) else { return Destination::Return };
    match regions.restarts(edge) {
        Some(restarted) if restarted == region => Destination::Continue,
        None if regions.regions[region].labels.contains(&regions.label[target]) => {
            Destination::Node(node_of(regions, region, target))
        }
        _ => Destination::Break,
    }
}

/// The index of the region's node that holds a block.
fn node_of(regions: &Regions, region: RegionId, block: BlockId) -> usize {
    let nodes = &regions.regions[region].nodes;
    nodes.partition_point(|&node| regions.labels_of(node).end <= regions.label[block])
}
