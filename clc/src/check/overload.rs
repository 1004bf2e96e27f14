//! Chooses among the overloads of a function.
//!
//! Where clang finds one best overload, this finds the same: the one that is no worse than any
//! other in every argument. Where clang reports an ambiguity, as in `clamp(x, 0, 1)` with a float
//! `x`, vendors' compilers went on, and so does this: it takes the overload that loses least.

use smallvec::SmallVec;

use super::Checker;
use super::conversion::differ_in_sign_only;
use crate::tree::ExpressionId;
use crate::types::{Scalar, Type};

/// Clang's ranks of conversion, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    AddsOneQualifier,
    AddsTwoQualifiers,
    Promotion,
    Conversion,
    Splat,
    /// Allowed only with a warning.
    Doubtful,
}

/// How well one argument suits one parameter.
#[derive(Clone, Copy)]
struct Fit {
    rank: Rank,
    loss: u32,
}

pub(super) enum Choice {
    /// The index of the overload.
    Best(usize),
    /// Several are equally good.
    Tie,
    None,
}

fn scalar_fit(from: Scalar, to: Scalar) -> Fit {
    let distance = (from as u32).abs_diff(to as u32);
    let loss = match (from <= to, from.is_float() && to.is_integer()) {
        (true, _) => distance,
        (false, false) => 20 + distance,
        (false, true) => 200 + distance,
    };
    let rank = match (from, to) {
        _ if from == to => Rank::Exact,
        (Scalar::Float, Scalar::Double) => Rank::Promotion,
        (_, Scalar::Int) if from < to => Rank::Promotion,
        _ => Rank::Conversion,
    };
    Fit { rank, loss }
}

impl Checker<'_> {
    /// Picks from lists of parameter types.
    pub(super) fn choose<'p>(
        &self,
        overloads: impl Iterator<Item = &'p [Type]>,
        arguments: &[ExpressionId],
    ) -> Choice {
        let types = || arguments.iter().map(|&argument| self.ty(argument));
        let overloads: Vec<&[Type]> = overloads.collect();
        if let Some(exact) = overloads.iter().position(|list| list.iter().copied().eq(types())) {
            return Choice::Best(exact);
        }
        let viable: Vec<(usize, SmallVec<[Fit; 4]>)> = (overloads.iter().enumerate())
            .filter_map(|(index, parameters)| Some((index, self.fits(parameters, arguments)?)))
            .collect();
        let loss = |fits: &[Fit]| fits.iter().map(|fit| fit.loss).sum::<u32>();
        let best_ranks: SmallVec<[_; 4]> = (0..arguments.len())
            .map(|at| viable.iter().map(|(_, fits)| fits[at].rank).min())
            .collect();
        let is_outdone =
            |fits: &[Fit]| fits.iter().zip(&best_ranks).any(|(f, &r)| Some(f.rank) > r);
        let merit = |fits: &[Fit]| (is_outdone(fits), loss(fits));
        let Some((index, fits)) = viable.iter().min_by_key(|(_, fits)| merit(fits)) else {
            return Choice::None;
        };
        let is_rival = |(other, its): &(usize, SmallVec<[Fit; 4]>)| {
            merit(its) == merit(fits) && overloads[*other] != overloads[*index]
        };
        if viable.iter().any(is_rival) { Choice::Tie } else { Choice::Best(*index) }
    }

    fn fits(&self, parameters: &[Type], arguments: &[ExpressionId]) -> Option<SmallVec<[Fit; 4]>> {
        if parameters.len() != arguments.len() {
            return None;
        }
        arguments.iter().zip(parameters).map(|(&argument, &to)| self.fit(argument, to)).collect()
    }

    fn fit(&self, argument: ExpressionId, to: Type) -> Option<Fit> {
        let from = self.ty(argument);
        let (rank, loss) = match (from, to) {
            _ if from == to => (Rank::Exact, 0),
            (Type::Number(from, 1), Type::Number(to, 1)) => return Some(scalar_fit(from, to)),
            (Type::Number(from, 1), Type::Number(to, _)) => {
                (Rank::Splat, 50 + scalar_fit(from, to).loss)
            }
            (Type::Number(a, _), Type::Number(b, _)) if differ_in_sign_only(from, to) => {
                (Rank::Doubtful, 500 + scalar_fit(a, b).loss)
            }
            (_, Type::Pointer(_) | Type::Event) if self.is_null(argument) => (Rank::Conversion, 1),
            (Type::Pointer(_), Type::Pointer(_)) => self.pointer_fit(from, to)?,
            (Type::Pointer(_), Type::BOOL) => (Rank::Doubtful, 500),
            (_, Type::Sampler) if from.is_integer() => (Rank::Conversion, 1),
            _ => return None,
        };
        Some(Fit { rank, loss })
    }

    fn pointer_fit(&self, from: Type, to: Type) -> Option<(Rank, u32)> {
        let (from, to) = (self.tree.types.pointee(from)?, self.tree.types.pointee(to)?);
        let changes = [(from.is_const, to.is_const), (from.is_volatile, to.is_volatile)];
        let added = changes.iter().filter(|&&change| change == (false, true)).count();
        Some(match (from.ty, to.ty) {
            _ if from.space != to.space => return None,
            (Type::Void, _) | (_, Type::Void) if from.ty != to.ty => (Rank::Conversion, 10),
            // Elements of another size or kind would be read as what they are not.
            (Type::Number(a, m), Type::Number(b, n)) if (a, m) != (b, n) => {
                let is_alike = a.bytes() == b.bytes() && a.is_float() == b.is_float();
                (Rank::Doubtful, is_alike.then_some(2000 + u32::from(a != b) + u32::from(m != n))?)
            }
            (a, b) if !self.is_same_type(a, b) => return None,
            _ if changes.contains(&(true, false)) => (Rank::Doubtful, 400),
            _ => ([Rank::Exact, Rank::AddsOneQualifier, Rank::AddsTwoQualifiers][added], 0),
        })
    }
}
