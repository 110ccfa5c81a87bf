//! `check` on what people write in LLVM's tests, and no generator does.

use crate::support::Folder;

/// What `check` says of `text` under `oracles`, which must not fail.
fn checked(run: &str, text: &str, oracles: &str) -> String {
    let folder = Folder::new();
    folder.write("test.mir", &format!("# RUN: llc {run} -o - %s\n{text}"));
    let check = ["check", "test.mir", "--oracle", oracles];
    folder.mirfuzz(&check).expect(0).stdout
}

fn function(name: &str, keys: &str, body: &str) -> String {
    format!("---\nname: {name}\ntracksRegLiveness: true\n{keys}body: |\n  bb.0:\n{body}...\n")
}

const SUM: &str = "    liveins: $edi
    %0:gr32 = COPY $edi
    %1:gr32 = ADD32rr %0, %0, implicit-def dead $eflags
    $eax = COPY %1
    RET 0, $eax
";

#[test]
fn debug_information_is_added_whatever_the_name_and_the_tables() {
    let call = "    CALL64pcrel32 @g, csr_64, implicit $rsp, implicit $ssp\n    RET 0\n";
    let called = "calledGlobals:\n  - { bb: 0, offset: 0, callee: g, flags: 0 }\n";
    for text in [
        function("1-odd+name", "", SUM),
        format!(
            "--- |\n  define void @f () {{ ret void }}\n...\n{}",
            function("f", "", SUM)
        ),
        format!(
            "--- |\n  declare void @g()\n  define void @f() {{ ret void }}\n...\n{}",
            function("f", called, call)
        ),
    ] {
        let answer = checked("-mtriple=x86_64 -run-pass=machine-cse", &text, "debug");
        assert!(answer.contains("debug: passed"), "{answer}");
    }
}

#[test]
fn a_command_may_start_at_an_analysis() {
    let run = "-mtriple=x86_64 -start-before=livevars -stop-after=register-coalescer";
    let answer = checked(run, &function("f", "", SUM), "value-flow");
    assert!(
        answer.contains("value-flow: passed") && !answer.contains("machine-cse"),
        "{answer}"
    );
}

#[test]
fn a_pass_is_found_under_the_name_of_its_back_end() {
    let run = "-mtriple=x86_64 -run-pass=fastpretileconfig";
    let answer = checked(run, &function("f", "", SUM), "verifier");
    assert!(answer.contains("verifier: passed"), "{answer}");
}

#[test]
fn a_file_of_mir_may_hold_ir_alone() {
    let text = "--- |\n  define i32 @f(i32 %x) {\n    ret i32 %x\n  }\n...\n";
    let answer = checked("-mtriple=aarch64 -run-pass=irtranslator", text, "verifier");
    assert!(answer.contains("verifier: passed"), "{answer}");
}

#[test]
fn a_test_need_not_be_fit_for_the_passes_after_its_stop() {
    let copy = "    liveins: $eflags\n    $eax = COPY $eflags\n    RET 0, $eax\n";
    let (start, text) = (
        "-mtriple=x86_64 -start-before=greedy",
        function("f", "", copy),
    );
    let run = format!("{start} -stop-after=virtregrewriter");
    let answer = checked(&run, &text, "verifier,split");
    assert!(answer.contains("split: skipped: llc fails"), "{answer}");

    let folder = Folder::new();
    folder.write("test.mir", &format!("# RUN: llc {start} -o - %s\n{text}"));
    let check = ["check", "test.mir", "--oracle", "split"];
    let answer = folder.mirfuzz(&check).expect(1).stdout;
    assert!(answer.contains("verifier: FAILED"), "{answer}");
}

#[test]
fn the_assembler_gets_the_cpu_that_a_triple_implies() {
    let body = "    liveins: $r0
    $r0 = t2SDIV $r0, $r0, 14, $noreg
    tBX_RET 14, $noreg, implicit $r0
";
    let run = "-mtriple=thumbv7s-apple-ios -start-before=livedebugvalues";
    let answer = checked(run, &function("f", "", body), "emission");
    assert!(answer.contains("emission: passed"), "{answer}");
}
