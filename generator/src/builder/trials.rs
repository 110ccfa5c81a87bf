//! Functions that show whether LLVM can resume each idiom from MIR.
//!
//! Selection leaves facts in a function that many back ends do not print, such as the registers
//! that hold the addresses of globals. An idiom that needs one fails in every function that has it,
//! so it is tried alone first.

use super::values::DEEPEST_MAKING;
use super::{Builder, Generated};
use crate::vocabulary::{Idiom, Shell};
use crate::{Setup, Vocabulary};

impl Vocabulary {
    /// One function for each shell and each idiom, named after its probe. If one fails, the
    /// vocabulary is to be learned again without that probe. A tuned subtarget needs none.
    pub fn trials(&self) -> Vec<Generated> {
        if self.dialect.is_tuned() {
            return Vec::new();
        }
        let setup = Setup::idle(self.dialect);
        let trial = |shell: &Shell, idiom: Option<&Idiom>| {
            let name = idiom.map_or(&shell.origin, |idiom| &idiom.body.name);
            let mut builder = Builder::new(self, &setup, shell, name);
            if let Some(idiom) = idiom {
                // No other idiom makes its inputs, or one that is bad would fail both.
                let exits = builder.place(idiom, DEEPEST_MAKING);
                builder.join_all(exits);
            }
            builder.leave_with(DEEPEST_MAKING);
            builder.finish()
        };
        let mut trials: Vec<_> = self.shells.iter().map(|shell| trial(shell, None)).collect();
        if let Some(shell) = self.shells.iter().find(|shell| shell.kernel.is_none()) {
            let idioms = self.all_idioms().into_iter();
            trials.extend(idioms.map(|idiom| trial(shell, Some(idiom))));
        }
        trials
    }
}
