//! `#pragma` and `_Pragma`. Those that matter to the parser are kept beside the tokens; unknown
//! ones are ignored, as C99 6.10.6 asks.

use super::Preprocessor;
use crate::context::{Problem, Result, fail};
use crate::ir::Unroll;
use crate::lex::{Punctuator, Token, TokenKind};
use crate::source::Span;

/// The pragmas of a unit, each with the index of the token that follows it.
#[derive(Default)]
pub(crate) struct Pragmas {
    unrolling: Vec<(usize, Unroll)>,
    packing: Vec<(usize, Option<u32>)>,
    contraction_ends: Option<usize>,
}

impl Pragmas {
    /// Whether code before a token may be contracted. `FP_CONTRACT ON` only gives leave, so it is
    /// right to take the first `OFF` as final.
    pub fn may_contract_before(&self, token: usize) -> bool {
        self.contraction_ends.is_none_or(|end| token <= end)
    }

    /// The `#pragma unroll` just before a token.
    pub fn unroll_at(&self, token: usize) -> Option<Unroll> {
        latest(&self.unrolling, token).filter(|found| found.0 == token).map(|found| found.1)
    }

    /// The most alignment that `#pragma pack` leaves to a member declared at a token.
    pub fn packing_at(&self, token: usize) -> Option<u32> {
        latest(&self.packing, token)?.1
    }
}

fn latest<T>(pragmas: &[(usize, T)], token: usize) -> Option<&(usize, T)> {
    pragmas[..pragmas.partition_point(|pragma| pragma.0 <= token)].last()
}

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, span: Span) -> Result<()> {
        let [open, text, close] =
            [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?];
        let is_enclosed = open.is(Punctuator::OpenParen) && close.is(Punctuator::CloseParen);
        if !is_enclosed || text.kind != TokenKind::String {
            fail!(span, "`_Pragma` takes one string in parentheses");
        }
        let quoted = self.spelling(&text);
        let text = quoted[1..quoted.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
        let line = self.tokens_at(&text, span);
        self.pragma(span, &line)
    }

    pub(super) fn pragma(&mut self, span: Span, line: &[Token]) -> Result<()> {
        let words: Vec<&str> = line.iter().map(|token| self.spelling(token)).collect();
        let unroll = match words[..] {
            ["unroll", ..] => self.unroll_factor(span, &line[1..])?,
            ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ")"] => Unroll::By(1),
            ["clang", "loop", "unroll", "(", "full" | "enable", ")"] => Unroll::Fully,
            ["pack", ..] => return self.pack(span, &line[1..]),
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF" | "off"] => {
                self.output.pragmas.contraction_ends.get_or_insert(self.output.tokens.len());
                return Ok(());
            }
            ["once"] => {
                self.include_only_once();
                return Ok(());
            }
            ["OPENCL", "EXTENSION", ref rest @ ..] => {
                if let Some(fault) = self.extension_fault(rest) {
                    self.context.warn(Problem::new(line.get(2).map_or(span, |t| t.span), fault));
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.output.pragmas.unrolling.push((self.output.tokens.len(), unroll));
        Ok(())
    }

    /// Whatever the device has is always on, so the pragma can only be mistaken.
    fn extension_fault(&self, words: &[&str]) -> Option<String> {
        match *words {
            [name, ":", "enable" | "require", ..] if name != "all" => {
                let is_missing = !self.dialect.has_extension(name);
                is_missing.then(|| format!("this device does not have the extension `{name}`"))
            }
            [_, ":", _, ..] => None,
            _ => Some("expected `NAME : enable` or `NAME : disable`".to_owned()),
        }
    }

    fn unroll_factor(&mut self, span: Span, line: &[Token]) -> Result<Unroll> {
        let line = self.expand_all(line, span)?;
        // A factor that names a variable is beyond the preprocessor, and it is only a hint.
        if line.is_empty() || line.iter().any(|token| token.identifier().is_some()) {
            return Ok(Unroll::Fully);
        }
        let Ok(factor) = self.condition(span, &line) else {
            self.context.warn(Problem::new(span, "this `#pragma unroll` has no valid factor"));
            return Ok(Unroll::Automatic);
        };
        Ok(Unroll::By(factor.clamp(1, u32::MAX.into()) as u32))
    }

    fn pack(&mut self, span: Span, line: &[Token]) -> Result<()> {
        let position = self.output.tokens.len();
        let before = self.output.pragmas.packing_at(position);
        let mut packing = None;
        for token in self.expand_all(line, span)? {
            match (token.kind, self.spelling(&token)) {
                (_, "push") => {
                    self.saved_packing.push(before);
                    packing = before;
                }
                (_, "pop") => packing = self.saved_packing.pop().flatten(),
                (TokenKind::Number, text) => {
                    packing = text.parse().ok().filter(|bytes: &u32| bytes.is_power_of_two());
                    if packing.is_none() {
                        fail!(token.span, "`#pragma pack` takes a power of two");
                    }
                }
                _ => {}
            }
        }
        self.output.pragmas.packing.push((position, packing));
        Ok(())
    }
}
