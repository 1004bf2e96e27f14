//! Runs one kernel, in OpenCL C or in assembly, on one card.

use sim_core::config::Description;
use sim_core::{
    ArgumentValue, BufferRange, Command, Completion, Config, Gpu, Launch, LaunchResult,
    LoadedKernel, Mode, NdRange, Options, QueueId, QueueOptions, Timing,
};

pub fn card(name: &str, overrides: &[&str]) -> Config {
    let description = Description::builtin(name).unwrap().with_overrides(overrides);
    description.unwrap_or_else(|error| panic!("{error}")).config().clone()
}

pub fn int(value: u32) -> ArgumentValue {
    ArgumentValue::Value(value.to_le_bytes().to_vec())
}

pub fn pointer(buffer: BufferRange) -> ArgumentValue {
    ArgumentValue::Buffer(Some(buffer))
}

pub fn timing(result: &LaunchResult) -> &Timing {
    result.timing.as_ref().unwrap()
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, percent: f64) {
    let error = 100.0 * (actual / expected - 1.0).abs();
    assert!(error <= percent, "{actual} is not within {percent}% of {expected}");
}

pub struct Bench {
    pub gpu: Gpu,
    pub queue: QueueId,
    pub mode: Mode,
}

impl Bench {
    pub fn new(config: &Config) -> Self {
        Self::with_options(config, Options::default())
    }

    pub fn with_options(config: &Config, options: Options) -> Self {
        let mut gpu = Gpu::new(config, options).unwrap();
        let queue = gpu.create_queue(QueueOptions::default()).unwrap();
        Self { gpu, queue, mode: Mode::Timed }
    }

    /// Assembly starts with a directive; anything else is OpenCL C.
    pub fn load(&self, source: &str) -> LoadedKernel {
        let target = self.gpu.config().target();
        let program = if source.trim_start().starts_with('.') {
            sim_isa::assemble_for(source, target).unwrap_or_else(|error| panic!("{error}"))
        } else {
            let built =
                clc::build(&clc::Source::new("test.cl", source), &clc::Options::default(), &target);
            built.unwrap_or_else(|error| panic!("{error}")).program
        };
        self.gpu.load(&program.encode()).unwrap().remove(0)
    }

    pub fn zeros(&mut self, words: u32) -> BufferRange {
        self.gpu.allocate(4 * words as usize).unwrap()
    }

    pub fn buffer(&mut self, words: impl ExactSizeIterator<Item = u32>) -> BufferRange {
        let buffer = self.zeros(words.len() as u32);
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        self.gpu.bytes_mut(buffer).unwrap().copy_from_slice(&bytes);
        buffer
    }

    pub fn words(&self, buffer: BufferRange) -> Vec<u32> {
        let bytes = self.gpu.bytes(buffer).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    pub fn launch(
        &self,
        source: &str,
        arguments: &[ArgumentValue],
        global: u32,
        local: u32,
    ) -> Command {
        let (kernel, range) = (self.load(source), NdRange::linear(global, local));
        Command::Launch(Launch { kernel, arguments: arguments.to_vec(), range, mode: self.mode })
    }

    /// Runs what has been submitted, and checks that every timed launch explains all its cycles.
    pub fn finish(&mut self) -> Vec<Completion> {
        let mut completions = Vec::new();
        self.gpu.run(&mut completions);
        for result in completions.iter().filter_map(|it| it.launch.as_deref()) {
            let Some(timing) = &result.timing else { continue };
            let by_line: u64 = result.lines.iter().map(|line| line.cycles_by_cause.total()).sum();
            assert_eq!(by_line, timing.cycles * u64::from(timing.compute_units));
            let issued: u64 = timing.activity.iter().map(|sample| sample.alu_cycles).sum();
            assert_eq!(issued, timing.cycles_by_cause.alu);
        }
        completions.sort_by_key(|completion| completion.event);
        completions
    }

    pub fn run(
        &mut self,
        source: &str,
        arguments: &[ArgumentValue],
        global: u32,
        local: u32,
    ) -> LaunchResult {
        let launch = self.launch(source, arguments, global, local);
        self.gpu.submit(self.queue, launch, &[], 0).unwrap();
        *self.finish().remove(0).launch.unwrap()
    }

    /// The cycles of a launch that must succeed, without the fixed cost of any launch.
    pub fn cycles(
        &mut self,
        source: &str,
        arguments: &[ArgumentValue],
        global: u32,
        local: u32,
    ) -> f64 {
        let result = self.run(source, arguments, global, local);
        assert_eq!((&result.failure, &result.strays), (&None, &Vec::new()));
        (timing(&result).cycles - u64::from(self.gpu.config().host.launch_cycles)) as f64
    }
}
