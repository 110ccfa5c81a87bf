//! `execution` on machine functions, with faults that a wrapper around `llc` plants in a pass.

use std::path::Path;

use crate::support::{Folder, LLC, Ran};

/// An llc that makes this edit whenever it prints what `pass` has made.
fn plant(folder: &Folder, pass: &str, edit: &str) {
    plant_in(folder, &format!("*-run-pass=*{pass}*"), edit);
}

fn plant_in(folder: &Folder, commands: &str, edit: &str) {
    let script = format!(
        r#"case "$*" in {commands}) ;; *) exec "$LLC" "$@" ;; esac
out=- previous=
for word; do shift; if [ "$previous" = -o ]; then out=$word; word=-; fi; previous=$word; set -- "$@" "$word"; done
text=$("$LLC" "$@") || exit
text=$(printf '%s\n' "$text" | sed '{edit}')
if [ "$out" = - ]; then printf '%s\n' "$text"; else printf '%s\n' "$text" > "$out"; fi"#
    );
    // Every `./llc` is the same script, so the tests share what is learned of it.
    folder.write("llc.patch", &script);
    folder.faulty_llc("llc", ". \"$0.patch\"");
}

fn check(folder: &Folder, llc: &str) -> Ran {
    folder.mirfuzz(&["check", "f.mir", "--oracle", "execution", "--llc", llc])
}

fn file(triple: &str, passes: &str, body: &str) -> String {
    let body = String::from_iter(body.lines().map(|line| format!("    {}\n", line.trim())));
    format!(
        "# RUN: llc -mtriple={triple} -run-pass={passes} -o - %s\n--- |\n  declare void @callee()\n  \
         define void @f() nounwind {{ ret void }}\n...\n---\nname: f\ntracksRegLiveness: true\n\
         frameInfo:\n  adjustsStack: true\nbody: |\n  bb.0:\n{body}...\n"
    )
}

const X86: &str = "liveins: $rdi, $esi
    %0:gr64 = COPY $rdi
    %1:gr32 = COPY $esi
    %2:gr32 = MOV32rm %0, 1, $noreg, 4, $noreg :: (load (s32))
    %3:gr32 = SAR32ri %2, 3, implicit-def dead $eflags
    MOV32mr %0, 1, $noreg, 16, $noreg, %3 :: (store (s32))
    %4:gr32 = ADD32ri %1, 77, implicit-def dead $eflags
    ADJCALLSTACKDOWN64 0, 0, 0, implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp
    $edi = COPY %4
    CALL64pcrel32 @callee, csr_64, implicit $rsp, implicit $ssp, implicit $edi, implicit-def $rsp, implicit-def $ssp
    ADJCALLSTACKUP64 0, 0, implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp
    %5:gr32 = XOR32rr %1, %3, implicit-def dead $eflags
    $eax = COPY %5
    RET 0, $eax";

const AARCH64: &str = "liveins: $x0, $x1, $d0
    $x2 = LDRXui $x0, 0 :: (load (s64))
    $x3 = LDRXui $x0, 1 :: (load (s64))
    STRDui $d0, $x1, 5 :: (store (s64))
    $x0 = SUBXrs $x2, $x3, 0
    RET undef $lr, implicit $x0";

const RISCV: &str = "liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = ADD %0, %1
    %3:gpr = ADDIW %2, 0
    $x10 = COPY %3
    PseudoRET implicit $x10";

const I686: &str = "liveins: $ecx, $edx
    %0:gr32 = COPY $ecx
    %1:gr32 = COPY $edx
    %2:gr32 = SUB32rr %0, %1, implicit-def dead $eflags
    $eax = COPY %2
    RET 0, $eax";

const ARM: &str = "liveins: $r0, $r1
    %0:gpr = COPY $r0
    %1:gpr = COPY $r1
    %2:gpr = SUBrr %0, %1, 14, $noreg, $noreg
    $r0 = COPY %2
    BX_RET 14, $noreg, implicit $r0";

const THUMB: &str = "liveins: $r0, $r1
    %0:rgpr = COPY $r0
    %1:rgpr = COPY $r1
    %2:rgpr = t2SUBrr %0, %1, 14, $noreg, $noreg
    $r0 = COPY %2
    tBX_RET 14, $noreg, implicit $r0";

