//! The options of an `llc` command, apart from its input and output.

use std::fmt;

use mirfuzz_finding::words;

/// Options whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "o",
    "x",
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "target-abi",
    "float-abi",
    "filetype",
    "run-pass",
    "passes",
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
    "regalloc",
    "stress-regalloc",
    "relocation-model",
    "code-model",
    "frame-pointer",
];

/// Each word is one option, spelled `-name` or `-name=value`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Args(Vec<String>);

impl Args {
    /// The options that decide which registers and instructions exist.
    pub const SUBTARGET: &[&str] = &[
        "mtriple",
        "march",
        "mcpu",
        "mattr",
        "target-abi",
        "float-abi",
    ];

    /// Reads options as people type them. The input and `-o` are left out.
    pub fn new<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> Self {
        Args::read(words, |_| false)
    }

    /// `needs_value` knows more options whose value may be the next word.
    pub(crate) fn read<T: AsRef<str>>(
        words: impl IntoIterator<Item = T>,
        needs_value: impl Fn(&str) -> bool,
    ) -> Self {
        let mut options: Vec<String> = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let word = word.as_ref();
            let option = word.trim_start_matches('-');
            if option.is_empty() || option == word {
                // A number cannot be the input, so it is the value of the option before it.
                let last = options.last_mut().filter(|last| !last.contains('='));
                if let (Some(last), Ok(_)) = (last, word.parse::<u64>()) {
                    *last = format!("{last}={word}");
                }
                continue;
            }
            let value =
                (TAKE_A_VALUE.contains(&option) || needs_value(option)).then(|| words.next());
            let option = match value.flatten() {
                Some(value) => format!("-{option}={}", value.as_ref()),
                None => format!("-{option}"),
            };
            if !matches!(name_of(&option), "o" | "o-" | "x") {
                options.push(option);
            }
        }
        Args(options)
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|option| name_of(option) == name)
    }

    /// The last value given to the option `name`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.0.iter().filter(move |option| name_of(option) == name);
        named.filter_map(|option| Some(option.split_once('=')?.1))
    }

    /// Adds `option`, in place of any of the same name.
    #[must_use]
    pub fn with(&self, option: impl Into<String>) -> Self {
        let option = option.into();
        let mut args = self.without(&[name_of(&option)]);
        args.0.push(option);
        args
    }

    #[must_use]
    pub fn with_all(&self, options: &[&str]) -> Args {
        let with = |args: Args, &option| args.with(option);
        options.iter().fold(self.clone(), with)
    }

    #[must_use]
    pub fn without(&self, names: &[&str]) -> Self {
        // The new pass manager's own option to verify comes and goes with that of the old one.
        let is_verified = !names.contains(&"verify-machineinstrs");
        self.filtered(|name| !names.contains(&name) && (is_verified || name != "verify-each"))
    }

    /// With the machine verifier after each pass, unless the command says otherwise.
    #[must_use]
    pub fn verifying(&self) -> Self {
        match self.has("verify-machineinstrs") {
            true => self.clone(),
            false => self.with("-verify-machineinstrs"),
        }
    }

    /// The options needed to load a file for this command, and nothing else.
    #[must_use]
    pub fn target(&self) -> Self {
        self.filtered(|name| Args::SUBTARGET.contains(&name) || name.ends_with("subreg-liveness"))
    }

    /// `word` as one word of a shell command on one line.
    pub fn quote(word: &str) -> String {
        words::quote(word)
    }

    fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept = self.0.iter().filter(|option| keep(name_of(option)));
        Args(kept.cloned().collect())
    }
}

pub(crate) fn name_of(option: &str) -> &str {
    let option = option.trim_start_matches('-');
    option.split_once('=').map_or(option, |(name, _)| name)
}

/// Quoted for a shell, and so for a `RUN:` line.
impl fmt::Display for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words::join(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Args {
        Args::new(line.split(' '))
    }

    #[test]
    fn spellings_are_made_uniform() {
        let args = read("--mtriple arm -O2 -o - %s -x mir -run-pass=a -tail-dup-size 4 -o=x -");
        assert_eq!(
            args.to_string(),
            "-mtriple=arm -O2 -run-pass=a -tail-dup-size=4"
        );
    }

    #[test]
    fn a_value_may_start_with_a_dash() {
        assert_eq!(read("-mattr -sse").value("mattr"), Some("-sse"));
    }

    #[test]
    fn with_replaces_an_option_of_the_same_name() {
        let args = read("-run-pass=a -run-pass=b -mcpu=x").with("-run-pass=none");
        assert_eq!(args.to_string(), "-mcpu=x -run-pass=none");
        assert_eq!(args.target().to_string(), "-mcpu=x");
    }

    #[test]
    fn shell_characters_stay_text() {
        let args = Args::new(["-passes=print<x>;'$(id)'\n"]);
        assert_eq!(args.to_string(), r"'-passes=print<x>;'\''$(id)'\'' '");
    }
}
