//! Handles, and the host's reference counts.
//!
//! A handle is the address of a cell that points to the dispatch table. The ICD loader reads that
//! cell before the driver sees a call, so cells are never freed. The driver only ever looks a
//! handle up, which makes a wrong or stale one an error and not a crash.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};

use opencl_sys::cl_int;
use rustc_hash::FxHashMap;

use super::status::Result;
use super::sync::lock;

/// A dead object's handle is not given to another until this many more objects have died.
const QUARANTINE: usize = 1 << 16;
const CELLS_AT_ONCE: usize = 512;

/// The address of the dispatch table, set before the first call.
pub static DISPATCH_TABLE: OnceLock<usize> = OnceLock::new();

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

/// Something that the host can hold a handle to.
pub trait Object: Any + Send + Sync {
    /// The error for a handle that is not one of these.
    const INVALID: cl_int;

    fn handle(&self) -> usize;
}

/// Implements [`Object`] for a type with a `cell`.
macro_rules! object {
    ($type:ty, $invalid:expr) => {
        impl $crate::core::registry::Object for $type {
            const INVALID: opencl_sys::cl_int = $invalid;

            fn handle(&self) -> usize {
                self.cell.address()
            }
        }
    };
}
pub(super) use object;

#[derive(Default)]
struct Registry {
    entries: FxHashMap<usize, Entry>,
    unused_cells: Vec<usize>,
    dead_cells: VecDeque<usize>,
}

/// It stays as long as its object lives: a query can give the host a handle that it has released.
struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    references: u32,
    /// Keeps the object alive while the host has references.
    owner: Option<Arc<dyn Any + Send + Sync>>,
}

/// An object's claim to a handle.
pub struct Cell(usize);

impl Cell {
    pub fn claim() -> Self {
        let registry = &mut *lock(&REGISTRY);
        if registry.dead_cells.len() > QUARANTINE {
            registry.unused_cells.extend(registry.dead_cells.pop_front());
        }
        loop {
            if let Some(address) = registry.unused_cells.pop() {
                return Self(address);
            }
            let cells = vec![*DISPATCH_TABLE.wait(); CELLS_AT_ONCE].leak();
            let addresses = cells.iter().map(|cell| std::ptr::from_ref(cell).expose_provenance());
            registry.unused_cells.extend(addresses);
        }
    }

    pub fn address(&self) -> usize {
        self.0
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        let mut registry = lock(&REGISTRY);
        registry.entries.remove(&self.0);
        registry.dead_cells.push_back(self.0);
    }
}

pub fn find<T: Object>(handle: usize) -> Result<Arc<T>> {
    let object = lock(&REGISTRY).entries.get(&handle).and_then(|entry| entry.object.upgrade());
    object.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)
}

/// Gives the host a reference, and returns the handle.
pub fn retain<T: Object>(object: &Arc<T>) -> usize {
    let mut registry = lock(&REGISTRY);
    let entry = registry.entries.entry(object.handle()).or_insert_with(|| Entry {
        object: Arc::<T>::downgrade(object),
        references: 0,
        owner: None,
    });
    entry.references = entry.references.saturating_add(1);
    entry.owner.get_or_insert_with(|| object.clone());
    object.handle()
}

/// Takes a reference from the host, and tells whether it was the last.
pub fn release<T: Object>(object: &Arc<T>) -> Result<bool> {
    let mut registry = lock(&REGISTRY);
    let entry = registry.entries.get_mut(&object.handle()).ok_or(T::INVALID)?;
    entry.references = entry.references.checked_sub(1).ok_or(T::INVALID)?;
    if entry.references == 0 {
        // The caller's `Arc` keeps the object from dying under the lock.
        entry.owner = None;
    }
    Ok(entry.references == 0)
}

pub fn references(object: &impl Object) -> u32 {
    lock(&REGISTRY).entries.get(&object.handle()).map_or(0, |entry| entry.references)
}
