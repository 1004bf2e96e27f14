//! Command queues.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use sim_core::QueueId;

use super::context::Context;
use super::device::Device;
use super::registry::{Cell, object};
use super::retired::{self, Retired};
use super::sync::lock;

/// The properties that a queue can have.
pub const PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    cell: Cell,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    /// Its name in reports.
    pub number: u32,
    /// OpenCL 1.0 can change a queue's properties.
    setup: Mutex<QueueSetup>,
    /// When the last of its commands so far ended.
    pub(super) end_ps: AtomicU64,
}

object!(Queue, CL_INVALID_COMMAND_QUEUE);

/// A queue on the card, with the properties that it was made for.
#[derive(Clone, Copy)]
pub struct QueueSetup {
    pub id: QueueId,
    pub properties: cl_command_queue_properties,
}

impl Queue {
    pub fn new(context: Arc<Context>, device: Arc<Device>, setup: QueueSetup) -> Arc<Self> {
        static QUEUES: AtomicU32 = AtomicU32::new(0);
        Arc::new(Self {
            cell: Cell::claim(),
            context,
            device,
            number: QUEUES.fetch_add(1, Ordering::Relaxed),
            setup: Mutex::new(setup),
            end_ps: AtomicU64::new(0),
        })
    }

    pub fn setup(&self) -> QueueSetup {
        *lock(&self.setup)
    }

    pub fn replace_setup(&self, setup: QueueSetup) {
        let old = std::mem::replace(&mut *lock(&self.setup), setup);
        retired::add(Retired::Queue(old.id));
    }

    pub fn has(&self, property: cl_command_queue_properties) -> bool {
        self.setup().properties & property != 0
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        retired::add(Retired::Queue(self.setup().id));
    }
}
