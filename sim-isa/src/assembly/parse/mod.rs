//! The assembler. It reads a line at a time, then validates the whole program.

mod cursor;
mod directive;
mod instruction;
mod operand;

use std::collections::BTreeMap;
use std::mem::discriminant;

use self::cursor::{Cursor, FILE_NAME, Parsed};
use self::directive::DIRECTIVES;
use self::operand::Line;
use super::names::DEFAULT_DIMENSIONS;
use crate::diagnostic::Diagnostic;
use crate::{
    Bundle, CodeIndex, Control, Instruction, InvalidProgram, Kernel, Position, Program, Slot,
    SourceFile, Target,
};

/// Assembles a valid program, for the Radeon HD 5870 unless the text has a `.target`.
///
/// ```
/// let program = sim_isa::assemble(
///     ".kernel double_each
///      .argument global float* data
///          muladd_uint24 r0.x, r0.x, 4, $data
///          read r0.y, $data[r0.x]
///          add r0.y, r0.y, r0.y
///          write $data[r0.x], r0.y",
/// )?;
/// assert_eq!(program.kernels[0].code.len(), 4);
/// assert_eq!(sim_isa::assemble(&program.to_string())?, program);
/// # Ok::<(), sim_isa::diagnostic::Diagnostic>(())
/// ```
pub fn assemble(text: &str) -> Result<Program, Diagnostic> {
    assemble_for(text, Target::CYPRESS)
}

/// Assembles a valid program for `target`, as changed by any `.target` in the text.
///
/// A text that names no source file is its own source: each instruction's position is its line.
pub fn assemble_for(text: &str, target: Target) -> Result<Program, Diagnostic> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let lines = || (1..).zip(text.lines()).map(|(number, line)| Cursor::new(line, number));
    let names_source =
        |mut line: Cursor<'_>| line.eat(".") && ["file", "no_source"].contains(&line.peek());
    let is_own_source = !lines().any(names_source);
    let own_file = is_own_source.then(|| SourceFile { name: FILE_NAME.into(), text: text.into() });
    let mut assembler = Assembler {
        program: Program { target, files: Vec::from_iter(own_file), kernels: Vec::new() },
        is_own_source,
        target_line: None,
        drafts: Vec::new(),
    };
    for mut line in lines().filter(|line| !line.at_end()) {
        if line.eat(".") {
            assembler.directive(&mut line)?;
        } else {
            assembler.code(&mut line)?;
        }
        line.expect_end()?;
    }
    assembler.finish()
}

struct Assembler<'a> {
    /// Everything but the kernels.
    program: Program,
    is_own_source: bool,
    target_line: Option<Cursor<'a>>,
    drafts: Vec<Draft<'a>>,
}

/// A kernel being assembled.
struct Draft<'a> {
    kernel: Kernel,
    stated_gprs: Option<u32>,
    /// Where its name, and each instruction, bundle, fetch and store, was written.
    places: BTreeMap<Option<CodeIndex>, Cursor<'a>>,
}

impl<'a> Assembler<'a> {
    fn directive(&mut self, cursor: &mut Cursor<'a>) -> Parsed {
        match cursor.token() {
            "target" => {
                self.target_line = Some(cursor.clone());
                directive::target(cursor, &mut self.program.target)?;
            }
            "kernel" => {
                let (own, name) = (cursor.position(), cursor.name()?);
                let places = BTreeMap::from([(None, cursor.clone())]);
                let position = position(cursor, self.is_own_source.then_some(own))?;
                let kernel =
                    Kernel { name, position, dimensions: DEFAULT_DIMENSIONS, ..Kernel::default() };
                self.drafts.push(Draft { kernel, stated_gprs: None, places });
            }
            "file" => {
                self.program.files.push(SourceFile { name: cursor.string()?, text: String::new() })
            }
            "text" => match self.program.files.last_mut() {
                Some(file) if !self.is_own_source => file.text += &cursor.string()?,
                _ => return Err(cursor.error("`.text` belongs after a `.file`")),
            },
            "no_source" => {}
            "gprs" => self.draft(cursor)?.stated_gprs = Some(cursor.number()?),
            name if DIRECTIVES.split(' ').any(|known| known == name) => {
                Line { kernel: &mut self.draft(cursor)?.kernel, cursor }.directive(name)?;
            }
            _ => return Err(cursor.unknown("a directive", DIRECTIVES.split(' '))),
        }
        Ok(())
    }

