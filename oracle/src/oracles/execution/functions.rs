//! The functions of a batch, each in a module of its own.

use std::hash::{DefaultHasher, Hash, Hasher};

use mirfuzz_execute::{Platform, Subject};
use mirfuzz_finding::Failure;
use mirfuzz_ir::eval::{self, Effort};
use mirfuzz_ir::{Attribute, Item, Module, Name};
use mirfuzz_llvm::Language;

use super::runnable;
use crate::{Batch, Context, Error};

/// The inputs of a function in a batch, and of one in a file of few. The first are among the second.
const INPUTS: usize = 16;
const INPUTS_IN_SMALL_FILE: usize = 64;
const SMALL_FILE: usize = 8;
/// A file with so many functions is a program, in which each costs far more to evaluate than to compile.
const PROGRAM: usize = 200;
const INPUTS_IN_PROGRAM: usize = 4;

pub(super) struct Function {
    pub(super) unit: usize,
    pub(super) name: Name,
    /// With the bodies of its callees, if they are few.
    pub(super) module: Module,
    pub(super) effort: Effort,
}

impl Function {
    /// The first line of a log.
    pub(super) fn heading(&self) -> String {
        format!("{}{}:\n", Failure::IN_FUNCTION, self.name)
    }

    /// With no body but its own.
    pub(super) fn alone(&self) -> Module {
        self.module.extract(&self.name, false)
    }

    /// A callee that the reference cannot follow gives way to a stub.
    pub(super) fn subject(
        &self,
        platform: &Platform,
        tag: Option<usize>,
    ) -> Result<Result<Subject, String>, Error> {
        match runnable(Subject::new(
            platform,
            &self.module,
            &self.name,
            tag,
            self.effort,
        ))? {
            Err(_) if self.module.definitions().count() > 1 => runnable(Subject::new(
                platform,
                &self.alone(),
                &self.name,
                tag,
                self.effort,
            )),
            subject => Ok(subject),
        }
    }

    /// As a file, under the command of `batch`.
    pub(super) fn file(batch: &Batch, module: &Module) -> Batch {
        Batch {
            language: Language::Ir,
            ..batch.with_mir(batch.args.clone(), module.to_string())
        }
    }
}

/// It follows from what a function does and not from its names, so that a reproducer gets the same inputs.
fn seed(module: &Module, name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    for instruction in module
        .function(name)
        .iter()
        .flat_map(|function| function.instructions())
    {
        (std::mem::discriminant(&instruction.op), &instruction.ty).hash(&mut hasher);
    }
    hasher.finish()
}

pub(super) fn effort(batch: &Batch, functions: usize) -> Effort {
    let is_small = batch.is_file() && functions <= SMALL_FILE;
    Effort {
        inputs: match functions {
            _ if is_small => INPUTS_IN_SMALL_FILE,
            PROGRAM.. if batch.is_file() => INPUTS_IN_PROGRAM,
            _ => INPUTS,
        },
        seed: 0,
    }
}

pub(super) fn of(cx: Context<'_>, batch: &Batch) -> Result<Vec<Function>, Error> {
    let mut whole = Module::parse(&batch.text());
    mark_pure_intrinsics(cx, batch, &mut whole)?;
    let effort = effort(batch, whole.definitions().count());
    let mut functions = Vec::new();
    for (name, module) in whole.split(true) {
        let unit = if batch.is_file() {
            Some(0)
        } else {
            batch.units.iter().position(|unit| *unit.name == *name)
        };
        let effort = Effort {
            seed: seed(&module, &name),
            ..effort
        };
        functions.extend(unit.map(|unit| Function {
            unit,
            name,
            module,
            effort,
        }));
    }
    Ok(functions)
}

/// Declares those that the reference lacks with what LLVM's table says of their effects.
fn mark_pure_intrinsics(cx: Context<'_>, batch: &Batch, module: &mut Module) -> Result<(), Error> {
    let calls = module
        .functions()
        .flat_map(|function| function.instructions());
    let mut foreign = Vec::from_iter(calls.filter_map(|call| {
        let name = call
            .callee()
            .filter(|name| name.starts_with("llvm.") && !eval::has_meaning(name))?;
        Some(mirfuzz_ir::Function {
            name: name.clone(),
            prefix: Default::default(),
            ..call.signature()
        })
    }));
    foreign.sort_by(|one, other| one.name.cmp(&other.name));
    foreign.dedup_by(|one, other| one.name == other.name);
    let Some(tables) = (!foreign.is_empty())
        .then(|| super::statics::tables(cx, batch))
        .transpose()?
        .flatten()
    else {
        return Ok(());
    };
    module.items.retain(|item| !matches!(item, Item::Function(own) if foreign.iter().any(|one| one.name == own.name)));
    for mut declaration in foreign {
        declaration
            .parameters
            .iter_mut()
            .for_each(|parameter| parameter.attributes.0.clear());
        if tables
            .intrinsic(&declaration.name)
            .is_some_and(|known| !known.accesses_memory)
        {
            declaration
                .attributes
                .0
                .push(Attribute::Applied("memory".into(), "none".into()));
        }
        module.items.push(Item::Function(declaration));
    }
    Ok(())
}
