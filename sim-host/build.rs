//! Rebuilds the crate when a built-in workload is added or changed.

fn main() {
    println!("cargo::rerun-if-changed=../workloads");
}
