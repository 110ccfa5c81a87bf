//! A folder in which CMake has built LLVM, perhaps no further than `ninja llc`.

use std::collections::HashMap;
use std::ffi::OsString;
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
    "InstrInfo",
    // These say which registers are reserved, and which types are legal.
    "FrameLowering",
    "ISelLowering",
    "TargetLowering",
    "TargetMachine",
];
/// Those that make MIR of IR, and print and read it. Not every back end keeps those of GlobalISel in
/// a folder of that name.
const SELECTION: &[&str] = &[
    "ISel",
    "SelectionDAG",
    "MIRP",
    "Lowering",
    "CallingConv",
    "Legalize",
    "RegBank",
    "InstructionSelector",
    "Combiner",
    "MachineFunctionInfo",
];

#[derive(Clone, Debug)]
pub(crate) struct BuildTree {
    pub(crate) root: PathBuf,
    settings: HashMap<String, String>,
    /// That of this `llc`, if the tree builds several.
    configuration: Option<OsString>,
}

impl BuildTree {
    pub(crate) fn around(linkage: &Linkage) -> Option<BuildTree> {
        BuildTree::with_prefix(linkage.prefix()?)
    }

    /// `prefix` holds `bin/`. Another project's tree may be above an LLVM that it has unpacked.
    fn with_prefix(prefix: &Path) -> Option<BuildTree> {
        // A generator of several configurations puts `Release/` between the root and `bin/`.
        let configured = (prefix.parent()?, prefix.file_name());
        [(prefix, None), configured]
            .into_iter()
            .find_map(|(root, configuration)| {
                let cache = std::fs::read_to_string(root.join("CMakeCache.txt")).ok()?;
                let settings = cache.lines().filter_map(|line| {
                    let (key, value) = line.split_once('=')?;
                    Some((key.split_once(':')?.0.to_owned(), value.to_owned()))
                });
                let tree = BuildTree {
                    root: root.to_owned(),
                    settings: settings.collect(),
                    configuration: configuration.map(OsString::from),
                };
                let is_built_here =
                    configuration.is_none_or(|own| tree.configurations().any(|one| one == own));
                (tree.source().is_some() && is_built_here).then_some(tree)
            })
    }

    fn configurations(&self) -> impl Iterator<Item = &str> {
        self.setting("CMAKE_CONFIGURATION_TYPES")
            .unwrap_or_default()
            .split(';')
    }

    /// Whether a path within the tree is an object of another configuration.
    fn is_of_other_configuration(&self, path: &Path) -> bool {
        let Some(own) = &self.configuration else {
            return false;
        };
        path.iter()
            .any(|part| part != own && self.configurations().any(|one| one == part))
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
        // CMake sets it for the project of that name, even within another.
        self.setting("LLVM_SOURCE_DIR").map(Path::new)
    }

    /// The files that what is learned in `depends_on` depends on. An edit to a pass changes none.
    pub(crate) fn inputs(&self, depends_on: DependsOn) -> Vec<PathBuf> {
        let is_input = |path: &PathBuf| {
            let relative = path.strip_prefix(&self.root).unwrap_or(path);
            let mentions = |words: &[&str], text: &str| words.iter().any(|w| text.contains(w));
            match path.extension().and_then(|extension| extension.to_str()) {
                _ if self.is_of_other_configuration(relative) => false,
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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const LLVM: &str = "LLVM_SOURCE_DIR:STATIC=/llvm\n";

    fn tree(cache: &str, files: &[&str]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("CMakeCache.txt"), cache).unwrap();
        for file in files
            .iter()
            .map(|file| root.path().join("lib/Target").join(file))
        {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        root
    }

    #[test]
    fn a_tree_is_llvms_only_if_it_builds_this_llc() {
        let other = tree("CMAKE_HOME_DIRECTORY:INTERNAL=/other\n", &[]);
        assert!(BuildTree::with_prefix(other.path()).is_none());
        let own = tree(LLVM, &[]);
        assert!(BuildTree::with_prefix(own.path()).is_some());
        assert!(BuildTree::with_prefix(&own.path().join("unpacked")).is_none());
    }

    #[test]
    fn the_inputs_are_the_objects_of_its_configuration_that_decide_what_is_learned() {
        let cache = format!("{LLVM}CMAKE_CONFIGURATION_TYPES:STRING=Debug;Release\n");
        let files = [
            "a.dir/Debug/AISelLowering.cpp.o",
            "a.dir/Release/AISelLowering.cpp.o",
            "a.dir/Release/ALegalizerInfo.cpp.o",
            "a.dir/Release/APeephole.cpp.o",
        ];
        let root = tree(&cache, &files);
        let tree = BuildTree::with_prefix(&root.path().join("Release")).unwrap();
        let counts = |depends_on| {
            let inputs = tree.inputs(depends_on);
            files.map(|file| inputs.iter().any(|input| input.ends_with(file)))
        };
        assert_eq!(counts(DependsOn::Tables), [false, true, false, false]);
        assert_eq!(counts(DependsOn::Selection), [false, true, true, false]);
    }
}
