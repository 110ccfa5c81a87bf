//! The same input gives the same output, alone or among other functions.
//!
//! Two runs differ when a pass follows the order of addresses, which the kernel randomises. A
//! function's code depends on its neighbours when a pass keeps state from one function to the next.
//! To show that in one file, the function stands in it twice: first, and last as `NAME.again`.

use mirfuzz_finding::script::{Compile, Part, Step, View};
use mirfuzz_finding::{Failure, Oracle};

use crate::Property;
use crate::demonstration::{Demonstration, Evidence};
use crate::runner::{self, documents, survivors};
use crate::sides::{Outputs, Side, Sides};
use crate::{Batch, Context, Error, Judgement, Suspicion, Unit, code, dumps};

pub const TWIN: &str = ".again";
/// Chance decides whether a difference shows, so a file gets several tries.
const REPEATS: usize = 4;

const ORDER: &str = "a function's code depends on the functions before it";

pub(super) struct Determinism;

impl Property for Determinism {
    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        let sides = sides(cx, batch);
        if !batch.is_file() {
            return sides.judge();
        }
        // Each function of a module is a try.
        for _ in 0..if batch.is_module() { 1 } else { REPEATS } {
            let judgements = sides.judge()?;
            if judgements != [Judgement::Passed] {
                return Ok(judgements);
            }
        }
        Ok(vec![compare_twins(cx, batch)?])
    }

    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        if let Some(name) = twinned(&file.text()).filter(|_| suspicion.title == ORDER) {
            let (dumps, twin) = (dumps::of(cx, file)?, format!("{name}{TWIN}"));
            return Ok(suspicion.at(dumps::divergence((&dumps, &name), (&dumps, &twin))));
        }
        let sides = sides(Context { memo: None, ..cx }, file);
        let divergence = (0..REPEATS).find_map(|_| sides.divergence().transpose());
        Ok(suspicion.at(divergence.transpose()?))
    }

    /// The unit alone if that is enough, and otherwise around the units that ran before it in either
    /// order.
    fn witness(&self, cx: Context<'_>, batch: &Batch, index: usize) -> Result<Batch, Error> {
        let alone = batch.alone(index);
        if batch.is_file() || self.judge(cx, &alone)?[0] != Judgement::Passed {
            return Ok(alone);
        }
        let unit = &batch.units[index];
        let name = format!("{}{TWIN}", unit.name);
        let twin = Unit {
            ir: unit
                .ir
                .replacen(&format!("@{}(", unit.name), &format!("@{name}("), 1),
            text: unit.text.replacen(&unit.name, &name, 1),
            name,
        };
        let forwards = batch.units[..index].to_vec();
        let backwards = batch.units[index + 1..].iter().rev().cloned().collect();
        for between in [forwards, backwards] {
            let mut file = batch.with_units(between);
            let runs = runner::outputs(cx, &file)?;
            file = file.subset(survivors(runs).1.into_iter().map(|(index, _)| index));
            file.units.insert(0, unit.clone());
            file.units.push(twin.clone());
            let file = file.joined(0..=file.units.len() - 1);
            if self.judge(cx, &file)?[0].is_bad() {
                return Ok(file);
            }
        }
        Ok(alone)
    }

    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        let compile = || Compile::new(file.args.words());
        if failure.comparison.is_none() {
            return Ok(vec![Demonstration::of_report(cx, compile(), failure)]);
        }
        let mut steps = vec![compile().writing("first")];
        match twinned(&file.text()).filter(|_| failure.signature.title == ORDER) {
            Some(name) => {
                let extract = |name: String, to: &str| Step::Extract {
                    part: Part::Function {
                        name,
                        of: "first".to_owned(),
                    },
                    to: to.to_owned(),
                };
                let twin = format!("{name}{TWIN}");
                steps.extend([extract(name, "early"), extract(twin, "late")]);
                steps.push(Step::compare(View::Code, "early", "late"));
            }
            None => {
                let again = [
                    compile().writing("again"),
                    Step::compare(View::Text, "first", "again"),
                ];
                steps.extend(std::iter::repeat_n(again, REPEATS).flatten());
            }
        }
        Ok(vec![Demonstration::new(steps, Evidence::Difference)])
    }

    fn prepare(&self, cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        if batch.is_file() {
            Ok(batch)
        } else {
            super::print_mir(cx, batch)
        }
    }
}

/// Without what is named by the function's place in the file: symbols, and NVPTX's frame.
fn unnumbered(code: &str) -> String {
    let code = code::without_symbol_numbers(code);
    let lines = code.lines().filter(|line| !line.contains("MOV_DEPOT_ADDR"));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn sides<'a>(cx: Context<'a>, batch: &Batch) -> Sides<'a> {
    // Forks would all have the same addresses.
    let cx = cx.plainly();
    Sides {
        oracle: Oracle::Determinism,
        left: Side::new("one run", cx, batch.clone()),
        right: Side {
            backwards: true,
            alone: Some("only at times"),
            ..Side::new("another run", Context { memo: None, ..cx }, batch.clone())
        },
        outputs: Some(Outputs {
            view: |output| unnumbered(&code::without_addresses(output)),
            title: "two runs give different output",
        }),
    }
}

/// The name of a function whose twin has the same code in `mir`.
pub fn twinned(mir: &str) -> Option<String> {
    let module = mirfuzz_mir::Module::parse(mir).ok()?;
    module.functions.iter().find_map(|twin| {
        let original = module.function(twin.name.strip_suffix(TWIN)?)?;
        let renamed = mirfuzz_mir::Function {
            name: original.name.clone(),
            ..twin.clone()
        };
        let ir = module.ir.as_deref().unwrap_or_default();
        let definition = |name: &str| {
            let line = ir.lines().find(|line| line.contains(&format!("@{name}(")));
            line.map(|line| line.replace(name, ""))
        };
        let is_same = renamed == *original && definition(&original.name) == definition(&twin.name);
        is_same.then(|| original.name.to_string())
    })
}

fn compare_twins(cx: Context<'_>, file: &Batch) -> Result<Judgement, Error> {
    let text = file.text();
    let Some(name) = text.contains(TWIN).then(|| twinned(&text)).flatten() else {
        return Ok(Judgement::Passed);
    };
    let output = &match runner::output(cx, file)? {
        Ok(output) => output,
        Err(halt) => return Ok(halt.as_prerequisite()),
    };
    let twin = format!("{name}{TWIN}");
    let code_of = |name: &str| {
        let document = documents(output).find(|(other, _)| *other == name);
        unnumbered(&code::of_mir(document.map_or("", |(_, document)| document)))
    };
    let (first, last) = (code_of(&name), code_of(&twin));
    if first == last {
        return Ok(Judgement::Passed);
    }
    let comparison = code::comparison(("first in the file", &first), ("last in the file", &last));
    Ok(Suspicion::of_difference(Oracle::Determinism, ORDER, comparison).into())
}
