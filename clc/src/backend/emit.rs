//! Joins the blocks' clauses with control instructions, into the control-flow program.

use std::ops::Range;

use sim_isa::{
    AluInstruction, AluOp, Bundle, Control, Guard, Instruction, Operand, Operation, Position,
    Register, Slot,
};

use super::code::Code;
use super::schedule::Clauses;
use super::structure::{Lanes, Step};

/// `label` is the register that guards test.
pub fn emit(
    steps: &[Step],
    mut clauses: Clauses,
    code: &Code,
    label: Register,
) -> Vec<Instruction> {
    let mut program = Program { code: Vec::new(), label, position: Position::default() };
    // For each open `If`, where its code starts, with any clause that tests the label.
    let mut open_ifs = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Block(block) => {
                program.code.append(&mut clauses[*block]);
                program.position = code.blocks[*block].position;
            }
            Step::If(lanes) => {
                open_ifs.push((program.code.len(), program.position));
                program.guarded(Control::If, lanes);
            }
            Step::Else => {
                program.position = open_ifs.last().map_or(program.position, |&(_, it)| it);
                program.otherwise();
            }
            Step::EndIf => {
                let (start, position) = open_ifs.pop().expect("the steps nest");
                program.position = position;
                program.end_if(start);
            }
            Step::Loop => {
                let mut blocks = steps[index..].iter().filter_map(Step::block);
                program.position =
                    blocks.next().map_or(program.position, |it| code.blocks[it].position);
                program.push(Control::Loop);
            }
            Step::Break(lanes) => program.guarded(Control::Break, lanes),
            Step::Continue(lanes) => program.guarded(Control::Continue, lanes),
            Step::EndLoop => program.push(Control::EndLoop),
        }
    }
    program.code
}

struct Program {
    code: Vec<Instruction>,
    label: Register,
    position: Position,
}

impl Program {
    fn push(&mut self, control: Control) {
        self.code.push(Instruction { control, position: self.position });
    }

    fn guarded(&mut self, control: fn(Guard) -> Control, lanes: &Lanes) {
        if let Lanes::LabelIn(labels) | Lanes::LabelOutside(labels) = lanes {
            self.test_label(labels);
        }
        self.push(control(match lanes {
            Lanes::All => Guard::Always,
            Lanes::Branch(true) | Lanes::LabelIn(_) => Guard::IfTrue,
            Lanes::Branch(false) | Lanes::LabelOutside(_) => Guard::IfFalse,
        }));
    }

    /// Sets the predicate without writing a register, as lanes on other paths may need them all.
    fn test_label(&mut self, labels: &Range<u32>) {
        let bundle = |op: AluOp, operands: [Operand; 2]| Bundle {
            instructions: vec![AluInstruction {
                operation: Operation::Alu(op),
                slot: Slot::X,
                sources: operands.into_iter().map(Into::into).collect(),
                destinations: [None; 2],
                sets_predicate: op.is_comparison(),
                position: self.position,
            }],
        };
        let with_first = [Operand::Register(self.label), Operand::Literal(labels.start)];
        let bundles = match labels.end - labels.start {
            1 => vec![bundle(AluOp::SetEqInt, with_first)],
            count => vec![
                bundle(AluOp::SubInt, with_first),
                bundle(AluOp::SetGtUint, [Operand::Literal(count), Operand::Previous(Slot::X)]),
            ],
        };
        self.push(Control::Alu(bundles));
    }

    /// An empty first arm turns the `If` round.
    fn otherwise(&mut self) {
        match self.code.last_mut().map(|instruction| &mut instruction.control) {
            Some(Control::If(guard @ Guard::IfTrue)) => *guard = Guard::IfFalse,
            Some(Control::If(guard @ Guard::IfFalse)) => *guard = Guard::IfTrue,
            _ => self.push(Control::Else),
        }
    }

    /// Leaves out an empty arm, or an `If` that is empty altogether.
    fn end_if(&mut self, start: usize) {
        self.code.pop_if(|instruction| instruction.control == Control::Else);
        match self.code.last().map(|instruction| &instruction.control) {
            Some(Control::If(_)) => self.code.truncate(start),
            _ => self.push(Control::EndIf),
        }
    }
}
