//! The VLIW wavefront instruction set of clsim.
