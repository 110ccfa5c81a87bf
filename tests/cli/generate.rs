//! Generated functions are valid as LLVM judges them, and follow from their seed.

use std::collections::HashSet;
use std::fs;
use std::sync::LazyLock;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, ExtraIdioms, Menu, STEP_BYTES, Scenario, Setup, Target, mutate};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::{Module, Register};
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Batch;
use mirfuzz_oracle::Judgement;
use mirfuzz_verifier::Verifier;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Folder, LLC, Ran};

/// Shared, so that each vocabulary is loaded once.
fn harness() -> &'static Harness {
    static HARNESS: LazyLock<Harness> =
        LazyLock::new(|| Harness::new(Llvm::locate(Some(&LLC)).unwrap()));
    &HARNESS
}

fn draw(target: Target, scenario: Scenario, seed: u64) -> Option<(Setup, Vec<Vec<u8>>)> {
    let menu = Menu::new(&[target], &[scenario])?;
    let mut dice = Dice::new(&[seed]);
    let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
    let functions = (0..8)
        .map(|_| dice.bytes(setup.size * STEP_BYTES))
        .collect();
    Some((setup, functions))
}

fn batch(target: &str, scenario: &str, seed: u64) -> Batch {
    let (target, scenario) = (
        Target::named(target).unwrap(),
        Scenario::named(scenario).unwrap(),
    );
    let (setup, functions) = draw(target, scenario, seed).unwrap();
    harness().maker().generate(&setup, &functions).unwrap()
}

fn after(pass: &str, batch: &Batch) -> String {
    let (harness, args) = (harness(), batch.args.with(format!("-stop-after={pass}")));
    let finished = harness
        .llvm
        .run(&args, batch.language, &batch.text(), harness.time_limit);
    finished.unwrap().stdout_text().to_string()
}

#[test]
fn llvm_accepts_every_scenario_on_each_tuned_target() {
    let harness = harness();
    for target in Target::tuned() {
        for (scenario, seed) in Scenario::all()
            .into_iter()
            .flat_map(|scenario| [(scenario, 1), (scenario, 2)])
        {
            let Some((setup, mut functions)) = draw(target, scenario, seed) else {
                continue;
            };
            // libFuzzer brings bytes of any length.
            functions.extend([vec![], vec![0xff; 11], vec![0; 200]]);
            let reasons = oracle::gate(
                harness.context(),
                &harness.maker().generate(&setup, &functions).unwrap(),
            )
            .unwrap();
            assert_eq!(
                reasons,
                vec![None; functions.len()],
                "{target} {scenario} {seed}"
            );
        }
    }
}

#[test]
fn scenarios_reach_what_they_aim_at() {
    for (target, scenario, pass, mark) in [
        (
            "thumb2",
            "low-overhead-loops",
            "arm-low-overhead-loops",
            "MVE_LETP",
        ),
        (
            "amdgpu",
            "sgpr-spills",
            "si-lower-sgpr-spills",
            "SI_SPILL_S32_TO_VGPR",
        ),
        ("aarch64", "subregs", "virtregrewriter", "= KILL "),
        ("x86_64", "pressure", "virtregrewriter", "type: spill-slot"),
        ("x86_64", "runtime", "dead-mi-elimination", "STATEPOINT"),
        ("x86_64", "runtime", "dead-mi-elimination", "(landing-pad)"),
        (
            "aarch64",
            "generic",
            "instruction-select",
            "selected:        true",
        ),
    ] {
        let reaches = |seed| after(pass, &batch(target, scenario, seed)).contains(mark);
        assert!((0..8).any(reaches), "{scenario} never gives {mark}");
    }
}

#[test]
fn a_change_of_one_step_leaves_what_comes_before_it() {
    let (target, scenario) = (
        Target::named("x86_64").unwrap(),
        Scenario::named("pressure").unwrap(),
    );
    let (mut setup, _) = draw(target, scenario, 1).unwrap();
    setup.size = usize::MAX;
    let bytes = Dice::new(&[1]).bytes(60 * STEP_BYTES);
    let mut changed = bytes.clone();
    changed[55 * STEP_BYTES] ^= 1;
    let text = harness()
        .maker()
        .generate(&setup, &[bytes, changed])
        .unwrap()
        .text();
    let opcodes: Vec<Vec<_>> = Module::parse(&text)
        .unwrap()
        .functions
        .iter()
        .map(|function| {
            let opcodes = function
                .instructions()
                .map(|instruction| instruction.opcode.clone());
            opcodes.filter(|opcode| opcode != "PAUSE").collect()
        })
        .collect();
    let common = opcodes[0]
        .iter()
        .zip(&opcodes[1])
        .take_while(|(a, b)| a == b)
        .count();
    assert_ne!(opcodes[0], opcodes[1]);
    assert!(
        common * 4 > opcodes[0].len() * 3,
        "{common} of {}",
        opcodes[0].len()
    );
}

