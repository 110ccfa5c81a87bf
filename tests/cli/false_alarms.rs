//! Good code that looks bad at first sight. Each has a bad twin, which must still fail: the same
//! input under an `llc` whose output is spoiled, or an input that is one edit away.

use crate::support::{Folder, Ran};

struct Case {
    oracle: &'static str,
    name: &'static str,
    text: String,
}

fn mir(oracle: &'static str, options: &str, keys: &str, body: &str) -> Case {
    let head = format!("# RUN: llc {options} %s\n---\nname: f\ntracksRegLiveness: true\n{keys}");
    let text = format!("{head}\nbody: |\n  bb.0:{body}\n...\n");
    let name = "case.mir";
    Case { oracle, name, text }
}

fn flow(options: &str, keys: &str, body: &str) -> Case {
    mir("value-flow", options, keys, body)
}

impl Case {
    fn check(&self, folder: &Folder, options: &[&str]) -> Ran {
        folder.write(self.name, &self.text);
        folder.mirfuzz(&[&["check", self.name, "--oracle", self.oracle], options].concat())
    }

    #[track_caller]
    fn says(&self, status: i32, words: &str) -> &Case {
        let ran = self.check(&Folder::new(), &[]).expect(status);
        let printed = ran.stdout + &ran.stderr;
        assert!(printed.contains(words), "{printed}");
        self
    }

    #[track_caller]
    fn passes(&self) -> &Case {
        self.says(0, &format!("{}: passed", self.oracle))
    }

    #[track_caller]
    fn with(&self, old: &str, new: &str) -> Case {
        assert!(self.text.contains(old), "{old}");
        let text = self.text.replace(old, new);
        Case { text, ..*self }
    }

    /// Under an `llc` that runs the shell commands `fault` if its options match the pattern `when`.
    #[track_caller]
    fn fails_under(&self, when: &str, fault: &str, words: &str) {
        let folder = Folder::new();
        let patch = format!("case \"$*\" in *-debug-pass*) ;; {when}) {fault}; exit ;; esac");
        folder.write("spoiled.patch", &patch);
        folder.faulty_llc("spoiled", ". \"$0.patch\"\nexec \"$LLC\" \"$@\"");
        let printed = self
            .check(&folder, &["--llc", "./spoiled"])
            .expect(1)
            .stdout;
        assert!(
            printed.contains("FAILED") && printed.contains(words),
            "{printed}"
        );
    }

    /// Once the `sed` script `edit` has changed what the passes of `value-flow` make.
    #[track_caller]
    fn fails_after(&self, edit: &str, words: &str) {
        let when = "*-run-pass=none*) ;; *-simplify-mir*";
        self.fails_under(when, &spoil(edit), words);
    }
}

fn spoil(edit: &str) -> String {
    format!("\"$LLC\" \"$@\" | sed '{edit}'")
}

/// Reports bad machine code as LLVM's verifier does.
fn reject(pass: &str, properties: &str, message: &str) -> String {
    format!(
        "printf '%s\\n' '# After {pass}' '# Machine code for function f: {properties}' \
         '*** Bad machine code: {message} ***' '- function:    f' \
         'LLVM ERROR: Found 1 machine code errors.' >&2; kill -ABRT $$"
    )
}

const WRONG: &str = "reads a wrong value";

#[test]
fn an_offset_may_be_folded_into_a_store_of_the_same_opcode() {
    let body = "
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = ADDI %1, 4
    SW %0, %2, 0 :: (store (s32))
    PseudoRET";
    let options = "-mtriple=riscv32 -start-before=machine-sink -stop-after=machine-sink";
    flow(options, "", body)
        .says(0, "value-flow: passed: machine-sink\n")
        .fails_after("s/SW %0, %1/SW %0, %0/", WRONG);
}

#[test]
fn a_copy_may_be_widened() {
    let body = "
    liveins: $w8
    $w0 = COPY $w8
    RET_ReallyLR implicit $w0";
    let options = "-mtriple=aarch64 -mcpu=apple-m1 -run-pass=postrapseudos";
    flow(options, "", body)
        .says(0, "value-flow: passed: postrapseudos\n")
        .fails_after("s/undef $x8, implicit $w8/undef $x9, implicit $w9/", WRONG);
}

