//! The typed tree: a program that has passed the type checker.
//!
//! Every conversion is explicit, pointer arithmetic is in bytes, and `break`, `continue` and `case`
//! have become labels and jumps.

use index_vec::{IndexVec, define_index_type};
use sim_isa::{AluOp, AtomicOp};
use smallvec::SmallVec;

use crate::ir::Unroll;
use crate::library::Overload;
use crate::operator::BinaryOperator;
use crate::options::MathOptions;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{AddressSpace, Qualified, Type, Types};

define_index_type! { pub(crate) struct ExpressionId = u32; }
define_index_type! { pub(crate) struct VariableId = u32; }
define_index_type! { pub(crate) struct FunctionId = u32; }
define_index_type! {
    /// A place in one function that can be jumped to.
    pub(crate) struct LabelId = u32;
}

/// All translation units of a build, and the library functions that they call.
#[derive(Default)]
pub(crate) struct Tree {
    pub types: Types,
    pub expressions: IndexVec<ExpressionId, Expression>,
    pub variables: IndexVec<VariableId, Variable>,
    pub functions: IndexVec<FunctionId, Function>,
    /// The bytes of all [`Variable::data`].
    pub constant_bytes: usize,
}

impl Tree {
    /// The variable that an object is part of, if members and subscripts alone lead to it.
    pub fn root_variable(&self, mut id: ExpressionId) -> Option<VariableId> {
        use ExpressionKind::*;
        loop {
            id = match self[id].kind {
                Variable(variable) | Initialized(variable, _) => return Some(variable),
                Member(whole, _) | Swizzle(whole, _) | Component(whole, _) => whole,
                Dereference(pointer) => match self[pointer].kind {
                    Binary(BinaryOperator::Add, base, _) => match self[base].kind {
                        AddressOf(array) => array,
                        _ => return None,
                    },
                    _ => return None,
                },
                _ => return None,
            };
        }
    }
}

impl std::ops::Index<ExpressionId> for Tree {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id]
    }
}

pub(crate) struct Expression {
    pub kind: ExpressionKind,
    /// The type, with the qualifiers of the object if the expression names one.
    pub object: Qualified,
    pub is_lvalue: bool,
    /// The longest chain of expressions below this one, which bounds any recursion over it.
    pub depth: u16,
    pub span: Span,
}

impl Expression {
    pub fn ty(&self) -> Type {
        self.object.ty
    }
}

/// The lanes that a swizzle picks.
pub(crate) type LaneIndices = arrayvec::ArrayVec<u8, 16>;

pub(crate) enum ExpressionKind {
    /// One lane, in the form of [`Known::Lanes`].
    Constant(u64),
    Variable(VariableId),
    /// A compound literal: the variable, initialised anew each time.
    Initialized(VariableId, Box<Initializer>),
    Dereference(ExpressionId),
    /// The part of a struct or union at a byte offset.
    Member(ExpressionId, u32),
    Swizzle(ExpressionId, LaneIndices),
    /// The lane of a vector at an index known only at run time.
    Component(ExpressionId, ExpressionId),
    AddressOf(ExpressionId),
    /// To `void`, between scalars, lane by lane between vectors, or a scalar to all lanes.
    Convert(ExpressionId),
    /// The same bytes as another type.
    Reinterpret(ExpressionId),
    /// The lanes of these scalars and vectors, one after another.
    Vector(Vec<ExpressionId>),
    Negate(ExpressionId),
    Complement(ExpressionId),
    /// The operands have the same lanes, except for a scalar `&&` or `||`.
    Binary(BinaryOperator, ExpressionId, ExpressionId),
    Conditional(ExpressionId, ExpressionId, ExpressionId),
    Comma(ExpressionId, ExpressionId),
    Assign(ExpressionId, ExpressionId),
    /// `+=`, `++` and their kin. `result` is made of [`Self::OldValue`] and [`Self::Operand`].
    Update {
        target: ExpressionId,
        operand: ExpressionId,
        result: ExpressionId,
        yields_old: bool,
    },
    OldValue,
    Operand,
    Call(FunctionId, Vec<ExpressionId>),
    Intrinsic(Intrinsic, Vec<ExpressionId>),
    Printf(Box<sim_isa::PrintfFormat>, Vec<ExpressionId>),
    /// GNU C's `({ ... })`, with the last expression if it gives the value.
    Statements(Vec<Statement>, Option<ExpressionId>),
}

impl ExpressionKind {
    /// The expressions directly below this one, apart from those in statements.
    pub fn operands(&self) -> SmallVec<[ExpressionId; 4]> {
        use ExpressionKind::*;
        match self {
            Constant(_) | Variable(_) | OldValue | Operand => SmallVec::new(),
            Dereference(a)
            | Member(a, _)
            | Swizzle(a, _)
            | AddressOf(a)
            | Convert(a)
            | Reinterpret(a)
            | Negate(a)
            | Complement(a) => SmallVec::from_slice(&[*a]),
            Component(a, b) | Binary(_, a, b) | Comma(a, b) | Assign(a, b) => {
                SmallVec::from_slice(&[*a, *b])
            }
            Conditional(a, b, c) | Update { target: a, operand: b, result: c, .. } => {
                SmallVec::from_slice(&[*a, *b, *c])
            }
            Vector(all) | Call(_, all) | Intrinsic(_, all) | Printf(_, all) => all[..].into(),
            Initialized(_, initializer) => initializer.values().map(|(_, value)| value).collect(),
            Statements(_, last) => last.iter().copied().collect(),
        }
    }
}

