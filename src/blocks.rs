//! How many blocks of a patch or a pass were reached, and where the others are.

use std::collections::BTreeSet;

use mirfuzz_finding::words::counted;
use mirfuzz_llvm::{CodeMap, Place};
use mirfuzz_service::{Blocks, Missed};

/// So many are named in text. JSON has all.
const FUNCTIONS_SHOWN: usize = 20;
const LINES_SHOWN: usize = 12;

pub(crate) fn account(map: &CodeMap, wanted: &BTreeSet<u32>, reached: &BTreeSet<u32>) -> Blocks {
    let (unreached, lines) = (Vec::from_iter(wanted - reached), map.lines());
    let is_beside = |one: &u32, next: &u32| map.function_of(*one).blocks.contains(next);
    let missed = |own: &[u32]| {
        let function = map.function_of(own[0]);
        let blocks = wanted.range(function.blocks.clone()).count() as u64;
        let place = |&block: &u32| map.place_of(block, lines.as_ref()?);
        let places = BTreeSet::from_iter(own.iter().filter_map(place));
        Missed {
            function: function.name(),
            pass: map.pass_of(own[0]).map(str::to_owned),
            blocks,
            reached: blocks - own.len() as u64,
            lines: places.iter().map(Place::to_string).collect(),
        }
    };
    let mut missed = Vec::from_iter(unreached.chunk_by(is_beside).map(missed));
    missed.sort_by_key(|one| std::cmp::Reverse(one.blocks - one.reached));
    Blocks {
        blocks: wanted.len() as u64,
        reached: (wanted.len() - unreached.len()) as u64,
        missed,
    }
}

pub(crate) fn of_patch(patch: &Blocks) -> String {
    let (blocks, reached) = (counted(patch.blocks, "block"), were(patch.reached));
    format!("the patch changed {blocks}; {reached} reached\n") + &not_reached(patch, true)
}

pub(crate) fn of_pass(name: &str, pass: &Blocks) -> String {
    let (blocks, reached) = (counted(pass.blocks, "block"), were(pass.reached));
    format!("{name} has {blocks}; {reached} reached\n") + &not_reached(pass, false)
}

fn were(count: u64) -> String {
    format!("{count} {}", if count == 1 { "was" } else { "were" })
}

fn not_reached(all: &Blocks, names_passes: bool) -> String {
    let line = |one: &Missed| {
        let (left, pass) = (
            one.blocks - one.reached,
            one.pass.iter().filter(|_| names_passes),
        );
        let of_pass = String::from_iter(pass.map(|pass| format!(" of {pass}")));
        let lines = match &one.lines[..] {
            [] => String::new(),
            lines => format!(", at {}", some_of(&with_each_file_once(lines), LINES_SHOWN)),
        };
        format!(
            "    not reached: {left} of {} in {}{of_pass}{lines}\n",
            one.blocks, one.function
        )
    };
    let (shown, rest) = all.missed.split_at(all.missed.len().min(FUNCTIONS_SHOWN));
    let more = (!rest.is_empty()).then(|| {
        let functions = counted(rest.len(), "more function");
        format!("    not reached: blocks of {functions}, which --json lists\n")
    });
    shown.iter().map(line).chain(more).collect()
}

fn with_each_file_once(places: &[String]) -> Vec<String> {
    let mut last = None;
    let short = places.iter().map(|place| match place.rsplit_once(':') {
        Some((file, line)) if last.replace(file) == Some(file) => line.to_owned(),
        _ => place.clone(),
    });
    short.collect()
}

/// The first of `names`, and how many others there are.
pub(crate) fn some_of(names: &[String], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
