//! The control-flow graph and its dominators.

use mirfuzz_mir::{Block, Cfg, Dominators, Function, Module, Successor};
use proptest::prelude::*;

use crate::models::seeded;

#[test]
fn successors_are_inferred_from_branches_and_fall_through() {
    let text = "name: f\nbody: |\n  bb.5:\n    JCC %bb.7\n  bb.6:\n    JMP %bb.5\n  bb.7:\n    %0 = PHI %1, %bb.5\n";
    let cfg = Cfg::new(&Module::parse(text).unwrap().functions[0], |instruction| {
        instruction.opcode == "JMP"
    });
    assert_eq!(
        [0, 1, 2].map(|block| cfg.successors(block)),
        [&[2, 1][..], &[0], &[]]
    );
}

fn reaches(edges: &[Vec<u32>], goal: usize, avoided: usize) -> bool {
    let (mut pending, mut seen) = (vec![0], vec![false; edges.len()]);
    while let Some(block) = pending.pop() {
        if block != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(edges[block].iter().map(|&next| next as usize));
        }
    }
    seen[goal]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_dominator_is_on_every_path(edges in prop::collection::vec(prop::collection::vec(0..8_u32, 0..3), 8)) {
        let block = |(number, targets): (u32, &Vec<u32>)| Block {
            successors: Some(targets.iter().copied().map(Successor::new).collect()),
            ..Block::new(number)
        };
        let function = Function { blocks: (0..).zip(&edges).map(block).collect(), ..Function::new("f") };
        let dominators = Dominators::new(&Cfg::new(&function, |_| false));
        for (a, b) in (0..8).flat_map(|a| (0..8).map(move |b| (a, b))) {
            prop_assert_eq!(dominators.dominates(a, b), !reaches(&edges, b, a));
        }
    }
}
