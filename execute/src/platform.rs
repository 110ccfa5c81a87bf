//! What an `llc` command makes code for, as that `llc` tells it.

use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use mirfuzz_ir::eval::Semantics;
use mirfuzz_ir::{Flags, Function, Layout, Module};
use mirfuzz_llvm::{Args, Language, Llvm};
use object::{FileFlags, Object};

use crate::machines::{Header, MACHINES, Machine, Runtime, Target, VectorLength};
use crate::{Compiler, Error, unrunnable};

/// No emulator has shorter vectors.
const SHORTEST: VectorLength = 128;
/// Options whose code counts on a runtime, such as a handler that resumes after a fault.
const NEEDS_RUNTIME: &[&str] = &["enable-implicit-null-checks"];
/// Shows whether arithmetic is done on x87, on NEON or by a call.
const PROBE: &str = "define void @f(ptr %p, ptr %q) nounwind {
  %v = load double, ptr %p
  %w = fadd double %v, %v
  store double %w, ptr %p
  %x = load float, ptr %q
  %y = fadd float %x, %x
  store float %y, ptr %q
  ret void
}";
/// With any of these, arguments are not passed as the libraries of the target expect them.
const OTHER_FLOAT_ABI: &[&str] = &[
    "+soft-float",
    "use-soft-float\"=\"true",
    "-sse,",
    "-sse2,",
    "-sse\"",
    "-sse2\"",
    "-x87",
    "-fp-armv8",
    "-hard-float",
    "NumRegisterParameters",
];

#[derive(Clone, Debug)]
pub struct Platform {
    pub machine: &'static Machine,
    /// The command, made to write an ELF object.
    pub args: Args,
    pub layout: Layout,
    header: Header,
    description: String,
    uses_x87: bool,
    /// Some processors are tuned to it, although NEON takes subnormal numbers for zero.
    adds_floats_on_neon: bool,
    adds_doubles_by_call: bool,
    /// Whether its triple is that of a system with other object files, and so other libraries.
    pub(crate) is_foreign: bool,
}

fn header(object: &[u8]) -> Option<Header> {
    let file = object::File::parse(object).ok()?;
    let FileFlags::Elf { e_flags: flags, .. } = file.flags() else {
        return None;
    };
    Some(Header {
        architecture: file.architecture(),
        is_big_endian: !file.is_little_endian(),
        flags,
    })
}

/// What `llc` prints for the probe under `args`.
fn probe(compiler: Compiler<'_>, args: &Args) -> Result<Vec<u8>, Error> {
    compiler
        .llvm
        .cached("platform", &[&args.to_string(), PROBE], || {
            let finished = compiler.run(args, Language::Ir, PROBE)?;
            if finished.succeeded() {
                Ok(finished.stdout)
            } else {
                unrunnable(finished.complaint())
            }
        })
}

/// What the options of `llc` allow on any target.
pub fn semantics(args: &Args, layout: Layout) -> Semantics {
    let options = args
        .words()
        .iter()
        .map(|word| word[1..].split('=').next().unwrap_or_default());
    let on = options
        .clone()
        .filter(|option| !matches!(args.value(option), Some("false" | "0")));
    let mut fast_math = Flags::from_iter(
        on.filter_map(|option| option.strip_prefix("enable-"))
            .map(Semantics::fast_math_of),
    );
    if args.value("fp-contract") == Some("fast") {
        fast_math |= Flags::CONTRACT;
    }
    let flushes_subnormals = options
        .into_iter()
        .any(|option| option.starts_with("denormal-fp-math"));
    Semantics {
        layout,
        fast_math,
        flushes_subnormals,
        ..Semantics::default()
    }
}

