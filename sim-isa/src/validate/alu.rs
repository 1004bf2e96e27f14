//! The rules of ALU clauses, beyond those of a single bundle's slots and ports.

use super::{Check, Checker, ClauseFault, check_items, require};
use crate::{
    AluInstruction, Bundle, LdsOp, LdsQueue, Operand, Operation, Register, Target, Width, rules,
};

/// What the earlier bundles of a clause leave for the next.
#[derive(Default)]
struct ClauseState {
    /// The slots in which the last bundle computed a result.
    forwarded: [bool; 5],
    /// The results waiting in each LDS queue.
    queued: [u32; 2],
    /// A bit for each word of the clause temporaries that has been written.
    temporaries: u32,
    after_barrier: bool,
}

impl ClauseState {
    fn advance(&mut self, bundle: &Bundle) {
        for queue in [LdsQueue::A, LdsQueue::B] {
            let popped = bundle.operands().any(|operand| operand == Operand::Pop(queue));
            self.queued[queue as usize] -= u32::from(popped);
        }
        self.forwarded = [false; 5];
        for instruction in &bundle.instructions {
            match instruction.operation {
                Operation::Alu(_) => {
                    instruction.result_slots().for_each(|it| self.forwarded[it as usize] = true);
                }
                Operation::Lds(op) => {
                    op.pushes().iter().for_each(|&it| self.queued[it as usize] += 1)
                }
                Operation::Barrier => self.after_barrier = true,
            }
            let written = instruction.destinations.into_iter().flatten().filter_map(temporary_bit);
            written.for_each(|bit| self.temporaries |= bit);
        }
    }
}

/// The bit that stands for `register`, if it is a clause temporary.
fn temporary_bit(register: Register) -> Option<u32> {
    let number = register.index.checked_sub(Target::MAX_GPRS)?;
    (number < Target::CLAUSE_TEMPORARIES).then(|| 1 << (4 * number + register.channel as u32))
}

impl Checker<'_> {
    pub(super) fn check_alu_clause(&self, bundles: &[Bundle]) -> Result<(), ClauseFault> {
        let mut state = ClauseState::default();
        let (mut slots, mut lines) = (0, Vec::new());
        check_items(bundles, |bundle| {
            require!(!state.after_barrier, "a barrier must be in the last bundle of its clause");
            require!(!bundle.instructions.is_empty(), "a bundle cannot be empty");
            for instruction in &bundle.instructions {
                self.check_operation(instruction.operation)?;
                self.check_sources(instruction, &state)?;
                self.check_results(instruction)?;
                self.check_position(instruction.position)?;
            }
            rules::check_bundle(&bundle.instructions, self.target).map_err(|it| it.to_string())?;
            state.advance(bundle);

            slots += bundle.encoded_slots();
            bundle.add_constant_lines(&mut lines);
            let (max_slots, max_lines) = (Target::MAX_ALU_CLAUSE_SLOTS, Target::MAX_CONSTANT_LINES);
            require!(slots <= max_slots, "an ALU clause holds at most {max_slots} slots");
            require!(
                lines.len() <= max_lines,
                "a clause reads at most {max_lines} lines of constants"
            );
            Ok(())
        })?;
        require!(state.queued == [0; 2], "the clause ends with results left in an LDS queue");
        Ok(())
    }

    fn check_operation(&self, operation: Operation) -> Check {
        match operation {
            Operation::Alu(op) => {
                require!(self.target.has(op.feature()), "the target has no `{}`", op.mnemonic());
            }
            Operation::Lds(LdsOp::Read(width)) => {
                require!(width.words() == 1, "an LDS read takes at most one word");
            }
            Operation::Lds(LdsOp::Write(width)) => {
                let allowed = matches!(width, Width::U8 | Width::U16 | Width::B32);
                require!(allowed, "an LDS write takes an unsigned width of at most one word");
            }
            Operation::Lds(LdsOp::Atomic { wide: true, .. }) => self.check_wide_atomics()?,
            Operation::Lds(_) | Operation::Barrier => {}
        }
        Ok(())
    }

    fn check_sources(&self, instruction: &AluInstruction, state: &ClauseState) -> Check {
        let (expected, given) = (instruction.operation.source_words(), instruction.sources.len());
        require!(given == expected, "the operation takes {expected} source words, not {given}");
        for (index, source) in instruction.sources.iter().enumerate() {
            require!(
                !(source.absolute || source.negate)
                    || matches!(instruction.operation, Operation::Alu(op) if op.takes_modifiers(index)),
                "only a float, or the high word of a double, takes a sign modifier"
            );
            self.check_operand(source.operand, state)?;
        }
        Ok(())
    }

    fn check_operand(&self, operand: Operand, state: &ClauseState) -> Check {
        match operand {
            Operand::Register(register) => match temporary_bit(register) {
                Some(bit) => {
                    let written = state.temporaries & bit != 0;
                    require!(written, "a clause temporary is read before its clause writes it");
                }
                None => self.check_gpr(register.index)?,
            },
            Operand::Previous(slot) => {
                let computed = state.forwarded[slot as usize];
                require!(computed, "the clause's previous bundle has no result in slot {slot:?}");
            }
            Operand::Constant { buffer: 0, word } => {
                let words = self.launch_words;
                require!(u32::from(word) < words, "there are only {words} launch constants");
            }
            Operand::Constant { buffer, .. } => {
                let declared = usize::from(buffer) <= self.kernel.constant_buffers.len();
                require!(declared, "the kernel has no constant buffer {buffer}");
            }
            Operand::Pop(queue) => {
                require!(state.queued[queue as usize] > 0, "LDS queue {queue:?} is empty");
            }
            Operand::Literal(_) => {}
        }
        Ok(())
    }

    fn check_results(&self, instruction: &AluInstruction) -> Check {
        let words = instruction.operation.result_words();
        for (index, destination) in instruction.destinations.into_iter().enumerate() {
            let Some(register) = destination else { continue };
            require!(index < words, "the operation has {words} result words");
            if temporary_bit(register).is_none() {
                self.check_gpr(register.index)?;
            }
        }
        let compares = matches!(instruction.operation, Operation::Alu(op) if op.is_comparison());
        require!(compares || !instruction.sets_predicate, "only a comparison sets the predicate");
        Ok(())
    }
}
