//! Command queues: which commands wait for which, and which can start next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;

use crate::command::{EventId, QueueId, QueueOptions};
use crate::error::Error;

/// How a command is ordered against the others of an out-of-order queue.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ordering {
    pub waits_for_all: bool,
    pub holds_back_later: bool,
}

#[derive(Default)]
struct Queue {
    options: QueueOptions,
    /// The command that later ones wait for, while it has not ended; then, when it did.
    gate: Option<EventId>,
    gate_end_ps: u64,
    /// Commands that no later one of the queue waits for yet, and the latest end of any.
    loose: Vec<EventId>,
    latest_end_ps: u64,
}

struct Waiting<T> {
    work: Option<T>,
    queue: QueueId,
    ready_ps: u64,
    unfinished: usize,
    dependents: Vec<EventId>,
}

/// The commands that have not ended, each with its `T`.
pub(crate) struct Queues<T> {
    queues: BTreeMap<QueueId, Queue>,
    commands: FxHashMap<EventId, Waiting<T>>,
    ready: BinaryHeap<Reverse<(u64, EventId)>>,
    next_id: u64,
}

impl<T> Queues<T> {
    pub fn new() -> Self {
        Self {
            queues: BTreeMap::new(),
            commands: FxHashMap::default(),
            ready: BinaryHeap::new(),
            next_id: 0,
        }
    }

    fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    pub fn create(&mut self, options: QueueOptions) -> QueueId {
        let id = QueueId(self.new_id());
        self.queues.insert(id, Queue { options, ..Queue::default() });
        id
    }

    pub fn release(&mut self, queue: QueueId) {
        self.queues.remove(&queue);
    }

    pub fn options(&self, queue: QueueId) -> Result<&QueueOptions, Error> {
        self.queues.get(&queue).map(|queue| &queue.options).ok_or(Error::UnknownQueue)
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn add(
        &mut self,
        id: QueueId,
        work: T,
        ordering: Ordering,
        wait_for: &[EventId],
        mut ready_ps: u64,
    ) -> Result<EventId, Error> {
        let event = EventId(self.new_id());
        let queue = self.queues.get_mut(&id).ok_or(Error::UnknownQueue)?;
        let in_order = !queue.options.out_of_order;
        let waited = if ordering.waits_for_all || in_order { 0 } else { queue.loose.len() };
        ready_ps = ready_ps.max(if ordering.waits_for_all {
            queue.latest_end_ps
        } else {
            queue.gate_end_ps
        });
        let mut unfinished = 0;
        for earlier in queue.loose.drain(waited..).chain(queue.gate).chain(wait_for.iter().copied())
        {
            if let Some(earlier) = self.commands.get_mut(&earlier) {
                earlier.dependents.push(event);
                unfinished += 1;
            }
        }
        queue.loose.push(event);
        if ordering.holds_back_later || in_order {
            queue.gate = Some(event);
        }
        if unfinished == 0 {
            self.ready.push(Reverse((ready_ps, event)));
        }
        self.commands.insert(
            event,
            Waiting { work: Some(work), queue: id, ready_ps, unfinished, dependents: Vec::new() },
        );
        Ok(event)
    }

    /// When the next command can start, of those that wait for nothing more.
    pub fn next_ready_ps(&self) -> Option<u64> {
        self.ready.peek().map(|Reverse((time, _))| *time)
    }

    pub fn take_ready(&mut self) -> Option<(EventId, u64, T)> {
        let Reverse((time, event)) = self.ready.pop()?;
        Some((event, time, self.commands.get_mut(&event)?.work.take()?))
    }

    pub fn end(&mut self, event: EventId, end_ps: u64) {
        let Some(command) = self.commands.remove(&event) else { return };
        if let Some(queue) = self.queues.get_mut(&command.queue) {
            queue.latest_end_ps = queue.latest_end_ps.max(end_ps);
            if queue.gate == Some(event) {
                (queue.gate, queue.gate_end_ps) = (None, end_ps);
            }
            if self.commands.is_empty() {
                queue.loose.clear();
            }
        }
        for event in command.dependents {
            let Some(later) = self.commands.get_mut(&event) else { continue };
            later.ready_ps = later.ready_ps.max(end_ps);
            later.unfinished -= 1;
            if later.unfinished == 0 {
                self.ready.push(Reverse((later.ready_ps, event)));
            }
        }
    }
}
