//! The files that the user's own options of `llc` name, such as a plugin or a file of remarks.
//!
//! They are the user's, so `llc` may use them. They hold for the whole process, as its command line does.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use mirfuzz_finding::script;
use parking_lot::RwLock;

use crate::Confinement;
use crate::args::name_of;
use crate::{Args, Error, Llvm};

/// Each option that may do more than change the code, with the path that its value would be.
static OPTIONS: RwLock<BTreeMap<String, Option<PathBuf>>> = RwLock::new(BTreeMap::new());

impl Llvm {
    /// Reads options that the user has typed, and lets `llc` use the files that they name.
    pub fn users_options(&self, words: &[String]) -> Result<Args, Error> {
        let (help, args) = (self.help()?, self.help()?.args(words));
        let is_switch = |name: &str| help.is_switch(name);
        let mut options = OPTIONS.write();
        for option in args
            .words()
            .iter()
            .filter(|option| !script::is_inert(option, &is_switch))
        {
            let value = option.split_once('=').map_or("", |(_, value)| value);
            let is_path = value.contains(['/', '.'])
                || Path::new(value).exists()
                || script::names_file(option);
            options.insert(
                option.clone(),
                path::absolute(value).ok().filter(|_| is_path),
            );
        }
        Ok(args)
    }
}

/// Whether `args` hold such an option. It may write a file in the working directory.
pub(crate) fn are_in(args: &Args) -> bool {
    let options = OPTIONS.read();
    args.words().iter().any(|word| options.contains_key(word))
}

/// `args`, with paths that hold in any working directory.
pub(crate) fn resolved(args: &Args) -> Vec<String> {
    let options = OPTIONS.read();
    let resolve = |word: &String| match options.get(word) {
        Some(Some(path)) => format!("-{}={}", name_of(word), path.display()),
        _ => word.clone(),
    };
    args.words().iter().map(resolve).collect()
}

pub(crate) fn granted(mut confinement: Confinement) -> Confinement {
    let options = OPTIONS.read();
    for path in options.values().flatten() {
        match path.exists() {
            true => confinement.writable.push(path.clone()),
            // Landlock has no rule for a file that is yet to be made.
            false => confinement
                .outlets
                .extend(path.parent().map(Path::to_owned)),
        }
    }
    confinement
}
