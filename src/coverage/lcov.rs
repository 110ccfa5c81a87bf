//! The tracefile of lcov, which `genhtml` and editors read. A block is seen once, so each count is 0 or 1.

use std::collections::{BTreeMap, BTreeSet};

use mirfuzz_llvm::{CodeMap, Lines};

#[derive(Default)]
struct Source<'a> {
    /// The line of each, and whether it was entered.
    functions: BTreeMap<&'a str, (u32, bool)>,
    lines: BTreeMap<u32, bool>,
}

pub(super) fn tracefile(map: &CodeMap, lines: &Lines, reached: &BTreeSet<u32>) -> String {
    let mut sources = BTreeMap::<&str, Source<'_>>::new();
    for (place, blocks) in map.places(lines) {
        let (source, first) = (sources.entry(place.file).or_default(), blocks.start);
        *source.lines.entry(place.line).or_default() |= reached.range(blocks).next().is_some();
        let function = map.function_of(first);
        if let Some(symbol) = function.symbol()
            && function.blocks.start == first
            && map.place_of(first, lines) == Some(place)
        {
            let known = source
                .functions
                .entry(symbol)
                .or_insert((place.line, false));
            known.1 |= reached.contains(&first);
        }
    }
    sources.iter().map(record).collect()
}

fn record((file, Source { functions, lines }): (&&str, &Source<'_>)) -> String {
    let mut text = format!("TN:\nSF:{file}\n");
    for (symbol, (line, _)) in functions {
        text += &format!("FN:{line},{symbol}\n");
    }
    for (symbol, &(_, is_hit)) in functions {
        text += &format!("FNDA:{},{symbol}\n", u8::from(is_hit));
    }
    let entered = functions.values().filter(|(_, is_hit)| *is_hit).count();
    text += &format!("FNF:{}\nFNH:{entered}\n", functions.len());
    for (line, &is_hit) in lines {
        text += &format!("DA:{line},{}\n", u8::from(is_hit));
    }
    let hit = lines.values().filter(|&&is_hit| is_hit).count();
    text + &format!("LF:{}\nLH:{hit}\nend_of_record\n", lines.len())
}
