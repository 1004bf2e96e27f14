//! Right shifts, low masks and extractions by constants all read a bit field. Seeing them as one
//! kind lets a field be traced back through the code that packed it.

use sim_isa::AluOp::{
    self, And, BitSelect, ExtractInt, ExtractUint, Or, Shl, ShrInt, ShrUint, Xor,
};

use crate::ir::Value;
use crate::optimize::analysis::facts::low_mask;
use crate::optimize::emitter::Emitter;

/// Bits `offset..offset + width` of `source`, extended to a word. They lie within the word, and
/// there is at least one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub source: Value,
    pub offset: u32,
    pub width: u32,
    pub signed: bool,
}

impl Field {
    /// The field that `value` is, if it is one.
    pub fn of(e: &Emitter, value: Value) -> Option<Self> {
        let (op, operands) = e.function.as_alu(value)?;
        Self::read_by(e, op, operands)
    }

    fn read_by(e: &Emitter, op: AluOp, operands: &[Value]) -> Option<Self> {
        let (offset, width) = match (op, operands) {
            (ShrUint | ShrInt, &[_, count]) => (e.bits(count)? & 31, 32),
            (ExtractUint | ExtractInt, &[_, offset, width]) => {
                (e.bits(offset)? & 31, e.bits(width)? & 31)
            }
            (And, &[_, mask]) => {
                let mask = e.bits(mask).filter(|&mask| mask == low_mask(mask.count_ones()))?;
                (0, mask.count_ones())
            }
            _ => return None,
        };
        let (source, signed) = (operands[0], matches!(op, ShrInt | ExtractInt));
        (width > 0).then_some(Self { source, offset, width: width.min(32 - offset), signed })
    }

    /// The bits of the source that it reads.
    pub fn mask(self) -> u32 {
        low_mask(self.width) << self.offset
    }

    /// The same word as a field of something earlier, or as a cheaper field.
    fn traced(self, e: &Emitter) -> Option<Self> {
        let Self { source, offset, width, signed } = self;
        let (facts, end) = (e.facts(source), offset + width);
        if signed && facts.zeros >> (end - 1) & 1 == 1 {
            return Some(Self { signed: false, ..self });
        }
        if end < 32 && if signed { facts.fits_signed(end) } else { facts.fits(end) } {
            return Some(Self { width: 32 - offset, ..self });
        }
        if let Some(part) = part_supplying(e, source, self.mask()) {
            return Some(Self { source: part, ..self });
        }
        if let Some((inner, count)) = e.immediate_of(source, Shl)
            && count <= offset
        {
            return Some(Self { source: inner, offset: offset - count, ..self });
        }
        let inner = Self::of(e, source).filter(|inner| offset < inner.width)?;
        let moved = Self { source: inner.source, offset: inner.offset + offset, ..self };
        if end <= inner.width {
            Some(moved)
        } else {
            (signed || !inner.signed).then_some(Self {
                width: inner.width - offset,
                signed: inner.signed,
                ..moved
            })
        }
    }

    /// The operation that reads it, and its constant operands.
    fn instruction(self) -> (AluOp, u32, Option<u32>) {
        match (self.signed, self.offset, self.offset + self.width) {
            (false, _, 32) => (ShrUint, self.offset, None),
            (true, _, 32) => (ShrInt, self.offset, None),
            (false, 0, _) => (And, self.mask(), None),
            (false, ..) => (ExtractUint, self.offset, Some(self.width)),
            (true, ..) => (ExtractInt, self.offset, Some(self.width)),
        }
    }

    /// Reads the field.
    pub fn emit(self, e: &mut Emitter) -> Value {
        match self.instruction() {
            _ if self.width == 32 => self.source,
            (op, constant, None) => e.immediate(op, self.source, constant),
            (op, offset, Some(width)) => {
                let operands = [self.source, e.constant(offset), e.constant(width)];
                e.alu(op, operands)
            }
        }
    }
}

/// A better form of an operation that reads a field.
pub fn simplify(e: &mut Emitter, op: AluOp, operands: &[Value]) -> Option<Value> {
    const MAX_STEPS: usize = 16;
    let field = Field::read_by(e, op, operands)?;
    let best = std::iter::successors(Some(field), |it| it.traced(e)).take(MAX_STEPS).last()?;
    let (best_op, constant, _) = best.instruction();
    let is_best = best == field && best_op == op && e.bits(operands[1]) == Some(constant);
    (best.width == 32 || !is_best).then(|| best.emit(e))
}

/// An operand of the instruction behind `value` that agrees with `value` in the bits of `mask`.
pub fn part_supplying(e: &Emitter, value: Value, mask: u32) -> Option<Value> {
    let all_zero = |value| e.facts(value).zeros & mask == mask;
    let all_one = |value| e.facts(value).ones & mask == mask;
    match e.function.as_alu(value)? {
        (Or | Xor, &[kept, other] | &[other, kept]) if all_zero(other) => Some(kept),
        (And, &[kept, other] | &[other, kept]) if all_one(other) => Some(kept),
        (BitSelect, &[selector, kept, _]) if all_one(selector) => Some(kept),
        (BitSelect, &[selector, _, kept]) if all_zero(selector) => Some(kept),
        (ExtractInt, _) => {
            let field =
                Field::of(e, value).filter(|it| it.offset == 0 && mask & !it.mask() == 0)?;
            Some(field.source)
        }
        _ => None,
    }
}
