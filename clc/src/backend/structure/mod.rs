//! Turns any control-flow graph into nested ifs and loops without copying a block.
//!
//! The graph is split into acyclic [`regions`], and each node is placed under its immediate
//! dominator ([`tree`]). A node that only one branch reaches becomes an arm of that branch. Any
//! other node follows its dominator's code, where all the lanes bound for it have reconverged.
//! If lanes bound elsewhere are among them, the node is *guarded*: each edge that those lanes took
//! stores its target's label in a per-lane variable, and the guard tests it. Flow that was
//! structured to begin with needs no guard.

mod regions;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;

use index_vec::{IndexSlice, IndexVec, index_vec};

use self::regions::{Node, RegionId, Regions};
use self::tree::{Destination, Tree};
use super::flow::{BlockId, Edge, Flow};

/// The lanes to which a step applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lanes {
    All,
    /// Those for which the branch of the block just before has this outcome.
    Branch(bool),
    /// Those whose label is in the range.
    LabelIn(Range<u32>),
    /// Those whose label is not in the range.
    LabelOutside(Range<u32>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Block(BlockId),
    If(Lanes),
    Else,
    EndIf,
    Loop,
    Break(Lanes),
    Continue(Lanes),
    EndLoop,
}

impl Step {
    pub fn block(&self) -> Option<BlockId> {
        match self {
            Self::Block(block) => Some(*block),
            _ => None,
        }
    }