const POWERPC: &str = "liveins: $x3, $x4
    %0:g8rc = COPY $x3
    %1:g8rc = COPY $x4
    %2:g8rc = SUBF8 %0, %1
    $x3 = COPY %2
    BLR8 implicit $lr8, implicit $rm, implicit $x3";

#[test]
fn each_machine_shows_a_wrong_result() {
    let riscv32 = RISCV.replace("ADDIW", "ADDI");
    for (triple, body, edit) in [
        ("i686-linux-gnu", I686, "s/SUB32rr/ADD32rr/"),
        ("armv7a-linux-gnueabihf", ARM, "s/SUBrr/ADDrr/"),
        ("thumbv7a-linux-gnueabihf", THUMB, "s/t2SUBrr/t2ADDrr/"),
        ("riscv32", &riscv32, "s/= ADD /= SUB /"),
        ("powerpc64le-linux-gnu", POWERPC, "s/SUBF8/ADD8/"),
        ("x86_64-pc-windows-msvc", I686, "s/SUB32rr/ADD32rr/"),
    ] {
        let folder = Folder::new();
        folder.write("f.mir", &file(triple, "machine-cse", body));
        let good = check(&folder, LLC.to_str().unwrap()).expect(0).stdout;
        assert!(good.contains("execution: passed"), "{triple}: {good}");
        plant(&folder, "machine-cse", edit);
        let bad = check(&folder, "./llc").expect(1).stdout;
        assert!(bad.contains("The returned $"), "{triple}: {bad}");
    }
}

#[test]
fn a_pass_may_change_which_of_two_nans_is_passed_on() {
    let body = |bits: u32, sum: &str| {
        format!(
            "liveins: $edi
            %0:gr32 = COPY $edi
            %1:gr32 = AND32ri %0, 255, implicit-def dead $eflags
            %2:gr32 = OR32ri %1, {bits}, implicit-def dead $eflags
            %3:gr32 = MOV32ri {}
            %4:fr32 = MOVDI2SSrr %2
            %5:fr32 = MOVDI2SSrr %3
            {sum}
            %7:gr32 = MOVSS2DIrr %6
            %8:gr32 = AND32ri %7, 65535, implicit-def dead $eflags
            $eax = COPY %8
            RET 0, $eax",
            bits | 0x1000
        )
    };
    let (nan, one) = (0x7fc0_0000, 0x3f80_0000);
    let in_ssa = "%6:fr32 = nofpexcept ADDSSrr %4, %5, implicit $mxcsr";
    let tied = "%6:fr32 = COPY %4\n%6:fr32 = nofpexcept ADDSSrr %6, %5, implicit $mxcsr";
    let swap = "s/MOVDI2SSrr %2/MOVDI2SSrr %3/; t; s/MOVDI2SSrr %3/MOVDI2SSrr %2/";
    for sum in [in_ssa, tied] {
        let checked = |bits: u32, edit: &str| {
            let folder = Folder::new();
            let text = file("x86_64-linux-gnu", "dead-mi-elimination", &body(bits, sum));
            folder.write("f.mir", &text);
            plant(&folder, "dead-mi-elimination", edit);
            check(&folder, "./llc")
        };
        let excused = checked(nan, swap);
        assert!(excused.stdout.contains("two NaNs"), "{}", excused.stdout);
        checked(one, swap).expect(0);
        let bad = checked(one, "s/ADDSSrr/MULSSrr/").expect(1).stdout;
        assert!(bad.contains("The returned $"), "{bad}");
    }
}

/// Their code takes several pages, of which the last is not full.
#[test]
fn each_function_of_a_large_file_is_run() {
    let folder = Folder::new();
    let one = file("riscv64", "machine-cse", RISCV);
    let (head, function) = one.split_once("---\nname: f").unwrap();
    let run_line = head.lines().next().unwrap();
    let functions = (0..700).map(|number| format!("---\nname: f{number}{function}"));
    folder.write(
        "f.mir",
        &format!("{run_line}\n{}", String::from_iter(functions)),
    );
    let answer = check(&folder, LLC.to_str().unwrap()).expect(0).stdout;
    assert_eq!(answer, "execution: passed\n");
}