impl Platform {
    /// `args` have the triple, if the file has one.
    pub fn new(compiler: Compiler<'_>, args: &Args) -> Result<Platform, Error> {
        let mut args = args.unsliced().with("-filetype=obj");
        let subtarget = |args: &Args| args.target().without(&["enable-subreg-liveness"]);
        let mut object = probe(compiler, &subtarget(&args).with("-filetype=obj"))?;
        // The code for Darwin or Windows runs as well in an ELF file, which LLVM can write for them.
        let is_foreign = header(&object).is_none();
        if let Some(triple) = args.value("mtriple").filter(|_| is_foreign) {
            args = args.with(format!(
                "-mtriple={}-elf",
                triple.trim_end_matches("-macho").trim_end_matches("-coff")
            ));
            object = probe(compiler, &subtarget(&args).with("-filetype=obj")).unwrap_or_default();
        }
        // RISC-V lists there all the extensions that its CPU implies.
        let attributes = String::from_utf8_lossy(&object);
        let extensions = attributes
            .split('\0')
            .find(|text| text.contains("rv32") || text.contains("rv64"));
        let description = format!(
            "{} {}",
            Vec::from_iter(args.words().iter().map(|word| format!("{word},"))).join(" "),
            extensions.unwrap_or_default()
        );
        let found = header(&object).and_then(|header| {
            let target = Target {
                header,
                description: &description,
            };
            MACHINES
                .iter()
                .find(|machine| (machine.matches)(&target))
                .map(|machine| (header, machine))
        });
        let Some((header, machine)) = found else {
            return unrunnable("no machine runs the code of this target");
        };
        if !machine.is_host() && compiler.llvm.tool(machine.emulator).is_none() {
            return unrunnable(format_args!("{} is missing", machine.emulator));
        }
        // Darwin's way to find the program counter has no relocations in ELF.
        if is_foreign && machine.architecture == "x86" {
            args = args.with("-relocation-model=static");
        }
        if !machine.features.is_empty() {
            let features = Vec::from_iter(args.values("mattr").chain([machine.features])).join(",");
            args = args.with(format!("-mattr={features}"));
        }
        let selected = probe(
            compiler,
            &subtarget(&args).with("-stop-after=finalize-isel"),
        )?;
        let selected = String::from_utf8_lossy(&selected);
        let layout = selected
            .split_once("target datalayout = \"")
            .and_then(|(_, rest)| rest.split('"').next());
        let layout = Layout::parse(layout.unwrap_or_default());
        let platform = Platform {
            machine,
            args,
            layout,
            header,
            description,
            uses_x87: selected.contains("ADD_Fp"),
            adds_floats_on_neon: selected.contains("VADDfd"),
            adds_doubles_by_call: ["adddf3", "aeabi_dadd"]
                .iter()
                .any(|name| selected.contains(name)),
            is_foreign,
        };
        platform.accept("")?;
        // A processor of the A profile brings NEON, whatever the triple says.
        let is_foreign_cpu = |cpu: &str| {
            !["cortex-m", "generic", "star-", "sc"]
                .iter()
                .any(|start| cpu.starts_with(start))
        };
        if machine.is_board && platform.args.value("mcpu").is_some_and(is_foreign_cpu) {
            return unrunnable("no machine runs that processor in the M profile");
        }
        Ok(platform)
    }

    /// The same, under other options that make no difference to the subtarget.
    #[must_use]
    pub fn with_args(&self, args: Args) -> Platform {
        Platform {
            args,
            ..self.clone()
        }
    }

    /// The command with SelectionDAG at `-O0`, and with no checks of its own.
    pub fn plain_args(&self) -> Args {
        let is_choice = |word: &&String| {
            [
                "-O",
                "-fast-isel",
                "-global-isel",
                "-verify-",
                "-stress-",
                "-regalloc",
                "-optimize-regalloc",
            ]
            .iter()
            .any(|start| word.starts_with(start))
        };
        Args::new(self.args.words().iter().filter(|word| !is_choice(word))).with_all(&[
            "-O0",
            "-fast-isel=false",
            "-global-isel=false",
        ])
    }

