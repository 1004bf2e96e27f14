//! A kernel's code beside the source lines that it came from.

use std::fmt::Write;

use sim_isa::{Kernel, Program};

use crate::subject::Sources;
use crate::text::clipped;

/// A kernel's assembly, with each source line as a comment above its instructions.
pub(crate) fn interleaved(program: &Program, kernel: &Kernel) -> String {
    let sources = Sources::new(program);
    let (mut text, mut previous, mut previous_index) = (String::new(), None, None);
    for line in kernel.listing() {
        let (file, number) = (line.position.file, line.position.line);
        let starts_bundle = previous_index.replace(line.index) != Some(line.index);
        if number > 0 && starts_bundle && previous.replace((file, number)) != Some((file, number)) {
            let name = if file == kernel.position.file { "" } else { sources.file_name(file) };
            let source = clipped(sources.text(file, number).trim(), 90);
            let _ = writeln!(
                text,
                "; {}{number}: {source}",
                clipped(name, 60) + if name.is_empty() { "" } else { ":" }
            );
        }
        let _ = writeln!(text, "    {}", line.text);
    }
    text
}
