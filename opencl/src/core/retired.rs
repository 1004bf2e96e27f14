//! What dead objects leave on the card. An object can die while the card is locked, so it only
//! leaves a note here.

use std::sync::Mutex;

use sim_core::{BufferId, Gpu, QueueId};

use super::sync::lock;

pub enum Retired {
    Buffer(BufferId),
    Queue(QueueId),
}

static RETIRED: Mutex<Vec<Retired>> = Mutex::new(Vec::new());

pub fn add(retired: Retired) {
    lock(&RETIRED).push(retired);
}

pub fn release_all(gpu: &mut Gpu) {
    for retired in lock(&RETIRED).drain(..) {
        match retired {
            Retired::Buffer(buffer) => gpu.release(buffer),
            Retired::Queue(queue) => gpu.release_queue(queue),
        }
    }
}
