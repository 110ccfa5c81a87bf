//! The two-address pass copies what a tied operand overwrites, and turns tuples into copies of their parts.

use foldhash::HashMap;
use mirfuzz_mir::{Function, Instruction, Name, Operand, RegisterFlags, RegisterOperand};

use crate::{Changes, Checker, Comparison, label_of, moves, remove_label};

fn copy(to: &RegisterOperand, part: Option<&Name>, from: &RegisterOperand) -> Instruction {
    let to = RegisterOperand {
        subregister: part.cloned().or(to.subregister.clone()),
        ..to.clone()
    };
    Instruction::new("COPY", [to.into(), from.clone().into()])
}

/// As the pass is meant to spell it.
fn as_copies(instruction: Instruction) -> Vec<Instruction> {
    use Operand::{Register, SubregisterIndex};
    match (&*instruction.opcode, &instruction.operands[..]) {
        (
            "INSERT_SUBREG",
            [
                Register(to),
                Register(rest),
                Register(part),
                SubregisterIndex(index),
            ],
        ) => {
            vec![copy(to, None, rest), copy(to, Some(index), part)]
        }
        ("REG_SEQUENCE", [Register(to), parts @ ..]) => {
            let whole = RegisterOperand::read(to.register.clone()).with_flags(RegisterFlags::UNDEF);
            let parts = parts.chunks(2).filter_map(|pair| match pair {
                [Register(part), SubregisterIndex(index)] => Some(copy(to, Some(index), part)),
                _ => None,
            });
            [copy(to, None, &whole)].into_iter().chain(parts).collect()
        }
        _ => vec![instruction],
    }
}

impl Checker<'_> {
    /// The pass may also put another opcode in the place of one, as x86's `lea` for `add`. Only
    /// running the code can tell whether that is right.
    pub(crate) fn compare_ties(self, before: &Function, after: &Function) -> Comparison {
        let labelled = before.instructions();
        let opcodes =
            HashMap::from_iter(labelled.filter_map(|one| Some((label_of(one)?, &one.opcode))));
        let (quirks, slots) = (self.target.quirks, moves::spill_slots(after));
        let is_kept = |one: &Instruction| {
            moves::is_inert(one, quirks)
                || moves::is_move(one, &slots, quirks)
                || label_of(one).is_some_and(|label| opcodes.get(&label) == Some(&&one.opcode))
        };
        if !after.instructions().all(is_kept) {
            return Comparison::Same;
        }
        let mut before = before.clone();
        for block in &mut before.blocks {
            let code = std::mem::take(&mut block.instructions);
            block
                .instructions
                .extend(code.into_iter().flat_map(as_copies));
        }
        // An insertion becomes a copy where it stands, and keeps its label.
        let mut after = after.clone();
        let copies = after.instructions_mut().filter(|one| one.opcode == "COPY");
        copies.for_each(remove_label);
        let changes = Changes::Allocation;
        Checker { changes, ..self }.compare(&before, &after)
    }
}
