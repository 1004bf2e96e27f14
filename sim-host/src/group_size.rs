//! Chooses a work-group size for a launch that gives none.

use sim_isa::{Kernel, Target};

/// A row of this many neighbouring work-items covers a cache line of words.
const PREFERRED_SIDE: u32 = 16;

/// The work-group size for `global` work-items: the one that the kernel requires, or else the
/// largest that divides them. Whole wavefronts come first, and 16 × 16 before other shapes.
pub fn default_group_size(kernel: &Kernel, target: &Target, global: [u32; 3]) -> [u32; 3] {
    kernel.required_group_size.unwrap_or_else(|| {
        largest_group(global, kernel.max_work_group_size(target), target.wavefront_size)
    })
}

pub(crate) fn largest_group(global: [u32; 3], limit: u32, wavefront_size: u32) -> [u32; 3] {
    let divisors = |axis: usize, most: u32| {
        (1..=most.min(global[axis])).filter(move |&side| global[axis].is_multiple_of(side))
    };
    let shapes = divisors(0, limit).flat_map(|x| {
        divisors(1, limit / x).flat_map(move |y| divisors(2, limit / x / y).map(move |z| [x, y, z]))
    });
    let merit = |&[x, y, z]: &[u32; 3]| {
        let items = x * y * z;
        (items.is_multiple_of(wavefront_size), items, x.min(PREFERRED_SIDE), y.min(PREFERRED_SIDE))
    };
    shapes.max_by_key(merit).unwrap_or([1; 3])
}

#[cfg(test)]
mod tests {
    use super::largest_group;

    #[test]
    fn groups_are_large_whole_wavefronts_that_divide_the_launch() {
        for (global, limit, expected) in [
            ([65536, 1, 1], 256, [256, 1, 1]),
            ([65536, 1, 1], 192, [128, 1, 1]),
            ([1920, 1, 1], 256, [192, 1, 1]),
            ([1000, 1, 1], 256, [250, 1, 1]),
            ([1009, 1, 1], 256, [1, 1, 1]),
            ([512, 512, 1], 256, [16, 16, 1]),
            ([1024, 2, 1], 256, [128, 2, 1]),
            ([4, 4, 64], 256, [4, 4, 16]),
        ] {
            assert_eq!(largest_group(global, limit, 64), expected, "{global:?}");
        }
    }
}