#[test]
fn a_copy_between_spill_slots_is_not_followed_through_the_frame() {
    let slots =
        "stack: [{ id: 0, type: spill-slot, size: 8 }, { id: 1, type: spill-slot, size: 8 }]";
    let body = "
    liveins: $r2d
    STG $r2d, %stack.1, 0, $noreg :: (store (s64) into %stack.1)
    MVC %stack.0, 0, 8, %stack.1, 0 :: (load (s64) from %stack.1), (store (s64) into %stack.0)
    $r2d = LG %stack.0, 0, $noreg :: (load (s64) from %stack.0)
    Return implicit $r2d";
    let case = flow("-mtriple=s390x -run-pass=prologepilog", slots, body);
    case.says(0, "one spill slot is copied");
    case.with("MVC", "; MVC")
        .with("LG %stack.0", "LG %stack.1")
        .with("from %stack.0", "from %stack.1")
        .passes()
        .fails_after("s/LG $r15d, 16./LG $r15d, 152/", "a wrong address");
}

#[test]
fn a_tie_of_physical_registers_does_not_end_ssa() {
    let body = "
    liveins: $q0, $w1
    %0:fpr128 = COPY $q0
    %1:fpr128 = MULv4i32 %0, %0
    %2:fpr128 = SUBv4i32 %0, %1
    $w1 = MOVKWi $w1, 1, 0
    RET_ReallyLR implicit %2, implicit $w1";
    let options = "-mtriple=aarch64 -run-pass=machine-combiner";
    let case = mir("verifier", options, "", body);
    case.says(2, "takes its tied operands for rewritten");
    let unequal = reject(
        "Machine InstCombiner",
        "IsSSA",
        "Two-address instruction operands must be identical",
    );
    case.with("$w1 = MOVKWi", "; $w1 = MOVKWi").fails_under(
        "*=machine-combiner*",
        &unequal,
        "must be identical",
    );
}

#[test]
fn a_copy_may_write_the_bits_above_its_register() {
    let body = "
    liveins: $w2, $x20
    $w20 = COPY $w2
    STRXui $x20, $sp, 0
    RET_ReallyLR";
    let options = "-mtriple=aarch64 -mcpu=apple-m1 -run-pass=postrapseudos";
    flow(options, "", body)
        .says(0, "value-flow: passed: postrapseudos\n")
        .fails_after("s/undef $x2, implicit $w2/undef $x3, implicit $w3/", WRONG);
}

#[test]
fn a_part_may_be_killed_with_a_register_that_has_fewer_parts() {
    let body = "
    %0:qpr = VMOVv4i32 0, 14, $noreg
    BX_RET 14, $noreg, implicit %0.dsub_1";
    let options = "-mtriple=armv7a -mattr=+neon -run-pass=greedy,virtregrewriter";
    flow(options, "", body)
        .says(0, "value-flow: passed: greedy, virtregrewriter\n")
        .fails_after("s/implicit killed $q8/implicit killed $q9/", WRONG);
}

#[test]
fn avr_keeps_its_flags_around_a_far_reload() {
    let slots = "stack: [{ id: 0, size: 64 }, { id: 1, type: spill-slot, size: 1 }]";
    let body = "
    liveins: $r31
    CPIRdK $r31, 0, implicit-def $sreg
    $r24 = LDDRdPtrQ %stack.1, 0
    $r24 = ADCRdRr $r24, $r24, implicit-def $sreg, implicit $sreg
    RET implicit $r24";
    let options = "-mtriple=avr -mcpu=atmega328p -run-pass=prologepilog";
    flow(options, slots, body)
        .says(0, "value-flow: passed: prologepilog\n")
        .fails_after("s/$r24 = LDD/$r25 = LDD/", WRONG);
}

#[test]
fn code_may_move_across_a_branch_to_the_next_instruction() {
    let body = "
    liveins: $x4, $v5, $cr7
    renamable $r9 = LWARX $zero8, renamable $x4, implicit-def $x9
    renamable $vsl7 = LXV 0, renamable $x4
    renamable $v0 = XVADDDP renamable $vsl7, renamable $v5, implicit $rm
    CTRL_DEP 70, $cr7, 1
    ISYNC implicit-def dead $cr7
  bb.1:
    liveins: $v0
    BLR8 implicit $lr8, implicit $rm, implicit $v0";
    let options =
        "-mtriple=powerpc64le -mcpu=pwr10 -start-before=postmisched -stop-after=postmisched";
    flow(options, "", body)
        .says(0, "value-flow: passed: postmisched\n")
        .fails_after("s/$vsl7 = LXV/$vsl8 = LXV/", WRONG);
}

