//! Where the functions are, and what they are called.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use addr2line::gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};
use object::read::elf::{ElfSymbolTable64, Sym};
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, ReadCache, StringTable,
    SymbolKind,
};

use super::{Binary, Elf};

/// Where a distribution's packages of debug information go.
const BY_BUILD_ID: &str = "/usr/lib/debug/.build-id";

/// The file with the full table of symbols for the code in `path`: that itself, or one that is split off.
pub(crate) fn with_symbols(path: &Path) -> Option<PathBuf> {
    let file = ReadCache::new(File::open(path).ok()?);
    let code = object::File::parse(&file).ok()?;
    if code.section_by_name(".symtab").is_some() {
        return Some(path.to_owned());
    }
    let (first, rest) = code.build_id().ok()??.split_first()?;
    let rest = String::from_iter(rest.iter().map(|byte| format!("{byte:02x}")));
    let split_off = Path::new(BY_BUILD_ID).join(format!("{first:02x}/{rest}.debug"));
    split_off.is_file().then_some(split_off)
}

impl Binary<'_> {
    /// In order, from the tables for unwinding, which stripping leaves.
    pub(super) fn function_starts(&self) -> Vec<u64> {
        let mut starts = vec![self.text.start];
        if let Some(section) = self.elf.section_by_name(".eh_frame") {
            let frames = EhFrame::new(section.data().unwrap_or_default(), LittleEndian);
            let bases = BaseAddresses::default().set_eh_frame(section.address());
            let mut entries = frames.entries(&bases);
            while let Ok(Some(entry)) = entries.next() {
                if let CieOrFde::Fde(entry) = entry
                    && let Ok(entry) = entry.parse(EhFrame::cie_from_offset)
                {
                    starts.push(entry.initial_address());
                }
            }
        }
        starts.retain(|start| self.text.contains(start));
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// The mangled names of the functions that other files can call, by their addresses.
    pub(super) fn exported_names(&self) -> HashMap<u64, String> {
        names(self.elf, ".dynstr", self.elf.dynamic_symbol_table()).unwrap_or_default()
    }

    /// Those of all functions, unless the file is stripped.
    pub(super) fn all_names(&self) -> Option<HashMap<u64, String>> {
        let file = ReadCache::new(File::open(with_symbols(self.path)?).ok()?);
        let elf = Elf::parse(&file).ok()?;
        names(&elf, ".strtab", elf.symbol_table())
    }
}

fn names<'a>(
    elf: &Elf<'a>,
    strings: &str,
    table: Option<ElfSymbolTable64<'a, '_, Endianness, &'a ReadCache<File>>>,
) -> Option<HashMap<u64, String>> {
    // The table's own strings would be read from the file one by one.
    let strings = elf.section_by_name(strings)?.data().ok()?;
    let strings = StringTable::new(strings, 0, strings.len() as u64);
    let mut names = HashMap::<u64, String>::new();
    for symbol in table?.symbols() {
        if symbol.kind() == SymbolKind::Text && symbol.is_definition() {
            let name = symbol.elf_symbol().name(elf.endian(), strings).ok()?;
            let name = String::from_utf8_lossy(name);
            // Of several for one function, two builds must pick the same.
            let known = names.entry(symbol.address()).or_default();
            if known.is_empty() || *name < **known {
                *known = name.into_owned();
            }
        }
    }
    Some(names)
}
