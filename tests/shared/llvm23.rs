//! Campaigns on the two builds of LLVM 23, which are under the folder that `MIRFUZZ_LLVM_23` names.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, Ran};

fn build(name: &str) -> PathBuf {
    let folder = std::env::var_os("MIRFUZZ_LLVM_23").expect("MIRFUZZ_LLVM_23 is not set");
    Path::new(&folder).join(name)
}

#[test]
fn each_oracle_judges_generated_cases_on_both_builds() {
    let folder = Folder::new();
    for (name, target) in [("x86", "x86_64"), ("all", "aarch64")] {
        let llc = build(name).join("bin/llc");
        let (mut cases, mut skipped) = (0, 0);
        for oracle in mirfuzz_harness::oracles() {
            let mut command = folder.command(&[
                "fuzz",
                "--target",
                target,
                "--oracle",
                oracle.name(),
                "--scenario",
                "subregs",
            ]);
            command.args([
                "--seed",
                "1",
                "--cases",
                "10",
                "--no-reduce",
                "--json",
                "--against",
                "llc-22",
                "--llc",
            ]);
            let result = Ran::of(command.arg(&llc)).expect(0).json();
            assert_eq!(result["rejected"], 0, "{name}, {oracle}");
            let count = |key| result[key].as_u64().unwrap();
            assert!(
                count("skipped") < count("cases"),
                "{name}, {oracle}: {result}"
            );
            (cases, skipped) = (cases + count("cases"), skipped + count("skipped"));
        }
        assert!(skipped * 5 <= cases, "{name}: {skipped} of {cases} skipped");
    }
}

#[test]
fn a_fork_without_headers_gets_no_other_llvms_tables() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("bin")).unwrap();
    let copy = |from: &str, to: &str| {
        Ran::of(
            Command::new("cp")
                .arg("-a")
                .arg(build("x86").join(from))
                .arg(folder.path(to)),
        )
        .expect(0)
    };
    copy("bin/llc", "bin");
    copy("lib", "lib");
    // The original's llvm-config is on PATH, and has the same version.
    let path = format!(
        "{}:{}",
        build("x86").join("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let mut doctor = folder.command(&["doctor", "--llc", "bin/llc"]);
    let ran = Ran::of(
        doctor
            .env("PATH", path)
            .env("MIRFUZZ_CACHE", folder.path("cache")),
    )
    .expect(2);
    assert!(
        ran.stdout.contains("cannot find the headers and libraries"),
        "{}",
        ran.stdout
    );
}
