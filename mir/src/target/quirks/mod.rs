//! What is true of one back end, and is in none of its tables.
//!
//! The fields here say what a quirk means. Each back end has one file, which says why it has it.

mod aarch64;
mod amdgpu;
mod arm;
mod avr;
mod bpf;
mod frame;
mod hexagon;
mod loongarch;
mod m68k;
mod mips;
mod msp430;
mod powerpc;
mod riscv;
mod sparc;
mod systemz;
mod wasm;
mod x86;
mod xcore;

use crate::{Instruction, MemoryFlags, Operand, Register, RegisterOperand};
pub use frame::FrameAction;

type Word = &'static str;
type Rows<T> = &'static [T];
type Words = Rows<Word>;

/// The first that fits counts.
const BACK_ENDS: &[Quirks] = &[
    aarch64::QUIRKS,
    amdgpu::QUIRKS,
    arm::QUIRKS,
    avr::QUIRKS,
    bpf::QUIRKS,
    hexagon::QUIRKS,
    loongarch::QUIRKS,
    m68k::QUIRKS,
    mips::QUIRKS,
    msp430::QUIRKS,
    powerpc::QUIRKS,
    riscv::QUIRKS,
    sparc::QUIRKS,
    systemz::QUIRKS,
    wasm::QUIRKS,
    x86::WIDE,
    x86::QUIRKS,
    xcore::QUIRKS,
];

#[derive(Debug)]
pub struct Quirks {
    /// How the names of the back end and of its triples start.
    pub names: Words,

    // The verifier.
    /// A register may be a part of an operand that is relative to the program counter.
    pub indexes_pc_relative: bool,
    /// How the terminators end that do not branch.
    pub idle_terminator_suffix: Option<Word>,
    /// How the attributes start that make a function reserve more registers.
    pub register_limiting_attributes: Words,
    /// Attributes that make a function reserve one register, each with that.
    pub reserving_attributes: Rows<(Word, Word)>,
    /// A register that can be copied out only to be copied back.
    pub copied_flags: Option<Word>,

    // What instructions do.
    /// Opcodes that emit no code.
    pub markers: Words,
    /// Opcodes that do what `COPY` does.
    pub copies: Words,
    /// Opcodes that LLVM takes for copies, though they change the value.
    pub false_moves: Words,
    /// Opcodes that put a scalar in one lane of a vector.
    pub lane_writes: Words,
    /// Opcodes that take it out again.
    pub lane_reads: Words,
    /// Opcodes that stand for each other, each with its constant unless an immediate gives that.
    pub constant_moves: Rows<(Word, Option<i64>)>,
    /// An opcode that with the immediate 1 clears the carry in a register whose rest is of no account.
    pub carry_clearing: Option<(Word, Word)>,
    /// A register that is not read where an address names it.
    pub absolute_address_base: Option<Word>,
    /// Registers that a call keeps, and in which the unwinder hands values to a landing pad.
    pub unwinder_registers: Words,
    /// Subregister indices that hold no bits.
    pub empty_subregisters: Words,
    /// The other registers that a copy to a register may write once it is expanded.
    pub cleared_by_copy: fn(&str) -> Vec<String>,
    /// By how a branch's opcode starts, the bit of its condition that inverts it. Without a row, any
    /// change is taken to.
    pub inverting_bits: Rows<(Word, i64)>,
    /// The bits of a condition that only say which way is likely.
    pub branch_hint_bits: i64,

    // Memory.
    /// The offsets of different opcodes can be compared.
    pub offsets_count_bytes: bool,
    /// Two accesses are apart if their opcodes differ before the first `_`.
    pub opcode_families_never_alias: bool,
    /// How the operands of an access spell its address.
    pub addressing: Addressing,
    /// How the stores start whose last register is the value.
    pub stores_with_value_last: Words,
    /// How the stores of two registers start.
    pub pair_stores: Words,
    /// Spills and reloads that lack the memory operand, each with what that would say, in bits.
    pub bare_spills: Rows<(Word, MemoryFlags, u32)>,
    /// How the opcodes start that spill one half of a pair: the upper one if their register is odd.
    pub half_spills: Words,
    /// How far beyond the offset of its memory operand a spill may lie.
    pub second_half_offset: Option<i32>,
    /// What one register takes of a scalable slot.
    pub scalable_register_bits: Option<u32>,

    // Frames.
    /// Opcodes, with spaces between, and what they do.
    pub frame_opcodes: Rows<(Word, FrameAction)>,
    /// How far above the stack pointer on entry the offsets of stack objects count from.
    pub frame_origin: i32,
    /// The offsets of arguments, and all in a function that has such a record, count from below it.
    pub frame_record_bytes: i32,
    /// The offset of a fixed object may not tell its place.
    pub shifts_fixed_objects: bool,
    /// How the pushes start that name the register at the highest address first.
    pub reversed_pushes: Words,
    /// How the pseudo-instructions of a prologue start that give back what they were given.
    pub transparent_pseudos: Words,
    pub flags_port: Option<FlagsPort>,
    /// An opcode that makes a stack object's address, one that is folded into it, and the sign of that.
    pub folded_additions: Rows<(Word, Word, i64)>,
    /// Frame lowering may replace a move between registers by a store and a load.
    pub moves_through_slots: bool,
    /// A register that is not given back by a return that defines the second.
    pub pops_link_register: Option<(Word, Word)>,
    /// How the callee-saved registers start that frame lowering does not save.
    pub saved_before_frame_lowering: Words,
    /// No function must save a register for its caller.
    pub has_registers_per_function: bool,
    /// The keys of `machineFunctionInfo` that say so of one function.
    pub entry_point_keys: Words,
    pub blind_spots: Rows<BlindSpot>,

