//! Instruction selection: from the IR to machine operations, still in SSA form.
//!
//! Constants and launch words become operands, sign changes become source modifiers, and a
//! comparison merges with the branch that tests it. Whatever that leaves unused is dropped.

mod branch;
mod memory;
mod paths;

use arrayvec::ArrayVec;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use sim_isa::{AluOp, Channel, Kernel, Operation, Position, Register, launch, rules};
use smallvec::SmallVec;

use self::paths::Paths;
use super::code::{Action, Block, Code, Effect, Input, Op, Source, Variable, Variables};
use super::flow::{BlockId, Flow};
use super::structure::Structure;
use crate::ir::{self, Definition, Function, Terminator, Value};

const SIGN: u32 = 1 << 31;

/// The graph of `function`, in which a branch with one target is a jump.
pub fn flow_of(function: &Function) -> Flow {
    let successors = function.blocks.indices().map(|block| {
        let mut targets: ArrayVec<BlockId, 2> = function.successors(block).collect();
        if targets.first() == targets.get(1) {
            targets.truncate(1);
        }
        targets
    });
    Flow::new(successors.collect())
}

/// Whether each block holds a barrier.
pub fn barriers_of(function: &Function) -> IndexVec<BlockId, bool> {
    let is_barrier = |it: &ir::Instruction| it.operation == ir::Operation::Barrier;
    function.blocks.indices().map(|block| function.body(block).any(is_barrier)).collect()
}

/// Translates `function`, and lists the constant buffers that it reads in `kernel`.
pub fn select(function: &Function, structure: &Structure, kernel: &mut Kernel) -> Code {
    let mut variables = Variables { count: function.value_count() };
    let mut selector = Selector {
        function,
        paths: Paths::of(function, kernel),
        kernel,
        use_counts: function.use_counts(),
        label: variables.fresh(),
        variables,
        constants: FxHashMap::default(),
        sums: FxHashMap::default(),
        ops: Vec::new(),
        position: Position::default(),
    };
    let mut blocks: IndexVec<BlockId, Block> =
        function.blocks.indices().map(|block| selector.block(block, structure)).collect();
    for (block, depth) in structure.layout() {
        blocks[block].loop_depth = depth;
    }
    let Selector { variables, label, .. } = selector;
    let mut code = Code { blocks, variables, preloaded: preloaded_ids(function), label };
    drop_unused(&mut code);
    code
}

fn variable_of(value: Value) -> Variable {
    Variable::new(value.index())
}

fn preloaded_ids(function: &Function) -> Vec<(Variable, Register)> {
    let ids = (0..function.value_count()).map(Value::new).filter_map(|value| {
        let (index, dimension) = match function.definition(value) {
            Definition::Input(ir::Input::LocalId(it)) => (launch::LOCAL_ID_REGISTER, it),
            Definition::Input(ir::Input::GroupId(it)) => (launch::GROUP_ID_REGISTER, it),
            _ => return None,
        };
        Some((variable_of(value), Register::new(index, Channel::ALL[usize::from(dimension)])))
    });
    ids.collect()
}

/// Removes the arithmetic that nothing reads, and forgets the ids that nothing reads.
fn drop_unused(code: &mut Code) {
    let mut used = code.variables.table(false);
    used[code.label] = true;
    // Later blocks first, so that a variable's readers are seen before its definition.
    for block in code.blocks.iter_mut().rev() {
        block.passed_variables().for_each(|variable| used[variable] = true);
        block.ops.reverse();
        block.ops.retain(|op| {
            let is_pure = matches!(op.action, Action::Alu(Operation::Alu(_)));
            let needed = !is_pure || op.writes().any(|variable| used[variable]);
            if needed {
                op.reads().for_each(|variable| used[variable] = true);
            }
            needed
        });
        block.ops.reverse();
    }
    code.preloaded.retain(|&(variable, _)| used[variable]);
}

struct Selector<'a> {
    function: &'a Function,
    kernel: &'a mut Kernel,
    paths: Paths,
    use_counts: IndexVec<Value, u32>,
    variables: Variables,
    label: Variable,
    /// The loaded values that are words of a constant buffer.
    constants: FxHashMap<Value, Input>,
    /// The variables of this block that hold an input plus a constant.
    sums: FxHashMap<(Input, u32), Variable>,
    ops: Vec<Op>,
    position: Position,
}

