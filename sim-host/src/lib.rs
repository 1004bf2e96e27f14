//! Reads workloads and drives a simulated GPU.
