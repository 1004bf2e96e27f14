//! A generated kernel as a tree. Every node is defined whatever its operands' values, so replacing
//! an expression or dropping a statement leaves a valid kernel.

use std::rc::Rc;

use crate::operators::Operator;
use crate::types::{Lanes, Number, Record, Type};

/// Anything with a name. Nothing recurses, so each has one address in a work-item's memory.
#[derive(Debug)]
pub struct Variable {
    /// How the kernel refers to it.
    pub name: String,
    pub of: Type,
    pub address: usize,
}

impl Variable {
    pub fn span(&self) -> std::ops::Range<usize> {
        self.address..self.address + self.of.bytes()
    }
}

#[derive(Debug, Clone)]
pub enum Step {
    Field {
        index: usize,
        offset: usize,
    },
    /// The index is taken modulo `length`.
    Element {
        index: Expression,
        length: usize,
        stride: usize,
    },
    /// The index is certain to be in bounds, and so must not be edited.
    Strided {
        index: Expression,
        stride: usize,
    },
    Dereference,
}

/// An object.
#[derive(Debug, Clone)]
pub struct Place {
    pub root: Rc<Variable>,
    pub steps: Vec<Step>,
    pub of: Type,
}

impl From<&Rc<Variable>> for Place {
    fn from(root: &Rc<Variable>) -> Self {
        Self { root: root.clone(), steps: Vec::new(), of: root.of.clone() }
    }
}

/// How a scalar or vector lies at a place.
#[derive(Debug, Clone)]
pub enum View {
    Whole,
    Swizzle(Vec<usize>),
    /// The place is the first of several array elements, for `vloadn` and `vstoren`.
    Elements,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Literal(Lanes),
    Read(Place, View),
    Integer(&'static Operator<i128>),
    Real(&'static Operator<f64>),
    /// A conversion of each lane. From a float, it saturates.
    Convert {
        saturates: bool,
    },
    /// The same bytes as another integer type.
    Reinterpret,
    /// The bits of a float, but those of +0 for any zero or NaN.
    FloatBits,
    /// A vector of the operands' lanes.
    Compose,
    Call(usize),
}

#[derive(Debug, Clone)]
pub struct Expression {
    pub of: Number,
    pub kind: Kind,
    pub operands: Vec<Expression>,
}

impl Expression {
    pub fn literal(of: Number, bits: u64) -> Self {
        Self { of, kind: Kind::Literal([bits; _]), operands: Vec::new() }
    }
}

/// How a loop counts. `low` and `high` stand for its two expressions, masked and moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    /// `for (i = low; i < high; i += step)`
    Up,
    /// `for (i = low; i <= high; i += step)`
    UpInclusive,
    /// `for (i = high; i > low; i -= step)`
    Down,
    /// `for (i = high; i > low; i >>= 1)`
    Halving,
    /// `i = low; do ... while ((i += step) < high)`
    AtBottom,
}

#[derive(Debug, Clone)]
pub struct Loop {
    pub counter: Rc<Variable>,
    pub counting: Counting,
    /// Each end is `base + (expression & mask)`.
    pub ends: [Expression; 2],
    pub base: i128,
    pub mask: i128,
    pub step: i128,
    pub pragma: &'static str,
    pub body: Vec<Statement>,
}

#[derive(Debug, Clone)]
pub enum Statement {
    Assign(Place, View, Expression),
    Copy(Place, Place),
    /// Sets a pointer to the address of a place.
    Point(Rc<Variable>, Place),
    If(Expression, [Vec<Statement>; 2]),
    Loop(Loop),
    /// Switches on the selector's low four bits. `None` is the default; cases fall through.
    Switch(Expression, Vec<(Option<u64>, Vec<Statement>)>),
    /// Parts that each start with a label.
    Labelled(Vec<(usize, Vec<Statement>)>),
    /// Jumps to a label of an enclosing statement, if any fuel is left to burn.
    Goto {
        label: usize,
        fuel: Rc<Variable>,
    },
    Break,
    Continue,
    Return,
    /// Calls a function whose last parameter is a pointer to the place.
    Call(usize, Vec<Expression>, Place),
    /// Applies the atomic function with this index to the counter with the same index.
    Atomic(usize, Expression),
    /// Between barriers, each work-item offers a value and takes that of another.
    Exchange {
        offer: Expression,
        partner: Expression,
        into: Rc<Variable>,
    },
    /// An `if`, a loop or a jump that all of a work-group's items go through alike.
    Together(Box<Statement>),
}

#[derive(Debug, Clone, Default)]
pub struct Function {
    pub parameters: Vec<Rc<Variable>>,
    /// They start with their bytes of [`Program::memory`].
    pub variables: Vec<Rc<Variable>>,
    /// The variable whose last value is returned.
    pub result: Option<Rc<Variable>>,
    /// Statements that set what has no initialiser, and so must stay.
    pub prologue: Vec<Statement>,
    pub body: Vec<Statement>,
}

/// What the kernel has without declaring it.
#[derive(Debug, Clone)]
pub struct Surroundings {
    pub local_id: Rc<Variable>,
    pub global_id: Rc<Variable>,
    pub group_id: Rc<Variable>,
    pub arguments: Vec<Rc<Variable>>,
    /// A program-scope constant.
    pub table: Rc<Variable>,
    /// A read-only buffer.
    pub input: Rc<Variable>,
    /// The work-item's own part of a buffer that is passed as two arguments.
    pub cell: Rc<Variable>,
}

#[derive(Debug, Clone)]
pub struct Program {
    pub records: Vec<Rc<Record>>,
    /// A function calls only earlier ones. The last is the kernel.
    pub functions: Vec<Function>,
    pub surroundings: Surroundings,
    /// The work-item's own part of the buffer that the kernel's variables end up in.
    pub results: Rc<Variable>,
    /// The bytes that every variable starts with.
    pub memory: Vec<u8>,
    pub group_size: usize,
    pub groups: usize,
    pub requires_group_size: bool,
    pub uses_doubles: bool,
}

impl Statement {
    /// The lists of statements directly inside it.
    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Self>> {
        match self {
            Self::If(_, arms) => arms.iter_mut().collect(),
            Self::Loop(it) => vec![&mut it.body],
            Self::Switch(_, cases) => cases.iter_mut().map(|it| &mut it.1).collect(),
            Self::Labelled(parts) => parts.iter_mut().map(|it| &mut it.1).collect(),
            Self::Together(inner) => inner.blocks_mut(),
            _ => Vec::new(),
        }
    }

    /// The expressions directly inside it.
    pub fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        match self {
            Self::Assign(place, _, value) => place.indices_mut().chain([value]).collect(),
            Self::Copy(to, from) => to.indices_mut().chain(from.indices_mut()).collect(),
            Self::Point(_, place) => place.indices_mut().collect(),
            Self::If(value, _) | Self::Switch(value, _) | Self::Atomic(_, value) => vec![value],
            Self::Loop(it) => it.ends.iter_mut().collect(),
            Self::Call(_, arguments, place) => place.indices_mut().chain(arguments).collect(),
            Self::Exchange { offer, partner, .. } => vec![offer, partner],
            Self::Together(inner) => inner.expressions_mut(),
            _ => Vec::new(),
        }
    }
}

impl Place {
    pub fn indices_mut(&mut self) -> impl Iterator<Item = &mut Expression> {
        self.steps.iter_mut().filter_map(|step| match step {
            Step::Element { index, .. } => Some(index),
            _ => None,
        })
    }
}
