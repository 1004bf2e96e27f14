//! The optimiser: from a kernel's entry in a [`Module`] to one flat function that the back end can
//! take. [`passes`] is the whole pipeline. With `tracing` at its `trace` level, the function is
//! printed after each pass that changes it.

mod algebra;
mod analysis;
mod dead_code;
mod division;
mod emitter;
mod flow;
mod images;
mod inline;
mod job;
mod memory;
mod rewrite;
mod simplify;

use job::{Context, Job};
pub use job::{Error, ErrorKind};
use memory::{layout, offsets, promote, resources};
use sim_isa::{Kernel, Target};

use crate::ir::{Function, FunctionId, Module, verify};
use crate::options::Options;

/// How often promotion and unrolling may open the way for each other.
const MAX_ROUNDS: usize = 12;

/// Compiles the parameterless function `entry`. `kernel` brings the arguments and any required
/// group size, and takes the layout of the variables and the number of dimensions.
pub fn optimize(
    module: &Module,
    entry: FunctionId,
    kernel: &mut Kernel,
    target: &Target,
    options: &Options,
) -> Result<Function, Error> {
    let function = inline::flatten(module, entry, kernel.position)?;
    let context = Context { module, kernel, target, optimizing: !options.disable_optimization };
    let mut job = Job::new(function, context);
    simplify::sweep(&mut job);
    passes(&mut job)?;
    job.function.compact(&job.cfg);
    Ok(job.function)
}

fn passes(job: &mut Job) -> Result<(), Error> {
    improve(job, "fix inputs", simplify::fix_inputs)?;
    run(job, "simplify", simplify::everything)?;
    for _ in 0..MAX_ROUNDS {
        if !improve(job, "promote", promote::fixed_offsets)? {
            break;
        }
        run(job, "simplify", simplify::everything)?;
    }
    improve(job, "promote small arrays", promote::small_arrays)?;
    run(job, "bind images", images::bind)?;
    images::require_bound(job)?;
    run(job, "tag resources", resources::tag)?;
    improve(job, "extract offsets", offsets::extract)?;
    run(job, "expand divisions", division::expand_all)?;
    layout::place_variables(job)?;
    run(job, "legalise offsets", offsets::legalise)?;
    run(job, "skip empty blocks", flow::skip_empty_blocks)?;
    Ok(())
}

/// Changes the kernel, and says whether it did.
type Pass = fn(&mut Job) -> bool;

/// Runs a pass that `-cl-opt-disable` leaves out.
fn improve(job: &mut Job, name: &'static str, pass: Pass) -> Result<bool, Error> {
    if job.context.optimizing { run(job, name, pass) } else { Ok(false) }
}

fn run(job: &mut Job, name: &'static str, pass: Pass) -> Result<bool, Error> {
    if !pass(job) {
        return Ok(false);
    }
    simplify::sweep(job);
    tracing::trace!("`{}` after {name}:\n{}", job.context.kernel.name, job.function);
    if cfg!(debug_assertions) {
        let position = job.context.kernel.position;
        verify(&job.function).map_err(|problem| Error {
            kind: ErrorKind::Internal { pass: name, problem },
            position,
        })?;
    }
    Ok(true)
}
