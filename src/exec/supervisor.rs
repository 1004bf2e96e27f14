//! Runs the host program, and waits for it and for every process that it starts.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::terminal;

/// How the program ended.
pub struct Ending {
    pub status: ExitStatus,
    /// Whether it was killed, or the user gave up on processes that it left running.
    pub is_cut_short: bool,
}

/// Outlives the signals that end the program, so that what has run can still be reported.
pub fn run(command: &mut Command) -> io::Result<Ending> {
    let mut signals = SignalsInfo::<WithRawSiginfo>::new([SIGCHLD, SIGTERM])?;
    // Orphans then become children of this process, which can wait for them.
    process::set_child_subreaper(Some(process::getpid()))?;
    let program = Pid::from_child(&command.spawn()?);
    // Only now, so that the program goes on ignoring those that `nohup` or a shell has set aside.
    [SIGHUP, SIGINT, SIGQUIT].into_iter().try_for_each(|signal| signals.add_signal(signal))?;

    let (mut status, mut is_interrupted, mut has_explained) = (None, false, false);
    loop {
        let has_children = reap(program, &mut status)?;
        if let Some(status) = status {
            if !has_children || is_interrupted {
                let is_cut_short = has_children || status.signal().is_some();
                return Ok(Ending { status, is_cut_short });
            }
            if !std::mem::replace(&mut has_explained, true) {
                terminal::tell("clsim: waiting for processes that the program left; Ctrl-C stops");
            }
        }
        for signal in signals.wait().filter(|signal| signal.si_signo != SIGCHLD) {
            is_interrupted = true;
            // The terminal's signals, which come from the kernel, have reached the program too.
            let is_from_a_process = signal.si_code <= 0;
            if let Some(signal) = Signal::from_named_raw(signal.si_signo)
                && is_from_a_process
                && status.is_none()
            {
                process::kill_process(program, signal)?;
            }
        }
    }
}

/// Collects the children that have ended, and tells whether any are left.
fn reap(program: Pid, status: &mut Option<ExitStatus>) -> io::Result<bool> {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some((child, ended))) if child == program => {
                status.get_or_insert(ExitStatus::from_raw(ended.as_raw()));
            }
            Ok(Some(_)) => {}
            Ok(None) => return Ok(true),
            Err(Errno::CHILD) => return Ok(false),
            Err(error) => return Err(error.into()),
        }
    }
}
