//! `__attribute__((...))`, as in OpenCL 1.2 6.7.2 and 6.11. One that is unknown draws a warning,
//! and one that would change the program's meaning is refused.

use super::Parser;
use crate::check::Attributes;
use crate::context::{Result, fail};
use crate::ir::Unroll;
use crate::lex::{Keyword, Punctuator, TokenKind};
use crate::source::Span;
use crate::types::{Scalar, Type};

/// The alignment of `long16`, which `aligned` means when it has no number.
const LARGEST_TYPE_ALIGNMENT: u16 = 128;
const MAX_ALIGNMENT: u16 = 1 << 15;

/// Hints and promises that this compiler has no use for. `endian` is one because the host and the
/// device are both little-endian.
const HARMLESS: &str = "always_inline noinline flatten unused used deprecated const pure nothrow \
    noreturn nonnull warn_unused_result may_alias hot cold fallthrough convergent noduplicate \
    optnone weak visibility format nosvm endian maybe_unused";

impl Parser<'_> {
    /// Adds any attributes that stand here to `attributes`.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.eat_keyword(Keyword::Attribute) {
            self.parenthesized(|this| {
                this.expect(Punctuator::OpenParen)?;
                this.list(Punctuator::CloseParen, |this| this.attribute(attributes))
            })?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        if !matches!(self.peek().kind, TokenKind::Identifier | TokenKind::Keyword(_)) {
            return Ok(());
        }
        let token = self.advance();
        let (text, span) = (self.check.context.symbols.shared(token.text), token.span);
        let name = text.trim_matches('_');
        let has_arguments = self.peek().is(Punctuator::OpenParen);
        match name {
            "packed" => attributes.is_packed = true,
            "overloadable" => attributes.is_overloadable = true,
            "aligned" => {
                let bytes =
                    if has_arguments { self.alignment(span)? } else { LARGEST_TYPE_ALIGNMENT };
                attributes.alignment = attributes.alignment.max(Some(bytes));
            }
            "reqd_work_group_size" | "work_group_size_hint" => {
                let [x, y, z] = self.positive_numbers(name, span)?;
                attributes.kernel.texts.push(format!("{name}({x},{y},{z})"));
                if name == "reqd_work_group_size" {
                    attributes.kernel.required_group_size = Some([x, y, z]);
                }
            }
            "vec_type_hint" => {
                let ty = self.parenthesized(Self::type_name)?.ty;
                attributes.kernel.texts.push(format!("{name}({})", self.check.type_name(ty)));
            }
            "opencl_unroll_hint" if has_arguments => {
                attributes.unroll = Some(Unroll::By(self.positive_numbers::<1>(name, span)?[0]));
            }
            "opencl_unroll_hint" => attributes.unroll = Some(Unroll::Fully),
            "ext_vector_type" => {
                attributes.lanes = Some(self.positive_numbers::<1>(name, span)?[0])
            }
            "vector_size" | "mode" | "cleanup" | "alias" | "address_space"
            | "transparent_union" => {
                fail!(span, "the attribute `{name}` is not supported")
            }
            _ => {
                if !HARMLESS.split_whitespace().any(|known| known == name) {
                    self.check.warn(span, format!("the unknown attribute `{name}` is ignored"));
                }
                self.skip_arguments()?;
            }
        }
        Ok(())
    }

    fn alignment(&mut self, span: Span) -> Result<u16> {
        let [bytes] = self.positive_numbers("aligned", span)?;
        if !bytes.is_power_of_two() || bytes > MAX_ALIGNMENT.into() {
            fail!(span, "an alignment must be a power of two, and at most {MAX_ALIGNMENT}");
        }
        Ok(bytes as u16)
    }

    fn positive_numbers<const N: usize>(&mut self, name: &str, span: Span) -> Result<[u32; N]> {
        self.expect(Punctuator::OpenParen)?;
        let numbers = self.list(Punctuator::CloseParen, |this| {
            let start = this.peek().span;
            match u32::try_from(this.integer_constant("this argument")?) {
                Ok(number @ 1..) => Ok(number),
                _ => fail!(this.since(start), "`{name}` takes positive 32-bit numbers"),
            }
        })?;
        match numbers.try_into() {
            Ok(numbers) => Ok(numbers),
            Err(numbers) => fail!(span, "`{name}` takes {N} numbers, not {}", numbers.len()),
        }
    }

    fn skip_arguments(&mut self) -> Result<()> {
        let mut depth = usize::from(self.eat(Punctuator::OpenParen));
        while depth > 0 {
            match self.advance().kind {
                TokenKind::End => return Err(self.expected("`)`")),
                TokenKind::Punctuator(Punctuator::OpenParen) => depth += 1,
                TokenKind::Punctuator(Punctuator::CloseParen) => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Applies clang's `ext_vector_type`.
pub(super) fn vector_of(element: Type, lanes: u32, span: Span) -> Result<Type> {
    match (element, lanes) {
        (Type::Number(scalar, 1), 2..=4 | 8 | 16) if scalar != Scalar::Bool => {
            Ok(Type::Number(scalar, lanes as u8))
        }
        _ => fail!(span, "`ext_vector_type` makes vectors of 2, 3, 4, 8 or 16 numbers"),
    }
}
