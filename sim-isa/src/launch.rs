//! What a wavefront finds when it starts: its ids in registers, and the launch constants in
//! constant buffer 0. Offsets here count 32-bit words. Every other register word starts as 0.

/// The register whose x, y and z hold the local id, if the kernel has that many registers.
pub const LOCAL_ID_REGISTER: u32 = 0;
/// The register whose x, y and z hold the group id, if the kernel has that many registers.
pub const GROUP_ID_REGISTER: u32 = 1;

/// Three words: the global size, 1 in unused dimensions.
pub const GLOBAL_SIZE: u16 = 0;
/// The number of dimensions.
pub const WORK_DIMENSIONS: u16 = 3;
/// Three words: the local size, 1 in unused dimensions.
pub const LOCAL_SIZE: u16 = 4;
/// The device address of the kernel's [`crate::ConstantData`].
pub const CONSTANT_DATA_ADDRESS: u16 = 7;
/// Three words: the number of work-groups, 1 in unused dimensions.
pub const GROUP_COUNT: u16 = 8;
/// The device address of the printf buffer: see [`crate::PrintfFormat`].
pub const PRINTF_ADDRESS: u16 = 11;
/// Three words: the global offset, 0 in unused dimensions.
pub const GLOBAL_OFFSET: u16 = 12;
/// The bytes that the printf buffer has for records.
pub const PRINTF_CAPACITY: u16 = 15;
/// Where the kernel's arguments begin: each has its [`crate::Argument::word`].
pub const FIRST_ARGUMENT: u16 = 16;

/// The words of an image argument, from its [`crate::Argument::word`].
pub mod image {
    /// Its width in pixels.
    pub const WIDTH: u16 = 0;
    /// Its height, or 1.
    pub const HEIGHT: u16 = 1;
    /// Its depth, or 1.
    pub const DEPTH: u16 = 2;
    /// The number of images in the array, or 1.
    pub const ARRAY_SIZE: u16 = 3;
    /// Its `cl_channel_order`.
    pub const CHANNEL_ORDER: u16 = 4;
    /// Its `cl_channel_type`.
    pub const CHANNEL_TYPE: u16 = 5;
    /// How many words it takes.
    pub const WORDS: u16 = 6;
}
