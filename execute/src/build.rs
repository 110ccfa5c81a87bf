//! Compiles the functions of a batch, and apart from them what calls them and what they call.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use mirfuzz_ir::Module;
use mirfuzz_ir::eval::ARENA;
use mirfuzz_llvm::process::Finished;
use mirfuzz_llvm::{Args, Language, Llvm};

use crate::caller::{address, at};
use crate::{Error, Platform, Subject};

/// After so many runs of `llc` have failed, the rest of a batch is given up.
const MOST_FAILURES: usize = 24;
const TIME_PER_MEBIBYTE: Duration = Duration::from_secs(20);

/// An LLVM, and how its `llc` is run.
#[derive(Clone, Copy, Debug)]
pub struct Compiler<'a> {
    pub llvm: &'a Llvm,
    /// The CPU time for a small module.
    pub time_limit: Duration,
    pub may_fork: bool,
}

/// Object files, and why some of the parts of a batch are in none.
#[derive(Default)]
pub(crate) struct Built {
    pub(crate) objects: Vec<Vec<u8>>,
    pub(crate) failures: BTreeMap<usize, String>,
}

impl Compiler<'_> {
    pub(crate) fn run(
        self,
        args: &Args,
        language: Language,
        input: &str,
    ) -> Result<Finished, Error> {
        let time = self.time_limit
            + TIME_PER_MEBIBYTE.mul_f64(input.len() as f64 / f64::from(1 << 20))
                * self.llvm.slowdown();
        let run = if self.may_fork {
            Llvm::run_forked
        } else {
            Llvm::run
        };
        Ok(run(self.llvm, args, language, input, time)?)
    }

    /// Compiles as many of `parts` as can be. `text` makes a module of some, and `is_named` says
    /// whether one has the function that a failure names.
    fn build(
        self,
        args: &Args,
        parts: Vec<usize>,
        text: impl Fn(&[usize]) -> String,
        is_named: impl Fn(usize, &str) -> bool,
    ) -> Result<Built, Error> {
        let (mut built, mut groups, mut failures) = (Built::default(), vec![parts], 0);
        while let Some(mut group) = groups.pop() {
            if group.is_empty() || failures >= MOST_FAILURES {
                built.failures.extend(
                    group
                        .into_iter()
                        .map(|part| (part, "llc fails on too many others".to_owned())),
                );
                continue;
            }
            let finished = self.run(args, Language::Ir, &text(&group))?;
            if finished.succeeded() {
                built.objects.push(finished.stdout);
                continue;
            }
            failures += 1;
            let mut words = finished
                .stderr
                .split([' ', '\'', '@', ':', '\n'])
                .filter(|word| word.contains('.'));
            let named = words.find_map(|word| group.iter().position(|&part| is_named(part, word)));
            match named.or((group.len() == 1).then_some(0)) {
                Some(place) => {
                    built
                        .failures
                        .insert(group.remove(place), finished.complaint());
                    // Those before it are known to compile, and the next failure need not cost them again.
                    groups.extend([group.split_off(place), group]);
                }
                None => groups.extend([group.split_off(group.len() / 2), group]),
            }
        }
        Ok(built)
    }

    pub(crate) fn functions(self, args: &Args, subjects: &[&Subject]) -> Result<Built, Error> {
        let text =
            |group: &[usize]| Module::join(group.iter().map(|&index| &subjects[index].module));
        self.build(args, (0..subjects.len()).collect(), text, |index, name| {
            subjects[index].defines(name)
        })
    }

    /// The driver, and what the subjects with these indices need. With it comes the name of each
    /// one's caller.
    pub(crate) fn support(
        self,
        platform: &Platform,
        args: &Args,
        subjects: &[&Subject],
        indices: Vec<usize>,
    ) -> Result<(Built, HashMap<usize, String>), Error> {
        // Subjects of one signature share a caller, which the first of them brings.
        let (mut owners, mut names, mut parts) = (HashMap::new(), HashMap::new(), BTreeMap::new());
        for &index in &indices {
            let caller = subjects[index].caller(platform);
            let owner = *owners.entry(caller.clone()).or_insert(index);
            let own = (owner == index).then(|| {
                format!(
                    "define {} void @caller.{index}{caller}",
                    platform.machine.convention
                )
            });
            parts.insert(index, own.unwrap_or_default() + &subjects[index].support);
            names.insert(index, format!("caller.{owner}"));
        }
        const DRIVER: usize = usize::MAX;
        parts.insert(DRIVER, driver(platform));
        let text = |group: &[usize]| {
            let own = String::from_iter(group.iter().map(|part| &*parts[part]));
            own + &shared(platform) + &subjects[0].flags()
        };
        let is_named = |part: usize, name: &str| {
            part != DRIVER && (name == format!("caller.{part}") || subjects[part].defines(name))
        };
        let mut built = self.build(
            args,
            parts
                .iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|(part, _)| *part)
                .collect(),
            text,
            is_named,
        )?;
        if let Some(complaint) = built.failures.remove(&DRIVER) {
            return crate::unrunnable(format_args!("the driver does not compile: {complaint}"));
        }
        for index in indices {
            let owner = owners[&subjects[index].caller(platform)];
            if let Some(complaint) = built.failures.get(&owner).cloned() {
                built.failures.insert(index, complaint);
            }
        }
        Ok((built, names))
    }
}

impl Subject {
    pub(crate) fn defines(&self, symbol: &str) -> bool {
        self.symbols.iter().flatten().any(|own| &**own == symbol)
    }
}

/// The machine's assembly, and the memory that scripts work on.
pub(crate) fn assembly(platform: &Platform) -> String {
    let arena = format!(
        ".pushsection .arena, \"aw\", %nobits\n.zero {}\n.popsection",
        at::END - ARENA.start
    );
    let arena = if platform.machine.is_board {
        ""
    } else {
        &arena
    };
    module_asm(platform.machine.assembly.lines().chain(arena.lines()))
}

/// Lines of assembly, as a part of a module of IR.
pub(crate) fn module_asm<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines
        .map(|line| {
            format!(
                "module asm \"{}\"\n",
                line.replace('\\', r"\5C").replace('"', r"\22")
            )
        })
        .collect()
}

fn driver(platform: &Platform) -> String {
    assembly(platform)
        + &include_str!("drivers/main.ll")
            .replace("${CC}", platform.machine.convention)
            .replace("${SCRIPT}", &address(at::SCRIPT))
            .replace("${OUTPUT}", &address(at::OUTPUT))
            .replace("${STATE}", &address(at::STATE))
}

/// What each module of support needs.
pub(crate) fn shared(platform: &Platform) -> String {
    let (convention, word) = (
        platform.machine.convention,
        format!("i{}", platform.layout.pointer_width()),
    );
    let copy = include_str!("drivers/copy.ll").replace("${WORD}", &word);
    format!(
        "declare {convention} void @run(ptr, ptr)\ndeclare {convention} void @clobber()\n{copy}"
    )
}
