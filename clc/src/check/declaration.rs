//! Declarations of variables and typedefs, and the rules of the address spaces (OpenCL 1.2, 6.5).

use sim_isa::OpenClVersion;

use super::literal::no_half_arithmetic;
use super::{Binding, Checker, InitializerSyntax, Name};
use crate::context::{Problem, Result, fail};
use crate::ir::Unroll;
use crate::limits;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{
    Data, ExpressionId, ExpressionKind, Initializer, InitializerStep, KernelAttributes, Linkage,
    Statement, Variable, VariableId,
};
use crate::types::{AddressSpace, Qualified, Scalar, Type};

/// The sizes of private variable that are worth keeping as [tables](Variable::is_table). A smaller
/// one does better in registers.
const TABLE_BYTES: std::ops::RangeInclusive<u32> = 64..=64 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum StorageClass {
    #[default]
    None,
    Typedef,
    Extern,
    Static,
}

/// The attributes that have an effect, and the function specifiers.
#[derive(Clone, Default)]
pub(crate) struct Attributes {
    pub alignment: Option<u16>,
    pub is_packed: bool,
    pub is_overloadable: bool,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub kernel: KernelAttributes,
    pub unroll: Option<Unroll>,
    /// From `ext_vector_type`.
    pub lanes: Option<u32>,
}

pub(crate) struct Parameter {
    pub name: Option<Name>,
    pub object: Qualified,
    /// The type's name as `CL_KERNEL_ARG_TYPE_NAME` reports it.
    pub type_name: String,
    pub span: Span,
}

/// One declarator, with the specifiers before it.
pub(crate) struct Declaration {
    pub name: Name,
    /// For a function, its result.
    pub object: Qualified,
    pub storage: StorageClass,
    pub attributes: Attributes,
}

