//! Reads the tables that `describe.cpp` prints, field by field in the same order.

use std::sync::Arc;

use crate::{Element, Name, Type};

use super::{
    Bank, Class, ClassSubreg, Description, Id, Intrinsic, Opcode, OperandInfo, OperandKind,
    PhysReg, Quirks, RegMask, SubregIndex, Table, Traits,
};

#[derive(Debug, thiserror::Error)]
#[error("the cached tables are damaged: delete the cache that `mirfuzz doctor` names")]
pub struct Malformed;

type Read<T> = Result<T, Malformed>;

impl Description {
    /// Joins the part that a back end's subtargets share with the part of one subtarget.
    pub fn load(backend: &[u8], subtarget: &[u8]) -> Result<Description, Malformed> {
        let (r, own) = (&mut Reader(backend), &mut Reader(subtarget));
        let mut operand_lists = Vec::new();
        let backend = own.text()?;
        let description = Description {
            quirks: Quirks::of(&backend),
            backend,
            llvm_major: own.u32()?,
            triple: own.text()?,
            data_layout: own.text()?,
            subreg_liveness: own.flag()?,
            subreg_indices: Table::new(r.list(|r| subreg_index(r, own))?, |row| &row.name),
            unit_count: r.u32()? as usize,
            registers: Table::new(r.list(|r| register(r, own))?, |row| &row.name),
            classes: Table::new(r.list(|r| class(r, own))?, |row| &row.name),
            masks: Table::new(r.list(mask)?, |row| &row.name),
            banks: Table::new(own.list(bank)?, |row| &row.name),
            opcodes: Table::new(r.list(|r| opcode(r, own, &mut operand_lists))?, |row| {
                &row.name
            }),
            call_frame_setup: own.opcode_id()?,
            call_frame_destroy: own.opcode_id()?,
            callee_saved: own.ids()?,
            vector_index_bits: own.u32()?,
            stack_grows_down: own.flag()?,
            analyzes_branches: own.flag()?,
            typed_scalars: own.flag()?,
            stack_pointer: own.id()?,
            legal_types: own.list(Reader::text)?,
            intrinsics: Table::new(r.list(intrinsic)?, |row| &row.name),
            operand_flags: [r.list(Reader::text)?, r.list(Reader::text)?].concat(),
            memory_flags: r.list(Reader::text)?,
            target_indices: r.list(Reader::text)?,
        };
        (r.0.is_empty() && own.0.is_empty())
            .then_some(description)
            .ok_or(Malformed)
    }

    /// The name of the back end whose part goes with this part of a subtarget.
    pub fn backend_of(subtarget: &[u8]) -> Result<Name, Malformed> {
        Reader(subtarget).text()
    }
}

fn subreg_index(r: &mut Reader<'_>, own: &mut Reader<'_>) -> Read<SubregIndex> {
    Ok(SubregIndex {
        name: r.text()?,
        lanes: r.u64()?,
        offset: own.optional()?,
        bits: own.optional()?,
    })
}

fn register(r: &mut Reader<'_>, own: &mut Reader<'_>) -> Read<PhysReg> {
    Ok(PhysReg {
        name: r.text()?,
        reserved: own.flag()?,
        reservation_varies: own.flag()?,
        constant: own.flag()?,
        allocatable: r.flag()?,
        has_aliases: r.flag()?,
        units: r.numbers()?.collect(),
        subreg_indices: r.numbers()?.collect(),
        subreg_ids: r.numbers()?.collect(),
    })
}

fn class(r: &mut Reader<'_>, own: &mut Reader<'_>) -> Read<Class> {
    let mut class = Class {
        name: r.text()?,
        bits: own.u32()?,
        scalable: own.flag()?,
        untyped: own.flag()?,
        types: own.list(value_type)?.into(),
        allocatable: r.flag()?,
        covered_by_subregs: r.flag()?,
        lanes: r.u64()?,
        members: r.ids()?,
        sorted_members: Box::default(),
        subclasses: r.ids()?,
        subregs: r.list(class_subreg)?.into(),
    };
    class.sorted_members = class.members.clone();
    class.sorted_members.sort_unstable();
    Ok(class)
}

