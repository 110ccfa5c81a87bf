use crate::{Attributes, Instruction, Name, Op, Operand, Symbol, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// The value of `target triple`.
    pub triple: Option<Name>,
    /// The value of `target datalayout`.
    pub layout: Option<Name>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Function(Function),
    Variable(Variable),
    Text(Text),
}

/// A type, an attribute group, metadata, an alias, or what the parser did not understand.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    /// What it defines.
    pub symbol: Option<Symbol<'static>>,
    pub text: String,
    /// Why a function or a variable is not in the model.
    pub reason: Option<String>,
    /// Of a function whose body alone is not understood, all but that.
    pub header: Option<Box<Function>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Name,
    /// What stands before `global`, such as the linkage.
    pub prefix: Attributes,
    pub is_constant: bool,
    pub ty: Type,
    /// None for a declaration.
    pub initializer: Option<Operand>,
    /// What follows, such as the alignment.
    pub suffix: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Name,
    /// The linkage, the calling convention, and the attributes of the result.
    pub prefix: Attributes,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    /// All that follows the parameters: attributes, the section, the personality and so on.
    pub attributes: Attributes,
    /// A declaration has none.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub name: Name,
    pub instructions: Vec<Instruction>,
}

impl Text {
    pub fn is_definition(&self) -> bool {
        self.text.starts_with("define")
    }
}

impl Item {
    /// How others refer to it.
    pub fn symbol(&self) -> Option<Symbol<'_>> {
        match self {
            Item::Function(Function { name, .. }) | Item::Variable(Variable { name, .. }) => {
                Some(Symbol::new('@', &**name))
            }
            Item::Text(text) => text
                .symbol
                .as_ref()
                .map(|own| Symbol::new(own.sigil, &*own.name)),
        }
    }

    /// Whether it is a function with a body, understood or not.
    pub fn is_definition(&self) -> bool {
        match self {
            Item::Function(function) => function.is_definition(),
            Item::Variable(_) => false,
            Item::Text(text) => text.is_definition(),
        }
    }
}

impl Module {
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            _ => None,
        })
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            _ => None,
        })
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.items.iter().filter_map(|item| match item {
            Item::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions().find(|function| &*function.name == name)
    }

    /// As [`Module::function`], but a body that is not understood is left out.
    pub fn header(&self, name: &str) -> Option<&Function> {
        match self.item(&Symbol::new('@', name))? {
            Item::Function(function) => Some(function),
            Item::Text(text) => text.header.as_deref(),
            Item::Variable(_) => None,
        }
    }

    pub fn item(&self, symbol: &Symbol<'_>) -> Option<&Item> {
        self.items
            .iter()
            .find(|item| item.symbol().as_ref() == Some(symbol))
    }

    /// The names of the functions that have a body, understood or not.
    pub fn definitions(&self) -> impl Iterator<Item = Name> {
        let items = self.items.iter().filter(|item| item.is_definition());
        items.filter_map(|item| Some(item.symbol()?.name.into()))
    }
}

impl Instruction {
    /// The function that a call takes its callee for. It has no name.
    pub fn signature(&self) -> Function {
        let mut function = Function {
            name: "".into(),
            prefix: Attributes::default(),
            result: self.ty.clone(),
            parameters: Vec::new(),
            is_variadic: false,
            attributes: Attributes::default(),
            blocks: Vec::new(),
        };
        if let Op::Call(call) = &self.op {
            let named = self
                .arguments()
                .iter()
                .zip(&call.arguments)
                .take(call.fixed.unwrap_or(usize::MAX));
            function
                .parameters
                .extend(
                    named
                        .enumerate()
                        .map(|(index, (argument, attributes))| Parameter {
                            name: index.to_string().into(),
                            ty: argument.ty.clone(),
                            attributes: attributes.clone(),
                        }),
                );
            (function.prefix, function.is_variadic) = (call.prefix.clone(), call.fixed.is_some());
        }
        function
    }
}

