//! A subtarget at one stage of selection, and the probes that show its instructions.

use std::collections::HashMap;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Instruction, Register, RegisterFlags};

use crate::Target;
use crate::probes::{Probe, ProbeList, Purpose};

/// A subtarget, and whether its MIR is generic or selected. Each has its own vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub target: Target,
    pub generic: bool,
    subtarget: &'static str,
}

impl Dialect {
    /// GlobalISel's passes differ little between subtargets, so the first stands for all.
    pub(crate) fn all(target: Target, generic: bool) -> Vec<Dialect> {
        let subtargets = target.recipe().subtargets.iter();
        let dialects = subtargets.map(|subtarget| Dialect {
            target,
            generic,
            subtarget: subtarget.flags,
        });
        dialects
            .take(if generic { 1 } else { usize::MAX })
            .collect()
    }

    /// The options that choose the CPU and its features, with spaces between.
    pub fn subtarget(self) -> &'static str {
        self.subtarget
    }

    /// Whether a tuned recipe names the subtarget.
    pub(crate) fn is_tuned(self) -> bool {
        let recipe = self.target.recipe();
        recipe.is_tuned
            && recipe
                .subtargets
                .iter()
                .any(|one| one.flags == self.subtarget)
    }

    /// The options of `llc` that choose it.
    pub fn flags(self) -> Vec<String> {
        let mut flags = vec![format!("-mtriple={}", self.target.triple())];
        flags.extend(self.subtarget.split_whitespace().map(String::from));
        if self.generic {
            // What a target does not support falls back to SelectionDAG, without a word.
            flags.extend(["-global-isel", "-global-isel-abort=0"].map(String::from));
        }
        flags
    }

    /// The pass after which a function of this dialect enters the pipeline.
    pub fn entry(self) -> &'static str {
        if self.generic {
            "irtranslator"
        } else {
            "finalize-isel"
        }
    }
}

/// All probes of one dialect.
#[derive(Debug)]
pub struct Probes {
    pub(crate) dialect: Dialect,
    pub(crate) list: Vec<Probe>,
}

impl Probes {
    /// The declarations that probes and generated functions refer to.
    pub fn prelude(dialect: Dialect) -> String {
        let pointer = dialect.target.recipe().pointers[0];
        let space = pointer.trim_start_matches("ptr");
        format!(
            "@data = external dso_local{space} global [64 x i64]\ndeclare hidden void @callee()\n"
        )
    }

    /// From its recipe alone, which is all that the five first targets need.
    pub fn new(dialect: Dialect) -> Probes {
        Probes::with_tables(dialect, None)
    }

    /// For the types and registers that the subtarget's tables show, where its recipe names none.
    pub fn described(dialect: Dialect, tables: &Description) -> Probes {
        Probes::with_tables(dialect, Some(tables))
    }

    fn with_tables(dialect: Dialect, tables: Option<&Description>) -> Probes {
        let recipe = dialect.target.recipe();
        let profile = recipe.profile(dialect.subtarget, tables);
        let mut probes = ProbeList::common(profile, dialect.generic);
        (recipe.probes)(&mut probes);
        Probes {
            dialect,
            list: probes.list,
        }
    }

    /// The name and the definition of each probe, in modules. Those that not every LLVM can read
    /// are a module apart, since one bad line costs its module many runs.
    pub fn modules(&self) -> [Vec<(&str, &str)>; 2] {
        [false, true].map(|apart| {
            let members = self.list.iter().filter(|probe| probe.apart == apart);
            members
                .map(|probe| (&*probe.name, &*probe.definition))
                .collect()
        })
    }

    /// Keeps of `selected` the probes for which another LLVM selects the same instructions.
    pub fn keep_alike(&self, selected: &mut Vec<Function>, others: &[Function]) {
        let others: HashMap<_, _> = others
            .iter()
            .map(|function| (&function.name, outline(function)))
            .collect();
        let is_shell = |name: &str| {
            self.list
                .iter()
                .any(|probe| probe.name == name && matches!(probe.purpose, Purpose::Shell { .. }))
        };
        selected.retain(|function| {
            others.get(&function.name) == Some(&outline(function)) || is_shell(&function.name)
        });
    }
}

/// The instructions, apart from the numbers of their registers and what is known of liveness.
fn outline(function: &Function) -> Vec<Instruction> {
    let plain = |instruction: &Instruction| {
        let mut plain = Instruction::new(instruction.opcode.clone(), instruction.operands.clone());
        for operand in plain.registers_mut() {
            operand.flags -= RegisterFlags::KILLED | RegisterFlags::DEAD;
            if operand.register.is_virtual() {
                operand.register = Register::None;
            }
        }
        plain
    };
    function.instructions().map(plain).collect()
}
