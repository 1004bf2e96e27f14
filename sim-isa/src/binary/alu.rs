//! The words of an ALU clause: the lines of constants that it locks, then its bundles.
//!
//! An instruction is one word, or two if it has more than three sources or two results. A bundle's
//! literals follow its last instruction, two to a word. As on Evergreen, a source is a 10-bit
//! selector, which reaches constants only through the locked lines.

use arrayvec::ArrayVec;

use super::bits::{Bits, Field};
use crate::{
    AluInstruction, AluOp, AtomicOp, Bundle, Channel, LdsOp, LdsQueue, Operand, Operation,
    Position, Register, Slot, Source, Target, Width, rules,
};

const SELECTOR_BITS: u32 = 10;
// The first selector of each kind. Registers start at 0.
const CONSTANTS: u32 = 512;
const INLINE: u32 = 768;
const LITERALS: u32 = 776;
const PREVIOUS: u32 = 784;
const QUEUES: u32 = 792;

const OPCODE_BITS: u32 = 9;
// The first opcode of each kind. Pure operations start at 0.
const LDS_READ: u32 = 256;
const LDS_WRITE: u32 = 264;
const LDS_READ_PAIR: u32 = 272;
const LDS_WRITE_PAIR: u32 = 273;
const BARRIER: u32 = 274;
const LDS_ATOMIC: u32 = 320;

/// A line of constants: its buffer and number.
pub(super) type Line = (u8, u32);

impl Field for Operation {
    fn put(self, bits: &mut Bits) -> Option<()> {
        let opcode = match self {
            Self::Alu(op) => op as u32,
            Self::Lds(LdsOp::Read(width)) => LDS_READ + width as u32,
            Self::Lds(LdsOp::Write(width)) => LDS_WRITE + width as u32,
            Self::Lds(LdsOp::ReadPair) => LDS_READ_PAIR,
            Self::Lds(LdsOp::WritePair) => LDS_WRITE_PAIR,
            Self::Barrier => BARRIER,
            Self::Lds(LdsOp::Atomic { op, wide, returns }) => {
                LDS_ATOMIC + 4 * op as u32 + 2 * u32::from(wide) + u32::from(returns)
            }
        };
        bits.put_number(opcode, OPCODE_BITS)
    }

    fn take(bits: &mut Bits) -> Option<Self> {
        let opcode = bits.take_number(OPCODE_BITS);
        Some(match opcode {
            ..LDS_READ => Self::Alu(nth(AluOp::ALL, opcode)?),
            LDS_READ..LDS_WRITE => Self::Lds(LdsOp::Read(nth(&Width::ALL, opcode - LDS_READ)?)),
            LDS_WRITE..LDS_READ_PAIR => {
                Self::Lds(LdsOp::Write(nth(&Width::ALL, opcode - LDS_WRITE)?))
            }
            LDS_READ_PAIR => Self::Lds(LdsOp::ReadPair),
            LDS_WRITE_PAIR => Self::Lds(LdsOp::WritePair),
            BARRIER => Self::Barrier,
            _ => Self::Lds(LdsOp::Atomic {
                op: nth(AtomicOp::ALL, opcode.checked_sub(LDS_ATOMIC)? / 4)?,
                wide: opcode & 2 != 0,
                returns: opcode & 1 != 0,
            }),
        })
    }
}

fn nth<T: Copy>(values: &[T], index: u32) -> Option<T> {
    values.get(index as usize).copied()
}

fn index_of<T: PartialEq>(values: &[T], value: T) -> Option<u32> {
    values.iter().position(|it| *it == value).map(|index| index as u32)
}

fn is_long(operation: Operation) -> bool {
    operation.source_words() > 3 || operation.result_words() > 1
}

/// Appends 32-bit values, two to a word.
fn write_halves(values: &[u32], words: &mut Vec<u64>) {
    let join = |pair: &[u32]| pair.iter().rfold(0, |word, &half| word << 32 | u64::from(half));
    words.extend(values.chunks(2).map(join));
}

fn read_halves(count: usize, words: &mut impl Iterator<Item = u64>) -> Option<ArrayVec<u32, 4>> {
    let mut halves = ArrayVec::new();
    while halves.len() < count {
        let word = words.next()?;
        halves.try_extend_from_slice(&[word as u32, (word >> 32) as u32]).ok()?;
    }
    let padding_is_zero = halves.drain(count..).all(|half| half == 0);
    padding_is_zero.then_some(halves)
}

/// Appends a clause, and returns how many lines it locks.
pub(super) fn write_clause(bundles: &[Bundle], words: &mut Vec<u64>) -> Option<usize> {
    let mut lines = Vec::new();
    bundles.iter().for_each(|bundle| bundle.add_constant_lines(&mut lines));
    (lines.len() <= Target::MAX_CONSTANT_LINES).then_some(())?;
    write_halves(
        &Vec::from_iter(lines.iter().map(|&(buffer, line)| line << 8 | u32::from(buffer))),
        words,
    );
    for bundle in bundles {
        let literals = bundle.literals();
        (literals.len() <= rules::MAX_LITERALS).then_some(())?;
        let last = bundle.instructions.len().checked_sub(1)?;
        for (index, instruction) in bundle.instructions.iter().enumerate() {
            let value = pack(instruction, index == last, &lines, &literals)?;
            let halves = [value as u64, (value >> 64) as u64];
            words.extend(&halves[..1 + usize::from(is_long(instruction.operation))]);
        }
        write_halves(&literals, words);
    }
    Some(lines.len())
}

