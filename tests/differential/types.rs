//! The types of generated kernels, laid out by the rules of OpenCL C 1.2, 6.1.5.

use std::fmt;
use std::rc::Rc;

pub const MAX_LANES: usize = 8;

/// The bits of each lane of a scalar or vector, zero-extended.
pub type Lanes = [u64; MAX_LANES];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A scalar or vector type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Number {
    pub class: Class,
    pub lane_bytes: usize,
    pub lanes: usize,
}

impl Number {
    pub const INT: Self = Self::scalar(Class::Signed, 4);
    pub const UINT: Self = Self::scalar(Class::Unsigned, 4);

    pub const fn scalar(class: Class, lane_bytes: usize) -> Self {
        Self { class, lane_bytes, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub fn with_class(self, class: Class) -> Self {
        Self { class, ..self }
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn bytes(self) -> usize {
        self.lane_bytes * self.lanes.next_power_of_two()
    }

    pub fn bits(self) -> u32 {
        8 * self.lane_bytes as u32
    }

    /// The least and the greatest value of an integer lane.
    pub fn range(self) -> (i128, i128) {
        let least = if self.class == Class::Signed { -1 << (self.bits() - 1) } else { 0 };
        (least, least + (1 << self.bits()) - 1)
    }

    pub fn integer(self, bits: u64) -> i128 {
        let value = i128::from(bits);
        if value > self.range().1 { value - (1 << self.bits()) } else { value }
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits())
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.range().0, self.range().1)
    }

    pub fn real(self, bits: u64) -> f64 {
        if self.lane_bytes == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    pub fn round(self, value: f64) -> u64 {
        if self.lane_bytes == 4 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    /// The little-endian lane at the start of `bytes`.
    pub fn read_lane(self, bytes: &[u8]) -> u64 {
        bytes[..self.lane_bytes].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn write_lane(self, bytes: &mut [u8], bits: u64) {
        bytes[..self.lane_bytes].copy_from_slice(&bits.to_le_bytes()[..self.lane_bytes]);
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let integer = ["char", "short", "int", "long"][self.lane_bytes.ilog2() as usize];
        match self.class {
            Class::Signed => out.write_str(integer)?,
            Class::Unsigned => write!(out, "u{integer}")?,
            Class::Float => out.write_str(if self.lane_bytes == 4 { "float" } else { "double" })?,
        }
        if self.lanes > 1 { write!(out, "{}", self.lanes) } else { Ok(()) }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Type {
    Number(Number),
    Array(Rc<Type>, usize),
    Record(Rc<Record>),
    /// A private pointer. It takes four bytes in the evaluator, and is never part of another type.
    Pointer(Rc<Type>),
}

/// A struct or union. Its fields are called `f0`, `f1` and so on.
#[derive(Debug, PartialEq)]
pub struct Record {
    pub name: String,
    pub is_union: bool,
    /// Each field's type and offset.
    pub fields: Vec<(Type, usize)>,
    bytes: usize,
    alignment: usize,
}

impl Record {
    pub fn new(name: String, is_union: bool, types: Vec<Type>) -> Self {
        let alignment = types.iter().map(Type::alignment).max().unwrap_or(1);
        let mut end = 0usize;
        let place = |field: Type| {
            let offset = if is_union { 0 } else { end.next_multiple_of(field.alignment()) };
            end = end.max(offset + field.bytes());
            (field, offset)
        };
        let fields = types.into_iter().map(place).collect();
        Self { name, is_union, fields, bytes: end.next_multiple_of(alignment), alignment }
    }
}

impl Type {
    pub fn array(element: Self, length: usize) -> Self {
        Self::Array(Rc::new(element), length)
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Number(number) => number.bytes(),
            Self::Array(element, length) => element.bytes() * length,
            Self::Record(record) => record.bytes,
            Self::Pointer(_) => 4,
        }
    }

    pub fn alignment(&self) -> usize {
        match self {
            Self::Array(element, _) => element.alignment(),
            Self::Record(record) => record.alignment,
            Self::Number(_) | Self::Pointer(_) => self.bytes(),
        }
    }

    /// The parts that an initialiser lists, with their offsets.
    pub fn members(&self) -> Vec<(&Self, usize)> {
        match self {
            Self::Array(element, length) => {
                (0..*length).map(|it| (&**element, it * element.bytes())).collect()
            }
            Self::Record(record) => {
                let listed = if record.is_union { 1 } else { record.fields.len() };
                record.fields[..listed].iter().map(|(field, offset)| (field, *offset)).collect()
            }
            Self::Number(_) | Self::Pointer(_) => Vec::new(),
        }
    }

    /// A declaration of `name`.
    pub fn declare(&self, name: &str) -> String {
        match self {
            Self::Number(number) => format!("{number} {name}"),
            Self::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Self::Record(record) => format!("{} {name}", record.name),
            Self::Pointer(target) => target.declare(&format!("(*{name})")),
        }
    }
}
