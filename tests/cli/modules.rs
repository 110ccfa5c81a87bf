//! `check` on a module of many functions.

use crate::support::Folder;

/// Twelve ordinary functions, and `odd`.
fn module(odd: &str) -> String {
    let function = |number: u32| {
        format!(
            "define i32 @f{number}(i32 %x, ptr %p) nounwind {{\n  %y = load i32, ptr %p\n  \
             %z = mul i32 %y, {}\n  %r = xor i32 %z, %x\n  ret i32 %r\n}}\n",
            1001 + 2 * number
        )
    };
    let functions = String::from_iter((0..12).map(function));
    format!("; RUN: llc -mtriple=x86_64-linux-gnu -o - %s\n{functions}{odd}\n")
}

#[test]
fn a_function_that_cannot_be_judged_is_named_and_spoils_no_other() {
    let folder = Folder::new();
    let odd = "define i32 @odd() nounwind {\n  %r = call i32 asm \"rdtsc\", \"={ax},~{dx}\"()\n  ret i32 %r\n}";
    folder.write("module.ll", &module(odd));
    let answer = folder.mirfuzz(&["check", "module.ll"]).expect(0).stdout;
    for line in [
        "execution: passed",
        "value-flow: passed",
        "not checked: @odd",
    ] {
        assert!(answer.contains(line), "{answer}");
    }
}

#[test]
fn a_difference_names_its_function() {
    let folder = Folder::new();
    folder.write("module.ll", &module(""));
    let script = r#"case "$*" in
*-start-before*) "$LLC" "$@" | sed 's/, 1015,/, 1016,/' ;;
*) exec "$LLC" "$@" ;;
esac"#;
    folder.faulty_llc("llc", script);
    let check = ["check", "module.ll", "--oracle", "split", "--llc", "./llc"];
    let answer = folder.mirfuzz(&check).expect(1).stdout;
    assert!(answer.contains("In the function @f7:"), "{answer}");
}

/// Clang's release builds name no value, and MIR ties a stack object to its `alloca` by name.
#[test]
fn locals_without_names_survive_a_stop() {
    let folder = Folder::new();
    let odd = "declare void @use(ptr)
define void @locals() nounwind {
  %1 = alloca [64 x i8]
  %2 = alloca [64 x i8]
  call void @llvm.lifetime.start.p0(ptr %1)
  call void @use(ptr %1)
  call void @llvm.lifetime.end.p0(ptr %1)
  call void @llvm.lifetime.start.p0(ptr %2)
  call void @use(ptr %2)
  call void @llvm.lifetime.end.p0(ptr %2)
  ret void
}";
    folder.write("module.ll", &module(odd));
    let answer = folder.mirfuzz(&["check", "module.ll"]).expect(0).stdout;
    for line in ["debug: passed", "value-flow: passed"] {
        assert!(answer.contains(line), "{answer}");
    }
}

/// Twelve functions of a thousand instructions, and `odd`.
fn large_module(odd: &str) -> String {
    let function = |number: u32| {
        let step = |at: u32| format!("  %v{} = mul i32 %v{at}, %x\n", at + 1);
        format!(
            "define internal i32 @f{number}(i32 %v0, i32 %x) nounwind {{\n{}  \
             %z = mul i32 %v1000, {}\n  %r = call i32 @f{}(i32 %z, i32 %x)\n  ret i32 %r\n}}\n",
            String::from_iter((0..1000).map(step)),
            1101 + 2 * number,
            (number + 5) % 12
        )
    };
    let functions = String::from_iter((0..12).map(function));
    format!("; RUN: llc -mtriple=x86_64-linux-gnu -o - %s\n{functions}{odd}\n")
}

#[test]
fn a_large_module_is_checked_in_parts_and_a_difference_in_the_last_is_named() {
    let folder = Folder::new();
    folder.write("module.ll", &large_module(""));
    let script = r#"input=$(cat); printf '%s\n' "$input" | grep -c '^ *define' >>counts
case "$*" in
*-start-before*) printf '%s\n' "$input" | "$LLC" "$@" | sed 's/, 1123,/, 1124,/' ;;
*) printf '%s\n' "$input" | "$LLC" "$@" ;;
esac"#;
    folder.faulty_llc("llc", script);
    let check = [
        "check",
        "module.ll",
        "--oracle",
        "split,native",
        "--llc",
        "./llc",
    ];
    let answer = folder.mirfuzz(&check).expect(1).stdout;
    assert!(
        answer.contains("In the function @f11:") && answer.contains("native: passed"),
        "{answer}"
    );
    let counts = std::fs::read_to_string(folder.path("counts")).unwrap();
    assert!(counts.lines().all(|count| count != "12"), "{counts}");
}

#[test]
fn a_slow_verifier_is_no_hang_but_an_endless_one_is() {
    let folder = Folder::new();
    let odd = "define i32 @odd(i32 %a) {\n  ret i32 %a\n}";
    folder.write(
        "odd.ll",
        &format!("; RUN: llc -mtriple=x86_64 -o - %s\n{odd}\n"),
    );
    let check = |seconds_needed: u32| {
        let script = format!(
            r#"input=$(cat)
case "$input" in *@odd*) if [ "$(ulimit -t)" -lt {seconds_needed} ]; then
    printf "1.\tRunning pass 'Verify generated machine code' on function '@odd'\n" >&2; kill -XCPU $$
fi ;; esac
printf '%s\n' "$input" | "$LLC" "$@""#
        );
        folder.faulty_llc("llc", &script);
        folder.mirfuzz(&["check", "odd.ll", "--oracle", "verifier", "--llc", "./llc"])
    };
    let slow = check(30).expect(0).stdout;
    assert!(slow.contains("verifier: passed"), "{slow}");
    let endless = check(u32::MAX).expect(1).stdout;
    assert!(endless.contains("does not finish"), "{endless}");
}

#[test]
fn a_hang_is_waited_for_once() {
    let folder = Folder::new();
    let script = r#"input=$(cat)
case "$input" in *@odd*) echo >>waits
    printf "1.\tRunning pass 'Slow' on function '@odd'\n" >&2; kill -XCPU $$ ;;
esac
printf '%s\n' "$input" | "$LLC" "$@""#;
    folder.faulty_llc("llc", script);
    let odd = "define i32 @odd(i32 %a) {\n  ret i32 %a\n}";
    folder.write("module.ll", &module(odd));
    folder.write(
        "alone.ll",
        &format!("; RUN: llc -mtriple=x86_64 -o - %s\n{odd}\n"),
    );
    for (file, rest) in [
        ("alone.ll", "debug: skipped"),
        ("module.ll", "debug: passed"),
    ] {
        folder.write("waits", "");
        let answer = folder
            .mirfuzz(&["check", file, "--llc", "./llc"])
            .expect(1)
            .stdout;
        assert!(
            answer.contains("verifier: FAILED: Slow") && answer.contains(rest),
            "{answer}"
        );
        let waits = std::fs::read_to_string(folder.path("waits")).unwrap().len();
        assert!(waits <= 2, "{file}: {waits}");
    }
}
