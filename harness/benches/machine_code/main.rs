//! How many faults `execution` catches in generated machine functions, pass by pass.
//!
//! `cargo bench -p mirfuzz-harness --bench machine_code [-- TARGET...]`. `BATCHES` says how many there are
//! for each target. Each is lowered to each pass that `-O0` does not run, and a fault is planted where that
//! pass has changed a function. A fault in code that no input reaches, or whose effect is masked, counts
//! as missed.

mod planting;

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use arbitrary::Unstructured;
use mirfuzz_cases::Plan;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Args, Boundary, Llvm};
use mirfuzz_oracle::execution::machine;
use mirfuzz_oracle::places::Places;
use mirfuzz_oracle::{self as oracle, Batch, Judgement, runner};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGETS: [&str; 3] = ["x86_64", "aarch64", "riscv64"];
const BATCHES: u64 = 6;
const FUNCTIONS: usize = 24;
const AS_LLC: &str = "--as-llc";

#[derive(Clone, Copy, Default)]
struct Counts {
    planted: usize,
    unjudged: usize,
    caught: usize,
}

fn main() -> Result<()> {
    let words = Vec::from_iter(env::args().skip(1));
    if let [flag, llc, list, words @ ..] = &words[..]
        && flag == AS_LLC
    {
        let target = Llvm::locate(Some(llc.as_ref()))?.describe(&Args::new(words))?;
        return Ok(fs::write(
            list,
            planting::run(llc, words, &target)?.join("\n"),
        )?);
    }
    let harness = Harness::new(Llvm::locate(
        env::var_os("MIRFUZZ_LLC").as_deref().map(Path::new),
    )?);
    let folder = tempfile::tempdir()?;
    let bench = Bench {
        faulty: Llvm::locate(Some(&wrapper(&harness.llvm, folder.path())?))?,
        harness,
        list: &folder.path().join("planted"),
    };
    let mut names = Vec::from_iter(
        words
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with('-')),
    );
    if names.is_empty() {
        names.extend(TARGETS);
    }
    let batches = env::var("BATCHES").map_or(Ok(BATCHES), |text| text.parse())?;
    let (mut counts, mut skipped) = (BTreeMap::<String, Counts>::new(), BTreeMap::new());
    for name in names {
        let target = Target::named(name).ok_or("no such target")?;
        let mut made = 0;
        for batch in bench.batches(target, batches)? {
            made += batch.units.len();
            bench.measure(&batch, &mut counts, &mut skipped)?;
        }
        println!(
            "{name}: {made} of {} functions can be run",
            batches as usize * FUNCTIONS
        );
    }
    println!("| Pass | Planted | Not judged | Caught |\n|---|--:|--:|--:|");
    for (
        pass,
        Counts {
            planted,
            unjudged,
            caught,
        },
    ) in counts
    {
        println!("| {pass} | {planted} | {unjudged} | {caught} |");
    }
    for (reason, count) in skipped {
        println!("{count:6}  {reason}");
    }
    Ok(())
}

/// It plants faults in the run that prints MIR for the oracle to finish.
fn wrapper(llvm: &Llvm, folder: &Path) -> Result<std::path::PathBuf> {
    let quoted = |path: &Path| Args::quote(&path.to_string_lossy());
    let [own, llc, list] = [&env::current_exe()?, llvm.llc(), &folder.join("planted")].map(quoted);
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *-verify-*) ;; *-start-*-stop-after*-x=mir*) exec {own} {AS_LLC} {llc} {list} \"$@\" ;; esac\nexec {llc} \"$@\"\n"
    );
    let path = folder.join("llc");
    fs::write(&path, script)?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    Ok(path)
}

struct Bench<'a> {
    harness: Harness,
    faulty: Llvm,
    /// Where that names the functions in which it has planted a fault.
    list: &'a Path,
}

impl Bench<'_> {
    /// Of selected code, on the subtargets that can be run.
    fn batches(&self, target: Target, count: u64) -> Result<Vec<Batch>> {
        let (cx, menu) = (
            self.harness.context(),
            Menu::new(&[target], &Scenario::all()).ok_or("no scenario")?,
        );
        let mut batches = Vec::new();
        for mut dice in (0..).map(|number| Dice::new(&[number])) {
            let mut setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
            if batches.len() as u64 == count {
                break;
            } else if setup.dialect.generic || !machine::covers(cx, &cx.flags(setup.dialect)?)? {
                continue;
            }
            setup.slice.start = None;
            let functions =
                Vec::from_iter((0..FUNCTIONS).map(|_| dice.bytes(setup.size * STEP_BYTES)));
            let plan = Plan {
                is_perturbed: true,
                ..Plan::new(Oracle::Execution, &setup, &functions)
            };
            batches.push(self.harness.maker().make(&plan)?.swap_remove(0).batch);
        }
        Ok(batches)
    }

    fn measure(
        &self,
        batch: &Batch,
        counts: &mut BTreeMap<String, Counts>,
        skipped: &mut BTreeMap<String, usize>,
    ) -> Result<()> {
        let (cx, whole) = (self.harness.context(), batch.args.to_end());
        let (pipeline, plain) = (
            cx.llvm.pipeline(&whole)?,
            cx.llvm.pipeline(&whole.target().with("-O0"))?,
        );
        let (places, start) = (Places(&pipeline).resumable(), pipeline.slice(&whole).start);
        for &place in places
            .iter()
            .filter(|&place| *place >= start && places.contains(&(place + 1)))
        {
            let pass = &pipeline.passes[place];
            if plain.passes.iter().any(|own| own.argument == pass.argument)
                || !cx.llvm.can_start_before(&whole, pass)?
            {
                continue;
            }
            let up_to = |boundary| runner::outputs(cx, &batch.with_args(whole.stopping(boundary)));
            let (before, after) = (
                up_to(Boundary::Before(pass))?,
                up_to(Boundary::After(pass))?,
            );
            let (_, mut changed) = runner::survivors(before);
            let body = |text: &str| text.split_once("\nbody:").map(|(_, body)| body.to_owned());
            changed.retain(|(index, text)| {
                after[*index]
                    .as_ref()
                    .is_ok_and(|after| body(after) != body(text))
            });
            if changed.is_empty() {
                continue;
            }
            let args = whole
                .without(&["simplify-mir"])
                .starting(Boundary::Before(pass));
            let staged = batch.continued(args.stopping(Boundary::After(pass)), changed);
            fs::write(self.list, "")?;
            let judgements = oracle::judge(cx.on(&self.faulty), Oracle::Execution, &staged)?;
            let list = fs::read_to_string(self.list)?;
            let planted = HashSet::<_>::from_iter(list.lines());
            for (_, judgement) in staged
                .units
                .iter()
                .zip(judgements)
                .filter(|(unit, _)| planted.contains(&*unit.name))
            {
                for name in [&format!("`{}`", pass.argument), "all"] {
                    let own = counts.entry(name.to_owned()).or_default();
                    own.planted += 1;
                    own.caught += usize::from(judgement.is_bad());
                    own.unjudged +=
                        usize::from(!judgement.is_bad() && judgement != Judgement::Passed);
                }
                if let Some(reason) = judgement.excuse() {
                    *skipped.entry(reason).or_default() += 1;
                }
            }
        }
        Ok(())
    }
}
