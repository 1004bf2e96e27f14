//! Conversions, implicit and explicit (C99 6.3, OpenCL 1.2 6.2).

use super::Checker;
use super::literal::no_half_arithmetic;
use crate::context::{Problem, Result, fail};
use crate::evaluate::convert_lane;
use crate::source::Span;
use crate::tree::{ExpressionId, ExpressionKind};
use crate::types::{AddressSpace, Qualified, Scalar, Type};

/// What the integer promotions make of a scalar.
pub(super) fn promoted(scalar: Scalar) -> Scalar {
    scalar.max(Scalar::Int)
}

impl Checker<'_> {
    /// The expression as an operand: an array becomes a pointer to its first element.
    pub fn operand(&mut self, id: ExpressionId) -> Result<ExpressionId> {
        let (object, span) = (self.tree[id].object, self.span(id));
        match object.ty {
            Type::Number(Scalar::Half, _) => Err(no_half_arithmetic(span)),
            Type::Record(_) => self.layout(object.ty, span).map(|_| id),
            ty => match self.tree.types.array(ty) {
                Some((element, _)) => self.pointer_into(id, object.part(element), span),
                None => Ok(id),
            },
        }
    }

    /// Converts without asking whether the language allows it.
    pub(super) fn convert(&mut self, id: ExpressionId, to: Type) -> Result<ExpressionId> {
        let (from, span) = (self.ty(id), self.span(id));
        match self.tree[id].kind {
            _ if from == to => Ok(id),
            ExpressionKind::Constant(lane) if to.lanes().1 == 1 => {
                let lane = convert_lane(lane, from.element(), to.element());
                self.value(ExpressionKind::Constant(lane), to, span)
            }
            _ => self.value(ExpressionKind::Convert(id), to, span),
        }
    }

    pub(super) fn promote(&mut self, id: ExpressionId) -> Result<ExpressionId> {
        match self.ty(id) {
            Type::Number(scalar, 1) => self.convert(id, Type::Number(promoted(scalar), 1)),
            _ => Ok(id),
        }
    }

    /// Whether it is `0` or `(void *)0`, which suit a pointer to any address space.
    pub(super) fn is_null(&self, id: ExpressionId) -> bool {
        let pointee = self.tree.types.pointee(self.ty(id));
        match (pointee, &self.tree[id].kind) {
            (Some(pointee), ExpressionKind::Constant(0)) => {
                pointee.ty == Type::Void && pointee.space() == AddressSpace::Private
            }
            _ => self.tree.evaluate_integer(id) == Some(0),
        }
    }

    /// Converts as an assignment does.
    pub fn convert_implicitly(&mut self, id: ExpressionId, to: Type) -> Result<ExpressionId> {
        let id = self.operand(id)?;
        let (from, span) = (self.ty(id), self.span(id));
        let doubt = match (from, to) {
            _ if from == to && to != Type::Void => None,
            // Tables of halves are initialised from constants, which needs no arithmetic.
            (_, Type::Number(Scalar::Half, _)) if self.tree.evaluate(id).is_none() => {
                return Err(no_half_arithmetic(span));
            }
            (Type::Number(_, 1), Type::Number(..)) | (Type::Pointer(_), Type::BOOL) => None,
            (Type::Number(..), Type::Number(..)) if differ_in_sign_only(from, to) => {
                Some("changes the signedness of a vector")
            }
            (_, Type::Pointer(_) | Type::Event) if self.is_null(id) => None,
            (Type::Pointer(_), Type::Pointer(_)) => self.pointer_doubt(from, to, span)?,
            (_, Type::Sampler) if from.is_integer() => None,
            (_, Type::Pointer(_)) if from.is_integer() => Some("makes a pointer from an integer"),
            (Type::Pointer(_), _) if to.is_integer() => Some("makes an integer from a pointer"),
            _ => return Err(self.mismatch(from, to, span)),
        };
        if let Some(doubt) = doubt {
            let (from, to) = (self.type_name(from), self.type_name(to));
            self.warn(span, format!("converting `{from}` to `{to}` {doubt}"));
        }
        self.convert(id, to)
    }

    pub(super) fn mismatch(&self, from: Type, to: Type, span: Span) -> Problem {
        let (from_name, to_name) = (self.type_name(from), self.type_name(to));
        let problem = Problem::new(span, format!("cannot convert `{from_name}` to `{to_name}`"));
        match (from, to) {
            (Type::Number(_, a), Type::Number(_, b)) if a == b => {
                problem.help(format!("use `convert_{to_name}`, or `as_{to_name}` to keep the bits"))
            }
            (Type::Pointer(_), Type::Pointer(_)) => {
                problem.help("a pointer cannot move from one address space to another")
            }
            _ => problem,
        }
    }

    /// What both pointers point to, which must be in one address space.
    pub(super) fn pointees(&self, from: Type, to: Type, span: Span) -> Result<[Qualified; 2]> {
        match [from, to].map(|ty| self.tree.types.pointee(ty)) {
            [Some(a), Some(b)] if a.space == b.space => Ok([a, b]),
            _ => Err(self.mismatch(from, to, span)),
        }
    }

    fn pointer_doubt(&self, from: Type, to: Type, span: Span) -> Result<Option<&'static str>> {
        let [from, to] = self.pointees(from, to, span)?;
        let is_writable = !to.is_const && to.space() != AddressSpace::Constant;
        Ok(if from.ty != Type::Void && to.ty != Type::Void && !self.is_same_type(from.ty, to.ty) {
            Some("changes the type pointed to")
        } else if (from.is_const && is_writable) || (from.is_volatile && !to.is_volatile) {
            Some("drops a qualifier")
        } else {
            None
        })
    }

    /// Whether two types are compatible: equal, but for an array's length being left out.
    pub(super) fn is_same_type(&self, a: Type, b: Type) -> bool {
        match [a, b].map(|ty| self.tree.types.array(ty)) {
            [Some((a, m)), Some((b, n))] => a == b && (m == n || m.is_none() || n.is_none()),
            _ => a == b,
        }
    }

    pub fn cast(&mut self, to: Type, id: ExpressionId, span: Span) -> Result<ExpressionId> {
        let mut id = if to == Type::Void { id } else { self.operand(id)? };
        let from = self.ty(id);
        match (from, to) {
            (_, Type::Void) => {}
            // OpenCL 1.2, 6.2.2: in a vector of integers, true is all ones.
            (Type::BOOL, Type::Number(element, 2..)) if element.is_integer() => {
                let one = self.convert(id, Type::INT)?;
                id = self.value(ExpressionKind::Negate(one), Type::INT, span)?;
            }
            (Type::Pointer(_), Type::Pointer(_)) if !self.is_null(id) => {
                self.pointees(from, to, span)?;
            }
            (Type::Pointer(_), _) if to.is_integer() => {}
            (_, Type::Pointer(_)) if from.is_integer() => {}
            (Type::Number(..), Type::Number(..)) if differ_in_sign_only(from, to) => {}
            _ => id = self.convert_implicitly(id, to)?,
        }
        let result = match self.convert(id, to)? {
            same if self.tree[same].is_lvalue => {
                self.value(ExpressionKind::Convert(same), to, span)?
            }
            converted => converted,
        };
        self.tree.expressions[result].span = span;
        Ok(result)
    }

    /// `as_type`.
    pub fn reinterpret(&mut self, to: Type, id: ExpressionId, span: Span) -> Result<ExpressionId> {
        let id = self.operand(id)?;
        let from = self.ty(id);
        self.require_type(to, span)?;
        let has_bits = |ty| matches!(ty, Type::Number(..) | Type::Pointer(_)) && ty != Type::BOOL;
        let is_handle = self.is_library && from == Type::Sampler;
        let [from_size, to_size] = [from, to].map(|ty| self.tree.types.size(ty));
        if !(has_bits(from) || is_handle) || !has_bits(to) || from_size != to_size {
            let (from, to) = (self.type_name(from), self.type_name(to));
            fail!(span, "cannot reinterpret `{from}` ({from_size} bytes) as `{to}` ({to_size})");
        }
        self.value(ExpressionKind::Reinterpret(id), to, span)
    }

    /// The operand of an `if`, a loop or a scalar `?:`.
    pub fn condition(&mut self, id: ExpressionId) -> Result<ExpressionId> {
        let id = self.operand(id)?;
        let ty = self.ty(id);
        if ty.is_scalar() {
            return Ok(id);
        }
        let message = format!("a condition must be a scalar, not `{}`", self.type_name(ty));
        let problem = Problem::new(self.span(id), message);
        Err(if ty.is_vector() { problem.help("use `any` or `all`") } else { problem })
    }
}

/// The vectors that vendors' compilers let mix, and whose bits convert unchanged.
pub(super) fn differ_in_sign_only(a: Type, b: Type) -> bool {
    let ((a, m), (b, n)) = (a.lanes(), b.lanes());
    m == n && m > 1 && a.is_integer() && b.is_integer() && a.signed() == b.signed()
}
