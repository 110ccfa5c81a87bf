//! A `determinism` failure may need one function twice in the file. The two must stay alike, so
//! the reducer sees only the first, and each candidate gets a fresh copy of it.

use mirfuzz_mir::{Function, Module, Name};

use mirfuzz_oracle::determinism::{TWIN, twinned};

#[derive(Clone, Debug)]
pub(super) struct Twin {
    of: Name,
}

impl Twin {
    /// Takes the second of such a pair out of `module`.
    pub(super) fn take(module: &mut Module) -> Option<Twin> {
        let mut names = module.functions.iter().map(|function| &function.name);
        names.find(|name| name.ends_with(TWIN))?;
        let of = Name::from(twinned(&module.to_string())?);
        let twin = format!("{of}{TWIN}");
        module.functions.retain(|function| function.name != twin);
        Some(Twin { of })
    }

    pub(super) fn restored(&self, module: &Module) -> Module {
        let copy = module.function(&self.of).map(|original| Function {
            name: format!("{}{TWIN}", self.of).into(),
            ..original.clone()
        });
        let mut module = module.clone();
        module.functions.extend(copy);
        module
    }
}
