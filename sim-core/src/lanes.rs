//! Rows of lanes, and masks over them.
//!
//! A row always has 64 lanes. A narrower wavefront leaves the rest unused, which keeps every loop
//! over lanes a fixed length for the host's vector units.

use std::ops::{Deref, DerefMut};

pub(crate) const LANES: usize = 64;
pub(crate) const QUARTER_LANES: usize = LANES / 4;

/// One bit for each lane.
pub(crate) type Mask = u64;

/// One word in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(align(64))]
pub(crate) struct Row(pub [u32; LANES]);

impl Row {
    pub const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn splat(word: u32) -> Self {
        Self([word; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut word_of: impl FnMut(usize) -> u32) -> Self {
        let mut row = Self::ZERO;
        for (lane, word) in row.iter_mut().enumerate() {
            *word = word_of(lane);
        }
        row
    }

    /// All ones in the lanes of `mask`, and zero in the others.
    #[inline(always)]
    pub fn from_mask(mask: Mask) -> Self {
        let mut row = Self::ZERO;
        for (half, words) in row.chunks_exact_mut(32).enumerate() {
            let bits = (mask >> (32 * half)) as u32;
            for (lane, word) in words.iter_mut().enumerate() {
                *word = u32::from(bits & 1 << lane != 0).wrapping_neg();
            }
        }
        row
    }

    #[inline(always)]
    pub fn quarter(&self, quarter: usize) -> &[u32; QUARTER_LANES] {
        &self.0.as_chunks().0[quarter]
    }

    #[inline(always)]
    pub fn quarter_mut(&mut self, quarter: usize) -> &mut [u32; QUARTER_LANES] {
        &mut self.0.as_chunks_mut().0[quarter]
    }

    /// Takes `other`'s word in each lane where `keep` is zero.
    #[inline(always)]
    pub fn keep_or_take(&mut self, keep: &Self, other: &Self) {
        for lane in 0..LANES {
            self[lane] = self[lane] & keep[lane] | other[lane] & !keep[lane];
        }
    }
}

impl Default for Row {
    fn default() -> Self {
        Self::ZERO
    }
}

impl Deref for Row {
    type Target = [u32; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Row {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The mask of the first `count` lanes, for `count` from 1 to 64.
#[inline(always)]
pub(crate) fn first_lanes(count: u32) -> Mask {
    Mask::MAX >> (64 - count)
}

/// The numbers of the set bits, rising.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// The lanes of `mask` that pass `test`.
#[inline(always)]
pub(crate) fn lanes_where(mask: Mask, mut test: impl FnMut(usize) -> bool) -> Mask {
    set_bits(mask).fold(0, |passed, lane| passed | Mask::from(test(lane)) << lane)
}

/// The first set bit of `mask` after `previous`, going round. `mask` must not be 0.
#[inline(always)]
pub(crate) fn next_in_circle(mask: u64, previous: usize) -> usize {
    let start = previous as u32 + 1;
    (start + mask.rotate_right(start).trailing_zeros()) as usize % 64
}
