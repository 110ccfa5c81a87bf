//! A module of many functions, in parts. What goes wrong with one function says nothing of the others.

use mirfuzz_llvm::Language;

use crate::Batch;

/// With more functions than this, a file is worth taking apart.
const FEW: usize = 8;

/// `ir` with a declaration in place of each function that is not kept.
fn declaring_others(ir: &str, keeps: &impl Fn(&str) -> bool) -> String {
    let mut module = mirfuzz_ir::Module::parse(ir);
    let others = module
        .functions_mut()
        .filter(|one| one.is_definition() && !keeps(&one.name));
    others.for_each(|function| *function = function.declaration());
    module.to_string()
}

impl Batch {
    /// Whether it is one file with many functions.
    pub fn is_module(&self) -> bool {
        let start = match self.language {
            Language::Ir => "define ",
            Language::Mir => "name:",
        };
        let lines = self.units.iter().flat_map(|unit| unit.text.lines());
        self.is_file()
            && lines
                .filter(|line| line.starts_with(start))
                .nth(FEW)
                .is_some()
    }

    /// The file with the code of some of its functions. None if mirfuzz cannot read it.
    pub fn keeping(&self, keeps: impl Fn(&str) -> bool) -> Option<Batch> {
        let text = match self.language {
            Language::Ir => declaring_others(&self.text(), &keeps),
            Language::Mir => {
                let mut module = self.module(0).ok()?;
                module.functions.retain(|function| keeps(&function.name));
                module.ir = module.ir.map(|ir| declaring_others(&ir, &keeps));
                module.to_string()
            }
        };
        Some(Batch {
            language: self.language,
            ..self.with_mir(self.args.clone(), text)
        })
    }
}
