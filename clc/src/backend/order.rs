//! Puts each block's operations in an order that keeps few values alive.
//!
//! Spilling and coalescing judge pressure by this order, and the scheduler departs from it only as
//! far as registers allow. An operation runs when something needs its result, or as soon as it
//! frees as many words as it takes. The source order stays where it is better.

use rustc_hash::FxHashMap;

use super::code::{Code, Effect, Input, Op, Variable};
use super::dependences::Dependences;
use super::flow::Flow;
use super::liveness::{Gauge, Liveness};

pub fn reduce_pressure(code: &mut Code, flow: &Flow, liveness: &Liveness) {
    let mut gauge = Gauge::new(code);
    for id in code.blocks.indices() {
        let block = &code.blocks[id];
        let (body, test) = block.body_and_test();
        if body.len() < 2 {
            continue;
        }
        let mut live_out: Vec<Variable> = liveness.live_out[id].clone();
        live_out.extend(block.passed_variables().chain(test.into_iter().flat_map(Op::reads)));
        live_out.sort_unstable();
        live_out.dedup();
        let mut graph = Dependences::of(body, &live_out);
        for (&target, arguments) in flow.successors[id].iter().zip(&block.arguments) {
            if target <= id {
                keep_updates_last(&mut graph, &code.blocks[target].parameters, arguments);
            }
        }
        let order = on_demand(body, &graph);
        let reordered = order.iter().map(|&index| &body[index]);
        if gauge.peak(reordered.clone(), &live_out) <= gauge.peak(body.iter(), &live_out) {
            code.blocks[id].ops = reordered.chain(test).cloned().collect();
        }
    }
}

/// A loop variable's next value can share its register only if it follows the old one's readers.
fn keep_updates_last(graph: &mut Dependences, parameters: &[Variable], arguments: &[Input]) {
    let values: FxHashMap<Input, usize> = graph
        .values
        .iter()
        .enumerate()
        .map(|(index, it)| (Input::Variable(it.variable), index))
        .collect();
    for (&parameter, argument) in parameters.iter().zip(arguments) {
        let update = values.get(argument).and_then(|&new| graph.values[new].producer);
        if let (Some(update), Some(&old)) = (update, values.get(&Input::Variable(parameter))) {
            let readers = graph.values[old].readers.clone().into_iter();
            readers.filter(|&reader| reader < update).for_each(|it| graph.link(it, update, false));
        }
    }
}

fn on_demand(ops: &[Op], graph: &Dependences) -> Vec<usize> {
    let mut depths = Vec::with_capacity(ops.len());
    for node in &graph.nodes {
        let deepest = node.predecessors.iter().map(|link| depths[link.op as usize]).max();
        depths.push(deepest.map_or(0, |depth: u32| depth + 1));
    }
    let mut lines = FxHashMap::<_, Vec<usize>>::default();
    for (index, op) in ops.iter().enumerate() {
        op.fetched_line().into_iter().for_each(|line| lines.entry(line).or_default().push(index));
    }
    let mut walk = Walk {
        graph,
        ops,
        depths,
        lines,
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
    ops: &'a [Op],
    depths: Vec<u32>,
    /// The fetches from each cache line, which stay together.
    lines: FxHashMap<(Variable, u32), Vec<usize>>,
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
            let line = self.ops[index].fetched_line().and_then(|line| self.lines.remove(&line));
            for neighbour in line.unwrap_or_default() {
                if self.waiting[neighbour] == 0 {
                    self.emit(neighbour);
                }
            }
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
