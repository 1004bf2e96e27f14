//! Macro definitions: `#define`, `#undef`, and the table that they change.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Preprocessor, predefined};
use crate::context::{Problem, Result, fail};
use crate::lex::{Punctuator, Token};
use crate::source::{Origin, Span};
use crate::symbol::Symbol;

/// One piece of a macro's body.
pub(super) enum Piece {
    Token(Token),
    /// A parameter, by its index, and the token that named it.
    Argument(usize, Token),
    /// `#parameter`
    Stringized(usize, Token),
    /// `##`
    Paste,
}

pub(super) struct Macro {
    /// The number of parameters, the variable one included; `None` without parentheses.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    pub body: Vec<Piece>,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum Definition {
    Text(Rc<Macro>),
    Line,
    File,
    Counter,
    /// `__has_include` and its kin, which only `#if` evaluates.
    Query,
}

/// What a name means to the preprocessor.
#[derive(Default)]
pub(super) struct Slot {
    definition: Option<Definition>,
    /// Whether the predefined macros have been searched for the name.
    is_resolved: bool,
    /// Whether the macro's own replacement is being read.
    pub is_active: bool,
}

#[derive(Default)]
struct Parameters {
    indices: FxHashMap<Symbol, usize>,
    is_variadic: bool,
}

impl Preprocessor<'_> {
    pub(super) fn definition(&mut self, name: Symbol) -> Option<Definition> {
        if !self.macros.entry(name).is_resolved {
            let definition = self.predefined(name);
            self.set_definition(name, definition);
        }
        self.macros.entry(name).definition.clone()
    }

    fn set_definition(&mut self, name: Symbol, definition: Option<Definition>) {
        let slot = self.macros.entry(name);
        (slot.definition, slot.is_resolved) = (definition, true);
    }

    fn predefined(&mut self, name: Symbol) -> Option<Definition> {
        Some(match self.text(name) {
            "__LINE__" => Definition::Line,
            "__FILE__" => Definition::File,
            "__COUNTER__" => Definition::Counter,
            "__has_include" | "__has_attribute" | "__has_builtin" | "__has_extension"
            | "__has_feature" => Definition::Query,
            name => {
                let line = format!("{name}{}", predefined::definition(name, &self.dialect)?);
                let line = self.tokens_of("<predefined>", &line, Origin::Compiler);
                Definition::Text(Rc::new(self.parse_macro(&line).ok()?))
            }
        })
    }

    /// The name that a directive such as `#ifdef` starts with.
    pub(super) fn macro_name(&self, directive: Span, line: &[Token]) -> Result<Symbol> {
        let span = line.first().map_or(directive, |token| token.span);
        match line.first().and_then(Token::identifier) {
            Some(name) if self.text(name) == "defined" => {
                fail!(span, "`defined` cannot be a macro")
            }
            Some(name) => Ok(name),
            None => fail!(span, "expected the name of a macro"),
        }
    }

    pub(super) fn undefine(&mut self, directive: Span, line: &[Token]) -> Result<()> {
        let name = self.macro_name(directive, line)?;
        self.set_definition(name, None);
        Ok(())
    }

    pub(super) fn define(&mut self, directive: Span, line: &[Token]) -> Result<()> {
        let name = self.macro_name(directive, line)?;
        let new = self.parse_macro(line)?;
        // Kernels often bring their own `M_PI` or `FLT_MAX`, which is not worth a warning.
        if let Some(Definition::Text(old)) = self.macros.entry(name).definition.clone()
            && self.context.origin(old.span) == Some(Origin::User)
            && !is_same_macro(&old, &new)
        {
            let message = format!("the macro `{}` is redefined", self.text(name));
            self.context
                .warn(Problem::new(new.span, message).note(old.span, "defined here before"));
        }
        self.set_definition(name, Some(Definition::Text(Rc::new(new))));
        Ok(())
    }

    /// Reads a line that starts with a macro's name.
    fn parse_macro(&mut self, line: &[Token]) -> Result<Macro> {
        let (parameters, body) = match &line[1..] {
            [open, rest @ ..] if open.is(Punctuator::OpenParen) && !open.follows_space => {
                let Some(close) = rest.iter().position(|t| t.is(Punctuator::CloseParen)) else {
                    fail!(open.span, "this list of macro parameters is not closed");
                };
                (Some(self.parameters(open.span, &rest[..close])?), &rest[close + 1..])
            }
            body => (None, body),
        };
        Ok(Macro {
            body: pieces(body, parameters.as_ref())?,
            is_variadic: parameters.as_ref().is_some_and(|list| list.is_variadic),
            parameters: parameters.map(|list| list.indices.len()),
            span: line[0].span,
        })
    }

    fn parameters(&mut self, open: Span, list: &[Token]) -> Result<Parameters> {
        let mut parameters = Parameters::default();
        for tokens in list.split(|token| token.is(Punctuator::Comma)).filter(|_| !list.is_empty()) {
            let span = tokens.first().map_or(open, |token| token.span);
            if parameters.is_variadic {
                fail!(span, "`...` must be a macro's last parameter");
            }
            parameters.is_variadic = tokens.last().is_some_and(|t| t.is(Punctuator::Ellipsis));
            let name = match &tokens[..tokens.len() - usize::from(parameters.is_variadic)] {
                [] if parameters.is_variadic => Some(self.context.symbols.intern("__VA_ARGS__")),
                [name] => name.identifier(),
                _ => None,
            };
            let Some(name) = name else { fail!(span, "expected the name of a macro parameter") };
            if parameters.indices.insert(name, parameters.indices.len()).is_some() {
                fail!(span, "the macro has two parameters named `{}`", self.text(name));
            }
        }
        Ok(parameters)
    }
}

fn pieces(body: &[Token], parameters: Option<&Parameters>) -> Result<Vec<Piece>> {
    if let Some(end) = body.first().into_iter().chain(body.last()).find(is_paste) {
        fail!(end.span, "`##` needs a token on each side");
    }
    let index_of = |token: &Token| parameters?.indices.get(&token.identifier()?).copied();
    let mut pieces = Vec::with_capacity(body.len());
    let mut tokens = body.iter();
    while let Some(token) = tokens.next() {
        pieces.push(if is_paste(&token) {
            Piece::Paste
        } else if token.is(Punctuator::Hash) && parameters.is_some() {
            match tokens.next().and_then(index_of) {
                Some(index) => Piece::Stringized(index, *token),
                None => fail!(token.span, "`#` must be followed by a parameter of the macro"),
            }
        } else {
            index_of(token).map_or(Piece::Token(*token), |index| Piece::Argument(index, *token))
        });
    }
    Ok(pieces)
}

fn is_paste(token: &&Token) -> bool {
    token.is(Punctuator::HashHash)
}

fn is_same_macro(old: &Macro, new: &Macro) -> bool {
    let is_same = |pair: (&Piece, &Piece)| match pair {
        (Piece::Token(a), Piece::Token(b)) => (a.kind, a.text) == (b.kind, b.text),
        (Piece::Argument(a, _), Piece::Argument(b, _))
        | (Piece::Stringized(a, _), Piece::Stringized(b, _)) => a == b,
        (Piece::Paste, Piece::Paste) => true,
        _ => false,
    };
    (old.parameters, old.body.len()) == (new.parameters, new.body.len())
        && old.body.iter().zip(&new.body).all(is_same)
}
