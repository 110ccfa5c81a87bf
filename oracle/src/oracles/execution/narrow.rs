//! Finds the first pass that changes what a function does.
//!
//! The optimising pipeline runs up to some place, and that of `-O0` finishes the work from there.
//! With none of the first the code is right, and with all of it wrong, so bisection finds the place
//! between. That pass may only expose a fault of `-O0`'s pipeline, which is then found by leaving its
//! passes out. What cutting does not find is left to LLVM's `-opt-bisect-limit`.

use std::ops::Range;

use mirfuzz_llvm::{Args, Boundary, Language, Pass, Pipeline, Role};
use mirfuzz_mir::{Function, Module};

use crate::places::{Places, narrowed};
use crate::runner::{self, documents};
use crate::{Batch, Context, Error};

/// Passes that the pipeline cannot be cut between are blamed on the one of them that has such a role.
const PRINCIPALS: [Role; 2] = [Role::Allocator, Role::TwoAddress];
/// Passes that cutting does not find, each with an option that has it do the least.
const CURBS: [(&str, &str); 2] = [
    ("arm-low-overhead-loops", "-arm-loloops-disable-tailpred"),
    ("pipeliner", "-enable-pipeliner=false"),
];

/// The pass that removes the markers of lifetimes, by its two names.
const COLOURING: [&str; 2] = ["stack-coloring", "Merge disjoint stack slots"];

/// Whether an object file does what it should. None if that cannot be told.
pub type Test<'a> = &'a dyn Fn(Vec<u8>) -> Result<Option<bool>, Error>;

#[derive(Default)]
pub struct Culprit {
    /// None if the code is wrong as soon as instructions are selected, and with no optional pass.
    pub pass: Option<String>,
    /// The MIR before and after it, where that can be printed.
    pub code: Option<(String, String)>,
    /// Whether the pass is one over IR, which may only give the selector what it gets wrong.
    pub is_over_ir: bool,
}

struct Search<'a> {
    cx: Context<'a>,
    case: &'a Batch,
    function: Option<&'a str>,
    test: Test<'a>,
    pipeline: Pipeline,
    plain: Pipeline,
}

/// `case` is a file of IR whose object fails `test`. Its MIR is that of `function`, or of the first.
pub fn culprit(
    cx: Context<'_>,
    case: &Batch,
    function: Option<&str>,
    test: Test<'_>,
) -> Result<Culprit, Error> {
    let case = &case.with_args(case.args.without(&["filetype"]));
    let (pipeline, plain) = (
        cx.llvm.pipeline(&case.args)?,
        cx.llvm.pipeline(&unoptimised(&case.args))?,
    );
    let search = Search {
        cx,
        case,
        function,
        test,
        pipeline,
        plain,
    };
    if let Some(pass) = search.curbed()? {
        return Ok(Culprit {
            pass: Some(pass),
            ..Culprit::default()
        });
    }
    let Some(&first) = Places(&search.pipeline)
        .resumable()
        .first()
        .filter(|_| !case.args.has("O0"))
    else {
        return Ok(Culprit::default());
    };
    match search.is_right_at(first)? {
        Some(true) => search.by_cutting(first),
        _ => search.by_skipping(),
    }
}

/// Options such as `-frame-pointer` must stay as they were.
pub(super) fn unoptimised(args: &Args) -> Args {
    args.without(&[
        "O1",
        "O2",
        "O3",
        "regalloc",
        "stress-regalloc",
        "global-isel",
    ])
    .with_all(&["-O0", "-global-isel=false"])
}

/// Where `plain`, the pipeline of `-O0`, takes up what `pipeline` has made by `place`.
pub(super) fn resumption(pipeline: &Pipeline, plain: &Pipeline, place: usize) -> usize {
    let passes = &pipeline.passes;
    let is_done = |pass: &Pass| {
        passes[..place]
            .iter()
            .any(|done| done.argument == pass.argument)
    };
    // A pass that runs several times says nothing of how far the work has got.
    let runs_once = |pass: &Pass, all: &[Pass]| {
        all.iter()
            .filter(|other| other.argument == pass.argument)
            .count()
            == 1
    };
    let marks =
        |pass: &Pass| is_done(pass) && runs_once(pass, passes) && runs_once(pass, &plain.passes);
    let mut resume = plain
        .passes
        .iter()
        .rposition(marks)
        .map_or(0, |last| last + 1);
    if place >= Places(pipeline).allocated() {
        resume = resume.max(Places(plain).allocated());
    }
    resume
}

