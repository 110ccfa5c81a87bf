//! Puts several candidates in one module, so that one run of LLVM can test them all.

use mirfuzz_mir::Function;

use crate::Candidate;
use crate::ir::{self, Entity};

/// Candidates that differ only in their one function, each under a name of its own.
#[derive(Debug)]
#[non_exhaustive]
pub struct Copies {
    /// Their IR module without that function.
    pub shared: Option<String>,
    /// Each machine function, with its definition in IR.
    pub functions: Vec<(Function, String)>,
}

impl Copies {
    /// Whether two candidates may be able to share a module.
    pub fn can_pair(one: &Candidate, other: &Candidate) -> bool {
        let (one, other) = (one.module(), other.module());
        let same_name = matches!(
            (&one.functions[..], &other.functions[..]),
            ([one], [other]) if one.name == other.name
        );
        same_name && one.ir == other.ir
    }

    /// `None` where they do not pair, or the function cannot go under another name.
    pub fn of(candidates: &[Candidate]) -> Option<Copies> {
        let first = candidates.first()?;
        if !candidates.iter().all(|one| Copies::can_pair(first, one)) {
            return None;
        }
        let renamed = candidates.iter().enumerate().map(|(index, candidate)| {
            let mut function = candidate.module().functions[0].clone();
            function.name = format!("candidate.{index}").into();
            (function, String::new())
        });
        let mut functions: Vec<_> = renamed.collect();
        let Some(text) = &first.module().ir else {
            let shared = None;
            return Some(Copies { shared, functions });
        };

        let original = &first.module().functions[0].name;
        let mut entities = ir::entities(text);
        let is_original = |entity: &&mut Entity| entity.defined_function() == Some(original);
        let definition = entities.iter_mut().find(is_original)?;
        // A subprogram describes one function, and a block address names one.
        if definition.text.contains("!dbg") || first.text().contains("blockaddress(") {
            return None;
        }
        for (function, copy) in &mut functions {
            let symbol = format!("@{}", function.name);
            *copy = definition.text.replacen(definition.symbol()?, &symbol, 1);
        }
        definition.text = definition.declaration()?;
        let shared = Some(ir::join(&entities));
        Some(Copies { shared, functions })
    }
}
