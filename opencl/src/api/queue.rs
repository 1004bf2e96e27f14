//! Command queues (5.1), flush and finish (5.13).

use opencl_sys::*;

use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::platform::platform;
use crate::core::queue::{PROPERTIES, Queue};
use crate::core::registry;
use crate::core::status::{Result, ensure};
use crate::ffi::{Created, Handle, Info, Input, Output};

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: cl_command_queue_properties,
) -> Result<Created> {
    let (context, device) = (context.get()?, device.get()?);
    device.position_in(&context.devices).ok_or(CL_INVALID_DEVICE)?;
    ensure(properties & !PROPERTIES == 0, CL_INVALID_VALUE)?;
    let setup = platform()?.card.set_up_queue(&device, properties)?;
    Ok(Queue::new(context, device, setup).into())
}

/// `cl_khr_create_command_queue`, and OpenCL 2.0's call of the same form, which programs that were
/// built with newer headers make without asking for the version.
pub fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    list: Input<cl_queue_properties>,
) -> Result<Created> {
    let (mut words, mut properties) = (list.items(), None);
    while let Some(name) = words.next().filter(|&name| name != 0) {
        ensure(name == u64::from(CL_QUEUE_PROPERTIES) && properties.is_none(), CL_INVALID_VALUE)?;
        properties = words.next();
    }
    create(context, device, properties.unwrap_or(0))
}

pub fn release(queue: Handle<Queue>) -> Result {
    if registry::release(&queue.get()?)? {
        platform()?.card.run();
    }
    Ok(())
}

pub fn get_info(queue: Handle<Queue>, name: cl_command_queue_info) -> Result<Info> {
    let queue = queue.get()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => Info::handle(&queue.context),
        CL_QUEUE_DEVICE => Info::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Info::references(&queue),
        CL_QUEUE_PROPERTIES => Info::ulong(queue.setup().properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// OpenCL 1.0, 5.1.
pub fn set_property(
    queue: Handle<Queue>,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old_properties: Output<cl_command_queue_properties>,
) -> Result {
    let (queue, card) = (queue.get()?, &platform()?.card);
    ensure(properties & !PROPERTIES == 0, CL_INVALID_VALUE)?;
    let old = queue.setup().properties;
    old_properties.write(old);
    let new = if enable == CL_FALSE { old & !properties } else { old | properties };
    if new != old {
        card.finish(&queue)?;
        queue.replace_setup(card.set_up_queue(&queue.device, new)?);
    }
    Ok(())
}

pub fn flush(queue: Handle<Queue>) -> Result {
    queue.get()?;
    platform()?.card.flush();
    Ok(())
}

pub fn finish(queue: Handle<Queue>) -> Result {
    platform()?.card.finish(&*queue.get()?)
}
