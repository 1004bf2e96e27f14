//! Events: the status and times of a command, or a signal from the host.

use std::sync::{Arc, Mutex};

use opencl_sys::*;
use sim_core::{CommandTimes, EventId};

use super::context::Context;
use super::notifier;
use super::queue::Queue;
use super::registry::{Cell, Object, object};
use super::sync::lock;

/// Takes the event's handle and its status.
pub type StatusCallback = Box<dyn FnOnce(usize, cl_int) + Send>;

pub struct Event {
    cell: Cell,
    pub context: Arc<Context>,
    /// `None` for a user event.
    pub queue: Option<Arc<Queue>>,
    pub command_type: cl_command_type,
    /// Whether its queue had profiling on when it was made.
    pub is_profiled: bool,
    state: Mutex<State>,
}

object!(Event, CL_INVALID_EVENT);

/// How far an event has come.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// It only falls: from `CL_QUEUED` to `CL_COMPLETE`, or to an error code.
    pub status: cl_int,
    /// Its command's name, once the card has it.
    pub on_card: Option<EventId>,
    pub queued_ps: u64,
    pub times: CommandTimes,
}

impl Progress {
    pub fn has_ended(&self) -> bool {
        self.status <= CL_COMPLETE
    }

    pub fn has_failed(&self) -> bool {
        self.status < CL_COMPLETE
    }

    /// Whether only the host can move it on, by setting a user event.
    pub fn awaits_host(&self) -> bool {
        !self.has_ended() && self.on_card.is_none()
    }
}

struct State {
    progress: Progress,
    /// Each with the status that it waits for.
    callbacks: Vec<(cl_int, StatusCallback)>,
}

impl Event {
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        let progress = Progress { status: CL_SUBMITTED, ..Progress::default() };
        Self::new(context, None, CL_COMMAND_USER, progress)
    }

    pub(super) fn queued(
        queue: &Arc<Queue>,
        command_type: cl_command_type,
        queued_ps: u64,
    ) -> Arc<Self> {
        let progress = Progress { status: CL_QUEUED, queued_ps, ..Progress::default() };
        Self::new(queue.context.clone(), Some(queue.clone()), command_type, progress)
    }

    fn new(
        context: Arc<Context>,
        queue: Option<Arc<Queue>>,
        command_type: cl_command_type,
        progress: Progress,
    ) -> Arc<Self> {
        let is_profiled = queue.as_ref().is_some_and(|it| it.has(CL_QUEUE_PROFILING_ENABLE));
        let state = Mutex::new(State { progress, callbacks: Vec::new() });
        Arc::new(Self { cell: Cell::claim(), context, queue, command_type, is_profiled, state })
    }

    pub fn progress(&self) -> Progress {
        lock(&self.state).progress
    }

    pub(super) fn submitted(self: &Arc<Self>, id: EventId) {
        self.update(|state| {
            state.progress.status = CL_SUBMITTED;
            state.progress.on_card = Some(id);
        });
    }

    /// Tells whether a callback was waiting.
    pub(super) fn end(self: &Arc<Self>, status: cl_int, times: CommandTimes) -> bool {
        self.update(|state| {
            state.progress.status = status;
            state.progress.times = times;
        })
    }

    pub(super) fn add_callback(self: &Arc<Self>, status: cl_int, callback: StatusCallback) {
        self.update(|state| state.callbacks.push((status, callback)));
    }

    /// Makes `change`, posts the callbacks that are then due, and tells whether there were any.
    fn update(self: &Arc<Self>, change: impl FnOnce(&mut State)) -> bool {
        let state = &mut *lock(&self.state);
        change(state);
        let status = state.progress.status;
        let mut due: Vec<_> = state.callbacks.extract_if(.., |it| status <= it.0).collect();
        due.sort_by_key(|&(awaited, _)| std::cmp::Reverse(awaited));
        let any = !due.is_empty();
        for (awaited, callback) in due {
            let event = self.clone();
            let reported = if status < CL_COMPLETE { status } else { awaited };
            notifier::post(move || callback(event.handle(), reported));
        }
        any
    }
}
