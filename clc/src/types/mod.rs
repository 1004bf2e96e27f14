//! The types of OpenCL C.

mod basic;

pub(crate) use basic::{AddressSpace, BasicType, ImageKind, Scalar};
