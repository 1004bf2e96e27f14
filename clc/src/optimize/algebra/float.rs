//! Identities of floating-point operations. All are exact, but for the payload of a NaN.

use sim_isa::AluOp::{self, *};

use crate::ir::Value;
use crate::optimize::emitter::Emitter;

/// The sign of a float. Negation is an exclusive or with it.
pub const SIGN_BIT: u32 = 1 << 31;

const ONE: u32 = 1f32.to_bits();
const MINUS_ONE: u32 = (-1f32).to_bits();

pub fn simplify(e: &mut Emitter, op: AluOp, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        // Adding +0 would turn -0 into +0, so only -0 adds nothing.
        (Add, &[a, b]) => (e.bits(b)? == SIGN_BIT).then_some(a),
        (Mul, &[a, b]) => match e.bits(b)? {
            ONE => Some(a),
            MINUS_ONE => Some(e.immediate(Xor, a, SIGN_BIT)),
            _ => None,
        },
        (MulAdd | Fma, &[a, b, c]) => {
            let is_exact = matches!(e.bits(b), Some(ONE | MINUS_ONE));
            let folds = op == MulAdd && e.bits(a).is_some();
            (is_exact || folds || e.bits(c) == Some(SIGN_BIT)).then(|| {
                let product = e.alu(Mul, [a, b]);
                e.alu(Add, [product, c])
            })
        }
        (Floor | Ceil | Trunc | RoundEven, &[a]) => {
            let (inner, _) = e.function.as_alu(a)?;
            matches!(inner, Floor | Ceil | Trunc | RoundEven | IntToFloat | UintToFloat)
                .then_some(a)
        }
        (FloatToInt | FloatToUint, &[a]) => {
            if let Some([inner]) = e.operands_of(a, Trunc) {
                return Some(e.alu(op, [inner]));
            }
            let [whole] = e.operands_of(a, IntToFloat).or_else(|| e.operands_of(a, UintToFloat))?;
            e.facts(whole).fits(f32::MANTISSA_DIGITS).then_some(whole)
        }
        (DoubleToFloat, &[low, _]) => {
            let [narrow] = e.operands_of(low, FloatToDouble)?;
            (e.function.producer(low)?.results.as_slice() == operands).then_some(narrow)
        }
        _ => None,
    }
}
