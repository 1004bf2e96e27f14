//! The OpenCL 1.2 driver of clsim.
