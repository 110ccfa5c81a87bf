//! Tells a back end that lacks a type or an operation from one that fails on a use of it.
//!
//! Valid IR may ask for what a back end was never taught, such as `fp128` on a microcontroller. All
//! functions that do are one finding of low rank, whose reproducer is the plainest of them: a
//! [`Witness`]. A failure on what its neighbours compile stays a finding of its own.
//! Where LLVM's message is the same for every operation, the one that fails by itself is named.

use std::collections::{HashMap, HashSet};

use mirfuzz_finding::{Failure, Oracle, Promise, Report};
use mirfuzz_generator::Witness;
use mirfuzz_ir::{Function, Module};
use mirfuzz_llvm::{Args, Language};

use crate::runner::{self, Want};
use crate::{Batch, Context, Error, Halt, Judgement};

/// A larger file is more than one use of something.
const MOST_INSTRUCTIONS: usize = 12;
/// So many instructions of a function are tried by themselves.
const MOST_SINGLES: usize = 400;

/// For each witness, how `llc` ends on it if the back end lacks what it stands for.
pub fn lacking(
    cx: Context<'_>,
    args: &Args,
    witnesses: &[Witness],
) -> Result<Vec<Option<Halt>>, Error> {
    let args = args
        .unsliced()
        .without(&["verify-machineinstrs"])
        .with("-filetype=null");
    // A witness only sorts a failure, which a plain `llc` shows by itself.
    let cx = Context {
        may_fork: true,
        ..cx.hasty()
    };
    let run = |modules: &mut dyn Iterator<Item = &String>| {
        let named = |(index, module): (usize, &String)| {
            let ir = module
                .replace("@f(", &format!("@f{index}("))
                .replace("@g(", &format!("@g{index}("));
            (format!("f{index}"), ir)
        };
        runner::run(
            cx,
            &Batch::of_ir(args.clone(), "", modules.enumerate().map(named)),
            Want::Verdicts,
        )
    };
    let firsts = run(&mut witnesses.iter().map(|witness| &witness.0[0]))?;
    let mut halts = Vec::from_iter(firsts.into_iter().map(|run| {
        run.err()
            .filter(|halt| matches!(halt, Halt::Failed(..) | Halt::Refused(_)))
    }));
    let doubtful = Vec::from_iter((0..halts.len()).filter(|&index| halts[index].is_some()));
    let mut others =
        run(&mut doubtful.iter().flat_map(|&index| &witnesses[index].0[1..]))?.into_iter();
    for index in doubtful {
        if others
            .by_ref()
            .take(witnesses[index].0.len() - 1)
            .filter(Result::is_ok)
            .count()
            > 0
        {
            halts[index] = None;
        }
    }
    let scalable = Witness::of_scalable_vectors();
    for (witness, halt) in witnesses.iter().zip(&mut halts) {
        if halt.is_some()
            && Some(witness) == scalable.as_ref()
            && has_no_scalable_registers(cx, &args)
        {
            *halt = Some(Halt::Refused(
                "the target has no scalable vectors".to_owned(),
            ));
        }
    }
    Ok(halts)
}

/// LLVM has no way to split a scalable vector into scalars, so such a target is not meant to get one.
fn has_no_scalable_registers(cx: Context<'_>, args: &Args) -> bool {
    cx.llvm.describe(args).is_ok_and(|target| {
        let mut classes = target.classes.iter();
        !classes.any(|(_, class)| class.holds_scalable_values())
    })
}

/// With the witness as a file that must compile, so that it is judged as itself.
pub fn as_judgement(halt: Halt) -> Judgement {
    match halt {
        Halt::Failed(failure, file) => {
            let args = file.args.without(&["filetype"]).verifying();
            Judgement::Blocked(failure, Batch::file(args, Language::Ir, file.text()).into())
        }
        halt => halt.as_prerequisite(),
    }
}

