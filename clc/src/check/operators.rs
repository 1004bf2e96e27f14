//! The arithmetic, logical and assignment operators (C99 6.5, OpenCL 1.2 6.3).

use super::Checker;
use super::conversion::{differ_in_sign_only, promoted};
use crate::context::{Problem, Result, fail};
use crate::lex::Punctuator;
use crate::operator::BinaryOperator;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{ExpressionId, ExpressionKind};
use crate::types::{Qualified, Scalar, Type};

/// The type of a comparison between two values of type `ty`.
fn truth_type(ty: Type) -> Type {
    match ty {
        Type::Number(scalar, lanes @ 2..) => Type::Number(scalar.signed(), lanes),
        _ => Type::INT,
    }
}

/// The usual arithmetic conversions. OpenCL refuses a scalar of higher rank than a vector's
/// elements, but vendors took `float4 * 2.0` and `uchar4 + 1`.
fn common_type(left: Type, right: Type) -> Option<Type> {
    let (Type::Number(a, m), Type::Number(b, n)) = (left, right) else { return None };
    match (m, n) {
        (1, 1) => Some(Type::Number(promoted(a.max(b)), 1)),
        (_, 1) => (a.is_float() || b.is_integer()).then_some(left),
        (1, _) => common_type(right, left),
        _ => (left == right || differ_in_sign_only(left, right)).then(|| Type::Number(a.max(b), m)),
    }
}

