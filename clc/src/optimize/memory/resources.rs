//! Tags each access with the buffer that its address derives from. The simulator checks the access
//! against that buffer's bounds, and the back end picks its way to memory by it.

use crate::optimize::analysis::alias::{Object, Provenance};
use crate::optimize::job::Job;

pub fn tag(job: &mut Job) -> bool {
    let provenance = Provenance::new(job);
    let function = &mut job.function;
    for &id in job.cfg.order().iter().flat_map(|&block| &function.blocks[block].instructions) {
        let instruction = &mut function.instructions[id];
        if let Some(access) = instruction.operation.access_mut()
            && let Some(Object::Buffer(resource)) = provenance.object(instruction.operands[0])
        {
            access.resource = Some(resource);
        }
    }
    false
}
