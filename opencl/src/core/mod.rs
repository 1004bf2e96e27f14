//! The driver's objects and what they do. Callers have checked the arguments.

pub mod block;
pub mod card;
pub mod compiler;
pub mod context;
pub mod device;
pub mod event;
pub mod image;
pub mod kernel;
pub mod memory;
pub mod notifier;
pub mod platform;
pub mod program;
pub mod queue;
pub mod registry;
pub mod sampler;
pub mod status;
pub mod sync;
pub mod terminal;
pub mod work;

mod executor;
mod recorder;
mod retired;
mod waiting_room;
