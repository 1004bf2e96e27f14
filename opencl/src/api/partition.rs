//! Sub-devices (4.3), and `cl_ext_device_fission`, which says the same in other numbers.

use std::sync::Arc;

use opencl_sys::*;

use crate::core::device::{Device, Partition};
use crate::core::registry;
use crate::core::status::{Result, ensure};
use crate::ffi::{Handle, Info, Input, Output};

/// The numbers by which one of the two interfaces names things.
struct Dialect {
    equally: u64,
    by_counts: u64,
    invalid_count: cl_int,
    failed: cl_int,
}

const CORE: Dialect = Dialect {
    equally: CL_DEVICE_PARTITION_EQUALLY as u64,
    by_counts: CL_DEVICE_PARTITION_BY_COUNTS as u64,
    invalid_count: CL_INVALID_DEVICE_PARTITION_COUNT,
    failed: CL_DEVICE_PARTITION_FAILED,
};

const EXTENSION: Dialect = Dialect {
    equally: CL_DEVICE_PARTITION_EQUALLY_EXT,
    by_counts: CL_DEVICE_PARTITION_BY_COUNTS_EXT,
    invalid_count: CL_INVALID_PARTITION_COUNT_EXT,
    failed: CL_DEVICE_PARTITION_FAILED_EXT,
};

impl Dialect {
    fn parse(&self, mut words: impl Iterator<Item = u64>, units: u32) -> Result<Partition> {
        let (scheme, units) = (words.next(), u64::from(units));
        let mut sizes = words.take_while(|&word| word != 0);
        if scheme == Some(self.equally) {
            let size = sizes.next().ok_or(CL_INVALID_VALUE)?;
            ensure(sizes.next().is_none(), CL_INVALID_VALUE)?;
            ensure(size <= units, self.failed)?;
            return Ok(Partition::Equally(size as u32));
        }
        ensure(scheme == Some(self.by_counts), CL_INVALID_VALUE)?;
        let sizes: Vec<_> = sizes.take(units as usize + 1).collect();
        let total = sizes.iter().copied().fold(0, u64::saturating_add);
        ensure((1..=units).contains(&total), self.invalid_count)?;
        Ok(Partition::ByCounts(sizes.into_iter().map(|size| size as u32).collect()))
    }

    /// The property list that made `device`.
    fn describe(&self, device: &Device) -> Vec<u64> {
        let mut words = match &device.partition {
            None => Vec::new(),
            Some(Partition::Equally(size)) => vec![self.equally, u64::from(*size)],
            Some(Partition::ByCounts(sizes)) => {
                let sizes = sizes.iter().map(|&size| u64::from(size));
                [self.by_counts].into_iter().chain(sizes).chain([0]).collect()
            }
        };
        words.push(0);
        words
    }

    fn create(
        &self,
        device: Handle<Device>,
        words: impl Iterator<Item = u64>,
        room: u32,
        devices: Output<cl_device_id>,
        count: Output<u32>,
    ) -> Result {
        let device = device.get()?;
        let parts = device.divide(&self.parse(words, device.unit_count())?);
        ensure(devices.is_null() || room as usize >= parts.len(), CL_INVALID_VALUE)?;
        devices.give(&parts);
        count.write(parts.len() as u32);
        Ok(())
    }
}

pub fn create_sub_devices(
    device: Handle<Device>,
    properties: Input<cl_device_partition_property>,
    room: u32,
    devices: Output<cl_device_id>,
    count: Output<u32>,
) -> Result {
    CORE.create(device, properties.items().map(|word| word as u64), room, devices, count)
}

pub fn create_sub_devices_ext(
    device: Handle<Device>,
    properties: Input<cl_device_partition_property_ext>,
    room: u32,
    devices: Output<cl_device_id>,
    count: Output<u32>,
) -> Result {
    EXTENSION.create(device, properties.items(), room, devices, count)
}

/// The whole card's reference count never changes.
pub fn retain(device: Handle<Device>) -> Result {
    let device = device.get()?;
    if device.parent.is_some() {
        registry::retain(&device);
    }
    Ok(())
}

pub fn release(device: Handle<Device>) -> Result {
    let device = device.get()?;
    if device.parent.is_some() {
        registry::release(&device)?;
    }
    Ok(())
}

pub fn info(device: &Arc<Device>, name: cl_device_info) -> Option<Info> {
    let pointer_sized =
        |words: &[u64]| Info::list(&words.iter().map(|&word| word as usize).collect::<Vec<_>>());
    Some(match name {
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARENT_DEVICE_EXT => {
            Info::optional_handle(device.parent.as_ref())
        }
        CL_DEVICE_REFERENCE_COUNT | CL_DEVICE_REFERENCE_COUNT_EXT => Info::references(device),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Info::uint(device.unit_count()),
        CL_DEVICE_PARTITION_PROPERTIES => pointer_sized(&[CORE.equally, CORE.by_counts]),
        CL_DEVICE_PARTITION_TYPES_EXT => Info::list(&[EXTENSION.equally, EXTENSION.by_counts]),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::ulong(0),
        CL_DEVICE_AFFINITY_DOMAINS_EXT => Info::list::<u64>(&[]),
        CL_DEVICE_PARTITION_TYPE => pointer_sized(&CORE.describe(device)),
        CL_DEVICE_PARTITION_STYLE_EXT => Info::list(&EXTENSION.describe(device)),
        _ => return None,
    })
}
