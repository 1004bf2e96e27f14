//! One DRAM channel and its controller. All times here are DRAM clocks.
//!
//! The controller serves a run of accesses to one row to its end. It then takes the bank whose next
//! access can reach the data bus first, the oldest among equals. The precharge and activate that
//! such an access needs are placed at the first clocks that the timings allowed, since banks
//! prepare while others use the bus. Writes are drained in batches, because turning the bus round
//! is slow.

use super::dram_queue::{Access, AccessQueue};
use crate::config::Config;
use crate::divisor::Divisor;
use crate::lanes::set_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// The least clocks between commands.
#[derive(Clone, Copy, Debug)]
struct Timings {
    burst: u64,
    /// By direction: from the command to its first data.
    latency: [u64; 2],
    activate_to_column: u64,
    precharge: u64,
    activate_to_precharge: u64,
    activate_to_activate: u64,
    four_activate_window: u64,
    read_to_precharge: u64,
    write_recovery: u64,
    write_to_read: u64,
    read_to_write: u64,
    refresh: u64,
    refresh_interval: u64,
}

impl Timings {
    fn new(config: &Config) -> Self {
        let (dram, ns) = (&config.dram, &config.dram.timings);
        // Whole picoseconds first, so that 13.75 ns at 800 MHz is 11 clocks and not a hair more.
        let clocks = |ns: f64| ((ns * dram.clock_mhz * 1000.0).round() as u64).div_ceil(1_000_000);
        Self {
            burst: dram.burst_length.div_ceil(dram.transfers_per_clock).into(),
            latency: [clocks(ns.read_latency_ns), clocks(ns.write_latency_ns)],
            activate_to_column: clocks(ns.activate_to_column_ns),
            precharge: clocks(ns.precharge_ns),
            activate_to_precharge: clocks(ns.activate_to_precharge_ns),
            activate_to_activate: clocks(ns.activate_to_activate_ns),
            four_activate_window: clocks(ns.four_activate_window_ns),
            read_to_precharge: clocks(ns.read_to_precharge_ns),
            write_recovery: clocks(ns.write_recovery_ns),
            write_to_read: clocks(ns.write_to_read_ns),
            read_to_write: clocks(ns.read_to_write_ns),
            refresh: clocks(ns.refresh_ns),
            refresh_interval: clocks(ns.refresh_interval_ns),
        }
    }
}

/// A bank's open row, and the first clock for each of its commands.
#[derive(Clone, Copy, Debug, Default)]
struct Bank {
    open_row: Option<u32>,
    column_from: u64,
    precharge_from: u64,
}

/// The next read or write command.
#[derive(Clone, Copy, Debug)]
struct Plan {
    clock: u64,
    arrival: u64,
    bank: usize,
    row: u32,
    activate: Option<u64>,
}

/// An access whose command has been issued.
#[derive(Clone, Copy, Debug)]
pub(super) struct Served<T> {
    pub payload: T,
    pub direction: Direction,
    pub bursts: u32,
    pub opened_row: bool,
    pub data_end: u64,
}

pub(super) struct Dram<T> {
    timings: Timings,
    /// Of the lines that go to one bank before the next has its turn, and of the lines in a row.
    interleave_shift: u32,
    row_shift: u32,
    bank_count: Divisor,
    banks: Vec<Bank>,
    /// By direction.
    queues: [AccessQueue<T>; 2],
    column_from: [u64; 2],
    direction: Direction,
    /// When it last chose its direction, and how many writes it has served since.
    turned_at: u64,
    batch: usize,
    /// Whether writes are wanted now, however few are waiting.
    is_flushing: bool,
    activate_from: u64,
    /// For each of the last four activates, oldest first, when its window ends.
    activate_windows: [u64; 4],
    next_refresh: u64,
    plan: Option<Plan>,
}

impl<T: Copy> Dram<T> {
    pub fn new(config: &Config) -> Self {
        let (dram, timings) = (&config.dram, Timings::new(config));
        let queue = |lines| AccessQueue::new(lines, dram.banks, dram.max_row_hits);
        Self {
            timings,
            interleave_shift: (dram.bank_interleave_bytes / config.crossbar.line_bytes).ilog2(),
            row_shift: (dram.row_bytes / dram.bank_interleave_bytes).ilog2(),
            bank_count: Divisor::new(dram.banks),
            banks: vec![Bank::default(); dram.banks as usize],
            queues: [queue(dram.read_queue_lines), queue(dram.write_queue_lines)],
            column_from: [0; 2],
            direction: Direction::Read,
            turned_at: 0,
            batch: 0,
            is_flushing: false,
            activate_from: 0,
            activate_windows: [0; 4],
            next_refresh: timings.refresh_interval,
            plan: None,
        }
    }

    /// Sets an idle channel back to clock 0, just refreshed.
    pub fn reset(&mut self) {
        self.banks.fill(Bank::default());
        (self.column_from, self.activate_from, self.activate_windows) = Default::default();
        (self.direction, self.turned_at, self.batch) = (Direction::Read, 0, 0);
        self.next_refresh = self.timings.refresh_interval;
    }

    #[inline]
    pub fn is_full(&self, direction: Direction) -> bool {
        self.queues[direction as usize].is_full()
    }

    /// The clock of the next read or write command.
    #[inline]
    pub fn next_clock(&self) -> Option<u64> {
        self.plan.map(|plan| plan.clock)
    }

