//! Turns the bundles of an ALU clause into a sequence of operations on rows.
//!
//! Forwarded results and the LDS queues are resolved here, to the rows that hold them.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use sim_isa::{
    AluInstruction, AluOp, Bundle, LdsOp, LdsQueue, Operand, Operation, Position, Source, Target,
};

use super::code::{
    AluClause, LdsAccess, MicroKind, MicroOp, NEGATING_OPERATIONS, RowId, StepShare,
};
use super::tables::Tables;

const SIGN: u32 = 1 << 31;

/// An operation of the current bundle that has not been given its place yet.
struct Pending {
    kind: MicroKind,
    sources: ArrayVec<RowId, 6>,
    results: ArrayVec<RowId, 2>,
}

struct ClauseDecoder<'a> {
    tables: &'a mut Tables,
    clause: AluClause,
    /// The row of each slot's result in the previous bundle.
    previous: [RowId; 5],
    previous_temporaries: Vec<RowId>,
    temporaries: Vec<RowId>,
    queues: [VecDeque<RowId>; 2],
}

pub(super) fn decode_clause(
    bundles: &[Bundle],
    position: Position,
    target: &Target,
    tables: &mut Tables,
    shares: &mut Vec<StepShare>,
) -> AluClause {
    let site = tables.site(position, None);
    let mut decoder = ClauseDecoder {
        tables,
        clause: AluClause { site, ..AluClause::default() },
        previous: Default::default(),
        previous_temporaries: Vec::new(),
        temporaries: Vec::new(),
        queues: Default::default(),
    };
    for bundle in bundles {
        decoder.bundle(bundle);
        decoder.clause.turns += bundle.passes(target);
        count(bundle, target, decoder.tables, shares);
    }
    let busiest = shares.iter().max_by_key(|share| share.alu_turns);
    decoder.clause.main_line = busiest.map_or(0, |share| share.line);
    decoder.tables.release(decoder.previous_temporaries);
    decoder.clause
}

