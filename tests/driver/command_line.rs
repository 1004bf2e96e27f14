//! `clsim exec` and `clsim icd` themselves.

use std::process::Command;

use crate::client::*;
use crate::hosting::{HostProgram, clsim, host_program, outcome, read_results};

/// Launches `add`, `clear`, `add`, `clear`.
fn four_launches() -> HostProgram {
    host_program(|cl| {
        let buffer = cl.buffer(&[0; 64]);
        let clear =
            cl.kernel("kernel void clear(global int *data) { data[get_global_id(0)] = 0; }");
        set(clear, 0, buffer);
        for kernel in [cl.adder(buffer, 1), clear].repeat(2) {
            launch(cl.queue, kernel, 32, &[]);
        }
        assert_eq!(cl.read(buffer), [0; 64]);
        println!("device {}", text(query!(clGetDeviceInfo(cl.device, CL_DEVICE_BOARD_NAME_AMD))));
    })
}

fn timed(results: &serde_json::Value) -> Vec<bool> {
    results["launches"].as_array().unwrap().iter().map(|it| it["cycles"].is_u64()).collect()
}

#[test]
fn the_summary_names_each_kernel_on_stderr_alone() {
    let program = four_launches();
    let run = program.run(&[]);
    assert!(run.stderr.contains("add") && run.stderr.contains("clear"), "{}", run.stderr);
    assert!(!run.stdout.contains("clear"));
    assert_eq!(program.run(&["--quiet"]).stderr, "");
}

#[test]
fn only_the_chosen_launches_are_timed() {
    let program = four_launches();
    assert_eq!(timed(&program.results(&[])), [true; 4]);
    assert_eq!(timed(&program.results(&["--functional"])), [false; 4]);
    assert_eq!(timed(&program.results(&["--time", "clear:1,0"])), [true, false, false, true]);
    assert!(program.run(&["--time", "claer"]).stderr.contains("`claer`, but no such kernel ran"));
}

#[test]
fn child_processes_are_recorded_even_if_the_program_leaves_them_running() {
    let (words, folder) = (four_launches().words(), tempfile::tempdir().unwrap());
    let mut command = clsim(&["exec", "--config", "hd5670", "--out"]);
    command.arg(folder.path()).args([
        "--",
        "sh",
        "-c",
        r#""$@"; (sleep 0.2; "$@") & exit 3"#,
        "sh",
    ]);
    assert_eq!(outcome(command.args(words)).code, Some(3));
    assert_eq!(timed(&read_results(folder.path())), [true; 8]);
}

#[test]
fn a_program_that_crashes_keeps_its_results_marked_partial() {
    let program = host_program(|cl| {
        launch(cl.queue, cl.adder(cl.buffer(&[0]), 1), 1, &[]);
        ok!(clFinish(cl.queue));
        Command::new("sh").args(["-c", "kill -KILL $PPID"]).status().unwrap();
    });
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(program.try_run(&["--out", folder.path().to_str().unwrap()]).code, Some(128 + 9));
    let results = read_results(folder.path());
    assert_eq!((timed(&results), &results["partial"]), (vec![true], &true.into()));
}

#[test]
fn a_signal_to_exec_reaches_the_program() {
    let script = "kill -TERM $PPID; exec sleep 60";
    let run = outcome(&mut clsim(&["exec", "--config", "hd5670", "--", "sh", "-c", script]));
    assert_eq!(run.code, Some(128 + 15));
    assert!(run.stderr.contains("SIGTERM"), "{}", run.stderr);
}

#[test]
fn a_missing_program_or_one_without_opencl_is_explained() {
    let exec = |program| outcome(&mut clsim(&["exec", "--config", "hd5670", "--", program]));
    let missing = exec("./no such program");
    assert_eq!(missing.code, Some(127));
    assert!(missing.stderr.contains("cannot run ./no such program"));
    assert!(exec("true").succeeded().stderr.contains("never loaded the driver"));
}

#[test]
fn an_installed_driver_works_without_exec_until_it_is_removed() {
    let (words, folder) = (four_launches().words(), tempfile::tempdir().unwrap());
    let vendors = format!("{}/my vendors/", folder.path().display());
    let icd = |words: &[&str]| outcome(clsim(words).args(["--vendors", &vendors])).succeeded();
    let installed = icd(&["icd", "install", "--config", "hd5450"]);
    assert_eq!(installed.stdout, format!("export OCL_ICD_VENDORS='{vendors}'\n"));

    let mut program = Command::new(&words[0]);
    program.args(&words[1..]).env("OCL_ICD_VENDORS", &vendors);
    assert_eq!(outcome(&mut program).succeeded().printed("device "), "Radeon HD 5450");
    assert_eq!(outcome(program.env("CLSIM_CONFIG", "hd5870")).printed("device "), "Radeon HD 5870");
    assert!(outcome(program.env("CLSIM_CONFIG", "hd9999")).stderr.contains("hd9999"));
    icd(&["icd", "uninstall"]);
    assert_eq!(std::fs::read_dir(vendors).unwrap().count(), 0);
}
