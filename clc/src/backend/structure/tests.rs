//! Runs random graphs both ways: lane by lane along their edges, and as a masked wavefront.

use index_vec::IndexVec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const LANES: usize = 6;
/// Lanes choose at random for this many blocks, and then head for the exit.
const RANDOM_STEPS: usize = 60;

/// A graph whose blocks all lead on to the next, which keeps them reachable and the exit too.
fn graph(others: &[Option<(usize, bool)>]) -> Flow {
    let last = others.len();
    let successors = others.iter().enumerate().map(|(block, other)| {
        let next = BlockId::new(block + 1);
        match other.map(|(target, first)| (BlockId::new(1 + target % last), first)) {
            Some((target, true)) if target != next => [target, next].into(),
            Some((target, false)) if target != next => [next, target].into(),
            _ => [next].into_iter().collect(),
        }
    });
    Flow::new(successors.chain([Default::default()]).collect())
}

/// The edges that one lane takes.
fn walk(flow: &Flow, mut choices: u64) -> Vec<Edge> {
    let mut path = Vec::new();
    let mut block = Some(BlockId::new(0));
    while let Some(from) = block {
        let targets = &flow.successors[from];
        let onward = targets.iter().position(|&target| target == from + 1).unwrap_or(0);
        let is_random = targets.len() == 2 && path.len() < RANDOM_STEPS;
        let edge = Edge { from, arm: if is_random { choices as usize & 1 } else { onward } };
        choices = choices.rotate_right(1);
        path.push(edge);
        block = flow.target(edge);
    }
    path
}

/// What the lanes of a wavefront have done so far.
struct Wavefront<'a> {
    structure: &'a Structure,
    paths: &'a [Vec<Edge>],
    taken: Vec<usize>,
    labels: Vec<Option<u32>>,
    /// Each block that ran, and the lanes that ran it.
    trace: Vec<(BlockId, u32)>,
}

impl Wavefront<'_> {
    fn select(&self, lanes: &Lanes, active: u32) -> u32 {
        let label = |lane: usize| self.labels[lane].expect("a guard tested a lane with no label");
        let applies = |&lane: &usize| match lanes {
            Lanes::All => true,
            Lanes::Branch(outcome) => (self.paths[lane][self.taken[lane] - 1].arm == 0) == *outcome,
            Lanes::LabelIn(range) => range.contains(&label(lane)),
            Lanes::LabelOutside(range) => !range.contains(&label(lane)),
        };
        members(active).filter(applies).map(|lane| 1 << lane).sum()
    }

    fn run_block(&mut self, block: BlockId, active: u32) {
        for lane in members(active) {
            let edge = self.paths[lane][self.taken[lane]];
            assert_eq!(edge.from, block, "lane {lane} left its path");
            self.taken[lane] += 1;
            self.labels[lane] = self.structure.labels[block][edge.arm];
        }
        self.trace.extend((active != 0).then_some((block, active)));
    }

    fn run(&mut self) {
        let mut active = (1 << self.paths.len()) - 1;
        // For an `If`, the lanes set aside. For a loop, its start and who broke and continued.
        let (mut ifs, mut loops) = (Vec::new(), Vec::<(usize, u32, u32)>::new());
        let mut next = 0;
        while let Some(step) = self.structure.steps.get(next) {
            next += 1;
            let chosen = step.lanes().map_or(0, |lanes| self.select(lanes, active));
            active &= !chosen;
            match step {
                Step::Block(block) => self.run_block(*block, active),
                Step::If(_) => ifs.push(std::mem::replace(&mut active, chosen)),
                Step::Else => std::mem::swap(ifs.last_mut().unwrap(), &mut active),
                Step::EndIf => active |= ifs.pop().unwrap(),
                Step::Loop => loops.push((next, 0, 0)),
                Step::Break(_) => loops.last_mut().unwrap().1 |= chosen,
                Step::Continue(_) => loops.last_mut().unwrap().2 |= chosen,
                Step::EndLoop => match loops.pop().unwrap() {
                    (_, broken, 0) if active == 0 => active = broken,
                    (start, broken, continued) => {
                        loops.push((start, broken, 0));
                        (next, active) = (start, active | continued);
                    }
                },
            }
        }
    }
}

fn members(mask: u32) -> impl Iterator<Item = usize> {
    (0..u32::BITS as usize).filter(move |lane| mask >> lane & 1 == 1)
}

