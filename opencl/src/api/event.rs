//! Events (5.9) and profiling (5.12).

use opencl_sys::*;

use super::version::{V1_1, query_since};
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::platform::platform;
use crate::core::status::{Result, ensure};
use crate::ffi::{Created, EventCallback, Handle, Handles, HostPointer, Info};

/// What the profiling clock shows when the card starts. Programs take a time of 0 to mean none.
const EPOCH_NS: u64 = 1000;

pub fn create_user_event(context: Handle<Context>) -> Result<Created> {
    Ok(Event::user(context.get()?).into())
}

pub fn set_user_event_status(event: Handle<Event>, status: cl_int) -> Result {
    let event = event.get()?;
    ensure(event.queue.is_none(), CL_INVALID_EVENT)?;
    ensure(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
    platform()?.card.set_user_event(&event, status)
}

pub fn wait(count: u32, events: Handles<Event>) -> Result {
    let events = events.get(count)?;
    ensure(events.iter().all(|event| event.context == events[0].context), CL_INVALID_CONTEXT)?;
    platform()?.card.wait(&events)
}

pub fn set_callback(
    event: Handle<Event>,
    status: cl_int,
    callback: EventCallback,
    data: HostPointer,
) -> Result {
    let event = event.get()?;
    ensure(matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE), CL_INVALID_VALUE)?;
    platform()?.card.add_callback(&event, status, callback.bind(data)?);
    Ok(())
}

pub fn get_info(event: Handle<Event>, name: cl_event_info) -> Result<Info> {
    let event = event.get()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => Info::optional_handle(event.queue.as_ref()),
        CL_EVENT_CONTEXT => query_since(V1_1).map(|()| Info::handle(&event.context))?,
        CL_EVENT_COMMAND_TYPE => Info::uint(event.command_type),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Info::int(platform()?.card.poll(&event).status),
        CL_EVENT_REFERENCE_COUNT => Info::references(&event),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_profiling_info(event: Handle<Event>, name: cl_profiling_info) -> Result<Info> {
    let event = event.get()?;
    ensure(event.is_profiled, CL_PROFILING_INFO_NOT_AVAILABLE)?;
    let progress = platform()?.card.poll(&event);
    ensure(progress.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
    let time_ps = match name {
        CL_PROFILING_COMMAND_QUEUED => progress.queued_ps,
        CL_PROFILING_COMMAND_SUBMIT => progress.times.submitted_ps,
        CL_PROFILING_COMMAND_START => progress.times.start_ps,
        CL_PROFILING_COMMAND_END => progress.times.end_ps,
        _ => return Err(CL_INVALID_VALUE),
    };
    Ok(Info::ulong(EPOCH_NS + time_ps / 1000))
}
