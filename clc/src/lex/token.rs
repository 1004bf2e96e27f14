//! Preprocessing tokens (C99 6.4).

use super::keyword::Keyword;
use crate::source::Span;
use crate::symbol::{Symbol, Symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Identifier,
    /// An identifier that the parser has recognised. The preprocessor knows none.
    Keyword(Keyword),
    Number,
    Character,
    String,
    Punctuator(Punctuator),
    /// A stray character or an unclosed quote: an error only if it reaches the parser.
    Other,
    /// A `/*` with no `*/`.
    UnclosedComment,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub starts_line: bool,
    pub follows_space: bool,
    /// Met inside the macro of its own name, and so never to be expanded (C99 6.10.3.4).
    pub is_painted: bool,
    /// The spelling, except for a punctuator.
    pub text: Symbol,
    pub span: Span,
}

impl Token {
    pub fn new(kind: TokenKind, text: Symbol, span: Span) -> Token {
        Token { kind, starts_line: false, follows_space: false, is_painted: false, text, span }
    }

    pub fn end(span: Span) -> Token {
        Token::new(TokenKind::End, Symbol::EMPTY, span)
    }

    pub fn is(&self, punctuator: Punctuator) -> bool {
        self.kind == TokenKind::Punctuator(punctuator)
    }

    pub fn identifier(&self) -> Option<Symbol> {
        (self.kind == TokenKind::Identifier).then_some(self.text)
    }

    pub fn spelling<'a>(&self, symbols: &'a Symbols) -> &'a str {
        match self.kind {
            TokenKind::Punctuator(punctuator) => punctuator.spelling(),
            _ => &symbols[self.text],
        }
    }

    /// The token as a message names it.
    pub fn describe(&self, symbols: &Symbols) -> String {
        match self.kind {
            TokenKind::End => "the end of the input".to_owned(),
            _ => format!("`{:.40}`", self.spelling(symbols)),
        }
    }
}

/// Tokens spelled out again, with one space wherever the source had any.
pub(crate) fn spell(tokens: &[Token], symbols: &Symbols) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.spelling(symbols));
    }
    text
}

macro_rules! punctuators {
    ($($name:ident $spelling:literal $(or $digraph:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Punctuator {
            $($name,)*
        }

        impl Punctuator {
            pub fn spelling(self) -> &'static str {
                const SPELLINGS: &[&[u8]] = &[$($spelling,)*];
                std::str::from_utf8(SPELLINGS[self as usize]).unwrap_or_default()
            }

            pub fn from_spelling(spelling: &[u8]) -> Option<Punctuator> {
                match spelling {
                    $($spelling $(| $digraph)? => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

punctuators! {
    OpenBracket b"[" or b"<:", CloseBracket b"]" or b":>", OpenParen b"(", CloseParen b")",
    OpenBrace b"{" or b"<%", CloseBrace b"}" or b"%>", Dot b".", Arrow b"->", Increment b"++",
    Decrement b"--", And b"&", Star b"*", Plus b"+", Minus b"-", Tilde b"~", Not b"!", Slash b"/",
    Percent b"%", ShiftLeft b"<<", ShiftRight b">>", Less b"<", Greater b">", LessEqual b"<=",
    GreaterEqual b">=", Equal b"==", NotEqual b"!=", Xor b"^", Or b"|", AndAnd b"&&", OrOr b"||",
    Question b"?", Colon b":", Semicolon b";", Ellipsis b"...", Assign b"=", StarAssign b"*=",
    SlashAssign b"/=", PercentAssign b"%=", PlusAssign b"+=", MinusAssign b"-=",
    ShiftLeftAssign b"<<=", ShiftRightAssign b">>=", AndAssign b"&=", XorAssign b"^=",
    OrAssign b"|=", Comma b",", Hash b"#" or b"%:", HashHash b"##" or b"%:%:",
}
