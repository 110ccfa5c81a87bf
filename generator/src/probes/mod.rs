//! Tiny IR functions, each made to draw one idiom out of instruction selection.
//!
//! A probe's parameters are `%a`, `%b` and so on, and its result is `%r`. One that an LLVM cannot
//! compile, or compiles to something long, is simply not learned.

mod arithmetic;
mod calls;
mod control;
mod frame;
mod memory;
mod types;
mod vector;

use std::collections::HashMap;
use std::fmt::Display;

use mirfuzz_mir::{Function, Instruction, Register, RegisterFlags};

use crate::Dialect;
use crate::feature::Feature;
use crate::targets::Recipe;
pub(crate) use types::*;

/// Marks where other steps may go inside an idiom, or where a branch leads.
pub(crate) const GAP: &str = r#"call void asm sideeffect "gap", ""()"#;
pub(crate) const GAP_SYMBOL: &str = "gap";

/// What the prelude declares.
pub(crate) const GLOBALS: &[&str] = &["data", "callee"];

/// What a probe is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    Idiom(Feature),
    /// To show how a function starts and returns. A kernel has a calling convention of its own.
    Shell {
        kernel: Option<&'static str>,
    },
}

#[derive(Debug)]
pub(crate) struct Probe {
    pub(crate) name: String,
    pub(crate) purpose: Purpose,
    definition: String,
    apart: bool,
}

/// All probes of one dialect.
#[derive(Debug)]
pub struct Probes {
    pub(crate) dialect: Dialect,
    pub(crate) list: Vec<Probe>,
    uniform: bool,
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

    pub fn new(dialect: Dialect) -> Probes {
        let mut probes = Probes {
            dialect,
            list: Vec::new(),
            uniform: false,
        };
        let families = [
            arithmetic::add,
            vector::add,
            memory::add,
            calls::add,
            frame::add,
            control::add,
        ];
        for add in families.into_iter().chain([probes.recipe().probes]) {
            add(&mut probes);
        }
        probes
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

    pub(crate) fn add(
        &mut self,
        feature: Feature,
        result: impl Display,
        parameters: &[impl Display],
        body: impl Display,
    ) {
        self.define(
            Purpose::Idiom(feature),
            &result.to_string(),
            parameters,
            body,
        );
    }

    pub(crate) fn add_apart(
        &mut self,
        feature: Feature,
        result: impl Display,
        parameters: &[impl Display],
        body: impl Display,
    ) {
        self.add(feature, result, parameters, body);
        if let Some(probe) = self.list.last_mut() {
            probe.apart = true;
        }
    }

    /// Calls `llvm.NAME` on all parameters.
    pub(crate) fn intrinsic(
        &mut self,
        feature: Feature,
        result: impl Display,
        name: &str,
        parameters: &[impl Display],
    ) {
        let call = format!(
            "%r = call {result} @llvm.{name}({})",
            Probes::arguments(parameters)
        );
        self.add(feature, result, parameters, call);
    }

    pub(crate) fn kernel(&mut self, convention: &'static str, parameters: &[&str], body: &str) {
        self.define(
            Purpose::Shell {
                kernel: Some(convention),
            },
            "void",
            parameters,
            body,
        );
    }

    /// Adds probes whose parameters are the same in all threads. Generic MIR has no class to keep
    /// such values apart from the others, so it gets none.
    pub(crate) fn uniformly(&mut self, add: impl FnOnce(&mut Probes)) {
        let diverges = self.recipe().is_per_thread.is_some();
        if !(diverges && self.dialect.generic) {
            self.uniform = diverges;
            add(self);
            self.uniform = false;
        }
    }

    pub(crate) fn parameter(index: usize) -> String {
        match ('a'..'r').nth(index) {
            Some(letter) => format!("%{letter}"),
            None => format!("%a{index}"),
        }
    }

    /// The parameters with their types, as a call passes them on.
    pub(crate) fn arguments(parameters: &[impl Display]) -> String {
        let typed = parameters
            .iter()
            .enumerate()
            .map(|(index, ty)| format!("{ty} {}", Probes::parameter(index)));
        typed.collect::<Vec<_>>().join(", ")
    }

    fn recipe(&self) -> &'static Recipe {
        self.dialect.target.recipe()
    }

    fn floats(&self) -> Vec<Ty> {
        let half = self.dialect.subtarget().half.then_some(F16);
        [F32, F64].into_iter().chain(half).collect()
    }

    fn vectors(&self) -> Vec<Ty> {
        let elements = [&[I8, I16, I32, I64][..], &self.floats()].concat();
        let widths = self.dialect.subtarget().vectors.iter();
        let all =
            widths.flat_map(|&width| elements.iter().map(move |element| element.vector(width)));
        all.filter(|vector| vector.lanes() > 1 || vector.is_scalable())
            .collect()
    }

    fn define(
        &mut self,
        purpose: Purpose,
        result: &str,
        parameters: &[impl Display],
        body: impl Display,
    ) {
        let name = format!("probe{}", self.list.len());
        let suffix = if self.uniform { " inreg" } else { "" };
        let parameters: Vec<_> = parameters
            .iter()
            .map(|ty| format!("{ty}{suffix}"))
            .collect();
        let convention = match purpose {
            Purpose::Shell {
                kernel: Some(convention),
            } => convention,
            _ => "",
        };
        let value = if result == "void" { "" } else { "%r" };
        let definition = format!(
            "define {convention} {result} @{name}({}) nounwind {} {{\nentry: {body}\nret {result} {value}\n}}",
            Probes::arguments(&parameters),
            self.recipe().attributes,
        );
        self.list.push(Probe {
            name,
            purpose,
            definition,
            apart: false,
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
