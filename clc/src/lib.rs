//! The OpenCL C compiler of clsim.

#[allow(dead_code)]
mod backend;
#[allow(dead_code, unused_imports)]
mod ir;
#[allow(dead_code, unused_imports)]
mod library;
#[allow(dead_code, unused_imports)]
mod optimize;
mod options;
mod source;
#[allow(dead_code, unused_imports)]
mod types;

pub use options::{MacroOption, MathOptions, OptionError, Options, Standard, Warnings};
pub use source::Source;
