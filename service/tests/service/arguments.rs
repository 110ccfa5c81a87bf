//! The allow-list, against the options of a real `llc`.

use std::process::Command;

use mirfuzz_service::job_arguments;

use crate::support::llvm;

#[test]
fn options_of_code_generation_are_allowed_and_no_others() {
    let llvm = llvm();
    let allows = |line: &str| {
        job_arguments(&llvm, &Vec::from_iter(line.split(' ').map(String::from))).is_ok()
    };
    for line in [
        "-mtriple thumbv8.1m.main-none-eabi -mattr=+mve.fp,-vfp2 -O2 -verify-machineinstrs",
        "--run-pass=greedy,virtregrewriter -stress-regalloc 4 -enable-subreg-liveness=false",
        "-start-after=finalize-isel -stop-before=machine-cp,1 -regalloc=basic -frame-pointer=all",
        "-passes=machine-cse -global-isel -global-isel-abort=1 -filetype=null -verify-coalescing",
        "-mtriple=x86_64 -passes=dead-mi-elimination -use-registers-for-deopt-values",
        "-mtriple=amdgcn -run-pass=si-fold-operands,liveintervals",
    ] {
        assert!(allows(line), "{line}");
    }
    for line in [
        "-load=a.so",
        "-load a.so",
        "-load-pass-plugin=a.so",
        "-filetype=obj",
        "-mtriple=a/b",
        "-run-pass",
        "-split-dwarf-file=a",
        "-split-dwarf-output=1",
        "-info-output-file=a",
        "-pass-remarks-output=a",
        "-I=a",
        "-time-trace",
        "-save-stats",
        "-run-pass=dot-machine-cfg",
        "-run-pass=machine-cp,dot-callgraph",
        "-mtriple=x86_64 -run-pass=codegenprepare",
        "-mtriple=x86_64 -passes=insert-gcov-profiling",
        "-mtriple=x86_64 -passes=function(machine-function(machine-cp)),embed-bitcode",
        "-view-block-layout-with-bfi=count",
        "-no-such-option",
    ] {
        assert!(!allows(line), "{line}");
    }

    let help = Command::new(llvm.llc())
        .arg("--help-hidden")
        .output()
        .unwrap();
    let help = String::from_utf8_lossy(&help.stdout);
    let options = help
        .lines()
        .filter_map(|line| line.split_whitespace().next()?.split_once("=<"));
    let files: Vec<_> = options
        .filter(|(_, value)| {
            ["file", "path", "dir"]
                .iter()
                .any(|word| value.contains(word))
        })
        .collect();
    assert!(files.len() > 5);
    for (option, _) in files.iter().filter(|(option, _)| *option != "-o") {
        assert!(!allows(&format!("{option}=1")), "{option}");
    }
}
