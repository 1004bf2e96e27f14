//! The OpenCL 1.2 driver of clsim: an installable client driver (`cl_khr_icd`).
//!
//! A call passes through four layers, each of which knows only those after it:
//!
//! - `dispatch` is the table that the ICD loader calls through;
//! - `entry` gives a Rust function its C form, and keeps panics from the host;
//! - `api` checks the specification's error conditions;
//! - `core` acts.
//!
//! `ffi` holds the types through which `api` reaches the host's memory and callbacks.

#![allow(unsafe_code)]

mod api;
mod core;
mod dispatch;
mod entry;
mod ffi;
