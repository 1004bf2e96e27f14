//! The C99 preprocessor (6.10), with the GNU forms that kernels use.
//!
//! Tokens are pulled through three layers. At the bottom, [`directive`] reads the files and obeys
//! their `#` lines. Above it, [`expand`] keeps a stack of macro replacements that are being read
//! again. At the top, [`preprocess`] collects the result, and keeps the pragmas beside it.

mod condition;
mod definition;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;
#[cfg(test)]
mod tests;

pub(crate) use include::Includes;
pub(crate) use pragma::Pragmas;

use crate::context::{Context, Problem, Result};
use crate::dialect::Dialect;
use crate::lex::{Lexer, Token, TokenKind};
use crate::limits;
use crate::options::{MacroOption, Options};
use crate::source::{Origin, Source, Span};
use crate::symbol::{Symbol, SymbolMap};

/// A translation unit, ready for the parser.
#[derive(Default)]
pub(crate) struct Preprocessed {
    pub tokens: Vec<Token>,
    pub pragmas: Pragmas,
}

struct Preprocessor<'a> {
    context: &'a mut Context,
    options: &'a Options,
    dialect: Dialect,
    includes: &'a mut Includes,
    /// The file being read, on top of those that include it.
    files: Vec<directive::OpenFile>,
    macros: SymbolMap<definition::Slot>,
    replacements: Vec<expand::Replacement>,
    /// Tokens copied by macro expansion so far.
    work: usize,
    argument_depth: u32,
    /// The next value of `__COUNTER__`.
    counter: u32,
    /// The alignments saved by `#pragma pack(push)`.
    saved_packing: Vec<Option<u32>>,
    output: Preprocessed,
}

/// Preprocesses one source. Errors go to the context, and cut the result short.
pub(crate) fn preprocess(
    context: &mut Context,
    source: &Source,
    options: &Options,
    dialect: Dialect,
    includes: &mut Includes,
) -> Preprocessed {
    let mut preprocessor = Preprocessor {
        context,
        options,
        dialect,
        includes,
        files: Vec::new(),
        macros: SymbolMap::default(),
        replacements: Vec::new(),
        work: 0,
        argument_depth: 0,
        counter: 0,
        saved_packing: Vec::new(),
        output: Preprocessed::default(),
    };
    if let Err(problem) = preprocessor.run(source) {
        preprocessor.context.report(problem);
    }
    preprocessor.output
}

impl Preprocessor<'_> {
    fn run(&mut self, source: &Source) -> Result<()> {
        self.apply_macro_options()?;
        self.open(source.name.as_str().into(), source.normalized_text(), None)?;
        let pragma_operator = self.context.symbols.intern("_Pragma");
        loop {
            let token = self.next_expanded()?;
            if token.kind == TokenKind::End {
                return Ok(());
            } else if token.identifier() == Some(pragma_operator) {
                self.pragma_operator(token.span)?;
            } else if self.output.tokens.len() == limits::TOKENS {
                return Err(Problem::limit(token.span, "too many tokens", limits::TOKENS));
            } else {
                self.output.tokens.push(token);
            }
        }
    }

    fn apply_macro_options(&mut self) -> Result<()> {
        for option in &self.options.macros {
            let text = match option {
                MacroOption::Define(text) if text.contains('=') => text.replacen('=', " ", 1),
                MacroOption::Define(name) => format!("{name} 1"),
                MacroOption::Undefine(name) => name.clone(),
            };
            let line = self.tokens_of("<build options>", &text, Origin::User);
            let span = line.first().map_or(Span::NONE, |token| token.span);
            match option {
                MacroOption::Define(_) => self.define(span, &line)?,
                MacroOption::Undefine(_) => self.undefine(span, &line)?,
            }
        }
        Ok(())
    }

    /// The tokens of text that is in no file, under a name for messages to show.
    fn tokens_of(&mut self, name: &str, text: &str, origin: Origin) -> Vec<Token> {
        let file = self.context.sources.add(name.into(), text.into(), origin);
        Lexer::new(&self.context.sources.files[file]).collect(&mut self.context.symbols)
    }

    /// The tokens of text that the preprocessor made, all placed at `span`.
    fn tokens_at(&mut self, text: &str, span: Span) -> Vec<Token> {
        let mut tokens = Lexer::at(text.into(), 0).collect(&mut self.context.symbols);
        tokens.iter_mut().for_each(|token| (token.span, token.starts_line) = (span, false));
        tokens
    }

    fn text(&self, symbol: Symbol) -> &str {
        &self.context.symbols[symbol]
    }

    fn spelling(&self, token: &Token) -> &str {
        token.spelling(&self.context.symbols)
    }
}
