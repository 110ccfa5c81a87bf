//! A module of many functions, in parts. What goes wrong with one function says nothing of the others.
//!
//! For each function that LLVM prints or reads as MIR, it numbers all of the module again. So a part has
//! only what its functions need.

use mirfuzz_llvm::Language;

use crate::Batch;
use crate::batch::documents;

/// With more functions than this, a file is worth taking apart.
const FEW: usize = 8;
/// In a part of so many, that numbering costs about as much as one more start of `llc`.
const INSTRUCTIONS_IN_PART: usize = 3000;

/// The name of a function, and how many instructions it has.
type Sized = (String, usize);

/// Consecutive ones, of about [`INSTRUCTIONS_IN_PART`] together.
fn grouped(functions: Vec<Sized>) -> Vec<Vec<String>> {
    let (mut groups, mut size) = (Vec::<Vec<String>>::new(), usize::MAX);
    for (name, own) in functions {
        match groups.last_mut() {
            Some(group) if size < INSTRUCTIONS_IN_PART => group.push(name),
            _ => {
                groups.push(vec![name]);
                size = 0;
            }
        }
        size += own;
    }
    groups
}

impl Batch {
    /// Whether it is one file with many functions, or with several long ones.
    pub fn is_module(&self) -> bool {
        let start = match self.language {
            Language::Ir => "define ",
            Language::Mir => "name:",
        };
        let lines = self.units.iter().flat_map(|unit| unit.text.lines());
        self.is_file() && {
            let count = lines
                .clone()
                .filter(|line| line.starts_with(start))
                .take(FEW + 1)
                .count();
            count > FEW || count > 1 && lines.count() > INSTRUCTIONS_IN_PART
        }
    }

    /// The file with the code of some of its functions. None if mirfuzz cannot read it.
    pub fn keeping(&self, keeps: impl Fn(&str) -> bool) -> Option<Batch> {
        let kept = |all: Vec<Sized>| {
            let names = all.into_iter().map(|(name, _)| name);
            vec![names.filter(|name| keeps(name)).collect()]
        };
        self.divided(kept)?.pop()
    }

    /// Those that have a body.
    pub fn function_names(&self) -> Vec<String> {
        let text = self.text();
        match self.language {
            Language::Ir => {
                let module = mirfuzz_ir::Module::parse(&text);
                module.definitions().map(|name| name.to_string()).collect()
            }
            Language::Mir => documents(&text).map(|(name, _)| name.to_owned()).collect(),
        }
    }

    /// Files that have all its functions between them. None if it is not so large.
    pub fn parts(&self) -> Option<Vec<Batch>> {
        let is_large = self.is_module() && self.text().lines().count() > 3 * INSTRUCTIONS_IN_PART;
        is_large.then(|| self.divided(grouped))?
    }

    /// A file for each group of names that `divide` gives.
    fn divided(&self, divide: impl FnOnce(Vec<Sized>) -> Vec<Vec<String>>) -> Option<Vec<Batch>> {
        let texts: Vec<String> = match self.language {
            Language::Ir => {
                let module = mirfuzz_ir::Module::parse(&self.text());
                let (index, definitions) = (module.index(), module.definitions());
                let size = |name: &str| {
                    module
                        .function(name)
                        .map_or(0, |it| it.instructions().count())
                };
                let groups = divide(
                    definitions
                        .map(|name| (name.to_string(), size(&name)))
                        .collect(),
                );
                let part = |names: &Vec<String>| index.part(&borrowed(names), "").to_string();
                groups.iter().map(part).collect()
            }
            Language::Mir => {
                let mut module = self.module(0).ok()?;
                let functions = std::mem::take(&mut module.functions);
                let ir = module.ir.take().map(|ir| mirfuzz_ir::Module::parse(&ir));
                let index = ir.as_ref().map(mirfuzz_ir::Module::index);
                let sizes = functions
                    .iter()
                    .map(|it| (it.name.to_string(), it.instruction_count()));
                let part = |names: &Vec<String>| {
                    let (mut part, names) = (module.clone(), borrowed(names));
                    let own = functions.iter().filter(|it| names.contains(&&*it.name));
                    part.functions = own.cloned().collect();
                    part.ir =
                        (index.as_ref()).map(|it| it.part(&names, &part.to_string()).to_string());
                    part.to_string()
                };
                divide(sizes.collect()).iter().map(part).collect()
            }
        };
        let file = |text| Batch {
            language: self.language,
            ..self.with_mir(self.args.clone(), text)
        };
        Some(texts.into_iter().map(file).collect())
    }
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}
