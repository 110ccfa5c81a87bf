//! What the few instructions mean with which each back end builds a frame.

use foldhash::HashMap;

/// "The sum" is that of the registers that it reads and of its first immediate, times a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Copy,
    /// Gives the value of its first register in another form, or back in its own.
    Convert,
    /// Makes the sum.
    Add(i32),
    /// The same, and a second immediate shifts the first.
    AddShifted(i32),
    /// Adds a multiple of `vscale`.
    AddVectors(i32),
    /// The first register times this, and the second.
    AddMultiple(i32),
    Subtract,
    /// Clears the low bits of an address.
    Align,
    Or,
    ShiftLeft,
    Multiply,
    /// Makes this many times `vscale`.
    VectorLength(i32),
    /// Makes the address in x86's five operands.
    Address,
    /// Accesses the sum of its base and the offset after that.
    Access(i32),
    /// The same, with the offset first.
    OffsetAccess,
    /// The same, and moves the stack pointer there: before the access, or after it.
    PreIndexed(i32),
    PostIndexed(i32),
    /// Of registers with this many bytes each.
    Push(i32),
    Pop(i32),
    /// Of all registers that it names, at places of the target's own choice.
    SaveAll,
    RestoreAll,
    /// Pushes a record of this many bytes, points its implicit definition there, and makes room for its
    /// immediate below.
    Link(i32),
    /// Gives the stack pointer its value on entry.
    Leave,
    /// The same, though it does not name the stack pointer.
    CloseWindow,
    /// Leaves the stack pointer alone, though it says otherwise.
    Stay,
    /// Adds its immediate, times a scale, to the stack pointer. That is the result too, if it has no other.
    FromStack(i32),
}

use Action::*;

/// Each opcode's name, between spaces.
type Rows = &'static [(&'static str, Action)];

const X86: Rows = &[
    ("MOV64rr MOV32rr", Copy),
    (
        "ADD64ri32 ADD32ri ADD64rr ADD32rr MOV64ri MOV64ri32 MOV32ri64 MOV32ri",
        Add(1),
    ),
    ("SUB64ri32 SUB32ri", Add(-1)),
    ("SUB64rr SUB32rr", Subtract),
    ("AND64ri32 AND32ri", Align),
    ("LEA64r LEA32r", Address),
    (
        "PUSH64r PUSHP64r PUSH2 PUSH2P PUSH64i32 PUSH64i8 PUSH64rmm PUSHF64",
        Push(8),
    ),
    ("POP64r POPP64r POP2 POP2P POPF64", Pop(8)),
    ("PUSH32r PUSH32i PUSH32i8 PUSH32rmm PUSHF32", Push(4)),
    ("POP32r POPF32", Pop(4)),
];

const AARCH64: Rows = &[
    ("ORRXrs", Copy),
    ("ADDXri", AddShifted(1)),
    ("SUBXri", AddShifted(-1)),
    ("ANDXri", Align),
    ("ADDVL_XXI ADDSVL_XXI", AddVectors(16)),
    ("ADDPL_XXI ADDSPL_XXI", AddVectors(2)),
    (
        "LDRBBui STRBBui LDRBui STRBui LDURXi STURXi LDURWi STURWi",
        Access(1),
    ),
    (
        "LDURSi STURSi LDURDi STURDi LDURQi STURQi LDURBBi STURBBi LDURHHi STURHHi",
        Access(1),
    ),
    ("LDRHHui STRHHui LDRHui STRHui", Access(2)),
    ("LDRWui STRWui LDRSui STRSui LDPWi STPWi", Access(4)),
    (
        "LDRXui STRXui LDRDui STRDui LDPXi STPXi LDPDi STPDi",
        Access(8),
    ),
    ("LDRQui STRQui LDPQi STPQi", Access(16)),
    ("STRXpre STRDpre STRQpre", PreIndexed(1)),
    ("LDRXpost LDRDpost LDRQpost STRXpost", PostIndexed(1)),
    ("STPXpre STPDpre", PreIndexed(8)),
    ("LDPXpost LDPDpost", PostIndexed(8)),
    ("STPQpre", PreIndexed(16)),
    ("LDPQpost", PostIndexed(16)),
];

