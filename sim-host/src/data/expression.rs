//! Evaluates the small expressions of workload files and flags, as it parses them.

use sim_isa::diagnostic::Diagnostic;
use sim_isa::sampler;

use super::number::Number;

/// How deeply expressions nest, and parameters refer to one another.
pub(crate) const MAX_DEPTH: usize = 64;

/// Binary operators, from the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];
const FUNCTIONS: [&str; 5] = ["min", "max", "log2", "div_up", "round_up"];

/// Gives the value of a name.
pub(crate) type Names<'a> = &'a dyn Fn(&str) -> Result<Number, Diagnostic>;

/// The values of expressions that commas part.
pub(crate) fn evaluate_list(text: &str, names: Names) -> Result<Vec<Number>, Diagnostic> {
    let mut parser = Parser { rest: text, names, depth: 0 };
    let values = parser.list()?;
    if parser.rest.trim().is_empty() { Ok(values) } else { Err(parser.expected("an operator")) }
}

/// The value of one expression.
pub(crate) fn evaluate(text: &str, names: Names) -> Result<Number, Diagnostic> {
    match evaluate_list(text, names)?[..] {
        [value] => Ok(value),
        ref values => Err(Diagnostic::new(format!("expected 1 number, found {}", values.len()))),
    }
}

struct Parser<'a> {
    rest: &'a str,
    names: Names<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::new(match self.rest.trim_start().chars().next() {
            Some(found) => format!("expected {what}, found `{found}`"),
            None => format!("expected {what}, found nothing"),
        })
    }

    fn list(&mut self) -> Result<Vec<Number>, Diagnostic> {
        let mut values = vec![self.binary(0)?];
        while self.eat(",") {
            values.push(self.binary(0)?);
        }
        Ok(values)
    }

    fn binary(&mut self, level: usize) -> Result<Number, Diagnostic> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = apply(operator, left, self.binary(level + 1)?)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Number, Diagnostic> {
        if self.depth == MAX_DEPTH {
            return Err(Diagnostic::new(format!(
                "the expression nests more than {MAX_DEPTH} deep"
            )));
        }
        self.depth += 1;
        let value = if self.eat("-") {
            apply("*", Number::Integer(-1), self.unary()?)?
        } else if self.eat("+") {
            self.unary()?
        } else if self.eat("(") {
            let value = self.binary(0)?;
            self.close().map(|()| value)?
        } else {
            self.primary()?
        };
        self.depth -= 1;
        Ok(value)
    }

    fn close(&mut self) -> Result<(), Diagnostic> {
        if self.eat(")") { Ok(()) } else { Err(self.expected("`)`")) }
    }

    fn primary(&mut self) -> Result<Number, Diagnostic> {
        let word = self.word();
        if word.is_empty() {
            Err(self.expected("a number or a name"))
        } else if starts_number(word) {
            literal(word).ok_or_else(|| Diagnostic::new(format!("`{word}` is not a number")))
        } else if self.eat("(") {
            let arguments = self.list()?;
            self.close().and_then(|()| call(word, &arguments))
        } else {
            constant(word).map_or_else(|| (self.names)(word), Ok)
        }
    }

    /// A name with its dots, or a number with the sign of its exponent.
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let is_decimal = starts_number(text) && !text.starts_with("0x") && !text.starts_with("0X");
        let continues = |at: usize, next: char| match next {
            '+' | '-' => is_decimal && text[..at].ends_with(['e', 'E']),
            _ => next.is_alphanumeric() || next == '_' || next == '.',
        };
        let end = text.char_indices().find(|&(at, next)| !continues(at, next));
        let (word, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        self.rest = rest;
        word
    }
}

fn starts_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || first == '.')
}

/// A number, with or without C's suffixes.
fn literal(word: &str) -> Option<Number> {
    let word = word.to_lowercase().replace('_', "");
    let digits = word.trim_end_matches(['u', 'l']);
    if let Some(hexadecimal) = digits.strip_prefix("0x") {
        return i128::from_str_radix(hexadecimal, 16).ok().map(Number::Integer);
    }
    let float = || word.strip_suffix('f').unwrap_or(&word).parse().ok().map(Number::Float);
    digits.parse().ok().map(Number::Integer).or_else(float)
}

fn constant(name: &str) -> Option<Number> {
    let bits = match name {
        "inf" | "INFINITY" => return Some(Number::Float(f64::INFINITY)),
        "nan" | "NaN" | "NAN" => return Some(Number::Float(f64::NAN)),
        "false" => 0,
        "true" => 1,
        _ => sampler::constant(name)?,
    };
    Some(Number::Integer(bits.into()))
}

