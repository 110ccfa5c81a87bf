//! The `RUN:` lines of an uploaded file, which are text until they have been checked.

/// What a reproducer's commands may run.
const PROGRAMS: &[&str] = &[
    "llc",
    "diff",
    "cmp",
    "grep",
    "not",
    "FileCheck",
    "ld.lld",
    "timeout",
    "qemu-aarch64",
    "qemu-riscv64",
    "qemu-system-arm",
    "qemu-x86_64",
];
/// Those that run the program named after their own options.
const WRAPPERS: &[&str] = &["not", "timeout"];

/// The words of each command line. A line that ends in a backslash goes on in the next.
fn words(text: &str) -> Vec<Vec<String>> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for part in text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(after_keyword)
    {
        match part.trim_end().strip_suffix('\\') {
            Some(start) => line.push_str(start),
            None => {
                lines.push(shlex::split(&(std::mem::take(&mut line) + part)).unwrap_or_default())
            }
        }
    }
    lines
}

fn after_keyword(line: &str) -> Option<&str> {
    let comment = line.trim_start().strip_prefix(['#', ';'])?;
    Some(comment.split_once("RUN:")?.1)
}

/// The file without anything that a tool could take for a command. Lines keep their numbers.
pub(crate) fn removed(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let kept = lines.map(|line| {
        if after_keyword(line).is_some() {
            ""
        } else {
            line
        }
    });
    kept.flat_map(|line| [line, "\n"])
        .collect::<String>()
        .replace("RUN:", "RUN_")
}

/// `llc-22` and `/usr/lib/llvm-22/bin/llc` are `llc`.
fn program(word: &str) -> &str {
    let word = word.rsplit_once('/').map_or(word, |(_, name)| name);
    word.trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix('-')
        .unwrap_or(word)
}

fn is_separator(word: &str) -> bool {
    matches!(word, "|" | "&&")
}

fn is_redirection(word: &str) -> bool {
    matches!(word, ">" | "2>")
}

fn is_operator(word: &str) -> bool {
    is_separator(word) || is_redirection(word) || matches!(word, "<" | "2>&1")
}

/// The lines as one shell command on `file`. Every word is quoted, but for pipes between known
/// programs and redirections to scratch files. There is none if the lines run anything else, load
/// code or write elsewhere.
pub(crate) fn shell_command(text: &str, file: &str) -> Option<String> {
    let mut lines = Vec::new();
    for line in words(text) {
        if !line.split(|word| is_separator(word)).all(is_harmless) {
            return None;
        }
        let words = line.iter().map(|word| shell_word(word, file));
        lines.push(words.collect::<Option<Vec<_>>>()?.join(" "));
    }
    let command = lines.join(" &&\n");
    // lit's `not` is rarely on the PATH, and the failure is what the reader wants to see.
    let command = command
        .trim_start_matches("not --crash ")
        .trim_start_matches("not ");
    (!command.is_empty()).then(|| command.to_owned())
}

/// Whether `lit`, which has a shell of its own, would run nothing but what [`shell_command`] shows.
pub(crate) fn are_safe_for_lit(text: &str) -> bool {
    // lit finds its keywords anywhere in a line, and takes a lone CR for the end of one.
    let commands = text.lines().filter_map(after_keyword).count();
    let hides_nothing = text.matches("RUN:").count() == commands
        && !text.contains("DEFINE:")
        && !text.replace("\r\n", "").contains('\r');
    let is_plain = |word: &String| {
        let word = word.replace("%s", "").replace("%t", "");
        is_operator(&word) || !word.contains(|c| "|&;<>$`%\\*?".contains(c))
    };
    hides_nothing
        && shell_command(text, "file").is_some()
        && words(text).iter().flatten().all(is_plain)
}

fn is_harmless(command: &[String]) -> bool {
    let Some((name, arguments)) = command.split_first() else {
        return false;
    };
    if WRAPPERS.contains(&name.as_str()) {
        let own = |word: &&String| *word == "--crash" || word.parse::<u32>().is_ok();
        return is_harmless(&arguments[arguments.iter().take_while(own).count()..]);
    }
    let scratch = |path: &str| {
        matches!(path, "-" | "/dev/null") || (path.starts_with("%t") && !path.contains('/'))
    };
    let argument_is_harmless = |(index, word): (usize, &String)| {
        let option = word.trim_start_matches('-');
        match option.split_once('=') {
            _ if word.starts_with('@')
                || option.starts_with("load")
                || option.contains("plugin") =>
            {
                false
            }
            Some((_, value)) => scratch(value) || !value.contains('/'),
            None if is_redirection(word) || (option == "o" && name != "grep") => {
                arguments.get(index + 1).is_some_and(|path| scratch(path))
            }
            None => true,
        }
    };
    PROGRAMS.contains(&program(name)) && arguments.iter().enumerate().all(argument_is_harmless)
}

fn shell_word(word: &str, file: &str) -> Option<String> {
    if is_operator(word) {
        return Some(word.to_owned());
    }
    let word = word
        .replace("%s", file)
        .replace("%t", &format!("{file}.tmp"));
    // A terminal acts on control characters before the shell sees any quote.
    (!word.contains(char::is_control)).then(|| quoted(&word))
}

/// One word for a shell. Options such as `-mattr=+v` stay bare, as people write them.
pub(crate) fn quoted(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_keep_their_pipes_and_scratch_files() {
        let text = "\u{feff}# RUN: llc -mattr=+v %s \\\r\n# RUN: -o - | llc -x mir -o %t.a\r\n# RUN: diff %t.a %s";
        let expected =
            "llc -mattr=+v f.mir -o - | llc -x mir -o f.mir.tmp.a &&\ndiff f.mir.tmp.a f.mir";
        assert_eq!(shell_command(text, "f.mir").as_deref(), Some(expected));
    }

    #[test]
    fn lit_gets_only_plain_commands() {
        let plain =
            "# RUN: llc -mattr=+v %s 2> %t.a\r\n# RUN: diff -I 'a b' %t.a %s\n%0 = COPY $x0";
        assert!(are_safe_for_lit(plain));
        for text in [
            "# RUN: sh",
            "# RUN: llc ; sh",
            "# RUN: llc %s|sh",
            "# RUN: llc >notes",
            "# RUN: llc %{a}",
            "# RUN: llc\nname: f RUN: sh",
            "# RUN: llc\n# DEFINE: a",
        ] {
            assert!(!are_safe_for_lit(text), "{text}");
        }
    }

    #[test]
    fn shell_characters_stay_text() {
        let command = shell_command("# RUN: not llc $(id) `id` ; id \"it's\" %s", "f.mir");
        assert_eq!(
            command.as_deref(),
            Some(r"llc '$(id)' '`id`' ';' id 'it'\''s' f.mir")
        );
    }

    #[test]
    fn lines_that_do_anything_else_give_no_command() {
        for line in [
            "sh %s",
            "llc %s | sh",
            "not sh",
            "timeout 5 sh",
            "llc %s && touch x",
            "llc %s > notes.txt",
            "llc -o notes.txt %s",
            "llc -load=x.so %s",
            "llc @flags",
            "llc -stats-file=../x",
            "llc 'open",
            "llc \u{1b}[201~",
        ] {
            assert_eq!(
                shell_command(&format!("# RUN: {line}"), "f.mir"),
                None,
                "{line}"
            );
        }
    }
}
