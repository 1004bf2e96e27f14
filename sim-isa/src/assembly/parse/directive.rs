//! The directives that describe a target or a kernel.

use super::cursor::{Cursor, Parsed};
use super::operand::Line;
use crate::assembly::names::{
    QUALIFIERS, TARGET_FEATURES, TARGET_NUMBERS, builtin_type, default_word, parse_vector_name,
};
use crate::{
    Argument, ArgumentKind, DataType, ImageAccess, LocalVariable, PrintfArgument, PrintfFormat,
    Qualifiers, ScalarRun, ScalarType, Target,
};

/// Every directive, for suggestions.
pub(super) const DIRECTIVES: &str = "target kernel file text no_source gprs argument dimensions \
    lds_bytes scratch_bytes spill_bytes local required_group_size attributes data relocation \
    constant_buffer printf";

/// Reads `key=value` pairs into `target`.
pub(super) fn target(cursor: &mut Cursor<'_>, target: &mut Target) -> Parsed {
    while !cursor.at_end() {
        let key = cursor.token();
        let at_key = cursor.clone();
        cursor.expect("=")?;
        if let Some((_, field)) = TARGET_NUMBERS.iter().find(|it| it.0 == key) {
            *field(target) = cursor.number()?;
        } else if let Some((_, field)) = TARGET_FEATURES.iter().find(|it| it.0 == key) {
            *field(target) = cursor.named()?;
        } else if key == "opencl_version" {
            target.opencl_version = cursor.named()?;
        } else {
            let keys = TARGET_NUMBERS.iter().map(|it| it.0).chain(TARGET_FEATURES.map(|it| it.0));
            return Err(at_key.unknown("a key of the target", keys.chain(["opencl_version"])));
        }
    }
    Ok(())
}

impl Line<'_, '_> {
    /// Reads the rest of the kernel's directive `name`.
    pub fn directive(&mut self, name: &str) -> Parsed {
        let Self { cursor, kernel } = self;
        match name {
            "argument" => self.declare_argument()?,
            "dimensions" => kernel.dimensions = cursor.number()?,
            "lds_bytes" => kernel.lds_bytes = cursor.number()?,
            "scratch_bytes" => kernel.scratch_bytes = cursor.number()?,
            "spill_bytes" => kernel.spill_bytes = cursor.number()?,
            "attributes" => kernel.attributes = cursor.string()?,
            "relocation" => kernel.constant_data.relocations.push(cursor.number()?),
            "printf" => kernel.printf_formats.push(printf_format(cursor)?),
            "data" => kernel.constant_data.bytes.extend(data(cursor)?),
            "local" => kernel.local_variables.push(LocalVariable {
                name: cursor.name()?,
                offset: next_number(cursor)?,
                bytes: next_number(cursor)?,
            }),
            "required_group_size" => {
                let size = [cursor.number()?, next_number(cursor)?, next_number(cursor)?];
                kernel.required_group_size = Some(size);
            }
            "constant_buffer" => {
                let resource = self.resource()?;
                self.kernel.constant_buffers.push(resource);
            }
            _ => return Err(cursor.unknown("a directive", DIRECTIVES.split(' '))),
        }
        Ok(())
    }

    fn declare_argument(&mut self) -> Parsed {
        let Self { cursor, kernel } = self;
        let (kind, mut type_name) = argument_kind(cursor)?;
        let name = cursor.name()?;
        let mut word = default_word(kernel, kernel.arguments.len());
        if cursor.eat("word") {
            word = assigned(cursor, Cursor::number)?;
        }
        let word = word.try_into().map_err(|_| cursor.error("the launch constants are full"))?;
        if cursor.eat("type_name") {
            type_name = assigned(cursor, Cursor::string)?;
        }
        kernel.arguments.push(Argument { name, type_name, kind, word });
        Ok(())
    }
}

fn next_number(cursor: &mut Cursor<'_>) -> Parsed<u32> {
    cursor.expect(",")?;
    cursor.number()
}

fn assigned<'a, T>(cursor: &mut Cursor<'a>, value: fn(&mut Cursor<'a>) -> Parsed<T>) -> Parsed<T> {
    cursor.expect("=")?;
    value(cursor)
}

/// An argument's kind, and its type as written without qualifiers.
fn argument_kind(cursor: &mut Cursor<'_>) -> Parsed<(ArgumentKind, String)> {
    let space = cursor.eat_named();
    let access = if space.is_none() { cursor.eat_named() } else { None };
    let mut qualifiers = Qualifiers::default();
    while let Some((_, field)) = QUALIFIERS.iter().find(|it| space.is_some() && cursor.eat(it.0)) {
        *field(&mut qualifiers) = true;
    }
    let start = cursor.clone();
    let kind = if let Some(space) = space {
        let element = layout(cursor)?;
        cursor.expect("*")?;
        ArgumentKind::Pointer { space, element, qualifiers }
    } else if access.is_some() || cursor.peek().starts_with("image") {
        ArgumentKind::Image {
            shape: cursor.named()?,
            access: access.unwrap_or(ImageAccess::ReadOnly),
        }
    } else if cursor.eat("sampler_t") {
        ArgumentKind::Sampler
    } else {
        ArgumentKind::Value(layout(cursor)?)
    };
    Ok((kind, cursor.extend_from(&start).replace(" *", "*")))
}

/// `float4`, or `{bytes=16 alignment=4, int at 0, float3 at 4}`.
fn layout(cursor: &mut Cursor<'_>) -> Parsed<DataType> {
    if !cursor.eat("{") {
        return builtin_type(cursor.token()).ok_or_else(|| cursor.expected("a type"));
    }
    let mut field = |name| cursor.expect(name).and_then(|()| assigned(cursor, Cursor::number));
    let (bytes, alignment, mut runs) = (field("bytes")?, field("alignment")?, Vec::new());
    while cursor.eat(",") {
        let (scalar, count) = scalars(cursor)?;
        cursor.expect("at")?;
        runs.push(ScalarRun { offset: cursor.number()?, scalar, count });
    }
    cursor.expect("}")?;
    Ok(DataType { bytes, alignment, runs })
}

fn scalars<Count: TryFrom<u32>>(cursor: &mut Cursor<'_>) -> Parsed<(ScalarType, Count)> {
    parse_vector_name(cursor.token())
        .and_then(|(scalar, count)| Some((scalar, count.try_into().ok()?)))
        .ok_or_else(|| cursor.expected("a scalar or vector type"))
}

/// A list of 32-bit words and strings.
fn data(cursor: &mut Cursor<'_>) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        if cursor.peek() == "\"" {
            bytes.extend(cursor.bytes()?);
        } else {
            bytes.extend(cursor.literal()?.to_le_bytes());
        }
        if !cursor.eat(",") {
            return Ok(bytes);
        }
    }
}

fn printf_format(cursor: &mut Cursor<'_>) -> Parsed<PrintfFormat> {
    let (format, mut arguments) = (cursor.bytes()?, Vec::new());
    while cursor.eat(",") {
        arguments.push(if cursor.eat("text") {
            PrintfArgument::Text
        } else {
            let (scalar, count) = scalars(cursor)?;
            PrintfArgument::Value { scalar, count }
        });
    }
    Ok(PrintfFormat { format, arguments })
}
