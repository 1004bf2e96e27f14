//! Mistakes on the command line get a message that names the cause.

use crate::sandbox::Sandbox;

#[test]
fn each_mistake_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.cl", "kernel void k(global int *a) {\n    a[0] = b;\n}");
    sandbox.write("empty.cl", "");
    sandbox.write("card.toml", "extends = 'hd5670'\n[gpu]\ncompute_unit = 3");
    let saxpy = "run textbook.cl --kernel saxpy";
    for (arguments, words) in [
        ("run missing.cl", &["no file or built-in workload `missing.cl`"][..]),
        ("run ftt", &["did you mean `fft`?"]),
        ("run broken.cl", &["broken.cl:2:12", "`b`"]),
        ("run empty.cl", &["no kernel"]),
        ("run card.toml", &["--config"]),
        ("run fft --config hd5671", &["did you mean `hd5670`?"]),
        ("run fft --config card.toml", &["card.toml:3", "compute_units"]),
        ("run textbook.cl --kernel saxpi", &["did you mean `saxpy`?"]),
        (&format!("{saxpy} --global 100 --local 64"), &["do not divide", "128"]),
        (&format!("{saxpy} --global 0"), &["whole number from 1"]),
        (&format!("{saxpy} --global 1,2,3,4"), &["1 to 3 numbers"]),
        (&format!("{saxpy} --global 1024 --local 1024"), &["larger than this kernel allows"]),
        (&format!("{saxpy} --global 4000000000"), &["no room for"]),
        (&format!("{saxpy} --arg alfa=2"), &["did you mean `alpha`?"]),
        (&format!("{saxpy} --arg alpha"), &["NAME=VALUE"]),
        (&format!("{saxpy} --arg alpha=1,5"), &["takes 1 number, not 2"]),
        (&format!("{saxpy} --arg alpha=1e99"), &["does not fit the type `float`"]),
        (&format!("{saxpy} --arg n=1.5"), &["1.5 does not fit the type `int`"]),
        (&format!("{saxpy} --arg n=ramp"), &["takes a value of type `int`"]),
        (&format!("{saxpy} --arg x=1024"), &["random:size=1024"]),
        (&format!("{saxpy} --save z=z.npy"), &["no buffer `z`"]),
        (&format!("{saxpy} --save y.txt"), &["use .npy"]),
        (&format!("{saxpy} --save nowhere/y.npy"), &["no folder nowhere"]),
        ("run textbook.cl --kernel reduce --arg scratch=99999", &["local memory"]),
        ("init missing.cl", &["cannot read missing.cl"]),
        ("diff here there", &["cannot read here"]),
        ("diff copy.cl copy.cl", &["not a run.json"]),
    ] {
        assert_eq!(sandbox.fails(arguments, 1, words).stdout, "", "{arguments}");
    }
    sandbox.fails("run fft --threads 0", 2, &["--threads"]);
}
