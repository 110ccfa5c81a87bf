//! What someone else may choose in a command: nothing that loads code or names a file.

use super::step::{Input, Part, Step, View};

/// Options of `llc` whose values name targets and passes, or come from a fixed set.
const NAMED: &[&str] = &[
    "O",
    "amdgpu-sched-strategy",
    "code-model",
    "exception-model",
    "filetype",
    "float-abi",
    "frame-pointer",
    "march",
    "mattr",
    "mcpu",
    "misched",
    "mtriple",
    "mtune",
    "passes",
    "regalloc",
    "relocation-model",
    "run-pass",
    "split-spill-mode",
    "start-after",
    "start-before",
    "stop-after",
    "stop-before",
    "target-abi",
];
const BARE: &[&str] = &["O0", "O1", "O2", "O3", "no-integrated-as"];
/// The first words of the options of code generation.
const FAMILIES: &[&str] = &[
    "aarch64",
    "align",
    "amdgpu",
    "arm",
    "avr",
    "bpf",
    "branch",
    "code",
    "combiner",
    "consider",
    "debugify",
    "denormal",
    "disable",
    "early",
    "emit",
    "emulated",
    "enable",
    "exception",
    "exhaustive",
    "experimental",
    "fast",
    "fixup",
    "float",
    "force",
    "fp",
    "frame",
    "global",
    "greedy",
    "hexagon",
    "hoist",
    "join",
    "loongarch",
    "machine",
    "max",
    "mcp",
    "mips",
    "mir",
    "misched",
    "msp430",
    "nvptx",
    "optimize",
    "outliner",
    "phi",
    "pipeliner",
    "post",
    "ppc",
    "regalloc",
    "relocation",
    "riscv",
    "sched",
    "simplify",
    "sink",
    "sparc",
    "split",
    "stress",
    "systemz",
    "tail",
    "terminal",
    "thumb",
    "thumb2",
    "twoaddr",
    "use",
    "verify",
    "wasm",
    "x86",
];
/// An option with one of these words in its name may open a file or start a viewer.
const SIDE_EFFECTS: &[&str] = &[
    "channel", "dir", "dot", "dump", "file", "filename", "graph", "log", "model", "output", "path",
    "prefix", "print", "profile", "save", "stats", "trace", "view", "write",
];
/// The first words of the switches that are about `llc` itself, and not about the code.
const TOOLING: &[&str] = &[
    "color", "h", "help", "I", "load", "o", "time", "timer", "track", "version",
];
/// A pass with one of these words in its name writes a graph, and may start a viewer.
const DRAWING: &[&str] = &["dot", "view"];

/// They choose where the new manager runs the passes within them.
const ADAPTORS: &[&str] = &[
    "module",
    "cgscc",
    "function",
    "machine-function",
    "require",
    "invalidate",
];

const LINKING: &[&str] = &["--defsym=", "--image-base=", "--section-start=", "-Ttext="];

/// Whether a stranger may give `llc` this option.
///
/// `is_switch` tells whether the `llc` at hand has an option, and takes no free text for it. With
/// no `llc` to ask, it must be of a known family, and a value must be a number or a truth value.
pub fn is_allowed(option: &str, is_switch: Option<&dyn Fn(&str) -> bool>) -> bool {
    let (name, value) = parts(option);
    let is_number =
        |value: &str| value.parse::<i64>().is_ok() || ["true", "false"].contains(&value);
    let looks_like_switch =
        |name: &str| FAMILIES.contains(&family(name)) && value.is_none_or(is_number);
    // The new manager nests its passes, and names analyses.
    let signs = if name == "passes" {
        "-_,()<>"
    } else {
        "+-_.,:"
    };
    option.starts_with('-')
        && !name.is_empty()
        && is_plain(name, "-_")
        && value.is_none_or(|value| is_plain(value, signs))
        && is_inert(option, is_switch.unwrap_or(&looks_like_switch))
        && (is_switch.is_some() || name != "passes" || doubtful_passes(option).is_empty())
}

/// The passes in the value of `-run-pass` or `-passes`, without their parameters.
fn passes(option: &str) -> impl Iterator<Item = &str> {
    let (name, value) = parts(option);
    let list = value
        .filter(|_| ["run-pass", "passes"].contains(&name))
        .unwrap_or_default();
    let names = list
        .split([',', '(', ')'])
        .filter_map(|pass| pass.split('<').next());
    names.filter(|name| !name.is_empty() && !ADAPTORS.contains(name))
}

/// Those of them that only `llc` can tell from passes over IR.
pub fn doubtful_passes(option: &str) -> Vec<&str> {
    // Within `machine-function(…)`, `llc` itself takes no other.
    let mut parts = option.split("machine-function(");
    let (first, rest) = (
        parts.next().unwrap_or_default(),
        parts.map(|part| part.split_once(')').map_or("", |(_, after)| after)),
    );
    let outside = Vec::from_iter(
        [first]
            .into_iter()
            .chain(rest)
            .flat_map(|part| part.split(['=', ',', '(', ')', '<'])),
    );
    let is_doubtful = |pass: &&str| {
        outside.contains(pass) && !FAMILIES.contains(&family(pass)) && *pass != "none"
    };
    passes(option).filter(is_doubtful).collect()
}

