//! What the passes can find out about a function without changing it.

pub mod alias;
pub mod facts;
pub mod induction;
pub mod inputs;
pub mod transfer;
