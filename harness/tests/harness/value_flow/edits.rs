//! The checker on small functions, each against itself after an edit.

use mirfuzz_llvm::Args;
use mirfuzz_mir::Module;
use mirfuzz_verifier::value_flow::{self, Changes, Checker, Comparison};

use crate::support::REAL;

type Edits<'a> = &'a [(&'a str, &'a str)];

fn outcome(triple: &str, body: &str, edits: Edits<'_>) -> Comparison {
    across(Changes::Allocation, triple, body, edits)
}

/// The title of the fault, or else what the checker says.
fn answer(changes: Changes, body: &str, edits: Edits<'_>) -> &'static str {
    match across(changes, "aarch64", body, edits) {
        Comparison::Same => "same",
        Comparison::Unknown(reason) => reason,
        Comparison::Wrong(fault) => fault.title,
    }
}

/// Compares a function with itself after each of `edits`, an old text and a new one.
fn across(changes: Changes, triple: &str, body: &str, edits: Edits<'_>) -> Comparison {
    let header = "---\nname: f\ntracksRegLiveness: true
fixedStack: [{ id: 0, offset: 0, size: 4 }, { id: 1, offset: 8, size: 4 }]\nbody: |\n";
    let mut before = Module::parse(&format!("{header}{body}\n...\n")).unwrap();
    value_flow::label(&mut before.functions[0]);
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old} is not in {text}");
        text.replace(old, new)
    };
    let after = Module::parse(&edits.iter().fold(before.to_string(), edit)).unwrap();
    let target = REAL
        .llvm
        .describe(&Args::new([format!("-mtriple={triple}")]))
        .unwrap();
    Checker::new(&target, changes).compare(&before.functions[0], &after.functions[0])
}

#[test]
fn a_value_from_another_iteration_is_wrong() {
    let body = "  bb.0:
    liveins: $w0
    $w1 = IMPLICIT_DEF
  bb.1:
    liveins: $w0, $w1
    $w0 = ADDWrr $w0, $w0
    HINT 0, implicit $w1
    $w1 = COPY $w0
    B %bb.1";
    assert_eq!(outcome("aarch64", body, &[]), Comparison::Same);
    let hoisted = [
        ("    $w1 = COPY $w0\n", ""),
        ("HINT", "$w1 = COPY $w0\n    HINT"),
    ];
    let Comparison::Wrong(fault) = outcome("aarch64", body, &hoisted) else {
        panic!("the copy was hoisted over a reader");
    };
    assert_eq!(fault.register, "$w1");
}

#[test]
fn a_rematerialised_value_is_the_same_only_if_its_instruction_is() {
    let body = "  bb.0:
    $w1 = MOVi32imm 1
    $w2 = MOVi32imm 2
    $w0 = COPY $w1
    RET_ReallyLR implicit $w0";
    let with = |new| outcome("aarch64", body, &[("COPY $w1", new)]);
    assert_eq!(with("MOVi32imm 1"), Comparison::Same);
    assert!(matches!(with("MOVi32imm 2"), Comparison::Wrong(_)));
    assert!(matches!(with("MOVZWi 1, 0"), Comparison::Unknown(_)));
}

#[test]
fn fixed_stack_objects_are_known_by_their_offsets() {
    let body = "  bb.0:
    $x1 = ADDXri %fixed-stack.0, 0, 0
    $x2 = ADDXri %fixed-stack.1, 0, 0
    $x0 = COPY $x1
    RET_ReallyLR implicit $x0";
    let again = ("COPY $x1", "ADDXri %fixed-stack.1, 0, 0");
    assert!(matches!(
        outcome("aarch64", body, &[again]),
        Comparison::Wrong(_)
    ));
    let swapped = [
        ("$x1 = ADDXri %fixed-stack.0", "$x1 = ADDXri %fixed-stack.1"),
        ("$x2 = ADDXri %fixed-stack.1", "$x2 = ADDXri %fixed-stack.0"),
        again,
        ("offset: 8", "offset: 9"),
        ("offset: 0", "offset: 8"),
        ("offset: 9", "offset: 0"),
    ];
    assert_eq!(outcome("aarch64", body, &swapped), Comparison::Same);
}

#[test]
fn operands_may_change_places_but_each_must_stay() {
    let body = "  bb.0:
    liveins: $x10, $x11
    $x12 = COPY $x10
    $x10 = AND $x10, $x12
    $x10 = ADD $x10, $x11";
    let swapped = ("ADD $x10, $x11", "ADD $x11, $x10");
    assert_eq!(outcome("riscv64", body, &[swapped]), Comparison::Same);
    let dropped = ("    $x12 = COPY $x10\n", "");
    assert!(matches!(
        outcome("riscv64", body, &[dropped]),
        Comparison::Wrong(_)
    ));
}

