//! Function calls.

use super::overload::Choice;
use super::{Binding, Checker, Name};
use crate::context::{Problem, Result, fail};
use crate::library;
use crate::source::Span;
use crate::tree::{ExpressionId, ExpressionKind, FunctionId};
use crate::types::{Scalar, Type};

/// How many signatures an error lists.
const SIGNATURES_SHOWN: usize = 4;

impl Checker<'_> {
    pub fn call(
        &mut self,
        name: Name,
        mut arguments: Vec<ExpressionId>,
        span: Span,
    ) -> Result<ExpressionId> {
        for argument in &mut arguments {
            *argument = self.operand(*argument)?;
        }
        let text = self.context.symbols.shared(name.symbol);
        let declared = match self.scopes.find(name.symbol) {
            Some(Binding::Function) => self.scopes.functions[&name.symbol].clone(),
            // Kernels name variables `length` or `step` and call those functions all the same.
            Some(_) if self.family(name.symbol).parameters.is_empty() => {
                fail!(name.span, "`{text}` is not a function")
            }
            _ => Vec::new(),
        };
        if (declared.is_empty() || &*text == "printf")
            && let Some(special) = self.special_form(&text, &arguments, span)?
        {
            return Ok(special);
        }
        let function = self.resolve(name, &declared, &arguments)?;
        let parameters = self.tree.functions[function].parameters.clone();
        if parameters.len() != arguments.len() {
            let (wanted, given) = (parameters.len(), arguments.len());
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(Problem::new(
                span,
                format!("`{text}` takes {wanted} argument{plural}, not {given}"),
            )
            .note(self.tree.functions[function].span, "it is declared here"));
        }
        for (argument, parameter) in arguments.iter_mut().zip(parameters) {
            *argument = self.convert_implicitly(*argument, parameter)?;
        }
        let result = self.tree.functions[function].result;
        if result != Type::Void {
            self.layout(result, span)?;
        }
        self.value(ExpressionKind::Call(function, arguments), result, span)
    }

    /// The calls that no ordinary function could stand for.
    fn special_form(
        &mut self,
        name: &str,
        arguments: &[ExpressionId],
        span: Span,
    ) -> Result<Option<ExpressionId>> {
        let reinterpreted = name.strip_prefix("as_").and_then(|name| match name {
            "size_t" | "uintptr_t" => Some((Scalar::UInt, 1)),
            "ptrdiff_t" | "intptr_t" => Some((Scalar::Int, 1)),
            _ => Scalar::parse_with_lanes(name),
        });
        if let Some((scalar, lanes)) = reinterpreted {
            let &[argument] = arguments else { fail!(span, "`{name}` takes one argument") };
            return self.reinterpret(Type::Number(scalar, lanes), argument, span).map(Some);
        }
        match name.strip_prefix("__clc_") {
            Some(name) if self.is_library => self.intrinsic(name, arguments, span).map(Some),
            _ if name == "printf" => self.printf(arguments, span).map(Some),
            _ => Ok(None),
        }
    }

    /// A plain function hides the built-in ones of its name for every call that it can take.
    /// An overloadable one competes with them.
    fn resolve(
        &mut self,
        name: Name,
        declared: &[FunctionId],
        arguments: &[ExpressionId],
    ) -> Result<FunctionId> {
        let parameters = |this: &Self, id: FunctionId| this.tree.functions[id].parameters.clone();
        let own: Vec<Vec<Type>> = declared.iter().map(|&id| parameters(self, id)).collect();
        let own = || own.iter().map(Vec::as_slice);
        let plain = match *declared {
            [only] if !self.tree.functions[only].is_overloadable => Some(only),
            _ => None,
        };
        if let Some(only) = plain
            && !matches!(self.choose(own(), arguments), Choice::None)
        {
            return Ok(only);
        }
        let family = self.family(name.symbol);
        let all = || own().chain(family.parameters.iter().map(|list| &list[..]));
        match (self.choose(all(), arguments), plain) {
            (Choice::Best(index), _) if index >= declared.len() => {
                Ok(self.declare_built_in(name.symbol, &family, index - declared.len()))
            }
            (Choice::Tie, _) => {
                Err(self.no_overload(name, "more than one overload", all(), arguments))
            }
            (Choice::Best(index), _) => Ok(declared[index]),
            // Converting its arguments will say which one is wrong.
            (Choice::None, Some(only)) => Ok(only),
            (Choice::None, None) if all().next().is_some() => {
                Err(self.no_overload(name, "no overload", all(), arguments))
            }
            (Choice::None, None) => Err(match family.lacks {
                Some(need) => {
                    Problem::new(name.span, format!("`{}` needs {need}", self.text(name.symbol)))
                }
                None => self.unknown_function(name),
            }),
        }
    }

    fn unknown_function(&self, name: Name) -> Problem {
        let text = self.text(name.symbol);
        if self.find_type(name.symbol).is_some() {
            return Problem::new(name.span, format!("`{text}` is a type, not a function"))
                .help(format!("put the type in parentheses: `({text})(...)`"));
        }
        self.unknown(name, "function", library::names().chain(["printf".to_owned()]))
    }

    fn no_overload<'p>(
        &self,
        name: Name,
        how_many: &str,
        overloads: impl Iterator<Item = &'p [Type]>,
        arguments: &[ExpressionId],
    ) -> Problem {
        let (text, types) = (self.text(name.symbol), &self.tree.types);
        let given = || arguments.iter().map(|&argument| self.ty(argument));
        let message = format!("{how_many} of `{text}` takes ({})", types.names(given()));
        let mut overloads: Vec<&[Type]> = overloads.collect();
        overloads.sort_by_key(|list| {
            let misses = list.iter().zip(given()).filter(|&(&wanted, found)| wanted != found);
            (list.len().abs_diff(arguments.len()), misses.count())
        });
        overloads.iter().take(SIGNATURES_SHOWN).fold(
            Problem::new(name.span, message),
            |problem, list| {
                let signature = types.names(list.iter().copied());
                problem.note(Span::NONE, format!("there is `{text}({signature})`"))
            },
        )
    }
}