impl ClauseDecoder<'_> {
    fn bundle(&mut self, bundle: &Bundle) {
        let mut results = self.previous;
        let mut pending = ArrayVec::<Pending, 5>::new();
        let mut pushed = ArrayVec::<(LdsQueue, RowId), 2>::new();
        let mut predicate = None;
        for instruction in &bundle.instructions {
            match instruction.operation {
                Operation::Alu(op) => {
                    let operation = self.arithmetic(op, instruction);
                    for (slot, &row) in instruction.result_slots().zip(&operation.results) {
                        results[slot as usize] = row;
                    }
                    if instruction.sets_predicate {
                        predicate = Some(operation.results[0]);
                    }
                    pending.push(operation);
                }
                Operation::Lds(op) => {
                    let operation = self.lds(op, instruction);
                    pushed.extend(op.pushes().iter().copied().zip(operation.results.clone()));
                    pending.push(operation);
                }
                Operation::Barrier => {
                    self.clause.barrier = Some(instruction.position);
                    self.clause.barrier_line = self.tables.line(instruction.position);
                }
            }
        }
        self.place(pending);
        if let Some(row) = predicate {
            self.emit(MicroKind::Predicate, &[row], &[]);
        }
        self.lock_constants(bundle);

        for queue in [LdsQueue::A, LdsQueue::B] {
            if bundle.operands().any(|operand| operand == Operand::Pop(queue)) {
                self.tables.release(self.queues[queue as usize].pop_front());
            }
        }
        for (queue, row) in pushed {
            self.queues[queue as usize].push_back(row);
        }
        self.previous = results;
        self.tables.release(self.previous_temporaries.drain(..));
        std::mem::swap(&mut self.previous_temporaries, &mut self.temporaries);
    }

    fn lock_constants(&mut self, bundle: &Bundle) {
        for line in bundle.constant_lines() {
            let line = self.tables.constant_line(line);
            if !self.clause.constant_lines.contains(&line) {
                self.clause.constant_lines.push(line);
            }
        }
    }

    fn arithmetic(&mut self, op: AluOp, instruction: &AluInstruction) -> Pending {
        let negates_in_place = NEGATING_OPERATIONS.contains(&op);
        let mut negated = 0;
        let mut sources = ArrayVec::new();
        for (index, &(mut source)) in instruction.sources.iter().enumerate() {
            if negates_in_place && source.negate && !is_constant(source) {
                negated |= 1 << index;
                source.negate = false;
            }
            sources.push(self.source(source));
        }
        let destinations = instruction.destinations[..op.result_words()].iter();
        let results = destinations.map(|destination| match destination {
            Some(register) => self.tables.register(*register),
            None => self.temporary(),
        });
        let results = results.collect();
        let kind = if negated == 0 { MicroKind::Alu(op) } else { MicroKind::Negating(op, negated) };
        Pending { kind, sources, results }
    }

    fn lds(&mut self, op: LdsOp, instruction: &AluInstruction) -> Pending {
        let site = self.tables.site(instruction.position, None);
        let accesses = &mut self.tables.code.lds_accesses;
        accesses.push(LdsAccess { op, site, turn: self.clause.turns });
        Pending {
            kind: MicroKind::Lds(accesses.len() as u32 - 1),
            sources: instruction.sources.iter().map(|&source| self.source(source)).collect(),
            results: op.pushes().iter().map(|_| self.tables.temporary()).collect(),
        }
    }

    /// A row that lasts until the end of the next bundle.
    fn temporary(&mut self) -> RowId {
        let row = self.tables.temporary();
        self.temporaries.push(row);
        row
    }

    fn source(&mut self, source: Source) -> RowId {
        let row = match source.operand {
            Operand::Literal(_) | Operand::Constant { .. } => return self.tables.constant(source),
            Operand::Register(register) => self.tables.register(register),
            Operand::Previous(slot) => self.previous[slot as usize],
            Operand::Pop(queue) => self.queues[queue as usize].front().copied().unwrap_or_default(),
        };
        let (op, bits) = match (source.absolute, source.negate) {
            (false, false) => return row,
            (true, false) => (AluOp::And, !SIGN),
            (false, true) => (AluOp::Xor, SIGN),
            (true, true) => (AluOp::Or, SIGN),
        };
        let (bits, modified) = (self.tables.literal(bits), self.temporary());
        self.emit(MicroKind::Alu(op), &[row, bits], &[modified]);
        modified
    }

    /// Orders a bundle so that nothing overwrites a row that another of its operations still reads.
    fn place(&mut self, mut pending: ArrayVec<Pending, 5>) {
        let mut moves = ArrayVec::<(RowId, RowId), 6>::new();
        while !pending.is_empty() {
            let is_read_by_another = |index: usize| {
                let others = pending.iter().enumerate().filter(|&(other, _)| other != index);
                let mut reads = others.flat_map(|(_, other)| &other.sources);
                reads.any(|row| pending[index].results.contains(row))
            };
            let safe = (0..pending.len()).find(|&index| !is_read_by_another(index));
            let mut operation = pending.remove(safe.unwrap_or(0));
            if safe.is_none() {
                for result in &mut operation.results {
                    let detour = self.temporary();
                    moves.push((detour, std::mem::replace(result, detour)));
                }
            }
            self.emit(operation.kind, &operation.sources, &operation.results);
        }
        for (from, to) in moves {
            self.emit(MicroKind::Alu(AluOp::Mov), &[from], &[to]);
        }
    }

    fn emit(&mut self, kind: MicroKind, sources: &[RowId], results: &[RowId]) {
        let mut op = MicroOp { kind, sources: Default::default(), results: Default::default() };
        op.sources[..sources.len()].copy_from_slice(sources);
        op.results[..results.len()].copy_from_slice(results);
        self.clause.micro_ops.push(op);
        for row in results {
            if row.is_own() && !self.clause.written.contains(row) {
                self.clause.written.push(*row);
            }
        }
    }
}

fn is_constant(source: Source) -> bool {
    matches!(source.operand, Operand::Literal(_) | Operand::Constant { .. })
}

/// Each operation counts on its own line. The bundle's cycles go to the line that has most of it.
fn count(bundle: &Bundle, target: &Target, tables: &mut Tables, shares: &mut Vec<StepShare>) {
    let positions = || bundle.instructions.iter().map(|instruction| instruction.position);
    let weight = |position: &Position| {
        let same_line =
            |other: &Position| (other.file, other.line) == (position.file, position.line);
        (position.line != 0, positions().filter(same_line).count())
    };
    let share = tables.share(shares, positions().max_by_key(weight).unwrap_or_default());
    let passes = u64::from(bundle.passes(target));
    share.alu_turns += passes;
    share.once.alu_bundles += passes;
    share.per_lane.alu_active_lanes += passes;

    for instruction in &bundle.instructions {
        let share = tables.share(shares, instruction.position);
        share.once.alu_slots += u64::from(instruction.vector_demand().max(1));
        match instruction.operation {
            Operation::Alu(op) => share.per_lane.flops += flops(op),
            Operation::Lds(LdsOp::Read(_) | LdsOp::ReadPair) => share.once.lds_reads += 1,
            Operation::Lds(_) => share.once.lds_writes += 1,
            Operation::Barrier => share.once.barriers += 1,
        }
    }
}

fn flops(op: AluOp) -> u64 {
    use AluOp::*;
    match op {
        MulAdd | Fma | Fma64 => 2,
        Add | Mul | Add64 | Mul64 => 1,
        Exp2 | Log2 | Recip | RecipSqrt | Sqrt | Sin | Cos | Recip64 | RecipSqrt64 => 1,
        _ => 0,
    }
}
