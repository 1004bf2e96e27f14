//! What a device says about itself (4.2). Limits that no config key sets are those that AMD's
//! driver reported for these cards, or else the least that OpenCL 1.2 allows.

use std::hash::BuildHasher;
use std::sync::Arc;

use opencl_sys::*;
use sim_core::config::Config;

use super::partition;
use super::platform::{NAME, PROFILE, version_text};
use super::version::{V1_1, V1_2, offers, query_since};
use crate::core::compiler::BUILT_IN_KERNELS;
use crate::core::device::Device;
use crate::core::platform::{Platform, platform};
use crate::core::registry::Object;
use crate::core::status::Result;
use crate::core::{image, memory, queue};
use crate::ffi::{Handle, Info};

/// AMD's PCI vendor id, by which libraries choose their tuning.
const VENDOR_ID: u32 = 0x1002;
const CONSTANT_BUFFER_BYTES: usize = 64 << 10;
const API_EXTENSIONS: [&str; 4] = [
    "cl_khr_icd",
    "cl_amd_device_attribute_query",
    "cl_ext_device_fission",
    "cl_ext_migrate_memobject",
];

pub fn get_info(device: Handle<Device>, name: cl_device_info) -> Result<Info> {
    let (device, platform) = (device.get()?, platform()?);
    match name {
        // OpenCL 1.1's vector widths stay, since clinfo asks any device for them.
        CL_DEVICE_HOST_UNIFIED_MEMORY | CL_DEVICE_OPENCL_C_VERSION => query_since(V1_1)?,
        CL_DEVICE_LINKER_AVAILABLE..=CL_DEVICE_PRINTF_BUFFER_SIZE => query_since(V1_2)?,
        _ => {}
    }
    let config = &platform.config;
    identity(platform, name)
        .or_else(|| execution(config, &device, name))
        .or_else(|| arithmetic(config, name))
        .or_else(|| memories(config, name))
        .or_else(|| images(name))
        .or_else(|| amd_attributes(platform, name))
        .or_else(|| partition::info(&device, name))
        .ok_or(CL_INVALID_VALUE)
}

