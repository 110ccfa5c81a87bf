//! The options that an `llc` has, from `--help-hidden`.

use std::collections::HashMap;

use super::discover::QUERY_TIME;
use crate::{Args, Error, Language, Llvm};

/// How the help names the values that are numbers or come from a fixed set.
const PLAIN_VALUES: &[&str] = &[
    "<int>", "<uint>", "<long>", "<ulong>", "<number>", "<N>", "<value>",
];
/// Only a build with assertions has these, and they change no code.
const DIAGNOSTIC: &[&str] = &["debug", "debug-only", "stats", "debug-buffer-size"];

#[derive(Clone, Debug)]
pub struct Help(HashMap<String, Value>);

#[derive(Clone, Copy, Debug)]
struct Value {
    is_required: bool,
    is_free_text: bool,
}

impl Help {
    fn parse(text: &str) -> Help {
        let options = text.lines().filter_map(|line| {
            // The names of an enumeration's values are indented further, and start with `=`.
            let option = line.trim_start().strip_prefix('-')?;
            let option = option.trim_start_matches('-').split("  ").next()?;
            let option = option.split(" - ").next()?.trim_end();
            let (name, value) = option.split_once(['=', ' ']).unwrap_or((option, ""));
            let value = Value {
                is_required: !value.is_empty() && !name.ends_with('['),
                is_free_text: !value.is_empty()
                    && !PLAIN_VALUES.contains(&value.trim_end_matches(']')),
            };
            Some((name.trim_end_matches('[').to_owned(), value))
        });
        // An enumeration whose value may be left out is listed twice, and first without one.
        Help(options.rev().collect())
    }

    /// Whether `option`, such as `-stress-regalloc=4`, is known.
    pub fn has(&self, option: &str) -> bool {
        let name = crate::args::name_of(option);
        self.0.contains_key(name) || matches!(name, "O0" | "O1" | "O2" | "O3")
    }

    /// Whether the option `name` is known, and takes at most a number or one of a fixed set.
    pub fn is_switch(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| !value.is_free_text)
    }

    /// The names of the options that need no value.
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(|(_, value)| !value.is_required)
            .map(|(name, _)| &**name)
    }

    /// As [`Args::new`], but any option that needs a value may have it as the next word. Those that
    /// only make LLVM talk are left out.
    pub fn args<T: AsRef<str>>(&self, words: impl IntoIterator<Item = T>) -> Args {
        let needs_value = |name: &str| {
            name == "debug-only" || self.0.get(name).is_some_and(|value| value.is_required)
        };
        Args::read(words, needs_value).without(DIAGNOSTIC)
    }
}

impl Llvm {
    pub fn help(&self) -> Result<&Help, Error> {
        if let Some(known) = self.known.help.get() {
            return Ok(known);
        }
        let text = self.cached("options", &[], || {
            let args = Args::new(["-help-hidden"]);
            let finished = self.run(&args, Language::Ir, "", QUERY_TIME)?;
            match finished.succeeded() {
                true => Ok(finished.stdout),
                false => Err(self.broken(crate::Fault::DoesNotStart(finished.complaint()))),
            }
        })?;
        let help = Help::parse(&String::from_utf8_lossy(&text));
        Ok(self.known.help.get_or_init(|| help))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "  --exception-model=<value>   - exception model\n    =sjlj  -   SjLj\n  \
                        --stats-file=<filename> - File\n  --outline[=<value>]  - Optional\n  \
                        --merge   - Bare\n  --merge=<value>  - Or not\n    =always  -   All\n  \
                        --fast-isel   - Enable it\n  -I <directory>  - Search path\n";

    #[test]
    fn a_value_is_the_next_word_only_where_one_is_needed() {
        let words =
            "-exception-model sjlj -outline a.ll -merge -fast-isel b.ll -debug-only isel -stats";
        let args = Help::parse(HELP).args(words.split(' '));
        assert_eq!(
            args.to_string(),
            "-exception-model=sjlj -outline -merge -fast-isel"
        );
    }

    #[test]
    fn an_option_that_takes_text_is_no_switch() {
        let help = Help::parse(HELP);
        assert!(
            ["exception-model", "outline", "fast-isel"].map(|n| help.is_switch(n)) == [true; 3]
        );
        assert!(["stats-file", "I", "unknown"].map(|n| help.is_switch(n)) == [false; 3]);
    }
}
