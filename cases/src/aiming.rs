//! Finds how a pass can be made to run.
//!
//! A pass may rely on what earlier ones did, and only a build with assertions checks that. So its own
//! place in a pipeline is always preferred, even where that takes an option.

use std::collections::{BTreeSet, HashSet};

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dialect, Dice, Menu, STEP_BYTES, Setup};
use mirfuzz_llvm::{Language, Pass, Role};
use mirfuzz_oracle::{Context, Judgement, judge};

use crate::aim::Route;
use crate::{Aim, Effect, Error, Maker, study};

/// How many of the switches whose names are most like that of a pass are tried.
const SWITCHES_TRIED: usize = 24;
const LEVELS: [&str; 2] = ["-O3", "-O0"];
/// After which passes one that is in no pipeline is tried.
const STAGES: [Role; 3] = [Role::EndOfSelection, Role::Coalescer, Role::CopyLowering];
const SAMPLE: usize = 24;
const SUGGESTIONS: usize = 3;
const LEAST_LIKENESS: f64 = 0.3;

impl Aim {
    /// At the pass that LLVM calls `name`, in its options or in its messages.
    pub fn at(maker: Maker<'_>, name: &str, menu: &Menu) -> Result<Aim, Error> {
        let cx = maker.cx;
        let dialects = menu.dialects();
        if let Some(aim) = in_pipelines(cx, name, &dialects, Route::Usual)? {
            return Ok(aim);
        }
        let mut targets = HashSet::new();
        let samples = Vec::from_iter(
            dialects
                .iter()
                .copied()
                .filter(|dialect| targets.insert(dialect.target)),
        );
        let mut known = BTreeSet::new();
        for &dialect in &dialects {
            let pipeline = cx.llvm.pipeline(&cx.flags(dialect)?)?;
            known.extend(
                pipeline
                    .over_ir
                    .into_iter()
                    .chain(pipeline.passes)
                    .map(|pass| pass.argument),
            );
        }
        if let Some(aim) = in_pipelines(cx, name, &dialects, Route::Early)? {
            return Ok(aim);
        }
        let listed = cx.flags(dialects[0])?.running(&[name]);
        let complaint = cx
            .llvm
            .run(&listed, Language::Mir, "", cx.time_limit)?
            .stderr;
        if complaint.contains("is not registered") {
            let suggestions = most_alike(name, known.iter().map(String::as_str), SUGGESTIONS);
            let suggestions = suggestions.into_iter().map(str::to_owned).collect();
            return Err(Error::UnknownPass {
                name: name.to_owned(),
                suggestions,
            });
        }
        for option in switches(cx, name)? {
            let route = Route::Switched(option);
            if let Some(found) = in_pipelines(cx, name, likely(name, &samples), route.clone())? {
                return Ok(in_pipelines(cx, name, &dialects, route)?.unwrap_or(found));
            }
        }
        alone(maker, name, menu)
    }
}

fn in_pipelines(
    cx: Context<'_>,
    name: &str,
    dialects: &[Dialect],
    route: Route,
) -> Result<Option<Aim>, Error> {
    let mut aim = Aim {
        pass: String::new(),
        route,
        dialects: HashSet::new(),
    };
    for &dialect in dialects {
        let pipeline = match cx.llvm.pipeline(&aim.switched(cx.flags(dialect)?)) {
            Err(mirfuzz_llvm::Error::Flags { .. }) if aim.route != Route::Usual => continue,
            pipeline => pipeline?,
        };
        let entry = study::entry(cx, dialect)?;
        let first = pipeline
            .passes
            .iter()
            .position(|pass| *pass == entry)
            .map_or(usize::MAX, |last| last + 1);
        let early = pipeline.over_ir.iter().chain(&pipeline.passes);
        let mut later = early.skip(if aim.route == Route::Early {
            0
        } else {
            first.saturating_add(pipeline.over_ir.len())
        });
        let is_it =
            |pass: &&Pass| pass.is_named(name) || pass.description.eq_ignore_ascii_case(name);
        if let Some(pass) = later.find(is_it) {
            aim.pass.clone_from(&pass.argument);
            aim.dialects.insert(dialect);
        }
    }
    Ok(Some(aim).filter(|aim| !aim.dialects.is_empty()))
}

