//! The clean-up that follows other passes: folding, algebra, value numbering, dead code and the
//! merging of blocks.

use sim_isa::AluOp;
use smallvec::smallvec;

use super::analysis::inputs::leaf_facts;
use super::emitter::Emitter;
use super::job::Job;
use super::rewrite::rewrite;
use super::{dead_code, division, flow};
use crate::ir::{Definition, Input, Instruction, Operation, Value, Values};

/// Folds and simplifies every instruction.
pub fn everything(job: &mut Job) -> bool {
    rewrite(job, |e, instruction| {
        division::expand_if_trivial(e, instruction).or_else(|| read_constant_data(e, instruction))
    })
}

/// Clears away what a pass has left over.
pub fn sweep(job: &mut Job) {
    dead_code::remove(job);
    flow::merge_blocks(job);
}

/// Turns the sizes and ids that `reqd_work_group_size` fixes into constants.
pub fn fix_inputs(job: &mut Job) -> bool {
    if job.context.kernel.required_group_size.is_none() {
        return false;
    }
    for value in (0..job.function.value_count()).map(Value::new) {
        if let Definition::Input(_) = job.function.definition(value)
            && let Some(bits) = leaf_facts(&job.function, &job.context, value).as_constant()
        {
            let constant = job.function.constant(bits);
            job.function.replace(value, constant);
        }
    }
    job.function.apply_replacements();
    true
}

/// The words of a load from a known place in a program-scope constant.
fn read_constant_data(e: &mut Emitter, instruction: &Instruction) -> Option<Values> {
    let Operation::Load(access) = instruction.operation else { return None };
    let address = instruction.operands[0];
    let (base, offset) = e.immediate_of(address, AluOp::AddInt).unwrap_or((address, 0));
    let Definition::Input(Input::Data(id)) = e.function.definition(base) else { return None };
    let data = &e.context.module.data[id];
    let start = offset.wrapping_add(access.offset);
    let bytes = data.bytes.get(start as usize..)?.get(..access.width.bytes() as usize)?;
    let mut words = smallvec![];
    for (at, chunk) in (start..).step_by(4).zip(bytes.chunks(4)) {
        let bits = chunk.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        let bits = access.width.extend(bits);
        words.push(match data.relocations.iter().find(|(place, _)| place.abs_diff(at) < 4) {
            None => e.constant(bits),
            Some(&(place, target)) if place == at && chunk.len() == 4 => {
                let target = e.function.input(Input::Data(target));
                e.immediate(AluOp::AddInt, target, bits)
            }
            Some(_) => return None,
        });
    }
    Some(words)
}
