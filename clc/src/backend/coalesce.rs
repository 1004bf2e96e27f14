//! Leaves SSA form, with as few copies as it can.
//!
//! Each block parameter gets a *carrier*: every predecessor copies its argument to the carrier
//! just before it branches, and the block copies the carrier to the parameter. No edge needs
//! splitting. The two sides of a copy then become one variable unless they hold different values
//! at the same time (Boissinot et al., "Revisiting out-of-SSA translation", 2009).

use std::collections::BTreeMap;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use sim_isa::Position;

use super::code::{Block, Code, Input, Op, Source, Variable, Variables};
use super::flow::{BlockId, Flow};
use super::liveness::Liveness;

/// In a longer block, keeping a constant in a register costs more than setting it again.
const MAX_OPS_TO_KEEP_CONSTANTS: usize = 100;

/// Assignments that happen at once.
type Copies = Vec<(Variable, Input)>;

/// The copies at the two ends of a block.
struct Boundary {
    entry: Copies,
    exit: Copies,
}

pub fn leave_ssa(code: &mut Code, flow: &Flow, liveness: &Liveness) {
    if code.blocks.iter().all(|block| block.parameters.is_empty()) {
        return;
    }
    let boundaries = add_carriers(code, flow);
    let mut webs = Webs::new(code, &boundaries);
    let mut start = 0;
    for (id, block) in code.blocks.iter_enumerated() {
        start = webs.add_block(block, &boundaries[id], &liveness.live_out[id], start);
    }
    for ids in code
        .hottest_first()
        .chunk_by(|&a, &b| code.blocks[a].loop_depth == code.blocks[b].loop_depth)
    {
        let entries = ids.iter().flat_map(|&id| &boundaries[id].entry);
        for &(target, source) in
            entries.chain(ids.iter().rev().flat_map(|&id| &boundaries[id].exit))
        {
            if let Input::Variable(source) = source {
                webs.merge(target, source);
            }
        }
    }
    for (block, boundary) in code.blocks.iter_mut().zip(boundaries) {
        rewrite(block, boundary, &mut webs, &mut code.variables);
    }
    drop_repeated_constants(code, flow);
    code.preloaded.iter_mut().for_each(|(variable, _)| *variable = webs.find(*variable));
}

fn add_carriers(code: &mut Code, flow: &Flow) -> IndexVec<BlockId, Boundary> {
    let carriers: IndexVec<BlockId, Vec<Variable>> = code
        .blocks
        .iter()
        .map(|block| block.parameters.iter().map(|_| code.variables.fresh()).collect())
        .collect();
    let boundary = |(id, block): (BlockId, &Block)| {
        let carried = carriers[id].iter().map(|&carrier| Input::Variable(carrier));
        let edges = flow.successors[id].iter().zip(&block.arguments);
        let passed = edges.flat_map(|(&target, arguments)| carriers[target].iter().zip(arguments));
        Boundary {
            entry: block.parameters.iter().copied().zip(carried).collect(),
            exit: passed.map(|(&carrier, &argument)| (carrier, argument)).collect(),
        }
    };
    code.blocks.iter_enumerated().map(boundary).collect()
}

fn rewrite(block: &mut Block, boundary: Boundary, webs: &mut Webs, variables: &mut Variables) {
    let mut body = std::mem::take(&mut block.ops);
    for op in &mut body {
        op.rename_reads(|variable| webs.find(variable));
        op.results.iter_mut().flatten().for_each(|variable| *variable = webs.find(*variable));
    }
    let first_position = body.first().map_or(block.position, |op| op.position);
    let test = body.pop_if(|op| op.is_test());
    body.splice(..0, sequence(webs.rename(boundary.entry), variables, first_position));
    body.extend(sequence(webs.rename(boundary.exit), variables, block.position));
    body.extend(test);
    *block = Block { ops: body, parameters: Vec::new(), arguments: Default::default(), ..*block };
}

/// A loop that may be skipped gets its starting values twice: before the branch round it, and
/// before the loop. This drops the copies of constants that a block's only predecessor has made.
fn drop_repeated_constants(code: &mut Code, flow: &Flow) {
    // Successors first, as each relies on copies that its predecessor may then drop in turn.
    for (id, edges) in flow.predecessors.iter_enumerated().rev() {
        let [edge] = edges[..] else { continue };
        if code.blocks[id].ops.len() > MAX_OPS_TO_KEEP_CONSTANTS {
            continue;
        }
        let final_ops = code.blocks[edge.from].body_and_test().0.iter().rev();
        let mut held: FxHashMap<Variable, Source> =
            final_ops.map_while(Op::constant_copy).collect();
        held.remove(&code.label);
        code.blocks[id].ops.retain(|op| {
            let is_repeat =
                op.constant_copy().is_some_and(|(it, source)| held.get(&it) == Some(&source));
            op.writes().for_each(|variable| _ = held.remove(&variable));
            !is_repeat
        });
    }
}

