//! Interned spellings, so that comparing or looking up a name is an integer operation.

use std::rc::Rc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

index_vec::define_index_type! {
    /// The spelling of an identifier or literal.
    pub(crate) struct Symbol = u32;
}

impl Symbol {
    /// The empty spelling, for tokens that have none of their own.
    pub const EMPTY: Symbol = Symbol::from_raw_unchecked(0);
}

pub(crate) struct Symbols {
    by_text: FxHashMap<Rc<str>, Symbol>,
    texts: IndexVec<Symbol, Rc<str>>,
}

impl Default for Symbols {
    fn default() -> Self {
        let by_text = FxHashMap::with_capacity_and_hasher(256, Default::default());
        let mut symbols = Symbols { by_text, texts: IndexVec::with_capacity(256) };
        symbols.intern("");
        symbols
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.by_text.get(text) {
            return symbol;
        }
        let text: Rc<str> = text.into();
        let symbol = self.texts.push(text.clone());
        self.by_text.insert(text, symbol);
        symbol
    }

    /// The spelling, in a form that does not borrow the table.
    pub fn shared(&self, symbol: Symbol) -> Rc<str> {
        self.texts[symbol].clone()
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.texts[symbol]
    }
}

/// A value for each symbol, in which one never set reads as the default.
#[derive(Default)]
pub(crate) struct SymbolMap<T>(Vec<T>);

impl<T: Default> SymbolMap<T> {
    pub fn get(&self, symbol: Symbol) -> Option<&T> {
        self.0.get(symbol.index())
    }

    pub fn entry(&mut self, symbol: Symbol) -> &mut T {
        if symbol.index() >= self.0.len() {
            self.0.resize_with(symbol.index() + 1, T::default);
        }
        &mut self.0[symbol.index()]
    }
}
