//! Gives a draft's steps to a card's command processor, one at a time.

use sim_core::config::Config;
use sim_core::{
    ArgumentValue, BufferRange, Command, Completion, Error, EventId, Extent, Gpu, Host, Image,
    Launch, LoadedKernel, Mode, Options, Progress, QueueId, QueueOptions, Region,
};
use sim_isa::diagnostic::Diagnostic;
use sim_isa::{ArgumentKind, ImageShape};

use super::draft::{Draft, LaunchStep, Span, Step, Value};
use super::expand::Bound;

/// How far a run has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status<'a> {
    /// Whether this is a trial run, which sizes buffers.
    pub is_trial: bool,
    /// The kernel that is running.
    pub kernel: &'a str,
    /// The launches that have ended.
    pub launches_done: usize,
    /// The launches in all.
    pub launches: usize,
    /// The share of the running launch's work-groups that have ended.
    pub share_done: f64,
    /// The running launch's cycles so far; 0 in functional mode.
    pub cycles: u64,
}

/// Hears from a workload while it is planned and run. `()` ignores everything.
pub trait Observer {
    /// A program compiled, with warnings.
    fn warned(&mut self, _warnings: &clc::Diagnostics) {}

    /// Called after each launch, and often during a long one. Returning `false` ends the run.
    fn progress(&mut self, _status: Status) -> bool {
        true
    }

    /// A launch called `printf`.
    fn printed(&mut self, _text: &[u8]) {}
}

impl Observer for () {}

/// A card that holds a draft's programs and buffers.
pub(super) struct Card<'a> {
    bound: Bound<'a>,
    draft: &'a Draft,
    pub gpu: Gpu,
    /// One for each memory that has a size.
    pub ranges: Vec<Option<BufferRange>>,
    kernels: Vec<Vec<LoadedKernel>>,
    queue: QueueId,
    last_end_ps: u64,
    status: Status<'a>,
    /// Whether the observer has asked to stop.
    pub is_stopped: bool,
}

fn refusal(error: Error) -> Diagnostic {
    Diagnostic::new(error.to_string())
}

impl<'a> Card<'a> {
    pub fn new(
        bound: Bound<'a>,
        draft: &'a Draft,
        config: &Config,
        options: Options,
        is_trial: bool,
    ) -> Result<Self, Diagnostic> {
        let mut gpu = Gpu::new(config, options).map_err(refusal)?;
        let mut kernels = Vec::new();
        for program in bound.programs {
            kernels.push(gpu.load(&program.encode()).map_err(refusal)?);
        }
        let mut ranges = Vec::new();
        for (memory, entry) in draft.memories.iter().zip(bound.description.memories.values()) {
            let range = memory.size.map(|_| gpu.allocate(memory.bytes())).transpose();
            ranges.push(range.map_err(|error| {
                let mistake =
                    Diagnostic::new(format!("there is no room for `{}`: {error}", memory.name));
                let sized_by = [&entry.data, &entry.size].into_iter().flatten();
                let culprit = sized_by.max_by_key(|written| written.is_from_flag());
                culprit.into_iter().fold(mistake, |mistake, written| written.blame(mistake))
            })?);
        }
        let queue = gpu.create_queue(QueueOptions::default()).map_err(refusal)?;
        let status = Status { is_trial, launches: draft.launches().count(), ..Status::default() };
        Ok(Self {
            bound,
            draft,
            gpu,
            ranges,
            kernels,
            queue,
            last_end_ps: 0,
            status,
            is_stopped: false,
        })
    }

    /// Runs `step` to its end. The host's clock stands still, as if it had queued every command.
    pub fn run(
        &mut self,
        step: &Step,
        mode: Mode,
        observer: &mut dyn Observer,
    ) -> Result<Completion, Diagnostic> {
        let command = self.command(step, mode).map_err(refusal)?;
        let submitted = self.gpu.submit(self.queue, command, &[], self.last_end_ps);
        match step {
            Step::Launch(launch) => {
                submitted.map_err(|error| self.launch_refusal(launch, error))?;
                self.status.kernel =
                    &self.bound.launches[launch.launch].code(self.bound.programs).name;
            }
            _ => drop(submitted.map_err(refusal)?),
        }
        let mut port =
            Port { draft: self.draft, step, observer, status: self.status, completion: None };
        self.gpu.run(&mut port);
        let completion = port.completion.ok_or_else(|| Diagnostic::new("a command did not end"))?;
        self.last_end_ps = completion.times.end_ps;
        if completion.launch.is_some() {
            self.status.launches_done += 1;
            self.is_stopped |= !observer.progress(self.status);
        }
        Ok(completion)
    }