#[test]
fn a_branch_may_be_inverted_if_its_targets_are_swapped_too() {
    let body = "  bb.0:
    liveins: $nzcv
    Bcc 0, %bb.2, implicit $nzcv
    B %bb.1
  bb.1:
    $w0 = MOVi32imm 1
    RET_ReallyLR implicit $w0
  bb.2:
    $w0 = MOVi32imm 2
    RET_ReallyLR implicit $w0";
    let with = |branch, jump| {
        answer(
            Changes::Layout,
            body,
            &[("Bcc 0, %bb.2", branch), ("B %bb.1", jump)],
        )
    };
    assert_eq!(with("Bcc 1, %bb.1", "B %bb.2"), "same");
    assert_eq!(
        with("Bcc 1, %bb.2", "B %bb.1"),
        "an instruction reads a wrong value"
    );
    assert_eq!(
        with("Bcc 0, %bb.1", "B %bb.2"),
        "an instruction reads a wrong value"
    );
    assert_eq!(
        with("Bcc 11, %bb.1", "B %bb.2"),
        "a branch tests another condition"
    );
}

#[test]
fn a_load_may_pass_only_a_store_that_llvm_can_tell_apart() {
    let sunk = |store: &str| {
        let load = "$x2 = LDRXui $x0, 0, debug-instr-number 1 :: (load (s64))\n";
        let body = format!(
            "  bb.0:\n    liveins: $x0, $x1\n    {load}    {store}\n    RET_ReallyLR implicit $x2"
        );
        answer(
            Changes::Order,
            &body,
            &[
                (&format!("    {load}"), ""),
                ("RET", &format!("{load}    RET")),
            ],
        )
    };
    let passed = "a load has passed a store or a call";
    assert_eq!(sunk("STRXui $x1, $x0, 1 :: (store (s64))"), "same");
    assert_eq!(
        sunk("STRXui $x1, %fixed-stack.0, 0 :: (store (s64) into %fixed-stack.0)"),
        "same"
    );
    assert_eq!(sunk("STRXui $x1, $x0, 0 :: (store (s64))"), passed);
    assert_eq!(sunk("STRXui $x1, $x1, 1 :: (store (s64))"), passed);
}

#[test]
fn only_what_a_loop_does_not_change_may_be_hoisted() {
    let body = "  bb.0:
    liveins: $w0, $w1
    B %bb.1
  bb.1:
    liveins: $w0, $w1
    $w2 = EORWrr $w1, $w1
    $w3 = ANDWrr $w0, $w0
    $w0 = MADDWrrr $w0, $w2, $w3
    CBNZW $w0, %bb.1
  bb.2:
    liveins: $w0
    RET_ReallyLR implicit $w0";
    let hoisted = |line: &str| {
        answer(
            Changes::Order,
            body,
            &[
                (&format!("    {line}\n"), ""),
                ("B %bb.1", &format!("{line}\n    B %bb.1")),
            ],
        )
    };
    assert_eq!(
        hoisted("$w2 = EORWrr $w1, $w1, debug-instr-number 2"),
        "same"
    );
    assert_eq!(
        hoisted("$w3 = ANDWrr $w0, $w0, debug-instr-number 3"),
        "an instruction reads a wrong value"
    );
}

#[test]
fn a_copy_of_overlapping_tuples_is_expanded_in_one_order_only() {
    let body = "  bb.0:
    liveins: $q0_q1
    $q1_q2 = COPY $q0_q1
    RET_ReallyLR implicit $q1, implicit $q2";
    let [low, high] = ["$q1 = ORRv16i8 $q0, $q0", "$q2 = ORRv16i8 $q1, $q1"];
    let with = |code: String| answer(Changes::Expansion, body, &[("$q1_q2 = COPY $q0_q1", &code)]);
    assert_eq!(with(format!("{high}\n    {low}")), "same");
    assert_eq!(
        with(format!("{low}\n    {high}")),
        "an instruction reads a wrong value"
    );
}

#[test]
fn a_frame_gives_back_the_stack_pointer_and_the_saved_registers() {
    let body = "  bb.0:
    $x19 = MOVi64imm 1
    RET_ReallyLR";
    let with = |epilogue: &str| {
        let edits = [
            (
                "body:",
                "stack: [{ id: 0, type: spill-slot, offset: -16, size: 8 }]\nbody:",
            ),
            (
                "$x19 = MOV",
                "$sp = SUBXri $sp, 16, 0\n    STRXui $x19, $sp, 0 :: (store (s64) into %stack.0)\n    $x19 = MOV",
            ),
            ("RET", &format!("{epilogue}\n    RET")),
        ];
        answer(Changes::Frame, body, &edits)
    };
    let restore =
        |offset| format!("$x19 = LDRXui $sp, {offset} :: (load (s64) from %stack.0)\n    ");
    assert_eq!(with(&(restore(0) + "$sp = ADDXri $sp, 16, 0")), "same");
    assert_eq!(
        with(&(restore(1) + "$sp = ADDXri $sp, 16, 0")),
        "a stack object has a wrong address"
    );
    assert_eq!(
        with(&(restore(0) + "$sp = ADDXri $sp, 32, 0")),
        "the stack pointer is not restored"
    );
    assert_eq!(
        with("$sp = ADDXri $sp, 16, 0"),
        "a register is not given back to the caller"
    );
}