/// A target's own pass mostly starts with the name of its back end.
fn likely<'a>(name: &str, samples: &'a [Dialect]) -> &'a [Dialect] {
    let start = name.split('-').next().unwrap_or(name);
    let own = samples
        .iter()
        .position(|dialect| dialect.target.name().starts_with(start));
    own.map_or(samples, |own| &samples[own..=own])
}

/// Options that may turn the pass on.
fn switches(cx: Context<'_>, name: &str) -> Result<Vec<String>, Error> {
    let help = cx.llvm.help()?;
    let is_switch = |name: &str| help.is_switch(name);
    let inert = help
        .flags()
        .filter(|flag| mirfuzz_finding::script::is_inert(flag, &is_switch));
    let turned_on = |flag: &str| match flag
        .split('-')
        .any(|word| ["disable", "no"].contains(&word))
    {
        true => format!("-{flag}=false"),
        false => format!("-{flag}"),
    };
    let alike = most_alike(name, inert, SWITCHES_TRIED)
        .into_iter()
        .map(turned_on);
    Ok(alike.chain(LEVELS.map(str::to_owned)).collect())
}

fn most_alike<'a>(name: &str, others: impl Iterator<Item = &'a str>, count: usize) -> Vec<&'a str> {
    let rated = others.map(|other| (strsim::sorensen_dice(name, other), other));
    let mut rated = Vec::from_iter(rated.filter(|&(likeness, _)| likeness >= LEAST_LIKENESS));
    rated.sort_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(other.1)));
    rated
        .into_iter()
        .take(count)
        .map(|(_, other)| other)
        .collect()
}

/// At the stage where it gets through most of a sample, and then where it changes most.
fn alone(maker: Maker<'_>, name: &str, menu: &Menu) -> Result<Aim, Error> {
    let cx = maker.cx;
    let dialects = Vec::from_iter(
        menu.dialects()
            .into_iter()
            .filter(|dialect| !dialect.generic),
    );
    // A pass of one back end takes every function for its own.
    let own = match likely(name, &dialects) {
        [first, rest @ ..] if rest.iter().all(|other| other.target == first.target) => first.target,
        _ => return Err(Error::HomelessPass(name.to_owned())),
    };
    let dialects = HashSet::from_iter(dialects.into_iter().filter(|dialect| dialect.target == own));
    let mut dice = Dice::new(&[0]);
    let mut setups = std::iter::repeat_with(|| {
        Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), menu)
    });
    let setup = setups
        .find(|setup| dialects.contains(&setup.dialect))
        .expect("the menu has these dialects");
    let functions = Vec::from_iter((0..SAMPLE).map(|_| dice.bytes(setup.size * STEP_BYTES)));

    let mut rated = Vec::new();
    for role in STAGES {
        let aim = Aim {
            pass: name.to_owned(),
            route: Route::Alone(role),
            dialects: dialects.clone(),
        };
        let batch = Maker {
            aim: Some(&aim),
            ..maker
        }
        .batch(Oracle::Verifier, &setup, &functions)?;
        let judgements = judge(cx, Oracle::Verifier, &batch)?;
        let passing = judgements
            .iter()
            .filter(|judgement| **judgement == Judgement::Passed)
            .count();
        let changed = aim
            .effects(cx, &batch)?
            .into_iter()
            .filter(|&effect| effect == Effect::Changed)
            .count();
        rated.push(((passing * 4 >= SAMPLE * 3, changed), aim));
    }
    let best = rated
        .into_iter()
        .rev()
        .max_by_key(|&(rating, _)| rating)
        .filter(|((works, _), _)| *works);
    best.map(|(_, aim)| aim)
        .ok_or_else(|| Error::HomelessPass(name.to_owned()))
}
