//! A pass makes the same code under both pass managers: with `-run-pass` and with `-passes`.
//!
//! Both get the same MIR, so whatever state it lacks, they lack alike. A pass that this build has not
//! ported is skipped.

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::{Args, Language, Passes, is_same_name};

use super::skipped;
use crate::Property;
use crate::demonstration::Demonstration;
use crate::sides::{Outputs, Side, Sides};
use crate::{Batch, Context, Error, Judgement, Obstacle, Suspicion, code};

/// The passes that the new manager spells otherwise.
const RENAMED: &[(&str, &str)] = &[
    ("postrapseudos", "post-ra-pseudos"),
    ("processimpdefs", "process-imp-defs"),
    ("prologepilog", "prolog-epilog"),
    (
        "removeredundantdebugvalues",
        "remove-redundant-debug-values",
    ),
    ("twoaddressinstruction", "two-address-instruction"),
];
/// These take a setting from the back end's pipeline, which the new manager must be told: whether to
/// merge tails, to fold what is sunk, or to emit entry values.
const CONFIGURED: &[&str] = &[
    "branch-folder",
    "block-placement",
    "machine-sink",
    "livedebugvalues",
];
/// The analyses of the module that the new manager does not compute for a pass, by how its name starts.
const ANALYSES: &[(&str, &str)] = &[("", "profile-summary"), ("reg-usage-", "reg-usage")];
const ONE_FUNCTION: &str = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n...\n";

pub(super) struct PassManager;

impl Property for PassManager {
    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        match cx.llvm.help()?.has("passes") {
            true => Ok(()),
            false => Err(Obstacle::NoNewManager.to(Oracle::PassManager)),
        }
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        const UNPORTED: &str = "the command has no -run-pass of passes that both managers have";
        let Some(sides) = sides(cx, batch)? else {
            return Ok(skipped(batch, UNPORTED));
        };
        // The new manager's name for a pass is not the one that other findings have.
        let unblamed = |judgement| match judgement {
            Judgement::Failed(failure) => Suspicion::of_failure(*failure).into(),
            judgement => judgement,
        };
        Ok(sides.judge()?.into_iter().map(unblamed).collect())
    }

    /// The last pass of the shortest start of the list that fails.
    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        let Passes::Listed(passes) = file.args.passes() else {
            return Ok(suspicion.blaming(None).into());
        };
        let mut count = 1;
        while count < passes.len()
            && !self.judge(cx, &file.with_args(file.args.running(&passes[..count])))?[0].is_bad()
        {
            count += 1;
        }
        let (name, pipeline) = (passes[count - 1], cx.llvm.pipeline(&file.args)?);
        let known = pipeline.passes.iter().find(|pass| pass.is_named(name));
        Ok(suspicion
            .blaming(Some(known.map_or(name, |pass| &pass.description)))
            .into())
    }

    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        let show = |sides: Sides<'_>| {
            let mut shown = sides.demonstration(sides.left.compile(), failure);
            // A file is checked again by its first command, which must be the one with `-run-pass`.
            match failure.comparison {
                Some(_) => shown.script.steps.swap(0, 1),
                None => shown.script.steps.insert(0, sides.left.compile().into()),
            }
            shown
        };
        Ok(Vec::from_iter(sides(cx, file)?.map(show)))
    }
}

/// The command that runs `passes` in the new manager, if that has them all.
pub fn ported(cx: Context<'_>, args: &Args, passes: &[&str]) -> Result<Option<Args>, Error> {
    let spell = |&pass: &&'_ str| {
        let renamed = RENAMED.iter().find(|(old, _)| *old == pass);
        renamed.map_or(pass, |&(_, new)| new).to_owned()
    };
    let list = Vec::from_iter(passes.iter().map(spell)).join(",");
    let is_needed = |start: &str| passes.iter().any(|pass| pass.starts_with(start));
    let needed = ANALYSES.iter().filter(|(start, _)| is_needed(start));
    let required = String::from_iter(needed.map(|(_, name)| format!("require<{name}>,")));
    let pipeline = format!("{required}function(machine-function({list}))");
    let trial = args
        .target()
        .without(&["mcpu", "mattr"])
        .in_new_manager(&pipeline);
    let answer = cx.llvm.cached("ported", &[&trial.to_string()], || {
        let complaint = cx.run(&trial, Language::Mir, ONE_FUNCTION)?.stderr;
        let is_unknown = ["unknown", "invalid use"]
            .iter()
            .any(|word| complaint.contains(word));
        Ok::<_, Error>(vec![is_unknown.into()])
    })?;
    let is_comparable =
        |pass: &&str| !CONFIGURED.iter().any(|name| is_same_name(name, pass)) && *pass != "none";
    // Only the new manager verifies the result unasked.
    let command = || args.in_new_manager(&pipeline).with("-disable-verify");
    Ok((answer == [0] && passes.iter().all(is_comparable)).then(command))
}

/// None if the command does not list its passes, or one of them is not ported.
fn sides<'a>(cx: Context<'a>, batch: &Batch) -> Result<Option<Sides<'a>>, Error> {
    let Passes::Listed(passes) = batch.args.passes() else {
        return Ok(None);
    };
    let sides = |new: Args| Sides {
        oracle: Oracle::PassManager,
        left: Side::new("legacy pass manager", cx, batch.clone()),
        right: Side {
            alone: Some("only in the new pass manager"),
            ..Side::new("new pass manager", cx, batch.with_args(new))
        },
        outputs: Some(Outputs {
            view: code::of_mir,
            title: "the two pass managers make different code",
        }),
    };
    Ok(ported(cx, &batch.args, &passes)?.map(sides))
}