impl Checker<'_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(
        &mut self,
        sign: Punctuator,
        id: ExpressionId,
        span: Span,
    ) -> Result<ExpressionId> {
        let id = self.operand(id)?;
        let id = self.promote(id)?;
        let ty = self.ty(id);
        let kind = match (sign, ty) {
            (Punctuator::Not, Type::Number(..) | Type::Pointer(_)) => {
                return self.compare_with_zero(BinaryOperator::Equal, id, span);
            }
            (Punctuator::Plus, Type::Number(..)) => ExpressionKind::Convert(id),
            (Punctuator::Minus, Type::Number(..)) => ExpressionKind::Negate(id),
            (Punctuator::Tilde, Type::Number(scalar, _)) if scalar.is_integer() => {
                ExpressionKind::Complement(id)
            }
            _ => fail!(span, "cannot apply `{}` to `{}`", sign.spelling(), self.type_name(ty)),
        };
        self.value(kind, ty, span)
    }

    fn compare_with_zero(
        &mut self,
        operator: BinaryOperator,
        id: ExpressionId,
        span: Span,
    ) -> Result<ExpressionId> {
        let zero = self.integer(0, Scalar::Int, span)?;
        self.binary(operator, id, zero, span)
    }

    /// `span` is the operator's, or the whole expression's if it has none of its own.
    pub fn binary(
        &mut self,
        operator: BinaryOperator,
        left: ExpressionId,
        right: ExpressionId,
        span: Span,
    ) -> Result<ExpressionId> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        let (a, b) = (self.ty(left), self.ty(right));
        let whole = self.join(self.span(left), span, self.span(right));
        let result = if operator.is_logical() && a.is_scalar() && b.is_scalar() {
            Some(self.value(ExpressionKind::Binary(operator, left, right), Type::INT, whole)?)
        } else if a.is_pointer() || b.is_pointer() {
            self.on_pointers(operator, left, right, whole)?
        } else {
            self.on_numbers(operator, left, right, whole)?
        };
        result.ok_or_else(|| {
            let (sign, a, b) = (operator.spelling(), self.type_name(a), self.type_name(b));
            Problem::new(span, format!("cannot apply `{sign}` to `{a}` and `{b}`"))
        })
    }

    /// The span of a whole expression, or of its operator if macros have scattered it.
    fn join(&self, left: Span, operator: Span, right: Span) -> Span {
        let is_together = left.expansion == operator.expansion && left.start <= operator.start;
        (if is_together { left.to(operator) } else { operator }).to(right)
    }

    fn on_numbers(
        &mut self,
        operator: BinaryOperator,
        left: ExpressionId,
        right: ExpressionId,
        span: Span,
    ) -> Result<Option<ExpressionId>> {
        let (a, b) = (self.ty(left), self.ty(right));
        let common = match (a, b) {
            _ if operator.takes_only_integers() && a.element().max(b.element()).is_float() => None,
            (Type::Number(scalar, 1), Type::Number(_, 1)) if operator.is_shift() => {
                Some(Type::Number(promoted(scalar), 1))
            }
            (Type::Number(_, m), Type::Number(_, n)) if operator.is_shift() => {
                (n == 1 || n == m).then_some(a)
            }
            _ => common_type(a, b),
        };
        let Some(common) = common else { return Ok(None) };
        if operator.is_logical() {
            return self.lane_by_lane_logic(operator, [left, right], common, span).map(Some);
        }
        let (left, right) = (self.convert(left, common)?, self.convert(right, common)?);
        let divides = matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder);
        if divides
            && common.is_integer()
            && matches!(self.tree[right].kind, ExpressionKind::Constant(0))
        {
            self.warn(span, "this divides by zero");
        }
        let ty = if operator.is_comparison() { truth_type(common) } else { common };
        self.value(ExpressionKind::Binary(operator, left, right), ty, span).map(Some)
    }

    /// On vectors, `&&` and `||` evaluate both sides.
    fn lane_by_lane_logic(
        &mut self,
        operator: BinaryOperator,
        mut operands: [ExpressionId; 2],
        common: Type,
        span: Span,
    ) -> Result<ExpressionId> {
        for operand in &mut operands {
            let vector = self.convert(*operand, common)?;
            *operand = self.compare_with_zero(BinaryOperator::NotEqual, vector, span)?;
        }
        let is_and = operator == BinaryOperator::LogicalAnd;
        let bitwise = if is_and { BinaryOperator::And } else { BinaryOperator::Or };
        self.binary(bitwise, operands[0], operands[1], span)
    }

    fn on_pointers(
        &mut self,
        operator: BinaryOperator,
        left: ExpressionId,
        right: ExpressionId,
        span: Span,
    ) -> Result<Option<ExpressionId>> {
        use BinaryOperator::{Add, Subtract};
        let (a, b) = (self.ty(left), self.ty(right));
        Ok(Some(match operator {
            Add | Subtract if b.is_integer() => self.step(operator, left, right, span)?,
            Add if a.is_integer() => self.step(operator, right, left, span)?,
            Subtract if a.is_pointer() && b.is_pointer() => self.distance(left, right, span)?,
            _ if operator.is_comparison() && a.is_scalar() && b.is_scalar() => {
                let common = self.common_pointer(left, right, span)?;
                let (left, right) = (self.convert(left, common)?, self.convert(right, common)?);
                self.value(ExpressionKind::Binary(operator, left, right), Type::INT, span)?
            }
            _ => return Ok(None),
        }))
    }

    /// The size of what a pointer points to.
    fn stride(&self, pointer: ExpressionId) -> Result<u32> {
        match self.tree.types.pointee(self.ty(pointer)).map(|pointee| pointee.ty) {
            Some(Type::Void) | None => Ok(1),
            Some(ty) => Ok(self.layout(ty, self.span(pointer))?.bytes),
        }
    }

    fn step(
        &mut self,
        operator: BinaryOperator,
        pointer: ExpressionId,
        count: ExpressionId,
        span: Span,
    ) -> Result<ExpressionId> {
        let stride = self.integer(self.stride(pointer)?.into(), Scalar::UInt, span)?;
        let count = self.convert(count, Type::UINT)?;
        let bytes = ExpressionKind::Binary(BinaryOperator::Multiply, count, stride);
        let bytes = self.value(bytes, Type::UINT, span)?;
        self.value(ExpressionKind::Binary(operator, pointer, bytes), self.ty(pointer), span)
    }

    fn distance(
        &mut self,
        to: ExpressionId,
        from: ExpressionId,
        span: Span,
    ) -> Result<ExpressionId> {
        self.pointees(self.ty(from), self.ty(to), span)?;
        let stride = self.stride(to)?;
        if stride != self.stride(from)? {
            fail!(span, "cannot subtract pointers to different types");
        }
        let (to, from) = (self.convert(to, Type::INT)?, self.convert(from, Type::INT)?);
        let bytes = self.binary(BinaryOperator::Subtract, to, from, span)?;
        let (operator, amount) = match stride.is_power_of_two() {
            true => (BinaryOperator::ShiftRight, stride.ilog2()),
            false => (BinaryOperator::Divide, stride),
        };
        let amount = self.integer(amount.into(), Scalar::Int, span)?;
        self.binary(operator, bytes, amount, span)
    }

    /// The type in which two operands, one at least a pointer, are compared or chosen between.
    fn common_pointer(&mut self, x: ExpressionId, y: ExpressionId, span: Span) -> Result<Type> {
        let (a, b) = (self.ty(x), self.ty(y));
        if a.is_pointer() && (self.is_null(y) || !b.is_pointer()) {
            return self.convert_implicitly(y, a).map(|_| a);
        }
        if self.is_null(x) || !a.is_pointer() {
            return self.convert_implicitly(x, b).map(|_| b);
        }
        let [a, b] = self.pointees(a, b, span)?;
        Ok(self.tree.types.pointer_to(Qualified {
            ty: if self.is_same_type(a.ty, b.ty) { a.ty } else { Type::Void },
            is_const: a.is_const || b.is_const,
            is_volatile: a.is_volatile || b.is_volatile,
            alignment: a.alignment.into_iter().chain(b.alignment).min(),
            ..a
        }))
    }

    /// `condition ? yes : no`. GNU C lets `yes` be left out, to mean the condition itself.
    pub fn conditional(
        &mut self,
        condition: ExpressionId,
        yes: Option<ExpressionId>,
        no: ExpressionId,
    ) -> Result<ExpressionId> {
        let span = self.span(condition).to(self.span(no));
        let mut condition = self.operand(condition)?;
        let yes = match yes {
            Some(yes) => self.operand(yes)?,
            None => {
                let object = self.ty(condition).into();
                let saved =
                    ExpressionKind::Variable(self.new_variable(Symbol::EMPTY, object, span));
                let saved = self.add(saved, object, true, span)?;
                condition = self.assign(saved, condition, span)?;
                saved
            }
        };
        let no = self.operand(no)?;
        let ty = match self.ty(condition) {
            Type::Number(scalar, lanes @ 2..) if scalar.is_integer() => {
                let ty = self.common_choice(yes, no, span)?;
                if !matches!(ty, Type::Number(_, count) if count == 1 || count == lanes) {
                    fail!(
                        span,
                        "a condition with {lanes} components cannot choose a `{}`",
                        self.type_name(ty)
                    );
                }
                // Scalars of one type are not promoted: they stay as wide as the condition's lanes.
                let ty = if self.ty(yes) == self.ty(no) { self.ty(yes) } else { ty };
                Type::Number(ty.element().max(Scalar::Char), lanes)
            }
            _ => {
                self.condition(condition)?;
                self.common_choice(yes, no, span)?
            }
        };
        let (yes, no) = (self.convert(yes, ty)?, self.convert(no, ty)?);
        self.value(ExpressionKind::Conditional(condition, yes, no), ty, span)
    }

    fn common_choice(&mut self, yes: ExpressionId, no: ExpressionId, span: Span) -> Result<Type> {
        let (a, b) = (self.ty(yes), self.ty(no));
        match common_type(a, b) {
            Some(ty) => Ok(ty),
            None if a == Type::Void || b == Type::Void => Ok(Type::Void),
            None if a == b => Ok(a),
            None if a.is_pointer() || b.is_pointer() => self.common_pointer(yes, no, span),
            None => {
                let (a, b) = (self.type_name(a), self.type_name(b));
                fail!(span, "`?:` cannot choose between `{a}` and `{b}`")
            }
        }
    }

    pub fn comma(&mut self, first: ExpressionId, second: ExpressionId) -> Result<ExpressionId> {
        let second = self.operand(second)?;
        let span = self.span(first).to(self.span(second));
        self.value(ExpressionKind::Comma(first, second), self.ty(second), span)
    }

    pub fn assign(
        &mut self,
        target: ExpressionId,
        value: ExpressionId,
        sign: Span,
    ) -> Result<ExpressionId> {
        self.mark_assigned(target)?;
        self.operand(target)?;
        let span = self.join(self.span(target), sign, self.span(value));
        let value = self.convert_implicitly(value, self.ty(target))?;
        self.value(ExpressionKind::Assign(target, value), self.ty(target), span)
    }

    /// `target op= operand`, or without an operand `++` or `--`.
    pub fn update(
        &mut self,
        operator: BinaryOperator,
        target: ExpressionId,
        operand: Option<ExpressionId>,
        yields_old: bool,
        sign: Span,
    ) -> Result<ExpressionId> {
        self.mark_assigned(target)?;
        let operand = match operand {
            Some(operand) => self.operand(operand)?,
            None => self.integer(1, Scalar::Int, sign)?,
        };
        let (ty, target_span) = (self.ty(target), self.span(target));
        let old = self.value(ExpressionKind::OldValue, ty, target_span)?;
        let held = self.value(ExpressionKind::Operand, self.ty(operand), self.span(operand))?;
        let result = self.binary(operator, old, held, sign)?;
        let result = self.convert_implicitly(result, ty)?;
        let span = self.join(target_span, sign, self.span(operand));
        self.value(ExpressionKind::Update { target, operand, result, yields_old }, ty, span)
    }
}
