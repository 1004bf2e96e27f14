//! Runs one work-item, from the IR or from the finished code.

use std::collections::BTreeMap;

use index_vec::index_vec;
use sim_isa::{
    Access, AtomicOp, Bundle, Channel, Control, FetchSource, Guard, Kernel, LdsOp, LdsQueue,
    Operand, Operation, Register, StoreTarget, Target, Vector, Width,
};

use crate::ir::{self, Definition, Function, Input, Space, Terminator};

/// The bytes of private memory that the functions use. Spills lie beyond.
pub const PRIVATE_BYTES: u32 = 64;

/// An arbitrary word for each number.
fn noise(number: u32) -> u32 {
    (number + 1).wrapping_mul(0x9e37_79b9).rotate_left(13)
}

fn id(register: u32, dimension: usize) -> u32 {
    noise(1000 + 4 * register + dimension as u32)
}

/// The bytes that have been written.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Memory(BTreeMap<(Space, u32), u8>);

impl Memory {
    fn read(&self, space: Space, address: u32, width: Width) -> Vec<u32> {
        let byte = |at: u32| self.0.get(&(space, at)).copied().unwrap_or(noise(at) as u8);
        let word = |at: u32| u32::from_le_bytes([0, 1, 2, 3].map(|index| byte(at + index)));
        (0..width.words() as u32).map(|index| width.extend(word(address + 4 * index))).collect()
    }

    fn write(&mut self, space: Space, address: u32, width: Width, words: &[u32]) {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        self.0.extend((address..address + width.bytes()).map(|at| (space, at)).zip(bytes));
    }

    fn atomic(
        &mut self,
        op: AtomicOp,
        space: Space,
        at: u32,
        width: Width,
        data: &[u32],
    ) -> Vec<u32> {
        let number = |words: &[u32]| match *words {
            [low, high] => i64::from(low) | i64::from(high) << 32,
            _ => i64::from(words[0] as i32),
        };
        let old = self.read(space, at, width);
        let mut operands = data.chunks(width.words()).map(number);
        let new = op.apply(number(&old), operands.next().unwrap(), operands.next().unwrap_or(0));
        self.write(space, at, width, &[new as u32, (new >> 32) as u32]);
        old
    }
}

pub fn run_function(function: &Function) -> Memory {
    let mut memory = Memory::default();
    let mut values = index_vec![0; function.value_count()];
    for (value, word) in values.iter_mut_enumerated() {
        *word = match function.definition(value) {
            Definition::Constant(bits) => bits,
            Definition::Input(Input::Launch(word)) => noise(word.into()),
            Definition::Input(Input::LocalId(dimension)) => id(0, dimension.into()),
            Definition::Input(Input::GroupId(dimension)) => id(1, dimension.into()),
            _ => 0,
        };
    }
    let mut block = Function::ENTRY;
    loop {
        for instruction in function.body(block) {
            let words: Vec<u32> = instruction.operands.iter().map(|&it| values[it]).collect();
            let results = execute(instruction.operation, &words, &mut memory);
            instruction.results.iter().zip(results).for_each(|(&it, word)| values[it] = word);
        }
        let edge = match &function.blocks[block].terminator {
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => &edges[usize::from(values[*condition] == 0)],
            Terminator::Return(_) => return memory,
        };
        block = edge.target;
        let words: Vec<u32> = edge.arguments.iter().map(|&it| values[it]).collect();
        function.blocks[block]
            .parameters
            .iter()
            .zip(words)
            .for_each(|(&it, word)| values[it] = word);
    }
}

fn execute(operation: ir::Operation, words: &[u32], memory: &mut Memory) -> Vec<u32> {
    match operation {
        ir::Operation::Alu(op) => return op.evaluate(words).to_vec(),
        ir::Operation::Load(it) => return memory.read(it.space, words[0], it.width),
        ir::Operation::Store(it) => memory.write(it.space, words[0], it.width, &words[1..]),
        ir::Operation::Atomic(op, it) => {
            return memory.atomic(op, it.space, words[0], it.width, &words[1..]);
        }
        _ => {}
    }
    Vec::new()
}

#[derive(Default)]
struct Lane {
    memory: Memory,
    registers: BTreeMap<Register, u32>,
    previous: [u32; 5],
    queues: [Vec<u32>; 2],
    predicate: Option<bool>,
}

pub fn run_kernel(kernel: &Kernel) -> Memory {
    let mut lane = Lane::default();
    for (index, dimension) in (0..kernel.gprs.min(2)).flat_map(|it| [(it, 0), (it, 1), (it, 2)]) {
        lane.registers.insert(Register::new(index, Channel::ALL[dimension]), id(index, dimension));
    }
    let controls: Vec<&Control> = kernel.code.iter().map(|it| &it.control).collect();
    let (mut next, mut loop_starts) = (0, Vec::new());
    while let Some(control) = controls.get(next) {
        next += 1;
        let predicate = lane.predicate.take();
        let holds = |guard: &Guard| {
            *guard == Guard::Always || predicate.unwrap() == (*guard == Guard::IfTrue)
        };
        match control {
            Control::If(guard) if !holds(guard) => next += past_arm(&controls[next..]),
            Control::Else => next += past_arm(&controls[next..]),
            Control::Loop => loop_starts.push(next),
            Control::Break(guard) if holds(guard) => {
                let start = loop_starts.pop().unwrap();
                next = start + past_arm(&controls[start..]);
            }
            Control::Continue(guard) if holds(guard) => next = *loop_starts.last().unwrap(),
            Control::EndLoop => next = *loop_starts.last().unwrap(),
            _ => lane.clause(control),
        }
    }
    lane.memory.0.retain(|&(space, address), _| space != Space::Private || address < PRIVATE_BYTES);
    lane.memory
}