impl Function {
    pub fn is_definition(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn is_intrinsic(&self) -> bool {
        self.name.starts_with("llvm.")
    }

    /// Its calling convention, unless that is C's.
    pub fn convention(&self) -> Option<&crate::Attribute> {
        const FAMILIES: [&str; 6] = ["amdgpu_", "aarch64_", "riscv_", "ptx_", "spir_", "avr_"];
        self.prefix.0.iter().find(|attribute| {
            let word = attribute.key();
            let is_numbered = word
                .strip_prefix("cc")
                .is_some_and(|number| number.parse::<u32>().is_ok());
            word != "ccc"
                && (word.ends_with("cc")
                    || is_numbered
                    || FAMILIES.iter().any(|family| word.starts_with(family)))
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> + Clone {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks
            .iter_mut()
            .flat_map(|block| &mut block.instructions)
    }

    /// Whether `test` holds of a type that it takes, returns or works on, or of one within that.
    pub fn has_type(&self, test: &impl Fn(&Type) -> bool) -> bool {
        let operands = self.instructions().flat_map(|one| &one.operands);
        let mut types = (self.parameters.iter().map(|parameter| &parameter.ty))
            .chain(self.instructions().map(|instruction| &instruction.ty))
            .chain(operands.map(|operand| &operand.ty));
        self.result.any(test) || types.any(|ty| ty.any(test))
    }

    /// Whether its attributes name a CPU or features.
    pub fn has_own_subtarget(&self) -> bool {
        self.attributes.has_any(&["target-cpu", "target-features"])
    }

    /// Makes each use of the value `name` one of `new`.
    pub fn replace_uses(&mut self, name: &str, new: &crate::Value) {
        let operands = self.instructions_mut().flat_map(|one| &mut one.operands);
        for operand in operands.filter(|operand| operand.local().is_some_and(|own| &**own == name))
        {
            operand.value = new.clone();
        }
    }

    /// Gives a name to each value that has only a number. Numbers must rise through the text, so
    /// an edit that moves instructions needs this first.
    pub fn name_values(&mut self) {
        self.strip_debug_info();
        let rename = |name: &mut Name| {
            if name.starts_with(|c: char| c.is_ascii_digit()) {
                *name = format!("v.{name}").into();
            }
        };
        self.parameters
            .iter_mut()
            .for_each(|parameter| rename(&mut parameter.name));
        self.blocks
            .iter_mut()
            .for_each(|block| rename(&mut block.name));
        for instruction in self.instructions_mut() {
            instruction.result.iter_mut().for_each(rename);
            for operand in &mut instruction.operands {
                if let crate::Value::Local(name) = &mut operand.value {
                    rename(name);
                }
            }
        }
    }

    pub fn strip_debug_info(&mut self) {
        const KINDS: [&str; 4] = ["dbg", "DIAssignID", "heapallocsite", "srcloc"];
        self.attributes.remove(&["!dbg"]);
        for block in &mut self.blocks {
            block
                .instructions
                .retain(|instruction| !instruction.is_debug());
        }
        for instruction in self.instructions_mut() {
            instruction
                .metadata
                .retain(|(kind, _)| !KINDS.contains(&&**kind));
        }
    }

    /// What a module that only calls it has.
    #[must_use]
    pub fn declaration(&self) -> Function {
        let mut declaration = Function {
            blocks: Vec::new(),
            ..self.clone()
        };
        declaration.prefix.remove(Function::LINKAGES);
        (declaration.attributes).remove(&[
            "comdat",
            "personality",
            "prefix",
            "prologue",
            "section",
        ]);
        declaration
            .attributes
            .0
            .retain(|attribute| !attribute.key().starts_with('!'));
        declaration
    }

    /// Those that only a definition can have.
    pub const LINKAGES: &[&str] = &[
        "private",
        "internal",
        "available_externally",
        "linkonce",
        "linkonce_odr",
        "weak",
        "weak_odr",
        "common",
        "appending",
    ];
}
