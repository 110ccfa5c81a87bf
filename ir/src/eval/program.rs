//! A function in its module, with what all its runs share.

use foldhash::{HashMap, HashSet};

use super::{Evaluated, Object, Semantics, intrinsics, unsupported};
use crate::{Attributes, Flags, Function, Item, Module, Op, Parameter, Symbol, Type, Value};

/// The attributes of a function that stand for fast-math flags, as the options of `llc` do.
const FAST_MATH: [(&str, Flags); 6] = [
    ("unsafe-fp-math", Flags::FAST),
    ("no-nans-fp-math", Flags::NNAN),
    ("no-infs-fp-math", Flags::NINF),
    ("no-signed-zeros-fp-math", Flags::NSZ),
    ("approx-func-fp-math", Flags::AFN),
    ("less-precise-fpmad", Flags::CONTRACT),
];

/// The attributes that change how a value is passed.
const PASSING: &[&str] = &[
    "byval",
    "byref",
    "sret",
    "inreg",
    "nest",
    "inalloca",
    "preallocated",
    "swiftself",
    "swiftasync",
    "swifterror",
];

pub struct Program<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    pub semantics: Semantics,
    /// The signature of each call through a pointer, with no name.
    pub callbacks: Vec<Function>,
    globals: HashMap<&'m str, usize>,
    /// The values that are called, each with its place in `callbacks`.
    pub(super) called: HashMap<&'m str, usize>,
    /// The results of `alloca` that are dead until their lifetime starts.
    pub(super) scoped: HashSet<&'m str>,
    pub(super) frozen: HashSet<&'m str>,
}

impl Semantics {
    /// The fast-math flags that an attribute or, with `enable-` before it, an option stands for.
    pub fn fast_math_of(name: &str) -> Flags {
        FAST_MATH
            .iter()
            .find(|(own, _)| *own == name)
            .map_or(Flags::empty(), |(_, flags)| *flags)
    }

    /// Adds what the attributes of a function allow.
    pub fn heed(&mut self, attributes: &Attributes) {
        let allowed = FAST_MATH
            .iter()
            .filter(|(name, _)| attributes.value(name) == Some("true"));
        self.fast_math.extend(allowed.map(|(_, flags)| *flags));
        let modes = ["denormal-fp-math", "denormal-fp-math-f32", "denormal_fpenv"];
        let mut modes = modes.into_iter().filter_map(|key| attributes.value(key));
        self.flushes_subnormals |= modes.any(|mode| {
            ["sign", "zero", "dynamic"]
                .iter()
                .any(|word| mode.contains(word))
        });
    }
}

impl<'m> Program<'m> {
    /// All of `module` counts, so it should be [extracted](Module::extract).
    pub fn new(module: &'m Module, name: &str, mut semantics: Semantics) -> Evaluated<Program<'m>> {
        for item in &module.items {
            if let Item::Text(text) = item
                && let Some((symbol, reason)) = text.symbol.as_ref().zip(text.reason.as_ref())
            {
                return unsupported(format_args!("{symbol}: {reason}"));
            }
        }
        let Some(function) = module
            .function(name)
            .filter(|function| function.is_definition())
        else {
            return unsupported(format_args!("@{name}, which has no body"));
        };
        let named = module
            .items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| match item {
                Item::Function(function) => Some((&*function.name, index)),
                Item::Variable(variable) => Some((&*variable.name, index)),
                Item::Text(_) => None,
            });
        module
            .functions()
            .for_each(|function| semantics.heed(&function.attributes));
        // The Reference asks for the flag on both, but back ends fuse a product into a sum that has it.
        let mut instructions = module.functions().flat_map(Function::instructions);
        if instructions.any(|one| one.flags.contains(Flags::CONTRACT)) {
            semantics.fast_math |= Flags::CONTRACT;
        }
        let mut program = Program {
            module,
            function,
            semantics,
            callbacks: Vec::new(),
            globals: named.collect(),
            called: HashMap::default(),
            scoped: HashSet::default(),
            frozen: HashSet::default(),
        };
        for function in module.functions() {
            program.survey(function)?;
        }
        Ok(program)
    }

