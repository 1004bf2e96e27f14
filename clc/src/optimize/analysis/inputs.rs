//! The [`Facts`] of the values that belong to no block.

use sim_isa::{AddressSpace, ArgumentKind, WINDOW_POINTER_TAG, launch};

use super::facts::Facts;
use crate::ir::{Definition, Function, Input, Value};
use crate::optimize::job::Context;

/// Every buffer starts at a multiple of this. OpenCL 1.2, table 4.3, promises at least 64.
const BUFFER_ALIGNMENT: u32 = 16;

/// What is known of `value` from its definition alone.
pub fn leaf_facts(function: &Function, context: &Context, value: Value) -> Facts {
    let in_window = |alignment| {
        let tag = i64::from(WINDOW_POINTER_TAG);
        Facts::within((tag, tag + tag / 2)).and(Facts::aligned(alignment))
    };
    match function.definition(value) {
        Definition::Constant(bits) => Facts::constant(bits),
        Definition::Input(Input::Launch(word)) => launch_facts(context, word),
        Definition::Input(Input::LocalId(dimension)) => {
            Facts::within((0, i64::from(local_size(context, dimension.into()).max) - 1))
        }
        Definition::Input(Input::Slot(slot)) => in_window(function.slots[slot].alignment),
        Definition::Input(Input::LocalVariable(id)) => {
            in_window(context.module.local_variables[id].extent.alignment)
        }
        Definition::Input(Input::Data(id)) => {
            Facts::aligned(context.module.data[id].alignment.min(BUFFER_ALIGNMENT))
        }
        _ => Facts::UNKNOWN,
    }
}

fn local_size(context: &Context, dimension: usize) -> Facts {
    match context.kernel.required_group_size {
        Some(size) => Facts::constant(size[dimension]),
        None => Facts::within((1, context.target.max_work_group_size.into())),
    }
}

fn launch_facts(context: &Context, word: u16) -> Facts {
    if let Some(dimension @ 0..3) = word.checked_sub(launch::LOCAL_SIZE) {
        return local_size(context, dimension.into());
    }
    match context.argument_at(word).map(|(_, argument)| &argument.kind) {
        Some(ArgumentKind::Pointer {
            space: AddressSpace::Global | AddressSpace::Constant,
            ..
        }) => Facts::aligned(BUFFER_ALIGNMENT),
        _ => Facts::UNKNOWN,
    }
}
