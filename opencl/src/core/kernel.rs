//! Kernel objects: a kernel's code for each device, and the arguments that have been set.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;
use sim_core::{ArgumentValue, LoadedKernel};

use super::device::Device;
use super::memory::Memory;
use super::program::{Executable, Program};
use super::registry::{Cell, object};
use super::status::{Result, ensure};
use super::sync::lock;

pub struct Kernel {
    cell: Cell,
    pub program: Arc<Program>,
    /// Its code for any one device. All have the same name and parameters.
    definition: LoadedKernel,
    /// For each of the program's devices, its code if the program was built for that device.
    code: Vec<Option<Code>>,
    arguments: Mutex<Vec<Option<Argument>>>,
}

object!(Kernel, CL_INVALID_KERNEL);

#[derive(Clone)]
pub struct Code {
    pub executable: Arc<Executable>,
    pub loaded: LoadedKernel,
}

#[derive(Clone)]
pub enum Argument {
    Plain(ArgumentValue),
    /// Setting an argument does not retain it (OpenCL 1.2, 5.7.2).
    Memory(Weak<Memory>),
}

impl Kernel {
    /// The kernel called `name` in `executables`, which are those of `program`.
    pub fn new(
        program: &Arc<Program>,
        executables: &[Option<Arc<Executable>>],
        name: &str,
    ) -> Result<Arc<Self>> {
        let code_in = |executable: &Option<Arc<Executable>>| {
            let executable = executable.clone()?;
            Some(Code { loaded: executable.kernel(name)?.clone(), executable })
        };
        let code: Vec<_> = executables.iter().map(code_in).collect();
        let definition = code.iter().flatten().next().ok_or(CL_INVALID_KERNEL_NAME)?.loaded.clone();
        let parameters = &definition.kernel().arguments;
        let alike = code.iter().flatten().filter(|it| &it.loaded.kernel().arguments == parameters);
        let is_uniform = alike.count() == executables.iter().flatten().count();
        ensure(is_uniform, CL_INVALID_KERNEL_DEFINITION)?;

        let arguments = Mutex::new(vec![None; parameters.len()]);
        program.kernel_objects.fetch_add(1, Ordering::Relaxed);
        let (cell, program) = (Cell::claim(), program.clone());
        Ok(Arc::new(Self { cell, program, definition, code, arguments }))
    }

    pub fn definition(&self) -> &sim_isa::Kernel {
        self.definition.kernel()
    }

    pub fn code_for(&self, device: &Device) -> Option<&Code> {
        device.positions_in(&self.program.devices).find_map(|index| self.code[index].as_ref())
    }

    pub fn set_argument(&self, index: usize, argument: Argument) {
        lock(&self.arguments)[index] = Some(argument);
    }

    /// The LDS that `code` takes with the `local` arguments set so far.
    pub fn lds_bytes(&self, code: &Code) -> u64 {
        let arguments = lock(&self.arguments);
        let sizes = arguments.iter().filter_map(|argument| match argument {
            Some(Argument::Plain(ArgumentValue::Local(bytes))) => Some(u64::from(*bytes)),
            _ => None,
        });
        sizes.sum::<u64>() + u64::from(code.loaded.kernel().lds_bytes)
    }

    /// The arguments for a launch, and the memory objects among them. The error is the index of
    /// one that is not set, or whose memory object has died.
    pub fn arguments(&self) -> std::result::Result<(Vec<ArgumentValue>, Vec<Arc<Memory>>), usize> {
        let mut memories = Vec::new();
        let mut value_of = |argument: &Option<Argument>| match argument.as_ref()? {
            Argument::Plain(value) => Some(value.clone()),
            Argument::Memory(memory) => {
                let memory = memory.upgrade()?;
                let image = memory.image.map(|it| ArgumentValue::Image(it.on_card(memory.range)));
                let value = image.unwrap_or(ArgumentValue::Buffer(Some(memory.range)));
                memories.push(memory);
                Some(value)
            }
        };
        let arguments = lock(&self.arguments);
        let values = arguments.iter().enumerate().map(|(index, it)| value_of(it).ok_or(index));
        Ok((values.collect::<std::result::Result<_, _>>()?, memories))
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernel_objects.fetch_sub(1, Ordering::Relaxed);
    }
}
