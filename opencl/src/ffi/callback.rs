//! The host's callbacks, turned into closures.

use std::ffi::{CString, c_char, c_void};
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use opencl_sys::{CL_INVALID_VALUE, cl_int};

use super::pointer::{HostPointer, Parameter};
use crate::core::context::ErrorCallback;
use crate::core::event::StatusCallback;
use crate::core::status::{Result, ensure};

/// A function of the host's, or null.
pub struct Callback<F>(Option<F>);

pub type ContextCallback =
    Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;
pub type EventCallback = Callback<unsafe extern "C" fn(*mut c_void, cl_int, *mut c_void)>;
/// For a program that has been built, or a memory object that has died.
pub type ObjectCallback = Callback<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

impl<F> Parameter for Callback<F> {
    type Raw = Option<F>;

    unsafe fn from_raw(raw: Self::Raw) -> Self {
        Self(raw)
    }
}

impl<F> Callback<F> {
    /// Data without a function to take it is an error.
    fn function(self, data: HostPointer) -> Result<Option<F>> {
        ensure(self.0.is_some() || data.is_null(), CL_INVALID_VALUE)?;
        Ok(self.0)
    }
}

impl ContextCallback {
    pub fn bind(self, data: HostPointer) -> Result<Option<ErrorCallback>> {
        Ok(self.function(data)?.map(|function| -> ErrorCallback {
            Arc::new(move |message| {
                let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
                // SAFETY: the host's own function, with the arguments that it expects.
                unsafe { function(message.as_ptr(), std::ptr::null(), 0, data.raw()) }
            })
        }))
    }
}

impl EventCallback {
    pub fn bind(self, data: HostPointer) -> Result<StatusCallback> {
        let function = self.0.ok_or(CL_INVALID_VALUE)?;
        // SAFETY: the host's own function, with the arguments that it expects.
        Ok(Box::new(move |event, status| unsafe {
            function(with_exposed_provenance_mut(event), status, data.raw());
        }))
    }
}

impl ObjectCallback {
    /// The closure takes the object's handle.
    pub fn bind(self, data: HostPointer) -> Result<Option<impl FnOnce(usize) + Send + 'static>> {
        Ok(self.function(data)?.map(|function| {
            // SAFETY: the host's own function, with the arguments that it expects.
            move |handle| unsafe { function(with_exposed_provenance_mut(handle), data.raw()) }
        }))
    }
}
