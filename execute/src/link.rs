//! Links a program, with as much of a runtime library as it needs.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

use mirfuzz_ir::eval::ARENA;
use mirfuzz_llvm::Confinement;
use mirfuzz_llvm::process::{self, Limits};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use crate::machines::Runtime;
use crate::{Compiler, Error, Platform, unrunnable};

pub const LINKER: &str = "ld.lld";
/// Room for the headers of the program, below the arena.
const HEADERS: u64 = 1 << 20;
/// The linker defines these itself.
const OF_LINKER: &[&str] = &[
    "_GLOBAL_OFFSET_TABLE_",
    ".TOC.",
    "_gp_disp",
    "__gnu_local_gp",
    "__global_pointer$",
];

pub(crate) struct Linked {
    pub(crate) path: PathBuf,
    pub(crate) addresses: HashMap<String, u64>,
    /// The words after the linker's name, but for the objects and the output.
    pub(crate) options: Vec<String>,
    /// The functions that call what the objects do not define, each with such a symbol.
    pub(crate) imports: Vec<(String, String)>,
    /// Whether the libraries define all that they need themselves.
    pub(crate) is_complete: bool,
}

/// The folder of the newest version under `parent`.
fn newest(parent: String) -> Option<PathBuf> {
    let folders = std::fs::read_dir(parent)
        .ok()?
        .filter_map(|entry| Some(entry.ok()?.path()));
    let version = |folder: &PathBuf| {
        folder
            .file_name()?
            .to_str()?
            .split('.')
            .next()?
            .parse::<u32>()
            .ok()
    };
    folders
        .filter(|folder| folder.join("libgcc.a").exists())
        .max_by_key(version)
}

fn gcc(target: &str) -> Option<PathBuf> {
    newest(format!("/usr/lib/gcc-cross/{target}"))
        .or_else(|| newest(format!("/usr/lib/gcc/{target}")))
}

/// The files to link, from the least that may do to the most. Those that are not installed are left
/// out. The C library's entry point takes the place of ours.
fn libraries(compiler: Compiler<'_>, runtime: &Runtime) -> Vec<Vec<PathBuf>> {
    let within = |folder: Option<PathBuf>, names: &[&str]| {
        Vec::from_iter(
            names
                .iter()
                .filter_map(|name| Some(folder.as_ref()?.join(name))),
        )
    };
    let (builtins, whole) = match *runtime {
        Runtime::None => return Vec::new(),
        Runtime::Builtins(target) => (within(gcc(target), &["libgcc.a"]), Vec::new()),
        Runtime::Embedded(variant) => (
            within(
                gcc("riscv64-unknown-elf").map(|folder| folder.join(variant)),
                &["libgcc.a"],
            ),
            within(
                Some(Path::new("/usr/lib/picolibc/riscv64-unknown-elf/lib").join(variant)),
                &["libm.a", "libc.a"],
            ),
        ),
        Runtime::Linux(target) => {
            // LLVM's own has conversions that libgcc lacks, but Debian builds it for the host alone.
            let architecture = target
                .split('-')
                .next()
                .unwrap_or_default()
                .replace("i686", "i386");
            let own = format!(
                "/usr/lib/llvm-{0}/lib/clang/{0}/lib/linux/libclang_rt.builtins-{architecture}.a",
                compiler.llvm.major()
            );
            let libc =
                [format!("/usr/{target}/lib"), format!("/usr/lib/{target}")].map(PathBuf::from);
            let libc = libc
                .into_iter()
                .find(|folder| folder.join("libc.a").exists());
            (
                [within(gcc(target), &["libgcc.a"]), vec![own.into()]].concat(),
                [
                    within(libc, &["crt1.o", "crti.o", "crtn.o", "libm.a", "libc.a"]),
                    within(gcc(target), &["libatomic.a", "libgcc_eh.a"]),
                ]
                .concat(),
            )
        }
    };
    let installed =
        |paths: Vec<PathBuf>| Vec::from_iter(paths.into_iter().filter(|path| path.exists()));
    let mut choices = vec![
        installed(builtins.clone()),
        installed([whole, builtins].concat()),
    ];
    choices.dedup();
    choices.retain(|choice| !choice.is_empty());
    choices
}

pub(crate) fn parse(bytes: &[u8]) -> Result<object::File<'_>, Error> {
    object::File::parse(bytes)
        .or_else(|error| unrunnable(format_args!("an object file cannot be read: {error}")))
}

