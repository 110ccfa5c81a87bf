//! The one way to make a case: source, select, perturb, stage, perturb. Each step takes cases and
//! gives cases.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Setup};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{self as oracle, Batch, Contrast, Judgement, places};

use crate::perturbations::{Moment, perturb};
use crate::{Cases, Error, Maker, Plan, Source, sources, staging};

/// How many of the user's files are looked at for one that this LLVM can load.
const DRAWS: usize = 50;

impl Maker<'_> {
    /// One batch, or for a file of the corpus one for each mutant. Each is prepared for the plan's
    /// oracle. Cases that were lost on the way are missing from it.
    pub fn make(self, plan: &Plan) -> Result<Vec<Cases>, Error> {
        let (plan, mut dice) = (&sources::settled(self, plan)?, plan.dice());
        if plan.source != Source::Corpus {
            return self.steps(plan, 1, &mut dice);
        }
        for _ in 0..DRAWS {
            match self.steps(plan, plan.functions.len(), &mut dice) {
                Ok(all) if all.iter().all(|cases| cases.batch.units.is_empty()) => {}
                // Its back end, or one of its options, is not in this build.
                Err(error) if error.is_about_options() || error.is_about_dialect() => {}
                made => return made,
            }
        }
        Ok(Vec::new())
    }

    /// The generated functions of `setup`, as `oracle` gets them.
    pub fn batch(
        self,
        oracle: Oracle,
        setup: &Setup,
        functions: &[impl AsRef<[u8]>],
    ) -> Result<Batch, Error> {
        Ok(self
            .make(&Plan::new(oracle, setup, functions))?
            .swap_remove(0)
            .batch)
    }

    /// The same before any other step, under a command that runs the whole pipeline from where they enter it.
    pub fn generate(self, setup: &Setup, functions: &[impl AsRef<[u8]>]) -> Result<Batch, Error> {
        let plan = sources::settled(self, &Plan::new(Oracle::Verifier, setup, functions))?;
        Ok(sources::draw(self, &plan, &mut plan.dice())?.batch)
    }

    fn steps(self, plan: &Plan, copies: usize, dice: &mut Dice) -> Result<Vec<Cases>, Error> {
        let drawn = perturb(
            self,
            plan,
            Moment::Drawn,
            sources::draw(self, plan, dice)?,
            dice,
        )?;
        let selected = self.select(plan, drawn)?;
        let rest = |cases| {
            let cases = perturb(self, plan, Moment::Selected, cases, dice)?;
            let cases = staging::stage(self, plan, cases)?;
            self.prepare(plan, perturb(self, plan, Moment::Staged, cases, dice)?)
        };
        std::iter::repeat_n(selected, copies).map(rest).collect()
    }

    /// A user's IR becomes MIR. If LLVM cannot take that up again, its mutants would all fail.
    fn select(self, plan: &Plan, mut cases: Cases) -> Result<Cases, Error> {
        if plan.source != Source::Corpus || cases.batch.language == Language::Mir {
            return Ok(cases);
        }
        let whole = cases
            .batch
            .with_args(cases.batch.args.unsliced().without(&["filetype"]));
        cases.batch = places::selected(self.cx, whole.with_triple())?;
        let verified = cases.batch.with_args(cases.batch.args.verifying());
        let resumes = verified.language == Language::Mir
            && oracle::check(self.cx, Oracle::Verifier, &verified)? == Judgement::Passed;
        Ok(if resumes { cases } else { cases.emptied() })
    }

    fn prepare(self, plan: &Plan, mut cases: Cases) -> Result<Cases, Error> {
        if (plan.source.is_users() || plan.source.is_kept()) && cases.batch.units.is_empty() {
            return Ok(cases);
        }
        let mut batch = oracle::prepare(self.cx, plan.oracle, cases.batch)?;
        let property = oracle::property(plan.oracle)?;
        let is_read = property.reads_final_code()
            || property.runs_code()
            || self.cx.contrast == Contrast::Code;
        // Nobody would read the assembly.
        if !is_read && !batch.is_file() && !batch.args.prints_mir() {
            batch.args = batch.args.with("-filetype=null");
        }
        cases.batch = batch.giving_up_after(plan.most_failures);
        Ok(cases)
    }
}
