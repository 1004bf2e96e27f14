//! Picks the ISA's compound operations: multiply-adds, 24-bit multiplies, rotates, bit selects,
//! selects that compare with zero, byte conversions and sign-extending loads. It comes last, with
//! the algebraic rules off, because they work on the plain forms.

use index_vec::IndexVec;
use sim_isa::AluOp::{self, *};
use sim_isa::Width;
use smallvec::smallvec;

use super::algebra::{Field, SIGN_BIT, as_flag};
use super::emitter::Emitter;
use super::job::Job;
use super::rewrite::rewrite_with;
use crate::ir::{Definition, Operation, Value};

pub fn compound_operations(job: &mut Job) -> bool {
    let mut fuser = Fuser { uses: job.function.use_counts() };
    extend_in_loads(job, &fuser.uses);
    rewrite_with(
        job,
        |_, _, _| None,
        |e, instruction| {
            let Operation::Alu(op) = instruction.operation else { return None };
            let fused = fuser.fuse(e, op, &instruction.operands)?;
            fuser.uses.resize(e.function.value_count(), 0);
            fuser.uses[fused] += fuser.uses[instruction.results[0]];
            Some(smallvec![fused])
        },
    );
    true
}

/// Lets a load extend the sign of its byte or half-word, if that is all that is done with it.
fn extend_in_loads(job: &mut Job, uses: &IndexVec<Value, u32>) {
    let function = &mut job.function;
    for extended in uses.indices().filter(|&value| uses[value] > 0) {
        let Some((ExtractInt, &[loaded, offset, bits])) = function.as_alu(extended) else {
            continue;
        };
        let field = (uses[loaded], function.as_constant(offset), function.as_constant(bits));
        if let Definition::Result(load) = function.definition(loaded)
            && let Operation::Load(access) = &mut function.instructions[load].operation
        {
            access.width = match (access.width, field) {
                (Width::U8, (1, Some(0), Some(8))) => Width::I8,
                (Width::U16, (1, Some(0), Some(16))) => Width::I16,
                _ => continue,
            };
            function.replace(extended, loaded);
        }
    }
}

struct Fuser {
    uses: IndexVec<Value, u32>,
}

impl Fuser {
    fn fuse(&self, e: &mut Emitter, op: AluOp, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (MulLo, &[a, b]) => multiply(e, a, b),
            (Add, &[a, b]) => self.either_way(a, b, |a, b| self.float_multiply_add(e, a, b)),
            (AddInt, &[a, b]) => self.either_way(a, b, |a, b| {
                rotate(e, a, b).or_else(|| self.integer_multiply_add(e, a, b))
            }),
            (Or | Xor, &[a, b]) => self.either_way(a, b, |a, b| {
                rotate(e, a, b)
                    .or_else(|| self.bit_select(e, op, a, b))
                    .or_else(|| e.are_disjoint(a, b).then(|| self.integer_multiply_add(e, a, b))?)
            }),
            (CndEqInt, &[condition, if_false, if_true]) => {
                select_by_sign(e, condition, if_true, if_false)
            }
            (IntToFloat | UintToFloat, &[a]) if e.facts(a).fits(8) => Some(byte_to_float(e, a)),
            (Byte0ToFloat, &[a]) => Some(byte_to_float(e, a)),
            _ => None,
        }
    }

    fn uses(&self, value: Value) -> u32 {
        self.uses.get(value).copied().unwrap_or(1)
    }

    /// Tries both orders, first the one that starts with the operand likelier to vanish or be late.
    fn either_way(
        &self,
        a: Value,
        b: Value,
        mut rule: impl FnMut(Value, Value) -> Option<Value>,
    ) -> Option<Value> {
        let (a, b) = if self.uses(a) < self.uses(b) { (a, b) } else { (b, a) };
        rule(a, b).or_else(|| rule(b, a))
    }

    /// Whether folding `value` into a user keeps few more words in registers, and for no long time.
    fn is_worth_absorbing(&self, e: &Emitter, value: Value) -> bool {
        self.uses(value) <= 2 && e.function.defining_block(value) == Some(e.block)
    }

    /// `MulAdd` rounds twice, so this changes no result.
    fn float_multiply_add(&self, e: &mut Emitter, term: Value, addend: Value) -> Option<Value> {
        let negated = e.immediate_of(term, Xor).filter(|&(_, bits)| bits == SIGN_BIT);
        let product = negated.map_or(term, |(inner, _)| inner);
        let [a, b] = e.operands_of(product, Mul).filter(|_| self.is_worth_absorbing(e, product))?;
        let b = match negated {
            Some(_) => negate_float(e, b),
            None => b,
        };
        Some(e.alu(MulAdd, [a, b, addend]))
    }

    fn integer_multiply_add(&self, e: &mut Emitter, term: Value, addend: Value) -> Option<Value> {
        if let Some((mask, 1)) = as_flag(e, term) {
            return Some(e.alu(SubInt, [addend, mask]));
        }
        if !self.is_worth_absorbing(e, term) {
            return None;
        }
        let [a, b] = e.operands_of(term, MulUint24).or_else(|| {
            let (a, count) = e.immediate_of(term, Shl)?;
            (count < 24 && e.facts(a).fits(24)).then(|| [a, e.constant(1 << count)])
        })?;
        Some(e.alu(MulAddUint24, [a, b, addend]))
    }

    /// `a & m | b & ~m`, and `(a ^ b) & m ^ b`.
    fn bit_select(&self, e: &mut Emitter, op: AluOp, first: Value, second: Value) -> Option<Value> {
        let [x, y] = e.operands_of(first, And).filter(|_| self.uses(first) == 1)?;
        let beside =
            |value, op, is_wanted: &dyn Fn(Value) -> bool| match e.operands_of(value, op)? {
                [found, other] | [other, found] if is_wanted(found) => Some(other),
                _ => None,
            };
        let operands = [(x, y), (y, x)].into_iter().find_map(|(a, mask)| {
            let is_complement = |other| {
                e.operands_of(other, Not) == Some([mask])
                    || e.bits(mask).is_some_and(|bits| e.bits(other) == Some(!bits))
            };
            let from_masks = beside(second, And, &is_complement).map(|b| [mask, a, b]);
            let from_difference = || beside(a, Xor, &|it| it == second).map(|a| [mask, a, second]);
            from_masks.or_else(|| from_difference().filter(|_| op == Xor))
        })?;
        Some(e.alu(BitSelect, operands))
    }
}