    fn survey(&mut self, function: &'m Function) -> Evaluated<()> {
        let other = std::cell::RefCell::new(None);
        function.has_type(&|ty| {
            matches!(ty, Type::Other(_)) && other.replace(Some(ty.clone())).is_none()
        });
        if let Some(ty) = other.take() {
            return unsupported(format_args!("the type {ty}"));
        }
        let attributes = function
            .parameters
            .iter()
            .map(|parameter| &parameter.attributes);
        for attributes in attributes.chain([&function.attributes]) {
            let strange = [
                "inalloca",
                "preallocated",
                "swifterror",
                "naked",
                "prologue",
                "presplitcoroutine",
            ];
            if let Some(key) = strange.iter().find(|key| attributes.has(key)) {
                return unsupported(format_args!("`{key}`"));
            }
        }
        for instruction in function.instructions() {
            match (
                &instruction.op,
                instruction.operands.first().map(|first| &first.value),
            ) {
                (Op::Call(_), Some(Value::Local(callee))) => {
                    let signature = instruction.signature();
                    let known = self.callbacks.iter().position(|other| *other == signature);
                    self.called
                        .insert(callee, known.unwrap_or(self.callbacks.len()));
                    self.callbacks.extend(known.is_none().then_some(signature));
                }
                (Op::Call(_), Some(Value::Global(callee)))
                    if callee.starts_with("llvm.lifetime.start") =>
                {
                    self.scoped.extend(
                        instruction
                            .arguments()
                            .iter()
                            .filter_map(|one| Some(&**one.local()?)),
                    );
                }
                (Op::Freeze, _) if std::ptr::eq(function, self.function) => {
                    self.frozen.extend(instruction.result.as_deref())
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn global(&self, name: &str) -> Option<usize> {
        self.globals.get(name).copied()
    }

    /// The function at the address of `object`.
    pub fn callee(&self, object: Object) -> Option<&Function> {
        match object {
            Object::Global(index) if let Item::Function(function) = &self.module.items[index] => {
                Some(function)
            }
            Object::Callback(index) => self.callbacks.get(index),
            _ => None,
        }
    }

    /// Whether a function with no body stands for that of the C library, which LLVM knows.
    pub fn is_of_library(function: &Function) -> bool {
        intrinsics::of_library(function).is_some()
    }

    /// Whether LLVM may drop or merge calls of a function with no body. They are no events, and
    /// give zero.
    pub fn is_pure(&self, callee: &Function) -> bool {
        let says_so = |attributes: &Attributes| {
            let memory = attributes.value("memory");
            attributes.has_any(&["readnone", "readonly", "speculatable"])
                || memory.is_some_and(|effects| !effects.contains("write"))
        };
        let mut calls = self.module.functions().flat_map(Function::instructions);
        says_so(&callee.attributes)
            || calls.any(|one| matches!(&one.op, Op::Call(call)
                if says_so(&call.attributes) && one.callee().map_or("", |name| name) == &*callee.name))
    }

    /// The numbers in a node such as `!{i32 0, i32 8}`, which is attached as `node`.
    pub(super) fn numbers(&self, node: &'m str) -> Vec<num_bigint::BigInt> {
        let text = match self.module.item(&Symbol::new('!', &node[1..])) {
            Some(Item::Text(definition)) => &definition.text,
            _ => node,
        };
        numbers(text)
    }
}

/// The integers among the words of `text`.
pub(super) fn numbers(text: &str) -> Vec<num_bigint::BigInt> {
    let words = text.split([' ', ',', '{', '}']);
    let words = words.map(|word| match word {
        "true" => "1",
        "false" => "0",
        _ => word,
    });
    words.filter_map(|word| word.parse().ok()).collect()
}

/// Whether a call with the signature `site` passes what `callee` expects, and where it does.
pub(super) fn agree(site: &Function, callee: &Function) -> bool {
    let passes_alike = |(given, taken): (&Parameter, &Parameter)| {
        let is_expected = |key: &&str| !given.attributes.has(key) || taken.attributes.has(key);
        given.ty == taken.ty && PASSING.iter().all(is_expected)
    };
    (
        &site.result,
        site.is_variadic,
        site.parameters.len(),
        site.convention(),
    ) == (
        &callee.result,
        callee.is_variadic,
        callee.parameters.len(),
        callee.convention(),
    ) && site
        .parameters
        .iter()
        .zip(&callee.parameters)
        .all(passes_alike)
}
