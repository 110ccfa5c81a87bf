//! Turns a setup's variation into one of the dialects that only the LLVM under test can name.

use std::sync::Arc;
use std::time::Duration;

use mirfuzz_generator::{Dialect, Dice, ExtraIdioms, Probes, Setup};
use mirfuzz_oracle::Context;

use super::survey::Survey;
use super::{Loss, Studies, Study, intrinsics};
use crate::Error;

/// How often a variation is one of the user's tests, where there are any.
const TESTS: f64 = 0.6;

/// How often a subtarget for IR is one of the widest.
const WIDEST: f64 = 0.5;

#[derive(Clone, Copy)]
enum Kind {
    Subtarget,
    Intrinsics,
    Vectors,
}

/// Intrinsics hold most of a back end's opcodes.
const KINDS: &[(Kind, u32)] = &[
    (Kind::Subtarget, 3),
    (Kind::Intrinsics, 6),
    (Kind::Vectors, 1),
];

/// The most of the workers' time that goes to learning. The recipes come to an end, and variations do not.
const LEARNING_SHARE: f64 = 0.45;
const VARYING_SHARE: f64 = 0.06;

/// What may be learned for a setup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowance {
    Anything,
    /// Its own dialect, but no variation.
    Recipe,
    Nothing,
}

impl Studies {
    /// What there is time to learn, once all threads together have `worked` for so long.
    pub fn allowance(&self, worked: Duration) -> Allowance {
        match self.spent() {
            (all, _) if all > worked.mul_f64(LEARNING_SHARE) => Allowance::Nothing,
            (_, varying) if varying >= worked.mul_f64(VARYING_SHARE) => Allowance::Recipe,
            _ => Allowance::Anything,
        }
    }

    /// One of the CPUs and sets of features that the build has for the target of `own`. The widest come
    /// most often, since each has the lowerings of many features, but no machine runs their code.
    pub(crate) fn any_subtarget(
        &self,
        cx: Context<'_>,
        own: Dialect,
        must_run: bool,
        dice: &mut Dice,
    ) -> Result<Dialect, Error> {
        let survey = survey(self, cx, own)?;
        let widest = dice
            .weighted(&survey.widest, |widest| widest.1)
            .map(|(flags, _)| flags);
        let chosen = if !must_run && dice.chance(WIDEST) {
            widest
        } else {
            dice.pick(&survey.subtargets)
        };
        Ok(chosen.map_or(own, |flags| own.on(flags, ExtraIdioms::None)))
    }

    /// `setup` with no variation left. What it may not learn, a dialect in memory stands in for. None
    /// if its target has no such dialect.
    pub fn settle(
        &self,
        cx: Context<'_>,
        setup: &Setup,
        allowance: Allowance,
    ) -> Result<Option<Setup>, Error> {
        let (own, at_hand) = (with_users_cpu(cx, setup.dialect), self.at_hand());
        if own.extra_idioms() != ExtraIdioms::None {
            return Ok(Some(setup.clone()));
        }
        // Another release has other CPUs and intrinsics.
        let variation = setup.variation().filter(|_| {
            cx.against
                .is_none_or(|other| other.major() == cx.llvm.major())
        });
        let is_kin = |other: &&Dialect| (other.target, other.generic) == (own.target, own.generic);
        let mut kin = Vec::from_iter(at_hand.iter().filter(is_kin).copied());
        let dialect = match (variation, allowance) {
            (Some(mut dice), Allowance::Anything) => {
                Some(self.varying(|| vary(self, cx, own, &mut dice))?)
            }
            (Some(mut dice), _) if !kin.is_empty() => dice.pick(&kin).copied(),
            (_, Allowance::Nothing) if !at_hand.is_empty() && !kin.contains(&own) => {
                kin.retain(|other| *other == own.plainest());
                kin.pop()
            }
            _ => Some(own),
        };
        Ok(dialect.map(|dialect| setup.on(dialect)))
    }
}

/// What a recipe says of its own subtarget does not hold for the user's.
pub(super) fn with_users_cpu(cx: Context<'_>, dialect: Dialect) -> Dialect {
    match cx.options.value("mcpu") {
        Some(cpu) if dialect.extra_idioms() == ExtraIdioms::None => {
            dialect.on(&format!("-mcpu={cpu}"), ExtraIdioms::None)
        }
        _ => dialect,
    }
}

/// A dialect that cannot be learned is told of once, and then leaves its place to `own`.
fn vary(
    studies: &Studies,
    cx: Context<'_>,
    own: Dialect,
    dice: &mut Dice,
) -> Result<Dialect, Error> {
    let varied = draw(studies, cx, own, dice)?;
    if studies.is_unusable(varied) {
        return Ok(own);
    }
    match studies.vocabulary(cx, varied, false) {
        Err(error) if error.is_about_dialect() && varied != own => {
            studies.give_up(varied);
            studies.tell(varied, lost(Loss::Unusable(error)));
            Ok(own)
        }
        learned => learned.map(|_| varied),
    }
}

fn lost(loss: Loss) -> Study {
    Study {
        losses: vec![loss],
        ..Study::default()
    }
}

fn draw(
    studies: &Studies,
    cx: Context<'_>,
    own: Dialect,
    dice: &mut Dice,
) -> Result<Dialect, Error> {
    if let Some(dialect) = studies
        .suite()
        .draw(own, dice)
        .filter(|_| dice.chance(TESTS))
    {
        return Ok(dialect);
    }
    let survey = survey(studies, cx, own)?;
    let kind = dice.weighted(KINDS, |kind| kind.1).map(|kind| kind.0);
    let Some((widest, _)) = dice.weighted(&survey.widest, |widest| widest.1) else {
        return Ok(own);
    };
    let tables = match cx
        .llvm
        .describe(&cx.flags(own.on(widest, ExtraIdioms::None))?)
    {
        Err(mirfuzz_llvm::Error::Describe { .. }) => return Ok(own),
        tables => tables?,
    };
    let mut part = |count| (count > 0).then(|| dice.below(count));
    let supplement = match kind {
        Some(Kind::Intrinsics) => {
            part(intrinsics::parts(own.target, &tables)).map(ExtraIdioms::Intrinsics)
        }
        Some(Kind::Vectors) => part(Probes::vector_parts(&tables)).map(ExtraIdioms::Vectors),
        _ => None,
    };
    Ok(match (supplement, dice.pick(&survey.subtargets)) {
        (Some(supplement), _) => own.on(widest, supplement),
        (None, Some(subtarget)) => own.on(subtarget, ExtraIdioms::None),
        (None, None) => own,
    })
}

fn survey(studies: &Studies, cx: Context<'_>, own: Dialect) -> Result<Arc<Survey>, Error> {
    studies.survey(own.target, || match Survey::of(cx, own.plainest()) {
        Err(error) if error.is_about_dialect() => {
            studies.tell(own.plainest(), lost(Loss::Unsurveyed(error)));
            Ok(Survey::default())
        }
        survey => survey,
    })
}
