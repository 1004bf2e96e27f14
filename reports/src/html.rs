//! `report.html`: one page that needs no other file. The template escapes all that it is given,
//! except the charts, which escape their own text.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde_json::{Value, json};
use sim_host::RunRecord;

use crate::charts::Chart;
use crate::json::status;
use crate::metrics::{self, PROFILER};
use crate::subject::{Line, Sources, Subject, cause_label, heaviest_kernels, lines, ranked_causes};
use crate::text::{buffer_rows, clipped, facts, headline, kernel_rows};
use crate::units::{duration, grouped, microseconds, percent, share, sides};
use crate::verdict::verdict;

// The page stays small enough for a browser. The CSV files have everything.
const MOST_KERNELS: usize = 24;
const MOST_TABLED_KERNELS: usize = 500;
const MOST_LAUNCHES: usize = 200;
const MOST_INSTRUCTIONS: usize = 6000;
const MOST_FAULTS: usize = 20;
/// Lines that did nothing are shown if no more than this many lie between two that did.
const LONGEST_GAP: u32 = 12;

pub(crate) fn write_html(record: &RunRecord, to: &mut dyn Write) -> io::Result<()> {
    let charts = Chart::ALL.into_iter().filter(|chart| chart.applies_to(record));
    let charts = charts.map(|chart| chart.svg(record)).collect::<io::Result<Vec<_>>>()?;
    let kernels = heaviest_kernels(record);
    let shown = &kernels[..kernels.len().min(MOST_KERNELS)];
    let context = json!({
        "headline": headline(record),
        "version": env!("CARGO_PKG_VERSION"),
        "partial": record.partial,
        "faults": record.faults().iter().take(MOST_FAULTS).map(|it| it.to_string()).collect::<Vec<_>>(),
        "assumptions": record.assumptions,
        "facts": facts(record),
        "charts": charts,
        "kernel_table": kernel_rows(record, &kernels[..kernels.len().min(MOST_TABLED_KERNELS)]),
        "kernel_count": kernels.len(),
        "kernels": shown.iter().map(|&index| kernel(record, index)).collect::<Vec<_>>(),
        "launch_table": launch_rows(record),
        "launch_count": record.totals.launches,
    });
    let environment = minijinja::Environment::new();
    let page = environment.render_named_str("report.html", include_str!("report.html"), context);
    to.write_all(page.map_err(io::Error::other)?.as_bytes())
}

fn launch_rows(record: &RunRecord) -> Vec<[String; 8]> {
    let titles =
        ["kernel", "launch", "work-items", "group", "start", "cycles", "DRAM GB/s", "status"];
    let rows = record.launches.iter().take(MOST_LAUNCHES).enumerate().map(|(index, launch)| {
        let (range, dash) = (launch.range, || "-".to_owned());
        [
            record.kernel_of(launch).name.clone(),
            index.to_string(),
            sides(range.global, range.dimensions),
            sides(range.local, range.dimensions),
            launch.cycles().map_or_else(dash, |_| duration(microseconds(launch.times.start_ps))),
            launch.cycles().map_or_else(dash, grouped),
            metrics::DRAM_RATE.show(&Subject::launch(record, launch)),
            status(launch).replace('_', " "),
        ]
    });
    [titles.map(str::to_owned)].into_iter().chain(rows).collect()
}

fn kernel(record: &RunRecord, index: usize) -> Value {
    let (subject, code) = (Subject::kernel(record, index), record.code(index).1);
    let listing = code.listing();
    let instructions = listing.iter().take(MOST_INSTRUCTIONS).map(|line| {
        json!({ "id": format!("{}-{}", line.position.file, line.position.line), "line": line.position.line, "text": line.text })
    });
    let counters = PROFILER.iter().map(|metric| {
        let unit = if metric.unit == "KiB" && metric.of(&subject).is_some() { " KiB" } else { "" };
        json!({ "name": metric.name, "value": metric.show(&subject) + unit, "about": metric.about })
    });
    json!({
        "name": code.name,
        "is_timed": subject.is_timed,
        "verdict": verdict(record, index).filter(|_| !record.partial),
        "source": source(record, index),
        "instructions": instructions.collect::<Vec<_>>(),
        "more_instructions": listing.len().saturating_sub(MOST_INSTRUCTIONS),
        "counters": counters.collect::<Vec<_>>(),
        "buffer_table": buffer_rows(record, index),
    })
}

/// The kernel's lines with their heat, and the lines between them. A row without a number starts
/// another stretch of a file.
fn source(record: &RunRecord, index: usize) -> Vec<Value> {
    let (whole, sources) = (Subject::kernel(record, index), Sources::new(record.code(index).0));
    let active: BTreeMap<_, Line> =
        lines(record, index).into_iter().map(|it| ((it.profile.file, it.number), it)).collect();
    let hottest = active.values().map(Line::weight).max().unwrap_or(0);
    let mut shown = BTreeSet::new();
    for (&(file, line), next) in active.keys().zip(active.keys().skip(1).map(Some).chain([None])) {
        let near = next.filter(|next| next.0 == file && next.1 - line <= LONGEST_GAP);
        shown.extend((line..=near.map_or(line + 1, |next| next.1)).map(|line| (file, line)));
    }
    let mut rows = Vec::new();
    for &(file, number) in &shown {
        if !shown.contains(&(file, number.wrapping_sub(1))) {
            rows.push(json!({ "text": sources.file_name(file) }));
        }
        let line = active.get(&(file, number));
        let weight = line.map(Line::weight).filter(|&weight| weight > 0);
        let causes =
            line.map(|line| ranked_causes(&line.profile.cycles_by_cause)).unwrap_or_default();
        let describe = |&(cause, cycles): &(_, u64)| {
            format!(
                "{}: {}",
                cause_label(cause),
                percent(whole.share_of_time(cycles).unwrap_or_default())
            )
        };
        rows.push(json!({
            "id": format!("{file}-{number}"),
            "number": number,
            "text": clipped(&sources.text(file, number).replace('\t', "    "), 400),
            "share": weight.and_then(|weight| share(weight, whole.weight())).map(percent).unwrap_or_default(),
            "heat": weight.and_then(|weight| share(weight, hottest)).unwrap_or_default().round(),
            "cause": causes.first().map_or("", |&(cause, _)| cause_label(cause)),
            "causes": causes.iter().map(describe).collect::<Vec<_>>().join("\n"),
        }));
    }
    rows
}
