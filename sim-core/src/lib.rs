//! The GPU model of clsim.
