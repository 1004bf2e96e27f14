//! Random expressions and places.

use std::rc::Rc;

use super::builder::{Generator, Visible};
use crate::operators::{ADD, AND, COMMON, CONDITIONS, MULTIPLY, OTHERS, Operator, REAL};
use crate::syntax::{Expression, Kind, Place, Step, Variable, View};
use crate::types::{Class, Number, Type};

/// A scalar or vector in memory.
pub type Viewed = (Place, View, Number);

pub fn read((place, view, of): Viewed) -> Expression {
    Expression { of, kind: Kind::Read(place, view), operands: Vec::new() }
}

pub fn combine(operator: &'static Operator<i128>, a: Expression, b: Expression) -> Expression {
    Expression { of: a.of, kind: Kind::Integer(operator), operands: vec![a, b] }
}

impl Generator {
    pub fn pick_variable(&mut self, accept: impl Fn(&Visible) -> bool) -> Option<Rc<Variable>> {
        let wants_uniform = self.scope.wants_uniform;
        let allowed =
            self.scope.visible.iter().filter(|it| accept(it) && (it.is_uniform || !wants_uniform));
        self.random.choice(allowed.collect::<Vec<_>>()).map(|it| it.variable.clone())
    }

    /// Goes one step into `place`. `span` elements of an array will be used from there.
    fn descend(&mut self, place: &mut Place, depth: u32, span: usize) {
        let (step, of) = match &place.of {
            Type::Number(_) => return,
            Type::Pointer(target) => (Step::Dereference, (**target).clone()),
            Type::Record(record) => {
                let index = self.random.usize(..record.fields.len());
                let (field, offset) = record.fields[index].clone();
                (Step::Field { index, offset }, field)
            }
            Type::Array(element, length @ 8..) if depth > 0 && self.chance(50) => {
                let index = self.linear_index((length - span) as u64);
                (Step::Strided { index, stride: element.bytes() }, (**element).clone())
            }
            Type::Array(element, length) => {
                let index = match depth > 0 && self.chance(45) {
                    true => self.expression(Number::UINT, depth - 1),
                    false => Expression::literal(Number::UINT, self.random.u64(..*length as u64)),
                };
                (
                    Step::Element { index, length: length + 1 - span, stride: element.bytes() },
                    (**element).clone(),
                )
            }
        };
        place.steps.push(step);
        place.of = of;
    }

    /// A loop counter or a few bits of a variable, and its greatest value.
    fn small_factor(&mut self) -> (Expression, u64) {
        if let Some(counter) =
            self.pick_variable(|it| it.limit.is_some()).filter(|_| self.chance(70))
            && let Some(limit) = self
                .scope
                .visible
                .iter()
                .rfind(|it| Rc::ptr_eq(&it.variable, &counter))
                .and_then(|it| it.limit)
        {
            let value = read(self.number_in(&counter, 0));
            return (self.convert(value, Number::UINT), limit);
        }
        let (mask, is_steady) = (self.pick(&[1, 3, 7]), self.chance(70));
        let steady = self
            .pick_variable(|it| is_steady && !it.is_writable)
            .map(|it| read(self.number_in(&it, 0)));
        let value = match steady {
            Some(value) => self.convert(value, Number::UINT),
            None => self.leaf(Number::UINT, 0),
        };
        (combine(AND, value, Expression::literal(Number::UINT, mask)), mask)
    }

    /// A sum of small products that is at most `limit`, as real indices are.
    fn linear_index(&mut self, mut limit: u64) -> Expression {
        let mut terms = Vec::new();
        for _ in 0..self.random.usize(1..4) {
            let ((first, first_limit), constant) =
                (self.small_factor(), self.pick(&[1, 1, 2, 3, 4]));
            let (second, second_limit) = match self.chance(30) {
                true => self.small_factor(),
                false => (Expression::literal(Number::UINT, constant), constant),
            };
            if let Some(rest) = limit.checked_sub(first_limit * second_limit) {
                limit = rest;
                terms.push(combine(MULTIPLY, first, second));
            }
        }
        let constant = Expression::literal(Number::UINT, self.random.u64(..=limit.min(4)));
        terms.into_iter().fold(constant, |sum, term| combine(ADD, sum, term))
    }