impl Selector<'_> {
    fn block(&mut self, id: BlockId, structure: &Structure) -> Block {
        let block = &self.function.blocks[id];
        self.sums.clear();
        self.ops.reserve(block.instructions.len() + 1);
        for instruction in self.function.body(id) {
            self.move_to(instruction.position);
            self.instruction(instruction);
        }
        self.move_to(block.position);
        let arguments = self.edge_arguments(&block.terminator);
        self.set_label(structure.labels[id], &block.terminator);
        if let (true, &Terminator::Branch(condition, _)) = (structure.tests[id], &block.terminator)
        {
            self.test(condition, id);
        }
        Block {
            parameters: block.parameters.iter().copied().map(variable_of).collect(),
            ops: std::mem::take(&mut self.ops),
            arguments,
            loop_depth: 0,
            position: self.position,
        }
    }

    /// Code with no place of its own takes that of the code before it.
    fn move_to(&mut self, position: Position) {
        if position.line != 0 {
            self.position = position;
        } else if self.position.line == 0 {
            self.position = self.kernel.position;
        }
    }

    fn instruction(&mut self, instruction: &ir::Instruction) {
        match instruction.operation {
            ir::Operation::Alu(op) => self.arithmetic(op, instruction),
            ir::Operation::Barrier => self.fence(Action::Alu(Operation::Barrier)),
            ir::Operation::Fence => {
                let is_global = self.function.as_constant(instruction.operands[0]) != Some(0);
                let waits = is_global && self.paths.writes_device_memory;
                self.fence(if waits { Action::WaitStores } else { Action::Fence });
            }
            _ => self.memory(instruction),
        }
    }

    fn fence(&mut self, action: Action) {
        self.ops
            .push(Op { effect: Effect::Fence, ..Op::new(action, SmallVec::new(), self.position) });
    }

    fn arithmetic(&mut self, op: AluOp, instruction: &ir::Instruction) {
        let sources = self.alu_sources(op, &instruction.operands);
        let result = variable_of(instruction.results[0]);
        if let (AluOp::AddInt, &[base, Source { input: Input::Literal(offset), .. }]) =
            (op, &sources[..])
        {
            self.sums.insert((base.input, offset), result);
        }
        let results = instruction.results.iter().map(|&value| Some(variable_of(value))).collect();
        self.push_alu(Op {
            results,
            ..Op::new(Action::Alu(Operation::Alu(op)), sources, self.position)
        });
    }

    /// Adds an ALU operation, first copying the constants that a bundle has no ports for.
    fn push_alu(&mut self, mut op: Op) {
        let mut halves = ArrayVec::<_, { rules::CONSTANT_PORTS }>::new();
        let mut literals = 0;
        for source in &mut op.sources {
            let fits = match source.input {
                Input::Variable(_) => true,
                Input::Literal(_) => {
                    literals += 1;
                    literals <= rules::MAX_LITERALS
                }
                Input::Constant { buffer, word } => {
                    let half = (buffer, word / 2);
                    halves.contains(&half) || halves.try_push(half).is_ok()
                }
            };
            if !fits {
                source.input = Input::Variable(self.in_register(source.input));
            }
        }
        self.ops.push(op);
    }

    fn input(&self, value: Value) -> Input {
        match self.function.definition(value) {
            Definition::Constant(bits) => Input::Literal(bits),
            Definition::Undefined => Input::Literal(0),
            Definition::Input(ir::Input::Launch(word)) => Input::Constant { buffer: 0, word },
            _ => self.constants.get(&value).copied().unwrap_or(Input::Variable(variable_of(value))),
        }
    }

    fn sources(&self, values: &[Value]) -> SmallVec<[Source; 3]> {
        values.iter().map(|&value| self.input(value).into()).collect()
    }

    fn alu_sources(&self, op: AluOp, values: &[Value]) -> SmallVec<[Source; 3]> {
        let source = |(index, &value): (usize, &Value)| match op.takes_modifiers(index) {
            true => self.with_modifiers(value),
            false => self.input(value).into(),
        };
        values.iter().enumerate().map(source).collect()
    }

    /// The operation, other operand and constant of a value that is computed with a constant.
    fn with_constant(&self, value: Value) -> Option<(AluOp, Value, u32)> {
        let producer = self.function.producer(value)?;
        let (ir::Operation::Alu(op), &[a, b]) = (producer.operation, &producer.operands[..]) else {
            return None;
        };
        match (self.function.as_constant(a), self.function.as_constant(b)) {
            (_, Some(constant)) => Some((op, a, constant)),
            (Some(constant), _) if op.is_commutative() => Some((op, b, constant)),
            _ => None,
        }
    }

    /// Looks through changes of the sign bit. Inside an absolute value they have no effect.
    fn with_modifiers(&self, mut value: Value) -> Source {
        let (mut absolute, mut negate) = (false, false);
        while let Some((op, inner, constant)) = self.with_constant(value) {
            let (clears, flips) = match (op, constant) {
                (AluOp::Xor, SIGN) => (false, true),
                (AluOp::Or, SIGN) => (true, true),
                (AluOp::And, mask) if mask == !SIGN => (true, false),
                _ => break,
            };
            negate ^= flips && !absolute;
            absolute |= clears;
            value = inner;
        }
        let mut input = self.input(value);
        // A literal and its negation then share a word, and -1.0 and -0.5 become inline.
        if let Input::Literal(bits) = &mut input
            && *bits != u32::MAX
        {
            negate ^= *bits & SIGN != 0 && !absolute;
            *bits &= !SIGN;
        }
        Source { input, absolute, negate }
    }

    fn in_register(&mut self, input: Input) -> Variable {
        match input {
            Input::Variable(variable) => variable,
            _ => self.sum(input, 0),
        }
    }

    /// A variable that holds `input + offset`, shared within the block.
    fn sum(&mut self, input: Input, offset: u32) -> Variable {
        *self.sums.entry((input, offset)).or_insert_with(|| {
            let result = self.variables.fresh();
            let sources = [input.into(), Input::Literal(offset).into()];
            self.ops.push(match offset {
                0 => Op::copy(result, sources[0], self.position),
                _ => Op::alu(AluOp::AddInt, result, &sources, self.position),
            });
            result
        })
    }
}
