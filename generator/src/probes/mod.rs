//! Tiny IR functions, each made to draw one idiom out of instruction selection.
//!
//! A probe's parameters are `%a`, `%b` and so on, and its result is `%r`. One that an LLVM cannot
//! compile, or compiles to something long, is simply not learned.

mod arithmetic;
mod calls;
mod control;
mod frame;
mod loops;
mod memory;
mod profile;
mod runtime;
mod types;
mod vector;

use std::fmt::Display;
use std::sync::Arc;

use crate::feature::Feature;
pub(crate) use profile::{Profile, VECTORS_IN_A_PART, code_space, legal_vectors, stack_space};
pub(crate) use types::*;

/// Marks where other steps may go inside an idiom, or where a branch leads.
pub(crate) const GAP: &str = r#"call void asm sideeffect "gap", ""()"#;
pub(crate) const GAP_SYMBOL: &str = "gap";

/// Ends a block in a way that no pass merges with the next. Selection works block by block, so what
/// stands between two fences takes and gives virtual registers, whatever the calling convention is.
pub(crate) const FENCE: &str = r#"callbr void asm sideeffect "fence", ""() to label"#;
pub(crate) const FENCE_SYMBOL: &str = "fence";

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

impl Purpose {
    pub(crate) fn feature(self) -> Option<Feature> {
        match self {
            Purpose::Idiom(feature) => Some(feature),
            Purpose::Shell { .. } => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Probe {
    pub(crate) name: String,
    pub(crate) purpose: Purpose,
    pub(crate) has_parameters: bool,
    pub(crate) definition: String,
    /// Whether some LLVMs cannot read it.
    pub(crate) apart: bool,
    /// None if it is about a whole function.
    pub(crate) source: Option<Arc<Source>>,
}

/// A probe's work, which can stand in any function.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) result: String,
    pub(crate) parameters: Vec<String>,
    /// Its `alloca`, or nothing.
    pub(crate) object: String,
    pub(crate) body: String,
}

/// Each adds its probes to a list.
const FAMILIES: &[fn(&mut ProbeList)] = &[
    arithmetic::add,
    vector::add,
    memory::add,
    calls::add,
    frame::add,
    control::add,
    runtime::add,
    loops::add,
];

/// The probes of one subtarget, as they are written.
#[derive(Debug)]
pub(crate) struct ProbeList {
    pub(crate) profile: Profile,
    generic: bool,
    uniform: bool,
    /// The stack object of the probes being added.
    object: String,
    /// How many names have been given.
    pub(crate) named: usize,
    pub(crate) list: Vec<Probe>,
}

impl ProbeList {
    /// Those that every target gets.
    pub(crate) fn common(profile: Profile, generic: bool) -> ProbeList {
        let mut probes = ProbeList {
            profile,
            generic,
            uniform: false,
            object: String::new(),
            named: 0,
            list: Vec::new(),
        };
        FAMILIES.iter().for_each(|add| add(&mut probes));
        probes
    }

    pub(crate) fn add(
        &mut self,
        feature: Feature,
        result: impl Display,
        parameters: &[impl Display],
        body: impl Display,
    ) {
        let result = result.to_string();
        let mut types = parameters.iter().map(ToString::to_string);
        if self.profile.lacks(&result) || types.any(|ty| self.profile.lacks(&ty)) {
            return;
        }
        let object = &self.object;
        let whole = match self.profile.fenced {
            true => format!("{object} {FENCE} %entry []\nentry: {body}\n{FENCE} %leave []\nleave:"),
            false => format!("entry: {object}{body}"),
        };
        let source = Source {
            result: result.clone(),
            parameters: parameters.iter().map(ToString::to_string).collect(),
            object: object.clone(),
            body: body.to_string(),
        };
        self.define(Purpose::Idiom(feature), &result, parameters, whole);
        if let Some(probe) = self.list.last_mut() {
            probe.source = Some(Arc::new(source));
        }
    }

    /// Adds probes that start with `alloca`, which is of a fixed size only in the first block.
    pub(crate) fn with_object(&mut self, alloca: &str, add: impl FnOnce(&mut ProbeList)) {
        self.object = format!("{alloca} ");
        add(self);
        self.object.clear();
    }

    pub(crate) fn add_apart(
        &mut self,
        feature: Feature,
        result: impl Display,
        parameters: &[impl Display],
        body: impl Display,
    ) {
        let index = self.list.len();
        self.add(feature, result, parameters, body);
        if let Some(probe) = self.list.get_mut(index) {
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
            ProbeList::arguments(parameters)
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
    pub(crate) fn uniformly(&mut self, add: impl FnOnce(&mut ProbeList)) {
        let diverges = self.profile.diverges;
        if !(diverges && self.generic) {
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
            .map(|(index, ty)| format!("{ty} {}", ProbeList::parameter(index)));
        typed.collect::<Vec<_>>().join(", ")
    }

    /// Whether the IR type that is mangled as `name` lives in a register, as far as is known.
    pub(crate) fn is_legal(&self, name: &str) -> bool {
        let legal = &self.profile.legal_types;
        legal.is_empty() || legal.iter().any(|legal| legal == name)
    }

    fn floats(&self) -> Vec<Ty> {
        self.profile.floats.clone()
    }

    fn vectors(&self) -> Vec<Ty> {
        self.profile.vectors.clone()
    }

    fn define(
        &mut self,
        purpose: Purpose,
        result: &str,
        parameters: &[impl Display],
        body: impl Display,
    ) {
        let name = format!("probe{}", self.named);
        self.named += 1;
        let passed = |ty: String| match self.uniform
            || self.profile.uniform_types.contains(&&*ty)
                && matches!(purpose, Purpose::Idiom(Feature::Extra))
        {
            true => ty + " inreg",
            false => ty,
        };
        let parameters = Vec::from_iter(parameters.iter().map(|ty| passed(ty.to_string())));
        let clause = purpose
            .feature()
            .and_then(Feature::clause)
            .unwrap_or_default();
        let convention = match purpose {
            Purpose::Shell {
                kernel: Some(convention),
            } => convention,
            _ => "",
        };
        let value = if result == "void" { "" } else { "%r" };
        let definition = format!(
            "define {convention} {result} @{name}({}) nounwind {} {clause} {{\n{body}\nret {result} {value}\n}}",
            ProbeList::arguments(&parameters),
            self.profile.attributes,
        );
        self.list.push(Probe {
            name,
            purpose,
            has_parameters: !parameters.is_empty(),
            definition,
            apart: false,
            source: None,
        });
    }
}
