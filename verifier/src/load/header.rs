//! The YAML keys of a function: its tables, and the operands that other keys hold as strings.

use mirfuzz_mir::{Constant, Entry, IrName, Mapping, Operand, Register, StackObject, Value};

use super::references::Object;
use super::{Loader, Result, refuse};
use crate::code::Block;
use crate::error::Place;
use mirfuzz_mir::target::Traits;

/// What the strings under a key stand for.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    PhysicalRegister,
    AnyRegister,
    StackObject,
    Block,
    /// A node of this kind.
    Metadata(&'static str),
}

impl Holds {
    /// The targets' own keys are not described, but their names follow a pattern.
    fn of(key: &str) -> Option<Holds> {
        let ends_in = |suffixes: &[&str]| suffixes.iter().any(|suffix| key.ends_with(suffix));
        Some(match key {
            "preferred-register" | "split-from" | "assigned-phys" => Holds::AnyRegister,
            "stackProtector" | "functionContext" | "scavengeFI" => Holds::StackObject,
            "savePoint" | "restorePoint" | "point" => Holds::Block,
            "debug-info-variable" => Holds::Metadata("DILocalVariable"),
            "debug-info-expression" => Holds::Metadata("DIExpression"),
            "debug-info-location" => Holds::Metadata("DILocation"),
            "reg" | "registers" | "calleeSavedRegisters" => Holds::PhysicalRegister,
            _ if ends_in(&["-register", "Reg", "Regs", "Copy", "PhysVGPRs"]) => {
                Holds::PhysicalRegister
            }
            _ => return None,
        })
    }

    fn complaint(self) -> &'static str {
        match self {
            Holds::PhysicalRegister => "expected a named register",
            Holds::AnyRegister => "expected either a named or virtual register",
            Holds::StackObject => "expected a stack object",
            Holds::Block => "expected a machine basic block reference",
            Holds::Metadata(_) => "expected a metadata node",
        }
    }
}

