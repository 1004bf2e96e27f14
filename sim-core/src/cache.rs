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

pub(crate) struct Cache {
    sets: Divisor,
    ways: usize,
    tags: Vec<u32>,
    last_use: Vec<u64>,
    accesses: u64,
}

impl Cache {
    pub fn new(size_kib: u32, ways: u32, line_bytes: u32) -> Self {
        let lines = (size_kib << 10) / line_bytes;
        let ways = ways.min(lines);
        let slots = (lines / ways * ways) as usize;
        Self {
            sets: Divisor::new(lines / ways),
            ways: ways as usize,
            tags: vec![EMPTY; slots],
            last_use: vec![0; slots],
            accesses: 0,
        }
    }

    pub fn slots(&self) -> usize {
        self.tags.len()
    }

    #[inline]
    pub fn access(&mut self, line: u32) -> Lookup {
        // Adding the upper digits rotates each block of sets, so that strides of a power of two,
        // which every matrix has, do not all land in one set.
        let (block, _) = self.sets.divide(line);
        let rotation = block.wrapping_add(self.sets.divide(block).0);
        let first = self.sets.divide(line.wrapping_add(rotation)).1 as usize * self.ways;
        let tags = &mut self.tags[first..][..self.ways];
        let last_use = &mut self.last_use[first..][..self.ways];
        self.accesses += 1;
        if let Some(way) = tags.iter().position(|&tag| tag == line) {
            last_use[way] = self.accesses;
            return Lookup { slot: first + way, hit: true, evicted: None };
        }
        let ages = last_use.iter().enumerate().map(|(way, &used)| used << 8 | way as u64);
        let way = ages.min().map_or(0, |oldest| oldest as u8 as usize);
        last_use[way] = self.accesses;
        let old = std::mem::replace(&mut tags[way], line);
        Lookup { slot: first + way, hit: false, evicted: (old != EMPTY).then_some(old) }
    }

    /// The slot and number of each line held.
    pub fn held(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        let tags = if self.accesses == 0 { &[] } else { self.tags.as_slice() };
        tags.iter().copied().enumerate().filter(|&(_, tag)| tag != EMPTY)
    }

    pub fn invalidate(&mut self) {
        if std::mem::take(&mut self.accesses) > 0 {
            self.tags.fill(EMPTY);
            self.last_use.fill(0);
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
