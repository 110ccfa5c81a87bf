//! The LLVM under test, with all that is needed to make its cases and to judge them.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use mirfuzz_cases::{Aim, Maker, Studies, Suite};
use mirfuzz_generator::{Dialect, Menu, Target};
use mirfuzz_llvm::{Args, Llvm};
use mirfuzz_oracle::{Context, Contrast};

use crate::Error;

/// How long a link may take, during which there is no `llc` that runs.
pub(crate) const RELINK_TIME: Duration = Duration::from_secs(600);

/// It owns what a [`Context`] and a [`Maker`] borrow.
#[derive(Debug)]
pub struct Harness {
    pub llvm: Llvm,
    pub against: Option<Llvm>,
    pub contrast: Contrast,
    pub options: Args,
    pub aim: Option<Aim>,
    pub time_limit: Duration,
    pub studies: Studies,
}

impl Harness {
    /// For an optimized build. A slower one gets more.
    pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

    pub fn new(llvm: Llvm) -> Harness {
        Harness {
            time_limit: Self::DEFAULT_TIME_LIMIT * llvm.slowdown(),
            llvm,
            against: None,
            contrast: Contrast::default(),
            options: Args::default(),
            aim: None,
            studies: Studies::default(),
        }
    }

    pub fn compare_with(&mut self, llc: Option<&Path>) -> Result<(), mirfuzz_llvm::Error> {
        let other = llc.map(|llc| Llvm::locate(Some(llc))).transpose()?;
        self.against = other.map(|other| other.leaning_on(&self.llvm));
        Ok(())
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            llvm: &self.llvm,
            against: self.against.as_ref(),
            options: &self.options,
            contrast: self.contrast,
            time_limit: self.time_limit,
            may_fork: true,
            unchecked: None,
            selections: None,
            memo: None,
        }
    }

    pub fn maker(&self) -> Maker<'_> {
        Maker {
            cx: self.context(),
            studies: &self.studies,
            corpus: None,
            aim: self.aim.as_ref(),
        }
    }

    /// The same for the builds that are at its paths now, once they run.
    pub(crate) fn renewed(&self, longest_wait: Duration) -> Result<Harness, Error> {
        let relocate = |llvm: &Llvm| llvm.relocate(longest_wait);
        let llvm = relocate(&self.llvm)?;
        let other = self.against.as_ref().map(relocate).transpose()?;
        Ok(Harness {
            against: other.map(|other| other.leaning_on(&llvm)),
            llvm,
            options: self.options.clone(),
            aim: self.aim.clone(),
            studies: Studies::of(self.studies.suite().clone()),
            ..*self
        })
    }

    /// Has generated cases be for the pass that LLVM calls `name`.
    pub fn aim_at(&mut self, name: &str, menu: &Menu) -> Result<&Aim, Error> {
        Ok(self.aim.insert(Aim::at(self.maker(), name, menu)?))
    }

    /// Has generation learn from a [`Suite`]. Returns how many tests it has, and how many are left out.
    pub fn learn_from(
        &mut self,
        folder: &Path,
        targets: &[Target],
    ) -> Result<(usize, usize), Error> {
        let pass = self.aim.as_ref().map(|aim| &*aim.pass);
        let (suite, taken, left_out) = Suite::read(folder, targets, pass, self.llvm.help()?)?;
        self.studies = Studies::of(Arc::new(suite));
        Ok((taken, left_out))
    }

    /// The dialects of `menu` that cases are generated in.
    pub fn dialects(&self, menu: &Menu) -> Vec<Dialect> {
        let mut dialects = menu.dialects();
        dialects.retain(|dialect| {
            self.aim
                .as_ref()
                .is_none_or(|aim| aim.dialects.contains(dialect))
        });
        dialects
    }
}
