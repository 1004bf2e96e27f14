//! Keeps private variables in registers.
//!
//! A slot whose address is only offset, loaded from and stored to becomes one variable for each
//! word, whatever types it is accessed with. Its address is then set to 0, so that what is left of
//! each address is the offset. A small slot may be indexed at run time, through selects.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use sim_isa::AluOp::{AddInt, And, BitSelect, ExtractUint, SetEqInt, Shl, SubInt};

use crate::ir::{
    Access, Definition, Input, Instruction, InstructionId, Operation, SlotId, Value, Values,
    Variable, Variables,
};
use crate::optimize::analysis::facts::low_mask;
use crate::optimize::emitter::Emitter;
use crate::optimize::job::Job;
use crate::optimize::rewrite::rewrite;

/// The largest slot that is indexed through selects. A store then takes about seven bundles, which
/// is still far less than a trip to scratch.
const MAX_SELECTED_BYTES: u32 = 64;

/// Promotes the slots that are accessed at constant offsets only.
pub fn fixed_offsets(job: &mut Job) -> bool {
    promote(job, 0)
}

/// Also promotes small slots with run-time offsets.
pub fn small_arrays(job: &mut Job) -> bool {
    promote(job, MAX_SELECTED_BYTES)
}

fn promote(job: &mut Job, max_selected_bytes: u32) -> bool {
    if job.function.slots.is_empty() {
        return false;
    }
    let survey = Survey::new(job);
    let is_promoted = |slot: SlotId| match survey.usage[slot] {
        Usage::Fixed => true,
        Usage::Indexed => job.function.slots[slot].bytes <= max_selected_bytes,
        Usage::Unused | Usage::Escapes => false,
    };
    let promoted: IndexVec<SlotId, bool> = job.function.slots.indices().map(is_promoted).collect();
    if !promoted.contains(&true) {
        return false;
    }
    let zero = job.function.constant(0);
    for slot in promoted.indices().filter(|&slot| promoted[slot]) {
        let address = job.function.input(Input::Slot(slot));
        job.function.replace(address, zero);
    }
    let mut registers = Registers::default();
    rewrite(job, |e, instruction| {
        let access = instruction.operation.access()?;
        let slot = survey.accesses[e.visiting].filter(|&slot| promoted[slot])?;
        Some(registers.access(e, slot, access, instruction))
    });
    registers.variables.resolve(&mut job.function, &job.cfg);
    job.function.apply_replacements();
    true
}

/// The most demanding use of a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Unused,
    Fixed,
    Indexed,
    Escapes,
}

/// How the slots' addresses are used.
struct Survey {
    /// The slot that a value points into, and the offset if it is constant.
    addresses: IndexVec<Value, Option<(SlotId, Option<u32>)>>,
    usage: IndexVec<SlotId, Usage>,
    /// The slot that a load or store goes to.
    accesses: IndexVec<InstructionId, Option<SlotId>>,
}

impl Survey {
    fn new(job: &Job) -> Self {
        let function = &job.function;
        let as_slot = |value| match function.definition(Value::new(value)) {
            Definition::Input(Input::Slot(slot)) => Some((slot, Some(0))),
            _ => None,
        };
        let mut survey = Self {
            addresses: (0..function.value_count()).map(as_slot).collect(),
            usage: index_vec![Usage::Unused; function.slots.len()],
            accesses: index_vec![None; function.instructions.len()],
        };
        for &block in job.cfg.order() {
            for &id in &function.blocks[block].instructions {
                let harmless = survey.follow(job, id);
                let operands = function.instructions[id].operands.iter().enumerate();
                for (_, &operand) in operands.filter(|&(index, _)| Some(index) != harmless) {
                    survey.note(operand, Usage::Escapes);
                }
            }
            function.blocks[block]
                .terminator
                .operands()
                .for_each(|it| survey.note(it, Usage::Escapes));
        }
        survey
    }

    fn note(&mut self, value: Value, usage: Usage) {
        if let Some((slot, _)) = self.addresses[value] {
            self.usage[slot] = self.usage[slot].max(usage);
        }
    }

