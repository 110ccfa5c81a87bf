//! The IR module, cut into its top-level entities. They stay text, since MIR refers to attribute
//! groups, metadata and values by the numbers that they have there.

use mirfuzz_ir::Module;

/// A function, a global, a type, an attribute group, a metadata node or a `target` line.
#[derive(Clone, Debug)]
pub(crate) struct Entity {
    /// Whole lines.
    pub(crate) text: String,
    symbol: Option<String>,
}

impl Entity {
    /// How others refer to it: `@f`, `%T`, `#0`, `!3` or `$comdat`.
    pub(crate) fn symbol(&self) -> Option<&str> {
        self.symbol.as_deref()
    }

    /// The number of the metadata node that it defines.
    pub(crate) fn node(&self) -> Option<u64> {
        nodes(self.symbol()?).next()
    }

    pub(crate) fn is_definition(&self) -> bool {
        self.text.trim_start().starts_with("define")
    }

    /// The name of the function that it defines, as MIR's `name:` gives it.
    pub(crate) fn defined_function(&self) -> Option<&str> {
        let symbol = self.symbol().filter(|_| self.is_definition())?;
        Some(symbol[1..].trim_matches('"'))
    }

    /// A definition up to the brace that opens its body.
    pub(crate) fn signature(&self) -> Option<&str> {
        let parameters = self
            .text
            .find(self.symbol().filter(|_| self.is_definition())?)?;
        let mut depth = 0;
        let is_body = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == '{' && depth == 0
        };
        Some(&self.text[..parameters + self.text[parameters..].find(is_body)?])
    }

    /// A declaration for the callers that may remain. Nothing after its parameters is worth keeping.
    pub(crate) fn declaration(&self, module: &Module) -> Option<String> {
        let mut declaration = module.header(&self.symbol()?[1..])?.declaration();
        declaration.attributes.0.clear();
        Some(format!("{declaration}\n"))
    }
}

/// Comments and blank lines between entities are left out.
pub(crate) fn entities(ir: &str) -> Vec<Entity> {
    let entity = |item: mirfuzz_ir::Text| Entity {
        symbol: item.symbol.map(|symbol| symbol.to_string()),
        text: item.text + "\n",
    };
    Module::outline(ir).into_iter().map(entity).collect()
}

pub(crate) fn join(entities: &[Entity]) -> String {
    entities.iter().map(|entity| &*entity.text).collect()
}

/// Everything in IR or MIR that might refer to an entity.
pub(crate) fn symbols(text: &str) -> impl Iterator<Item = String> {
    mirfuzz_ir::symbols(text).map(|symbol| symbol.to_string())
}

/// The numbered metadata nodes that `text` mentions.
pub(crate) fn nodes(text: &str) -> impl Iterator<Item = u64> {
    mirfuzz_ir::symbols(text).filter_map(|symbol| symbol.node().map(u64::from))
}

/// `text` with each node that `new` has a number for under that number.
pub(crate) fn renumber_nodes(text: &str, new: impl Fn(u64) -> Option<u64>) -> String {
    mirfuzz_ir::rename(text, |symbol| Some(new(symbol.node()?.into())?.to_string()))
}
