//! Drops from a function what LLVM's reader would fill in by itself.

use std::collections::{HashMap, HashSet};

use crate::spelling::is_identifier;
use crate::{
    Block, Function, Mapping, Module, Name, Property, Register, StackObject, StackObjectKind, Value,
};

/// Keys with the text of their default. One with no value at all is at its default too.
type Defaults = &'static [(&'static str, &'static [&'static str])];

const FUNCTION: Defaults = &[
    (
        "false",
        &[
            "exposesReturnsTwice",
            "legalized",
            "regBankSelected",
            "selected",
            "failedISel",
            "tracksRegLiveness",
            "hasWinCFI",
            "callsEHReturn",
            "callsUnwindInit",
            "hasEHCatchret",
            "hasEHContTarget",
            "hasEHScopes",
            "hasEHFunclets",
            "isOutlined",
            "debugInstrRef",
            "failsVerification",
            "tracksDebugUserValues",
        ],
    ),
    ("1", &["alignment"]),
    (
        "",
        &[
            "registers",
            "liveins",
            "frameInfo",
            "fixedStack",
            "stack",
            "entry_values",
            "callSites",
            "debugValueSubstitutions",
            "constants",
            "machineFunctionInfo",
            "jumpTable",
            "machineMetadataNodes",
            "calledGlobals",
        ],
    ),
];

const FRAME: Defaults = &[
    (
        "false",
        &[
            "isFrameAddressTaken",
            "isReturnAddressTaken",
            "hasStackMap",
            "hasPatchPoint",
            "adjustsStack",
            "hasCalls",
            "hasOpaqueSPAdjustment",
            "hasVAStart",
            "hasMustTailInVarArgFunc",
            "hasTailCall",
            "isCalleeSavedInfoValid",
        ],
    ),
    (
        "0",
        &[
            "stackSize",
            "offsetAdjustment",
            "maxAlignment",
            "cvBytesOfCalleeSavedRegisters",
            "localFrameSize",
        ],
    ),
    ("1", &["maxAlignment"]),
    ("4294967295", &["maxCallFrameSize"]),
    (
        "",
        &[
            "stackProtector",
            "functionContext",
            "savePoint",
            "restorePoint",
        ],
    ),
];

/// Of the rows of all tables.
const ROW: Defaults = &[
    ("false", &["isImmutable", "isAliased", "isTargetSpecific"]),
    ("true", &["callee-saved-restored"]),
    ("default", &["stack-id"]),
    (
        "",
        &[
            "preferred-register",
            "flags",
            "callee-saved-register",
            "debug-info-variable",
            "debug-info-expression",
            "debug-info-location",
            "fwdArgRegs",
            "calleeTypeIds",
        ],
    ),
];

impl Module {
    /// See [`Function::simplify`].
    pub fn simplify(&mut self) {
        self.functions.iter_mut().for_each(Function::simplify);
    }
}

impl Function {
    /// Drops keys at their default, rows of `registers:` that an operand can carry, even branch
    /// weights, and `successors:` lines that the branches spell out.
    ///
    /// LLVM loads the same function, except that it numbers virtual registers in order of mention.
    pub fn simplify(&mut self) {
        if let Some(Value::Mapping(frame)) = self.properties.get_mut("frameInfo") {
            drop_defaults(frame, FRAME);
        }
        drop_defaults(&mut self.properties, FUNCTION);
        self.stack
            .iter_mut()
            .chain(&mut self.fixed_stack)
            .for_each(simplify_object);
        let registers = self.registers.iter_mut().map(|row| &mut row.other);
        let constants = self.constants.iter_mut().map(|row| &mut row.other);
        let call_sites = self.call_sites.iter_mut().map(|row| &mut row.other);
        for row in registers.chain(constants).chain(call_sites) {
            drop_defaults(row, ROW);
        }
        self.move_classes_to_operands();
        self.drop_computed_properties();
        for index in 0..self.blocks.len() {
            let (block, later) = self.blocks[index..].split_at_mut(1);
            simplify_successors(&mut block[0], later.first());
        }
    }

