//! Pairs the steps of the two functions within each node: all effects, and what else has kept its label.

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::Operand;
use mirfuzz_mir::target::Traits;

use crate::fault::Checked;
use crate::product::Product;
use crate::side::{Decoded, Role, Side, When};
use crate::trace::Trace;
use crate::{Changes, shapes};

/// What the code that replaces an instruction must still do.
const NATURE: Traits = Traits::MAY_STORE.union(Traits::CALL).union(Traits::RETURN);

/// Each array is by [`When`].
pub(crate) struct Pairing {
    /// By step.
    partners: [Vec<Option<usize>>; 2],
    /// By step, how many steps before it are just as they were. `None` for one of those. What is
    /// replaced where it stands has the same gap as its replacement.
    gaps: [Vec<Option<usize>>; 2],
    /// The steps after the passes that are in each gap.
    by_gap: HashMap<usize, Vec<usize>>,
    /// By node, its effects before the passes.
    pub(crate) effects: Vec<Vec<usize>>,
}

impl Pairing {
    pub(crate) fn new(product: &Product, before: &Trace<'_>, after: &Trace<'_>) -> Pairing {
        let none = || [before, after].map(|trace| vec![None; trace.steps.len()]);
        let mut pairing = Pairing {
            partners: none(),
            gaps: none(),
            by_gap: HashMap::default(),
            effects: Vec::new(),
        };
        let merged = merged_labels(before.side, after.side);
        let mut gap = 0;
        for (index, node) in product.nodes.iter().enumerate() {
            let [mut olds, mut news] = [before, after].map(|trace| trace.steps_of(index));
            if node.route(When::Before).branch.is_some() {
                pairing.link(olds.next_back(), news.next_back());
            }
            let effects = |trace: &Trace<'_>, steps: std::ops::Range<usize>| {
                Vec::from_iter(steps.filter(|&step| trace.instruction(step).role == Role::Effect))
            };
            let (old_effects, new_effects) =
                (effects(before, olds.clone()), effects(after, news.clone()));
            // Merged tails have the labels of either.
            if before.side.changes() == Changes::Layout {
                let pairs = old_effects.iter().zip(&new_effects);
                let alike = pairs.take_while(|&(&old, &new)| are_same(before, old, after, new));
                alike.for_each(|(&old, &new)| pairing.link(Some(old), Some(new)));
            }
            let (olds, news) = (by_label(before, olds), by_label(after, news));
            for (label, old) in olds
                .into_iter()
                .filter(|(label, _)| !merged.contains(label))
            {
                pairing.link(old, news.get(&label).copied().flatten());
            }
            for &old in &old_effects {
                if pairing.partners[0][old].is_none() {
                    let mut free = new_effects
                        .iter()
                        .copied()
                        .filter(|&new| pairing.original(new).is_none());
                    let same = free.clone().find(|&new| are_same(before, old, after, new));
                    let rewritten = || free.find(|&new| may_become(before, old, after, new));
                    pairing.link(Some(old), same.or_else(rewritten));
                }
            }
            if before.side.changes().is_in_place() {
                gap = pairing.number_gaps(index, before, after, gap);
            }
            pairing.effects.push(old_effects);
        }
        pairing
    }

    fn link(&mut self, old: Option<usize>, new: Option<usize>) {
        if let Some((old, new)) = old.zip(new)
            && self.partner(old).is_none()
            && self.original(new).is_none()
        {
            self.partners[0][old] = Some(new);
            self.partners[1][new] = Some(old);
        }
    }

    /// From `first` on. Gives the first number that is free.
    fn number_gaps(
        &mut self,
        node: usize,
        before: &Trace<'_>,
        after: &Trace<'_>,
        first: usize,
    ) -> usize {
        let mut gap = first;
        for (side, trace) in [before, after].into_iter().enumerate() {
            gap = first;
            for step in trace.steps_of(node) {
                let pair = self.partners[side][step].map(|other| {
                    if side == 0 {
                        (step, other)
                    } else {
                        (other, step)
                    }
                });
                if pair.is_some_and(|(old, new)| are_same(before, old, after, new)) {
                    gap += 1;
                } else {
                    self.gaps[side][step] = Some(gap);
                    self.by_gap
                        .entry(gap)
                        .or_default()
                        .extend((side == 1).then_some(step));
                }
            }
        }
        gap + 1
    }

    pub(crate) fn partner(&self, old: usize) -> Option<usize> {
        self.partners[0][old]
    }

    pub(crate) fn original(&self, new: usize) -> Option<usize> {
        self.partners[1][new]
    }

    pub(crate) fn share_gap(&self, old: usize, new: usize) -> bool {
        self.gaps[0][old].is_some() && self.gaps[0][old] == self.gaps[1][new]
    }

    /// The new steps that stand where `old` stood, unless it is as it was.
    pub(crate) fn replacements(&self, old: usize) -> Option<impl Iterator<Item = usize> + Clone> {
        let steps = self.by_gap.get(&self.gaps[0][old]?)?.iter().copied();
        Some(steps.filter(|&new| self.original(new).is_none()))
    }

    /// Whether `node` does each effect once, and in the order that their conflicts call for.
    pub(crate) fn check(
        &self,
        node: usize,
        before: &mut Trace<'_>,
        after: &Trace<'_>,
        doubt: &mut Option<&'static str>,
    ) -> Checked {
        // In the order that they have after the passes.
        let mut done: Vec<(usize, usize)> = Vec::new();
        for &old in &self.effects[node] {
            let Some(new) = self.partner(old) else {
                self.excuse_loss(old, before, after, doubt)?;
                continue;
            };
            let place = done.partition_point(|&(_, other)| other < new);
            for &(earlier, other) in &done[place..] {
                if before.conflict(old, earlier) {
                    let (position, expected) = (
                        after.steps[new].position,
                        format!("follow {}", after.quote(other)),
                    );
                    return Err(after.side.fault(
                        "two effects change places",
                        position,
                        expected,
                        "it comes first",
                    ));
                }
            }
            done.insert(place, (old, new));
        }
        for new in after
            .steps_of(node)
            .filter(|&new| self.original(new).is_none())
        {
            let added = after.instruction(new);
            if added.role != Role::Effect
                || after.side.changes().is_in_place()
                || added.source.opcode.contains("NOP")
            {
                continue;
            }
            if added.is(NATURE)
                || added
                    .label
                    .is_some_and(|label| before.side.labels.contains_key(&label))
            {
                let position = after.steps[new].position;
                return Err(after.side.fault(
                    "an effect is added",
                    position,
                    "not be done on this path",
                    "it is",
                ));
            }
            *doubt = Some("a pass has added an instruction with a side effect");
        }
        Ok(())
    }

    fn excuse_loss(
        &self,
        old: usize,
        before: &Trace<'_>,
        after: &Trace<'_>,
        doubt: &mut Option<&'static str>,
    ) -> Checked {
        let lost = before.instruction(old);
        if let Some(mut steps) = self.replacements(old).filter(|_| is_replaceable(lost)) {
            let nature = lost.traits & NATURE;
            // Some pseudo-instructions claim to store only so that they stay where they are.
            let must_store = !lost.source.memory.is_empty() || !lost.is(Traits::PSEUDO);
            let needed = if must_store {
                nature
            } else {
                nature - Traits::MAY_STORE
            };
            if needed.is_empty() || steps.any(|new| after.instruction(new).traits.contains(needed))
            {
                return Ok(());
            }
            if lost.is(Traits::PSEUDO) && lost.source.memory.is_empty() && !lost.is(Traits::CALL) {
                *doubt = Some("a pseudo-instruction has been replaced by one of another kind");
                return Ok(());
            }
        }
        let position = before.steps[old].position;
        Err(before.side.fault(
            "an effect is lost",
            position,
            "be done after the pass too",
            "on some path it is not",
        ))
    }
}