    /// A random scalar or vector within `root`.
    pub fn number_in(&mut self, root: &Rc<Variable>, depth: u32) -> Viewed {
        let mut place = Place::from(root);
        loop {
            match place.of {
                Type::Number(of) if of.lanes > 1 && self.chance(35) => {
                    let mut lanes: Vec<_> = (0..of.lanes).collect();
                    self.random.shuffle(&mut lanes);
                    lanes.truncate(self.pick(&[1, 1, 2, 3, 4]));
                    let of = of.with_lanes(lanes.len());
                    return (place, View::Swizzle(lanes), of);
                }
                Type::Number(of) => return (place, View::Whole, of),
                Type::Array(ref element, length @ 4..) if self.chance(12) => {
                    if let Type::Number(of @ Number { lanes: 1, .. }) = **element {
                        let lanes = self.pick(&[2, 3, 4, 8]).min(1 << length.ilog2());
                        self.descend(&mut place, depth, lanes);
                        return (place, View::Elements, of.with_lanes(lanes));
                    }
                }
                _ => self.descend(&mut place, depth, 1),
            }
        }
    }

    /// A random object within a variable that `accept` takes. It never lies within a union, whose
    /// members must not be reached through pointers.
    fn object(&mut self, accept: impl Fn(&Visible) -> bool) -> Option<Place> {
        let mut place = Place::from(&self.pick_variable(accept)?);
        loop {
            match &place.of {
                Type::Pointer(_) => {}
                Type::Number(_) => return Some(place),
                Type::Record(record) if record.is_union => return Some(place),
                _ if self.chance(30) => return Some(place),
                _ => {}
            }
            self.descend(&mut place, 1, 1);
        }
    }

    pub fn addressable_place(&mut self) -> Place {
        self.object(|it| it.is_private).expect("every function has a variable")
    }

    /// An object that both tests accept, if one turns up soon.
    pub fn find_object(
        &mut self,
        root: fn(&Visible) -> bool,
        of: impl Fn(&Type) -> bool,
    ) -> Option<Place> {
        (0..12).find_map(|_| self.object(root).filter(|place| of(&place.of)))
    }

    pub fn literal(&mut self, of: Number) -> Expression {
        let mut literal = Expression::literal(of, self.lane(of));
        if let Kind::Literal(lanes) = &mut literal.kind
            && self.random.bool()
        {
            lanes.fill_with(|| self.lane(of));
        }
        literal
    }

    /// `value` as the type `of`.
    pub fn convert(&mut self, value: Expression, of: Number) -> Expression {
        let from = value.of;
        let is_plain = |number: Number| !number.is_float() && number.lanes != 3;
        let kind = if from == of {
            return value;
        } else if from.bytes() == of.bytes() && is_plain(from) && is_plain(of) && self.random.bool()
        {
            Kind::Reinterpret
        } else if from.lanes == of.lanes {
            Kind::Convert { saturates: !of.is_float() && (from.is_float() || self.chance(12)) }
        } else {
            let resized = self.resize(value, of.lanes);
            return self.convert(resized, of);
        };
        Expression { of, kind, operands: vec![value] }
    }

    /// A read, or any scalar, with another number of lanes.
    fn resize(&mut self, mut value: Expression, lanes: usize) -> Expression {
        let of = value.of.with_lanes(lanes);
        match &mut value.kind {
            _ if value.of.lanes == 1 => {
                let rest = if lanes == 8 { vec![3, 4] } else { vec![lanes - 1] };
                let mut operands: Vec<_> =
                    rest.into_iter().map(|it| self.expression(of.with_lanes(it), 0)).collect();
                operands.insert(self.random.usize(..=operands.len()), value);
                return Expression { of, kind: Kind::Compose, operands };
            }
            Kind::Read(_, view @ View::Whole) => {
                *view = View::Swizzle(
                    (0..lanes).map(|_| self.random.usize(..value.of.lanes)).collect(),
                );
            }
            Kind::Read(_, View::Swizzle(chosen)) => {
                *chosen = (0..lanes).map(|_| self.pick(chosen)).collect()
            }
            Kind::Read(_, view @ View::Elements) if lanes == 1 => *view = View::Whole,
            _ => return self.literal(of),
        }
        Expression { of, ..value }
    }

