//! Chooses each global access's way to memory, as AMD's compiler did (AMD's OpenCL guide, 3.1.1).

use std::collections::BTreeSet;

use sim_isa::{ArgumentKind, Kernel, Path, Qualifiers, Resource};

use crate::ir::{Access, Function, Operation, Space};

pub struct Paths {
    /// The buffers that the kernel writes; `None` stands for an unknown one.
    written: BTreeSet<Option<Resource>>,
    /// Those with atomics, or with stores of less than a word.
    complete: BTreeSet<Option<Resource>>,
    qualifiers: Vec<Qualifiers>,
    pub writes_device_memory: bool,
}

impl Paths {
    pub fn of(function: &Function, kernel: &Kernel) -> Self {
        let (mut written, mut complete) = (BTreeSet::new(), BTreeSet::new());
        let mut writes_image = false;
        for instruction in function.blocks.indices().flat_map(|block| function.body(block)) {
            let (access, is_complete) = match instruction.operation {
                Operation::Store(access) => (access, access.width.bytes() < 4),
                Operation::Atomic(_, access) => (access, true),
                operation => {
                    writes_image |= matches!(operation, Operation::WriteImage { .. });
                    continue;
                }
            };
            if access.space == Space::Global {
                written.insert(access.resource);
                complete.extend(is_complete.then_some(access.resource));
            }
        }
        let qualifiers = kernel.arguments.iter().map(|argument| match argument.kind {
            ArgumentKind::Pointer { qualifiers, .. } => qualifiers,
            _ => Qualifiers::default(),
        });
        let writes_device_memory = writes_image || !written.is_empty();
        Self { written, complete, qualifiers: qualifiers.collect(), writes_device_memory }
    }

    pub fn path(&self, access: &Access, writes: bool) -> Path {
        let qualifiers = self.qualifiers(access.resource);
        let read_only = qualifiers.is_const
            && qualifiers.is_restrict
            && !access.volatile
            && !may_include(&self.written, access.resource);
        if !writes && (access.space == Space::Constant || read_only) {
            Path::Cached
        } else if may_include(&self.complete, access.resource)
            || self.is_shared(access.resource) && self.complete.iter().any(|&it| self.is_shared(it))
        {
            Path::Complete
        } else {
            Path::Fast
        }
    }

    /// Whether no access through another resource can touch what this one does.
    pub fn is_exclusive(&self, access: &Access) -> bool {
        match access.resource {
            Some(Resource::Argument(_)) if access.space == Space::Global => {
                self.qualifiers(access.resource).is_restrict
            }
            resource => resource.is_some(),
        }
    }

    /// Whether it may be one of the arguments without `restrict`. Those may be the same buffer, so
    /// they all take the same path.
    fn is_shared(&self, resource: Option<Resource>) -> bool {
        matches!(resource, None | Some(Resource::Argument(_)))
            && !self.qualifiers(resource).is_restrict
    }

    fn qualifiers(&self, resource: Option<Resource>) -> Qualifiers {
        match resource {
            Some(Resource::Argument(index)) => self.qualifiers[usize::from(index)],
            _ => Qualifiers::default(),
        }
    }
}

/// Whether a buffer may be among some, given that an unknown one may be any argument.
fn may_include(set: &BTreeSet<Option<Resource>>, resource: Option<Resource>) -> bool {
    match resource {
        None => set.iter().any(|&other| other != Some(Resource::Printf)),
        Some(_) => set.contains(&resource) || set.contains(&None),
    }
}