#[test]
fn a_seed_gives_one_case_which_plain_llc_loads() {
    let folder = Folder::new();
    let generate = |more: &[&str]| {
        let args = [&["generate", "--target", "riscv64", "--size", "30"], more].concat();
        folder.mirfuzz(&args).expect(0).stdout
    };
    generate(&["--seed", "6", "--count", "2", "-o", "some cases"]);
    let seventh = generate(&["--seed", "7"]);
    let written =
        |seed| fs::read_to_string(folder.path(&format!("some cases/riscv64-{seed}.mir"))).unwrap();
    assert_eq!(written(7), seventh);
    assert_ne!(written(6), seventh);
    assert!((30..100).contains(&Module::parse(&seventh).unwrap().instruction_count()));
    let loading = seventh.replace("-start-after=finalize-isel", "-run-pass=none");
    let Ran { stdout, .. } = folder.run_lines(&loading, &LLC).expect(0);
    assert!(stdout.contains("name:            f0"));
}

#[test]
fn a_scenario_of_another_target_is_refused() {
    Folder::new()
        .mirfuzz(&[
            "generate",
            "--target",
            "x86_64",
            "--scenario",
            "sgpr-spills",
        ])
        .expect_error("the sgpr-spills scenario is not for x86_64");
}

/// A function of any scenario on one of the five first targets.
fn any_case() -> impl Strategy<Value = Batch> {
    let menu = Menu::of_first_release();
    (any::<[u8; Setup::BYTES]>(), vec(any::<u8>(), 0..600)).prop_map(move |(header, steps)| {
        let setup = Setup::draw(&mut Unstructured::new(&header), &menu);
        harness().maker().generate(&setup, &[steps]).unwrap()
    })
}

fn strict_errors(module: &Module, batch: &Batch) -> Vec<String> {
    let target = harness().llvm.describe(&batch.args).unwrap();
    let errors = Verifier::default()
        .strict(true)
        .function(&module.functions[0], &target);
    errors.iter().map(|error| format!("{error:?}")).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_give_a_function_that_the_strict_verifier_accepts(batch in any_case()) {
        let module = Module::parse(&batch.text()).unwrap();
        prop_assert_eq!(strict_errors(&module, &batch), [""; 0]);
    }

    #[test]
    fn a_mutant_stays_valid(batch in any_case(), seed: u64) {
        let mut module = Module::parse(&batch.text()).unwrap();
        let (donors, mut dice) = (module.functions.clone(), Dice::new(&[seed]));
        let material = mirfuzz_generator::Material { donors: donors.clone(), ..Default::default() };
        let target = harness().llvm.describe(&batch.args).unwrap();
        let changes = (0..40)
            .filter(|_| mutate(&mut module.functions[0], &material, &target, false, &mut dice))
            .count();
        prop_assert!(changes > 0 || donors[0].instruction_count() < 30);
        prop_assert_eq!(strict_errors(&module, &batch), [""; 0], "{}", module);
    }
}

#[test]
fn tied_operands_stay_one_register_out_of_ssa() {
    let text = "---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $xmm0, $xmm1
    %0:vr128 = COPY $xmm0
    %1:vr128 = COPY $xmm1
    %0:vr128 = PADDDrr %0, %1
    %2:vr128 = PABSDrr %0
    $xmm0 = COPY %2
    RET 0, $xmm0
...
";
    let parent = Module::parse(text).unwrap().functions.remove(0);
    let material = mirfuzz_generator::Material {
        donors: vec![parent.clone()],
        ..Default::default()
    };
    let args = Args::from_run_line("# RUN: llc -mtriple=x86_64").unwrap();
    let target = harness().llvm.describe(&args).unwrap();
    let mut longer = 0;
    for seed in 0..500 {
        let (mut mutant, mut dice) = (parent.clone(), Dice::new(&[seed]));
        mutate(&mut mutant, &material, &target, false, &mut dice);
        longer += usize::from(mutant.instruction_count() > parent.instruction_count());
        for sum in mutant.instructions().filter(|one| one.opcode == "PADDDrr") {
            let register = |index: usize| &sum.operands[index].as_register().unwrap().register;
            assert_eq!(register(0), register(1), "{mutant:?}");
        }
    }
    assert!(longer > 10);
}

