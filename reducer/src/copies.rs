//! Puts several candidates in one module, so that one run of LLVM can test them all.

use std::collections::HashSet;

use mirfuzz_mir::Function;

use crate::Candidate;
use crate::ir::{self, Entity};

/// Candidates that differ only in their one function, each under a name of its own.
#[derive(Debug)]
pub struct Copies {
    /// Their IR module without that function.
    pub shared: Option<String>,
    pub functions: Vec<Renamed>,
}

#[derive(Debug)]
pub struct Renamed {
    pub name: String,
    /// Its definition in IR, and the metadata that is its alone.
    pub ir: String,
    /// The machine function.
    pub text: String,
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
            let name = format!("candidate.{index}");
            let function = Function {
                name: name.as_str().into(),
                ..candidate.module().functions[0].clone()
            };
            let (ir, text) = (String::new(), function.to_string());
            Renamed { name, ir, text }
        });
        let mut functions: Vec<_> = renamed.collect();
        let Some(text) = &first.module().ir else {
            let shared = None;
            return Some(Copies { shared, functions });
        };

        if first.text().contains("blockaddress(") {
            return None;
        }
        let original = &first.module().functions[0].name;
        let mut entities = ir::entities(text);
        let is_original = |entity: &Entity| entity.defined_function() == Some(original);
        let place = entities.iter().position(is_original)?;
        let definition = &entities[place];
        let local = local_metadata(definition, &entities);
        let nodes = entities
            .iter()
            .filter(|entity| entity.node().is_some_and(|node| local.contains(&node)));
        let own: String = [definition]
            .into_iter()
            .chain(nodes)
            .map(|entity| &*entity.text)
            .collect();
        let count = entities
            .iter()
            .filter_map(Entity::node)
            .max()
            .map_or(0, |last| last + 1);
        for (turn, copy) in (1..).zip(&mut functions) {
            let moved = |node| local.contains(&node).then(|| node + turn * count);
            let renamed = own.replacen(definition.symbol()?, &format!("@{}", copy.name), 1);
            copy.ir = ir::renumber_nodes(&renamed, moved);
            copy.text = ir::renumber_nodes(&copy.text, moved);
        }
        entities[place].text = definition.declaration(&mirfuzz_ir::Module::parse(text))?;
        let shared = Some(ir::join(&entities));
        Some(Copies { shared, functions })
    }
}

/// The function's subprogram, which can describe no other, and the nodes in its scope.
fn local_metadata(definition: &Entity, entities: &[Entity]) -> HashSet<u64> {
    let attached = definition
        .signature()
        .and_then(|text| text.split_once("!dbg "));
    let subprogram = attached.and_then(|(_, rest)| ir::nodes(rest).next());
    let mut local: HashSet<u64> = subprogram.into_iter().collect();
    loop {
        let is_inside = |entity: &&Entity| {
            !entity.text.contains("!DICompileUnit(")
                && ir::nodes(&entity.text).any(|node| local.contains(&node))
        };
        let inside = entities.iter().filter(is_inside).filter_map(Entity::node);
        let new: Vec<u64> = inside.filter(|node| !local.contains(node)).collect();
        if new.is_empty() {
            return local;
        }
        local.extend(new);
    }
}
