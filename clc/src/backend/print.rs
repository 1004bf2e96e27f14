//! Prints the back end's code between passes, for those who work on it.

use std::fmt::{Display, Formatter, Result};

use sim_isa::Operation;

use super::code::{Action, Code, Input, Op, Source};

impl Display for Code {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for (id, block) in self.blocks.iter_enumerated() {
            writeln!(out, "{id}{:?}:", block.parameters)?;
            block.ops.iter().try_for_each(|op| writeln!(out, "    {op}"))?;
            for (arm, arguments) in block.arguments.iter().enumerate().filter(|it| !it.1.is_empty())
            {
                write!(out, "    edge {arm} passes")?;
                arguments.iter().try_for_each(|&input| write!(out, " {}", Source::from(input)))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        self.writes().try_for_each(|variable| write!(out, "{variable:?} "))?;
        match self.action {
            Action::Alu(Operation::Alu(op)) => write!(out, "= {}", op.mnemonic())?,
            action => write!(out, "{action:?}")?,
        }
        self.sources.iter().try_for_each(|source| write!(out, " {source}"))
    }
}

impl Display for Source {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let (sign, bar) =
            (if self.negate { "-" } else { "" }, if self.absolute { "|" } else { "" });
        match self.input {
            Input::Variable(variable) => write!(out, "{sign}{bar}{variable:?}{bar}"),
            Input::Literal(bits) => write!(out, "{sign}{bar}{bits:#x}{bar}"),
            Input::Constant { buffer, word } => write!(out, "{sign}{bar}c{buffer}[{word}]{bar}"),
        }
    }
}