fn apply(operator: &str, left: Number, right: Number) -> Result<Number, Diagnostic> {
    let (x, y) = (left.as_float(), right.as_float());
    let are_integers = matches!((left, right), (Number::Integer(_), Number::Integer(_)));
    let float = match operator {
        _ if are_integers => None,
        "+" => Some(x + y),
        "-" => Some(x - y),
        "*" => Some(x * y),
        "/" => Some(x / y),
        _ => None,
    };
    let integer = || {
        let (a, b) = (left.as_integer()?, right.as_integer()?);
        let shift = || u32::try_from(b).ok().filter(|&bits| bits <= 64);
        match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "/" => a.checked_div(b),
            "%" => a.checked_rem(b),
            "<<" => a.checked_mul(1 << shift()?),
            ">>" => Some(a >> shift()?),
            "&" => Some(a & b),
            "^" => Some(a ^ b),
            _ => Some(a | b),
        }
    };
    let value = float.map(Number::Float).or_else(|| integer().map(Number::Integer));
    value.ok_or_else(|| Diagnostic::new(format!("{left} {operator} {right} has no value")))
}

fn call(function: &str, arguments: &[Number]) -> Result<Number, Diagnostic> {
    let positive = |number: Number| number.as_integer().filter(|&value| value > 0);
    let div_up = |a: Number, b| Some(a.as_integer()?.checked_add(b - 1)?.div_euclid(b));
    let value = match (function, arguments) {
        ("min", &[a, b]) => Some(if b.as_float() < a.as_float() { b } else { a }),
        ("max", &[a, b]) => Some(if b.as_float() > a.as_float() { b } else { a }),
        ("log2", &[a]) => positive(a).map(|a| Number::Integer(a.ilog2().into())),
        ("div_up", &[a, b]) => positive(b).and_then(|b| div_up(a, b)).map(Number::Integer),
        ("round_up", &[a, b]) => {
            positive(b).and_then(|b| div_up(a, b)?.checked_mul(b)).map(Number::Integer)
        }
        _ if FUNCTIONS.contains(&function) => None,
        _ => {
            return Err(Diagnostic::new(format!("unknown function `{function}`"))
                .suggest(function, FUNCTIONS)
                .or_help(format!("the functions are {}", FUNCTIONS.join(", "))));
        }
    };
    value.ok_or_else(|| {
        let arguments: Vec<_> = arguments.iter().map(Number::to_string).collect();
        Diagnostic::new(format!("{function}({}) has no value", arguments.join(", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Result<Number, String> {
        let names = |name: &str| match name {
            "n" => Ok(Number::Integer(1000)),
            "input.width" => Ok(Number::Integer(640)),
            _ => Err(Diagnostic::new("unknown")),
        };
        evaluate(text, &names).map_err(|error| error.message)
    }

    #[test]
    fn integers_follow_the_precedence_of_c() {
        for (text, expected) in [
            ("1 + 2 * 3", 7),
            ("(1 + 2) * 3", 9),
            ("1 << 2 + 1", 8),
            ("10 - 4 - 3", 3),
            ("-7 / 2", -3),
            ("n % 64", 40),
            ("0xe-1", 13),
            ("1_000u", 1000),
            ("round_up(n, 64)", 1024),
            ("div_up(input.width, 100)", 7),
            ("log2(n) + min(2, max(1, 5))", 11),
            ("CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR", 0x24),
        ] {
            assert_eq!(value(text), Ok(Number::Integer(expected)), "{text}");
        }
    }

    #[test]
    fn a_float_makes_the_result_a_float() {
        for (text, expected) in [("1.0 / 4", 0.25), ("2.5f", 2.5), ("1e-3", 0.001), ("-.5", -0.5)] {
            assert_eq!(value(text), Ok(Number::Float(expected)), "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("1 / 0", "1 / 0 has no value"),
            ("1.5 << 1", "1.5 << 1 has no value"),
            ("(1", "expected `)`, found nothing"),
            ("1 2", "expected an operator, found `2`"),
            ("12x", "`12x` is not a number"),
            ("1, 2", "expected 1 number, found 2"),
            ("log2(0)", "log2(0) has no value"),
            (&"(".repeat(100_000), "the expression nests more than 64 deep"),
        ] {
            assert_eq!(value(text), Err(expected.to_owned()));
        }
    }
}