/// How many instructions lie up to and including the end of the arm or loop that starts here.
fn past_arm(controls: &[&Control]) -> usize {
    let mut depth = 0;
    let end = controls.iter().position(|control| {
        depth += i32::from(matches!(control, Control::If(_) | Control::Loop));
        depth -= i32::from(matches!(control, Control::EndIf | Control::EndLoop));
        depth < 0 || depth == 0 && **control == Control::Else
    });
    end.unwrap() + 1
}

impl Lane {
    fn place(&self, access: &Access) -> (Space, u32) {
        let is_scratch = access.space == sim_isa::Space::Scratch;
        let address = access.address.map_or(0, |register| self.registers[&register]);
        (if is_scratch { Space::Private } else { Space::Global }, address + access.offset)
    }

    fn deliver(&mut self, vector: Vector, words: Vec<u32>) {
        let pairs = words.into_iter().enumerate();
        self.registers
            .extend(pairs.filter_map(|(index, word)| Some((vector.element(index)?, word))));
    }

    fn clause(&mut self, control: &Control) {
        match control {
            Control::Alu(bundles) => bundles.iter().for_each(|bundle| self.bundle(bundle)),
            Control::Fetch(fetches) => {
                for fetch in fetches {
                    let FetchSource::Memory(access) = fetch.source else { panic!("no images") };
                    let (space, address) = self.place(&access);
                    self.deliver(fetch.destination, self.memory.read(space, address, access.width));
                }
            }
            Control::Store(stores) => stores.iter().for_each(|store| self.store(store)),
            _ => {}
        }
        self.registers.retain(|register, _| register.index < Target::MAX_GPRS);
    }

    fn store(&mut self, store: &sim_isa::Store) {
        let data =
            [0, 1, 2, 3].map(|it| store.data.element(it).map_or(0, |it| self.registers[&it]));
        match store.target {
            StoreTarget::Memory(access) => {
                let (space, address) = self.place(&access);
                self.memory.write(space, address, access.width, &data);
            }
            StoreTarget::Atomic(sim_isa::Atomic { access, op, result }) => {
                let (space, address) = self.place(&access);
                let old = self.memory.atomic(op, space, address, access.width, &data);
                result.into_iter().for_each(|result| self.deliver(result, old.clone()));
            }
            StoreTarget::Image { .. } => panic!("no images"),
        }
    }

    fn read(&self, source: &sim_isa::Source) -> u32 {
        source.modify(match source.operand {
            Operand::Register(register) => self.registers[&register],
            Operand::Previous(slot) => self.previous[slot as usize],
            Operand::Literal(bits) => bits,
            Operand::Constant { word, .. } => noise(word.into()),
            Operand::Pop(queue) => self.queues[queue as usize][0],
        })
    }

    fn bundle(&mut self, bundle: &Bundle) {
        let read_all =
            |it: &sim_isa::AluInstruction| it.sources.iter().map(|it| self.read(it)).collect();
        let sources: Vec<Vec<u32>> = bundle.instructions.iter().map(read_all).collect();
        for queue in [LdsQueue::A, LdsQueue::B] {
            if bundle.operands().any(|operand| operand == Operand::Pop(queue)) {
                self.queues[queue as usize].remove(0);
            }
        }
        for (instruction, words) in bundle.instructions.iter().zip(sources) {
            match instruction.operation {
                Operation::Alu(op) => {
                    let results = op.evaluate(&words);
                    for (index, slot) in instruction.result_slots().enumerate() {
                        self.previous[slot as usize] = results[index];
                        self.registers
                            .extend(instruction.destinations[index].zip(Some(results[index])));
                    }
                    if instruction.sets_predicate {
                        self.predicate = Some(results[0] != 0);
                    }
                }
                Operation::Lds(op) => {
                    for (&queue, word) in op.pushes().iter().zip(self.lds(op, &words)) {
                        self.queues[queue as usize].push(word);
                    }
                }
                Operation::Barrier => {}
            }
        }
    }

    fn lds(&mut self, op: LdsOp, words: &[u32]) -> Vec<u32> {
        let (memory, local) = (&mut self.memory, Space::Local);
        match op {
            LdsOp::Read(width) => return memory.read(local, words[0], width),
            LdsOp::ReadPair => {
                return words.iter().flat_map(|&at| memory.read(local, at, Width::B32)).collect();
            }
            LdsOp::Write(width) => memory.write(local, words[0], width, &words[1..]),
            LdsOp::WritePair => memory.write(local, words[0], Width::B64, &words[1..]),
            LdsOp::Atomic { op, wide, .. } => {
                let width = if wide { Width::B64 } else { Width::B32 };
                return memory.atomic(op, local, words[0], width, &words[1..]);
            }
        }
        Vec::new()
    }
}
