//! Selects what ends a block: its edges' arguments, the label, and the test.

use sim_isa::AluOp;
use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::backend::code::{Action, Input, Op, Source, Variable};
use crate::ir::{self, BlockId, Terminator, Value};

type Comparison = (AluOp, SmallVec<[Source; 3]>);

impl Selector<'_> {
    fn choose(&mut self, result: Variable, condition: Value, [if_true, if_false]: [Input; 2]) {
        let sources = [self.input(condition), if_false, if_true].map(Source::from);
        self.push_alu(Op::alu(AluOp::CndEqInt, result, &sources, self.position));
    }

    pub(super) fn edge_arguments(&mut self, terminator: &Terminator) -> [Vec<Input>; 2] {
        let mut arguments = [Vec::new(), Vec::new()];
        for (inputs, edge) in arguments.iter_mut().zip(terminator.edges()) {
            inputs.extend(edge.arguments.iter().map(|&value| self.input(value)));
        }
        if let Terminator::Branch(condition, [first, second]) = terminator
            && first.target == second.target
        {
            let others = std::mem::take(&mut arguments[1]);
            for (input, other) in arguments[0].iter_mut().zip(others).filter(|(a, b)| *a != b) {
                let chosen = self.variables.fresh();
                self.choose(chosen, *condition, [*input, other]);
                *input = Input::Variable(chosen);
            }
        }
        arguments
    }

    /// A label that only one arm needs does no harm on the other.
    pub(super) fn set_label(&mut self, labels: [Option<u32>; 2], terminator: &Terminator) {
        match (labels.map(|label| label.map(Input::Literal)), terminator) {
            ([Some(first), Some(second)], &Terminator::Branch(condition, _)) => {
                self.choose(self.label, condition, [first, second]);
            }
            ([Some(label), _] | [_, Some(label)], _) => {
                self.ops.push(Op::copy(self.label, label.into(), self.position));
            }
            ([None, None], _) => {}
        }
    }

    pub(super) fn test(&mut self, condition: Value, block: BlockId) {
        let fused =
            self.comparison(condition, block).or_else(|| self.combination(condition, block));
        let (op, sources) = fused.unwrap_or_else(|| {
            (AluOp::SetNeInt, smallvec![self.input(condition).into(), Input::Literal(0).into()])
        });
        self.push_alu(Op::new(Action::Test(op), sources, self.position));
    }

    fn alu_producer(&self, value: Value) -> Option<(AluOp, &ir::Instruction)> {
        let producer = self.function.producer(value)?;
        let ir::Operation::Alu(op) = producer.operation else { return None };
        Some((op, producer))
    }

    /// The comparison that gives `value`, unless repeating it here would keep more words alive.
    fn comparison(&self, value: Value, block: BlockId) -> Option<Comparison> {
        let (op, producer) = self.alu_producer(value).filter(|(op, _)| op.is_comparison())?;
        let sources = self.alu_sources(op, &producer.operands);
        let variables = sources.iter().filter_map(|source| source.variable()).count();
        (producer.block == block || variables <= 1).then_some((op, sources))
    }

    /// Tests two masks in one operation: `a && b` is `a > !b`, and `a || b` is `a >= !b`.
    fn combination(&mut self, value: Value, block: BlockId) -> Option<Comparison> {
        let (logic, producer) = self.alu_producer(value).filter(|(_, it)| it.block == block)?;
        let (op, first, second) = match (logic, &producer.operands[..]) {
            (AluOp::And, &[first, second]) => (AluOp::SetGtUint, first, second),
            (AluOp::Or, &[first, second]) => (AluOp::SetGeUint, first, second),
            _ => return None,
        };
        let (mask, (opposite, sources)) =
            [(first, second), (second, first)].into_iter().find_map(|(mask, other)| {
                self.comparison(mask, block).filter(|_| self.use_counts[other] == 1)?;
                Some((mask, opposite_of(self.comparison(other, block)?)?))
            })?;
        let negated = self.variables.fresh();
        self.push_alu(Op::alu(opposite, negated, &sources, self.position));
        Some((op, smallvec![self.input(mask).into(), negated.into()]))
    }
}

/// The comparison that holds exactly when this one does not. With NaNs, an order has none.
fn opposite_of((op, mut sources): Comparison) -> Option<Comparison> {
    const OPPOSITES: [(AluOp, AluOp); 4] = [
        (AluOp::SetEq, AluOp::SetNe),
        (AluOp::SetEqInt, AluOp::SetNeInt),
        (AluOp::SetGtInt, AluOp::SetGeInt),
        (AluOp::SetGtUint, AluOp::SetGeUint),
    ];
    let mut both_ways = OPPOSITES.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let (_, opposite) = both_ways.find(|&(it, _)| it == op)?;
    sources.reverse();
    Some((opposite, sources))
}
