//! The dispatch table, and the three symbols by which an ICD loader finds it.

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::api::version::{V1_0, V1_1, V1_2, V2_0, V2_1, V2_2, V3_0};
use crate::api::{
    buffer, buffer_transfer, build, context, device, enqueue, event, image, image_transfer, kernel,
    launch, map, memory, object, partition, platform, program, queue, sampler,
};
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::kernel::Kernel;
use crate::core::memory::Memory;
use crate::core::platform::Platform;
use crate::core::program::Program;
use crate::core::queue::Queue;
use crate::core::registry::{self, DISPATCH_TABLE};
use crate::core::sampler::Sampler;
use crate::entry::{
    Absent, Call, Create, Enqueue, Query, Status, WithNeither, WithObject, WithStatus,
};
use crate::ffi::{HostPointer, Input, Parameter};

/// The C form of the call `$name`: a function in one of `entry`'s shapes, or its refusal.
macro_rules! entry {
    ($name:ident, $since:ident, $($how:tt)+) => {{
        struct This;
        impl Call for This {
            const NAME: &str = stringify!($name);
            const SINCE: u32 = $since;
        }
        entry!(@form This, $($how)+)
    }};
    (@form $call:ident, Absent($kind:ty)) => { Absent::<$call, $kind>::absent() };
    (@form $call:ident, $shape:ident($function:expr)) => { $shape::<$call, _>::pointer($function) };
}

/// The compiler checks each row against the slot's C type, and that no slot is left out.
macro_rules! table {
    ($($since:ident { $($name:ident: $shape:ident $how:tt,)+ })+) => {
        cl_icd_dispatch {
            $($($name: Some(entry!($name, $since, $shape $how)),)+)+
            clGetExtensionFunctionAddress: Some(extension_function),
            clGetExtensionFunctionAddressForPlatform: Some(platform_extension_function),
            // The loader never calls this slot, which opencl-sys has as padding.
            clGetKernelSuggestedLocalWorkSize: 0,
        }
    };
}

