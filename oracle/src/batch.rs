//! Inputs that share one `llc`.
//!
//! Starting `llc` costs as much as compiling ten small functions, so cases that have the same
//! options go into one module. A user's file is a batch of one unit.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mirfuzz_finding::{Promise, Signature};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::{Function, Module};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub args: Args,
    pub language: Language,
    /// The IR that the units share. Without it the batch has no IR module, unless its only unit is
    /// a file that brings one.
    pub prelude: Option<Arc<str>>,
    pub units: Vec<Unit>,
    /// The failure that a reduction looks for. An oracle need not judge the units after the first
    /// that has it.
    pub sought: Option<Arc<Signature>>,
    /// After this many failures the other units are left unjudged, since each failure costs a run.
    pub most_failures: usize,
    pub promise: Promise,
    /// The run that printed its units, for the [control run](crate::control).
    pub lowering: Option<Arc<Batch>>,
}

/// What gets one verdict: a function, or a whole file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unit {
    /// The function's name, which is unique in its batch.
    pub name: String,
    /// Its definition in the IR module.
    pub ir: String,
    /// Its YAML document, or the whole file.
    pub text: String,
}

impl Unit {
    pub fn of(function: &Function, ir: impl Into<String>) -> Unit {
        Unit {
            name: function.name.to_string(),
            ir: ir.into(),
            text: function.to_string(),
        }
    }

    /// Which of the strings of bytes a generated function was made of.
    pub fn number(&self) -> Option<usize> {
        self.name.strip_prefix('f')?.parse().ok()
    }
}

impl Batch {
    pub fn new(args: Args, prelude: Option<Arc<str>>, units: Vec<Unit>) -> Batch {
        Batch {
            args,
            language: Language::Mir,
            prelude,
            units,
            sought: None,
            most_failures: usize::MAX,
            promise: Promise::Nothing,
            lowering: None,
        }
    }

    pub fn file(args: Args, language: Language, text: impl Into<String>) -> Batch {
        let text = text.into();
        let unit = Unit {
            text,
            ..Unit::default()
        };
        Batch {
            language,
            promise: Promise::Compiles,
            ..Batch::new(args, None, vec![unit])
        }
    }

    /// Definitions of IR, which share `prelude`. LLVM may refuse them, but must not crash.
    pub fn of_ir(
        args: Args,
        prelude: &str,
        definitions: impl IntoIterator<Item = (String, String)>,
    ) -> Batch {
        let units = definitions.into_iter().map(|(name, ir)| Unit {
            name,
            ir,
            text: String::new(),
        });
        Batch {
            language: Language::Ir,
            promise: Promise::NoCrash,
            ..Batch::new(args, Some(prelude.into()), units.collect())
        }
    }

    /// For code that nobody has promised to be supported: LLVM may refuse it in an orderly way.
    #[must_use]
    pub fn unpromised(self) -> Batch {
        Batch {
            promise: Promise::Nothing,
            ..self
        }
    }

    /// Leaves the other units unjudged after this many failures.
    #[must_use]
    pub fn giving_up_after(self, most_failures: usize) -> Batch {
        Batch {
            most_failures,
            ..self
        }
    }

    /// With the triple that its IR names in the command, which then says what the target is.
    #[must_use]
    pub fn with_triple(&self) -> Batch {
        if self.args.has("mtriple") {
            return self.clone();
        }
        let text = self.text();
        let mut lines = text.lines().map(str::trim_start);
        match lines.find_map(|line| line.strip_prefix("target triple")?.split('"').nth(1)) {
            Some(triple) => self.with_args(self.args.with(format!("-mtriple={triple}"))),
            None => self.clone(),
        }
    }

    /// The input of `llc`.
    pub fn text(&self) -> String {
        self.text_of(self.units.iter())
    }