    pub fn expression(&mut self, of: Number, depth: u32) -> Expression {
        match self.random.u8(..20) {
            _ if depth == 0 => self.leaf(of, 0),
            0..=2 => self.leaf(of, depth),
            3 | 4 => {
                let from = self.number().with_lanes(of.lanes);
                let value = self.expression(from, depth - 1);
                self.convert(value, of)
            }
            5 => self.call(of, depth).unwrap_or_else(|| self.leaf(of, depth)),
            _ if of.is_float() => {
                let operator = &REAL[self.random.usize(..REAL.len())];
                self.apply(of, Kind::Real(operator), operator.arity(), depth)
            }
            6 | 7 => self.integer_operation(of, CONDITIONS, depth),
            8..=11 => self.integer_operation(of, OTHERS, depth),
            _ => self.integer_operation(of, COMMON, depth),
        }
    }

    pub fn condition(&mut self) -> Expression {
        let (of, depth) = (self.integer_scalar(), self.random.u32(1..3));
        self.integer_operation(of, CONDITIONS, depth)
    }

    fn integer_operation(
        &mut self,
        of: Number,
        operators: &'static [Operator<i128>],
        depth: u32,
    ) -> Expression {
        let operator = &operators[self.random.usize(..operators.len())];
        self.apply(of, Kind::Integer(operator), operator.arity(), depth)
    }

    fn apply(&mut self, of: Number, kind: Kind, arity: usize, depth: u32) -> Expression {
        let operand = |index| match self.chance(if index == 1 { 40 } else { 5 }) {
            true => self.literal(of),
            false => self.expression(of, depth - 1),
        };
        Expression { of, kind, operands: (0..arity).map(operand).collect() }
    }

    fn leaf(&mut self, of: Number, depth: u32) -> Expression {
        let is_in_loop = self.scope.visible.iter().any(|it| it.limit.is_some());
        if is_in_loop
            && self.chance(20)
            && let Some(buffer) =
                self.pick_variable(|it| !it.is_private && it.variable.of.bytes() > 32)
        {
            let value = read(self.number_in(&buffer, 1));
            return self.convert(value, of);
        }
        let only_this_type = self.chance(50);
        let root = self.pick_variable(|it| !only_this_type || it.variable.of == Type::Number(of));
        match root.or_else(|| self.pick_variable(|_| true)) {
            Some(root) if self.chance(93) => {
                let value = read(self.number_in(&root, depth));
                self.convert(value, of)
            }
            _ => self.literal(of),
        }
    }

    /// Arguments for the parameters of a function that are numbers.
    pub fn arguments(&mut self, function: usize, depth: u32) -> Vec<Expression> {
        let parameters = self.functions[function].parameters.clone();
        let argument = |parameter: &Rc<Variable>| match parameter.of {
            Type::Number(of) => Some(self.expression(of, depth)),
            _ => None,
        };
        parameters.iter().filter_map(argument).collect()
    }

    fn call(&mut self, of: Number, depth: u32) -> Option<Expression> {
        let function =
            self.random.choice(0..self.functions.len()).filter(|_| !self.scope.wants_uniform)?;
        let Type::Number(result) = self.functions[function].result.as_ref()?.of else {
            return None;
        };
        let operands = self.arguments(function, depth - 1);
        Some(self.convert(Expression { of: result, kind: Kind::Call(function), operands }, of))
    }

    /// An integer with every byte defined that shows the value of a read.
    pub fn observable(&mut self, mut value: Expression) -> Expression {
        if value.of.lanes == 3 {
            value = self.resize(value, 4);
        }
        if !value.of.is_float() {
            return value;
        }
        Expression {
            of: value.of.with_class(Class::Unsigned),
            kind: Kind::FloatBits,
            operands: vec![value],
        }
    }
}
