//! Charts of a run's course. They draw a bounded number of shapes, however long the run.

use plotters::prelude::*;
use sim_core::CommandTimes;
use sim_host::{RunRecord, TransferKind};

use super::canvas::{Axis, Canvas, Drawn, FAINT, GREEN, INDIGO, ROSE, SERIES, plot, slots, titled};
use crate::subject::heaviest_kernels;
use crate::text::clipped;
use crate::units::microseconds;

const MOST_STEPS: u64 = 300;

/// The unit for an axis that ends at so many microseconds, with the microseconds in it.
fn time_unit(end: f64) -> (&'static str, f64) {
    if end < 5000.0 { ("µs", 1.0) } else { ("ms", 1000.0) }
}

/// A stretch of kernel time, with the sums of ALU cycles, wavefronts and DRAM bytes in it.
#[derive(Clone, Copy, Default)]
struct Step {
    start: u64,
    end: u64,
    unit_cycles: u64,
    sums: [u64; 3],
}

/// The launches' samples end to end, joined until there are few enough.
fn steps(record: &RunRecord) -> Vec<Step> {
    let timings = || record.launches.iter().filter_map(|launch| launch.timing.as_ref());
    let shortest = timings().map(|timing| timing.cycles).sum::<u64>() / MOST_STEPS;
    let (mut steps, mut step) = (Vec::new(), Step::default());
    for timing in timings() {
        let mut previous = 0;
        for sample in &timing.activity {
            let cycles =
                sample.end_cycle.saturating_sub(std::mem::replace(&mut previous, sample.end_cycle));
            step.end += cycles;
            step.unit_cycles += cycles * u64::from(timing.compute_units);
            let more = [sample.alu_cycles, sample.wavefront_cycles, sample.dram_bytes];
            step.sums = std::array::from_fn(|index| step.sums[index] + more[index]);
            if step.end - step.start > shortest {
                steps.push(step);
                step = Step { start: step.end, end: step.end, ..Step::default() };
            }
        }
    }
    steps.extend((step.end > step.start).then_some(step));
    steps
}

/// ALU use, resident wavefronts and DRAM traffic while kernels ran.
pub(super) fn activity<B: DrawingBackend>(canvas: &Canvas<B>, record: &RunRecord) -> Drawn<B> {
    let canvas = titled(canvas, "Activity over time", record)?;
    let (config, steps) = (&record.config, steps(record));
    let clock_mhz = config.gpu.clock_mhz;
    let end_us = steps.last().map_or(1, |step| step.end) as f64 / clock_mhz;
    let (unit, scale) = time_unit(end_us);
    let time = |cycle: u64| cycle as f64 / clock_mhz / scale;
    let rates = |step: &Step| {
        let [alu, wavefronts, bytes] = step.sums.map(|sum| sum as f64);
        let (unit_cycles, cycles) = (step.unit_cycles as f64, (step.end - step.start) as f64);
        [100.0 * alu / unit_cycles, wavefronts / unit_cycles, bytes / cycles * clock_mhz / 1000.0]
    };
    let panels = [
        ("ALU busy (%)", 100.0, GREEN),
        ("Waves/unit", config.compute_unit.max_wavefronts.into(), ROSE),
        ("DRAM (GB/s)", config.peaks().dram_gb_per_s, INDIGO),
    ];
    let title = format!("Time in kernels ({unit})");
    let areas = canvas.split_by_breakpoints([0i32; 0], [222, 444]);
    for (index, (area, (name, peak, colour))) in areas.iter().zip(panels).enumerate() {
        let x_axis = if index == 2 { Axis::Numbers(&title) } else { Axis::Hidden };
        let area = area.margin(0, if index == 2 { 0 } else { 16 }, 0, 0);
        let mut plot =
            plot(&area, (0.0..end_us / scale, x_axis), (0.0..peak, Axis::Numbers(name)))?;
        let points = steps
            .iter()
            .flat_map(|it| [it.start, it.end].map(|at| (time(at), rates(it)[index].min(peak))));
        plot.draw_series(AreaSeries::new(points, 0.0, colour))?;
    }
    Ok(())
}

/// A name, a colour, and when commands ran.
type Row = (String, RGBColor, Vec<CommandTimes>);

/// A row for each kind of transfer and each of the longest kernels, from the bottom up.
fn timeline_rows(record: &RunRecord) -> Vec<Row> {
    let mut kernels: Vec<_> = heaviest_kernels(record).into_iter().zip(SERIES).collect();
    kernels.sort_by_key(|&(kernel, _)| kernel);
    let launches = |keep: &dyn Fn(usize) -> bool| {
        record.launches.iter().filter(|it| keep(it.kernel)).map(|it| it.times).collect()
    };
    let transfers = |name: &str, kind| {
        let times = record.transfers.iter().filter(|it| it.kind == kind).map(|it| it.times);
        (name.to_owned(), FAINT, times.collect())
    };
    let mut rows: Vec<Row> = vec![transfers("to the card", TransferKind::Write)];
    for &(kernel, colour) in &kernels {
        rows.push((clipped(&record.code(kernel).1.name, 22), colour, launches(&|it| it == kernel)));
    }
    rows.extend([
        (
            "other kernels".to_owned(),
            FAINT,
            launches(&|it| kernels.iter().all(|shown| shown.0 != it)),
        ),
        transfers("fill", TransferKind::Fill),
        transfers("copy", TransferKind::Copy),
        transfers("to the host", TransferKind::Read),
    ]);
    rows.into_iter().rev().filter(|(_, _, times)| !times.is_empty()).collect()
}

/// A bar wherever a command ran.
pub(super) fn timeline<B: DrawingBackend>(canvas: &Canvas<B>, record: &RunRecord) -> Drawn<B> {
    let (canvas, rows) = (titled(canvas, "Commands over time", record)?, timeline_rows(record));
    let end_ps = rows.iter().flat_map(|(_, _, times)| times).map(|it| it.end_ps).fold(1, u64::max);
    let (unit, scale) = time_unit(microseconds(end_ps));
    let (title, time) = (format!("Simulated time ({unit})"), |ps| microseconds(ps) / scale);
    let names: Vec<_> = rows.iter().map(|(name, ..)| format!("{name}\u{a0}")).collect();
    let y = (slots(rows.len()), Axis::Names("Command", &names));
    let mut plot = plot(&canvas, (0.0..time(end_ps), Axis::Numbers(&title)), y)?;
    for (row, (_, colour, times)) in rows.into_iter().enumerate() {
        let y = row as f64;
        plot.draw_series(joined(times, end_ps / (3 * MOST_STEPS)).into_iter().map(
            |[start, end]| {
                Rectangle::new([(time(start), y - 0.3), (time(end), y + 0.3)], colour.filled())
            },
        ))?;
    }
    Ok(())
}

/// The commands' spans, none shorter than `grain` or nearer than that to the next.
fn joined(mut times: Vec<CommandTimes>, grain: u64) -> Vec<[u64; 2]> {
    times.sort_by_key(|times| times.start_ps);
    let mut spans: Vec<[u64; 2]> = Vec::new();
    for CommandTimes { start_ps, end_ps, .. } in times {
        match spans.last_mut() {
            Some([_, end]) if start_ps < *end + grain => *end = end_ps.max(*end),
            _ => spans.push([start_ps, end_ps.max(start_ps + grain)]),
        }
    }
    spans
}
