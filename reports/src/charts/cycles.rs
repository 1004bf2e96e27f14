//! Bar charts of where the cycles and the bytes went.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use sim_core::Cause;
use sim_host::RunRecord;

use super::canvas::{
    Axis, Canvas, Drawn, FAINT, INDIGO, cause_colour, label_font, plot, slots, titled, with_legend,
};
use crate::metrics::TIME;
use crate::subject::{Subject, cause_label, heaviest_kernels, ranked_causes};
use crate::text::clipped;
use crate::units::{percent, rounded};

const MOST_KERNELS: usize = 10;

/// A bar for each cause, or with several kernels, a bar of causes for each kernel.
pub(super) fn stalls<B: DrawingBackend>(canvas: &Canvas<B>, record: &RunRecord) -> Drawn<B> {
    let canvas = titled(canvas, "Where the cycles went", record)?;
    if record.kernels.len() > 1 {
        return stalls_by_kernel(&canvas, record);
    }
    let run = Subject::run(record);
    let causes =
        run.timing.map(|timing| ranked_causes(&timing.cycles_by_cause)).unwrap_or_default();
    let bars: Vec<_> =
        causes.iter().rev().filter_map(|&(it, _)| Some((it, run.share_of(it)?))).collect();
    let names: Vec<_> =
        bars.iter().map(|&(cause, _)| format!("{}\u{a0}", cause_label(cause))).collect();
    let widest = bars.last().map_or(100.0, |&(_, share)| share);
    let x = (0.0..widest * 1.1, Axis::Numbers("Share of the compute units' cycles (%)"));
    let mut plot = plot(&canvas, x, (slots(bars.len()), Axis::Names("Cause", &names)))?;
    for (row, &(cause, share)) in bars.iter().enumerate() {
        let y = row as f64;
        plot.draw_series([Rectangle::new(
            [(0.0, y - 0.36), (share, y + 0.36)],
            cause_colour(cause).filled(),
        )])?;
        plot.draw_series([Text::new(
            percent(share),
            (share + widest * 0.01, y),
            label_font(HPos::Left),
        )])?;
    }
    Ok(())
}

fn stalls_by_kernel<B: DrawingBackend>(canvas: &Canvas<B>, record: &RunRecord) -> Drawn<B> {
    let mut kernels = heaviest_kernels(record);
    kernels.truncate(MOST_KERNELS);
    kernels.reverse();
    let names: Vec<_> = kernels
        .iter()
        .map(|&it| format!("{}\u{a0}", clipped(&record.code(it).1.name, 22)))
        .collect();
    let subjects: Vec<_> = kernels.iter().map(|&kernel| Subject::kernel(record, kernel)).collect();
    let occurs = |&cause: &Cause| subjects.iter().any(|it| it.share_of(cause) > Some(0.0));
    let causes: Vec<_> = Cause::ALL.into_iter().filter(occurs).collect();
    let legend: Vec<_> =
        causes.iter().map(|&it| (cause_label(it).to_owned(), cause_colour(it))).collect();
    let canvas = with_legend(canvas, &legend)?;
    let longest = subjects.iter().filter_map(|it| TIME.of(it)).fold(1e-3, f64::max);
    let x = (0.0..longest * 1.02, Axis::Numbers("Time, over all launches (µs)"));
    let mut plot = plot(&canvas, x, (slots(kernels.len()), Axis::Names("Kernel", &names)))?;
    for (row, subject) in subjects.iter().enumerate() {
        let (y, mut start) = (row as f64, 0.0);
        plot.draw_series(causes.iter().filter_map(|&cause| {
            let left = start;
            start += TIME.of(subject)? * subject.share_of(cause).filter(|&it| it > 0.0)? / 100.0;
            Some(Rectangle::new(
                [(left, y - 0.36), (start, y + 0.36)],
                cause_colour(cause).filled(),
            ))
        }))?;
    }
    Ok(())
}

/// The mean rate of each DRAM channel, against its peak.
pub(super) fn channels<B: DrawingBackend>(canvas: &Canvas<B>, record: &RunRecord) -> Drawn<B> {
    const MOST_LABELS: usize = 24;
    let canvas = titled(canvas, "Load on each DRAM channel", record)?;
    let run = Subject::run(record);
    let Some((timing, time)) = run.timing.zip(TIME.of(&run)) else { return Ok(()) };
    let count = timing.channel_bytes.len();
    let peak = record.config.peaks().dram_gb_per_s / count as f64;
    let label = |it: usize| {
        if it.is_multiple_of(count.div_ceil(MOST_LABELS)) { it.to_string() } else { String::new() }
    };
    let names: Vec<_> = (0..count).map(label).collect();
    let y = (0.0..peak * 1.12, Axis::Numbers("Reads and writes while kernels ran (GB/s)"));
    let mut plot = plot(&canvas, (slots(count), Axis::Names("Channel", &names)), y)?;
    plot.draw_series(timing.channel_bytes.iter().enumerate().map(|(channel, &bytes)| {
        let (x, rate) = (channel as f64, bytes as f64 / time / 1000.0);
        Rectangle::new([(x - 0.36, 0.0), (x + 0.36, rate)], INDIGO.filled())
    }))?;
    let ends = [slots(count).start, slots(count).end];
    plot.draw_series(DashedLineSeries::new(
        ends.map(|x| (x, peak)),
        14,
        10,
        FAINT.stroke_width(3),
    ))?;
    let label = format!("peak: {} GB/s", rounded(peak));
    plot.draw_series([Text::new(label, (ends[1], peak * 1.05), label_font(HPos::Right))])?;
    Ok(())
}
