//! Turns the records that a kernel's `printf` calls stored into text (OpenCL 1.2, 6.12.13).
//!
//! OpenCL's part, vectors and the sizes of integers, is done here; C's part by `fish_printf`.

use fish_printf::Arg;
use sim_isa::{Kernel, PrintfArgument, PrintfFormat, ScalarType};

/// The largest field width or precision. C99 asks for 4095 characters from one conversion.
const MAX_FIELD: usize = 65_535;

/// The text for `records`, the printf records of a launch of `kernel`.
///
/// A conversion that is malformed, or whose argument is missing or of the wrong kind, is printed
/// as it was written.
pub fn format_records(kernel: &Kernel, mut records: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some((call, record)) = next_record(kernel, &mut records) {
        let mut arguments = decode(call, record, &kernel.constant_data.bytes).into_iter();
        let mut rest = call.format.as_slice();
        while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
            text.extend(&rest[..start]);
            let mut cursor = Cursor(&rest[start + 1..]);
            let converted = cursor.conversion().and_then(|it| it.apply(&mut arguments));
            text.extend(converted.as_deref().unwrap_or(&rest[start..rest.len() - cursor.0.len()]));
            rest = cursor.0;
        }
        text.extend(rest);
    }
    text
}

fn next_record<'a, 'b>(
    kernel: &'a Kernel,
    records: &mut &'b [u8],
) -> Option<(&'a PrintfFormat, &'b [u8])> {
    let index = u32::from_le_bytes(*records.first_chunk()?).checked_sub(1)?;
    let call = kernel.printf_formats.get(index as usize)?;
    let record = records.split_off(..call.record_bytes() as usize)?;
    Some((call, &record[4..]))
}

enum Value<'a> {
    Numbers(ScalarType, Vec<u64>),
    Text(&'a [u8]),
}

fn decode<'a>(call: &PrintfFormat, record: &[u8], constants: &'a [u8]) -> Vec<Value<'a>> {
    let mut words = record.as_chunks().0.iter().map(|&word| u64::from(u32::from_le_bytes(word)));
    let mut word = || words.next().unwrap_or(0);
    let values = call.arguments.iter().map(|&argument| match argument {
        PrintfArgument::Value { scalar, count } => {
            let component = |_| if scalar.bytes() == 8 { word() | word() << 32 } else { word() };
            Value::Numbers(scalar, (0..count).map(component).collect())
        }
        PrintfArgument::Text => {
            let rest = constants.get(word() as usize..).unwrap_or_default();
            Value::Text(rest.split(|&byte| byte == 0).next().unwrap_or_default())
        }
    });
    values.collect()
}

/// The rest of a format string.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix.as_bytes()).inspect(|rest| self.0 = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|it| wanted(it)).count());
        self.0 = rest;
        str::from_utf8(taken).unwrap_or_default()
    }

    /// The digits here; none count as 0.
    fn number(&mut self) -> Option<usize> {
        match self.take_while(u8::is_ascii_digit) {
            "" => Some(0),
            digits => digits.parse().ok().filter(|&number| number <= MAX_FIELD),
        }
    }

    /// What follows a `%`.
    fn conversion(&mut self) -> Option<Conversion<'a>> {
        let flags = self.take_while(|byte| b"-+ #0".contains(byte));
        let width = self.number()?;
        let precision = if self.eat(".") { Some(self.number()?) } else { None };
        // The argument itself says how long a vector is.
        if self.eat("v") {
            self.number()?;
        }
        let lengths = [("hh", 8), ("hl", 32), ("h", 16), ("ll", 64), ("l", 64), ("z", 32)];
        let bits = lengths.into_iter().find(|(name, _)| self.eat(name)).map(|(_, bits)| bits);
        let letter = char::from(*self.0.split_off_first()?);
        Some(Conversion { flags, width, precision, bits, letter })
    }
}

struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// The size that the length modifier gives an integer.
    bits: Option<u32>,
    letter: char,
}

impl Conversion<'_> {
    fn apply<'a>(&self, arguments: &mut impl Iterator<Item = Value<'a>>) -> Option<Vec<u8>> {
        if self.letter == '%' {
            return Some(b"%".to_vec());
        }
        match arguments.next()? {
            Value::Text(text) => {
                let length = self.precision.map_or(text.len(), |limit| limit.min(text.len()));
                (self.letter == 's').then(|| self.pad(&text[..length]))
            }
            Value::Numbers(scalar, components) => {
                let texts = components.into_iter().map(|bits| self.component(scalar, bits));
                Some(texts.collect::<Option<Vec<_>>>()?.join(&b','))
            }
        }
    }

    fn component(&self, scalar: ScalarType, raw: u64) -> Option<Vec<u8>> {
        let float = match scalar {
            ScalarType::Half => Some(half::f16::from_bits(raw as u16).to_f64()),
            ScalarType::Float => Some(f32::from_bits(raw as u32).into()),
            ScalarType::Double => Some(f64::from_bits(raw)),
            _ => None,
        };
        let integer = promote(scalar, raw);
        let unused_bits = 64 - self.bits.unwrap_or(32);
        let argument = match (self.letter, float) {
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', Some(value)) => Arg::Float(value),
            ('d' | 'i', None) => Arg::SInt(integer << unused_bits >> unused_bits, 64),
            ('o' | 'u' | 'x' | 'X', None) => Arg::UInt(integer as u64 & u64::MAX >> unused_bits),
            ('c', None) => return Some(self.pad(&[raw as u8])),
            ('p', None) => return Some(self.pad(format!("{raw:#x}").as_bytes())),
            _ => return None,
        };
        let width = if self.width == 0 { String::new() } else { self.width.to_string() };
        let precision = self.precision.map(|digits| format!(".{digits}")).unwrap_or_default();
        let in_c = format!("%{}{width}{precision}{}", self.flags, self.letter);
        let mut text = String::new();
        fish_printf::printf_c_locale(&mut text, in_c.as_str(), &mut [argument]).ok()?;
        Some(text.into_bytes())
    }

    /// Widths count bytes, which need not be UTF-8.
    fn pad(&self, bytes: &[u8]) -> Vec<u8> {
        let spaces = vec![b' '; self.width.saturating_sub(bytes.len())];
        if self.flags.contains('-') { [bytes, &spaces].concat() } else { [&spaces, bytes].concat() }
    }
}

