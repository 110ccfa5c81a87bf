//! What a campaign has tested, and what it has not.

use mirfuzz_cases::Needs;
use mirfuzz_finding::Oracle;
use mirfuzz_harness::{Activity, Campaign, Goals, Harness, Operations, Tally, Totals};
use mirfuzz_oracle::Selector;
use mirfuzz_service::{Tested, Touched};

use crate::blocks::{self, some_of};

const NAMES_SHOWN: usize = 8;
/// With more targets, the lists are for the run's page.
const MOST_TARGETS_SHOWN: usize = 3;

pub(super) fn of(harness: &Harness, activity: &Activity, goals: Option<&Goals>) -> Tested {
    let mut tested = Tested {
        targets: activity.touched(harness.context()),
        ..Tested::default()
    };
    if let Some(goals) = goals {
        let account = |own| blocks::account(&goals.map, own, &goals.reached);
        tested.patch = goals.patch.as_ref().map(account);
        let pass = harness.aim.as_ref().zip(goals.pass.as_ref());
        (tested.passes).extend(pass.map(|(aim, own)| (aim.pass.clone(), account(own))));
    }
    tested
}

/// The patch comes last, as the verdict that it is.
pub(super) fn as_text(tested: &Tested) -> String {
    let is_broad = tested.passes.is_empty() && tested.patch.is_none();
    let is_shown = is_broad && tested.targets.len() <= MOST_TARGETS_SHOWN;
    let targets = tested.targets.iter().filter(|_| is_shown);
    let passes = tested.passes.iter();
    (targets.map(|(name, touched)| untouched(name, touched)))
        .chain(passes.map(|(name, own)| blocks::of_pass(name, own)))
        .chain(tested.patch.iter().map(blocks::of_patch))
        .collect()
}

fn untouched(target: &str, touched: &Touched) -> String {
    let (opcodes, passes) = (&touched.opcodes, &touched.passes);
    let mut text = format!(
        "{target}: no case had {} of its {} opcodes, which --activity lists\n",
        opcodes.missing(),
        opcodes.all
    );
    if !passes.untouched.is_empty() {
        text += &format!(
            "{target}: {} of {} passes changed none of {} sampled functions: {}\n",
            passes.missing(),
            passes.all,
            touched.sampled,
            some_of(&passes.untouched, NAMES_SHOWN)
        );
    }
    text
}

/// The kinds of test that the campaign has, and did not get to.
pub(super) fn left_out(
    campaign: &Campaign,
    harness: &Harness,
    activity: &Activity,
    totals: &Totals,
) -> Option<String> {
    let is_idle = |tally: Option<&Tally>| tally.is_none_or(|tally| tally.cases == 0);
    let mut targets = Vec::from_iter(
        harness
            .dialects(&campaign.menu)
            .iter()
            .map(|one| one.target),
    );
    targets.dedup();
    targets.retain(|_| campaign.generate);
    let has_cases = |oracle: &&Oracle| {
        !campaign.generate || targets.iter().copied().any(Needs::of(**oracle).covers)
    };
    let oracles = campaign.oracles.iter().filter(has_cases);
    let oracles = oracles.filter(|oracle| is_idle(totals.oracles.get(oracle)));
    let mut kinds = Vec::from_iter(oracles.map(|oracle| format!("the `{oracle}` oracle")));

    let takes_ir = |&oracle: &Oracle| Needs::of(oracle).typed_share > 0;
    if campaign.generate
        && campaign.operations != Operations::Never
        && campaign.oracles.iter().any(takes_ir)
    {
        kinds.extend((!activity.has_had_operations).then(|| "operations in IR".to_owned()));
        let is_chosen = ["global-isel", "fast-isel"].map(|name| harness.options.has(name));
        let is_drawn = |selector: &Selector| {
            let suits = targets.iter().any(|&target| selector.suits(target));
            suits && harness.aim.is_none() && !is_chosen.contains(&true)
        };
        let selectors = Selector::ALL
            .into_iter()
            .filter(is_drawn)
            .map(Selector::name);
        let unused = selectors.filter(|name| !activity.selectors.contains(*name));
        kinds.extend(unused.map(|name| format!("IR under {name}")));
    }
    let idle = targets
        .iter()
        .filter(|one| is_idle(totals.targets.get(one.name())));
    kinds.extend(idle.map(|target| target.name().to_owned()));
    (!kinds.is_empty()).then(|| some_of(&kinds, 2 * NAMES_SHOWN))
}
