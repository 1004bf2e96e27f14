//! Random statements.

use std::rc::Rc;

use super::builder::{Generator, Visible};
use super::expressions::{combine, read};
use crate::operators::{ADD, ATOMICS, SUBTRACT, XOR};
use crate::syntax::{
    Counting, Expression, Kind, Loop, Place, Statement, Step, Surroundings, Variable, View,
};
use crate::types::{Number, Type};

/// The most times that a statement may run, so that the reference stays quick.
const MAX_REPEATS: i128 = 256;
const MAX_DEPTH: u32 = 5;

/// What surrounds a statement.
#[derive(Clone, Default)]
pub struct Surround {
    /// The whole work-group is here together, so there may be barriers.
    pub is_together: bool,
    pub may_break: bool,
    pub may_continue: bool,
    pub may_return: bool,
    pub labels: Vec<usize>,
    pub depth: u32,
    /// About how often the statement runs, less one.
    pub repeats: i128,
}

impl Surround {
    /// The surround within a statement. If work-items part at it, none may jump out of it past
    /// others' barriers.
    fn inside(&self, stays_together: bool) -> Self {
        let parts = self.is_together && !stays_together;
        let kept =
            if parts { Self { repeats: self.repeats, ..Self::default() } } else { self.clone() };
        Self { depth: self.depth + 1, ..kept }
    }
}

impl Generator {
    pub fn block(&mut self, surround: &Surround) -> Vec<Statement> {
        let mut statements = Vec::new();
        for _ in 0..self.random.usize(1..5) {
            let nests = self.scope.budget > 0
                && surround.depth < MAX_DEPTH
                && self.chance(self.style.nesting);
            self.scope.budget = self.scope.budget.saturating_sub(1);
            match if nests { self.compound(surround) } else { self.special(surround) } {
                Some(statement) => statements.push(statement),
                None => statements.extend(self.assignments()),
            }
            if self.scope.budget == 0 {
                break;
            }
        }
        statements
    }

    /// An assignment, or a run of them to one variable, which merging and forwarding feed on.
    fn assignments(&mut self) -> Vec<Statement> {
        let root = self.pick_variable(|it| it.is_writable).expect("every function has a variable");
        let (mut place, view, of) = self.number_in(&root, 2);
        let mut statements = Vec::new();
        for _ in 0..if self.chance(20) { self.random.usize(2..6) } else { 1 } {
            let mut value = self.expression(of, self.style.expression_depth);
            if !of.is_float() && self.chance(40) {
                let old = read((place.clone(), view.clone(), of));
                value = combine(self.pick(&[ADD, ADD, SUBTRACT, XOR]), old, value);
            }
            statements.push(Statement::Assign(place.clone(), view.clone(), value));
            if let Some(Expression { kind: Kind::Literal(index), .. }) = place.indices_mut().last()
            {
                index[0] = (index[0] + 1) % 256;
            }
        }
        statements
    }

    fn special(&mut self, surround: &Surround) -> Option<Statement> {
        match self.random.u8(..24) {
            0 => {
                let to =
                    self.find_object(|it| it.is_writable, |of| matches!(of, Type::Record(_)))?;
                let from = self.find_object(|_| true, |of| *of == to.of)?;
                Some(Statement::Copy(to, from))
            }
            1 | 2 => {
                let pointer =
                    self.pick_variable(|it| matches!(it.variable.of, Type::Pointer(_)))?;
                Some(Statement::Point(pointer.clone(), self.target_for(&pointer)?))
            }
            3 | 4 => {
                let function = self.random.choice(0..self.functions.len())?;
                let target =
                    self.target_for(&self.functions[function].parameters.last()?.clone())?;
                Some(Statement::Call(function, self.arguments(function, 1), target))
            }
            5 if self.scope.is_kernel => Some(Statement::Atomic(
                self.random.usize(..ATOMICS.len()),
                self.expression(Number::UINT, 1),
            )),
            6..=8 if surround.is_together => {
                let into = self.pick_variable(|it| {
                    it.is_writable && it.variable.of == Type::Number(Number::UINT)
                })?;
                let [offer, partner] = [2, 1].map(|depth| self.expression(Number::UINT, depth));
                Some(Statement::Exchange { offer, partner, into })
            }
            9..=13 => self.conditional_jump(surround),
            _ => None,
        }
    }

    fn target_for(&mut self, pointer: &Variable) -> Option<Place> {
        let Type::Pointer(target) = &pointer.of else { return None };
        self.find_object(|it| it.is_private, |of| of == &**target)
    }

    fn conditional_jump(&mut self, surround: &Surround) -> Option<Statement> {
        let fuel = self.scope.fuel.clone()?;
        let gotos =
            surround.labels.iter().map(|&label| Statement::Goto { label, fuel: fuel.clone() });
        let mut jumps: Vec<_> = gotos.collect();
        jumps.extend(surround.may_break.then_some(Statement::Break));
        jumps.extend(surround.may_continue.then_some(Statement::Continue));
        jumps.extend(surround.may_return.then_some(Statement::Return));
        let jump = self.random.choice(jumps)?;
        let mut arm = if self.chance(30) { self.assignments() } else { Vec::new() };
        arm.push(jump);
        let condition = self.uniformly_if(surround.is_together, Self::condition);
        Some(together_if(surround.is_together, Statement::If(condition, [arm, Vec::new()])))
    }

    fn uniformly_if<T>(&mut self, uniform: bool, make: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.wants_uniform = uniform;
        let made = make(self);
        self.scope.wants_uniform = false;
        made
    }

