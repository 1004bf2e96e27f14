//! Works out constant expressions (C99 6.6) and the contents of `constant` variables.
//!
//! Like clang, it takes more than the standard asks: `const` variables, vectors, and the elements
//! of `constant` arrays are constants too.

use smallvec::{SmallVec, smallvec};

use crate::operator::BinaryOperator;
use crate::tree::{
    Data, ExpressionId, ExpressionKind, Initializer, InitializerStep, Known, Tree, VariableId,
};
use crate::types::{AddressSpace, Scalar, Type};

type Lanes = SmallVec<[u64; 2]>;

/// The lane of an integer type that holds `value`, wrapped.
pub(crate) fn integer_lane(value: i128, scalar: Scalar) -> u64 {
    let spare = 64 - scalar.bits();
    match scalar {
        Scalar::Bool => (value != 0).into(),
        _ if scalar.is_signed() => ((value as i64) << spare >> spare) as u64,
        _ => (value as u64) << spare >> spare,
    }
}

pub(crate) fn integer_value(lane: u64, scalar: Scalar) -> i128 {
    if scalar.is_signed() { (lane as i64).into() } else { lane.into() }
}

pub(crate) fn float_lane(value: f64, scalar: Scalar) -> u64 {
    // Hosts differ in the sign of the NaN that they make.
    let value = if value.is_nan() { f64::NAN } else { value };
    match scalar {
        Scalar::Half => half::f16::from_f64_const(value).to_bits().into(),
        Scalar::Float => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn float_value(lane: u64, scalar: Scalar) -> f64 {
    if scalar == Scalar::Float { f32::from_bits(lane as u32).into() } else { f64::from_bits(lane) }
}

pub(crate) fn convert_lane(lane: u64, from: Scalar, to: Scalar) -> u64 {
    match (from.is_float(), to) {
        _ if from == to => lane,
        (true, Scalar::Bool) => (float_value(lane, from) != 0.0).into(),
        (true, _) if to.is_float() => float_lane(float_value(lane, from), to),
        // Out of range the result is undefined. Saturate, as the conversion instructions do.
        (true, Scalar::ULong) => float_value(lane, from) as u64,
        (true, Scalar::Long) => float_value(lane, from) as i64 as u64,
        (true, Scalar::UInt) => (float_value(lane, from) as u32).into(),
        (true, _) => integer_lane((float_value(lane, from) as i32).into(), to),
        (false, Scalar::Float) => (integer_value(lane, from) as f32).to_bits().into(),
        (false, _) if to.is_float() => float_lane(integer_value(lane, from) as f64, to),
        (false, _) => integer_lane(integer_value(lane, from), to),
    }
}

/// One lane of a binary operation, where a truth is 0 or 1. `None` for an integer division by zero.
pub(crate) fn binary_lane(operator: BinaryOperator, a: u64, b: u64, scalar: Scalar) -> Option<u64> {
    if scalar.is_integer() {
        let [a, b] = [a, b].map(|lane| integer_value(lane, scalar));
        return Some(integer_lane(operator.on_integers(a, b, scalar.bits())?, scalar));
    }
    // A double has room enough that rounding it again gives the right float.
    let [a, b] = [a, b].map(|lane| float_value(lane, scalar));
    let value = match operator {
        BinaryOperator::Add => a + b,
        BinaryOperator::Subtract => a - b,
        BinaryOperator::Multiply => a * b,
        BinaryOperator::Divide => a / b,
        _ => return operator.compare(a, b).map(u64::from),
    };
    Some(float_lane(value, scalar))
}

fn lanes_to_bytes(lanes: &[u64], scalar: Scalar) -> impl Iterator<Item = u8> {
    lanes.iter().flat_map(move |lane| lane.to_le_bytes().into_iter().take(scalar.bytes() as usize))
}

fn lanes_from_bytes(bytes: &[u8], ty: Type) -> Option<Lanes> {
    let (scalar, count) = ty.lanes();
    let size = scalar.bytes() as usize;
    let lanes = bytes.get(..size * usize::from(count))?.chunks(size).map(|chunk| {
        let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        if scalar.is_signed() { integer_lane(bits.into(), scalar) } else { bits }
    });
    Some(lanes.collect())
}

impl Tree {
    /// The value of an integer constant expression.
    pub fn evaluate_integer(&self, id: ExpressionId) -> Option<i128> {
        let ty = Some(self[id].ty()).filter(|ty| ty.is_integer())?;
        Some(integer_value(self.lanes(id)?[0], ty.element()))
    }

    /// The value of any constant expression that is not an aggregate.
    pub fn evaluate(&self, id: ExpressionId) -> Option<Known> {
        use ExpressionKind::*;
        let ty = Some(self[id].ty()).filter(|ty| !ty.is_aggregate() && *ty != Type::Void)?;
        match &self[id].kind {
            &Variable(variable) => self.variables[variable].known.clone(),
            Initialized(_, initializer) => self.evaluate(initializer.values().last()?.1),
            Dereference(_) | Member(..) => self.read(id),
            &AddressOf(place) => self.address(place),
            &Convert(operand) => self.convert(operand, ty),
            &Binary(operator, left, right) => self.binary(operator, left, right, ty),
            &Conditional(condition, yes, no) if !self[condition].ty().is_vector() => {
                self.evaluate(if self.truth(condition)? { yes } else { no })
            }
            kind => self.number(kind, ty).map(Known::Lanes),
        }
    }

    fn number(&self, kind: &ExpressionKind, ty: Type) -> Option<Lanes> {
        let scalar = ty.element();
        let each = |operand, change: &dyn Fn(u64) -> u64| {
            Some(self.lanes(operand)?.into_iter().map(change).collect())
        };
        match kind {
            &ExpressionKind::Constant(lane) => Some(smallvec![lane]),
            ExpressionKind::Swizzle(vector, indices) => {
                let lanes = self.lanes(*vector)?;
                indices.iter().map(|&index| lanes.get(usize::from(index)).copied()).collect()
            }
            &ExpressionKind::Reinterpret(operand) => {
                let mut bytes: Vec<u8> =
                    lanes_to_bytes(&self.lanes(operand)?, self[operand].ty().element()).collect();
                bytes.resize(self.types.size(ty) as usize, 0);
                lanes_from_bytes(&bytes, ty)
            }
            ExpressionKind::Vector(parts) => {
                parts.iter().try_fold(Lanes::new(), |mut all, &part| {
                    all.extend(self.lanes(part)?);
                    Some(all)
                })
            }
            &ExpressionKind::Negate(operand) if scalar.is_float() => {
                each(operand, &|lane| lane ^ 1 << (scalar.bits() - 1))
            }
            &ExpressionKind::Negate(operand) => {
                each(operand, &|lane| integer_lane(-i128::from(lane), scalar))
            }
            &ExpressionKind::Complement(operand) => {
                each(operand, &|lane| integer_lane((!lane).into(), scalar))
            }
            &ExpressionKind::Conditional(condition, yes, no) => {
                let sign = self[condition].ty().element().bits() - 1;
                let choices = self.lanes(yes)?.into_iter().zip(self.lanes(no)?);
                let lanes = self.lanes(condition)?.into_iter().zip(choices);
                Some(
                    lanes.map(|(c, (yes, no))| if c >> sign & 1 == 1 { yes } else { no }).collect(),
                )
            }
            _ => None,
        }
    }

    fn lanes(&self, id: ExpressionId) -> Option<Lanes> {
        match self.evaluate(id)? {
            Known::Lanes(lanes) => Some(lanes),
            Known::Address(..) => None,
        }
    }

    fn truth(&self, id: ExpressionId) -> Option<bool> {
        Some(self.convert(id, Type::BOOL)? == Known::Lanes(smallvec![1]))
    }

    fn convert(&self, operand: ExpressionId, ty: Type) -> Option<Known> {
        let (from, (to, count)) = (self[operand].ty().element(), ty.lanes());
        match self.evaluate(operand)? {
            Known::Lanes(lanes) => {
                let lanes = lanes.iter().cycle().take(count.into());
                Some(Known::Lanes(lanes.map(|&lane| convert_lane(lane, from, to)).collect()))
            }
            Known::Address(..) if to == Scalar::Bool => Some(Known::Lanes(smallvec![1])),
            address => (matches!(to, Scalar::Int | Scalar::UInt) && count == 1).then_some(address),
        }
    }

    fn binary(
        &self,
        operator: BinaryOperator,
        left: ExpressionId,
        right: ExpressionId,
        ty: Type,
    ) -> Option<Known> {
        if operator.is_logical() {
            let decisive = operator == BinaryOperator::LogicalOr;
            let truth = if self.truth(left)? == decisive { decisive } else { self.truth(right)? };
            return Some(Known::Lanes(smallvec![truth.into()]));
        }
        let scalar = self[left].ty().element();
        let apply = |a: u64, b: u64| binary_lane(operator, a, b, scalar);
        let moves = matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract);
        match (self.evaluate(left)?, self.evaluate(right)?) {
            (Known::Lanes(a), Known::Lanes(b)) => {
                let is_mask = operator.is_comparison() && ty.is_vector();
                let finish = |lane: u64| if is_mask { lane.wrapping_neg() } else { lane };
                let lanes = a.into_iter().zip(b).map(|(a, b)| apply(a, b).map(finish));
                lanes.collect::<Option<_>>().map(Known::Lanes)
            }
            (Known::Address(variable, offset), Known::Lanes(step)) if moves => {
                Some(Known::Address(variable, apply(offset.into(), step[0])? as u32))
            }
            (Known::Address(first, a), Known::Address(second, b))
                if first == second
                    && (operator == BinaryOperator::Subtract || operator.is_comparison()) =>
            {
                Some(Known::Lanes(smallvec![apply(a.into(), b.into())?]))
            }
            _ => None,
        }
    }

    fn address(&self, place: ExpressionId) -> Option<Known> {
        match self[place].kind {
            ExpressionKind::Variable(variable) => {
                let is_fixed = self.variables[variable].object.space() == AddressSpace::Constant;
                is_fixed.then_some(Known::Address(variable, 0))
            }
            ExpressionKind::Dereference(pointer) => self.evaluate(pointer),
            ExpressionKind::Member(record, offset) => Some(match self.address(record)? {
                Known::Address(variable, base) => {
                    Known::Address(variable, base.wrapping_add(offset))
                }
                Known::Lanes(base) => {
                    Known::Lanes(smallvec![(base[0] as u32).wrapping_add(offset).into()])
                }
            }),
            _ => None,
        }
    }

    /// The data that holds the object `place`, and its offset there.
    fn locate(&self, place: ExpressionId) -> Option<(&Data, u32)> {
        let Known::Address(variable, offset) = self.address(place)? else { return None };
        let data = self.variables[variable].data.as_ref()?;
        let end = offset.checked_add(self.types.size(self[place].ty()))?;
        (end as usize <= data.bytes.len()).then_some((data, offset))
    }

    fn read(&self, place: ExpressionId) -> Option<Known> {
        let (ty, (data, offset)) = (self[place].ty(), self.locate(place)?);
        let lanes = lanes_from_bytes(&data.bytes[offset as usize..], ty)?;
        match data.addresses.range(offset.saturating_sub(3)..offset + self.types.size(ty)).next() {
            None => Some(Known::Lanes(lanes)),
            Some((&at, &variable)) => {
                (at == offset && ty.is_pointer()).then(|| Known::Address(variable, lanes[0] as u32))
            }
        }
    }

    /// The bytes of the string that a constant pointer points to, without its terminator.
    pub fn evaluate_string(&self, pointer: ExpressionId) -> Option<Vec<u8>> {
        let Known::Address(variable, offset) = self.evaluate(pointer)? else { return None };
        let bytes = self.variables[variable].data.as_ref()?.bytes.get(offset as usize..)?;
        Some(bytes.iter().copied().take_while(|&byte| byte != 0).collect())
    }

    /// Carries out `initializer` at `base` in `data`. The error is the value that is not constant.
    pub fn fill(
        &self,
        data: &mut Data,
        base: u32,
        initializer: &Initializer,
    ) -> Result<(), ExpressionId> {
        for step in &initializer.steps {
            match *step {
                InitializerStep::Clear { offset, bytes } => {
                    data.write(base + offset, std::iter::repeat_n(0, bytes as usize), []);
                }
                InitializerStep::Store { offset, value } => match &self[value].kind {
                    ExpressionKind::Initialized(_, inner) => {
                        self.fill(data, base + offset, inner)?
                    }
                    _ => self.store(data, base + offset, value).ok_or(value)?,
                },
            }
        }
        Ok(())
    }

    fn store(&self, data: &mut Data, at: u32, value: ExpressionId) -> Option<()> {
        let ty = self[value].ty();
        if ty.is_aggregate() {
            let (source, start) = self.locate(value)?;
            let range = start..start + self.types.size(ty);
            let bytes = source.bytes[range.start as usize..range.end as usize].iter().copied();
            data.write(at, bytes, source.addresses.range(range).map(|(&k, &v)| (k - start, v)));
            return Some(());
        }
        match self.evaluate(value)? {
            Known::Lanes(lanes) => data.write(at, lanes_to_bytes(&lanes, ty.element()), []),
            Known::Address(variable, offset) => {
                data.write(at, offset.to_le_bytes(), [(0, variable)])
            }
        }
        Some(())
    }
}

impl Data {
    /// Replaces what lies from `at` with `bytes`, which hold `addresses` at offsets of their own.
    fn write(
        &mut self,
        at: u32,
        bytes: impl IntoIterator<Item = u8>,
        addresses: impl IntoIterator<Item = (u32, VariableId)>,
    ) {
        let places = self.bytes[at as usize..].iter_mut().zip(bytes);
        let count = places.fold(0, |count, (place, byte)| {
            *place = byte;
            count + 1
        });
        self.addresses.extract_if(at..at + count, |_, _| true).for_each(drop);
        self.addresses.extend(addresses.into_iter().map(|(offset, target)| (at + offset, target)));
    }
}
