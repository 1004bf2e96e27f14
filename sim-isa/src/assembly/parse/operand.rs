//! Registers, sources, and references to a kernel's arguments and buffers.

use arrayvec::ArrayVec;

use super::cursor::{Cursor, Parsed};
use crate::assembly::names::{LAUNCH_TRIPLES, LAUNCH_WORDS, Named};
use crate::{Channel, Kernel, LdsQueue, Operand, Register, Resource, Slot, Source, Target, Vector};

/// A line of a kernel.
pub(super) struct Line<'a, 'text> {
    pub cursor: &'a mut Cursor<'text>,
    pub kernel: &'a mut Kernel,
}

/// The number in a word such as `r12`.
fn numbered<T: std::str::FromStr>(word: &str, prefix: char) -> Option<T> {
    word.strip_prefix(prefix)?.parse().ok()
}

fn register_index(word: &str) -> Option<u32> {
    let temporary = numbered(word, 't').filter(|&number| number < Target::CLAUSE_TEMPORARIES);
    let general = numbered(word, 'r').filter(|&index| index < Target::MAX_GPRS);
    general.or(temporary.map(|number: u32| Target::MAX_GPRS + number))
}

impl Line<'_, '_> {
    /// `$name` or `$index`.
    pub fn argument(&mut self) -> Parsed<u16> {
        self.cursor.expect("$")?;
        let word = self.cursor.token();
        let mut names = self.kernel.arguments.iter().map(|argument| argument.name.as_str());
        let by_index = word.parse().ok().filter(|&index: &usize| index < names.len());
        let known = names.clone();
        let index = by_index.or_else(|| names.position(|name| name == word));
        index
            .and_then(|index| index.try_into().ok())
            .ok_or_else(|| self.cursor.unknown("an argument that has been declared", known))
    }

    pub fn resource(&mut self) -> Parsed<Resource> {
        if self.cursor.peek() == "$" {
            return self.argument().map(Resource::Argument);
        }
        match self.cursor.token() {
            "constant_data" => Ok(Resource::ConstantData),
            "printf" => Ok(Resource::Printf),
            _ => Err(self.cursor.expected("a buffer, such as `$input` or `constant_data`")),
        }
    }

    /// `.xy`, `.x_z_` and the like.
    fn channels(&mut self) -> Parsed<ArrayVec<Option<Channel>, 4>> {
        self.cursor.expect(".")?;
        let letters = self.cursor.token();
        if !(1..=4).contains(&letters.len()) || letters.contains(|it| !"xyzw_".contains(it)) {
            return Err(self.cursor.expected("one to four of x, y, z, w and _"));
        }
        Ok((0..letters.len()).map(|index| Channel::from_name(&letters[index..=index])).collect())
    }

    /// A register and its channels. The kernel gets as many registers as its code names.
    pub fn register_channels(&mut self) -> Parsed<(u32, ArrayVec<Option<Channel>, 4>)> {
        let index = register_index(self.cursor.token())
            .ok_or_else(|| self.cursor.expected("a register from r0 to r123, or t0 to t3"))?;
        if index < Target::MAX_GPRS {
            self.kernel.gprs = self.kernel.gprs.max(index + 1);
        }
        Ok((index, self.channels()?))
    }

    /// A vector, and how many elements were written.
    pub fn vector(&mut self) -> Parsed<(Vector, usize)> {
        let (index, written) = self.register_channels()?;
        let channels = std::array::from_fn(|element| written.get(element).copied().flatten());
        Ok((Vector { index, channels }, written.len()))
    }

    pub fn register(&mut self) -> Parsed<Register> {
        let (index, channels) = self.register_channels()?;
        match *channels {
            [Some(channel)] => Ok(Register::new(index, channel)),
            _ => Err(self.cursor.expected("one channel")),
        }
    }

    /// One source, or several words such as `r1.xy`, of which the last takes the modifiers.
    pub fn sources(&mut self) -> Parsed<Vec<Source>> {
        let mut after_sign = self.cursor.clone();
        let minus = after_sign.eat("-") && !after_sign.at_number() && self.cursor.eat("-");
        let (absolute, negate) = (self.cursor.peek() == "abs", self.cursor.peek() == "neg");
        let operands = if absolute || negate {
            self.cursor.token();
            self.cursor.expect("(")?;
            let operands = self.operands()?;
            self.cursor.expect(")")?;
            operands
        } else {
            self.operands()?
        };
        let mut sources: Vec<_> = operands.into_iter().map(Source::from).collect();
        if let Some(last) = sources.last_mut() {
            (last.absolute, last.negate) = (absolute, minus != negate);
        }
        Ok(sources)
    }

    fn operands(&mut self) -> Parsed<Vec<Operand>> {
        let word = self.cursor.peek();
        let (index, channels) = if word == "pv" {
            self.cursor.token();
            (None, self.channels()?)
        } else if numbered::<u64>(word, 'r').or(numbered(word, 't')).is_some() {
            self.register_channels().map(|(index, channels)| (Some(index), channels))?
        } else {
            return Ok(vec![self.single_operand()?]);
        };
        let operand = |channel: Channel| match index {
            Some(index) => Operand::Register(Register::new(index, channel)),
            None => Operand::Previous(channel.into()),
        };
        let operands: Option<_> = channels.into_iter().map(|it| it.map(operand)).collect();
        operands.ok_or_else(|| self.cursor.expected("channels without `_`"))
    }

    fn single_operand(&mut self) -> Parsed<Operand> {
        if self.cursor.at_number() || self.cursor.peek() == "-" {
            self.cursor.literal().map(Operand::Literal)
        } else if self.cursor.eat("ps") {
            Ok(Operand::Previous(Slot::T))
        } else if self.cursor.eat("pop") {
            self.cursor.expect(".")?;
            match self.cursor.token() {
                "a" => Ok(Operand::Pop(LdsQueue::A)),
                "b" => Ok(Operand::Pop(LdsQueue::B)),
                _ => Err(self.cursor.expected("queue `a` or `b`")),
            }
        } else if let Some(buffer) = numbered(self.cursor.peek(), 'c') {
            self.cursor.token();
            self.cursor.expect("[")?;
            let word = self.cursor.number()?;
            self.cursor.expect("]")?;
            Ok(Operand::Constant { buffer, word })
        } else {
            Ok(Operand::Constant { buffer: 0, word: self.launch_constant()? })
        }
    }

    fn launch_constant(&mut self) -> Parsed<u16> {
        if self.cursor.peek() == "$" {
            let index = self.argument()?;
            let offset = if self.cursor.eat("+") { self.cursor.number()? } else { 0 };
            let word = self.kernel.arguments[usize::from(index)].word.checked_add(offset);
            return word.ok_or_else(|| self.cursor.error("this offset is too large"));
        }
        let name = self.cursor.token();
        let find = |table: &[(&str, u16)]| table.iter().find(|it| it.0 == name).map(|it| it.1);
        if let Some(start) = find(&LAUNCH_TRIPLES) {
            return match *self.channels()? {
                [Some(channel)] if channel != Channel::W => Ok(start + channel as u16),
                _ => Err(self.cursor.expected("x, y or z")),
            };
        }
        let known = LAUNCH_WORDS.iter().chain(&LAUNCH_TRIPLES).map(|(name, _)| *name);
        find(&LAUNCH_WORDS).ok_or_else(|| self.cursor.unknown("an operand", known))
    }
}
