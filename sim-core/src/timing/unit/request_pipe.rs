//! The fetch unit and the store unit: each works through whole clauses in order, sends their lines
//! while it has credit, and takes the replies in the order of the requests.

use std::collections::VecDeque;

use super::resident::{Resident, Timers};
use crate::config::Config;
use crate::counters::Counters;
use crate::execute::LineRequest;
use crate::timing::NEVER;
use crate::timing::request::{Origin, Outbox, Pipe, ReplyTo, Request, Slot};

/// One wavefront's clause.
#[derive(Clone, Copy, Debug)]
pub(super) struct Job {
    pub wavefront: usize,
    pub submitted: u64,
    /// Whether the wavefront waits for the replies, or only until its requests have left.
    pub waits_for_replies: bool,
    /// The cycles from then until its timer rings.
    pub then_cycles: u32,
}

/// A job whose requests have left.
#[derive(Clone, Copy, Debug)]
struct Waiter {
    job: Job,
    sent_by: u64,
    /// How many requests the pipe had sent by then, all of which must be answered.
    requests: u64,
}

/// What a pipe works with.
pub(super) struct Links<'a> {
    pub residents: &'a [Resident],
    pub timers: &'a mut Timers,
    pub outbox: &'a mut Outbox,
    pub sites: &'a mut [Counters],
    pub slot: Slot,
}

pub(super) struct RequestPipe {
    unit: u16,
    pipe: Pipe,
    credits: u64,
    /// The cycles for which a reply holds the unit's port.
    reply_cycles: u64,
    jobs: VecDeque<Job>,
    /// The next request of the first job.
    position: usize,
    /// When it had finished with the request before.
    cycle: u64,
    sent: u64,
    answered: u64,
    last_answer: u64,
    /// By ticket: `NEVER` while the request is out, then when its reply arrives, and once the
    /// replies before it have too, when it is taken.
    replies: Vec<u64>,
    waiters: VecDeque<Waiter>,
    /// When it can send again, unless it is waiting for a reply.
    pub next_send: u64,
}

impl RequestPipe {
    pub fn new(config: &Config, unit: u16, pipe: Pipe) -> Self {
        let line_cycles = config.crossbar.line_bytes.div_ceil(config.crossbar.port_bytes_per_cycle);
        let (credits, reply_cycles) = match pipe {
            Pipe::Fetch => (config.fetch_unit.outstanding_lines, line_cycles),
            Pipe::Store => (config.store_unit.outstanding_lines, 0),
        };
        Self {
            unit,
            pipe,
            credits: credits.into(),
            reply_cycles: reply_cycles.into(),
            jobs: VecDeque::new(),
            position: 0,
            cycle: 0,
            sent: 0,
            answered: 0,
            last_answer: 0,
            replies: vec![0; credits.next_power_of_two() as usize],
            waiters: VecDeque::new(),
            next_send: NEVER,
        }
    }

    /// Sets an idle pipe back to cycle 0.
    pub fn reset(&mut self) {
        (self.cycle, self.sent, self.answered, self.last_answer) = (0, 0, 0, 0);
    }

    #[inline]
    pub fn submit(&mut self, job: Job) {
        self.jobs.push_back(job);
    }

    #[inline]
    pub fn deliver(&mut self, ticket: u16, cycle: u64) {
        self.replies[usize::from(ticket)] = cycle;
    }

    #[inline]
    fn ticket(&self, request: u64) -> usize {
        request as usize & (self.replies.len() - 1)
    }

    /// Takes the replies whose arrival is known, and wakes those who waited for them.
    #[inline]
    pub fn take_replies(&mut self, timers: &mut Timers) {
        while self.answered < self.sent {
            let ticket = self.ticket(self.answered);
            if self.replies[ticket] == NEVER {
                return;
            }
            self.last_answer = self.replies[ticket].max(self.last_answer + self.reply_cycles);
            self.replies[ticket] = self.last_answer;
            self.answered += 1;
            while let Some(waiter) = self.waiters.pop_front_if(|it| it.requests == self.answered) {
                waiter.job.wake(waiter.sent_by.max(self.last_answer), timers);
            }
        }
    }

    /// Sends what can leave before `until`.
    #[inline]
    pub fn send(&mut self, until: u64, links: &mut Links<'_>) {
        self.next_send = NEVER;
        while let Some(&job) = self.jobs.front() {
            let traffic = &links.residents[job.wavefront].traffic;
            let work = if self.pipe == Pipe::Fetch { &traffic.fetches } else { &traffic.stores };
            self.cycle = self.cycle.max(job.submitted);
            for request in &work.requests[self.position..] {
                if !self.send_one(request, until, links) {
                    return;
                }
                self.position += 1;
            }
            self.cycle += u64::from(work.trailing_cycles);
            self.position = 0;
            self.jobs.pop_front();
            if !job.waits_for_replies {
                job.wake(self.cycle, links.timers);
            } else if self.answered == self.sent {
                job.wake(self.cycle.max(self.last_answer), links.timers);
            } else {
                self.waiters.push_back(Waiter { job, sent_by: self.cycle, requests: self.sent });
            }
        }
    }

    #[inline]
    fn send_one(&mut self, request: &LineRequest, until: u64, links: &mut Links<'_>) -> bool {
        let ready = self.cycle + u64::from(request.cycles);
        let leaves = match self.sent.checked_sub(self.credits) {
            Some(oldest) if oldest >= self.answered => return false,
            Some(oldest) => ready.max(self.replies[self.ticket(oldest)]),
            None => ready,
        };
        if leaves >= until {
            self.next_send = leaves;
            return false;
        }
        if leaves > ready {
            let counters = &mut links.sites[request.site as usize];
            match self.pipe {
                Pipe::Fetch => counters.fetch_unit_stall_cycles += leaves - ready,
                Pipe::Store => counters.store_unit_stall_cycles += leaves - ready,
            }
        }
        let ticket = self.ticket(self.sent);
        self.replies[ticket] = NEVER;
        self.sent += 1;
        self.cycle = leaves;
        let LineRequest { parts, line, site, lanes, kind, .. } = *request;
        let reply_to = ReplyTo { unit: self.unit, pipe: self.pipe, ticket: ticket as u16 };
        let origin = Origin { site, slot: links.slot };
        links.outbox.send(leaves, Request { parts, line, origin, reply_to, lanes, kind });
        true
    }
}

impl Job {
    #[inline]
    fn wake(&self, cycle: u64, timers: &mut Timers) {
        timers.set(cycle + u64::from(self.then_cycles), self.wavefront);
    }
}
