//! The directives that describe a kernel. Those that would state a default are left out.

use std::fmt::{self, Formatter};

use crate::assembly::names::{
    DEFAULT_DIMENSIONS, Named, QUALIFIERS, builtin_type, default_word, is_identifier, vector_name,
};
use crate::{Argument, ArgumentKind, DataType, Kernel, PrintfArgument, Resource, ScalarRun};

const DATA_BYTES_PER_LINE: usize = 16;

pub(super) fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.escape_ascii())
}

pub(super) fn name(name: &str) -> String {
    if is_identifier(name) { name.to_owned() } else { quoted(name.as_bytes()) }
}

/// An argument by name, or by index if its name would not find it.
pub(super) fn argument_reference(kernel: &Kernel, index: usize) -> String {
    let is_first = |name| kernel.arguments[..index].iter().all(|earlier| &earlier.name != name);
    match kernel.arguments.get(index) {
        Some(Argument { name, .. }) if is_identifier(name) && is_first(name) => format!("${name}"),
        _ => format!("${index}"),
    }
}

pub(super) fn resource(kernel: &Kernel, resource: Resource) -> String {
    match resource {
        Resource::Argument(index) => argument_reference(kernel, index.into()),
        Resource::ConstantData => "constant_data".into(),
        Resource::Printf => "printf".into(),
    }
}

pub(super) fn write(kernel: &Kernel, out: &mut Formatter<'_>) -> fmt::Result {
    for index in 0..kernel.arguments.len() {
        write_argument(kernel, index, out)?;
    }
    writeln!(out, ".gprs {}", kernel.gprs)?;
    for (directive, value, default) in [
        ("dimensions", kernel.dimensions, DEFAULT_DIMENSIONS),
        ("lds_bytes", kernel.lds_bytes, 0),
        ("scratch_bytes", kernel.scratch_bytes, 0),
        ("spill_bytes", kernel.spill_bytes, 0),
    ] {
        if value != default {
            writeln!(out, ".{directive} {value}")?;
        }
    }
    for variable in &kernel.local_variables {
        writeln!(out, ".local {}, {}, {}", name(&variable.name), variable.offset, variable.bytes)?;
    }
    if let Some([x, y, z]) = kernel.required_group_size {
        writeln!(out, ".required_group_size {x}, {y}, {z}")?;
    }
    if !kernel.attributes.is_empty() {
        writeln!(out, ".attributes {}", quoted(kernel.attributes.as_bytes()))?;
    }
    write_constants(kernel, out)
}

fn write_constants(kernel: &Kernel, out: &mut Formatter<'_>) -> fmt::Result {
    for line in kernel.constant_data.bytes.chunks(DATA_BYTES_PER_LINE) {
        let (words, rest) = line.as_chunks();
        let words = words.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word)));
        let items: Vec<_> = words.chain((!rest.is_empty()).then(|| quoted(rest))).collect();
        writeln!(out, ".data {}", items.join(", "))?;
    }
    for offset in &kernel.constant_data.relocations {
        writeln!(out, ".relocation {offset}")?;
    }
    for &buffer in &kernel.constant_buffers {
        writeln!(out, ".constant_buffer {}", resource(kernel, buffer))?;
    }
    for call in &kernel.printf_formats {
        write!(out, ".printf {}", quoted(&call.format))?;
        call.arguments.iter().try_for_each(|argument| match *argument {
            PrintfArgument::Value { scalar, count } => {
                write!(out, ", {}", vector_name(scalar, count.into()))
            }
            PrintfArgument::Text => write!(out, ", text"),
        })?;
        writeln!(out)?;
    }
    Ok(())
}

fn write_argument(kernel: &Kernel, index: usize, out: &mut Formatter<'_>) -> fmt::Result {
    let argument = &kernel.arguments[index];
    write!(out, ".argument ")?;
    let written_type = match &argument.kind {
        ArgumentKind::Value(data) => layout(data),
        ArgumentKind::Pointer { space, element, qualifiers } => {
            write!(out, "{} ", space.name())?;
            let mut qualifiers = *qualifiers;
            let mut present = QUALIFIERS.iter().filter(|(_, field)| *field(&mut qualifiers));
            present.try_for_each(|(qualifier, _)| write!(out, "{qualifier} "))?;
            layout(element) + "*"
        }
        ArgumentKind::Image { shape, access } => {
            write!(out, "{} ", access.name())?;
            shape.name().into()
        }
        ArgumentKind::Sampler => "sampler_t".into(),
    };
    write!(out, "{written_type} {}", name(&argument.name))?;
    if u32::from(argument.word) != default_word(kernel, index) {
        write!(out, " word={}", argument.word)?;
    }
    if argument.type_name != written_type {
        write!(out, " type_name={}", quoted(argument.type_name.as_bytes()))?;
    }
    writeln!(out)
}

fn layout(data: &DataType) -> String {
    let run_name = |run: &ScalarRun| vector_name(run.scalar, run.count);
    let plain = data.runs.first().map_or("void".into(), run_name);
    if builtin_type(&plain).as_ref() == Some(data) {
        return plain;
    }
    let runs = data.runs.iter().map(|run| format!(", {} at {}", run_name(run), run.offset));
    format!("{{bytes={} alignment={}{}}}", data.bytes, data.alignment, String::from_iter(runs))
}
