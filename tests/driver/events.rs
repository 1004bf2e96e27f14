//! Ordering: queues, user events, barriers and callbacks.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::client::*;
use crate::hosting::hosted;

/// Waits as a program does for a callback: without calling the driver.
pub fn wait_until(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done() {
        assert!(Instant::now() < deadline, "the callback never came");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_user_event_holds_back_the_rest_of_an_in_order_queue_only() {
    hosted(|cl| {
        let (buffer, gate) = (cl.buffer(&[0]), cl.user_event());
        let kernel = cl.adder(buffer, 1);
        let in_order = cl.new_queue(cl.device, 0);
        let out_of_order = cl.new_queue(cl.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let [behind, beside] = [in_order, out_of_order].map(|queue| {
            launch(queue, kernel, 1, &[gate]);
            launch(queue, kernel, 1, &[])
        });
        assert_eq!((status(behind), status(beside)), (CL_QUEUED, CL_COMPLETE));
        assert_eq!(cl.read(buffer), [1]);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        ok!(clWaitForEvents(1, &behind));
        assert_eq!(call!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    });
}

#[test]
fn a_barrier_holds_back_later_commands_and_a_marker_does_not() {
    hosted(|cl| {
        let queue = cl.new_queue(cl.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let (kernel, gates) = (cl.adder(cl.buffer(&[0]), 1), [cl.user_event(), cl.user_event()]);
        let first = launch(queue, kernel, 1, &gates[..1]);
        let marker = enqueue!(clEnqueueMarkerWithWaitList(queue)).unwrap();
        let free = launch(queue, kernel, 1, &[]);
        enqueue!(clEnqueueBarrierWithWaitList(queue), &gates[1..]).unwrap();
        let last = launch(queue, kernel, 1, &[]);
        let ended = || [first, marker, free, last].map(|event| status(event) == CL_COMPLETE);
        assert_eq!(ended(), [false, false, true, false]);
        ok!(clSetUserEventStatus(gates[1], CL_COMPLETE));
        assert_eq!(ended(), [false, false, true, true]);
        ok!(clSetUserEventStatus(gates[0], CL_COMPLETE));
        assert_eq!(ended(), [true; 4]);
        assert!(span(marker).end >= span(first).end);
    });
}

#[test]
fn a_failed_user_event_cancels_a_long_chain_of_dependents() {
    hosted(|cl| {
        let (buffer, gate) = (cl.buffer(&[0]), cl.user_event());
        let kernel = cl.adder(buffer, 1);
        let last = (0..20_000).fold(gate, |before, _| launch(cl.queue, kernel, 1, &[before]));
        ok!(clSetUserEventStatus(gate, -1));
        assert_eq!(call!(clWaitForEvents(1, &last)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!(cl.read(buffer), [0]);
    });
}

#[test]
fn a_blocking_call_returns_when_another_thread_sets_its_user_event() {
    hosted(|cl| {
        let (buffer, gate) = (cl.buffer(&[0]), cl.user_event());
        launch(cl.queue, cl.adder(buffer, 3), 1, &[gate]);
        let gate = gate as usize;
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(50));
            ok!(clSetUserEventStatus(gate as Handle, CL_COMPLETE));
        });
        assert_eq!(cl.read(buffer), [3]);
    });
}

#[test]
fn callbacks_come_in_order_even_while_the_caller_holds_their_lock() {
    static SEEN: Mutex<Vec<cl_int>> = Mutex::new(Vec::new());
    extern "C" fn note(_: Handle, status: cl_int, _: Handle) {
        SEEN.lock().unwrap().push(status);
    }
    hosted(|cl| {
        let gate = cl.user_event();
        let event = launch(cl.queue, cl.adder(cl.buffer(&[0]), 1), 1, &[gate]);
        for status in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
            ok!(clSetEventCallback(event, status, Some(note), null_mut()));
        }
        let held = SEEN.lock().unwrap();
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        drop(held);
        wait_until(|| *SEEN.lock().unwrap() == [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]);
    });
}

#[test]
fn callbacks_can_drive_a_long_pipeline() {
    const STEPS: usize = 5000;
    static DONE: AtomicUsize = AtomicUsize::new(0);
    unsafe extern "C" fn step(_: Handle, _: cl_int, data: Handle) {
        let [queue, kernel] = unsafe { *data.cast::<[Handle; 2]>() };
        if DONE.fetch_add(1, Ordering::SeqCst) < STEPS {
            ok!(clSetEventCallback(launch(queue, kernel, 1, &[]), CL_COMPLETE, Some(step), data));
        }
    }
    hosted(|cl| {
        let buffer = cl.buffer(&[0]);
        let mut data = [cl.queue, cl.adder(buffer, 1)];
        unsafe { step(null_mut(), CL_COMPLETE, pointer_mut(&mut data)) };
        wait_until(|| DONE.load(Ordering::SeqCst) > STEPS);
        assert_eq!(cl.read(buffer), [STEPS as i32]);
    });
}
