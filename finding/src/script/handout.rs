//! A stored file as it is handed out. It may be anyone's upload, and whoever gets it may run `lit` on it.

use super::step::{Compile, Names};
use super::{LIT_KEYWORDS, REQUIRES, RUN, Script, allowed, llc_commands, read};
use crate::words::visible;

const REWRITTEN: &str =
    "its own RUN lines might do more than run LLVM on it, and were written afresh";

/// `file` with no control character, and with `RUN:` lines that only run LLVM on it.
pub fn handed_out(file: &str) -> String {
    let directives = read::directives(file, &[RUN, REQUIRES]).count();
    let continued = read::comments(file)
        .filter(|text| text.starts_with(RUN) && text.trim_end().ends_with('\\'))
        .count();
    // lit also obeys what does not start a comment.
    let mentions: usize = LIT_KEYWORDS
        .iter()
        .map(|key| file.matches(key).count())
        .sum();
    if mentions == directives + continued
        && read::commands(file).all(|command| is_harmless(&command))
    {
        return visible(&file.replace("\r\n", "\n").replace('\r', "\n"));
    }
    let mut script = Script::read(file);
    if script.steps.is_empty() {
        let options = llc_commands(file).next().map(|mut words| {
            words.retain(|word| allowed::is_plausible(word));
            words
        });
        script
            .steps
            .extend(options.map(|options| Compile::new(&options).into()));
        script.unconfirmed = Some(REWRITTEN.to_owned());
    }
    visible(&script.write(file))
}

fn is_harmless(command: &str) -> bool {
    let step = read::step(command, allowed::is_plausible);
    step.is_some_and(|step| step.command(&Names::of_lit()) == command)
        || command.split('|').all(is_usual_stage)
}

/// `llc` or `FileCheck` on the file, as in most of LLVM's tests.
fn is_usual_stage(stage: &str) -> bool {
    let words = Vec::from_iter(stage.split_whitespace());
    let (["llc", options @ ..]
    | ["not", "llc", options @ ..]
    | ["not", "--crash", "llc", options @ ..]) = &words[..]
    else {
        return words == ["FileCheck", "%s"];
    };
    let mut options = options;
    loop {
        options = match options {
            [] => return true,
            ["-o", "-" | "/dev/null", rest @ ..]
            | ["-x", "mir", rest @ ..]
            | ["<", "%s", rest @ ..] => rest,
            ["%s" | "-" | "2>&1", rest @ ..] => rest,
            [option, rest @ ..]
                if allowed::is_plausible(option) && !option.contains(['<', '>', '(']) =>
            {
                rest
            }
            _ => return false,
        };
    }
}