#[test]
fn a_reserved_register_that_is_marked_dead_may_be_lost() {
    let body = "
    %0:gr8 = MOV8rm %stack.0, 0
    %1:gr8 = SUB8rr %0, %0, implicit-def dead $sr
    JCC %bb.2, 5, implicit $sr
  bb.1:
  bb.2:
    RET";
    let options = "-mtriple=msp430 -start-before=machine-sink -stop-after=machine-sink";
    let stack = "stack: [{ id: 0, size: 2 }]";
    let case = flow(options, stack, body);
    case.says(0, "value-flow: passed: machine-sink\n");
    case.with("dead $sr", "$sr")
        .fails_after("s/^.*JCC/    CMP8rc %0, 1, implicit-def $sr\\n&/", WRONG);
}

#[test]
fn powerpc_may_save_a_register_before_it_makes_the_frame() {
    let options = "-mtriple=powerpc64le-unknown-linux-gnu -mcpu=pwr10 -run-pass=prologepilog";
    let body = "
    liveins: $f0
    renamable $f31 = XSCVUXDSP renamable $f0
    BLR8 implicit $lr8, implicit $rm";
    let frame = "frameInfo: { adjustsStack: true }";
    flow(options, frame, body)
        .says(0, "value-flow: passed: prologepilog\n")
        .fails_after("s/LFD -8/LFD -16/", "a wrong address");
}

#[test]
fn a_narrow_load_need_not_keep_the_rest_of_its_address() {
    let body = "
    liveins: $rdi
    renamable $rax = COPY $rdi
    renamable $ax = MOV16rm renamable $rax, 1, $noreg, 0, $noreg, implicit-def $rax
    RET 0, $eax";
    let options = "-mtriple=x86_64 -run-pass=machine-cp";
    flow(options, "", body)
        .says(0, "value-flow: passed: machine-cp\n")
        .fails_after("s/MOV16rm $rdi/MOV16rm $rsi/", WRONG);
}

#[test]
fn a_double_may_be_built_in_halves_just_before_it_is_read() {
    let body = "
    renamable $d1 = BuildPairF64 $zero, $zero
    renamable $v1 = ExtractElementF64 renamable $d1, 0
  bb.1:
    RetRA";
    let options = "-mtriple=mips -mcpu=mips32r3 -run-pass=postrapseudos";
    let case = flow(options, "", body);
    case.says(0, "value-flow: passed: postrapseudos\n");
    case.with(
        "renamable $d1 = Build",
        "$v0 = ADDiu $zero, 1\n    $d1 = Build",
    )
    .with("bb.1:\n    RetRA", "RetRA implicit $v0")
    .fails_after("s/$v1 = MFC1/$v0 = MFC1/", WRONG);
}

#[test]
fn an_accumulator_may_be_spilled_in_halves() {
    let body = "
    liveins: $ac0, $a0
    STORE_ACC64 $ac0, %stack.0, 0 :: (store (s64) into %stack.0)
    $ac0 = LOAD_ACC64 %stack.0, 0 :: (load (s64) from %stack.0)
    $v0 = PseudoMFHI $ac0
    RetRA implicit $v0";
    let slot = "stack: [{ id: 0, type: spill-slot, size: 8, alignment: 8 }]";
    let case = flow("-mtriple=mips -run-pass=prologepilog", slot, body);
    case.says(0, "an accumulator is moved in halves");
    case.with("STORE_ACC64 $ac0", "SW $a0")
        .with("$ac0 = LOAD_ACC64", "$v1 = LW")
        .with("(s64)", "(s32)")
        .with("implicit $v0", "implicit $v0, implicit $v1")
        .passes()
        .fails_after("s/SW $a0/SW $zero/", WRONG);
}

#[test]
fn a_cast_between_two_spill_slots_may_vanish() {
    let body = "
    liveins: $xmm1
    %0:fr64 = COPY $xmm1
    CALL64pcrel32 &g, csr_noregs, implicit $rsp, implicit $ssp
    %1:gr64 = MOVSDto64rr %0
    CALL64r %1, csr_noregs, implicit $rsp, implicit $ssp
    RET 0, implicit %1.sub_32bit";
    let options =
        "-mtriple=x86_64 -start-before=register-coalescer -stop-after=stack-slot-coloring";
    flow(options, "", body)
        .passes()
        .fails_after("/MOVSDmr/s/$xmm1/$xmm2/", WRONG);
}

