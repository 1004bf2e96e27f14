//! The state of a block while it is scheduled: what is ready, and what is live in each channel.

use std::collections::BTreeSet;

use sim_isa::Channel;

use super::Problem;
use super::forecast::Forecast;
use super::outlook::{Kind, Scarce};
use crate::backend::code::Variable;
use crate::backend::groups::Groups;

/// The words that are live in each channel.
#[derive(Clone, Copy, Default)]
pub struct Load {
    all: [u32; 4],
    lasting: [u32; 4],
}

impl Load {
    /// The registers that a channel needs, given that short-lived words can use clause temporaries.
    fn registers(&self, channel: usize) -> u32 {
        let temporaries = sim_isa::Target::CLAUSE_TEMPORARIES;
        self.lasting[channel].max(self.all[channel].saturating_sub(temporaries))
    }

    /// How bad it is to put another word in a channel.
    pub fn cost(&self, channel: Channel, lasting: bool) -> u32 {
        let channel = channel as usize;
        self.all[channel] + if lasting { 8 * self.registers(channel) } else { 0 }
    }

    pub fn add(&mut self, channel: Channel, lasting: bool) {
        self.all[channel as usize] += 1;
        self.lasting[channel as usize] += u32::from(lasting);
    }

    fn remove(&mut self, channel: Channel, lasting: bool) {
        self.all[channel as usize] -= 1;
        self.lasting[channel as usize] -= u32::from(lasting);
    }

    /// Gives a variable the emptiest channel that it may take.
    pub fn settle(&mut self, variable: Variable, lasting: bool, groups: &mut Groups) -> Channel {
        let best = groups.channels(variable).min_by_key(|&channel| self.cost(channel, lasting));
        let channel = best.expect("a group always has a layout");
        groups.settle(variable, channel);
        self.add(channel, lasting);
        channel
    }
}

pub struct Progress<'a> {
    problem: &'a Problem<'a>,
    /// The operations that can run now, by [`Kind`].
    ready: [BTreeSet<u32>; 3],
    waiting: Vec<u32>,
    done: Vec<bool>,
    left: usize,
    /// No operation before this one is left.
    oldest: u32,
    /// The ALU operations left, and those of them that need each [`Scarce`] unit.
    alu_left: u32,
    scarce_left: [u32; 2],
    readers_left: Vec<u32>,
    /// For each value, how many of its readers come up to the last one that is left.
    readers_end: Vec<u32>,
    /// The channel in which each value counts towards the load.
    counted_in: Vec<Option<Channel>>,
    forecast: Forecast,
    live: i32,
    pub load: Load,
    /// The most registers that any channel has needed.
    pub peak_registers: u32,
}

impl<'a> Progress<'a> {
    pub fn new(problem: &'a Problem<'a>, groups: &Groups) -> Self {
        let (graph, prospects) = (&problem.graph, &problem.outlook.prospects);
        let mut changes = vec![0; graph.nodes.len()];
        for value in graph.values.iter().filter(|value| value.is_needed()) {
            value.producer.into_iter().for_each(|op| changes[op as usize] += 1);
            let last_reader = value.readers.last().filter(|_| !value.is_live_out);
            last_reader.into_iter().for_each(|&op| changes[op as usize] -= 1);
        }
        let mut load = Load::default();
        let channel_of = |variable| groups.register(variable).channel;
        problem.live_in.iter().for_each(|&variable| load.add(channel_of(variable), true));
        let incoming =
            graph.values.iter().map(|it| it.producer.is_none().then(|| channel_of(it.variable)));
        let readers: Vec<u32> = graph.values.iter().map(|it| it.readers.len() as u32).collect();
        let needing = |unit| prospects.iter().filter(|it| it.scarce == Some(unit)).count() as u32;
        let mut progress = Self {
            problem,
            ready: Default::default(),
            waiting: graph.nodes.iter().map(|node| node.predecessors.len() as u32 + 1).collect(),
            done: vec![false; graph.nodes.len()],
            left: graph.nodes.len(),
            oldest: 0,
            alu_left: prospects.iter().filter(|it| it.kind == Kind::Alu).count() as u32,
            scarce_left: [Scarce::Transcendental, Scarce::Lds].map(needing),
            readers_left: readers.clone(),
            readers_end: readers,
            counted_in: incoming.collect(),
            forecast: Forecast::new(&changes),
            live: problem.live_in.len() as i32,
            load,
            peak_registers: 0,
        };
        // An operation of the tail keeps its extra count until it is the oldest.
        (0..problem.tail.max(1)).for_each(|op| progress.release(op));
        progress
    }

