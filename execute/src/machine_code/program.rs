//! An object file, linked with the runtime.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;
use std::time::Duration;

use mirfuzz_llvm::process::{self, Limits};
use mirfuzz_llvm::{Args, Confinement, Language};
use object::{Object, ObjectSymbol};
use tempfile::TempDir;

use super::observation::Observation;
use super::trial::Trial;
use super::{Abi, Interface};
use crate::build::module_asm;
use crate::link::{LINKER, imports, parse};
use crate::{Compiler, Error, Platform, unrunnable};

const RUN_TIME: Duration = Duration::from_secs(20);
/// As many as the assembly has, and their size.
const STUBS: usize = 64;
const STUB_BYTES: usize = 16;
/// From here on lie the variables that the object defines, and from the next those that it does not.
/// The runtime unmaps the first, so that both are memory like any other.
const VARIABLES: u64 = 0x3000_0000;
const EXTERNALS: u64 = 0x3800_0000;
const CODE: u64 = 0x6000_0000;
const MOVED_CODE: u64 = 0x6135_7ab0;
/// Other code of ARM's M profile runs on a processor of the A profile, which alone can run Linux.
const BEYOND_USER_MODE: &[&str] = &["mve", "v8.1m", "+lob", "cortex-m5", "cortex-m8", "star-"];
/// A segment takes its rights to the whole of each page that it touches.
const NEXT_PAGE: &str = ". = ALIGN(0x10000);";
const USER_MODE: [&str; 3] = ["qemu-arm", "-cpu", "max"];
const SYSTEM_CALLS: [&str; 9] = [
    "READ",
    "WRITE",
    "MMAP",
    "MUNMAP",
    "SIGACTION",
    "SIGPROCMASK",
    "SETITIMER",
    "SIGALTSTACK",
    "EXIT",
];

pub(super) struct Program<'a> {
    compiler: Compiler<'a>,
    platform: &'a Platform,
    folder: TempDir,
    stubs: Vec<&'a str>,
    addresses: HashMap<String, u64>,
    defined: BTreeSet<String>,
    imports: Vec<(String, String)>,
}

fn runtime(compiler: Compiler<'_>, platform: &Platform, abi: &Abi) -> Result<Vec<u8>, Error> {
    let numbers = SYSTEM_CALLS
        .into_iter()
        .zip(abi.system_calls.map(|number| number.to_string()));
    let is_wide = abi.word == 64;
    let others = [
        // x86 alone needs a restorer, and RISC-V has the mask in its place.
        (
            "RESTORER",
            if abi.link.is_empty() { "67108864" } else { "0" },
        ),
        ("WORD", if is_wide { "i64" } else { "i32" }),
        ("NARROW", if is_wide { "bitcast" } else { "trunc" }),
        ("WIDEN", if is_wide { "bitcast" } else { "zext" }),
        ("EXTEND", if is_wide { "bitcast" } else { "sext" }),
        ("ADDRESS_FIELD", if is_wide { "16" } else { "12" }),
    ];
    let blanks = numbers.chain(others.map(|(name, word)| (name, word.to_owned())));
    let text = blanks.fold(
        include_str!("runtime.ll").to_owned(),
        |text, (name, word)| text.replace(&format!("${{{name}}}"), &word),
    );
    let own = Some(Args::new(abi.options.split(' '))).filter(|args| !args.is_empty());
    let (text, args) = (
        module_asm(abi.assembly.lines()) + &text,
        own.unwrap_or_else(|| platform.args.target()).with_all(&[
            "-O1",
            "-filetype=obj",
            "-relocation-model=static",
        ]),
    );
    compiler
        .llvm
        .cached("runtime", &[&args.to_string(), &text], || {
            match compiler.run(&args, Language::Ir, &text)? {
                finished if finished.succeeded() => Ok(finished.stdout),
                finished => unrunnable(format_args!(
                    "the runtime does not compile: {}",
                    finished.complaint()
                )),
            }
        })
}

/// Any other name could be taken for a part of the linker's script.
fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with("mirfuzz")
        && name != "."
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c))
}

