//! The types of the entry points' parameters and answers.
//!
//! This is where the driver trusts its host. A pointer type here is made only from what the host
//! passed to the current call, and OpenCL has the host promise that a pointer which is not null
//! is good for the count that comes with it. Handles are not trusted.

mod answer;
mod callback;
mod pointer;

pub use answer::{Created, Info};
pub use callback::{ContextCallback, EventCallback, ObjectCallback};
pub use pointer::{DataPointer, Handle, Handles, HostPointer, Input, Output, Parameter};
