//! Reports for a terminal.

mod card;
mod page;
mod profile;
mod summary;

pub use card::{card_list, card_settings};
pub(crate) use page::{Page, clipped};
pub(crate) use profile::{buffer_rows, kernel_rows};
pub use summary::summary;
pub(crate) use summary::{facts, headline};

/// How a report for a terminal looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// Whether to use bold type and colours.
    pub colour: bool,
    /// Whether to add each kernel's counters, lines and buffers.
    pub profile: bool,
}
