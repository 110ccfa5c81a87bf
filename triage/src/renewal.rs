//! Today's `RUN:` lines for a reproducer that an earlier release stored.

use mirfuzz_finding::Oracle;
use mirfuzz_finding::script::Script;
use mirfuzz_service::StoredReproducer;

use crate::Error;
use crate::on_build::Retester;
use crate::on_build::{OnBuild, are_alike, on_one_build};
use crate::reproducer;
use crate::translation::translated;

/// Whether its `RUN:` lines were never tried. Those that were name the LLVM that they ran on.
pub fn is_outdated(reproducer: &StoredReproducer) -> bool {
    Script::read(&reproducer.text).llvm.is_none()
}

impl Retester<'_> {
    /// The file with lines that have been run on this LLVM, or why it shows no failure here.
    pub fn renewed(&self, stored: &StoredReproducer) -> Result<Result<String, String>, Error> {
        let sought = on_one_build(&stored.failure.signature);
        let file = match self.admit(sought.oracle, &stored.text)? {
            Ok(file) => file,
            Err(reason) => return Ok(Err(reason)),
        };
        let failure = match OnBuild::of(self.cx, &sought, &file)? {
            OnBuild::Fails(failure) | OnBuild::Flaky(failure) => failure,
            OnBuild::Passes => return Ok(Err("it passes on this LLVM".to_owned())),
            OnBuild::NoLongerParses(reason) | OnBuild::Untested(reason) => {
                return Ok(Err(reason));
            }
        };
        if !are_alike(&failure.signature, &sought) {
            return Ok(Err(format!(
                "it fails in another way: {}",
                failure.signature
            )));
        }
        let mut file = translated(self.cx, &file)?.unwrap_or(file);
        // The first release stored such a case as MIR, from which its IR is made again.
        if sought.oracle == Oracle::Execution {
            file = mirfuzz_oracle::prepare(self.cx, sought.oracle, file)?;
        }
        Ok(Ok(reproducer(self.cx, &file, &failure, stored.form)?.text))
    }
}
