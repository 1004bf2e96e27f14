//! Reads a workload file. `docs/workloads.md` describes the format.

use std::path::{Component, Path};
use std::sync::Arc;

use sim_isa::diagnostic::Diagnostic;
use toml::de::DeTable;

use super::description::{
    Action, CommandEntry, Description, LaunchEntry, MemoryEntry, Part, ProgramEntry,
};
use super::table::Table;
use super::written::{Document, Written};
use crate::data::FileFormat;

/// The version of the format that this clsim reads and writes.
pub(crate) const FORMAT_VERSION: u32 = 1;

const TOP_KEYS: [&str; 9] = [
    "format_version",
    "version",
    "description",
    "parameters",
    "program",
    "programs",
    "buffers",
    "images",
    "commands",
];

/// The key that names each kind of command, with the others that it takes.
const COMMANDS: [(&str, &[&str]); 7] = [
    ("launch", &["global", "local", "offset", "args", "program"]),
    ("copy", &["to", "bytes", "offset_bytes", "to_offset_bytes"]),
    ("fill", &["value", "bytes", "offset_bytes"]),
    ("write", &["data", "bytes", "offset_bytes"]),
    ("read", &["bytes", "offset_bytes"]),
    ("swap", &[]),
    ("commands", &[]),
];

pub(super) fn parse(name: String, text: String) -> Result<Description, Diagnostic> {
    let document = Arc::new(Document { name, text, is_flag: false });
    let entries = DeTable::parse(&document.text).map_err(|error| {
        Written::new("", &document, error.span().unwrap_or_default()).error(error.message())
    })?;
    let root = Table::root(entries.get_ref(), &document);
    check_version(&root)?;
    if root.has("extends") || root.has("gpu") {
        let mistake = format!("{} describes a card, not a workload", document.name);
        return Err(Diagnostic::new(mistake).or_help("give it to --config"));
    }
    root.allow(&TOP_KEYS)?;
    let mut description = Description {
        about: root.value("description")?.map(|it| it.text.to_string()).unwrap_or_default(),
        parameters: root.assignments("parameters")?,
        ..Description::default()
    };
    for table in root.table("program")?.into_iter().chain(root.named_tables("programs")?) {
        description.programs.push(program(&table)?);
    }
    for (key, is_image) in [("buffers", false), ("images", true)] {
        for table in root.named_tables(key)? {
            add_memory(&mut description, &table, is_image)?;
        }
    }
    description.commands = commands(&root, &mut description.launches)?;
    Ok(description)
}

fn check_version(root: &Table) -> Result<(), Diagnostic> {
    let Some(written) = root.value("format_version")?.or(root.value("version")?) else {
        return Ok(());
    };
    match written.text.parse::<f64>() {
        Ok(version) if version == f64::from(FORMAT_VERSION) => Ok(()),
        Ok(version) if version > f64::from(FORMAT_VERSION) => Err(written
            .error(format!("this workload has format version {version}, which is too new"))
            .or_help(format!("this clsim reads version {FORMAT_VERSION}: install a newer one"))),
        _ => Err(written.error(format!("the format version must be {FORMAT_VERSION}"))),
    }
}

fn program(table: &Table) -> Result<ProgramEntry, Diagnostic> {
    table.allow(&["source", "options", "defines"])?;
    Ok(ProgramEntry {
        name: table.name.text.to_string(),
        source: table.value("source")?,
        options: table.items("options")?,
        defines: table.assignments("defines")?,
    })
}

fn add_memory(into: &mut Description, table: &Table, is_image: bool) -> Result<(), Diagnostic> {
    let keys = ["channels", "type", "size", "data", "save"];
    table.allow(&keys[usize::from(!is_image)..])?;
    let name = &*table.name.text;
    if into.memories.contains_key(name) || into.parameters.contains_key(name) {
        return Err(table.name.error(format!("the name `{name}` is used twice")));
    }
    let save = table.value("save")?;
    if let Some(save) = &save {
        check_save(save)?;
        let is_same = |other: &Written| other.text.eq_ignore_ascii_case(&save.text);
        if into.memories.values().filter_map(|other| other.save.as_ref()).any(is_same) {
            return Err(save.error("two buffers are saved under this name"));
        }
    }
    let entry = MemoryEntry {
        declared: Some(table.name.clone()),
        is_image,
        type_name: table.value("type")?,
        channels: table.value("channels")?,
        size: table.value("size")?,
        data: table.value("data")?,
        save,
    };
    into.memories.insert(name.to_owned(), entry);
    Ok(())
}

/// A workload may come from anyone, so it cannot choose the folder that it is saved in.
fn check_save(save: &Written) -> Result<(), Diagnostic> {
    let is_plain = !save.text.contains(['/', '\\', ':', '\0'])
        && matches!(Path::new(&*save.text).components().next(), Some(Component::Normal(_)));
    if !is_plain {
        let mistake = save.error("`save` takes a file name without a folder");
        return Err(mistake.or_help("the file goes in the folder that --out names"));
    }
    FileFormat::of(&*save.text).map(drop).map_err(|mistake| save.blame(mistake))
}

fn commands(
    parent: &Table,
    launches: &mut Vec<LaunchEntry>,
) -> Result<Vec<CommandEntry>, Diagnostic> {
    let command = |table: Table| {
        let Some(&(kind, own_keys)) = COMMANDS.iter().find(|(kind, _)| table.has(kind)) else {
            let kinds = COMMANDS.map(|(kind, _)| kind);
            let others = COMMANDS.iter().flat_map(|(_, keys)| keys.iter().copied());
            table.allow(
                &kinds.into_iter().chain(others).chain(["repeat", "index"]).collect::<Vec<_>>(),
            )?;
            let mistake = table.name.error("this command does not say what to do");
            return Err(mistake.or_help(format!("give it one of the keys {}", kinds.join(", "))));
        };
        table.allow(&[&[kind], own_keys, &["repeat", "index"]].concat())?;
        let (repeat, index) = (table.value("repeat")?, table.value("index")?);
        if let (Some(index), None) = (&index, &repeat) {
            return Err(index.error("`index` needs `repeat`"));
        }
        Ok(CommandEntry { action: action(kind, &table, launches)?, repeat, index })
    };
    parent.listed_tables("commands")?.into_iter().map(command).collect()
}

fn action(
    kind: &str,
    table: &Table,
    launches: &mut Vec<LaunchEntry>,
) -> Result<Action, Diagnostic> {
    let part = |memory, offset| -> Result<Part, Diagnostic> {
        let memory = table.required(memory)?;
        Ok(Part { memory, offset: table.value(offset)?, bytes: table.value("bytes")? })
    };
    let subject = || part(kind, "offset_bytes");
    Ok(match kind {
        "launch" => {
            launches.push(LaunchEntry {
                kernel: table.value("launch")?,
                program: table.value("program")?,
                global: table.value("global")?,
                local: table.value("local")?,
                offset: table.value("offset")?,
                arguments: table.assignments("args")?,
            });
            Action::Launch(launches.len() - 1)
        }
        "copy" => Action::Copy { from: subject()?, to: part("to", "to_offset_bytes")? },
        "fill" => Action::Fill { to: subject()?, value: table.value("value")? },
        "write" => Action::Write { to: subject()?, data: table.required("data")? },
        "read" => Action::Read { from: subject()? },
        "swap" => match table.items("swap")?.try_into() {
            Ok(pair) => Action::Swap(pair),
            Err(_) => {
                return Err(table.required("swap")?.error("`swap` takes a list of two names"));
            }
        },
        _ => Action::Group(commands(table, launches)?),
    })
}
