//! As much of some targets' tables as the pairs need.

use mirfuzz_mir::target::{Description, Id, Opcode, PhysReg, Quirks, SubregIndex, Table, Traits};

#[derive(Default)]
struct Tables {
    /// The first is the stack pointer. `whole=part+part` comes after its parts, of 128 bits each.
    registers: &'static str,
    zero: &'static str,
    callee_saved: &'static str,
    /// Opcodes, and their traits.
    opcodes: &'static [(&'static str, &'static str)],
}

const JUMP: &str = "BRANCH TERMINATOR BARRIER";
const RETURN: &str = "RETURN TERMINATOR BARRIER";
const COMMON: &[(&str, &str)] = &[("COPY PHI", "PSEUDO")];

fn tables(backend: &str) -> Tables {
    match backend {
        "aarch64" => Tables {
            registers: "sp x0 x1 x2 x3 x19 nzcv q0 q1 q2 q0_q1=q0+q1 q1_q2=q1+q2",
            zero: "xzr",
            callee_saved: "x19",
            opcodes: &[
                ("ADDXri SUBXri SUBXrr MADDXrrr MOVZXi ORRv16i8 UBFMXri", ""),
                ("ADDXrr", "COMMUTABLE"),
                ("MOVi64imm", "PSEUDO REMATERIALIZABLE"),
                ("LDRXui LDRXroW", "MAY_LOAD"),
                ("STRXui", "MAY_STORE"),
                ("HINT", "SIDE_EFFECTS"),
                ("BL", "CALL"),
                ("Bcc CBNZX", "BRANCH TERMINATOR"),
                ("B", JUMP),
                ("RET_ReallyLR", RETURN),
            ],
        },
        "mips64" => Tables {
            registers: "sp a0 a1 v0 d0",
            zero: "zero",
            callee_saved: "",
            opcodes: &[
                ("DADDiu", ""),
                ("SLL64_64 FMOV_D64", "MOVE_REGISTER"),
                ("BuildPairF64", "PSEUDO"),
                ("LD LW LDC1", "MAY_LOAD"),
                ("SD SW", "MAY_STORE"),
                ("RetRA", RETURN),
            ],
        },
        "x86_64" => Tables {
            registers: "rsp rax rsi tmm0 tmm1",
            opcodes: &[
                ("TILELOADD", "MAY_LOAD"),
                ("TILESTORED", "MAY_STORE"),
                ("RET64", RETURN),
            ],
            ..Tables::default()
        },
        "amdgcn" => Tables {
            registers: "sgpr32 sgpr40 vgpr0 vgpr1",
            callee_saved: "sgpr40",
            opcodes: &[
                (
                    "S_MOV_B32 SI_SPILL_S32_TO_VGPR SI_RESTORE_S32_FROM_VGPR",
                    "PSEUDO",
                ),
                ("SI_RETURN", RETURN),
            ],
            ..Tables::default()
        },
        _ => panic!("{backend} has no tables"),
    }
}

fn registers(tables: &Tables) -> Table<PhysReg> {
    let mut rows: Vec<PhysReg> = Vec::new();
    for word in format!("noreg {} {}", tables.registers, tables.zero).split_whitespace() {
        let (name, parts) = word.split_once('=').unwrap_or((word, ""));
        let id = |part| rows.iter().position(|row| row.name == part).unwrap() as u16;
        let parts = Box::from_iter(parts.split_terminator('+').map(id));
        let (own, constant) = (rows.len() as u16, name == tables.zero);
        rows.push(PhysReg {
            name: name.into(),
            reserved: own == 1 || constant,
            reservation_varies: false,
            constant,
            allocatable: true,
            has_aliases: false,
            units: if parts.is_empty() {
                [own].into()
            } else {
                parts.clone()
            },
            subreg_indices: (1..=parts.len() as u16).collect(),
            subreg_ids: parts,
        });
    }
    Table::new(rows, |row| &row.name)
}

pub(crate) fn of(backend: &str) -> Description {
    let tables = tables(backend);
    let registers = registers(&tables);
    let opcodes = tables
        .opcodes
        .iter()
        .chain(COMMON)
        .flat_map(|(names, traits)| {
            names.split(' ').map(|name| Opcode {
                name: name.into(),
                defs: 0,
                traits: Traits::from_iter(
                    traits
                        .split_whitespace()
                        .map(|one| Traits::from_name(one).unwrap()),
                ),
                operands: [].into(),
                implicit_defs: [].into(),
                implicit_uses: [].into(),
            })
        });
    let index = |(name, lanes, offset): (&str, _, _)| SubregIndex {
        name: name.into(),
        lanes,
        offset: Some(offset),
        bits: Some(128),
    };
    let indices = [("", 3, 0), ("sub0", 1, 0), ("sub1", 2, 128)].map(index);
    Description {
        backend: backend.into(),
        quirks: Quirks::of(backend),
        llvm_major: 22,
        triple: backend.into(),
        data_layout: "".into(),
        subreg_liveness: false,
        opcodes: Table::new(opcodes.collect(), |row| &row.name),
        unit_count: registers.len(),
        callee_saved: registers.id(tables.callee_saved).into_iter().collect(),
        stack_pointer: Some(Id::new(1)),
        registers,
        subreg_indices: Table::new(indices.into(), |row| &row.name),
        classes: Table::new(Vec::new(), |row| &row.name),
        masks: Table::new(Vec::new(), |row| &row.name),
        banks: Table::new(Vec::new(), |row| &row.name),
        intrinsics: Table::new(Vec::new(), |row| &row.name),
        call_frame_setup: None,
        call_frame_destroy: None,
        vector_index_bits: 64,
        stack_grows_down: true,
        analyzes_branches: true,
        typed_scalars: false,
        legal_types: Vec::new(),
        operand_flags: Vec::new(),
        memory_flags: Vec::new(),
        target_indices: Vec::new(),
    }
}
