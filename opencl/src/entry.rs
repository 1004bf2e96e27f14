//! Gives a function of `api` its C form.
//!
//! OpenCL's entry points come in four shapes, which differ in their last parameters and in how
//! they return. Each trait here supplies one shape for functions of any number of parameters.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::*;

use crate::api::enqueue::{Request, submit};
use crate::api::version::require;
use crate::core::status::Result;
use crate::core::{notifier, terminal};
use crate::ffi::{Created, Info, Output, Parameter};

/// An entry point of the dispatch table.
pub trait Call {
    const NAME: &str;
    /// The version of OpenCL that brought it, as [`sim_isa::OpenClVersion::number`] counts.
    const SINCE: u32;
}

/// Returns a status.
pub trait Status<C, Parameters> {
    type Pointer;
    fn pointer(self) -> Self::Pointer;
}

/// Returns an object or a pointer, and takes `errcode_ret`.
pub trait Create<C, Parameters> {
    type Pointer;
    fn pointer(self) -> Self::Pointer;
}

/// Takes `param_value_size`, `param_value` and `param_value_size_ret`.
pub trait Query<C, Parameters> {
    type Pointer;
    fn pointer(self) -> Self::Pointer;
}

/// Takes `num_events_in_wait_list`, `event_wait_list` and `event`.
pub trait Enqueue<C, Parameters> {
    type Pointer;
    fn pointer(self) -> Self::Pointer;
}

/// Implements a shape for every `Fn($parameter...) -> Result<$answer>`. `$finish` turns the
/// function's answer into what C gets, with the help of the parameters that the shape adds.
macro_rules! shape {
    (
        $shape:ident($($parameter:ident)*) -> $answer:ty,
        ($($extra:ident: $extra_type:ty),*) -> $returned:ty,
        |$call:ident| $finish:expr
    ) => {
        impl<C: Call, F, $($parameter: Parameter),*> $shape<C, ($($parameter,)*)> for F
        where
            F: Fn($($parameter),*) -> Result<$answer> + Copy,
        {
            type Pointer =
                unsafe extern "C" fn($($parameter::Raw,)* $($extra_type),*) -> $returned;

            #[allow(non_snake_case, unused_unsafe)]
            fn pointer(self) -> Self::Pointer {
                unsafe extern "C" fn entry<C: Call, F, $($parameter: Parameter),*>(
                    $($parameter: $parameter::Raw,)*
                    $($extra: $extra_type),*
                ) -> $returned
                where
                    F: Fn($($parameter),*) -> Result<$answer> + Copy,
                {
                    const { assert!(size_of::<F>() == 0) };
                    // SAFETY: a function's own type has no bytes, and `pointer` was given a value
                    // of it. The parameters are what the host passed.
                    let (function, $($parameter,)* $($extra,)*) = unsafe {(
                        std::mem::zeroed::<F>(),
                        $(<$parameter>::from_raw($parameter),)*
                        $(Parameter::from_raw($extra),)*
                    )};
                    let $call = || function($($parameter),*);
                    $finish
                }
                entry::<C, F, $($parameter),*>
            }
        }
    };
}

macro_rules! shapes {
    (@exactly $($parameter:ident)*) => {
        shape!(Status($($parameter)*) -> (), () -> cl_int, |call| status::<C>(call));
        shape!(
            Create($($parameter)*) -> Created,
            (code: *mut cl_int) -> *mut c_void,
            |call| create::<C>(call, code)
        );
        shape!(
            Query($($parameter)*) -> Info,
            (room: usize, value: *mut c_void, size: *mut usize) -> cl_int,
            |call| status::<C>(|| call()?.deliver(room, &value, &size))
        );
        shape!(
            Enqueue($($parameter)*) -> Request,
            (count: cl_uint, wait_list: *const cl_event, event: *mut cl_event) -> cl_int,
            |call| status::<C>(|| submit(call()?, count, wait_list, event))
        );
    };
    () => { shapes!(@exactly); };
    ($first:ident $($rest:ident)*) => {
        shapes!(@exactly $first $($rest)*);
        shapes!($($rest)*);
    };
}

shapes!(P1 P2 P3 P4 P5 P6 P7 P8 P9 P10 P11);

