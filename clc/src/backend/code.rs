//! The back end's form of a kernel: blocks of machine operations, in sequence, on variables.

use arrayvec::ArrayVec;
use index_vec::IndexVec;
use sim_isa::{AluOp, FetchSource, Operation, Position, Register, Resource, Space, StoreTarget};
use smallvec::SmallVec;

use super::flow::BlockId;

/// The size of a cache line.
const LINE_BYTES: u32 = 64;

index_vec::define_index_type! {
    /// A word that needs a register. It has one definition until the code leaves SSA form.
    pub struct Variable = u32;
    DEBUG_FORMAT = "v{}";
}

/// Where a source word comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Variable(Variable),
    Literal(u32),
    Constant { buffer: u8, word: u16 },
}

/// An input and its sign modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub input: Input,
    pub absolute: bool,
    pub negate: bool,
}

impl Source {
    pub fn variable(self) -> Option<Variable> {
        match self.input {
            Input::Variable(variable) => Some(variable),
            _ => None,
        }
    }
}

impl From<Input> for Source {
    fn from(input: Input) -> Self {
        Self { input, absolute: false, negate: false }
    }
}

impl From<Variable> for Source {
    fn from(variable: Variable) -> Self {
        Input::Variable(variable).into()
    }
}

/// What an operation does. Fetches and stores are kept without their registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Arithmetic, a barrier, or an LDS access whose results are those that it queues.
    Alu(Operation),
    /// The comparison that decides the block's branch. It is the block's last operation.
    Test(AluOp),
    Fetch(FetchSource),
    Store(StoreTarget),
    WaitStores,
    /// Emits nothing, but keeps memory accesses in order.
    Fence,
}

/// The memories, which never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Global,
    Local,
    Private,
    Spills,
}

/// The bytes that an access may touch.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub memory: Memory,
    /// Whether it writes, or is volatile.
    pub ordered: bool,
    pub resource: Option<Resource>,
    /// Whether no other resource overlaps this one.
    pub exclusive: bool,
    /// The SSA value from which `offset` counts.
    pub base: Input,
    pub offset: u32,
    pub bytes: u32,
}

impl Footprint {
    /// Whether two accesses to one memory can touch the same byte.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.base == other.base {
            let distance = other.offset.wrapping_sub(self.offset);
            return distance < self.bytes || distance.wrapping_neg() < other.bytes;
        }
        let distinct = self.resource.zip(other.resource).is_some_and(|(a, b)| a != b);
        !(distinct && (self.exclusive || other.exclusive))
    }
}

/// How an operation is ordered against others, apart from its variables.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    None,
    Access(Footprint),
    /// No global or local access moves across it.
    Fence,
}

#[derive(Clone, Debug)]
pub struct Op {
    pub action: Action,
    /// A store's data comes before its address or coordinates. In a fetch or store, the literal 0
    /// needs no register.
    pub sources: SmallVec<[Source; 3]>,
    /// `None` for a word from memory that nothing uses.
    pub results: ArrayVec<Option<Variable>, 4>,
    pub effect: Effect,
    pub position: Position,
}

impl Op {
    /// An operation without results or effect.
    pub fn new(action: Action, sources: SmallVec<[Source; 3]>, position: Position) -> Self {
        Self { action, sources, results: ArrayVec::new(), effect: Effect::None, position }
    }

    pub fn alu(op: AluOp, result: Variable, sources: &[Source], position: Position) -> Self {
        let mut op = Self::new(Action::Alu(Operation::Alu(op)), sources.into(), position);
        op.results.push(Some(result));
        op
    }

    pub fn copy(result: Variable, source: Source, position: Position) -> Self {
        Self::alu(AluOp::Mov, result, &[source], position)
    }

    pub fn reads(&self) -> impl Iterator<Item = Variable> + '_ {
        self.sources.iter().filter_map(|source| source.variable())
    }

    pub fn writes(&self) -> impl Iterator<Item = Variable> + '_ {
        self.results.iter().copied().flatten()
    }

    /// The variable and source of a copy from a literal or a constant.
    pub fn constant_copy(&self) -> Option<(Variable, Source)> {
        let is_copy = self.action == Action::Alu(Operation::Alu(AluOp::Mov));
        (is_copy && self.reads().next().is_none())
            .then(|| self.writes().next().zip(Some(self.sources[0])))?
    }

    /// For a fetch from a buffer, its address and which cache line from there it starts in.
    /// Uncached fetches share a line only within a clause.
    pub fn fetched_line(&self) -> Option<(Variable, u32)> {
        match self.action {
            Action::Fetch(FetchSource::Memory(access)) if access.space != Space::Scratch => {
                Some((self.reads().next()?, access.offset / LINE_BYTES))
            }
            _ => None,
        }
    }

    pub fn is_test(&self) -> bool {
        matches!(self.action, Action::Test(_))
    }

    /// What it is as an instruction of an ALU clause.
    pub fn alu_operation(&self) -> Option<Operation> {
        match self.action {
            Action::Alu(operation) => Some(operation),
            Action::Test(op) => Some(Operation::Alu(op)),
            _ => None,
        }
    }

    /// How many of a fetch's or store's sources are data.
    pub fn data_words(&self) -> usize {
        match self.action {
            Action::Store(StoreTarget::Image { .. }) => 4,
            Action::Store(_) => self.sources.len() - 1,
            _ => 0,
        }
    }

    pub fn rename_reads(&mut self, mut rename: impl FnMut(Variable) -> Variable) {
        for source in &mut self.sources {
            if let Input::Variable(variable) = &mut source.input {
                *variable = rename(*variable);
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In SSA form, the variables that each edge into the block assigns.
    pub parameters: Vec<Variable>,
    pub ops: Vec<Op>,
    /// In SSA form, what each edge out of the block passes.
    pub arguments: [Vec<Input>; 2],
    pub loop_depth: u32,
    /// The source of its branch.
    pub position: Position,
}

impl Block {
    /// The operations before any test, and the test.
    pub fn body_and_test(&self) -> (&[Op], Option<&Op>) {
        match self.ops.split_last() {
            Some((test, body)) if test.is_test() => (body, Some(test)),
            _ => (&self.ops, None),
        }
    }

    /// A guess at how often it runs.
    pub fn frequency(&self) -> u64 {
        8_u64.pow(self.loop_depth.min(8))
    }

    pub fn passed_variables(&self) -> impl Iterator<Item = Variable> + '_ {
        self.arguments.iter().flatten().filter_map(|&input| Source::from(input).variable())
    }
}

#[derive(Clone, Debug)]
pub struct Code {
    /// In reverse postorder.
    pub blocks: IndexVec<BlockId, Block>,
    pub variables: Variables,
    /// The ids that are in registers when a wavefront starts.
    pub preloaded: Vec<(Variable, Register)>,
    /// What [guards](super::structure) test. It is live out of each block that sets it.
    pub label: Variable,
}

impl Code {
    /// The blocks, those in the deepest loops first.
    pub fn hottest_first(&self) -> Vec<BlockId> {
        let mut blocks: Vec<BlockId> = self.blocks.indices().collect();
        blocks.sort_by_key(|&id| std::cmp::Reverse(self.blocks[id].loop_depth));
        blocks
    }
}

/// The supply of variables.
#[derive(Clone, Debug)]
pub struct Variables {
    pub count: usize,
}

impl Variables {
    pub fn fresh(&mut self) -> Variable {
        self.count += 1;
        Variable::new(self.count - 1)
    }

    pub fn table<T: Clone>(&self, initial: T) -> IndexVec<Variable, T> {
        index_vec::index_vec![initial; self.count]
    }
}
