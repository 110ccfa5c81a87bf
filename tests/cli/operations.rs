//! Operations in IR, and mutants of a user's IR.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use crate::support::{Folder, LLC, Ran};

const TEST: &str = "\
; RUN: llc -mtriple=aarch64-linux-gnu -o - %s
define i32 @f(i32 %x, ptr %p, <4 x float> %v) {
  %l = load i32, ptr %p
  %s = shl i32 %x, 3
  %m = call i32 @llvm.umax.i32(i32 %s, i32 %l)
  %e = extractelement <4 x float> %v, i32 1
  %c = fcmp olt float %e, 1.0
  br i1 %c, label %wide, label %done
wide:
  %w = sext i32 %m to i64
  store i64 %w, ptr %p
  br label %done
done:
  %r = phi i32 [ %m, %0 ], [ 7, %wide ]
  ret i32 %r
}
";

fn words(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}

fn files(folder: &Folder, name: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(name)).unwrap();
    entries
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect()
}

#[test]
fn operations_are_valid_and_have_the_builds_intrinsics_and_odd_types() {
    let folder = Folder::new();
    folder.mirfuzz(&words("generate --target aarch64 --scenario operations --count 60 -o out -- -mcpu=neoverse-v2")).expect(0);
    let all = files(&folder, "out").concat();
    let called = HashSet::<_>::from_iter(
        all.split("@llvm.")
            .skip(1)
            .filter_map(|rest| rest.split('.').next()),
    );
    assert!(called.len() > 15, "{called:?}");
    assert!(
        ["<vscale x", "bfloat", " x i1>", "-global-isel ", "-O0"]
            .iter()
            .all(|part| all.contains(part)),
        "{all}"
    );

    let campaign = "fuzz --target systemz --scenario operations --oracle verifier --cases 400 --seed 1 --no-reduce --json -- -mcpu=z15";
    let summary = folder.mirfuzz(&words(campaign)).expect(0).json();
    assert_eq!(summary["rejected"], 0);
    assert!(
        summary["oracles"]["verifier"]["judged"].as_u64().unwrap() > 380,
        "{summary}"
    );
}

#[test]
fn mutants_are_valid_and_differ() {
    let folder = Folder::new();
    folder.write("test.ll", TEST);
    folder
        .mirfuzz(&words("generate --corpus test.ll --count 30 -o out"))
        .expect(0);
    let code = |file: &String| file.split_once("define").unwrap().1.to_owned();
    assert!(HashSet::<_>::from_iter(files(&folder, "out").iter().map(code)).len() > 27);

    let campaign = "fuzz --corpus test.ll --no-generate --oracle verifier --pass aarch64-isel --cases 900 --seed 1 --no-reduce --json";
    let summary = folder.mirfuzz(&words(campaign)).expect(0).json();
    assert_eq!(summary["rejected"], 0);
    assert!(
        summary["passes"]["aarch64-isel"]["changed"]
            .as_u64()
            .unwrap()
            > 600,
        "{summary}"
    );
}

#[test]
fn a_wider_mutant_may_keep_the_constants_of_the_narrow_type() {
    let folder = Folder::new();
    let test = "; RUN: llc -mtriple=aarch64\ndefine i32 @f(i32 %a) {\n  %s = lshr i32 %a, 31\n  ret i32 %s\n}\n";
    folder.write("test.ll", test);
    folder
        .mirfuzz(&words("generate --corpus test.ll --count 400 -o out"))
        .expect(0);
    let all = files(&folder, "out").concat();
    assert!(all.contains("lshr i64 %a, 31") && all.contains("lshr i64 %a, 63"));
}

#[test]
fn a_crash_one_type_away_from_a_file_without_a_run_line_is_found_and_reduced() {
    let folder = Folder::new();
    let script = r#"case "$*" in *-verify-machineinstrs*) ;; *) exec "$LLC" "$@" ;; esac
for last; do :; done; case $last in -|*.ll) ;; *) exec "$LLC" "$@" ;; esac
input=$(cat "$last")
name=$(printf '%s\n' "$input" | awk -F'[@(]' '/^define/ { name = $2 } / = shl i48/ { print name; exit }')
[ -n "$name" ] || { printf '%s\n' "$input" | "$LLC" "$@"; exit; }
printf "UNREACHABLE executed at Planted.cpp:1!\nStack dump:\n1.\tRunning pass 'Planted' on function '@%s'\n" "$name" >&2
kill -ABRT $$"#;
    folder.faulty_llc("llc", script);
    folder.write("test.ll", TEST.split_once('\n').unwrap().1);
    let campaign = "fuzz --llc ./llc --corpus test.ll --no-generate --oracle verifier --pass codegenprepare --cases 700 --seed 1 --json";
    folder
        .mirfuzz(&words(campaign))
        .expect_error("give the options after --");

    let options = words("-- -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1 -mattr=+sve,+sm4");
    let summary = folder
        .mirfuzz(&[words(campaign), options].concat())
        .expect(0)
        .json();
    let findings = summary["findings"].as_array().unwrap();
    let planted = findings
        .iter()
        .find(|finding| finding["pass"] == "Planted")
        .unwrap();
    let reproducer = folder
        .mirfuzz(&["repro", planted["id"].as_str().unwrap()])
        .expect(0)
        .stdout;
    assert_eq!(planted["instructions"], 2, "{reproducer}");
    assert!(
        reproducer.contains("shl i48")
            && !reproducer.contains("-mattr")
            && !reproducer.contains("-mcpu"),
        "{reproducer}"
    );
}

