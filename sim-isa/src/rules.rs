//! Which instructions may share a bundle.
//!
//! The limits are Evergreen's, as its ISA reference (chapter 4) and Mesa's r600 assembler give
//! them. Register numbers are only compared, so a scheduler can ask before registers are allocated.

use arrayvec::ArrayVec;

use crate::{AluInstruction, Operand, Operation, Register, Slot, Target, Unit};

/// Distinct literals in a bundle.
pub const MAX_LITERALS: usize = 4;
/// Distinct halves (xy or zw) of constants in a bundle.
pub const CONSTANT_PORTS: usize = 2;
/// Constant and literal sources of the `t` slot.
pub const MAX_TRANSCENDENTAL_CONSTANTS: usize = 2;

/// A rule that a bundle breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Violation {
    #[error("the operation cannot go in that slot")]
    WrongSlot,
    #[error("two results share a slot")]
    SlotTaken,
    #[error("the operations need more slots than the target has")]
    TooWide,
    #[error("a vector slot can write only its own channel")]
    WrongChannel,
    #[error("two results go to the same register channel")]
    SameDestination,
    #[error("a bundle holds at most one LDS operation or barrier")]
    SecondLdsOperation,
    #[error("a bundle sets the predicate at most once")]
    SecondPredicate,
    #[error("a bundle holds at most {MAX_LITERALS} literals")]
    Literals,
    #[error("a bundle reads at most {CONSTANT_PORTS} halves of constants")]
    ConstantPorts,
    #[error("the t slot reads at most {MAX_TRANSCENDENTAL_CONSTANTS} constants")]
    TranscendentalConstants,
    #[error("no order of operands fits the three read cycles of each register channel")]
    ReadPorts,
}

/// Checks that `instructions` can issue together on `target`.
pub fn check_bundle(instructions: &[AluInstruction], target: &Target) -> Result<(), Violation> {
    check_slots(instructions, target)?;
    check_destinations(instructions)?;
    let count =
        |test: fn(&AluInstruction) -> bool| instructions.iter().filter(|it| test(it)).count();
    require(
        count(|it| !matches!(it.operation, Operation::Alu(_))) <= 1,
        Violation::SecondLdsOperation,
    )?;
    require(count(|it| it.sets_predicate) <= 1, Violation::SecondPredicate)?;
    check_constants(instructions)?;
    check_read_ports(instructions)
}

fn require(holds: bool, violation: Violation) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(violation) }
}

fn check_slots(instructions: &[AluInstruction], target: &Target) -> Result<(), Violation> {
    let mut taken = [false; 5];
    for instruction in instructions {
        let in_t = instruction.slot == Slot::T;
        let allowed = match instruction.operation.unit() {
            Unit::Any => !in_t || target.has_transcendental_slot(),
            Unit::Transcendental(_) => in_t == target.has_transcendental_slot(),
            Unit::Vector(_) if instruction.operation.result_words() == 2 => {
                matches!(instruction.slot, Slot::X | Slot::Z)
            }
            Unit::Vector(_) => !in_t,
        };
        require(allowed, Violation::WrongSlot)?;
        for slot in instruction.result_slots() {
            require(!std::mem::replace(&mut taken[slot as usize], true), Violation::SlotTaken)?;
        }
    }
    // An operation wider than the target issues alone, in several passes.
    let demand: u32 = instructions.iter().map(AluInstruction::vector_demand).sum();
    require(demand <= target.vector_slots() || instructions.len() == 1, Violation::TooWide)
}

fn check_destinations(instructions: &[AluInstruction]) -> Result<(), Violation> {
    let mut written = ArrayVec::<Register, 5>::new();
    for instruction in instructions {
        for (slot, destination) in instruction.result_slots().zip(instruction.destinations) {
            let Some(register) = destination else { continue };
            require(slot == Slot::T || slot == register.channel.into(), Violation::WrongChannel)?;
            require(!written.contains(&register), Violation::SameDestination)?;
            written.push(register);
        }
    }
    Ok(())
}

