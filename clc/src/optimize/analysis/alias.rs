//! Which object each address derives from, and so which accesses may overlap.

use index_vec::{IndexVec, index_vec};
use indexmap::IndexMap;
use sim_isa::{AluOp, ArgumentKind, Resource, launch};

use crate::ir::{
    BlockId, Definition, Function, Input, Instruction, LocalVariableId, Operation, SlotId, Space,
    Value,
};
use crate::optimize::job::{Context, Job};

/// Something that a pointer can point into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Buffer(Resource),
    Slot(SlotId),
    LocalVariable(LocalVariableId),
}

/// How a word relates to the objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// Nothing has reached it yet.
    Unset,
    /// It is computed from no object's address. As an address, it came from memory or a number.
    Number,
    /// An object's address plus a number.
    Inside(Object),
    Unknown,
}

impl Origin {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, only) | (only, Self::Unset) => only,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }

    fn is_number(self) -> bool {
        matches!(self, Self::Unset | Self::Number)
    }
}

/// The object that each value of a function points into.
#[derive(Debug)]
pub struct Provenance {
    origins: IndexVec<Value, Origin>,
}

impl Provenance {
    /// Follows addresses through the function until nothing changes.
    pub fn new(job: &Job) -> Self {
        let function = &job.function;
        let values = (0..function.value_count()).map(Value::new);
        let mut origins = index_vec![Origin::Unset; function.value_count()];
        for value in values {
            origins[value] = leaf_origin(function, &job.context, value);
        }
        let mut provenance = Self { origins };
        while provenance.sweep(job) {}
        provenance
    }

    /// One pass in order. True if it changed a parameter of a block that it had already passed.
    fn sweep(&mut self, job: &Job) -> bool {
        let mut again = false;
        for &block in job.cfg.order() {
            for instruction in job.function.body(block) {
                let origin = self.result_origin(&job.function, instruction);
                instruction.results.iter().for_each(|&result| self.origins[result] = origin);
            }
            for edge in job.function.blocks[block].terminator.edges() {
                let parameters = &job.function.blocks[edge.target].parameters;
                for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                    let joined = self.origins[parameter].join(self.origins[argument]);
                    let changed = std::mem::replace(&mut self.origins[parameter], joined) != joined;
                    again |= changed && job.cfg.rank(edge.target) <= job.cfg.rank(block);
                }
            }
        }
        again
    }

    fn result_origin(&self, function: &Function, instruction: &Instruction) -> Origin {
        let operands = instruction.operands.as_slice();
        let origin = |index: usize| self.origins[operands[index]];
        let is_small = |bits: u32| bits.min(!bits) < 256;
        match instruction.operation {
            _ if operands.iter().all(|&operand| self.origins[operand].is_number()) => {
                Origin::Number
            }
            Operation::Alu(AluOp::AddInt | AluOp::SubInt) if origin(1).is_number() => origin(0),
            Operation::Alu(AluOp::AddInt) if origin(0).is_number() => origin(1),
            Operation::Alu(AluOp::SubInt)
                if origin(0) == origin(1) && origin(0) != Origin::Unknown =>
            {
                Origin::Number
            }
            // Rounding an address down keeps its object, and its lowest bits are a number.
            Operation::Alu(AluOp::And) => match function.as_constant(operands[1]) {
                Some(mask) if is_small(mask) && mask >> 31 == 1 => origin(0),
                Some(mask) if is_small(mask) => Origin::Number,
                _ => Origin::Unknown,
            },
            Operation::Alu(AluOp::CndEqInt) => origin(1).join(origin(2)),
            Operation::Alu(op) if op.is_comparison() => Origin::Number,
            operation if operation.is_pure() => Origin::Unknown,
            _ => Origin::Number,
        }
    }

    /// The object that `address` certainly derives from. A value newer than the analysis has none.
    pub fn object(&self, address: Value) -> Option<Object> {
        match self.origins.get(address)? {
            Origin::Inside(object) => Some(*object),
            _ => None,
        }
    }

    /// The memory that a load, store or atomic touches.
    pub fn location(&self, instruction: &Instruction) -> Option<Location> {
        let access = instruction.operation.access()?;
        let base = instruction.operands[0];
        let object = access.resource.map(Object::Buffer).or_else(|| self.object(base));
        let (space, offset, bytes) = (access.space, access.offset, access.width.bytes());
        Some(Location { space, object, base, offset, bytes })
    }
}

