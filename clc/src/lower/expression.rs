//! Expressions. Each method lowers its operands first and then takes its own position.

use sim_isa::AluOp;
use smallvec::smallvec;

use super::Lowerer;
use crate::ir::{Pointer, Value, Values};
use crate::operator::BinaryOperator;
use crate::tree::{ExpressionId, ExpressionKind, Intrinsic};
use crate::types::{AddressSpace, Scalar, Type};

/// The most operators that are worth running for nothing to save a branch.
const SPECULATION_BUDGET: u32 = 48;

/// The words of each lane of a value.
pub(super) fn lanes(words: &[Value], scalar: Scalar) -> std::slice::Chunks<'_, Value> {
    words.chunks(Type::Number(scalar, 1).words())
}

impl Lowerer<'_> {
    /// Nothing computed so far may be fused with what follows.
    pub(super) fn end_expression(&mut self) {
        self.first_temporary = self.builder.function().value_count();
    }

    /// Lowers an expression for its effects.
    pub(super) fn discard(&mut self, id: ExpressionId) {
        if self.tree[id].ty().is_aggregate() {
            self.aggregate(id);
        } else {
            self.value(id);
        }
    }

    /// The words of an expression that is no aggregate.
    pub(super) fn value(&mut self, id: ExpressionId) -> Values {
        use ExpressionKind::*;
        let expression = &self.tree[id];
        let ty = expression.ty();
        match expression.kind {
            _ if self.is_too_large() => smallvec![self.builder.undefined(); ty.words()],
            Constant(lane) => self.lane_constant(lane, ty.element()),
            Variable(_) | Initialized(..) | Dereference(_) | Member(..) | Swizzle(..)
            | Component(..) => self.read_object(id),
            AddressOf(object) => smallvec![self.address_of(object)],
            Convert(operand) if ty == Type::Void => {
                self.discard(operand);
                Values::new()
            }
            Convert(operand) if ty == Type::BOOL => self.truth_as_integer(operand),
            Convert(operand) | Reinterpret(operand) | Negate(operand) | Complement(operand) => {
                self.unary(id, operand)
            }
            Vector(ref parts) => parts.iter().flat_map(|&part| self.value(part)).collect(),
            Binary(operator, ..) if is_truth(operator) && !ty.is_vector() => {
                self.truth_as_integer(id)
            }
            Binary(operator, left, right) => self.binary(id, operator, left, right),
            Conditional(condition, yes, no) => self.conditional(id, condition, yes, no),
            Comma(first, second) => {
                self.discard(first);
                self.value(second)
            }
            Assign(..) | Update { .. } => self.assignment(id),
            OldValue => self.update[0].clone(),
            Operand => self.update[1].clone(),
            Call(function, ref arguments) => self.call(id, function, arguments, None),
            Intrinsic(intrinsic, ref arguments) => self.intrinsic(intrinsic, arguments),
            Printf(ref format, ref arguments) => self.printf(id, format, arguments),
            Statements(ref statements, last) => {
                self.statements(statements);
                last.map(|last| self.value(last)).unwrap_or_default()
            }
        }
    }

    /// Where the value of a struct, union or array is.
    pub(super) fn aggregate(&mut self, id: ExpressionId) -> Pointer {
        let expression = &self.tree[id];
        let ty = expression.ty();
        match expression.kind {
            ExpressionKind::Convert(operand) => self.aggregate(operand),
            ExpressionKind::Comma(first, second) => {
                self.discard(first);
                self.aggregate(second)
            }
            ExpressionKind::Statements(ref statements, Some(last)) => {
                self.statements(statements);
                self.aggregate(last)
            }
            ExpressionKind::Assign(target, value) => {
                let (from, to) = (self.aggregate(value), self.aggregate(target));
                self.locate(expression.span);
                self.copy(to, from, ty);
                to
            }
            ExpressionKind::Call(function, ref arguments) => {
                let result = self.temporary(ty.into());
                self.call(id, function, arguments, Some(result));
                result
            }
            ExpressionKind::Conditional(condition, yes, no) => {
                let (result, truth) = (self.temporary(ty.into()), self.truth(condition));
                self.either(truth, |this, holds| {
                    let chosen = this.aggregate(if holds { yes } else { no });
                    this.copy(result, chosen, ty);
                    Values::new()
                });
                result
            }
            _ => self.object_in_memory(id),
        }
    }

    fn unary(&mut self, id: ExpressionId, operand: ExpressionId) -> Values {
        let words = self.value(operand);
        let (expression, from) = (&self.tree[id], self.tree[operand].ty());
        let (to, scalar) = (expression.ty(), from.element());
        self.locate(expression.span);
        let mut result = Values::new();
        for lane in lanes(&words, scalar) {
            result.extend(match expression.kind {
                ExpressionKind::Reinterpret(_) => return self.reinterpret(&words, from, to),
                ExpressionKind::Negate(_) => self.negate(lane, scalar),
                ExpressionKind::Complement(_) => self.complement(lane, scalar),
                _ => self.convert(lane, scalar, to.element()),
            });
        }
        result.iter().copied().cycle().take(to.words()).collect()
    }

    fn binary(
        &mut self,
        id: ExpressionId,
        operator: BinaryOperator,
        left: ExpressionId,
        right: ExpressionId,
    ) -> Values {
        let (a, b, scalar) = (self.value(left), self.value(right), self.tree[left].ty().element());
        self.locate(self.tree[id].span);
        let mut result = Values::new();
        for (a, b) in lanes(&a, scalar).zip(lanes(&b, scalar)) {
            if operator.is_comparison() {
                let mask = self.compare(operator, a, b, scalar);
                result.extend(std::iter::repeat_n(mask, a.len()));
            } else {
                result.extend(self.arithmetic(operator, a, b, scalar));
            }
        }
        result
    }

    /// All ones where a scalar is true, and zero where it is false.
    pub(super) fn truth(&mut self, id: ExpressionId) -> Value {
        let expression = &self.tree[id];
        match expression.kind {
            ExpressionKind::Binary(operator, left, right) if operator.is_comparison() => {
                self.binary(id, operator, left, right)[0]
            }
            ExpressionKind::Binary(operator, left, right) if operator.is_logical() => {
                self.logical(id, operator == BinaryOperator::LogicalAnd, left, right)
            }
            _ => {
                let (words, scalar) = (self.value(id), expression.ty().element());
                self.locate(expression.span);
                let zero = self.lane_constant(0, scalar);
                self.compare(BinaryOperator::NotEqual, &words, &zero, scalar)
            }
        }
    }

    fn truth_as_integer(&mut self, id: ExpressionId) -> Values {
        let truth = self.truth(id);
        smallvec![self.builder.alu_immediate(AluOp::And, truth, 1)]
    }

    fn logical(
        &mut self,
        id: ExpressionId,
        is_and: bool,
        left: ExpressionId,
        right: ExpressionId,
    ) -> Value {
        let first = self.truth(left);
        if self.is_harmless(right, &mut { SPECULATION_BUDGET }) {
            let second = self.truth(right);
            self.locate(self.tree[id].span);
            return self.builder.alu(if is_and { AluOp::And } else { AluOp::Or }, &[first, second]);
        }
        let decided = self.builder.constant(if is_and { 0 } else { !0 });
        self.either(first, |this, holds| {
            smallvec![if holds == is_and { this.truth(right) } else { decided }]
        })[0]
    }

    fn conditional(
        &mut self,
        id: ExpressionId,
        condition: ExpressionId,
        yes: ExpressionId,
        no: ExpressionId,
    ) -> Values {
        let (condition_type, scalar) = (self.tree[condition].ty(), self.tree[id].ty().element());
        let truths: Values = if condition_type.is_vector() {
            let words = self.value(condition);
            lanes(&words, condition_type.element())
                .map(|lane| self.top_bit(lane, condition_type.element()))
                .collect()
        } else {
            let truth = self.truth(condition);
            let mut budget = SPECULATION_BUDGET;
            if !(self.is_harmless(yes, &mut budget) && self.is_harmless(no, &mut budget)) {
                return self.either(truth, |this, holds| this.value(if holds { yes } else { no }));
            }
            smallvec![truth; self.tree[id].ty().lanes().1.into()]
        };
        let (yes, no) = (self.value(yes), self.value(no));
        self.locate(self.tree[id].span);
        let words = truths
            .into_iter()
            .flat_map(|truth| std::iter::repeat_n(truth, Type::Number(scalar, 1).words()));
        words
            .zip(yes.into_iter().zip(no))
            .map(|(truth, (yes, no))| self.builder.select(truth, yes, no))
            .collect()
    }

    /// Lowers `arm` twice, for where `truth` holds and where not, and merges the words it gives.
    pub(super) fn either(
        &mut self,
        truth: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Values,
    ) -> Values {
        let [yes, no, join] = std::array::from_fn(|_| self.builder.new_block());
        self.builder.branch(truth, yes, no);
        let mut variables = Vec::new();
        for (block, holds) in [(yes, true), (no, false)] {
            self.builder.switch_to(block);
            let words = arm(self, holds);
            variables.resize_with(words.len(), || self.builder.new_variable());
            variables
                .iter()
                .zip(words)
                .for_each(|(&variable, word)| self.builder.write(variable, word));
            self.builder.jump(join);
        }
        self.builder.switch_to(join);
        variables.into_iter().map(|variable| self.builder.read(variable)).collect()
    }

    /// Whether an expression is cheap, touches no memory and changes nothing.
    fn is_harmless(&self, id: ExpressionId, budget: &mut u32) -> bool {
        use ExpressionKind::*;
        let expression = &self.tree[id];
        let is_free_of_effects = match expression.kind {
            Variable(variable) => {
                let variable = &self.tree.variables[variable];
                let is_private = variable.object.space() == AddressSpace::Private;
                variable.known.is_some() || (is_private && !variable.object.is_volatile)
            }
            Binary(operator, ..) => {
                !matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder)
            }
            Intrinsic(intrinsic, _) => {
                matches!(intrinsic, self::Intrinsic::Alu(_) | self::Intrinsic::Input(_))
            }
            Constant(_) | Swizzle(..) | Convert(_) | Reinterpret(_) | Vector(_) | Negate(_)
            | Complement(_) | Conditional(..) => true,
            _ => false,
        };
        *budget = budget.saturating_sub(1);
        is_free_of_effects
            && *budget > 0
            && !expression.ty().is_aggregate()
            && expression.kind.operands().iter().all(|&operand| self.is_harmless(operand, budget))
    }

    /// As in clang, the right side is evaluated before the left.
    fn assignment(&mut self, id: ExpressionId) -> Values {
        let expression = &self.tree[id];
        let operands = expression.kind.operands();
        let mut value = self.value(operands[1]);
        let place = self.place(operands[0]);
        let mut yielded = None;
        if let ExpressionKind::Update { target, result, yields_old, .. } = expression.kind {
            self.locate(self.tree[target].span);
            let old = self.read(&place);
            yielded = yields_old.then(|| old.clone());
            self.update = [old, value];
            value = self.value(result);
        }
        self.locate(expression.span);
        self.write(&place, &value);
        self.end_expression();
        yielded.unwrap_or(value)
    }
}

fn is_truth(operator: BinaryOperator) -> bool {
    operator.is_comparison() || operator.is_logical()
}
