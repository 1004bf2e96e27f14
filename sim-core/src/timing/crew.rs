//! Host threads that run shards of compute units through each window.
//!
//! A window takes microseconds, so workers spin rather than sleep between two. Whether that pays
//! depends on the kernel and on what else the host is doing, so the crew keeps comparing its pace
//! with that of one thread, and rests its workers when they do not help. Who runs a shard has no
//! effect on any result.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use crossbeam::utils::{Backoff, CachePadded};

use super::shard::Shard;
use crate::memory::DeviceMemory;

const IDLE: u8 = 0;
const POSTED: u8 = 1;
const TAKEN: u8 = 2;
const DONE: u8 = 3;

/// How long one way of working is tried. A launch shorter than this never starts a thread.
const TRIAL: Duration = Duration::from_millis(1);
/// How many trials' time the better way is kept, at most, before the other is tried again.
const LONGEST_STAY: u32 = 64;
const WINDOWS_PER_LOOK_AT_CLOCK: u32 = 16;

/// Where one shard is handed to a worker.
#[derive(Default)]
struct Desk {
    state: AtomicU8,
    job: Mutex<Option<(Shard, u64, u64)>>,
}

impl Desk {
    fn job(&self) -> MutexGuard<'_, Option<(Shard, u64, u64)>> {
        self.job.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does the posted job, unless another thread has taken it.
    fn try_work(&self, memory: &RwLock<&mut DeviceMemory>) -> bool {
        let is_ours = self.state.load(Ordering::Relaxed) == POSTED
            && self
                .state
                .compare_exchange(POSTED, TAKEN, Ordering::Acquire, Ordering::Relaxed)
                .is_ok();
        if is_ours {
            if let Some((shard, start, end)) = &mut *self.job() {
                shard.run(*start, *end, &memory.read().unwrap_or_else(PoisonError::into_inner));
            }
            self.state.store(DONE, Ordering::Release);
        }
        is_ours
    }
}

/// What the threads share.
pub(super) struct Workshop<'a> {
    pub memory: RwLock<&'a mut DeviceMemory>,
    desks: Vec<CachePadded<Desk>>,
    is_resting: AtomicBool,
    is_closed: AtomicBool,
}

impl<'a> Workshop<'a> {
    pub fn new(memory: &'a mut DeviceMemory, shards: usize) -> Self {
        let desks = (1..shards).map(|_| CachePadded::default()).collect();
        Self {
            memory: RwLock::new(memory),
            desks,
            is_resting: AtomicBool::new(true),
            is_closed: AtomicBool::new(false),
        }
    }

    fn work(&self, desk: &Desk) {
        let backoff = Backoff::new();
        while !self.is_closed.load(Ordering::Acquire) {
            if desk.try_work(&self.memory) {
                backoff.reset();
            } else if self.is_resting.load(Ordering::Acquire) {
                thread::park();
            } else {
                wait_briefly(&backoff);
            }
        }
    }
}

/// Spins, and gives the core away now and then in case the awaited thread needs it.
fn wait_briefly(backoff: &Backoff) {
    backoff.snooze();
    if backoff.is_completed() {
        backoff.reset();
    }
}

/// Chooses between one thread and all, by trying each.
struct Pace {
    is_parallel: bool,
    since: Instant,
    windows: u32,
    /// How many trials' time the present way is to last.
    stay: u32,
    /// While the other way is on trial: the windows in a second, and the stay, of the one before.
    rival: Option<(f64, u32)>,
}

impl Pace {
    /// Counts a window, and returns whether the way of working has changed.
    fn tick(&mut self) -> bool {
        self.windows += 1;
        if !self.windows.is_multiple_of(WINDOWS_PER_LOOK_AT_CLOCK)
            || self.since.elapsed() < TRIAL * self.stay
        {
            return false;
        }
        let rate = f64::from(self.windows) / self.since.elapsed().as_secs_f64();
        (self.since, self.windows) = (Instant::now(), 0);
        let changes;
        (changes, self.stay, self.rival) = match self.rival {
            None => (true, 1, Some((rate, self.stay))),
            Some((before, stay)) if before > rate => (true, (4 * stay).min(LONGEST_STAY), None),
            Some(_) => (false, 4, None),
        };
        self.is_parallel ^= changes;
        changes
    }
}

pub(super) struct Crew<'scope, 'env, 'memory> {
    scope: &'scope Scope<'scope, 'env>,
    workshop: &'env Workshop<'memory>,
    workers: Vec<ScopedJoinHandle<'scope, ()>>,
    pace: Pace,
}

impl<'scope, 'env, 'memory> Crew<'scope, 'env, 'memory> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, workshop: &'env Workshop<'memory>) -> Self {
        let pace =
            Pace { is_parallel: false, since: Instant::now(), windows: 0, stay: 1, rival: None };
        Self { scope, workshop, workers: Vec::new(), pace }
    }

    /// Counts a window, and says whether to run it with [`Self::run`].
    pub fn wants_window(&mut self) -> bool {
        if !self.workshop.desks.is_empty() && self.pace.tick() {
            self.workshop.is_resting.store(!self.pace.is_parallel, Ordering::Release);
            if self.pace.is_parallel {
                self.hire();
                self.workers.iter().for_each(|worker| worker.thread().unpark());
            }
        }
        self.pace.is_parallel
    }

    /// A desk for which the host has no thread to spare is served by the calling one.
    fn hire(&mut self) {
        let workshop = self.workshop;
        for desk in &workshop.desks[self.workers.len()..] {
            match thread::Builder::new().spawn_scoped(self.scope, move || workshop.work(desk)) {
                Ok(worker) => self.workers.push(worker),
                Err(_) => return,
            }
        }
    }

    /// Runs every shard through a window. The caller must not hold the memory's lock.
    pub fn run(&self, shards: &mut Vec<Shard>, start: u64, end: u64) {
        let Workshop { memory, desks, .. } = self.workshop;
        for (desk, shard) in desks.iter().zip(shards.drain(1..)) {
            *desk.job() = Some((shard, start, end));
            desk.state.store(POSTED, Ordering::Release);
        }
        shards[0].run(start, end, &memory.read().unwrap_or_else(PoisonError::into_inner));
        // A worker that has not started by now may not be running at all.
        for desk in desks {
            desk.try_work(memory);
        }
        for desk in desks {
            let backoff = Backoff::new();
            while desk.state.load(Ordering::Acquire) != DONE {
                assert!(!desk.job.is_poisoned(), "a simulator thread panicked");
                wait_briefly(&backoff);
            }
            desk.state.store(IDLE, Ordering::Relaxed);
            shards.extend(desk.job().take().map(|(shard, ..)| shard));
        }
    }
}

impl Drop for Crew<'_, '_, '_> {
    fn drop(&mut self) {
        self.workshop.is_closed.store(true, Ordering::Release);
        self.workers.iter().for_each(|worker| worker.thread().unpark());
    }
}