impl Checker<'_> {
    pub fn declare_typedef(&mut self, declaration: &Declaration) -> Result<()> {
        let Declaration { name, mut object, .. } = *declaration;
        object.alignment = declaration.attributes.alignment.or(object.alignment);
        if let Type::Record(id) = object.ty {
            let text = &self.context.symbols[name.symbol];
            self.tree.types.records[id].name.get_or_insert_with(|| text.to_owned());
        }
        match self.scopes.find_here(name.symbol) {
            Some((Binding::Typedef(earlier), _)) if earlier == object => Ok(()),
            _ => self.bind_new(name, Binding::Typedef(object)),
        }
    }

    pub(super) fn new_variable(
        &mut self,
        name: Symbol,
        object: Qualified,
        span: Span,
    ) -> VariableId {
        self.tree.variables.push(Variable {
            name,
            object,
            span,
            linkage: Linkage::Internal,
            is_address_taken: false,
            may_change: false,
            loose_pointers: 0,
            known: None,
            data: None,
        })
    }

    /// Brings a variable into scope, before its initialiser is read.
    pub fn declare_variable(&mut self, declaration: &Declaration) -> Result<VariableId> {
        let Declaration { name, storage, ref attributes, .. } = *declaration;
        if attributes.is_kernel {
            fail!(name.span, "only a function can be a kernel");
        }
        self.require_storage_class(storage, name.span)?;
        let space = Some(self.variable_space(declaration)?);
        let alignment = attributes.alignment.max(declaration.object.alignment);
        let object = Qualified { space, alignment, ..declaration.object };
        match object.ty {
            Type::Image(..) => fail!(name.span, "an image can only be a function's parameter"),
            Type::Number(Scalar::Half, _) => return Err(no_half_arithmetic(name.span)),
            _ if self.function.is_none() || storage == StorageClass::Extern => {
                return self.declare_global(name, object, storage);
            }
            _ => {}
        }
        let id = self.new_variable(name.symbol, object, name.span);
        self.bind_new(name, Binding::Variable(id)).map(|()| id)
    }

    pub(super) fn require_storage_class(&self, storage: StorageClass, span: Span) -> Result<()> {
        match storage {
            StorageClass::Static => self.dialect.require(OpenClVersion::V1_2, "`static`", span),
            StorageClass::Extern => self.dialect.require(OpenClVersion::V1_2, "`extern`", span),
            StorageClass::None | StorageClass::Typedef => Ok(()),
        }
    }

    fn variable_space(&mut self, declaration: &Declaration) -> Result<AddressSpace> {
        let Declaration { name, object, storage, .. } = *declaration;
        let function = self.function.as_ref().map(|open| &self.tree.functions[open.id]);
        let is_automatic = function.is_some() && storage == StorageClass::None;
        let is_in_kernel = function.is_some_and(|function| function.kernel.is_some());
        let text = self.text(name.symbol);
        match object.space {
            Some(AddressSpace::Constant) => Ok(AddressSpace::Constant),
            Some(AddressSpace::Local) if is_in_kernel && storage != StorageClass::Extern => {
                Ok(AddressSpace::Local)
            }
            Some(AddressSpace::Local) => {
                fail!(name.span, "a `local` variable can only be declared in a kernel")
            }
            Some(AddressSpace::Global) if is_automatic => {
                fail!(name.span, "`{text}` cannot be `global`: only what a pointer points to can")
            }
            Some(AddressSpace::Private) | None if is_automatic => Ok(AddressSpace::Private),
            None if object.ty == Type::Sampler => Ok(AddressSpace::Constant),
            None if object.is_const => {
                self.warn(name.span, format!("`{text}` is taken to be `constant`"));
                Ok(AddressSpace::Constant)
            }
            _ => fail!(name.span, "`{text}` lasts for the whole program, so it must be `constant`"),
        }
    }

    fn declare_global(
        &mut self,
        name: Name,
        object: Qualified,
        storage: StorageClass,
    ) -> Result<VariableId> {
        let Some(&id) = self.scopes.globals.get(&name.symbol) else {
            let id = self.new_variable(name.symbol, object, name.span);
            if storage != StorageClass::Static && !self.is_library {
                self.tree.variables[id].linkage = Linkage::External;
            }
            self.scopes.globals.insert(name.symbol, id);
            return self.bind_new(name, Binding::Variable(id)).map(|()| id);
        };
        let earlier = &self.tree.variables[id];
        if !self.is_same_type(earlier.object.ty, object.ty) {
            return Err(self.conflict(name, "was declared with another type", earlier.span));
        }
        if self.tree.types.layout(object.ty).is_some() {
            self.tree.variables[id].object.ty = object.ty;
        }
        self.scopes.bind(name, Binding::Variable(id));
        Ok(id)
    }

    /// Finishes a variable's declaration. The statement, if any, is what to run when it is reached.
    pub fn define_variable(
        &mut self,
        id: VariableId,
        declaration: &Declaration,
        syntax: Option<&InitializerSyntax>,
    ) -> Result<Option<Statement>> {
        let (name, object) = (declaration.name, self.tree.variables[id].object);
        let Some(syntax) = syntax else {
            if declaration.storage != StorageClass::Extern {
                self.layout(object.ty, name.span)?;
                if object.space() == AddressSpace::Constant
                    && self.tree.variables[id].data.is_none()
                {
                    fail!(name.span, "a `constant` variable needs an initialiser");
                }
            }
            return Ok(None);
        };
        if object.space() == AddressSpace::Local {
            fail!(name.span, "a `local` variable cannot have an initialiser");
        }
        if self.tree.variables[id].data.is_some() {
            return Err(self.conflict(name, "is defined twice", self.tree.variables[id].span));
        }
        let initializer = self.initialize(id, syntax, name.span)?;
        Ok(initializer.map(|initializer| Statement::Initialize(id, initializer)))
    }

    /// Completes a variable from its initialiser, and returns that if it is to run.
    fn initialize(
        &mut self,
        id: VariableId,
        syntax: &InitializerSyntax,
        span: Span,
    ) -> Result<Option<Initializer>> {
        let object = self.tree.variables[id].object;
        let (ty, initializer) = self.initializer(object.ty, syntax, span)?;
        self.tree.variables[id].object.ty = ty;
        let is_data = object.space() == AddressSpace::Constant;
        if (is_data || object.is_const && !object.is_volatile) && !ty.is_aggregate() {
            let last = initializer.values().last();
            self.tree.variables[id].known = last.and_then(|(_, value)| self.tree.evaluate(value));
        }
        if is_data {
            self.tree.variables[id].data = Some(self.contents(ty, &initializer, span)?);
            return Ok(None);
        }
        let is_table = ty.is_aggregate()
            && !object.is_volatile
            && TABLE_BYTES.contains(&self.tree.types.size(ty))
            && initializer.values().all(|(_, value)| self.tree.evaluate(value).is_some());
        if is_table {
            self.tree.variables[id].data = self.contents(ty, &initializer, span).ok();
        }
        Ok(Some(initializer))
    }

    fn contents(&mut self, ty: Type, initializer: &Initializer, span: Span) -> Result<Data> {
        let bytes = self.tree.types.size(ty);
        // Designators can have the same bytes written any number of times.
        let written = initializer.steps.iter().map(|step| match *step {
            InitializerStep::Clear { bytes, .. } => bytes as usize,
            InitializerStep::Store { value, .. } => self.tree.types.size(self.ty(value)) as usize,
        });
        self.reserve_constant((written.sum::<usize>() / 4).max(bytes as usize), span)?;
        let mut data = Data { bytes: vec![0; bytes as usize], ..Data::default() };
        if let Err(value) = self.tree.fill(&mut data, 0, initializer) {
            fail!(self.span(value), "a `constant` variable needs a value known at compile time");
        }
        Ok(data)
    }

    pub(super) fn reserve_constant(&mut self, bytes: usize, span: Span) -> Result<()> {
        self.require_constant_room(bytes, span)?;
        self.tree.constant_bytes += bytes;
        Ok(())
    }

    pub fn require_constant_room(&self, bytes: usize, span: Span) -> Result<()> {
        if bytes > limits::CONSTANT_BYTES - self.tree.constant_bytes {
            let limit = format!("{} bytes", limits::CONSTANT_BYTES);
            return Err(Problem::limit(span, "there is too much `constant` data", limit));
        }
        Ok(())
    }

    /// `(type){...}`
    pub fn compound_literal(
        &mut self,
        mut object: Qualified,
        syntax: &InitializerSyntax,
        span: Span,
    ) -> Result<ExpressionId> {
        let is_data = self.function.is_none() || object.space() == AddressSpace::Constant;
        object.space = Some(if is_data { AddressSpace::Constant } else { AddressSpace::Private });
        let id = self.new_variable(Symbol::EMPTY, object, span);
        let kind = match self.initialize(id, syntax, span)? {
            Some(initializer) => ExpressionKind::Initialized(id, initializer.into()),
            None => ExpressionKind::Variable(id),
        };
        self.add(kind, self.tree.variables[id].object, true, span)
    }
}
