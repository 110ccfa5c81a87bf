//! The CPUs and features that a build has for one target.
//!
//! Features are not combined at random, since most such sets are no machine that anyone builds.
//! A subtarget is a CPU, or the recipe's own with one more extension. Intrinsics are probed on the
//! widest ones: the richest CPUs, the first with every extension that it can take.

use std::collections::BTreeSet;

use mirfuzz_generator::Dialect;
use mirfuzz_llvm::{Args, Sieve};
use mirfuzz_oracle::Context;

use crate::Error;

/// How often each of the widest subtargets is drawn. A later one repeats much of the first.
const WEIGHTS: [u32; 3] = [6, 1, 1];
/// For the first in one of its modes, and for the recipe's own where that has other features.
const WEIGHT_OF_A_MODE: u32 = 3;
/// A further CPU is among the widest only if it has this many features that those lack.
const WORTH_ITS_COST: usize = 8;

type Features = BTreeSet<usize>;

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// Each as options with spaces between.
    pub(super) subtargets: Vec<String>,
    /// The same, with their weights.
    pub(super) widest: Vec<(String, u32)>,
}

#[derive(Clone, Debug, Default)]
struct Machine {
    cpu: String,
    features: Vec<String>,
}

impl Machine {
    fn with(&self, feature: &str) -> Machine {
        let mut machine = self.clone();
        machine.features.push(format!("+{feature}"));
        machine
    }

    fn flags(&self) -> String {
        let cpu = (!self.cpu.is_empty()).then(|| format!("-mcpu={}", self.cpu));
        let features =
            (!self.features.is_empty()).then(|| format!("-mattr={}", self.features.join(",")));
        Vec::from_iter(cpu.into_iter().chain(features)).join(" ")
    }