/// Each is one change away from the function with this body.
fn mutants(triple: &str, keys: &str, body: &str) -> Vec<String> {
    let body = String::from_iter(body.lines().map(|line| format!("    {}\n", line.trim())));
    let text =
        format!("---\nname: f\ntracksRegLiveness: true\n{keys}\nbody: |\n  bb.0:\n{body}...\n");
    let parent = Module::parse(&text).unwrap().functions.remove(0);
    let target = harness().llvm.describe(&Args::new([triple])).unwrap();
    let mutant = |seed| {
        let (mut mutant, mut dice) = (parent.clone(), Dice::new(&[seed]));
        mutate(&mut mutant, &Default::default(), &target, false, &mut dice)
            .then(|| mutant.to_string())
    };
    let all = Vec::from_iter((0..400).filter_map(mutant));
    assert!(!all.is_empty());
    all
}

#[test]
fn a_clobbered_register_may_be_read_unless_it_holds_no_value() {
    let x86 = "%0:gr32 = MOV32ri 1\n%1:gr32 = NEG32r %0, implicit-def dead $eflags\nRET 0";
    let of_x86 = mutants("-mtriple=x86_64", "", x86);
    assert!(of_x86.iter().any(|one| one.contains("implicit $eflags")));
    let wasm = "%0:i32 = CONST_I32 1, implicit-def dead $arguments
        %1:i32 = CLZ_I32 %0, implicit-def dead $arguments
        RETURN implicit-def dead $arguments";
    let of_wasm = mutants("-mtriple=wasm32", "", wasm);
    assert!(
        !of_wasm
            .iter()
            .any(|one| one.contains("implicit $arguments"))
    );
}

#[test]
fn no_argument_is_read_after_what_may_become_a_branch() {
    let body = "liveins: $x10, $x11
        %0:gpr = COPY $x10
        %1:gpr = COPY $x11
        %2:gpr = Select_GPR_Using_CC_GPR %0, %0, 2, %0, %0
        %3:gpr = ADD %2, %1
        PseudoRET implicit %3";
    for mutant in mutants("-mtriple=riscv64", "", body) {
        let (_, later) = mutant.split_once("Select_GPR").unwrap();
        assert!(!later.contains("COPY $x"), "{mutant}");
    }
}

#[test]
fn the_address_of_a_jump_table_keeps_its_one_use() {
    let keys = "jumpTable:\n  kind: inline\n  entries:\n    - { id: 0, blocks: ['%bb.0'] }";
    let body = "liveins: $r0
        %0:rgpr = COPY $r0
        %1:rgpr = t2LEApcrelJT %jump-table.0, 14, $noreg
        %2:gprnopc = t2ADDrs %1, %0, 18, 14, $noreg, $noreg
        t2BR_JT %2, %0, %jump-table.0";
    for mutant in mutants("-mtriple=thumbv7m", keys, body) {
        assert!(
            mutant.contains("t2ADDrs %1, ") && mutant.matches("%1").count() == 2,
            "{mutant}"
        );
    }
}

#[test]
fn a_landing_pad_reads_the_registers_that_arrive_in_it() {
    let batches = (0..6).map(|seed| batch("arm", "runtime", seed));
    let modules = Vec::from_iter(batches.map(|batch| Module::parse(&batch.text()).unwrap()));
    let functions = modules.iter().flat_map(|module| &module.functions);
    let mut arrivals = 0;
    for block in functions.flat_map(|function| &function.blocks[1..]) {
        for live_in in &block.live_ins {
            let register = Register::physical(live_in.register.clone());
            let mut reads = block.instructions[..3].iter().flat_map(|one| one.uses());
            assert!(reads.any(|read| read.register == register), "{register:?}");
            arrivals += 1;
        }
    }
    assert!(arrivals > 0);
}

#[test]
fn a_jump_table_of_aarch64_does_not_get_to_the_printer() {
    let batches = (0..12).map(|seed| batch("aarch64", "control-flow", seed));
    let with_tables = Vec::from_iter(batches.filter(|one| one.text().contains("%jump-table.")));
    assert!(!with_tables.is_empty());
    assert!(with_tables.iter().all(|one| one.args.prints_mir()));
}

#[test]
fn hexagon_gets_no_object_of_variable_size() {
    let texts = Vec::from_iter((0..6).map(|seed| batch("hexagon", "frames", seed).text()));
    assert!(texts.iter().any(|text| text.contains("%stack.")));
    assert!(!texts.iter().any(|text| text.contains("variable-sized")));
}