const ARM: Rows = &[
    ("tMOVr t2MOVr MOVr", Copy),
    (
        "ADDri t2ADDri t2ADDri12 t2ADDspImm t2ADDspImm12 tADDhirr tADDspr t2ADDrr ADDrr",
        Add(1),
    ),
    ("t2MOVi16 t2MOVi32imm MOVi16 MOVi32imm tLDRpci", Add(1)),
    ("SUBri t2SUBri t2SUBri12 t2SUBspImm t2SUBspImm12", Add(-1)),
    ("t2SUBrr SUBrr", Subtract),
    ("t2BFC BFC BICri", Align),
    ("tADDspi tADDrSPi tADDframe", Add(4)),
    ("tSUBspi", Add(-4)),
    (
        "t2LDRi12 t2STRi12 t2LDRi8 t2STRi8 t2LDRBi12 t2STRBi12 t2LDRHi12 t2STRHi12",
        Access(1),
    ),
    (
        "t2LDRDi8 t2STRDi8 LDRi12 STRi12 MVE_VLDRWU32 MVE_VSTRWU32",
        Access(1),
    ),
    ("tLDRspi tSTRspi", Access(4)),
    ("tPUSH t2STMDB_UPD STMDB_UPD t2STR_PRE STR_PRE_IMM", Push(4)),
    (
        "tPOP tPOP_RET t2LDMIA_UPD t2LDMIA_RET LDMIA_UPD LDMIA_RET t2LDR_POST LDR_POST_IMM",
        Pop(4),
    ),
    ("VSTMDDB_UPD", Push(8)),
    ("VLDMDIA_UPD", Pop(8)),
];

const RISCV: Rows = &[
    ("ADDI ADDIW ADD", Add(1)),
    ("LUI", Add(1 << 12)),
    ("SUB", Subtract),
    ("ANDI", Align),
    ("SLLI", ShiftLeft),
    ("MUL", Multiply),
    ("SH1ADD", AddMultiple(2)),
    ("SH2ADD", AddMultiple(4)),
    ("SH3ADD", AddMultiple(8)),
    ("PseudoReadVLENB", VectorLength(8)),
    (
        "LB LBU LH LHU LW LWU LD SB SH SW SD FLH FLW FLD FSH FSW FSD",
        Access(1),
    ),
    ("CM_PUSH QC_CM_PUSH", SaveAll),
    ("CM_POP QC_CM_POP", RestoreAll),
];

const AMDGPU: Rows = &[
    ("S_MOV_B32 S_ADD_I32 S_ADD_U32", Add(1)),
    ("S_SUB_I32 S_SUB_U32", Add(-1)),
    (
        "V_ACCVGPR_WRITE_B32_e64 V_ACCVGPR_READ_B32_e64 V_MOV_B32_e32",
        Copy,
    ),
];

const POWERPC: Rows = &[
    ("OR OR8", Copy),
    ("ADDI ADDI8 ADD4 ADD8 LI LI8 STDUX STWUX", Add(1)),
    ("LIS LIS8 ADDIS ADDIS8", Add(1 << 16)),
    ("ORI ORI8", Or),
    ("STDU STWU", PreIndexed(1)),
    ("LD LWZ", Leave),
    (
        "STD STW STB STH LBZ LHZ STFD STFS LFD LFS DFSTOREf64 DFLOADf64",
        OffsetAccess,
    ),
];

const MIPS: Rows = &[
    ("OR OR64", Copy),
    ("ADDiu DADDiu ADDu DADDu LEA_ADDiu LEA_ADDiu64", Add(1)),
    ("LUi LUi64", Add(1 << 16)),
    ("ORi ORi64", Or),
    ("SUBu DSUBu", Subtract),
    ("LW SW LD SD LDC1 SDC1 LDC164 SDC164 LWC1 SWC1", Access(1)),
];

