//! Statements.

use sim_isa::AluOp;

use super::Lowerer;
use crate::ir::BlockId;
use crate::operator::BinaryOperator;
use crate::tree::{ExpressionId, LabelId, Loop, Statement, Switch};

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        self.end_expression();
        match statement {
            Statement::Block(statements) => self.statements(statements),
            Statement::Expression(expression) => self.discard(*expression),
            Statement::Initialize(variable, initializer) => self.initialize(*variable, initializer),
            Statement::If(branches, otherwise) => self.if_statement(branches, otherwise.as_deref()),
            Statement::Loop(repetition) => self.loop_statement(repetition),
            Statement::Switch(switch) => self.switch_statement(switch),
            Statement::Label(label) => {
                let block = self.block_of(*label);
                self.continue_in(block);
            }
            Statement::Goto(label, span) => {
                let block = self.block_of(*label);
                self.locate(*span);
                self.builder.jump(block);
            }
            Statement::Return(value, span) => {
                let words = value.map(|value| self.give_result(value)).unwrap_or_default();
                self.locate(*span);
                self.builder.return_values(&words);
            }
        }
    }

    fn block_of(&mut self, label: LabelId) -> BlockId {
        *self.labels.entry(label).or_insert_with(|| self.builder.new_block())
    }

    /// Goes on in a new block where `condition` holds, and to `otherwise` where it does not.
    fn go_on_if(&mut self, condition: ExpressionId, otherwise: BlockId) {
        let truth = self.truth(condition);
        let next = self.builder.new_block();
        self.builder.branch(truth, next, otherwise);
        self.builder.switch_to(next);
    }

    fn if_statement(&mut self, branches: &[(ExpressionId, Statement)], last: Option<&Statement>) {
        // Each `else if` joins on its own, so that the graph nests as the source does.
        let mut joins = Vec::with_capacity(branches.len());
        for (index, (condition, then)) in branches.iter().enumerate() {
            let join = self.builder.new_block();
            let has_else = last.is_some() || index + 1 < branches.len();
            let otherwise = if has_else { self.builder.new_block() } else { join };
            self.go_on_if(*condition, otherwise);
            self.statement(then);
            self.builder.jump(join);
            self.builder.switch_to(otherwise);
            joins.extend(has_else.then_some(join));
        }
        if let Some(last) = last {
            self.statement(last);
        }
        joins.into_iter().rev().for_each(|join| self.continue_in(join));
    }

    fn loop_statement(&mut self, repetition: &Loop) {
        let Loop { condition, tests_first, ref body, step, next, exit, unroll, span } = *repetition;
        let (header, next, exit) =
            (self.builder.new_block(), self.block_of(next), self.block_of(exit));
        self.builder.set_unroll(header, unroll);
        self.locate(span);
        self.continue_in(header);
        if let Some(condition) = condition.filter(|_| tests_first) {
            self.go_on_if(condition, exit);
        }
        self.statement(body);
        self.continue_in(next);
        if let Some(step) = step {
            self.discard(step);
        }
        if let Some(condition) = condition.filter(|_| !tests_first) {
            self.go_on_if(condition, exit);
        }
        self.locate(span);
        self.builder.jump(header);
        self.builder.switch_to(exit);
    }

    fn switch_statement(&mut self, switch: &Switch) {
        let (selector, scalar) =
            (self.value(switch.selector), self.tree[switch.selector].ty().element());
        self.locate(self.tree[switch.selector].span);
        let mut plain = Vec::new();
        for case in &switch.cases {
            let block = self.block_of(case.label);
            if case.first == case.last && selector.len() == 1 {
                plain.push((case.first as u32, block));
                continue;
            }
            let [first, last] =
                [case.first, case.last].map(|end| self.lane_constant(end as u64, scalar));
            let above = self.compare(BinaryOperator::GreaterEqual, &selector, &first, scalar);
            let below = self.compare(BinaryOperator::LessEqual, &selector, &last, scalar);
            let (within, rest) =
                (self.builder.alu(AluOp::And, &[above, below]), self.builder.new_block());
            self.builder.branch(within, block, rest);
            self.builder.switch_to(rest);
        }
        let (otherwise, exit) = (self.block_of(switch.otherwise), self.block_of(switch.exit));
        self.builder.switch(selector[0], &plain, otherwise);
        self.statement(&switch.body);
        self.continue_in(exit);
    }
}
