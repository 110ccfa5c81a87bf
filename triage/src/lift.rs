//! Looks for IR that has the failure of some MIR, in plain `llc` and with no place to start at.

use std::collections::HashSet;
use std::time::Instant;

use mirfuzz_cases::{Maker, to_ir};
use mirfuzz_finding::{Failure, Reproducer, Signature};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{Batch, Judgement, Obstacle, Unit, check, judge, property};

use crate::Error;
use crate::reduce::ir;

/// Each tries every file once, with new dice.
const ROUNDS: u64 = 24;

/// Another failure that many variants have costs a run for each.
const MOST_FAILURES: usize = 8;

/// IR with the failure `signature`, which `files` have, reduced as far as time and tools allow. The
/// smallest file should come first.
pub fn lift(
    maker: Maker<'_>,
    files: &[Batch],
    signature: &Signature,
    deadline: Option<Instant>,
) -> Result<Option<Reproducer>, Error> {
    let Some((file, failure)) = search(maker, files, signature, deadline)? else {
        return Ok(None);
    };
    ir::reduce_as_ir(maker.cx, &file, &failure, deadline).map(Some)
}

fn search(
    maker: Maker<'_>,
    files: &[Batch],
    signature: &Signature,
    deadline: Option<Instant>,
) -> Result<Option<(Batch, Failure)>, Error> {
    let (cx, oracle, own) = (maker.cx, signature.oracle, property(signature.oracle)?);
    if !own.shows_in_ir() {
        return Err(Obstacle::NotForIr.to(oracle).into());
    }
    let mut tried = HashSet::new();
    for (round, file) in (0..ROUNDS).flat_map(|round| files.iter().map(move |file| (round, file))) {
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            break;
        }
        let guessed = match file.language {
            Language::Ir => Some(file.with_args(file.args.unsliced())),
            Language::Mir if own.runs_code() => Some(file.with_triple()),
            Language::Mir => to_ir::translations(maker, &file.with_triple(), round)?,
        };
        let Some(mut batch) = guessed else { continue };
        let key = |unit: &Unit| unit.ir.replace(&format!("@{}(", unit.name), "") + &unit.text;
        let args = batch.args.clone();
        batch
            .units
            .retain(|unit| tried.insert((args.clone(), key(unit))));
        if batch.units.is_empty() {
            continue;
        }
        let mut batch = own.prepare(cx, batch)?.giving_up_after(MOST_FAILURES);
        batch.sought = Some(signature.clone().into());
        let judgements = judge(cx, oracle, &batch)?;
        for index in (0..judgements.len()).filter(|&index| judgements[index].may_be(signature)) {
            let file = own.witness(cx, &batch, index)?;
            if let Judgement::Failed(failure) = check(cx, oracle, &file)?
                && failure.signature == *signature
                && file.language == Language::Ir
            {
                return Ok(Some((file, *failure)));
            }
        }
    }
    Ok(None)
}
