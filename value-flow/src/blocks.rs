//! Which block after the passes is which block before them. No label on a block survives LLVM's parser.

use foldhash::HashMap;
use mirfuzz_mir::{Block, Function};

use crate::{Changes, label_of};

/// For each block of each function, a name that it shares with at most one of the other.
pub(crate) fn names(
    before: &Function,
    after: &Function,
    changes: Changes,
) -> [Vec<Option<u32>>; 2] {
    let labels = |block: &Block| Vec::from_iter(block.instructions.iter().filter_map(label_of));
    let blocks = before.blocks.iter().enumerate();
    let homes = HashMap::from_iter(
        blocks
            .flat_map(|(index, block)| labels(block).into_iter().map(move |label| (label, index))),
    );
    // LLVM numbers blocks as it reads them, and only the passes that lay them out do so again.
    let as_read = Vec::from_iter((0..before.blocks.len() as u32).map(Some));
    let as_written = Vec::from_iter(before.blocks.iter().map(|block| Some(block.number)));
    let agreement = |names: &Vec<Option<u32>>| {
        let votes = after.blocks.iter().flat_map(|block| {
            let homes = labels(block)
                .into_iter()
                .filter_map(|label| homes.get(&label));
            homes.map(|&home| {
                if names[home] == Some(block.number) {
                    1
                } else {
                    -1
                }
            })
        });
        votes.sum::<isize>()
    };
    match [as_written, as_read].into_iter().max_by_key(agreement) {
        Some(names) if changes != Changes::Layout => [
            names,
            after
                .blocks
                .iter()
                .map(|block| Some(block.number))
                .collect(),
        ],
        _ => [before, after].map(|function| {
            function
                .blocks
                .iter()
                .map(|block| labels(block).first().copied())
                .collect()
        }),
    }
}
