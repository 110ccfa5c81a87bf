//! Campaigns on the two builds of LLVM 23, which are under the folder that `MIRFUZZ_LLVM_23` names.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, Ran};

pub(crate) fn build(name: &str) -> PathBuf {
    let folder = std::env::var_os("MIRFUZZ_LLVM_23").expect("MIRFUZZ_LLVM_23 is not set");
    Path::new(&folder).join(name)
}

#[test]
fn each_oracle_judges_generated_cases_on_both_builds() {
    let folder = Folder::new();
    for (name, target) in [("x86", "x86_64"), ("all", "aarch64")] {
        let llc = build(name).join("bin/llc");
        let (mut cases, mut skipped) = (0, 0);
        // Neither build has `llvm-mc`, and the small driver has no `-passes`.
        let lacks =
            |oracle: &str| oracle == "emission" || (name, oracle) == ("all", "pass-manager");
        for oracle in mirfuzz_oracle::oracles().filter(|oracle| !lacks(oracle.name())) {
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

const GOOD: &str = "\
# RUN: llc -mtriple=x86_64 -start-after=finalize-isel -o - %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi, $esi
    %0:gr32 = COPY $edi
    %1:gr32 = COPY $esi
    %2:gr32 = XOR32ri %0, 42, implicit-def dead $eflags
    %3:gr32 = SUB32rr %2, %1, implicit-def dead $eflags
    $eax = COPY %3
    RET 0, implicit $eax
...
";

/// For each oracle that takes any file: when the fault strikes, and what it is.
const FAULTS: [(&str, &str, &str); 7] = [
    ("verifier", "*-start-after*", "kill -SEGV $$"),
    ("version", "*-start-after*", "kill -SEGV $$"),
    (
        "roundtrip",
        "*-run-pass=none*",
        r#""$LLC" "$@" | sed 's/, 42,/, 43,/'"#,
    ),
    (
        "split",
        "*-start-before*",
        r#""$LLC" "$@" | sed 's/, 42,/, 43,/'"#,
    ),
    (
        "debug",
        "*-start-after*",
        r#""$LLC" "$@" | sed '/debug-location/s/, 42,/, 43,/'"#,
    ),
    (
        "determinism",
        "*-start-after*",
        r#""$LLC" "$@" | sed "s/42/$$/""#,
    ),
    (
        "value-flow",
        "*-stop-after*",
        r#""$LLC" "$@" | sed '/SUB32rr/s/$esi/$edi/'"#,
    ),
];

#[test]
fn each_oracle_is_quiet_on_good_code_and_sees_its_fault_on_both_builds() {
    let folder = Folder::new();
    folder.write("good.mir", GOOD);
    for name in ["x86", "all"] {
        let llc = build(name).join("bin/llc");
        let llc = llc.to_str().unwrap();
        for (oracle, when, fault) in FAULTS {
            let check = |tested| {
                folder.mirfuzz(&[
                    "check",
                    "good.mir",
                    "--oracle",
                    oracle,
                    "--against",
                    llc,
                    "--llc",
                    tested,
                ])
            };
            assert!(
                check(llc)
                    .expect(0)
                    .stdout
                    .starts_with(&format!("{oracle}: passed")),
                "{name}"
            );
            let script = format!(
                "#!/bin/sh\nLLC='{llc}'\ncase \"$*\" in {when}) {fault};; *) exec \"$LLC\" \"$@\";; esac\n"
            );
            folder.program("llc", &script);
            let ran = check("./llc");
            assert!(
                ran.stdout.starts_with(&format!("{oracle}: FAILED")),
                "{name}, {oracle}: {ran:?}"
            );
        }
        // LLVM's verifier does not see a read before the definition in an entry block.
        folder.write("early.mir", &GOOD.replace("XOR32ri %0", "XOR32ri %3"));
        for (file, status) in [("good.mir", 0), ("early.mir", 1)] {
            folder
                .mirfuzz(&["check", file, "--oracle", "native", "--llc", llc])
                .expect(status);
        }
    }
}

/// Writes `./llc`, for which the new pass manager is the default, as it is for some targets on trunk.
fn with_new_manager(folder: &Folder, fault: &str) {
    let llc = build("x86").join("bin/llc");
    let script = format!(
        "#!/bin/sh\nLLC='{}'\n{fault}\ncase \"$*\" in *-run-pass*|*-passes=*|*-enable-new-pm*|--*) exec \"$LLC\" \"$@\";; esac\n\
         exec \"$LLC\" -enable-new-pm \"$@\"\n",
        llc.display()
    );
    folder.program("llc", &script);
}

#[test]
fn the_new_pass_manager_is_tested_where_it_is_the_default() {
    let folder = Folder::new();
    folder.write("good.mir", GOOD);
    with_new_manager(&folder, "");
    let good = folder.mirfuzz(&["check", "good.mir", "--llc", "./llc"]);
    for oracle in ["verifier", "value-flow", "debug", "split"] {
        let line = format!("{oracle}: passed");
        assert!(good.stdout.contains(&line), "{good:?}");
    }

    let campaign = "fuzz --llc ./llc --target x86_64 --oracle verifier --scenario subregs --seed 1 --cases 20 --no-reduce --json";
    let result = folder.mirfuzz(&Vec::from_iter(campaign.split(' ')));
    let result = result.expect(0).json();
    assert_eq!(
        (&result["rejected"], &result["skipped"]),
        (&0.into(), &0.into())
    );
}
