//! Builds the OpenCL driver for a release binary to embed, since `cargo install` installs no
//! libraries. Other builds use the driver that `cargo build --workspace` leaves beside the binary.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const DRIVER_INPUTS: [&str; 9] = [
    "Cargo.lock",
    "Cargo.toml",
    "clc",
    "configs",
    "opencl",
    "sim-core",
    "sim-host",
    "sim-isa",
    "workloads",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(embedded_driver)");
    if env::var("PROFILE")? != "release" || !cfg!(feature = "embed-driver") {
        return Ok(());
    }
    DRIVER_INPUTS.iter().for_each(|input| println!("cargo::rerun-if-changed={input}"));

    // A folder of its own, because the outer cargo holds the lock on the usual one.
    let (folder, target) =
        (PathBuf::from(env::var("OUT_DIR")?).join("driver"), env::var("TARGET")?);
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--release", "--locked", "--package", "opencl", "--target", &target])
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the OpenCL driver did not build".into());
    }

    let library = folder.join(target).join("release/libclsim_opencl.so");
    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(&library)?);
    println!("cargo::rustc-cfg=embedded_driver");
    println!("cargo::rustc-env=DRIVER_LIBRARY={}", library.display());
    println!("cargo::rustc-env=DRIVER_HASH={:016x}", hasher.finish());
    Ok(())
}
