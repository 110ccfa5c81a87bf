//! The code after each pass, from `-print-after-all`.

use std::collections::HashMap;

use mirfuzz_llvm::Pass;

use crate::{Batch, Context, Error, Judgement, Suspicion, code};

/// How many passes in a row one pipeline may have that the other lacks. Further on, a pass of the
/// same name is another run of it.
const LOOKAHEAD: usize = 5;

const ALL: &str = "-print-after-all";
/// For a file of more bytes, the dumps of all passes take seconds, and may be more than is kept of a log.
/// So one pass in a stride is dumped first.
const LONG: usize = 30_000;
const STRIDE: usize = 9;

#[derive(Clone, Debug)]
pub(crate) struct Dump {
    /// As LLVM describes it.
    pub(crate) pass: String,
    pub(crate) function: String,
    /// From the label of the first block on.
    pub(crate) body: String,
}

/// Every dump up to the end of the run, or up to its failure.
pub(crate) fn of(cx: Context<'_>, batch: &Batch) -> Result<Vec<Dump>, Error> {
    after(cx, batch, ALL)
}

/// The same under an option that names the passes.
fn after(cx: Context<'_>, batch: &Batch, option: &str) -> Result<Vec<Dump>, Error> {
    let (args, input) = (batch.args.with(option), batch.text());
    let finished = cx.run(&args, batch.language, &input)?;
    let sections = finished.stderr.split("*** IR Dump After ").skip(1);
    let mut dumps = Vec::from_iter(sections.filter_map(parse));
    // The new pass manager has no colon there, and names a class and a function.
    if finished.stderr.contains(" ***\n# Machine code") {
        let pipeline = cx.llvm.pipeline(&batch.args)?;
        for dump in &mut dumps {
            let class = dump.pass.split(" on ").next().unwrap_or_default();
            dump.pass = pipeline.described(class).to_owned();
        }
    }
    Ok(dumps)
}

/// The pass from which the code of two runs differs for good.
pub(crate) struct Divergence {
    pub(crate) pass: String,
    /// Whether the blocks had their edges in another order or with other weights, before that pass.
    pub(crate) follows_other_edges: bool,
}

impl Suspicion {
    pub(crate) fn at(self, divergence: Option<Divergence>) -> Judgement {
        self.blaming(divergence.as_ref().map(|it| &*it.pass)).into()
    }
}

/// An earlier difference that later passes undo is not to blame. The runs end at the same pass, but the
/// right one may start later.
pub(crate) fn diverging(
    cx: Context<'_>,
    left: &Batch,
    right: &Batch,
) -> Result<Option<Divergence>, Error> {
    let under = |option: &str| -> Result<_, Error> {
        let (left, right) = (after(cx, left, option)?, after(cx, right, option)?);
        let mut functions: Vec<&str> = left.iter().map(|dump| &*dump.function).collect();
        functions.dedup();
        let mut all = functions.into_iter();
        Ok(all.find_map(|name| divergence((&left, name), (&right, name))))
    };
    if right.text().len() < LONG || !right.args.runs_pipeline() {
        return under(ALL);
    }
    let pipeline = cx.llvm.pipeline(&right.args)?;
    let passes = pipeline.passes.get(pipeline.slice(&right.args));
    let passes = passes.unwrap_or_default();
    let option = |passes: &[&Pass]| {
        let names = Vec::from_iter(passes.iter().map(|pass| &*pass.argument));
        format!("-print-after={}", names.join(","))
    };
    let mut watched = Vec::from_iter(passes.iter().rev().step_by(STRIDE));
    let Some(rough) = under(&option(&watched))? else {
        return Ok(None);
    };
    for last in (0..passes.len()).filter(|&at| passes[at].description == rough.pass) {
        watched.extend(&passes[last.saturating_sub(STRIDE)..last]);
    }
    under(&option(&watched))
}

/// As [`diverging`], for one named function on each side.
pub(crate) fn divergence(left: (&[Dump], &str), right: (&[Dump], &str)) -> Option<Divergence> {
    let differ = |(a, b): &(&Dump, &Dump)| code::of_body(&a.body) != code::of_body(&b.body);
    let (mut pairs, mut first) = (backwards(left).zip(backwards(right)).peekable(), None);
    while let Some((_, dump)) = pairs.next_if(differ) {
        first = Some(dump);
    }
    let edges = |dump: &Dump| {
        let lines = dump.body.lines().filter(|line| line.contains("cessors: "));
        code::renumber(&String::from_iter(lines))
    };
    Some(Divergence {
        pass: first?.pass.clone(),
        follows_other_edges: pairs.next().is_none_or(|(a, b)| edges(a) != edges(b)),
    })
}

/// The first pass of `ours` after which the code is not what it is at that point in `theirs`. The
/// pipelines may differ: after a pass that only we have, the code should be as it was.
pub(crate) fn first_to_differ<'a>(ours: &'a [Dump], theirs: &[Dump]) -> Option<&'a str> {
    let mut reached: HashMap<&str, usize> = HashMap::new();
    let differs = |dump: &&'a Dump| {
        let last = reached.get(&*dump.function).copied();
        let mut later = (last.map_or(0, |last| last + 1)..theirs.len())
            .filter(|&i| theirs[i].function == dump.function);
        let same_pass = later
            .by_ref()
            .take(LOOKAHEAD)
            .find(|&index| theirs[index].pass == dump.pass);
        same_pass.or(last).is_some_and(|index| {
            reached.insert(&dump.function, index);
            code::of_body(&theirs[index].body) != code::of_body(&dump.body)
        })
    };
    Some(&ours.iter().find(differs)?.pass)
}

fn backwards<'a>((dumps, function): (&'a [Dump], &'a str)) -> impl Iterator<Item = &'a Dump> {
    dumps
        .iter()
        .rev()
        .filter(move |dump| dump.function == function)
}

fn parse(section: &str) -> Option<Dump> {
    let (banner, rest) = section.split_once(" ***")?;
    // Since LLVM 13 the pass's argument follows in parentheses.
    let pass = banner.rsplit_once(" (").map_or(banner, |(pass, _)| pass);
    let (function, body) = function_in(rest.split_once("# End machine code")?.0)?;
    Some(Dump {
        pass: pass.to_owned(),
        function: function.to_owned(),
        body: body.to_owned(),
    })
}

/// The name of the machine function in one dump, and its text from the label of its first block on.
pub fn function_in(dump: &str) -> Option<(&str, &str)> {
    let (_, rest) = dump.split_once("# Machine code for function ")?;
    let (name, code) = rest.split_once(": ")?;
    let is_label = |line: &str| {
        line.rsplit('\t')
            .next()
            .is_some_and(|text| text.starts_with("bb."))
    };
    let header = code
        .split_inclusive('\n')
        .take_while(|line| !is_label(line));
    Some((name, &code[header.map(str::len).sum()..]))
}
