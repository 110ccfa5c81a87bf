//! Finds the calls of intrinsics that a subtarget selects, and makes probes of them.
//!
//! The table gives an intrinsic's signature, but neither the types nor the immediates that it works
//! for. A few samples are sifted with each constant in turn, and what works for a sample is then
//! tried on the other types of its class.

mod call;
mod instances;

use std::collections::{HashMap, HashSet};

use mirfuzz_generator::{Dialect, ExtraIdioms, Probes, Target};
use mirfuzz_ir::eval::has_meaning;
use mirfuzz_llvm::{Selectable, Sieve, Signature};
use mirfuzz_mir::target::{Description, Intrinsic};
use mirfuzz_oracle::Context;

use crate::Error;
use call::{CONSTANTS, Call};
use instances::{Class, Shape, Ty, Types};

/// A part then takes a few seconds to learn.
const INTRINSICS_IN_A_PART: usize = 80;
const MOST_PROBES: usize = 640;
/// `llc` is started twice for each.
const MOST_CRASHES: usize = 4;

/// Of the intrinsics of all targets that access memory, these do nothing else.
const PLAIN_ACCESSES: &[&str] = &[
    "masked.",
    "vp.load",
    "vp.store",
    "experimental.vp.strided",
    "prefetch",
];
/// These are no operations on values, or the table allows them types that mean nothing.
const STRUCTURAL: &[&str] = &[
    "addressofreturn",
    "callbr",
    "coro.",
    "dbg.",
    "eh.",
    "experimental.convergence",
    "experimental.gc",
    "frameaddress",
    "local",
    "matrix.",
    "objc.",
    "preserve.",
    "ptrauth.",
    "public.",
    "returnaddress",
    "sponentry",
    "threadlocal",
    "type.",
    "ssa.",
    "load.relative",
    "structured.",
    "protected.",
    "stack",
];
/// These only say something of a value or of a place, and need more than a call to be valid.
const MARKERS: &[&str] = &[
    "lifetime.",
    "invariant.",
    "va_",
    "experimental.noalias",
    "pseudoprobe",
    "codeview.",
];
/// The table allows these vectors, but their other type is a scalar whatever they are given.
const SCALAR: &[&str] = &["llvm.convert.from.fp16", "llvm.convert.to.fp16"];

/// One intrinsic on one tuple of types.
struct Instance<'a> {
    name: &'a str,
    kind: (Class, Shape),
    types: Vec<String>,
    is_sample: bool,
    /// Whether the table allows only types of its kind, and the subtarget is sure to have it.
    is_certain: bool,
}

struct Search<'a> {
    sieve: Sieve<'a>,
    probes: &'a mut Probes,
    /// How the names of the target's own intrinsics start.
    own: Option<&'a str>,
    /// As IR spells them.
    legal: Vec<String>,
    selected: Vec<Call>,
    crashing: Vec<Call>,
    guesses: HashSet<String>,
}

fn names(target: Target, tables: &Description) -> Vec<&str> {
    let own = own_prefix(tables);
    let is_probed = |intrinsic: &&Intrinsic| {
        let is_among = |starts: &[&str]| {
            starts
                .iter()
                .any(|start| intrinsic.name["llvm.".len()..].starts_with(start))
        };
        match own.is_some_and(|own| intrinsic.name.starts_with(own)) {
            true => target.probes(&intrinsic.name),
            false => {
                is_among(PLAIN_ACCESSES) || !intrinsic.accesses_memory && !is_among(STRUCTURAL)
            }
        }
    };
    let all = tables.intrinsics.iter().map(|(_, intrinsic)| intrinsic);
    all.filter(is_probed)
        .map(|intrinsic| &*intrinsic.name)
        .collect()
}

/// Those of all targets that are operations on values, or whose meaning the reference knows.
pub(super) fn common_operations(target: Target, tables: &Description) -> Vec<&str> {
    let (own, probed) = (
        own_prefix(tables),
        HashSet::<_>::from_iter(names(target, tables)),
    );
    let is_operation = |name: &&str| {
        let is_marker = MARKERS
            .iter()
            .chain(STRUCTURAL)
            .any(|start| name["llvm.".len()..].starts_with(start));
        !own.is_some_and(|own| name.starts_with(own))
            && !is_marker
            && (probed.contains(name) || has_meaning(name))
    };
    tables
        .intrinsics
        .iter()
        .map(|(_, intrinsic)| &*intrinsic.name)
        .filter(is_operation)
        .collect()
}

pub(super) fn parts(target: Target, tables: &Description) -> usize {
    names(target, tables).len().div_ceil(INTRINSICS_IN_A_PART)
}

