//! The same input gives the same output, alone or among other functions.
//!
//! Two runs differ when a pass follows the order of addresses, which the kernel randomises. A
//! function's code depends on its neighbours when a pass keeps state from one function to the next.
//! To show that in one file, the function stands in it twice: first, and last as `NAME.again`.

use mirfuzz_finding::{Oracle, Signature};

use super::{Definition, disagreement, survivors};
use crate::runner::documents;
use crate::{Batch, Error, Harness, Unit, Verdict, code};

pub(super) const DEFINITION: Definition = Definition {
    prepare: |harness, batch| {
        if batch.is_file() {
            Ok(batch)
        } else {
            super::print_mir(harness, batch)
        }
    },
    witness,
    run_lines,
    ..Definition::new(Oracle::Determinism, judge)
};

pub(crate) const TWIN: &str = ".again";
/// Chance decides whether a difference shows, so a file gets several tries.
const REPEATS: usize = 4;

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    let (mut verdicts, first) = survivors(harness.outputs(batch)?);
    let backwards = batch.subset(first.iter().rev().map(|(index, _)| *index));
    for _ in 0..if batch.is_file() { REPEATS } else { 1 } {
        for ((index, first), again) in first.iter().rev().zip(harness.outputs(&backwards)?) {
            let again = again.unwrap_or_else(|_| "llc fails\n".to_owned());
            let (first, again) = (
                code::without_addresses(first),
                code::without_addresses(&again),
            );
            if first != again && verdicts[*index] == Verdict::Passed {
                let pass = unsteady_pass(harness, &batch.alone(*index))?;
                let signature =
                    Signature::new(Oracle::Determinism, &pass, "two runs give different output");
                verdicts[*index] = disagreement(
                    signature,
                    code::comparison(("one run", &first), ("another run", &again)),
                );
            }
        }
    }
    for (index, output) in &first {
        if verdicts[*index] == Verdict::Passed {
            verdicts[*index] = compare_twins(harness, &batch.alone(*index), output)?;
        }
    }
    Ok(verdicts)
}

fn unsteady_pass(harness: &Harness, file: &Batch) -> Result<String, Error> {
    for _ in 0..REPEATS {
        if let Some(pass) = harness.diverging_pass(file, file)? {
            return Ok(pass);
        }
    }
    Ok("llc".to_owned())
}

/// The name of a function whose twin has the same code in `mir`.
pub(crate) fn twinned(mir: &str) -> Option<String> {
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

fn compare_twins(harness: &Harness, file: &Batch, output: &str) -> Result<Verdict, Error> {
    let Some(name) = output
        .contains(TWIN)
        .then(|| twinned(&file.text()))
        .flatten()
    else {
        return Ok(Verdict::Passed);
    };
    let twin = format!("{name}{TWIN}");
    let code_of = |name: &str| {
        let document = documents(output).find(|(other, _)| *other == name);
        code::of_mir(document.map_or("", |(_, document)| document))
    };
    let (first, last) = (code_of(&name), code_of(&twin));
    if first == last {
        return Ok(Verdict::Passed);
    }
    let dumps = harness.dumps(file)?;
    let pass = crate::dumps::divergence((&dumps, &name), (&dumps, &twin));
    let title = "a function's code depends on the functions before it";
    let signature = Signature::new(Oracle::Determinism, pass.unwrap_or("llc"), title);
    Ok(disagreement(
        signature,
        code::comparison(("first in the file", &first), ("last in the file", &last)),
    ))
}

/// The unit alone if that is enough, and otherwise around the units that ran before it in either
/// order.
fn witness(harness: &Harness, batch: &Batch, index: usize) -> Result<Batch, Error> {
    let alone = batch.alone(index);
    if batch.is_file() || judge(harness, &alone)?[0] != Verdict::Passed {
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
        let runs = harness.outputs(&file)?;
        file = file.subset(survivors(runs).1.into_iter().map(|(index, _)| index));
        file.units.insert(0, unit.clone());
        file.units.push(twin.clone());
        let file = Batch::file(batch.args.clone(), batch.language, file.text());
        if judge(harness, &file)?[0].failure().is_some() {
            return Ok(file);
        }
    }
    Ok(alone)
}

fn run_lines(_: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    let args = &batch.args;
    Ok(match twinned(&batch.text()) {
        Some(name) => {
            let dump = |name: &str| {
                let filter = mirfuzz_llvm::Args::new([format!("-filter-print-funcs={name}")]);
                format!("llc {args} -print-after-all {filter} -o /dev/null %s")
            };
            vec![
                format!("llc {args} -o /dev/null %s"),
                format!("{} 2> %t.first", dump(&name)),
                format!("{} 2> %t.last", dump(&format!("{name}{TWIN}"))),
                "diff -I 'code for function' %t.first %t.last".to_owned(),
            ]
        }
        None => {
            let again = [
                format!("llc {args} -o %t.again %s"),
                "diff %t.first %t.again".to_owned(),
            ];
            let repeats = std::iter::repeat_n(again, REPEATS).flatten();
            [format!("llc {args} -o %t.first %s")]
                .into_iter()
                .chain(repeats)
                .collect()
        }
    })
}