/// Orders simultaneous copies so that none overwrites a variable that another has yet to read.
/// Constants come last.
fn sequence(
    mut waiting: BTreeMap<Variable, Input>,
    variables: &mut Variables,
    at: Position,
) -> Vec<Op> {
    let mut constants = Vec::new();
    waiting.retain(|&target, source| {
        let is_variable = matches!(source, Input::Variable(_));
        constants.extend((!is_variable).then(|| Op::copy(target, (*source).into(), at)));
        is_variable
    });
    let mut readers = FxHashMap::<Input, u32>::default();
    waiting.values().for_each(|&source| *readers.entry(source).or_default() += 1);
    let is_unread = |target: &Variable| !readers.contains_key(&Input::Variable(*target));
    let mut free: Vec<Variable> = waiting.keys().rev().copied().filter(is_unread).collect();
    let mut ops = Vec::new();
    let mut saved = None;
    while let Some(&first) = waiting.keys().next() {
        let target = free.pop().unwrap_or_else(|| {
            // Only cycles are left: break one by saving a member.
            let temporary = variables.fresh();
            ops.push(Op::copy(temporary, first.into(), at));
            saved = Some((Input::Variable(first), temporary));
            first
        });
        let Some(source) = waiting.remove(&target) else { continue };
        let stand_in = saved.filter(|&(old, _)| old == source).map(|(_, new)| Source::from(new));
        ops.push(Op::copy(target, stand_in.unwrap_or(source.into()), at));
        let left = readers.entry(source).and_modify(|count| *count -= 1).or_default();
        if let (0, Input::Variable(variable)) = (*left, source) {
            free.push(variable);
        }
    }
    ops.append(&mut constants);
    ops
}

/// The stretches of code in which a set of variables is live: from each start, the end and the
/// value held. A number stands for the gap between two operations.
type Stretches = BTreeMap<u32, (u32, Input)>;

/// Sets of variables that have become one.
struct Webs {
    parent: IndexVec<Variable, Variable>,
    /// For each web's root; only variables that take part in a copy have an entry.
    stretches: FxHashMap<Variable, Stretches>,
}

impl Webs {
    fn new(code: &Code, boundaries: &IndexVec<BlockId, Boundary>) -> Self {
        let copies = boundaries.iter().flat_map(|it| it.entry.iter().chain(&it.exit));
        let sides = copies.flat_map(|&(to, from)| [Some(to), Source::from(from).variable()]);
        Self {
            parent: (0..code.variables.count).map(Variable::new).collect(),
            stretches: sides.flatten().map(|variable| (variable, Stretches::new())).collect(),
        }
    }

    fn record(&mut self, variable: Variable, start: u32, end: u32, value: Input) {
        if let Some(stretches) = self.stretches.get_mut(&variable) {
            stretches.insert(start, (end, value));
        }
    }

    /// Records the stretches of a block whose first gap is `start`, and gives the next block's.
    fn add_block(
        &mut self,
        block: &Block,
        boundary: &Boundary,
        live_out: &[Variable],
        start: u32,
    ) -> u32 {
        let (body, test) = block.body_and_test();
        let after_exit_copies = start + body.len() as u32 + 2;
        let end = after_exit_copies + 1;
        let mut live_until = BTreeMap::new();
        let takes_part = |webs: &Self, variable: &Variable| webs.stretches.contains_key(variable);
        live_until.extend(live_out.iter().filter(|it| takes_part(self, it)).map(|&it| (it, end)));
        live_until.extend(test.into_iter().flat_map(Op::reads).map(|variable| (variable, end)));
        for variable in block.passed_variables() {
            live_until.entry(variable).or_insert(after_exit_copies);
        }
        for &(carrier, argument) in &boundary.exit {
            self.record(carrier, after_exit_copies, end, argument);
        }
        for (gap, op) in (start + 2..after_exit_copies).zip(body).rev() {
            for variable in op.writes() {
                let until = live_until.remove(&variable).unwrap_or(gap + 1);
                self.record(variable, gap, until, Input::Variable(variable));
            }
            for variable in op.reads().filter(|it| takes_part(self, it)) {
                live_until.entry(variable).or_insert(gap);
            }
        }
        for &(parameter, carrier) in &boundary.entry {
            let until = live_until.remove(&parameter).unwrap_or(start + 2);
            self.record(parameter, start + 1, until, Input::Variable(parameter));
            if let Input::Variable(variable) = carrier {
                self.record(variable, start, start + 1, carrier);
            }
        }
        for (variable, until) in live_until {
            self.record(variable, start, until, Input::Variable(variable));
        }
        end
    }

    fn find(&mut self, mut variable: Variable) -> Variable {
        while self.parent[variable] != variable {
            self.parent[variable] = self.parent[self.parent[variable]];
            variable = self.parent[variable];
        }
        variable
    }

    /// Joins two webs unless they interfere.
    fn merge(&mut self, a: Variable, b: Variable) {
        let mut roots = [self.find(a), self.find(b)];
        roots.sort_by_key(|root| self.stretches[root].len());
        let [small, large] = roots;
        let interferes = |(&start, &(end, value)): (&u32, &(u32, Input))| {
            overlapping(&self.stretches[&large], start, end).any(|(_, _, other)| other != value)
        };
        if small == large || self.stretches[&small].iter().any(interferes) {
            return;
        }
        self.parent[small] = large;
        let moved = self.stretches.remove(&small).unwrap_or_default();
        let merged = self.stretches.entry(large).or_default();
        for (mut start, (mut end, value)) in moved {
            loop {
                let Some((from, to, _)) = overlapping(merged, start, end).next() else { break };
                merged.remove(&from);
                (start, end) = (start.min(from), end.max(to));
            }
            merged.insert(start, (end, value));
        }
    }

    /// The copies that are still needed, between webs.
    fn rename(&mut self, copies: Copies) -> BTreeMap<Variable, Input> {
        let renamed = copies.into_iter().map(|(target, source)| match source {
            Input::Variable(source) => (self.find(target), Input::Variable(self.find(source))),
            _ => (self.find(target), source),
        });
        renamed.filter(|&(target, source)| source != Input::Variable(target)).collect()
    }
}

fn overlapping(
    stretches: &Stretches,
    start: u32,
    end: u32,
) -> impl Iterator<Item = (u32, u32, Input)> {
    let earlier = stretches.range(..end).rev().map(|(&from, &(to, value))| (from, to, value));
    earlier.take_while(move |&(_, to, _)| to > start)
}