fn status<C: Call>(call: impl FnOnce() -> Result) -> cl_int {
    guarded::<C, _>(call).err().unwrap_or(CL_SUCCESS)
}

fn create<C: Call>(call: impl FnOnce() -> Result<Created>, code: Output<cl_int>) -> *mut c_void {
    let created = guarded::<C, _>(call).unwrap_or_else(|status| Created { address: 0, status });
    code.write(created.status);
    std::ptr::with_exposed_provenance_mut(created.address)
}

fn guarded<C: Call, T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    let _environment = DefaultFloatEnvironment::enter();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        require(C::SINCE, C::NAME, CL_INVALID_OPERATION).and_then(|()| call())
    }));
    notifier::settle();
    outcome.unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

/// A host may have changed the rounding mode, unmasked exceptions or, by being built with
/// `-ffast-math`, made denormals zero. None of that may reach the compiler or the simulator, which
/// run on its threads. This holds the host's `fenv_t` meanwhile, with room to spare.
#[repr(C)]
struct DefaultFloatEnvironment([u64; 8]);

unsafe extern "C" {
    fn fegetenv(environment: *mut c_void) -> cl_int;
    fn fesetenv(environment: *const c_void) -> cl_int;
}

impl DefaultFloatEnvironment {
    /// As glibc and musl define it.
    const FE_DFL_ENV: *const c_void = std::ptr::without_provenance(usize::MAX);

    fn enter() -> Self {
        let mut saved = Self([0; 8]);
        // SAFETY: the default environment is the one that Rust assumes.
        unsafe {
            fegetenv(saved.0.as_mut_ptr().cast());
            fesetenv(Self::FE_DFL_ENV);
        }
        saved
    }
}

impl Drop for DefaultFloatEnvironment {
    fn drop(&mut self) {
        // SAFETY: it is what `fegetenv` stored, and the call is about to return to the host.
        unsafe { fesetenv(self.0.as_ptr().cast()) };
    }
}

/// The C form of a call that the driver does not have, whatever its parameters.
pub trait Absent<C, Kind> {
    fn absent() -> Self;
}

/// For [`Absent`]: it returns a status.
pub struct WithStatus;
/// For [`Absent`]: it returns an object, and takes `errcode_ret`.
pub struct WithObject;
/// For [`Absent`]: it has no way to report an error, and returns null or nothing.
pub struct WithNeither;

fn refuse<C: Call>() -> cl_int {
    status::<C>(|| {
        terminal::warn(format_args!("{} is an optional call that clsim lacks", C::NAME));
        Err(CL_INVALID_OPERATION)
    })
}

macro_rules! absent {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<C: Call, $first, $($rest),*> Absent<C, WithStatus>
            for unsafe extern "C" fn($first, $($rest),*) -> cl_int
        {
            fn absent() -> Self {
                extern "C" fn entry<C: Call, $first, $($rest),*>(
                    _: $first, $(_: $rest),*
                ) -> cl_int {
                    refuse::<C>()
                }
                entry::<C, $first, $($rest),*>
            }
        }

        impl<C: Call, $first, $($rest),*> Absent<C, WithObject>
            for unsafe extern "C" fn($first, $($rest,)* *mut cl_int) -> *mut c_void
        {
            fn absent() -> Self {
                unsafe extern "C" fn entry<C: Call, $first, $($rest),*>(
                    _: $first, $(_: $rest,)* code: *mut cl_int
                ) -> *mut c_void {
                    // SAFETY: it is what the host passed.
                    unsafe { Output::from_raw(code) }.write(refuse::<C>());
                    std::ptr::null_mut()
                }
                entry::<C, $first, $($rest),*>
            }
        }

        impl<C: Call, R: Default, $first, $($rest),*> Absent<C, WithNeither>
            for unsafe extern "C" fn($first, $($rest),*) -> R
        {
            fn absent() -> Self {
                extern "C" fn entry<C: Call, R: Default, $first, $($rest),*>(
                    _: $first, $(_: $rest),*
                ) -> R {
                    refuse::<C>();
                    R::default()
                }
                entry::<C, R, $first, $($rest),*>
            }
        }

        absent!($($rest)*);
    };
}

absent!(P1 P2 P3 P4 P5 P6 P7 P8 P9 P10);
