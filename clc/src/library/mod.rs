//! Serves the built-in functions, which are OpenCL C text in `clc/library/`.
//!
//! [`lookup`] gives the signatures that bear a name, and [`Overload::source`] the text of the one
//! that the type checker chose. No function body is expanded or parsed before it is called.
//! `docs/builtins.md` describes the notation that writes a function once for all its types.

mod componentwise;
mod features;
mod index;
mod signature;
mod template;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use componentwise::widen;
pub(crate) use features::{Features, Requirement};
use index::{Definition, Index};
use signature::Signature;
use template::{Bindings, Scope};

use crate::types::{BasicType, Scalar};

/// What the library knows of a name.
#[derive(Debug)]
pub(crate) enum Lookup {
    /// No built-in function has this name.
    Unknown,
    /// There is such a function, but not in this language version or on this card.
    Unavailable(Requirement),
    /// The overloads on offer, always in the same order.
    Found(Vec<Overload>),
}

/// One signature of a built-in function.
#[derive(Clone, Debug)]
pub(crate) struct Overload {
    pub result: BasicType,
    pub parameters: SmallVec<[BasicType; 4]>,
    definition: &'static Definition,
    bindings: Bindings,
    /// Above 1 if this overload applies a scalar definition to each component of a vector.
    components: u8,
}

impl Overload {
    /// The function's definition, as OpenCL C that needs no preprocessing.
    pub fn source(&self) -> String {
        let scope = Scope { macros: &Index::get().macros, bindings: &self.bindings };
        if self.components == 1 {
            return scope.expand(self.definition.text);
        }
        let name = scope.expand(self.definition.name);
        componentwise::source(&name, self.result, &self.parameters, self.components)
    }

    fn mentions_double(&self) -> bool {
        self.parameters.iter().chain([&self.result]).any(|each| {
            matches!(
                each,
                BasicType::Number(Scalar::Double, _)
                    | BasicType::Pointer { element: Scalar::Double, .. }
            )
        })
    }
}

/// Finds the overloads of the built-in function `name`.
pub(crate) fn lookup(name: &str, features: Features) -> Lookup {
    let index = Index::get();
    let mut found = Vec::new();
    let mut lacking = None;
    for definition in index.candidates(name) {
        for bindings in definition.instances(name, &index.macros) {
            if let Some(unmet) = definition.needs.iter().find(|need| !features.meet(**need)) {
                lacking = Some(*unmet);
                break;
            }
            instantiate(definition, bindings, &mut found);
        }
    }
    if !features.fp64 && !found.is_empty() {
        found.retain(|overload| !overload.mentions_double());
        lacking = Some(Requirement::Doubles);
    }
    match lacking {
        _ if !found.is_empty() => Lookup::Found(found),
        Some(requirement) => Lookup::Unavailable(requirement),
        None => Lookup::Unknown,
    }
}

fn instantiate(definition: &'static Definition, bindings: Bindings, found: &mut Vec<Overload>) {
    let scope = Scope { macros: &Index::get().macros, bindings: &bindings };
    let scalar = Signature::parse(&scope.expand(definition.signature));
    let widths: &[u8] = if definition.componentwise { &[1, 2, 3, 4, 8, 16] } else { &[1] };
    found.extend(widths.iter().map(|&components| Overload {
        result: widen(scalar.result, components),
        parameters: scalar.parameters.iter().map(|each| widen(*each, components)).collect(),
        definition,
        bindings: bindings.clone(),
        components,
    }));
}

/// The declaration of a `constant` array that library text refers to as `name`.
pub(crate) fn table(name: &str) -> Option<&'static str> {
    Index::get().tables.get(name).copied()
}

/// The name of every function that a kernel may call, sorted.
pub(crate) fn names() -> impl Iterator<Item = String> {
    Index::get().names().into_iter().filter(|name| !name.starts_with("__"))
}
