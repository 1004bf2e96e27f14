//! The binary form of a program.
//!
//! A header of magic, format version and CRC-32 comes first. Then, through postcard, the
//! program's metadata and each kernel's line table; then each kernel's instruction words.
//! Everything is little-endian. A kernel's words are its control-flow program, followed by its
//! clauses in order.

mod alu;
mod bits;
mod code;
mod memory;

use serde::{Deserialize, Serialize};

use self::code::Writer;
use crate::{InvalidProgram, Position, Program};

const MAGIC: &[u8; 8] = b"CLSIMISA";
const FORMAT_VERSION: u32 = 1;

/// Why bytes are not a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum DecodeError {
    #[error("this is not a clsim kernel binary")]
    NotABinary,
    #[error("the binary has format version {0}, and this clsim reads up to {FORMAT_VERSION}")]
    NewerVersion(u32),
    #[error("the binary is truncated or corrupt")]
    Corrupt,
    #[error("kernel `{kernel}` has a malformed instruction {instruction}")]
    Instruction { kernel: String, instruction: usize },
    #[error(transparent)]
    Invalid(#[from] InvalidProgram),
}

/// What the metadata says of one kernel's code.
#[derive(Serialize, Deserialize)]
struct CodeTable {
    control_words: usize,
    clause_words: usize,
    /// The position of each control instruction, followed by those of its clause.
    positions: Vec<Position>,
}

impl Program {
    /// The binary form. A program that is not [valid](Self::validate) gives one that
    /// [`Self::decode`] refuses.
    pub fn encode(&self) -> Vec<u8> {
        let (mut tables, mut words) = (Vec::new(), Vec::new());
        for kernel in &self.kernels {
            let Writer { control, clauses, positions } = Writer::new(&kernel.code);
            let (control_words, clause_words) = (control.len(), clauses.len());
            tables.push(CodeTable { control_words, clause_words, positions });
            words.extend(control.into_iter().chain(clauses).map(u64::to_le_bytes));
        }
        let metadata = postcard::to_allocvec(&(self, tables)).expect("plain data has an encoding");
        let body = [&metadata, words.as_flattened()].concat();
        let checksum = crc32fast::hash(&body);
        [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &checksum.to_le_bytes(), &body].concat()
    }

    /// Reads and [validates](Self::validate) a binary.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let ((mut program, tables), rest): ((Self, Vec<CodeTable>), _) =
            postcard::take_from_bytes(checked_body(bytes)?).or(Err(DecodeError::Corrupt))?;
        let (mut words, stray) = rest.as_chunks();
        let mut take = |count| words.split_off(..count).ok_or(DecodeError::Corrupt);
        for (kernel, table) in program.kernels.iter_mut().zip(&tables) {
            let (control, clauses) = (take(table.control_words)?, take(table.clause_words)?);
            kernel.code =
                code::read(control, clauses, &table.positions).map_err(|instruction| {
                    DecodeError::Instruction { kernel: kernel.name.clone(), instruction }
                })?;
        }
        if tables.len() != program.kernels.len() || !words.is_empty() || !stray.is_empty() {
            return Err(DecodeError::Corrupt);
        }
        program.validate()?;
        Ok(program)
    }
}

/// What follows the header.
fn checked_body(bytes: &[u8]) -> Result<&[u8], DecodeError> {
    let mut rest = bytes.strip_prefix(MAGIC).ok_or(DecodeError::NotABinary)?;
    let mut next_field = || {
        let (field, after) = rest.split_first_chunk().ok_or(DecodeError::Corrupt)?;
        rest = after;
        Ok::<_, DecodeError>(u32::from_le_bytes(*field))
    };
    let version = next_field()?;
    if version > FORMAT_VERSION {
        return Err(DecodeError::NewerVersion(version));
    }
    let intact = next_field()? == crc32fast::hash(rest) && version == FORMAT_VERSION;
    if intact { Ok(rest) } else { Err(DecodeError::Corrupt) }
}
