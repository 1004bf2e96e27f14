//! The card as a device, and its sub-devices.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::CL_INVALID_DEVICE;

use super::registry::{Cell, object};

pub struct Device {
    cell: Cell,
    pub parent: Option<Arc<Device>>,
    /// The compute units that its kernels run on.
    pub compute_units: Range<u32>,
    /// How its parent was divided.
    pub partition: Option<Partition>,
}

object!(Device, CL_INVALID_DEVICE);

/// A way to divide a device's compute units.
#[derive(Clone)]
pub enum Partition {
    /// As many parts of this size as fit.
    Equally(u32),
    /// Parts of these sizes.
    ByCounts(Vec<u32>),
}

impl Device {
    pub fn root(compute_units: u32) -> Arc<Self> {
        let compute_units = 0..compute_units;
        Arc::new(Self { cell: Cell::claim(), parent: None, compute_units, partition: None })
    }

    pub fn unit_count(&self) -> u32 {
        self.compute_units.end - self.compute_units.start
    }

    pub fn divide(self: &Arc<Self>, partition: &Partition) -> Vec<Arc<Self>> {
        let sizes = match partition {
            Partition::Equally(size) => vec![*size; (self.unit_count() / size) as usize],
            Partition::ByCounts(sizes) => sizes.clone(),
        };
        let mut end = self.compute_units.start;
        let parts = sizes.into_iter().map(|size| {
            end += size;
            Arc::new(Self {
                cell: Cell::claim(),
                parent: Some(self.clone()),
                compute_units: end - size..end,
                partition: Some(partition.clone()),
            })
        });
        parts.collect()
    }

    /// Where this device is in `devices`, and then each device that it is a part of.
    pub fn positions_in(&self, devices: &[Arc<Self>]) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self), |device| device.parent.as_deref())
            .filter_map(|device| devices.iter().position(|it| std::ptr::eq(&**it, device)))
    }

    pub fn position_in(&self, devices: &[Arc<Self>]) -> Option<usize> {
        self.positions_in(devices).next()
    }
}
