//! GlobalISel's instructions: the types that their opcodes list, and then the rule of each opcode.

mod casts;
mod memory;
mod parts;
mod scalars;
mod special;
mod vectors;

use std::borrow::Cow;

use mirfuzz_mir::target::{OperandKind, Traits};
use mirfuzz_mir::{self as mir, Property};

use crate::code::{Code, Instruction};
use crate::error::Report;
use crate::types::Ty;

pub(super) fn check(code: &Code, report: &mut Report) {
    let is_selected = code.function.has(Property::Selected);
    for instruction in code
        .instructions()
        .filter(|instruction| instruction.opcode.is(Traits::COMMON_GENERIC))
    {
        report.require(
            !is_selected,
            instruction,
            "Unexpected generic instruction in a Selected function",
        );
        if instruction.is(Traits::BRANCH) && !instruction.is(Traits::INDIRECT_BRANCH) {
            report.require(
                instruction
                    .operands
                    .iter()
                    .any(|operand| operand.source.as_block().is_some()),
                instruction,
                "Branch instruction is missing a basic block operand or isIndirectBranch property",
            );
        }
        listed_types(code, instruction, report);
        if instruction.operands.len() >= instruction.opcode.operands.len()
            && let Some(rule) = rule(instruction.name())
            && let Err(Stop::Broken(message)) = rule(Generic { code, instruction })
        {
            report.add(instruction, message);
        }
    }
}

fn listed_types(code: &Code, instruction: &Instruction, report: &mut Report) {
    // LLVM has six type indices.
    let mut types: [Option<Ty>; 6] = [None; 6];
    for (operand, info) in instruction
        .operands
        .iter()
        .zip(instruction.opcode.operands.iter())
    {
        let OperandKind::GenericType(index) = info.kind else {
            continue;
        };
        match code.type_of(operand) {
            Some(ty) => {
                let first = *types[usize::from(index)].get_or_insert(ty);
                if first != ty {
                    report
                        .add(operand, "Type mismatch in generic instruction")
                        .note(format!("{first} expected, {ty} given"));
                }
            }
            None if operand.is_register() => {
                _ = report.add(
                    operand,
                    "Generic instruction is missing a virtual register type",
                )
            }
            None => _ = report.add(operand, "generic instruction must use register operands"),
        }
    }
    for operand in &instruction.operands {
        report.require(
            operand.as_physical().is_none(),
            operand,
            "Generic instruction cannot have physical register",
        );
    }
}

fn rule(opcode: &str) -> Option<fn(Generic) -> Check> {
    Some(match opcode.strip_prefix("G_")? {
        "ADDRSPACE_CAST" => casts::address_space,
        "ANYEXT" | "SEXT" | "ZEXT" | "FPEXT" => casts::extend,
        "ASSERT_ALIGN" => special::assert_alignment,
        "ASSERT_SEXT" | "ASSERT_ZEXT" => special::assert_extended,
        "BITCAST" => casts::bits,
        "BRJT" => special::branch_table,
        "BSWAP" => scalars::byte_swap,
        "BUILD_VECTOR" => parts::build_vector,
        "BUILD_VECTOR_TRUNC" => parts::build_truncated,
        "BZERO" | "MEMSET" | "MEMSET_INLINE" => memory::fill,
        "CONCAT_VECTORS" => parts::concatenate,
        "CONSTANT" | "FCONSTANT" => scalars::constant,
        "CONSTANT_POOL" => special::constant_pool,
        "DYN_STACKALLOC" => memory::allocate,
        "EXTRACT" => parts::extract,
        "EXTRACT_SUBVECTOR" => vectors::extract_subvector,
        "EXTRACT_VECTOR_ELT" => vectors::extract_element,
        "ICMP" | "FCMP" => scalars::compare,
        "INSERT" => parts::insert,
        "INSERT_SUBVECTOR" => vectors::insert_subvector,
        "INSERT_VECTOR_ELT" => vectors::insert_element,
        "INTTOPTR" => casts::to_pointer,
        "IS_FPCLASS" => scalars::float_class,
        "JUMP_TABLE" => special::jump_table,
        "LOAD" | "SEXTLOAD" | "ZEXTLOAD" | "FPEXTLOAD" | "STORE" | "FPTRUNCSTORE" => memory::access,
        "LROUND" | "LLROUND" => casts::round,
        "MEMCPY" | "MEMCPY_INLINE" | "MEMMOVE" => memory::transfer,
        "MERGE_VALUES" => parts::merge,
        "PHI" => special::phi,
        "PREFETCH" => memory::prefetch,
        "PTR_ADD" => memory::pointer_add,
        "PTRAUTH_GLOBAL_VALUE" => special::signed_global,
        "PTRMASK" => memory::pointer_mask,
        "PTRTOINT" => casts::from_pointer,
        "SBFX" | "UBFX" => scalars::bit_field,
        "SCMP" | "UCMP" => scalars::three_way_compare,
        "SELECT" => scalars::select,
        "SEXT_INREG" => casts::extend_in_register,
        "SHL" | "LSHR" | "ASHR" | "ROTL" | "ROTR" => scalars::shift,
        "SHUFFLE_VECTOR" => vectors::shuffle,
        "SMIN" | "SMAX" | "UMIN" | "UMAX" => scalars::extreme,
        "SPLAT_VECTOR" => vectors::splat,
        "STEP_VECTOR" => vectors::step,
        "TRUNC" | "TRUNC_SSAT_S" | "TRUNC_SSAT_U" | "TRUNC_USAT_U" | "FPTRUNC" => casts::truncate,
        "UBSANTRAP" => special::trap,
        "UNMERGE_VALUES" => parts::unmerge,
        "VSCALE" => vectors::scale,
        other if is_intrinsic_call(other) => special::intrinsic,
        other if other.starts_with("VECREDUCE_") => vectors::reduce,
        _ => return None,
    })
}