fn leaf_origin(function: &Function, context: &Context, value: Value) -> Origin {
    let buffer = |resource| Origin::Inside(Object::Buffer(resource));
    match function.definition(value) {
        Definition::Undefined | Definition::Parameter(_) | Definition::Result(_) => Origin::Unset,
        Definition::Input(Input::Slot(slot)) => Origin::Inside(Object::Slot(slot)),
        Definition::Input(Input::LocalVariable(id)) => Origin::Inside(Object::LocalVariable(id)),
        Definition::Input(Input::Data(_) | Input::Launch(launch::CONSTANT_DATA_ADDRESS)) => {
            buffer(Resource::ConstantData)
        }
        Definition::Input(Input::Launch(launch::PRINTF_ADDRESS)) => buffer(Resource::Printf),
        Definition::Input(Input::Launch(word)) => match context.argument_at(word) {
            Some((index, argument)) if matches!(argument.kind, ArgumentKind::Pointer { .. }) => {
                buffer(Resource::Argument(index))
            }
            _ => Origin::Number,
        },
        Definition::Constant(_) | Definition::Input(_) => Origin::Number,
    }
}

/// The bytes from `base + offset` on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Location {
    pub space: Space,
    pub object: Option<Object>,
    pub base: Value,
    pub offset: u32,
    pub bytes: u32,
}

impl Location {
    /// Whether the two may share a byte, in one execution of the definitions of their bases.
    pub fn may_overlap(&self, other: &Self, context: &Context) -> bool {
        if self.space == other.space && self.base == other.base {
            return other.offset.wrapping_sub(self.offset) < self.bytes
                || self.offset.wrapping_sub(other.offset) < other.bytes;
        }
        self.may_share_object(other, context)
    }

    /// Whether the two may lie in the same object.
    pub fn may_share_object(&self, other: &Self, context: &Context) -> bool {
        // The host can pass one buffer for two arguments, unless either is `restrict`.
        let may_be_passed_twice = |object| match object {
            Object::Buffer(Resource::Argument(index)) => matches!(
                context.kernel.arguments[usize::from(index)].kind,
                ArgumentKind::Pointer { qualifiers, .. } if !qualifiers.is_restrict
            ),
            _ => false,
        };
        self.space == other.space
            && match (self.object, other.object) {
                (Some(first), Some(second)) if first != second => {
                    self.space == Space::Global
                        && may_be_passed_twice(first)
                        && may_be_passed_twice(second)
                }
                _ => true,
            }
    }

    /// Whether other work-items can change it.
    pub fn is_shared(&self) -> bool {
        matches!(self.space, Space::Local | Space::Global)
    }
}

/// A summary of what some blocks write.
#[derive(Debug, Default)]
pub struct Writes {
    /// One write for each object.
    samples: IndexMap<(Space, Option<Object>), Location>,
    /// Whether any of their operations [`synchronises`].
    pub synchronise: bool,
}

impl Writes {
    pub fn of(function: &Function, provenance: &Provenance, blocks: &[BlockId]) -> Self {
        let mut writes = Self::default();
        for instruction in blocks.iter().flat_map(|&block| function.body(block)) {
            writes.synchronise |= synchronises(instruction.operation);
            if !matches!(instruction.operation, Operation::Load(_))
                && let Some(location) = provenance.location(instruction)
            {
                writes.samples.insert((location.space, location.object), location);
            }
        }
        writes
    }

    /// Whether they may write the object of `location`.
    pub fn may_change(&self, location: &Location, context: &Context) -> bool {
        self.samples.values().any(|written| written.may_share_object(location, context))
    }
}

/// Whether `operation` orders the work-item's accesses against those of other work-items. Programs
/// of the time use atomics and volatile accesses for that, as well as fences.
pub fn synchronises(operation: Operation) -> bool {
    match operation {
        Operation::Fence | Operation::Barrier | Operation::Atomic(..) => true,
        _ => operation.access().is_some_and(|it| it.volatile && it.space != Space::Private),
    }
}
