//! For any function and any predicate, every step is valid, interesting and smaller.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use mirfuzz_llvm::Args;
use mirfuzz_mir::{Function, Module};
use mirfuzz_reducer::Candidate;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::{LLVM, complaint, steps};

/// A block: its instructions, each a kind with two operands, and where its branch may go.
type Block = (Vec<(u8, Index, Index)>, Option<Index>);

/// AArch64 in SSA form, with any control flow. Each block reads the entry's values, its own, and a
/// PHI of its predecessors' last ones.
fn function(blocks: &[Block]) -> String {
    let last = blocks.len() - 1;
    let branch = |from: usize| {
        let to = 1 + blocks[from].1.filter(|_| from < last)?.index(last);
        (to != from + 1).then_some(to)
    };
    let mut text = "---\nname: f\ntracksRegLiveness: true\nstack:\n".to_owned();
    text += "  - { id: 0, size: 8, alignment: 8 }\nbody: |\n";
    let mut of_entry = Vec::new();
    for (number, (code, _)) in blocks.iter().enumerate() {
        let mut lines = Vec::new();
        let mut values: Vec<String> = of_entry.clone();
        values.push(format!("%in{number}"));
        if number == 0 {
            lines.extend(["liveins: $x0", "%in0:gpr64 = COPY $x0"].map(String::from));
        } else {
            let before = (0..=last).filter(|&b| b + 1 == number || branch(b) == Some(number));
            let inputs: Vec<_> = before.map(|b| format!("%out{b}, %bb.{b}")).collect();
            lines.push(format!("%in{number}:gpr64 = PHI {}", inputs.join(", ")));
        }
        for (place, (kind, a, b)) in code.iter().enumerate() {
            let (a, b) = (a.get(&values), b.get(&values));
            let new = format!("%v{number}_{place}");
            lines.extend(instructions(*kind, &new, a, b));
            values.push(new);
        }
        let out = values.last().unwrap();
        lines.push(format!("%out{number}:gpr64 = COPY {out}"));
        if let Some(to) = branch(number) {
            lines.push(format!("$xzr = SUBSXrr {out}, %in0, implicit-def $nzcv"));
            lines.push(format!("Bcc 1, %bb.{to}, implicit $nzcv"));
            lines.push(format!("B %bb.{}", number + 1));
        } else if number == last {
            lines.push(format!("$x0 = COPY {out}"));
            lines.push("RET_ReallyLR implicit $x0".to_owned());
        }
        writeln!(text, "  bb.{number}:\n    {}", lines.join("\n    ")).unwrap();
        if number == 0 {
            of_entry = values;
        }
    }
    text + "...\n"
}

fn instructions(kind: u8, new: &str, a: &str, b: &str) -> Vec<String> {
    match kind {
        0 => vec![format!("{new}:gpr64 = MOVZXi 77, 0")],
        1 => vec![format!("{new}:gpr64 = ADDXrr {a}, {b}")],
        2 => vec![format!("{new}:gpr64 = COPY {a}")],
        3 => vec![
            format!("STRXui {a}, %stack.0, 0 :: (store (s64) into %stack.0)"),
            format!("{new}:gpr64 = LDRXui %stack.0, 0 :: (load (s64) from %stack.0)"),
        ],
        4 => vec![
            format!(
                "{new}p:xseqpairsclass = REG_SEQUENCE {a}, %subreg.sube64, {b}, %subreg.subo64"
            ),
            format!("{new}:gpr64 = COPY {new}p.subo64"),
        ],
        5 => vec![
            format!("dead $xzr = SUBSXrr {a}, {b}, implicit-def $nzcv"),
            format!("{new}:gpr64 = CSELXr {a}, {b}, 0, implicit $nzcv"),
        ],
        _ => vec![
            format!("{new}:gpr64 = EORXrr {a}, {b}"),
            format!("HINT 0, implicit {new}"),
        ],
    }
}

fn opcodes(candidate: &Candidate) -> Vec<&str> {
    let code = candidate.module().functions[0].instructions();
    code.map(|instruction| &*instruction.opcode).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_step_is_valid_interesting_and_smaller(
        blocks in vec((vec((0..7u8, any::<Index>(), any::<Index>()), 0..6), any::<Option<Index>>()), 1..7),
        needed in vec(any::<Index>(), 0..4),
        salt: u64,
        described: bool,
    ) {
        let text = function(&blocks);
        let start = Candidate::new(Module::parse(&text).unwrap());
        let all = opcodes(&start);
        // Some opcodes must stay, and a third of all candidates are turned down for no reason.
        let is_interesting = |candidate: &Candidate| {
            let mut hasher = DefaultHasher::new();
            (salt, candidate.text()).hash(&mut hasher);
            let left = opcodes(candidate);
            !hasher.finish().is_multiple_of(3) && needed.iter().all(|one| left.contains(one.get(&all)))
        };
        let args = Args::new(["-mtriple=aarch64"]);
        let target = described.then(|| LLVM.describe(&args).unwrap());
        let found = steps(&text, target.as_deref(), 1, is_interesting);
        for pair in found.windows(2) {
            prop_assert!(is_interesting(&pair[1]));
            prop_assert!(pair[1].size() <= pair[0].size());
            prop_assert!(!pair[1].text().contains("undef") && !pair[1].text().contains("IMPLICIT_DEF"));
        }

        let renamed = found.iter().enumerate().map(|(index, step)| Function {
            name: format!("step{index}").into(),
            ..step.module().functions[0].clone()
        });
        let together = Module::new(renamed.collect()).to_string();
        prop_assert_eq!(complaint(&args, &together), None);

        let parallel = steps(&text, target.as_deref(), 3, is_interesting);
        prop_assert!(parallel.iter().map(Candidate::text).eq(found.iter().map(Candidate::text)));
    }
}
