//! Refuses, by name, what the card's version of OpenCL does not have.

use opencl_sys::{CL_INVALID_VALUE, cl_int};

use crate::core::platform::platform;
use crate::core::status::{Result, ensure};
use crate::core::terminal;

/// Versions, as [`sim_isa::OpenClVersion::number`] counts them.
pub const V1_0: u32 = 100;
pub const V1_1: u32 = 110;
pub const V1_2: u32 = 120;
pub const V2_0: u32 = 200;
pub const V2_1: u32 = 210;
pub const V2_2: u32 = 220;
pub const V3_0: u32 = 300;

pub fn offers(version: u32) -> bool {
    version == V1_0 || platform().is_ok_and(|it| it.config.opencl.version.number() >= version)
}

/// Fails with `code` unless the card has `version`, which brought `feature`.
pub fn require(version: u32, feature: &str, code: cl_int) -> Result {
    if offers(version) {
        return Ok(());
    }
    let (major, minor, offered) =
        (version / 100, version / 10 % 10, platform()?.config.opencl.version);
    terminal::warn(format_args!(
        "{feature} needs OpenCL {major}.{minor}, and this card has {offered}"
    ));
    Err(code)
}

/// For a query that came with `version`. Programs probe with queries, so this gives no warning.
pub fn query_since(version: u32) -> Result {
    ensure(offers(version), CL_INVALID_VALUE)
}
