//! Reads the tables that `describe.cpp` prints, field by field in the same order.

use std::sync::Arc;

use crate::Name;

use super::{
    Bank, Class, ClassSubreg, Description, Id, Opcode, OperandInfo, OperandKind, PhysReg, RegMask,
    SubregIndex, Table, Traits,
};

#[derive(Debug, thiserror::Error)]
#[error("the cached tables are damaged: delete the cache that `mirfuzz doctor` names")]
pub struct Malformed;

type Read<T> = Result<T, Malformed>;

impl Description {
    pub fn load(bytes: &[u8]) -> Result<Description, Malformed> {
        let r = &mut Reader(bytes);
        let mut operand_lists = Vec::new();
        let description = Description {
            triple: r.text()?,
            data_layout: r.text()?,
            subreg_liveness: r.flag()?,
            subreg_indices: Table::new(r.list(subreg_index)?, |row| &row.name),
            unit_count: r.u32()? as usize,
            registers: Table::new(r.list(register)?, |row| &row.name),
            classes: Table::new(r.list(class)?, |row| &row.name),
            masks: Table::new(r.list(mask)?, |row| &row.name),
            banks: Table::new(r.list(bank)?, |row| &row.name),
            opcodes: Table::new(r.list(|r| opcode(r, &mut operand_lists))?, |row| &row.name),
            call_frame_setup: r.opcode_id()?,
            call_frame_destroy: r.opcode_id()?,
        };
        r.0.is_empty().then_some(description).ok_or(Malformed)
    }
}

fn subreg_index(r: &mut Reader<'_>) -> Read<SubregIndex> {
    Ok(SubregIndex {
        name: r.text()?,
        lanes: r.u64()?,
        offset: r.optional()?,
        bits: r.optional()?,
    })
}

fn register(r: &mut Reader<'_>) -> Read<PhysReg> {
    Ok(PhysReg {
        name: r.text()?,
        reserved: r.flag()?,
        constant: r.flag()?,
        units: r.numbers()?.collect(),
        subreg_indices: r.numbers()?.collect(),
        subreg_ids: r.numbers()?.collect(),
    })
}

fn class(r: &mut Reader<'_>) -> Read<Class> {
    Ok(Class {
        name: r.text()?,
        bits: r.u32()?,
        scalable: r.flag()?,
        allocatable: r.flag()?,
        covered_by_subregs: r.flag()?,
        lanes: r.u64()?,
        members: r.ids()?,
        subclasses: r.ids()?,
        subregs: r.list(class_subreg)?.into(),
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
    })
}

fn opcode(r: &mut Reader<'_>, lists: &mut Vec<Arc<[OperandInfo]>>) -> Read<Opcode> {
    Ok(Opcode {
        name: r.text()?,
        defs: r.u8()?.into(),
        traits: Traits::from_bits_retain(r.u32()?),
        implicit_defs: r.ids()?,
        implicit_uses: r.ids()?,
        operands: {
            let list = r.u32()? as usize;
            if list == lists.len() {
                lists.push(r.list(operand)?.into());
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