/// The pass makes one `STRD` of the two stores, which needs the alignment that they promise.
#[test]
fn an_input_need_not_be_as_aligned_as_an_access_promises() {
    let body = "liveins: $r0
        %0:rgpr = COPY $r0
        %1:rgpr = t2ADDri %0, 1, 14, $noreg, $noreg
        %2:rgpr = t2LDRi12 %1, 0, 14, $noreg
        t2STRi12 %2, %1, 0, 14, $noreg :: (store (s32), align 8)
        t2STRi12 %0, %1, 4, 14, $noreg :: (store (s32))
        tBX_RET 14, $noreg";
    let (folder, pass) = (Folder::new(), "arm-prera-ldst-opt");
    folder.write("f.mir", &file("thumbv7a-linux-gnueabihf", pass, body));
    check(&folder, LLC.to_str().unwrap()).expect(0);
    plant(&folder, pass, "s/ADDri %0, 1,/ADDri %0, 0,/");
    let bad = check(&folder, "./llc").expect(1).stdout;
    assert!(bad.contains("The word at 0x"), "{bad}");
}

#[test]
fn a_scratch_register_is_no_result() {
    let folder = Folder::new();
    let exchange = |outputs: &str| {
        let code = format!("{outputs} = PseudoCmpXchg64 %0, %1, %1, 7");
        let body = RISCV.replace("%2:gpr = ADD %0, %1", &code);
        folder.write("f.mir", &file("riscv64 -mattr=+a", "machine-cse", &body));
        check(&folder, LLC.to_str().unwrap()).expect(0).stdout
    };
    let result = exchange("early-clobber %2:gpr, early-clobber %9:gpr");
    assert!(result.contains("execution: passed"), "{result}");
    let scratch = exchange("early-clobber %9:gpr, early-clobber %2:gpr");
    assert!(scratch.contains("it reads a scratch register"), "{scratch}");
}

#[test]
fn a_fault_is_seen_in_results_stores_arguments_and_registers() {
    let x86 = ("x86_64", "peephole-opt", X86);
    let aarch64 = ("aarch64", "aarch64-ldst-opt", AARCH64);
    let riscv = ("riscv64", "riscv-opt-w-instrs", RISCV);
    let faults = [
        (x86, "s/= XOR32rr/= OR32rr/", "The returned $rax should be"),
        (x86, "s/$noreg, 16,/$noreg, 20,/", "The word at 0x"),
        (x86, "s/, 77,/, 78,/", "$rdi at call 1 should be"),
        (
            x86,
            "/CALL64/d",
            "It should call [\"callee\"], and calls []",
        ),
        (
            aarch64,
            "s/$x2, $x3 = LDPXi/$x3, $x2 = LDPXi/",
            "The returned $x0 should be",
        ),
        (
            aarch64,
            "s/STRDui $d0, $x1, 5 .*/STRSui $s0, $x1, 10/",
            "The word at 0x",
        ),
        (
            aarch64,
            "s/RET undef $lr/$sp = SUBXri $sp, 16, 0\\n    &/",
            "the stack pointer",
        ),
        (
            riscv,
            "s/ADDW/ADD/; s/ADDIW/ADDI/",
            "The returned $x10 should be",
        ),
    ];
    for ((triple, pass, body), edit, account) in faults {
        let folder = Folder::new();
        folder.write("f.mir", &file(triple, pass, body));
        let good = check(&folder, LLC.to_str().unwrap()).expect(0).stdout;
        assert!(good.contains("execution: passed"), "{good}");
        plant(&folder, pass, edit);
        let bad = check(&folder, "./llc").expect(1).stdout;
        assert!(
            bad.contains("FAILED") && bad.contains(account),
            "{edit}: {bad}"
        );
    }
}

#[test]
fn what_the_function_leaves_open_may_change() {
    let folder = Folder::new();
    // The function returns the stack pointer, which may be anywhere.
    let body = RISCV.replace("%3:gpr = ADDIW %2, 0", "%3:gpr = COPY $x2");
    folder.write("f.mir", &file("riscv64", "machine-cse", &body));
    plant(&folder, "machine-cse", "s/COPY $x2/ADDI $x2, 16/");
    let open = check(&folder, "./llc").expect(0).stdout;
    assert!(open.contains("execution: passed"), "{open}");

    let body = RISCV.replace("ADD %0, %1", "ADD %0, undef %1");
    folder.write("f.mir", &file("riscv64", "machine-cse", &body));
    // An undefined read becomes a further input, so a fault beside it still shows.
    let undefined = check(&folder, "./llc").expect(0).stdout;
    assert!(undefined.contains("execution: passed"), "{undefined}");
    plant(
        &folder,
        "machine-cse",
        "s/ADDIW \\(%[0-9]*\\), 0/ADDIW \\1, 1/",
    );
    check(&folder, "./llc").expect(1);
}

