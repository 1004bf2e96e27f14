//! What entry points give back, besides a status.

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::NoUninit;
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS, cl_int};

use super::pointer::Output;
use crate::core::registry::{self, Object};
use crate::core::status::{Result, ensure};

/// The handle or pointer that a call returns.
pub struct Created {
    pub address: usize,
    /// Only a failed link returns both an object and an error.
    pub status: cl_int,
}

impl Created {
    pub fn pointer(address: usize) -> Self {
        Self { address, status: CL_SUCCESS }
    }
}

/// Gives the host a reference.
impl<T: Object> From<Arc<T>> for Created {
    fn from(object: Arc<T>) -> Self {
        Self::pointer(registry::retain(&object))
    }
}

/// The answer to a `clGet...Info` query.
pub enum Info {
    Bytes(Vec<u8>),
    /// `CL_PROGRAM_BINARIES`: the host passes a pointer for each.
    Binaries(Vec<Vec<u8>>),
}

impl Info {
    pub fn list<T: NoUninit>(values: &[T]) -> Self {
        Self::Bytes(bytemuck::cast_slice(values).to_vec())
    }

    pub fn int(value: i32) -> Self {
        Self::list(&[value])
    }

    pub fn uint(value: u32) -> Self {
        Self::list(&[value])
    }

    pub fn ulong(value: u64) -> Self {
        Self::list(&[value])
    }

    /// A `size_t` or a pointer.
    pub fn size(value: usize) -> Self {
        Self::list(&[value])
    }

    pub fn flag(value: bool) -> Self {
        Self::uint(value.into())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Bytes([text.as_ref(), &[0]].concat())
    }

    pub fn handle<T: Object>(object: &Arc<T>) -> Self {
        Self::size(object.handle())
    }

    pub fn optional_handle<T: Object>(object: Option<&Arc<T>>) -> Self {
        object.map_or_else(|| Self::size(0), Self::handle)
    }

    pub fn handles<T: Object>(objects: &[Arc<T>]) -> Self {
        Self::list(&objects.iter().map(|object| object.handle()).collect::<Vec<_>>())
    }

    pub fn references<T: Object>(object: &Arc<T>) -> Self {
        Self::uint(registry::references(&**object))
    }

    /// Writes the answer into the host's `room` bytes at `value`.
    pub fn deliver(self, room: usize, value: &Output<c_void>, size: &Output<usize>) -> Result {
        let needed = match &self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Binaries(binaries) => binaries.len() * size_of::<usize>(),
        };
        ensure(value.is_null() || room >= needed, CL_INVALID_VALUE)?;
        match self {
            Self::Bytes(bytes) => value.cast().write_all(bytes),
            Self::Binaries(binaries) => {
                for (binary, place) in binaries.into_iter().zip(value.as_input().items()) {
                    Output::<u8>::write_all(&place, binary);
                }
            }
        }
        size.write(needed);
        Ok(())
    }
}