    fn draft(&mut self, cursor: &Cursor<'_>) -> Parsed<&mut Draft<'a>> {
        self.drafts.last_mut().ok_or_else(|| cursor.error("this belongs after a `.kernel NAME`"))
    }

    fn code(&mut self, cursor: &mut Cursor<'a>) -> Parsed {
        let (target, is_own_source) = (self.program.target, self.is_own_source);
        let draft = self.draft(cursor)?;
        loop {
            let joins_bundle = cursor.eat("|");
            let start = cursor.clone();
            let own = is_own_source.then(|| start.position());
            if joins_bundle {
                draft.join_bundle(cursor, &target, own)?;
            } else {
                let instruction = draft.read_instruction(cursor, &target, own)?;
                cursor.extend_from(&start);
                draft.add(instruction, cursor);
            }
            if cursor.peek() != "|" {
                return Ok(());
            }
        }
    }

    fn finish(mut self) -> Parsed<Program> {
        let mut places = BTreeMap::new();
        for Draft { mut kernel, stated_gprs, places: written } in self.drafts {
            kernel.gprs = stated_gprs.unwrap_or(kernel.gprs);
            if places.insert(Some(kernel.name.clone()), written).is_some() {
                return Err(places[&Some(kernel.name)][&None].error("two kernels have this name"));
            }
            self.program.kernels.push(kernel);
        }
        places.insert(None, self.target_line.map(|line| (None, line)).into_iter().collect());
        self.program.validate().map_err(
            |InvalidProgram { kernel, index, message }| match places
                .get(&kernel)
                .and_then(|written| written.get(&index))
            {
                Some(place) => place.error(message),
                None => Diagnostic::new(message),
            },
        )?;
        Ok(self.program)
    }
}

impl<'a> Draft<'a> {
    /// Reads a control instruction, or a clause of one item.
    fn read_instruction(
        &mut self,
        cursor: &mut Cursor<'a>,
        target: &Target,
        own: Option<Position>,
    ) -> Parsed<Instruction> {
        let mut line = Line { cursor, kernel: &mut self.kernel };
        let mut control = if let Some(control) = instruction::control(line.cursor)? {
            control
        } else if let Some(fetch) = line.fetch()? {
            Control::Fetch(vec![fetch])
        } else if let Some(store) = line.store()? {
            Control::Store(vec![store])
        } else {
            Control::Alu(vec![Bundle { instructions: vec![line.alu(&[], target)?] }])
        };
        let position = position(cursor, own)?;
        match &mut control {
            Control::Alu(bundles) => (bundles.iter_mut().flat_map(|it| &mut it.instructions))
                .for_each(|it| it.position = position),
            Control::Fetch(fetches) => fetches.iter_mut().for_each(|it| it.position = position),
            Control::Store(stores) => stores.iter_mut().for_each(|it| it.position = position),
            _ => {}
        }
        Ok(Instruction { control, position })
    }

    /// An item goes into the open clause if that is of its kind, and otherwise starts one.
    fn add(&mut self, mut new: Instruction, place: &Cursor<'a>) {
        let code = &mut self.kernel.code;
        let is_item = clause_length(&new.control) > 0;
        let kind = discriminant(&new.control);
        let open = code.last_mut().filter(|it| is_item && discriminant(&it.control) == kind);
        match (open.map(|it| &mut it.control), &mut new.control) {
            (Some(Control::Alu(clause)), Control::Alu(item)) => clause.append(item),
            (Some(Control::Fetch(clause)), Control::Fetch(item)) => clause.append(item),
            (Some(Control::Store(clause)), Control::Store(item)) => clause.append(item),
            _ => code.push(new),
        }
        let instruction = code.len() - 1;
        for item in [None, clause_length(&code[instruction].control).checked_sub(1)] {
            self.places.entry(Some(CodeIndex { instruction, item })).or_insert(place.clone());
        }
    }

    fn join_bundle(
        &mut self,
        cursor: &mut Cursor<'_>,
        target: &Target,
        own: Option<Position>,
    ) -> Parsed {
        let no_bundle = || cursor.error("`|` joins an operation to a bundle, and none is open");
        let so_far = open_bundle(&mut self.kernel).ok_or_else(no_bundle)?.instructions.clone();
        if so_far.len() >= Slot::ALL.len() {
            return Err(cursor.error("this bundle is full"));
        }
        let mut instruction = Line { cursor, kernel: &mut self.kernel }.alu(&so_far, target)?;
        instruction.position = position(cursor, own)?;
        if let Some(bundle) = open_bundle(&mut self.kernel) {
            bundle.instructions.push(instruction);
        }
        Ok(())
    }
}

fn open_bundle(kernel: &mut Kernel) -> Option<&mut Bundle> {
    match &mut kernel.code.last_mut()?.control {
        Control::Alu(bundles) => bundles.last_mut(),
        _ => None,
    }
}

fn clause_length(control: &Control) -> usize {
    match control {
        Control::Alu(bundles) => bundles.len(),
        Control::Fetch(fetches) => fetches.len(),
        Control::Store(stores) => stores.len(),
        _ => 0,
    }
}

/// `@line`, `@line:column` or `@file:line:column`; without one, `own` or else an unknown position.
fn position(cursor: &mut Cursor<'_>, own: Option<Position>) -> Parsed<Position> {
    if !cursor.eat("@") {
        return Ok(own.unwrap_or_default());
    }
    let mut numbers: Vec<u32> = vec![cursor.number()?];
    while numbers.len() < 3 && cursor.eat(":") {
        numbers.push(cursor.number()?);
    }
    let (file, line, column) = match numbers[..] {
        [file, line, column] => (file, line, column),
        [line, column] => (0, line, column),
        _ => (0, numbers[0], 0),
    };
    let narrow =
        |number: u32| number.try_into().map_err(|_| cursor.error("this position is too large"));
    Ok(Position { file: narrow(file)?, line, column: narrow(column)? })
}
