//! The code after each pass, from `-print-after-all`.

use std::collections::HashMap;

use crate::{Batch, Context, Error, code};

/// How many passes in a row one pipeline may have that the other lacks. Further on, a pass of the
/// same name is another run of it.
const LOOKAHEAD: usize = 5;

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
    let (args, input) = (batch.args.with("-print-after-all"), batch.text());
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

/// The pass from which the code of two runs differs for good. An earlier difference that later
/// passes undo is not to blame. The runs end at the same pass, but one may start later.
pub(crate) fn diverging_pass(
    cx: Context<'_>,
    left: &Batch,
    right: &Batch,
) -> Result<Option<String>, Error> {
    let (left, right) = (of(cx, left)?, of(cx, right)?);
    let mut functions: Vec<&str> = left.iter().map(|dump| &*dump.function).collect();
    functions.dedup();
    let mut passes = functions
        .into_iter()
        .filter_map(|name| divergence((&left, name), (&right, name)));
    Ok(passes.next().map(str::to_owned))
}

/// As [`diverging_pass`], for one named function on each side.
pub(crate) fn divergence<'a>(
    left: (&'a [Dump], &'a str),
    right: (&'a [Dump], &'a str),
) -> Option<&'a str> {
    let pairs = backwards(left).zip(backwards(right));
    let differ = |(a, b): &(&Dump, &Dump)| code::of_body(&a.body) != code::of_body(&b.body);
    Some(&pairs.take_while(differ).last()?.1.pass)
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
    let (_, rest) = rest.split_once("# Machine code for function ")?;
    let (function, rest) = rest.split_once(": ")?;
    let (code, _) = rest.split_once("# End machine code")?;
    let is_label = |line: &&str| {
        line.rsplit('\t')
            .next()
            .is_some_and(|text| text.starts_with("bb."))
    };
    let body = code.lines().skip_while(|line| !is_label(line));
    Some(Dump {
        pass: pass.to_owned(),
        function: function.to_owned(),
        body: body.flat_map(|line| [line, "\n"]).collect(),
    })
}
