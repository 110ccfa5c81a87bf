//! Removes machine functions, with their IR where nothing else needs it.

use std::collections::HashSet;

use mirfuzz_mir::Module;

use crate::facts::Facts;
use crate::ir;
use crate::picker::Picker;

pub(super) fn remove(module: &mut Module, _: &Facts, picker: &mut Picker) -> Option<()> {
    if module.functions.len() < 2 {
        return Some(());
    }
    let names = module
        .functions
        .iter()
        .map(|function| function.name.to_string());
    let gone: HashSet<String> = picker.among(names).into_iter().collect();
    module
        .functions
        .retain(|function| !gone.contains(&*function.name));
    if let Some(text) = &mut module.ir {
        let (mut entities, parsed) = (ir::entities(text), mirfuzz_ir::Module::parse(text));
        for entity in &mut entities {
            if entity
                .defined_function()
                .is_some_and(|name| gone.contains(name))
            {
                entity.text = entity.declaration(&parsed)?;
            }
        }
        *text = ir::join(&entities);
    }
    (!module.functions.is_empty()).then_some(())
}