pub(crate) fn intrinsic_parts(cx: Context<'_>, dialect: Dialect) -> Result<usize, Error> {
    let tables = cx.llvm.describe(&cx.flags(dialect)?)?;
    Ok(parts(dialect.target, &tables))
}

/// Those of one part that select, and that a program could hold.
pub(crate) fn pure_calls(
    cx: Context<'_>,
    dialect: Dialect,
    part: usize,
) -> Result<Vec<mirfuzz_generator::Call>, Error> {
    let tables = cx.llvm.describe(&cx.flags(dialect)?)?;
    let names = names(dialect.target, &tables);
    let mut own = names
        .iter()
        .skip(part * INTRINSICS_IN_A_PART)
        .take(INTRINSICS_IN_A_PART);
    if !own.any(|name| is_own_and_pure(&tables, name)) {
        return Ok(Vec::new());
    }
    let dialect = dialect.on(dialect.subtarget(), ExtraIdioms::Intrinsics(part));
    let mut probes = Probes::described(dialect, &tables);
    add_for(cx, dialect, part, &mut probes, |ty| !ty.is_scalable())?;
    let mut calls = probes.calls();
    calls.retain(|call| is_own_and_pure(&tables, call.intrinsic()));
    Ok(calls)
}

#[derive(Default)]
pub(super) struct Added {
    /// How many intrinsics select for no type.
    pub(super) unselected: usize,
    /// The functions that are called with types or constants which may not be valid.
    guesses: HashSet<String>,
}

impl Added {
    /// Whether a failure on `ir` may be that of a call which LLVM is free to reject.
    pub(super) fn is_guess(&self, ir: &str) -> bool {
        let mut called = ir.split(['@', '(']);
        called.any(|name| self.guesses.contains(name))
    }
}

/// Adds the probes of one part of the intrinsics.
pub(super) fn add(
    cx: Context<'_>,
    dialect: Dialect,
    part: usize,
    probes: &mut Probes,
) -> Result<Added, Error> {
    add_for(cx, dialect, part, probes, |_| true)
}

/// On those of the legal types that are wanted.
fn add_for(
    cx: Context<'_>,
    dialect: Dialect,
    part: usize,
    probes: &mut Probes,
    is_wanted: fn(&Ty) -> bool,
) -> Result<Added, Error> {
    let args = cx.flags(dialect)?;
    // A constant that was guessed wrongly may select, to code that is not valid.
    let options = [dialect.target.modes(), &["-verify-machineinstrs"]].concat();
    let sieve = cx.llvm.sieve(&args.verifying(), &options)?;
    let tables = cx.llvm.describe(&args)?;
    let names = names(dialect.target, &tables);
    let names = names
        .chunks(INTRINSICS_IN_A_PART)
        .nth(part)
        .unwrap_or_default();
    let types = Types {
        legal: tables
            .legal_types
            .iter()
            .filter_map(|name| Ty::named(name))
            .filter(is_wanted)
            .collect(),
        pointers: probes.pointers(),
    };
    let (own, mut instances) = (own_prefix(&tables), Vec::new());
    let callable = names.iter().zip(sieve.slots(names)?);
    for (&name, slots) in callable.filter(|(name, _)| dialect.may_call(name, &tables)) {
        for (slots, &lead) in slots
            .iter()
            .filter(|slots| !slots.contains('P'))
            .flat_map(|slots| types.legal.iter().map(move |lead| (slots, lead)))
        {
            let is_sample = types.is_sample(lead) || slots.chars().all(|slot| slot == 'p');
            // Where later CPUs drop instructions, a release build may still select them.
            let is_certain = match own.is_some_and(|own| name.starts_with(own)) {
                true => slots.is_empty() && dialect.target.has_free_features(),
                false => matches!(&**slots, "" | "i" | "f" | "p"),
            };
            let instance = |(shape, types)| Instance {
                is_certain,
                name,
                kind: (lead.class(), shape),
                types,
                is_sample,
            };
            let mut shapes = types.instances(slots, lead);
            if own.is_some_and(|own| name.starts_with(own)) {
                shapes.retain(|(_, types)| dialect.target.may_overload(slots, types));
            }
            if SCALAR.contains(&name) {
                shapes.retain(|(_, types)| !types.iter().any(|ty| ty.starts_with('<')));
            }
            instances.extend(shapes.into_iter().map(instance));
        }
    }
    let mut search = Search {
        sieve,
        probes,
        own,
        legal: types.legal.iter().map(Ty::to_string).collect(),
        selected: Vec::new(),
        crashing: Vec::new(),
        guesses: HashSet::new(),
    };
    let selecting = search.run(&instances)?;
    let Search {
        probes,
        selected,
        crashing,
        guesses,
        ..
    } = search;
    let spread = selected
        .iter()
        .step_by(selected.len().div_ceil(MOST_PROBES).max(1));
    for call in spread.chain(crashing.iter().take(MOST_CRASHES)) {
        probes.add(&call.result, &call.parameters, &call.body);
    }
    let unselected = names.len() - selecting;
    Ok(Added {
        unselected,
        guesses,
    })
}