impl<'a> Program<'a> {
    pub(super) fn link(
        compiler: Compiler<'a>,
        platform: &'a Platform,
        functions: &[&'a Interface],
        object: &[u8],
        is_moved: bool,
    ) -> Result<Program<'a>, Error> {
        let is_its = |function: &&&Interface| {
            (function.abi.architectures).contains(&platform.machine.architecture)
        };
        let (Some(first), Some(linker)) =
            (functions.first().filter(is_its), compiler.llvm.tool(LINKER))
        else {
            return unrunnable("machine functions are run in little-endian order alone");
        };
        if platform.machine.is_board && platform.mentions(BEYOND_USER_MODE) {
            return unrunnable("machine functions are not run with MVE or low-overhead loops");
        }
        let (abi, table) = (
            first.abi,
            if first.is_thumb {
                "thumb_stubs"
            } else {
                "stubs"
            },
        );
        let file = parse(object)?;
        let defined = BTreeSet::from_iter(
            file.symbols()
                .filter(|symbol| !symbol.is_undefined())
                .filter_map(|symbol| Some(symbol.name().ok()?.to_owned())),
        );
        let missing = |names: &mut dyn Iterator<Item = &'a String>| {
            BTreeSet::from_iter(
                names
                    .map(String::as_str)
                    .filter(|name| is_plain(name) && !defined.contains(*name)),
            )
        };
        let stubs = Vec::from_iter(
            missing(
                &mut functions
                    .iter()
                    .flat_map(|function| function.callees.keys()),
            )
            .into_iter()
            .take(STUBS),
        );
        let data = missing(&mut functions.iter().flat_map(|function| &function.data));
        let code = if is_moved { MOVED_CODE } else { CODE };
        let mut script = format!(
            "SECTIONS {{\n. = {VARIABLES:#x};\n.variables (NOLOAD) : {{ *(.data* .sdata* .bss* .sbss* COMMON) }}\n\
             . = {code:#x};\n.text : {{ *(.text*) }}\n{NEXT_PAGE}\n.rodata : {{ *(.rodata* .srodata*) }}\n{NEXT_PAGE}\n\
             .got : {{ *(.got* .toc*) }}\n/DISCARD/ : {{ *(.eh_frame* .note* .ARM.ex*) }}\n}}\n"
        );
        script += include_str!("state.ld");
        script.extend(stubs.iter().enumerate().map(|(number, name)| {
            format!("\"{name}\" = mirfuzz_{table} + {};\n", number * STUB_BYTES)
        }));
        script.extend(
            (0..)
                .zip(data.iter().filter(|name| !stubs.contains(name)))
                .map(|(number, name)| format!("\"{name}\" = {:#x};\n", EXTERNALS + (number << 16))),
        );

        let folder = tempfile::tempdir()?;
        for (name, bytes) in [
            ("script", script.as_bytes()),
            ("runtime.o", &runtime(compiler, platform, abi)?),
            ("code.o", object),
        ] {
            std::fs::write(folder.path().join(name), bytes)?;
        }
        let mut command = Command::new(linker);
        command.current_dir(&folder).args("-T script runtime.o code.o -static -e mirfuzz_start -o program --threads=1 --unresolved-symbols=ignore-all".split(' '));
        let finished = process::run(
            &mut command,
            &[],
            Limits::of_cpu(compiler.time_limit),
            &compiler.llvm.confinement().writing(folder.path()),
        )?;
        if !finished.succeeded() {
            return unrunnable(format_args!("it does not link: {}", finished.complaint()));
        }
        let bytes = std::fs::read(folder.path().join("program"))?;
        let addresses = parse(&bytes)?
            .symbols()
            .filter(|symbol| !symbol.is_undefined())
            .filter_map(|symbol| Some((symbol.name().ok()?.to_owned(), symbol.address())))
            .collect();
        Ok(Program {
            compiler,
            platform,
            folder,
            stubs,
            addresses,
            defined,
            imports: imports(&[object])?,
        })
    }

    /// Why `function` cannot be run.
    pub(super) fn lack(&self, function: &Interface) -> Option<String> {
        let unresolved = self
            .imports
            .iter()
            .find(|(user, name)| *user == function.name && !self.addresses.contains_key(name));
        match (
            unresolved,
            function
                .callees
                .keys()
                .find(|name| self.defined.contains(*name)),
        ) {
            (Some((_, name)), _) => Some(format!("nothing defines {name}")),
            (_, Some(name)) => Some(format!("it calls {name}, which has a body")),
            _ => (!self.defined.contains(&function.name)).then(|| "it has no symbol".to_owned()),
        }
    }

    pub(super) fn run(&self, trials: &[Trial<'_>]) -> Result<Vec<Observation>, Error> {
        if trials.is_empty() {
            return Ok(Vec::new());
        }
        let script = Vec::from_iter(trials.iter().flat_map(|trial| {
            trial.record(
                self.addresses
                    .get(&trial.function.name)
                    .copied()
                    .unwrap_or_default(),
            )
        }));
        let folder = self.folder.path();
        let (llvm, program) = (self.compiler.llvm, folder.join("program"));
        let mut command = self.platform.command(llvm, &program, None);
        if self.platform.machine.is_board {
            let [emulator, options @ ..] = USER_MODE;
            command = Command::new(llvm.tool(emulator).unwrap_or_else(|| emulator.into()));
            command.args(options).arg(program);
        }
        let finished = process::run(
            command.current_dir(folder),
            &script,
            Limits::of_cpu(RUN_TIME),
            &Confinement::default().reading(folder).running_code(),
        )?;
        let mut output = &finished.stdout[..];
        Ok(trials
            .iter()
            .map(|&trial| Observation::read(&mut output, trial, &self.stubs))
            .collect())
    }
}
