//! Results go to stdout, and everything else to stderr. A closed pipe is no error.

use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use sim_host::Problem;
use sim_isa::diagnostic::Diagnostic;

/// Whether stdout is a terminal that wants colours.
pub fn stdout_has_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Whether stderr is a terminal that wants colours.
pub fn stderr_has_colour() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

/// Lets `write` write results to stdout.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

/// Writes results to stdout.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    print_with(|stdout| stdout.write_all(bytes.as_ref()))
}

/// Writes a line to stderr. If that fails, there is nowhere left to say so.
pub fn tell(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", message.as_ref());
}

/// Writes an error to stderr, with its source line if it has one.
pub fn report_error(error: &anyhow::Error) {
    let colour = stderr_has_colour();
    tell(if let Some(problem) = error.downcast_ref::<Problem>() {
        problem.render(colour)
    } else if let Some(mistake) = error.downcast_ref::<Diagnostic>() {
        mistake.render(colour)
    } else {
        Diagnostic::new(format!("{error:#}")).render(colour)
    });
}
