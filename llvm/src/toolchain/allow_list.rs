//! The options that a file may choose for itself: those that change the code and do nothing else.
//!
//! This is the second wall, behind [`crate::Confinement`], and the only one for a wrapper around `llc`.

use mirfuzz_finding::script;

use super::discover::QUERY_TIME;
use crate::{Args, Error, Language, Llvm, Passes, Pipeline};

const ONE_FUNCTION: &str = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n...\n";

impl Llvm {
    /// Splits `args` into the options that are allowed and the others. One that this `llc` lacks is
    /// allowed, since `llc` itself best says what is wrong with it.
    pub fn allowed(&self, args: &Args) -> Result<(Args, Vec<String>), Error> {
        let help = self.help()?;
        let (mut allowed, mut others) = (Vec::new(), Vec::new());
        for option in args.words() {
            // A `%` is lit's name for a file.
            let mut is_allowed = !option.contains('%')
                && (!help.has(option) || script::is_inert(option, &|name| help.is_switch(name)));
            for pass in script::doubtful_passes(option) {
                is_allowed = is_allowed && !self.is_pass_over_ir(args, pass)?;
            }
            if is_allowed {
                &mut allowed
            } else {
                &mut others
            }
            .push(option.clone());
        }
        Ok((Args::new(allowed), others))
    }

    fn is_pass_over_ir(&self, args: &Args, pass: &str) -> Result<bool, Error> {
        let target = args.target().without(&["mcpu", "mattr", "target-abi"]);
        let question = match args.passes() {
            Passes::NewManager(_) => {
                target.in_new_manager(&format!("function(machine-function({pass}))"))
            }
            _ => target.running(&[pass]).with("-print-after-all"),
        };
        self.cached_answer("over-ir", &question, || {
            let log = self
                .run_forked(&question, Language::Mir, ONE_FUNCTION, QUERY_TIME)?
                .stderr;
            // The banner before machine code starts with `#`.
            let mut banners = log
                .lines()
                .filter(|line| !line.starts_with('#'))
                .filter_map(Pipeline::banner);
            Ok(log.contains("unknown machine pass") || banners.any(|(_, name)| name == pass))
        })
    }
}
