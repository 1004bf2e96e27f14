//! The model beside a real card.

use std::io::{self, Write};

use sim_host::validation::{Comparison, Role, mean_error_percent};

use crate::text::Page;

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Tuning => "tuning",
        Role::HeldOut => "held out",
        Role::Apart => "apart",
    }
}

/// Each measurement beside its simulation, by source, and the mean errors.
pub fn validation_table(rows: &[Comparison], colour: bool) -> String {
    let mut page = Page::new(colour);
    for rows in rows.chunk_by(|a, b| a.measurement.source == b.measurement.source) {
        page.heading(rows[0].measurement.source);
        let titles = ["Kernel", "Card", "clsim", "Unit", "Error", "Use"].map(str::to_owned);
        let cells = rows.iter().map(|row| {
            let it = &row.measurement;
            [
                it.name.clone(),
                format!("{:.1}", it.silicon),
                format!("{:.1}", row.simulated),
                it.unit.to_owned(),
                format!("{:+.1}%", row.error_percent()),
                role_name(it.role).to_owned(),
            ]
        });
        page.table("<>><><", [titles].into_iter().chain(cells));
    }
    page.heading("Mean absolute error");
    let sets = [("All", &[Role::Tuning, Role::HeldOut][..]), ("Held out", &[Role::HeldOut])];
    let means = sets.into_iter().filter_map(|(name, roles)| {
        let (mean, count) = mean_error_percent(rows, roles)?;
        Some([name.to_owned(), format!("{mean:.1}%"), format!("over {count} rows")])
    });
    page.rows("<><", means);
    page.finish()
}

/// A row for each measurement.
pub(crate) fn write_csv(rows: &[Comparison], to: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(to);
    writer.write_record([
        "name",
        "source",
        "silicon",
        "simulated",
        "unit",
        "error_percent",
        "use",
    ])?;
    for row in rows {
        let it = &row.measurement;
        let numbers = [it.silicon, row.simulated, row.error_percent()];
        let [silicon, simulated, error] = numbers.map(|number| number.to_string());
        let cells: [&str; 7] =
            [&it.name, it.source, &silicon, &simulated, it.unit, &error, role_name(it.role)];
        writer.write_record(cells)?;
    }
    writer.flush()
}
