//! A user's file, and the `llc` commands that go with it.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use mirfuzz_finding::Oracle;
use mirfuzz_finding::script::{self, Invocation, Script};
use mirfuzz_llvm::{Args, Confinement, Language, Llvm};
use mirfuzz_mir::{MAX_FILE_BYTES, Module};
use mirfuzz_oracle::{Batch, Context};

use crate::{Error, Unfit};

/// What only IR has at the start of a line. In MIR the module is indented.
const IR_KEYWORDS: &[&str] = &["define ", "declare ", "target ", "source_filename"];

#[derive(Clone, Debug)]
pub struct InputFile {
    /// As messages name it.
    pub name: String,
    /// Without a byte order mark, and with `\n` after each line, as llc needs it.
    pub text: String,
    pub language: Language,
}

/// A file under the options of one `RUN:` line, or under those that were given for it.
#[derive(Clone, Debug)]
pub struct Command {
    pub file: Batch,
    /// Options of the line that are not obeyed, since they may name a file or load code.
    pub left_out: Vec<String>,
    /// Which of the `RUN:` lines it is on, from 0.
    pub line: usize,
    /// The commands that make its input of the file, as in `llc … | llc …`.
    earlier: Vec<Args>,
}

impl Command {
    /// With what the earlier commands of its line print as its input. None if one of them fails, which
    /// is for the check of that one to report.
    fn fed(mut self, cx: Context<'_>) -> Result<Option<Command>, Error> {
        for args in std::mem::take(&mut self.earlier) {
            let (text, language) = (self.file.text(), self.file.language);
            let finished = cx.llvm.run(&args, language, &text, cx.time_for(&text))?;
            if !finished.succeeded() {
                return Ok(None);
            }
            self.file = Batch::file(self.file.args, Language::Mir, finished.stdout_text());
        }
        Ok(Some(self))
    }

    /// Without its passes, it would be a check of something else.
    fn require_passes(&self, input: &InputFile) -> Result<(), Unfit> {
        match self
            .left_out
            .iter()
            .find(|option| !Args::new([option]).runs_pipeline())
        {
            Some(option) => Err(Unfit::Forbidden {
                name: input.name.clone(),
                option: option.clone(),
            }),
            None => Ok(()),
        }
    }
}

impl InputFile {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<InputFile, Unfit> {
        let (name, bytes) = read_bytes(path)?;
        Ok(InputFile::new(name, &String::from_utf8_lossy(&bytes)))
    }

    /// For a file that is printed again, of which no byte may be lost.
    pub fn read_exactly(path: &Path) -> Result<InputFile, Unfit> {
        let (name, bytes) = read_bytes(path)?;
        match io::read_to_string(&bytes[..]) {
            Ok(text) => Ok(InputFile::new(name, &text)),
            Err(cause) => Err(Unfit::Unreadable { name, cause }),
        }
    }

    /// As [`InputFile::read`], and bitcode becomes the IR that it holds. `words` are llc's options.
    pub fn read_for(llvm: &Llvm, path: &Path, words: &[String]) -> Result<InputFile, Error> {
        let (name, bytes) = read_bytes(path)?;
        if !Llvm::is_bitcode(&bytes) {
            return Ok(InputFile::new(name, &String::from_utf8_lossy(&bytes)));
        }
        match llvm.disassemble(&Args::new(words), &bytes)? {
            Ok(text) => Ok(InputFile::new(name, &text)),
            Err(message) => Err(Unfit::Invalid {
                place: name,
                message,
            }
            .into()),
        }
    }

    /// The contents decide the language, and the name only where they do not.
    pub fn new(name: String, text: &str) -> InputFile {
        let text: String = script::lines(text).flat_map(|line| [line, "\n"]).collect();
        let is_ir_line = |line: &str| IR_KEYWORDS.iter().any(|word| line.starts_with(word));
        let is_ir = name.to_lowercase().ends_with(".ll") || text.lines().any(is_ir_line);
        let language = if is_ir && !script::is_mir(&text) {
            Language::Ir
        } else {
            Language::Mir
        };
        InputFile {
            name,
            text,
            language,
        }
    }

    /// The file under the options in `words`. Without any, under those of each `RUN:` line that has
    /// its own, or else for the triple of its module or `llc`'s own. There is at least one.
    pub fn commands(&self, llvm: &Llvm, words: &[String]) -> Result<Vec<Command>, Error> {
        self.require_function()?;
        let help = llvm.help()?;
        let command = |args: &Args, left_out| {
            let file = Batch::file(args.clone(), self.language, self.text.as_str());
            Command {
                file,
                left_out,
                line: 0,
                earlier: Vec::new(),
            }
        };
        if !words.is_empty() {
            return Ok(vec![command(&llvm.users_options(words)?, Vec::new())]);
        }
        let mut commands: Vec<Command> = Vec::new();
        for Invocation { words, line, after } in script::invocations(&self.text) {
            let (mut args, left_out) = llvm.allowed(&help.args(words))?;
            // The test may be of another release.
            if args != args.unsliced() {
                args = llvm.respelled(&args)?;
            }
            let earlier = after.map(|index| {
                [
                    &commands[index].earlier[..],
                    &[commands[index].file.args.clone()],
                ]
                .concat()
            });
            commands.push(Command {
                line,
                earlier: earlier.unwrap_or_default(),
                ..command(&args, left_out)
            });
        }
        let mut seen = HashSet::new();
        commands.retain(|one| seen.insert((one.file.args.clone(), one.earlier.clone())));
        if commands.is_empty() {
            let mut only = command(&Args::default(), Vec::new());
            only.file = only.file.with_triple();
            // MIR is of one target, and a test with other `RUN:` lines is not meant for llc.
            let is_for_any = self.language == Language::Ir && !self.text.contains("RUN:");
            if let Some(triple) = llvm
                .default_triple()
                .filter(|_| is_for_any && only.file.args.is_empty())
            {
                only.file.args = Args::new([format!("-mtriple={triple}")]);
            }
            if only.file.args.is_empty() {
                let name = self.name.clone();
                return Err(Unfit::NoCommand { name }.into());
            }
            commands.push(only);
        }
        Ok(commands)
    }