/// The one of these passes that stands for all.
pub(super) fn principal(passes: &[Pass]) -> Option<&Pass> {
    let is_main = |pass: &&Pass| PRINCIPALS.iter().any(|&role| pass.has(role));
    passes.iter().find(is_main).or(passes.last())
}

/// Whether `-O0` cannot finish `mir`, which the command of `batch` has printed.
pub(super) fn has_provisional(batch: &Batch, mir: &str) -> bool {
    Module::parse(mir).is_ok_and(|module| {
        let mut code = module.functions.iter().flat_map(Function::instructions);
        code.any(|one| batch.quirks().is_provisional(one))
    })
}

fn is_selector(name: &str) -> bool {
    name.contains("isel") || name.contains("Instruction Selection")
}

/// Whether the last selector among these passes has markers of lifetimes that nothing removes. Without
/// assertions, LLVM encodes those as garbage.
fn leaves_markers(passes: &[&str]) -> bool {
    let mut since = passes
        .iter()
        .rev()
        .take_while(|name| !COLOURING.contains(name));
    since.any(|name| is_selector(name))
}

impl Search<'_> {
    fn is_right(&self, batch: &Batch) -> Result<Option<bool>, Error> {
        let finished = self.cx.run(
            &batch.args.with("-filetype=obj"),
            batch.language,
            &batch.text(),
        )?;
        if finished.succeeded() {
            (self.test)(finished.stdout)
        } else {
            Ok(None)
        }
    }

    fn printed(&self, place: usize) -> Result<Option<String>, Error> {
        let Some(pass) = self.pipeline.passes.get(place) else {
            return Ok(None);
        };
        let stop = self
            .case
            .args
            .stopping(Boundary::Before(pass))
            .with("-simplify-mir");
        Ok(runner::output(self.cx, &self.case.with_args(stop))?.ok())
    }

    fn blaming(&self, pass: &Pass, Range { start, end }: Range<usize>) -> Result<Culprit, Error> {
        let own = |text: Option<String>| {
            Some(
                documents(&text?)
                    .find(|(name, _)| self.function.is_none_or(|own| own == *name))?
                    .1
                    .to_owned(),
            )
        };
        Ok(Culprit {
            pass: Some(pass.description.clone()),
            code: own(self.printed(start)?).zip(own(self.printed(end)?)),
            is_over_ir: false,
        })
    }

    /// The MIR at a place, under the command that finishes it, and the first pass of that.
    fn unfinished(&self, place: usize) -> Result<Option<(Batch, usize)>, Error> {
        let (plain, resume) = (&self.plain, resumption(&self.pipeline, &self.plain, place));
        let (Some(text), Some(next)) = (self.printed(place)?, plain.passes.get(resume)) else {
            return Ok(None);
        };
        // `-O0` makes no markers of lifetimes, so it has no pass that removes them.
        let is_marker = |line: &&str| line.trim_start().starts_with("LIFETIME_");
        let text = String::from_iter(text.split_inclusive('\n').filter(|line| !is_marker(line)));
        if has_provisional(self.case, &text) {
            return Ok(None);
        }
        Ok(Some((
            self.case.with_mir(
                unoptimised(&self.case.args).starting(Boundary::Before(next)),
                text,
            ),
            resume,
        )))
    }

    fn is_right_at(&self, place: usize) -> Result<Option<bool>, Error> {
        self.unfinished(place)?
            .map_or(Ok(None), |(batch, _)| self.is_right(&batch))
    }

    fn by_cutting(&self, first: usize) -> Result<Culprit, Error> {
        let places = Places(&self.pipeline);
        let suspects = narrowed(first..places.end(), places.resumable(), |place| {
            self.is_right_at(place)
        })?;
        if suspects.end == places.end() {
            // No cut was wrong, so it may be that MIR loses what the fault needs.
            let skipping = self.by_skipping()?;
            if skipping.pass.is_some() {
                return Ok(skipping);
            }
        } else if let Some((rest, resume)) = self.unfinished(suspects.end)? {
            for place in (resume..Places(&self.plain).end()).rev() {
                if let Some(without) = self.left_out(&rest, place)?
                    && self.is_right(&without)? == Some(true)
                {
                    return Ok(Culprit {
                        pass: Some(self.plain.passes[place].description.clone()),
                        ..Culprit::default()
                    });
                }
            }
        }
        let passes = &self.pipeline.passes[suspects.clone()];
        principal(passes).map_or(Ok(Culprit::default()), |pass| self.blaming(pass, suspects))
    }

    /// The first optional pass with which the code is wrong. The selector is one, since it does
    /// less when it is skipped.
    fn by_skipping(&self) -> Result<Culprit, Error> {
        let limited = |limit: usize| {
            self.case
                .with_args(self.case.args.with(format!("-opt-bisect-limit={limit}")))
        };
        let log = self
            .cx
            .run(
                &limited(i32::MAX as usize).args.with("-filetype=null"),
                Language::Ir,
                &self.case.text(),
            )?
            .stderr;
        let runs = log.lines().filter_map(|line| {
            line.strip_prefix("BISECT: running pass (")?
                .split_once(") ")
        });
        let names = Vec::from_iter(runs.map(|(_, rest)| rest.split(" on ").next().unwrap_or(rest)));
        if self.is_right(&limited(0))? != Some(true) {
            return Ok(Culprit::default());
        }
        let has_markers = self.case.text().contains("@llvm.lifetime.");
        let cuts =
            (0..names.len()).filter(|&limit| !(has_markers && leaves_markers(&names[..limit])));
        let limits = narrowed(0..names.len(), cuts.collect(), |limit| {
            Ok(self.is_right(&limited(limit))?.or(Some(true)))
        })?;
        let Some(&name) = names.get(limits.start) else {
            return Ok(Culprit::default());
        };
        let is_it = |pass: &Pass| pass.description == name || pass.argument == name;
        let selected = self.pipeline.find(Role::EndOfSelection).unwrap_or(0);
        match self.pipeline.passes.iter().position(is_it) {
            Some(place) if place <= selected => Ok(Culprit::default()),
            Some(place) => self.blaming(&self.pipeline.passes[place], place..place + 1),
            None if is_selector(name) => Ok(Culprit::default()),
            None => Ok(Culprit {
                pass: Some(name.to_owned()),
                is_over_ir: names[limits.end..].iter().any(|later| is_selector(later)),
                ..Culprit::default()
            }),
        }
    }

    fn curbed(&self) -> Result<Option<String>, Error> {
        for (name, option) in CURBS {
            if let Some(pass) = self.pipeline.passes.iter().find(|pass| pass.is_named(name))
                && self.cx.has_option(option)?
                && self.is_right(&self.case.with_args(self.case.args.with(option)))? == Some(true)
            {
                return Ok(Some(pass.description.clone()));
            }
        }
        Ok(None)
    }

    /// What finishes `rest` without the pass at `place`, if that can be done and changes the code.
    /// Before frames are laid out, the pipeline of `-O0` has only passes that it needs.
    fn left_out(&self, rest: &Batch, place: usize) -> Result<Option<Batch>, Error> {
        if self
            .plain
            .find(Role::CopyLowering)
            .is_none_or(|last| place <= last)
        {
            return Ok(None);
        }
        let pass = &self.plain.passes[place];
        let [before, after] = [Boundary::Before(pass), Boundary::After(pass)]
            .map(|stop| runner::output(self.cx, &rest.with_args(rest.args.stopping(stop))));
        let (before, after) = (before?.ok(), after?.ok());
        Ok(before
            .filter(|before| Some(before) != after.as_ref())
            .map(|text| rest.with_mir(rest.args.starting(Boundary::After(pass)), text)))
    }
}
