//! `check` and `locate` on wrong code, which a wrapper around `llc` plants.

use std::fs;
use std::process::Command;

use crate::support::{Folder, LLC, Ran};

/// Leaves the input of `llc` in `$input`, and its other arguments in `$options`.
const READING: &str = r#"case "$*" in *-help*) exec "$LLC" "$@" ;; esac
for last; do :; done
case $last in *.ll | *.mir) input=$(cat "$last") options=${*%"$last"} ;; *) input=$(cat) options=$* ;; esac
llc() { printf '%s\n' "$input" | "$LLC" "$@"; }"#;

/// Every `./llc` is the same script, so the tests share what is learned of it.
fn plant(folder: &Folder, script: &str) {
    folder.write("llc.patch", script);
    folder.faulty_llc("llc", ". \"$0.patch\"");
}

/// An llc that edits its input, at every level and for every target.
fn editing_input(folder: &Folder, edit: &str) {
    let script = format!("{READING}\nprintf '%s\\n' \"$input\" | sed '{edit}' | \"$LLC\" $options");
    plant(folder, &script);
}

/// An llc whose `pass` makes this edit of the MIR. A run that stops earlier is left to the real one.
fn editing_after(folder: &Folder, pass: &str, edit: &str) {
    let script = format!(
        r#"{READING}
case "$*" in *-O0* | *-start-* | *-stop-before={pass}* | *-print-* | *-run-pass*) llc $options; exit ;; esac
first=$(echo " $options" | sed 's/ -stop-[^ ]*//; s/ -filetype=[a-z]*//; s/ -o [^ ]*//')
llc $first -stop-after={pass} -o - 2>/dev/null | sed '{edit}' |
    "$LLC" $options -x=mir -start-after={pass} 2>/dev/null || llc $options"#
    );
    plant(folder, &script);
}

fn check(folder: &Folder, llc: &str, options: &[&str]) -> Ran {
    folder.mirfuzz(
        &[
            &["check", "f.ll", "--oracle", "execution", "--llc", llc, "--"],
            options,
        ]
        .concat(),
    )
}

fn real() -> &'static str {
    LLC.to_str().unwrap()
}

const SHIFTS: &str = "define i32 @unrelated(i32 %x) {
  ret i32 %x
}
define i32 @shifts(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %shifted = ashr i32 %sum, 3
  %difference = sub i32 %shifted, %y
  ret i32 %difference
}
";

#[test]
fn a_lowering_that_is_wrong_at_every_level_is_found_and_reduced_and_its_run_lines_show_it() {
    let folder = Folder::new();
    editing_input(&folder, "s/ ashr / lshr /");
    folder.write("f.ll", SHIFTS);
    let target = ["-mtriple=aarch64"];
    assert_eq!(
        check(&folder, real(), &target).expect(0).stdout,
        "execution: passed\n"
    );
    let found = check(&folder, "./llc", &target).expect(1).stdout;
    for words in [
        "the code computes a wrong result in `ashr`",
        "In the function @shifts",
        "The result should be",
        "the constant folder agrees",
    ] {
        assert!(found.contains(words), "{found}");
    }

    folder
        .mirfuzz(&[
            "reduce",
            "f.ll",
            "--oracle",
            "execution",
            "--llc",
            "./llc",
            "-o",
            "small.ll",
            "--",
            target[0],
        ])
        .expect(0);
    let small = fs::read_to_string(folder.path("small.ll")).unwrap();
    assert!(
        !small.contains("UNCONFIRMED")
            && !small.contains("unrelated")
            && !small.contains(" sub i32 %s"),
        "{small}"
    );
    folder.run_lines(&small, &LLC).expect(0);
    assert_eq!(
        folder
            .run_lines(&small, &folder.path("llc"))
            .expect(1)
            .stderr,
        ""
    );
    folder
        .mirfuzz(&["check", "small.ll", "--llc", "./llc"])
        .expect(1);
}

#[test]
fn a_machine_pass_is_blamed() {
    let folder = Folder::new();
    editing_after(&folder, "machine-sink", "s/= SUB\\(S*Wr\\)/= ADD\\1/");
    folder.write("f.ll", SHIFTS);
    let found = check(&folder, "./llc", &["-mtriple=aarch64"])
        .expect(1)
        .stdout;
    assert!(
        found.starts_with(
            "execution: FAILED: Machine code sinking: the optimised code computes another result"
        ),
        "{found}"
    );
}

