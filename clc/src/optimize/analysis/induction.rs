//! Loop counters: how a header's parameters step, and how branches test them.

use sim_isa::AluOp;

use super::facts::Facts;
use crate::ir::{BlockId, Cfg, Edge, Function, Terminator, Value};

/// A loop that is entered by one edge and repeated by one edge.
#[derive(Debug, Clone, Copy)]
pub struct Cycle<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    pub header: BlockId,
    pub preheader: BlockId,
    pub latch: BlockId,
    pub entry: &'a Edge,
    pub back: &'a Edge,
}

/// A parameter that grows by the same amount, wrapping, in every iteration.
#[derive(Debug, Clone, Copy)]
pub struct Induction {
    pub parameter: Value,
    pub initial: Value,
    pub step: Value,
    /// `parameter + step`
    pub next: Value,
}

/// The condition under which a branch stays in the loop: the counter has not passed the bound.
#[derive(Debug, Clone, Copy)]
pub struct Test {
    pub bound: Value,
    pub signed: bool,
    /// The counter must be below the bound, rather than above.
    pub upwards: bool,
    /// The counter may also equal the bound.
    pub inclusive: bool,
    /// The counter is [`Induction::next`], rather than the parameter.
    pub after_step: bool,
}

impl<'a> Cycle<'a> {
    /// The loop at `header`, if it has this shape.
    pub fn at(function: &'a Function, cfg: &'a Cfg, header: BlockId) -> Option<Self> {
        let &[preheader, latch] = cfg.predecessors(header) else { return None };
        if !cfg.dominates(header, latch) {
            return None;
        }
        let entry = function.edges_between(preheader, header).next()?;
        let back = function.edges_between(latch, header).next()?;
        Some(Self { function, cfg, header, preheader, latch, entry, back })
    }

    /// Whether `value` is defined before the loop starts.
    pub fn is_invariant(&self, value: Value) -> bool {
        let home = self.function.defining_block(value);
        home.is_none_or(|home| self.cfg.dominates(home, self.preheader))
    }

    /// The header's parameter `index`, if it is an induction variable.
    pub fn induction(&self, index: usize) -> Option<Induction> {
        let function = self.function;
        let parameter = function.blocks[self.header].parameters[index];
        let next = function.resolve(self.back.arguments[index]);
        let (AluOp::AddInt, &[a, b]) = function.as_alu(next)? else { return None };
        let step = function.resolve(if a == parameter { b } else { a });
        let initial = function.resolve(self.entry.arguments[index]);
        let steps = (a == parameter || b == parameter) && self.is_invariant(step);
        steps.then_some(Induction { parameter, initial, step, next })
    }

    /// Every induction variable.
    pub fn inductions(&self) -> impl Iterator<Item = Induction> + '_ {
        (0..self.back.arguments.len()).filter_map(|index| self.induction(index))
    }

    /// The index of the edge out of `block` that every complete iteration takes.
    pub fn staying_edge(&self, block: BlockId) -> Option<usize> {
        let Terminator::Branch(_, edges) = &self.function.blocks[block].terminator else {
            return None;
        };
        edges.iter().position(|edge| match self.cfg.predecessors(edge.target) {
            _ if block == self.latch => edge.target == self.header,
            [_] => self.cfg.dominates(edge.target, self.latch),
            _ => false,
        })
    }

    /// The test of `induction` that every complete iteration passes at the end of `block`.
    pub fn test(&self, block: BlockId, induction: Induction) -> Option<Test> {
        let negated = self.staying_edge(block)? == 1;
        let condition = self.function.blocks[block].terminator.own_operands()[0];
        let (op, &[larger, smaller]) = self.function.as_alu(condition)? else { return None };
        let (signed, inclusive) = match op {
            AluOp::SetGtInt => (true, false),
            AluOp::SetGeInt => (true, true),
            AluOp::SetGtUint => (false, false),
            AluOp::SetGeUint => (false, true),
            _ => return None,
        };
        let is_counter = |value| value == induction.parameter || value == induction.next;
        let upwards = is_counter(smaller);
        let (counter, bound) = if upwards { (smaller, larger) } else { (larger, smaller) };
        let bound = self.function.resolve(bound);
        (is_counter(counter) && self.is_invariant(bound)).then_some(Test {
            bound,
            signed,
            upwards: upwards != negated,
            inclusive: inclusive != negated,
            after_step: counter == induction.next,
        })
    }

    /// What is known of the header's parameter `index`, given the facts of invariant values.
    pub fn parameter_facts(&self, index: usize, facts: impl Fn(Value) -> Facts) -> Facts {
        let Some(induction) = self.induction(index) else {
            let parameter = self.function.blocks[self.header].parameters[index];
            let initial = facts(self.function.resolve(self.entry.arguments[index]));
            return match self.function.as_alu(self.back.arguments[index]) {
                Some((AluOp::ShrUint | AluOp::ShrInt, &[shifted, _]))
                    if shifted == parameter && initial.min >= 0 =>
                {
                    Facts::within((0, initial.max.into()))
                }
                _ => Facts::UNKNOWN,
            };
        };
        let (initial, step) = (facts(induction.initial), facts(induction.step));
        let alignment = 1 << initial.trailing_zeros().min(step.trailing_zeros()).min(31);
        let tests = [self.header, self.latch].map(|block| self.test(block, induction));
        let ranges =
            tests.iter().flatten().map(|test| test.range(initial, step, facts(test.bound)));
        ranges.fold(Facts::aligned(alignment), Facts::and)
    }
}

impl Test {
    /// The values of the parameter, if the test stops it before it can wrap.
    fn range(&self, initial: Facts, step: Facts, bound: Facts) -> Facts {
        let orient =
            |(low, high): (i64, i64)| if self.upwards { (low, high) } else { (-high, -low) };
        let (first, step) = (orient(initial.span(self.signed)), orient(step.span(true)));
        let last_passing = orient(bound.span(self.signed)).1 - i64::from(!self.inclusive);
        let (last, furthest) = if self.after_step {
            (first.1.max(last_passing), first.1.max(last_passing) + step.1)
        } else {
            (first.1.max(last_passing + step.1), last_passing + step.1)
        };
        if step.0 < 0 || furthest > orient(Facts::UNKNOWN.span(self.signed)).1 {
            return Facts::UNKNOWN;
        }
        Facts::within(orient((first.0, last)))
    }

    /// How often the test passes before it first fails, if the counter does not wrap by then.
    pub fn passes(&self, initial: u32, step: u32, bound: u32) -> Option<u64> {
        let direction = if self.upwards { 1 } else { -1 };
        let number = |word: u32| direction * Facts::constant(word).span(self.signed).0;
        let first = number(if self.after_step { initial.wrapping_add(step) } else { initial });
        let step = u64::try_from(direction * i64::from(step as i32)).ok().filter(|&it| it > 0)?;
        let distance = (number(bound) + i64::from(self.inclusive) - first).max(0);
        let passes = (distance as u64).div_ceil(step);
        let (low, high) = Facts::UNKNOWN.span(self.signed);
        (low..=high).contains(&(direction * (first + (passes * step) as i64))).then_some(passes)
    }
}
