//! A kernel's control-flow words, and the clauses that they start.
//!
//! A control word has a 4-bit opcode, then a guard or its clause's length. It needs no address,
//! since the clauses follow one another in the order of their control words.

use super::alu;
use super::bits::{Bits, Field};
use crate::{Control, Fetch, Instruction, Position, Store, Vector};

const OPCODE_BITS: u32 = 4;
const LENGTH_BITS: u32 = 8;
const LINE_COUNT_BITS: u32 = 3;

const ALU: u32 = 0;
const FETCH: u32 = 1;
const STORE: u32 = 2;
const WAIT_STORES: u32 = 3;
const IF: u32 = 4;
const ELSE: u32 = 5;
const END_IF: u32 = 6;
const LOOP: u32 = 7;
const BREAK: u32 = 8;
const CONTINUE: u32 = 9;
const END_LOOP: u32 = 10;
/// Stands for an instruction that has no encoding, so that no reader takes it for another.
const MALFORMED: u64 = u64::MAX;

/// A kernel's code as words.
#[derive(Default)]
pub(super) struct Writer {
    pub control: Vec<u64>,
    pub clauses: Vec<u64>,
    pub positions: Vec<Position>,
}

impl Writer {
    pub fn new(code: &[Instruction]) -> Self {
        let mut writer = Self::default();
        for instruction in code {
            writer.positions.push(instruction.position);
            let word = writer.write_control(&instruction.control).unwrap_or(MALFORMED);
            writer.control.push(word);
        }
        writer
    }

    fn write_control(&mut self, control: &Control) -> Option<u64> {
        let mut bits = Bits::default();
        bits.put_number(opcode(control), OPCODE_BITS)?;
        match control {
            Control::Alu(bundles) => {
                bits.put_number(bundles.len(), LENGTH_BITS)?;
                bits.put_number(alu::write_clause(bundles, &mut self.clauses)?, LINE_COUNT_BITS)?;
                let instructions = bundles.iter().flat_map(|bundle| &bundle.instructions);
                self.positions.extend(instructions.map(|instruction| instruction.position));
            }
            Control::Fetch(fetches) => {
                bits.put_number(fetches.len(), LENGTH_BITS)?;
                for fetch in fetches {
                    self.write_memory(fetch.source, fetch.destination, fetch.position)?;
                }
            }
            Control::Store(stores) => {
                bits.put_number(stores.len(), LENGTH_BITS)?;
                for store in stores {
                    self.write_memory(store.target, store.data, store.position)?;
                }
            }
            Control::If(guard) | Control::Break(guard) | Control::Continue(guard) => {
                bits.put(*guard)?;
            }
            _ => {}
        }
        Some(bits.value as u64)
    }

    fn write_memory(&mut self, place: impl Field, vector: Vector, at: Position) -> Option<()> {
        let mut bits = Bits::default();
        bits.put(place)?;
        bits.put(vector)?;
        self.clauses.extend([bits.value as u64, (bits.value >> 64) as u64]);
        self.positions.push(at);
        Some(())
    }
}

fn opcode(control: &Control) -> u32 {
    match control {
        Control::Alu(_) => ALU,
        Control::Fetch(_) => FETCH,
        Control::Store(_) => STORE,
        Control::WaitStores => WAIT_STORES,
        Control::If(_) => IF,
        Control::Else => ELSE,
        Control::EndIf => END_IF,
        Control::Loop => LOOP,
        Control::Break(_) => BREAK,
        Control::Continue(_) => CONTINUE,
        Control::EndLoop => END_LOOP,
    }
}

/// A kernel's code, or the index of its first malformed instruction.
pub(super) fn read(
    control: &[[u8; 8]],
    clauses: &[[u8; 8]],
    positions: &[Position],
) -> Result<Vec<Instruction>, usize> {
    let mut reader = Reader {
        words: clauses.iter().copied().map(u64::from_le_bytes),
        positions: positions.iter().copied(),
    };
    let mut code = Vec::new();
    for &word in control {
        code.push(reader.read_instruction(u64::from_le_bytes(word)).ok_or(code.len())?);
    }
    if reader.words.len() + reader.positions.len() == 0 { Ok(code) } else { Err(code.len()) }
}

struct Reader<Words, Positions> {
    words: Words,
    positions: Positions,
}

impl<Words: Iterator<Item = u64>, Positions: Iterator<Item = Position>> Reader<Words, Positions> {
    fn read_instruction(&mut self, word: u64) -> Option<Instruction> {
        let position = self.positions.next()?;
        let mut bits = Bits::new(word.into());
        let control = match bits.take_number(OPCODE_BITS) {
            ALU => Control::Alu(alu::read_clause(
                bits.take_number(LENGTH_BITS) as usize,
                bits.take_number(LINE_COUNT_BITS) as usize,
                &mut self.words,
                &mut self.positions,
            )?),
            FETCH => {
                Control::Fetch(self.read_memory(&mut bits, |source, destination, position| {
                    Fetch { source, destination, position }
                })?)
            }
            STORE => Control::Store(self.read_memory(&mut bits, |target, data, position| {
                Store { target, data, position }
            })?),
            WAIT_STORES => Control::WaitStores,
            IF => Control::If(bits.take()?),
            ELSE => Control::Else,
            END_IF => Control::EndIf,
            LOOP => Control::Loop,
            BREAK => Control::Break(bits.take()?),
            CONTINUE => Control::Continue(bits.take()?),
            END_LOOP => Control::EndLoop,
            _ => return None,
        };
        bits.finish(Instruction { control, position })
    }

    fn read_memory<Place: Field, Item>(
        &mut self,
        control: &mut Bits,
        make: fn(Place, Vector, Position) -> Item,
    ) -> Option<Vec<Item>> {
        let read_item = |_| {
            let (low, high) = (self.words.next()?, self.words.next()?);
            let mut bits = Bits::new(u128::from(high) << 64 | u128::from(low));
            let item = make(bits.take()?, bits.take()?, self.positions.next()?);
            bits.finish(item)
        };
        (0..control.take_number(LENGTH_BITS)).map(read_item).collect()
    }
}
