//! Replaces branches around cheap code with selects, and chains of branches with one condition.
//!
//! A branch costs about three clause switches of 40 cycles (AMD's OpenCL guide, on control flow),
//! in which time a wavefront could run 15 bundles. Only pure operations are speculated: a load
//! that the program skips may be out of bounds.

use index_vec::IndexVec;
use sim_isa::AluOp::{And, CndEqInt, Or, SetEqInt, SetNeInt};
use sim_isa::Unit;

use super::flow;
use super::job::Job;
use crate::ir::{BlockId, Edge, Function, Instruction, Operation, Terminator, Value, Values};

/// The most slots that the two arms of a branch may fill together.
const MAX_ARMS_COST: u32 = 28;
/// The most slots that the later part of a condition may fill.
const MAX_CONDITION_COST: u32 = 16;

/// The slots of a bundle that an operation keeps from others, if it may be speculated.
pub fn speculation_cost(operation: Operation) -> Option<u32> {
    operation.is_pure().then(|| match operation {
        Operation::Alu(op) => match op.unit() {
            Unit::Any => 1,
            Unit::Vector(slots) => slots,
            Unit::Transcendental(_) => 3,
        },
        _ => 14,
    })
}

pub fn convert(job: &mut Job) -> bool {
    let skipped = flow::skip_empty_blocks(job);
    let incoming = job.function.blocks.indices().map(|it| job.cfg.predecessors(it).len()).collect();
    let mut converter = Converter { function: &mut job.function, incoming };
    let mut changed = false;
    for &block in job.cfg.order().iter().rev() {
        while converter.select_arms(block) || converter.join_conditions(block) {
            converter.absorb_small_successor(block);
            changed = true;
        }
    }
    if changed {
        job.reanalyse();
    }
    changed || skipped
}

struct Converter<'a> {
    function: &'a mut Function,
    /// How many edges lead to each block.
    incoming: IndexVec<BlockId, usize>,
}

/// One side of a branch.
struct Arm {
    /// The block on that side, unless the branch leads straight to `onwards`.
    block: Option<BlockId>,
    onwards: Edge,
    cost: u32,
    /// A store that ends the block.
    store: Option<Instruction>,
}

impl Converter<'_> {
    fn branch(&self, block: BlockId) -> Option<(Value, [Edge; 2])> {
        match &self.function.blocks[block].terminator {
            Terminator::Branch(condition, edges) => Some((*condition, edges.clone())),
            _ => None,
        }
    }

    /// The instructions of the block that `edge` leads to, if no other edge does.
    fn private_body(&self, edge: &Edge) -> Option<impl DoubleEndedIterator<Item = &Instruction>> {
        let is_short =
            self.function.blocks[edge.target].instructions.len() <= MAX_ARMS_COST as usize;
        (self.incoming[edge.target] == 1 && is_short).then(|| self.function.body(edge.target))
    }

    fn arm(&self, edge: &Edge) -> Arm {
        let through_block = || {
            let Terminator::Jump(onwards) = &self.function.blocks[edge.target].terminator else {
                return None;
            };
            let mut body = self.private_body(edge)?.rev().peekable();
            let store = body.next_if(|it| matches!(it.operation, Operation::Store(_))).cloned();
            let cost = body.map(|it| speculation_cost(it.operation)).sum::<Option<u32>>()?;
            Some(Arm { block: Some(edge.target), onwards: onwards.clone(), cost, store })
        };
        through_block().unwrap_or_else(|| Arm {
            block: None,
            onwards: edge.clone(),
            cost: 0,
            store: None,
        })
    }

    /// Runs both arms of the branch that ends `block`, if they meet again at once.
    fn select_arms(&mut self, block: BlockId) -> bool {
        let Some((condition, edges)) = self.branch(block) else { return false };
        let arms = [self.arm(&edges[0]), self.arm(&edges[1])];
        let [first, second] = &arms;
        let store_of = |arm: &Arm| arm.store.as_ref().map(|store| store.operation);
        if first.onwards.target != second.onwards.target
            || first.cost + second.cost > MAX_ARMS_COST
            || store_of(first) != store_of(second)
        {
            return false;
        }
        for (arm, edge) in arms.iter().zip(&edges).filter(|(arm, _)| arm.block.is_some()) {
            if arm.store.is_some() {
                self.function.blocks[edge.target].instructions.pop();
            }
            flow::take_over(self.function, block, edge);
        }
        if let (Some(first), Some(second)) = (&first.store, &second.store) {
            let operands = self.select(block, condition, &first.operands, &second.operands);
            self.function.append(block, first.operation, operands, 0, first.position);
        }
        let arguments =
            self.select(block, condition, &first.onwards.arguments, &second.onwards.arguments);
        let target = first.onwards.target;
        self.function.blocks[block].terminator = Terminator::Jump(Edge { target, arguments });
        self.incoming[target] -= 1;
        true
    }

    /// Makes one branch of two that share a target, as `&&` and `||` leave them.
    fn join_conditions(&mut self, block: BlockId) -> bool {
        let Some((first, edges)) = self.branch(block) else { return false };
        let candidate = |side: usize| {
            let costs = self.private_body(&edges[side])?.map(|it| speculation_cost(it.operation));
            costs.sum::<Option<u32>>().filter(|&cost| cost <= MAX_CONDITION_COST)?;
            let (second, later) = self.branch(edges[side].target)?;
            let shared = later.iter().position(|edge| edge.target == edges[1 - side].target)?;
            Some((side, second, later, shared))
        };
        let Some((side, second, later, shared)) = candidate(0).or_else(|| candidate(1)) else {
            return false;
        };
        flow::take_over(self.function, block, &edges[side]);
        // The joined condition keeps the sense of the first: its edge `side` is the unshared one.
        let zero = self.function.constant(0);
        let second_test = if shared == side { SetEqInt } else { SetNeInt };
        let masks = [(SetNeInt, first), (second_test, second)]
            .map(|(test, condition)| self.function.append_alu(block, test, &[condition, zero]));
        let condition = self.function.append_alu(block, [And, Or][side], &masks);
        let mut ways = [&later[shared].arguments, &edges[1 - side].arguments];
        ways.rotate_left(side);
        let target = later[shared].target;
        let common = Edge { target, arguments: self.select(block, first, ways[0], ways[1]) };
        let mut joined = [later[1 - shared].clone(), common];
        joined.rotate_left(side);
        self.function.blocks[block].terminator = Terminator::Branch(condition, joined);
        self.incoming[target] -= 1;
        true
    }

    fn select(
        &mut self,
        block: BlockId,
        condition: Value,
        if_true: &[Value],
        if_false: &[Value],
    ) -> Values {
        let select = |(&a, &b): (&Value, &Value)| {
            if a == b { a } else { self.function.append_alu(block, CndEqInt, &[condition, b, a]) }
        };
        if_true.iter().zip(if_false).map(select).collect()
    }

    /// Lets `block` be an arm in its turn. A long successor would rule that out, and moving it
    /// again for each branch before it would take quadratic time.
    fn absorb_small_successor(&mut self, block: BlockId) {
        if let Terminator::Jump(edge) = &self.function.blocks[block].terminator
            && self.private_body(edge).is_some()
        {
            flow::absorb_successor(self.function, block);
        }
    }
}