#[test]
fn tails_may_be_merged_in_another_order_after_resuming() {
    let body = "
    liveins: $x10, $x11, $x12
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = COPY $x12
    BLTU %0, %0, %bb.3
  bb.1:
    BNE %0, $x0, %bb.2
    PseudoBR %bb.8
  bb.2:
    successors: %bb.4, %bb.3, %bb.6, %bb.7
    %3:gprjalrnonx7 = ADD %0, %1
    PseudoBRIND %3, 0
  bb.3:
    %4:gpr = PHI %1, %bb.0, %0, %bb.2
  bb.4:
    %5:gpr = PHI %1, %bb.2, %4, %bb.3
    BEQ %5, $x0, %bb.5
    PseudoBR %bb.6
  bb.5:
  bb.6:
  bb.7:
    FENCE 3, 3
  bb.8:
    %6:gpr = PHI %0, %bb.1, %2, %bb.7
    %7:gpr = PHI %2, %bb.1, %0, %bb.7
    FENCE 3, 3, implicit %6
    FENCE 3, 3, implicit %7
    PseudoRET";
    let options = "-mtriple=riscv64 -mcpu=sifive-p670 -start-after=finalize-isel -stop-after=removeredundantdebugvalues";
    let case = mir("split", options, "", body);
    case.says(0, "skipped: the pass follows an order");
    let other_fence = "sed 's/FENCE 3, 3/FENCE 1, 1/' | \"$LLC\" \"$@\"";
    case.fails_under(
        "*-start-after=removeredundant*",
        other_fence,
        "the code differs",
    );
}

#[test]
fn a_dead_part_of_a_tuple_may_be_spilled_with_the_rest() {
    let body = "
    liveins: $x8, $q27, $q29
    dead renamable $q1 = COPY renamable $q27
    renamable $q0 = COPY renamable $q29
    ST1Twov2d renamable $q0_q1, $x8
    RET_ReallyLR";
    let options = "-mtriple=aarch64 -run-pass=postrapseudos";
    flow(options, "", body)
        .says(0, "value-flow: passed: postrapseudos\n")
        .fails_after("s/$q29, $q29/$q27, $q27/", WRONG);
}

#[test]
fn an_absolute_address_does_not_read_the_flags_of_msp430() {
    let body = "
    liveins: $r15
    %0:gr16 = COPY $r15
    %1:gr16 = SUB16rr %0, %0, implicit-def dead $sr
    CMP16rc %0, 0, implicit-def $sr
    JCC %bb.2, 5, implicit $sr
  bb.1:
    MOV16mr $sr, 512, %1
  bb.2:
    RET";
    let options = "-mtriple=msp430 -start-before=machine-sink -stop-after=machine-sink";
    flow(options, "", body)
        .says(0, "value-flow: passed: machine-sink\n")
        .fails_after("s/512, %1/512, %0/", WRONG);
}

#[test]
fn a_pass_may_add_the_first_phi() {
    let body = "
    liveins: $esi
    %0:gr32 = COPY $esi
    %1:gr32 = SUB32rr %0, %0, implicit-def $eflags
    JCC_1 %bb.2, 13, implicit $eflags
  bb.1:
  bb.2:
    $eax = COPY %0
    RET 0, $eax";
    let options = "-mtriple=x86_64 -x86-speculative-load-hardening -run-pass=x86-slh";
    let case = mir("verifier", options, "", body);
    case.says(2, "past its PHIs");
    let late = reject(
        "X86 speculative load hardening",
        "NoPHIs",
        "Found PHI instruction with NoPHIs property set",
    );
    case.fails_under("*=x86-slh*", &late, "Found PHI");
}

#[test]
fn no_variable_is_described_by_a_copy_of_the_flags() {
    let body = "
    %0:gr32 = MOV32ri 1
    %1:gr32 = SUB32rr %0, %0, implicit-def $eflags
    %2:gr32 = COPY $eflags
    $eflags = COPY %2
    %3:gr32 = CMOV32rr %1, %0, 0, implicit $eflags
    RET 0, implicit %3";
    let options = "-mtriple=i686 -run-pass=x86-flags-copy-lowering";
    let swayed = spoil("/DBG_VALUE/,$s/CMOV32rr/CMOVNP32rr/");
    mir("debug", options, "", body).passes().fails_under(
        "*=x86-flags*",
        &swayed,
        "changes the code",
    );
}

