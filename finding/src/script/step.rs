//! What one `RUN:` line of a reproducer can do, and the command for it.
//!
//! A step names no path. It reads the reproducer, and reads and writes scratch files, which it
//! knows by names such as `resumed.mir`.

use super::{DRIVER, WRONG};
use crate::words::{join, quote};

/// How long the code of an execution case may run.
const RUN_SECONDS: u32 = 10;
/// Takes debug instructions and locations out of MIR.
const WITHOUT_DEBUG_INFO: &str =
    r"/^ *DBG_/d;s/,? debug-(location (![0-9]+|!DILocation\([^)]*\))|instr-number [0-9]+)//g";
/// Keeps the instructions of MIR, without liveness, debug information and arbitrary numbers.
/// LLVM 21 prints two spaces before debug information.
const CODE: &str = r"/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? +debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}";
/// What releases spell differently in the same code: comments, the flags of inline assembly, the constant
/// of `SUBREG_TO_REG`, and whether a type is `s32`, `i32` or `f32`.
const SPELLING: &str = r"/INLINEASM/s/[^$%]*([$%][a-z0-9_.]+)?/\1/g;s, /\*[^*]*\*/,,g;s/(SUBREG_TO_REG )[0-9]+, /\1/;s/([( ])[sif]([0-9]+[)>])/\1\2/g;";
/// Keeps the instructions of a disassembly, without padding, addresses and comments.
const DISASSEMBLY: &str = r"/^[[:blank:]]/{/nop/d;s/(#|\/\/|@|;) .*//;s/[0-9a-fx]* <.*//;s/^[[:blank:]]*|[[:blank:]]*$//g;p;}";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Compile(Compile),
    /// Copies a part of a file to a scratch file.
    Extract {
        part: Part,
        to: String,
    },
    /// Fails if two scratch files differ.
    Compare {
        view: View,
        left: String,
        right: String,
    },
    /// Shows the code in a scratch file, and fails if it is that in `wrong`.
    Refute {
        found: String,
        wrong: String,
        /// Whether it also fails where another release prints that code. Stored files have both kinds.
        is_portable: bool,
    },
    /// `llvm-mc` makes an object of a scratch file.
    Assemble {
        options: Vec<String>,
        from: String,
        to: String,
    },
    /// `llvm-objdump` lists the code of an object.
    Disassemble {
        options: Vec<String>,
        from: String,
        to: String,
    },
    /// Links `driver.o` with `NAME.o`, runs that, and keeps its output in `NAME.out`.
    Execute {
        name: String,
        link: Vec<String>,
        /// The words before the program's path.
        emulator: Vec<String>,
    },
}

/// One or more `llc`, of which each reads the MIR that the one before prints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compile {
    pub wrapper: Option<Wrapper>,
    pub input: Input,
    /// The options of each.
    pub stages: Vec<Vec<String>>,
    /// A scratch file. Without one the output is dropped.
    pub output: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// The step fails after this many seconds.
    Timeout(u64),
    /// The step fails unless `llc` dies.
    MustCrash,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Source,
    SourceWithoutDebugInfo,
    /// The IR in the source's [`DRIVER`] lines.
    Driver,
    /// The same, where the source is IR.
    DriverInIr,
    IrWithoutDebugRecords,
    Scratch(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// The MIR that the reproducer carries, as what the faulty LLVM makes.
    WrongCode,
    /// One function of a scratch file.
    Function { name: String, of: String },
}

/// What counts in a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum View {
    Bytes,
    /// All lines but those in which LLVM prints an address.
    Text,
    /// The instructions of MIR.
    Code,
    /// The instructions that [`Step::Disassemble`] lists.
    Disassembly,
    /// One key of each machine function, such as `stack`.
    Key(String),
}

/// How a command spells its files and programs, each quoted for a shell.
pub struct Names<'a> {
    pub source: String,
    /// What the names of scratch files are appended to.
    pub scratch: String,
    pub program: &'a dyn Fn(&str) -> String,
}

impl Names<'_> {
    pub fn of_lit() -> Names<'static> {
        Names {
            source: "%s".to_owned(),
            scratch: "%t".to_owned(),
            program: &quote,
        }
    }

    fn file(&self, name: &str) -> String {
        format!("{}{}", self.scratch, quote(&format!(".{name}")))
    }
}

impl Compile {
    /// One `llc` on the reproducer, whose output is dropped.
    pub fn new(options: &[String]) -> Compile {
        Compile {
            wrapper: None,
            input: Input::Source,
            stages: vec![options.to_vec()],
            output: None,
        }
    }

    #[must_use]
    pub fn then(mut self, options: &[String]) -> Compile {
        self.stages.push(options.to_vec());
        self
    }

    #[must_use]
    pub fn reading(self, input: Input) -> Compile {
        Compile { input, ..self }
    }

    #[must_use]
    pub fn wrapped(self, wrapper: Option<Wrapper>) -> Compile {
        Compile { wrapper, ..self }
    }

    pub fn writing(self, output: &str) -> Step {
        let output = Some(output.to_owned());
        Step::Compile(Compile { output, ..self })
    }