/// What the built-in library is built on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Intrinsic {
    Alu(AluOp),
    Input(crate::ir::Input),
    Barrier,
    Fence,
    Atomic(AtomicOp),
    /// An image, perhaps a sampler, and four coordinates.
    ReadImage,
    /// An image, four coordinates and a colour.
    WriteImage,
    ImageWord(u16),
}

/// The first value of an object, as steps in order.
#[derive(Default)]
pub(crate) struct Initializer {
    pub steps: Vec<InitializerStep>,
}

#[derive(Clone, Copy)]
pub(crate) enum InitializerStep {
    Clear { offset: u32, bytes: u32 },
    Store { offset: u32, value: ExpressionId },
}

impl Initializer {
    /// Each value, with its offset.
    pub fn values(&self) -> impl Iterator<Item = (u32, ExpressionId)> + '_ {
        self.steps.iter().filter_map(|step| match *step {
            InitializerStep::Store { offset, value } => Some((offset, value)),
            InitializerStep::Clear { .. } => None,
        })
    }
}

pub(crate) enum Statement {
    Block(Vec<Statement>),
    Expression(ExpressionId),
    Initialize(VariableId, Initializer),
    /// An `if` with its `else if`s, and the last `else`.
    If(Vec<(ExpressionId, Statement)>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(LabelId),
    Goto(LabelId, Span),
    Return(Option<ExpressionId>, Span),
}

pub(crate) struct Loop {
    pub condition: Option<ExpressionId>,
    /// False for `do`.
    pub tests_first: bool,
    pub body: Statement,
    pub step: Option<ExpressionId>,
    /// Where `continue` goes.
    pub next: LabelId,
    /// Where `break` goes.
    pub exit: LabelId,
    pub unroll: Unroll,
    pub span: Span,
}

pub(crate) struct Switch {
    pub selector: ExpressionId,
    pub cases: Vec<Case>,
    /// The `default` label, or else `exit`.
    pub otherwise: LabelId,
    pub body: Statement,
    pub exit: LabelId,
}

/// The values from `first` to `last` lead to `label`.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub first: i128,
    pub last: i128,
    pub label: LabelId,
    pub span: Span,
}

/// A value worked out at compile time.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Known {
    /// Integers are extended to 64 bits by their own signedness; floats are their bits.
    Lanes(SmallVec<[u64; 2]>),
    /// A byte offset from the start of a `constant` variable.
    Address(VariableId, u32),
}

/// Which other translation units can see a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linkage {
    Internal,
    External,
    /// An `inline` function, which every unit may define.
    Shared,
}

pub(crate) struct Variable {
    /// Empty for a literal.
    pub name: Symbol,
    pub object: Qualified,
    pub span: Span,
    pub linkage: Linkage,
    pub is_address_taken: bool,
    /// Whether anything assigns to it or to a part of it by name.
    pub may_change: bool,
    /// The pointers into it that are used for anything but an immediate subscript.
    pub loose_pointers: u32,
    /// The value of one that cannot change and is no aggregate.
    pub known: Option<Known>,
    /// The contents of a `constant` variable once it is defined, or the first of a private one.
    pub data: Option<Data>,
}

impl Variable {
    /// Whether it is private, but only ever read, so that all work-items can share one copy in
    /// constant memory instead of each filling its own.
    pub fn is_table(&self) -> bool {
        let is_private = self.object.space() == AddressSpace::Private;
        is_private && self.data.is_some() && !self.may_change && self.loose_pointers == 0
    }
}

#[derive(Clone, Default)]
pub(crate) struct Data {
    pub bytes: Vec<u8>,
    /// By offset, the words to which the address of a variable is to be added.
    pub addresses: std::collections::BTreeMap<u32, VariableId>,
}

pub(crate) struct Function {
    pub name: Symbol,
    pub span: Span,
    pub result: Type,
    pub parameters: Vec<Type>,
    pub linkage: Linkage,
    pub is_overloadable: bool,
    pub kernel: Option<KernelAttributes>,
    /// Where the body of a built-in function comes from, when it turns out to be needed.
    pub built_in: Option<Overload>,
    pub body: Option<Body>,
}

#[derive(Clone, Default)]
pub(crate) struct KernelAttributes {
    pub required_group_size: Option<[u32; 3]>,
    /// Each attribute as `CL_KERNEL_ATTRIBUTES` reports it.
    pub texts: Vec<String>,
}

pub(crate) struct Body {
    /// Each parameter, with the name of its type as the source has it.
    pub parameters: Vec<(VariableId, String)>,
    pub statements: Vec<Statement>,
    /// The closing brace.
    pub end: Span,
    pub math: MathOptions,
    /// Whether `a * b + c` may be rounded once.
    pub may_contract: bool,
}
