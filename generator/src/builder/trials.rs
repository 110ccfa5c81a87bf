//! Functions that show whether LLVM can resume each idiom from MIR.
//!
//! Selection leaves facts in a function that many back ends do not print, such as the registers
//! that hold the addresses of globals. An idiom that needs one fails in every function that has it,
//! so it is tried alone first.

use super::values::DEEPEST_MAKING;
use super::{Builder, Generated};
use crate::feature::Feature;
use crate::vocabulary::{Idiom, Shell, attribute_trial};
use crate::{Setup, Vocabulary};

impl Vocabulary {
    /// One function for each shell, named after its probe. Those that fail are to be
    /// [forgotten](Self::forget) before the other [trials](Self::trials).
    pub fn shell_trials(&self) -> Vec<Generated> {
        let shells = self.shells.iter().filter(|_| !self.dialect.is_tuned());
        shells
            .map(|shell| self.trial(&shell.origin, shell, None, None))
            .collect()
    }

    /// One function for each idiom and each attribute that is in doubt.
    pub fn trials(&self) -> Vec<Generated> {
        let Some(shell) = self.shells.iter().find(|shell| shell.kernel.is_none()) else {
            return Vec::new();
        };
        // A funclet cannot be printed, so its cases stop before that.
        let is_in_doubt = |idiom: &&Idiom| {
            idiom.feature != Feature::Funclet
                && (idiom.feature.is_exotic() || !self.dialect.is_tuned())
        };
        let idioms = self.all_idioms().into_iter().filter(is_in_doubt);
        let of_idioms = idioms.map(|idiom| self.trial(&idiom.body.name, shell, Some(idiom), None));
        let call = self.idioms(Feature::Call).first();
        let attributes = self.attributes.iter().enumerate();
        let of_attributes = attributes
            .map(|(index, one)| self.trial(&attribute_trial(index), shell, call, Some(one)));
        of_idioms.chain(of_attributes).collect()
    }

    fn trial(
        &self,
        name: &str,
        shell: &Shell,
        idiom: Option<&Idiom>,
        attribute: Option<&String>,
    ) -> Generated {
        let setup = Setup::idle(self.dialect);
        let mut builder = Builder::new(self, &setup, shell, name);
        builder.attribute = attribute;
        if let Some(idiom) = idiom {
            // No other idiom makes its inputs, or one that is bad would fail both.
            let exits = builder.place(idiom, DEEPEST_MAKING);
            builder.join_all(exits);
        }
        builder.leave_with(DEEPEST_MAKING);
        builder.finish()
    }
}
