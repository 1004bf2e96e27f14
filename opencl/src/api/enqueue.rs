//! What all enqueued commands share: the wait list, the event, and blocking. Also markers and
//! barriers (5.10), which are nothing more.

use std::sync::Arc;

use opencl_sys::*;

use crate::core::event::Event;
use crate::core::platform::platform;
use crate::core::queue::Queue;
use crate::core::status::{Result, ensure};
use crate::core::work::Work;
use crate::ffi::{Handle, Handles, Output};

/// A command whose own arguments have been checked.
pub struct Request {
    queue: Arc<Queue>,
    command_type: cl_command_type,
    work: Work,
    is_blocking: bool,
}

impl Request {
    pub fn new(queue: Arc<Queue>, command_type: cl_command_type, work: Work) -> Self {
        Self { queue, command_type, work, is_blocking: false }
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { is_blocking: blocking != CL_FALSE, ..self }
    }

    pub fn submit_after(self, wait_list: Vec<Arc<Event>>, event: Output<cl_event>) -> Result {
        let card = &platform()?.card;
        let events = [card.enqueue(self.queue, self.command_type, self.work, wait_list)?];
        if self.is_blocking {
            card.wait(&events)?;
        }
        event.give(&events);
        Ok(())
    }
}

pub fn submit(
    request: Request,
    count: u32,
    events: Handles<Event>,
    event: Output<cl_event>,
) -> Result {
    let wait_list = wait_list(&request.queue, count, &events)?;
    request.submit_after(wait_list, event)
}

pub fn wait_list(queue: &Queue, count: u32, events: &Handles<Event>) -> Result<Vec<Arc<Event>>> {
    let events = events.optional(count).or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
    ensure(events.iter().all(|event| event.context == queue.context), CL_INVALID_CONTEXT)?;
    Ok(events)
}

pub fn marker_with_wait_list(queue: Handle<Queue>) -> Result<Request> {
    Ok(Request::new(queue.get()?, CL_COMMAND_MARKER, Work::marker(Vec::new())))
}

pub fn barrier_with_wait_list(queue: Handle<Queue>) -> Result<Request> {
    Ok(Request::new(queue.get()?, CL_COMMAND_BARRIER, Work::barrier()))
}

pub fn marker(queue: Handle<Queue>, event: Output<cl_event>) -> Result {
    let request = marker_with_wait_list(queue)?;
    ensure(!event.is_null(), CL_INVALID_VALUE)?;
    request.submit_after(Vec::new(), event)
}

pub fn barrier(queue: Handle<Queue>) -> Result {
    barrier_with_wait_list(queue)?.submit_after(Vec::new(), Output::UNWANTED)
}

pub fn wait_for_events(queue: Handle<Queue>, count: u32, events: Handles<Event>) -> Result {
    let request = barrier_with_wait_list(queue)?;
    // This older call has other codes for a faulty list.
    events.get(count)?;
    submit(request, count, events, Output::UNWANTED)
}
