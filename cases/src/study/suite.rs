//! The user's tests in IR, as a source of idioms, subtargets, attributes and options.
//!
//! Tests with one subtarget are bound into volumes, each of which is one dialect's supplement. A test
//! is lowered under its own `RUN:` line when its volume is first drawn.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use mirfuzz_finding::script;
use mirfuzz_generator::{Dialect, Dice, ExtraIdioms, Fragments, Target};
use mirfuzz_llvm::{Args, Boundary, DependsOn, Help, Language};
use mirfuzz_mir::{Function, Module};
use mirfuzz_oracle::triple_of;
use mirfuzz_oracle::{
    Batch, Context, misprints,
    runner::{self, documents},
};
use walkdir::WalkDir;

use super::trials::reason;
use super::{Loss, Study, counted, entry};
use crate::Error;
use crate::InputFile;

/// A volume then takes a few seconds to learn.
const MOST_TESTS: usize = 30;
const MOST_BYTES: usize = 200 << 10;
/// Many tests repeat themselves on a dozen subtargets.
const MOST_RUN_LINES: usize = 3;
const MOST_ATTRIBUTES: usize = 24;
/// How often a batch runs under the options of one of its volume's tests.
const OPTIONS: f64 = 0.3;
/// Starts the cached text of a test that does not become MIR.
const UNLOWERED: &str = "# unlowered ";

/// The options that all code of a module must agree on.
const OF_THE_SUBTARGET: &[&str] = &[
    "mcpu",
    "mattr",
    "target-abi",
    "float-abi",
    "relocation-model",
    "code-model",
];
/// Those that say what to print or check, or that the subtarget holds in another form.
const LEFT_OUT: &[&str] = &[
    "mtriple",
    "march",
    "filetype",
    "verify-machineinstrs",
    "asm-verbose",
    "simplify-mir",
    "show-mc-encoding",
];
/// How the names of the options start that choose a selector, or leave passes out.
const OF_SELECTION: &[&str] = &[
    "-O",
    "-fast-isel",
    "-global-isel",
    "-regalloc",
    "-optimize-regalloc",
    "-exception-model",
];
/// Attributes that are a part of the subtarget, or that selection must have seen.
const NOT_BORROWED: &[&str] = &[
    "target-",
    "aarch64_",
    "amdgpu-",
    "interrupt",
    "signal",
    "split-stack",
    "use-soft-float",
    "cmse_",
    "riscv_",
    "wasm-",
    "nvvm.",
];

#[derive(Debug, Default)]
pub struct Suite {
    volumes: Vec<Volume>,
    /// The index of the volume that has room, for each target and subtarget.
    open: HashMap<(Target, String), usize>,
}

#[derive(Debug)]
pub(super) struct Volume {
    target: Target,
    subtarget: String,
    tests: Vec<Test>,
    bytes: usize,
    attributes: BTreeSet<String>,
}

#[derive(Debug)]
struct Test {
    path: PathBuf,
    /// Those that the subtarget does not hold.
    options: Args,
}

/// The lines that are no comments.
fn code(file: &str) -> impl Iterator<Item = &str> {
    file.lines()
        .filter(|line| !line.trim_start().starts_with(';'))
}

/// The attributes in quotes of its functions, each as its key and its value.
fn attributes(file: &str) -> BTreeSet<(&str, Option<&str>)> {
    let lists = code(file).filter_map(|line| match line.strip_prefix("attributes #") {
        Some(group) => Some(group),
        None => Some(line.strip_prefix("define ")?.rsplit_once(')')?.1)
            .filter(|rest| !rest.contains("section ") && !rest.contains("gc ")),
    });
    let quoted = lists
        .flat_map(str::split_whitespace)
        .filter_map(|word| word.strip_prefix('"')?.strip_suffix('"'));
    quoted
        .map(|word| {
            word.split_once("\"=\"")
                .map_or((word, None), |(key, value)| (key, Some(value)))
        })
        .collect()
}

