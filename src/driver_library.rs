//! The driver's shared library, and the file by which an ICD loader finds it.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const LIBRARY_NAME: &str = "libclsim_opencl.so";
pub const ICD_NAME: &str = "clsim.icd";

/// Where the library is, unpacked into the user's cache if need be. Without a cache that can be
/// written, it goes into `scratch`.
#[cfg(embedded_driver)]
pub fn locate(scratch: &Path) -> Result<PathBuf> {
    static LIBRARY: &[u8] = include_bytes!(env!("DRIVER_LIBRARY"));
    let unpack = |folder: &Path| -> Result<PathBuf> {
        let path = folder.join(LIBRARY_NAME);
        if !fs::metadata(&path).is_ok_and(|file| file.len() == LIBRARY.len() as u64) {
            put(&path, LIBRARY)?;
        }
        Ok(path)
    };
    let cache = dirs::cache_dir().map(|it| it.join("clsim").join(env!("DRIVER_HASH")));
    cache.and_then(|folder| unpack(&folder).ok()).map_or_else(|| unpack(scratch), Ok)
}

/// Where cargo left the library: `cargo test` leaves it only among the dependencies.
#[cfg(not(embedded_driver))]
pub fn locate(_scratch: &Path) -> Result<PathBuf> {
    let binary = std::env::current_exe()?;
    let folders = [binary.with_file_name("deps"), binary.with_file_name("")];
    let found = folders.into_iter().map(|it| it.join(LIBRARY_NAME)).find(|path| path.is_file());
    found.with_context(|| {
        format!("{LIBRARY_NAME} is not beside {}: run `cargo build --workspace`", binary.display())
    })
}

/// Tells loaders that read the folder `vendors` of the library at `library`.
pub fn register(vendors: &Path, library: &Path) -> Result<()> {
    let library = std::path::absolute(library)?;
    put(&vendors.join(ICD_NAME), &[library.as_os_str().as_bytes(), b"\n"].concat())
}

/// Replaces a file in one step, so that no program loads half of it or has it change underneath.
pub fn put(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(reports::write_whole(path, contents)?)
}
