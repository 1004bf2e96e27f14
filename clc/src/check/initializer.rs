//! Initialisers (C99 6.7.8).
//!
//! Within one pair of braces, a cursor walks the object depth first. It is a stack with a level
//! for each aggregate that it is inside: a designator sets it, and a value that does not suit an
//! aggregate as a whole deepens it, which is how braces can be left out.

use std::iter::Peekable;

use super::{Checker, Name};
use crate::context::{Problem, Result, fail};
use crate::limits;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{ExpressionId, ExpressionKind, Initializer, InitializerStep};
use crate::types::{Scalar, Type};

pub(crate) enum InitializerSyntax {
    Value(ExpressionId),
    List(Vec<Item>, Span),
}

type Item = (Vec<Designator>, InitializerSyntax);
type Items<'a> = Peekable<std::slice::Iter<'a, Item>>;

pub(crate) enum Designator {
    Member(Name),
    Index(ExpressionId),
}

/// An object or part of one.
#[derive(Clone, Copy)]
struct Part {
    ty: Type,
    offset: u32,
}

/// An aggregate, and the index of its next element or member.
struct Level {
    whole: Part,
    index: u32,
}

#[derive(Default)]
struct Plan {
    steps: Vec<InitializerStep>,
    /// The end of the furthest store.
    reach: u32,
    /// Whether the stores have left a gap behind them.
    has_gaps: bool,
    /// The elements that an array of unknown length has been given.
    length: u32,
}

impl Plan {
    fn store(&mut self, offset: u32, bytes: u32, value: ExpressionId) {
        self.has_gaps |= offset > self.reach;
        self.reach = self.reach.max(offset + bytes);
        self.steps.push(InitializerStep::Store { offset, value });
    }
}

impl InitializerSyntax {
    fn span(&self, checker: &Checker) -> Span {
        match *self {
            Self::Value(value) => checker.span(value),
            Self::List(_, span) => span,
        }
    }
}