#[test]
fn markers_of_lifetimes_do_not_mislead_the_search_for_the_pass() {
    let marked = "  %slot = alloca i32\n  call void @llvm.lifetime.start.p0(ptr %slot)\n  %sum =";
    let code = SHIFTS.replace("  %sum =", marked);
    let (folder, x86) = (Folder::new(), "-mtriple=x86_64-linux-gnu");
    editing_after(&folder, "machine-sink", "s/= SUB32r/= ADD32r/");
    folder.write("f.ll", &code);
    let found = check(&folder, "./llc", &[x86]).expect(1).stdout;
    assert!(found.contains("FAILED: Machine code sinking: "), "{found}");
    editing_input(&folder, LOGICAL_SHIFT);
    let found = check(&folder, "./llc", &[x86]).expect(1).stdout;
    assert!(found.contains("a wrong result in `ashr`"), "{found}");
}

#[test]
fn a_pass_over_ir_that_keeps_the_meaning_is_not_blamed_for_what_the_selector_then_does() {
    // LLVM 22 lets the poison of one lane spoil the other, once `codegenprepare` has sunk the conversion.
    let code = "define void @f(ptr %p, i1 %c, <2 x float> %x) {
entry:
  %v = fptoui <2 x float> %x to <2 x i7>
  br i1 %c, label %side, label %done
side:
  br label %done
done:
  store <2 x i7> %v, ptr %p
  ret void
}
";
    let folder = Folder::new();
    folder.write("f.ll", code);
    let found = check(&folder, real(), &["-mtriple=x86_64-linux-gnu"])
        .expect(1)
        .stdout;
    assert!(found.contains("FAILED: SelectionDAG (x86-64): "), "{found}");
}

#[test]
fn a_volatile_access_that_is_lost_is_seen() {
    let folder = Folder::new();
    editing_after(&folder, "machine-sink", "/volatile load (s/d");
    folder.write("f.ll", "define void @f(ptr %p) {\n  %v = load volatile i32, ptr %p\n  store volatile i8 0, ptr %p\n  ret void\n}\n");
    check(&folder, real(), &["-mtriple=aarch64"]).expect(0);
    let found = check(&folder, "./llc", &["-mtriple=aarch64"])
        .expect(1)
        .stdout;
    assert!(
        found.contains("Machine code sinking: a volatile or atomic access is lost"),
        "{found}"
    );
}

#[test]
fn generic_mir_is_checked_with_no_machine() {
    let folder = Folder::new();
    editing_after(
        &folder,
        "legalizer",
        "s/G_SEXT_INREG \\(%[0-9]*\\), 7/COPY \\1/",
    );
    folder.write(
        "f.ll",
        "define i7 @f(i7 %x) {\n  %r = ashr i7 %x, 2\n  ret i7 %r\n}\n",
    );
    let options = ["-mtriple=amdgcn", "-mcpu=gfx900", "-global-isel"];
    assert_eq!(
        check(&folder, real(), &options).expect(0).stdout,
        "execution: passed\n"
    );
    let found = check(&folder, "./llc", &options).expect(1).stdout;
    assert!(
        found.contains("generic MIR changes its meaning")
            && found.contains("$vgpr0, from its lowest byte, should be"),
        "{found}"
    );
}

#[test]
fn a_targets_intrinsic_is_compared_with_another_level() {
    let folder = Folder::new();
    editing_after(&folder, "machine-sink", "s/CRC32Wrr/CRC32CWrr/");
    let text = "declare i32 @llvm.aarch64.crc32w(i32, i32)\ndefine i32 @f(i32 %x, i32 %y) {\n  %r = call i32 @llvm.aarch64.crc32w(i32 %x, i32 %y)\n  ret i32 %r\n}\n";
    folder.write("f.ll", text);
    let options = ["-mtriple=aarch64", "-mattr=+crc"];
    assert_eq!(
        check(&folder, real(), &options).expect(0).stdout,
        "execution: passed\n"
    );
    let found = check(&folder, "./llc", &options).expect(1).stdout;
    assert!(found.contains("that of SelectionDAG at -O0"), "{found}");
}

