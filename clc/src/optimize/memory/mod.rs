//! The passes about loads, stores and variables in memory.

pub mod forward;
pub mod layout;
pub mod merge;
pub mod offsets;
pub mod promote;
pub mod resources;
pub mod strides;
