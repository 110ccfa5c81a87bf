//! Gives the blocks of a build to its functions, its passes and its lines.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use cpp_demangle::{DemangleOptions, Symbol};

use super::{Binary, Lines, Place, with_symbols};
use crate::is_same_name;

/// Blocks are numbered as [`crate::Coverage`] numbers them.
#[derive(Debug)]
pub struct CodeMap {
    text: Range<u64>,
    /// The address of each block.
    starts: Vec<u64>,
    functions: Vec<Function>,
    /// The indices of the functions of each pass, by its argument.
    passes: BTreeMap<String, Vec<usize>>,
    with_symbols: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Function {
    pub blocks: Range<u32>,
    address: u64,
    symbol: Option<String>,
}

impl Function {
    /// Mangled. In a stripped build, only what other files can call has one.
    pub fn symbol(&self) -> Option<&str> {
        self.symbol.as_deref()
    }

    /// Its address stands for a name that the build lacks.
    pub fn name(&self) -> String {
        let Some(symbol) = self.symbol() else {
            return format!("{:#x}", self.address);
        };
        let options = DemangleOptions::new().no_params().no_return_type();
        let parsed = Symbol::new(symbol).ok();
        let name = parsed.and_then(|parsed| parsed.demangle(&options).ok());
        name.map_or(symbol.to_owned(), |name| {
            without_template_arguments(&name.replace("(anonymous namespace)::", ""))
        })
    }
}

/// They would fill many lines. The name of an operator may have an odd bracket, and is left as it is.
fn without_template_arguments(name: &str) -> String {
    let mut depth = 0;
    let short = String::from_iter(name.chars().filter(|&letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth == 0 && letter != '>'
    }));
    if depth == 0 { short } else { name.to_owned() }
}

impl CodeMap {
    pub(crate) fn of(binary: &Binary<'_>) -> CodeMap {
        let entries = binary.function_starts();
        let (starts, functions) = binary.layout(&entries);
        let mut names = binary
            .all_names()
            .unwrap_or_else(|| binary.exported_names());
        let passes = binary.passes(&entries, &names);
        let function = |(&address, own): (&u64, Range<usize>)| Function {
            blocks: own.start as u32..own.end as u32,
            address,
            symbol: names.remove(&address),
        };
        CodeMap {
            functions: entries.iter().zip(functions).map(function).collect(),
            text: binary.text.clone(),
            with_symbols: with_symbols(binary.path),
            starts,
            passes,
        }
    }

    /// In the order of their blocks.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// That of the function of `block`, among [`CodeMap::functions`].
    pub fn index_of(&self, block: u32) -> usize {
        (self.functions).partition_point(|function| function.blocks.end <= block)
    }

    pub fn function_of(&self, block: u32) -> &Function {
        &self.functions[self.index_of(block)]
    }

    /// Each pass and analysis, as `-run-pass` names it, with its functions.
    pub fn passes(&self) -> impl Iterator<Item = (&str, Vec<&Function>)> {
        self.passes.iter().map(|(pass, own)| {
            let functions = own.iter().map(|&index| &self.functions[index]);
            (&**pass, functions.collect())
        })
    }

    /// None if the build has no such pass.
    pub fn blocks_of_pass(&self, name: &str) -> Option<Vec<u32>> {
        let (_, functions) = self.passes().find(|(pass, _)| is_same_name(pass, name))?;
        let blocks = functions.iter().flat_map(|one| one.blocks.clone());
        Some(blocks.collect())
    }

    /// The first pass that has the function of `block`.
    pub fn pass_of(&self, block: u32) -> Option<&str> {
        let (index, mut all) = (self.index_of(block), self.passes.iter());
        Some(all.find(|(_, own)| own.binary_search(&index).is_ok())?.0)
    }

    /// None if the build has no debug information.
    pub fn lines(&self) -> Option<Lines> {
        Lines::of(self.with_symbols.as_ref()?, self.text.clone())
    }

    pub fn place_of<'a>(&self, block: u32, lines: &'a Lines) -> Option<Place<'a>> {
        let end = self.starts.get(block as usize + 1);
        lines.place(self.starts[block as usize]..*end.unwrap_or(&self.text.end))
    }

    /// Each line with some blocks that have code of it. A line may come many times.
    pub fn places<'a>(&self, lines: &'a Lines) -> impl Iterator<Item = (Place<'a>, Range<u32>)> {
        let after = |address| self.starts.partition_point(|&start| start <= address) as u32;
        let rows = lines.within(self.text.clone());
        rows.map(move |(row, place)| {
            let last = row.end.saturating_sub(1);
            (place, after(row.start).saturating_sub(1)..after(last))
        })
    }
}