static TABLE: LazyLock<cl_icd_dispatch> = LazyLock::new(|| {
    table! {
        V1_0 {
            clGetPlatformIDs: Status(platform::get_ids),
            clGetPlatformInfo: Query(platform::get_info),
            clGetDeviceIDs: Status(platform::get_device_ids),
            clGetDeviceInfo: Query(device::get_info),
            clCreateContext: Create(context::create),
            clCreateContextFromType: Create(context::create_from_type),
            clRetainContext: Status(object::retain::<Context>),
            clReleaseContext: Status(object::release::<Context>),
            clGetContextInfo: Query(context::get_info),
            clCreateCommandQueue: Create(queue::create),
            clRetainCommandQueue: Status(object::retain::<Queue>),
            clReleaseCommandQueue: Status(queue::release),
            clGetCommandQueueInfo: Query(queue::get_info),
            clSetCommandQueueProperty: Status(queue::set_property),
            clFlush: Status(queue::flush),
            clFinish: Status(queue::finish),
            clCreateBuffer: Create(buffer::create),
            clCreateImage2D: Create(image::create_2d),
            clCreateImage3D: Create(image::create_3d),
            clRetainMemObject: Status(object::retain::<Memory>),
            clReleaseMemObject: Status(memory::release),
            clGetSupportedImageFormats: Status(image::get_supported_formats),
            clGetMemObjectInfo: Query(memory::get_info),
            clGetImageInfo: Query(image::get_info),
            clCreateSampler: Create(sampler::create),
            clRetainSampler: Status(object::retain::<Sampler>),
            clReleaseSampler: Status(object::release::<Sampler>),
            clGetSamplerInfo: Query(sampler::get_info),
            clCreateProgramWithSource: Create(program::create_with_source),
            clCreateProgramWithBinary: Create(program::create_with_binary),
            clRetainProgram: Status(object::retain::<Program>),
            clReleaseProgram: Status(object::release::<Program>),
            clBuildProgram: Status(build::build),
            clUnloadCompiler: Status(build::unload_compiler),
            clGetProgramInfo: Query(program::get_info),
            clGetProgramBuildInfo: Query(program::get_build_info),
            clCreateKernel: Create(kernel::create),
            clCreateKernelsInProgram: Status(kernel::create_all),
            clRetainKernel: Status(object::retain::<Kernel>),
            clReleaseKernel: Status(object::release::<Kernel>),
            clSetKernelArg: Status(kernel::set_argument),
            clGetKernelInfo: Query(kernel::get_info),
            clGetKernelWorkGroupInfo: Query(kernel::get_work_group_info),
            clWaitForEvents: Status(event::wait),
            clGetEventInfo: Query(event::get_info),
            clRetainEvent: Status(object::retain::<Event>),
            clReleaseEvent: Status(object::release::<Event>),
            clGetEventProfilingInfo: Query(event::get_profiling_info),
            clEnqueueReadBuffer: Enqueue(buffer_transfer::transfer::<HostPointer>),
            clEnqueueWriteBuffer: Enqueue(buffer_transfer::transfer::<Input<c_void>>),
            clEnqueueCopyBuffer: Enqueue(buffer_transfer::copy),
            clEnqueueReadImage: Enqueue(image_transfer::transfer::<HostPointer>),
            clEnqueueWriteImage: Enqueue(image_transfer::transfer::<Input<c_void>>),
            clEnqueueCopyImage: Enqueue(image_transfer::copy),
            clEnqueueCopyImageToBuffer: Enqueue(image_transfer::copy_to_buffer),
            clEnqueueCopyBufferToImage: Enqueue(image_transfer::copy_from_buffer),
            clEnqueueMapBuffer: Create(map::map_buffer),
            clEnqueueMapImage: Create(map::map_image),
            clEnqueueUnmapMemObject: Status(map::unmap),
            clEnqueueNDRangeKernel: Enqueue(launch::nd_range),
            clEnqueueTask: Enqueue(launch::task),
            clEnqueueNativeKernel: Absent(WithStatus),
            clEnqueueMarker: Status(enqueue::marker),
            clEnqueueWaitForEvents: Status(enqueue::wait_for_events),
            clEnqueueBarrier: Status(enqueue::barrier),

            clCreateSubDevicesEXT: Status(partition::create_sub_devices_ext),
            clRetainDeviceEXT: Status(partition::retain),
            clReleaseDeviceEXT: Status(partition::release),

            clCreateFromGLBuffer: Absent(WithObject),
            clCreateFromGLTexture: Absent(WithObject),
            clCreateFromGLTexture2D: Absent(WithObject),
            clCreateFromGLTexture3D: Absent(WithObject),
            clCreateFromGLRenderbuffer: Absent(WithObject),
            clCreateEventFromGLsyncKHR: Absent(WithObject),
            clGetGLObjectInfo: Absent(WithStatus),
            clGetGLTextureInfo: Absent(WithStatus),
            clGetGLContextInfoKHR: Absent(WithStatus),
            clEnqueueAcquireGLObjects: Absent(WithStatus),
            clEnqueueReleaseGLObjects: Absent(WithStatus),
            clCreateFromEGLImageKHR: Absent(WithObject),
            clCreateEventFromEGLSyncKHR: Absent(WithObject),
            clEnqueueAcquireEGLObjectsKHR: Absent(WithStatus),
            clEnqueueReleaseEGLObjectsKHR: Absent(WithStatus),
            clGetDeviceIDsFromDX9MediaAdapterKHR: Absent(WithStatus),
            clCreateFromDX9MediaSurfaceKHR: Absent(WithObject),
            clEnqueueAcquireDX9MediaSurfacesKHR: Absent(WithStatus),
            clEnqueueReleaseDX9MediaSurfacesKHR: Absent(WithStatus),
            clGetDeviceIDsFromD3D10KHR: Absent(WithStatus),
            clCreateFromD3D10BufferKHR: Absent(WithObject),
            clCreateFromD3D10Texture2DKHR: Absent(WithObject),
            clCreateFromD3D10Texture3DKHR: Absent(WithObject),
            clEnqueueAcquireD3D10ObjectsKHR: Absent(WithStatus),
            clEnqueueReleaseD3D10ObjectsKHR: Absent(WithStatus),
            clGetDeviceIDsFromD3D11KHR: Absent(WithStatus),
            clCreateFromD3D11BufferKHR: Absent(WithObject),
            clCreateFromD3D11Texture2DKHR: Absent(WithObject),
            clCreateFromD3D11Texture3DKHR: Absent(WithObject),
            clEnqueueAcquireD3D11ObjectsKHR: Absent(WithStatus),
            clEnqueueReleaseD3D11ObjectsKHR: Absent(WithStatus),
            clGetKernelSubGroupInfoKHR: Absent(WithStatus),
        }
        V1_1 {
            clCreateSubBuffer: Create(buffer::create_sub_buffer),
            clSetMemObjectDestructorCallback: Status(memory::set_destructor_callback),
            clCreateUserEvent: Create(event::create_user_event),
            clSetUserEventStatus: Status(event::set_user_event_status),
            clSetEventCallback: Status(event::set_callback),
            clEnqueueReadBufferRect: Enqueue(buffer_transfer::transfer_rectangle::<HostPointer>),
            clEnqueueWriteBufferRect: Enqueue(buffer_transfer::transfer_rectangle::<Input<c_void>>),
            clEnqueueCopyBufferRect: Enqueue(buffer_transfer::copy_rectangle),
        }
        V1_2 {
            clCreateSubDevices: Status(partition::create_sub_devices),
            clRetainDevice: Status(partition::retain),
            clReleaseDevice: Status(partition::release),
            clCreateCommandQueueWithProperties: Create(queue::create_with_properties),
            clCreateImage: Create(image::create),
            clCreateProgramWithBuiltInKernels: Create(program::create_with_built_in_kernels),
            clCompileProgram: Status(build::compile),
            clLinkProgram: Create(build::link),
            clUnloadPlatformCompiler: Status(object::check::<Platform>),
            clGetKernelArgInfo: Query(kernel::get_argument_info),
            clEnqueueFillBuffer: Enqueue(buffer_transfer::fill),
            clEnqueueFillImage: Enqueue(image_transfer::fill),
            clEnqueueMigrateMemObjects: Enqueue(memory::migrate),
            clEnqueueMarkerWithWaitList: Enqueue(enqueue::marker_with_wait_list),
            clEnqueueBarrierWithWaitList: Enqueue(enqueue::barrier_with_wait_list),
        }
        V2_0 {
            clCreateSamplerWithProperties: Absent(WithObject),
            clCreatePipe: Absent(WithObject),
            clGetPipeInfo: Absent(WithStatus),
            clSVMAlloc: Absent(WithNeither),
            clSVMFree: Absent(WithNeither),
            clEnqueueSVMFree: Absent(WithStatus),
            clEnqueueSVMMemcpy: Absent(WithStatus),
            clEnqueueSVMMemFill: Absent(WithStatus),
            clEnqueueSVMMap: Absent(WithStatus),
            clEnqueueSVMUnmap: Absent(WithStatus),
            clSetKernelArgSVMPointer: Absent(WithStatus),
            clSetKernelExecInfo: Absent(WithStatus),
        }
        V2_1 {
            clCloneKernel: Absent(WithObject),
            clCreateProgramWithIL: Absent(WithObject),
            clEnqueueSVMMigrateMem: Absent(WithStatus),
            clGetDeviceAndHostTimer: Absent(WithStatus),
            clGetHostTimer: Absent(WithStatus),
            clGetKernelSubGroupInfo: Absent(WithStatus),
            clSetDefaultDeviceCommandQueue: Absent(WithStatus),
        }
        V2_2 {
            clSetProgramReleaseCallback: Absent(WithStatus),
            clSetProgramSpecializationConstant: Absent(WithStatus),
        }
        V3_0 {
            clCreateBufferWithProperties: Absent(WithObject),
            clCreateImageWithProperties: Absent(WithObject),
            clSetContextDestructorCallback: Absent(WithStatus),
        }
    }
});

