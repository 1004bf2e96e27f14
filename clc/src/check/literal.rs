//! Literals: numbers, characters, strings and vectors.

use super::Checker;
use crate::context::{Problem, Result, fail};
use crate::evaluate::{float_lane, integer_lane};
use crate::lex::literal::{self, Number};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{Data, ExpressionId, ExpressionKind};
use crate::types::{AddressSpace, Qualified, Scalar, Type};

impl Checker<'_> {
    pub fn integer(&mut self, value: i128, scalar: Scalar, span: Span) -> Result<ExpressionId> {
        let lane = integer_lane(value, scalar);
        self.value(ExpressionKind::Constant(lane), Type::Number(scalar, 1), span)
    }

    pub fn number(&mut self, text: Symbol, span: Span) -> Result<ExpressionId> {
        let text = self.text(text);
        let (digits, written) = match literal::number(text).map_err(|f| Problem::new(span, f))? {
            Number::Integer(value, scalar) => return self.integer(value.into(), scalar, span),
            Number::Float(_, Scalar::Half) => return Err(no_half_arithmetic(span)),
            Number::Float(digits, scalar) => (digits, scalar),
        };
        let has_suffix = digits.len() < text.len();
        let is_narrowed = !self.dialect.target.fp64
            || (self.dialect.math.single_precision_constant && !has_suffix);
        let scalar = if is_narrowed { Scalar::Float } else { written };
        let Some(value) = literal::float_value(digits, scalar) else {
            fail!(span, "`{text:.40}` is not a valid floating-point number");
        };
        if value.is_infinite() {
            self.warn(span, format!("this number is too large for `{}`", scalar.name()));
        }
        let lane = float_lane(value, scalar);
        self.value(ExpressionKind::Constant(lane), Type::Number(scalar, 1), span)
    }

    pub fn character(&mut self, text: Symbol, span: Span) -> Result<ExpressionId> {
        let value = literal::character(self.text(text)).map_err(|f| Problem::new(span, f))?;
        self.integer(value.into(), Scalar::Int, span)
    }

    /// A string literal with these bytes and a terminator.
    pub fn string(&mut self, mut bytes: Vec<u8>, span: Span) -> Result<ExpressionId> {
        bytes.push(0);
        let ty = self.array_type(Type::CHAR, Some(bytes.len() as i128), span)?;
        let object = Qualified { space: Some(AddressSpace::Constant), ..ty.into() };
        self.reserve_constant(bytes.len(), span)?;
        let variable = self.new_variable(Symbol::EMPTY, object, span);
        self.tree.variables[variable].data = Some(Data { bytes, ..Data::default() });
        self.add(ExpressionKind::Variable(variable), object, true, span)
    }

    /// `(type)(parts)`, with more than one part.
    pub fn vector(&mut self, ty: Type, parts: &[ExpressionId], span: Span) -> Result<ExpressionId> {
        let (element, wanted) = ty.lanes();
        let mut converted = Vec::with_capacity(parts.len());
        let mut found = 0;
        for &part in parts {
            let lanes = if self.ty(part).is_vector() { self.ty(part).lanes().1 } else { 1 };
            converted.push(self.convert_implicitly(part, Type::Number(element, lanes))?);
            found += usize::from(lanes);
        }
        if found != usize::from(wanted) {
            fail!(span, "a `{}` needs {wanted} components, not {found}", self.type_name(ty));
        }
        self.value(ExpressionKind::Vector(converted), ty, span)
    }
}

pub(super) fn no_half_arithmetic(span: Span) -> Problem {
    Problem::new(span, "`half` values need cl_khr_fp16, which this device does not have")
        .help("keep them in memory, and use `vload_half` and `vstore_half`")
}