    pub fn set_flushing(&mut self, is_flushing: bool, clock: u64) {
        self.is_flushing = is_flushing;
        self.steer(clock);
    }

    /// Queues an access to the channel's own line number `line`.
    #[inline]
    pub fn enqueue(&mut self, direction: Direction, line: u32, access: Access<T>) {
        let (round, bank) = self.bank_count.divide(line >> self.interleave_shift);
        let (queue, bank) = (&mut self.queues[direction as usize], bank as usize);
        let was_busy = queue.busy_banks >> bank & 1 == 1;
        queue.push(bank, round >> self.row_shift, access);
        if !self.steer(access.arrival) && direction == self.direction && !was_busy {
            self.consider(bank);
        }
    }

    /// Turns the bus round if it is time to, and then returns `true`.
    #[inline]
    fn steer(&mut self, clock: u64) -> bool {
        let [reads, writes] = &self.queues;
        let wanted = match self.direction {
            _ if reads.length == 0 && writes.length == 0 => return false,
            _ if reads.length == 0 => Direction::Write,
            _ if writes.length == 0 => Direction::Read,
            // Reads get a batch of their own before a queue that has filled again interrupts them.
            Direction::Read if self.batch >= reads.length && writes.is_full() => Direction::Write,
            Direction::Read if self.is_flushing && self.batch > 0 => Direction::Write,
            Direction::Write if self.batch >= writes.capacity() => Direction::Read,
            same => same,
        };
        if wanted == self.direction {
            return false;
        }
        (self.direction, self.turned_at, self.batch) = (wanted, clock, 0);
        self.replan();
        true
    }

    #[inline]
    fn replan(&mut self) {
        self.plan = None;
        set_bits(self.queues[self.direction as usize].busy_banks)
            .for_each(|bank| self.consider(bank));
    }

    /// Makes `bank`'s next access the plan, if it is better than the plan.
    #[inline]
    fn consider(&mut self, bank: usize) {
        let Some(run) = self.queues[self.direction as usize].next_run(bank) else { return };
        let (state, known) = (&self.banks[bank], run.arrival.max(self.turned_at));
        let activate = match state.open_row {
            Some(row) if row == run.row => None,
            Some(_) => Some(state.precharge_from.max(known) + self.timings.precharge),
            None => Some(known),
        };
        let activate = activate.map(|clock| clock.max(self.activate_from));
        let ready = activate
            .map_or(state.column_from.max(known), |it| it + self.timings.activate_to_column);
        let clock = ready.max(self.column_from[self.direction as usize]);
        if self.plan.is_none_or(|plan| (clock, run.arrival) < (plan.clock, plan.arrival)) {
            self.plan = Some(Plan { clock, arrival: run.arrival, bank, row: run.row, activate });
        }
    }

    /// Issues the command that is due at [`Self::next_clock`], unless a refresh comes first.
    #[inline]
    pub fn issue(&mut self) -> Option<Served<T>> {
        let Plan { clock, bank, row, activate, .. } = self.plan.take()?;
        if clock >= self.next_refresh {
            self.refresh(clock);
            return None;
        }
        let (direction, timings) = (self.direction, &self.timings);
        let (access, run_goes_on) = self.queues[direction as usize].pop(bank)?;
        let state = &mut self.banks[bank];
        if let Some(clock) = activate {
            let (column_from, precharge_from) =
                (clock + timings.activate_to_column, clock + timings.activate_to_precharge);
            *state = Bank { open_row: Some(row), column_from, precharge_from };
            let [_, second, third, fourth] = self.activate_windows;
            self.activate_windows = [second, third, fourth, clock + timings.four_activate_window];
            self.activate_from = second.max(clock + timings.activate_to_activate);
        }
        let bus_clocks = u64::from(access.bursts) * timings.burst;
        let data_end = clock + timings.latency[direction as usize] + bus_clocks;
        let (precharge_from, other_way_from) = match direction {
            Direction::Read => (
                clock + bus_clocks - timings.burst + timings.read_to_precharge,
                (data_end + timings.read_to_write)
                    .saturating_sub(timings.latency[Direction::Write as usize]),
            ),
            Direction::Write => {
                (data_end + timings.write_recovery, data_end + timings.write_to_read)
            }
        };
        state.precharge_from = state.precharge_from.max(precharge_from);
        self.column_from = [other_way_from.max(clock + bus_clocks); 2];
        self.column_from[direction as usize] = clock + bus_clocks;

        self.batch += 1;
        if !self.steer(clock) {
            if run_goes_on { self.consider(bank) } else { self.replan() }
        }
        Some(Served {
            payload: access.payload,
            direction,
            bursts: access.bursts,
            opened_row: activate.is_some(),
            data_end,
        })
    }

    /// Closes every row and refreshes. Refreshes that fell in idle time before `clock` cost nothing.
    #[cold]
    fn refresh(&mut self, clock: u64) {
        let timings = &self.timings;
        let due = clock - (clock - self.next_refresh) % timings.refresh_interval;
        let closed = self.banks.iter().fold(due, |latest, bank| latest.max(bank.precharge_from));
        self.activate_from = self.activate_from.max(closed + timings.precharge + timings.refresh);
        self.banks.fill(Bank::default());
        // However tight the timings, one access gets through between two refreshes.
        let first_access = self.activate_from.max(clock) + timings.activate_to_column;
        self.next_refresh = (due + timings.refresh_interval).max(first_access + 1);
        self.replan();
    }
}
