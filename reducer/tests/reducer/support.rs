use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::Module;
use mirfuzz_mir::target::Description;
use mirfuzz_reducer::{AllowedChanges, Candidate, Options, Predicate};

pub(crate) static LLVM: LazyLock<Llvm> = LazyLock::new(|| {
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    Llvm::locate(chosen.as_deref().map(Path::new)).unwrap()
});

struct Holds<F>(F);

impl<F: Fn(&Candidate) -> bool + Sync> Predicate for Holds<F> {
    type Error = Infallible;

    fn first_interesting(
        &self,
        _: &Candidate,
        candidates: &[Candidate],
    ) -> Result<Option<usize>, Infallible> {
        Ok(candidates.iter().position(&self.0))
    }
}

/// Each step of the reduction of `text`, from itself to the result.
pub(crate) fn steps(
    text: &str,
    target: Option<&Description>,
    jobs: usize,
    is_interesting: impl Fn(&Candidate) -> bool + Sync,
) -> Vec<Candidate> {
    let options = Options {
        target,
        allowed: AllowedChanges::Faithful,
        jobs: NonZeroUsize::new(jobs).unwrap(),
    };
    let start = Candidate::new(Module::parse(text).unwrap());
    let mut steps = vec![start.clone()];
    let Ok(least) = mirfuzz_reducer::reduce(start, &Holds(is_interesting), options, |progress| {
        steps.extend(progress.improved.then(|| progress.best.clone()));
        Ok(())
    });
    assert_eq!(steps.last().unwrap().text(), least.text());
    steps
}

/// Why LLVM rejects `text`, if it does.
pub(crate) fn complaint(args: &Args, text: &str) -> Option<String> {
    let args = args.target().with("-run-pass=none");
    let args = args.with("-verify-machineinstrs");
    let time = Duration::from_secs(60);
    let finished = LLVM.run_forked(&args, Language::Mir, text, time).unwrap();
    (!finished.succeeded()).then_some(finished.stderr)
}
