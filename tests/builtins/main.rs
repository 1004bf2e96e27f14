//! Runs the built-in functions on the simulator and checks them against independent references.

mod conversions;
mod device;
mod edge_cases;
mod geometry;
mod images;
mod integers;
mod maths;
mod memory;
mod number;
mod relations;
mod samples;