/// Puts a witness in the place of each crash that has one. A file that must compile keeps its own
/// failure, and so does a witness, but that then says what it comes of.
pub(crate) fn failures(
    cx: Context<'_>,
    batch: &Batch,
    judgements: &mut [Judgement],
) -> Result<(), Error> {
    if batch.language != Language::Ir
        || batch.promise == Promise::Nothing
        || !batch.args.runs_pipeline()
    {
        return Ok(());
    }
    let crashed = |(index, judgement)| {
        Some((
            index,
            failing_function(batch, index, crash_log(judgement)?)?,
        ))
    };
    let mut suspects = Vec::from_iter(judgements.iter().enumerate().filter_map(crashed));
    let args = &batch.with_triple().args;

    let witnesses = |function: &Function| match batch.promise {
        Promise::Compiles if function.instructions().count() > MOST_INSTRUCTIONS => Vec::new(),
        _ => Witness::all(function),
    };
    let is_runaway = |index: usize| matches!(&judgements[index], Judgement::Failed(failure) | Judgement::Blocked(failure, _) if failure.is_runaway());
    let crashes = Vec::from_iter(suspects.iter().filter(|(index, _)| !is_runaway(*index)));
    let lacks = halts(
        cx,
        args,
        crashes.iter().flat_map(|(_, function)| witnesses(function)),
    )?;
    for (index, function) in crashes {
        match (
            witnesses(function)
                .iter()
                .find_map(|witness| lacks.get(witness)),
            &mut judgements[*index],
        ) {
            (Some(halt), judgement) if batch.promise == Promise::NoCrash => {
                *judgement = as_judgement(halt.clone());
                if let Judgement::Blocked(failure, _) = judgement {
                    failure.log += &format!("{}\n", Failure::IS_LACKING);
                }
            }
            (Some(_), Judgement::Failed(failure)) => {
                failure.log += &format!("{}\n", Failure::IS_LACKING)
            }
            (Some(_), Judgement::Suspect(suspicion)) => {
                suspicion.log += &format!("{}\n", Failure::IS_LACKING)
            }
            _ => {}
        }
    }

    let is_vague = |&index: &usize| matches!(&judgements[index], Judgement::Failed(failure) | Judgement::Blocked(failure, _) if failure.needs_operation());
    suspects.retain(|(index, function)| {
        is_vague(index)
            && (batch.promise == Promise::Compiles
                || !witnesses(function)
                    .iter()
                    .any(|witness| lacks.contains_key(witness)))
    });
    let singles = |function: &Function| {
        Vec::from_iter(
            function
                .instructions()
                .take(MOST_SINGLES)
                .filter_map(Witness::of_instruction),
        )
    };
    let is_single = |function: &Function| function.instructions().count() <= 2;
    let asked = suspects
        .iter()
        .filter(|(_, function)| !is_single(function))
        .flat_map(|(_, function)| singles(function));
    let alone = halts(cx, args, asked.map(|(_, witness)| witness))?;
    for (index, function) in &suspects {
        let (Judgement::Failed(failure) | Judgement::Blocked(failure, _)) = &mut judgements[*index]
        else {
            continue;
        };
        let same = |witness: &Witness| match alone.get(witness) {
            Some(Halt::Failed(own, file)) if own.signature == failure.signature => {
                Some(file.clone())
            }
            _ => None,
        };
        let culprit = singles(function)
            .into_iter()
            .map(|(name, witness)| (name, same(&witness)))
            .find(|(_, file)| file.is_some() || is_single(function));
        let Some((name, file)) = culprit else {
            continue;
        };
        failure.blame_operation(&name);
        if let Some(file) = file.filter(|_| batch.promise == Promise::NoCrash) {
            judgements[*index] = as_judgement(Halt::Failed(failure.clone(), file));
        }
    }
    Ok(())
}

/// Those that `llc` does not compile.
fn halts(
    cx: Context<'_>,
    args: &Args,
    witnesses: impl Iterator<Item = Witness>,
) -> Result<HashMap<Witness, Halt>, Error> {
    let mut seen = HashSet::new();
    let witnesses = Vec::from_iter(witnesses.filter(|witness| seen.insert(witness.clone())));
    let halts = lacking(cx, args, &witnesses)?;
    Ok(witnesses
        .into_iter()
        .zip(halts)
        .filter_map(|(witness, halt)| Some((witness, halt?)))
        .collect())
}

fn crash_log(judgement: &Judgement) -> Option<&str> {
    let (oracle, log) = match judgement {
        Judgement::Failed(failure) | Judgement::Blocked(failure, _) => {
            (failure.signature.oracle, &failure.log)
        }
        Judgement::Suspect(suspicion) => (suspicion.oracle, &suspicion.log),
        _ => return None,
    };
    (oracle == Oracle::Verifier && !log.contains("Bad machine code")).then_some(log)
}

fn failing_function(batch: &Batch, index: usize, log: &str) -> Option<Function> {
    let module = Module::parse(&batch.alone(index).text());
    let definitions = Vec::from_iter(
        module
            .functions()
            .filter(|function| function.is_definition()),
    );
    match definitions[..] {
        [only] => Some(only.clone()),
        _ => module.function(Report::function(log)?).cloned(),
    }
}