fn negate_float(e: &mut Emitter, value: Value) -> Value {
    match e.immediate_of(value, Xor) {
        Some((inner, SIGN_BIT)) => inner,
        _ => e.immediate(Xor, value, SIGN_BIT),
    }
}

/// Four slots multiply 24 bits, and only one multiplies 32.
fn multiply(e: &mut Emitter, a: Value, b: Value) -> Option<Value> {
    (e.facts(a).fits(24) && e.facts(b).fits(24)).then(|| e.alu(MulUint24, [a, b]))
}

/// `high << 32 - n` joined with `low >> n`.
fn rotate(e: &mut Emitter, left: Value, right: Value) -> Option<Value> {
    let ((high, up), (low, down)) = (e.immediate_of(left, Shl)?, e.immediate_of(right, ShrUint)?);
    (up < 32 && down < 32 && up + down == 32).then(|| {
        let count = e.constant(down);
        e.alu(BitAlign, [high, low, count])
    })
}

fn select_by_sign(
    e: &mut Emitter,
    condition: Value,
    if_true: Value,
    if_false: Value,
) -> Option<Value> {
    let (compare, &[a, b]) = e.function.as_alu(condition)? else { return None };
    let (op, tested, swaps) = match (compare, e.bits(a), e.bits(b)) {
        (SetGtInt, _, Some(0)) | (SetGeInt, _, Some(1)) => (CndGtInt, a, false),
        (SetGeInt, _, Some(0)) | (SetGtInt, _, Some(u32::MAX)) => (CndGeInt, a, false),
        (SetGtInt, Some(0), _) => (CndGeInt, b, true),
        (SetGeInt, Some(0), _) | (SetGtInt, Some(1), _) => (CndGtInt, b, true),
        (ShrInt | ShrUint, _, Some(31)) | (And, _, Some(SIGN_BIT)) => (CndGeInt, a, true),
        (SetEq | SetNe, _, Some(0)) => (CndEq, a, compare == SetNe),
        (SetGt, _, Some(0)) => (CndGt, a, false),
        (SetGe, _, Some(0)) => (CndGe, a, false),
        (SetGt, Some(0), _) => (CndGt, negate_float(e, b), false),
        (SetGe, Some(0), _) => (CndGe, negate_float(e, b), false),
        _ => return None,
    };
    Some(e.alu(op, if swaps { [tested, if_false, if_true] } else { [tested, if_true, if_false] }))
}

/// The low byte of `value` as a float. Four slots convert a byte, and only one converts a word.
fn byte_to_float(e: &mut Emitter, value: Value) -> Value {
    let byte = Field::of(e, value).filter(|it| it.width >= 8 && it.offset % 8 == 0);
    let (source, index) = byte.map_or((value, 0), |it| (it.source, it.offset as usize / 8));
    e.alu([Byte0ToFloat, Byte1ToFloat, Byte2ToFloat, Byte3ToFloat][index], [source])
}