#[test]
fn an_output_that_inline_assembly_may_leave_unset_is_not_compared() {
    let folder = Folder::new();
    let body = AARCH64.replace(
        "$x2 = LDRXui $x0, 0 :: (load (s64))",
        "INLINEASM &\"\", 1, 10, implicit-def $x2",
    );
    folder.write("f.mir", &file("aarch64", "machine-cp", &body));
    let answer = check(&folder, LLC.to_str().unwrap()).stdout;
    assert!(
        answer.contains("skipped: its inline assembly has an output"),
        "{answer}"
    );
}

#[test]
fn the_pass_at_fault_is_blamed_and_the_reduced_file_fails_with_it_alone() {
    let folder = Folder::new();
    folder.write(
        "f.mir",
        &file(
            "x86_64",
            "machine-cse,peephole-opt,dead-mi-elimination",
            X86,
        ),
    );
    plant(&folder, "peephole-opt", "s/= SAR32ri/= SHR32ri/");
    let blamed = check(&folder, "./llc").expect(1).stdout;
    assert!(
        blamed.contains("FAILED: Peephole Optimizations"),
        "{blamed}"
    );

    folder
        .mirfuzz(&[
            "reduce",
            "f.mir",
            "--oracle",
            "execution",
            "--llc",
            "./llc",
            "-o",
            "small.mir",
        ])
        .expect(0);
    let small = std::fs::read_to_string(folder.path("small.mir")).unwrap();
    assert!(
        small.contains("SAR32ri") && !small.contains("ADD32ri"),
        "{small}"
    );
    assert_ne!(
        folder.run_lines(&small, &folder.path("llc")).status,
        0,
        "{small}"
    );
    folder.run_lines(&small, Path::new(&*LLC)).expect(0);
}

#[test]
fn a_campaign_on_a_pass_sees_its_wrong_code() {
    let folder = Folder::new();
    plant_in(&folder, "*-start-*-stop-after=*", "s/  S[DWH] /  SB /");
    let campaign = "fuzz --llc ./llc --target riscv64 --pass machine-cse --oracle execution --cases 100 --seed 1 --no-reduce --json";
    let summary = folder
        .mirfuzz(&Vec::from_iter(campaign.split(' ')))
        .expect(0)
        .json();
    let is_it = |finding: &serde_json::Value| {
        finding["title"] == "the machine function computes another result"
    };
    assert!(
        summary["findings"].as_array().unwrap().iter().any(is_it),
        "{summary}"
    );
}

#[test]
fn what_thumb_predicates_gets_its_it_block() {
    let folder = Folder::new();
    let body = "successors: %bb.1, %bb.2
        liveins: $r0, $r1
        t2CMPri $r0, 34, 14, $noreg, implicit-def $cpsr
        t2Bcc %bb.2, 1, $cpsr
        bb.1:
        liveins: $r1
        $r1 = t2MOVi 3, 14, $noreg, $noreg
        bb.2:
        liveins: $r1
        $r0 = t2ADDri $r1, 1, 14, $noreg, $noreg
        tBX_RET 14, $noreg, implicit $r0";
    let text = file("thumbv7a-linux-gnueabihf", "if-converter", body);
    folder.write("f.mir", &text.replace("    bb.", "  bb."));
    let answer = check(&folder, LLC.to_str().unwrap()).expect(0).stdout;
    assert_eq!(answer, "execution: passed\n");
    plant(&folder, "if-converter", "s/t2MOVi 3, 0/t2MOVi 3, 1/");
    check(&folder, "./llc").expect(1);
}

#[test]
fn the_report_of_a_symbolic_finding_has_the_values_of_a_run() {
    let folder = Folder::new();
    folder.write("f.mir", &file("riscv64", "machine-cse", RISCV));
    plant(&folder, "machine-cse", "s/= ADD %0, %1/= ADD %0, %0/");
    let store = |command: &[&str]| folder.mirfuzz(&[command, &["--llc", "./llc"]].concat());
    store(&[
        "reduce",
        "f.mir",
        "--oracle",
        "value-flow",
        "-o",
        "small.mir",
    ])
    .expect(0);
    store(&["import", "small.mir"]).expect(0);
    let listed = folder.mirfuzz(&["list", "--json"]).expect(0).json();
    assert_eq!(listed["findings"][0]["oracle"], "value-flow");
    let report = store(&["report", listed["findings"][0]["id"].as_str().unwrap()])
        .expect(0)
        .stdout;
    assert!(
        report.contains("Input:") && report.contains("Expected: 0x"),
        "{report}"
    );
    assert!(
        !report.contains("WRONG:") && !report.contains("sed "),
        "{report}"
    );
}

