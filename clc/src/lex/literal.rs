//! The values of number, character and string tokens (C99 6.4.4 and 6.4.5).

use crate::types::Scalar;

/// Why a literal is malformed.
type Fault = String;

#[derive(Debug, PartialEq)]
pub(crate) enum Number<'a> {
    Integer(u64, Scalar),
    /// The digits stay text, so that they are rounded once, to the type finally chosen.
    Float(&'a str, Scalar),
}

pub(crate) fn number(text: &str) -> Result<Number<'_>, Fault> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let exponent_marks = if radix == 16 { ['p', 'P'] } else { ['e', 'E'] };
    if digits.contains('.') || digits.contains(exponent_marks) {
        return Ok(float(text));
    }
    let length = digits.find(|c: char| !c.is_digit(radix.max(10))).unwrap_or(digits.len());
    let (digits, suffix) = digits.split_at(length);
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => format!("`{text:.40}` does not fit in 64 bits"),
        _ => format!("`{text:.40}` is not a valid number in base {radix}"),
    })?;
    integer_type(value, suffix, radix == 10)
        .map(|scalar| Number::Integer(value, scalar))
        .ok_or_else(|| match suffix {
            "f" | "F" => format!("a float needs a decimal point: write `{digits}.0f`"),
            _ => format!("`{suffix:.40}` is not a suffix that an integer can have"),
        })
}

/// The first type that holds the value, among those that its suffix and base allow.
fn integer_type(value: u64, suffix: &str, is_decimal: bool) -> Option<Scalar> {
    use Scalar::{Int, Long, UInt, ULong};
    let candidates: &[Scalar] = match suffix.to_ascii_lowercase().as_str() {
        "" if is_decimal => &[Int, Long, ULong],
        "" => &[Int, UInt, Long, ULong],
        "u" => &[UInt, ULong],
        "l" | "ll" => &[Long, ULong],
        "ul" | "lu" | "ull" | "llu" => &[ULong],
        _ => return None,
    };
    let needed = u64::BITS - value.leading_zeros();
    candidates.iter().copied().find(|ty| needed + u32::from(ty.is_signed()) <= ty.bits())
}

fn float(text: &str) -> Number<'_> {
    let scalar = match text.bytes().last() {
        Some(b'f' | b'F') => Scalar::Float,
        Some(b'h' | b'H') => Scalar::Half,
        Some(b'l' | b'L') => Scalar::Double,
        _ => return Number::Float(text, Scalar::Double),
    };
    Number::Float(&text[..text.len() - 1], scalar)
}

/// The value of a floating literal's digits, correctly rounded to `float` or `double`.
pub(crate) fn float_value(digits: &str, scalar: Scalar) -> Option<f64> {
    match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hex) if scalar == Scalar::Float => {
            hex_float(hex, f32::MANTISSA_DIGITS, -149).map(|value| f64::from(value as f32))
        }
        Some(hex) => hex_float(hex, f64::MANTISSA_DIGITS, -1074),
        None if scalar == Scalar::Float => digits.parse::<f32>().ok().map(f64::from),
        None => digits.parse().ok(),
    }
}

/// Rounds to `precision` bits, none of them worth less than two to the power `lowest`.
fn hex_float(text: &str, precision: u32, lowest: i64) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let excess = i64::from(u128::BITS - mantissa.leading_zeros()) - i64::from(precision);
    let dropped = excess.max(lowest - exponent).clamp(0, 120);
    if dropped > 0 {
        let is_odd = mantissa >> dropped & 1;
        mantissa = (mantissa + (1 << (dropped - 1)) - 1 + is_odd) >> dropped;
    }
    Some(libm::ldexp(mantissa as f64, (exponent + dropped).clamp(-5000, 5000) as i32))
}

/// The value of a character constant, quotes included. `char` is signed.
pub(crate) fn character(text: &str) -> Result<i32, Fault> {
    match string(text)?[..] {
        [] => Err("this character constant is empty".to_owned()),
        [byte] => Ok((byte as i8).into()),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes of a string literal, quotes included, without the final NUL.
pub(crate) fn string(text: &str) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = &text[1..text.len() - 1];
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        rest = escape(escaped, &mut bytes)?;
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// Appends what the escape at the start of `text` stands for, and returns the text after it.
fn escape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Result<&'a str, Fault> {
    let first = text.chars().next().ok_or("this literal ends in a backslash")?;
    let rest = &text[first.len_utf8()..];
    let digits = |text: &'a str, radix, most| {
        let count = text.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        (u32::from_str_radix(&text[..count], radix).ok(), &text[count..])
    };
    let malformed = || format!("the escape `\\{first}` has no valid value");
    let (code, rest) = match first {
        '0'..='7' => digits(text, 8, 3),
        'x' => digits(rest, 16, usize::MAX),
        'u' => digits(rest, 16, 4),
        'U' => digits(rest, 16, 8),
        _ => match "abefnrtv".find(first) {
            Some(index) => (Some(b"\x07\x08\x1b\x0c\n\r\t\x0b"[index].into()), rest),
            None => (Some(first.into()), rest),
        },
    };
    if matches!(first, '0'..='7' | 'x') {
        bytes.push(code.and_then(|code| u8::try_from(code).ok()).ok_or_else(malformed)?);
    } else {
        let character = code.and_then(char::from_u32).ok_or_else(malformed)?;
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    Ok(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_takes_the_first_type_that_holds_it() {
        for (text, value, scalar) in [
            ("2147483647", 0x7fff_ffff, Scalar::Int),
            ("2147483648", 0x8000_0000, Scalar::Long),
            ("0x80000000", 0x8000_0000, Scalar::UInt),
            ("017u", 15, Scalar::UInt),
            ("0x1e", 30, Scalar::Int),
            ("0xFFFFFFFFFFFFFFFFL", u64::MAX, Scalar::ULong),
        ] {
            assert_eq!(number(text), Ok(Number::Integer(value, scalar)), "{text}");
        }
        for text in ["08", "0x", "1f", "1uu", "18446744073709551616"] {
            assert!(number(text).is_err(), "{text}");
        }
    }

    #[test]
    fn hexadecimal_floats_round_to_nearest_even() {
        let float = |text| (float_value(text, Scalar::Float).unwrap() as f32).to_bits();
        assert_eq!(float("0x1.8p1"), 3f32.to_bits());
        assert_eq!(float("0x1.000001p0"), 0x3f80_0000);
        assert_eq!(float("0x1.000003p0"), 0x3f80_0002);
        assert_eq!(float("0x1.00000100000000000000000000000000001p0"), 0x3f80_0001);
        assert_eq!(float("0x1p-149"), 1);
        assert_eq!(float("0x1p-150"), 0);
        assert_eq!(float("0x1.ffffffp127"), f32::INFINITY.to_bits());
        assert_eq!(float_value("0x1.fffffffffffffp1023", Scalar::Double), Some(f64::MAX));
        assert_eq!(float_value("0x.8p-1073", Scalar::Double).map(f64::to_bits), Some(1));
    }

    #[test]
    fn escapes_become_bytes() {
        assert_eq!(string(r#""a\n\x41\1011\"\u00e9""#).unwrap(), "a\nAA1\"é".as_bytes());
        assert_eq!(character(r"'\377'"), Ok(-1));
        assert!(string(r#""\x100""#).is_err());
    }
}
