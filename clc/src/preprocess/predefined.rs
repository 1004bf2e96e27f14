//! The predefined macros (OpenCL 1.2, 6.10 and 6.12), looked up by name when first met.

use sim_isa::sampler;

use crate::dialect::{Dialect, GLOBAL_FENCE};

/// What follows the name in the macro's `#define` line.
pub(super) fn definition(name: &str, dialect: &Dialect) -> Option<String> {
    let is_candidate = name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_');
    if name.starts_with("cl_") {
        return dialect.has_extension(name).then(|| " 1".to_owned());
    }
    if !is_candidate && name != "kernel_exec" {
        return None;
    }
    if let Some(text) = with_parameters(name) {
        return Some(text.to_owned());
    }
    let body = number(name, dialect)
        .map(|number| number.to_string())
        .or_else(|| mathematical(name, dialect))
        .or_else(|| text(name).map(str::to_owned))
        .or_else(|| of_doubles(name).filter(|_| dialect.target.fp64).map(str::to_owned))?;
    Some(format!(" {body}"))
}

fn with_parameters(name: &str) -> Option<&'static str> {
    Some(match name {
        "kernel_exec" | "__kernel_exec" => {
            "(X, T) __kernel __attribute__((work_group_size_hint(X, 1, 1), vec_type_hint(T)))"
        }
        "__builtin_expect" => "(value, likely) ((long)(value))",
        "__builtin_assume" | "__builtin_unreachable" => "(...) ((void)0)",
        "__builtin_inff" | "__builtin_huge_valf" => "() INFINITY",
        "__builtin_nanf" => "(payload) NAN",
        "__builtin_offsetof" => "(type, member) ((size_t)&((type *)0)->member)",
        _ => return None,
    })
}

fn number(name: &str, dialect: &Dialect) -> Option<u32> {
    Some(match name {
        "__OPENCL_VERSION__" => dialect.target.opencl_version.number(),
        "__OPENCL_C_VERSION__" => dialect.standard.number(),
        "CL_VERSION_1_0" => 100,
        "CL_VERSION_1_1" => 110,
        "CL_VERSION_1_2" => 120,
        "__ENDIAN_LITTLE__" | "__IMAGE_SUPPORT__" | "__STDC__" | "__GPU__" | "__CLSIM__" => 1,
        "__FAST_RELAXED_MATH__" if dialect.math.fast_relaxed_math => 1,
        "FP_FAST_FMAF" if dialect.target.fma => 1,
        "CLK_LOCAL_MEM_FENCE" => 1,
        "CLK_GLOBAL_MEM_FENCE" => GLOBAL_FENCE,
        _ => return sampler::constant(name).or_else(|| image_format(name.strip_prefix("CLK_")?)),
    })
}

/// The values of `cl_channel_order` and `cl_channel_type`.
fn image_format(name: &str) -> Option<u32> {
    const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx";
    const TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 \
        UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
        UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT";
    let mut values = ORDERS.split(' ').zip(0x10b0..).chain(TYPES.split(' ').zip(0x10d0..));
    values.find(|&(known, _)| known == name).map(|(_, value)| value)
}

/// `M_PI` and its kin. Without doubles, those that lack `_F` are floats, like any other literal.
fn mathematical(name: &str, dialect: &Dialect) -> Option<String> {
    use std::f64::consts;
    let name = name.strip_prefix("M_")?;
    let stem = name.strip_suffix("_F");
    let value = match stem.unwrap_or(name) {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{}", if stem.is_some() || !dialect.target.fp64 { "f" } else { "" }))
}

fn text(name: &str) -> Option<&'static str> {
    Some(match name {
        "NULL" => "((void *)0)",
        "__STDC_VERSION__" => "199901L",
        // The same source must give the same binary on any day.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_RADIX" => "2",
        "FLT_MAX" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1.0p-126f",
        "FLT_EPSILON" => "0x1.0p-23f",
        "INFINITY" | "HUGE_VALF" => "__builtin_astype(0x7f800000, float)",
        "NAN" => "__builtin_astype(0x7fc00000, float)",
        _ => return None,
    })
}

fn of_doubles(name: &str) -> Option<&'static str> {
    Some(match name {
        "FP_FAST_FMA" => "1",
        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_RADIX" => "2",
        "DBL_MAX" => "0x1.fffffffffffffp1023L",
        "DBL_MIN" => "0x1.0p-1022L",
        "DBL_EPSILON" => "0x1.0p-52L",
        "HUGE_VAL" => "__builtin_astype(0x7ff0000000000000UL, double)",
        _ => return None,
    })
}
