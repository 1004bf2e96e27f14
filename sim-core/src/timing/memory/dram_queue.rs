//! A controller's waiting reads, or writes: for each bank, runs of accesses to one row.
//!
//! An access joins a waiting run of its row, and so overtakes older accesses to other rows. That is
//! the "first ready" of FR-FCFS; a limit on the length of a run keeps the others from starving.

use std::collections::VecDeque;

const NONE: u32 = u32::MAX;

/// One line to read or write.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access<T> {
    pub arrival: u64,
    pub bursts: u32,
    pub payload: T,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub row: u32,
    /// When its first waiting access arrived.
    pub arrival: u64,
    length: u32,
    first: u32,
    last: u32,
}

pub(super) struct AccessQueue<T> {
    capacity: usize,
    max_run: u32,
    pub length: usize,
    /// The banks that have accesses waiting.
    pub busy_banks: u64,
    banks: Vec<VecDeque<Run>>,
    /// Each access, with the next of its run or of the free ones.
    pool: Vec<(Access<T>, u32)>,
    free: u32,
}

impl<T: Copy> AccessQueue<T> {
    pub fn new(capacity: u32, banks: u32, max_run: u32) -> Self {
        let banks = vec![VecDeque::new(); banks as usize];
        Self {
            capacity: capacity as usize,
            max_run,
            length: 0,
            busy_banks: 0,
            banks,
            pool: Vec::new(),
            free: NONE,
        }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.length >= self.capacity
    }

    #[inline]
    pub fn next_run(&self, bank: usize) -> Option<&Run> {
        self.banks[bank].front()
    }

    #[inline]
    pub fn push(&mut self, bank: usize, row: u32, access: Access<T>) {
        let index = match self.pool.get_mut(self.free as usize) {
            Some(entry) => {
                std::mem::replace(&mut self.free, std::mem::replace(entry, (access, NONE)).1)
            }
            None => {
                self.pool.push((access, NONE));
                self.pool.len() as u32 - 1
            }
        };
        let runs = &mut self.banks[bank];
        match runs.iter_mut().rev().find(|run| run.row == row) {
            Some(run) if run.length < self.max_run => {
                self.pool[run.last as usize].1 = index;
                (run.last, run.length) = (index, run.length + 1);
            }
            _ => runs.push_back(Run {
                row,
                arrival: access.arrival,
                length: 1,
                first: index,
                last: index,
            }),
        }
        self.length += 1;
        self.busy_banks |= 1 << bank;
    }

    /// Takes a bank's next access, and says whether its run goes on.
    #[inline]
    pub fn pop(&mut self, bank: usize) -> Option<(Access<T>, bool)> {
        let runs = &mut self.banks[bank];
        let run = runs.front_mut()?;
        let entry = &mut self.pool[run.first as usize];
        let (access, next) = (entry.0, std::mem::replace(&mut entry.1, self.free));
        self.free = run.first;
        self.length -= 1;
        if next == NONE {
            runs.pop_front();
            self.busy_banks &= !(u64::from(runs.is_empty()) << bank);
        } else {
            (run.first, run.arrival) = (next, self.pool[next as usize].0.arrival);
        }
        Some((access, next != NONE))
    }
}
