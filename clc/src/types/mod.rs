//! The types of OpenCL C.

mod basic;

pub(crate) use basic::{Access, AddressSpace, BasicType, ImageKind, Scalar};
