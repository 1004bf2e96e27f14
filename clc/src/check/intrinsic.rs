//! The `__clc_` functions that the built-in library is written in terms of: one for each ALU
//! opcode, and others for ids, barriers, atomics and images.

use sim_isa::{AluOp, AtomicOp, ValueType, launch};

use super::Checker;
use crate::context::{Problem, Result};
use crate::ir::Input;
use crate::source::Span;
use crate::tree::{ExpressionId, ExpressionKind, Intrinsic};
use crate::types::{Scalar, Type};

const INT4: Type = Type::Number(Scalar::Int, 4);
const UINT4: Type = Type::Number(Scalar::UInt, 4);

/// An intrinsic with the types of its result and parameters.
type Signature = (Intrinsic, Type, Vec<Type>);

fn opcode_type(ty: ValueType) -> Type {
    let scalar = match ty {
        ValueType::Uint => Scalar::UInt,
        ValueType::Int | ValueType::Mask => Scalar::Int,
        ValueType::Float => Scalar::Float,
        ValueType::Double => Scalar::Double,
    };
    Type::Number(scalar, 1)
}

fn work_item_input(name: &str, dimension: u8) -> Option<Input> {
    let first = match name {
        "local_id" => return Some(Input::LocalId(dimension)),
        "group_id" => return Some(Input::GroupId(dimension)),
        "local_size" => launch::LOCAL_SIZE,
        "num_groups" => launch::GROUP_COUNT,
        "global_size" => launch::GLOBAL_SIZE,
        "global_offset" => launch::GLOBAL_OFFSET,
        _ => return None,
    };
    Some(Input::Launch(first + u16::from(dimension)))
}

fn atomic_op(name: &str, is_signed: bool) -> Option<AtomicOp> {
    let suffix = if is_signed { "_int" } else { "_uint" };
    let matches = |op: &AtomicOp| op.mnemonic().trim_end_matches(suffix) == name;
    AtomicOp::ALL.iter().copied().find(matches)
}

impl Checker<'_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[ExpressionId],
        span: Span,
    ) -> Result<ExpressionId> {
        let (intrinsic, result, parameters) = (self.signature(name, arguments))
            .filter(|signature| signature.2.len() == arguments.len())
            .ok_or_else(|| Problem::new(span, format!("no intrinsic `{name}` fits this call")))?;
        let arguments = arguments.iter().zip(parameters);
        let arguments = arguments.map(|(&argument, ty)| self.convert_implicitly(argument, ty));
        let kind = ExpressionKind::Intrinsic(intrinsic, arguments.collect::<Result<_>>()?);
        self.value(kind, result, span)
    }

    fn signature(&self, name: &str, arguments: &[ExpressionId]) -> Option<Signature> {
        if let Some(op) = AluOp::from_mnemonic(name) {
            let parameters = op.source_types().iter().copied().map(opcode_type).collect();
            return Some((Intrinsic::Alu(op), opcode_type(op.result_type()), parameters));
        }
        let ty = |at: usize| arguments.get(at).map(|&argument| self.ty(argument));
        let literal = |at: usize| self.tree.evaluate_integer(*arguments.get(at)?);
        if let Some(operation) = name.strip_prefix("atomic_") {
            let value = self.tree.types.pointee(ty(0)?)?.ty;
            let op = atomic_op(operation, value.element().is_signed())?;
            let parameters = [ty(0)?, value, value][..=op.data_words(false)].to_vec();
            return Some((Intrinsic::Atomic(op), value, parameters));
        }
        Some(match name {
            "work_dim" => {
                (Intrinsic::Input(Input::Launch(launch::WORK_DIMENSIONS)), Type::UINT, Vec::new())
            }
            "barrier" => (Intrinsic::Barrier, Type::Void, vec![Type::UINT]),
            "fence" => (Intrinsic::Fence, Type::Void, vec![Type::UINT]),
            "image_sample" => (Intrinsic::ReadImage, UINT4, vec![ty(0)?, Type::Sampler, ty(2)?]),
            "image_load" => (Intrinsic::ReadImage, UINT4, vec![ty(0)?, INT4]),
            "image_store" => (Intrinsic::WriteImage, Type::Void, vec![ty(0)?, INT4, UINT4]),
            "image_info" => {
                use launch::image::*;
                let words = [WIDTH, HEIGHT, DEPTH, ARRAY_SIZE, CHANNEL_TYPE, CHANNEL_ORDER];
                let word = *words.get(literal(1)? as usize)?;
                (Intrinsic::ImageWord(word), Type::UINT, vec![ty(0)?, Type::UINT])
            }
            _ => {
                let input =
                    work_item_input(name, literal(0).filter(|d| (0..3).contains(d))? as u8)?;
                (Intrinsic::Input(input), Type::UINT, vec![Type::UINT])
            }
        })
    }
}
