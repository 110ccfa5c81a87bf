//! `mirfuzz reduce` with its own predicate.

use std::fs;
use std::process::Command;

use crate::support::{Folder, LLC, Ran};

/// x86 has no instruction for the copy of a vector to a byte, and says so after allocation.
pub(crate) const FAILING: &str = "\
# RUN: llc -mtriple=x86_64 -start-after=finalize-isel -enable-misched=false -o - %s | FileCheck %s
---
name: harmless
tracksRegLiveness: true
body: |
  bb.0:
    RET 0
...
---
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 4, alignment: 4 }
body: |
  bb.0:
    liveins: $edi, $xmm0
    %0:gr32 = COPY $edi
    %1:vr128 = COPY $xmm0
    %2:gr32 = ADD32ri %0, 42, implicit-def dead $eflags
    TEST32rr %2, %2, implicit-def $eflags
    JCC_1 %bb.2, 4, implicit $eflags
    JMP_1 %bb.1
  bb.1:
    %3:gr32 = IMUL32rr %2, %0, implicit-def dead $eflags
    MOV32mr %stack.0, 1, $noreg, 0, $noreg, %3 :: (volatile store (s32) into %stack.0)
  bb.2:
    %4:gr32 = PHI %2, %bb.0, %3, %bb.1
    %5:vr128 = PADDDrr %1, %1
    %6:gr8 = COPY %5
    $eax = COPY %4
    $dl = COPY %6
    RET 0, implicit $eax, implicit $dl
...
";
const COMPLAINT: &str = "Cannot emit physreg copy instruction";

pub(crate) fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

pub(crate) fn instructions(text: &str) -> usize {
    let module = mirfuzz_mir::Module::parse(text).unwrap();
    module.instruction_count()
}

/// `FAILING` with a copy that x86 can make.
fn good() -> String {
    FAILING.replace("COPY %5", "COPY %4.sub_8bit")
}

const SHORT: &str = "\
# RUN: llc -mtriple=x86_64 -start-after=finalize-isel -o - %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    %0:gr32 = MOV32ri 7
    %1:gr32 = ADD32ri %0, 42, implicit-def dead $eflags
    %2:gr32 = NOT32r %1
    RET 0, implicit %2
...
";

/// With no compiler and an empty cache, there are no tables of the target.
fn without_description<'a>(command: &'a mut Command, folder: &Folder) -> &'a mut Command {
    command.env("MIRFUZZ_CACHE", folder.path("cache"));
    command.env("CXX", "no-such-compiler")
}

/// Reduces `text` under an llc that runs `action` if its options and `$input` match `trigger`.
fn planted(text: &str, trigger: &str, action: &str, options: &[&str]) -> (Folder, Ran) {
    let folder = Folder::new();
    folder.write("in.mir", text);
    let script = format!(
        r#"input=$(grep -v '^#')
real() {{ printf '%s\n' "$input" | "$LLC" "$@"; }}
case "$* $input" in *{trigger}*) {action};; *) real "$@";; esac"#
    );
    folder.faulty_llc("llc", &script);
    let mut command = folder.command(&[&["reduce", "in.mir", "--llc", "./llc"], options].concat());
    let ran = Ran::of(without_description(&mut command, &folder));
    (folder, ran)
}

#[test]
fn a_real_failure_comes_out_in_two_forms_that_need_only_llc() {
    let folder = Folder::new();
    folder.write("crash.mir", FAILING);
    let ran = folder.mirfuzz(&["reduce", "crash.mir"]).expect(0);
    assert_eq!(read(&folder, "crash.mir"), FAILING);
    assert!(ran.stderr.contains(COMPLAINT), "{}", ran.stderr);
    assert!(!ran.stderr.contains(['\r', '\x1b']), "{:?}", ran.stderr);

    let forms = [
        ("crash.reduced.mir", "-start-after=finalize-isel", 4),
        (
            "crash.reduced.single-pass.mir",
            "-run-pass=postrapseudos",
            2,
        ),
    ];
    for (name, option, most) in forms {
        let text = read(&folder, name);
        assert!(ran.stdout.contains(name), "{}", ran.stdout);
        assert!(text.contains(option), "{text}");
        assert!(instructions(&text) <= most, "{text}");
        for gone in ["harmless", "misched", "stack", "bb.1", "undef", "IMPLICIT"] {
            assert!(!text.contains(gone), "{text}");
        }
        assert!(folder.run_lines(&text, &LLC).stderr.contains(COMPLAINT));
        folder.mirfuzz(&["check", name]).expect(1);
    }
}

