//! The disassembler. It shows any program, valid or not, so that a compiler can be debugged with it.

mod code;
mod metadata;

use std::fmt::{self, Display, Formatter};

pub use self::code::ListingLine;
use self::metadata::quoted;
use super::names::{TARGET_FEATURES, TARGET_NUMBERS};
use crate::{Kernel, Position, Program, Target};

/// The column at which positions start.
const POSITION_COLUMN: usize = 63;

impl Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_target(self.target, out)?;
        for kernel in &self.kernels {
            write!(out, "\n{kernel}")?;
        }
        if self.files.is_empty() {
            writeln!(out, "\n.no_source")?;
        }
        for file in &self.files {
            writeln!(out, "\n.file {}", quoted(file.name.as_bytes()))?;
            for line in file.text.split_inclusive('\n') {
                writeln!(out, ".text {}", quoted(line.as_bytes()))?;
            }
        }
        Ok(())
    }
}

impl Display for Kernel {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "{}",
            placed(&format!(".kernel {}", metadata::name(&self.name)), self.position)
        )?;
        metadata::write(self, out)?;
        for ListingLine { index, text, position } in self.listing() {
            let line = placed(&text, position);
            match index.item {
                Some(_) => writeln!(out, "{line}")?,
                None => writeln!(out, "{line:0$} ; {1}", POSITION_COLUMN + 10, index.instruction)?,
            }
        }
        Ok(())
    }
}

fn write_target(mut target: Target, out: &mut Formatter<'_>) -> fmt::Result {
    write!(out, ".target")?;
    for (name, field) in TARGET_NUMBERS {
        write!(out, " {name}={}", field(&mut target))?;
    }
    write!(out, "\n.target")?;
    for (name, field) in TARGET_FEATURES {
        write!(out, " {name}={}", field(&mut target))?;
    }
    writeln!(out, " opencl_version={}", target.opencl_version)
}

/// `text` followed by its position, if that is known.
fn placed(text: &str, Position { file, line, column }: Position) -> String {
    match (file, line, column) {
        (0, 0, 0) => text.to_owned(),
        (0, ..) => format!("{text:POSITION_COLUMN$} @{line}:{column}"),
        _ => format!("{text:POSITION_COLUMN$} @{file}:{line}:{column}"),
    }
}
