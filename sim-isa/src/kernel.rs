//! A compiled program, and what a host needs to know to launch its kernels.

use serde::{Deserialize, Serialize};

use crate::{Bundle, Control, Instruction, Position, Resource, Target, launch};

/// Kernels compiled together for one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// The card that the code is for.
    pub target: Target,
    /// The files that [`Position`]s refer to.
    pub files: Vec<SourceFile>,
    /// The kernels, in source order.
    pub kernels: Vec<Kernel>,
}

impl Program {
    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}

/// A source file, kept so that reports can show its lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// Its name as the user gave it.
    pub name: String,
    /// Its text.
    pub text: String,
}

/// One kernel's code and needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Where it is defined.
    pub position: Position,
    /// Its parameters, in order.
    pub arguments: Vec<Argument>,
    /// The registers of each work-item, not counting clause temporaries.
    pub gprs: u32,
    /// The LDS that its own `local` variables take, from offset 0. `local` arguments follow.
    pub lds_bytes: u32,
    /// Those variables, for reports.
    pub local_variables: Vec<LocalVariable>,
    /// The scratch memory of each work-item, for private arrays and spills.
    pub scratch_bytes: u32,
    /// How many of those bytes hold spilled registers.
    pub spill_bytes: u32,
    /// Its `reqd_work_group_size`.
    pub required_group_size: Option<[u32; 3]>,
    /// Its attributes, as `CL_KERNEL_ATTRIBUTES` reports them.
    pub attributes: String,
    /// How many dimensions it asks ids or sizes for, from 0 to 3.
    pub dimensions: u32,
    /// Its program-scope constants and string literals.
    pub constant_data: ConstantData,
    /// What constant buffers 1 and up stand for.
    pub constant_buffers: Vec<Resource>,
    /// Its calls of `printf`.
    pub printf_formats: Vec<PrintfFormat>,
    /// The control-flow program. Serde leaves it out: [`Program::encode`] stores a whole program.
    #[serde(skip)]
    pub code: Vec<Instruction>,
}

impl Kernel {
    /// Every ALU bundle, in program order.
    pub fn bundles(&self) -> impl Iterator<Item = &Bundle> {
        self.code.iter().flat_map(|instruction| match &instruction.control {
            Control::Alu(bundles) => bundles.as_slice(),
            _ => &[],
        })
    }

    /// The length of constant buffer 0, in words.
    pub fn launch_words(&self) -> u32 {
        let ends = self.arguments.iter().map(|it| u32::from(it.word) + it.kind.words());
        ends.fold(launch::FIRST_ARGUMENT.into(), u32::max)
    }

    /// The largest work-group whose registers fit one compute unit.
    pub fn max_work_group_size(&self, target: &Target) -> u32 {
        let wavefronts = target.allocatable_gprs / self.gprs.max(1);
        wavefronts.saturating_mul(target.wavefront_size).min(target.max_work_group_size)
    }
}

/// A kernel parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    /// Its name.
    pub name: String,
    /// Its type, as `CL_KERNEL_ARG_TYPE_NAME` reports it.
    pub type_name: String,
    /// What it takes.
    pub kind: ArgumentKind,
    /// Where its value starts in the [launch constants](crate::launch).
    pub word: u16,
}

/// What a kernel parameter takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector, struct or union: its bytes as in memory, padded with zeros to whole words.
    Value(DataType),
    /// One word: a device address, or for `local` an LDS offset plus
    /// [`crate::WINDOW_POINTER_TAG`].
    Pointer {
        /// Where it points.
        space: AddressSpace,
        /// What it points to.
        element: DataType,
        /// How it is declared.
        qualifiers: Qualifiers,
    },
    /// An image, described by [these words](launch::image).
    Image {
        /// Its type.
        shape: ImageShape,
        /// Whether the kernel reads or writes it.
        access: ImageAccess,
    },
    /// One word of [sampler bits](crate::sampler).
    Sampler,
}

impl ArgumentKind {
    /// The words that it takes in the launch constants.
    pub fn words(&self) -> u32 {
        match self {
            Self::Value(data) => data.bytes.div_ceil(4),
            Self::Pointer { .. } | Self::Sampler => 1,
            Self::Image { .. } => launch::image::WORDS.into(),
        }
    }
}

/// The address spaces that a kernel's pointer parameter can point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum AddressSpace {
    Global,
    Constant,
    Local,
}

/// The qualifiers of a pointer parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Qualifiers {
    /// It points to `const`.
    pub is_const: bool,
    /// It is `restrict`.
    pub is_restrict: bool,
    /// It points to `volatile`.
    pub is_volatile: bool,
}

/// The image types of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum ImageShape {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
}

/// An image parameter's access qualifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
}

/// The scalar types of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ScalarType {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl ScalarType {
    /// Its size.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }
}

/// The layout of a type, so that a host can make and show values of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataType {
    /// Its size; 0 for `void` or an incomplete type.
    pub bytes: u32,
    /// Its alignment.
    pub alignment: u32,
    /// Its scalars by rising offset: one run for a scalar or vector. A union has those of its first
    /// member, and a large struct may list only its first [`DataType::MAX_RUNS`].
    pub runs: Vec<ScalarRun>,
}

impl DataType {
    /// The most runs that a type lists.
    pub const MAX_RUNS: usize = 256;
}

/// Neighbouring scalars of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScalarRun {
    /// The byte offset of the first.
    pub offset: u32,
    /// Their type.
    pub scalar: ScalarType,
    /// How many.
    pub count: u32,
}

/// A `local` variable's place in the LDS.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalVariable {
    /// Its name.
    pub name: String,
    /// Its first byte.
    pub offset: u32,
    /// Its size.
    pub bytes: u32,
}

/// Read-only data that is placed in device memory for a launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConstantData {
    /// The contents.
    pub bytes: Vec<u8>,
    /// The byte offsets of words that hold an offset into the data. Loading adds its address.
    pub relocations: Vec<u32>,
}

/// One call of `printf`.
///
/// The printf buffer's first word counts the bytes reserved, and records follow it. A call
/// reserves [`PrintfFormat::record_bytes`] with an atomic add. If its record ends within
/// [`launch::PRINTF_CAPACITY`], it stores its index in [`Kernel::printf_formats`] plus one, then
/// its arguments. The buffer starts zeroed, so a zero index marks the end of a full buffer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PrintfFormat {
    /// The format string, without its terminator.
    pub format: Vec<u8>,
    /// What the record holds after its index.
    pub arguments: Vec<PrintfArgument>,
}

impl PrintfFormat {
    /// The size of one record.
    pub fn record_bytes(&self) -> u32 {
        4 + 4 * self.arguments.iter().map(|argument| argument.words()).sum::<u32>()
    }
}

/// An argument in a printf record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PrintfArgument {
    /// A scalar, vector or pointer. Each component takes one word, or two if it has 64 bits.
    Value {
        /// The type of a component.
        scalar: ScalarType,
        /// How many components.
        count: u8,
    },
    /// One word: the offset of a string in the kernel's [`ConstantData`].
    Text,
}

impl PrintfArgument {
    /// The words that it takes in a record.
    pub fn words(self) -> u32 {
        match self {
            Self::Value { scalar, count } => scalar.bytes().div_ceil(4) * u32::from(count),
            Self::Text => 1,
        }
    }
}