fn promote(scalar: ScalarType, raw: u64) -> i64 {
    match scalar {
        ScalarType::Char => (raw as i8).into(),
        ScalarType::Uchar => (raw as u8).into(),
        ScalarType::Short => (raw as i16).into(),
        ScalarType::Ushort => (raw as u16).into(),
        ScalarType::Int => (raw as i32).into(),
        _ => raw as i64,
    }
}

#[cfg(test)]
mod tests {
    use ScalarType::{Char, Double, Float, Int, Long, Uchar};

    use super::*;

    fn kernel(format: &str, arguments: &[PrintfArgument]) -> Kernel {
        let call = PrintfFormat { format: format.into(), arguments: arguments.to_vec() };
        let mut kernel = Kernel { printf_formats: vec![call], ..Kernel::default() };
        kernel.constant_data.bytes = b"one\0two\0".to_vec();
        kernel
    }

    fn text(kernel: &Kernel, words: &[u32]) -> String {
        String::from_utf8(format_records(kernel, bytemuck::cast_slice(words))).unwrap()
    }

    fn printed(format: &str, scalar: ScalarType, words: &[u32]) -> String {
        let count = words.len() as u8 / scalar.bytes().div_ceil(4) as u8;
        text(&kernel(format, &[PrintfArgument::Value { scalar, count }]), &[&[1], words].concat())
    }

    #[test]
    fn integers_print_as_in_c() {
        for (format, value, expected) in [
            ("%-+5d|", 10, "+10  |"),
            ("%06.5i", 100, " 00100"),
            ("%05d", -42, "-0042"),
            ("%u", -1, "4294967295"),
            ("%.0u", 0, ""),
            ("%#o", 8, "010"),
            ("%#X", 0xabc, "0XABC"),
            ("%#x", 0, "0"),
            ("%hhd", 0x1ff, "-1"),
            ("%hu", -1, "65535"),
            ("%ld", -3, "-3"),
            ("%-3c|", 66, "B  |"),
            ("%p", 4096, "0x1000"),
        ] {
            assert_eq!(printed(format, Int, &[value as u32]), expected, "{format}");
        }
        assert_eq!(printed("%ld", Long, &[0, 1 << 31]), "-9223372036854775808");
        assert_eq!(printed("%lx", Long, &[1, 2]), "200000001");
    }

    #[test]
    fn floats_print_as_in_c() {
        for (format, value, expected) in [
            ("%08.2f", 10.3456, "00010.35"),
            ("%.0f", 2.5, "2"),
            ("%4.2g", 12345.679, "1.2e+04"),
            ("%G", 0.0000023, "2.3E-06"),
            ("%+#21.15E", 789456128.0, "+7.894561280000000E+08"),
            ("%.6a", 0.1, "0x1.99999ap-4"),
            ("%10.2a", 9990.235, "0x1.38p+13"),
            ("%f", -0.0, "-0.000000"),
            ("%05f", f32::INFINITY, "  inf"),
            ("%F", f32::NAN, "NAN"),
        ] {
            assert_eq!(printed(format, Float, &[value.to_bits()]), expected, "{format}");
        }
        assert_eq!(printed("%.17g", Double, &[0x9999_999a, 0x3fb9_9999]), "0.10000000000000001");
    }

    #[test]
    fn vectors_print_each_component() {
        let floats = [1f32, 2.0, 3.0, 4.0].map(f32::to_bits);
        assert_eq!(printed("f4 = %2.2v4hlf", Float, &floats), "f4 = 1.00,2.00,3.00,4.00");
        assert_eq!(printed("%#v2hhx", Uchar, &[0xfa, 0xfb]), "0xfa,0xfb");
        assert_eq!(printed("%v3hhd", Char, &[0xff, 1, 0x80]), "-1,1,-128");
    }

    #[test]
    fn strings_come_from_constant_data() {
        let kernel = kernel("%5s %.2s 100%%", &[PrintfArgument::Text; 2]);
        assert_eq!(text(&kernel, &[1, 4, 0]), "  two on 100%");
    }

    #[test]
    fn faulty_conversions_print_as_written() {
        for format in ["%f", "%s", "%n", "%999999999d", "50%"] {
            assert_eq!(printed(format, Int, &[7]), format);
        }
        assert_eq!(printed("%d %d", Int, &[7]), "7 %d");
    }

    #[test]
    fn output_ends_at_a_zero_unknown_or_cut_record() {
        let kernel = kernel("%d;", &[PrintfArgument::Value { scalar: Int, count: 1 }]);
        for tail in [&[0, 1, 9][..], &[2, 9], &[1]] {
            assert_eq!(text(&kernel, &[&[1, 5, 1, 6], tail].concat()), "5;6;");
        }
    }
}
