//! The order that a block's operations must keep, and the values that flow between them.

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Effect, Footprint, Memory, Op, Variable};

/// How many earlier writes an access is compared with. It follows all older ones.
const WRITES_COMPARED: usize = 16;
/// How many earlier reads a write is compared with.
const READS_COMPARED: usize = 64;

/// One end of a dependence.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The index of the operation at that end.
    pub op: u32,
    /// Whether the later operation must wait for the earlier one's results. If not, the two may
    /// share a bundle or clause.
    pub waits: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub predecessors: SmallVec<[Link; 4]>,
    pub successors: SmallVec<[Link; 4]>,
    /// The distinct values that it reads: at most a colour and its coordinates.
    pub reads: ArrayVec<u32, 8>,
    /// The value of each of its results that has a variable.
    pub writes: std::ops::Range<u32>,
}

/// What a variable holds from one definition to the next.
#[derive(Clone, Debug)]
pub struct Value {
    pub variable: Variable,
    /// `None` if it comes from another block.
    pub producer: Option<u32>,
    /// In order.
    pub readers: SmallVec<[u32; 4]>,
    pub is_live_out: bool,
}

impl Value {
    pub fn is_needed(&self) -> bool {
        self.is_live_out || !self.readers.is_empty()
    }
}

/// Every dependence points from a lower index to a higher one.
#[derive(Debug)]
pub struct Dependences {
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
}

/// The recent accesses to one memory. A fence has no footprint.
#[derive(Default)]
struct History {
    writes: Vec<(u32, Option<Footprint>)>,
    /// The reads that no write follows yet.
    reads: Vec<(u32, Footprint)>,
}

impl Dependences {
    pub fn of(ops: &[Op], live_out: &[Variable]) -> Self {
        let nodes = vec![Node::default(); ops.len()];
        let mut graph = Self { nodes, values: Vec::with_capacity(ops.len()) };
        let mut current = FxHashMap::with_capacity_and_hasher(ops.len(), Default::default());
        let mut histories: [History; 4] = Default::default();
        for (index, op) in (0..).zip(ops) {
            graph.add_variables(index, op, &mut current);
            match op.effect {
                Effect::None => {}
                Effect::Access(footprint) => {
                    let history = &mut histories[footprint.memory as usize];
                    match footprint.ordered {
                        true => graph.add_write(index, Some(footprint), history),
                        false => graph.add_read(index, footprint, history),
                    }
                }
                Effect::Fence => {
                    for memory in [Memory::Global, Memory::Local] {
                        graph.add_write(index, None, &mut histories[memory as usize]);
                    }
                }
            }
        }
        for value in live_out.iter().filter_map(|variable| current.get(variable)) {
            graph.values[*value as usize].is_live_out = true;
        }
        graph
    }

    pub fn link(&mut self, from: u32, to: u32, waits: bool) {
        if from != to {
            self.nodes[from as usize].successors.push(Link { op: to, waits });
            self.nodes[to as usize].predecessors.push(Link { op: from, waits });
        }
    }

    fn new_value(&mut self, variable: Variable, producer: Option<u32>) -> u32 {
        self.values.push(Value {
            variable,
            producer,
            readers: SmallVec::new(),
            is_live_out: false,
        });
        self.values.len() as u32 - 1
    }

    fn add_variables(&mut self, index: u32, op: &Op, current: &mut FxHashMap<Variable, u32>) {
        for variable in op.reads() {
            let value = *current.entry(variable).or_insert_with(|| self.new_value(variable, None));
            if !self.nodes[index as usize].reads.contains(&value) {
                self.nodes[index as usize].reads.push(value);
                self.values[value as usize].readers.push(index);
                if let Some(producer) = self.values[value as usize].producer {
                    self.link(producer, index, true);
                }
            }
        }
        let first = self.values.len() as u32;
        for variable in op.writes() {
            let Some(old) = current.insert(variable, self.new_value(variable, Some(index))) else {
                continue;
            };
            let Value { producer, readers, .. } = self.values[old as usize].clone();
            readers.into_iter().for_each(|reader| self.link(reader, index, false));
            producer.into_iter().for_each(|producer| self.link(producer, index, true));
        }
        self.nodes[index as usize].writes = first..self.values.len() as u32;
    }

    fn add_read(&mut self, index: u32, footprint: Footprint, history: &mut History) {
        let mut writes = history.writes.iter().rev().enumerate();
        let latest = writes.find(|(age, (_, written))| {
            *age == WRITES_COMPARED || written.is_none_or(|it| it.may_overlap(&footprint))
        });
        if let Some((_, &(write, _))) = latest {
            self.link(write, index, false);
        }
        history.reads.push((index, footprint));
    }

    /// The writes to a memory keep their order, so following one is following all before it.
    fn add_write(&mut self, index: u32, footprint: Option<Footprint>, history: &mut History) {
        if let Some(&(write, _)) = history.writes.last() {
            self.link(write, index, false);
        }
        let too_many = history.reads.len() > READS_COMPARED;
        history.reads.retain(|(read, seen)| {
            let conflicts = too_many || footprint.is_none_or(|it| it.may_overlap(seen));
            if conflicts {
                self.link(*read, index, false);
            }
            !conflicts
        });
        history.writes.push((index, footprint));
    }
}
