//! Charts of kernels against the card's limits.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use sim_host::RunRecord;

use super::canvas::{
    Axis, Canvas, Drawn, INDIGO, INK, ROSE, SERIES, label_font, plot, slots, titled, with_legend,
};
use crate::analysis::occupancy_by_group_size;
use crate::metrics::{TIME, dram_bytes};
use crate::subject::{Subject, heaviest_kernels, limit_label};
use crate::units::{ratio, rounded};

/// A kernel on the roofline.
pub(super) struct Point {
    colour: RGBColor,
    kernel: usize,
    operations_per_byte: f64,
    giga_operations_per_second: f64,
}

/// Whether the run is mostly integer work, so that its floating-point operations say little.
fn counts_all_operations(record: &RunRecord) -> bool {
    let lanes = u64::from(record.config.compute_unit.wavefront_size);
    record.totals.counters.flops * 10 < record.totals.counters.alu_slots * lanes
}

pub(super) fn roofline_points(record: &RunRecord) -> Vec<Point> {
    let point = |(kernel, colour)| {
        let subject = Subject::kernel(record, kernel);
        let counters = subject.timed()?;
        let operations = match counts_all_operations(record) {
            true => {
                (ratio(counters.alu_active_lanes, counters.alu_bundles)?
                    * counters.alu_slots as f64) as u64
            }
            false => counters.flops,
        };
        Some(Point {
            colour,
            kernel,
            operations_per_byte: ratio(operations, dram_bytes(counters)).filter(|&it| it > 0.0)?,
            giga_operations_per_second: operations as f64 / TIME.of(&subject)? / 1000.0,
        })
    };
    heaviest_kernels(record).into_iter().zip(SERIES).filter_map(point).collect()
}

/// Each kernel's rate against its work for each DRAM byte, under the card's two peaks.
pub(super) fn roofline<B: DrawingBackend>(canvas: &Canvas<B>, record: &RunRecord) -> Drawn<B> {
    let (points, peaks) = (roofline_points(record), record.config.peaks());
    let (peak, x_title, y_title, unit) = match counts_all_operations(record) {
        true => (
            peaks.single_gflops / 2.0,
            "ALU operations per DRAM byte",
            "ALU operations (Gop/s)",
            "Gop/s",
        ),
        false => (
            peaks.single_gflops,
            "Floating-point operations per DRAM byte",
            "Rate (GFLOPS)",
            "GFLOPS",
        ),
    };
    let legend: Vec<_> =
        points.iter().map(|it| (record.code(it.kernel).1.name.clone(), it.colour)).collect();
    let canvas = with_legend(&titled(canvas, "Roofline", record)?, &legend)?;
    let (bandwidth, ridge) = (peaks.dram_gb_per_s, peak / peaks.dram_gb_per_s);
    let intensities = || points.iter().map(|point| point.operations_per_byte);
    let left = intensities().fold(ridge / 40.0, f64::min) / 3.0;
    let right = intensities().fold(ridge * 10.0, f64::max) * 3.0;
    let rates = points.iter().map(|point| point.giga_operations_per_second / 2.0);
    let bottom = rates.fold(left * bandwidth, f64::min);
    let x = ((left..right).log_scale(), Axis::Numbers(x_title));
    let mut plot = plot(&canvas, x, ((bottom..peak * 2.5).log_scale(), Axis::Numbers(y_title)))?;
    let roof = [(left, left * bandwidth), (ridge, peak), (right, peak)];
    plot.draw_series(LineSeries::new(roof, INK.stroke_width(4)))?;
    plot.draw_series([
        Text::new(
            format!("ALU peak: {} {unit}", rounded(peak)),
            (right, peak * 1.35),
            label_font(HPos::Right),
        ),
        Text::new(
            format!("DRAM peak: {} GB/s", rounded(bandwidth)),
            (ridge / 2.0, peak / 1.3),
            label_font(HPos::Right),
        ),
    ])?;
    plot.draw_series(points.iter().zip((0..=20).rev().step_by(2)).map(|(point, radius)| {
        let at = (point.operations_per_byte, point.giga_operations_per_second);
        Circle::new(at, radius, point.colour.filled())
    }))?;
    Ok(())
}

/// The wavefronts that would fit a compute unit at each group size, for the longest kernel.
pub(super) fn occupancy<B: DrawingBackend>(canvas: &Canvas<B>, record: &RunRecord) -> Drawn<B> {
    const MOST_EXPLAINED: usize = 5;
    let Some(&index) = heaviest_kernels(record).first() else { return Ok(()) };
    let (kernel, code) = (&record.kernels[index], record.code(index).1);
    let canvas =
        titled(canvas, &format!("Occupancy of {}, and what limits it", code.name), record)?;
    let launched = kernel.range.local.iter().product();
    let bars =
        occupancy_by_group_size(&record.config, code, kernel.occupancy.lds_bytes, Some(launched));
    let name = |size: u32| {
        if size == launched { format!("{size}, as launched") } else { size.to_string() }
    };
    let names: Vec<_> = bars.iter().map(|&(size, _)| name(size)).collect();
    let most = f64::from(record.config.compute_unit.max_wavefronts);
    let x = (slots(bars.len()), Axis::Names("Work-items in a group", &names));
    let mut plot =
        plot(&canvas, x, (0.0..most * 1.15, Axis::Numbers("Wavefronts that fit a compute unit")))?;
    for (column, (size, occupancy)) in bars.iter().enumerate() {
        let (x, height) = (column as f64, occupancy.wavefronts_per_unit);
        let colour = if *size == launched { ROSE } else { INDIGO };
        plot.draw_series([Rectangle::new([(x - 0.36, 0.0), (x + 0.36, height)], colour.filled())])?;
        let limit = limit_label(occupancy.limit).trim_start_matches("the card's ").to_owned();
        let labels =
            (bars.len() <= MOST_EXPLAINED).then_some(limit).into_iter().chain([rounded(height)]);
        plot.draw_series(labels.zip([0.035, 0.095]).map(|(text, lift)| {
            Text::new(text, (x, height + most * lift), label_font(HPos::Center))
        }))?;
    }
    Ok(())
}
