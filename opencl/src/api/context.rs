//! Contexts (4.4).

use opencl_sys::*;

use super::platform::check_device_type;
use super::version::{V1_1, V1_2, query_since, require};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::platform::{Platform, platform};
use crate::core::registry;
use crate::core::status::{Result, ensure};
use crate::ffi::{ContextCallback, Created, Handle, Handles, HostPointer, Info, Input};

pub fn create(
    properties: Input<cl_context_properties>,
    count: u32,
    devices: Handles<Device>,
    callback: ContextCallback,
    data: HostPointer,
) -> Result<Created> {
    let (properties, on_error) = (read_properties(properties)?, callback.bind(data)?);
    Ok(Context::new(devices.get(count)?, properties, on_error).into())
}

pub fn create_from_type(
    properties: Input<cl_context_properties>,
    device_type: cl_device_type,
    callback: ContextCallback,
    data: HostPointer,
) -> Result<Created> {
    let (properties, on_error) = (read_properties(properties)?, callback.bind(data)?);
    check_device_type(device_type)?;
    Ok(Context::new(vec![platform()?.device.clone()], properties, on_error).into())
}

fn read_properties(list: Input<cl_context_properties>) -> Result<Vec<cl_context_properties>> {
    let (mut words, mut properties) = (list.items(), Vec::new());
    while let Some(name) = words.next() {
        ensure(!properties.iter().step_by(2).any(|&seen| seen == name), CL_INVALID_PROPERTY)?;
        properties.push(name);
        if name == 0 {
            break;
        }
        let value = words.next().unwrap_or(0);
        properties.push(value);
        match name {
            CL_CONTEXT_PLATFORM => drop(registry::find::<Platform>(value as usize)?),
            CL_CONTEXT_INTEROP_USER_SYNC => {
                require(V1_2, "CL_CONTEXT_INTEROP_USER_SYNC", CL_INVALID_PROPERTY)?;
                ensure(matches!(value, 0 | 1), CL_INVALID_PROPERTY)?;
            }
            _ => return Err(CL_INVALID_PROPERTY),
        }
    }
    Ok(properties)
}

pub fn get_info(context: Handle<Context>, name: cl_context_info) -> Result<Info> {
    let context = context.get()?;
    match name {
        CL_CONTEXT_REFERENCE_COUNT => Ok(Info::references(&context)),
        CL_CONTEXT_NUM_DEVICES => {
            query_since(V1_1).map(|()| Info::uint(context.devices.len() as u32))
        }
        CL_CONTEXT_DEVICES => Ok(Info::handles(&context.devices)),
        CL_CONTEXT_PROPERTIES => Ok(Info::list(&context.properties)),
        _ => Err(CL_INVALID_VALUE),
    }
}