    /// Notes an access to a slot or a step within one, and gives the operand that is its address.
    fn follow(&mut self, job: &Job, id: InstructionId) -> Option<usize> {
        let instruction = &job.function.instructions[id];
        let operands = &instruction.operands;
        let index = operands.iter().position(|&operand| self.addresses[operand].is_some())?;
        let (slot, offset) = self.addresses[operands[index]]?;
        match (instruction.operation, index) {
            (Operation::Alu(op @ AddInt), _) | (Operation::Alu(op @ SubInt), 0) => {
                let step = job.function.as_constant(operands[1 - index]);
                let moved = offset.zip(step).map(|(offset, step)| op.evaluate(&[offset, step])[0]);
                self.addresses[instruction.results[0]] = Some((slot, moved));
            }
            (Operation::Load(access) | Operation::Store(access), 0) if !access.volatile => {
                let alignment = access.width.bytes().min(4);
                let usage =
                    match offset.map(|offset| offset.wrapping_add(access.offset) % alignment) {
                        Some(0) => Usage::Fixed,
                        Some(_) => Usage::Escapes,
                        None => Usage::Indexed,
                    };
                self.note(operands[0], usage);
                self.accesses[id] = Some(slot);
            }
            _ => return None,
        }
        Some(index)
    }
}

/// The variables that stand for the promoted slots' words.
#[derive(Default)]
struct Registers {
    variables: Variables,
    by_offset: FxHashMap<(SlotId, u32), Variable>,
}

impl Registers {
    fn access(
        &mut self,
        e: &mut Emitter,
        slot: SlotId,
        access: Access,
        instruction: &Instruction,
    ) -> Values {
        let start = e.immediate(AddInt, instruction.operands[0], access.offset);
        let stored = &instruction.operands[1..];
        if access.width.bytes() < 4 {
            let (word, byte) = (e.immediate(And, start, !3), e.immediate(And, start, 3));
            let (shift, bits) = (e.immediate(Shl, byte, 3), 8 * access.width.bytes());
            let Some(&value) = stored.first() else {
                let operands = [self.load(e, slot, word), shift, e.constant(bits)];
                return Values::from_elem(e.alu(ExtractUint, operands), 1);
            };
            let ones = e.constant(low_mask(bits));
            let (mask, value) = (e.alu(Shl, [ones, shift]), e.alu(Shl, [value, shift]));
            self.store(e, slot, word, value, Some(mask));
            return Values::new();
        }
        let mut loaded = Values::new();
        for index in 0..access.width.words() {
            let word = e.immediate(AddInt, start, 4 * index as u32);
            match stored.get(index) {
                Some(&value) => self.store(e, slot, word, value, None),
                None => loaded.push(self.load(e, slot, word)),
            }
        }
        loaded
    }

    /// The words of the slot that `offset` may name, each with its variable.
    fn candidates(&mut self, e: &Emitter, slot: SlotId, offset: Value) -> Vec<(u32, Variable)> {
        let (facts, size) = (e.facts(offset), e.function.slots[slot].bytes);
        let (low, high) = facts.span(false);
        let offsets = ((low as u32) & !3..size.min((high as u32).saturating_add(1))).step_by(4);
        let mut variable =
            |at| *self.by_offset.entry((slot, at)).or_insert_with(|| self.variables.declare());
        offsets.filter(|&at| facts.contains(at)).map(|at| (at, variable(at))).collect()
    }

    /// Picks among the candidates in a tree of selects, by one bit of the offset at each level.
    fn load(&mut self, e: &mut Emitter, slot: SlotId, offset: Value) -> Value {
        let candidates = self.candidates(e, slot, offset).into_iter();
        let mut level: Vec<_> =
            candidates.map(|(at, it)| (at, self.variables.read(e.function, it, e.block))).collect();
        let mut bit = 4;
        while level.len() > 1 {
            let pairs = level.chunk_by(|a, b| a.0 | bit == b.0 | bit);
            level = pairs
                .map(|pair| match *pair {
                    [(at, clear), (_, set)] => {
                        let is_set = e.immediate(And, offset, bit);
                        (at, e.select(is_set, set, clear))
                    }
                    _ => (pair[0].0 & !bit, pair[0].1),
                })
                .collect();
            bit *= 2;
        }
        level.first().map_or_else(|| e.function.undefined(), |&(_, value)| value)
    }

    /// Writes the word that `offset` names, or only its bits that are set in `mask`.
    fn store(
        &mut self,
        e: &mut Emitter,
        slot: SlotId,
        offset: Value,
        value: Value,
        mask: Option<Value>,
    ) {
        for (at, variable) in self.candidates(e, slot, offset) {
            let mut new = value;
            if mask.is_some() || e.bits(offset).is_none() {
                let old = self.variables.read(e.function, variable, e.block);
                let merged = mask.map_or(value, |mask| e.alu(BitSelect, [mask, value, old]));
                let is_named = e.immediate(SetEqInt, offset, at);
                new = e.select(is_named, merged, old);
            }
            self.variables.write(variable, e.block, new);
        }
    }
}
