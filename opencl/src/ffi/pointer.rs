//! Handles and pointers that the host passes in.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::sync::Arc;

use opencl_sys::CL_INVALID_VALUE;
use sim_core::Extent;

use crate::core::block::{HostBlock, Layout};
use crate::core::registry::{self, Object};
use crate::core::status::{Result, ensure};

/// The Rust form of an entry point's parameter.
pub trait Parameter {
    /// Its C form.
    type Raw;

    /// # Safety
    ///
    /// `raw` must be what the host passed to the current call.
    unsafe fn from_raw(raw: Self::Raw) -> Self;
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Parameter for $type {
            type Raw = Self;

            unsafe fn from_raw(raw: Self) -> Self {
                raw
            }
        }
    )+};
}

integers!(i32, u32, u64, usize);

/// What the host says is a handle to a `T`.
pub struct Handle<T>(usize, PhantomData<T>);

impl<T> Parameter for Handle<T> {
    type Raw = *mut c_void;

    unsafe fn from_raw(raw: Self::Raw) -> Self {
        Self(raw.addr(), PhantomData)
    }
}

impl<T: Object> Handle<T> {
    pub fn get(&self) -> Result<Arc<T>> {
        registry::find(self.0)
    }

    /// For where a null handle is allowed.
    pub fn optional(&self) -> Result<Option<Arc<T>>> {
        (self.0 != 0).then(|| self.get()).transpose()
    }
}

/// An array of handles to `T`s.
pub struct Handles<T>(Input<*mut c_void>, PhantomData<T>);

impl<T> Parameter for Handles<T> {
    type Raw = *const *mut c_void;

    unsafe fn from_raw(raw: Self::Raw) -> Self {
        Self(Input(raw), PhantomData)
    }
}

impl<T: Object> Handles<T> {
    /// The objects of an array that is null exactly if `count` is 0.
    pub fn optional(&self, count: u32) -> Result<Vec<Arc<T>>> {
        ensure(self.0.is_null() == (count == 0), CL_INVALID_VALUE)?;
        self.0.items().take(count as usize).map(|raw| registry::find(raw.addr())).collect()
    }

    /// The objects of an array that must not be empty.
    pub fn get(&self, count: u32) -> Result<Vec<Arc<T>>> {
        ensure(count > 0, CL_INVALID_VALUE)?;
        self.optional(count)
    }
}

/// A pointer to values that the call reads. They need not be aligned.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Input<T>(*const T);

impl<T> Parameter for Input<T> {
    type Raw = *const T;

    unsafe fn from_raw(raw: Self::Raw) -> Self {
        Self(raw)
    }
}

impl<T> Input<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn cast<U>(&self) -> Input<U> {
        Input(self.0.cast())
    }

    pub fn bytes(&self, count: usize) -> Option<Vec<u8>> {
        // SAFETY: the host's promise.
        let copy = || unsafe { std::slice::from_raw_parts(self.0.cast(), count) }.to_vec();
        (!self.is_null() && count <= isize::MAX as usize).then(copy)
    }
}

impl<T: Copy> Input<T> {
    /// Its values, read one by one; none if it is null. The caller stops where the host says that
    /// the array ends.
    pub fn items(self) -> impl Iterator<Item = T> {
        let count = if self.is_null() { 0 } else { usize::MAX };
        // SAFETY: the host's promise.
        (0..count).map(move |index| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn read(self) -> Option<T> {
        self.items().next()
    }

    pub fn array<const N: usize>(self) -> Result<[T; N]> {
        self.cast().read().ok_or(CL_INVALID_VALUE)
    }
}

impl Input<c_char> {
    /// The bytes before the closing zero.
    pub fn string(self) -> Option<Vec<u8>> {
        // SAFETY: the host's promise.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes().to_vec())
    }

    pub fn text(self) -> Option<String> {
        self.string().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// A pointer to values that the call writes, or null if the host does not want them.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Output<T>(*mut T);

impl<T> Parameter for Output<T> {
    type Raw = *mut T;

    unsafe fn from_raw(raw: Self::Raw) -> Self {
        Self(raw)
    }
}

impl<T> Output<T> {
    pub const UNWANTED: Self = Self(std::ptr::null_mut());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn cast<U>(&self) -> Output<U> {
        Output(self.0.cast())
    }

    /// For an array that the C prototype does not mark as `const`, though it is only read.
    pub fn as_input<U>(&self) -> Input<U> {
        Input(self.0.cast())
    }

    pub fn write(&self, value: T) {
        self.write_all([value]);
    }

    /// The caller has checked that the host has room. A null pointer takes nothing from `values`.
    pub fn write_all(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().enumerate() {
                // SAFETY: the host's promise.
                unsafe { self.0.add(index).write_unaligned(value) };
            }
        }
    }
}

impl Output<*mut c_void> {
    /// Gives the host a reference to each object, if it wants them.
    pub fn give<'a, T: Object>(&self, objects: impl IntoIterator<Item = &'a Arc<T>>) {
        self.cast().write_all(objects.into_iter().map(registry::retain));
    }
}

/// A pointer that outlasts the call: to data that a command moves, or for a callback.
#[derive(Clone, Copy)]
pub struct HostPointer(usize);

impl Parameter for HostPointer {
    type Raw = *mut c_void;

    unsafe fn from_raw(raw: Self::Raw) -> Self {
        Self(raw.expose_provenance())
    }
}

impl HostPointer {
    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub(super) fn raw(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    /// The block that the host says is at `layout` from here.
    pub fn block(self, layout: Layout, extent: Extent) -> Result<HostBlock> {
        let placed = layout.moved([self.0, 0, 0]).filter(|it| it.fits(extent, isize::MAX as usize));
        let placed = placed.filter(|_| !self.is_null()).ok_or(CL_INVALID_VALUE)?;
        // SAFETY: the host's promise, which holds until the command has ended.
        Ok(unsafe { HostBlock::new(placed, extent) })
    }
}

/// The host's end of a transfer: a pointer to `const` for a write, a plain one for a read.
pub trait DataPointer: Parameter {
    const IS_WRITTEN: bool;

    fn pointer(self) -> HostPointer;
}

impl DataPointer for HostPointer {
    const IS_WRITTEN: bool = true;

    fn pointer(self) -> HostPointer {
        self
    }
}

impl DataPointer for Input<c_void> {
    const IS_WRITTEN: bool = false;

    fn pointer(self) -> HostPointer {
        HostPointer(self.0.expose_provenance())
    }
}
