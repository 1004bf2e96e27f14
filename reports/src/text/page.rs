//! Lays out headings, tables and paragraphs.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, ContentArrangement, Table, presets};

/// The width that paragraphs wrap at.
const WIDTH: u16 = 100;

/// A report that is being written.
pub(crate) struct Page {
    text: String,
    colour: bool,
}

/// At most `width` characters of a user's text, with none that would steer a terminal.
pub(crate) fn clipped(text: &str, width: usize) -> String {
    let is_long = text.chars().nth(width).is_some();
    let kept = text.chars().take(width - usize::from(is_long));
    kept.map(|it| if it.is_control() { ' ' } else { it }).chain(is_long.then_some('…')).collect()
}

impl Page {
    pub fn new(colour: bool) -> Self {
        Self { text: String::new(), colour }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn styled(&mut self, style: Style, line: &str) {
        let style = if self.colour { style } else { Style::new() };
        self.text += &format!("{style}{}{style:#}\n", line.trim_end());
    }

    fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    pub fn line(&mut self, line: &str) {
        self.styled(Style::new(), line);
    }

    /// A line that is less important than its neighbours.
    pub fn aside(&mut self, line: &str) {
        self.styled(Style::new().dimmed(), line);
    }

    pub fn heading(&mut self, heading: &str) {
        self.gap();
        self.styled(Style::new().bold(), heading);
    }

    pub fn warning(&mut self, warning: &str) {
        self.gap();
        self.styled(AnsiColor::Yellow.on_default().bold(), warning);
    }

    /// Indented columns. `alignment` has `<` or `>` for each.
    pub fn rows<Row: IntoIterator<Item = String>>(
        &mut self,
        alignment: &str,
        rows: impl IntoIterator<Item = Row>,
    ) {
        table(alignment, rows).lines().for_each(|line| self.line(&line));
    }

    /// Indented columns under a row of titles.
    pub fn table<Row: IntoIterator<Item = String>>(
        &mut self,
        alignment: &str,
        rows: impl IntoIterator<Item = Row>,
    ) {
        for (index, line) in table(alignment, rows).lines().enumerate() {
            if index == 0 { self.aside(&line) } else { self.line(&line) }
        }
    }

    /// Indented text, wrapped.
    pub fn paragraph(&mut self, text: &str) {
        let mut table = table("<", [[text.to_owned()]]);
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(WIDTH);
        table.lines().for_each(|line| self.line(&line));
    }
}

fn table<Row: IntoIterator<Item = String>>(
    alignment: &str,
    rows: impl IntoIterator<Item = Row>,
) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (column, side) in table.column_iter_mut().zip(alignment.chars()) {
        column.set_padding((2, 0));
        column.set_cell_alignment(if side == '>' {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table
}
