//! OpenCL C, tested by running it on a simulated card.

mod cases;
mod device;
mod programs;
