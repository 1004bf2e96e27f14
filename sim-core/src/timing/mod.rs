//! The cycle-level model of the card.

use std::ops::Range;

use crate::command::{EventId, Host};
use crate::config::Config;
use crate::functional::FunctionalRunner;
use crate::launch::BoundLaunch;
use crate::memory::DeviceMemory;
use crate::options::Options;
use crate::result::LaunchResult;

pub(crate) struct Engine(FunctionalRunner, Option<(EventId, BoundLaunch)>);

impl Engine {
    pub fn new(config: &Config, options: &Options) -> Self {
        Self(FunctionalRunner::new(config, options), None)
    }
    pub fn has_room(&self, _: &Range<u32>) -> bool {
        self.1.is_none()
    }
    pub fn start(
        &mut self,
        event: EventId,
        launch: BoundLaunch,
        _: Range<u32>,
        _: &DeviceMemory,
    ) -> u64 {
        self.1 = Some((event, launch));
        0
    }
    pub fn advance(
        &mut self,
        _: u64,
        memory: &mut DeviceMemory,
        host: &mut dyn Host,
    ) -> Option<(EventId, LaunchResult)> {
        let (event, launch) = self.1.take()?;
        let mut result = self.0.run(event, &launch, memory, host);
        (result.printf_records, result.printf_overflowed) = launch.close(memory);
        Some((event, result))
    }
}
