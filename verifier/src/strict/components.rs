//! The definitions of a virtual register belong together.
//!
//! Two are connected if they reach the same read, or if one's instruction reads the other. A
//! register with unconnected definitions is really several, which LLVM checks with live intervals.

use std::collections::{HashMap, HashSet};

use super::{Accesses, accesses};
use crate::code::Code;
use crate::error::Report;

/// A value of the register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    /// What the bundle with this step defines.
    Defined(usize),
    /// What arrives at the start of this block.
    Arriving(usize),
}

pub(super) fn check(code: &Code, report: &mut Report) {
    for (register, accesses) in code.virtuals.iter().zip(accesses(code)) {
        if register.defs < 2 {
            continue;
        }
        let graph = Graph::of(code, &accesses);
        let defs: Vec<_> = accesses
            .values()
            .flatten()
            .filter(|access| access.operand.is_def())
            .collect();
        // Where a definition is dead, LLVM splits the register by itself.
        if defs.is_empty()
            || !defs
                .iter()
                .all(|def| graph.read.contains(&Value::Defined(def.step)))
        {
            continue;
        }
        let reached = graph.component(Value::Defined(defs[0].step));
        if let Some(apart) = defs
            .iter()
            .find(|def| !reached.contains(&Value::Defined(def.step)))
        {
            report
                .add(
                    apart.operand,
                    "Multiple connected components in live interval",
                )
                .note(format!(
                    "no read joins this definition of {} to its first",
                    register.name
                ));
        }
    }
}

#[derive(Default)]
struct Graph {
    edges: HashMap<Value, Vec<Value>>,
    read: HashSet<Value>,
}

impl Graph {
    fn of(code: &Code, accesses: &Accesses) -> Graph {
        let mut graph = Graph::default();
        let mut leaving = HashMap::new();
        for (&block, list) in accesses {
            let mut current = Value::Arriving(block);
            for bundle in list.chunk_by(|a, b| a.step == b.step) {
                let reads = bundle.iter().any(|access| access.operand.reads());
                graph.read.extend(reads.then_some(current));
                if bundle.iter().any(|access| access.operand.is_def()) {
                    let previous = std::mem::replace(&mut current, Value::Defined(bundle[0].step));
                    if reads {
                        graph.join(previous, current);
                    }
                }
            }
            leaving.insert(block, current);
        }
        let mut pending: Vec<Value> = graph.read.iter().copied().collect();
        while let Some(value) = pending.pop() {
            let Value::Arriving(block) = value else {
                continue;
            };
            for &predecessor in code.cfg.predecessors(block) {
                let source = leaving
                    .get(&predecessor)
                    .copied()
                    .unwrap_or(Value::Arriving(predecessor));
                graph.join(source, value);
                pending.extend(graph.read.insert(source).then_some(source));
            }
        }
        graph
    }

    fn join(&mut self, a: Value, b: Value) {
        self.edges.entry(a).or_default().push(b);
        self.edges.entry(b).or_default().push(a);
    }

    fn component(&self, start: Value) -> HashSet<Value> {
        let (mut reached, mut pending) = (HashSet::new(), vec![start]);
        while let Some(value) = pending.pop() {
            if reached.insert(value) {
                pending.extend(self.edges.get(&value).into_iter().flatten());
            }
        }
        reached
    }
}