/// Each function of `objects` with each symbol that it refers to and that they do not define.
pub(crate) fn imports(objects: &[&[u8]]) -> Result<Vec<(String, String)>, Error> {
    let files = objects
        .iter()
        .map(|bytes| parse(bytes))
        .collect::<Result<Vec<_>, _>>()?;
    let symbols = files.iter().flat_map(|file| file.symbols());
    let defined = BTreeSet::from_iter(
        symbols
            .filter(|symbol| !symbol.is_undefined())
            .filter_map(|symbol| symbol.name().ok()),
    );
    let mut imports = BTreeSet::new();
    for (file, section) in files
        .iter()
        .flat_map(|file| file.sections().map(move |section| (file, section)))
    {
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                continue;
            };
            let target = file
                .symbol_by_index(index)
                .ok()
                .filter(|symbol| symbol.is_undefined());
            let Some(name) = target
                .and_then(|symbol| symbol.name().ok())
                .filter(|name| !defined.contains(name) && !OF_LINKER.contains(name))
            else {
                continue;
            };
            // The address of a Thumb function is odd.
            let holds = |symbol: &object::Symbol<'_, '_>| {
                let start = symbol.address() & !1;
                symbol.section_index() == Some(section.index())
                    && (start..=start + symbol.size()).contains(&offset)
                    && symbol.size() > 0
            };
            let users = file
                .symbols()
                .filter(holds)
                .filter_map(|symbol| symbol.name().ok());
            imports.extend(users.map(|user| (user.to_owned(), name.to_owned())));
        }
    }
    Ok(imports.into_iter().collect())
}

/// The linker's, which put the arena at its address.
pub(crate) fn options_for(platform: &Platform) -> Vec<String> {
    let own = platform.machine.link_options;
    let mut options = Vec::from_iter(own.iter().map(|&option| option.to_owned()));
    options.extend(
        own.is_empty()
            .then(|| format!("--image-base={:#x}", ARENA.start - HEADERS)),
    );
    options.extend(
        (!platform.machine.is_board).then(|| format!("--section-start=.arena={:#x}", ARENA.start)),
    );
    options
}

/// What is missing from the result is not among its addresses.
pub(crate) fn link(
    compiler: Compiler<'_>,
    platform: &Platform,
    objects: &[&[u8]],
    folder: &Path,
) -> Result<Linked, Error> {
    let Some(linker) = compiler.llvm.tool(LINKER) else {
        return unrunnable(format_args!("{LINKER} is missing"));
    };
    let names = Vec::from_iter((0..objects.len()).map(|index| format!("{index}.o")));
    for (name, bytes) in names.iter().zip(objects) {
        std::fs::write(folder.join(name), bytes)?;
    }
    let imports = imports(objects)?;
    let mut choices = if imports.is_empty() {
        Vec::new()
    } else {
        libraries(compiler, &platform.runtime())
    };
    if choices.len() > 1 && imports.iter().any(|(_, name)| !name.starts_with("__")) {
        choices.remove(0);
    }
    let mut choices = choices.into_iter();
    loop {
        let mut options = options_for(platform);
        let libraries = choices.next().unwrap_or_default();
        options.extend(libraries.iter().map(|path| path.display().to_string()));
        let confinement = libraries.iter().fold(
            compiler.llvm.confinement().writing(folder),
            Confinement::reading,
        );
        let mut command = Command::new(&linker);
        // Some of the functions can still be run if others lack a symbol.
        command
            .current_dir(folder)
            .args(&names)
            .args(&options)
            .args([
                "-static",
                "-o",
                "program",
                "--threads=1",
                "--warn-unresolved-symbols",
                "--noinhibit-exec",
            ]);
        let finished = process::run(
            &mut command,
            &[],
            Limits::of_cpu(compiler.time_limit),
            &confinement,
        )?;
        let lines = finished
            .stderr
            .lines()
            .filter(|line| line.starts_with(LINKER));
        let (undefined, other): (Vec<_>, Vec<_>) = lines.partition(|line| {
            line.contains("undefined symbol") || line.contains("undefined hidden symbol")
        });
        if !undefined.is_empty() && choices.len() > 0 {
            continue;
        }
        let is_broken = |line: &&&str| {
            undefined.is_empty()
                && [
                    "out of range",
                    "unknown relocation",
                    "improper alignment",
                    "different",
                    "duplicate",
                ]
                .iter()
                .any(|word| line.contains(word))
        };
        if let Some(line) = other
            .iter()
            .find(is_broken)
            .or(other.first().filter(|_| !finished.succeeded()))
        {
            return unrunnable(format_args!("it does not link: {line}"));
        }
        let (path, bytes) = (
            folder.join("program"),
            std::fs::read(folder.join("program")).or_else(|_| unrunnable(finished.complaint()))?,
        );
        let file = parse(&bytes)?;
        let globals = file.symbols().filter(|symbol| !symbol.is_undefined());
        let addresses = globals
            .filter_map(|symbol| Some((symbol.name().ok()?.to_owned(), symbol.address())))
            .collect();
        let is_import = |line: &&str| {
            imports
                .iter()
                .any(|(_, name)| line.ends_with(&format!(" {name}")))
        };
        let is_complete = undefined.iter().all(is_import);
        return Ok(Linked {
            path,
            addresses,
            options,
            imports,
            is_complete,
        });
    }
}
