//! Fits instructions into one bundle, and chooses their slots.
//!
//! A vector slot writes its own channel, so choosing slots also chooses the channels of results.
//! That choice stays open until the bundle is complete.

use arrayvec::ArrayVec;
use sim_isa::rules::{Violation, check_bundle};
use sim_isa::{AluInstruction, Channel, Slot, Target, Unit};

use super::Problem;
use super::progress::Load;
use crate::backend::code::Variable;
use crate::backend::dependences::Value;
use crate::backend::groups::{Groups, Layouts, WITH_CHANNEL};

/// The first result of an instruction, as far as it affects the choice of a slot.
#[derive(Clone, Copy)]
pub struct Claim {
    leader: Variable,
    member: usize,
    layouts: Layouts,
    lasting: bool,
    /// Grows with how long the result will live.
    weight: u32,
}

impl Claim {
    pub fn new(problem: &Problem, value: u32, groups: &Groups) -> Self {
        let (variable, lasting) = problem.describe(value);
        let Value { producer, readers, is_live_out, .. } = &problem.graph.values[value as usize];
        let end =
            readers.last().filter(|_| !is_live_out).map_or(problem.ops.len() as u32, |&it| it);
        let weight = (end - producer.unwrap_or(0)).isqrt();
        let membership = groups.membership(variable);
        let (leader, member) = (membership.leader, usize::from(membership.member));
        Self { leader, member, layouts: groups.layouts(leader), lasting, weight }
    }
}

#[derive(Default)]
pub struct Packer {
    pub instructions: ArrayVec<AluInstruction, 5>,
    claims: ArrayVec<Option<Claim>, 5>,
    /// How many units are busy.
    demand: u32,
}

/// A vector slot for each instruction but the one in `t`.
type Seating = [Option<Channel>; 5];

impl Packer {
    pub fn is_full(&self, target: &Target) -> bool {
        self.demand >= target.slots
    }

    /// Whether there are enough units left for an operation.
    pub fn has_units_for(&self, unit: Unit, target: &Target) -> bool {
        self.instructions.is_empty() || self.demand + units(unit, target) <= target.slots
    }

    /// Adds an instruction if the bundle can take it, moving the others between slots as needed.
    pub fn try_add(&mut self, new: AluInstruction, claim: Option<Claim>, target: &Target) -> bool {
        let unit = new.operation.unit();
        if !self.has_units_for(unit, target) {
            return false;
        }
        self.instructions.push(new);
        self.claims.push(claim);
        self.demand += units(unit, target);
        let added = self.arrange(target);
        if !added {
            self.remove(self.instructions.len() - 1, target);
        }
        added
    }

    /// Swaps an instruction that has no result for another, if the bundle can take that.
    pub fn try_replace(&mut self, index: usize, new: AluInstruction, target: &Target) -> bool {
        let new = AluInstruction { slot: self.instructions[index].slot, ..new };
        let old = std::mem::replace(&mut self.instructions[index], new);
        let fits = check_bundle(&self.instructions, target).is_ok();
        if !fits {
            self.instructions[index] = old;
        }
        fits
    }

    pub fn remove(&mut self, index: usize, target: &Target) {
        self.demand -= units(self.instructions.remove(index).operation.unit(), target);
        self.claims.remove(index);
    }

    /// Moves the vector instructions to the slots whose channels are emptiest.
    pub fn balance(&mut self, load: &Load) {
        let in_t = self.instructions.iter().position(|it| it.slot == Slot::T);
        let mut best = (u32::MAX, [None; 5]);
        self.search(in_t, 0, [None; 5], &mut |seating| {
            let claims = self.claims.iter().zip(seating);
            let costs = claims.filter_map(|(claim, seat)| {
                claim.zip(*seat).map(|(it, seat)| it.weight * load.cost(seat, it.lasting))
            });
            let cost = costs.sum();
            if cost < best.0 {
                best = (cost, *seating);
            }
            false
        });
        self.seat(&best.1);
    }

    fn arrange(&mut self, target: &Target) -> bool {
        let before: ArrayVec<Slot, 5> = self.instructions.iter().map(|it| it.slot).collect();
        for in_t in self.choices_for_t(target) {
            let mut found = [None; 5];
            let take_first = &mut |seating: &Seating| {
                found = *seating;
                true
            };
            if !self.search(in_t, 0, [None; 5], take_first) {
                continue;
            }
            self.seat(&found);
            match check_bundle(&self.instructions, target) {
                Ok(()) => return true,
                Err(Violation::ReadPorts | Violation::TranscendentalConstants)
                    if in_t.is_some() => {}
                Err(_) => break,
            }
        }
        self.instructions.iter_mut().zip(before).for_each(|(it, slot)| it.slot = slot);
        false
    }

    /// The instructions that could be in the `t` slot, best first.
    fn choices_for_t(&self, target: &Target) -> ArrayVec<Option<usize>, 6> {
        let with_unit = |wanted: fn(Unit) -> bool| {
            let indices = (0..self.instructions.len()).rev();
            indices
                .filter(move |&index| wanted(self.instructions[index].operation.unit()))
                .map(Some)
        };
        if !target.has_transcendental_slot() {
            return [None].into_iter().collect();
        }
        let bound: ArrayVec<_, 6> = with_unit(|it| matches!(it, Unit::Transcendental(_))).collect();
        match bound.len() {
            0 => {
                let nobody = (self.demand <= target.vector_slots()).then_some(None);
                nobody.into_iter().chain(with_unit(|unit| unit == Unit::Any)).collect()
            }
            1 => bound,
            _ => ArrayVec::new(),
        }
    }

    /// Visits each way to seat the instructions from `index` on, until `visit` returns true.
    fn search(
        &self,
        in_t: Option<usize>,
        index: usize,
        mut seating: Seating,
        visit: &mut impl FnMut(&Seating) -> bool,
    ) -> bool {
        if index == self.instructions.len() {
            return visit(&seating);
        }
        if in_t == Some(index) {
            return self.search(in_t, index + 1, seating, visit);
        }
        let (mut taken, mut layouts) = (0, self.claims[index].map_or(0, |claim| claim.layouts));
        for (earlier, channel) in (0..index).filter_map(|it| Some((it, seating[it]? as usize))) {
            taken |= self.slot_mask(earlier) << channel;
            if let (Some(this), Some(other)) = (self.claims[index], self.claims[earlier])
                && this.leader == other.leader
            {
                layouts &= WITH_CHANNEL[other.member][channel];
            }
        }
        let mask = self.slot_mask(index);
        Channel::ALL.into_iter().any(|channel| {
            let suits = |claim: Claim| layouts & WITH_CHANNEL[claim.member][channel as usize] != 0;
            seating[index] = Some(channel);
            taken & mask << channel as u32 == 0
                && self.claims[index].is_none_or(suits)
                && self.search(in_t, index + 1, seating, visit)
        })
    }

    /// The slots that an instruction's results take, if the first is x.
    fn slot_mask(&self, index: usize) -> u32 {
        if self.instructions[index].operation.result_words() == 2 { 0b11 } else { 0b1 }
    }

    fn seat(&mut self, seating: &Seating) {
        for (instruction, seat) in self.instructions.iter_mut().zip(seating) {
            instruction.slot = seat.map_or(Slot::T, Slot::from);
        }
    }
}

fn units(unit: Unit, target: &Target) -> u32 {
    match unit {
        Unit::Any => 1,
        Unit::Transcendental(_) if target.has_transcendental_slot() => 1,
        Unit::Vector(count) | Unit::Transcendental(count) => count,
    }
}