#[test]
fn what_was_not_checked_is_said() {
    let folder = Folder::new();
    let undefined = "define i8 @divides(i8 %x) {\n  %r = udiv i8 %x, 0\n  ret i8 %r\n}\n";
    folder.write("f.ll", &format!("{SHIFTS}{undefined}"));
    let reason = "undefined behaviour: a division by zero";
    let some = check(&folder, real(), &["-mtriple=aarch64"])
        .expect(0)
        .stdout;
    assert_eq!(
        some,
        format!("execution: passed\n    not checked: @divides: {reason}\n")
    );
    folder.write("f.ll", undefined);
    let none = check(&folder, real(), &["-mtriple=aarch64"])
        .expect(0)
        .stdout;
    assert_eq!(
        none,
        format!("execution: skipped: {reason}\nnote: nothing checked what the code computes\n")
    );
}

/// Only `@step.5` subtracts, and it is internal, as is the variable that it uses.
fn program() -> String {
    let step = |number| {
        let operation = if number == 5 { "sub" } else { "xor" };
        format!(
            "define internal i32 @step.{number}(i32 %x) noinline {{\n  %k = load volatile i32, ptr @key\n  %y = {operation} i32 %x, %k\n  %z = mul i32 %y, 3\n  ret i32 %z\n}}\n"
        )
    };
    let calls = (0..12).map(|number| {
        format!(
            "  %v{} = call i32 @step.{number}(i32 %v{number})\n",
            number + 1
        )
    });
    format!(
        "@key = internal global i32 41\n{}define i32 @compute(i32 %v0) {{\n{}  ret i32 %v12\n}}\n",
        String::from_iter((0..12).map(step)),
        String::from_iter(calls)
    )
}

#[test]
#[cfg(target_arch = "x86_64")]
fn locate_finds_an_internal_function_and_its_pass() {
    let folder = Folder::new();
    editing_after(&folder, "machine-sink", "s/= SUB32r/= ADD32r/");
    folder.write("program.ll", &program());
    let expected = (0..12).fold(7u32, |x, number| {
        if number == 5 {
            x.wrapping_sub(41)
        } else {
            x ^ 41
        }
        .wrapping_mul(3)
    });
    folder.write(
        "main.c",
        &format!(
            "unsigned compute(unsigned);\nint main(void) {{ return compute(7) != {expected}u; }}\n"
        ),
    );
    Ran::of(
        Command::new("cc")
            .args(["-c", "main.c"])
            .current_dir(folder.path(".")),
    )
    .expect(0);
    folder.program(
        "works.sh",
        "#!/bin/sh\necho >>runs\ncc -no-pie main.o \"$@\" -o program && ./program\n",
    );
    let locate = |llc| {
        folder.mirfuzz(&[
            "locate",
            "program.ll",
            "--run",
            "works.sh",
            "--llc",
            llc,
            "-o",
            "found.ll",
            "--json",
            "--",
            "-O2",
        ])
    };

    let found = locate("./llc").expect(0).json();
    assert_eq!(
        found,
        serde_json::json!({"function": "step.5", "pass": "Machine code sinking"})
    );
    let file = fs::read_to_string(folder.path("found.ll")).unwrap();
    let has = |side: &str, opcode: &str| {
        file.lines()
            .any(|line| line.starts_with(side) && line.contains(opcode))
    };
    assert!(
        has("; BEFORE:", "SUB32r") && has("; AFTER:", "ADD32r") && !file.contains("@step.4"),
        "{file}"
    );
    assert!(fs::read_to_string(folder.path("runs")).unwrap().len() <= 20);

    locate(real()).expect_error("the script passes with every function");
    folder.program("works.sh", "#!/bin/sh\necho no such test >&2\nexit 1\n");
    locate(real()).expect_error("the script fails even with -O0");
}

#[test]
fn a_return_that_becomes_a_jump_still_ends_a_path() {
    let folder = Folder::new();
    let code = "define void @f(ptr %p) {\n  %v = load atomic i32, ptr %p acquire, align 4\n  ret void\n}\n";
    folder.write("f.ll", code);
    let options = ["-mtriple=mips64el-linux-gnuabi64", "-mcpu=mips64r6"];
    check(&folder, real(), &options).expect(0);
    editing_input(
        &folder,
        "s/load atomic i32, ptr %p acquire/load i32, ptr %p/",
    );
    let lost = check(&folder, "./llc", &options).expect(1).stdout;
    assert!(lost.contains("atomic access is lost"), "{lost}");
}

