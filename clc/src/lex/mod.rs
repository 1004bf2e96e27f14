//! Splits text into preprocessing tokens: translation phases 1 to 3 of C99 5.1.1.2.
//!
//! Trigraphs and backslash-newline splices are undone as each character is read, so that offsets
//! stay those of the text that the user wrote.

mod keyword;
pub(crate) mod literal;
mod token;

use std::rc::Rc;

pub(crate) use keyword::Keyword;
pub(crate) use token::{Punctuator, Token, TokenKind, spell};

use crate::source::{File, Span};
use crate::symbol::{Symbol, Symbols};

pub(crate) struct Lexer {
    text: Rc<str>,
    base: u32,
    position: usize,
    at_line_start: bool,
}

impl Lexer {
    pub fn new(file: &File) -> Lexer {
        Lexer::at(file.text.clone(), file.base)
    }

    /// A lexer for text whose first byte has the offset `base`.
    pub fn at(text: Rc<str>, base: u32) -> Lexer {
        Lexer { text, base, position: 0, at_line_start: true }
    }

    /// All tokens that are left, without the final [`TokenKind::End`].
    pub fn collect(mut self, symbols: &mut Symbols) -> Vec<Token> {
        std::iter::repeat_with(|| self.next(symbols))
            .take_while(|token| token.kind != TokenKind::End)
            .collect()
    }

    /// The tokens up to the end of the line.
    pub fn rest_of_line(&mut self, symbols: &mut Symbols) -> Vec<Token> {
        let mut tokens = Vec::new();
        loop {
            let follows_space = self.skip_blanks(false);
            if matches!(self.peek(), None | Some(b'\n')) {
                return tokens;
            }
            tokens.push(Token { follows_space, ..self.next(symbols) });
        }
    }

    /// The offset of the next byte to be read.
    pub fn offset(&self) -> u32 {
        self.base + self.position as u32
    }

    pub fn next(&mut self, symbols: &mut Symbols) -> Token {
        let follows_space = self.skip_blanks(true);
        let (start, offset) = (self.position, self.offset());
        let kind = self.scan();
        let text = match kind {
            TokenKind::Punctuator(_) | TokenKind::UnclosedComment => Symbol::EMPTY,
            _ => self.intern_from(start, symbols),
        };
        let span = Span { start: offset, end: self.offset(), expansion: 0 };
        let starts_line = std::mem::take(&mut self.at_line_start);
        Token { kind, starts_line, follows_space, is_painted: false, text, span }
    }

    /// The character at `position` once trigraphs and splices are undone, and where the next starts.
    #[inline]
    fn character_at(&self, position: usize) -> Option<(u8, usize)> {
        match *self.text.as_bytes().get(position)? {
            b'\\' | b'?' => self.translated_at(position),
            byte => Some((byte, position + 1)),
        }
    }

    fn translated_at(&self, mut position: usize) -> Option<(u8, usize)> {
        let bytes = self.text.as_bytes();
        loop {
            let (character, length) = match bytes[position..] {
                [] => return None,
                [b'?', b'?', third, ..] => trigraph(third).map_or((b'?', 1), |byte| (byte, 3)),
                [byte, ..] => (byte, 1),
            };
            position += length;
            if character != b'\\' {
                return Some((character, position));
            }
            // Blanks after the backslash are invisible in an editor, so compilers forgive them.
            let blanks = bytes[position..].iter().take_while(|b| matches!(b, b' ' | b'\t')).count();
            if bytes.get(position + blanks) != Some(&b'\n') {
                return Some((character, position));
            }
            position += blanks + 1;
        }
    }

    fn peek(&self) -> Option<u8> {
        self.character_at(self.position).map(|(character, _)| character)
    }

    fn peek_second(&self) -> Option<u8> {
        self.character_at(self.character_at(self.position)?.1).map(|(character, _)| character)
    }

