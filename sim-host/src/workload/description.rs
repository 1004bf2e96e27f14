//! What a workload file says, before any value in it is worked out.

use indexmap::IndexMap;

use super::table::Assignment;
use super::written::Written;

/// The contents of a workload file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    pub about: String,
    pub parameters: IndexMap<String, Assignment>,
    pub programs: Vec<ProgramEntry>,
    /// Buffers and images.
    pub memories: IndexMap<String, MemoryEntry>,
    /// Every launch that `commands` mentions.
    pub launches: Vec<LaunchEntry>,
    pub commands: Vec<CommandEntry>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ProgramEntry {
    pub name: String,
    pub source: Option<Written>,
    pub options: Vec<Written>,
    pub defines: IndexMap<String, Assignment>,
}

/// A buffer or an image.
#[derive(Clone, Debug, Default)]
pub(crate) struct MemoryEntry {
    /// Its name, if the file declares it.
    pub declared: Option<Written>,
    pub is_image: bool,
    pub type_name: Option<Written>,
    pub channels: Option<Written>,
    pub size: Option<Written>,
    pub data: Option<Written>,
    pub save: Option<Written>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LaunchEntry {
    /// `None` for the first kernel of the program.
    pub kernel: Option<Written>,
    pub program: Option<Written>,
    pub global: Option<Written>,
    pub local: Option<Written>,
    pub offset: Option<Written>,
    pub arguments: IndexMap<String, Assignment>,
}

#[derive(Clone, Debug)]
pub(crate) struct CommandEntry {
    pub action: Action,
    pub repeat: Option<Written>,
    /// The name of the loop variable.
    pub index: Option<Written>,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// An index into [`Description::launches`].
    Launch(usize),
    Copy {
        from: Part,
        to: Part,
    },
    Fill {
        to: Part,
        value: Option<Written>,
    },
    Write {
        to: Part,
        data: Written,
    },
    Read {
        from: Part,
    },
    Swap([Written; 2]),
    Group(Vec<CommandEntry>),
}

/// Some bytes of a buffer: by default all, from the offset on.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub memory: Written,
    pub offset: Option<Written>,
    pub bytes: Option<Written>,
}

impl Description {
    /// Makes `launch` the only command.
    pub fn launch_only(&mut self, launch: LaunchEntry) {
        self.launches = vec![launch];
        self.commands = vec![CommandEntry { action: Action::Launch(0), repeat: None, index: None }];
    }
}
