//! The oracles. Each is one file, which opens with the property that it checks, and one row here.

mod debug;
pub mod determinism;
mod emission;
pub mod execution;
mod native;
pub mod pass_manager;
mod roundtrip;
mod split;
pub mod value_flow;
pub mod verifier;
pub mod version;

use mirfuzz_finding::Oracle;

use crate::{Batch, Context, Error, Judgement, Obstacle, Property, places};

/// What `oracle` checks.
pub fn property(oracle: Oracle) -> Result<&'static dyn Property, Error> {
    Ok(match oracle {
        Oracle::Verifier => &verifier::Verifier,
        Oracle::Roundtrip => &roundtrip::Roundtrip,
        Oracle::Split => &split::Split,
        Oracle::Debug => &debug::Debug,
        Oracle::Determinism => &determinism::Determinism,
        Oracle::Version => &version::Version,
        Oracle::Native => &native::Native,
        Oracle::ValueFlow => &value_flow::ValueFlow,
        Oracle::Execution => &execution::Execution,
        Oracle::Emission => &emission::Emission,
        Oracle::PassManager => &pass_manager::PassManager,
        Oracle::Panic => return Err(Obstacle::NotForMir.to(oracle)),
    })
}

/// The oracles that can be asked for.
pub fn oracles() -> impl Iterator<Item = Oracle> {
    Oracle::ALL
        .iter()
        .copied()
        .filter(|&oracle| property(oracle).is_ok())
}

/// The `prepare` of an oracle that compares MIR.
fn print_mir(cx: Context<'_>, mut batch: Batch) -> Result<Batch, Error> {
    batch.args = places::printing_mir(cx, &batch.args)?;
    Ok(batch)
}

/// The `require` of an oracle that reads the target's tables.
fn require_tables(cx: Context<'_>, oracle: Oracle) -> Result<(), Error> {
    use mirfuzz_llvm::Error::{Changed, Interrupted};
    match cx.llvm.describer() {
        Ok(_) => Ok(()),
        Err(error @ (Interrupted | Changed { .. })) => Err(error.into()),
        Err(error) => Err(Obstacle::NoTables(error).to(oracle)),
    }
}

/// The same judgement on every unit.
fn skipped(batch: &Batch, reason: &str) -> Vec<Judgement> {
    vec![Judgement::Skipped(reason.to_owned()); batch.units.len()]
}