    pub fn ready(&self, kind: Kind) -> impl Iterator<Item = u32> + '_ {
        self.ready[kind as usize].iter().copied()
    }

    pub fn is_ready(&self, op: u32) -> bool {
        self.waiting[op as usize] == 0 && !self.done[op as usize]
    }

    pub fn is_finished(&self) -> bool {
        self.left == 0
    }

    /// The first operation that is left. It is ready unless it waits for the open bundle or clause.
    pub fn oldest(&self) -> u32 {
        self.oldest
    }

    /// Whether a unit, rather than the number of slots, limits how fast the rest can run.
    pub fn is_bottleneck(&self, unit: Scarce, slots: u32) -> bool {
        self.scarce_left[unit as usize] * (slots + 1) > self.alu_left
    }

    /// Whether a value has nothing left to be kept for, once `readers` more have read it.
    pub fn dies_after(&self, value: u32, readers: u32) -> bool {
        self.readers_left[value as usize] == readers
            && !self.problem.graph.values[value as usize].is_live_out
    }

    /// The last of the readers of a value that are left.
    pub fn last_reader(&self, value: u32) -> Option<u32> {
        let readers = &self.problem.graph.values[value as usize].readers;
        readers[..self.readers_end[value as usize] as usize].last().copied()
    }

    /// How many more words are live after an operation than before it.
    pub fn growth(&self, op: u32) -> i32 {
        let node = &self.problem.graph.nodes[op as usize];
        node.writes.len() as i32
            - node.reads.iter().filter(|&&it| self.dies_after(it, 1)).count() as i32
    }

    /// Whether `words` more can be live from now until an operation's place in the original order.
    pub fn has_room(&self, words: i32, op: u32) -> bool {
        let spare = self.problem.limit - self.live - words;
        self.forecast.rise() <= spare || self.forecast.rise_before(op) <= spare
    }

    /// Whether an operation can run now and leave `reserve` words for others.
    pub fn can_afford(&self, op: u32, reserve: i32) -> bool {
        let growth = self.growth(op);
        op == self.oldest || growth <= 0 || self.has_room(growth + reserve, op)
    }

    /// Notes that an operation has its place. What need not wait for its results becomes ready.
    pub fn start(&mut self, op: u32) {
        let prospect = self.problem.outlook.prospects[op as usize];
        self.ready[prospect.kind as usize].remove(&op);
        self.alu_left -= u32::from(prospect.kind == Kind::Alu);
        prospect.scarce.into_iter().for_each(|unit| self.scarce_left[unit as usize] -= 1);
        self.retire(op);
        let node = &self.problem.graph.nodes[op as usize];
        self.forecast.remove(op);
        node.reads.iter().for_each(|&value| self.read(value, op));
        self.live += node.writes.clone().filter(|&value| !self.dies_after(value, 0)).count() as i32;
        node.successors.iter().filter(|link| !link.waits).for_each(|link| self.release(link.op));
    }

    /// Notes that an operation's results can be read.
    pub fn finish(&mut self, op: u32) {
        let successors = &self.problem.graph.nodes[op as usize].successors;
        successors.iter().filter(|link| link.waits).for_each(|link| self.release(link.op));
    }

    /// Gives a result the emptiest channel that it may take.
    pub fn settle(&mut self, value: u32, groups: &mut Groups) -> Channel {
        let (variable, lasting) = self.problem.describe(value);
        let channel = self.load.settle(variable, lasting, groups);
        self.peak_registers = self.peak_registers.max(self.load.registers(channel as usize));
        self.counted_in[value as usize] = Some(channel);
        if self.dies_after(value, 0) {
            self.uncount(value);
        }
        channel
    }

    fn uncount(&mut self, value: u32) {
        if let Some(channel) = self.counted_in[value as usize].take() {
            self.load.remove(channel, self.problem.outlook.lasting[value as usize]);
        }
    }

    fn read(&mut self, value: u32, reader: u32) {
        self.readers_left[value as usize] -= 1;
        if self.dies_after(value, 0) {
            self.live -= 1;
            self.uncount(value);
        }
        let was_last = self.last_reader(value) == Some(reader);
        while self.last_reader(value).is_some_and(|op| self.done[op as usize]) {
            self.readers_end[value as usize] -= 1;
        }
        if was_last
            && !self.problem.graph.values[value as usize].is_live_out
            && let Some(op) = self.last_reader(value)
        {
            self.forecast.add(op, -1);
        }
    }

    fn retire(&mut self, op: u32) {
        self.done[op as usize] = true;
        self.left -= 1;
        while self.done.get(self.oldest as usize) == Some(&true) {
            self.oldest += 1;
        }
        if self.left > 0 && self.oldest >= self.problem.tail {
            self.release(self.oldest);
        }
    }

    fn release(&mut self, op: u32) {
        let mut work = smallvec::SmallVec::<[u32; 4]>::from_elem(op, 1);
        while let Some(op) = work.pop() {
            self.waiting[op as usize] -= 1;
            match self.problem.outlook.prospects[op as usize].kind {
                _ if self.waiting[op as usize] > 0 => {}
                Kind::Fence => {
                    self.retire(op);
                    work.extend(
                        self.problem.graph.nodes[op as usize].successors.iter().map(|it| it.op),
                    );
                }
                kind => {
                    self.ready[kind as usize].insert(op);
                }
            }
        }
    }
}
