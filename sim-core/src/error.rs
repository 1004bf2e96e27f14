//! Why the card refuses a request.

use crate::occupancy::OccupancyLimit;

/// A request that the card refuses. Nothing has changed when one is returned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the config is impossible: {0}")]
    Config(String),
    #[error("the kernel binary cannot be loaded: {0}")]
    Binary(String),
    #[error("the program was compiled for another card")]
    WrongTarget,
    #[error(
        "a buffer of {bytes} bytes is larger than opencl.max_allocation_mib allows ({limit} bytes)"
    )]
    AllocationTooLarge { bytes: u64, limit: u64 },
    #[error("{bytes} more bytes do not fit device memory, which has {free} free (dram.size_mib)")]
    OutOfMemory { bytes: u64, free: u64 },
    #[error("the host has no memory for a buffer of {bytes} bytes")]
    HostOutOfMemory { bytes: u64 },
    #[error("the buffer has been released")]
    UnknownBuffer,
    #[error("the queue has been released")]
    UnknownQueue,
    #[error("the card has no compute units {start} to {end}")]
    UnknownComputeUnits { start: u32, end: u32 },
    #[error("a fill needs a pattern")]
    EmptyPattern,
    #[error("the command reaches outside its buffer")]
    OutOfBounds,
    #[error("the kernel takes {expected} arguments, not {given}")]
    ArgumentCount { expected: usize, given: usize },
    #[error("argument `{name}` takes {expected}")]
    Argument { name: String, expected: String },
    #[error("the global size {global:?} is not a whole, positive number of groups of {local:?}")]
    UnevenGroups { global: [u32; 3], local: [u32; 3] },
    #[error("the launch has ids beyond 32 bits, or more than 2^40 work-items")]
    LaunchTooLarge,
    #[error("a work-group of {size} work-items is larger than this kernel allows here ({limit})")]
    GroupTooLarge { size: u64, limit: u32 },
    #[error("the kernel requires work-groups of {required:?}, not {given:?}")]
    RequiredGroupSize { required: [u32; 3], given: [u32; 3] },
    #[error("a work-group needs {bytes} bytes of local memory, and a compute unit has {limit}")]
    LdsTooLarge { bytes: u64, limit: u32 },
    #[error("not even one work-group fits a compute unit (limit: {0:?})")]
    GroupDoesNotFit(OccupancyLimit),
}
