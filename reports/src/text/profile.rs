//! Tables of kernels, counters, source lines and buffers. The first row of each has the titles.

use sim_host::RunRecord;

use super::page::{Page, clipped};
use crate::metrics::{self, PROFILER, dram_bytes};
use crate::subject::{Line, Subject, buffers, cause_label, limit_label, lines, ranked_causes};
use crate::units::{bytes, counted, duration, grouped, percent, rounded, share, sides};
use crate::verdict::verdict;

/// A longer kernel shows only its busiest lines, in order. `lines.csv` has them all.
const MOST_LINES: usize = 40;

type Rows = Vec<Vec<String>>;

fn titles(titles: &[&str]) -> Rows {
    vec![titles.iter().map(|&title| title.to_owned()).collect()]
}

fn or_dash(value: Option<String>) -> String {
    value.unwrap_or_else(|| "-".to_owned())
}

pub(crate) fn kernel_rows(record: &RunRecord, kernels: &[usize]) -> Rows {
    let mut rows = titles(&[
        "kernel",
        "launches",
        "cycles",
        "share",
        "occupancy",
        "ALU busy",
        "packing",
        "L1 hits",
        "DRAM GB/s",
    ]);
    for &index in kernels {
        let (subject, kernel) = (Subject::kernel(record, index), &record.kernels[index]);
        let occupancy = &kernel.occupancy;
        let mut row = vec![
            clipped(&record.code(index).1.name, 32),
            grouped(kernel.totals.launches),
            or_dash(subject.cycles().map(grouped)),
            or_dash(
                subject
                    .cycles()
                    .and_then(|it| share(it, Subject::run(record).cycles()?))
                    .map(percent),
            ),
            format!(
                "{}/{}",
                rounded(occupancy.wavefronts_per_unit),
                occupancy.max_wavefronts_per_unit
            ),
        ];
        let figures = [metrics::ALU_BUSY, metrics::PACKING, metrics::L1_HITS, metrics::DRAM_RATE];
        row.extend(figures.map(|metric| metric.show(&subject)));
        rows.push(row);
    }
    rows
}

pub(crate) fn buffer_rows(record: &RunRecord, kernel: usize) -> Rows {
    let mut rows = titles(&[
        "buffer",
        "read",
        "written",
        "lines/access",
        "L1 hits",
        "L2 hits",
        "DRAM read",
        "DRAM written",
    ]);
    for (name, subject) in buffers(record, kernel) {
        let counters = subject.counters;
        let mut row =
            vec![clipped(name, 32), bytes(counters.bytes_fetched), bytes(counters.bytes_stored)];
        let figures = [metrics::LINES_PER_REQUEST, metrics::L1_HITS, metrics::L2_HITS];
        row.extend(figures.map(|metric| metric.show(&subject)));
        let dram = [counters.dram_read_bytes, counters.dram_write_bytes];
        row.extend(dram.map(|count| or_dash(subject.timed().map(|_| bytes(count)))));
        rows.push(row);
    }
    rows
}

fn line_rows(record: &RunRecord, kernel: usize) -> Rows {
    let whole = Subject::kernel(record, kernel);
    let mut lines = lines(record, kernel);
    lines.sort_by_key(|line| std::cmp::Reverse(line.weight()));
    lines.truncate(MOST_LINES);
    lines.sort_by_key(|line| (line.profile.file, line.number));
    let is_one_file = lines.iter().all(|line| line.file == lines[0].file);
    let weight = if whole.is_timed { "cycles" } else { "work" };
    let mut rows = titles(&[
        "line",
        weight,
        "mostly",
        "lanes",
        "conflicts",
        "lines/access",
        "L1 hits",
        "DRAM",
        "source",
    ]);
    let row = |line: &Line| {
        let (causes, counters) = (&line.profile.cycles_by_cause, &line.profile.counters);
        let uses_lds = counters.lds_reads + counters.lds_writes > 0;
        let uses_dram = line.subject.is_timed && dram_bytes(counters) > 0;
        vec![
            if is_one_file { line.number.to_string() } else { clipped(&line.place(), 32) },
            or_dash(share(line.weight(), whole.weight()).map(percent)),
            or_dash(ranked_causes(causes).first().map(|&(cause, _)| cause_label(cause).to_owned())),
            metrics::ACTIVE_LANES.show(&line.subject),
            or_dash(whole.share_of_time(causes.lds_conflict).filter(|_| uses_lds).map(percent)),
            metrics::LINES_PER_REQUEST.show(&line.subject),
            metrics::L1_HITS.show(&line.subject),
            or_dash(uses_dram.then(|| bytes(dram_bytes(counters)))),
            clipped(line.source, 60),
        ]
    };
    rows.extend(lines.iter().map(row));
    rows
}

/// All that is known of one kernel.
pub(super) fn kernel(page: &mut Page, record: &RunRecord, index: usize) {
    let (subject, kernel) = (Subject::kernel(record, index), &record.kernels[index]);
    let name = &record.code(index).1.name;
    let time = metrics::TIME.of(&subject).map(|time| format!(" in {}", duration(time)));
    page.heading(&format!(
        "Profile of {name}: {}{}, groups of {}, occupancy limited by {}",
        counted(kernel.totals.launches, "launch"),
        time.unwrap_or_default(),
        sides(kernel.range.local, kernel.range.dimensions),
        limit_label(kernel.occupancy.limit),
    ));
    let rows = PROFILER.len().div_ceil(3);
    page.rows(
        "<><><>",
        (0..rows).map(|row| {
            PROFILER
                .iter()
                .skip(row)
                .step_by(rows)
                .flat_map(|metric| {
                    let unit = if metric.unit == "KiB" && metric.of(&subject).is_some() {
                        " KiB"
                    } else {
                        ""
                    };
                    let gutter = if metric.name == PROFILER[row].name { "" } else { "  " };
                    [format!("{gutter}{}", metric.name), format!("{}{unit}", metric.show(&subject))]
                })
                .collect::<Vec<_>>()
        }),
    );
    page.line("");
    page.table(">><>>>>><", line_rows(record, index));
    if !kernel.buffers.is_empty() {
        page.line("");
        page.table("<>>>>>>>", buffer_rows(record, index));
    }
    if let Some(verdict) = verdict(record, index).filter(|_| !record.partial) {
        page.line("");
        page.paragraph(&format!("{} {}", verdict.finding, verdict.advice));
    }
}
