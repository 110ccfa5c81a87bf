use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::process::{Ending, Finished};
use crate::{Args, Error, Language, Llvm};

/// Stands for an `llc` that has all of LLVM linked in.
const PROGRAM: &str = r#"
#include <csignal>
#include <cstdio>
int main(int, char **words) {
  switch (words[1][1]) {
  case '-': puts("LLVM version 22.0.0\n  Registered Targets:"); break;
  case 'a': puts("a"); break;
  case 'b': puts("b"); break;
  case 'h': for (volatile int i = 0;; i = i + 1) {}
  case 's': raise(SIGSEGV); break;
  case 't': asm("int3"); break;
  default: puts("code");
  }
}"#;

fn program(folder: &Path, linking: &str) -> Llvm {
    compiled(folder, PROGRAM, &[linking])
}

fn compiled(folder: &Path, source: &str, flags: &[&str]) -> Llvm {
    std::fs::write(folder.join("llc.cpp"), source).unwrap();
    let mut compiler = Command::new("c++");
    compiler.args(["llc.cpp", "-o", "llc"]).args(flags);
    assert!(compiler.current_dir(folder).status().unwrap().success());
    Llvm::locate(Some(&folder.join("llc"))).unwrap()
}

/// Also returns how many blocks were new.
fn run(llvm: &Llvm, option: &str, input: &str, seconds: u64) -> (Finished, usize) {
    let reached = || llvm.coverage().map_or(0, |coverage| coverage.reached());
    let (before, time) = (reached(), Duration::from_secs(seconds));
    let finished = llvm.run(&Args::new([option]), Language::Ir, input, time);
    (finished.unwrap(), reached() - before)
}

#[test]
fn a_static_program_reports_each_block_once_and_ends_as_it_would() {
    for linking in ["-pie", "-static"] {
        let folder = tempfile::tempdir().unwrap();
        let plain = program(folder.path(), linking);
        let bytes = std::fs::read(plain.llc()).unwrap();
        let [one, other] = [(); 2].map(|()| plain.with_coverage().unwrap());
        let (finished, new) = run(&one, "-a", "", 5);
        assert!(finished.stdout == b"a\n" && new > 0);
        assert_eq!(run(&one, "-a", "", 5).1, 0);
        assert!(run(&one, "-b", "", 5).1 > 0);
        assert_eq!(run(&other, "-a", "", 5).1, new);

        assert_eq!(run(&one, "-s", "", 5).0.ending.to_string(), "SIGSEGV");
        assert_eq!(run(&one, "-t", "", 5).0.ending.to_string(), "SIGTRAP");
        assert_eq!(run(&one, "-h", "", 1).0.ending, Ending::TimedOut);
        assert_eq!(std::fs::read(plain.llc()).unwrap(), bytes);
        std::fs::remove_dir_all(plain.cache_directory()).unwrap();
    }
}

#[test]
fn threads_share_the_coverage_of_a_real_llc_whose_output_stays_the_same() {
    const INPUT: &str = "define i32 @f(i32 %a) {\n %b = mul i32 %a, 7\n ret i32 %b\n}";
    let compile = |llvm| run(llvm, "-mtriple=aarch64", INPUT, 60);
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    let plain = Llvm::locate(chosen.as_deref().map(Path::new)).unwrap();
    let covered = plain.with_coverage().unwrap();
    let expected = compile(&plain).0.stdout;
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(compile(&covered).0.stdout, expected));
        }
    });
    let mut blocks = covered.coverage().unwrap().reached_since(0);
    blocks.sort_unstable();
    assert!(blocks.len() > 20_000 && blocks.is_sorted_by(|one, next| one < next));
    // Tables that are keyed by address take other paths in each run.
    assert!(compile(&covered).1 < 200);
}

