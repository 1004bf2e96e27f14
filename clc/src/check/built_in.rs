//! Declares the library's functions as a build first asks for them.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use crate::library::{self, Features, Lookup, Overload, Requirement};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{Function, FunctionId, Linkage, VariableId};
use crate::types::Type;

/// The overloads of one name.
#[derive(Default)]
pub(super) struct Family {
    pub parameters: Vec<SmallVec<[Type; 4]>>,
    overloads: Vec<Overload>,
    /// Why there are none, if the name exists elsewhere.
    pub lacks: Option<Requirement>,
}

/// What a build has taken from the library so far.
#[derive(Default)]
pub(crate) struct BuiltIns {
    /// By name and language version.
    families: FxHashMap<(Symbol, u32), Rc<Family>>,
    functions: FxHashMap<(Symbol, SmallVec<[Type; 4]>), FunctionId>,
    /// The library's `constant` tables that have been read.
    pub tables: FxHashMap<Symbol, VariableId>,
}

impl Checker<'_> {
    pub(super) fn family(&mut self, name: Symbol) -> Rc<Family> {
        let (text, target) = (&self.context.symbols[name], self.dialect.target);
        if text.starts_with("__") && !self.is_library {
            return Rc::default();
        }
        let version = self.dialect.standard.number();
        let types = &mut self.tree.types;
        let mut look_up = || {
            let sim_isa::Target { fp64, fma, int64_atomics, .. } = target;
            match library::lookup(text, Features { version, fp64, fma, int64_atomics }) {
                Lookup::Unknown => Family::default(),
                Lookup::Unavailable(need) => Family { lacks: Some(need), ..Family::default() },
                Lookup::Found(overloads) => {
                    let lists = overloads.iter().map(|overload| &overload.parameters);
                    let lists =
                        lists.map(|list| list.iter().map(|&t| types.intern_basic(t)).collect());
                    Family { parameters: lists.collect(), overloads, lacks: None }
                }
            }
        };
        self.built_ins.families.entry((name, version)).or_insert_with(|| look_up().into()).clone()
    }

    /// The function for one overload of `family`. Its body is compiled only if a kernel reaches it.
    pub(super) fn declare_built_in(
        &mut self,
        name: Symbol,
        family: &Family,
        index: usize,
    ) -> FunctionId {
        let (overload, parameters) = (&family.overloads[index], &family.parameters[index]);
        *self.built_ins.functions.entry((name, parameters.clone())).or_insert_with(|| {
            let result = self.tree.types.intern_basic(overload.result);
            self.tree.functions.push(Function {
                name,
                span: Span::NONE,
                result,
                parameters: parameters.to_vec(),
                linkage: Linkage::Internal,
                is_overloadable: true,
                kernel: None,
                built_in: Some(overload.clone()),
                body: None,
            })
        })
    }

    /// The built-in function with exactly these parameters.
    pub fn find_built_in(&mut self, name: Symbol, parameters: &[Type]) -> Option<FunctionId> {
        let family = self.family(name);
        let index = family.parameters.iter().position(|list| list[..] == *parameters)?;
        Some(self.declare_built_in(name, &family, index))
    }
}