    fn command(&self, names: &Names<'_>) -> String {
        let source = &names.source;
        let mut pipeline = Vec::new();
        let mut input = match &self.input {
            Input::Source => source.clone(),
            Input::Scratch(name) => names.file(name),
            Input::SourceWithoutDebugInfo => {
                pipeline.push(format!("sed -E {} {source}", quote(WITHOUT_DEBUG_INFO)));
                "-x mir".to_owned()
            }
            Input::Driver => {
                pipeline.push(format!("sed -n 's/^# {DRIVER} //p' {source}"));
                "-".to_owned()
            }
            Input::DriverInIr => {
                pipeline.push(format!("sed -n 's/^; {DRIVER} //p' {source}"));
                "-".to_owned()
            }
            Input::IrWithoutDebugRecords => {
                pipeline.push(format!("sed '/^ *#dbg_/d' {source}"));
                "-".to_owned()
            }
        };
        let wrapper = match self.wrapper {
            None => String::new(),
            Some(Wrapper::Timeout(seconds)) => format!("timeout {seconds} "),
            Some(Wrapper::MustCrash) => "not --crash ".to_owned(),
        };
        for (index, options) in self.stages.iter().enumerate() {
            let output = match &self.output {
                _ if index + 1 < self.stages.len() => "-".to_owned(),
                Some(name) => names.file(name),
                None => "/dev/null".to_owned(),
            };
            let llc = [(names.program)("llc"), join(options)].join(" ");
            pipeline.push(format!("{wrapper}{} -o {output} {input}", llc.trim_end()));
            input = "-x mir".to_owned();
        }
        pipeline.join(" | ")
    }
}

impl From<Compile> for Step {
    fn from(compile: Compile) -> Step {
        Step::Compile(compile)
    }
}

impl Step {
    /// The options of `llvm-objdump`.
    pub const DISASSEMBLING: &[&str] = &["-d", "--no-show-raw-insn", "--no-leading-addr"];

    pub fn compare(view: View, left: &str, right: &str) -> Step {
        let (left, right) = (left.to_owned(), right.to_owned());
        Step::Compare { view, left, right }
    }

    /// For a shell that has `not`, as lit's has.
    pub fn command(&self, names: &Names<'_>) -> String {
        let both = |left, right| format!("{} {}", names.file(left), names.file(right));
        // The files as they were stay beside, with `.whole` after their names.
        let filter =
            |script: &str, files: &str| format!("sed -i.whole -En {} {files}", quote(script));
        match self {
            Step::Compile(compile) => compile.command(names),
            Step::Extract { part, to } => {
                let (script, from) = match part {
                    Part::WrongCode => (format!("s/^[#;] {WRONG} //p"), names.source.clone()),
                    Part::Function { name, of } => {
                        (format!(r"/^name: *{name}$/,/^\.\.\./p"), names.file(of))
                    }
                };
                format!("sed -n {} {from} > {}", quote(&script), names.file(to))
            }
            Step::Compare { view, left, right } => {
                let files = both(left, right);
                match view {
                    View::Bytes => format!("cmp {files}"),
                    View::Text => format!("diff -I '.*<0x' {files}"),
                    View::Code => format!("{} && diff {files}", filter(CODE, &files)),
                    View::Disassembly => format!("{} && diff {files}", filter(DISASSEMBLY, &files)),
                    View::Key(key) => {
                        let script = format!(
                            r"/^{key}:/,/^[^ ]/{{/successors:/d;s/id: [0-9]+|<0x[0-9a-f]+|(bb|stack)\.[0-9]+//g;p;}}"
                        );
                        format!("{} && diff {files}", filter(&script, &files))
                    }
                }
            }
            Step::Assemble { options, from, to } => {
                let (program, options) = ((names.program)("llvm-mc"), join(options));
                format!(
                    "{program} {options} --filetype=obj {} -o {}",
                    names.file(from),
                    names.file(to)
                )
            }
            Step::Disassemble { options, from, to } => {
                let (program, options) = ((names.program)("llvm-objdump"), join(options));
                let own = Step::DISASSEMBLING.join(" ");
                format!(
                    "{program} {own} {options} {} > {}",
                    names.file(from),
                    names.file(to)
                )
            }
            Step::Refute {
                found,
                wrong,
                is_portable,
            } => {
                let spelling = if *is_portable { SPELLING } else { "" };
                let (files, found) = (both(found, wrong), names.file(found));
                format!(
                    "{} && cat {found} && not diff {files}",
                    filter(&CODE.replace("p;}", &format!("{spelling}p;}}")), &files)
                )
            }
            Step::Execute {
                name,
                link,
                emulator,
            } => {
                let program = names.file(name);
                let linker = [(names.program)("ld.lld")].into_iter();
                let linker = Vec::from_iter(linker.chain(link.iter().map(|word| quote(word))));
                let emulator = emulator
                    .iter()
                    .enumerate()
                    .map(|(index, word)| match index {
                        0 => (names.program)(word) + " ",
                        _ => quote(word) + " ",
                    });
                format!(
                    "{} {} {program}.o -o {program} && timeout {RUN_SECONDS} {}{program} > {program}.out",
                    linker.join(" "),
                    names.file("driver.o"),
                    String::from_iter(emulator),
                )
            }
        }
    }
}
