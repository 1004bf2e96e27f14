//! The OpenCL C compiler of clsim.