/// Whether a pass that works in place has reason to replace it.
pub(crate) fn is_replaceable(instruction: &Decoded<'_>) -> bool {
    let mut operands = instruction.source.operands.iter();
    instruction.is(Traits::PSEUDO | Traits::RETURN)
        || operands.any(|one| matches!(one.bare(), Operand::Stack(_)))
}

pub(crate) fn are_same(before: &Trace<'_>, old: usize, after: &Trace<'_>, new: usize) -> bool {
    shapes::are_same(
        (before.side, before.steps[old].position),
        (after.side, after.steps[new].position),
    )
}

/// Whether the effect `new` may be `old` with something folded into it, or the return that replaces it.
fn may_become(before: &Trace<'_>, old: usize, after: &Trace<'_>, new: usize) -> bool {
    let (one, other) = (before.instruction(old), after.instruction(new));
    match before.side.changes() {
        Changes::Allocation | Changes::Order => {
            is_gone(before, old, after)
                && is_new(before, after, new)
                && one.traits & NATURE == other.traits & NATURE
        }
        Changes::Frame | Changes::Expansion => one.is(Traits::RETURN) && other.is(Traits::RETURN),
        Changes::Layout | Changes::Sharing | Changes::Tying => false,
    }
}

/// Whether the instruction of `old` is nowhere after the passes.
pub(crate) fn is_gone(before: &Trace<'_>, old: usize, after: &Trace<'_>) -> bool {
    before
        .instruction(old)
        .label
        .is_none_or(|label| !after.side.labels.contains_key(&label))
}

/// Whether the passes have made the instruction of `new`.
pub(crate) fn is_new(before: &Trace<'_>, after: &Trace<'_>, new: usize) -> bool {
    after
        .instruction(new)
        .label
        .is_none_or(|label| !before.side.labels.contains_key(&label))
}

/// The instructions without effect into which layout may have merged an equal one. What both arms of
/// a branch begin with is hoisted above it, so in a loop the same label is of the next iteration.
fn merged_labels(before: &Side<'_>, after: &Side<'_>) -> HashSet<u32> {
    if before.changes() != Changes::Layout {
        return HashSet::default();
    }
    let movable = before.code.iter().filter(|one| one.role != Role::Effect);
    let (kept, gone): (Vec<_>, Vec<_>) = movable
        .filter_map(|one| Some((one.label?, one.source)))
        .partition(|(label, _)| after.labels.contains_key(label));
    let is_merged = |one| {
        gone.iter()
            .any(|(_, other)| shapes::are_identical(one, other))
    };
    let merged = kept.into_iter().filter(|&(_, one)| is_merged(one));
    merged.map(|(label, _)| label).collect()
}

/// `None` for a label that several of the steps have.
fn by_label(trace: &Trace<'_>, steps: impl Iterator<Item = usize>) -> HashMap<u32, Option<usize>> {
    let mut labelled = HashMap::default();
    for step in steps {
        if let Some(label) = trace.instruction(step).label {
            labelled
                .entry(label)
                .and_modify(|only| *only = None)
                .or_insert(Some(step));
        }
    }
    labelled
}
