//! Compares clc's code with that of LLVM's R600 back end, for the Radeon HD 5870.
//!
//! Run it with `cargo bench -p clc --bench code_quality`. It needs Debian's `clang-15` and
//! `libclc-15`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sim_isa::{Control, Kernel, Target};

/// The configuration register whose low byte is a kernel's register count.
const RESOURCES_REGISTER: &str = "166100";
const CLANG_ARGUMENTS: &str = "-O3 -S -o - -target r600-- -mcpu=cypress -cl-std=CL1.2 \
    -cl-no-stdinc -Dcl_clang_storage_class_specifiers -include clc/clc.h \
    -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/cypress-r600--.bc";

/// ALU bundles, registers, and ALU and fetch clauses.
type Cost = [usize; 3];

fn main() -> Result<()> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("benches/kernels");
    ["loop_free.cl", "loops.cl"].iter().try_for_each(|name| compare(&folder.join(name)))
}

fn compare(path: &Path) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let source = clc::Source::new(name.as_ref(), std::fs::read_to_string(path)?);
    let kernels = clc::build(&source, &clc::Options::default(), &Target::CYPRESS)?.program.kernels;
    let assembly = run_clang(path)?;
    println!("\n{name:20}{:>20}{:>20}{:>20}", "bundles", "registers", "clauses");
    println!("{:20}{}", "", format!("{:>8}{:>6}{:>6}", "clc", "LLVM", "ratio").repeat(3));
    let mut logarithms = [0.0; 3];
    for kernel in &kernels {
        let theirs = llvm_cost(&assembly, &kernel.name).context("unexpected output from clang")?;
        print!("{:20}", kernel.name);
        for ((ours, theirs), sum) in cost(kernel).into_iter().zip(theirs).zip(&mut logarithms) {
            let ratio = ours as f64 / theirs as f64;
            *sum += ratio.ln();
            print!("{ours:8}{theirs:6}{ratio:6.2}");
        }
        println!();
    }
    let [bundles, registers, clauses] = logarithms.map(|sum| (sum / kernels.len() as f64).exp());
    println!("{:20}{bundles:20.2}{registers:20.2}{clauses:20.2}", "geometric mean");
    Ok(())
}

fn cost(kernel: &Kernel) -> Cost {
    let controls = kernel.code.iter().map(|instruction| &instruction.control);
    let clauses = controls.filter(|it| matches!(it, Control::Alu(_) | Control::Fetch(_)));
    [kernel.bundles().count(), kernel.gprs as usize, clauses.count()]
}

fn run_clang(path: &Path) -> Result<String> {
    let output = Command::new("clang-15")
        .args(CLANG_ARGUMENTS.split_whitespace())
        .arg(path)
        .output()
        .context("cannot run clang-15")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn llvm_cost(assembly: &str, kernel: &str) -> Option<Cost> {
    let label = format!("\n{kernel}:");
    let section = assembly.split(".AMDGPU.config").find(|section| section.contains(&label))?;
    let mut words = section.split_whitespace().skip_while(|&word| word != RESOURCES_REGISTER);
    let registers = words.nth(2)?.parse::<usize>().ok()? & 0xff;
    // A star marks the last instruction of a bundle. A barrier is always alone, and has none.
    let bundles = section.matches(" * ").count() + section.matches("GROUP_BARRIER").count();
    Some([bundles, registers, section.matches("clause starting at").count()])
}
