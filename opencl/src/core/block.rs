//! Blocks of bytes in rows and slices, in a buffer or in the host's memory.

use std::ops::Range;

use sim_core::{Extent, Region};

/// Where a block's rows lie, from the start of the memory that holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Layout {
    /// A single row, from `offset`.
    pub fn linear(offset: usize) -> Self {
        Self { offset, ..Self::default() }
    }

    /// No gaps between the rows of `extent`, whose size has been checked.
    pub fn packed(offset: usize, extent: Extent) -> Self {
        Self { offset, row_pitch: extent.row_bytes, slice_pitch: extent.row_bytes * extent.rows }
    }

    /// With the host's row and slice pitch, of which 0 means no gap; `None` if one is too small.
    pub fn pitched([row, slice]: [usize; 2], extent: Extent) -> Option<Self> {
        let at_least =
            |pitch: usize, least: usize| (pitch == 0 || pitch >= least).then(|| least.max(pitch));
        let row_pitch = at_least(row, extent.row_bytes)?;
        let slice_pitch = at_least(slice, row_pitch.checked_mul(extent.rows)?)?;
        Some(Self { offset: 0, row_pitch, slice_pitch })
    }

    /// The same pitches from a byte, row and slice further on; `None` on overflow.
    pub fn moved(self, [byte, row, slice]: [usize; 3]) -> Option<Self> {
        let steps = [byte, row.checked_mul(self.row_pitch)?, slice.checked_mul(self.slice_pitch)?];
        let offset = steps.into_iter().try_fold(self.offset, usize::checked_add)?;
        Some(Self { offset, ..self })
    }

    /// Whether `extent` has any bytes, and all of them lie within the first `bytes`.
    pub fn fits(self, extent: Extent, bytes: usize) -> bool {
        let Extent { row_bytes, rows, slices } = extent;
        ![row_bytes, rows, slices].contains(&0)
            && self.moved([row_bytes, rows - 1, slices - 1]).is_some_and(|end| end.offset <= bytes)
    }

    fn row_start(self, slice: usize, row: usize) -> usize {
        self.offset + slice * self.slice_pitch + row * self.row_pitch
    }

    /// The bytes of each row, in rising order.
    fn rows(self, extent: Extent) -> impl Iterator<Item = Range<usize>> {
        (0..extent.slices)
            .flat_map(move |slice| (0..extent.rows).map(move |row| self.row_start(slice, row)))
            .map(move |start| start..start + extent.row_bytes)
    }

    /// Whether two blocks in one memory share a byte.
    pub fn overlaps(self, other: Self, extent: Extent) -> bool {
        let mut others = other.rows(extent).peekable();
        self.rows(extent).any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| other.start < row.end)
        })
    }
}

impl From<Region> for Layout {
    fn from(Region { offset, row_pitch, slice_pitch, .. }: Region) -> Self {
        Self { offset, row_pitch, slice_pitch }
    }
}

/// A block in the host's address space: its layout's offset is an address.
#[derive(Clone, Copy)]
pub struct HostBlock {
    layout: Layout,
    extent: Extent,
}

impl HostBlock {
    /// # Safety
    ///
    /// The bytes must be valid, and left alone by others, whenever the block is read or written.
    pub unsafe fn new(layout: Layout, extent: Extent) -> Self {
        Self { layout, extent }
    }

    pub fn layout(self) -> Layout {
        self.layout
    }

    pub fn extent(self) -> Extent {
        self.extent
    }

    fn row(self, slice: usize, row: usize, bytes: usize) -> *mut u8 {
        assert!(slice < self.extent.slices && row < self.extent.rows);
        assert_eq!(bytes, self.extent.row_bytes);
        std::ptr::with_exposed_provenance_mut(self.layout.row_start(slice, row))
    }

    pub fn read_row(self, slice: usize, row: usize, to: &mut [u8]) {
        // SAFETY: the row is inside the block.
        unsafe { self.row(slice, row, to.len()).copy_to(to.as_mut_ptr(), to.len()) }
    }

    pub fn write_row(self, slice: usize, row: usize, from: &[u8]) {
        // SAFETY: the row is inside the block.
        unsafe { self.row(slice, row, from.len()).copy_from(from.as_ptr(), from.len()) }
    }

    /// Copies the rows one after another.
    pub fn read_packed(self, to: &mut [u8]) {
        for (index, row) in to.chunks_mut(self.extent.row_bytes).enumerate() {
            self.read_row(index / self.extent.rows, index % self.extent.rows, row);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn blocks_overlap_exactly_when_they_share_a_byte() {
        let extent = Extent { row_bytes: 2, rows: 2, slices: 2 };
        let first = Layout { offset: 20, row_pitch: 5, slice_pitch: 15 };
        let bytes = BTreeSet::from([20, 21, 25, 26, 35, 36, 40, 41]);
        for offset in 0..50 {
            let second = Layout { offset, row_pitch: 3, slice_pitch: 9 };
            let shared =
                [0, 1, 3, 4, 9, 10, 12, 13].iter().any(|it| bytes.contains(&(offset + it)));
            assert_eq!(first.overlaps(second, extent), shared, "{offset}");
        }
    }

    #[test]
    fn a_block_needs_no_padding_after_its_last_row() {
        let layout = Layout { offset: 1, row_pitch: 10, slice_pitch: 30 };
        let extent = Extent { row_bytes: 4, rows: 2, slices: 2 };
        assert!(layout.fits(extent, 45));
        assert!(!layout.fits(extent, 44));
        assert!(!layout.fits(Extent { rows: 0, ..extent }, 45));
        assert!(!layout.fits(Extent { slices: usize::MAX, ..extent }, usize::MAX));
    }
}