#[test]
fn the_native_oracle_judges_every_function_however_many_llvm_rejects() {
    let target = Target::named("aarch64").unwrap();
    let draws = (0..4).map(|seed| draw(target, Scenario::all()[0], seed).unwrap());
    let (setups, functions): (Vec<_>, Vec<_>) = draws.unzip();
    let functions = Vec::from_iter(functions.iter().flatten().map(Vec::as_slice));
    let cx = harness().context();
    let plan = mirfuzz_cases::Plan {
        most_failures: 1,
        ..mirfuzz_cases::Plan::new(Oracle::Native, &setups[0], &functions)
    };
    let cases = harness().maker().make(&plan).unwrap().remove(0);
    assert!(
        oracle::gate(harness().context(), &cases.batch)
            .unwrap()
            .iter()
            .flatten()
            .count()
            > 1
    );
    let judgements = mirfuzz_oracle::judge(cx, Oracle::Native, &cases.batch).unwrap();
    assert!(!judgements.contains(&Judgement::Unjudged));
}

#[test]
fn no_intrinsic_or_cpu_is_used_where_it_means_nothing() {
    let arm = Menu::new(&[Target::named("arm").unwrap()], &Scenario::all()[..1]).unwrap();
    let may_call = |cpu: &str| {
        let dialect = arm.dialects()[0].on(cpu, ExtraIdioms::None);
        let tables = harness()
            .llvm
            .describe(&Args::new(["-mtriple=thumbv8", cpu]))
            .unwrap();
        dialect.may_call("llvm.arm.mve.vabd", &tables)
    };
    assert!(may_call("-mcpu=cortex-m55") && !may_call("-mcpu=cortex-a53"));
    let wasm = Target::named("wasm32").unwrap();
    assert!(wasm.probes("llvm.wasm.swizzle") && !wasm.probes("llvm.wasm.catch"));
    assert!(!Target::named("x86_64").unwrap().probes("llvm.x86.tdpbssd"));
    let sparc = Target::named("sparcv9").unwrap();
    assert!(sparc.has_cpu("niagara4") && !sparc.has_cpu("gr712rc"));
}

#[test]
fn powerpc_expands_each_hardware_loop() {
    let batches = Vec::from_iter((0..6).map(|seed| batch("ppc32", "loops", seed)));
    let counted = batches
        .iter()
        .filter(|batch| batch.text().contains("DecreaseCTR") && !batch.args.has("O0"));
    let expanded = Vec::from_iter(counted.map(|batch| after("ppc-ctrloops", batch)));
    assert!(expanded.iter().any(|text| text.contains("BDNZ")));
    assert!(!expanded.iter().any(|text| text.contains("DecreaseCTR")));
}

#[test]
fn labels_are_private_in_mach_o() {
    let text = String::from_iter((0..6).map(|seed| batch("arm64-macos", "runtime", seed).text()));
    assert!(text.contains("<mcsymbol L") && !text.contains("<mcsymbol .L"));
}

#[test]
fn the_native_oracle_leaves_a_frame_pointer_to_llvm() {
    let text = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    \
                $r0 = tMOVr $r7, 14, $noreg\n    tBX_RET 14, $noreg\n...\n";
    let args = Args::new([
        "-mtriple=thumbv7m-none-eabi",
        "-run-pass=none",
        "-verify-machineinstrs",
    ]);
    let file = Batch::file(args, Language::Mir, text);
    let judgements = mirfuzz_oracle::judge(harness().context(), Oracle::Native, &file).unwrap();
    assert!(
        matches!(&judgements[..], [Judgement::Skipped(why)] if why.contains("reserves")),
        "{judgements:?}"
    );
}

#[test]
fn a_cpu_has_the_profile_of_its_triple() {
    for (target, own, foreign) in [
        ("thumb2", "cortex-m", "cortex-a"),
        ("arm", "cortex-a", "cortex-m"),
    ] {
        let folder = Folder::new();
        let command =
            format!("generate --target {target} --scenario operations --count 60 -o cases");
        folder
            .mirfuzz(&Vec::from_iter(command.split(' ')))
            .expect(0);
        let files = fs::read_dir(folder.path("cases")).unwrap();
        let all =
            String::from_iter(files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()));
        let cpus = HashSet::<&str>::from_iter(
            all.split_whitespace()
                .filter_map(|word| word.strip_prefix("-mcpu=")),
        );
        assert!(
            cpus.iter().filter(|cpu| cpu.starts_with(own)).count() > 2,
            "{cpus:?}"
        );
        assert!(!cpus.iter().any(|cpu| cpu.starts_with(foreign)), "{cpus:?}");
    }
}
