//! From bytes to a batch: the generator's functions under a command for the LLVM under test.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Probes, Setup, Stop};
use mirfuzz_llvm::Args;
use mirfuzz_mir::Module;

use crate::misprints::readable;
use crate::oracle::definition;
use crate::slice::{Places, STARTS};
use crate::{Batch, Error, Harness, Unit};

impl Harness {
    /// One function for each string of bytes, under a command that runs the whole pipeline from
    /// where the functions enter it.
    pub fn generate(&self, setup: &Setup, functions: &[impl AsRef<[u8]>]) -> Result<Batch, Error> {
        self.generate_for(Oracle::Verifier, setup, functions)
    }

    /// As [`Harness::generate`], but in the setup's slice of the pipeline and prepared for `oracle`.
    /// A function that does not get to the start of the slice is left out.
    pub fn cases(
        &self,
        oracle: Oracle,
        setup: &Setup,
        functions: &[impl AsRef<[u8]>],
    ) -> Result<Batch, Error> {
        if let Some(cases) = definition(oracle)?.cases {
            return cases(
                self,
                setup,
                &Vec::from_iter(functions.iter().map(AsRef::as_ref)),
            );
        }
        let batch = self.generate_for(oracle, setup, functions)?;
        // Two LLVMs have no pipeline and no dialect of lowered MIR in common.
        let batch = if oracle == Oracle::Version {
            batch
        } else {
            self.sliced(oracle, setup, batch)?
        };
        let mut batch = self.prepare(oracle, batch)?;
        if !batch.args.prints_mir() {
            batch.args = batch.args.with("-filetype=null");
        }
        Ok(batch)
    }

    fn generate_for(
        &self,
        oracle: Oracle,
        setup: &Setup,
        functions: &[impl AsRef<[u8]>],
    ) -> Result<Batch, Error> {
        let dialect = setup.dialect;
        let vocabulary = self.vocabulary(dialect, oracle == Oracle::Version)?;
        let mut args = Args::new(dialect.flags());
        for &option in &setup.options {
            if self.has_option(option)? {
                args = args.with(option);
            }
        }
        let units = functions.iter().enumerate().map(|(index, bytes)| {
            let generated = vocabulary.generate(setup, &format!("f{index}"), bytes.as_ref());
            Unit::of(&generated.function, generated.ir)
        });
        let args = args.with(format!("-start-after={}", dialect.entry()));
        Ok(Batch::new(
            args,
            Some(Probes::prelude(dialect).into()),
            units.collect(),
        ))
    }

    fn sliced(&self, oracle: Oracle, setup: &Setup, mut batch: Batch) -> Result<Batch, Error> {
        let (slice, cuts) = (setup.slice, definition(oracle)?.cuts);
        if slice.start.is_none() && slice.stop == Stop::End && cuts.is_none() {
            return Ok(batch);
        }
        let pipeline = self.llvm.pipeline(&batch.args)?;
        let places = Places(&pipeline);
        let mut start = pipeline.slice(&batch.args).start;
        let resumable = places.resumable();
        if let Some(&place) = slice.start.and_then(|fraction| fraction.of(&resumable))
            && self.can_start_before(&batch.args, &pipeline.passes[place])?
        {
            let pass = &pipeline.passes[place];
            let lower = batch
                .args
                .with(format!("-stop-before={pass}"))
                .with("-verify-machineinstrs")
                .with("-simplify-mir");
            let lowered = self
                .outputs(&batch.with_args(lower))?
                .into_iter()
                .enumerate();
            let target = self.llvm.describe(&batch.args)?;
            let respell = |text: String| match Module::parse(&text) {
                Ok(module) => readable(module, &target),
                Err(_) => text,
            };
            let lowered = lowered
                .filter_map(|(index, run)| Some((index, respell(run.ok()?))))
                .collect();
            batch = batch.continued(
                batch
                    .args
                    .without(STARTS)
                    .with(format!("-start-before={pass}")),
                lowered,
            );
            start = place;
        }
        let mut stops = match (cuts, slice.stop) {
            (Some(cuts), _) => cuts(&places),
            (None, Stop::End) => Vec::new(),
            (None, Stop::Allocated) => vec![places.allocated()],
            (None, Stop::AfterOnePass) => vec![start + 1],
            (None, Stop::Anywhere) => (start..=places.end()).collect(),
        };
        stops.retain(|&stop| stop > start);
        if let Some(&stop) = slice.cut.of(&stops) {
            batch.args = batch
                .args
                .with(format!("-stop-after={}", pipeline.passes[stop - 1]));
        }
        Ok(batch)
    }
}
