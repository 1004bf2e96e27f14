//! Calls of `printf` (OpenCL 1.2, 6.12.13). The host does the formatting, so the format is read
//! here only far enough to tell strings from other pointers and to count the arguments.

use sim_isa::{PrintfArgument, PrintfFormat};

use super::Checker;
use crate::context::{Result, fail};
use crate::source::Span;
use crate::tree::{ExpressionId, ExpressionKind};
use crate::types::{AddressSpace, Type};

/// The letter that ends each conversion which takes an argument.
fn conversions(format: &[u8]) -> Vec<u8> {
    let mut letters = Vec::new();
    let mut bytes = format.iter().copied();
    while bytes.any(|byte| byte == b'%') {
        for byte in bytes.by_ref() {
            if byte == b'*' {
                letters.push(b'd');
            } else if !b"-+ #.0123456789vhl".contains(&byte) {
                letters.extend((byte != b'%').then_some(byte));
                break;
            }
        }
    }
    letters
}

impl Checker<'_> {
    pub(super) fn printf(
        &mut self,
        arguments: &[ExpressionId],
        span: Span,
    ) -> Result<ExpressionId> {
        let Some(format) = arguments.first().and_then(|&first| self.tree.evaluate_string(first))
        else {
            fail!(span, "the format of `printf` must be a string known at compile time");
        };
        let letters = conversions(&format);
        let (wanted, given) = (letters.len(), arguments.len() - 1);
        if wanted != given {
            self.warn(span, format!("the format has {wanted} conversions for {given} arguments"));
        }
        let (mut values, mut kinds) = (Vec::new(), Vec::new());
        for (at, &argument) in arguments[1..].iter().enumerate() {
            let argument = self.promote(argument)?;
            values.push(argument);
            kinds.push(self.printf_argument(argument, letters.get(at) == Some(&b's'))?);
        }
        let format = Box::new(PrintfFormat { format, arguments: kinds });
        self.value(ExpressionKind::Printf(format, values), Type::INT, span)
    }

    fn printf_argument(&self, argument: ExpressionId, is_text: bool) -> Result<PrintfArgument> {
        let (ty, span) = (self.ty(argument), self.span(argument));
        let space = self.tree.types.pointee(ty).map(|pointee| pointee.space());
        match ty {
            _ if is_text && space == Some(AddressSpace::Constant) => Ok(PrintfArgument::Text),
            _ if is_text => {
                fail!(span, "`%s` takes a string literal, not `{}`", self.type_name(ty))
            }
            Type::Number(..) | Type::Pointer(_) => {
                Ok(PrintfArgument::Value { scalar: ty.element().into(), count: ty.lanes().1 })
            }
            _ => fail!(span, "`printf` cannot print a `{}`", self.type_name(ty)),
        }
    }
}
