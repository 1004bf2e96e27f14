//! Numbers the rows, source lines and sites of a kernel as decoding meets them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sim_isa::{Operand, Position, Register, Resource, Source, Target, Vector};

use super::code::{Code, ConstantRow, LineId, RowId, Site, SiteId, StepShare, VectorRows};

pub(super) struct Tables {
    pub code: Code,
    registers: FxHashMap<Register, RowId>,
    constants: FxHashMap<Source, RowId>,
    lines: IndexSet<(u16, u32), FxBuildHasher>,
    constant_lines: IndexSet<(u8, u32), FxBuildHasher>,
    free_temporaries: Vec<RowId>,
}

impl Tables {
    pub fn new(kernel_position: Position) -> Self {
        Self {
            code: Code::default(),
            registers: FxHashMap::default(),
            constants: FxHashMap::default(),
            lines: [(kernel_position.file, kernel_position.line)].into_iter().collect(),
            constant_lines: IndexSet::default(),
            free_temporaries: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Code {
        self.code.lines = self.lines.into_iter().collect();
        self.code.constant_lines = self.constant_lines.into_iter().collect();
        self.code
    }

    fn new_shared_row(code: &mut Code) -> RowId {
        code.shared_rows += 1;
        RowId::shared(code.shared_rows - 1)
    }

    /// Only the channels that a kernel uses get rows, which keeps wavefronts small on the host.
    pub fn register(&mut self, register: Register) -> RowId {
        let code = &mut self.code;
        *self.registers.entry(register).or_insert_with(|| {
            if register.index >= Target::MAX_GPRS {
                return Self::new_shared_row(code);
            }
            code.own_rows += 1;
            RowId::own(code.own_rows - 1)
        })
    }

    pub fn used_register(&self, register: Register) -> Option<RowId> {
        self.registers.get(&register).copied()
    }

    pub fn constant(&mut self, source: Source) -> RowId {
        let code = &mut self.code;
        *self.constants.entry(source).or_insert_with(|| {
            let row = Self::new_shared_row(code);
            code.constants.push(ConstantRow { row, source });
            row
        })
    }

    pub fn literal(&mut self, value: u32) -> RowId {
        self.constant(Operand::Literal(value).into())
    }

    pub fn temporary(&mut self) -> RowId {
        self.free_temporaries.pop().unwrap_or_else(|| Self::new_shared_row(&mut self.code))
    }

    pub fn release(&mut self, temporaries: impl IntoIterator<Item = RowId>) {
        self.free_temporaries.extend(temporaries);
    }

    pub fn destination(&mut self, vector: &Vector) -> VectorRows {
        std::array::from_fn(|element| vector.element(element).map(|it| self.register(it)))
    }

    pub fn source(&mut self, vector: &Vector) -> [RowId; 4] {
        self.destination(vector).map(|row| row.unwrap_or_else(|| self.literal(0)))
    }

    pub fn line(&mut self, position: Position) -> LineId {
        if position.line == 0 {
            return 0;
        }
        self.lines.insert_full((position.file, position.line)).0 as LineId
    }

    pub fn site(&mut self, position: Position, resource: Option<Resource>) -> SiteId {
        let line = self.line(position);
        self.code.sites.push(Site { position, line, resource });
        self.code.sites.len() as SiteId - 1
    }

    pub fn constant_line(&mut self, line: (u8, u32)) -> u32 {
        self.constant_lines.insert_full(line).0 as u32
    }

    /// The entry of `shares` for the line of `position`.
    pub fn share<'a>(
        &mut self,
        shares: &'a mut Vec<StepShare>,
        position: Position,
    ) -> &'a mut StepShare {
        let line = self.line(position);
        let index = shares.iter().rposition(|share| share.line == line).unwrap_or_else(|| {
            shares.push(StepShare { line, ..StepShare::default() });
            shares.len() - 1
        });
        &mut shares[index]
    }
}
