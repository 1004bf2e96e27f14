//! OpenCL's error codes as Rust results.

use opencl_sys::*;
use sim_core::Error;

/// The error is one of the specification's codes.
pub type Result<T = ()> = std::result::Result<T, cl_int>;

pub fn ensure(condition: bool, code: cl_int) -> Result {
    if condition { Ok(()) } else { Err(code) }
}

/// The code for a request that the card refuses.
pub fn code_of(error: &Error) -> cl_int {
    match error {
        Error::Binary(_) | Error::WrongTarget => CL_INVALID_BINARY,
        Error::AllocationTooLarge { .. } | Error::OutOfMemory { .. } => {
            CL_MEM_OBJECT_ALLOCATION_FAILURE
        }
        Error::HostOutOfMemory { .. } => CL_OUT_OF_HOST_MEMORY,
        Error::LaunchTooLarge => CL_INVALID_GLOBAL_WORK_SIZE,
        _ => CL_OUT_OF_RESOURCES,
    }
}
