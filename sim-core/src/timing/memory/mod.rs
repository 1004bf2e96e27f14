//! The far side of the crossbar: a channel's L2 slice, write combiner, CompletePath unit and DRAM.

mod back_end;
mod channel;
mod clocks;
mod dram;
mod dram_queue;
mod filled_cache;
mod system;
mod tally;
mod write_combiner;

pub(super) use system::MemorySystem;
pub(super) use tally::MemoryTally;
