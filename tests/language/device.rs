//! Builds a source for a card, and runs its kernels.

use std::path::Path;

use sim_core::config::Config;
use sim_core::{ArgumentValue, BufferRange, Command, Gpu, Launch, Mode, NdRange};

pub struct Device {
    pub gpu: Gpu,
    pub program: sim_isa::Program,
    /// The card, options and file, for messages.
    pub label: String,
}

/// A file under `tests/`.
pub fn read(path: &str) -> clc::Source {
    let path = Path::new("tests").join(path);
    clc::Source::from_bytes(path.to_string_lossy(), &std::fs::read(&path).unwrap())
}

impl Device {
    pub fn build(card: &str, options: &str, source: &clc::Source) -> Device {
        let label = format!("{} on {card} with `{options}`", source.name);
        let config = Config::builtin(card).unwrap();
        let built = clc::build(source, &clc::Options::parse(options).unwrap(), &config.target());
        let program = built.unwrap_or_else(|errors| panic!("{label}:\n{errors}")).program;
        Device { gpu: Gpu::new(&config, Default::default()).unwrap(), program, label }
    }

    pub fn buffer(&mut self, contents: &[u8]) -> BufferRange {
        let range = self.gpu.allocate(contents.len()).unwrap();
        self.gpu.bytes_mut(range).unwrap().copy_from_slice(contents);
        range
    }

    pub fn run(&mut self, index: usize, arguments: Vec<ArgumentValue>, range: NdRange) {
        let kernel = self.gpu.load(&self.program.encode()).unwrap().swap_remove(index);
        let queue = self.gpu.create_queue(Default::default()).unwrap();
        let launch = Launch { kernel, arguments, range, mode: Mode::Functional };
        self.gpu.submit(queue, Command::Launch(launch), &[], 0).unwrap();
        let mut completions = Vec::new();
        self.gpu.run(&mut completions);
        let result = completions.remove(0).launch.unwrap();
        assert!(result.failure.is_none() && result.strays.is_empty(), "{}: {result:?}", self.label);
    }
}