/// Adds `value` to a small set, and says whether it fitted.
fn insert<T: PartialEq, const N: usize>(set: &mut ArrayVec<T, N>, value: T) -> bool {
    set.contains(&value) || set.try_push(value).is_ok()
}

fn check_constants(instructions: &[AluInstruction]) -> Result<(), Violation> {
    let mut literals = ArrayVec::<_, MAX_LITERALS>::new();
    let mut halves = ArrayVec::<_, CONSTANT_PORTS>::new();
    for source in instructions.iter().flat_map(|instruction| &instruction.sources) {
        match source.operand {
            Operand::Literal(value) if !Operand::INLINE_CONSTANTS.contains(&value) => {
                require(insert(&mut literals, value), Violation::Literals)?;
            }
            Operand::Constant { buffer, word } => {
                require(insert(&mut halves, (buffer, word / 2)), Violation::ConstantPorts)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// The cycle in which each of three operands is read, for a vector slot and for the `t` slot.
const VECTOR_ORDERS: &[[usize; 3]] =
    &[[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
const TRANSCENDENTAL_ORDERS: &[[usize; 3]] = &[[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

/// The registers that one slot reads.
struct Reader {
    registers: [Option<Register>; 3],
    orders: &'static [[usize; 3]],
    /// The `t` slot's constants take its earliest cycles.
    first_cycle: usize,
}

/// The register that each channel delivers in each of the three read cycles.
type Ports = [[Option<u32>; 4]; 3];

fn check_read_ports(instructions: &[AluInstruction]) -> Result<(), Violation> {
    let mut readers = ArrayVec::<Reader, 10>::new();
    for instruction in instructions {
        let operands = || instruction.sources.iter().map(|source| source.operand);
        let (orders, first_cycle) = if instruction.slot == Slot::T {
            let is_constant = |it: &_| matches!(it, Operand::Literal(_) | Operand::Constant { .. });
            (TRANSCENDENTAL_ORDERS, operands().filter(is_constant).count())
        } else {
            (VECTOR_ORDERS, 0)
        };
        require(first_cycle <= MAX_TRANSCENDENTAL_CONSTANTS, Violation::TranscendentalConstants)?;
        // With more than three words, one slot reads the low words and another the high ones.
        let stride = if instruction.sources.len() > 3 { 2 } else { 1 };
        for start in 0..stride {
            let mut registers = [None; 3];
            for (place, operand) in registers.iter_mut().zip(operands().skip(start).step_by(stride))
            {
                if let Operand::Register(register) = operand {
                    *place = Some(register);
                }
            }
            if instruction.slot != Slot::T && registers[1] == registers[0] {
                registers[1] = None;
            }
            if registers != [None; 3] {
                readers.push(Reader { registers, orders, first_cycle });
            }
        }
    }
    require(
        at_most_three_per_channel(&readers) && assign(&readers, [[None; 4]; 3]),
        Violation::ReadPorts,
    )
}

/// A quick necessary condition, which spares most failing searches.
fn at_most_three_per_channel(readers: &[Reader]) -> bool {
    let mut channels: [ArrayVec<u32, 3>; 4] = Default::default();
    let mut registers = readers.iter().flat_map(|reader| reader.registers).flatten();
    registers.all(|register| insert(&mut channels[register.channel as usize], register.index))
}

fn assign(readers: &[Reader], ports: Ports) -> bool {
    let Some((reader, rest)) = readers.split_first() else { return true };
    reader.orders.iter().any(|order| {
        let mut ports = ports;
        let fits = reader.registers.iter().zip(order).all(|(register, &cycle)| {
            register.is_none_or(|Register { index, channel }| {
                cycle >= reader.first_cycle
                    && *ports[cycle][channel as usize].get_or_insert(index) == index
            })
        });
        fits && assign(rest, ports)
    })
}
