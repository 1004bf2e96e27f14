//! What a wavefront's instructions do, for functional and timed runs alike.
//!
//! An [`Executor`] runs one clause at a time, whole. For a timed run it also says what the clause
//! asks of the hardware: LDS conflicts, and the lines that it sends to memory.

mod alu;
mod banks;
mod coalesce;
mod executor;
mod global;
mod instruction;
mod lds;
mod pattern;
mod port;
mod route;
mod scratch;
mod texture;
mod transfer;
mod wavefront;

pub(crate) use coalesce::{LineKind, LineRequest, LineRequests, Traffic};
pub(crate) use executor::{Executor, LdsStall};
pub(crate) use port::{Port, StoreLog, TimedPort};
pub(crate) use wavefront::Wavefront;
