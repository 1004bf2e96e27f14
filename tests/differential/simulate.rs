//! Compiles a generated kernel and runs it on a simulated card.

use std::fmt;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, ensure};
use sim_core::config::{Config, Description};
use sim_core::{ArgumentValue, BufferRange, Command, Gpu, Launch, Mode, NdRange, Options};

use crate::evaluate::Output;
use crate::operators::ATOMICS;
use crate::print;
use crate::syntax::{Program, Variable};

/// Far more than any generated kernel needs, so that one that never ends is reported.
const MAX_CYCLES: u64 = 50_000_000;

/// What a kernel is launched with.
pub struct Inputs {
    /// The buffers that it writes, before it does.
    pub written: Output,
    pub input: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
}

impl Inputs {
    pub fn of(program: &Program) -> Self {
        let (around, items) = (&program.surroundings, program.groups * program.group_size);
        let bytes = |variable: &Variable| program.memory[variable.span()].to_vec();
        let written = Output {
            cells: bytes(&around.cell).repeat(items),
            results: bytes(&program.results).repeat(items),
            counters: vec![0; 4 * ATOMICS.len()],
        };
        Self {
            written,
            input: bytes(&around.input),
            arguments: around.arguments.iter().map(|it| bytes(it)).collect(),
        }
    }
}

/// A card and a way to compile for it.
pub struct Design {
    config: Config,
    optimizes: bool,
}

impl fmt::Display for Design {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = self.config.target();
        let how = if self.optimizes { "optimised" } else { "unoptimised" };
        write!(out, "{} slots, wavefronts of {}, {how}", target.slots, target.wavefront_size)
    }
}

impl Design {
    /// The HD 5870 with every slot count and wavefront size, each optimised and then not.
    pub fn all() -> Vec<Self> {
        let card = Description::builtin("hd5870").expect("a built-in card");
        let mut designs = Vec::new();
        for (slots, size) in (1..=5).rev().flat_map(|slots| [64, 32, 16].map(|size| (slots, size)))
        {
            let overrides = [
                format!("compute_unit.slots={slots}"),
                format!("compute_unit.wavefront_size={size}"),
            ];
            let config = card.with_overrides(&overrides).expect("a valid design").config().clone();
            designs
                .extend([true, false].map(|optimizes| Self { config: config.clone(), optimizes }));
        }
        designs
    }

    /// The real card, optimised, and one more design that the seed picks.
    pub fn for_seed(all: &[Self], seed: u64) -> impl Iterator<Item = &Self> {
        [&all[0], &all[1 + seed as usize % (all.len() - 1)]].into_iter()
    }

    /// The kernel's output, or whatever went wrong.
    pub fn run(&self, program: &Program) -> Result<Output, String> {
        let attempt = AssertUnwindSafe(|| self.build_and_launch(program));
        catch_unwind(attempt)
            .map_err(|_| "panic".to_owned())?
            .map_err(|problem| problem.to_string())
    }

    fn build_and_launch(&self, program: &Program) -> anyhow::Result<Output> {
        let source = clc::Source::new("generated.cl", print::source(program));
        let options = clc::Options { disable_optimization: !self.optimizes, ..Default::default() };
        let binary = clc::build(&source, &options, &self.config.target())?.program.encode();
        launch(&self.config, &binary, program)
    }
}

fn launch(config: &Config, binary: &[u8], program: &Program) -> anyhow::Result<Output> {
    let options = Options {
        threads: Some(NonZeroUsize::MIN),
        max_cycles: Some(MAX_CYCLES),
        ..Options::default()
    };
    let mut gpu = Gpu::new(config, options)?;
    let Inputs { written, input, arguments } = Inputs::of(program);
    let mut upload = |bytes: &[u8]| -> anyhow::Result<BufferRange> {
        let buffer = gpu.allocate(bytes.len())?;
        gpu.bytes_mut(buffer)?.copy_from_slice(bytes);
        Ok(buffer)
    };
    let (cells, results, counters) =
        (upload(&written.cells)?, upload(&written.results)?, upload(&written.counters)?);
    let buffers = [cells, cells, results, counters, upload(&input)?]
        .map(|it| ArgumentValue::Buffer(Some(it)));
    let launch = Launch {
        kernel: gpu.load(binary)?.remove(0),
        arguments: buffers
            .into_iter()
            .chain(arguments.into_iter().map(ArgumentValue::Value))
            .collect(),
        range: NdRange::linear(
            (program.groups * program.group_size) as u32,
            program.group_size as u32,
        ),
        mode: Mode::Functional,
    };
    let (queue, mut completions) = (gpu.create_queue(Default::default())?, Vec::new());
    gpu.submit(queue, Command::Launch(launch), &[], 0)?;
    gpu.run(&mut completions);
    let result = completions.pop().and_then(|it| it.launch).context("the launch did not end")?;
    ensure!(result.failure.is_none(), "{:?}", result.failure);
    ensure!(result.strays.is_empty(), "{:?}", result.strays);
    let download = |buffer| gpu.bytes(buffer).map(<[u8]>::to_vec);
    Ok(Output {
        cells: download(cells)?,
        results: download(results)?,
        counters: download(counters)?,
    })
}
