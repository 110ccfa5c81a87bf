//! MIR ties a stack object to its `alloca` by name, and Clang's release builds name no value. After a
//! stop, stack colouring then dies on the missing `alloca`, which no compilation straight through does.

use std::collections::HashSet;

use mirfuzz_ir::{Symbol, rename};
use mirfuzz_llvm::Language;

use crate::Batch;

fn in_function(text: &str) -> String {
    let unnamed = HashSet::<&str>::from_iter(text.lines().filter_map(|line| {
        let (number, _) = line
            .trim_start()
            .strip_prefix('%')?
            .split_once(" = alloca ")?;
        number.parse::<u32>().is_ok().then_some(number)
    }));
    rename(text, |symbol: &Symbol<'_>| {
        let is_one = symbol.sigil == '%' && unnamed.contains(&*symbol.name);
        is_one.then(|| format!("unnamed.{}", symbol.name))
    })
}

fn in_module(text: &str) -> String {
    let pieces = text.split_inclusive("\n}").map(|piece| {
        let (others, function) = piece.split_at(piece.rfind("define ").unwrap_or(piece.len()));
        others.to_owned() + &in_function(function)
    });
    pieces.collect()
}

impl Batch {
    /// With a name for each `alloca` that may share its slot.
    pub(crate) fn with_named_locals(mut self) -> Batch {
        // A type may have a number for its name too.
        let is_fit = |text: &str| text.contains("@llvm.lifetime.") && !text.contains("\n%0 = type");
        for unit in &mut self.units {
            if self.language == Language::Ir && is_fit(&unit.text) {
                unit.text = in_module(&unit.text);
            }
        }
        self
    }
}