    fn sample(&self) -> String {
        let cpu = if self.cpu.is_empty() {
            String::new()
        } else {
            format!(r#""target-cpu"="{}""#, self.cpu)
        };
        format!(
            r#"define i32 @f(ptr %a) {cpu} "target-features"="{}" {{ %x = load i32, ptr %a %r = add i32 %x, 5 ret i32 %r }}"#,
            self.features.join(",")
        )
    }
}

/// The machines on which LLVM compiles, with all their features.
fn working(
    sieve: &Sieve<'_>,
    machines: impl Iterator<Item = Machine>,
) -> Result<Vec<(Machine, Features)>, Error> {
    let machines = Vec::from_iter(machines);
    let answers = sieve.features(&Vec::from_iter(machines.iter().map(Machine::sample)))?;
    let pairs = machines.into_iter().zip(answers);
    Ok(pairs
        .filter_map(|(machine, all)| Some((machine, all?.into_iter().collect())))
        .collect())
}

/// Those that the triple lacks, if it has one. With a CPU of such a profile LLVM compiles for a mixture of
/// both, which nobody builds.
fn foreign_profiles(sieve: &Sieve<'_>, profiles: &[&str]) -> Result<Features, Error> {
    let each = working(
        sieve,
        profiles.iter().map(|name| Machine::default().with(name)),
    )?;
    let each = Vec::from_iter(each.into_iter().map(|(_, features)| features));
    let own = each
        .iter()
        .find(|own| each.iter().all(|other| own.is_subset(other)));
    let added = own
        .into_iter()
        .flat_map(|own| each.iter().flat_map(|other| other - own));
    Ok(added.collect())
}

/// Whether a feature adds instructions, by its description. Others tune, or change the ABI.
fn is_extension((name, description): &(String, String)) -> bool {
    let text = description.to_lowercase();
    let is_quoted_name = text.starts_with('\'');
    let adds = ["enable", "support"]
        .iter()
        .any(|verb| text.starts_with(verb))
        && ["instruction", "extension"]
            .iter()
            .any(|noun| text.contains(noun));
    name != "all" && (is_quoted_name || adds)
}

impl Survey {
    pub(super) fn of(cx: Context<'_>, plainest: Dialect) -> Result<Survey, Error> {
        let target = plainest.target;
        let sieve = cx
            .llvm
            .sieve(&Args::new([format!("-mtriple={}", target.triple())]), &[])?;
        if let Some(cpu) = cx.options.value("mcpu") {
            sieve.slots(&["llvm.abs"])?;
            let widest = vec![(format!("-mcpu={cpu}"), 1)];
            return Ok(Survey {
                widest,
                ..Survey::default()
            });
        }
        let processors = cx.llvm.processors(target.triple())?;
        let names = processors
            .cpus
            .into_iter()
            .filter(|cpu| target.has_cpu(cpu));
        let mut cpus = working(
            &sieve,
            names.map(|cpu| Machine {
                cpu,
                ..Machine::default()
            }),
        )?;
        let foreign = foreign_profiles(&sieve, target.profiles())?;
        cpus.retain(|(_, features)| features.is_disjoint(&foreign));
        let extensions = processors
            .features
            .iter()
            .filter(|one| target.has_free_features() && is_extension(one));
        let extensions = Vec::from_iter(extensions.map(|(name, _)| name.as_str()));

        let args = Args::new(plainest.flags());
        let own = Machine {
            cpu: args.value("mcpu").unwrap_or_default().to_owned(),
            features: args.values("mattr").map(str::to_owned).collect(),
        };
        let mut seen: BTreeSet<Features> = working(&sieve, [own.clone()].into_iter())?
            .into_iter()
            .map(|it| it.1)
            .collect();
        let mut extended = working(&sieve, extensions.iter().map(|name| own.with(name)))?;
        // One that is at odds with the recipe's features gets a machine of its own.
        let is_placed = |name: &str| {
            extended
                .iter()
                .any(|(one, _)| one.features.last() == Some(&format!("+{name}")))
        };
        let odd = Vec::from_iter(
            extensions
                .iter()
                .filter(|name| !is_placed(name))
                .map(|name| Machine::default().with(name)),
        );
        extended.extend(working(&sieve, odd.into_iter())?);
        let distinct = cpus
            .iter()
            .chain(&extended)
            .filter(|(_, features)| seen.insert(features.clone()));
        let subtargets = distinct.map(|(machine, _)| machine.flags()).collect();

        let combined = Vec::from_iter(
            extensions
                .iter()
                .copied()
                .filter(|name| target.combines(name)),
        );
        let mut richest = richest(&cpus);
        let first = richest.first().unwrap_or(&own).clone();
        richest.splice(..richest.len().min(1), [widen(&sieve, first, &combined)?]);
        let mut widest = Vec::from_iter(richest.iter().map(Machine::flags).zip(WEIGHTS));
        let both = working(&sieve, [own.clone(), richest[0].clone()].into_iter())?;
        let has_its_own = matches!(&both[..], [(_, own), (_, first)] if !own.is_subset(first));
        widest.extend(
            (has_its_own && !own.features.is_empty()).then(|| (own.flags(), WEIGHT_OF_A_MODE)),
        );
        let in_mode = |mode| (format!("{} {mode}", richest[0].flags()), WEIGHT_OF_A_MODE);
        let mut modes = target.modes().to_vec();
        modes.retain(|mode| cx.has_option(mode).unwrap_or(false));
        widest.extend(modes.into_iter().map(in_mode));
        Ok(Survey { subtargets, widest })
    }
}

/// Few CPUs that have most features between them.
fn richest(cpus: &[(Machine, Features)]) -> Vec<Machine> {
    let (mut covered, mut chosen) = (Features::new(), Vec::new());
    while chosen.len() < WEIGHTS.len() {
        let gain = |features: &Features| features.difference(&covered).count();
        let best = cpus.iter().max_by_key(|(_, features)| gain(features));
        let Some((cpu, features)) =
            best.filter(|(_, all)| chosen.is_empty() || gain(all) >= WORTH_ITS_COST)
        else {
            break;
        };
        covered.extend(features);
        chosen.push(cpu.clone());
    }
    chosen
}

/// `machine` with each of `extensions` that it lacks and can have.
fn widen(sieve: &Sieve<'_>, machine: Machine, extensions: &[&str]) -> Result<Machine, Error> {
    let Some((_, mut covered)) = working(sieve, [machine.clone()].into_iter())?.pop() else {
        return Ok(machine);
    };
    let mut additions = working(sieve, extensions.iter().map(|name| machine.with(name)))?;
    // Those that imply most come first, and make the others needless.
    additions.sort_by_key(|(_, features)| std::cmp::Reverse(features.len()));
    additions.retain(|(_, features)| {
        let is_new = !features.is_subset(&covered);
        covered.extend(features);
        is_new
    });
    let mut added = Vec::from_iter(
        additions
            .into_iter()
            .filter_map(|(mut one, _)| one.features.pop()),
    );
    loop {
        let with_first = |count| Machine {
            features: [&machine.features[..], &added[..count]].concat(),
            ..machine.clone()
        };
        let samples = Vec::from_iter((1..=added.len()).map(|count| with_first(count).sample()));
        match sieve.features(&samples)?.iter().position(Option::is_none) {
            Some(conflict) => added.remove(conflict),
            None => return Ok(with_first(added.len())),
        };
    }
}
