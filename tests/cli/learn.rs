//! The vocabulary grows with the build's intrinsics and with the user's tests.

use std::fs;

use arbitrary::Unstructured;
use mirfuzz_generator::{Dice, ExtraIdioms, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_oracle as oracle;

use crate::support::{Folder, LLC};

/// No probe gives its instruction, and no subtarget of the recipe has it.
const TEST: &str = "; RUN: llc -mtriple=s390x-linux-gnu -mcpu=z14 < %s | FileCheck %s\r\n\
                    define i32 @f() {\r\n  %r = call i32 @llvm.s390.efpc()\r\n  ret i32 %r\r\n}";

fn with_test() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("tests")).unwrap();
    folder.write("tests/efpc.ll", TEST);
    folder
}

#[test]
fn intrinsics_come_from_the_build() {
    let harness = Harness::new(Llvm::locate(Some(&LLC)).unwrap());
    let menu = Menu::new(&[Target::named("systemz").unwrap()], &Scenario::all()[..1]).unwrap();
    let mut dice = Dice::new(&[1]);
    let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
    // The target's own come after those of all targets.
    let mut setup = setup.on(setup.dialect.on("-mcpu=z15", ExtraIdioms::Intrinsics(4)));
    setup.size = 400;
    let functions = Vec::from_iter((0..4).map(|_| dice.bytes(setup.size * STEP_BYTES)));
    let batch = harness.maker().generate(&setup, &functions).unwrap();
    assert_eq!(
        oracle::gate(harness.context(), &batch).unwrap(),
        vec![None; functions.len()]
    );
    let text = batch.text();
    assert!(
        [" VISTR", " VFAE", " VGFM", " VSTRC", " VUPL"]
            .iter()
            .any(|opcode| text.contains(opcode)),
        "{text}"
    );
}

#[test]
fn a_test_teaches_its_instructions_and_its_subtarget() {
    let folder = with_test();
    let shows_it = |seed| {
        let args = format!("generate --target systemz --learn tests --size 20 --seed {seed}");
        let ran = folder.mirfuzz(&Vec::from_iter(args.split(' '))).expect(0);
        assert!(ran.stderr.contains("Learning from 1 tests"));
        ran.stdout.contains("-mcpu=z14") && ran.stdout.contains("= EFPC")
    };
    assert!((0..12).any(shows_it));
}

#[test]
fn a_corpus_in_ir_is_fuzzed_alone() {
    let args = "fuzz --corpus tests --no-generate --oracle verifier --cases 6 --json";
    let summary = with_test()
        .mirfuzz(&Vec::from_iter(args.split(' ')))
        .expect(0)
        .json();
    assert_eq!(summary["targets"]["systemz"]["cases"], 6, "{summary}");
    assert_eq!(
        (&summary["rejected"], &summary["skipped"]),
        (&0.into(), &0.into())
    );
}

#[test]
fn tests_of_another_target_are_refused() {
    let folder = with_test();
    let run = |option| folder.mirfuzz(&["fuzz", "--target", "aarch64", option, "tests"]);
    run("--corpus").expect_error("has no .mir or .ll file for aarch64");
    run("--learn").expect_error("has no .ll test with an llc RUN: line for aarch64");
}