    fn launch_refusal(&self, step: &LaunchStep, error: Error) -> Diagnostic {
        let entry = &self.bound.description.launches[step.launch];
        let name = &self.bound.launches[step.launch].code(self.bound.programs).name;
        let culprit = match error {
            Error::LaunchTooLarge => &entry.global,
            Error::GroupTooLarge { .. } | Error::RequiredGroupSize { .. } => &entry.local,
            _ => &entry.kernel,
        };
        let mistake = Diagnostic::new(format!("`{name}` cannot be launched: {error}"));
        culprit.iter().fold(mistake, |mistake, written| written.blame(mistake))
    }

    fn range(&self, memory: usize) -> Result<BufferRange, Error> {
        self.ranges[memory].ok_or(Error::UnknownBuffer)
    }

    fn command(&self, step: &Step, mode: Mode) -> Result<Command, Error> {
        let region =
            |span: &Span| self.range(span.memory).map(|it| Region::linear(it.buffer, span.offset));
        let extent = |span: &Span| Extent::linear(span.bytes);
        Ok(match step {
            Step::Launch(launch) => Command::Launch(self.launch(launch, mode)?),
            Step::Write { to, .. } => Command::Write { to: region(to)?, extent: extent(to) },
            Step::Read { from } => {
                Command::Read { from: region(from)?, extent: extent(from), pinned: false }
            }
            Step::Copy { from, to } => {
                Command::Copy { from: region(from)?, to: region(to)?, extent: extent(to) }
            }
            Step::Fill { to, pattern } => {
                Command::Fill { to: region(to)?, extent: extent(to), pattern: pattern.clone() }
            }
        })
    }

    fn launch(&self, step: &LaunchStep, mode: Mode) -> Result<Launch, Error> {
        let bound = &self.bound.launches[step.launch];
        let kernel = self.kernels[bound.program][bound.kernel].clone();
        let mut arguments = Vec::with_capacity(step.values.len());
        for (value, argument) in step.values.iter().zip(&kernel.kernel().arguments) {
            arguments.push(match *value {
                Value::Bytes(ref bytes) => ArgumentValue::Value(bytes.clone()),
                Value::Null => ArgumentValue::Buffer(None),
                Value::Local { bytes, .. } => ArgumentValue::Local(bytes),
                Value::Sampler(bits) => ArgumentValue::Sampler(bits),
                Value::Memory(memory) => self.memory(memory, &argument.kind)?,
            });
        }
        let mode = if bound.is_reported { mode } else { Mode::Functional };
        Ok(Launch { kernel, arguments, range: step.range, mode })
    }

    fn memory(&self, index: usize, kind: &ArgumentKind) -> Result<ArgumentValue, Error> {
        let (storage, memory) = (self.range(index)?, &self.draft.memories[index]);
        let (&ArgumentKind::Image { shape, .. }, Some(format), Some([width, height, depth])) =
            (kind, memory.layout.image, memory.size)
        else {
            return Ok(ArgumentValue::Buffer(Some(storage)));
        };
        let size = match shape {
            ImageShape::Image1d | ImageShape::Image1dBuffer => [memory.elements(), 1, 1],
            ImageShape::Image1dArray => [width, 1, height * depth],
            ImageShape::Image2d => [width, height * depth, 1],
            ImageShape::Image2dArray | ImageShape::Image3d => [width, height, depth],
        };
        let row_pitch = size[0] * format.pixel_bytes();
        let (slice_pitch, size) = (row_pitch * size[1], size.map(|side| side as u32));
        Ok(ArgumentValue::Image(Image { storage, shape, format, size, row_pitch, slice_pitch }))
    }
}

/// The host's side of one command.
struct Port<'a> {
    draft: &'a Draft,
    step: &'a Step,
    observer: &'a mut dyn Observer,
    status: Status<'a>,
    completion: Option<Completion>,
}

impl Host for Port<'_> {
    fn write_row(&mut self, _: EventId, _: usize, _: usize, bytes: &mut [u8]) {
        if let Step::Write { to, data } = self.step {
            let memory = &self.draft.memories[to.memory];
            data.fill(&memory.layout.element, memory.size.unwrap_or([1; 3]), bytes);
        }
    }

    /// Results are taken from the card when the run has ended.
    fn read_row(&mut self, _: EventId, _: usize, _: usize, _: &[u8]) {}

    fn completed(&mut self, completion: Completion) {
        self.completion = Some(completion);
    }

    fn progress(&mut self, progress: Progress) -> bool {
        let share_done = progress.groups_done as f64 / progress.groups as f64;
        self.observer.progress(Status { share_done, cycles: progress.cycles, ..self.status })
    }
}
