//! Building, compiling and linking (5.6.2, 5.6.3). Each ends before its call returns.

use std::ffi::c_char;
use std::sync::Arc;

use clc::{OptionError, Options, Source};
use opencl_sys::*;

use super::program::check_devices;
use crate::core::compiler::Compiler;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::platform::platform;
use crate::core::program::{Build, Origin, Product, Program};
use crate::core::registry::Object;
use crate::core::status::{Result, ensure};
use crate::ffi::{Created, Handle, Handles, HostPointer, Input, ObjectCallback, Output};

/// What `clBuildProgram` and `clCompileProgram` share.
struct Job {
    program: Arc<Program>,
    /// Indices into the program's devices.
    devices: Vec<usize>,
    options: String,
}

impl Job {
    fn new(
        program: Handle<Program>,
        count: u32,
        devices: Handles<Device>,
        options: Input<c_char>,
    ) -> Result<Self> {
        let program = program.get()?;
        let devices = match &devices.optional(count)?[..] {
            [] => Some((0..program.devices.len()).collect()),
            chosen => chosen.iter().map(|device| device.position_in(&program.devices)).collect(),
        };
        let (devices, options) = (devices.ok_or(CL_INVALID_DEVICE)?, options.text());
        Ok(Self { program, devices, options: options.unwrap_or_default() })
    }

    /// Options that are refused fail the build, so that its log can say why.
    fn compiler(&self, headers: Vec<Source>, invalid: cl_int) -> Result<Compiler<'static>> {
        match Options::parse(&self.options) {
            Ok(options) => Ok(platform()?.compiler(Options { headers, ..options })),
            Err(error) => {
                let has_source = matches!(self.program.origin, Origin::Source { .. });
                self.program.rebuild(&self.devices, &self.options, |old| Build {
                    product: old.product.filter(|_| !has_source),
                    ..Build::failed(format!("error: {error}\n"))
                })?;
                Err(invalid)
            }
        }
    }

    fn run(
        &self,
        make: impl FnMut(Build) -> Build,
        callback: Option<impl FnOnce(usize)>,
        failure: cl_int,
    ) -> Result {
        let succeeded = self.program.rebuild(&self.devices, &self.options, make)?;
        if let Some(callback) = callback {
            callback(self.program.handle());
        }
        ensure(succeeded, failure)
    }
}

pub fn build(
    program: Handle<Program>,
    count: u32,
    devices: Handles<Device>,
    options: Input<c_char>,
    callback: ObjectCallback,
    data: HostPointer,
) -> Result {
    let (job, callback) = (Job::new(program, count, devices, options)?, callback.bind(data)?);
    ensure(!matches!(job.program.origin, Origin::BuiltIn | Origin::Link), CL_INVALID_OPERATION)?;
    let compiler = job.compiler(Vec::new(), CL_INVALID_BUILD_OPTIONS)?;
    let (source, mut built) = (job.program.source(), None);
    let make = |old| match &source {
        Some(source) => built.get_or_insert_with(|| compiler.build(source)).clone(),
        None => compiler.build_binary(old),
    };
    job.run(make, callback, CL_BUILD_PROGRAM_FAILURE)
}

pub fn compile(
    program: Handle<Program>,
    count: u32,
    devices: Handles<Device>,
    options: Input<c_char>,
    header_count: u32,
    headers: Handles<Program>,
    header_names: Output<*const c_char>,
    callback: ObjectCallback,
    data: HostPointer,
) -> Result {
    let (job, callback) = (Job::new(program, count, devices, options)?, callback.bind(data)?);
    ensure(header_names.is_null() == (header_count == 0), CL_INVALID_VALUE)?;
    let names = header_names.as_input::<Input<c_char>>().items();
    let headers = headers.optional(header_count)?.into_iter().zip(names).map(|(header, name)| {
        let Origin::Source { bytes, .. } = &header.origin else { return Err(CL_INVALID_OPERATION) };
        Ok(Source::from_bytes(name.text().ok_or(CL_INVALID_VALUE)?, bytes))
    });
    let source = job.program.source().ok_or(CL_INVALID_OPERATION)?;
    let compiler = job.compiler(headers.collect::<Result<_>>()?, CL_INVALID_COMPILER_OPTIONS)?;
    let mut compiled = None;
    let make = |_| compiled.get_or_insert_with(|| compiler.compile(&source)).clone();
    job.run(make, callback, CL_COMPILE_PROGRAM_FAILURE)
}

pub fn link(
    context: Handle<Context>,
    count: u32,
    devices: Handles<Device>,
    options: Input<c_char>,
    input_count: u32,
    inputs: Handles<Program>,
    callback: ObjectCallback,
    data: HostPointer,
) -> Result<Created> {
    let (context, chosen) = (context.get()?, devices.optional(count)?);
    let (inputs, callback) = (inputs.get(input_count)?, callback.bind(data)?);
    check_devices(&context, &chosen)?;
    let devices = if chosen.is_empty() { context.devices.clone() } else { chosen };
    let options = options.text().unwrap_or_default();
    let parsed = Options::parse_link(&options).map_err(|error: OptionError| {
        context.report(&error.to_string());
        CL_INVALID_LINKER_OPTIONS
    })?;
    let compiler = platform()?.compiler(parsed);

    let has_argument_info = inputs.iter().any(|input| input.has_argument_info());
    let link_for = |device: &Arc<Device>| match &objects_for(device, &inputs)?[..] {
        [] => Ok(Build::not_yet(None)),
        objects => {
            Ok(Build { options: options.clone(), has_argument_info, ..compiler.link(objects) })
        }
    };
    let builds: Vec<_> = devices.iter().map(link_for).collect::<Result<_>>()?;
    ensure(builds.iter().any(|build| build.status != CL_BUILD_NONE), CL_INVALID_OPERATION)?;
    let has_failed = builds.iter().any(|build| build.status == CL_BUILD_ERROR);
    // A failed link still makes a program, which holds the log.
    let created = Created::from(Program::new(context, devices, Origin::Link, builds));
    if let Some(callback) = callback {
        callback(created.address);
    }
    Ok(if has_failed { Created { status: CL_LINK_PROGRAM_FAILURE, ..created } } else { created })
}

/// The compiled objects and libraries for `device`, which all of `inputs` or none must have.
fn objects_for(device: &Device, inputs: &[Arc<Program>]) -> Result<Vec<clc::Object>> {
    let object_of = |input: &Arc<Program>| match input.build_for(device)? {
        Build { product: Some(Product::Object(object)), .. } => Some(Arc::unwrap_or_clone(object)),
        _ => None,
    };
    let objects: Vec<_> = inputs.iter().filter_map(object_of).collect();
    ensure(objects.is_empty() || objects.len() == inputs.len(), CL_INVALID_OPERATION)?;
    Ok(objects)
}

/// The compiler holds nothing between builds.
pub fn unload_compiler() -> Result {
    Ok(())
}
