//! Values and the contents of buffers: how they are written, generated, read and saved.

mod element;
mod expression;
mod file;
mod generator;
mod npy;
mod number;
mod picture;

pub(crate) use element::Element;
pub(crate) use expression::{MAX_DEPTH, evaluate, evaluate_list};
pub(crate) use file::Array;
pub use file::FileFormat;
pub(crate) use generator::Generator;
pub(crate) use number::Number;
pub(crate) use picture::picture_size;