fn identity(platform: &Platform, name: cl_device_info) -> Option<Info> {
    let config = &platform.config;
    Some(match name {
        CL_DEVICE_TYPE => Info::ulong(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_PLATFORM => Info::size(platform.handle()),
        CL_DEVICE_NAME => Info::text(format!("{} ({}, {NAME})", config.gpu.name, config.gpu.chip)),
        CL_DEVICE_VENDOR => Info::text(NAME),
        CL_DEVICE_VENDOR_ID => Info::uint(VENDOR_ID),
        CL_DEVICE_PROFILE => Info::text(PROFILE),
        CL_DEVICE_VERSION => Info::text(version_text(platform)),
        CL_DEVICE_OPENCL_C_VERSION => Info::text(format!("OpenCL C {} ", config.opencl.version)),
        // Programs key their caches of binaries on this, and a binary suits only one target.
        CL_DRIVER_VERSION => {
            let target = rustc_hash::FxBuildHasher.hash_one(platform.target) as u32;
            Info::text(format!("{} (target {target:08x})", env!("CARGO_PKG_VERSION")))
        }
        CL_DEVICE_EXTENSIONS => {
            let mut names = platform.target.language_extensions();
            names.extend(API_EXTENSIONS);
            names.extend(offers(V1_2).then_some("cl_khr_create_command_queue"));
            Info::text(names.join(" "))
        }
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(BUILT_IN_KERNELS.join(";")),
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::flag(true),
        _ => return None,
    })
}

fn execution(config: &Config, device: &Arc<Device>, name: cl_device_info) -> Option<Info> {
    let group_size = config.compute_unit.max_work_group_size as usize;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::uint(device.unit_count()),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::uint(config.gpu.clock_mhz.round() as u32),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(&[group_size; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE
        | CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD
        | CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD => Info::size(group_size),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::size(1024),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::ulong(queue::PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::size(1),
        CL_DEVICE_PRINTF_BUFFER_SIZE => {
            Info::size((config.opencl.printf_buffer_kib as usize) << 10)
        }
        _ => return None,
    })
}

fn arithmetic(config: &Config, name: cl_device_info) -> Option<Info> {
    const IEEE: cl_device_fp_config = CL_FP_DENORM
        | CL_FP_INF_NAN
        | CL_FP_ROUND_TO_NEAREST
        | CL_FP_ROUND_TO_ZERO
        | CL_FP_ROUND_TO_INF
        | CL_FP_FMA;
    let fp64 = config.gpu.fp64;
    Some(match name {
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => {
            Info::uint(16)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => {
            Info::uint(8)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => Info::uint(4),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => Info::uint(2),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            Info::uint(if fp64 { 2 } else { 0 })
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => Info::uint(0),
        // Unlike the real cards, the simulator keeps single-precision denormals.
        CL_DEVICE_SINGLE_FP_CONFIG => {
            Info::ulong(IEEE | if offers(V1_2) { CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT } else { 0 })
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => Info::ulong(if fp64 { IEEE } else { 0 }),
        CL_DEVICE_HALF_FP_CONFIG => Info::ulong(0),
        _ => return None,
    })
}

fn memories(config: &Config, name: cl_device_info) -> Option<Info> {
    let global_mib = config.dram.size_mib;
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => Info::uint(32),
        CL_DEVICE_ENDIAN_LITTLE => Info::flag(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_HOST_UNIFIED_MEMORY => Info::flag(false),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::ulong(u64::from(global_mib) << 20),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => {
            Info::ulong(u64::from(config.opencl.max_allocation_mib.min(global_mib)) << 20)
        }
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::uint(memory::BASE_ALIGNMENT as u32 * u8::BITS),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::uint(size_of::<[cl_long; 16]>() as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::uint(CL_READ_ONLY_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::uint(config.crossbar.line_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => {
            Info::ulong((u64::from(config.l2.size_kib) * u64::from(config.dram.channels)) << 10)
        }
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Info::ulong(CONSTANT_BUFFER_BYTES as u64),
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::uint(8),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::uint(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::ulong(u64::from(config.lds.size_kib) << 10),
        _ => return None,
    })
}

fn images(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Info::flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => Info::uint(128),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => Info::uint(8),
        CL_DEVICE_MAX_SAMPLERS => Info::uint(16),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => {
            Info::size(image::MAX_2D_PIXELS)
        }
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => Info::size(image::MAX_3D_PIXELS),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Info::size(image::MAX_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::size(image::MAX_ARRAY_SIZE),
        _ => return None,
    })
}

/// `cl_amd_device_attribute_query`.
fn amd_attributes(platform: &Platform, name: cl_device_info) -> Option<Info> {
    let Config { gpu, compute_unit, lds, dram, dispatcher, .. } = &platform.config;
    Some(match name {
        CL_DEVICE_BOARD_NAME_AMD => Info::text(&gpu.name),
        // The simulated clock has no place in real time.
        CL_DEVICE_PROFILING_TIMER_OFFSET_AMD => Info::ulong(0),
        // `CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD`, with bus, device and function 0.
        CL_DEVICE_TOPOLOGY_AMD => Info::list(&[1u32, 0, 0, 0, 0, 0]),
        CL_DEVICE_PCIE_ID_AMD => Info::uint(0),
        // In KiB: all that is free, and the largest buffer that may be asked for.
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD => {
            let free_kib = (platform.card.free_bytes() >> 10) as usize;
            let limit_kib = (platform.config.opencl.max_allocation_mib as usize) << 10;
            Info::list(&[free_kib, free_kib.min(limit_kib)])
        }
        CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD => Info::uint(1),
        CL_DEVICE_SIMD_WIDTH_AMD => Info::uint(compute_unit.stream_cores),
        CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD => Info::uint(compute_unit.slots),
        CL_DEVICE_WAVEFRONT_WIDTH_AMD => Info::uint(compute_unit.wavefront_size),
        CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD => Info::uint(dram.channels),
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD => Info::uint(dram.banks),
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD => Info::uint(dram.bank_interleave_bytes),
        CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD => Info::uint(lds.size_kib << 10),
        CL_DEVICE_LOCAL_MEM_BANKS_AMD => Info::uint(lds.banks),
        CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD => {
            Info::size((platform.config.constant_cache.size_kib as usize) << 10)
        }
        CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD => Info::flag(false),
        // Evergreen is AMD's graphics generation 4.
        CL_DEVICE_GFXIP_MAJOR_AMD => Info::uint(4),
        CL_DEVICE_GFXIP_MINOR_AMD => Info::uint(0),
        CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD => Info::uint(dispatcher.concurrent_kernels),
        _ => return None,
    })
}
