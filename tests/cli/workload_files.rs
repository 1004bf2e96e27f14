//! The workload format.

use crate::sandbox::Sandbox;

const STEPS: &str = "\
kernel void add(global const int *from, global int *to, int amount) {
    to[get_global_id(0)] = from[get_global_id(0)] + amount * SCALE;
}
kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }
";

/// Version 1 of the format, with every kind of command.
const WORKLOAD: &str = r#"# Résumé of the format
format_version = 1

[parameters]
n = 4
rounds = 3

[program]
source = "steps.cl"
defines = { SCALE = "n * 5 / 2" }

[buffers.a]
size = "n"
data = "ramp"

[buffers.b]
size = "a.size"

[buffers.result]
type = "int"
size = "2 * n"
save = "result.raw"

[[commands]]
repeat = "rounds"
index = "round"

[[commands.commands]]
launch = "add"
global = "n"
local = 2
args = { from = "a", to = "b", amount = "round + 1" }

[[commands.commands]]
swap = ["a", "b"]

[[commands]]
launch = "twice"
global = ["n"]
local = [2.0]

[[commands]]
fill = "result"
value = -1

[[commands]]
copy = "a"
to = "result"
to_offset_bytes = 4

[[commands]]
write = "result"
data = [7, 8]
offset_bytes = 24

[[commands]]
read = "a"
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("my kernels/steps.cl", STEPS);
    sandbox.write("my kernels/workload.toml", WORKLOAD);
    sandbox
}

#[test]
fn commands_run_in_order() {
    let sandbox = sandbox();
    let run = sandbox.json("run 'my kernels' --out out");
    // Three rounds add (1 + 2 + 3) * 10, and then each is doubled.
    assert_eq!(sandbox.integers("out/result.raw"), [-1, 120, 122, 124, 126, -1, 7, 8]);
    let kinds: Vec<_> = run["transfers"].as_array().unwrap().iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["write", "fill", "copy", "write", "read", "read"]);
    assert_eq!(run["launches"].as_array().unwrap().len(), 4);
}

#[test]
fn flags_change_parameters_macros_and_data() {
    let sandbox = sandbox();
    sandbox.ok("run 'my kernels/workload.toml' --arg rounds=2 -D SCALE=1 --arg a=10,20,30,40 --save a=a.raw");
    assert_eq!(sandbox.integers("a.raw"), [26, 46, 66, 86]);
}

#[test]
fn one_kernel_is_timed_on_the_results_of_the_others() {
    let sandbox = sandbox();
    let run = sandbox.json("run 'my kernels' --kernel twice --save a=a.raw");
    assert_eq!(run["launches"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.integers("a.raw"), [120, 122, 124, 126]);
}

#[test]
fn files_as_editors_save_them_give_the_same_run() {
    let sandbox = sandbox();
    let clean = sandbox.json("run 'my kernels'");
    let windows = WORKLOAD.replace('\n', "\r\n");
    let latin_1 = WORKLOAD.trim_end().chars().map(|it| it as u8).collect();
    let utf_16 = format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{windows}").into_bytes(), latin_1, utf_16] {
        sandbox.write("my kernels/workload.toml", bytes);
        assert_eq!(sandbox.json("run 'my kernels'"), clean);
    }
}

#[test]
fn mistakes_name_their_line_and_cause() {
    let sandbox = sandbox();
    for (right, wrong, words) in [
        ("format_version = 1", "format_version = 2\nnovelty = 1", ["toml:2", "version 2"]),
        ("rounds = 3", "rounds = \"rounds + 1\"", ["toml:6", "in terms of itself"]),
        ("rounds = 3", "rounds = 4000000000", ["toml:25", "more than 1000000 commands"]),
        ("rounds = 3", "rounds = ", ["toml:6", "error"]),
        ("data = \"ramp\"", "dta = \"ramp\"", ["toml:14", "did you mean `data`?"]),
        ("data = \"ramp\"", "data = \"rampe\"", ["toml:14", "did you mean `ramp`?"]),
        ("data = \"ramp\"", "data = [1, 2, 3]", ["toml:14", "size is 3, not 4"]),
        ("data = \"ramp\"", "data = \"gone.npy\"", ["toml:14", "cannot read"]),
        ("\"a.size\"", "\"a.size - 9\"", ["toml:17", "found -5"]),
        ("\"2 * n\"", "1000000000", ["toml:21", "no room for `result`"]),
        ("\"int\"", "\"itn\"", ["toml:20", "did you mean `int`?"]),
        ("\"result.raw\"", "\"../result.raw\"", ["toml:22", "without a folder"]),
        ("\"result.raw\"", "\"/result.raw\"", ["toml:22", "without a folder"]),
        ("\"result.raw\"", "\"stalls.png\"", ["stalls.png", "name of a report"]),
        ("\"add\"", "\"ad\"", ["toml:29", "did you mean `add`?"]),
        ("local = 2\n", "local = 3\n", ["toml:31", "do not divide"]),
        ("amount =", "amont =", ["toml:32", "did you mean `amount`?"]),
        ("to_offset_bytes = 4", "to_offset_bytes = 20", ["toml:48", "do not fit"]),
    ] {
        sandbox.write("my kernels/workload.toml", WORKLOAD.replacen(right, wrong, 1));
        sandbox.fails("run 'my kernels' --out out", 1, &words);
    }
    assert!(!sandbox.path("result.raw").exists());
}
