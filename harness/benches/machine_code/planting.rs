//! An `llc` that plants one fault in each machine function that its pass has changed.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{Function, Instruction, Module, Operand, RegisterFlags};

use super::Result;

/// Parts of opcodes that a slip of the pen confuses.
const SIBLINGS: [(&str, &str); 7] = [
    ("ADD", "SUB"),
    ("AND", "XOR"),
    ("AND", "EOR"),
    ("ORR", "AND"),
    ("BEQ", "BNE"),
    ("BLT", "BGE"),
    ("BZ", "BNZ"),
];

/// Runs `llc` on standard input, and prints its output with the faults. Returns the functions that have one.
pub(crate) fn run(llc: &str, words: &[String], target: &Description) -> Result<Vec<String>> {
    let input = io::read_to_string(io::stdin())?;
    let mut command = Command::new(llc);
    let mut child = (command
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped()))
    .spawn()?;
    // LLVM reads all of its input before it prints.
    (child.stdin.take().ok_or("no pipe")?).write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err("llc fails".into());
    }
    let parse = |text: &str| Module::parse(text).map_err(|error| error.message);
    let (before, mut after) = (parse(&input)?, parse(str::from_utf8(&output.stdout)?)?);
    let mut planted = Vec::new();
    for function in &mut after.functions {
        let was = before.function(&function.name);
        if was.is_some_and(|was| plant(was, function, target)) {
            planted.push(function.name.to_string());
        }
    }
    print!("{after}");
    Ok(planted)
}

/// Without the flags that say nothing of what it does.
fn essence(instruction: &Instruction) -> String {
    let mut plain = Instruction::new(instruction.opcode.clone(), instruction.operands.clone());
    for operand in plain.registers_mut() {
        operand.flags &= RegisterFlags::DEF | RegisterFlags::IMPLICIT;
        operand.class = None;
    }
    plain.to_string()
}

/// In the first instruction that is new or follows another one than before, or in the next that has a place for it.
fn plant(before: &Function, after: &mut Function, target: &Description) -> bool {
    let code = |function: &Function| Vec::from_iter(function.instructions().map(essence));
    let (old, new) = (code(before), code(after));
    let known = HashSet::<_>::from_iter(&old);
    let first_new = new.iter().position(|one| !known.contains(one));
    let first = first_new.or_else(|| old.iter().zip(&new).position(|(old, new)| old != new));
    let mut rest = after.instructions_mut().skip(first.unwrap_or(usize::MAX));
    rest.any(|instruction| spoil(instruction, target).is_some())
}

fn spoil(instruction: &mut Instruction, target: &Description) -> Option<()> {
    let id = target.opcodes.id(&instruction.opcode)?;
    let own = &target.opcodes[id];
    let is_frame = [target.call_frame_setup, target.call_frame_destroy].contains(&Some(id));
    let is_idle = own.is(Traits::META | Traits::VARIADIC | Traits::RETURN | Traits::CALL);
    (!is_frame && !is_idle && !own.name.contains("SUBREG")).then_some(())?;
    let swaps = SIBLINGS
        .iter()
        .flat_map(|&(one, other)| [(one, other), (other, one)]);
    let names = swaps.filter(|(one, _)| own.name.contains(one));
    let mut siblings =
        names.filter_map(|(one, other)| target.opcodes.get(&own.name.replacen(one, other, 1)));
    let classes = |opcode: &mirfuzz_mir::target::Opcode| {
        Vec::from_iter(
            opcode
                .operands
                .iter()
                .map(|operand| (operand.class, operand.tied_to)),
        )
    };
    if let Some(sibling) = siblings
        .find(|other| classes(other) == classes(own) && other.implicit_defs == own.implicit_defs)
    {
        instruction.opcode = sibling.name.clone();
        return Some(());
    }
    // On x86 the scale comes before the offset, and on AArch64 a shift after the value.
    let has_scale = own
        .operands
        .iter()
        .any(|one| one.kind == mirfuzz_mir::target::OperandKind::Memory);
    let operands = instruction.operands.iter_mut().zip(own.operands.iter());
    let mut numbers = operands.filter_map(|(operand, info)| match operand {
        Operand::Immediate(value) if !info.predicate || own.is(Traits::BRANCH) => Some(value),
        _ => None,
    });
    *numbers.nth(usize::from(has_scale && target.backend.starts_with("x86")))? ^= 1;
    Some(())
}