    // Its passes and tools.
    /// Its own passes that are a part of register allocation.
    pub allocation_passes: Words,
    /// Passes within allocation that rewrite too much for `value-flow` to follow.
    pub rewriting_passes: Words,
    /// Such a pass that `llc` cannot stop before, and the option that leaves it out.
    pub unstoppable_rewriting: Option<(Word, Word)>,
    /// The descriptions of its passes that choose by the order of a block's predecessors.
    pub follow_predecessors: Words,
    /// How the registers start of which any function may reserve some.
    pub reserved_by_function: Words,
    /// Those of its own that are [provisional](Self::is_provisional).
    provisional: fn(&Instruction) -> bool,
    /// How the opcodes start that [have a private result](Self::has_private_result).
    single_use_results: Words,
    /// Registers that hold no value, and only keep instructions in their order.
    pub ordering_registers: Words,
    /// With no CPU named, its code is for no machine that exists.
    pub needs_cpu: bool,
    /// The assembler changes instructions by design.
    pub assembler_rewrites: bool,
    /// A part of a triple, with the CPU that `llc` then takes for granted and the assembler does not.
    pub assembler_cpus: &'static [(Word, Word)],
    /// What else the assembler may say of an instruction that the subtarget lacks.
    pub missing_feature_complaint: Option<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    BaseAndOffset,
    /// The same, unless another register comes after the offset.
    IndexMayFollow,
    /// As on x86, in any opcode.
    FiveOperands,
}

/// An I/O port through which the flags are copied, with the opcodes that do it.
#[derive(Clone, Copy, Debug)]
pub struct FlagsPort {
    pub register: Word,
    pub number: i64,
    pub read: Word,
    pub write: Word,
}

/// What a back end does that `value-flow` cannot follow. Each word is how an opcode starts.
#[derive(Clone, Copy, Debug)]
pub enum BlindSpot {
    FoldedSpills,
    OffsetInConstant {
        addition: Word,
    },
    ConditionInAddress {
        test: Word,
    },
    RegisterWindow {
        opener: Word,
        is_in_window: fn(&str) -> bool,
    },
    PushedArguments,
    /// An accumulator is spilled or copied in halves, of which this opcode reads one.
    SplitAccumulator {
        read: Word,
    },
    /// One pseudo-instruction stands for the whole prologue, which is outlined later.
    OutlinedFrame {
        prologue: Word,
    },
}

impl Quirks {
    /// Whether it counts on a pass that `-O0` lacks. Without assertions, LLVM would encode it as garbage.
    pub fn is_provisional(&self, instruction: &Instruction) -> bool {
        instruction.opcode.starts_with("LIFETIME_") || (self.provisional)(instruction)
    }

    /// Whether its result is no value of the program, so that a pass may count on its having one user.
    pub fn has_private_result(&self, instruction: &Instruction) -> bool {
        let is_table = |operand: &Operand| matches!(operand.bare(), Operand::JumpTable(_));
        let is_flags = |one: &RegisterOperand| matches!(&one.register, Register::Physical(name) if self.copied_flags == Some(name));
        starts_with_any(&instruction.opcode, self.single_use_results)
            || instruction.operands.iter().any(is_table)
            || instruction.opcode == "COPY" && instruction.uses().any(is_flags)
    }

    const NONE: Quirks = Quirks {
        names: &[],
        indexes_pc_relative: false,
        idle_terminator_suffix: None,
        register_limiting_attributes: &[],
        reserving_attributes: &[],
        copied_flags: None,
        markers: &[],
        copies: &[],
        false_moves: &[],
        lane_writes: &[],
        lane_reads: &[],
        constant_moves: &[],
        carry_clearing: None,
        absolute_address_base: None,
        unwinder_registers: &[],
        empty_subregisters: &[],
        cleared_by_copy: |_| Vec::new(),
        inverting_bits: &[],
        branch_hint_bits: 0,
        offsets_count_bytes: false,
        opcode_families_never_alias: false,
        addressing: Addressing::BaseAndOffset,
        stores_with_value_last: &[],
        pair_stores: &[],
        bare_spills: &[],
        half_spills: &[],
        second_half_offset: None,
        scalable_register_bits: None,
        frame_opcodes: &[],
        frame_origin: 0,
        frame_record_bytes: 0,
        shifts_fixed_objects: false,
        reversed_pushes: &[],
        transparent_pseudos: &[],
        flags_port: None,
        folded_additions: &[],
        moves_through_slots: false,
        pops_link_register: None,
        saved_before_frame_lowering: &[],
        has_registers_per_function: false,
        entry_point_keys: &[],
        blind_spots: &[],
        allocation_passes: &[],
        rewriting_passes: &[],
        unstoppable_rewriting: None,
        follow_predecessors: &[],
        reserved_by_function: &[],
        provisional: |_| false,
        single_use_results: &[],
        ordering_registers: &[],
        needs_cpu: false,
        assembler_rewrites: false,
        assembler_cpus: &[],
        missing_feature_complaint: None,
    };

    /// By the `-march` name of a back end, or by a triple.
    pub fn of(name: &str) -> &'static Quirks {
        let fits = |quirks: &&Quirks| starts_with_any(name, quirks.names);
        BACK_ENDS.iter().find(fits).unwrap_or(&Quirks::NONE)
    }
}

pub fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}
