//! References for the workloads of linear algebra, in double precision.

use std::f64::consts::TAU;

use crate::run::Run;

/// The discrete Fourier transform, by splitting into even and odd points.
fn transform(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    if points.len() == 1 {
        return points.to_vec();
    }
    let half = |first| transform(&Vec::from_iter(points[first..].iter().step_by(2).copied()));
    let (even, odd) = (half(0), half(1));
    let combine = |k: usize| {
        let (sine, cosine) = (-TAU * k as f64 / points.len() as f64).sin_cos();
        let ([a, b], [c, d]) = (even[k % even.len()], odd[k % odd.len()]);
        [a + c * cosine - d * sine, b + c * sine + d * cosine]
    };
    (0..points.len()).map(combine).collect()
}

pub fn fft(run: &Run) {
    let signal = run.reals_before("signal");
    let spectra = signal.as_chunks().0.chunks(1024).flat_map(transform);
    run.expect_near::<f32>("spectrum", 1e-4, spectra.flatten());
}

pub fn matrix_multiply(run: &Run) {
    let (a, b, size) = (run.reals_before("a"), run.reals_before("b"), run.count("size"));
    let element =
        |at: usize| (0..size).map(|k| a[at / size * size + k] * b[k * size + at % size]).sum();
    run.expect_near::<f32>("product", 1e-4, (0..size * size).map(element));
}

pub fn transpose(run: &Run) {
    let ((width, _), input) = (run.width_and_height("input"), run.before::<f32>("input"));
    run.expect("output", (0..width).flat_map(|x| input[x..].iter().step_by(width).copied()));
}

pub fn triad(run: &Run) {
    let (pairs, factor) =
        (run.reals_before("a").into_iter().zip(run.reals_before("b")), run.real("factor"));
    run.expect_near::<f32>("sum", 1e-6, pairs.map(|(a, b)| a + factor * b));
}

pub fn spmv(run: &Run) {
    let (lengths, columns) = (run.before::<u32>("lengths"), run.before::<u32>("columns"));
    let (vector, size) = (run.reals_before("vector"), lengths.len());
    let mut product = vec![0.0; size];
    for (at, entry) in run.reals_before("entries").into_iter().enumerate() {
        if at / size < lengths[at % size] as usize {
            product[at % size] += entry * vector[columns[at] as usize];
        }
    }
    run.expect_near::<f32>("product", 1e-5, product);
}

/// By Bareiss's algorithm, whose last pivot is the determinant.
fn bareiss(matrix: Vec<Vec<f64>>, last_pivot: f64) -> f64 {
    let Some((top, rest)) = matrix.split_first() else { return last_pivot };
    let minor = |row: &Vec<f64>| {
        (1..row.len()).map(|it| (row[it] * top[0] - row[0] * top[it]) / last_pivot).collect()
    };
    bareiss(rest.iter().map(minor).collect(), top[0])
}

pub fn determinant(run: &Run) {
    let (matrices, (size, elements)) =
        (run.reals_before("matrices"), run.width_and_height("matrices"));
    let order = elements.isqrt();
    let determinants = (0..size).map(|index| {
        let element =
            |i: usize, j: usize| matrices[(i * order + j) * size + index] + f64::from(i == j);
        bareiss((0..order).map(|i| (0..order).map(|j| element(i, j)).collect()).collect(), 1.0)
    });
    run.expect_near::<f32>("determinants", 1e-5, determinants);
}
