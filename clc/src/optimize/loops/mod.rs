//! The passes about loops. Each iteration costs at least one clause switch, and an iteration alone
//! seldom fills a bundle, so loops are dearer here than on a CPU.

mod duplicate;
mod growth;
pub mod hoist;
pub mod rotate;
mod shape;
pub mod strength;
mod trip_count;
pub mod unroll;
pub mod widen;