impl Checker<'_> {
    /// Checks an initialiser for `ty`, and returns with it the type that it completes.
    pub(super) fn initializer(
        &mut self,
        mut ty: Type,
        syntax: &InitializerSyntax,
        span: Span,
    ) -> Result<(Type, Initializer)> {
        let open_array = self.tree.types.array(ty).filter(|array| array.1.is_none());
        if open_array.is_none() {
            self.layout(ty, span)?;
        }
        let mut plan = Plan::default();
        let whole = Part { ty, offset: 0 };
        match *syntax {
            InitializerSyntax::List(ref items, span) => {
                self.braces(&mut plan, whole, items, span)?
            }
            InitializerSyntax::Value(value) => self.store_whole(&mut plan, whole, value)?,
        }
        if let Some((element, _)) = open_array {
            ty = self.array_type(element, Some(plan.length.into()), span)?;
        }
        let bytes = self.tree.types.size(ty);
        if plan.has_gaps || plan.reach < bytes {
            plan.steps.insert(0, InitializerStep::Clear { offset: 0, bytes });
        }
        Ok((ty, Initializer { steps: plan.steps }))
    }

    fn store(&mut self, plan: &mut Plan, part: Part, value: ExpressionId) -> Result<()> {
        let value = self.convert_implicitly(value, part.ty)?;
        plan.store(part.offset, self.tree.types.size(part.ty), value);
        Ok(())
    }

    /// Undoes what earlier items put in a part that is now initialised as a whole.
    fn start_afresh(&self, plan: &mut Plan, part: Part) {
        if part.offset < plan.reach {
            let bytes = self.tree.types.size(part.ty);
            plan.steps.push(InitializerStep::Clear { offset: part.offset, bytes });
        }
    }

    /// Whether `value` is a string literal and `ty` an array that it can fill.
    fn is_string_for(&self, ty: Type, value: ExpressionId) -> bool {
        let element = |ty| self.tree.types.array(ty).map(|(element, _)| element);
        matches!(element(ty), Some(Type::Number(Scalar::Char | Scalar::UChar, 1)))
            && element(self.ty(value)) == Some(Type::CHAR)
            && matches!(self.tree[value].kind, ExpressionKind::Variable(id)
                if self.tree.variables[id].name == Symbol::EMPTY)
    }

    fn store_whole(&mut self, plan: &mut Plan, part: Part, value: ExpressionId) -> Result<()> {
        let Some((element, length)) = self.tree.types.array(part.ty) else {
            return self.store(plan, part, value);
        };
        let (span, needed) = (self.span(value), self.tree.types.size(self.ty(value)));
        if !self.is_string_for(part.ty, value) {
            fail!(span, "an array is initialised by a list in braces");
        }
        match length {
            Some(length) if length + 1 < needed => {
                self.warn(span, "this string is longer than its array")
            }
            Some(_) => {}
            None => plan.length = needed,
        }
        self.start_afresh(plan, part);
        let bytes = length.map_or(needed, |length| length.min(needed));
        let ty = self.tree.types.array_of(element, Some(bytes));
        let text = self.value(ExpressionKind::Member(value, 0), ty, span)?;
        plan.store(part.offset, bytes, text);
        Ok(())
    }

    fn braces(&mut self, plan: &mut Plan, whole: Part, items: &[Item], span: Span) -> Result<()> {
        if let [(designators, InitializerSyntax::Value(value))] = items
            && designators.is_empty()
            && self.is_string_for(whole.ty, *value)
        {
            return self.store_whole(plan, whole, *value);
        }
        if whole.ty.is_aggregate() {
            self.start_afresh(plan, whole);
            return self.aggregate(plan, whole, items);
        }
        let mut items = items.iter().peekable();
        match items.next() {
            Some((designators, first)) if !designators.is_empty() => {
                fail!(first.span(self), "a `{}` has no members to name", self.type_name(whole.ty))
            }
            Some((_, InitializerSyntax::List(inner, span))) => {
                self.braces(plan, whole, inner, *span)?
            }
            Some(&(_, InitializerSyntax::Value(first))) => {
                self.leaf(plan, whole, first, &mut items)?
            }
            None => {
                let zero = self.integer(0, Scalar::Int, span)?;
                self.store(plan, whole, zero)?;
            }
        }
        if let Some((_, extra)) = items.next() {
            self.warn(extra.span(self), "there are more values than the object can take");
        }
        Ok(())
    }

    /// Initialises a part that is no aggregate. A vector takes as many values as fill it.
    fn leaf(
        &mut self,
        plan: &mut Plan,
        part: Part,
        first: ExpressionId,
        rest: &mut Items,
    ) -> Result<()> {
        if !part.ty.is_vector() {
            return self.store(plan, part, first);
        }
        let (wanted, span) = (usize::from(part.ty.lanes().1), self.span(first));
        let width = |this: &Self, value| usize::from(this.ty(value).lanes().1);
        let (mut values, mut found) = (vec![first], width(self, first));
        while let Some(&(_, InitializerSyntax::Value(value))) =
            rest.next_if(|(designators, item)| {
                found < wanted
                    && designators.is_empty()
                    && matches!(item, InitializerSyntax::Value(_))
            })
        {
            values.push(value);
            found += width(self, value);
        }
        if found < wanted && !values.iter().all(|&value| self.is_zero(value)) {
            let name = self.type_name(part.ty);
            self.warn(
                span,
                format!("this `{name}` gets {found} of its components; the rest are 0"),
            );
        }
        values.extend(vec![self.integer(0, Scalar::Int, span)?; wanted.saturating_sub(found)]);
        let vector = self.vector(part.ty, &values, span)?;
        self.store(plan, part, vector)
    }

    fn is_zero(&self, value: ExpressionId) -> bool {
        matches!(self.tree[value].kind, ExpressionKind::Constant(0))
    }

    fn aggregate(&mut self, plan: &mut Plan, whole: Part, items: &[Item]) -> Result<()> {
        let is_open = matches!(self.tree.types.array(whole.ty), Some((_, None)));
        let mut cursor = vec![Level { whole, index: 0 }];
        for (designators, item) in items {
            let span = item.span(self);
            if !designators.is_empty() {
                self.designate(&mut cursor, designators, span)?;
            }
            let Some(part) = self.next_part(&mut cursor, item, span)? else {
                self.warn(span, "there are more values than the object can take");
                continue;
            };
            if is_open {
                plan.length = plan.length.max(cursor[0].index + 1);
            }
            match *item {
                InitializerSyntax::List(ref inner, span) => self.braces(plan, part, inner, span)?,
                // As in clang, a scalar without braces of its own fills a whole vector.
                InitializerSyntax::Value(value) => self.store_whole(plan, part, value)?,
            }
            self.advance(&mut cursor);
        }
        Ok(())
    }

    /// Moves the cursor on to the part that `item` initialises, unless the object is full.
    fn next_part(
        &mut self,
        cursor: &mut Vec<Level>,
        item: &InitializerSyntax,
        span: Span,
    ) -> Result<Option<Part>> {
        loop {
            let Some(part) = self.part_at(&cursor[cursor.len() - 1], span)? else {
                if cursor.len() == 1 {
                    return Ok(None);
                }
                cursor.pop();
                self.advance(cursor);
                continue;
            };
            match *item {
                InitializerSyntax::Value(value)
                    if part.ty.is_aggregate()
                        && (self.ty(value) != part.ty || matches!(part.ty, Type::Array(_)))
                        && !self.is_string_for(part.ty, value) =>
                {
                    if self.tree.types.size(part.ty) == 0 {
                        fail!(
                            span,
                            "an empty `{}` needs braces of its own",
                            self.type_name(part.ty)
                        );
                    }
                    if cursor.len() == limits::NESTING as usize {
                        return Err(Problem::limit(
                            span,
                            "this type nests too deeply",
                            limits::NESTING,
                        ));
                    }
                    cursor.push(Level { whole: part, index: 0 });
                }
                _ => return Ok(Some(part)),
            }
        }
    }

    fn advance(&self, cursor: &mut [Level]) {
        let Some(level) = cursor.last_mut() else { return };
        level.index = match level.whole.ty {
            Type::Record(id) if self.tree.types.records[id].is_union => u32::MAX,
            _ => level.index + 1,
        };
    }

    /// The part that a level points at, unless it is past the end.
    fn part_at(&mut self, level: &Level, span: Span) -> Result<Option<Part>> {
        let Level { whole, index } = *level;
        if let Type::Record(id) = whole.ty {
            let Some(&member) = self.tree.types.records[id].members.get(index as usize) else {
                return Ok(None);
            };
            self.layout(member.ty.ty, span)?;
            return Ok(Some(Part { ty: member.ty.ty, offset: whole.offset + member.offset }));
        }
        let Some((element, length)) = self.tree.types.array(whole.ty) else { return Ok(None) };
        match length {
            Some(length) if index >= length => return Ok(None),
            Some(_) => {}
            None => self.require_array_size(element, i128::from(index) + 1, span)?,
        }
        Ok(Some(Part { ty: element, offset: whole.offset + index * self.tree.types.size(element) }))
    }

    fn designate(
        &mut self,
        cursor: &mut Vec<Level>,
        designators: &[Designator],
        span: Span,
    ) -> Result<()> {
        let mut whole = cursor[0].whole;
        cursor.clear();
        for designator in designators {
            let indices = match *designator {
                Designator::Member(name) => {
                    self.member_path(whole.ty, name)?.iter().map(|step| step.0 as i128).collect()
                }
                Designator::Index(index) if matches!(whole.ty, Type::Array(_)) => {
                    vec![self.integer_constant(index, "the index in a designator")?]
                }
                Designator::Index(_) => fail!(span, "`{}` is no array", self.type_name(whole.ty)),
            };
            for index in indices {
                let level = Level { whole, index: index.try_into().unwrap_or(u32::MAX) };
                let Some(part) = self.part_at(&level, span)? else {
                    fail!(span, "`{}` has no element {index}", self.type_name(whole.ty));
                };
                cursor.push(level);
                whole = part;
            }
        }
        Ok(())
    }
}