/// An earlier pass drops the `undef`, and another then hoists the read above the definition.
#[test]
fn no_result_starts_from_code_that_an_earlier_pass_has_spoiled() {
    let text = "\
# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -verify-machineinstrs -o - %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w3
    %0:gpr32 = COPY $w3
  bb.1:
    %1:gpr32 = PHI %0, %bb.0, %3, %bb.1
    %2:gpr32common = COPY undef %1
    %3:gpr32 = SUBSWri %2, 5, 0, implicit-def $nzcv
    %4:gpr32common = SDIVWr %0, %2
    %5:gpr32 = SUBSWri %4, 16, 0, implicit-def $nzcv
    Bcc 12, %bb.1, implicit $nzcv
  bb.2:
    RET_ReallyLR
...
";
    let folder = Folder::new();
    folder.write("crash.mir", text);
    let ran = folder.mirfuzz(&["reduce", "crash.mir"]).expect(0);
    assert!(ran.stderr.contains("Register Coalescer"), "{}", ran.stderr);
    folder
        .mirfuzz(&["verify", "--strict", "crash.reduced.mir"])
        .expect(0);
    assert!(!folder.path("crash.reduced.single-pass.mir").exists());
}

#[test]
fn the_result_is_the_same_for_any_jobs_and_line_ends() {
    let folder = Folder::new();
    folder.write("unix.mir", FAILING);
    let windows = format!("\u{feff}{}", FAILING.trim_end().replace('\n', "\r\n"));
    let windows = fs::File::open(folder.write("windows.mir", &windows)).unwrap();
    let one = folder.mirfuzz(&["reduce", "unix.mir", "-j1", "-o", "-"]);
    let three = Ran::of(folder.command(&["reduce", "-", "-j3"]).stdin(windows));
    assert!(one.stdout.starts_with("# RUN: llc "), "{one:?}");
    assert_eq!(one.expect(0).stdout, three.expect(0).stdout);
}

#[test]
fn ir_is_reduced_as_mir() {
    let folder = Folder::new();
    let ir = "\
target triple = \"x86_64-unknown-linux-gnu\"
define i32 @f(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %product = mul i32 %sum, %y
  ret i32 %product
}
";
    folder.write("in.ll", ir);
    let script = r#"input=$(cat)
case "$*" in *-stop-after=finalize-isel*|*-run-pass=none*|*-print-after-all*) ;;
  *) case "$input" in *IMUL32rr*) kill -SEGV $$;; *---*) ;; *' mul '*'ret i32'*) kill -SEGV $$;; esac;; esac
printf '%s\n' "$input" | "$LLC" "$@""#;
    folder.faulty_llc("llc", script);
    let mut command = folder.command(&["reduce", "in.ll", "--llc", "./llc", "--", "-O2"]);
    Ran::of(without_description(&mut command, &folder)).expect(0);
    let text = read(&folder, "in.reduced.mir");
    assert!(text.contains("-mtriple=x86_64-unknown-linux-gnu"), "{text}");
    assert!(text.contains("IMUL32rr") && !text.contains("ADD"), "{text}");

    folder
        .mirfuzz(&[
            "lift",
            "in.reduced.mir",
            "--llc",
            "./llc",
            "-o",
            "lifted.ll",
        ])
        .expect(0);
    assert!(read(&folder, "lifted.ll").contains(" = mul i32 %a"));
}

#[test]
fn it_does_not_drift_to_another_failure() {
    // Without the multiplication there is a smaller crash, of another kind.
    let action = r#"case "$input" in *IMUL32rr*) kill -SEGV $$;; *) kill -BUS $$;; esac"#;
    let (folder, ran) = planted(&good(), "-start-after*PADDDrr", action, &[]);
    ran.expect(0);
    let text = read(&folder, "in.reduced.mir");
    assert!(
        text.contains("IMUL32rr") && text.contains("PADDDrr"),
        "{text}"
    );
    assert!(
        text.contains("SIGSEGV") && instructions(&text) <= 5,
        "{text}"
    );
}

#[test]
fn a_hang_is_reduced() {
    let options = [
        "--timeout",
        "1s",
        "--",
        "-mtriple=x86_64",
        "-run-pass=machine-cse",
    ];
    let (folder, ran) = planted(&good(), "machine-cse*IMUL32rr", "sleep 600", &options);
    ran.expect(0);
    let text = read(&folder, "in.reduced.mir");
    assert!(text.contains("does not finish"), "{text}");
    assert!(
        text.contains("IMUL32rr") && instructions(&text) <= 3,
        "{text}"
    );
}

