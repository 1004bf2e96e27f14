//! Drops the barriers of a work-group that is a single wavefront, and so always in step. The fence
//! before each barrier stays, and keeps accesses in order.

use super::job::Job;
use super::rewrite::rewrite;
use crate::ir::{Operation, Values};

pub fn drop_for_one_wavefront(job: &mut Job) -> bool {
    let Some(size) = job.context.kernel.required_group_size else { return false };
    size.into_iter().fold(1, u32::saturating_mul) <= job.context.target.wavefront_size
        && job.function.holds(|operation| operation == Operation::Barrier)
        && rewrite(job, |_, it| (it.operation == Operation::Barrier).then(Values::new))
}
