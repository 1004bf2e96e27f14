//! Control instructions, ALU operations, fetches and stores.

use arrayvec::ArrayVec;

use super::cursor::{Cursor, Parsed};
use super::operand::Line;
use crate::assembly::names::{Named, OPERATIONS, control_name};
use crate::{
    Access, AluInstruction, Atomic, AtomicOp, Control, Fetch, FetchSource, Guard, ImageRead,
    Operation, Path, Position, Register, Sampler, Slot, Space, Store, StoreTarget, Target, Unit,
    Vector, Width, sampler,
};

const MEMORY_MNEMONICS: [&str; 4] = ["read", "read_image", "write", "write_image"];

static CONTROLS: [Control; 11] = [
    Control::Alu(Vec::new()),
    Control::Fetch(Vec::new()),
    Control::Store(Vec::new()),
    Control::WaitStores,
    Control::If(Guard::Always),
    Control::Else,
    Control::EndIf,
    Control::Loop,
    Control::Break(Guard::Always),
    Control::Continue(Guard::Always),
    Control::EndLoop,
];

/// Reads a control instruction, if one comes next. A clause starts empty.
pub(super) fn control(cursor: &mut Cursor<'_>) -> Parsed<Option<Control>> {
    let mut control = CONTROLS.iter().find(|control| cursor.eat(control_name(control))).cloned();
    if let Some(Control::If(guard) | Control::Break(guard) | Control::Continue(guard)) =
        &mut control
    {
        if cursor.eat("!") {
            cursor.expect("pred")?;
            *guard = Guard::IfFalse;
        } else if cursor.eat("pred") {
            *guard = Guard::IfTrue;
        }
    }
    Ok(control)
}

/// What a memory instruction's mnemonic says after its dots.
#[derive(Clone, Copy, Default)]
struct Suffixes {
    width: Option<Width>,
    path: Option<Path>,
}

/// Where a memory instruction points: an [`Access`] that has no width or path yet.
struct Location {
    space: Space,
    address: Option<Register>,
    offset: u32,
}

impl Location {
    /// Without suffixes, it moves `words` words by the path that a compiler would choose.
    fn access(mut self, suffixes: Suffixes, words: usize, usual: fn(Width) -> Path) -> Access {
        let width = suffixes.width.or(Width::of_words(words)).unwrap_or(Width::B32);
        if let Space::Global { path, .. } = &mut self.space {
            *path = suffixes.path.unwrap_or(usual(width));
        }
        Access { space: self.space, address: self.address, offset: self.offset, width }
    }
}

impl Line<'_, '_> {
    /// Reads an ALU operation that joins `bundle`.
    pub fn alu(&mut self, bundle: &[AluInstruction], target: &Target) -> Parsed<AluInstruction> {
        let slot = self.cursor.eat_named();
        slot.map_or(Ok(()), |_| self.cursor.expect(":"))?;
        let (operation, sets_predicate) = self.operation()?;
        let mnemonic = self.cursor.clone();
        let (results, words) = (operation.result_words(), operation.source_words());
        let (mut destinations, mut sources) = (Vec::new(), Vec::new());
        let mut more = !["", "|", "@"].contains(&self.cursor.peek());
        while more {
            if destinations.len() < results {
                destinations.extend(self.destinations()?);
            } else {
                sources.extend(self.sources()?);
            }
            more = self.cursor.eat(",");
        }
        if (destinations.len(), sources.len()) != (results, words) {
            let message = format!("this takes {results} destination and {words} source words");
            return Err(mnemonic.error(message));
        }
        let destinations = [0, 1].map(|word| destinations.get(word).copied().flatten());
        Ok(AluInstruction {
            operation,
            slot: slot.unwrap_or_else(|| choose_slot(operation, destinations[0], bundle, target)),
            sources: ArrayVec::from_iter(sources),
            destinations,
            sets_predicate,
            position: Position::default(),
        })
    }

    /// An operation, and whether it sets the predicate.
    fn operation(&mut self) -> Parsed<(Operation, bool)> {
        let start = self.cursor.clone();
        self.cursor.token();
        while self.cursor.eat(".") {
            self.cursor.token();
        }
        let written = self.cursor.extend_from(&start);
        let name = written.strip_suffix(".pred").unwrap_or(written);
        let found = OPERATIONS.iter().find(|(known, _)| known == name);
        found.map(|(_, operation)| (*operation, name != written)).ok_or_else(|| {
            let operations = OPERATIONS.iter().map(|(known, _)| known.as_str());
            let others = CONTROLS.iter().map(control_name).chain(MEMORY_MNEMONICS);
            self.cursor
                .expected("an instruction")
                .suggest(name, operations.chain(others.map(|it| it as _)))
        })
    }

    fn destinations(&mut self) -> Parsed<Vec<Option<Register>>> {
        if self.cursor.eat("_") {
            return Ok(vec![None]);
        }
        let (index, channels) = self.register_channels()?;
        Ok(channels.iter().map(|it| it.map(|channel| Register::new(index, channel))).collect())
    }

