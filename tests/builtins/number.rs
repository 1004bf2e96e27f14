//! OpenCL C's arithmetic types. A value of any of them is held as its bits in a `u64`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub bits: u32,
}

const fn named(name: &'static str, bits: u32) -> Type {
    Type { name, bits }
}

pub const USHORT: Type = named("ushort", 16);
pub const INT: Type = named("int", 32);
pub const UINT: Type = named("uint", 32);
pub const FLOAT: Type = named("float", 32);
pub const DOUBLE: Type = named("double", 64);
pub const REALS: [Type; 2] = [FLOAT, DOUBLE];
pub const SIGNED: [Type; 4] = [named("char", 8), named("short", 16), INT, named("long", 64)];
pub const UNSIGNED: [Type; 4] = [named("uchar", 8), USHORT, UINT, named("ulong", 64)];

pub fn integers() -> impl Iterator<Item = Type> {
    SIGNED.into_iter().chain(UNSIGNED)
}

pub fn numbers() -> impl Iterator<Item = Type> {
    integers().chain(REALS)
}

impl Type {
    pub fn is_real(self) -> bool {
        REALS.contains(&self)
    }

    pub fn signed(self) -> Self {
        SIGNED[self.bytes().ilog2() as usize]
    }

    pub fn unsigned(self) -> Self {
        UNSIGNED[self.bytes().ilog2() as usize]
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    pub fn least(self) -> i128 {
        if SIGNED.contains(&self) { -1 << (self.bits - 1) } else { 0 }
    }

    pub fn greatest(self) -> i128 {
        self.least() + (1 << self.bits) - 1
    }

    pub fn integer(self, bits: u64) -> i128 {
        let value = i128::from(bits);
        if value > self.greatest() { value - (1 << self.bits) } else { value }
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits)
    }

    pub fn saturate(self, value: i128) -> u64 {
        self.wrap(value.clamp(self.least(), self.greatest()))
    }

    pub fn real(self, bits: u64) -> f64 {
        match self {
            FLOAT => f32::from_bits(bits as u32).into(),
            DOUBLE => f64::from_bits(bits),
            _ => self.integer(bits) as f64,
        }
    }

    pub fn nearest(self, value: f64) -> u64 {
        match self {
            FLOAT => (value as f32).to_bits().into(),
            DOUBLE => value.to_bits(),
            _ => self.wrap(value as i128),
        }
    }

    /// Whether two values have the same bits or are both NaN.
    pub fn same(self, a: u64, b: u64) -> bool {
        a == b || self.real(a).is_nan() && self.real(b).is_nan()
    }

    /// The gap between this floating-point type's numbers at `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let (fraction_bits, bias) = if self == FLOAT { (23, 127) } else { (52, 1023) };
        libm::ldexp(1.0, libm::ilogb(value).clamp(1 - bias, bias) - fraction_bits)
    }

    /// How far `bits` is from `exact`. A wrong NaN or sign of zero is infinitely far.
    pub fn ulps(self, bits: u64, exact: f64) -> f64 {
        let value = self.real(bits);
        if self.same(bits, self.nearest(exact)) && !value.is_finite() {
            return 0.0;
        }
        // An overflow counts as the power of two after the greatest float.
        let beyond = if self == FLOAT { libm::ldexp(1.0, 128) } else { f64::INFINITY };
        let error = (value.clamp(-beyond, beyond) - exact).abs() / self.ulp(exact);
        let wrong_zero = value == exact && value.to_bits() != exact.to_bits();
        if error.is_nan() || wrong_zero { f64::INFINITY } else { error }
    }

    pub fn show(self, bits: u64) -> String {
        if self.is_real() {
            format!("{:e}", self.real(bits))
        } else {
            self.integer(bits).to_string()
        }
    }
}
