//! Source text, and the places in it that tokens and diagnostics point to.

use serde::{Deserialize, Serialize};

/// The text of one file of OpenCL C.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// What messages call the file. If it is a path, `#include` looks in its folder.
    pub name: String,
    /// The contents.
    pub text: String,
}

impl Source {
    /// A source from text.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        Source { name: name.into(), text: text.into() }
    }

    /// A source from the bytes of a file: UTF-8 unless a byte-order mark says otherwise.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Source {
        Source::new(name, encoding_rs::UTF_8.decode(bytes).0)
    }
}
