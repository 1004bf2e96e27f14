//! Writes a plan's assumptions as a workload file, for `clsim init`.

use std::fmt::{self, Write};

use sim_isa::Kernel;

use super::draft::{Draft, LaunchStep, Memory, widened};
use super::layout::spelling;
use super::scope::{show, volume};
use crate::workload::FORMAT_VERSION;

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// A name as a TOML key.
fn key(name: &str) -> String {
    let is_bare = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// A workload of the one launch in `draft`. Its sizes follow the global size where they can.
pub(super) fn write(
    text: &mut String,
    draft: &Draft,
    kernel: &Kernel,
    source: &str,
    options: &str,
) -> fmt::Result {
    let Some(launch) = draft.launches().next() else { return Ok(()) };
    writeln!(text, "# `clsim run` reads this file with the kernel beside it. Flags override it.")?;
    writeln!(
        text,
        "# Sizes and arguments are numbers or expressions. What is deleted is assumed."
    )?;
    writeln!(text, "format_version = {FORMAT_VERSION}\n")?;
    writeln!(text, "[program]\nsource = {}\noptions = {}\n", quoted(source), quoted(options))?;
    if !draft.memories.is_empty() {
        writeln!(
            text,
            "# `size` counts elements. `save` names a result's file in the --out folder."
        )?;
        writeln!(text, "# `data` is zeros, constant:value=1, ramp, random, random:min=0,max=9,")?;
        writeln!(text, "# test_card, a list of numbers, or a .npy, .png, .bmp or .raw file.")?;
    }
    for memory in &draft.memories {
        write_memory(text, memory, launch)?;
    }
    let sides = |size: [u32; 3]| format!("{:?}", &size[..launch.range.dimensions as usize]);
    writeln!(text, "[[commands]]\nlaunch = {}", quoted(&kernel.name))?;
    writeln!(
        text,
        "global = {}\nlocal = {}",
        sides(launch.range.global),
        sides(launch.range.local)
    )?;
    if !draft.guessed.is_empty() {
        writeln!(text, "\n[commands.args]")?;
    }
    for argument in &kernel.arguments {
        let Some(value) = draft.guessed.get(&argument.name) else { continue };
        let value = if value.parse::<f64>().is_ok() { value.clone() } else { quoted(value) };
        writeln!(text, "{} = {value} # {}", key(&argument.name), argument.type_name)?;
    }
    Ok(())
}

fn write_memory(text: &mut String, memory: &Memory, launch: &LaunchStep) -> fmt::Result {
    let (name, element) = (&memory.name, &memory.layout.element.name);
    match memory.layout.image {
        Some(format) => {
            writeln!(
                text,
                "[images.{}]\nchannels = {}",
                key(name),
                quoted(&spelling(format.order))
            )?;
            writeln!(text, "type = {}", quoted(&spelling(format.data)))?;
        }
        None => writeln!(text, "[buffers.{}] # {element}", key(name))?,
    }
    let (global, local) = (widened(launch.range.global), widened(launch.range.local));
    let size = match memory.size.unwrap_or([1; 3]) {
        [1, 1, 1] => "1".to_owned(),
        size if size == global && size[2] > 1 => {
            r#"["global.width", "global.height", "global.depth"]"#.into()
        }
        size if size == global && size[1] > 1 => r#"["global.width", "global.height"]"#.into(),
        size if size == global => quoted("global.size"),
        size if volume(size) * volume(local) == volume(global) && !memory.is_read => {
            quoted("global.size / local.size")
        }
        [count, 1, 1] if count.is_multiple_of(volume(global)) && count / volume(global) <= 16 => {
            quoted(&format!("{} * global.size", count / volume(global)))
        }
        [count, 1, 1] => count.to_string(),
        size => format!("[{}]", show(size, ", ")),
    };
    writeln!(text, "size = {size}")?;
    if let Some(data) = memory.assumed_data.as_ref().filter(|_| memory.data.is_some()) {
        writeln!(text, "data = {}", quoted(data))?;
    }
    if memory.is_written {
        let extension = if memory.layout.image.is_some() { "png" } else { "npy" };
        writeln!(text, "save = {}", quoted(&format!("{name}.{extension}")))?;
    }
    writeln!(text)
}
