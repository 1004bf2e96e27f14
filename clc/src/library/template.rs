//! Expands the `$` notation of generic definitions into plain OpenCL C.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::types::Scalar;

/// The `@let` names and their text.
pub(super) type Macros = FxHashMap<&'static str, &'static str>;

/// The value of each `@for` variable: two parts, which are written one after the other.
pub(super) type Bindings = SmallVec<[(&'static str, Value); 4]>;

/// A word of a `@for` list, and the word of the list after its `*`, if there is one.
pub(super) type Value = [&'static str; 2];

/// The values in a `@for` list: `a b`, or the product `a b * 2 4`. `-` is the empty word.
pub(super) fn values(list: &'static str, macros: &Macros) -> Vec<Value> {
    let (heads, tails) = list.split_once(" * ").unwrap_or((list, "-"));
    let tails = words(tails, macros);
    let heads = words(heads, macros);
    heads.into_iter().flat_map(|head| tails.iter().map(move |tail| [head, *tail])).collect()
}

fn words(list: &'static str, macros: &Macros) -> Vec<&'static str> {
    let mut all = Vec::new();
    for word in list.split_ascii_whitespace() {
        match word.strip_prefix('$') {
            Some(name) => all.extend(words(macros[name], macros)),
            None => all.push(if word == "-" { "" } else { word }),
        }
    }
    all
}

/// Splits the text after a `$` into the name and what follows it.
pub(super) fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()))
}

/// Splits `(inside)after` into `inside` and `after`.
fn split_arguments(text: &str) -> (&str, &str) {
    let close = find_at_top_level(text, b')').expect("the built-in library closes its parentheses");
    (&text[1..close], &text[close + 1..])
}

/// The position of the first `wanted` that leaves no parenthesis open.
fn find_at_top_level(text: &str, wanted: u8) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0 && byte == wanted
    })
}

/// The names that are in force while one instance of a definition is expanded.
pub(super) struct Scope<'a> {
    pub macros: &'a Macros,
    pub bindings: &'a Bindings,
}

impl Scope<'_> {
    pub fn expand(&self, mut text: &str) -> String {
        let mut out = String::with_capacity(2 * text.len());
        while let Some((plain, marked)) = text.split_once('$') {
            out.push_str(plain);
            let (name, rest) = split_name(marked);
            text = rest;
            if let Some(value) = self.variable(name) {
                out.extend(value);
            } else if let Some(body) = self.macros.get(name) {
                out.push_str(&self.expand(body));
            } else {
                let (arguments, rest) = split_arguments(rest);
                out.push_str(&self.call(name, arguments));
                text = rest;
            }
        }
        out + text
    }

    fn variable(&self, name: &str) -> Option<Value> {
        self.bindings.iter().find(|binding| binding.0 == name).map(|binding| binding.1)
    }

    /// Evaluates `$function(arguments)`, whose first argument is a variable.
    fn call(&self, function: &str, arguments: &str) -> String {
        let (variable, rest) = first_argument(arguments);
        if function == "polynomial" {
            return polynomial(variable, &rest.split_ascii_whitespace().collect::<Vec<_>>());
        }
        let value = self.variable(variable).expect("the first argument is a variable").concat();
        let (element, width) = value.split_at(value.trim_end_matches(char::is_numeric).len());
        let count = width.parse().unwrap_or(1);
        match function {
            "lanes" => repeat(count, ",", &self.expand(rest)),
            "join" => {
                let (operator, text) = first_argument(rest);
                repeat(count, operator, &self.expand(text))
            }
            "case" => {
                let mut arms = rest.split(',').filter_map(|arm| arm.trim_start().split_once(": "));
                arms.find(|arm| arm.0 == value).expect("$case covers every value").1.into()
            }
            "either" if element == "float" => first_argument(rest).0.into(),
            "either" => first_argument(rest).1.into(),
            "real" if element == "float" => format!("{rest}f"),
            "real" => rest.into(),
            "scalar" => element.into(),
            "width" => width.into(),
            "count" => count.to_string(),
            _ => property(function, element, width),
        }
    }
}

/// Splits at the first comma that is outside parentheses.
fn first_argument(arguments: &str) -> (&str, &str) {
    match find_at_top_level(arguments, b',') {
        Some(comma) => (&arguments[..comma], arguments[comma + 1..].trim_start()),
        None => (arguments, ""),
    }
}

/// The polynomial in `x` with these coefficients, lowest first. Floats go two terms at a time,
/// which halves the chain of dependent bundles. A double's multiply-add fills a bundle anyway.
fn polynomial(x: &str, coefficients: &[&str]) -> String {
    match coefficients {
        [] => panic!("a polynomial has a coefficient"),
        [last] => (*last).into(),
        [first, rest @ ..] if !first.ends_with('f') => {
            format!("__clc_fma_64({x}, {}, {first})", polynomial(x, rest))
        }
        [first, second] => format!("({first} + {x} * {second})"),
        [first, second, rest @ ..] => {
            format!("({first} + {x} * {second} + {x} * {x} * {})", polynomial(x, rest))
        }
    }
}

/// `count` copies of `text`, with the copy's number as a hexadecimal digit in place of `#`.
pub(super) fn repeat(count: u8, separator: &str, text: &str) -> String {
    let copies: Vec<_> = (0..count).map(|lane| text.replace('#', &format!("{lane:x}"))).collect();
    copies.join(&format!("{separator} "))
}

/// A fact about the type `element` + `width`.
fn property(function: &str, element: &str, width: &str) -> String {
    let (scalar, _) = Scalar::parse_with_lanes(element).expect("the variable holds a type");
    let (bits, signed, is_unsigned) = (scalar.bits(), scalar.signed().name(), !scalar.is_signed());
    let greatest = u64::MAX >> (64 - bits + u32::from(!is_unsigned));
    match function {
        "bits" => bits.to_string(),
        "signed" => format!("{signed}{width}"),
        "unsigned" => format!("u{signed}{width}"),
        "truth" if width.is_empty() => "int".into(),
        "truth" => format!("{signed}{width}"),
        "max" => format!("(({element}){greatest:#x})"),
        "min" if is_unsigned => format!("(({element})0)"),
        "min" => format!("(({element})(-{greatest:#x} - 1))"),
        _ => panic!("the built-in library uses `${function}`, which is not defined"),
    }
}
