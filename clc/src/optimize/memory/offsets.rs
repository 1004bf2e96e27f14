//! Moves constants between an access's address and its offset.
//!
//! With every constant in the offset, neighbouring accesses share one address value, which is what
//! forwarding and merging look for. At the end, the offsets that the ISA cannot encode go back.

use sim_isa::AluOp::{AddInt, MulLo, Or, Shl, SubInt};
use sim_isa::WINDOW_ADDRESS_MASK;

use crate::ir::{Access, Instruction, Operation, Space, Value, Values};
use crate::optimize::emitter::Emitter;
use crate::optimize::job::Job;
use crate::optimize::rewrite::rewrite;

/// How many operations deep an address is searched for constants.
const MAX_DEPTH: u32 = 7;

/// Moves every constant term of an address into the offset.
pub fn extract(job: &mut Job) -> bool {
    rewrite(job, |e, instruction| {
        let access = instruction.operation.access()?;
        let (base, constant) = split(e, instruction.operands[0], MAX_DEPTH);
        readdress(e, instruction, base, access.offset.wrapping_add(constant))
    })
}

/// Leaves only the offsets that the ISA can encode.
pub fn legalise(job: &mut Job) -> bool {
    rewrite(job, |e, instruction| {
        let access = instruction.operation.access()?;
        let (base, constant) = split(e, instruction.operands[0], MAX_DEPTH);
        let total = without_window_tag(access, access.offset.wrapping_add(constant));
        let encodable = match (instruction.operation, access.space) {
            (_, Space::Private) if total as i32 >= 0 => total,
            (Operation::Load(_), Space::Global | Space::Constant) => fetch_offset(total),
            _ => 0,
        };
        let address = match total.wrapping_sub(encodable) {
            0 => base,
            rest => e.immediate(AddInt, base, rest),
        };
        readdress(e, instruction, address, encodable)
    })
}

/// The part of `total` that a fetch adds itself. Nearby fetches are left the same remainder, also
/// when their totals are negative.
fn fetch_offset(total: u32) -> u32 {
    const BLOCK: u32 = sim_isa::Access::MAX_FETCH_OFFSET + 1;
    total % BLOCK
}

/// The smallest offset that the hardware takes for the same.
fn without_window_tag(access: Access, offset: u32) -> u32 {
    let ignored = WINDOW_ADDRESS_MASK.leading_zeros();
    match access.space {
        Space::Private | Space::Local => ((offset << ignored) as i32 >> ignored) as u32,
        Space::Global | Space::Constant => offset,
    }
}

/// The same access from another address, unless nothing changes.
pub fn readdress(
    e: &mut Emitter,
    instruction: &Instruction,
    address: Value,
    offset: u32,
) -> Option<Values> {
    let (mut operation, mut operands) = (instruction.operation, instruction.operands.clone());
    operation.access_mut()?.offset = offset;
    operands[0] = address;
    let is_same = operation == instruction.operation && address == instruction.operands[0];
    (!is_same).then(|| e.emit(operation, operands, instruction.results.len()))
}

/// `value` as another value plus a constant. Arithmetic wraps, so this is always exact.
fn split(e: &mut Emitter, value: Value, depth: u32) -> (Value, u32) {
    if let Some(bits) = e.bits(value) {
        return (e.constant(0), bits);
    }
    let Some((op, &[a, b])) = e.function.as_alu(value).filter(|_| depth > 0) else {
        return (value, 0);
    };
    let op = if op == Or && e.are_disjoint(a, b) { AddInt } else { op };
    let ((first, first_constant), (second, second_constant)) = match (op, e.bits(b)) {
        (AddInt | SubInt, _) => (split(e, a, depth - 1), split(e, b, depth - 1)),
        (Shl | MulLo, Some(scale)) => (split(e, a, depth - 1), (b, scale)),
        _ => return (value, 0),
    };
    if (first, second) == (a, b) {
        return (value, 0);
    }
    let constant = op.evaluate(&[first_constant, second_constant])[0];
    match e.bits(second) {
        Some(0) if op == AddInt => (first, constant),
        _ => (e.alu(op, [first, second]), constant),
    }
}
