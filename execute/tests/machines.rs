//! Real functions on each machine, under the real `llc`.

use std::time::Duration;

use mirfuzz_execute::{Compiler, MACHINES, Platform, Runner, Subject, Symptom, Verdict};
use mirfuzz_ir::Module;
use mirfuzz_ir::eval::Effort;
use mirfuzz_llvm::{Args, Llvm};

const FUNCTIONS: &str = include_str!("functions.ll");
/// Words in the options of the machines for which Debian has no C library.
const WITHOUT_LIBRARY: &[&str] = &[
    "thumb",
    "hexagon",
    "loongarch",
    "aarch64_be",
    "mips64r6",
    "windows",
    "darwin",
];

fn verdicts(options: &str, text: &str, spoil: impl Fn(&mut Subject)) -> Vec<(String, Verdict)> {
    let llvm = Llvm::locate(None).expect("the tests need LLVM");
    let compiler = Compiler {
        llvm: &llvm,
        time_limit: Duration::from_secs(20),
        may_fork: false,
    };
    let platform = Platform::new(compiler, &Args::new(options.split(' ')))
        .unwrap_or_else(|error| panic!("{options}: {error}"));
    let (mut names, mut subjects) = (Vec::new(), Vec::new());
    for (tag, (name, module)) in Module::parse(text).split(true).enumerate() {
        if !name.starts_with("library") || !WITHOUT_LIBRARY.iter().any(|one| options.contains(one))
        {
            let mut subject = Subject::new(
                &platform,
                &module,
                &name,
                Some(tag),
                Effort { inputs: 8, seed: 0 },
            )
            .unwrap();
            spoil(&mut subject);
            names.push(name.to_string());
            subjects.push(subject);
        }
    }
    let runner = Runner {
        compiler,
        platform: &platform,
        support: &platform.plain_args(),
    };
    names
        .into_iter()
        .zip(runner.run(&Vec::from_iter(&subjects)).unwrap())
        .collect()
}

fn faults(options: &str, text: &str) -> Vec<String> {
    let wrong = verdicts(options, text, |_| {})
        .into_iter()
        .filter(|(_, verdict)| !matches!(verdict, Verdict::Right(_)));
    wrong
        .map(|(name, verdict)| format!("{options}: {name}: {verdict:?}"))
        .collect()
}

#[test]
fn right_code_is_right_on_every_machine() {
    let others = [
        "-mtriple=riscv32",
        "-mtriple=thumbv7m-none-eabi",
        "-mtriple=x86_64-pc-windows-msvc",
        "-mtriple=arm64-apple-darwin",
    ];
    let all = MACHINES.iter().map(|machine| machine.options).chain(others);
    let faults = Vec::from_iter(all.flat_map(|options| faults(options, FUNCTIONS)));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn scalable_vectors_have_the_length_of_the_machine() {
    let text = "declare <vscale x 4 x i32> @llvm.vector.reverse.nxv4i32(<vscale x 4 x i32>)
        define <vscale x 4 x i32> @f(<vscale x 4 x i32> %v) {
          %r = call <vscale x 4 x i32> @llvm.vector.reverse.nxv4i32(<vscale x 4 x i32> %v)
          ret <vscale x 4 x i32> %r
        }";
    for options in [
        "-mtriple=aarch64 -mattr=+sve",
        "-mtriple=riscv64 -mattr=+v",
        "-mtriple=riscv32 -mcpu=generic-rv32 -mattr=+v,+zvl512b",
    ] {
        assert_eq!(faults(options, text), [""; 0]);
    }
}

#[test]
fn subnormals_may_be_lost_only_where_the_subtarget_adds_floats_on_neon() {
    let text = "define float @f(i32 %i) {
          %bits = and i32 %i, 1023
          %tiny = bitcast i32 %bits to float
          %sum = fadd float %tiny, %tiny
          ret float %sum
        }";
    let is_wrong = |options: &str, text: &str, old: &str, new: &str| {
        let spoil = |subject: &mut Subject| {
            subject.module = Module::parse(&subject.module.to_string().replacen(old, new, 1))
        };
        matches!(verdicts(options, text, spoil)[0].1, Verdict::Wrong(_))
    };
    let plain = "-mtriple=armv7a-linux-gnueabihf -mattr=+neon";
    let tuned = "-mtriple=armv7a-linux-gnueabihf -mattr=+neon,+neonfp";
    let tuned_function = text.replace(") {", ") \"target-features\"=\"+neon,+neonfp\" {");
    assert_eq!(faults(plain, text), [""; 0]);
    assert_eq!(faults(tuned, text), [""; 0]);
    assert_eq!(faults(plain, &tuned_function), [""; 0]);
    assert!(is_wrong(plain, text, "1023", "0"));
    assert!(is_wrong(tuned, &text.replace("1023", "-1"), "fadd", "fsub"));
}

/// The code is changed after the reference has been asked.
#[test]
fn each_kind_of_wrong_code_is_seen() {
    let edits = [
        ("arithmetic", "ashr", "lshr", Symptom::Result),
        (
            "arithmetic",
            "define signext",
            "define zeroext",
            Symptom::Result,
        ),
        (
            "arithmetic",
            "zext i7 %b to i32",
            "call i32 asm \"mov ${0:w}, w1\", \"=r\"()",
            Symptom::Result,
        ),
        ("memory", "store i16 %w", "store i32 0", Symptom::Memory),
        ("calls", "i8 signext 5", "i8 signext 6", Symptom::Calls),
        (
            "memory",
            "ret ptr",
            "store volatile i8 0, ptr null\nret ptr",
            Symptom::Crash,
        ),
        (
            "nothing",
            "ret void",
            "call void asm sideeffect \"mov x20, 0\", \"\"()\nret void",
            Symptom::Register,
        ),
    ];
    for (name, old, new, symptom) in edits {
        let spoil = |subject: &mut Subject| {
            subject.module = Module::parse(&subject.module.to_string().replacen(old, new, 1))
        };
        let text = Module::parse(FUNCTIONS).extract(name, true).to_string();
        let found = verdicts("-mtriple=aarch64", &text, spoil).pop().unwrap().1;
        assert!(
            matches!(&found, Verdict::Wrong(mismatch) if mismatch.symptom == symptom),
            "{new}: {found:?}"
        );
    }
}