/// Others, such as `G_INTRINSIC_ROUND`, are ordinary operations.
fn is_intrinsic_call(name: &str) -> bool {
    matches!(
        name.trim_end_matches("_W_SIDE_EFFECTS"),
        "INTRINSIC" | "INTRINSIC_CONVERGENT"
    )
}

/// An instruction that has at least the operands that its opcode lists.
#[derive(Clone, Copy)]
struct Generic<'a> {
    code: &'a Code<'a>,
    instruction: &'a Instruction<'a>,
}

/// Why a rule went no further.
enum Stop {
    Broken(Cow<'static, str>),
    /// An operand or its type is missing, which has been reported.
    Incomplete,
}

type Check<T = ()> = Result<T, Stop>;

fn require(holds: bool, message: &'static str) -> Check {
    expect(holds.then_some(()), message)
}

fn expect<T>(value: Option<T>, message: &'static str) -> Check<T> {
    value.ok_or(Stop::Broken(message.into()))
}

/// As [`require`], for a message that starts with `subject`.
fn require_of(subject: &str, holds: bool, predicate: &str) -> Check {
    if holds {
        Ok(())
    } else {
        Err(Stop::Broken(format!("{subject} {predicate}").into()))
    }
}

fn same_lanes(a: Ty, b: Ty) -> Check {
    require(
        a.is_vector() == b.is_vector(),
        "operand types must be all-vector or all-scalar",
    )?;
    require(
        a.lanes() == b.lanes(),
        "operand types must preserve number of vector elements",
    )
}

impl<'a> Generic<'a> {
    fn name(self) -> &'a str {
        self.instruction.name()
    }

    fn operand_count(self) -> usize {
        self.instruction.operands.len()
    }

    fn operand(self, index: usize) -> Check<&'a mir::Operand> {
        self.instruction
            .operands
            .get(index)
            .map(|operand| operand.source)
            .ok_or(Stop::Incomplete)
    }

    fn is_register(self, index: usize) -> bool {
        matches!(self.operand(index), Ok(mir::Operand::Register(_)))
    }

    fn immediate(self, index: usize) -> Option<i64> {
        self.instruction.immediate(index)
    }

    fn type_at(self, index: usize) -> Option<Ty> {
        self.code.type_of(self.instruction.operands.get(index)?)
    }

    fn ty(self, index: usize) -> Check<Ty> {
        self.type_at(index).ok_or(Stop::Incomplete)
    }

    /// The types of the first two operands: for most opcodes, the result and a source.
    fn pair(self) -> Check<(Ty, Ty)> {
        Ok((self.ty(0)?, self.ty(1)?))
    }

    /// Whether all of `operands` have the type `ty`.
    fn all_are(self, mut operands: std::ops::Range<usize>, ty: Ty) -> bool {
        operands.all(|index| self.type_at(index) == Some(ty))
    }
}