#[test]
fn the_new_pass_manager_is_given_the_usage_of_registers() {
    let options = "-mtriple=x86_64 -run-pass=reg-usage-propagation";
    let keys = "frameInfo: { hasCalls: true }";
    let body = "
    CALL64pcrel32 @f, csr_64, implicit $rsp, implicit $ssp
    RET 0";
    mir("pass-manager", options, keys, body)
        .passes()
        .fails_under("*-passes=*", &spoil("s/RET 0/RET 8/"), "different code");
}

#[test]
fn a_hint_is_inverted_with_its_branch() {
    let body = "
    liveins: $x8, $r7
  bb.1:
    liveins: $r7, $x8
    STWCX renamable $r7, $zero8, renamable $x8, implicit-def $cr0
    BCC 79, $cr0, %bb.2
    B %bb.1
  bb.2:
    BLR8 implicit $lr8, implicit $rm";
    let options = "-mtriple=powerpc64le -start-before=branch-folder -stop-after=branch-folder";
    flow(options, "", body)
        .says(0, "value-flow: passed: branch-folder\n")
        .fails_after("s/BCC 70/BCC 6/", "another condition");
}

#[test]
fn only_the_legacy_manager_is_told_to_fold_what_it_sinks() {
    let body = "
    liveins: $w0
    %0:gpr32sp = COPY $w0
    %1:gpr32sp = ADDWri %0, 592, 0
    $w0 = COPY %1
    RET_ReallyLR implicit $w0";
    let options = "-mtriple=aarch64 -run-pass=machine-sink";
    let case = mir("pass-manager", options, "", body);
    case.says(0, "pass-manager: skipped");
    case.with("machine-sink", "machine-cse")
        .passes()
        .fails_under("*-passes=*", &spoil("s/592/593/"), "different code");
}

#[test]
fn a_killed_part_of_a_register_may_be_lost() {
    let body = "
    liveins: $s0, $r0
    renamable $q1 = MVE_VLDRWU32 $r0, 0, 0, $noreg, $noreg
    renamable $q3 = COPY killed renamable $q1
    renamable $s4 = COPY renamable $s0
    renamable $s5 = COPY renamable $s0
    renamable $s7 = COPY renamable $s0
    tBX_RET 14, $noreg, implicit $q1, implicit $q3";
    let options = "-mtriple=thumbv8.1m.main -mcpu=cortex-m55 -run-pass=machine-cp";
    flow(options, "", body)
        .says(0, "value-flow: passed: machine-cp\n")
        .fails_after("/$s5 = COPY/d", "an instruction reads a");
}

#[test]
fn a_part_may_be_killed_with_a_tuple_of_both_kinds_of_registers() {
    let body = "
    liveins: $q0, $q1, $q2, $q3, $q4
    undef %0.qsub_3:qqqqpr = VMOVv4i32 1, 14, $noreg
    INLINEASM &\"\", 1, implicit-def dead $q9, implicit-def dead $q10, implicit-def dead $q11, implicit-def dead $q12, implicit-def dead $q13, implicit-def dead $q14, implicit-def dead $q15
    BX_RET 14, $noreg, implicit %0.qsub_3, implicit $q0, implicit $q1, implicit $q2, implicit $q3, implicit $q4";
    let options = "-mtriple=armv7a -mattr=+neon -run-pass=greedy,virtregrewriter";
    flow(options, "", body)
        .says(0, "value-flow: passed: greedy, virtregrewriter\n")
        .fails_after("s/$q8 = VMOV/$q9 = VMOV/", "an instruction reads a");
}

#[test]
fn a_frame_pointer_is_reserved_only_in_some_functions() {
    let renamed = "
    liveins: $fp, $lr
    renamable $x0 = MADDXrrr renamable $fp, renamable $fp, renamable $fp
    RET $lr";
    let (options, frame) = (
        "-mtriple=aarch64 -run-pass=none",
        "frameInfo: { maxCallFrameSize: 0 }",
    );
    let case = mir("native", options, frame, renamed);
    case.passes();
    // This llc accepts anything.
    case.with("renamable $fp", "renamable $xzr").fails_under(
        "*-run-pass=none*",
        "cat",
        "isRenamable set on reserved register",
    );
}

