//! Selects fetches, stores, LDS operations and constant-buffer operands.

use arrayvec::ArrayVec;
use sim_isa::{
    AluOp, Atomic, FetchSource, ImageRead, LdsOp, Operation, Path, Resource, StoreTarget, Vector,
    Width, launch,
};
use smallvec::{SmallVec, smallvec};

use super::{Selector, variable_of};
use crate::backend::code::{Action, Effect, Footprint, Input, Memory, Op, Source, Variable};
use crate::ir::{self, Access, Space, Value};

/// Stands for registers until the scheduler supplies them.
const NO_VECTOR: Vector = Vector { index: 0, channels: [None; 4] };

type Results = ArrayVec<Option<Variable>, 4>;

impl Selector<'_> {
    pub(super) fn memory(&mut self, instruction: &ir::Instruction) {
        let used = |&value: &Value| (self.use_counts[value] > 0).then(|| variable_of(value));
        let results: Results = instruction.results.iter().map(used).collect();
        let action = match instruction.operation {
            ir::Operation::ReadImage { argument, sampler, float_coordinates } => {
                let read =
                    ImageRead { argument, coordinates: NO_VECTOR, float_coordinates, sampler };
                Action::Fetch(FetchSource::Image(read))
            }
            ir::Operation::WriteImage { argument } => {
                Action::Store(StoreTarget::Image { argument, coordinates: NO_VECTOR })
            }
            operation => {
                let access = operation.access().expect("the optimiser expands pseudo-operations");
                return match access.space {
                    Space::Local => self.local(instruction, &access, results),
                    _ => self.device(instruction, &access, results),
                };
            }
        };
        let op = Op::new(action, self.sources(&instruction.operands), self.position);
        // An image may be made from a buffer, so its writes stay in order with all others.
        let effect = if results.is_empty() { Effect::Fence } else { Effect::None };
        self.ops.push(Op { results, effect, ..op });
    }

    /// An address as an input plus a constant.
    fn split_address(&self, address: Value) -> (Input, u32) {
        match (self.with_constant(address), self.input(address)) {
            (Some((AluOp::AddInt, base, offset)), _) => (self.input(base), offset),
            (_, Input::Literal(offset)) => (Input::Literal(0), offset),
            (_, input) => (input, 0),
        }
    }

    fn footprint(&self, access: &Access, address: Value, writes: bool) -> Footprint {
        let (base, offset) = self.split_address(address);
        Footprint {
            memory: match access.space {
                Space::Private => Memory::Private,
                Space::Local => Memory::Local,
                Space::Global | Space::Constant => Memory::Global,
            },
            ordered: writes || access.volatile,
            resource: access.resource,
            exclusive: self.paths.is_exclusive(access),
            base,
            offset: offset.wrapping_add(access.offset),
            bytes: access.width.bytes(),
        }
    }

    /// An access to global, constant or private memory.
    fn device(&mut self, instruction: &ir::Instruction, access: &Access, results: Results) {
        let (address, data) = (instruction.operands[0], &instruction.operands[1..]);
        let writes = !data.is_empty();
        if !writes && self.read_constant_buffer(instruction, access) {
            return;
        }
        let space = match access.space {
            Space::Private => sim_isa::Space::Scratch,
            _ => {
                let path = self.paths.path(access, writes);
                sim_isa::Space::Global { resource: access.resource, path }
            }
        };
        let mut template =
            sim_isa::Access { space, address: None, offset: access.offset, width: access.width };
        let mut sources = self.sources(data);
        sources.push(match (self.input(address), access.space) {
            (Input::Literal(fixed), Space::Private) => {
                template.offset = fixed.wrapping_add(access.offset) & sim_isa::WINDOW_ADDRESS_MASK;
                Input::Literal(0).into()
            }
            (input, _) => self.in_register(input).into(),
        });
        let action = match instruction.operation {
            ir::Operation::Atomic(op, _) => {
                Action::Store(StoreTarget::Atomic(Atomic { access: template, op, result: None }))
            }
            _ if writes => Action::Store(StoreTarget::Memory(template)),
            _ => Action::Fetch(FetchSource::Memory(template)),
        };
        let effect = match space {
            sim_isa::Space::Global { path: Path::Cached, .. } => Effect::None,
            _ => Effect::Access(self.footprint(access, address, writes)),
        };
        self.ops.push(Op { results, effect, ..Op::new(action, sources, self.position) });
    }

    /// Makes operands of a load of whole words at a fixed place in a `constant` buffer.
    fn read_constant_buffer(&mut self, instruction: &ir::Instruction, access: &Access) -> bool {
        let Some(resource) = access.resource else { return false };
        let word = match resource {
            Resource::Argument(index) => self.kernel.arguments[usize::from(index)].word,
            Resource::ConstantData => launch::CONSTANT_DATA_ADDRESS,
            Resource::Printf => return false,
        };
        let buffers = &self.kernel.constant_buffers;
        let index = buffers.iter().position(|&it| it == resource).unwrap_or(buffers.len());
        let Ok(buffer) = u8::try_from(index + 1) else { return false };
        if access.space != Space::Constant
            || self.input(instruction.operands[0]) != (Input::Constant { buffer: 0, word })
            || access.width.bytes() < 4
            || !access.offset.is_multiple_of(4)
        {
            return false;
        }
        if index == buffers.len() {
            self.kernel.constant_buffers.push(resource);
        }
        for (word, &value) in ((access.offset / 4) as u16..).zip(&instruction.results) {
            self.constants.insert(value, Input::Constant { buffer, word });
        }
        true
    }

    /// An access to the LDS, which moves at most two words at a time.
    fn local(&mut self, instruction: &ir::Instruction, access: &Access, results: Results) {
        let (address, data) = (instruction.operands[0], &instruction.operands[1..]);
        let whole = self.footprint(access, address, !data.is_empty());
        let narrow = if access.width.words() == 1 { access.width } else { Width::B32 };
        if let ir::Operation::Atomic(op, _) = instruction.operation {
            let returns = results.iter().any(Option::is_some);
            let atomic = LdsOp::Atomic { op, wide: access.width == Width::B64, returns };
            let results = if returns { results } else { Results::new() };
            return self.lds(atomic, self.sources(&instruction.operands), results, whole);
        }
        for (pair, words) in data.chunks(2).enumerate() {
            let mut sources = smallvec![self.word_address(address, 2 * pair)];
            sources.extend(self.sources(words));
            let op = if words.len() == 2 { LdsOp::WritePair } else { LdsOp::Write(narrow) };
            self.lds(op, sources, Results::new(), whole);
        }
        let wanted = |&word: &usize| results[word].is_some() || access.volatile;
        let words: ArrayVec<usize, 4> = (0..results.len()).filter(wanted).collect();
        for words in words.chunks(2) {
            let sources = words.iter().map(|&word| self.word_address(address, word)).collect();
            let op = if words.len() == 2 { LdsOp::ReadPair } else { LdsOp::Read(narrow) };
            self.lds(op, sources, words.iter().map(|&word| results[word]).collect(), whole);
        }
    }

    fn word_address(&mut self, address: Value, word: usize) -> Source {
        if word == 0 {
            return self.input(address).into();
        }
        let (base, offset) = self.split_address(address);
        match (base, offset.wrapping_add(4 * word as u32)) {
            (Input::Literal(base), offset) => Input::Literal(base.wrapping_add(offset)).into(),
            (base, offset) => self.sum(base, offset).into(),
        }
    }

    fn lds(
        &mut self,
        op: LdsOp,
        sources: SmallVec<[Source; 3]>,
        results: Results,
        footprint: Footprint,
    ) {
        let op = Op::new(Action::Alu(Operation::Lds(op)), sources, self.position);
        self.push_alu(Op { results, effect: Effect::Access(footprint), ..op });
    }
}
