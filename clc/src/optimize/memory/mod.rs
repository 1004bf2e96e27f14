//! The passes about loads, stores and variables in memory.

pub mod layout;
pub mod offsets;
pub mod promote;
pub mod resources;