impl Suite {
    /// The `.ll` tests under `folder` that are for `targets`, with how many they are and how many are
    /// left out. If some name `pass`, only those count.
    pub fn read(
        folder: &Path,
        targets: &[Target],
        pass: Option<&str>,
        help: &Help,
    ) -> Result<(Suite, usize, usize), Error> {
        let mut suite = Suite::default();
        let (mut taken, mut left_out) = (0, 0);
        let (mut naming, mut named) = (Suite::default(), 0);
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry
                .map_err(|cause| Error::Read {
                    path: folder.to_owned(),
                    cause,
                })?
                .into_path();
            if path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("ll"))
            {
                let text = InputFile::read(&path)
                    .map(|test| test.text)
                    .unwrap_or_default();
                let names_pass = pass.is_some_and(|pass| text.contains(pass));
                named += usize::from(names_pass && naming.add(path.clone(), &text, targets, help));
                match suite.add(path, &text, targets, help) {
                    true => taken += 1,
                    false => left_out += 1,
                }
            }
        }
        if taken == 0 {
            let targets = match targets {
                [only] => only.to_string(),
                _ => "any of the targets".to_owned(),
            };
            return Err(Error::NothingToLearn {
                path: folder.to_owned(),
                targets,
            });
        }
        if named > 0 {
            (suite, left_out, taken) = (naming, left_out + taken - named, named);
        }

        Ok((suite, taken, left_out))
    }

    /// Returns whether the test at `path`, whose text is `file`, is for one of `targets`.
    fn add(&mut self, path: PathBuf, file: &str, targets: &[Target], help: &Help) -> bool {
        if script::is_meant_to_fail(file) {
            return false;
        }
        let (attributes, mut places) = (attributes(file), Vec::new());
        let is_allowed =
            |option: &&String| script::is_allowed(option, Some(&|name| help.is_switch(name)));
        for words in script::llc_commands(file) {
            let args = Args::new(
                help.args(words)
                    .unsliced()
                    .words()
                    .iter()
                    .filter(is_allowed),
            );
            let Some(triple) = triple_of(&args, file) else {
                continue;
            };
            let Some(target) = Target::nearest(&triple, targets) else {
                continue;
            };
            let Some(place) =
                subtarget(target, &triple, &args, &attributes).map(|flags| (target, flags))
            else {
                continue;
            };
            if places.contains(&place) || places.len() == MOST_RUN_LINES {
                continue;
            }
            let options = args.without(OF_THE_SUBTARGET).without(LEFT_OUT);
            let volume = self.with_room(&place);
            volume.tests.push(Test {
                path: path.clone(),
                options,
            });
            volume.bytes += code(file).map(str::len).sum::<usize>();
            let is_borrowed =
                |(key, _): &&(&str, _)| !NOT_BORROWED.iter().any(|start| key.starts_with(start));
            volume
                .attributes
                .extend(
                    attributes
                        .iter()
                        .filter(is_borrowed)
                        .map(|(key, value)| match value {
                            Some(value) => format!(r#""{key}"="{value}""#),
                            None => format!(r#""{key}""#),
                        }),
                );
            places.push(place);
        }
        !places.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.volumes.is_empty()
    }

    fn with_room(&mut self, place: &(Target, String)) -> &mut Volume {
        let has_room =
            |volume: &Volume| volume.tests.len() < MOST_TESTS && volume.bytes < MOST_BYTES;
        if !self
            .open
            .get(place)
            .is_some_and(|&index| has_room(&self.volumes[index]))
        {
            self.open.insert(place.clone(), self.volumes.len());
            let (target, subtarget) = place.clone();
            self.volumes.push(Volume {
                target,
                subtarget,
                tests: Vec::new(),
                bytes: 0,
                attributes: BTreeSet::new(),
            });
        }
        &mut self.volumes[self.open[place]]
    }

    /// One of the volumes for the target of `own`. A larger one is likelier, though not in proportion.
    pub(super) fn draw(&self, own: Dialect, dice: &mut Dice) -> Option<Dialect> {
        let all = self.volumes.iter().enumerate();
        let volumes = Vec::from_iter(all.filter(|(_, volume)| volume.target == own.target));
        let (index, volume) = dice.weighted(&volumes, |(_, volume)| volume.bytes.isqrt() as u32)?;
        Some(own.on(&volume.subtarget, ExtraIdioms::Tests(*index)))
    }

    pub(super) fn volume(&self, dialect: Dialect) -> Option<&Volume> {
        match dialect.extra_idioms() {
            ExtraIdioms::Tests(index) => self.volumes.get(index),
            _ => None,
        }
    }

    /// At times, the options of one of the tests that `dialect` is learned from.
    pub(crate) fn options(&self, dialect: Dialect, dice: &mut Dice) -> Vec<&str> {
        let volume = self.volume(dialect).filter(|_| dice.chance(OPTIONS));
        let test = volume.and_then(|volume| dice.pick(&volume.tests));
        let words = test
            .iter()
            .flat_map(|test| test.options.words())
            .map(String::as_str);
        words
            .filter(|word| !OF_SELECTION.iter().any(|start| word.starts_with(start)))
            .collect()
    }
}

/// Options under which every function of a test has the instructions that it needs. None if its
/// functions are for several CPUs.
fn subtarget(
    target: Target,
    triple: &str,
    args: &Args,
    attributes: &BTreeSet<(&str, Option<&str>)>,
) -> Option<String> {
    let values = |wanted| {
        attributes
            .iter()
            .filter(move |(key, _)| *key == wanted)
            .filter_map(|(_, value)| *value)
    };
    let is_kept = |word: &&String| {
        let name = word[1..].split('=').next().unwrap_or_default();
        OF_THE_SUBTARGET.contains(&name) || target.modes().iter().any(|mode| word.starts_with(mode))
    };
    let mut flags = Args::new(args.words().iter().filter(is_kept));
    let mut cpus = values("target-cpu").filter(|cpu| !cpu.is_empty());
    if let Some(cpu) = cpus.next() {
        cpus.next().is_none().then_some(())?;
        flags = flags.with(format!("-mcpu={cpu}"));
    }
    let own: BTreeSet<_> = values("target-features")
        .flat_map(|list| list.split(','))
        .filter(|one| one.starts_with('+'))
        .collect();
    let features = Vec::from_iter(args.values("mattr").chain(own)).join(",");
    if !features.is_empty() {
        flags = flags.with(format!("-mattr={features}"));
    }
    if !target.stands_for(triple) {
        flags = flags.with(format!("-mtriple={triple}"));
    }
    let mut words = flags.words().to_vec();
    words.sort();
    words
        .iter()
        .all(|word| script::is_allowed(word, Some(&|_| true)))
        .then(|| words.join(" "))
}

impl Volume {
    pub(super) fn attributes(&self) -> impl Iterator<Item = String> {
        self.attributes.iter().take(MOST_ATTRIBUTES).cloned()
    }

    pub(super) fn fragments(
        &self,
        cx: Context<'_>,
        dialect: Dialect,
        study: &mut Study,
    ) -> Result<Vec<Function>, Error> {
        let tables = cx.llvm.describe(&cx.flags(dialect)?)?;
        let (mut fragments, mut reasons) = (Fragments::default(), Vec::new());
        for test in &self.tests {
            let (name, bytes) = (test.path.display(), std::fs::read(&test.path));
            let file = match bytes {
                Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
                Err(error) => {
                    reasons.push(format!("{name}: {error}"));
                    continue;
                }
            };
            let file = String::from_iter(
                code(file.trim_start_matches('\u{feff}')).flat_map(|line| [line, "\n"]),
            );
            let mir = test.lower(cx, dialect, &file)?;
            reasons.extend(
                mir.strip_prefix(UNLOWERED)
                    .map(|reason| format!("{name}: {reason}")),
            );
            let is_data = |global: &str| !is_thread_local(&file, global);
            let modules = documents(&mir).filter_map(|(_, text)| Module::parse(text).ok());
            let functions = modules.flat_map(|module| module.functions);
            for function in functions.filter_map(|one| misprints::probe_for(cx.llvm.major(), one)) {
                fragments.add(&function, &tables, is_data);
            }
        }
        let total = self.tests.len();
        study
            .losses
            .extend(counted(reasons).map(|(count, example)| Loss::Unlowered {
                count,
                total,
                example,
            }));
        Ok(fragments.into_functions())
    }
}

fn is_thread_local(file: &str, global: &str) -> bool {
    let mut definitions = file
        .lines()
        .filter_map(|line| line.strip_prefix('@')?.strip_prefix(global));
    definitions.any(|rest| rest.starts_with(' ') && rest.contains("thread_local"))
}

impl Test {
    /// Its machine functions, or why it has none.
    fn lower(&self, cx: Context<'_>, dialect: Dialect, file: &str) -> Result<String, Error> {
        let args = self
            .options
            .words()
            .iter()
            .fold(cx.flags(dialect)?, |args, option| args.with(option));
        let args = cx
            .overriding(args)?
            .with("-simplify-mir")
            .stopping(Boundary::After(entry(cx, dialect)?));
        let text = cx.llvm.cached_in(
            DependsOn::Selection,
            "lowered",
            &[&args.to_string(), file],
            || {
                let batch = Batch::file(args.clone(), Language::Ir, file).unpromised();
                Ok::<_, Error>(match runner::output(cx, &batch)? {
                    Ok(mir) => {
                        String::from_iter(documents(&mir).map(|(_, text)| text)).into_bytes()
                    }
                    Err(halt) => format!("{UNLOWERED}{}", reason(halt)).into_bytes(),
                })
            },
        )?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subtarget_has_the_features_of_all_functions() {
        let file = "define void @f() \"target-features\"=\"+sme,-neon\" {\n\
                    attributes #0 = { nounwind \"target-features\"=\"+sve\" \"target-cpu\"=\"a64fx\" }";
        let (target, args) = (
            Target::named("aarch64").unwrap(),
            Args::new(["-mattr=+bf16", "-O3"]),
        );
        let flags = |triple| subtarget(target, triple, &args, &attributes(file)).unwrap();
        assert_eq!(flags("arm64--"), "-mattr=+bf16,+sme,+sve -mcpu=a64fx");
        assert!(flags("aarch64_be").ends_with(" -mtriple=aarch64_be"));
    }
}
