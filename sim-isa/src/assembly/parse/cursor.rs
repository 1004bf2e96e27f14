//! Reads the words, numbers and strings of one line, and reports errors at the last one read.

use std::ops::Range;

use crate::Position;
use crate::assembly::names::{Named, is_word_character};
use crate::diagnostic::{Diagnostic, Place};

/// What messages and positions call the text being assembled.
pub(super) const FILE_NAME: &str = "assembly";

pub(super) type Parsed<T = ()> = Result<T, Diagnostic>;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// The line's number, from 1.
    line: usize,
    /// The bytes of the last token read.
    last: Range<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, line: usize) -> Self {
        Self { text, line, last: 0..0 }
    }

    fn rest(&self) -> &'a str {
        self.text[self.last.end..].trim_start()
    }

    /// The next token: a number, a word or one character. It is empty at the end of the line.
    pub fn peek(&self) -> &'a str {
        let rest = self.rest();
        let Some(first) = rest.chars().next().filter(|&first| first != ';') else { return "" };
        let is_decimal = first.is_ascii_digit() && !rest.starts_with("0x");
        let continues = |(index, next): &(usize, char)| {
            let after_exponent = || rest[..*index].ends_with(['e', 'E']);
            is_word_character(*next)
                || is_decimal && (*next == '.' || matches!(next, '+' | '-') && after_exponent())
        };
        let length = rest.char_indices().take_while(continues).count();
        &rest[..length.max(first.len_utf8())]
    }

    pub fn token(&mut self) -> &'a str {
        let (start, token) = (self.text.len() - self.rest().len(), self.peek());
        self.last = start..start + token.len();
        token
    }

    /// Reads the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.token() == token
    }

    pub fn at_end(&self) -> bool {
        self.peek().is_empty()
    }

    pub fn at_number(&self) -> bool {
        self.peek().starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn expect(&mut self, token: &str) -> Parsed {
        if self.token() == token { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn expect_end(&mut self) -> Parsed {
        if self.token().is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// The last token read.
    pub fn last(&self) -> &'a str {
        &self.text[self.last.clone()]
    }

    /// Treats everything since `start` was cloned as one token.
    pub fn extend_from(&mut self, start: &Self) -> &'a str {
        self.last.start = (start.text.len() - start.rest().len()).min(self.last.end);
        self.last()
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        let (file, text) = (FILE_NAME.into(), self.text.into());
        Diagnostic::new(message).at(Place { file, line: self.line, text, range: self.last.clone() })
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        match self.last() {
            "" => self.error(format!("expected {what} before the end of the line")),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    /// Says that the last token is none of `known`.
    pub fn unknown<'b>(&self, what: &str, known: impl IntoIterator<Item = &'b str>) -> Diagnostic {
        self.expected(what).suggest(self.last(), known)
    }

    /// Where the next token is.
    pub fn position(&self) -> Position {
        let column = (self.text.len() - self.rest().len() + 1).try_into().unwrap_or(u16::MAX);
        Position { file: 0, line: self.line as u32, column }
    }

    pub fn named<T: Named>(&mut self) -> Parsed<T> {
        T::from_name(self.token()).ok_or_else(|| {
            let names: Vec<_> = T::NAMES.iter().map(|(name, _)| *name).collect();
            self.expected(&format!("{} ({})", T::WHAT, names.join(", ")))
        })
    }

    /// Reads the next token if it names a `T`.
    pub fn eat_named<T: Named>(&mut self) -> Option<T> {
        T::from_name(self.peek()).inspect(|_| _ = self.token())
    }

    /// A whole number, in decimal or hexadecimal.
    pub fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let number = whole(self.token()).ok_or_else(|| self.expected("a whole number"))?;
        number.try_into().map_err(|_| self.error("this number is too large"))
    }

    /// The bits of an integer, or of a float if it has a point or an exponent.
    pub fn literal(&mut self) -> Parsed<u32> {
        let negative = self.eat("-");
        if whole(self.peek()).is_some() {
            let magnitude: u32 = self.number()?;
            if negative && magnitude > 1 << 31 {
                return Err(self.error("this number is too large"));
            }
            return Ok(if negative { magnitude.wrapping_neg() } else { magnitude });
        }
        let float = self.token().parse::<f32>().ok();
        let float = float.filter(|it| it.is_finite() && self.last().contains(['.', 'e', 'E']));
        let float = float.ok_or_else(|| self.expected("a 32-bit number"))?;
        Ok(if negative { -float } else { float }.to_bits())
    }

    /// A quoted string, with the escapes `\n`, `\r`, `\t`, `\\`, `\'`, `\"` and `\xNN`.
    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        self.expect("\"")?;
        let (mut bytes, mut rest) = (Vec::new(), &self.text.as_bytes()[self.last.end..]);
        loop {
            let (byte, length) = match *rest {
                [b'"', ..] => break,
                [] => return Err(self.error("this string is never closed")),
                [b'\\', ref escape @ ..] => unescape(escape)
                    .ok_or_else(|| self.error("this string has an unknown escape"))?,
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        self.last.end = self.text.len() - rest.len() + 1;
        Ok(bytes)
    }

    pub fn string(&mut self) -> Parsed<String> {
        String::from_utf8(self.bytes()?).map_err(|_| self.error("this string is not UTF-8"))
    }

    /// A word, or any name in quotes.
    pub fn name(&mut self) -> Parsed<String> {
        if self.peek() == "\"" {
            self.string()
        } else if self.token().starts_with(is_word_character) {
            Ok(self.last().to_owned())
        } else {
            Err(self.expected("a name"))
        }
    }
}

fn whole(token: &str) -> Option<u64> {
    token.strip_prefix("0x").map_or(token.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

/// The byte that a backslash and the start of `escape` stand for, and how long they are.
fn unescape(escape: &[u8]) -> Option<(u8, usize)> {
    match *escape {
        [b'n', ..] => Some((b'\n', 2)),
        [b'r', ..] => Some((b'\r', 2)),
        [b't', ..] => Some((b'\t', 2)),
        [byte @ (b'\\' | b'\'' | b'"'), ..] => Some((byte, 2)),
        [b'x', high, low, ..] => {
            let digit = |byte: u8| char::from(byte).to_digit(16);
            Some(((16 * digit(high)? + digit(low)?) as u8, 4))
        }
        _ => None,
    }
}