    fn drop_computed_properties(&mut self) {
        let mut defined = HashSet::new();
        let defs = self
            .instructions()
            .flat_map(|instruction| instruction.defs());
        let is_ssa = defs
            .filter(|def| def.register.is_virtual())
            .all(|def| def.subregister.is_none() && defined.insert(&def.register));
        let operands = self
            .instructions()
            .flat_map(|instruction| instruction.registers());
        let virtuals = operands.filter(|operand| operand.register.is_virtual());
        let has_virtuals = self.registers.len() + virtuals.count() > 0;
        let computed = [
            (Property::IsSsa.keyword(), is_ssa),
            (Property::NoVRegs.keyword(), !has_virtuals),
            (
                Property::NoPhis.keyword(),
                !self.instructions().any(|instruction| instruction.is_phi()),
            ),
            (
                "hasFakeUses",
                self.instructions()
                    .any(|instruction| instruction.opcode == "FAKE_USE"),
            ),
        ];
        for (key, value) in computed {
            if self.properties.get(key).and_then(Value::as_bool) == Some(value) {
                self.properties.remove(key);
            }
        }
    }

    fn move_classes_to_operands(&mut self) {
        let classes: HashMap<u32, Name> = self
            .registers
            .iter()
            .filter(|row| is_identifier(&row.class))
            .map(|row| (row.id, row.class.clone()))
            .collect();
        let mut carried = HashSet::new();
        // Every definition gets the class, and a register that has none gets it at its first use.
        for wants_defs in [true, false] {
            for operand in self
                .instructions_mut()
                .flat_map(|instruction| instruction.registers_mut())
            {
                if let Register::Virtual(id) = operand.register
                    && let Some(class) = classes.get(&id)
                    && operand.is_def() == wants_defs
                    && (carried.insert(id) || wants_defs)
                {
                    operand.class.get_or_insert_with(|| class.clone());
                }
            }
        }
        // The header may name a register that the body does not.
        let hints = self
            .registers
            .iter()
            .filter_map(|row| row.other.get("preferred-register"));
        let hints = hints.filter_map(|hint| hint.as_str()?.strip_prefix('%')?.parse().ok());
        let live_ins = self
            .live_ins
            .iter()
            .filter_map(|live_in| match live_in.virtual_register {
                Some(Register::Virtual(id)) => Some(id),
                _ => None,
            });
        let needed: HashSet<u32> = hints
            .chain(live_ins)
            .filter(|id| !carried.contains(id))
            .collect();
        self.registers.retain(|row| {
            !row.other.entries.is_empty()
                || needed.contains(&row.id)
                || !classes.contains_key(&row.id)
        });
    }
}

fn drop_defaults(mapping: &mut Mapping, defaults: Defaults) {
    mapping.entries.retain(|entry| {
        !defaults.iter().any(|&(default, keys)| {
            keys.contains(&&*entry.key)
                && (entry.value.is_empty() || entry.value.as_str() == Some(default))
        })
    });
}

fn simplify_object(object: &mut StackObject) {
    object
        .kind
        .take_if(|kind| *kind == StackObjectKind::Default);
    object.offset.take_if(|offset| *offset == 0);
    drop_defaults(&mut object.other, ROW);
}

fn simplify_successors(block: &mut Block, next: Option<&Block>) {
    let Some(successors) = &mut block.successors else {
        return;
    };
    if !successors
        .array_windows()
        .all(|[a, b]| a.probability == b.probability)
    {
        return;
    }
    successors
        .iter_mut()
        .for_each(|successor| successor.probability = None);
    let written: Vec<u32> = successors.iter().map(|successor| successor.block).collect();
    // Only a target knows whether the block ends in a barrier, so both answers must agree.
    let is_inferred =
        |ends_in_barrier| block.inferred_successors(next, |_| ends_in_barrier) == written;
    if is_inferred(true) && is_inferred(false) {
        block.successors = None;
    }
}
