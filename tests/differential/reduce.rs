//! Shrinks a failing kernel to one that a person can read.

use crate::syntax::{Expression, Kind, Program, Statement};

/// The smallest variant of `program` found that still `fails`.
pub fn reduce(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let mut has_shrunk = false;
        let mut skipped = 0;
        loop {
            let mut candidate = program.clone();
            let mut editor = Editor { to_skip: skipped };
            if !candidate.functions.iter_mut().rev().any(|it| editor.block(&mut it.body)) {
                break;
            }
            if fails(&candidate) {
                (program, has_shrunk) = (candidate, true);
            } else {
                skipped += 1;
            }
        }
        if !has_shrunk {
            return program;
        }
    }
}

/// Makes one of the possible edits. Each method says whether it has made it.
struct Editor {
    to_skip: usize,
}

impl Editor {
    fn is_due(&mut self) -> bool {
        let is_due = self.to_skip == 0;
        self.to_skip = self.to_skip.wrapping_sub(1);
        is_due
    }

    fn block(&mut self, statements: &mut Vec<Statement>) -> bool {
        for index in (0..statements.len()).rev() {
            if self.is_due() {
                statements.remove(index);
                return true;
            }
        }
        statements.iter_mut().any(|statement| {
            statement.blocks_mut().into_iter().any(|block| self.block(block))
                || statement.expressions_mut().into_iter().any(|it| self.expression(it))
        })
    }

    fn expression(&mut self, expression: &mut Expression) -> bool {
        if matches!(expression.kind, Kind::Literal(_)) {
            return false;
        }
        let one = if expression.of.is_float() { expression.of.round(1.0) } else { 1 };
        let same_type = expression.operands.iter().filter(|operand| operand.of == expression.of);
        let literal = Expression::literal(expression.of, one);
        let simpler = [&literal].into_iter().chain(same_type).find(|_| self.is_due()).cloned();
        if let Some(simpler) = simpler {
            *expression = simpler;
            return true;
        }
        match &mut expression.kind {
            Kind::Read(place, _) => place.indices_mut().any(|index| self.expression(index)),
            _ => expression.operands.iter_mut().any(|operand| self.expression(operand)),
        }
    }
}
