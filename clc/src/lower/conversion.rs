//! Conversions of one lane, and the packing of narrow lanes into words as memory holds them.

use sim_isa::AluOp;
use smallvec::smallvec;

use super::Lowerer;
use crate::ir::{Value, Values};
use crate::types::{Scalar, Type};

impl Lowerer<'_> {
    pub(super) fn lane_constant(&mut self, lane: u64, scalar: Scalar) -> Values {
        let words = [lane as u32, (lane >> 32) as u32].into_iter();
        words
            .take(Type::Number(scalar, 1).words())
            .map(|word| self.builder.constant(word))
            .collect()
    }

    /// The lane that the bits from `offset` in `word` hold.
    fn field(&mut self, word: Value, offset: u32, scalar: Scalar) -> Value {
        let (bits, is_signed) = (scalar.bits(), scalar.is_signed());
        if bits >= 32 {
            word
        } else if offset + bits == 32 {
            let shift = if is_signed { AluOp::ShrInt } else { AluOp::ShrUint };
            self.builder.alu_immediate(shift, word, offset)
        } else if offset == 0 && !is_signed {
            self.builder.alu_immediate(AluOp::And, word, (1 << bits) - 1)
        } else {
            let [offset, bits] = [offset, bits].map(|number| self.builder.constant(number));
            let extract = if is_signed { AluOp::ExtractInt } else { AluOp::ExtractUint };
            self.builder.alu(extract, &[word, offset, bits])
        }
    }

    /// Wraps the result of 32-bit arithmetic to a narrower type.
    pub(super) fn wrap(&mut self, word: Value, scalar: Scalar) -> Value {
        self.field(word, 0, scalar)
    }

    pub(super) fn unpack(&mut self, packed: &[Value], ty: Type) -> Values {
        let bits = ty.element().bits().min(32);
        (0..ty.words() as u32)
            .map(|index| match packed.get((index * bits / 32) as usize) {
                Some(&word) => self.field(word, index * bits % 32, ty.element()),
                None => self.builder.undefined(),
            })
            .collect()
    }

    pub(super) fn pack(&mut self, words: &[Value], ty: Type) -> Values {
        let (scalar, bits) = (ty.element(), ty.element().bits().min(32));
        let combine = |group: &[Value]| {
            let mut packed = None;
            for (shift, &lane) in (0..).step_by(bits as usize).zip(group) {
                let has_stray_bits = scalar.is_signed() && shift + bits < 32;
                let lane = if has_stray_bits { self.wrap(lane, scalar.unsigned()) } else { lane };
                packed = Some(packed.map_or(lane, |lower| {
                    let placed = self.builder.alu_immediate(AluOp::Shl, lane, shift);
                    self.builder.alu(AluOp::Or, &[lower, placed])
                }));
            }
            packed
        };
        words.chunks(32 / bits as usize).filter_map(combine).collect()
    }

    pub(super) fn reinterpret(&mut self, words: &[Value], from: Type, to: Type) -> Values {
        let packed = self.pack(words, from);
        self.unpack(&packed, to)
    }

    /// C's conversion between two scalar types, neither a `half`, and the second no `bool`.
    pub(super) fn convert(&mut self, lane: &[Value], from: Scalar, to: Scalar) -> Values {
        use Scalar::{Double, Float, Int, Long, UInt, ULong};
        match (from, to) {
            _ if from == to => lane.into(),
            _ if from.is_integer() && to.is_integer() => self.resize(lane, from, to),
            (Float, Double) => self.builder.alu_words(AluOp::FloatToDouble, lane),
            (Double, Float) => self.builder.alu_words(AluOp::DoubleToFloat, lane),
            (UInt, Float) => self.builder.alu_words(AluOp::UintToFloat, lane),
            (_, Float) if from <= Int => self.builder.alu_words(AluOp::IntToFloat, lane),
            (Float, UInt) => self.builder.alu_words(AluOp::FloatToUint, lane),
            (Float, Int) => self.builder.alu_words(AluOp::FloatToInt, lane),
            (_, Float) => self.helper("convert_float", &[from], lane, to),
            (Int | UInt | Long | ULong, Double) => self.helper("convert_double", &[from], lane, to),
            (_, Int) => self.helper("convert_int", &[from], lane, to),
            (_, UInt) => self.helper("convert_uint", &[from], lane, to),
            (_, Long) => self.helper("convert_long", &[from], lane, to),
            (_, ULong) => self.helper("convert_ulong", &[from], lane, to),
            // What is left has a narrow integer on one side, which both of these hold exactly.
            _ => {
                let between = if to == Double { Float } else { Int };
                let lane = self.convert(lane, from, between);
                self.convert(&lane, between, to)
            }
        }
    }

    fn resize(&mut self, lane: &[Value], from: Scalar, to: Scalar) -> Values {
        let always_fits = from == Scalar::Bool
            || (from.bits() < to.bits() && (to.is_signed() || !from.is_signed()));
        match (lane, to.bits()) {
            (&[low], 64) if from.is_signed() => {
                smallvec![low, self.builder.alu_immediate(AluOp::ShrInt, low, 31)]
            }
            (&[low], 64) => smallvec![low, self.builder.constant(0)],
            (_, 64) => lane.into(),
            _ if always_fits => lane.into(),
            _ => smallvec![self.wrap(lane[0], to)],
        }
    }
}
