//! The platform, and finding its device (4.1, 4.2).

use opencl_sys::*;

use crate::core::platform::{Platform, platform};
use crate::core::registry::Object;
use crate::core::status::{Result, ensure};
use crate::ffi::{Handle, Info, Output};

pub const NAME: &str = "clsim";
pub const PROFILE: &str = "FULL_PROFILE";

pub fn version_text(platform: &Platform) -> String {
    format!("OpenCL {} {NAME} {}", platform.config.opencl.version, env!("CARGO_PKG_VERSION"))
}

pub fn get_ids(room: u32, platforms: Output<cl_platform_id>, count: Output<u32>) -> Result {
    list_one(platform().map(Object::handle), room, platforms, count)
}

pub fn get_info(handle: Handle<Platform>, name: cl_platform_info) -> Result<Info> {
    handle.optional()?;
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => Info::text(version_text(platform()?)),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text(NAME),
        CL_PLATFORM_EXTENSIONS => Info::text("cl_khr_icd"),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("CLSIM"),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_device_ids(
    handle: Handle<Platform>,
    device_type: cl_device_type,
    room: u32,
    devices: Output<cl_device_id>,
    count: Output<u32>,
) -> Result {
    handle.optional()?;
    let device = check_device_type(device_type).and_then(|()| Ok(platform()?.device.handle()));
    list_one(device, room, devices, count)
}

/// Succeeds if `device_type` takes in the card.
pub fn check_device_type(device_type: cl_device_type) -> Result {
    const CARD: cl_device_type = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    const KNOWN: cl_device_type =
        CARD | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    let is_known = device_type != 0 && device_type & !KNOWN == 0;
    ensure(is_known || device_type == CL_DEVICE_TYPE_ALL, CL_INVALID_DEVICE_TYPE)?;
    ensure(device_type & CARD != 0, CL_DEVICE_NOT_FOUND)
}

fn list_one<T>(handle: Result<usize>, room: u32, list: Output<T>, count: Output<u32>) -> Result {
    ensure(if list.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
    count.write(handle.is_ok().into());
    list.cast().write(handle?);
    Ok(())
}