fn structure_of(flow: &Flow, barrier: Option<BlockId>) -> Structure {
    let has_barrier: IndexVec<BlockId, bool> =
        flow.successors.indices().map(|block| Some(block) == barrier).collect();
    Structure::of(flow, &has_barrier)
}

/// Runs the paths together, checks that each lane keeps to its own, and gives the trace.
fn run(structure: &Structure, paths: &[Vec<Edge>]) -> Vec<(BlockId, u32)> {
    let (taken, labels) = (vec![0; paths.len()], vec![None; paths.len()]);
    let mut wavefront = Wavefront { structure, paths, taken, labels, trace: Vec::new() };
    wavefront.run();
    assert_eq!(wavefront.taken, paths.iter().map(Vec::len).collect::<Vec<_>>());
    wavefront.trace
}

fn flow_from(successors: &[&[usize]]) -> Flow {
    Flow::new(successors.iter().map(|it| it.iter().copied().map(BlockId::new).collect()).collect())
}

fn path_through(flow: &Flow, blocks: &[usize]) -> Vec<Edge> {
    let edge = |(index, &block): (usize, &usize)| {
        let leads_on =
            |edge: &Edge| flow.target(*edge).map(BlockId::index) == blocks.get(index + 1).copied();
        flow.edges(BlockId::new(block)).find(leads_on).unwrap()
    };
    blocks.iter().enumerate().map(edge).collect()
}

fn nesting(structure: &Structure) -> i32 {
    let depths = structure.steps.iter().scan(0, |depth, step| {
        *depth += i32::from(matches!(step, Step::If(_) | Step::Loop));
        *depth -= i32::from(matches!(step, Step::EndIf | Step::EndLoop));
        Some(*depth)
    });
    depths.max().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_lane_follows_its_own_path(
        others in prop::collection::vec(prop::option::weighted(0.8, (0..64_usize, any::<bool>())), 1..64),
        barrier in prop::option::of(0..64_usize),
        choices in any::<[u64; LANES]>(),
    ) {
        let flow = graph(&others);
        let structure = structure_of(&flow, barrier.map(BlockId::new));
        prop_assert_eq!(structure.layout().len(), flow.block_count());
        run(&structure, &choices.map(|choices| walk(&flow, choices)));
    }
}

#[test]
fn structured_flow_needs_no_labels() {
    // A loop around an if-else whose first arm may break.
    let flow = flow_from(&[&[1], &[2, 4], &[6, 3], &[5], &[5], &[1, 6], &[]]);
    let structure = structure_of(&flow, None);
    assert!(structure.labels.iter().flatten().all(Option::is_none));
    assert!(!structure.steps.iter().any(|step| matches!(step, Step::Continue(_))));
}

#[test]
fn lanes_reach_a_barrier_together_in_loops_that_share_a_header() {
    let flow = flow_from(&[&[1], &[1, 2], &[1, 3], &[]]);
    let paths = [&[0, 1, 2, 1, 1, 1, 2, 3][..], &[0, 1, 1, 2, 1, 2, 3]];
    assert_meet_at(&flow, 2, &paths);
}

#[test]
fn lanes_reach_a_barrier_together_in_a_loop_with_two_entries() {
    let flow = flow_from(&[&[1, 2], &[2], &[1, 3], &[]]);
    assert_meet_at(&flow, 2, &[&[0, 1, 2, 1, 2, 3], &[0, 2, 1, 2, 3]]);
}

fn assert_meet_at(flow: &Flow, barrier: usize, paths: &[&[usize]; 2]) {
    let barrier = BlockId::new(barrier);
    let trace = run(&structure_of(flow, Some(barrier)), &paths.map(|it| path_through(flow, it)));
    let arrivals: Vec<u32> = trace.iter().filter(|it| it.0 == barrier).map(|it| it.1).collect();
    assert_eq!(arrivals, [0b11, 0b11]);
}

#[test]
fn long_chains_of_exits_and_of_loops_nest_shallowly() {
    let blocks = 5000;
    let exits: Vec<_> = (0..blocks).map(|_| Some((blocks - 1, true))).collect();
    let loops: Vec<_> = (0..blocks).map(|block| Some((block.max(2) - 2, true))).collect();
    for flow in [graph(&exits), graph(&loops)] {
        let structure = structure_of(&flow, None);
        assert!(nesting(&structure) < 64);
        run(&structure, &[0, 0x5555, u64::MAX].map(|choices| walk(&flow, choices)));
    }
}
