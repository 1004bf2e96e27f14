//! Builds ALU clauses a bundle at a time, with forwarding and the LDS queues.

use arrayvec::ArrayVec;
use sim_isa::{
    AluInstruction, AluOp, Bundle, Channel, LdsOp, LdsQueue, Operand, Operation, Position, Slot,
    Target, Width,
};

use super::Problem;
use super::bundle::{Claim, Packer};
use super::progress::Progress;
use crate::backend::code::{Input, Op, Variable};
use crate::backend::groups::Groups;

/// The most that a bundle adds to its clause: five slots and four literals.
const BUNDLE_ROOM: u32 = 7;

/// The LDS read of which two can make a pair.
const READ: Operation = Operation::Lds(LdsOp::Read(Width::B32));

type Lines = ArrayVec<(u8, u32), { Target::MAX_CONSTANT_LINES }>;

/// A result of an LDS operation, on its way through a queue.
#[derive(Clone, Copy)]
struct Queued {
    queue: LdsQueue,
    /// `None` if it is only to be thrown away.
    value: Option<u32>,
    position: Position,
    /// Whether the open bundle takes it from the queue.
    popped: bool,
}

/// What an instruction of the open bundle does for the block.
#[derive(Clone)]
struct Role {
    results: std::ops::Range<u32>,
    /// Whether it only moves a queued result to a register.
    is_pop: bool,
}

/// The open ALU clause, and its open bundle.
pub struct AluClause<'a> {
    problem: &'a Problem<'a>,
    pub bundles: Vec<Bundle>,
    slots_used: u32,
    lines: Lines,
    /// The variables that the last bundle wrote.
    previous: ArrayVec<(Variable, Slot), 5>,
    queued: ArrayVec<Queued, 2>,
    packer: Packer,
    roles: ArrayVec<Role, 5>,
    /// The operations in the open bundle.
    started: ArrayVec<u32, 6>,
    /// What they put in the queues.
    pushed: ArrayVec<Queued, 2>,
    has_barrier: bool,
    /// Whether it has set the predicate, and so must be the last clause.
    has_test: bool,
}