    pub fn lanes(&self) -> Option<&Lanes> {
        match self {
            Self::If(lanes) | Self::Break(lanes) | Self::Continue(lanes) => Some(lanes),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Structure {
    /// Holds every block once.
    pub steps: Vec<Step>,
    /// For each block and arm, the label that lanes must carry when they leave that way.
    pub labels: IndexVec<BlockId, [Option<u32>; 2]>,
    /// Whether a step depends on each block's branch.
    pub tests: IndexVec<BlockId, bool>,
}

impl Structure {
    pub fn of(flow: &Flow, has_barrier: &IndexSlice<BlockId, [bool]>) -> Self {
        let regions = Regions::find(flow, has_barrier);
        let trees: IndexVec<RegionId, Tree> =
            regions.regions.indices().map(|id| Tree::build(flow, &regions, id)).collect();
        let mut builder = Builder {
            flow,
            regions: &regions,
            trees: &trees,
            built: Self {
                steps: Vec::new(),
                labels: index_vec![[None; 2]; flow.block_count()],
                tests: index_vec![false; flow.block_count()],
            },
            tasks: Vec::new(),
            in_flight: 0,
            unlabelled: Vec::new(),
        };
        builder.label_shared_entries();
        builder.open_region(RegionId::new(0));
        while let Some(task) = builder.tasks.pop() {
            builder.run(task);
        }
        let mut structure = builder.built;
        structure.drop_final_continues();
        for pair in structure.steps.windows(2) {
            if let (Step::Block(block), Some(Lanes::Branch(_))) = (&pair[0], pair[1].lanes()) {
                structure.tests[*block] = true;
            }
        }
        structure
    }

    /// The blocks in the order in which they are laid out, each with the number of loops around it.
    pub fn layout(&self) -> Vec<(BlockId, u32)> {
        let (mut layout, mut depth) = (Vec::new(), 0);
        for step in &self.steps {
            match step {
                Step::Block(block) => layout.push((*block, depth)),
                Step::Loop => depth += 1,
                Step::EndLoop => depth -= 1,
                _ => {}
            }
        }
        layout
    }

    /// Removes each `Continue` whose lanes would reach the end of their loop anyway.
    fn drop_final_continues(&mut self) {
        let mut kept = Vec::with_capacity(self.steps.len());
        let mut is_final = false;
        let mut final_after_if = Vec::new();
        for step in self.steps.drain(..).rev() {
            match step {
                Step::Continue(_) if is_final => continue,
                Step::EndLoop => is_final = true,
                Step::EndIf => final_after_if.push(is_final),
                Step::Else => is_final = final_after_if.last() == Some(&true),
                Step::If(_) => {
                    final_after_if.pop();
                    is_final = false;
                }
                _ => is_final = false,
            }
            kept.push(step);
        }
        kept.reverse();
        self.steps = kept;
    }
}

/// The state of the edges in flight when a construct was opened. Those added since are its own.
#[derive(Clone, Copy)]
struct Mark {
    in_flight: usize,
    unlabelled: usize,
}

enum Task {
    Emit(Step),
    Node(RegionId, usize),
    /// Places a node after its dominator's code, which began at the mark.
    Follower(RegionId, usize, Mark),
    /// Sends the active lanes along an edge.
    Follow(RegionId, Edge),
    /// Deals with the lanes that have left the inner loop.
    AfterLoop {
        outer: RegionId,
        inner: RegionId,
    },
    /// Forgets the lanes that fall through to the end of a loop's body.
    EndBody(Mark),
}

struct Builder<'a> {
    flow: &'a Flow,
    regions: &'a Regions,
    trees: &'a IndexVec<RegionId, Tree>,
    built: Structure,
    /// What is left to do, last first.
    tasks: Vec<Task>,
    /// How many edges have been taken by lanes that are still falling through to their target.
    in_flight: usize,
    /// Those of them that store no label so far.
    unlabelled: Vec<Edge>,
}

impl Builder<'_> {
    fn run(&mut self, task: Task) {
        match task {
            Task::Emit(step) => self.built.steps.push(step),
            Task::Node(region, index) => self.node(region, index),
            Task::Follower(region, index, mark) => self.follower(region, index, mark),
            Task::Follow(region, edge) => self.follow(region, edge),
            Task::AfterLoop { outer, inner } => self.after_loop(outer, inner),
            Task::EndBody(mark) => {
                self.in_flight = mark.in_flight;
                self.unlabelled.truncate(mark.unlabelled);
            }
        }
    }

    fn then<const N: usize>(&mut self, tasks: [Task; N]) {
        self.tasks.extend(tasks.into_iter().rev());
    }

    fn mark(&self) -> Mark {
        Mark { in_flight: self.in_flight, unlabelled: self.unlabelled.len() }
    }

    fn destination(&self, region: RegionId, edge: Edge) -> Destination {
        tree::destination(self.flow, self.regions, region, edge)
    }

    fn label(&mut self, edge: Edge) {
        let past_the_end = self.flow.block_count() as u32;
        let label = self.flow.target(edge).map_or(past_the_end, |to| self.regions.label[to]);
        self.built.labels[edge.from][edge.arm] = Some(label);
    }

    /// A loop with several entries starts each iteration with guards.
    fn label_shared_entries(&mut self) {
        let shared = self.regions.regions.iter().filter(|region| region.entries.len() > 1);
        for &entry in shared.flat_map(|region| &region.entries) {
            self.flow.predecessors[entry].iter().for_each(|&edge| self.label(edge));
        }
    }

    fn open_region(&mut self, region: RegionId) {
        let mark = self.mark();
        self.in_flight += self.regions.regions[region].entries.len();
        self.tasks.push(Task::EndBody(mark));
        self.queue_followers(region, &self.trees[region].top, mark);
    }

    fn queue_followers(&mut self, region: RegionId, followers: &[usize], mark: Mark) {
        self.tasks.extend(followers.iter().rev().map(|&node| Task::Follower(region, node, mark)));
    }

    fn node(&mut self, region: RegionId, index: usize) {
        self.queue_followers(region, &self.trees[region].placements[index].followers, self.mark());
        match self.regions.regions[region].nodes[index] {
            Node::Block(block) => self.block(region, block),
            Node::Loop(inner) => {
                self.built.steps.push(Step::Loop);
                self.then([Task::Emit(Step::EndLoop), Task::AfterLoop { outer: region, inner }]);
                self.open_region(inner);
            }
        }
    }

    fn follower(&mut self, region: RegionId, index: usize, mark: Mark) {
        self.in_flight -= self.trees[region].placements[index].arrivals;
        if self.in_flight > mark.in_flight {
            for edge in self.unlabelled.split_off(mark.unlabelled) {
                self.label(edge);
            }
            let labels = self.regions.labels_of(self.regions.regions[region].nodes[index]);
            self.built.steps.push(Step::If(Lanes::LabelIn(labels)));
            self.tasks.push(Task::Emit(Step::EndIf));
        } else {
            self.unlabelled.truncate(mark.unlabelled);
        }
        self.tasks.push(Task::Node(region, index));
    }

    fn block(&mut self, region: RegionId, from: BlockId) {
        self.built.steps.push(Step::Block(from));
        let edges = [0, 1].map(|arm| Edge { from, arm });
        if self.flow.successors[from].len() < 2 {
            return self.follow(region, edges[0]);
        }
        let destinations = edges.map(|edge| self.destination(region, edge));
        let follow = |arm: usize| Task::Follow(region, edges[arm]);
        let side = |wanted| destinations.iter().position(|&found| found == wanted);
        let lanes = |arm: usize| Lanes::Branch(arm == 0);
        if destinations[0] == destinations[1] && !matches!(destinations[0], Destination::Node(_)) {
            self.tasks.push(follow(0));
        } else if let Some(arm) = side(Destination::Break) {
            self.then([Task::Emit(Step::Break(lanes(arm))), follow(1 - arm)]);
        } else if let Some(arm) = side(Destination::Continue) {
            self.then([Task::Emit(Step::Continue(lanes(arm))), follow(1 - arm)]);
        } else {
            let open = |arm| Task::Emit(Step::If(lanes(arm)));
            let (other, close) = (Task::Emit(Step::Else), Task::Emit(Step::EndIf));
            match destinations.map(|destination| self.arm(region, destination).is_some()) {
                [true, true] => self.then([open(0), follow(0), other, follow(1), close]),
                [true, false] => self.then([open(0), follow(0), close, follow(1)]),
                [false, true] => self.then([open(1), follow(1), close, follow(0)]),
                [false, false] => self.then([follow(0), follow(1)]),
            }
        }
    }

    /// The node at a destination, if it is placed right where the edge leaves.
    fn arm(&self, region: RegionId, destination: Destination) -> Option<usize> {
        let Destination::Node(index) = destination else { return None };
        self.trees[region].placements[index].is_arm.then_some(index)
    }

    fn follow(&mut self, region: RegionId, edge: Edge) {
        match self.destination(region, edge) {
            Destination::Break => self.built.steps.push(Step::Break(Lanes::All)),
            Destination::Continue => self.built.steps.push(Step::Continue(Lanes::All)),
            destination => match self.arm(region, destination) {
                Some(index) => self.tasks.push(Task::Node(region, index)),
                None => self.fall_through(edge),
            },
        }
    }

    fn fall_through(&mut self, edge: Edge) {
        self.in_flight += 1;
        self.unlabelled.push(edge);
    }

    fn after_loop(&mut self, outer: RegionId, inner: RegionId) {
        let exits = &self.regions.regions[inner].exits;
        let (leaving, staying): (Vec<Edge>, Vec<Edge>) =
            exits.iter().partition(|&&edge| self.destination(outer, edge) == Destination::Break);
        if !leaving.is_empty() {
            let lanes = if staying.is_empty() {
                Lanes::All
            } else {
                exits.iter().for_each(|&edge| self.label(edge));
                Lanes::LabelOutside(self.regions.regions[outer].labels.clone())
            };
            self.built.steps.push(Step::Break(lanes));
        }
        staying.into_iter().for_each(|edge| self.fall_through(edge));
    }
}
