//! Unrolls a workload's commands into a [`Draft`], under one [`Guess`].

use sim_isa::Program;
use sim_isa::diagnostic::Diagnostic;

use super::bind::BoundLaunch;
use super::draft::{Draft, Guess, Memory, Span, Step};
use super::launch::Resolver;
use super::layout::spelling;
use super::scope::{Locals, Scope, show, volume};
use crate::data::Number;
use crate::record::Assumption;
use crate::workload::{Action, CommandEntry, Description, Part, Written};

/// The most commands in a workload, after repeating.
const MAX_COMMANDS: usize = 1_000_000;

/// A workload whose kernels are compiled and whose arguments are bound.
#[derive(Clone, Copy)]
pub(super) struct Bound<'a> {
    pub description: &'a Description,
    pub programs: &'a [Program],
    pub launches: &'a [BoundLaunch],
}

struct Expander<'a> {
    bound: Bound<'a>,
    scope: &'a Scope<'a>,
    guess: &'a Guess,
    draft: Draft,
    locals: Locals,
    has_run: Vec<bool>,
    commands: usize,
}

pub(super) fn expand<'a>(
    bound: Bound<'a>,
    scope: &'a Scope<'a>,
    guess: &'a Guess,
) -> Result<Draft, Diagnostic> {
    let description = bound.description;
    let mut draft = Draft { names: (0..description.memories.len()).collect(), ..Draft::default() };
    for (index, (name, layout)) in description.memories.keys().zip(&scope.layouts).enumerate() {
        let contents = scope.contents(index)?;
        draft.memories.push(Memory {
            name: name.clone(),
            layout: layout.clone(),
            size: contents.size,
            data: contents.data,
            sized_for: None,
            assumed_data: None,
            is_read: false,
            is_written: false,
        });
    }
    draft.more_local_bytes = guess.more_local_bytes.clone();
    draft.assumptions.extend(assumed_kernel(bound));
    let has_run = vec![false; bound.launches.len()];
    let mut expander =
        Expander { bound, scope, guess, draft, locals: Locals::default(), has_run, commands: 0 };
    expander.commands(&description.commands)?;
    let mut draft = expander.draft;
    let assumed = draft.memories.iter().zip(description.memories.values());
    let assumed = assumed.filter_map(|(memory, entry)| assumed_memory(memory, entry.data.as_ref()));
    draft.assumptions.extend(assumed);
    add_transfers(&mut draft, description);
    Ok(draft)
}

fn assumed_kernel(bound: Bound) -> Option<Assumption> {
    bound.description.launches.first().filter(|launch| launch.kernel.is_none())?;
    let mut names = bound.programs.iter().flat_map(|program| &program.kernels).map(|it| &it.name);
    let (first, second) = (names.next()?, names.next()?);
    let value = format!("{first}, the first of {}", names.count() + 2);
    Some(Assumption { subject: "kernel".to_owned(), value, flag: format!("--kernel {second}") })
}

fn assumed_memory(memory: &Memory, given_data: Option<&Written>) -> Option<Assumption> {
    let size = memory.size.filter(|_| memory.sized_for.is_some())?;
    let data = memory.assumed_data.as_deref().or(given_data.map(|it| &*it.text)).unwrap_or("zeros");
    let element = match memory.layout.image {
        Some(format) => format!("{} {}", spelling(format.order), spelling(format.data)),
        None => memory.layout.element.name.clone(),
    };
    let sides = match size {
        [count, 1, 1] => format!("size={count}"),
        [width, height, 1] => format!("width={width},height={height}"),
        [width, height, depth] => format!("width={width},height={height},depth={depth}"),
    };
    let (name, joint) = (&memory.name, if data.contains(':') { ',' } else { ':' });
    Some(Assumption {
        subject: name.clone(),
        value: format!("{} {element}, {}", show(size, " × "), data.replace(':', " ")),
        flag: format!("--arg {name}={data}{joint}{sides}"),
    })
}

/// Sends the data before the workload's commands, and reads the results after them.
fn add_transfers(draft: &mut Draft, description: &Description) {
    let has_size = |memory: &usize| draft.memories[*memory].size.is_some();
    let writes = (0..draft.memories.len()).filter(has_size).filter_map(|memory| {
        Some(Step::Write { to: draft.whole(memory), data: draft.memories[memory].data.clone()? })
    });
    let writes: Vec<_> = writes.collect();
    let marks_results = description.memories.values().any(|entry| entry.save.is_some());
    let is_result = |name: &usize| match marks_results {
        true => description.memories[*name].save.is_some(),
        false => draft.memories[draft.names[*name]].is_written,
    };
    let results =
        (0..draft.names.len()).filter(is_result).filter(|&name| has_size(&draft.names[name]));
    draft.results = results.collect();
    draft.steps.splice(..0, writes);
    for index in 0..draft.results.len() {
        let from = draft.whole(draft.names[draft.results[index]]);
        draft.steps.push(Step::Read { from });
    }
}

