//! Finds where each virtual register is live in scheduled code, and drops writes that nothing reads.

use sim_isa::{Bundle, Channel, Control, Fetch, Operand, Register, Store, StoreTarget, Vector};

use super::registers::{fetch_reads, store_reads};
use crate::backend::groups::Groups;
use crate::backend::liveness::Liveness;
use crate::backend::schedule::Clauses;

/// A stretch of code in which a word is live. Each bundle, fetch and store has a number, which
/// stands for the moment after it, so a word's last reader may reuse its register.
#[derive(Clone, Debug)]
pub struct Range {
    pub register: Register,
    pub moments: std::ops::Range<u32>,
    /// Whether it lies within one ALU clause.
    pub is_local: bool,
}

/// The ranges, and the number of moments.
pub fn find(
    clauses: &mut Clauses,
    liveness: &Liveness,
    groups: &Groups,
    variables: usize,
) -> (Vec<Range>, usize) {
    let moments: usize =
        clauses.iter().flatten().map(|it| length(&it.control)).sum::<usize>() + clauses.len();
    let mut scan =
        Scan { ranges: Vec::new(), live_until: vec![[0; 4]; variables], now: moments as u32 };
    for (block, code) in clauses.iter_mut_enumerated().rev() {
        let registers = |live: &[_]| live.iter().map(|&it| groups.register(it)).collect::<Vec<_>>();
        registers(&liveness.live_out[block]).into_iter().for_each(|register| scan.read(register));
        for instruction in code.iter_mut().rev() {
            let clause_end = scan.now;
            match &mut instruction.control {
                Control::Alu(bundles) => {
                    bundles.iter_mut().rev().for_each(|bundle| scan.bundle(bundle, clause_end));
                }
                Control::Fetch(fetches) => fetches.iter_mut().rev().for_each(|it| scan.fetch(it)),
                Control::Store(stores) => stores.iter_mut().rev().for_each(|it| scan.store(it)),
                _ => {}
            }
        }
        scan.now -= 1;
        for register in registers(&liveness.live_in[block]) {
            scan.write(register, 0);
        }
    }
    (scan.ranges, moments)
}

fn length(control: &Control) -> usize {
    match control {
        Control::Alu(bundles) => bundles.len(),
        Control::Fetch(fetches) => fetches.len(),
        Control::Store(stores) => stores.len(),
        _ => 0,
    }
}

/// Walks backwards through the code.
struct Scan {
    ranges: Vec<Range>,
    /// By register and channel; 0 for a word that is not live.
    live_until: Vec<[u32; 4]>,
    now: u32,
}

impl Scan {
    fn until(&mut self, register: Register) -> &mut u32 {
        &mut self.live_until[register.index as usize][register.channel as usize]
    }

    fn read(&mut self, register: Register) {
        *self.until(register) = self.now.max(*self.until(register));
    }

    /// Starts a range, if anything reads the word.
    fn write(&mut self, register: Register, alu_clause_end: u32) -> bool {
        let until = std::mem::take(self.until(register));
        if until != 0 {
            let is_local = until < alu_clause_end;
            self.ranges.push(Range { register, moments: self.now..until, is_local });
        }
        until != 0
    }

    fn write_vector(&mut self, vector: &mut Vector) {
        for element in &mut vector.channels {
            *element =
                element.filter(|&it: &Channel| self.write(Register::new(vector.index, it), 0));
        }
    }

    fn bundle(&mut self, bundle: &mut Bundle, clause_end: u32) {
        self.now -= 1;
        for destination in bundle.instructions.iter_mut().flat_map(|it| &mut it.destinations) {
            *destination = destination.filter(|&register| self.write(register, clause_end));
        }
        for operand in bundle.operands() {
            if let Operand::Register(register) = operand {
                self.read(register);
            }
        }
    }

    fn fetch(&mut self, fetch: &mut Fetch) {
        self.now -= 1;
        self.write_vector(&mut fetch.destination);
        fetch_reads(fetch).into_iter().flatten().for_each(|register| self.read(register));
    }

    fn store(&mut self, store: &mut Store) {
        self.now -= 1;
        if let StoreTarget::Atomic(atomic) = &mut store.target {
            atomic.result.iter_mut().for_each(|result| self.write_vector(result));
        }
        store_reads(store).flatten().for_each(|register| self.read(register));
    }
}
