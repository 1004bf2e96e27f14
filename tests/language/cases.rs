//! The kernels of `tests/cases/`, each of a kind that has broken other compilers. Their inputs and
//! expected outputs are in a comment, in the format of piglit's `cl-program-tester`.

use std::collections::BTreeMap;

use sim_core::{ArgumentValue, NdRange};

use crate::device::{Device, read};

/// An `arg_in` or `arg_out` line.
struct Argument {
    is_buffer: bool,
    bytes: Vec<u8>,
}

/// Reads the words after an argument's index, such as `buffer int[2] 1 -1`.
fn argument(words: &[&str]) -> Argument {
    let is_buffer = words[0] == "buffer";
    let (ty, values) = words[usize::from(is_buffer)..].split_first().unwrap();
    let scalar = ty.split(|c: char| !c.is_alphabetic()).next().unwrap().trim_start_matches('u');
    let encode =
        |value: &&str| match ["char", "short", "int", "long"].iter().position(|&s| s == scalar) {
            Some(rank) => value.parse::<i128>().unwrap().to_le_bytes()[..1 << rank].to_vec(),
            None => value.parse::<f32>().unwrap().to_le_bytes().to_vec(),
        };
    Argument { is_buffer, bytes: values.iter().flat_map(encode).collect() }
}

fn run_section(device: &mut Device, section: &str) {
    let lines = || section.lines().filter_map(|line| line.split_once(':'));
    let words = |key| {
        lines()
            .filter(move |line| line.0 == key)
            .map(|line| Vec::from_iter(line.1.split_whitespace()))
    };
    let arguments = |key| -> BTreeMap<usize, Argument> {
        words(key).map(|words| (words[0].parse().unwrap(), argument(&words[1..]))).collect()
    };
    let sizes =
        |key| [0, 1, 2].map(|axis| words(key).next().unwrap()[axis].parse::<u32>().unwrap().max(1));
    let (inputs, outputs) = (arguments("arg_in"), arguments("arg_out"));
    let name = words("kernel_name").next().unwrap()[0];
    let kernel = device.program.kernels.iter().position(|kernel| kernel.name == name).unwrap();

    let values: Vec<ArgumentValue> = (0..device.program.kernels[kernel].arguments.len())
        .map(|index| match inputs.get(&index) {
            Some(input) if input.is_buffer => {
                ArgumentValue::Buffer(Some(device.buffer(&input.bytes)))
            }
            Some(input) => ArgumentValue::Value(input.bytes.clone()),
            None => {
                ArgumentValue::Buffer(Some(device.buffer(&vec![0xa5; outputs[&index].bytes.len()])))
            }
        })
        .collect();
    let dimensions = words("dimensions").next().unwrap()[0].parse().unwrap();
    let (global, local) = (sizes("global_size"), sizes("local_size"));
    device.run(kernel, values.clone(), NdRange { dimensions, offset: [0; 3], global, local });
    for (index, expected) in outputs {
        let ArgumentValue::Buffer(Some(range)) = values[index] else { panic!("not a buffer") };
        assert_eq!(
            device.gpu.bytes(range).unwrap(),
            expected.bytes,
            "{}: argument {index}",
            device.label
        );
    }
}

fn check(name: &str) {
    let source = read(&format!("cases/{name}.cl"));
    let header = source.text.split_once("!*/").unwrap().0.replace("\\\n", " ");
    assert!(header.contains("arg_out"));
    for card in ["hd5870", "hd5450"] {
        for options in ["", "-cl-opt-disable"] {
            let mut device = Device::build(card, options, &source);
            header.split("[test]").skip(1).for_each(|section| run_section(&mut device, section));
        }
    }
}

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

cases! {
    barrier_nested_conditional byte_store_neighbours nested_aggregate_init sat_mulhi_64
    struct_arg_by_value struct_arg_is_private vec3_packed_access
}