    fn target(&self) -> Target<'_> {
        Target {
            header: self.header,
            description: &self.description,
        }
    }

    /// Fails if the command or these attributes of a function ask for what cannot be run.
    pub(crate) fn accept(&self, attributes: &str) -> Result<(), Error> {
        let is_asked = |word: &&&str| {
            let is_on = |text: &str| {
                text.match_indices(**word).any(|(start, _)| {
                    !text[..start].ends_with(",-") && !text[..start].ends_with("no")
                })
            };
            is_on(&self.description) || is_on(attributes)
        };
        match self
            .machine
            .refuses
            .iter()
            .chain(NEEDS_RUNTIME)
            .find(is_asked)
        {
            Some(word) => unrunnable(format_args!("no machine runs code with `{word}`")),
            None => Ok(()),
        }
    }

    /// The words before the path of a program.
    pub fn emulator(&self, length: Option<VectorLength>) -> Vec<String> {
        let options = (self.machine.emulation)(&self.target(), length.unwrap_or(SHORTEST));
        let words = [self.machine.emulator]
            .into_iter()
            .chain(options.split_whitespace());
        words
            .filter(|_| !self.machine.is_host())
            .map(str::to_owned)
            .collect()
    }

    /// Starts `program`, on the host or in the emulator.
    pub(crate) fn command(
        &self,
        llvm: &Llvm,
        program: &Path,
        length: Option<VectorLength>,
    ) -> Command {
        match &self.emulator(length)[..] {
            [] => Command::new(program),
            [emulator, options @ ..] => {
                let mut command =
                    Command::new(llvm.tool(emulator).unwrap_or_else(|| emulator.into()));
                command.args(options).arg(program);
                command
            }
        }
    }

    /// Whether its command or its subtarget has one of these words.
    pub(crate) fn mentions(&self, words: &[&str]) -> bool {
        self.target().mentions(words)
    }

    pub(crate) fn callee_saved(&self) -> impl Iterator<Item = &'static str> + use<> {
        (self.machine.callee_saved)(&self.target()).split(' ')
    }

    pub(crate) fn runtime(&self) -> Runtime {
        if self.is_foreign {
            Runtime::None
        } else {
            (self.machine.runtime)(&self.target())
        }
    }

    /// Whether a function with these attributes passes numbers as the runtime library expects.
    pub(crate) fn fits_library(&self, attributes: &str) -> bool {
        let mentions = |word: &str| self.description.contains(word) || attributes.contains(word);
        // Unless it is named, RISC-V's ABI follows from the features of each function.
        let has_own_abi = matches!(self.runtime(), Runtime::Embedded(_))
            && attributes.contains("target-features")
            && !mentions("target-abi");
        // On a processor with no registers for floats, LLVM passes them as integers whatever the triple says.
        let lacks_registers = self.adds_doubles_by_call
            && matches!(self.runtime(), Runtime::Linux(name) if !name.ends_with("gnueabi"));
        !has_own_abi && !lacks_registers && !OTHER_FLOAT_ABI.iter().any(|word| mentions(word))
    }

    /// Whether `half` is passed as the runtime library expects, which takes SSE2 for granted.
    pub(crate) fn fits_half_library(&self) -> bool {
        !self.uses_x87
    }

    pub fn semantics(&self, module: &Module, length: Option<VectorLength>) -> Semantics {
        let mut layout = self.layout.clone();
        layout.vscale = length
            .zip(self.machine.vectors)
            .map_or(1, |(bits, vectors)| bits / vectors.granule);
        let asked = semantics(&self.args, layout);
        let has_float_vector =
            |function: &Function| function.has_type(&|ty| ty.is_vector() && ty.format().is_some());
        let may_use_x87 = |function: &Function| {
            function
                .attributes
                .value("target-features")
                .is_some_and(|features| features.contains("-sse"))
                || self.machine.architecture == "x86" && function.has_own_subtarget()
        };
        let may_use_vectors =
            |function: &Function| has_float_vector(function) || function.has_own_subtarget();
        let uses_x87 = self.uses_x87 || module.functions().any(may_use_x87);
        let may_flush = self.machine.vectors_flush
            && (self.adds_floats_on_neon || module.functions().any(may_use_vectors));
        Semantics {
            flushes_subnormals: asked.flushes_subnormals || may_flush,
            has_excess_precision: uses_x87,
            confuses_nans: uses_x87 || (self.machine.confuses_nans)(&self.target()),
            ..asked
        }
    }

    /// The vector lengths that `function` is run with: the two shortest that it allows, and with
    /// `is_thorough` the longest too. None stands for any.
    pub(crate) fn lengths(
        &self,
        function: &Function,
        is_scalable: bool,
        is_thorough: bool,
    ) -> Result<Vec<Option<VectorLength>>, Error> {
        let Some(vectors) = self.machine.vectors else {
            return if is_scalable {
                unrunnable("this machine has no scalable vectors")
            } else {
                Ok(vec![None])
            };
        };
        let features = format!(
            "{} {}",
            self.description,
            function
                .attributes
                .value("target-features")
                .unwrap_or_default()
        );
        let option = |end: &str| {
            self.args
                .value(&format!("{}-{end}", vectors.option))
                .and_then(|bits| bits.parse::<u32>().ok())
        };
        let range = function
            .attributes
            .value("vscale_range")
            .unwrap_or_default()
            .split(',');
        let range = Vec::from_iter(
            range
                .filter_map(|end| end.trim().parse::<u32>().ok())
                .map(|end| end.saturating_mul(vectors.granule)),
        );
        let promised = features
            .split("zvl")
            .skip(1)
            .filter_map(|rest| rest.split('b').next()?.parse().ok());
        let least = promised
            .chain(option("min"))
            .chain(range.first().copied())
            .fold(SHORTEST, u32::max);
        let most = option("max")
            .into_iter()
            .chain(range.last().copied())
            .filter(|&bits| bits > 0)
            .fold(vectors.longest, u32::min);
        let allowed = Vec::from_iter(powers_of_two(least..=most).map(Some));
        let has_vectors = is_scalable
            || !range.is_empty()
            || least > SHORTEST
            || vectors.signs.iter().any(|sign| features.contains(sign))
                && function.has_type(&|ty| ty.is_vector());
        match &allowed[..] {
            [] => unrunnable("no machine has vectors of the length that it asks for"),
            [first, ..] if !has_vectors => Ok(vec![*first]),
            [first, second, .., last] if is_thorough => Ok(vec![*first, *second, *last]),
            _ => Ok(allowed.into_iter().take(2).collect()),
        }
    }
}

fn powers_of_two(range: RangeInclusive<u32>) -> impl Iterator<Item = u32> {
    (0..u32::BITS)
        .map(|exponent| 1 << exponent)
        .filter(move |bits| range.contains(bits))
}