    fn take_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let (character, next) = self.character_at(self.position).filter(|&(c, _)| wanted(c))?;
        self.position = next;
        Some(character)
    }

    fn take(&mut self) -> Option<u8> {
        self.take_if(|_| true)
    }

    /// Skips white space and comments, and says whether there were any.
    fn skip_blanks(&mut self, cross_lines: bool) -> bool {
        let start = self.position;
        while let Some((character, next)) = self.character_at(self.position) {
            match character {
                // Hosts pass lengths that count the final NUL, and DOS editors end with Ctrl-Z.
                b' ' | b'\t' | 0x0b | 0x0c | 0 | 0x1a => self.position = next,
                b'\n' if cross_lines => (self.position, self.at_line_start) = (next, true),
                b'/' if self.skip_comment() => {}
                0x80.. => match self.text[next - 1..].chars().next() {
                    Some(c) if c.is_whitespace() || c == '\u{feff}' => {
                        self.position = next - 1 + c.len_utf8();
                    }
                    _ => break,
                },
                _ => break,
            }
        }
        self.position > start
    }

    /// Skips the comment that starts here, if there is one and it is closed.
    fn skip_comment(&mut self) -> bool {
        match self.peek_second() {
            Some(b'/') => {
                while self.take_if(|c| c != b'\n').is_some() {}
                true
            }
            Some(b'*') => {
                let start = self.position;
                self.take();
                self.take();
                while let Some(character) = self.take() {
                    if character == b'*' && self.take_if(|c| c == b'/').is_some() {
                        return true;
                    }
                }
                self.position = start;
                false
            }
            _ => false,
        }
    }

    fn scan(&mut self) -> TokenKind {
        let Some(first) = self.peek() else { return TokenKind::End };
        match first {
            b'0'..=b'9' => self.number(),
            b'.' if self.peek_second().is_some_and(|c| c.is_ascii_digit()) => self.number(),
            b'"' => self.quoted(first, TokenKind::String),
            b'\'' => self.quoted(first, TokenKind::Character),
            b'/' if self.peek_second() == Some(b'*') => {
                self.position = self.text.len();
                TokenKind::UnclosedComment
            }
            _ if self.take_word_character() => {
                while self.take_word_character() {}
                TokenKind::Identifier
            }
            _ => self.punctuator(),
        }
    }

    #[inline]
    fn take_word_character(&mut self) -> bool {
        match self.character_at(self.position) {
            Some((b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$', next)) => {
                self.position = next;
                true
            }
            Some((0x80.., next)) => {
                let letter = self.text[next - 1..].chars().next().filter(|c| c.is_alphanumeric());
                letter.map(|letter| self.position = next - 1 + letter.len_utf8()).is_some()
            }
            _ => false,
        }
    }

    fn number(&mut self) -> TokenKind {
        while let Some(c) = self.take_if(|c| c.is_ascii_alphanumeric() || c == b'.' || c == b'_') {
            if matches!(c, b'e' | b'E' | b'p' | b'P') {
                self.take_if(|sign| sign == b'+' || sign == b'-');
            }
        }
        TokenKind::Number
    }

    fn quoted(&mut self, quote: u8, kind: TokenKind) -> TokenKind {
        self.take();
        while let Some(character) = self.take_if(|c| c != b'\n') {
            if character == quote {
                return kind;
            }
            if character == b'\\' {
                self.take_if(|c| c != b'\n');
            }
        }
        TokenKind::Other
    }

    /// Takes the longest punctuator that starts here, or else one stray character.
    fn punctuator(&mut self) -> TokenKind {
        let mut spelling = [0; 4];
        let mut longest = None;
        let mut position = self.position;
        for length in 1..=spelling.len() {
            let Some((character, next)) = self.character_at(position) else { break };
            (spelling[length - 1], position) = (character, next);
            match Punctuator::from_spelling(&spelling[..length]) {
                Some(punctuator) => longest = Some((punctuator, position)),
                None if matches!(&spelling[..length], b".." | b"%:%") => {}
                None => break,
            }
        }
        if let Some((punctuator, end)) = longest {
            self.position = end;
            return TokenKind::Punctuator(punctuator);
        }
        self.take();
        self.position = self.text.ceil_char_boundary(self.position);
        TokenKind::Other
    }

    fn intern_from(&self, start: usize, symbols: &mut Symbols) -> Symbol {
        let written = &self.text[start..self.position];
        if !written.bytes().any(|byte| byte == b'\\' || byte == b'?') {
            return symbols.intern(written);
        }
        let steps = std::iter::successors(self.character_at(start), |s| self.character_at(s.1));
        let bytes: Vec<u8> = steps.take_while(|s| s.1 <= self.position).map(|s| s.0).collect();
        symbols.intern(&String::from_utf8_lossy(&bytes))
    }
}

fn trigraph(third: u8) -> Option<u8> {
    b"=(/)'<!>-".iter().position(|&byte| byte == third).map(|index| b"#[\\]^{|}~"[index])
}
