//! Contexts.

use std::sync::Arc;

use opencl_sys::{CL_INVALID_CONTEXT, cl_context_properties};

use super::device::Device;
use super::notifier;
use super::registry::{Cell, Object, object};

pub type ErrorCallback = Arc<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    cell: Cell,
    pub devices: Vec<Arc<Device>>,
    /// As the host gave them, with the closing zero.
    pub properties: Vec<cl_context_properties>,
    on_error: Option<ErrorCallback>,
}

object!(Context, CL_INVALID_CONTEXT);

impl Context {
    pub fn new(
        mut devices: Vec<Arc<Device>>,
        properties: Vec<cl_context_properties>,
        on_error: Option<ErrorCallback>,
    ) -> Arc<Self> {
        let mut seen = rustc_hash::FxHashSet::default();
        devices.retain(|device| seen.insert(device.handle()));
        Arc::new(Self { cell: Cell::claim(), devices, properties, on_error })
    }

    /// Tells the host's callback, if there is one.
    pub fn report(&self, message: &str) {
        if let Some(on_error) = self.on_error.clone() {
            let message = message.to_owned();
            notifier::post(move || on_error(&message));
        }
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        self.handle() == other.handle()
    }
}
