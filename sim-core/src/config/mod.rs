//! The description of a card.

mod derived;
mod keys;

pub use derived::Peaks;
pub use keys::*;
