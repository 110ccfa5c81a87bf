//! A function that is ready to be run: in a module of its own, with inputs and what they must give.

use std::sync::Arc;

use mirfuzz_ir::eval::{Effort, Evaluated, Input, Object, Program, Trial};
use mirfuzz_ir::{Attribute, Function, Instruction, Item, Module, Name, Op, Operand, Type, Value};

use crate::caller::{self, MOST_PARTS, Slots, Stub};
use crate::machines::VectorLength;
use crate::plan::{self, Plan};
use crate::{Error, Platform, unrunnable};

/// A trial that takes more bytes than this is left out.
const MOST_PLAN_BYTES: u64 = 1 << 18;
/// All the variables of a function may take so many bytes.
const MOST_VARIABLE_BYTES: u64 = 1 << 24;
/// From so many inputs on, the longest vectors are tried too.
const THOROUGH: usize = 32;

/// The names that the driver and the C library need for themselves.
const RESERVED: &[&str] = &[
    "main", "_start", "__start", "print", "scan", "run", "clobber", "frame", "memcpy", "memset",
    "memmove", "exit", "abort", "malloc", "free",
];

/// What a function or its convention needs that our caller does not give.
const UNCALLABLE: &[&str] = &[
    "interrupt",
    "x86_intrcc",
    "anyregcc",
    "cfguard_checkcc",
    "gc",
    "prefix",
    "shadowcallstack",
    "safestack",
    "split-stack",
    // These conventions keep no return address across a call.
    "ghccc",
    "cc10",
    "cc11",
    "sanitize_memtag",
    "cmse_nonsecure_entry",
    "ptrauth-calls",
    "instrument-function-entry-inlined",
    "fentry-call",
    "thunk",
];

/// The trials for one vector length.
#[derive(Clone, Debug)]
pub(crate) struct Suite {
    pub(crate) length: Option<VectorLength>,
    pub(crate) plans: Arc<[Plan]>,
}

#[derive(Clone, Debug)]
pub struct Subject {
    /// The function with all that it needs. Each global has a plain name and can be linked to.
    pub module: Module,
    pub name: Name,
    pub(crate) suites: Vec<Suite>,
    /// The symbol of each item of the module, and then of each callback.
    pub(crate) symbols: Vec<Option<Name>>,
    /// The definitions of what it only declares.
    pub(crate) support: String,
    /// The attributes of its functions and the flags of its module, as text.
    pub(crate) settings: String,
    /// The module and the name as they were given.
    source: (Module, Name),
}

impl Subject {
    /// `module` is what [`Module::extract`] gives for `name`. The subjects of one batch need tags
    /// that differ, and one with no tag keeps its names where it can.
    pub fn new(
        platform: &Platform,
        module: &Module,
        name: &str,
        tag: Option<usize>,
        effort: Effort,
    ) -> Result<Subject, Error> {
        let lengths = |function: &Function| {
            platform.lengths(function, is_scalable(module), effort.inputs >= THOROUGH)
        };
        Subject::with(platform, (module, name, tag), lengths, |program| {
            program.trials(effort)
        })
    }

    /// As [`Subject::new`], on one input and with this `vscale`. What the input lacks is chosen.
    pub fn on_input(
        platform: &Platform,
        module: &Module,
        name: &str,
        input: &Input,
        vscale: Option<u32>,
    ) -> Result<Subject, Error> {
        let lengths = |function: &Function| {
            let wanted = vscale
                .zip(platform.machine.vectors)
                .map(|(vscale, vectors)| vscale * vectors.granule);
            match (
                wanted,
                platform.lengths(function, is_scalable(module), false)?,
            ) {
                (Some(bits), usual) if usual.first().is_some_and(|least| wanted >= *least) => {
                    Ok(vec![Some(bits)])
                }
                _ if is_scalable(module) => unrunnable("no machine has vectors of that length"),
                (_, usual) => Ok(usual),
            }
        };
        Subject::with(platform, (module, name, None), lengths, |program| {
            let mut input = input.clone();
            program
                .run(&mut input)
                .map(|outcome| vec![Trial { input, outcome }])
        })
    }

