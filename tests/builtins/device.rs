//! Compiles kernels and runs them on a simulated card, in functional mode.

use std::fmt::Write;

use sim_core::config::Config;
use sim_core::{ArgumentValue, BufferRange, Command, Completion, Gpu, Launch, Mode, NdRange};

use crate::number::Type;
use crate::samples::Column;

#[derive(Clone, Copy)]
pub struct Card {
    pub name: &'static str,
    /// Build options.
    pub options: &'static str,
    pub int64_atomics: bool,
}

pub const HD5870: Card = Card { name: "hd5870", options: "", int64_atomics: false };
/// No doubles, no fused multiply-add, and narrow wavefronts.
pub const HD5450: Card = Card { name: "hd5450", ..HD5870 };

pub const WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];

/// What follows a type's name at this width.
pub fn suffix(width: usize) -> String {
    if width == 1 { String::new() } else { width.to_string() }
}

/// One of the vector widths, so that a table of tests spreads over them all.
pub fn vector_width(test: &str) -> usize {
    WIDTHS[1 + test.bytes().map(usize::from).sum::<usize>() % 5]
}

impl Card {
    /// Runs the kernel in `source` on `buffers`, and gives what the first one then holds.
    pub fn run(
        self,
        source: &str,
        buffers: &[Column],
        global: &[usize],
        local: &[usize],
    ) -> Vec<u64> {
        self.run_as(source, buffers, [global, local], |range| ArgumentValue::Buffer(Some(range)))
    }

    /// The same, with each buffer passed as `argument` says.
    pub fn run_as(
        self,
        source: &str,
        buffers: &[Column],
        [global, local]: [&[usize]; 2],
        argument: impl Fn(BufferRange) -> ArgumentValue,
    ) -> Vec<u64> {
        let mut config = Config::builtin(self.name).unwrap();
        config.gpu.int64_atomics = self.int64_atomics;
        let options = clc::Options::parse(self.options).unwrap();
        let built = clc::build(&clc::Source::new("test.cl", source), &options, &config.target());
        let program = built.unwrap_or_else(|errors| panic!("{errors}\n{source}")).program;

        let mut gpu = Gpu::new(&config, Default::default()).unwrap();
        let kernel = gpu.load(&program.encode()).unwrap().remove(0);
        let ranges: Vec<_> = buffers.iter().map(|buffer| upload(&mut gpu, buffer)).collect();
        let arguments = ranges.iter().copied().map(argument).collect();
        let sizes = |given: &[usize]| [0, 1, 2].map(|axis| *given.get(axis).unwrap_or(&1) as u32);
        let (dimensions, global, local) = (global.len() as u32, sizes(global), sizes(local));
        let range = NdRange { dimensions, offset: [0; 3], global, local };
        let launch = Launch { kernel, arguments, range, mode: Mode::Functional };
        let queue = gpu.create_queue(Default::default()).unwrap();
        gpu.submit(queue, Command::Launch(launch), &[], 0).unwrap();
        let mut completions: Vec<Completion> = Vec::new();
        gpu.run(&mut completions);
        let result = completions[0].launch.as_ref().unwrap();
        assert!(result.failure.is_none() && result.strays.is_empty(), "{result:?}\n{source}");

        let value = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        gpu.bytes(ranges[0]).unwrap().chunks(buffers[0].of.bytes()).map(value).collect()
    }
}

fn upload(gpu: &mut Gpu, column: &Column) -> BufferRange {
    let size = column.of.bytes();
    let range = gpu.allocate(column.values.len() * size).unwrap();
    for (bytes, value) in gpu.bytes_mut(range).unwrap().chunks_mut(size).zip(&column.values) {
        bytes.copy_from_slice(&value.to_le_bytes()[..size]);
    }
    range
}

/// An expression, evaluated for each row of its arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub card: Card,
    /// It names the arguments `a`, `b` and `c`, and the vector width `#`. For results through
    /// pointers it has `r`, of the first argument's type, and the integer `n`.
    pub text: &'a str,
    pub result: Type,
    pub arguments: &'a [Column],
}

impl Call<'_> {
    /// A result for each row, with `width` rows to a vector.
    pub fn results(&self, width: usize) -> Vec<u64> {
        let rows = self.arguments[0].values.len();
        let local = rows.div_ceil(width).min(64);
        let items = rows.div_ceil(width).next_multiple_of(local);
        let mut buffers =
            [&[Column { of: self.result, values: Vec::new() }], self.arguments].concat();
        buffers.iter_mut().for_each(|buffer| buffer.values.resize(items * width, 0));
        let mut results = self.card.run(&self.kernel(width), &buffers, &[items], &[local]);
        results.truncate(rows);
        results
    }

    fn kernel(&self, width: usize) -> String {
        let (mut parameters, mut loads) = (String::new(), String::new());
        for (column, name) in self.arguments.iter().zip(["a", "b", "c"]) {
            let of = column.of.name;
            write!(parameters, ", global const {of} *all_{name}").unwrap();
            write!(loads, "{of}# {name} = vload#(i, all_{name}); ").unwrap();
        }
        let (first, result, text) = (self.arguments[0].of.name, self.result.name, self.text);
        let kernel = format!(
            "kernel void test(global {result} *out{parameters}) {{
                size_t i = get_global_id(0);
                {loads}{first}# r; int# n; {result}# result;
                result = ({text});
                vstore#(result, i, out);
            }}"
        );
        let scalar_forms = "#define vload(i, p) p[i]\n#define vstore(x, i, p) p[i] = x\n";
        scalar_forms.to_owned() + &kernel.replace('#', &suffix(width))
    }

    /// Checks each row for which `expected` gives a result.
    pub fn expect(&self, width: usize, expected: impl Fn(usize) -> Option<u64>) {
        for (row, got) in self.results(width).into_iter().enumerate() {
            if let Some(wanted) = expected(row).filter(|&wanted| !self.result.same(got, wanted)) {
                let [got, wanted] = [got, wanted].map(|bits| self.result.show(bits));
                panic!("{} in {width} lanes gave {got}, not {wanted}", self.describe(row));
            }
        }
    }

    pub fn reals(&self, row: usize) -> Vec<f64> {
        self.arguments.iter().map(|column| column.of.real(column.values[row])).collect()
    }

    /// The components of the vector of `argument` that holds `row`.
    pub fn vector(&self, argument: usize, row: usize, width: usize) -> &[u64] {
        &self.arguments[argument].values[row - row % width..][..width]
    }

    pub fn describe(&self, row: usize) -> String {
        let show =
            |column: &Column| format!("{} {}", column.of.name, column.of.show(column.values[row]));
        let arguments: Vec<_> = self.arguments.iter().map(show).collect();
        format!("{}: {} of {}", self.card.name, self.text, arguments.join(", "))
    }
}