    /// Reads a fetch, if one comes next.
    pub fn fetch(&mut self) -> Parsed<Option<Fetch>> {
        let (source, destination) = if self.cursor.eat("read") {
            let (suffixes, (destination, words)) = (self.suffixes()?, self.vector()?);
            self.cursor.expect(",")?;
            let access = self.location(suffixes)?.access(suffixes, words, |_| Path::Fast);
            (FetchSource::Memory(access), destination)
        } else if self.cursor.eat("read_image") {
            let float_coordinates = self.cursor.eat(".");
            if float_coordinates {
                self.cursor.expect("float")?;
            }
            let (destination, _) = self.vector()?;
            self.cursor.expect(",")?;
            let ((argument, coordinates), sampler) = (self.pixel()?, self.sampler()?);
            let read = ImageRead { argument, coordinates, float_coordinates, sampler };
            (FetchSource::Image(read), destination)
        } else {
            return Ok(None);
        };
        Ok(Some(Fetch { source, destination, position: Position::default() }))
    }

    /// Reads a store or atomic, if one comes next.
    pub fn store(&mut self) -> Parsed<Option<Store>> {
        let (target, data) = if self.cursor.eat("write") {
            let suffixes = self.suffixes()?;
            let (location, (data, words)) = (self.location(suffixes)?, self.data()?);
            let usual = |width: Width| if width.bytes() < 4 { Path::Complete } else { Path::Fast };
            (StoreTarget::Memory(location.access(suffixes, words, usual)), data)
        } else if self.cursor.eat("write_image") {
            let (argument, coordinates) = self.pixel()?;
            (StoreTarget::Image { argument, coordinates }, self.data()?.0)
        } else if self.cursor.peek().starts_with("atomic_") {
            (StoreTarget::Atomic(self.atomic()?), self.data()?.0)
        } else {
            return Ok(None);
        };
        Ok(Some(Store { target, data, position: Position::default() }))
    }

    fn atomic(&mut self) -> Parsed<Atomic> {
        let names =
            Vec::from_iter(AtomicOp::ALL.iter().map(|op| format!("atomic_{}", op.mnemonic())));
        let written = self.cursor.token();
        let Some(index) = names.iter().position(|name| name == written) else {
            return Err(self.cursor.unknown("an atomic", names.iter().map(String::as_str)));
        };
        let suffixes = self.suffixes()?;
        let result = if self.cursor.eat("_") { None } else { Some(self.vector()?.0) };
        self.cursor.expect(",")?;
        let access = self.location(suffixes)?.access(suffixes, 1, |_| Path::Complete);
        Ok(Atomic { access, op: AtomicOp::ALL[index], result })
    }

    fn data(&mut self) -> Parsed<(Vector, usize)> {
        self.cursor.expect(",")?;
        self.vector()
    }

    fn suffixes(&mut self) -> Parsed<Suffixes> {
        let mut suffixes = Suffixes::default();
        while self.cursor.eat(".") {
            match (Width::from_name(self.cursor.token()), Path::from_name(self.cursor.last())) {
                (Some(width), _) => suffixes.width = Some(width),
                (_, Some(path)) => suffixes.path = Some(path),
                _ => {
                    let paths = Path::NAMES.iter().map(|(name, _)| *name);
                    return Err(self.cursor.unknown("a width or a path", paths));
                }
            }
        }
        Ok(suffixes)
    }

    /// `$input[r0.x + 4]`, `global[r0.x]` or `scratch[8]`.
    fn location(&mut self, suffixes: Suffixes) -> Parsed<Location> {
        let space = if self.cursor.eat("scratch") {
            if suffixes.path.is_some() {
                return Err(self.cursor.error("an access to scratch has no choice of path"));
            }
            Space::Scratch
        } else {
            let resource = if self.cursor.eat("global") { None } else { Some(self.resource()?) };
            Space::Global { resource, path: Path::Fast }
        };
        self.cursor.expect("[")?;
        let address = if self.cursor.at_number() { None } else { Some(self.register()?) };
        let offset =
            if address.is_none() || self.cursor.eat("+") { self.cursor.number()? } else { 0 };
        self.cursor.expect("]")?;
        Ok(Location { space, address, offset })
    }

    /// `$image[r0.xy]`.
    fn pixel(&mut self) -> Parsed<(u16, Vector)> {
        let argument = self.argument()?;
        self.cursor.expect("[")?;
        let (coordinates, _) = self.vector()?;
        self.cursor.expect("]")?;
        Ok((argument, coordinates))
    }

    fn sampler(&mut self) -> Parsed<Sampler> {
        if !self.cursor.eat(",") {
            Ok(Sampler::Literal(sampler::ADDRESS_NONE | sampler::FILTER_NEAREST))
        } else if self.cursor.peek() == "$" {
            self.argument().map(Sampler::Argument)
        } else {
            self.cursor.number().map(Sampler::Literal)
        }
    }
}

/// The slot of an operation that names none: its destination's, or else the first that is free.
fn choose_slot(
    operation: Operation,
    destination: Option<Register>,
    bundle: &[AluInstruction],
    target: &Target,
) -> Slot {
    let has_t = target.has_transcendental_slot();
    let mut candidates = match (operation.unit(), destination) {
        (Unit::Transcendental(_), _) if has_t => vec![Slot::T],
        (_, Some(register)) => vec![register.channel.into()],
        _ if operation.result_words() == 2 => vec![Slot::X, Slot::Z],
        _ => Slot::ALL[..4].to_vec(),
    };
    if has_t && operation.unit() == Unit::Any {
        candidates.push(Slot::T);
    }
    let is_free = |first: &Slot| {
        let needed = *first as usize..*first as usize + operation.result_words().max(1);
        !bundle.iter().flat_map(|it| it.result_slots()).any(|it| needed.contains(&(it as usize)))
    };
    candidates.iter().copied().find(is_free).unwrap_or(candidates[0])
}
