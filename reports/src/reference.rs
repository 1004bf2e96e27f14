//! Writes the reference page of causes, counters and metrics from their definitions.

use sim_core::{Cause, Counters};

use crate::metrics::{METRICS, Metric, PROFILER};
use crate::subject::cause_label;

const INTRODUCTION: &str = "\
# Counters

<!-- Generated from the definitions: UPDATE_DOCS=1 cargo test -p reports reference -->

`run.json` and `launches.csv` hold all of these for each launch, and `lines.csv` holds the causes and
the counters for each source line. `--profile` prints them. A figure that was not modelled, or that
would be 0 / 0, is `null` in JSON, empty in CSV and `-` in a table, and never 0.

`cycles` are those of the engine clock. `unit_cycles` are `cycles` times the compute units that the
launch could use. The `cycles` of `lines.csv` are unit cycles, so a kernel's lines add up to the
`unit_cycles` of its launches.
";

/// The text of `docs/counters.md`.
pub fn counter_reference() -> String {
    let causes = Cause::ALL
        .map(|it| format!("| `{}` | {} | {} |\n", it.name(), cause_label(it), it.description()));
    let counters = Counters::INFO.iter().map(|it| {
        let functional = if it.needs_timing { "no" } else { "yes" };
        format!("| `{}` | {} | {functional} |\n", it.name, it.description)
    });
    [
        INTRODUCTION,
        "\n## Where the cycles went\n\n\
         Every cycle of every compute unit is charged to one cause and one source line. A cycle in\n\
         which the ALU has nothing to issue goes to what one of the unit's wavefronts, taken in turn,\n\
         is waiting for. In CSV files, a cause's column is its name with `_cycles`.\n\n\
         | Cause | In reports | Meaning |\n|---|---|---|\n",
        &causes.concat(),
        "\n## Event counts\n\n\
         An instruction counts once for a whole wavefront.\n\n\
         | Counter | Meaning | With `--functional` |\n|---|---|---|\n",
        &counters.collect::<String>(),
        "\n## Rates and shares\n\n",
        &metric_table(METRICS),
        "\n## The ATI Stream Profiler's counters\n\n\
         These have the names that AMD's profiler gave them, so that a run compares with one on a card.\n\n",
        &metric_table(PROFILER),
    ]
    .concat()
}

fn metric_table(metrics: &[Metric]) -> String {
    let row =
        |it: &Metric| format!("| `{}` | {} | {} | {} |\n", it.name, it.unit, it.about, it.formula);
    let head = "| Name | Unit | Meaning | Formula |\n|---|---|---|---|\n".to_owned();
    metrics.iter().map(row).fold(head, |table, row| table + &row)
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = "../docs/counters.md";
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, counter_reference()).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), counter_reference());
}