#[test]
fn code_that_qemu_misreads_is_not_run() {
    let folder = Folder::new();
    let code = "define <2 x i64> @f(<2 x i64> %a, <2 x i64> %b) {\n  %r = ashr <2 x i64> %a, %b\n  ret <2 x i64> %r\n}\n";
    folder.write("f.ll", code);
    let answer = |cpu| check(&folder, real(), &["-mtriple=i686-linux-gnu", cpu]).stdout;
    assert!(answer("-mcpu=bdver1").contains("no machine runs code with `bdver`"));
    assert!(answer("-mcpu=btver2").contains("execution: passed"));
}

/// The first line of `check`, under an llc that edits its input only when it writes an object.
fn blame(code: &str, edit: &str, options: &str) -> String {
    let folder = Folder::new();
    folder.write("f.ll", code);
    let script = format!(
        r#"{READING}
case "$*" in *-filetype=obj*) input=$(printf '%s\n' "$input" | sed '{edit}') ;; esac
llc $options"#
    );
    plant(&folder, &script);
    let found = check(&folder, "./llc", &Vec::from_iter(options.split(' '))).expect(1);
    let first = found.stdout.lines().next().unwrap();
    first
        .replace("execution: FAILED: ", "")
        .replace("the code computes a wrong result", "wrong")
}

const LOGICAL_SHIFT: &str = "s/= ashr /= lshr /";

fn shift(ty: &str) -> String {
    format!("define {ty} @f({ty} %a, {ty} %b) {{\n  %r = ashr {ty} %a, %b\n  ret {ty} %r\n}}\n")
}

#[test]
fn a_selector_is_not_blamed_for_what_it_leaves_to_another() {
    let global = "-mtriple=aarch64 -O0 -mattr=+sve -global-isel -global-isel-abort=0";
    for (ty, options, selector) in [
        (
            "i32",
            "-mtriple=x86_64-linux-gnu -O0",
            "SelectionDAG (x86-64)",
        ),
        ("<vscale x 4 x i32>", global, "SelectionDAG (aarch64)"),
        ("i32", global, "GlobalISel (aarch64)"),
    ] {
        let found = blame(&shift(ty), LOGICAL_SHIFT, options);
        assert_eq!(found, format!("{selector}: wrong in `ashr`"));
    }
}

#[test]
fn the_operation_is_named_unless_the_fault_needs_the_branches() {
    let code = "define i32 @f(i32 %a, i1 %c) {
entry:
  br i1 %c, label %loop, label %done
loop:
  %x = phi i32 [ %a, %entry ], [ %shifted, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %shifted = ashr i32 %x, %i
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  %r = phi i32 [ %a, %entry ], [ %shifted, %loop ]
  ret i32 %r
}
";
    let x86 = "-mtriple=x86_64-linux-gnu -O0";
    assert_eq!(
        blame(code, LOGICAL_SHIFT, x86),
        "SelectionDAG (x86-64): wrong in `ashr`"
    );
    let swap = "s/%c, label %loop, label %done/%c, label %done, label %loop/";
    assert_eq!(blame(code, swap, x86), "SelectionDAG (x86-64): wrong");
}

#[test]
fn a_fault_of_the_caller_is_not_put_down_to_an_operation() {
    let (code, x86) = (shift("<4 x i12>"), "-mtriple=x86_64-linux-gnu -O0");
    let of_caller = "s/zext <4 x i12>/sext <4 x i12>/";
    assert_eq!(
        blame(&code, of_caller, x86),
        "SelectionDAG (x86-64): wrong in `ret`"
    );
    assert_eq!(
        blame(&code, LOGICAL_SHIFT, x86),
        "SelectionDAG (x86-64): wrong in `ashr`"
    );
}

#[test]
fn a_reproducer_for_mips_links_with_the_c_library() {
    let folder = Folder::new();
    editing_input(&folder, "s/= fdiv /= frem /");
    folder.write("f.ll", &shift("double").replace("ashr", "fdiv"));
    let command =
        "reduce f.ll --oracle execution --llc ./llc -o small.ll -- -mtriple=mipsel-linux-gnu";
    folder
        .mirfuzz(&Vec::from_iter(command.split(' ')))
        .expect(0);
    let small = fs::read_to_string(folder.path("small.ll")).unwrap();
    assert!(
        small.contains("/libc.a") && !small.contains("UNCONFIRMED"),
        "{small}"
    );
}

