//! Function bodies: where jumps may go, and what may be returned.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Binding, Checker, Name, Parameter};
use crate::context::{Problem, Result, fail};
use crate::evaluate::{integer_lane, integer_value};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{
    Body, Case, ExpressionId, ExpressionKind, FunctionId, LabelId, Statement, Switch, VariableId,
};
use crate::types::Type;

/// What is known of the function being read.
pub(super) struct OpenFunction {
    pub id: FunctionId,
    parameters: Vec<(VariableId, String)>,
    label_count: usize,
    has_return: bool,
    named_labels: IndexMap<Symbol, NamedLabel, FxBuildHasher>,
    /// The loops and switches around the statement being read.
    enclosing: Vec<Enclosing>,
}

struct NamedLabel {
    id: LabelId,
    /// Its definition, or until then its first use.
    span: Span,
    is_defined: bool,
}

enum Enclosing {
    Loop { next: LabelId, exit: LabelId },
    Switch { selector: ExpressionId, cases: Vec<Case>, default: Option<LabelId>, exit: LabelId },
}

impl OpenFunction {
    fn new_label(&mut self) -> LabelId {
        self.label_count += 1;
        LabelId::new(self.label_count - 1)
    }

    fn named_label(&mut self, name: Name) -> &mut NamedLabel {
        let id = self.new_label();
        let unseen = NamedLabel { id, span: name.span, is_defined: false };
        self.named_labels.entry(name.symbol).or_insert(unseen)
    }
}

/// How far the checker had got, to go back to after an error.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    scopes: usize,
    enclosing: Option<usize>,
}

