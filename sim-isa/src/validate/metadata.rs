//! The rules of a target, and of what a kernel says about itself.

use super::{Check, Checker, require};
use crate::{
    AddressSpace, ArgumentKind, DataType, PrintfArgument, Resource, Target, WINDOW_ADDRESS_MASK,
    launch,
};

/// The words of a constant buffer that an operand can name.
const CONSTANT_BUFFER_WORDS: u32 = 1 << 16;

pub(super) fn check_target(target: &Target) -> Check {
    require!(matches!(target.wavefront_size, 16 | 32 | 64), "a wavefront has 16, 32 or 64 lanes");
    require!(matches!(target.slots, 1..=5), "a bundle has 1 to 5 slots");
    require!(target.allocatable_gprs > 0, "the target has no registers");
    require!(target.max_work_group_size > 0, "the target's work-groups are empty");
    require!(target.lds_bytes <= WINDOW_ADDRESS_MASK, "the target's LDS is too large to address");
    Ok(())
}

impl Checker<'_> {
    pub(super) fn check_metadata(&self) -> Check {
        let kernel = self.kernel;
        require!(!kernel.name.is_empty(), "a kernel needs a name");
        require!(kernel.dimensions <= 3, "a kernel has at most 3 dimensions");
        let sizes = kernel.required_group_size.unwrap_or([1; 3]);
        require!(!sizes.contains(&0), "a required group size cannot be 0");
        self.check_position(kernel.position)?;
        self.check_storage()?;
        self.check_arguments()?;
        self.check_constants()?;
        for argument in kernel.printf_formats.iter().flat_map(|format| &format.arguments) {
            if let PrintfArgument::Value { count, .. } = argument {
                require!(matches!(count, 1..=4 | 8 | 16), "no vector has {count} components");
            }
        }
        Ok(())
    }

    fn check_storage(&self) -> Check {
        let kernel = self.kernel;
        let (gprs, scratch) = (self.target.gpr_budget(1), Target::MAX_SCRATCH_BYTES);
        require!(kernel.gprs <= gprs, "a kernel has at most {gprs} registers");
        require!(kernel.scratch_bytes <= scratch, "scratch has at most {scratch} bytes");
        require!(
            kernel.spill_bytes <= kernel.scratch_bytes,
            "the spills exceed the scratch memory"
        );
        require!(kernel.lds_bytes <= WINDOW_ADDRESS_MASK, "its LDS is too large to address");
        for variable in &kernel.local_variables {
            let inside = variable.offset.saturating_add(variable.bytes) <= kernel.lds_bytes;
            require!(inside, "local variable `{}` is outside the kernel's LDS", variable.name);
        }
        Ok(())
    }

    fn check_arguments(&self) -> Check {
        let mut arguments: Vec<_> = self.kernel.arguments.iter().collect();
        require!(arguments.len() <= u16::MAX.into(), "the kernel has too many arguments");
        arguments.sort_by_key(|argument| (argument.word, argument.kind.words()));
        let mut free = u32::from(launch::FIRST_ARGUMENT);
        for argument in arguments {
            let (name, word) = (&argument.name, u32::from(argument.word));
            require!(word >= free, "argument `{name}` overlaps another launch constant");
            free = word + argument.kind.words();
            require!(free <= CONSTANT_BUFFER_WORDS, "argument `{name}` ends beyond the constants");
            if let ArgumentKind::Value(data) | ArgumentKind::Pointer { element: data, .. } =
                &argument.kind
            {
                check_layout(data).map_err(|fault| format!("argument `{name}`: {fault}"))?;
            }
        }
        Ok(())
    }

    fn check_constants(&self) -> Check {
        let (data, buffers) = (&self.kernel.constant_data, &self.kernel.constant_buffers);
        for &offset in &data.relocations {
            let inside = u64::from(offset) + 4 <= data.bytes.len() as u64;
            require!(inside, "the relocation at {offset} is outside the constant data");
        }
        require!(buffers.len() <= u8::MAX.into(), "the kernel has too many constant buffers");
        require!(!buffers.contains(&Resource::Printf), "the printf buffer is not constant");
        buffers.iter().try_for_each(|&resource| self.check_resource(resource))
    }

    pub(super) fn argument_kind(&self, index: u16) -> Result<&ArgumentKind, String> {
        let argument = self.kernel.arguments.get(usize::from(index));
        argument.map(|it| &it.kind).ok_or_else(|| format!("the kernel has no argument {index}"))
    }

    pub(super) fn check_resource(&self, resource: Resource) -> Check {
        match resource {
            Resource::Argument(index) => {
                let is_buffer = matches!(
                    self.argument_kind(index)?,
                    ArgumentKind::Pointer { space, .. } if *space != AddressSpace::Local
                );
                require!(is_buffer, "argument {index} is not a buffer");
            }
            Resource::Printf => {
                let prints = !self.kernel.printf_formats.is_empty();
                require!(prints, "a kernel without printf formats has no printf buffer");
            }
            Resource::ConstantData => {}
        }
        Ok(())
    }
}

fn check_layout(data: &DataType) -> Check {
    let aligned = data.alignment.is_power_of_two() || (data.bytes, data.alignment) == (0, 0);
    require!(aligned, "its alignment is not a power of two");
    require!(data.runs.len() <= DataType::MAX_RUNS, "its type lists too many runs of scalars");
    let mut end = 0;
    for run in &data.runs {
        require!(u64::from(run.offset) >= end, "its scalars overlap or are out of order");
        end = u64::from(run.offset) + u64::from(run.count) * u64::from(run.scalar.bytes());
    }
    require!(end <= data.bytes.into(), "its scalars end beyond its size");
    Ok(())
}
