//! PHIs, hints, intrinsics, and the opcodes that refer to tables.

use mirfuzz_mir::Operand;
use mirfuzz_mir::target::{Bank, Id};

use super::{Check, Generic, casts, expect, require, require_of};
use crate::code::Constraint;
use crate::types::Ty;

pub(super) fn phi(generic: Generic) -> Check {
    let mut registers = (0..generic.operand_count()).filter(|&index| generic.is_register(index));
    let result = generic.type_at(0);
    require(
        result.is_some() && registers.all(|index| generic.type_at(index) == result),
        "Generic Instruction G_PHI has operands with incompatible/missing types",
    )
}

/// A hint is dropped in the end, so its result must be able to stand for its source.
pub(super) fn assert_extended(generic: Generic) -> Check {
    casts::extend_in_register(generic)?;
    let (code, name) = (generic.code, generic.name());
    let constraint = |index: usize| {
        code.virtual_of(&generic.instruction.operands[index])?
            .constraint
    };
    let covers = |bank: Id<Bank>, class| code.target.banks[bank].classes.contains(&class);
    match (constraint(0), constraint(1)) {
        (Some(Constraint::Generic(Some(bank))), source) => {
            let is_kept = source.is_some_and(|source| match source {
                Constraint::Generic(other) => other == Some(bank),
                Constraint::Class(class) => covers(bank, class),
            });
            require_of(name, is_kept, "cannot change register bank")
        }
        (result @ Some(Constraint::Class(_)), source) => {
            require_of(
                name,
                source != Some(Constraint::Generic(None)),
                "cannot change register bank",
            )?;
            require_of(
                name,
                result == source,
                "source and destination register classes must match",
            )
        }
        _ => Ok(()),
    }
}

pub(super) fn assert_alignment(generic: Generic) -> Check {
    require(
        generic.immediate(2).is_none_or(|bytes| bytes >= 1),
        "alignment immediate must be >= 1",
    )
}

/// The opcode says whether the intrinsic has side effects, and whether it is convergent.
pub(super) fn intrinsic(generic: Generic) -> Check {
    let Ok(Operand::Intrinsic(callee)) = generic.operand(generic.instruction.explicit_defs())
    else {
        return require(
            false,
            "G_INTRINSIC first src operand must be an intrinsic ID",
        );
    };
    let (name, Some(callee)) = (generic.name(), generic.code.target.intrinsic(callee)) else {
        return Ok(());
    };
    let (has_effects, is_convergent) = (
        name.ends_with("_W_SIDE_EFFECTS"),
        name.contains("_CONVERGENT"),
    );
    require_of(
        name,
        has_effects || !callee.accesses_memory,
        "used with intrinsic that accesses memory",
    )?;
    require_of(
        name,
        !has_effects || callee.accesses_memory,
        "used with readnone intrinsic",
    )?;
    require_of(
        name,
        is_convergent || !callee.convergent,
        "used with a convergent intrinsic",
    )?;
    require_of(
        name,
        !is_convergent || callee.convergent,
        "used with a non-convergent intrinsic",
    )
}

pub(super) fn jump_table(generic: Generic) -> Check {
    let is_table = matches!(generic.operand(1)?, Operand::JumpTable(_));
    require(
        is_table,
        "G_JUMP_TABLE source operand must be a jump table index",
    )?;
    require(
        generic.ty(0)?.is_pointer(),
        "G_JUMP_TABLE dest operand must have a pointer type",
    )
}

pub(super) fn branch_table(generic: Generic) -> Check {
    require(
        generic.ty(0)?.is_pointer(),
        "G_BRJT src operand 0 must be a pointer type",
    )?;
    require(
        matches!(generic.operand(1)?, Operand::JumpTable(_)),
        "G_BRJT src operand 1 must be a jump table index",
    )?;
    require(
        generic.is_register(2) && !generic.ty(2)?.is_pointer(),
        "G_BRJT src operand 2 must be a scalar reg type",
    )
}

pub(super) fn constant_pool(generic: Generic) -> Check {
    require(
        matches!(generic.operand(1)?, Operand::Constant { .. }),
        "Src operand 1 must be a constant pool index",
    )?;
    require(
        generic.ty(0)?.is_pointer(),
        "Dst operand 0 must be a pointer",
    )
}

pub(super) fn signed_global(generic: Generic) -> Check {
    require(
        generic.type_at(1).is_some_and(Ty::is_pointer),
        "addr operand must be a pointer",
    )
}

pub(super) fn trap(generic: Generic) -> Check {
    let kind = expect(generic.immediate(0), "Crash kind must be an immediate")?;
    require(i8::try_from(kind).is_ok(), "Crash kind must be 8 bit wide")
}
