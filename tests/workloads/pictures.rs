//! References for the workloads that make pictures.

use std::f64::consts::TAU;

use crate::run::Run;

/// How far a byte can be from the real number that it was rounded from, in single precision.
const ROUNDING: f64 = 0.501;

/// Every column, row and colour of the picture `buffer`, in the order of its bytes.
fn samples(run: &Run, buffer: &str) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
    let (width, height) = run.width_and_height(buffer);
    (0..4 * width * height).map(move |byte| (byte / 4 % width, byte / 4 / width, byte % 4))
}

pub fn box_filter(run: &Run) {
    let ((width, height), radius) = (run.width_and_height("input"), run.count("radius"));
    let around = |centre: usize, length: usize| {
        centre.saturating_sub(radius)..length.min(centre + radius + 1)
    };
    let means = |picture: Vec<u8>, across: bool, down: bool| {
        samples(run, "input").map(move |(x, y, colour)| {
            let columns = if across { around(x, width) } else { x..x + 1 };
            let rows = if down { around(y, height) } else { y..y + 1 };
            let mut sum = 0.0;
            for row in rows.clone() {
                for column in columns.clone() {
                    sum += f64::from(picture[4 * (row * width + column) + colour]);
                }
            }
            sum / (rows.len() * columns.len()) as f64
        })
    };
    run.expect_near::<u8>("output", ROUNDING, means(run.before("input"), true, true));
    run.expect_near::<u8>("halfway", ROUNDING, means(run.before("input"), true, false));
    run.expect_near::<u8>("separable", ROUNDING, means(run.after("halfway"), false, true));
}

/// Checks that each pixel's red, green and blue gained `noise`.
fn expect_noise(run: &Run, noise: impl Fn(u32) -> [f64; 3]) {
    let noisy = (0..).zip(run.before::<[u8; 4]>("input")).flat_map(|(index, pixel)| {
        let [red, green, blue] = noise(index);
        let changes = [red, green, blue, 0.0];
        [0, 1, 2, 3].map(|colour| (f64::from(pixel[colour]) + changes[colour]).clamp(0.0, 255.0))
    });
    run.expect_near::<u8>("output", ROUNDING, noisy);
}

pub fn urng(run: &Run) {
    const MODULUS: u64 = (1 << 31) - 1;
    let (amplitude, seed) = (run.real("amplitude"), run.count("seed") as u32);
    expect_noise(run, |pixel| {
        let bits = (pixel + seed * 0x10001).wrapping_mul(0x9e37_79b9);
        let mut state = u64::from((bits ^ bits >> 15) / 4 + 1);
        let mut next = || {
            state = state * 16807 % MODULUS;
            state
        };
        let mut table = [0; 16].map(|_| next());
        let mut drawn = next();
        [0; 3].map(|_| {
            drawn = std::mem::replace(&mut table[(drawn >> 27) as usize], next());
            amplitude * (2.0 * drawn as f64 / MODULUS as f64 - 1.0)
        })
    });
}

pub fn gaussian_noise(run: &Run) {
    let (sigma, pairs) = (run.real("sigma"), run.count("pixels").div_ceil(2) as u32);
    let start = (run.count("seed") as u32).wrapping_mul(0x9e37_79b9);
    let uniform = |counter: u32| {
        let mix = |bits: u32, shift: u32, factor: u32| (bits ^ bits >> shift).wrapping_mul(factor);
        let bits =
            mix(mix(mix(start.wrapping_add(counter), 16, 0x85eb_ca6b), 13, 0xc2b2_ae35), 16, 1);
        (f64::from(bits >> 9) + 0.5) / f64::from(1 << 23)
    };
    expect_noise(run, |pixel| {
        [0, 1, 2].map(|colour| {
            let counter = 8 * (pixel % pairs) + colour;
            let (sine, cosine) = (TAU * uniform(counter + 4)).sin_cos();
            sigma
                * (-2.0 * uniform(counter).ln()).sqrt()
                * if pixel < pairs { cosine } else { sine }
        })
    });
}

pub fn sobel(run: &Run) {
    const ACROSS: [[f64; 3]; 3] = [[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]];
    let ((width, height), input) = (run.width_and_height("input"), run.before::<u8>("input"));
    let edges = samples(run, "input").map(|(x, y, colour)| {
        let (mut across, mut down) = (0.0, 0.0);
        for (i, j) in (0..9).map(|tap| (tap / 3, tap % 3)) {
            let (row, column) = ((y + i).clamp(1, height) - 1, (x + j).clamp(1, width) - 1);
            let value = f64::from(input[4 * (row * width + column) + colour]);
            across += ACROSS[i][j] * value;
            down += ACROSS[j][i] * value;
        }
        if colour == 3 { 255.0 } else { (across.hypot(down) / 2.0).min(255.0) }
    });
    run.expect_near::<u8>("output", ROUNDING, edges);
}

pub fn mandelbrot(run: &Run) {
    let [left, top, pixel_size] = ["left", "top", "pixel_size"].map(|name| run.real(name) as f32);
    let (size, iterations) = (run.count("size"), run.count("iterations"));
    let pixels = (0..size * size).map(|pixel| {
        let c =
            (left + (pixel % size) as f32 * pixel_size, top + (pixel / size) as f32 * pixel_size);
        let square = |&(x, y): &(f32, f32)| Some((x * x - y * y + c.0, 2.0 * x * y + c.1));
        let mut orbit = std::iter::successors(Some((0.0, 0.0)), square).take(iterations);
        let level = orbit.position(|(x, y)| x * x + y * y > 4.0).unwrap_or(0);
        [2 * level, 6 * level, 16 * level, 255].map(|value| value.min(255) as u8)
    });
    run.expect("output", pixels);
}
