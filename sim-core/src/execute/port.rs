//! How a clause reaches device memory.
//!
//! A functional run reaches it directly. In a timed run, memory stands still during each window,
//! so that compute units can run in any order or at once: what would change it is logged, and
//! replayed in order of simulated time when the window ends. A read that may depend on its own
//! unit's logged writes is logged too. Its wavefront cannot notice, because no reply from memory
//! arrives within the window.

use std::ops::Range;

use sim_isa::{AtomicOp, Width};

use super::coalesce::Traffic;
use super::executor::Executor;
use super::pattern::Shape;
use super::transfer;
use crate::cache::Cache;
use crate::lanes::Row;
use crate::memory::{BufferId, DeviceMemory};
use crate::simd::dispatch;

pub(crate) enum Port<'a> {
    Direct(&'a mut DeviceMemory),
    Timed(TimedPort<'a>),
}

pub(crate) struct TimedPort<'a> {
    pub memory: &'a DeviceMemory,
    pub log: &'a mut StoreLog,
    pub l1: &'a mut Cache,
    /// Receives the lines that the clause sends to memory.
    pub traffic: &'a mut Traffic,
    pub cycle: u64,
    /// Which of its thread's executors runs the clause.
    pub executor: usize,
    /// The first line of the wavefront's scratch memory, and of its return buffer.
    pub scratch_line: u32,
    pub return_line: u32,
}

/// Indices of an executor's rows.
pub(super) type Destination = [Option<u32>; 4];

#[derive(Clone, Copy, Debug)]
pub(super) enum Effect {
    Read { to: Destination },
    Write,
    Atomic { op: AtomicOp, to: Destination },
}

/// An access whose bounds have been checked.
#[derive(Clone, Copy, Debug)]
pub(super) struct BufferAccess {
    pub buffer: BufferId,
    /// Where its shape's base lies in the buffer, wrapping.
    pub start: u32,
    pub width: Width,
    pub effect: Effect,
}

impl BufferAccess {
    /// How many rows of data it takes.
    #[inline(always)]
    fn data_words(&self) -> usize {
        match self.effect {
            Effect::Read { .. } => 0,
            Effect::Write => self.width.words(),
            Effect::Atomic { op, .. } => op.data_words(self.width == Width::B64),
        }
    }

    #[inline(always)]
    fn bytes(&self, shape: &Shape) -> Range<u32> {
        let [first, end] = shape.extent.map(|offset| self.start.wrapping_add(offset as u32));
        first..end
    }

    #[inline(always)]
    fn read(&self, memory: &DeviceMemory, shape: &Shape, to: Destination, rows: &mut [Row]) {
        let bytes = memory.contents(self.buffer);
        for (word, row) in to.into_iter().enumerate().take(self.width.words()) {
            if let Some(row) = row {
                transfer::read_word(
                    bytes,
                    self.start,
                    shape,
                    self.width,
                    word,
                    &mut rows[row as usize],
                );
            }
        }
    }

    /// Changes memory. An atomic returns its old values.
    #[inline(always)]
    fn change(
        &self,
        memory: &mut DeviceMemory,
        shape: &Shape,
        data: [&Row; 4],
    ) -> Option<([Row; 2], Destination)> {
        let bytes = memory.contents_mut(self.buffer);
        if let Effect::Atomic { op, to } = self.effect {
            return Some((
                transfer::update(bytes, self.start, shape, op, self.width == Width::B64, data),
                to,
            ));
        }
        transfer::write(bytes, self.start, shape, self.width, data);
        None
    }
}

/// Puts `values` in the lanes of `mask`.
#[inline(always)]
pub(super) fn deliver(values: &[Row], to: Destination, mask: u64, rows: &mut [Row]) {
    let inactive = Row::from_mask(!mask);
    for (value, row) in values.iter().zip(to) {
        if let Some(row) = row {
            rows[row as usize].keep_or_take(&inactive, value);
        }
    }
}

impl Port<'_> {
    #[inline(always)]
    pub(super) fn memory(&self) -> &DeviceMemory {
        match self {
            Self::Direct(memory) => memory,
            Self::Timed(port) => port.memory,
        }
    }

    /// Does `access`, now or when the window ends. `data` indexes `rows`. A read through the
    /// caches, as on the card, does not see the kernel's own writes.
    #[inline(always)]
    pub(super) fn perform(
        &mut self,
        access: BufferAccess,
        shape: &Shape,
        is_cached: bool,
        data: [usize; 4],
        rows: &mut [Row],
    ) {
        match (self, access.effect) {
            (Self::Timed(port), Effect::Write | Effect::Atomic { .. }) => {
                port.defer(access, shape, data, rows)
            }
            (Self::Timed(port), _) if !is_cached && port.log.may_have_changed(&access, shape) => {
                port.defer(access, shape, data, rows);
            }
            (port, Effect::Read { to }) => access.read(port.memory(), shape, to, rows),
            (Self::Direct(memory), _) => {
                if let Some((old, to)) = access.change(memory, shape, data.map(|row| &rows[row])) {
                    deliver(&old, to, shape.mask, rows);
                }
            }
        }
    }
}

impl TimedPort<'_> {
    #[inline(always)]
    fn defer(&mut self, access: BufferAccess, shape: &Shape, data: [usize; 4], rows: &[Row]) {
        let log = &mut *self.log;
        if !matches!(access.effect, Effect::Read { .. }) {
            log.changed.push((access.buffer, access.bytes(shape)));
        }
        let first_row = log.data.len();
        log.data.extend(data[..access.data_words()].iter().map(|&row| rows[row]));
        log.entries.push(Entry {
            shape: *shape,
            access,
            cycle: self.cycle,
            executor: self.executor,
            first_row,
        });
    }
}

struct Entry {
    shape: Shape,
    access: BufferAccess,
    cycle: u64,
    executor: usize,
    first_row: usize,
}

/// The accesses that one thread's compute units have put off until the end of the window.
#[derive(Default)]
pub(crate) struct StoreLog {
    entries: Vec<Entry>,
    data: Vec<Row>,
    /// What the unit that is running has written in this window.
    changed: Vec<(BufferId, Range<u32>)>,
}

impl StoreLog {
    #[inline]
    pub fn begin_unit(&mut self) {
        self.changed.clear();
    }

    #[inline(always)]
    fn may_have_changed(&self, access: &BufferAccess, shape: &Shape) -> bool {
        let bytes = access.bytes(shape);
        self.changed.iter().any(|(buffer, changed)| {
            *buffer == access.buffer && changed.start < bytes.end && bytes.start < changed.end
        })
    }

    /// The cycle of each entry, unit by unit.
    pub fn cycles(&self) -> impl Iterator<Item = u64> + '_ {
        self.entries.iter().map(|entry| entry.cycle)
    }

    pub fn replay(&self, index: usize, memory: &mut DeviceMemory, executors: &mut [Executor]) {
        let Entry { shape, access, executor, first_row, .. } = &self.entries[index];
        let Executor { rows, level, .. } = &mut executors[*executor];
        let data = [0, 1, 2, 3].map(|word| self.data.get(first_row + word).unwrap_or(&Row::ZERO));
        dispatch!(*level, _ => match access.effect {
            Effect::Read { to } => access.read(memory, shape, to, rows),
            _ => {
                if let Some((old, to)) = access.change(memory, shape, data) {
                    deliver(&old, to, shape.mask, rows);
                }
            }
        });
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.data.clear();
    }
}