impl<'a> AluClause<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        Self {
            problem,
            bundles: Vec::new(),
            slots_used: 0,
            lines: Lines::new(),
            previous: ArrayVec::new(),
            queued: ArrayVec::new(),
            packer: Packer::default(),
            roles: ArrayVec::new(),
            started: ArrayVec::new(),
            pushed: ArrayVec::new(),
            has_barrier: false,
            has_test: false,
        }
    }

    /// Whether the queues are empty.
    pub fn can_end(&self) -> bool {
        self.queued.is_empty()
    }

    /// Whether it cannot take another bundle, or not one that starts an LDS read.
    pub fn is_exhausted(&self, wants_lds: bool) -> bool {
        let bundles = if wants_lds { self.bundles_for_read() } else { 1 };
        !self.has_test && (self.has_barrier || !self.has_room(bundles))
    }

    pub fn is_bundle_full(&self) -> bool {
        self.packer.is_full(self.problem.target)
    }

    /// Whether the open bundle has an LDS read that a second one could join.
    pub fn can_pair_read(&self) -> bool {
        self.packer.instructions.iter().any(|instruction| instruction.operation == READ)
    }

    /// A read needs its own bundle and those that empty the queues.
    fn bundles_for_read(&self) -> u32 {
        if self.problem.target.has_transcendental_slot() { 2 } else { 3 }
    }

    fn has_room(&self, bundles: u32) -> bool {
        self.slots_used + bundles * BUNDLE_ROOM <= Target::MAX_ALU_CLAUSE_SLOTS
    }

    /// Starts a bundle by emptying the queues: straight into a value's only reader if that is
    /// ready and fits, or else into a register.
    pub fn pop_queues(&mut self, progress: &mut Progress, groups: &Groups) {
        for index in 0..self.queued.len() {
            let Queued { queue, value, position, popped } = self.queued[index];
            let only_reader = value
                .filter(|&value| progress.dies_after(value, 1))
                .and_then(|value| progress.last_reader(value))
                .filter(|&op| progress.is_ready(op) && progress.can_afford(op, 0));
            if popped || only_reader.is_some_and(|op| self.try_add(op, progress, groups)) {
                continue;
            }
            let sources = [Operand::Pop(queue).into()].into_iter().collect();
            let pop = instruction(Operation::Alu(AluOp::Mov), sources, false, position);
            let results = value.map_or(0..0, |value| value..value + 1);
            self.queued[index].popped = self.try_pack(pop, Role { results, is_pop: true }, groups);
        }
    }

    /// Removes the moves from the queues whose readers have all joined the bundle.
    pub fn drop_needless_pops(&mut self, progress: &Progress) -> bool {
        let before = self.roles.len();
        for index in (0..before).rev() {
            let Role { results, is_pop } = &self.roles[index];
            if *is_pop && results.clone().any(|value| progress.dies_after(value, 0)) {
                self.packer.remove(index, self.problem.target);
                self.roles.remove(index);
            }
        }
        self.roles.len() < before
    }

    /// Adds a ready operation to the open bundle, if it is an ALU operation and fits.
    pub fn try_add(&mut self, index: u32, progress: &mut Progress, groups: &Groups) -> bool {
        let op = &self.problem.ops[index as usize];
        let Some(operation) = op.alu_operation() else { return false };
        let is_lds = matches!(operation, Operation::Lds(_));
        if !is_lds && !self.packer.has_units_for(operation.unit(), self.problem.target) {
            return false;
        }
        let Some(queued) = self.queues_after(index, operation, progress) else { return false };
        let Some(lines) = self.lines_with(op) else { return false };
        let sources = op.sources.iter().map(|source| sim_isa::Source {
            operand: self.operand(source.input, groups),
            absolute: source.absolute,
            negate: source.negate,
        });
        let new = instruction(operation, sources.collect(), op.is_test(), op.position);
        let values = self.problem.graph.nodes[index as usize].writes.clone();
        let results = if is_lds { 0..0 } else { values };
        if !self.try_pair(&new) && !self.try_pack(new, Role { results, is_pop: false }, groups) {
            return false;
        }
        (self.queued, self.lines) = (queued, lines);
        self.has_barrier |= operation == Operation::Barrier;
        self.has_test |= op.is_test();
        if is_lds {
            self.push_results(index);
        }
        self.started.push(index);
        progress.start(index);
        true
    }

    /// The queues if an operation joins the bundle, or `None` if that would lose a result.
    fn queues_after(
        &self,
        index: u32,
        operation: Operation,
        progress: &Progress,
    ) -> Option<ArrayVec<Queued, 2>> {
        let reads = &self.problem.graph.nodes[index as usize].reads;
        let mut queued = self.queued.clone();
        for entry in queued.iter_mut().filter(|entry| !entry.popped) {
            if let Some(value) = entry.value.filter(|value| reads.contains(value)) {
                entry.popped = progress.dies_after(value, 1).then_some(true)?;
            }
        }
        let emptied = queued.iter().all(|entry| entry.popped);
        let allowed = match operation {
            Operation::Lds(op) if !op.pushes().is_empty() => {
                emptied && self.has_room(self.bundles_for_read())
            }
            Operation::Barrier => emptied,
            // The barrier that follows such a test must join its clause.
            _ if self.problem.ops[..self.problem.ops.len() - 1]
                .get(index as usize)
                .is_some_and(Op::is_test) =>
            {
                !self.has_barrier && self.has_room(2)
            }
            _ => true,
        };
        allowed.then_some(queued)
    }

    fn lines_with(&self, op: &Op) -> Option<Lines> {
        let mut lines = self.lines.clone();
        for source in &op.sources {
            if let Input::Constant { buffer, word } = source.input {
                let line = (buffer, u32::from(word) / Target::CONSTANT_LINE_WORDS);
                if !lines.contains(&line) {
                    lines.try_push(line).ok()?;
                }
            }
        }
        Some(lines)
    }

    fn operand(&self, input: Input, groups: &Groups) -> Operand {
        let variable = match input {
            Input::Literal(bits) => return Operand::Literal(bits),
            Input::Constant { buffer, word } => return Operand::Constant { buffer, word },
            Input::Variable(variable) => variable,
        };
        let holds =
            |entry: &&Queued| entry.value.is_some_and(|it| self.problem.describe(it).0 == variable);
        if let Some(entry) = self.queued.iter().find(holds) {
            Operand::Pop(entry.queue)
        } else if let Some(&(_, slot)) = self.previous.iter().find(|(it, _)| *it == variable) {
            Operand::Previous(slot)
        } else {
            Operand::Register(groups.register(variable))
        }
    }

    fn try_pack(&mut self, new: AluInstruction, role: Role, groups: &Groups) -> bool {
        let variable_of = |value| self.problem.describe(value).0;
        let mut written =
            self.roles.iter().flat_map(|other| other.results.clone()).map(variable_of);
        // Only a move from a queue can meet the variable's next definition.
        if !self.queued.is_empty()
            && written.any(|it| role.results.clone().any(|value| variable_of(value) == it))
        {
            return false;
        }
        let claim =
            role.results.clone().next().map(|value| Claim::new(self.problem, value, groups));
        let added = self.packer.try_add(new, claim, self.problem.target);
        if added {
            self.roles.push(role);
        }
        added
    }

    /// Makes one paired read of a new LDS read and one that is in the bundle already.
    fn try_pair(&mut self, new: &AluInstruction) -> bool {
        if new.operation != READ {
            return false;
        }
        let Some(index) = self.packer.instructions.iter().position(|it| it.operation == READ)
        else {
            return false;
        };
        let mut pair = self.packer.instructions[index].clone();
        pair.operation = Operation::Lds(LdsOp::ReadPair);
        pair.sources.push(new.sources[0]);
        self.packer.try_replace(index, pair, self.problem.target)
    }

    fn push_results(&mut self, index: u32) {
        let op = &self.problem.ops[index as usize];
        let mut values = self.problem.graph.nodes[index as usize].writes.clone();
        for result in &op.results {
            let value = result.and_then(|_| values.next());
            self.pushed.push(Queued {
                queue: if self.pushed.is_empty() { LdsQueue::A } else { LdsQueue::B },
                value: value.filter(|&value| self.problem.graph.values[value as usize].is_needed()),
                position: op.position,
                popped: false,
            });
        }
    }

    /// Ends the open bundle, and gives how many units it keeps busy.
    pub fn close_bundle(&mut self, progress: &mut Progress, groups: &mut Groups) -> u32 {
        if self.roles.is_empty() {
            return 0;
        }
        self.packer.balance(&progress.load);
        let instructions = std::mem::take(&mut self.packer).instructions;
        let mut placed: ArrayVec<_, 5> = instructions.into_iter().zip(self.roles.take()).collect();
        // The `t` slot comes last, and takes a channel that the others have left it.
        placed.sort_by_key(|(instruction, _)| instruction.slot);
        self.previous.clear();
        for (instruction, role) in &mut placed {
            for (word, (slot, value)) in
                instruction.result_slots().zip(role.results.clone()).enumerate()
            {
                let variable = self.problem.describe(value).0;
                if let Some(&channel) = Channel::ALL.get(slot as usize) {
                    groups.settle(variable, channel);
                }
                progress.settle(value, groups);
                instruction.destinations[word] = Some(groups.register(variable));
                self.previous.push((variable, slot));
            }
        }
        self.queued.retain(|entry| !entry.popped);
        self.queued.extend(self.pushed.take());
        self.started.take().into_iter().for_each(|op| progress.finish(op));
        let bundle = Bundle { instructions: placed.into_iter().map(|(it, _)| it).collect() };
        let filled = bundle.filled_slots();
        self.slots_used += bundle.encoded_slots();
        self.bundles.push(bundle);
        filled
    }
}

fn instruction(
    operation: Operation,
    sources: ArrayVec<sim_isa::Source, 6>,
    sets_predicate: bool,
    position: Position,
) -> AluInstruction {
    AluInstruction {
        operation,
        slot: Slot::X,
        sources,
        destinations: [None; 2],
        sets_predicate,
        position,
    }
}
