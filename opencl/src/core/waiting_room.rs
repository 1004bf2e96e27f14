//! Holds back the commands that depend on a user event, which the card knows nothing of.
//!
//! A command leaves once everything that it follows has ended or is on the card, where the card's
//! own ordering takes over. Commands are known by tickets, which rise in the order of arrival.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::event::Event;
use super::queue::Queue;
use super::registry::Object;
use super::work::Enqueued;

pub type Ticket = u64;

#[derive(Default)]
pub struct WaitingRoom {
    next_ticket: Ticket,
    commands: FxHashMap<Ticket, Held>,
    /// By the handle of a queue that has commands here.
    lines: FxHashMap<usize, Line>,
    /// By the handle of an event that awaits the host, the commands that list it.
    dependents: FxHashMap<usize, Vec<Ticket>>,
    /// Commands that may have become free to leave.
    candidates: BTreeSet<Ticket>,
}

struct Held {
    command: Enqueued,
    /// How many events in its wait list await the host.
    open_events: usize,
}

#[derive(Default)]
struct Line {
    tickets: BTreeSet<Ticket>,
    barriers: BTreeSet<Ticket>,
}

impl Line {
    fn lets_pass(&self, ticket: Ticket, command: &Enqueued) -> bool {
        let ahead = if command.follows_whole_queue() { &self.tickets } else { &self.barriers };
        ahead.first().is_none_or(|&first| first >= ticket)
    }
}

impl WaitingRoom {
    /// Keeps `command` if it must wait, and gives it back if not.
    pub fn admit(&mut self, command: Enqueued) -> Option<Enqueued> {
        let ticket = self.next_ticket;
        let mut open_events = 0;
        for event in command.wait_list.iter().filter(|event| event.progress().awaits_host()) {
            self.dependents.entry(event.handle()).or_default().push(ticket);
            open_events += 1;
        }
        let line = self.lines.get(&command.queue.handle());
        if open_events == 0 && line.is_none_or(|line| line.lets_pass(ticket, &command)) {
            return Some(command);
        }
        let line = self.lines.entry(command.queue.handle()).or_default();
        line.tickets.insert(ticket);
        line.barriers.extend(command.is_barrier().then_some(ticket));
        self.commands.insert(ticket, Held { command, open_events });
        self.next_ticket += 1;
        None
    }

    /// Notes that `event` no longer awaits the host.
    pub fn resolve(&mut self, event: &Event) {
        for ticket in self.dependents.remove(&event.handle()).unwrap_or_default() {
            self.commands.entry(ticket).and_modify(|held| held.open_events -= 1);
            self.candidates.insert(ticket);
        }
    }

    /// The oldest command that is free to leave. The caller submits it before asking again.
    pub fn next_free(&mut self) -> Option<Enqueued> {
        while let Some(ticket) = self.candidates.pop_first() {
            let Held { command, open_events } = &self.commands[&ticket];
            if *open_events == 0 && self.lines[&command.queue.handle()].lets_pass(ticket, command) {
                return self.remove(ticket);
            }
        }
        None
    }

    fn remove(&mut self, ticket: Ticket) -> Option<Enqueued> {
        let command = self.commands.remove(&ticket)?.command;
        let line = self.lines.get_mut(&command.queue.handle())?;
        line.tickets.remove(&ticket);
        self.candidates.extend(line.tickets.first());
        if line.barriers.remove(&ticket) {
            let next_barrier = line.barriers.first().map_or(Ticket::MAX, |&next| next.max(ticket));
            self.candidates.extend(line.tickets.range(ticket..=next_barrier));
        }
        if line.tickets.is_empty() {
            self.lines.remove(&command.queue.handle());
        }
        self.resolve(&command.event);
        Some(command)
    }

    pub fn next_ticket(&self) -> Ticket {
        self.next_ticket
    }

    /// Whether a command of `queue` that arrived before `ticket` is still here.
    pub fn holds_before(&self, queue: &Queue, ticket: Ticket) -> bool {
        let first = self.lines.get(&queue.handle()).and_then(|line| line.tickets.first());
        first.is_some_and(|&first| first < ticket)
    }
}
