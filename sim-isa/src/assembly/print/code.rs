//! The text of each instruction.

use super::metadata::{argument_reference, resource};
use crate::assembly::names::{LAUNCH_TRIPLES, LAUNCH_WORDS, Named, control_name, operation_name};
use crate::{
    Access, AluInstruction, Atomic, Channel, CodeIndex, Control, Fetch, FetchSource, Guard,
    ImageRead, Kernel, LdsQueue, Operand, Operation, Position, Register, Sampler, Slot, Source,
    Space, Store, StoreTarget, Target, ValueType, Vector,
};

/// Regions nested deeper than this are indented no further.
const MAX_INDENT: usize = 16;

/// One control instruction, ALU operation, fetch or store, as assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListingLine {
    /// Where it is. The operations of a bundle share an index.
    pub index: CodeIndex,
    /// Its text, indented by its nesting.
    pub text: String,
    /// The source code that it came from.
    pub position: Position,
}

impl Kernel {
    /// Its code as assembly, a line at a time.
    pub fn listing(&self) -> Vec<ListingLine> {
        let (mut lines, mut depth) = (Vec::new(), 0usize);
        for (instruction, entry) in self.code.iter().enumerate() {
            let control = &entry.control;
            let closes = matches!(control, Control::Else | Control::EndIf | Control::EndLoop);
            depth = depth.saturating_sub(closes.into());
            let indent = "  ".repeat(depth.min(MAX_INDENT));
            depth += usize::from(matches!(control, Control::If(_) | Control::Else | Control::Loop));

            let mut add = |item, lead: &str, text: String, position| {
                let text = format!("{indent}{lead}{text}");
                lines.push(ListingLine { index: CodeIndex { instruction, item }, text, position });
            };
            add(None, control_name(control), guard(control).into(), entry.position);
            match control {
                Control::Alu(bundles) => {
                    for (item, bundle) in bundles.iter().enumerate() {
                        for (nth, it) in bundle.instructions.iter().enumerate() {
                            let lead = if nth == 0 { "    " } else { "  | " };
                            add(Some(item), lead, alu(self, it), it.position);
                        }
                    }
                }
                Control::Fetch(fetches) => (fetches.iter().enumerate())
                    .for_each(|(item, it)| add(Some(item), "    ", fetch(self, it), it.position)),
                Control::Store(stores) => (stores.iter().enumerate())
                    .for_each(|(item, it)| add(Some(item), "    ", store(self, it), it.position)),
                _ => {}
            }
        }
        lines
    }
}

fn guard(control: &Control) -> &'static str {
    match control {
        Control::If(guard) | Control::Break(guard) | Control::Continue(guard) => match guard {
            Guard::Always => "",
            Guard::IfTrue => " pred",
            Guard::IfFalse => " !pred",
        },
        _ => "",
    }
}

fn alu(kernel: &Kernel, instruction: &AluInstruction) -> String {
    let operation = instruction.operation;
    let mut parts = match instruction.destinations {
        [Some(low), Some(high)] if low.index == high.index => {
            vec![register(low) + high.channel.name()]
        }
        destinations => {
            let results = destinations[..operation.result_words()].iter();
            results.map(|destination| destination.map_or("_".into(), register)).collect()
        }
    };
    let types = if let Operation::Alu(op) = operation { op.source_types() } else { &[] };
    let mut rest = instruction.sources.as_slice();
    for &value_type in types.iter().chain(&[ValueType::Uint; 6]) {
        let (words, after) = rest.split_at(value_type.words().min(rest.len()));
        parts.extend(sources(kernel, words, value_type));
        rest = after;
    }
    let (slot, name) = (instruction.slot.name(), operation_name(operation));
    let suffix = if instruction.sets_predicate { ".pred" } else { "" };
    format!("{slot}: {name}{suffix} {}", parts.join(", ")).trim_end().to_owned()
}

/// The words of one value. A double within one register shows as one operand.
fn sources(kernel: &Kernel, words: &[Source], value_type: ValueType) -> Vec<String> {
    if let [low, high] = *words
        && let (Operand::Register(first), Operand::Register(second)) = (low.operand, high.operand)
        && first.index == second.index
        && low == low.operand.into()
    {
        return vec![modified(high, register(first) + second.channel.name())];
    }
    words.iter().map(|&word| modified(word, operand(kernel, word.operand, value_type))).collect()
}

fn modified(source: Source, text: String) -> String {
    match (source.negate, source.absolute, source.operand) {
        (false, false, _) => text,
        (false, true, _) => format!("abs({text})"),
        (true, true, _) => format!("-abs({text})"),
        // A minus sign would be part of the number.
        (true, false, Operand::Literal(_)) => format!("neg({text})"),
        (true, false, _) => format!("-{text}"),
    }
}

