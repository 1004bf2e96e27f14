//! Struct, union and enum specifiers (C99 6.7.2.1 and 6.7.2.2).

use super::Parser;
use crate::check::{Attributes, Field, Name, TagKind};
use crate::context::{Result, fail};
use crate::lex::Punctuator;
use crate::types::Type;

impl Parser<'_> {
    /// Reads a specifier from its keyword on, and returns its type and its tag.
    pub(super) fn tagged_type(&mut self, kind: TagKind) -> Result<(Type, Option<Name>)> {
        let keyword = self.advance().span;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let name = self.optional_name();
        let span = self.since(keyword);
        let packing = self.pragmas.packing_at(self.position);
        if !self.eat(Punctuator::OpenBrace) {
            return match name {
                Some(_) => Ok((self.check.tag(kind, name, false)?, name)),
                None => Err(self.expected("a name or `{`")),
            };
        }
        let ty = self.check.tag(kind, name, true)?;
        let Type::Record(id) = ty else {
            let values = self.enumerators()?;
            self.attributes(&mut attributes)?;
            return Ok((self.check.define_enum(name, &values, attributes.is_packed), name));
        };
        let mut fields = Vec::new();
        while !self.eat(Punctuator::CloseBrace) {
            self.struct_declaration(&mut fields)?;
        }
        self.attributes(&mut attributes)?;
        self.check.define_record(id, &fields, &attributes, packing, span)?;
        Ok((ty, name))
    }

    fn struct_declaration(&mut self, fields: &mut Vec<Field>) -> Result<()> {
        if self.declares_nothing()? {
            return Ok(());
        }
        let specifiers = self.specifiers()?;
        if self.eat(Punctuator::Semicolon) {
            if matches!(specifiers.object.ty, Type::Record(_)) && specifiers.alias.is_none() {
                let (object, attributes) = (specifiers.object, specifiers.attributes);
                fields.push(Field { name: None, object, attributes, span: specifiers.span });
            }
            return Ok(());
        }
        fields.extend(self.list(Punctuator::Semicolon, |this| {
            let declared = this.declarator(&specifiers)?;
            if this.peek().is(Punctuator::Colon) {
                fail!(this.peek().span, "OpenCL C has no bit-fields");
            }
            let name = declared.name.ok_or_else(|| this.expected("the name of a member"))?;
            let (object, span) = (declared.object()?, name.span);
            Ok(Field { name: Some(name), object, attributes: declared.attributes, span })
        })?);
        Ok(())
    }

    fn enumerators(&mut self) -> Result<Vec<i128>> {
        let mut next = 0;
        self.list(Punctuator::CloseBrace, |this| {
            let name = this.name("the name of an enumerator")?;
            this.attributes(&mut Attributes::default())?;
            if this.eat(Punctuator::Assign) {
                next = this.integer_constant("the value of an enumerator")?;
            }
            this.check.declare_enumerator(name, next)?;
            next += 1;
            Ok(next - 1)
        })
    }
}
