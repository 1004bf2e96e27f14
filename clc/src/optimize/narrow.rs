//! Finds the bits of each value that matter, and drops the masks and extensions that affect only
//! the others. C's promotions leave many of those around `char` and `short` arithmetic.

use index_vec::{IndexVec, index_vec};
use sim_isa::AluOp::{self, *};

use super::algebra::part_supplying;
use super::analysis::facts::low_mask;
use super::job::Job;
use super::rewrite::rewrite;
use crate::ir::{Function, Instruction, Operation, Value, Values};

const ALL: u32 = u32::MAX;

pub fn to_demanded_bits(job: &mut Job) -> bool {
    let demanded = demanded_bits(job);
    rewrite(job, |e, instruction| {
        let wanted = instruction.results.first().map_or(ALL, |&result| demanded[result]);
        let narrowed = |(index, &operand): (usize, &Value)| {
            let mask = operand_demand(e.function, instruction, index, wanted);
            (mask != ALL).then(|| part_supplying(e, operand, mask)).flatten().unwrap_or(operand)
        };
        let operands: Values = instruction.operands.iter().enumerate().map(narrowed).collect();
        let operation = match instruction.operation {
            Operation::Alu(MulLo) if wanted <= low_mask(24) => Operation::Alu(MulUint24),
            same => same,
        };
        let is_same = operation == instruction.operation && operands == instruction.operands;
        (!is_same).then(|| e.emit(operation, operands, instruction.results.len()))
    })
}

/// One sweep from the uses back to the definitions. What goes round a loop counts as fully used.
fn demanded_bits(job: &Job) -> IndexVec<Value, u32> {
    let function = &job.function;
    let mut demanded = index_vec![0; function.value_count()];
    for &block in job.cfg.order().iter().rev() {
        let terminator = &function.blocks[block].terminator;
        terminator.own_operands().iter().for_each(|&operand| demanded[operand] = ALL);
        for edge in terminator.edges() {
            let is_forward = job.cfg.rank(edge.target) > job.cfg.rank(block);
            for (&argument, &parameter) in
                edge.arguments.iter().zip(&function.blocks[edge.target].parameters)
            {
                demanded[argument] |= if is_forward { demanded[parameter] } else { ALL };
            }
        }
        for instruction in function.body(block).rev() {
            let wanted = instruction.results.first().map_or(ALL, |&result| demanded[result]);
            for (index, &operand) in instruction.operands.iter().enumerate() {
                demanded[operand] |= operand_demand(function, instruction, index, wanted);
            }
        }
    }
    demanded
}

/// The bits of operand `index` that the `wanted` bits of the result depend on.
fn operand_demand(
    function: &Function,
    instruction: &Instruction,
    index: usize,
    wanted: u32,
) -> u32 {
    match instruction.operation {
        Operation::Store(access) if index == 1 => low_mask(8 * access.width.bytes().min(4)),
        Operation::Alu(op) => {
            let constant = |index: usize| function.as_constant(*instruction.operands.get(index)?);
            alu_demand(op, index, wanted, [constant(1), constant(2)])
        }
        _ => ALL,
    }
}

fn alu_demand(op: AluOp, index: usize, wanted: u32, later_operands: [Option<u32>; 2]) -> u32 {
    let up_to_highest = low_mask(32 - wanted.leading_zeros());
    match (op, index, later_operands) {
        (AddInt | SubInt | MulLo, ..) | (Shl, 0, [None, _]) => up_to_highest,
        (MulUint24, ..) => up_to_highest & low_mask(24),
        (And, 0, [Some(mask), _]) => wanted & mask,
        (And | Or | Xor | Not | BitSelect, ..) | (CndEqInt, 1.., _) => wanted,
        (Shl | ShrUint | ShrInt | ExtractUint | ExtractInt, 1.., _) | (BitAlign, 2, _) => 31,
        (Shl, 0, [Some(count), _]) => wanted.wrapping_shr(count),
        (ShrUint, 0, [Some(count), _]) => wanted.wrapping_shl(count),
        (ShrInt, 0, [Some(count), _]) => wanted.wrapping_shl(count) | 1 << 31,
        (ExtractUint | ExtractInt, 0, [Some(offset @ ..32), Some(width @ ..32)]) => {
            low_mask(width) << offset
        }
        (HalfToFloat, ..) => low_mask(16),
        _ => ALL,
    }
}