fn pack(
    instruction: &AluInstruction,
    last: bool,
    lines: &[Line],
    literals: &[u32],
) -> Option<u128> {
    let operation = instruction.operation;
    let (written, unused) = instruction.destinations.split_at(operation.result_words());
    if instruction.sources.len() != operation.source_words() || unused.iter().any(Option::is_some) {
        return None;
    }
    let mut bits = Bits::default();
    bits.put(operation)?;
    bits.put(instruction.slot)?;
    bits.put(last)?;
    bits.put(instruction.sets_predicate)?;
    for source in &instruction.sources {
        bits.put_number(selector(source.operand, lines, literals)?, SELECTOR_BITS)?;
        bits.put(source.absolute)?;
        bits.put(source.negate)?;
    }
    written.iter().try_for_each(|&destination| bits.put(destination))?;
    Some(bits.value)
}

fn selector(operand: Operand, lines: &[Line], literals: &[u32]) -> Option<u32> {
    Some(match operand {
        Operand::Register(Register { index, channel }) => {
            (index < CONSTANTS / 4).then(|| 4 * index + channel as u32)?
        }
        Operand::Constant { buffer, word } => {
            let (word, line_words) = (u32::from(word), Target::CONSTANT_LINE_WORDS);
            CONSTANTS
                + index_of(lines, (buffer, word / line_words))? * line_words
                + word % line_words
        }
        Operand::Literal(value) => match index_of(&Operand::INLINE_CONSTANTS, value) {
            Some(index) => INLINE + index,
            None => LITERALS + index_of(literals, value)?,
        },
        Operand::Previous(slot) => PREVIOUS + slot as u32,
        Operand::Pop(queue) => QUEUES + queue as u32,
    })
}

/// Reads a clause of `bundle_count` bundles that locks `line_count` lines.
pub(super) fn read_clause(
    bundle_count: usize,
    line_count: usize,
    words: &mut impl Iterator<Item = u64>,
    positions: &mut impl Iterator<Item = Position>,
) -> Option<Vec<Bundle>> {
    let lines = read_halves(line_count, words)?;
    let lines: ArrayVec<Line, 4> = lines.iter().map(|&half| (half as u8, half >> 8)).collect();
    (0..bundle_count).map(|_| read_bundle(&lines, words, positions)).collect()
}

/// An instruction whose operands are still selectors, since its literals come after it.
type Unresolved = (AluInstruction, ArrayVec<u32, 6>);

fn read_bundle(
    lines: &[Line],
    words: &mut impl Iterator<Item = u64>,
    positions: &mut impl Iterator<Item = Position>,
) -> Option<Bundle> {
    let mut unresolved = ArrayVec::<Unresolved, 5>::new();
    loop {
        let (instruction, last) = unpack(words, positions.next()?)?;
        unresolved.try_push(instruction).ok()?;
        if last {
            break;
        }
    }
    let selectors = unresolved.iter().flat_map(|(_, selectors)| selectors);
    let highest = selectors.filter(|selector| (LITERALS..PREVIOUS).contains(selector)).max();
    let literals = read_halves(highest.map_or(0, |it| it - LITERALS + 1) as usize, words)?;
    let mut instructions = Vec::with_capacity(unresolved.len());
    for (mut instruction, selectors) in unresolved {
        for (source, selector) in instruction.sources.iter_mut().zip(selectors) {
            source.operand = operand(selector, lines, &literals)?;
        }
        instructions.push(instruction);
    }
    Some(Bundle { instructions })
}

/// The next instruction, and whether it ends its bundle.
fn unpack(words: &mut impl Iterator<Item = u64>, position: Position) -> Option<(Unresolved, bool)> {
    let mut bits = Bits::new(words.next()?.into());
    let operation = bits.take()?;
    if is_long(operation) {
        bits.value |= u128::from(words.next()?) << (64 - OPCODE_BITS);
    }
    let (slot, last, sets_predicate) = (bits.take()?, bits.take()?, bits.take()?);
    let (mut sources, mut selectors) = (ArrayVec::new(), ArrayVec::new());
    for _ in 0..operation.source_words() {
        selectors.push(bits.take_number(SELECTOR_BITS));
        let (absolute, negate) = (bits.take()?, bits.take()?);
        sources.push(Source { operand: Operand::Literal(0), absolute, negate });
    }
    let mut destinations = [None; 2];
    for destination in &mut destinations[..operation.result_words()] {
        *destination = bits.take()?;
    }
    let instruction =
        AluInstruction { operation, slot, sources, destinations, sets_predicate, position };
    bits.finish(((instruction, selectors), last))
}

fn operand(selector: u32, lines: &[Line], literals: &[u32]) -> Option<Operand> {
    Some(match selector {
        ..CONSTANTS => {
            Operand::Register(Register::new(selector / 4, nth(&Channel::ALL, selector % 4)?))
        }
        CONSTANTS..INLINE => {
            let (offset, line_words) = (selector - CONSTANTS, Target::CONSTANT_LINE_WORDS);
            let (buffer, line) = nth(lines, offset / line_words)?;
            let word = (line * line_words + offset % line_words).try_into().ok()?;
            Operand::Constant { buffer, word }
        }
        INLINE..LITERALS => Operand::Literal(nth(&Operand::INLINE_CONSTANTS, selector - INLINE)?),
        LITERALS..PREVIOUS => Operand::Literal(nth(literals, selector - LITERALS)?),
        PREVIOUS..QUEUES => Operand::Previous(nth(&Slot::ALL, selector - PREVIOUS)?),
        QUEUES.. => Operand::Pop(nth(&[LdsQueue::A, LdsQueue::B], selector - QUEUES)?),
    })
}