#[test]
fn what_a_back_end_or_its_library_takes_for_granted_is_no_fault() {
    let unordered = "define void @f(ptr %p, ptr %q) {\n  %v = load volatile i32, ptr %p\n  \
                     store atomic i32 %v, ptr %q unordered, align 4\n  ret void\n}\n";
    let quad = "define fp128 @f(i33 %a) {\n  %r = sitofp i33 %a to fp128\n  ret fp128 %r\n}\n";
    let whole = "define float @f(float %a) {\n  %r = call float @llvm.trunc.f32(float %a)\n  ret float %r\n}\n";
    // FastISel leaves the ordering out of the memory operand, and selects an instruction that has it.
    let release =
        "define void @f(ptr %p) {\n  store atomic i16 1, ptr %p release, align 2\n  ret void\n}\n";
    let pattern = "define void @f(ptr %p, ptr %q) {\n  %v = load volatile i16, ptr %q\n  \
                   call void @llvm.experimental.memset.pattern.p0.i16.i64(ptr %p, i16 %v, i64 2, i1 true)\n  ret void\n}\n";
    // No library has the function that this calls, and the outliner moves the call.
    let outlined = "define <16 x i128> @f(<16 x float> %a) minsize {\n  %n = fcmp uno <16 x float> %a, %a\n  \
                    %d = sitofp <16 x i1> %n to <16 x double>\n  \
                    %r = call <16 x i128> @llvm.fptosi.sat.v16i128.v16f64(<16 x double> %d)\n  ret <16 x i128> %r\n}\n";
    let (powerpc, arm) = (
        "-mtriple=powerpc64le-linux-gnu",
        "-mtriple=armv7a-linux-gnueabihf",
    );
    for (code, options, answer) in [
        (
            unordered,
            ["-mtriple=s390x-linux-gnu", "-mcpu=z13"],
            "passed",
        ),
        (quad, [powerpc, "-mcpu=ppc64"], "skipped"),
        (quad, [powerpc, "-mcpu=pwr8"], "passed"),
        (whole, [arm, "-mcpu=arm1156t2-s"], "skipped"),
        (whole, [arm, "-mcpu=cortex-a9"], "passed"),
        (release, ["-mtriple=aarch64", "-fast-isel"], "passed"),
        (pattern, ["-mtriple=x86_64-linux-gnu", "-O2"], "passed"),
        (
            outlined,
            ["-mtriple=thumbv8.1m.main-none-eabihf", "-mattr=+mve.fp"],
            "skipped",
        ),
    ] {
        let folder = Folder::new();
        folder.write("f.ll", code);
        let found = check(&folder, real(), &options).expect(0).stdout;
        assert!(
            found.starts_with(&format!("execution: {answer}")),
            "{found}"
        );
    }
}

#[test]
fn a_conversion_that_qemu_gets_wrong_is_no_finding() {
    let folder = Folder::new();
    let code = "define <4 x i32> @f(<4 x float> %a) {\n  %r = fptosi <4 x float> %a to <4 x i32>\n  ret <4 x i32> %r\n}\n";
    folder.write("f.ll", code);
    let options = ["-mtriple=powerpc64le-linux-gnu"];
    check(&folder, real(), &options).expect(0);
    folder.write("f.ll", SHIFTS);
    editing_input(&folder, "s/ashr i32 %sum/lshr i32 %sum/");
    check(&folder, "./llc", &options).expect(1);
}

#[test]
fn a_reproducer_has_the_caller_that_showed_the_fault() {
    // LLVM 22 restores `rax` over the result, and a direct call happens to have the argument there.
    let code = "define preserve_mostcc i7 @f(i7 %a) {\n  ret i7 %a\n}\n";
    let folder = Folder::new();
    folder.write("f.ll", code);
    let command =
        "reduce f.ll --oracle execution -o small.ll -- -mtriple=x86_64-linux-gnu -global-isel";
    folder
        .mirfuzz(&Vec::from_iter(command.split(' ')))
        .expect(0);
    let small = fs::read_to_string(folder.path("small.ll")).unwrap();
    assert!(
        small.contains("preserve_mostcc") && !small.contains("UNCONFIRMED"),
        "{small}"
    );
}