const LOONGARCH: Rows = &[
    ("OR", Copy),
    ("ADDI_W ADDI_D ADD_W ADD_D", Add(1)),
    ("LU12I_W", Add(1 << 12)),
    ("ORI", Or),
    ("SUB_W SUB_D", Subtract),
    ("LD_W LD_D ST_W ST_D FLD_S FLD_D FST_S FST_D", Access(1)),
];

const SYSTEMZ: Rows = &[
    ("LGR", Copy),
    ("AGHI AGFI", Add(1)),
    ("STMG", SaveAll),
    ("LMG", RestoreAll),
    (
        "LG STG LMux STMux LD STD LDY STDY VL VST VL64 VST64",
        Access(1),
    ),
];

const HEXAGON: Rows = &[
    ("A2_tfr C2_tfrpr C2_tfrrp", Copy),
    ("V6_vandqrt V6_vandvrt", Convert),
    ("A2_addi", Add(1)),
    ("S2_allocframe", Link(8)),
    ("L2_deallocframe L4_return", Leave),
    (
        "L2_loadrb_io L2_loadrub_io L2_loadrh_io L2_loadruh_io L2_loadri_io L2_loadrd_io",
        Access(1),
    ),
    (
        "S2_storerb_io S2_storerh_io S2_storeri_io S2_storerd_io",
        Access(1),
    ),
];

const SPARC: Rows = &[("ADDri SAVEri", Add(1)), ("RESTORErr", CloseWindow)];

const AVR: Rows = &[
    ("MOVWRdRr SPREAD SPWRITE", Copy),
    ("ADIWRdK", Add(1)),
    ("SBIWRdK SUBIWRdK", Add(-1)),
    ("STDPtrQRr STDWPtrQRr", Stay),
    ("PUSHRr", Push(1)),
    ("POPRd", Pop(1)),
];

const XCORE: Rows = &[
    ("SETSP_1r", Copy),
    ("ENTSP_u6 ENTSP_lu6 EXTSP_u6 EXTSP_lu6", FromStack(-4)),
    ("RETSP_u6 RETSP_lu6 LDAWSP_ru6 LDAWSP_lru6", FromStack(4)),
];

const M68K: Rows = &[
    ("MOV32aa", Copy),
    ("ADD32ai", Add(1)),
    ("SUB32ai", Add(-1)),
    ("MOVM32pm", SaveAll),
    ("MOVM32mp", RestoreAll),
    ("UNLK", CloseWindow),
    (
        "MOV32rp MOV32pr MOV16rp MOV16pr MOV8dp MOV8pd",
        OffsetAccess,
    ),
];

const MSP430: Rows = &[
    ("MOV16rr", Copy),
    ("ADD16ri", Add(1)),
    ("SUB16ri", Add(-1)),
    ("PUSH16r", Push(2)),
    ("POP16r", Pop(2)),
    ("MOV16rm MOV16mr MOV8rm MOV8mr", Access(1)),
];

/// By how the back end's name starts.
const BACK_ENDS: &[(&str, Rows)] = &[
    ("x86", X86),
    ("aarch64", AARCH64),
    ("arm64", AARCH64),
    ("arm", ARM),
    ("thumb", ARM),
    ("riscv", RISCV),
    ("amdg", AMDGPU),
    ("ppc", POWERPC),
    ("mips", MIPS),
    ("loongarch", LOONGARCH),
    ("systemz", SYSTEMZ),
    ("hexagon", HEXAGON),
    ("sparc", SPARC),
    ("msp430", MSP430),
    ("avr", AVR),
    ("xcore", XCORE),
    ("m68k", M68K),
];

pub(super) fn of(backend: &str) -> HashMap<&'static str, Action> {
    let rows = BACK_ENDS.iter().find(|(name, _)| backend.starts_with(name));
    let rows = rows.into_iter().flat_map(|(_, rows)| *rows);
    let opcodes =
        rows.flat_map(|&(names, action)| names.split(' ').map(move |name| (name, action)));
    opcodes.chain([("COPY", Copy)]).collect()
}
