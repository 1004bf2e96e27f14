//! Kernel objects and their arguments (5.7).

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;
use sim_core::ArgumentValue;
use sim_isa::{AddressSpace, ArgumentKind, ImageAccess};

use super::version::{V1_1, V1_2, query_since};
use crate::core::device::Device;
use crate::core::kernel::{Argument, Kernel};
use crate::core::memory::Memory;
use crate::core::platform::platform;
use crate::core::program::{Origin, Program};
use crate::core::registry::{self, Object};
use crate::core::sampler::Sampler;
use crate::core::status::{Result, ensure};
use crate::ffi::{Created, Handle, Info, Input, Output};

pub fn create(program: Handle<Program>, name: Input<c_char>) -> Result<Created> {
    let program = program.get()?;
    let executables = program.executables()?;
    Ok(Kernel::new(&program, &executables, &name.text().ok_or(CL_INVALID_VALUE)?)?.into())
}

pub fn create_all(
    program: Handle<Program>,
    room: u32,
    kernels: Output<cl_kernel>,
    count: Output<u32>,
) -> Result {
    let program = program.get()?;
    let (executables, names) = (program.executables()?, program.kernel_names()?);
    let made: Vec<_> =
        names.iter().flat_map(|it| Kernel::new(&program, &executables, it)).collect();
    ensure(kernels.is_null() || room as usize >= made.len(), CL_INVALID_VALUE)?;
    kernels.give(&made);
    count.write(made.len() as u32);
    Ok(())
}

pub fn set_argument(
    kernel: Handle<Kernel>,
    index: u32,
    size: usize,
    value: Input<c_void>,
) -> Result {
    let kernel = kernel.get()?;
    let parameter =
        kernel.definition().arguments.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?;
    let argument = match parameter.kind {
        ArgumentKind::Value(ref data) => {
            ensure(size == data.bytes as usize, CL_INVALID_ARG_SIZE)?;
            Argument::Plain(ArgumentValue::Value(value.bytes(size).ok_or(CL_INVALID_ARG_VALUE)?))
        }
        ArgumentKind::Pointer { space: AddressSpace::Local, .. } => {
            ensure(value.is_null(), CL_INVALID_ARG_VALUE)?;
            ensure(size > 0, CL_INVALID_ARG_SIZE)?;
            Argument::Plain(ArgumentValue::Local(size.try_into().unwrap_or(u32::MAX)))
        }
        ArgumentKind::Pointer { .. } => match handle_in(size, &value)? {
            None | Some(0) => Argument::Plain(ArgumentValue::Buffer(None)),
            Some(handle) => memory_argument(&kernel, handle, |memory| {
                ensure(memory.image.is_none(), CL_INVALID_MEM_OBJECT)
            })?,
        },
        ArgumentKind::Image { shape, access } => {
            let handle = handle_in(size, &value)?.ok_or(CL_INVALID_ARG_VALUE)?;
            let forbidden = match access {
                ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
                ImageAccess::WriteOnly => CL_MEM_READ_ONLY,
            };
            memory_argument(&kernel, handle, |memory| {
                ensure(memory.image.is_some_and(|it| it.shape == shape), CL_INVALID_MEM_OBJECT)?;
                ensure(memory.flags & forbidden == 0, CL_INVALID_ARG_VALUE)
            })?
        }
        ArgumentKind::Sampler => {
            let handle = handle_in(size, &value)?.ok_or(CL_INVALID_ARG_VALUE)?;
            Argument::Plain(ArgumentValue::Sampler(registry::find::<Sampler>(handle)?.bits))
        }
    };
    kernel.set_argument(index as usize, argument);
    Ok(())
}

fn handle_in(size: usize, value: &Input<c_void>) -> Result<Option<usize>> {
    ensure(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE)?;
    Ok(value.cast().read())
}

fn memory_argument(
    kernel: &Kernel,
    handle: usize,
    check: impl FnOnce(&Memory) -> Result,
) -> Result<Argument> {
    let memory = registry::find::<Memory>(handle)?;
    ensure(memory.context == kernel.program.context, Memory::INVALID)?;
    check(&memory)?;
    Ok(Argument::Memory(Arc::downgrade(&memory)))
}

pub fn get_info(kernel: Handle<Kernel>, name: cl_kernel_info) -> Result<Info> {
    let kernel = kernel.get()?;
    let definition = kernel.definition();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&definition.name),
        CL_KERNEL_NUM_ARGS => Info::uint(definition.arguments.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => Info::references(&kernel),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Info::handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES => query_since(V1_2).map(|()| Info::text(&definition.attributes))?,
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_work_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
) -> Result<Info> {
    let (kernel, target) = (kernel.get()?, &platform()?.target);
    let code = match (device.optional()?, &kernel.program.devices[..]) {
        (Some(device), _) => kernel.code_for(&device),
        (None, [only]) => kernel.code_for(only),
        (None, _) => None,
    };
    let code = code.ok_or(CL_INVALID_DEVICE)?;
    let definition = code.loaded.kernel();
    if name > CL_KERNEL_LOCAL_MEM_SIZE {
        query_since(V1_1)?;
    }
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::size(definition.max_work_group_size(target) as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Info::list(&definition.required_group_size.unwrap_or_default().map(|it| it as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => Info::ulong(kernel.lds_bytes(code)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(target.wavefront_size as usize),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::ulong(definition.scratch_bytes.into()),
        CL_KERNEL_GLOBAL_WORK_SIZE if matches!(kernel.program.origin, Origin::BuiltIn) => {
            let limit = |axis| if axis < definition.dimensions { u32::MAX as usize } else { 1 };
            Info::list(&[0, 1, 2].map(limit))
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_argument_info(
    kernel: Handle<Kernel>,
    index: u32,
    name: cl_kernel_arg_info,
) -> Result<Info> {
    let kernel = kernel.get()?;
    let parameter =
        kernel.definition().arguments.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?;
    ensure(kernel.program.has_argument_info(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
    Ok(match name {
        CL_KERNEL_ARG_NAME => Info::text(&parameter.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&parameter.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::uint(address_qualifier(&parameter.kind)),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::uint(access_qualifier(&parameter.kind)),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::ulong(type_qualifier(&parameter.kind).into()),
        _ => return Err(CL_INVALID_VALUE),
    })
}

fn address_qualifier(kind: &ArgumentKind) -> cl_kernel_arg_address_qualifier {
    match kind {
        ArgumentKind::Pointer { space: AddressSpace::Local, .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
        ArgumentKind::Pointer { space: AddressSpace::Constant, .. } => {
            CL_KERNEL_ARG_ADDRESS_CONSTANT
        }
        ArgumentKind::Pointer { .. } | ArgumentKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
        ArgumentKind::Value(_) | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
    }
}

fn access_qualifier(kind: &ArgumentKind) -> cl_kernel_arg_access_qualifier {
    match kind {
        ArgumentKind::Image { access: ImageAccess::ReadOnly, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
        ArgumentKind::Image { .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
        _ => CL_KERNEL_ARG_ACCESS_NONE,
    }
}

fn type_qualifier(kind: &ArgumentKind) -> cl_kernel_arg_type_qualifier {
    let &ArgumentKind::Pointer { space, qualifiers, .. } = kind else {
        return CL_KERNEL_ARG_TYPE_NONE;
    };
    let bit = |is_set, bit| if is_set { bit } else { 0 };
    bit(qualifiers.is_const || space == AddressSpace::Constant, CL_KERNEL_ARG_TYPE_CONST)
        | bit(qualifiers.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
        | bit(qualifiers.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE)
}
