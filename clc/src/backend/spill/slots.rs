//! The scratch memory that holds spilled words, in rows that one access can move.

use index_vec::IndexVec;
use sim_isa::{Access, FetchSource, Position, Space, StoreTarget, Width};

use crate::backend::code::{Action, Effect, Footprint, Input, Memory, Op, Variable, Variables};

/// The words in a row.
pub const ROW: usize = 4;

/// The number of a word of the spill area.
pub type Slot = usize;

pub struct Slots {
    /// The scratch offset of slot 0.
    start: u32,
    /// The slot of each variable that is in memory between blocks. Their rows come first.
    homes: IndexVec<Variable, Option<Slot>>,
    rows: Vec<[Option<Variable>; ROW]>,
    home_rows: usize,
    free_rows: Vec<usize>,
}

impl Slots {
    pub fn new(start: u32, exiles: impl Iterator<Item = Variable>, variables: &Variables) -> Self {
        let (mut homes, mut rows) = (variables.table(None), Vec::new());
        for (slot, variable) in exiles.enumerate() {
            homes[variable] = Some(slot);
            rows.resize(slot / ROW + 1, [None; ROW]);
            rows[slot / ROW][slot % ROW] = Some(variable);
        }
        let start = start.next_multiple_of(4 * ROW as u32);
        Self { start, homes, home_rows: rows.len(), rows, free_rows: Vec::new() }
    }

    /// The scratch offset just past the last row.
    pub fn end(&self) -> u32 {
        self.offset(self.rows.len() * ROW)
    }

    pub fn home(&self, variable: Variable) -> Option<Slot> {
        self.homes[variable]
    }

    /// The slots of the row that holds `slot`, and the variables they were given to.
    pub fn row_of(&self, slot: Slot) -> impl Iterator<Item = (Slot, Variable)> + use<> {
        let words = (slot - slot % ROW..).zip(self.rows[slot / ROW]);
        words.filter_map(|(slot, owner)| Some((slot, owner?)))
    }

    /// Gives a row to some variables, and says where it starts.
    pub fn take_row(&mut self, owners: &[Variable]) -> Slot {
        let row = self.free_rows.pop().unwrap_or(self.rows.len());
        self.rows.resize(self.rows.len().max(row + 1), [None; ROW]);
        self.rows[row] = std::array::from_fn(|word| owners.get(word).copied());
        row * ROW
    }

    /// Notes that a variable no longer needs a slot.
    pub fn release(&mut self, variable: Variable, slot: Slot) {
        if self.homes[variable] != Some(slot) {
            self.rows[slot / ROW][slot % ROW] = None;
            if self.rows[slot / ROW] == [None; ROW] {
                self.free_rows.push(slot / ROW);
            }
        }
    }

    /// Frees every row but the homes, at the end of a block.
    pub fn release_all(&mut self) {
        self.free_rows = (self.home_rows..self.rows.len()).rev().collect();
    }

    /// Writes words to the slots from `first` on.
    pub fn store(&self, first: Slot, words: &[Variable], position: Position) -> Op {
        let (access, effect) = self.access(first, words.len(), true);
        let sources = words.iter().map(|&word| word.into()).chain([Input::Literal(0).into()]);
        let action = Action::Store(StoreTarget::Memory(access));
        Op { effect, ..Op::new(action, sources.collect(), position) }
    }

    /// Reads words from the slots from `first` on.
    pub fn load(&self, first: Slot, words: &[Option<Variable>], position: Position) -> Op {
        let (access, effect) = self.access(first, words.len(), false);
        let sources = [Input::Literal(0).into()].into_iter().collect();
        let op = Op::new(Action::Fetch(FetchSource::Memory(access)), sources, position);
        Op { effect, results: words.iter().copied().collect(), ..op }
    }

    fn offset(&self, slot: Slot) -> u32 {
        self.start.saturating_add(4 * slot as u32)
    }

    fn access(&self, first: Slot, words: usize, ordered: bool) -> (Access, Effect) {
        let offset = self.offset(first);
        let width = Width::of_words(words).expect("an access stays within its row");
        let footprint = Footprint {
            memory: Memory::Spills,
            ordered,
            resource: None,
            exclusive: false,
            base: Input::Literal(0),
            offset,
            bytes: width.bytes(),
        };
        (Access { space: Space::Scratch, address: None, offset, width }, Effect::Access(footprint))
    }
}
