//! Random functions that stress the back end: any control flow, every opcode, and much pressure.

use fastrand::Rng;
use sim_isa::{AluOp, AtomicOp};

use crate::ir::{BlockId, Builder, Function, Input, Pointer, Space, Value, Variable};

/// How many backward edges one run may take.
const FUEL: u32 = 12;

struct Generator {
    builder: Builder,
    rng: Rng,
    variables: Vec<Variable>,
}

pub fn function(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let mut builder = Builder::new(0, 0);
    let count = [3, 8, 20, 60, 300][rng.usize(..5)];
    let variables = (0..count).map(|_| builder.new_variable()).collect();
    let blocks: Vec<BlockId> = (0..rng.usize(1..12)).map(|_| builder.new_block()).collect();
    let fuel = builder.new_variable();
    let mut generator = Generator { builder, rng, variables };
    generator.start(fuel);
    generator.builder.jump(blocks[0]);
    for (index, &block) in blocks.iter().enumerate() {
        generator.builder.switch_to(block);
        let longest = [2, 12, 120][generator.rng.usize(..3)];
        (0..generator.rng.usize(..longest)).for_each(|_| generator.statement());
        generator.end_block(&blocks, index, fuel);
    }
    generator.builder.finish()
}

impl Generator {
    fn start(&mut self, fuel: Variable) {
        let full = self.builder.constant(FUEL);
        self.builder.write(fuel, full);
        for variable in self.variables.clone() {
            let leaf = self.leaf();
            let value = match self.rng.bool() {
                true => self.builder.alu_immediate(AluOp::MulLo, leaf, self.rng.u32(..)),
                false => leaf,
            };
            self.builder.write(variable, value);
        }
    }

    fn leaf(&mut self) -> Value {
        match self.rng.u32(..8) {
            0 => self.builder.input(Input::LocalId(self.rng.u8(..3))),
            1 => self.builder.input(Input::GroupId(self.rng.u8(..3))),
            2..=4 => self.builder.input(Input::Launch(self.rng.u16(..600))),
            5 => self.builder.constant(self.rng.u32(..2)),
            _ => self.builder.constant(self.rng.u32(..)),
        }
    }

    fn operands(&mut self, count: usize) -> Vec<Value> {
        let operand = |_| match self.rng.u32(..6) {
            0 => self.leaf(),
            _ => self.builder.read(self.variables[self.rng.usize(..self.variables.len())]),
        };
        (0..count).map(operand).collect()
    }

    fn assign(&mut self, values: &[Value]) {
        for &value in values {
            self.builder.write(self.variables[self.rng.usize(..self.variables.len())], value);
        }
    }

    fn pointer(&mut self, space: Space) -> Pointer {
        let index = self.operands(1)[0];
        let base = self.builder.alu_immediate(AluOp::And, index, 0x1c);
        let address = self.builder.alu_immediate(AluOp::AddInt, base, 4 * self.rng.u32(..4));
        Pointer { space, address, alignment: 4, volatile: self.rng.u32(..10) == 0 }
    }

    fn statement(&mut self) {
        let space = [Space::Global, Space::Local, Space::Private][self.rng.usize(..3)];
        let bytes = [1, 2, 4, 4, 4, 8, 12, 16][self.rng.usize(..8)];
        let results = match self.rng.u32(..40) {
            0..=4 => {
                let pointer = self.pointer(space);
                self.builder.load(pointer, bytes).to_vec()
            }
            5..=7 => {
                let (pointer, words) = (self.pointer(space), self.operands(4));
                return self.builder.store(pointer, bytes, &words);
            }
            8 if space != Space::Private => {
                let op = AtomicOp::ALL[self.rng.usize(..AtomicOp::ALL.len())];
                let (address, words) = (self.pointer(space).address, op.data_words(bytes > 4));
                let data = self.operands(words);
                self.builder.atomic(op, space, address, &data).to_vec()
            }
            9 => {
                let global = self.builder.constant(self.rng.u32(..2));
                return self.builder.barrier(global);
            }
            10..=13 => self.operands(2),
            14..=16 => {
                let changes = [(AluOp::Xor, 1 << 31), (AluOp::Or, 1 << 31), (AluOp::And, !0 >> 1)];
                let ((op, mask), operand) = (changes[self.rng.usize(..3)], self.operands(1)[0]);
                vec![self.builder.alu_immediate(op, operand, mask)]
            }
            kind => {
                // Most opcodes lose information, so additions keep the values lively.
                let any = AluOp::ALL[self.rng.usize(..AluOp::ALL.len())];
                let op = if kind < 28 { AluOp::AddInt } else { any };
                let operands = self.operands(op.source_words());
                self.builder.alu_words(op, &operands).to_vec()
            }
        };
        self.assign(&results);
    }

    fn end_block(&mut self, blocks: &[BlockId], index: usize, fuel: Variable) {
        let Some(&next) = blocks.get(index + 1) else { return self.store_everything() };
        let other = self.rng.usize(..blocks.len());
        let operands = self.operands(2);
        let mut condition = self.builder.alu(AluOp::SetGtInt, &operands);
        if self.rng.bool() {
            let ops = [AluOp::SetGeUint, AluOp::SetEqInt, AluOp::SetGt, AluOp::SetNe, AluOp::Xor];
            let operands = self.operands(2);
            let second = self.builder.alu(ops[self.rng.usize(..ops.len())], &operands);
            let logic = if self.rng.bool() { AluOp::And } else { AluOp::Or };
            condition = self.builder.alu(logic, &[condition, second]);
        }
        if other <= index {
            let before = self.builder.read(fuel);
            let after = self.builder.alu_immediate(AluOp::SubInt, before, 1);
            self.builder.write(fuel, after);
            let has_fuel = self.builder.alu_immediate(AluOp::SetGtInt, before, 0);
            condition = self.builder.alu(AluOp::And, &[condition, has_fuel]);
        }
        self.builder.branch(condition, blocks[other], next);
    }

    fn store_everything(&mut self) {
        for (index, variables) in (0..).zip(self.variables.chunks(self.rng.usize(1..=4))) {
            let words: Vec<Value> = variables.iter().map(|&it| self.builder.read(it)).collect();
            let address = self.builder.constant(64 + 16 * index);
            let pointer = Pointer { space: Space::Global, address, alignment: 4, volatile: false };
            self.builder.store(pointer, 4 * words.len() as u32, &words);
        }
    }
}
