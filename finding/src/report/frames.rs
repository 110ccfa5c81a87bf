//! The place of a crash, from its stack trace.

/// One frame would merge the bugs that end in the same helper; many would split one bug by caller.
const FRAMES_IN_TITLE: usize = 2;

/// Frames that report a crash, or belong to containers, and so say nothing of its cause.
const NOISE: &[&str] = &[
    "sys::",
    "std::",
    "_",
    "SignalHandler",
    "PrintStackTrace",
    "report_",
    "llvm_unreachable",
    "operator",
    "abort",
    "raise",
    "gsignal",
    "pthread_kill",
    "malloc",
    "realloc",
    "free",
    "cfree",
    "mem",
    "SmallVector",
    "SmallPtrSet",
    "DenseMap",
    "BitVector",
    "ArrayRef",
    "PointerIntPair",
    "ilist",
];

/// The pass manager: nothing from here down is about the bug.
const DRIVERS: &[&str] = &["MachineFunctionPass::", "PassManager", "detail::PassModel"];

/// Such as `SIGSEGV in LiveRange::join < RegisterCoalescer::joinCopy`.
pub(super) fn locate(what: &str, log: &str) -> String {
    let trace = log
        .lines()
        .skip_while(|line| frame(line).is_none())
        .map_while(frame);
    let mut names: Vec<String> = trace
        .map(short_name)
        .take_while(|name| name != "main" && !DRIVERS.iter().any(|driver| name.contains(driver)))
        .filter(|name| !name.is_empty() && !NOISE.iter().any(|noise| name.starts_with(noise)))
        .collect();
    names.dedup();
    names.truncate(FRAMES_IN_TITLE);
    if names.is_empty() {
        what.to_owned()
    } else {
        format!("{what} in {}", names.join(" < "))
    }
}

/// What follows the address in a line of a trace. LLVM writes `#4 0x… name file:line` when it
/// symbolizes and `4 module 0x… name + 39` when not; the sanitizers write `#4 0x… in name file`.
fn frame(line: &str) -> Option<&str> {
    let (number, rest) = line.trim_start().trim_start_matches('#').split_once(' ')?;
    number.parse::<u32>().ok()?;
    let (_, after) = rest.split_once("0x")?;
    let symbol = after
        .trim_start_matches(|c: char| c.is_ascii_hexdigit())
        .trim_start();
    let symbol = symbol.strip_prefix("in ").unwrap_or(symbol);
    Some(if symbol.contains('(') {
        symbol
    } else {
        symbol.split(' ').next()?
    })
}

/// A C++ function's name without its return type, parameters, template arguments and `llvm::`.
pub(super) fn short_name(signature: &str) -> String {
    let signature = signature
        .replace("(anonymous namespace)::", "")
        .replace("{anonymous}::", "");
    let mut depth = 0_u32;
    let mut name = String::new();
    for c in signature.chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            '(' if depth == 0 => break,
            _ if depth == 0 => name.push(c),
            _ => {}
        }
    }
    let name = name.rsplit([' ', '*', '&']).next().unwrap_or_default();
    name.strip_prefix("llvm::").unwrap_or(name).to_owned()
}
