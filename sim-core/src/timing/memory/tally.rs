//! What the memory system counts for one launch.

use crate::counters::Counters;

#[derive(Debug, Default)]
pub(in crate::timing) struct MemoryTally {
    pub sites: Vec<Counters>,
    pub channel_bytes: Vec<u64>,
    /// Channels that have not yet reported the launch's writes complete.
    pub(super) channels_flushing: usize,
    /// When the last report reached the command processor, so far.
    pub(super) last_report_cycle: u64,
}

impl MemoryTally {
    pub(super) fn reset(&mut self, sites: usize, channels: usize) {
        self.sites.clear();
        self.sites.resize(sites, Counters::default());
        self.channel_bytes.clear();
        self.channel_bytes.resize(channels, 0);
        (self.channels_flushing, self.last_report_cycle) = (channels, 0);
    }

    /// When all of the launch's writes were known to be in DRAM.
    pub fn flushed_cycle(&self) -> Option<u64> {
        (self.channels_flushing == 0).then_some(self.last_report_cycle)
    }
}