#[test]
fn what_mir_claims_or_loses_is_no_fault_of_a_pass() {
    let flags =
        "implicit-def $esp, implicit-def $eflags, implicit-def $ssp, implicit $esp, implicit $ssp";
    let pushing = format!(
        "ADJCALLSTACKDOWN32 12, 0, 0, {flags}
        %0:gr32 = COPY $esp
        MOV32mi %0, 1, $noreg, 4, $noreg, 7
        MOV32mi %0, 1, $noreg, 0, $noreg, 9
        CALLpcrel32 @callee, csr_32, implicit $esp, implicit $ssp, implicit-def $esp, implicit-def $ssp
        ADJCALLSTACKUP32 12, 0, {flags}
        RET 0"
    );
    let folder = Folder::new();
    folder.write("f.mir", &file("i686-linux-gnu", "x86-cf-opt", &pushing));
    check(&folder, LLC.to_str().unwrap()).expect(0);

    // The load is not of a constant, so it may not rise above the store.
    let claiming = "liveins: $x0, $x1
        %0:gpr64common = COPY $x0
        %1:gpr64 = COPY $x1
        STRXui %1, %0, 0 :: (store (s64))
        %2:gpr64 = LDRXui %0, 0 :: (load (s64) from constant-pool)
        $x0 = COPY %2
        RET_ReallyLR implicit $x0";
    folder.write("f.mir", &file("aarch64", "machine-scheduler", claiming));
    let answer = check(&folder, LLC.to_str().unwrap()).expect(0).stdout;
    assert_eq!(answer, "execution: passed\n");
}

#[test]
fn a_function_with_markers_of_lifetimes_is_not_finished_without_the_pass_that_removes_them() {
    let (folder, body) = (Folder::new(), "LIFETIME_START %stack.0\nRET 0");
    let text = file("x86_64-linux-gnu", "stack-coloring", body);
    let with_slot = text.replace("body:", "stack:\n  - { id: 0, size: 8 }\nbody:");
    folder.write("f.mir", &with_slot);
    let said = check(&folder, LLC.to_str().unwrap()).stdout;
    assert!(
        said.contains("only an optimising pass can finish"),
        "{said}"
    );
}

#[test]
fn a_pair_that_allocation_has_parted_is_not_finished_without_the_pass_that_splits_it() {
    let loading = |pair: &str| {
        format!(
            "liveins: $r0
            {pair} = LDRD $r0, $noreg, 0, 14, $noreg :: (load (s64))
            $r0 = SUBrr $r2, $r3, 14, $noreg, $noreg
            BX_RET 14, $noreg, implicit $r0"
        )
    };
    let (folder, arm) = (Folder::new(), "armv7a-linux-gnueabihf");
    folder.write("f.mir", &file(arm, "arm-ldst-opt", &loading("$r3, $r2")));
    let said = check(&folder, LLC.to_str().unwrap()).expect(0).stdout;
    assert!(
        said.contains("only an optimising pass can finish"),
        "{said}"
    );

    folder.write("f.mir", &file(arm, "arm-ldst-opt", &loading("$r2, $r3")));
    plant(&folder, "arm-ldst-opt", "s/= SUBrr/= ADDrr/");
    check(&folder, "./llc").expect(1);

    let pairing = "liveins: $r0
        %0:gpr = COPY $r0
        %1:gpr = LDRi12 %0, 0, 14, $noreg :: (load (s32), align 8)
        %2:gpr = LDRi12 %0, 4, 14, $noreg :: (load (s32))
        STRi12 %2, %0, 448, 14, $noreg
        %3:gpr = COPY %1
        STRi12 %3, %1, 480, 14, $noreg
        BX_RET 14, $noreg";
    let slice = "-start-after=finalize-isel -stop-after=stack-slot-coloring";
    folder.write(
        "f.mir",
        &file(arm, "", pairing).replace("-run-pass=", slice),
    );
    let said = check(&folder, LLC.to_str().unwrap()).expect(0).stdout;
    assert!(said.contains("cannot finish it"), "{said}");
}
