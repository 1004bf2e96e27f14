//! The state of generation, and the making of types, variables and constants.

use std::rc::Rc;

use fastrand::Rng;

use crate::syntax::{Function, Variable};
use crate::types::{Class, Number, Record, Type};

/// What one kernel is made of.
pub struct Style {
    /// The types that its numbers are drawn from.
    numbers: Vec<Number>,
    pub doubles: bool,
    pub variables: usize,
    pub pointers: usize,
    pub statements: usize,
    pub expression_depth: u32,
    /// Out of 100, how many variables are arrays or records.
    aggregates: u32,
    /// Out of 100, how many statements hold others.
    pub nesting: u32,
    pub gotos: bool,
}

/// A variable in scope, and what may be done with it.
#[derive(Clone)]
pub struct Visible {
    pub variable: Rc<Variable>,
    pub is_writable: bool,
    /// A private pointer may point into it.
    pub is_private: bool,
    /// It has one value throughout a work-group.
    pub is_uniform: bool,
    /// It lies between 0 and this.
    pub limit: Option<u64>,
}

impl Visible {
    pub fn read_only(variable: &Rc<Variable>) -> Self {
        Self {
            variable: variable.clone(),
            is_writable: false,
            is_private: false,
            is_uniform: false,
            limit: None,
        }
    }

    pub fn uniform(variable: &Rc<Variable>) -> Self {
        Self { is_uniform: true, ..Self::read_only(variable) }
    }

    pub fn in_memory(variable: &Rc<Variable>) -> Self {
        Self { is_writable: true, ..Self::read_only(variable) }
    }

    pub fn private(variable: &Rc<Variable>) -> Self {
        Self { is_private: true, ..Self::in_memory(variable) }
    }
}

/// The function that is being made.
#[derive(Default)]
pub struct Scope {
    pub function: Function,
    pub visible: Vec<Visible>,
    /// Each `goto` uses up one of this, so that cycles of them end.
    pub fuel: Option<Rc<Variable>>,
    pub is_kernel: bool,
    /// How many more statements it may have.
    pub budget: usize,
    /// Expressions must have one value throughout a work-group.
    pub wants_uniform: bool,
}

pub struct Generator {
    pub random: Rng,
    pub style: Style,
    pub records: Vec<Rc<Record>>,
    pub functions: Vec<Function>,
    pub memory: Vec<u8>,
    pub scope: Scope,
    names: usize,
}

impl Style {
    fn new(random: &mut Rng) -> Self {
        let (doubles, floats, vectors, sizes) =
            (random.u8(..8) == 0, random.u8(..3) == 0, random.bool(), random.bool());
        let mut numbers = vec![Number::INT, Number::UINT];
        for _ in 0..random.usize(1..6) {
            let number = match random.u8(..4) {
                0 if doubles => Number::scalar(Class::Float, 8),
                1 if floats => Number::scalar(Class::Float, 4),
                _ => {
                    let class = if random.bool() { Class::Signed } else { Class::Unsigned };
                    Number::scalar(class, if sizes { 1 << random.usize(..4) } else { 4 })
                }
            };
            numbers.push(number.with_lanes(if vectors {
                [1, 1, 2, 3, 4, 4, 8][random.usize(..7)]
            } else {
                1
            }));
        }
        Self {
            numbers,
            doubles,
            variables: if random.u8(..12) == 0 { random.usize(30..90) } else { random.usize(2..9) },
            pointers: random.usize(..3),
            statements: random.usize(3..40),
            expression_depth: random.u32(1..5),
            aggregates: [0, 15, 40][random.usize(..3)],
            nesting: [10, 30, 50][random.usize(..3)],
            gotos: random.u8(..3) == 0,
        }
    }
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let (records, functions, memory, scope) = Default::default();
        Self { style: Style::new(&mut random), random, records, functions, memory, scope, names: 0 }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// A number that no other name has.
    pub fn unique(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    pub fn number(&mut self) -> Number {
        self.style.numbers[self.random.usize(..self.style.numbers.len())]
    }

    pub fn integer_scalar(&mut self) -> Number {
        let number = self.number().with_lanes(1);
        if number.is_float() { Number::INT } else { number }
    }

    pub fn any_type(&mut self, depth: u32) -> Type {
        if depth == 0 || !self.chance(self.style.aggregates) {
            return Type::Number(self.number());
        }
        if self.random.bool() {
            return Type::Record(self.records[self.random.usize(..self.records.len())].clone());
        }
        let element = self.any_type(depth - 1);
        let length = self.pick(&[2, 3, 4, 5, 8, 16, 21]).min((192 / element.bytes()).max(2));
        Type::array(element, length)
    }

    pub fn record(&mut self, is_union: bool, fields: Vec<Type>) -> Type {
        let record = Rc::new(Record::new(format!("Record{}", self.unique()), is_union, fields));
        self.records.push(record.clone());
        Type::Record(record)
    }

    /// A lane that is often at an edge of some kind.
    pub fn lane(&mut self, of: Number) -> u64 {
        if of.is_float() {
            let fraction = f64::from(self.random.i32(-4000..4000)) / 37.0;
            return of
                .round(self.pick(&[0.0, 1.0, -1.0, 0.5, 2.0, 1e9, fraction, fraction, fraction]));
        }
        let power = 1 << self.random.u32(..of.bits());
        of.wrap(match self.random.u8(..10) {
            0 => self.random.i128(-2..=2),
            1..=3 => self.random.i128(0..34),
            4 => power,
            5 => power - 1,
            6 => self.pick(&[8, 16, 24, 255, 0xffff, -power, of.range().0, of.range().1]),
            _ => self.random.i128(..),
        })
    }

    fn fill(&mut self, of: &Type, address: usize) {
        if let &Type::Number(number) = of {
            for index in 0..number.lanes {
                let bits = self.lane(number);
                number.write_lane(&mut self.memory[address + index * number.lane_bytes..], bits);
            }
        }
        of.members().into_iter().for_each(|(member, offset)| self.fill(member, address + offset));
    }

    /// A variable that starts with random contents.
    pub fn named(&mut self, name: &str, of: Type) -> Rc<Variable> {
        let address = self.memory.len();
        self.memory.resize(address + of.bytes(), 0);
        self.fill(&of, address);
        Rc::new(Variable { name: name.to_owned(), of, address })
    }

    pub fn variable(&mut self, of: Type) -> Rc<Variable> {
        let name = format!("v{}", self.unique());
        self.named(&name, of)
    }

    /// A variable that the current function declares.
    pub fn local(&mut self, of: Type) -> Rc<Variable> {
        let variable = self.variable(of);
        self.scope.function.variables.push(variable.clone());
        variable
    }
}
