//! The model against a real card.

use plotters::prelude::*;
use sim_host::validation::{Comparison, Role, mean_error_percent};

use super::canvas::{Axis, Canvas, Drawn, FAINT, GREEN, INDIGO, ROSE, headed, plot, with_legend};

/// A point for each measurement. Those on the diagonal agree.
pub(super) fn scatter<B: DrawingBackend>(canvas: &Canvas<B>, rows: &[Comparison]) -> Drawn<B> {
    let mean = mean_error_percent(rows, &[Role::Tuning, Role::HeldOut]);
    let subtitle =
        mean.map(|(mean, count)| format!("Mean absolute error: {mean:.1}% over {count} rows"));
    let canvas = headed(canvas, "clsim against a real card", &subtitle.unwrap_or_default())?;
    let series = [
        (Role::Tuning, "used for tuning", INDIGO),
        (Role::HeldOut, "held out", ROSE),
        (Role::Apart, "reported apart", GREEN),
    ];
    let canvas = with_legend(&canvas, &series.map(|(_, name, colour)| (name.to_owned(), colour)))?;
    let values =
        || rows.iter().flat_map(|it| [it.measurement.silicon, it.simulated]).filter(|&it| it > 0.0);
    let least = values().reduce(f64::min).unwrap_or(1.0) / 3.0;
    let most = values().reduce(f64::max).unwrap_or(1.0) * 3.0;
    let x =
        ((least..most).log_scale(), Axis::Numbers("Measured on the card (each row's own unit)"));
    let y = ((least..most).log_scale(), Axis::Numbers("Simulated (the same unit)"));
    let mut plot = plot(&canvas, x, y)?;
    plot.draw_series(LineSeries::new([(least, least), (most, most)], FAINT.stroke_width(2)))?;
    for (role, _, colour) in series {
        let points = rows.iter().filter(|row| row.measurement.role == role);
        plot.draw_series(
            points
                .map(|it| Circle::new((it.measurement.silicon, it.simulated), 9, colour.filled())),
        )?;
    }
    Ok(())
}
