//! Puts each block's operations in an order that keeps few values alive.
//!
//! Spilling and coalescing judge pressure by this order, and the scheduler departs from it only as
//! far as registers allow. An operation runs when something needs its result, or as soon as it
//! frees as many words as it takes. The source order stays where it is better.

use super::code::{Code, Effect, Op, Variable};
use super::dependences::Dependences;
use super::liveness::{Gauge, Liveness};

pub fn reduce_pressure(code: &mut Code, liveness: &Liveness) {
    let mut gauge = Gauge::new(code);
    for (id, block) in code.blocks.iter_mut_enumerated() {
        let (body, test) = block.body_and_test();
        if body.len() < 2 {
            continue;
        }
        let mut live_out: Vec<Variable> = liveness.live_out[id].clone();
        live_out.extend(block.passed_variables().chain(test.into_iter().flat_map(Op::reads)));
        live_out.sort_unstable();
        live_out.dedup();
        let order = on_demand(body, &Dependences::of(body, &live_out));
        let reordered = order.iter().map(|&index| &body[index]);
        if gauge.peak(reordered.clone(), &live_out) <= gauge.peak(body.iter(), &live_out) {
            block.ops = reordered.chain(test).cloned().collect();
        }
    }
}

fn on_demand(ops: &[Op], graph: &Dependences) -> Vec<usize> {
    let mut depths = Vec::with_capacity(ops.len());
    for node in &graph.nodes {
        let deepest = node.predecessors.iter().map(|link| depths[link.op as usize]).max();
        depths.push(deepest.map_or(0, |depth: u32| depth + 1));
    }
    let mut walk = Walk {
        graph,
        depths,
        order: Vec::with_capacity(ops.len()),
        done: vec![false; ops.len()],
        waiting: graph.nodes.iter().map(|node| node.predecessors.len()).collect(),
        readers_left: graph.values.iter().map(|value| value.readers.len()).collect(),
        stack: Vec::new(),
        tempting: Vec::new(),
    };
    let is_write = |index: &usize| match ops[*index].effect {
        Effect::None => false,
        Effect::Access(footprint) => footprint.ordered,
        Effect::Fence => true,
    };
    let is_last = |index: &usize| graph.nodes[*index].successors.is_empty();
    let all = || 0..ops.len();
    all().filter(is_write).chain(all().filter(is_last)).for_each(|root| walk.demand(root));
    walk.order
}

struct Walk<'a> {
    graph: &'a Dependences,
    depths: Vec<u32>,
    order: Vec<usize>,
    done: Vec<bool>,
    waiting: Vec<usize>,
    readers_left: Vec<usize>,
    stack: Vec<usize>,
    /// Operations that may have become free of charge.
    tempting: Vec<usize>,
}

impl Walk<'_> {
    /// Emits an operation after all that it depends on, deepest first.
    fn demand(&mut self, root: usize) {
        self.stack.push(root);
        while let Some(&index) = self.stack.last() {
            if self.waiting[index] > 0 {
                let first = self.stack.len();
                let links = self.graph.nodes[index].predecessors.iter().rev();
                self.stack.extend(links.map(|link| link.op as usize).filter(|&op| !self.done[op]));
                self.stack[first..].sort_by_key(|&op| self.depths[op]);
                continue;
            }
            self.stack.pop();
            self.emit(index);
            while let Some(next) = self.tempting.pop() {
                if self.waiting[next] == 0 && self.is_free(next) {
                    self.emit(next);
                }
            }
        }
    }

    fn is_free(&self, index: usize) -> bool {
        let node = &self.graph.nodes[index];
        let dies = |&&value: &&u32| {
            self.readers_left[value as usize] == 1 && !self.graph.values[value as usize].is_live_out
        };
        node.reads.iter().filter(dies).count() >= node.writes.len()
    }

    fn emit(&mut self, index: usize) {
        if std::mem::replace(&mut self.done[index], true) {
            return;
        }
        self.order.push(index);
        let node = &self.graph.nodes[index];
        for &value in &node.reads {
            self.readers_left[value as usize] -= 1;
            if self.readers_left[value as usize] == 1 {
                let readers = self.graph.values[value as usize].readers.iter();
                self.tempting.extend(readers.map(|&op| op as usize).find(|&op| !self.done[op]));
            }
        }
        for link in node.successors.iter().rev() {
            self.waiting[link.op as usize] -= 1;
            self.tempting.push(link.op as usize);
        }
    }
}