    fn compound(&mut self, surround: &Surround) -> Option<Statement> {
        let together = surround.is_together && self.chance(35);
        Some(match self.random.u8(..10) {
            0..=3 => {
                let (condition, inside) =
                    (self.uniformly_if(together, Self::condition), surround.inside(together));
                let arms = [100, 45].map(|percent| {
                    if self.chance(percent) { self.block(&inside) } else { Vec::new() }
                });
                together_if(together, Statement::If(condition, arms))
            }
            4 => self.switch(surround.inside(false)),
            5 | 6 if self.style.gotos => self.labelled(surround.inside(false)),
            _ => together_if(
                together,
                Statement::Loop(self.counted_loop(surround.inside(together))?),
            ),
        })
    }

    fn switch(&mut self, inside: Surround) -> Statement {
        let inside = Surround { may_break: true, ..inside };
        let mut labels: Vec<_> = (0..16).map(Some).chain([None]).collect();
        self.random.shuffle(&mut labels);
        labels.truncate(self.pick(&[2, 3, 5, 10]));
        let selector = self.expression(Number::UINT, 1);
        let case = |label| {
            let mut body = if self.chance(70) { self.block(&inside) } else { Vec::new() };
            body.extend(self.chance(60).then_some(Statement::Break));
            (label, body)
        };
        Statement::Switch(selector, labels.into_iter().map(case).collect())
    }

    fn labelled(&mut self, mut inside: Surround) -> Statement {
        let labels: Vec<_> = (0..self.random.usize(2..5)).map(|_| self.unique()).collect();
        inside.labels.extend(&labels);
        let part = |label| {
            let mut body = self.block(&inside);
            body.extend(self.conditional_jump(&inside));
            (label, body)
        };
        Statement::Labelled(labels.into_iter().map(part).collect())
    }

    fn counted_loop(&mut self, inside: Surround) -> Option<Loop> {
        use Counting::{AtBottom, Down, Halving, Up, UpInclusive};
        let (of, counting) =
            (self.integer_scalar(), self.pick(&[Up, Up, Up, UpInclusive, Down, Halving, AtBottom]));
        let mask = self.pick(&[3, 7, 7, 15, 127]).min(of.range().1 / 4);
        let repeats = Some((inside.repeats + 1) * mask / 2).filter(|&it| it < MAX_REPEATS)?;
        let step = self.pick(&[1, 1, 1, 2, 3]);
        // The counter may come to the edge of its type, but never passes it.
        let (lowest, highest) = (of.range().0 + step, of.range().1 - mask - step);
        let base = match counting {
            Halving => 0,
            _ => self.pick(&[0, 0, 0, 0, 0, -5, lowest, highest]).max(if counting == Down {
                lowest
            } else {
                of.range().0
            }),
        };
        let ends =
            [(0, 75), (mask as u64, 45)].map(|(usual, percent)| match self.chance(percent) {
                true => Expression::literal(of, usual ^ self.pick(&[0, 0, 1, 3])),
                false => self.uniformly_if(inside.is_together, |it| it.expression(of, 1)),
            });
        let counter = self.local(Type::Number(of));
        let visible = Visible {
            is_uniform: inside.is_together,
            limit: (base == 0).then_some(mask as u64),
            ..Visible::read_only(&counter)
        };
        self.scope.visible.extend([visible.clone(), visible.clone(), visible]);
        let body = self.block(&Surround { may_break: true, may_continue: true, repeats, ..inside });
        self.scope.visible.truncate(self.scope.visible.len() - 3);
        let later = self.chance(30).then(|| Visible::read_only(&counter));
        self.scope.visible.splice(0..0, later);
        let pragma = self.pick(&[
            "",
            "",
            "",
            "#pragma unroll",
            "#pragma unroll 1",
            "#pragma unroll 2",
            "#pragma unroll 3",
        ]);
        Some(Loop { counter, counting, ends, base, mask, step, pragma, body })
    }

    /// Gives part of `variable` a value that differs between work-items.
    pub fn scramble(&mut self, variable: &Rc<Variable>, around: &Surroundings) -> Statement {
        let mut source = self.number_in(&around.input, 0);
        for index in source.0.indices_mut().filter(|_| self.random.u8(..4) > 0) {
            let id = read((Place::from(&around.global_id), View::Whole, Number::UINT));
            *index = combine(ADD, id, index.clone());
        }
        let (place, view, of) = self.number_in(variable, 0);
        Statement::Assign(place, view, self.convert(read(source), of))
    }

    /// A record of results, and statements that fill it with samples of `variables`.
    pub fn store_results<'a>(
        &mut self,
        variables: impl Iterator<Item = &'a Rc<Variable>>,
    ) -> (Rc<Variable>, Vec<Statement>) {
        let mut values = Vec::new();
        for variable in variables {
            for _ in 0..(variable.of.bytes() / 8).clamp(1, 6) {
                let sample = match variable.of {
                    Type::Number(of) => (Place::from(variable), View::Whole, of),
                    _ => self.number_in(variable, 0),
                };
                values.push(self.observable(read(sample)));
                if matches!(variable.of, Type::Number(_)) {
                    break;
                }
            }
        }
        let of = self.record(false, values.iter().map(|value| Type::Number(value.of)).collect());
        let results = self.named("results[get_global_id(0)]", of.clone());
        let store = |(index, (value, (field, offset))): (usize, (Expression, (&Type, usize)))| {
            let place = Place {
                root: results.clone(),
                steps: vec![Step::Field { index, offset }],
                of: field.clone(),
            };
            Statement::Assign(place, View::Whole, value)
        };
        let stores = values.into_iter().zip(of.members()).enumerate().map(store).collect();
        (results, stores)
    }
}

fn together_if(together: bool, statement: Statement) -> Statement {
    if together { Statement::Together(Box::new(statement)) } else { statement }
}
