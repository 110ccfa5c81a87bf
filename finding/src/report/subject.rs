//! What a failure is about, where one message stands for many bugs: a node, an opcode or a register.

use super::backend;

/// How the verifier's complaints about one instruction's form start. In those about liveness, the
/// instruction is only where the fault shows.
const OF_FORM: &[&str] = &[
    "Illegal ",
    "Invalid subregister index",
    "Too few operands",
    "Extra explicit operand",
    "Explicit ",
    "Expected a",
    "Missing may",
    "Type mismatch",
];

/// Any pass makes these.
const COMMON_OPCODES: &[&str] = &["COPY", "PHI", "KILL", "BUNDLE"];

/// Starts a line that names the operation of IR at fault, where that took further runs to find.
pub(super) const OPERATION: &str = "The operation that fails by itself: ";

const MISSING_OPERAND: &str = "missing implicit register operand '";

pub(crate) fn of<'a>(title: &str, log: &'a str, instruction: Option<&'a str>) -> Option<&'a str> {
    if let Some(operation) = log.lines().find_map(|line| line.strip_prefix(OPERATION)) {
        return Some(operation);
    }
    // An oracle may have put words of its own before the message.
    let message = title.rsplit(": ").next()?;
    if OF_FORM.iter().any(|start| message.starts_with(start)) {
        return opcode(instruction?).filter(|opcode| !COMMON_OPCODES.contains(opcode));
    }
    if title.contains(MISSING_OPERAND) {
        let operand = log.split_once(MISSING_OPERAND)?.1.split('\'').next()?;
        return operand.rsplit(' ').next();
    }
    let complaint = backend::SELECTION
        .iter()
        .find(|complaint| title.ends_with(*complaint))?;
    let code = log
        .split_once(&format!("{complaint}: "))?
        .1
        .lines()
        .next()?;
    match code.split_once(" = ") {
        // `t7: i64,ch = AtomicLoad<(load …)> t0, t2`. A generic instruction starts with a register.
        Some((result, node)) if !result.contains(['%', '$']) => node.split([' ', '<']).next(),
        _ => opcode(code),
    }
}

/// Flags come before it, and have no capitals.
fn opcode(instruction: &str) -> Option<&str> {
    let operation = instruction
        .split_once(" = ")
        .map_or(instruction, |(_, rest)| rest);
    let mut words = operation
        .split(' ')
        .take_while(|word| word.starts_with(char::is_alphabetic));
    words.find(|word| word.contains(char::is_uppercase))
}
