//! The entry points. Each checks the error conditions of the OpenCL 1.2 specification, whose
//! sections the modules cite, and leaves the acting to `core`.
//!
//! The parameters that a whole family of calls ends with are left to `entry`.

// The specification fixes the parameters.
#![allow(clippy::too_many_arguments)]
#![deny(unsafe_code)]

pub mod buffer;
pub mod buffer_transfer;
pub mod build;
pub mod context;
pub mod device;
pub mod enqueue;
pub mod event;
pub mod image;
pub mod image_transfer;
pub mod kernel;
pub mod launch;
pub mod map;
pub mod memory;
pub mod object;
pub mod partition;
pub mod platform;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod version;
