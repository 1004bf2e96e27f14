//! References for the workloads of physics and finance.

use std::array::from_fn;
use std::f64::consts::SQRT_2;

use crate::run::Run;

pub fn nbody(run: &Run) {
    let (time_step, softening) = (run.real("time_step"), run.real("softening"));
    let mut bodies: Vec<[f64; 4]> = run.reals_before("bodies").as_chunks().0.to_vec();
    let mut velocities = vec![[0.0; 4]; bodies.len()];
    for _ in 0..run.count("steps") {
        let before = bodies.clone();
        for (body, velocity) in bodies.iter_mut().zip(&mut velocities) {
            for other in &before {
                let apart: [f64; 3] = from_fn(|axis| other[axis] - body[axis]);
                let squared = apart.iter().map(|it| it * it).sum::<f64>() + softening * softening;
                let pull = time_step * other[3] / (squared * squared.sqrt());
                (0..3).for_each(|axis| velocity[axis] += pull * apart[axis]);
            }
            (0..3).for_each(|axis| body[axis] += time_step * velocity[axis]);
        }
    }
    let fastest = velocities.as_flattened().iter().copied().fold(0.0, f64::max);
    run.expect_near::<f32>("velocities", 1e-5 * fastest, velocities.into_flattened());
    run.expect_near::<f32>("bodies", 1e-6, bodies.into_flattened());
}

pub fn stencil(run: &Run) {
    let ((width, _), diffusion) = (run.width_and_height("plate"), run.real("diffusion"));
    let mut plate = run.reals_before("plate");
    for _ in 0..run.count("steps") {
        // Heat flows across each edge between two cells.
        let before = plate.clone();
        let sideways =
            (1..before.len()).filter(|cell| cell % width != 0).map(|cell| (cell - 1, cell));
        for (from, to) in sideways.chain((width..before.len()).map(|cell| (cell - width, cell))) {
            let flow = diffusion * (before[from] - before[to]);
            plate[from] -= flow;
            plate[to] += flow;
        }
    }
    run.expect_near::<f32>("plate", 1e-6, plate);
}

/// The Lorenz system is chaotic, so this rounds just as the card's type does.
macro_rules! lorenz_path {
    ($real:ty, $start:expr, $steps:expr, $time_step:expr) => {{
        let time_step = $time_step as $real;
        let velocity =
            |[x, y, z]: [$real; 3]| [10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z];
        let advance =
            |from: [$real; 3], at, time: $real| from_fn(|i| from[i] + time * velocity(at)[i]);
        let step = |point, _| advance(point, advance(point, point, time_step / 2.0), time_step);
        (0..$steps).fold(from_fn(|axis| $start[axis] as $real), step).map(|it| it as f32)
    }};
}

pub fn lorenz(run: &Run) {
    let (steps, time_step) = (run.count("steps"), run.real("time_step"));
    let ends = run.before::<[f32; 4]>("starts").into_iter().map(|start| {
        let [x, y, z] = match run.record().config.gpu.fp64 {
            true => lorenz_path!(f64, start, steps, time_step),
            false => lorenz_path!(f32, start, steps, time_step),
        };
        [x, y, z, 0.0]
    });
    run.expect("ends", ends);
}

pub fn black_scholes(run: &Run) {
    let (rate, volatility) = (run.real("rate"), run.real("volatility"));
    let [spots, strikes, years] = ["spots", "strikes", "years"].map(|name| run.reals_before(name));
    let normal = |x: f64| libm::erfc(-x / SQRT_2) / 2.0;
    for (buffer, sign) in [("calls", 1.0), ("puts", -1.0)] {
        let prices = spots.iter().zip(&strikes).zip(&years).map(|((spot, strike), time)| {
            let d = |half: f64| {
                ((spot / strike).ln() + (rate + half * volatility.powi(2)) * time)
                    / (volatility * time.sqrt())
            };
            let discount = (-rate * time).exp();
            sign * (spot * normal(sign * d(0.5)) - strike * discount * normal(sign * d(-0.5)))
        });
        run.expect_near::<f32>(buffer, 1e-4, prices);
    }
}

pub fn binomial_tree(run: &Run) {
    let [spot, strike, rate, volatility, step] =
        ["spot", "strike", "rate", "volatility", "step_years"].map(|name| run.real(name));
    let (up, growth) = ((volatility * step.sqrt()).exp(), (rate * step).exp());
    let chance = (growth - 1.0 / up) / (up - 1.0 / up);
    let levels = run.count("size") as i32;
    let mut values = vec![0.0; levels as usize + 2];
    for level in (0..=levels).rev() {
        let held =
            values.windows(2).map(|next| (next[0] * (1.0 - chance) + next[1] * chance) / growth);
        let used = (0..).map(|node| strike - spot * up.powi(2 * node - level));
        values = held.zip(used).map(|(held, used)| held.max(used)).collect();
    }
    // Each level divides by a growth factor that single precision has rounded.
    run.expect_near::<f32>("price", 1e-5 + 1e-6 * f64::from(levels), values);
}