    pub fn text_of<'a>(&self, units: impl Iterator<Item = &'a Unit> + Clone) -> String {
        let mut text = String::new();
        if let Some(prelude) = &self.prelude {
            let ir = std::iter::once(&**prelude).chain(units.clone().map(|unit| &*unit.ir));
            let (open, indent, close) = match self.language {
                Language::Mir => ("--- |\n", "  ", "...\n"),
                Language::Ir => ("", "", ""),
            };
            text.push_str(open);
            text.extend(
                ir.flat_map(str::lines)
                    .flat_map(|line| [indent, line, "\n"]),
            );
            text.push_str(close);
        }
        text.extend(units.map(|unit| &*unit.text));
        text
    }

    /// The same command on other units.
    pub fn with_units(&self, units: Vec<Unit>) -> Batch {
        Batch {
            args: self.args.clone(),
            language: self.language,
            prelude: self.prelude.clone(),
            units,
            sought: self.sought.clone(),
            most_failures: self.most_failures,
            promise: self.promise,
            lowering: self.lowering.clone(),
        }
    }

    #[must_use]
    pub fn with_args(&self, args: Args) -> Batch {
        Batch {
            args,
            ..self.clone()
        }
    }

    /// The same command on some of its units.
    #[must_use]
    pub fn subset(&self, indices: impl IntoIterator<Item = usize>) -> Batch {
        let units = indices.into_iter().map(|index| self.units[index].clone());
        self.with_units(units.collect())
    }

    /// One unit as the file that reproduces it.
    pub fn alone(&self, index: usize) -> Batch {
        self.joined(index..=index)
    }

    /// Some units as one file.
    pub fn joined(&self, units: RangeInclusive<usize>) -> Batch {
        let text = self.text_of(self.units[units].iter());
        Batch {
            language: self.language,
            ..self.with_mir(self.args.clone(), text)
        }
    }

    /// A file that stands for this batch under another command.
    pub fn with_mir(&self, args: Args, mir: String) -> Batch {
        Batch {
            promise: self.promise,
            ..Batch::file(args, Language::Mir, mir)
        }
    }

    /// The MIR that a run printed for some units, as the input of `args`.
    pub fn continued(&self, args: Args, outputs: Vec<(usize, String)>) -> Batch {
        let units = outputs.into_iter().map(|(index, text)| Unit {
            text,
            name: self.units[index].name.clone(),
            ir: self.units[index].ir.clone(),
        });
        Batch {
            most_failures: self.most_failures,
            promise: self.promise,
            ..Batch::new(args, self.prelude.clone(), units.collect())
        }
    }

    /// A machine function under another name. One that names itself or a label of its own cannot be
    /// had twice.
    pub fn copy_of(&self, index: usize, name: &str) -> Option<Unit> {
        let original = &self.units[index];
        let is_unique = |word: &&str| original.text.contains(word);
        let mut function = self.module(index).ok()?.functions.pop()?;
        function.name = name.into();
        let ir = mirfuzz_ir::rename(&original.ir, |symbol| {
            (symbol.sigil == '@' && symbol.name == original.name).then(|| name.to_owned())
        });
        let is_free = !["<mcsymbol", "blockaddress("].iter().any(is_unique);
        is_free.then(|| Unit::of(&function, ir))
    }

    /// Whether the only unit is a file, which has its own IR and any number of functions.
    pub fn is_file(&self) -> bool {
        matches!(&self.units[..], [unit] if unit.name.is_empty())
    }

    pub fn has_function(&self) -> bool {
        match self.language {
            Language::Mir => self.text().lines().any(|line| line.starts_with("name")),
            Language::Ir => self
                .text()
                .lines()
                .any(|line| line.trim_start().starts_with("define")),
        }
    }

    /// A unit's machine functions, or why they cannot be read.
    pub fn module(&self, index: usize) -> Result<Module, String> {
        Module::parse(&self.units[index].text).map_err(|error| error.message)
    }
}

/// The name and the text of each machine function that `llc` printed.
pub fn documents(output: &str) -> impl Iterator<Item = (&str, &str)> {
    const START: &str = "---\nname:";
    const END: &str = "\n...\n";
    output.match_indices(START).map(|(start, _)| {
        let rest = &output[start..];
        let document = rest.find(END).map_or(rest, |end| &rest[..end + END.len()]);
        let name = document[START.len()..].lines().next().unwrap_or_default();
        (name.trim().trim_matches(['\'', '"']), document)
    })
}