impl Expander<'_> {
    fn commands(&mut self, commands: &[CommandEntry]) -> Result<(), Diagnostic> {
        for command in commands {
            let Some(repeat) = &command.repeat else {
                self.commands += 1;
                self.act(&command.action)?;
                continue;
            };
            let count = self.scope.count(repeat, 0, &self.locals)?;
            for index in 0..count {
                if self.commands + (count - index) > MAX_COMMANDS {
                    return Err(
                        repeat.error(format!("the workload has more than {MAX_COMMANDS} commands"))
                    );
                }
                let (depth, before) = (self.locals.indices.len(), self.commands);
                self.locals
                    .indices
                    .extend(command.index.iter().map(|name| (name.text.clone(), index)));
                self.act(&command.action)?;
                self.locals.indices.truncate(depth);
                self.commands = self.commands.max(before + 1);
            }
        }
        Ok(())
    }

    fn act(&mut self, action: &Action) -> Result<(), Diagnostic> {
        let step = match action {
            Action::Group(commands) => return self.commands(commands),
            Action::Swap([first, second]) => return self.swap(first, second),
            Action::Launch(index) => self.launch(*index)?,
            Action::Read { from } => Step::Read { from: self.span(from, None)? },
            Action::Copy { from, to } => {
                let from = self.span(from, None)?;
                let to = self.span(to, Some(from.bytes))?;
                self.draft.memories[from.memory].is_read = true;
                self.draft.memories[to.memory].is_written = true;
                Step::Copy { from, to }
            }
            Action::Fill { to, value } => self.fill(to, value.as_ref())?,
            Action::Write { to, data } => self.write(to, data)?,
        };
        self.draft.steps.push(step);
        Ok(())
    }

    fn launch(&mut self, index: usize) -> Result<Step, Diagnostic> {
        let Bound { description, programs, launches } = self.bound;
        let resolver = Resolver {
            description,
            scope: self.scope,
            target: &programs[launches[index].program].target,
            guess: self.guess,
            draft: &mut self.draft,
            index,
            entry: &description.launches[index],
            bound: &launches[index],
            kernel: launches[index].code(programs),
            locals: self.locals.clone(),
            is_first: !std::mem::replace(&mut self.has_run[index], true),
        };
        resolver.resolve().map(Step::Launch)
    }

    fn name(&self, name: &Written) -> Result<usize, Diagnostic> {
        let memories = &self.bound.description.memories;
        let unknown = || name.unknown("buffer", memories.keys().map(String::as_str));
        memories.get_index_of(&*name.text).ok_or_else(unknown)
    }

    fn swap(&mut self, first: &Written, second: &Written) -> Result<(), Diagnostic> {
        let names = [self.name(first)?, self.name(second)?];
        let [a, b] = names.map(|name| &self.draft.memories[name].layout);
        if a.image != b.image || a.element.bytes != b.element.bytes {
            return Err(second
                .error(format!("`{}` and `{}` have different types", first.text, second.text)));
        }
        self.draft.names.swap(names[0], names[1]);
        Ok(())
    }

    /// The bytes that `part` means: as many as it says, or else `bytes`, or else the rest.
    fn span(&self, part: &Part, bytes: Option<usize>) -> Result<Span, Diagnostic> {
        let memory = self.draft.names[self.name(&part.memory)?];
        let known = &self.draft.memories[memory];
        if known.size.is_none() || known.sized_for.is_some() {
            return Err(part.memory.error("this command needs the buffer to have a `size`"));
        }
        let count = |value: &Option<_>, least| {
            value.as_ref().map(|value| self.scope.count(value, least, &self.locals)).transpose()
        };
        let (offset, whole) = (count(&part.offset, 0)?.unwrap_or(0), known.bytes());
        let bytes = count(&part.bytes, 1)?.or(bytes).unwrap_or(whole.saturating_sub(offset).max(1));
        if offset.saturating_add(bytes) > whole {
            let message =
                format!("{bytes} bytes from offset {offset} do not fit its {whole} bytes");
            return Err(part.memory.error(message));
        }
        Ok(Span { memory, offset, bytes })
    }

    /// A span of whole elements.
    fn elements(&self, part: &Part, bytes: Option<usize>) -> Result<Span, Diagnostic> {
        let span = self.span(part, bytes)?;
        let each = self.draft.memories[span.memory].layout.element.bytes;
        if span.offset.is_multiple_of(each) && span.bytes.is_multiple_of(each) {
            return Ok(span);
        }
        Err(part
            .memory
            .error(format!("the offset and the bytes must be whole elements of {each} bytes")))
    }

    fn fill(&self, to: &Part, value: Option<&Written>) -> Result<Step, Diagnostic> {
        let span = self.elements(to, None)?;
        let element = &self.draft.memories[span.memory].layout.element;
        let pattern = match value {
            Some(value) => element
                .value(&self.scope.numbers(value, &self.locals)?)
                .map_err(|it| value.blame(it))?,
            None => element.value(&[Number::Integer(0)])?,
        };
        Ok(Step::Fill { to: span, pattern })
    }

    fn write(&self, to: &Part, data: &Written) -> Result<Step, Diagnostic> {
        let element = &self.draft.memories[self.name(&to.memory)?].layout.element;
        let contents = self.scope.data(data, &to.memory.text, Some(element), &self.locals)?;
        let own_bytes = contents.size.map(|size| volume(size).saturating_mul(element.bytes));
        let span = self.elements(to, own_bytes)?;
        match contents.data {
            Some(data) if own_bytes.is_none_or(|own| own == span.bytes) => {
                Ok(Step::Write { to: span, data })
            }
            _ => Err(data.error(format!("the data does not have {} bytes", span.bytes))),
        }
    }
}
