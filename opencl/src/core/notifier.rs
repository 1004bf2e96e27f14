//! Calls the host's callbacks, in order, on a thread that lives only while there are some.
//!
//! The API call that sets callbacks off waits for them before it returns, so that commands which
//! they enqueue fall at the same place in every run. It does not wait for ever, because a callback
//! may need a lock that the caller holds.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::sync::lock;
use super::terminal;

const PATIENCE: Duration = Duration::from_millis(500);
/// What a C program's threads have by default.
const STACK_BYTES: usize = 8 << 20;

type Call = Box<dyn FnOnce() + Send>;

struct Calls {
    waiting: VecDeque<Call>,
    thread_is_running: bool,
}

static CALLS: Mutex<Calls> =
    Mutex::new(Calls { waiting: VecDeque::new(), thread_is_running: false });
static THREAD_ENDED: Condvar = Condvar::new();

thread_local! {
    static STARTED_THE_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Has `call` made soon. The caller may hold any lock.
pub fn post(call: impl FnOnce() + Send + 'static) {
    let mut calls = lock(&CALLS);
    calls.waiting.push_back(Box::new(call));
    if calls.thread_is_running {
        return;
    }
    let thread = std::thread::Builder::new().name("clsim callbacks".into()).stack_size(STACK_BYTES);
    match thread.spawn(make_calls) {
        Ok(_) => {
            calls.thread_is_running = true;
            STARTED_THE_THREAD.set(true);
        }
        Err(error) => terminal::warn(format_args!("cannot start a thread for callbacks: {error}")),
    }
}

/// Waits for the callbacks that this API call set off. The caller holds no lock.
pub fn settle() {
    if STARTED_THE_THREAD.replace(false) {
        drop(THREAD_ENDED.wait_timeout_while(lock(&CALLS), PATIENCE, |it| it.thread_is_running));
    }
}

fn make_calls() {
    while let Some(call) = next_call() {
        call();
    }
    THREAD_ENDED.notify_all();
}

fn next_call() -> Option<Call> {
    let mut calls = lock(&CALLS);
    let call = calls.waiting.pop_front();
    calls.thread_is_running = call.is_some();
    call
}