/// Whether the name of `option` says that its value is a path.
pub fn names_file(option: &str) -> bool {
    let is_about_files =
        |word| ["dir", "directory", "file", "filename", "output", "path"].contains(&word);
    parts(option).0.split('-').any(is_about_files)
}

/// Whether this option can do no more than change the code. `is_switch` is as for [`is_allowed`].
pub fn is_inert(option: &str, is_switch: &dyn Fn(&str) -> bool) -> bool {
    let (name, value) = parts(option);
    // Without its value, such an option would take the next word.
    if NAMED.contains(&name) || BARE.contains(&name) {
        let draws = |pass: &str| pass.split('-').any(|word| DRAWING.contains(&word));
        return value.is_some() == NAMED.contains(&name) && !passes(option).any(draws);
    }
    !TOOLING.contains(&family(name))
        && !name.split('-').any(|word| SIDE_EFFECTS.contains(&word))
        && is_switch(name)
}

/// Whether `option` is allowed, or has nothing against it but a name that only its own build knows,
/// as a patch's new option has.
pub(super) fn is_plausible(option: &str) -> bool {
    let (name, value) = parts(option);
    let names_no_path = value.is_none_or(|value| is_plain(value, "-_,"));
    is_allowed(option, None)
        || !NAMED.contains(&name) && is_allowed(option, Some(&|_| names_no_path))
}

/// Whether it chooses the subtarget of an assembler or a disassembler.
pub(super) fn is_subtarget(option: &str) -> bool {
    let (name, value) = parts(option);
    option.starts_with("--")
        && ["triple", "mcpu", "mattr", "target-abi"].contains(&name)
        && value.is_some_and(|value| is_plain(value, "+-_.,"))
}

fn parts(option: &str) -> (&str, Option<&str>) {
    let option = option.trim_start_matches('-');
    option
        .split_once('=')
        .map_or((option, None), |(name, value)| (name, Some(value)))
}

fn family(name: &str) -> &str {
    name.split('-').next().unwrap_or(name)
}

fn is_plain(text: &str, signs: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

/// Whether its names and options are what their places say, so that it touches only scratch files.
pub(super) fn is_harmless(step: &Step, is_listed: fn(&str) -> bool) -> bool {
    let is_name = |name: &String| !name.is_empty() && is_plain(name, "_.");
    match step {
        Step::Compile(compile) => {
            let mut options = compile.stages.iter().flatten();
            !compile.stages.is_empty()
                && options.all(|option| is_listed(option))
                && compile.output.iter().all(is_name)
                && !matches!(&compile.input, Input::Scratch(name) if !is_name(name))
        }
        Step::Extract {
            part: Part::WrongCode,
            to,
        } => is_name(to),
        Step::Extract {
            part: Part::Function { name, of },
            to,
        } => [name, of, to].into_iter().all(is_name),
        Step::Assemble { options, from, to } | Step::Disassemble { options, from, to } => {
            options.iter().all(|option| is_subtarget(option)) && is_name(from) && is_name(to)
        }
        Step::Compare {
            view: View::Key(key),
            ..
        } if !is_name(key) => false,
        Step::Compare { left, right, .. }
        | Step::Refute {
            found: left,
            wrong: right,
            ..
        } => is_name(left) && is_name(right),
        Step::Execute {
            name,
            link,
            emulator,
        } => {
            let is_linking = |word: &String| {
                let is_library = word.starts_with("/usr/")
                    && !word.contains("..")
                    && (word.ends_with(".a") || word.ends_with(".o"));
                ["-n", "-N", "-zexecstack"].contains(&word.as_str())
                    || is_library && is_plain(word, "-_./")
                    || LINKING.iter().any(|start| word.starts_with(start)) && is_plain(word, "-=.")
            };
            is_name(name) && link.iter().all(is_linking) && is_emulator(emulator)
        }
    }
}

fn is_emulator(words: &[String]) -> bool {
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let Some((program, mut options)) = words.split_first() else {
        return true;
    };
    loop {
        options = match options {
            [] => {
                return program.starts_with("qemu-")
                    && is_plain(program, "-_")
                    && !["qemu-img", "qemu-io", "qemu-nbd"].contains(program);
            }
            ["-nodefaults" | "-semihosting" | "-kernel", rest @ ..]
            | ["-nic" | "-display", "none", rest @ ..] => rest,
            ["-cpu" | "-accel", value, rest @ ..] if is_plain(value, "-_.,=") => rest,
            ["-M", board, rest @ ..] if is_plain(board, "-") => rest,
            _ => return false,
        };
    }
}
