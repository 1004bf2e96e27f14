//! The tags of a set-associative cache that replaces the least recently used line.
//!
//! Data lives in device memory alone; a cache only decides how long an access takes.

use crate::divisor::Divisor;

const EMPTY: u32 = u32::MAX;

/// The outcome of an access, after which the cache holds the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lookup {
    /// Where the line is.
    pub slot: usize,
    pub hit: bool,
    /// The line that had to leave.
    pub evicted: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Way {
    line: u32,
    slot: u32,
}

pub(crate) struct Cache {
    sets: Divisor,
    ways_per_set: usize,
    /// Set by set, each with its most recently used line first.
    ways: Vec<Way>,
    is_empty: bool,
}

impl Cache {
    pub fn new(size_kib: u32, ways: u32, line_bytes: u32) -> Self {
        let lines = (size_kib << 10) / line_bytes;
        let ways = ways.min(lines);
        Self {
            sets: Divisor::new(lines / ways),
            ways_per_set: ways as usize,
            ways: (0..lines / ways * ways).map(|slot| Way { line: EMPTY, slot }).collect(),
            is_empty: true,
        }
    }

    pub fn slots(&self) -> usize {
        self.ways.len()
    }

    #[inline]
    pub fn access(&mut self, line: u32) -> Lookup {
        // Adding the upper digits rotates each block of sets, so that strides of a power of two,
        // which every matrix has, do not all land in one set.
        let (block, _) = self.sets.divide(line);
        let rotation = block.wrapping_add(self.sets.divide(block).0);
        let set = self.sets.divide(line.wrapping_add(rotation)).1 as usize;
        let set = &mut self.ways[set * self.ways_per_set..][..self.ways_per_set];
        self.is_empty = false;

        // Each way moves back a place, up to the one that holds the line or else the last.
        let mut moving = set[0];
        for way in &mut set[1..] {
            if moving.line == line {
                break;
            }
            std::mem::swap(way, &mut moving);
        }
        set[0] = Way { line, ..moving };
        let hit = moving.line == line && line != EMPTY;
        let evicted = (!hit && moving.line != EMPTY).then_some(moving.line);
        Lookup { slot: moving.slot as usize, hit, evicted }
    }

    /// The slot and number of each line held.
    pub fn held(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        let ways = if self.is_empty { &[] } else { self.ways.as_slice() };
        ways.iter().filter(|way| way.line != EMPTY).map(|way| (way.slot as usize, way.line))
    }

    pub fn invalidate(&mut self) {
        if !std::mem::replace(&mut self.is_empty, true) {
            self.ways.iter_mut().for_each(|way| way.line = EMPTY);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misses(cache: &mut Cache, lines: impl Iterator<Item = u32>) -> usize {
        lines.filter(|&line| !cache.access(line).hit).count()
    }

    #[test]
    fn a_block_of_its_own_size_stays() {
        for (size_kib, ways) in [(8, 8), (6, 4), (1, 1)] {
            let mut cache = Cache::new(size_kib, ways, 64);
            let lines = size_kib * 16;
            assert_eq!(misses(&mut cache, 0..lines), lines as usize);
            assert_eq!(misses(&mut cache, 0..lines), 0);
        }
    }

    #[test]
    fn the_least_recently_used_line_leaves() {
        let mut cache = Cache::new(1, 4, 256);
        misses(&mut cache, [10, 11, 12, 13, 10].into_iter());
        assert_eq!(cache.access(14).evicted, Some(11));
        assert!(cache.access(10).hit);
    }
}