#[test]
fn what_a_back_end_lacks_is_told_from_a_failure_on_what_its_neighbours_compile() {
    let folder = Folder::new();
    let harm = |name: &str, code: &str| {
        folder.write(
            name,
            &format!("; RUN: llc -mtriple=x86_64-linux-gnu -o - %s\n{code}\n"),
        );
        let database = format!("{name}.db");
        folder
            .mirfuzz(&["import", name, "--no-reduce", "--db", &database])
            .expect(0);
        let found = &folder
            .mirfuzz(&["list", "--json", "--db", &database])
            .json();
        let text = found.to_string();
        (text.contains("\"harm\":\"crash\""), text)
    };
    let scalable = "define <vscale x 2 x i8> @f(<vscale x 2 x i8> %a) {\n  %r = mul <vscale x 2 x i8> %a, %a\n  ret <vscale x 2 x i8> %r\n}";
    assert!(!harm("lacking.ll", scalable).0);

    let narrow = "define i7 @f(float %a) {\n  %b = fneg float %a\n  %r = call i7 @llvm.lround.i7.f32(float %b)\n  ret i7 %r\n}";
    let (is_crash, found) = harm("narrow.ll", narrow);
    assert!(is_crash && found.contains("[llvm.lround]"), "{found}");
    // Plain `llc` says no more than the title does without its subject.
    let plain = Ran::of(
        Command::new(&*LLC)
            .arg("-mtriple=x86_64")
            .arg(folder.path("narrow.ll"))
            .arg("-o=-"),
    );
    assert!(plain.stderr.contains("Do not know how to promote"));
}

#[test]
fn scalable_vectors_are_asked_only_of_a_target_that_has_registers_for_them() {
    let folder = Folder::new();
    let is_reported = |target: &str, subtarget: &str| {
        let campaign = format!(
            "fuzz --target {target} --scenario operations --oracle verifier --cases 200 --seed 1 --no-reduce --db {target}.db -- {subtarget}"
        );
        folder.mirfuzz(&words(&campaign));
        let listed = format!("list --json --db {target}.db");
        let listed = folder.mirfuzz(&words(&listed)).expect(0).stdout;
        listed.contains("scalable")
    };
    assert!(!is_reported("systemz", "-mcpu=z15"));
    assert!(is_reported("aarch64", "-mcpu=cortex-a53"));
}

#[test]
fn a_stored_finding_is_reduced_by_its_id_with_its_features() {
    let folder = Folder::new();
    let code = "define i7 @g(float %a, ptr %p, i1 %c) nounwind {\n  %l = load float, ptr %p\n  br i1 %c, label %x, label %y\nx:\n  %m = fmul float %l, %a\n  br label %y\n\
                y:\n  %b = phi float [ %l, %0 ], [ %m, %x ]\n  %r = call i7 @llvm.lround.i7.f32(float %b)\n  %s = add i7 %r, 1\n  ret i7 %s\n}\n";
    folder.write(
        "big.ll",
        &format!(
            "; RUN: llc -mtriple=x86_64-linux-gnu -mcpu=znver3 -mattr=+lwp,+rtm -O3 -o - %s\n{code}"
        ),
    );
    folder
        .mirfuzz(&words("import big.ll --no-reduce"))
        .expect(0);
    let listed = folder.mirfuzz(&["list"]).expect(0).stdout;
    let id = &listed.lines().nth(1).unwrap()[..12];
    folder.mirfuzz(&["reduce", id]).expect(0);
    let reduced = folder.mirfuzz(&["repro", id]).expect(0).stdout;
    assert!(
        reduced.starts_with("; RUN: llc -mtriple=x86_64-linux-gnu -verify-machineinstrs -o"),
        "{reduced}"
    );
    assert!(
        reduced.contains("@f(float %a0) {")
            && !reduced.contains("phi")
            && !reduced.contains("UNCONFIRMED"),
        "{reduced}"
    );

    // A failure in selection has no MIR.
    folder.mirfuzz(&words("reduce big.ll")).expect(0);
    assert!(folder.path("big.reduced.ll").exists());
}
