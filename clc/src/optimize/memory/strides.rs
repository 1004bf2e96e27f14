//! Computes an address from an earlier one when the two differ by a multiple of one value, as the
//! rows of a matrix do once a loop is unrolled. One add then replaces a multiply, a shift and two
//! adds.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use sim_isa::AluOp::{AddInt, MulLo, Shl, SubInt};
use sim_isa::Resource;
use smallvec::SmallVec;

use super::offsets::readdress;
use crate::ir::{Function, Instruction, Value, Values};
use crate::optimize::emitter::Emitter;
use crate::optimize::job::Job;
use crate::optimize::rewrite::rewrite;

/// How many addresses back the earlier one is. That many chains then run side by side.
const CHAINS: usize = 4;
/// How many operations of two addresses are taken apart.
const MAX_EXPANSIONS: u32 = 24;

/// A value, or the product of two.
type Term = (Value, Option<Value>);

/// A constant plus multiples of terms.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[(Term, u32); 8]>,
    constant: u32,
}

impl Sum {
    fn add_term(&mut self, term: Term, factor: u32) {
        match self.terms.iter_mut().find(|it| it.0 == term) {
            Some((_, total)) => *total = total.wrapping_add(factor),
            None => self.terms.push((term, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    /// Adds `factor * value`.
    fn add(&mut self, e: &Emitter, value: Value, factor: u32) {
        match e.bits(value) {
            Some(bits) => self.constant = self.constant.wrapping_add(bits.wrapping_mul(factor)),
            None => self.add_term((value, None), factor),
        }
    }

    /// Replaces the term that was computed last with its operands, if any term is linear in them.
    /// What two addresses share then cancels before it is taken apart.
    fn expand_latest(&mut self, e: &Emitter, ages: &FxHashMap<Value, usize>) -> Option<()> {
        let linear = self.terms.iter().filter_map(|&((value, other), factor)| {
            let (op, &[a, b]) = e.function.as_alu(value).filter(|_| other.is_none())? else {
                return None;
            };
            (matches!(op, AddInt | SubInt | MulLo) || op == Shl && e.bits(b).is_some())
                .then_some((value, op, a, b, factor))
        });
        let (value, op, a, b, factor) =
            linear.max_by_key(|term| ages.get(&term.0).unwrap_or(&usize::MAX))?;
        self.add(e, value, factor.wrapping_neg());
        match (op, e.bits(b)) {
            (AddInt | SubInt, _) => {
                self.add(e, a, factor);
                self.add(e, b, op.evaluate(&[0, factor])[0]);
            }
            (_, Some(scale)) => self.add(e, a, op.evaluate(&[factor, scale])[0]),
            (_, None) => self.add_product(e, a, b, factor),
        }
        Some(())
    }

    /// Adds `factor * a * b`, multiplying out any constant that is added to `a` or `b`.
    fn add_product(&mut self, e: &Emitter, a: Value, b: Value, factor: u32) {
        let [(a, with_a), (b, with_b)] =
            [a, b].map(|it| e.immediate_of(it, AddInt).unwrap_or((it, 0)));
        self.add_term((a.min(b), Some(a.max(b))), factor);
        self.add_term((a, None), factor.wrapping_mul(with_b));
        self.add_term((b, None), factor.wrapping_mul(with_a));
        self.constant =
            self.constant.wrapping_add(factor.wrapping_mul(with_a).wrapping_mul(with_b));
    }
}

#[derive(Default)]
struct Chains {
    /// Each buffer's latest addresses, as they were written.
    recent: FxHashMap<Resource, VecDeque<Value>>,
    /// What stands for each address so far, and what must be added to that.
    rewritten: FxHashMap<Value, (Value, u32)>,
    /// The order in which values are computed.
    ages: FxHashMap<Value, usize>,
}

pub fn chain_addresses(job: &mut Job) -> bool {
    let mut chains = Chains::default();
    count_buffer_accesses(&job.function) > CHAINS && rewrite(job, |e, it| chains.visit(e, it))
}

fn count_buffer_accesses(function: &Function) -> usize {
    let instructions = function.blocks.indices().flat_map(|block| function.body(block));
    instructions.filter_map(|it| it.operation.access()?.resource).count()
}

impl Chains {
    fn visit(&mut self, e: &mut Emitter, instruction: &Instruction) -> Option<Values> {
        if let &[result] = instruction.results.as_slice() {
            self.ages.insert(result, self.ages.len());
        }
        let access = instruction.operation.access()?;
        let (resource, address) = (access.resource?, instruction.operands[0]);
        let (base, constant) = self.available(e, address).unwrap_or_else(|| {
            let recent = self.recent.entry(resource).or_default();
            recent.push_back(address);
            let earlier = if recent.len() > CHAINS { recent.pop_front() } else { None };
            let found = earlier.and_then(|earlier| self.step_from(e, earlier, address));
            *self.rewritten.entry(address).insert_entry(found.unwrap_or((address, 0))).get()
        });
        readdress(e, instruction, base, access.offset.wrapping_add(constant))
    }

    fn available(&self, e: &Emitter, address: Value) -> Option<(Value, u32)> {
        let dominates =
            |value| e.function.defining_block(value).is_none_or(|it| e.cfg.dominates(it, e.block));
        self.rewritten.get(&address).copied().filter(|it| dominates(it.0) && dominates(address))
    }

    fn step_from(&self, e: &mut Emitter, earlier: Value, address: Value) -> Option<(Value, u32)> {
        let (base, constant) = self.available(e, earlier)?;
        let mut difference = Sum::default();
        difference.add(e, address, 1);
        difference.add(e, earlier, u32::MAX);
        for _ in 0..MAX_EXPANSIONS {
            difference.expand_latest(e, &self.ages)?;
            if let &[((stride, None), factor)] = difference.terms.as_slice() {
                let step = e.immediate(MulLo, stride, factor);
                return Some((
                    e.alu(AddInt, [base, step]),
                    constant.wrapping_add(difference.constant),
                ));
            }
        }
        None
    }
}