impl Checker<'_> {
    pub fn checkpoint(&self) -> Checkpoint {
        let enclosing = self.function.as_ref().map(|function| function.enclosing.len());
        Checkpoint { scopes: self.scopes.depth(), enclosing }
    }

    pub fn restore(&mut self, checkpoint: Checkpoint) {
        self.scopes.leave_to(checkpoint.scopes);
        match (checkpoint.enclosing, &mut self.function) {
            (Some(depth), Some(function)) => function.enclosing.truncate(depth),
            _ => self.function = None,
        }
    }

    pub fn is_in_function(&self) -> bool {
        self.function.is_some()
    }

    fn open_function(&mut self, span: Span) -> Result<&mut OpenFunction> {
        self.function.as_mut().ok_or_else(|| Problem::new(span, "this must be inside a function"))
    }

    /// Starts a body, with the parameters in scope.
    pub fn begin_body(&mut self, id: FunctionId, name: Name, list: Vec<Parameter>) -> Result<()> {
        if self.function.is_some() {
            fail!(name.span, "a function cannot be defined inside another: is a `}}` missing?");
        }
        if self.tree.functions[id].body.is_some() {
            return Err(self.conflict(name, "is defined twice", self.tree.functions[id].span));
        }
        if let result @ Type::Record(_) = self.tree.functions[id].result {
            self.layout(result, name.span)?;
        }
        self.tree.functions[id].span = name.span;
        self.scopes.enter();
        let mut parameters = Vec::with_capacity(list.len());
        for Parameter { name, object, type_name, span } in list {
            self.layout(object.ty, span)?;
            let variable =
                self.new_variable(name.map_or(Symbol::EMPTY, |n| n.symbol), object, span);
            name.map_or(Ok(()), |name| self.bind_new(name, Binding::Variable(variable)))?;
            parameters.push((variable, type_name));
        }
        let (named_labels, enclosing) = Default::default();
        self.function = Some(OpenFunction {
            id,
            parameters,
            label_count: 0,
            has_return: false,
            named_labels,
            enclosing,
        });
        Ok(())
    }

    pub fn end_body(&mut self, statements: Vec<Statement>, end: Span, may_contract: bool) {
        self.scopes.leave_to(0);
        let Some(OpenFunction { id, parameters, named_labels, has_return, .. }) =
            self.function.take()
        else {
            return;
        };
        let function = &self.tree.functions[id];
        if !has_return && function.result != Type::Void && !self.context.has_errors() {
            self.warn(
                end,
                format!("`{}` ends without returning a value", self.text(function.name)),
            );
        }
        for (&name, label) in &named_labels {
            if !label.is_defined && !self.scopes.doubtful.contains(&name) {
                let message = format!("cannot find the label `{}`", self.text(name));
                self.context.report(Problem::new(label.span, message));
            }
        }
        let (math, may_contract) = (self.dialect.math, may_contract && !self.is_library);
        self.tree.functions[id].body =
            Some(Body { parameters, statements, end, math, may_contract });
    }

    /// Opens a loop, and returns where `continue` and `break` go.
    pub fn begin_loop(&mut self, span: Span) -> Result<(LabelId, LabelId)> {
        let function = self.open_function(span)?;
        let (next, exit) = (function.new_label(), function.new_label());
        function.enclosing.push(Enclosing::Loop { next, exit });
        Ok((next, exit))
    }

    pub fn end_loop(&mut self, span: Span) -> Result<()> {
        self.open_function(span)?.enclosing.pop();
        Ok(())
    }

    pub fn begin_switch(&mut self, selector: ExpressionId) -> Result<()> {
        let (ty, span) = (self.ty(selector), self.span(selector));
        if !ty.is_integer() {
            fail!(span, "`switch` needs an integer, not `{}`", self.type_name(ty));
        }
        let selector = self.promote(selector)?;
        let function = self.open_function(span)?;
        let exit = function.new_label();
        function.enclosing.push(Enclosing::Switch { selector, cases: vec![], default: None, exit });
        Ok(())
    }

    pub fn end_switch(&mut self, body: Statement, span: Span) -> Result<Statement> {
        let Some(Enclosing::Switch { selector, mut cases, default, exit }) =
            self.open_function(span)?.enclosing.pop()
        else {
            fail!(span, "this `switch` is not closed");
        };
        cases.retain(|case| case.first <= case.last);
        cases.sort_by_key(|case| case.first);
        if let Some(pair) = cases.windows(2).find(|pair| pair[1].first <= pair[0].last) {
            let message = format!("there are two cases for {}", pair[1].first);
            return Err(Problem::new(pair[1].span, message).note(pair[0].span, "the other is here"));
        }
        let otherwise = default.unwrap_or(exit);
        Ok(Statement::Switch(Box::new(Switch { selector, cases, otherwise, body, exit })))
    }

    /// A `case` for a range of values, or without one the `default`.
    pub fn case(&mut self, range: Option<[i128; 2]>, span: Span) -> Result<Statement> {
        let Some(function) = &mut self.function else { fail!(span, "this is not in a `switch`") };
        let label = function.new_label();
        let is_switch = |outer: &&mut Enclosing| matches!(outer, Enclosing::Switch { .. });
        let Some(Enclosing::Switch { selector, cases, default, .. }) =
            function.enclosing.iter_mut().rfind(is_switch)
        else {
            fail!(span, "this label is not in a `switch`");
        };
        let scalar = self.tree[*selector].ty().element();
        match range.map(|ends| ends.map(|end| integer_value(integer_lane(end, scalar), scalar))) {
            Some([first, last]) => cases.push(Case { first, last, label, span }),
            None if default.is_some() => fail!(span, "this `switch` has two `default` labels"),
            None => *default = Some(label),
        }
        Ok(Statement::Label(label))
    }

    pub fn label(&mut self, name: Name) -> Result<Statement> {
        let label = self.open_function(name.span)?.named_label(name);
        let earlier = std::mem::replace(&mut label.span, name.span);
        if std::mem::replace(&mut label.is_defined, true) {
            return Err(self.conflict(name, "labels two statements", earlier));
        }
        Ok(Statement::Label(label.id))
    }

    pub fn goto(&mut self, name: Name) -> Result<Statement> {
        Ok(Statement::Goto(self.open_function(name.span)?.named_label(name).id, name.span))
    }

    pub fn break_statement(&mut self, span: Span) -> Result<Statement> {
        match self.open_function(span)?.enclosing.last() {
            Some(Enclosing::Loop { exit, .. } | Enclosing::Switch { exit, .. }) => {
                Ok(Statement::Goto(*exit, span))
            }
            None => fail!(span, "`break` is not in a loop or a `switch`"),
        }
    }

    pub fn continue_statement(&mut self, span: Span) -> Result<Statement> {
        for outer in self.open_function(span)?.enclosing.iter().rev() {
            if let Enclosing::Loop { next, .. } = outer {
                return Ok(Statement::Goto(*next, span));
            }
        }
        fail!(span, "`continue` is not in a loop")
    }

    pub fn return_statement(
        &mut self,
        value: Option<ExpressionId>,
        span: Span,
    ) -> Result<Statement> {
        let function = self.open_function(span)?;
        function.has_return = true;
        let id = function.id;
        let value = match (value, self.tree.functions[id].result) {
            (None, Type::Void) => None,
            (None, ty) => fail!(span, "this function must return a `{}`", self.type_name(ty)),
            (Some(value), Type::Void) => {
                if self.ty(value) != Type::Void {
                    self.warn(self.span(value), "a `void` function's value is thrown away");
                }
                Some(self.convert(value, Type::Void)?)
            }
            (Some(value), ty) => Some(self.convert_implicitly(value, ty)?),
        };
        Ok(Statement::Return(value, span))
    }

    /// GNU C's `({ ... })`, whose expressions are those from `first` on.
    pub fn statement_expression(
        &mut self,
        mut statements: Vec<Statement>,
        first: ExpressionId,
        span: Span,
    ) -> Result<ExpressionId> {
        let last = match statements.last() {
            Some(&Statement::Expression(last)) => Some(self.operand(last)?),
            _ => None,
        };
        statements.truncate(statements.len() - usize::from(last.is_some()));
        let deepest =
            self.tree.expressions.raw[first.index()..].iter().map(|inner| inner.depth).max();
        let ty = last.map_or(Type::Void, |last| self.ty(last));
        let id = self.value(ExpressionKind::Statements(statements, last), ty, span)?;
        self.set_depth(id, deepest.unwrap_or(0) + 1)
    }
}
