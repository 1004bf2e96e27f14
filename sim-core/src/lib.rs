//! The GPU model of clsim.

pub mod config;