#[test]
fn amdgpu_may_keep_its_condition_in_an_address() {
    let keys = "stack: [{ id: 0, size: 5008, alignment: 4 }, { id: 1, size: 400, alignment: 4 }]
machineFunctionInfo: { frameOffsetReg: '$sgpr33', stackPtrOffsetReg: '$sgpr32' }";
    let body = "
    liveins: $sgpr0, $vgpr3, $vgpr10
    S_CMP_LG_U32 $sgpr0, 0, implicit-def $scc
    SCRATCH_STORE_DWORD_SVS $vgpr10, $vgpr3, %stack.1, 360, 0, implicit $exec, implicit $flat_scr
    $sgpr0 = S_CSELECT_B32 1, 2, implicit $scc
    SI_RETURN implicit $sgpr0";
    let options = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -run-pass=prologepilog";
    let case = flow(options, keys, body);
    case.says(0, "kept in a bit of an address");
    case.with("S_CSELECT_B32 1, 2, implicit $scc", "S_MOV_B32 1")
        .passes()
        .fails_after("s/SVS $vgpr10/SVS $vgpr3/", "an instruction reads a");
}

fn variadic_on_windows() -> Case {
    let text = "; RUN: llc -mtriple=aarch64-pc-windows-msvc -stop-after=prologepilog %s
declare void @g(ptr)
define void @f(i32 %n, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  call void @g(ptr %list)
  ret void
}
";
    let (oracle, name, text) = ("value-flow", "case.ll", text.to_owned());
    Case { oracle, name, text }
}

/// MIR does not record the area in which the registers of the arguments are saved.
#[test]
fn a_frame_is_not_blamed_for_what_mir_loses() {
    let case = variadic_on_windows();
    case.says(0, "MIR loses state");
    let unrestored = spoil("/frame-destroy ADDXri/d; s/LDRXpost $sp, [0-9]*/LDRXpost $sp, 64/");
    case.with(", ...", "")
        .with("call void @llvm.va", "; ")
        .passes()
        .fails_under(
            "*-stop-after=prologepilog*",
            &unrestored,
            "the stack pointer is not restored",
        );
}

#[test]
fn the_ir_in_a_file_of_mir_tells_what_that_has_lost() {
    let (folder, case) = (Folder::new(), variadic_on_windows());
    let target = "-mtriple=aarch64-pc-windows-msvc";
    let mut llc = std::process::Command::new(&*crate::support::LLC);
    llc.args([target, "-stop-before=prologepilog", "-o", "-"]);
    let printed = Ran::of(llc.arg(folder.write(case.name, &case.text))).expect(0);
    let text = format!(
        "# RUN: llc {target} -run-pass=prologepilog %s\n{}",
        printed.stdout
    );
    let name = "case.mir";
    Case { name, text, ..case }.says(0, "MIR loses state");
}

/// The one that is left has the memory operands of both, unless they differ only in their ordering.
#[test]
fn an_ordered_load_may_be_merged_with_a_plain_one() {
    let body = "
    liveins: $edi, $rsi
    TEST32rr $edi, $edi, implicit-def $eflags
    JCC_1 %bb.2, 4, implicit $eflags
  bb.1:
    liveins: $rsi
    $rax = MOV64rm $rsi, 1, $noreg, 0, $noreg :: (load (s64))
    RET 0, $rax
  bb.2:
    liveins: $rsi
    $rax = MOV64rm $rsi, 1, $noreg, 0, $noreg :: (volatile load (s64))
    RET 0, $rax";
    let options = "-mtriple=x86_64 -start-before=branch-folder -stop-after=branch-folder";
    let case = flow(options, "", body);
    case.passes()
        .fails_after("s/volatile //", "loses its ordering");
}

#[test]
fn a_campaign_blames_no_pass_for_what_goes_wrong_only_when_resumed() {
    let campaign = |when: &str| {
        let folder = Folder::new();
        let unrestored = spoil("/frame-destroy ADDXri/d");
        let patch = format!("case \"$*\" in *-debug-pass*) ;; {when}) {unrestored}; exit ;; esac");
        folder.patched_llc("spoiled", &patch);
        let command = "fuzz --llc ./spoiled --target aarch64 --scenario frames --pass prologepilog \
                       --oracle value-flow --cases 12 --seed 1 -j1 --no-reduce --verbose";
        let ran = folder.mirfuzz(&Vec::from_iter(command.split_whitespace()));
        ran.stdout + &ran.stderr
    };
    let resumed = campaign("*-start-before=prologepilog*");
    assert!(
        resumed.contains("MIR loses state") && resumed.contains(" 0 crashes"),
        "{resumed}"
    );
    let always = campaign("*-stop-after=prologepilog*");
    assert!(
        always.contains("the stack pointer is not restored"),
        "{always}"
    );
}

