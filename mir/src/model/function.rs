//! A machine function and the tables in its YAML header.

use super::{Block, Instruction, Mapping, Name, Position, Register, StackObject};

keywords! {
    /// A key of a function that is true or false.
    pub enum Property {
        TracksRegLiveness = "tracksRegLiveness",
        Legalized = "legalized",
        RegBankSelected = "regBankSelected",
        Selected = "selected",
        FailedISel = "failedISel",
        FailsVerification = "failsVerification",
        TracksDebugUserValues = "tracksDebugUserValues",
        DebugInstrRef = "debugInstrRef",
        ExposesReturnsTwice = "exposesReturnsTwice",
        /// LLVM computes this one when it is absent.
        IsSsa = "isSSA",
        /// LLVM computes this one when it is absent.
        NoPhis = "noPhis",
        /// LLVM computes this one when it is absent.
        NoVRegs = "noVRegs",
    }
}

/// One YAML document of a MIR file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: Name,
    /// Every key that has no field below, such as `tracksRegLiveness`, `frameInfo` and
    /// `machineFunctionInfo`. A table that was written empty (`stack: []`) is here too, and is
    /// printed only while its field is empty.
    pub properties: Mapping,
    pub registers: Vec<RegisterDeclaration>,
    pub live_ins: Vec<FunctionLiveIn>,
    pub fixed_stack: Vec<StackObject>,
    pub stack: Vec<StackObject>,
    pub call_sites: Vec<CallSite>,
    pub constants: Vec<Constant>,
    pub jump_tables: Option<JumpTables>,
    /// In layout order. The first is the entry.
    pub blocks: Vec<Block>,
    pub comments: FunctionComments,
    pub position: Position,
}

/// The comment lines of a function that belong to no block or instruction, each with its marker.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionComments {
    /// `#` lines before the `---`. Those of a file's first document are the module's.
    pub before: Vec<String>,
    /// `#` lines among the keys.
    pub header: Vec<String>,
    /// `;` lines after the last instruction.
    pub end_of_body: Vec<String>,
}

impl Function {
    pub fn new(name: impl Into<Name>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// The value written for `property`, if any.
    pub fn property(&self, property: Property) -> Option<bool> {
        self.properties.get(property.keyword())?.as_bool()
    }

    /// Whether `property` is written as true.
    pub fn has(&self, property: Property) -> bool {
        self.property(property) == Some(true)
    }

    pub fn set(&mut self, property: Property, value: bool) {
        self.properties.set(property.keyword(), value);
    }

    /// The index in `blocks` of `%bb.number`.
    fn block_index(&self, number: u32) -> Option<usize> {
        let usual = number as usize;
        if self
            .blocks
            .get(usual)
            .is_some_and(|block| block.number == number)
        {
            return Some(usual);
        }
        self.blocks.iter().position(|block| block.number == number)
    }

    /// The block `%bb.number`.
    pub fn block(&self, number: u32) -> Option<&Block> {
        self.block_index(number).map(|index| &self.blocks[index])
    }

    /// All instructions in layout order, those inside bundles too.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks
            .iter_mut()
            .flat_map(|block| &mut block.instructions)
    }

    pub fn instruction_count(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| block.instructions.len())
            .sum()
    }
}

/// A row of `registers:`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegisterDeclaration {
    pub id: u32,
    /// A register class, a bank, or `_`.
    pub class: Name,
    /// `preferred-register`, `flags` and any other key.
    pub other: Mapping,
    pub position: Position,
}

/// A row of the function's `liveins:`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionLiveIn {
    /// The physical register, without its `$`.
    pub register: Name,
    pub virtual_register: Option<Register>,
    pub position: Position,
}

/// A row of `constants:`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constant {
    pub id: u32,
    /// An IR constant with its type, such as `double 1.0`.
    pub value: Name,
    /// `alignment`, `isTargetSpecific` and any other key.
    pub other: Mapping,
    pub position: Position,
}

/// The `jumpTable:` key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JumpTables {
    /// How entries are encoded, such as `block-address`.
    pub kind: Name,
    pub tables: Vec<JumpTable>,
}

/// The table `%jump-table.id`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JumpTable {
    pub id: u32,
    /// Block numbers.
    pub blocks: Vec<u32>,
    pub position: Position,
}

/// A row of `callSites:`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallSite {
    /// The index of the call's block in layout order.
    pub block: u32,
    /// The index of the call in its block.
    pub offset: u32,
    /// `fwdArgRegs` and any other key.
    pub other: Mapping,
    pub position: Position,
}