fn operand(kernel: &Kernel, operand: Operand, value_type: ValueType) -> String {
    match operand {
        Operand::Register(word) => register(word),
        Operand::Previous(Slot::T) => "ps".into(),
        Operand::Previous(slot) => format!("pv.{}", slot.name()),
        Operand::Literal(bits) => literal(bits, value_type),
        Operand::Constant { buffer, word } => (buffer == 0)
            .then(|| launch_constant(kernel, word))
            .flatten()
            .unwrap_or_else(|| format!("c{buffer}[{word}]")),
        Operand::Pop(LdsQueue::A) => "pop.a".into(),
        Operand::Pop(LdsQueue::B) => "pop.b".into(),
    }
}

/// The spelling that a reader most likely has in mind.
fn literal(bits: u32, value_type: ValueType) -> String {
    let float = f32::from_bits(bits);
    if (bits as i32).unsigned_abs() <= 1 << 16 {
        (bits as i32).to_string()
    } else if value_type == ValueType::Float && (1e-12..1e12).contains(&float.abs()) {
        format!("{float:?}")
    } else {
        format!("{bits:#x}")
    }
}

fn launch_constant(kernel: &Kernel, word: u16) -> Option<String> {
    let within =
        |start: u16, words: u32| word.checked_sub(start).filter(|&it| u32::from(it) < words);
    let single = LAUNCH_WORDS.iter().find(|it| it.1 == word).map(|(name, _)| (*name).to_owned());
    let triple = LAUNCH_TRIPLES.iter().find_map(|&(name, start)| {
        Some(format!("{name}.{}", Channel::ALL[usize::from(within(start, 3)?)].name()))
    });
    single.or(triple).or_else(|| {
        kernel.arguments.iter().enumerate().find_map(|(index, argument)| {
            Some(match within(argument.word, argument.kind.words())? {
                0 => argument_reference(kernel, index),
                offset => format!("{}+{offset}", argument_reference(kernel, index)),
            })
        })
    })
}

fn register_name(index: u32) -> String {
    match index.checked_sub(Target::MAX_GPRS) {
        Some(number) if number < Target::CLAUSE_TEMPORARIES => format!("t{number}"),
        _ => format!("r{index}"),
    }
}

fn register(register: Register) -> String {
    format!("{}.{}", register_name(register.index), register.channel.name())
}

fn vector(vector: Vector) -> String {
    let length = vector.channels.iter().rposition(Option::is_some).unwrap_or(0) + 1;
    let channels = vector.channels[..length].iter().map(|it| it.map_or("_", Named::name));
    format!("{}.{}", register_name(vector.index), String::from_iter(channels))
}

/// The suffixes of an access's mnemonic, and its place.
fn access(kernel: &Kernel, access: Access) -> (String, String) {
    let address = match (access.address, access.offset) {
        (Some(address), 0) => register(address),
        (Some(address), offset) => format!("{} + {offset}", register(address)),
        (None, offset) => offset.to_string(),
    };
    let width = access.width.name();
    match access.space {
        Space::Global { resource: known, path } => {
            let buffer = known.map_or("global".into(), |known| resource(kernel, known));
            (format!("{width}.{}", path.name()), format!("{buffer}[{address}]"))
        }
        Space::Scratch => (width.into(), format!("scratch[{address}]")),
    }
}

fn fetch(kernel: &Kernel, fetch: &Fetch) -> String {
    let destination = vector(fetch.destination);
    match fetch.source {
        FetchSource::Memory(memory) => {
            let (suffixes, place) = access(kernel, memory);
            format!("read.{suffixes} {destination}, {place}")
        }
        FetchSource::Image(ImageRead { argument, coordinates, float_coordinates, sampler }) => {
            let suffix = if float_coordinates { ".float" } else { "" };
            let image = argument_reference(kernel, argument.into());
            let sampler = match sampler {
                Sampler::Literal(bits) => format!("{bits:#x}"),
                Sampler::Argument(index) => argument_reference(kernel, index.into()),
            };
            format!("read_image{suffix} {destination}, {image}[{}], {sampler}", vector(coordinates))
        }
    }
}

fn store(kernel: &Kernel, store: &Store) -> String {
    let data = vector(store.data);
    match store.target {
        StoreTarget::Memory(memory) => {
            let (suffixes, place) = access(kernel, memory);
            format!("write.{suffixes} {place}, {data}")
        }
        StoreTarget::Atomic(Atomic { access: memory, op, result }) => {
            let (suffixes, place) = access(kernel, memory);
            let result = result.map_or("_".into(), vector);
            format!("atomic_{}.{suffixes} {result}, {place}, {data}", op.mnemonic())
        }
        StoreTarget::Image { argument, coordinates } => {
            let image = argument_reference(kernel, argument.into());
            format!("write_image {image}[{}], {data}", vector(coordinates))
        }
    }
}