#[test]
fn a_fork_has_coverage_too() {
    const INPUT: &str = "define i32 @f(i32 %a) {\n %b = mul i32 %a, 7\n ret i32 %b\n}";
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    let plain = Llvm::locate(chosen.as_deref().map(Path::new)).unwrap();
    let covered = plain.with_coverage().unwrap();
    let at_start = covered.coverage().unwrap().reached();
    let (args, time) = (Args::new(["-mtriple=aarch64"]), Duration::from_secs(60));
    let forked = covered
        .run_forked(&args, Language::Ir, INPUT, time)
        .unwrap();
    assert!(covered.can_fork() && covered.coverage().unwrap().reached() > at_start + 20_000);
    let (started, new) = run(&covered, "-mtriple=aarch64", INPUT, 60);
    assert!(forked.succeeded() && forked.stdout == started.stdout && new < 200);
}

#[test]
fn a_wrapper_script_has_no_coverage() {
    let folder = tempfile::tempdir().unwrap();
    let script = "printf '#!/bin/sh\\necho LLVM version 22.0.0; echo Registered Targets:\\n' > llc; chmod +x llc";
    let mut shell = Command::new("sh");
    assert!(
        shell
            .args(["-c", script])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let llvm = Llvm::locate(Some(&folder.path().join("llc"))).unwrap();
    let error = llvm.with_coverage().unwrap_err();
    assert!(matches!(&error, Error::NoCoverage(reason) if reason.contains("no x86-64 ELF")));
    std::fs::remove_dir_all(llvm.cache_directory()).unwrap();
}

/// The source of a build, with `patch` in its function `fold`, and `above` before all else.
fn source(above: &str, patch: &str) -> String {
    format!(
        r#"{above}
#include <cassert>
#include <cstdio>
__attribute__((noinline)) int other(int x) {{ assert(x != 77); return x > 9 ? puts("large") : x; }}
__attribute__((noinline)) int fold(int x) {{
  assert(x != 78);
  {patch}
  return x == 'c' ? puts("folded") : other(x);
}}
int main(int, char **words) {{
  if (words[1][1] == '-') puts("LLVM version 22.0.0\n  Registered Targets:");
  else fold(words[1][1]);
}}"#
    )
}

#[test]
fn a_patch_is_its_own_blocks_whatever_it_has_moved() {
    const PATCH: &str = r#"if (x == 'p') return printf("patched %d\n", x);"#;
    for flags in [
        &["-O2", "-pie"][..],
        &["-O0", "-fno-pie", "-no-pie"],
        &["-O2", "-s"],
    ] {
        let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let old = compiled(folders[0].path(), &source("", ""), flags);
        let moved = compiled(folders[1].path(), &source("\n\n\n", ""), flags);
        let new = compiled(folders[2].path(), &source("\n\n\n", PATCH), flags);
        assert_eq!(moved.blocks_changed_since(&old).unwrap(), Some(Vec::new()));

        let changed = new.blocks_changed_since(&old).unwrap().unwrap();
        let map = new.code_map().unwrap();
        let names = Vec::from_iter(changed.iter().map(|&block| map.function_of(block).name()));
        let is_fold = |name: &String| name.starts_with("fold") || flags.contains(&"-s");
        assert!(
            (1..=4).contains(&names.len()) && names.iter().all(is_fold),
            "{flags:?}: {names:?}"
        );

        let watch = new.watching(&changed).unwrap();
        let seen = |option| watch.during(|llvm| run(llvm, option, "", 5).0.stdout);
        let ((output, patched), (_, others)) = (seen("-p"), seen("-c"));
        assert_eq!(output, b"patched 112\n");
        assert!(
            !patched.is_subset(&others) && seen("-p").1 == patched,
            "{flags:?}"
        );
        patched.iter().for_each(|&block| watch.retire(block));
        assert_eq!(seen("-p"), (output, Default::default()));
        for llvm in [moved, new] {
            std::fs::remove_dir_all(llvm.cache_directory()).unwrap();
        }
    }
}
