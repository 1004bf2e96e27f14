//! Retaining and releasing, which most objects do alike.

use crate::core::registry::{self, Object};
use crate::core::status::Result;
use crate::ffi::Handle;

pub fn retain<T: Object>(object: Handle<T>) -> Result {
    registry::retain(&object.get()?);
    Ok(())
}

pub fn release<T: Object>(object: Handle<T>) -> Result {
    registry::release(&object.get()?).map(drop)
}

/// For a call that has nothing to do but check its handle.
pub fn check<T: Object>(object: Handle<T>) -> Result {
    object.get().map(drop)
}