    fn with(
        platform: &Platform,
        (module, name, tag): (&Module, &str, Option<usize>),
        lengths: impl Fn(&Function) -> Result<Vec<Option<VectorLength>>, Error>,
        trials: impl Fn(&Program<'_>) -> Evaluated<Vec<Trial>>,
    ) -> Result<Subject, Error> {
        let program = |length| {
            Program::new(module, name, platform.semantics(module, length)).or_else(unrunnable)
        };
        let first = program(None)?;
        platform.accept(&settings(module))?;
        accept(&first)?;
        let mut suites: Vec<Suite> = Vec::new();
        for length in lengths(first.function)? {
            let plans = match suites.first() {
                Some(same) if !is_scalable(module) => same.plans.clone(),
                _ => {
                    let program = program(length)?;
                    let trials = match trials(&program) {
                        Err(_) if !suites.is_empty() => continue,
                        trials => trials.or_else(unrunnable)?,
                    };
                    let plans = trials.into_iter().map(|trial| Plan::new(&program, trial));
                    plans
                        .filter(|plan| plan.size(&program.semantics.layout) <= MOST_PLAN_BYTES)
                        .collect()
                }
            };
            suites.push(Suite { length, plans });
        }
        if suites.iter().all(|suite| suite.plans.is_empty()) {
            return unrunnable("it touches too much memory");
        }
        Ok(Subject::named(platform, &first, tag, suites))
    }

    fn named(
        platform: &Platform,
        program: &Program<'_>,
        tag: Option<usize>,
        suites: Vec<Suite>,
    ) -> Subject {
        let (source, function) = (program.module, &program.function.name);
        let (module, mut symbols) = linkable(source, tag);
        symbols.extend(
            (0..program.callbacks.len())
                .map(|index| Some(format!("callback.{}.{index}", tag.unwrap_or(0)).into())),
        );
        let own = source
            .items
            .iter()
            .position(|item| matches!(item, Item::Function(own) if own.name == *function));
        Subject {
            name: own
                .and_then(|index| symbols[index].clone())
                .unwrap_or_default(),
            support: support(platform, program, &symbols),
            settings: settings(source),
            source: (source.clone(), function.clone()),
            module,
            suites,
            symbols,
        }
    }

    /// With the same trials, and the names that go with another tag.
    #[must_use]
    pub fn tagged(&self, platform: &Platform, tag: impl Into<Option<usize>>) -> Subject {
        let (module, name) = &self.source;
        match Program::new(module, name, platform.semantics(module, None)) {
            Ok(program) => Subject::named(platform, &program, tag.into(), self.suites.clone()),
            Err(_) => self.clone(),
        }
    }

    pub fn function(&self) -> &Function {
        self.module
            .function(&self.name)
            .expect("a subject has its function")
    }

    /// For all vector lengths.
    pub fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.suites
            .iter()
            .flat_map(|suite| suite.plans.iter())
            .map(|plan| &plan.trial)
    }

    pub(crate) fn symbol(&self, object: Object) -> Option<&Name> {
        match object {
            Object::Global(index) => self.symbols.get(index)?.as_ref(),
            Object::Callback(index) => self.symbols.get(self.module.items.len() + index)?.as_ref(),
            Object::Arena | Object::Stack(_) => None,
        }
    }
}

fn settings(module: &Module) -> String {
    let each = module.items.iter().map(|item| match item {
        Item::Function(function) => function.attributes.to_string(),
        Item::Text(text) => text.text.clone(),
        Item::Variable(_) => String::new(),
    });
    each.collect()
}

/// Whether what it does may depend on the length of vectors.
fn is_scalable(module: &Module) -> bool {
    let depends = |instruction: &Instruction| match &instruction.op {
        Op::GetElementPtr(ty) | Op::Alloca { element: ty, .. } => ty.is_scalable(),
        _ => instruction.callee().is_some_and(|name| {
            name.starts_with("llvm.vscale") || name.contains("get.vector.length")
        }),
    };
    let in_constant = |operand: &Operand| {
        let mut found = false;
        operand.walk(&mut |inner| {
            found |= matches!(&inner.value, Value::Expression(expression) if depends(expression))
        });
        found
    };
    let has_any = |function: &Function| {
        function
            .instructions()
            .any(|one| depends(one) || one.operands.iter().any(in_constant))
    };
    module
        .functions()
        .any(|function| function.has_type(&Type::is_scalable) || has_any(function))
}

/// Fails if the program around the function cannot give what it needs.
fn accept(program: &Program<'_>) -> Result<(), Error> {
    let (module, layout) = (program.module, &program.semantics.layout);
    for function in module
        .functions()
        .chain(&program.callbacks)
        .filter(|function| !function.is_intrinsic())
    {
        let convention = function
            .convention()
            .map(|own| own.to_string().replace(' ', ""));
        let has = |key: &&&str| function.attributes.has(key) || convention.as_deref() == Some(key);
        if let Some(key) = UNCALLABLE.iter().find(has) {
            return unrunnable(format_args!("a function with `{key}` cannot be called"));
        }
        // It marks the frame pointer, with a bit that the garbage there may have set.
        if function
            .parameters
            .iter()
            .any(|parameter| parameter.attributes.has("swiftasync"))
        {
            return unrunnable("a function with `swiftasync` cannot be called");
        }
        let is_elsewhere = |ty: &Type| matches!(ty, Type::Pointer(1..));
        if function.has_type(&is_elsewhere) {
            return unrunnable("it has pointers of another address space");
        }
        let types = function
            .parameters
            .iter()
            .map(|parameter| &parameter.ty)
            .chain([&function.result]);
        let mut slots = Slots::new(layout);
        let parts: usize = types.map(|ty| slots.take(ty, &function.prefix).len()).sum();
        if parts > MOST_PARTS || slots.end > MOST_PLAN_BYTES {
            return unrunnable("it passes too large a value");
        }
    }
    if module
        .variables()
        .any(|variable| variable.prefix.has_any(&["thread_local", "addrspace"]))
    {
        return unrunnable("it has a variable that is thread-local or in another address space");
    }
    let bytes = module.variables().fold(0u64, |sum, variable| {
        sum.saturating_add(layout.size(&variable.ty))
    });
    if bytes > MOST_VARIABLE_BYTES {
        unrunnable("its variables are too large")
    } else {
        Ok(())
    }
}

