//! The platform: one card, set up when the ICD loader first asks for it. OpenCL's entry points
//! carry no state of their own, so it is a global.

use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use opencl_sys::{CL_INVALID_PLATFORM, CL_PLATFORM_NOT_FOUND_KHR};
use sim_core::config::Config;
use sim_host::driver::DriverSettings;
use sim_isa::Target;

use super::card::Card;
use super::compiler::Compiler;
use super::device::Device;
use super::registry::{self, Cell, object};
use super::status::Result;
use super::terminal;

static PLATFORM: OnceLock<Option<Arc<Platform>>> = OnceLock::new();

pub struct Platform {
    cell: Cell,
    pub config: Config,
    pub target: Target,
    pub device: Arc<Device>,
    pub card: Card,
}

object!(Platform, CL_INVALID_PLATFORM);

pub fn platform() -> Result<&'static Platform> {
    let platform = PLATFORM.get_or_init(|| Platform::open().map_err(terminal::warn).ok());
    platform.as_deref().ok_or(CL_PLATFORM_NOT_FOUND_KHR)
}

impl Platform {
    pub fn compiler(&self, options: clc::Options) -> Compiler<'_> {
        Compiler { options, target: self.target, card: &self.card }
    }

    fn open() -> std::result::Result<Arc<Self>, Box<dyn std::error::Error>> {
        let settings = DriverSettings::find(&library_path().unwrap_or_default())?;
        let card = Card::new(&settings)?;
        let config = settings.config;
        let (target, device) = (config.target(), Device::root(config.gpu.compute_units));
        let platform = Arc::new(Self { cell: Cell::claim(), config, target, device, card });
        registry::retain(&platform);
        registry::retain(&platform.device);
        // SAFETY: the C library calls it at exit, or before it unloads this library.
        unsafe { libc::atexit(at_exit) };
        Ok(platform)
    }
}

extern "C" fn at_exit() {
    if let Some(Some(platform)) = PLATFORM.get() {
        platform.card.flush_records();
    }
}

fn library_path() -> Option<PathBuf> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: when `dladdr` succeeds it fills `found`, with a name that the loader keeps.
    let name = unsafe {
        let is_found = libc::dladdr((&raw const PLATFORM).cast(), found.as_mut_ptr()) != 0;
        is_found.then(|| CStr::from_ptr(found.assume_init().dli_fname))
    };
    Some(OsStr::from_bytes(name?.to_bytes()).into())
}
