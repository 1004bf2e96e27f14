//! Division by a number from the config, which is usually a power of two but need not be.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Divisor {
    value: u32,
    shift: Option<u8>,
}

impl Divisor {
    pub fn new(value: u32) -> Self {
        Self { value, shift: value.is_power_of_two().then_some(value.trailing_zeros() as u8) }
    }

    #[inline(always)]
    pub fn get(self) -> u32 {
        self.value
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub fn divide(self, dividend: u32) -> (u32, u32) {
        match self.shift {
            Some(shift) => (dividend >> shift, dividend & (self.value - 1)),
            None => (dividend / self.value, dividend % self.value),
        }
    }
}
