//! What is known of a word without running the kernel: some of its bits, and a signed range.

/// A set of words. Each half is kept as tight as the other allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Facts {
    /// The bits that are certainly 0.
    pub zeros: u32,
    /// The bits that are certainly 1.
    pub ones: u32,
    pub min: i32,
    pub max: i32,
}

/// An interval of whole numbers, both ends included, with room for sums and products of words.
pub type Span = (i64, i64);

/// A word whose lowest `count` bits are set, for a count up to 32.
pub const fn low_mask(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

impl Facts {
    pub const UNKNOWN: Self = Self { zeros: 0, ones: 0, min: i32::MIN, max: i32::MAX };
    /// The result of a comparison: 0 or all ones.
    pub const MASK: Self = Self { zeros: 0, ones: 0, min: -1, max: 0 };

    pub const fn constant(bits: u32) -> Self {
        Self { zeros: !bits, ones: bits, min: bits as i32, max: bits as i32 }
    }

    /// The words with these bits.
    pub fn with_bits(zeros: u32, ones: u32) -> Self {
        Self { zeros, ones, ..Self::UNKNOWN }.tightened()
    }

    /// The multiples of a power of two.
    pub fn aligned(alignment: u32) -> Self {
        Self { zeros: alignment.max(1) - 1, ..Self::UNKNOWN }
    }

    /// The low words of the numbers in `span`.
    pub fn within((min, max): Span) -> Self {
        let (low, high) = (min as i32, max as i32);
        if max.checked_sub(min) != Some(i64::from(high) - i64::from(low)) {
            return Self::UNKNOWN;
        }
        Self { min: low, max: high, ..Self::UNKNOWN }.tightened()
    }

    /// The words in both sets.
    pub fn and(self, other: Self) -> Self {
        let (zeros, ones) = (self.zeros | other.zeros, self.ones | other.ones);
        Self { zeros, ones, min: self.min.max(other.min), max: self.max.min(other.max) }.tightened()
    }

    /// A set with the words of either.
    pub fn or(self, other: Self) -> Self {
        let (zeros, ones) = (self.zeros & other.zeros, self.ones & other.ones);
        Self { zeros, ones, min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn tightened(self) -> Self {
        const SIGN: u32 = 1 << 31;
        let min = self.min.max((self.ones | SIGN & !self.zeros) as i32);
        let max = self.max.min((!self.zeros & (!SIGN | self.ones)) as i32);
        let shared = !low_mask(32 - (min ^ max).leading_zeros());
        let (zeros, ones) = (self.zeros | shared & !min as u32, self.ones | shared & min as u32);
        // Only code that never runs has an empty set.
        if min > max || zeros & ones != 0 { Self::UNKNOWN } else { Self { zeros, ones, min, max } }
    }

    /// The only word in the set, if there is just one.
    pub fn as_constant(self) -> Option<u32> {
        (self.zeros | self.ones == u32::MAX).then_some(self.ones)
    }

    /// Whether the word is not zero, if that is certain either way.
    pub fn truth(self) -> Option<bool> {
        if self.contains(0) { (self.zeros == u32::MAX).then_some(false) } else { Some(true) }
    }

    pub fn contains(self, word: u32) -> bool {
        word & self.zeros == 0
            && !word & self.ones == 0
            && (self.min..=self.max).contains(&(word as i32))
    }

    /// Whether the word is 0 or all ones.
    pub fn is_mask(self) -> bool {
        self.min >= -1 && self.max <= 0
    }

    /// Whether the word, as an unsigned number, has at most `bits` bits.
    pub fn fits(self, bits: u32) -> bool {
        self.zeros | low_mask(bits) == u32::MAX
    }

    /// Whether the word is the sign extension of its lowest `bits` bits.
    pub fn fits_signed(self, bits: u32) -> bool {
        self.signed_bits() <= bits
    }

    /// The fewest bits whose sign extension is the word.
    pub fn signed_bits(self) -> u32 {
        33 - (self.max.max(0) | !self.min.min(-1)).leading_zeros()
    }

    /// How many of the lowest bits are certainly 0.
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// The bounds of the word as a signed or an unsigned number.
    pub fn span(self, signed: bool) -> Span {
        if signed {
            (self.min.into(), self.max.into())
        } else if self.min >= 0 || self.max < 0 {
            ((self.min as u32).into(), (self.max as u32).into())
        } else {
            (self.ones.into(), (!self.zeros).into())
        }
    }
}