impl Loader<'_> {
    pub(super) fn header(&mut self) -> Result {
        let function = self.function;
        function
            .registers
            .iter()
            .try_for_each(|row| self.declare(row))?;
        for live_in in &function.live_ins {
            let place = live_in.position.into();
            self.physical(&live_in.register, &place)?;
            if let Some(register) = &live_in.virtual_register {
                self.mention(register, &place);
            }
        }
        function.constants.iter().try_for_each(constant)?;
        if let Some(entry) = function.properties.entry("machineMetadataNodes") {
            self.define_metadata(entry)?;
        }
        function
            .stack
            .iter()
            .try_for_each(|object| self.alloca(object))?;
        for table in function.jump_tables.iter().flat_map(|jump| &jump.tables) {
            let place = table.position.into();
            table
                .blocks
                .iter()
                .try_for_each(|&block| self.block_number(block, &place))?;
        }
        let objects = function
            .fixed_stack
            .iter()
            .chain(&function.stack)
            .map(|object| &object.other);
        let registers = function.registers.iter().map(|row| &row.other);
        let call_sites = function.call_sites.iter().map(|site| &site.other);
        objects
            .chain(registers)
            .chain(call_sites)
            .try_for_each(|keys| self.keys(keys, false))?;
        for entry in &function.properties.entries {
            self.value(entry, &entry.value, entry.key == "machineFunctionInfo")?;
        }
        Ok(())
    }

    fn alloca(&self, object: &StackObject) -> Result {
        match (&object.name, self.ir) {
            (Some(name), Some((_, ir))) if !ir.has_value(&IrName::Named(name.clone())) => refuse(
                Place::from(object.position).at_text(&**name),
                format!(
                    "alloca instruction named '{name}' isn't defined in the function '{}'",
                    self.function.name
                ),
            ),
            _ => Ok(()),
        }
    }

    fn keys(&mut self, keys: &Mapping, is_targets: bool) -> Result {
        keys.entries
            .iter()
            .try_for_each(|entry| self.value(entry, &entry.value, is_targets))
    }

    /// `value` is that of `entry`, or an item of it. `is_targets` holds inside `machineFunctionInfo`.
    fn value(&mut self, entry: &Entry, value: &Value, is_targets: bool) -> Result {
        let is_point = matches!(&*entry.key, "savePoint" | "restorePoint");
        match value {
            Value::Mapping(keys) => self.keys(keys, is_targets),
            Value::Sequence(items) => items
                .iter()
                .try_for_each(|item| self.value(entry, item, is_targets)),
            Value::Quoted(_) if is_point && self.target.llvm_major >= 22 => refuse(
                entry.position,
                "not a sequence: since LLVM 22 this key holds a list",
            ),
            Value::Plain(text) | Value::Quoted(text) => match Holds::of(&entry.key) {
                Some(holds) if !text.is_empty() && value.as_bool().is_none() => self.string(
                    text,
                    holds,
                    &Place::from(entry.position).at_text(&**text),
                    is_targets,
                ),
                _ => Ok(()),
            },
        }
    }

    fn string(&mut self, text: &str, holds: Holds, place: &Place, is_targets: bool) -> Result {
        match (holds, text.parse()) {
            (Holds::PhysicalRegister | Holds::AnyRegister, Ok(Operand::Register(operand))) => {
                match &operand.register {
                    Register::None => {}
                    Register::Physical(name) => {
                        let register = self.physical(name, place)?;
                        self.set_aside.extend(is_targets.then_some(register));
                    }
                    name if holds == Holds::AnyRegister => _ = self.mention(name, place),
                    _ => return refuse(place.clone(), holds.complaint()),
                }
            }
            (Holds::StackObject, Ok(Operand::Stack(slot))) => {
                self.object(Object::Stack(slot), place)?
            }
            (Holds::Block, Ok(Operand::Block(number))) => self.block_number(number, place)?,
            (Holds::Metadata(kind), Ok(Operand::Metadata(node))) => {
                self.metadata(&node, place)?;
                if self.metadata_kind(&node).is_some_and(|found| found != kind) {
                    return refuse(
                        place.clone(),
                        format!("expected a reference to a '{kind}' metadata node"),
                    );
                }
            }
            _ => return refuse(place.clone(), holds.complaint()),
        }
        Ok(())
    }

    pub(super) fn call_sites(&self, blocks: &[Block]) -> Result {
        for site in &self.function.call_sites {
            let (number, offset) = (site.block, site.offset);
            let block = blocks.get(number as usize);
            let complaint = match block.map(|block| block.instructions.get(offset as usize)) {
                Some(Some(instruction)) if instruction.opcode.is(Traits::CALL) => continue,
                Some(Some(_)) => format!(
                    "call site info should reference call instruction. \
                     Instruction at bb:{number} at offset:{offset} is not a call instruction"
                ),
                Some(None) => format!(
                    "instruction offset out of range. Unable to reference instruction at bb: {number} at offset:{offset}"
                ),
                None => format!("instruction block out of range. Unable to reference bb:{number}"),
            };
            return refuse(site.position, format!("{} {complaint}", self.function.name));
        }
        Ok(())
    }
}

/// The value is IR, of which only the start is checked.
fn constant(constant: &Constant) -> Result {
    const TYPES: &[&str] = &[
        "<", "[", "{", "%", "i", "ptr", "half", "bfloat", "float", "double", "x86_", "fp128",
        "ppc_",
    ];
    if constant
        .other
        .get("isTargetSpecific")
        .and_then(Value::as_bool)
        == Some(true)
    {
        return refuse(
            constant.position,
            "Can't parse target-specific constant pool entries yet",
        );
    }
    if !TYPES
        .iter()
        .any(|start| constant.value.trim_start().starts_with(start))
    {
        return refuse(
            Place::from(constant.position).at_text(&*constant.value),
            "expected type",
        );
    }
    Ok(())
}
