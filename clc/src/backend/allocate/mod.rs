//! Gives each virtual register a real one. The scheduler has chosen the channels already.
//!
//! Each group takes the lowest register whose channels are free wherever its words are live. A
//! group that never outlives an ALU clause tries the clause temporaries first.

mod ranges;
pub mod registers;

use std::cmp::Reverse;

use sim_isa::Target;

use self::ranges::Range;
use super::code::{Code, Variable};
use super::groups::Groups;
use super::liveness::Liveness;
use super::schedule::Clauses;

/// A set of registers, one bit each, the clause temporaries highest.
type Registers = u128;

const TEMPORARIES: Registers = Registers::MAX << Target::MAX_GPRS;

pub struct Allocation {
    /// The real number of each virtual register.
    pub numbers: Vec<u32>,
    /// How many registers it takes, not counting clause temporaries.
    pub gprs: u32,
}

/// A virtual register and the ranges of its words.
struct Request<'a> {
    ranges: &'a [Range],
    fixed: Option<u32>,
    is_local: bool,
    channels: u32,
    start: u32,
    length: u32,
}

type SortKey = fn(&Request) -> (u32, u32, u32);

/// Renumbers the registers of `clauses`, unless a work-item cannot name enough of them.
pub fn allocate(
    clauses: &mut Clauses,
    code: &Code,
    liveness: &Liveness,
    groups: &Groups,
) -> Option<Allocation> {
    let (mut ranges, moments) = ranges::find(clauses, liveness, groups, code.variables.count);
    ranges.sort_unstable_by_key(|range| (range.register.index, range.moments.start));
    let by_register = ranges.chunk_by(|a, b| a.register.index == b.register.index);
    let mut requests: Vec<Request> = by_register.map(|ranges| request(ranges, groups)).collect();
    let fewest = fewest_registers(&ranges, moments);

    // No one order is best for all code: wide groups fragment, and long ranges block short ones.
    let orders: [SortKey; 3] = [
        |it| (it.is_local.into(), u32::from(it.channels == 1), it.start),
        |it| (0, u32::from(it.channels == 1), it.start),
        |it| (it.is_local.into(), 4 - it.channels, u32::MAX - it.length),
    ];
    let mut best: Option<Allocation> = None;
    for order in orders {
        requests.sort_by_key(|request| (Reverse(request.fixed.is_some()), order(request)));
        let attempt = colour(&requests, moments, code.variables.count);
        best = best.into_iter().chain(attempt).min_by_key(|allocation| allocation.gprs);
        if best.as_ref().is_some_and(|allocation| allocation.gprs <= fewest) {
            break;
        }
    }
    let allocation = best?;
    for instruction in clauses.iter_mut().flatten() {
        registers::renumber(&mut instruction.control, &allocation.numbers);
    }
    Some(allocation)
}

fn request<'a>(ranges: &'a [Range], groups: &Groups) -> Request<'a> {
    let channels = ranges.iter().fold(0_u8, |set, range| set | 1 << range.register.channel as u8);
    Request {
        ranges,
        fixed: groups.fixed_register(Variable::from_raw(ranges[0].register.index)),
        is_local: ranges.iter().all(|range| range.is_local),
        channels: channels.count_ones(),
        start: ranges[0].moments.start,
        length: ranges.iter().map(|range| range.moments.len() as u32).sum(),
    }
}

/// A bound that no allocation can beat: the most words that one channel holds at once.
fn fewest_registers(ranges: &[Range], moments: usize) -> u32 {
    // By moment and channel, the change in the number of lasting and of local words.
    let mut changes = vec![[[0_i32; 2]; 4]; moments + 1];
    for Range { register, moments, is_local } in ranges {
        for (moment, change) in [(moments.start, 1), (moments.end, -1)] {
            changes[moment as usize][register.channel as usize][usize::from(*is_local)] += change;
        }
    }
    let (mut live, mut most) = ([[0; 2]; 4], 1);
    for moment in changes {
        for ([lasting, local], change) in live.iter_mut().zip(moment) {
            (*lasting, *local) = (*lasting + change[0], *local + change[1]);
            most = most.max(*lasting + (*local - Target::CLAUSE_TEMPORARIES as i32).max(0));
        }
    }
    most as u32
}

fn colour(requests: &[Request], moments: usize, variables: usize) -> Option<Allocation> {
    let mut taken: [Vec<Registers>; 4] = std::array::from_fn(|_| vec![0; moments]);
    let span = |range: &Range| range.moments.start as usize..range.moments.end as usize;
    let mut allocation = Allocation { numbers: vec![0; variables], gprs: 1 };
    for request in requests {
        let during =
            request.ranges.iter().flat_map(|it| &taken[it.register.channel as usize][span(it)]);
        let free = !during.fold(0, |all, &registers| all | registers);
        let choices = match free & TEMPORARIES {
            temporaries if request.is_local && temporaries != 0 => temporaries,
            _ => free & !TEMPORARIES,
        };
        let number = request.fixed.or((choices != 0).then(|| choices.trailing_zeros()))?;
        for range in request.ranges {
            let during = &mut taken[range.register.channel as usize][span(range)];
            during.iter_mut().for_each(|registers| *registers |= 1 << number);
        }
        allocation.numbers[request.ranges[0].register.index as usize] = number;
        if number < Target::MAX_GPRS {
            allocation.gprs = allocation.gprs.max(number + 1);
        }
    }
    Some(allocation)
}