/// The table, which handles can point to from now on.
fn table() -> &'static cl_icd_dispatch {
    let table = &*TABLE;
    DISPATCH_TABLE.get_or_init(|| std::ptr::from_ref(table).expose_provenance());
    table
}

unsafe extern "C" fn extension_function(name: *const c_char) -> *mut c_void {
    let table = table();
    // SAFETY: it is what the host passed.
    let name = unsafe { Input::from_raw(name) }.string().unwrap_or_default();
    let function = match &name[..] {
        b"clIcdGetPlatformIDsKHR" => table.clGetPlatformIDs.map(|it| it as _),
        b"clGetPlatformInfo" => table.clGetPlatformInfo.map(|it| it as _),
        b"clCreateSubDevicesEXT" => table.clCreateSubDevicesEXT.map(|it| it as _),
        b"clRetainDeviceEXT" => table.clRetainDeviceEXT.map(|it| it as _),
        b"clReleaseDeviceEXT" => table.clReleaseDeviceEXT.map(|it| it as _),
        b"clCreateCommandQueueWithPropertiesKHR" => {
            table.clCreateCommandQueueWithProperties.map(|it| it as _)
        }
        b"clEnqueueMigrateMemObjectEXT" => {
            Some(entry!(clEnqueueMigrateMemObjectEXT, V1_0, Enqueue(memory::migrate_ext)) as _)
        }
        _ => None,
    };
    function.unwrap_or(std::ptr::null_mut())
}

unsafe extern "C" fn platform_extension_function(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let is_ours = registry::find::<Platform>(platform.addr()).is_ok();
    // SAFETY: it is what the host passed.
    if is_ours { unsafe { extension_function(name) } } else { std::ptr::null_mut() }
}

// The loader exports these names too, so the table never holds these functions themselves: their
// addresses could resolve to the loader's.

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: it is what the host passed.
    unsafe { extension_function(name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: they are what the host passed.
    table()
        .clGetPlatformIDs
        .map_or(CL_INVALID_OPERATION, |it| unsafe { it(room, platforms, count) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let get_info = table().clGetPlatformInfo;
    // SAFETY: they are what the host passed.
    get_info.map_or(CL_INVALID_OPERATION, |it| unsafe { it(platform, name, room, value, size) })
}
