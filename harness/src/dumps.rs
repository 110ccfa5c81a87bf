//! The code after each pass, from `-print-after-all`.

use crate::{Batch, Error, Harness, code};

#[derive(Clone, Debug)]
pub(crate) struct Dump {
    /// As LLVM describes it.
    pub(crate) pass: String,
    pub(crate) function: String,
    /// From the label of the first block on.
    pub(crate) body: String,
}

impl Harness {
    /// Every dump up to the end of the run, or up to its failure.
    pub(crate) fn dumps(&self, batch: &Batch) -> Result<Vec<Dump>, Error> {
        let args = batch.args.with("-print-after-all");
        let input = batch.text();
        let finished = self
            .llvm
            .run(&args, batch.language, &input, self.time_for(&input))?;
        Ok(finished
            .stderr
            .split("*** IR Dump After ")
            .skip(1)
            .filter_map(parse)
            .collect())
    }

    /// The pass to name for a difference in one unit of `batch`. Dumps are slow, so a unit among
    /// others is traced only when it is confirmed.
    pub(crate) fn blamed_pass(
        &self,
        batch: &Batch,
        left: &Batch,
        right: &Batch,
    ) -> Result<String, Error> {
        let is_traced = batch.units.len() == 1 || batch.sought.is_some();
        let pass = is_traced.then(|| self.diverging_pass(left, right));
        Ok(pass
            .transpose()?
            .flatten()
            .unwrap_or_else(|| "llc".to_owned()))
    }

    /// The pass from which the code of two runs differs for good. An earlier difference that later
    /// passes undo is not to blame. The runs end at the same pass, but one may start later.
    pub(crate) fn diverging_pass(
        &self,
        left: &Batch,
        right: &Batch,
    ) -> Result<Option<String>, Error> {
        if let Some(sought) = &left.sought {
            return Ok(Some(sought.pass.clone()));
        }
        let (left, right) = (self.dumps(left)?, self.dumps(right)?);
        let mut functions: Vec<&str> = left.iter().map(|dump| &*dump.function).collect();
        functions.dedup();
        let mut passes = functions
            .into_iter()
            .filter_map(|name| divergence((&left, name), (&right, name)));
        Ok(passes.next().map(str::to_owned))
    }
}

/// As [`Harness::diverging_pass`], for one named function on each side.
pub(crate) fn divergence<'a>(
    left: (&'a [Dump], &'a str),
    right: (&'a [Dump], &'a str),
) -> Option<&'a str> {
    let pairs = backwards(left).zip(backwards(right));
    let differ = |(a, b): &(&Dump, &Dump)| code::of_body(&a.body) != code::of_body(&b.body);
    Some(&pairs.take_while(differ).last()?.1.pass)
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