fn value_type(r: &mut Reader<'_>) -> Read<Type> {
    Ok(
        match (r.u32()?, r.optional()?.ok_or(Malformed)?, r.flag()?) {
            (bits, 1, false) => Type::Scalar(bits),
            (bits, lanes, scalable) => Type::Vector {
                lanes,
                scalable,
                element: Element::Scalar(bits),
            },
        },
    )
}

fn intrinsic(r: &mut Reader<'_>) -> Read<Intrinsic> {
    Ok(Intrinsic {
        name: r.text()?,
        accesses_memory: r.flag()?,
        convergent: r.flag()?,
    })
}

fn class_subreg(r: &mut Reader<'_>) -> Read<ClassSubreg> {
    Ok(ClassSubreg {
        index: r.id()?.ok_or(Malformed)?,
        supported_by: r.id()?.ok_or(Malformed)?,
        part: r.id()?,
    })
}

fn mask(r: &mut Reader<'_>) -> Read<RegMask> {
    Ok(RegMask {
        name: r.text()?,
        preserved: r.ids()?,
    })
}

fn bank(r: &mut Reader<'_>) -> Read<Bank> {
    Ok(Bank {
        name: r.text()?,
        max_bits: r.u32()?,
        classes: r.ids()?,
    })
}

fn opcode(
    r: &mut Reader<'_>,
    own: &mut Reader<'_>,
    lists: &mut Vec<Arc<[OperandInfo]>>,
) -> Read<Opcode> {
    Ok(Opcode {
        name: r.text()?,
        defs: r.u8()?.into(),
        traits: Traits::from_bits_retain(r.u32()?),
        implicit_defs: r.ids()?,
        implicit_uses: r.ids()?,
        operands: {
            let list = own.u32()? as usize;
            if list == lists.len() {
                lists.push(own.list(operand)?.into());
            }
            Arc::clone(lists.get(list).ok_or(Malformed)?)
        },
    })
}

fn operand(r: &mut Reader<'_>) -> Read<OperandInfo> {
    Ok(OperandInfo {
        class: r.id()?,
        kind: OperandKind::from_llvm(r.u8()?),
        predicate: r.flag()?,
        optional_def: r.flag()?,
        early_clobber: r.flag()?,
        tied_to: r.optional()?,
    })
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn counted_bytes(&mut self, width: usize) -> Read<&'a [u8]> {
        let length = self.u32()? as usize * width;
        self.0.split_off(..length).ok_or(Malformed)
    }

    fn u8(&mut self) -> Read<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn u32(&mut self) -> Read<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Read<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn flag(&mut self) -> Read<bool> {
        Ok(self.u8()? != 0)
    }

    fn optional(&mut self) -> Read<Option<u16>> {
        Ok(Some(u16::from_le_bytes(self.array()?)).filter(|&value| value != u16::MAX))
    }

    fn id<T>(&mut self) -> Read<Option<Id<T>>> {
        Ok(self.optional()?.map(|id| Id::new(id.into())))
    }

    fn opcode_id(&mut self) -> Read<Option<Id<Opcode>>> {
        Ok(Some(self.u32()?).filter(|&id| id != u32::MAX).map(Id::new))
    }

    fn text(&mut self) -> Read<Name> {
        let text = str::from_utf8(self.counted_bytes(1)?);
        text.map(Name::from).map_err(|_| Malformed)
    }

    fn numbers(&mut self) -> Read<impl Iterator<Item = u16> + use<'a>> {
        let (pairs, _) = self.counted_bytes(2)?.as_chunks();
        Ok(pairs.iter().map(|&pair| u16::from_le_bytes(pair)))
    }

    fn ids<T>(&mut self) -> Read<Box<[Id<T>]>> {
        Ok(self.numbers()?.map(|id| Id::new(id.into())).collect())
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        (0..self.u32()?).map(|_| item(self)).collect()
    }
}
