//! Declarators and type names (C99 6.7.5 and 6.7.6).

use super::Parser;
use super::attributes::vector_of;
use super::specifiers::Specifiers;
use crate::check::{Attributes, Name, Parameter, StorageClass};
use crate::context::{Problem, Result, fail};
use crate::lex::{Keyword, Punctuator};
use crate::source::Span;
use crate::types::{Qualified, Type};

/// What a declarator declares.
pub(super) struct Declared {
    pub name: Option<Name>,
    /// For a function, its result.
    pub ty: Qualified,
    /// `Some` for a function.
    pub parameters: Option<Vec<Parameter>>,
    pub attributes: Attributes,
    /// The qualifiers in the brackets of an array parameter, which belong to its pointer.
    bracketed: Qualified,
    span: Span,
}

impl Declared {
    /// The type, where it must not be a function's.
    pub fn object(&self) -> Result<Qualified> {
        match self.parameters {
            None => Ok(self.ty),
            Some(_) => Err(no_function_pointers(self.span)),
        }
    }
}

fn no_function_pointers(span: Span) -> Problem {
    Problem::new(span, "OpenCL C has no pointers to functions, nor any other use for their types")
}

/// One step from the type of the specifiers towards the declared one.
enum Derivation {
    Pointer(Qualified),
    Array(Option<i128>, Qualified),
    Function(Vec<Parameter>),
}

impl Parser<'_> {
    /// Reads a declarator, which may lack a name, and the attributes after it.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declared> {
        let start = self.peek().span;
        let mut attributes = specifiers.attributes.clone();
        let (name, derivations) = self.derivations(&mut attributes)?;
        self.attributes(&mut attributes)?;
        let span = name.map_or(start, |name| name.span);
        let (mut ty, mut parameters, mut bracketed) = (specifiers.object, None, Type::Void.into());
        if let Some(lanes) = attributes.lanes {
            ty.ty = vector_of(ty.ty, lanes, span)?;
        }
        for derivation in derivations {
            match derivation {
                _ if parameters.is_some() => return Err(no_function_pointers(span)),
                Derivation::Pointer(_) if matches!(ty.ty, Type::Image(..) | Type::Sampler) => {
                    fail!(span, "there are no pointers to images or samplers")
                }
                Derivation::Pointer(own) => ty = own.part(self.check.tree.types.pointer_to(ty)),
                Derivation::Array(length, qualifiers) => {
                    ty.ty = self.check.array_type(ty.ty, length, span)?;
                    bracketed = qualifiers;
                }
                Derivation::Function(list) => parameters = Some(list),
            }
        }
        Ok(Declared { name, ty, parameters, attributes, bracketed, span })
    }

    fn derivations(
        &mut self,
        attributes: &mut Attributes,
    ) -> Result<(Option<Name>, Vec<Derivation>)> {
        let mut derivations = Vec::new();
        self.attributes(attributes)?;
        while self.eat(Punctuator::Star) {
            derivations.push(Derivation::Pointer(self.qualifiers(attributes)?));
        }
        let next = self.peek_at(1);
        let is_nested = self.peek().is(Punctuator::OpenParen)
            && !(next.is(Punctuator::CloseParen) || self.begins_type(next));
        let (name, inner) = match is_nested {
            true => self.parenthesized(|this| this.derivations(attributes))?,
            false => (self.optional_name(), Vec::new()),
        };
        let pointers = derivations.len();
        loop {
            if self.eat(Punctuator::OpenBracket) {
                derivations.push(self.nested(Self::array_suffix)?);
            } else if self.eat(Punctuator::OpenParen) {
                derivations
                    .push(Derivation::Function(self.scoped(|this| this.parameter_list(name))?));
            } else {
                break;
            }
        }
        derivations[pointers..].reverse();
        derivations.extend(inner);
        Ok((name, derivations))
    }

    fn qualifiers(&mut self, attributes: &mut Attributes) -> Result<Qualified> {
        let mut qualifiers = Type::Void.into();
        loop {
            self.attributes(attributes)?;
            if !self.qualifier(&mut qualifiers)? {
                return Ok(qualifiers);
            }
        }
    }

    fn array_suffix(&mut self) -> Result<Derivation> {
        self.eat_keyword(Keyword::Static);
        let qualifiers = self.qualifiers(&mut Attributes::default())?;
        self.eat_keyword(Keyword::Static);
        let mut length = None;
        if !self.peek().is(Punctuator::CloseBracket) {
            let written = self.assignment()?;
            let known = self.check.integer_constant(written, "the length of an array");
            length = Some(known.map_err(|p| p.help("OpenCL C has no variable-length arrays"))?);
        }
        self.expect(Punctuator::CloseBracket)?;
        Ok(Derivation::Array(length, qualifiers))
    }

    fn parameter_list(&mut self, function: Option<Name>) -> Result<Vec<Parameter>> {
        if self.peek_at(1).is(Punctuator::CloseParen) {
            self.eat_keyword(Keyword::Void);
        }
        let is_printf = function.is_some_and(|name| self.check.text(name.symbol) == "printf");
        let parameters = self.list(Punctuator::CloseParen, |this| {
            let span = this.peek().span;
            match this.eat(Punctuator::Ellipsis) {
                true if is_printf => Ok(None),
                true => fail!(span, "only `printf` can take a variable number of arguments"),
                false => this.parameter().map(Some),
            }
        })?;
        Ok(parameters.into_iter().flatten().collect())
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let (first, next) = (self.peek(), self.peek_at(1));
        let is_alone = next.is(Punctuator::Comma) || next.is(Punctuator::CloseParen);
        if is_alone && first.identifier().is_some() && !self.begins_type(first) {
            fail!(first.span, "this parameter needs a type: old-style lists are not supported");
        }
        let specifiers = self.specifiers()?;
        if specifiers.storage != StorageClass::None {
            fail!(specifiers.span, "a parameter cannot have a storage class");
        }
        let declared = self.declarator(&specifiers)?;
        let span = declared.name.map_or(specifiers.span, |name| name.span);
        let mut object = self.check.parameter_type(declared.object()?, span)?;
        object.is_restrict |= declared.bracketed.is_restrict;
        let type_name = self.reported_type_name(&specifiers, object.ty);
        Ok(Parameter { name: declared.name, object, type_name, span })
    }

    /// A parameter's type as it was written, without qualifiers or blanks.
    fn reported_type_name(&self, specifiers: &Specifiers, ty: Type) -> String {
        let base = match (specifiers.alias, specifiers.object.ty) {
            (Some((Some(tag), name)), _) => format!("{} {}", tag.keyword(), self.check.text(name)),
            (Some((None, name)), _) => self.check.text(name).to_owned(),
            (None, base) => self.check.type_name(base),
        };
        if ty.is_pointer() && ty != specifiers.object.ty { base + "*" } else { base }
    }

    pub(super) fn type_name(&mut self) -> Result<Qualified> {
        let specifiers = self.specifiers()?;
        let declared = self.declarator(&specifiers)?;
        match declared.name {
            Some(name) => fail!(name.span, "expected only a type here, not a name"),
            None => declared.object(),
        }
    }
}
