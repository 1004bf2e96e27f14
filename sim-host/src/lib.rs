//! Reads workloads and drives a simulated GPU.

pub mod printf;
