//! Runs a test's closure as a host program.

use std::process::Command;

use crate::client::Cl;

/// Set for the process that is to be the host program.
const HOSTED: &str = "CLSIM_TEST_HOSTED";

/// A test's host program, which can be run any number of times.
pub struct HostProgram {
    test: String,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// In the hosted process, runs `main` and exits.
pub fn host_program(main: impl FnOnce(&Cl)) -> HostProgram {
    if std::env::var_os(HOSTED).is_some() {
        main(&Cl::open());
        std::process::exit(0);
    }
    HostProgram { test: std::thread::current().name().unwrap().to_owned() }
}

/// For a program that checks itself, on the usual card.
pub fn hosted(main: impl FnOnce(&Cl)) -> Run {
    host_program(main).run(&[])
}

pub fn clsim(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clsim"));
    command.args(arguments);
    command
}

pub fn outcome(command: &mut Command) -> Run {
    let output = command.env(HOSTED, "1").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl HostProgram {
    /// The executable and its arguments.
    pub fn words(&self) -> [String; 4] {
        let executable = std::env::current_exe().unwrap().display().to_string();
        [executable, self.test.clone(), "--exact".to_owned(), "--nocapture".to_owned()]
    }

    /// Runs it on the HD 5670, with more `flags` for `clsim exec`.
    pub fn try_run(&self, flags: &[&str]) -> Run {
        outcome(clsim(&["exec", "--config", "hd5670"]).args(flags).arg("--").args(self.words()))
    }

    pub fn run(&self, flags: &[&str]) -> Run {
        let run = self.try_run(flags).succeeded();
        assert!(run.stdout.contains("running 1 test"), "{}", run.stdout);
        run
    }

    /// Its `run.json`.
    pub fn results(&self, flags: &[&str]) -> serde_json::Value {
        let folder = tempfile::tempdir().unwrap();
        self.run(&[flags, &["--out", folder.path().to_str().unwrap()]].concat());
        read_results(folder.path())
    }
}

pub fn read_results(folder: &std::path::Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(folder.join("run.json")).unwrap()).unwrap()
}

impl Run {
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// What the program printed after `label`, on the same line.
    pub fn printed(&self, label: &str) -> &str {
        let rest = self.stdout.split_once(label).unwrap_or_else(|| panic!("{}", self.stdout)).1;
        rest.lines().next().unwrap().trim()
    }
}
