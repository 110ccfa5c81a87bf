//! A folder in which CMake has built LLVM, perhaps no further than `ninja llc`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::cache::DependsOn;
use super::linkage::{Linkage, file_name};

/// Where generated tables and the objects of code generation are.
const FOLDERS: &[&str] = &["include/llvm/IR", "lib/CodeGen", "lib/MC", "lib/Target"];
/// The objects that `describe.cpp` asks, by parts of their paths. TableGen's output counts too.
const TABLES: &[&str] = &[
    "RegisterInfo",
    "RegisterBankInfo",
    "Subtarget",
    "MCTargetDesc.",
];
/// Those that make MIR of IR, and print and read it.
const SELECTION: &[&str] = &["ISel", "SelectionDAG", "MIRP"];

#[derive(Clone, Debug)]
pub(crate) struct BuildTree {
    pub(crate) root: PathBuf,
    settings: HashMap<String, String>,
}

impl BuildTree {
    pub(crate) fn around(linkage: &Linkage) -> Option<BuildTree> {
        // A generator of several configurations puts `Release/` between the root and `bin/`.
        let mut roots = linkage.prefix()?.ancestors().take(2);
        roots.find_map(|root| {
            let cache = std::fs::read_to_string(root.join("CMakeCache.txt")).ok()?;
            let settings = cache.lines().filter_map(|line| {
                let (key, value) = line.split_once('=')?;
                Some((key.split_once(':')?.0.to_owned(), value.to_owned()))
            });
            let tree = BuildTree {
                root: root.to_owned(),
                settings: settings.collect(),
            };
            tree.source().is_some().then_some(tree)
        })
    }

    pub(crate) fn setting(&self, name: &str) -> Option<&str> {
        let value = self.settings.get(name)?;
        (!value.is_empty()).then_some(value)
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        let value = self.setting(name).unwrap_or_default().to_uppercase();
        ["1", "ON", "YES", "TRUE", "Y"].contains(&&*value)
    }

    pub(crate) fn source(&self) -> Option<&Path> {
        let folder = self.setting("LLVM_SOURCE_DIR");
        Some(Path::new(folder.or(self.setting("CMAKE_HOME_DIRECTORY"))?))
    }

    /// The files that what is learned in `depends_on` depends on. An edit to a pass changes none.
    pub(crate) fn inputs(&self, depends_on: DependsOn) -> Vec<PathBuf> {
        let is_input = |path: &PathBuf| {
            let relative = path.strip_prefix(&self.root).unwrap_or(path);
            let mentions = |words: &[&str], text: &str| words.iter().any(|w| text.contains(w));
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("inc") => true,
                Some("o") => {
                    mentions(TABLES, file_name(path))
                        || depends_on == DependsOn::Selection
                            && mentions(SELECTION, &relative.to_string_lossy())
                }
                _ => false,
            }
        };
        let entries = FOLDERS
            .iter()
            .flat_map(|folder| WalkDir::new(self.root.join(folder)));
        let paths = entries.flatten().map(walkdir::DirEntry::into_path);
        paths.filter(is_input).collect()
    }
}
