//! The two things that a driver says for itself: its kernels' `printf`, and warnings that an error
//! code cannot carry.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A faulty call in a loop must not drown the program's own messages.
const MAX_WARNINGS: usize = 20;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Writes through C's `stdout`, to keep the text in order with what the program has printed.
pub fn print(text: &[u8]) {
    // SAFETY: `stdout` is the C library's own stream, which locks itself.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

pub fn warn(message: impl Display) {
    static WARNINGS: AtomicUsize = AtomicUsize::new(0);
    let text = match WARNINGS.fetch_add(1, Ordering::Relaxed) {
        ..MAX_WARNINGS => format!("clsim: {message}\n"),
        MAX_WARNINGS => "clsim: further warnings are not shown\n".to_owned(),
        _ => return,
    };
    // A closed stderr is no reason to fail the call.
    let _ = std::io::stderr().write_all(text.as_bytes());
}