impl Search<'_> {
    /// Returns how many intrinsics select.
    fn run(&mut self, instances: &[Instance<'_>]) -> Result<usize, Error> {
        let (mut samples, mut others): (Vec<_>, Vec<_>) =
            instances.iter().partition(|one| one.is_sample);
        let mut constants = HashMap::new();
        let mut selecting = HashSet::new();
        for constant in CONSTANTS {
            let attempts = Vec::from_iter(samples.iter().map(|&sample| (sample, constant)));
            let mut worth_another = Vec::new();
            for (sample, (selects, has_constants)) in samples.iter().zip(self.attempt(&attempts)?) {
                if selects {
                    constants.insert((sample.name, &sample.kind), constant);
                    selecting.insert(sample.name);
                }
                worth_another.extend(has_constants.then_some(*sample));
            }
            samples = worth_another;
            samples.retain(|sample| !selecting.contains(sample.name));
        }
        others.retain(|one| constants.contains_key(&(one.name, &one.kind)));
        let others = others
            .iter()
            .step_by(others.len().div_ceil(2 * MOST_PROBES).max(1));
        self.attempt(&Vec::from_iter(
            others.map(|&one| (one, constants[&(one.name, &one.kind)])),
        ))?;
        Ok(selecting.len())
    }

    /// For each instance with its constant: whether it selects, and whether it has constants.
    fn attempt(&mut self, attempts: &[(&Instance<'_>, u32)]) -> Result<Vec<(bool, bool)>, Error> {
        let questions = Vec::from_iter(attempts.iter().map(|(one, _)| (one.name, &one.types[..])));
        let signatures = self.sieve.signatures(&questions)?;
        let is_own = |name: &str| self.own.is_some_and(|own| name.starts_with(own));
        let (mut calls, mut drafts) = (Vec::new(), Vec::new());
        for (index, (&(instance, constant), signature)) in
            attempts.iter().zip(signatures).enumerate()
        {
            let call =
                |signature: Signature| Call::new(&signature, is_own(instance.name), constant);
            let Some(call) = signature.and_then(call) else {
                continue;
            };
            let Some(draft) = self
                .probes
                .draft(&call.result, &call.parameters, &call.body)
            else {
                continue;
            };
            calls.push((index, call));
            drafts.push(draft);
        }
        let mut results = vec![(false, false); attempts.len()];
        for ((index, call), answer) in calls.into_iter().zip(self.sieve.selects(&drafts)?) {
            results[index] = (answer == Selectable::Yes, call.has_constants);
            // Where the types or the constants are guesses, so is the validity of the call.
            let instance = attempts[index].0;
            let is_legal =
                |ty: &String| ty == "void" || ty.starts_with("ptr") || self.legal.contains(ty);
            let is_surely_valid = call.parameters.iter().chain([&call.result]).all(is_legal)
                && !call.has_constants
                && !call.may_need_constants
                && instance.is_certain
                && (instance.types.is_empty() || !call.parameters.is_empty());
            if !is_surely_valid && answer == Selectable::Yes {
                self.guesses.insert(call.callee.clone());
            }
            match answer {
                Selectable::Yes => self.selected.push(call),
                Selectable::Crashes if is_surely_valid => self.crashing.push(call),
                _ => {}
            }
        }
        Ok(results)
    }
}

/// How the names of a target's own intrinsics start. LLVM lists them after the others, which end
/// with `llvm.xray`, so a list in the order of the alphabet has none.
fn own_prefix(tables: &Description) -> Option<&str> {
    let (_, last) = tables.intrinsics.iter().last()?;
    let prefix = &last.name[..=last.name.match_indices('.').nth(1)?.0];
    let is_sorted = tables
        .intrinsics
        .iter()
        .map(|(_, one)| &one.name)
        .is_sorted();
    (!is_sorted).then_some(prefix)
}

/// Whether the intrinsic `name` is the target's, and only computes. Many of the common ones are
/// poison for some operands.
fn is_own_and_pure(tables: &Description, name: &str) -> bool {
    own_prefix(tables).is_some_and(|own| name.starts_with(own))
        && tables
            .intrinsic(name)
            .is_some_and(|found| !found.accesses_memory)
}