#[test]
fn a_prologue_that_other_code_does_is_not_followed() {
    let code = "declare void @g(ptr)\ndefine i32 @f(i32 %x) nounwind minsize {\n  %a = alloca [SIZE x i8]\n  \
                call void @g(ptr %a)\n  ret i32 %x\n}\n";
    for (options, size, reason) in [
        (
            "-mtriple=arm64-apple-ios -homogeneous-prolog-epilog",
            "16",
            "is outlined",
        ),
        ("-mtriple=x86_64-windows-gnu", "8192", "calls a function"),
    ] {
        let folder = Folder::new();
        let run_line = format!("; RUN: llc {options} -o - %s\n");
        folder.write("f.ll", &(run_line + &code.replace("SIZE", size)));
        let answer = folder.mirfuzz(&["check", "f.ll", "--oracle", "value-flow"]);
        assert!(answer.expect(0).stdout.contains(reason), "{options}");
    }
}

#[test]
fn a_label_that_a_pass_leaves_behind_is_no_finding() {
    let body = "
    %0:vgpr_32 = V_MOV_B32_e32 1078530011, implicit $exec
    %1:vgpr_32 = IMPLICIT_DEF
    %2:vgpr_32 = V_MAC_F32_e32 1065353216, %0, %1, implicit $mode, implicit $exec
    S_ENDPGM 0, implicit %2, implicit %1";
    let options =
        "-mtriple=amdgcn -mcpu=gfx900 -run-pass=twoaddressinstruction -verify-machineinstrs";
    let case = flow(options, "", body);
    case.says(0, "a pass leaves a label");
    let numbered = case.with(
        "1078530011, implicit $exec",
        "1078530011, implicit $exec, debug-instr-number 1",
    );
    Case {
        oracle: "verifier",
        ..numbered
    }
    .says(1, "should not have a value tracking number");
}

#[test]
fn the_unwinder_may_write_a_register_that_a_call_keeps() {
    let body = "
    successors: %bb.1, %bb.2
    liveins: $i0, $i4
    %0:intregs = COPY $i4
    dead %1:intregs = LDrr %0, $g0
    CALL &g, csr, implicit-def dead $o7, implicit $o6
  bb.1:
    RETL 8
  bb.2 (landing-pad):
    liveins: $i0
    %2:intregs = COPY $i0
    STri %0, 0, %2
    RETL 8";
    let options = "-mtriple=sparc -start-before=greedy -stop-after=virtregrewriter";
    flow(options, "", body)
        .passes()
        .fails_after("/STri/s/$i4/$i0/", "reads a wrong value");
}

#[test]
fn a_crash_on_invalid_code_is_no_disagreement_of_the_verifiers() {
    let body = "
    %0:sgpr_64 = COPY
    %1:sreg_32 = V_CMP_LT_I64_e64 %0, %0, implicit $exec
    SI_RETURN";
    let case = mir("native", "-mtriple=amdgcn -mcpu=gfx1030", "", body);
    // Of a user's file, the crash is still reported.
    case.says(1, "native: skipped: LLVM crashes on it, and it is invalid");
}

#[test]
fn a_register_that_an_attribute_reserves_need_not_be_live() {
    let mut case = mir(
        "native",
        "-mtriple=aarch64 -run-pass=none",
        "",
        "\n    RET_ReallyLR implicit $x16",
    );
    let ir = "--- |\n  define void @f() speculative_load_hardening { ret void }\n...\n---\n";
    case = case.with("---\n", ir);
    case.passes();
    let folder = Folder::new();
    for (attribute, status) in [("speculative_load_hardening", 0), ("nounwind", 1)] {
        folder.write(
            "f.mir",
            &case.with("speculative_load_hardening", attribute).text,
        );
        folder.mirfuzz(&["verify", "f.mir"]).expect(status);
    }
}

#[test]
fn a_constant_register_may_be_read_as_the_half_of_a_pair() {
    let body = "
    %0:intregs = COPY $g0
    undef %1.sub_even:intpair = COPY %0
    RETL 8, implicit %1";
    flow("-mtriple=sparc -run-pass=register-coalescer", "", body)
        .passes()
        .fails_after("s/$g0_g1/$g6_g7/", WRONG);
}