/// With the name of each item, if it is a global of the program.
fn linkable(module: &Module, tag: Option<usize>) -> (Module, Vec<Option<Name>>) {
    let symbol = |(index, item): (usize, &Item)| -> Option<Name> {
        let name = match item {
            Item::Function(function)
                if !function.is_intrinsic() && !Program::is_of_library(function) =>
            {
                &function.name
            }
            Item::Variable(variable) => &variable.name,
            _ => return None,
        };
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        Some(match tag {
            None if is_plain && !RESERVED.contains(&&**name) => name.clone(),
            _ => format!(
                "{}.{}.{index}",
                if is_plain { name } else { "symbol" },
                tag.unwrap_or(0)
            )
            .into(),
        })
    };
    let symbols = Vec::from_iter(module.items.iter().enumerate().map(symbol));
    let mut linkable = module.renamed(|old| {
        let index = module
            .items
            .iter()
            .position(|item| item.symbol().as_ref() == Some(old))?;
        symbols[index].as_deref().map(str::to_owned)
    });
    // The command has the triple, and `llc` takes the layout from that.
    (linkable.triple, linkable.layout) = (None, None);
    for item in &mut linkable.items {
        let (prefix, rest) = match item {
            Item::Function(function) => (&mut function.prefix, &mut function.attributes),
            Item::Variable(variable) => (&mut variable.prefix, &mut variable.suffix),
            Item::Text(_) => continue,
        };
        if prefix.has_any(&["internal", "private"]) && !prefix.has("dso_local") {
            prefix.0.insert(0, Attribute::Word("dso_local".into()));
        }
        prefix.remove(Function::LINKAGES);
        prefix.remove(&["dllimport", "dllexport"]);
        rest.remove(&["section", "comdat", "partition"]);
    }
    (linkable, symbols)
}

fn support(platform: &Platform, program: &Program<'_>, symbols: &[Option<Name>]) -> String {
    let layout = &program.semantics.layout;
    // Other systems keep more registers across a call, or reserve some.
    let clobber = if platform.is_foreign {
        String::new()
    } else {
        format!("  call {} void @clobber()\n", platform.machine.convention)
    };
    let objects = (0..program.module.items.len())
        .map(Object::Global)
        .chain((0..program.callbacks.len()).map(Object::Callback));
    let definition = |(object, name): (Object, &Option<Name>)| {
        let name = name.as_deref()?;
        if let Some(variable) = program
            .variable(object)
            .filter(|variable| variable.initializer.is_none())
        {
            let alignment = variable
                .suffix
                .number("align")
                .unwrap_or(1)
                .max(layout.alignment(&variable.ty));
            return Some(format!(
                "@{name} = global [{} x i8] zeroinitializer, align {alignment}\n",
                program.extent(object).end
            ));
        }
        let declared = program
            .callee(object)
            .filter(|callee| !callee.is_definition())?;
        let number = (!program.is_pure(declared)).then(|| plan::number(program, object));
        Some(
            Stub {
                name,
                declared,
                number,
                clobber: &clobber,
            }
            .definition(layout, program.function),
        )
    };
    objects.zip(symbols).filter_map(definition).collect()
}

impl Subject {
    /// The flags of its module that its caller must have too.
    pub(crate) fn flags(&self) -> String {
        const OF_ABI: [&str; 3] = [
            "override-stack-alignment",
            "NumRegisterParameters",
            "target-abi",
        ];
        let nodes = self.module.items.iter().filter_map(|item| match item {
            Item::Text(text) if OF_ABI.iter().any(|key| text.text.contains(key)) => {
                Some((text.symbol.as_ref()?, &text.text))
            }
            _ => None,
        });
        let (names, nodes): (Vec<_>, Vec<_>) = nodes
            .filter(|(symbol, _)| symbol.node().is_some())
            .map(|(symbol, text)| (symbol.to_string(), format!("{text}\n")))
            .unzip();
        if names.is_empty() {
            String::new()
        } else {
            format!(
                "!llvm.module.flags = !{{{}}}\n{}",
                names.join(", "),
                nodes.concat()
            )
        }
    }

    /// The definition of its caller, from the parameters on.
    pub(crate) fn caller(&self, platform: &Platform) -> String {
        caller::caller(&platform.layout, self.function())
    }
}
