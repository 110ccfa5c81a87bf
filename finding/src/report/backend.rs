//! Errors that LLVM reports in an orderly way, once its input has loaded.

/// LLVM runs out of registers, which no input has a right against.
const EXHAUSTION: &[&str] = &[
    "ran out of registers",
    "no registers from class available",
    "inline assembly requires more registers",
    "register allocation failed: maximum",
];
/// A selector cannot do what the code asks. The node or the instruction follows.
pub(super) const SELECTION: &[&str] = &[
    "unable to legalize instruction",
    "unable to map instruction",
    "instruction is not legal",
    "cannot select",
    "Cannot select",
];

const LACKS_FEATURE: &str = "predicate(s) are not met";

/// Ends each of GlobalISel's errors, which come with no stack dump.
const OF_GLOBAL_ISEL: &str = " (in function: ";
/// How the assembler starts a message that has no place in a source.
const ASSEMBLER: &str = "<unknown>:0: error: ";

pub(super) fn is_exhaustion(line: &str) -> bool {
    EXHAUSTION.iter().any(|text| line.contains(text))
}

pub(super) fn is_unsupported(line: &str) -> bool {
    SELECTION
        .iter()
        .chain(&[LACKS_FEATURE])
        .any(|text| line.contains(text))
}

pub(super) fn is_of_global_isel(line: &str) -> bool {
    line.starts_with("LLVM ERROR: ") && line.contains(OF_GLOBAL_ISEL)
}

/// Whether the error in `line` of `log` says that valid IR is not supported. A gap in GlobalISel does,
/// since there is a selector to fall back on, and so does an intrinsic that needs another subtarget.
pub(super) fn is_orderly(line: &str, log: &str) -> bool {
    let is_fatal = line.starts_with("LLVM ERROR: ");
    let is_last_word = is_fatal
        && !log.contains("Stack dump:")
        && !log.contains("Bad machine code")
        && !line.contains("out of memory");
    is_last_word
        || is_of_global_isel(line)
        || is_fatal && line.contains("Cannot select: intrinsic")
        || of_pass(line).is_some()
}

/// Its message, without the name of the function.
pub(super) fn of_emission(line: &str) -> Option<String> {
    let message = line.strip_prefix(ASSEMBLER)?;
    let unnamed = message.split_once(" for ").and_then(|(before, rest)| {
        let (_, rest) = rest.split_once(' ')?;
        let is_unwinding = rest.starts_with("prologue") || rest.starts_with("epilogue");
        is_unwinding.then(|| format!("{before} for a function's {rest}"))
    });
    Some(unnamed.unwrap_or_else(|| message.to_owned()))
}

/// The message of a diagnostic that a pass gave. The parsers name a place in their input.
pub(super) fn of_pass(line: &str) -> Option<&str> {
    let message = line.strip_prefix("error: ")?;
    match message.split_once(": in function ") {
        // `FILE:LINE:COL: in function NAME TYPE: MESSAGE`
        Some((_, rest)) => Some(rest.split_once("): ").map_or(rest, |(_, message)| message)),
        None if message.starts_with("<unknown>") => Some(message.split_once(": ")?.1),
        None => {
            let place = message.split(": ").next().unwrap_or_default();
            let is_place = message.contains(": ") && !place.contains(' ');
            (!is_place).then_some(message)
        }
    }
}

/// Without the node or instruction that the selector prints after its complaint.
pub(super) fn without_operands(title: &str) -> &str {
    let start = SELECTION
        .iter()
        .chain(&[LACKS_FEATURE])
        .find_map(|text| Some(title.find(text)? + text.len()));
    match start {
        Some(end) if !title[end..].starts_with(": intrinsic") => &title[..end],
        _ => title,
    }
}