    /// Some of its commands, each with its own input.
    pub fn checkable(
        &self,
        cx: Context<'_>,
        commands: Vec<Command>,
    ) -> Result<Vec<Command>, Error> {
        let mut fed = Vec::new();
        for command in commands {
            command.require_passes(self)?;
            fed.extend(command.fed(cx)?);
        }
        Ok(fed)
    }

    /// For a file that anyone may have written: under its first `RUN:` line, if the allow-list has
    /// all of that which is not among the user's own options.
    pub fn as_strangers(&self, cx: Context<'_>) -> Result<Batch, Error> {
        Confinement::require().map_err(mirfuzz_llvm::Error::from)?;
        let help = cx.llvm.help()?;
        let Command { file, left_out, .. } = self.commands(cx.llvm, &[])?.swap_remove(0);
        let is_switch = |name: &str| help.is_switch(name) || !help.has(name);
        let is_users = |option: &String| cx.options.words().contains(option);
        let unlisted = file
            .args
            .words()
            .iter()
            .filter(|option| !script::is_allowed(option, Some(&is_switch)));
        if let Some(option) = left_out
            .iter()
            .chain(unlisted)
            .find(|option| !is_users(option))
        {
            let (name, option) = (self.name.clone(), option.clone());
            return Err(Unfit::Forbidden { name, option }.into());
        }
        Ok(file.with_args(Args::new(file.args.words().iter().chain(&left_out))))
    }

    /// The oracle that it names, if it is a reproducer.
    pub fn oracle(&self) -> Option<Oracle> {
        Script::read(&self.text).oracle
    }

    /// In IR, data and assembly will do too.
    fn require_function(&self) -> Result<(), Unfit> {
        if Batch::file(Args::default(), self.language, &*self.text).has_function() {
            return Ok(());
        }
        if self.language == Language::Ir {
            const IDLE: [&str; 6] = [
                ";",
                "declare",
                "target ",
                "source_filename",
                "attributes ",
                "!",
            ];
            let is_idle =
                |line: &str| line.is_empty() || IDLE.iter().any(|start| line.starts_with(start));
            return match self.text.lines().map(str::trim).all(is_idle) {
                true => Err(Unfit::Empty {
                    name: self.name.clone(),
                }),
                false => Ok(()),
            };
        }
        let cause = match Module::parse(&self.text) {
            // A test of a pass over IR, or of instruction selection.
            Ok(Module { ir: Some(ir), .. }) if ir.contains("define ") => return Ok(()),
            Ok(_) => "it has no machine function".to_owned(),
            Err(error) => error.message,
        };
        let (place, message) = (self.name.clone(), format!("not a MIR file: {cause}"));
        Err(Unfit::Invalid { place, message })
    }

    /// The error for input that the validity gate rejects for `reason`.
    pub fn invalid(&self, reason: &str) -> Unfit {
        // llc writes `error: <stdin>:LINE:COL: message` of MIR, and `<stdin>:LINE:COL: error: message` of IR.
        let located = reason
            .split_once("<stdin>:")
            .or_else(|| reason.split_once("YAML:"))
            .and_then(|(_, rest)| rest.split_once(": "));
        match located {
            Some((place, message)) if place.starts_with(|c: char| c.is_ascii_digit()) => {
                Unfit::Invalid {
                    place: format!("{}:{place}", self.name),
                    message: message.trim_start_matches("error: ").to_owned(),
                }
            }
            _ => Unfit::Invalid {
                place: self.name.clone(),
                message: format!("invalid input: {reason}"),
            },
        }
    }
}

fn read_bytes(path: &Path) -> Result<(String, Vec<u8>), Unfit> {
    let name = if path == "-" {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    };
    if path
        .metadata()
        .is_ok_and(|file| file.len() > MAX_FILE_BYTES as u64)
    {
        return Err(Unfit::TooLarge { name });
    }
    let (mut bytes, limit) = (Vec::new(), MAX_FILE_BYTES as u64 + 1);
    let read = match path == "-" {
        true => io::stdin().take(limit).read_to_end(&mut bytes),
        false => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    match read {
        Err(cause) => Err(Unfit::Unreadable { name, cause }),
        Ok(length) if length > MAX_FILE_BYTES => Err(Unfit::TooLarge { name }),
        Ok(_) => Ok((name, bytes)),
    }
}
