//! Regroups chains of one associative integer operation. Operands that are ready earliest are
//! combined first, which shortens the critical path and leaves loop-invariant parts whole for
//! hoisting. Float arithmetic is never regrouped.

use index_vec::{IndexVec, index_vec};
use sim_isa::AluOp::{self, *};
use smallvec::{SmallVec, smallvec};

use super::emitter::Emitter;
use super::job::Job;
use super::rewrite::rewrite;
use crate::ir::{Loops, Operation, Value};

/// The most operands that are regrouped together. All of them stay in registers until the last is
/// ready, so a long sum is taken in parts.
const MAX_LEAVES: u8 = 8;
/// How many ALU operations a load is taken to last.
const LOAD_TIME: u32 = 16;

#[derive(Debug, Clone, Copy, Default)]
struct Node {
    /// Which stretch of code between barriers defines it.
    stretch: u32,
    /// The longest chain within its block that ends in it.
    time: u32,
    leaves: u8,
    /// Its only use is the same operation.
    is_inner: bool,
}

fn is_associative(op: AluOp) -> bool {
    matches!(op, AddInt | MulLo | And | Or | Xor | MinInt | MaxInt | MinUint | MaxUint)
}

pub fn balance(job: &mut Job) -> bool {
    let nodes = survey(job);
    if nodes.iter().all(|node| !node.is_inner) {
        return false;
    }
    let mut balancer = Balancer { nodes, loops: Loops::new(&job.function, &job.cfg) };
    rewrite(job, |e, instruction| {
        let Operation::Alu(op) = instruction.operation else { return None };
        let root = balancer.nodes[instruction.results[0]];
        (root.leaves > 2 && !root.is_inner)
            .then(|| smallvec![balancer.rebuild(e, op, &instruction.operands)])
    })
}

fn survey(job: &Job) -> IndexVec<Value, Node> {
    let (function, uses) = (&job.function, job.function.use_counts());
    let mut nodes = index_vec![Node::default(); function.value_count()];
    let mut stretch = 0;
    for &block in job.cfg.order() {
        stretch += 1;
        for instruction in function.body(block) {
            stretch += u32::from(instruction.operation == Operation::Fence);
            let nearby =
                instruction.operands.iter().map(|&it| nodes[it]).filter(|it| it.stretch == stretch);
            let own_time = if instruction.operation.is_pure() { 1 } else { LOAD_TIME };
            let time = nearby.map(|node| node.time).max().unwrap_or(0) + own_time;
            let mut node = Node { stretch, time, leaves: 2, is_inner: false };
            for &operand in &instruction.operands {
                if let Some((op, _)) = function.as_alu(operand)
                    && is_associative(op)
                    && instruction.operation == Operation::Alu(op)
                    && (uses[operand], nodes[operand].stretch) == (1, stretch)
                    && node.leaves + nodes[operand].leaves - 1 <= MAX_LEAVES
                {
                    node.leaves += nodes[operand].leaves - 1;
                    nodes[operand].is_inner = true;
                }
            }
            instruction.results.iter().for_each(|&result| nodes[result] = node);
        }
    }
    nodes
}

struct Balancer {
    nodes: IndexVec<Value, Node>,
    loops: Loops,
}

impl Balancer {
    fn rebuild(&mut self, e: &mut Emitter, op: AluOp, operands: &[Value]) -> Value {
        let mut pending: SmallVec<[Value; 8]> = operands.into();
        let mut ready = SmallVec::<[_; 8]>::new();
        while let Some(value) = pending.pop() {
            match e.operands_of::<2>(value, op) {
                Some(inner)
                    if self.nodes.get(value).is_some_and(|it| it.is_inner)
                        && ready.len() + pending.len() < usize::from(MAX_LEAVES) =>
                {
                    pending.extend(inner)
                }
                _ => ready.push((self.readiness(e, value), value)),
            }
        }
        loop {
            ready.sort_unstable();
            let ((_, time), first) = ready.remove(0);
            let Some(((_, other_time), second)) = ready.first_mut() else { return first };
            *second = e.alu(op, [first, *second]);
            *other_time = time.max(*other_time) + 1;
            if second.index() >= self.nodes.len() {
                self.nodes.resize(second.index() + 1, Node::default());
                self.nodes[*second].time = *other_time;
            }
        }
    }

    /// The loop depth of `value`, and its time within the current block.
    fn readiness(&self, e: &Emitter, value: Value) -> (u32, u32) {
        let Some(home) = e.function.defining_block(value) else { return (0, 0) };
        let time = self.nodes.get(value).filter(|_| home == e.block).map_or(0, |node| node.time);
        (self.loops.depth(home).min(self.loops.depth(e.block)), time)
    }
}
