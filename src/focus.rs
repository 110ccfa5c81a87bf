//! The pass and the options that generated cases are for, shared by `fuzz`, `generate` and `nightly`.

use crate::output::say;
use anyhow::{Result, bail, ensure};
use mirfuzz_generator::{Menu, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Args;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Spend the time on this pass, as -run-pass names it
    #[arg(long, value_name = "PASS")]
    pass: Option<String>,

    /// Options of llc for learning, for each run and for each reproducer
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

impl Options {
    /// Those that were `chosen`, or else the one of a triple among the options, which overrides any other.
    pub(crate) fn targets(&self, chosen: &[Target]) -> Result<Vec<Target>> {
        let args = Args::new(&self.llc_args);
        let Some(triple) = args.value("mtriple").filter(|_| chosen.is_empty()) else {
            return Ok(chosen.to_vec());
        };
        let built_in = Target::all()
            .into_iter()
            .find(|target| target.stands_for(triple));
        Ok(vec![built_in.map_or_else(|| triple.parse(), Ok)?])
    }

    /// `takes_ir` says whether cases may be IR, which alone reaches the early passes.
    pub(crate) fn apply(&self, harness: &mut Harness, menu: &Menu, takes_ir: bool) -> Result<()> {
        let (help, llc) = (harness.llvm.help()?, harness.llvm.llc().display());
        let args = harness.llvm.users_options(&self.llc_args)?;
        if let Some(unknown) = args.words().iter().find(|option| !help.has(option)) {
            bail!("{llc} has no option `{unknown}`");
        }
        ensure!(
            args == args.unsliced(),
            "mirfuzz chooses which passes run: to aim at one, use --pass"
        );
        harness.options = args;
        if let Some(pass) = &self.pass {
            let aim = harness.aim_at(pass, menu)?;
            ensure!(
                takes_ir || !aim.needs_ir(),
                "only IR reaches `{pass}`: aim at it with `mirfuzz fuzz`, and with no scenario but `operations`"
            );
            aim.detour()
                .iter()
                .for_each(|detour| say!("note: {detour}"));
        }
        Ok(())
    }
}