#[test]
fn each_comparing_oracle_guides_a_reduction() {
    let change = r#"real "$@" | sed 's/, 42,/, 43,/'"#;
    let vary = r#"real "$@" | sed "s/, 42,/, $$,/""#;
    let slice = ["--", "-mtriple=x86_64", "-run-pass=machine-cse"];
    let against = ["--against", LLC.to_str().unwrap()];
    let faults: [(_, _, _, &[&str]); 5] = [
        ("roundtrip", "-run-pass=none", change, &slice),
        ("debug", "DBG_VALUE", change, &slice),
        ("determinism", "machine-cse", vary, &slice),
        ("split", "-start-before", change, &[]),
        ("version", "-start-after*', 42,'", "kill -SEGV $$", &against),
    ];
    for (oracle, trigger, action, options) in faults {
        let (folder, ran) = planted(
            SHORT,
            trigger,
            action,
            &[&["--oracle", oracle], options].concat(),
        );
        ran.expect(0);
        let text = read(&folder, "in.reduced.mir");
        assert!(text.contains(&format!("# ORACLE: {oracle}")), "{text}");
        assert!(text.contains(", 42,") && !text.contains("NOT32r"), "{text}");
        let mut check = folder.command(&["check", "in.reduced.mir", "--llc", "./llc"]);
        check.args(["--oracle", oracle]).args(against);
        Ran::of(without_description(&mut check, &folder)).expect(1);
    }
}

#[test]
fn a_flaky_failure_is_named() {
    let once = r#"mkdir crashed 2>/dev/null && kill -SEGV $$; real "$@""#;
    let (folder, ran) = planted(&good(), "-start-after", once, &[]);
    ran.expect_error("in.mir is flaky");
    assert!(!folder.path("in.reduced.mir").exists());
}

#[test]
fn bad_input_gets_one_clear_line() {
    let folder = Folder::new();
    folder.write("crash.mir", FAILING);
    folder.write("good.mir", &good());
    folder.write("typo.mir", &FAILING.replace("PADDDrr", "PADDDry"));
    folder.write("empty.mir", "");
    fs::hard_link(folder.path("crash.mir"), folder.path("link.mir")).unwrap();
    let error = |args: &[&str], text| {
        let ran = folder.mirfuzz(&[&["reduce"], args].concat());
        ran.expect_error(text)
    };
    error(&["good.mir"], "there is nothing to reduce");
    error(&["typo.mir"], "typo.mir:28:16: error: unknown machine");
    error(&["empty.mir"], "not a MIR file");
    error(&["missing.mir"], "cannot read missing.mir");
    error(&["crash.mir", "-o", "link.mir"], "never overwritten");
    error(&["crash.mir", "-o", "."], "not a regular file");
    error(
        &["crash.mir", "-o", "no/out.mir"],
        "cannot write no/out.mir",
    );
    assert_eq!(read(&folder, "crash.mir"), FAILING);
}

#[test]
fn live_registers_take_the_place_of_a_stress_option() {
    let folder = Folder::new();
    let script = r#"case "$*" in *-help* | *-print-* | *-run-pass=none*) exec "$LLC" "$@" ;; esac
for last; do :; done
case $last in *.mir) input=$(cat "$last") ;; *) input=$(cat) ;; esac
name=$(printf '%s\n' "$input" | "$LLC" "$@" -print-after=greedy 2>&1 |
    awk '/^# Machine code for function/ { name = $6 } /into %stack/ { print name; exit }')
[ -n "$name" ] || { printf '%s\n' "$input" | "$LLC" "$@"; exit; }
printf "LLVM ERROR: planted\n1.\tRunning pass 'Greedy Register Allocator' on function '@%s'\n" "${name%:}" >&2
kill -ABRT $$"#;
    folder.faulty_llc("llc", script);
    let loads =
        (1..6).map(|value| format!("    %{value}:gpr = LD %0, {value} :: (volatile load (s64))\n"));
    let stores =
        (1..6).map(|value| format!("    SD %{value}, %0, {value} :: (volatile store (s64))\n"));
    let file = format!(
        "# RUN: llc -mtriple=riscv64 -start-after=finalize-isel -stress-regalloc=3 -o /dev/null %s\n---\n\
         name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x10\n    %0:gpr = COPY $x10\n{}    PseudoRET\n...\n",
        String::from_iter(loads.chain(stores))
    );
    folder.write("crash.mir", &file);
    folder
        .mirfuzz(&["reduce", "crash.mir", "--llc", "./llc"])
        .expect(0);
    let reduced = read(&folder, "crash.reduced.mir");
    assert!(
        reduced.contains("INLINEASM") && !reduced.contains("-stress-regalloc"),
        "{reduced}"
    );
}
