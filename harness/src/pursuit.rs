//! The blocks of LLVM that a campaign is after: those that a patch has changed, and those of a pass.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mirfuzz_llvm::{CodeMap, Llvm, Watch};
use mirfuzz_oracle::{Batch, Context};
use parking_lot::Mutex;

use crate::Harness;

/// The blocks beside a changed one are mostly its conditions, and the functions beside its own are of
/// its file. A case that reaches those is on the way.
const NEAR_BLOCKS: u32 = 12;
const NEAR_FUNCTIONS: usize = 20;
const WEIGHT_OF_NEAR: f64 = 0.05;
/// A block is worth finding the function that reaches it, in so many batches.
const RARE: u32 = 3;
/// Each costs every run that reaches it a trap, so common ones go once there are more.
const MOST_TRAPS: usize = 200;
/// To find the functions of one batch.
const MOST_RUNS: usize = 24;

pub(crate) struct Pursuit {
    watch: Watch,
    goals: Goals,
    /// In how many batches each block was reached, and those of them that are still watched.
    hits: Mutex<(HashMap<u32, u32>, BTreeSet<u32>)>,
}

#[derive(Debug)]
pub struct Goals {
    pub map: CodeMap,
    pub patch: Option<BTreeSet<u32>>,
    pub pass: Option<BTreeSet<u32>>,
    /// Filled at the end.
    pub reached: BTreeSet<u32>,
}

/// What one batch has reached.
pub(crate) struct Trail {
    /// Of all that earlier batches have, by weight.
    pub(crate) share: f64,
    /// With the worth of each.
    rare: BTreeMap<u32, f64>,
}

fn near(map: &CodeMap, patch: &[u32]) -> BTreeSet<u32> {
    let (mut near, all) = (BTreeSet::new(), map.functions());
    for &block in patch {
        let index = map.index_of(block);
        let beside = block.saturating_sub(NEAR_BLOCKS)..=block + NEAR_BLOCKS;
        near.extend(beside.filter(|other| all[index].blocks.contains(other)));
        let neighbours = all.iter().skip(index.saturating_sub(NEAR_FUNCTIONS));
        let neighbours = neighbours.take(2 * NEAR_FUNCTIONS + 1);
        near.extend(neighbours.filter_map(|function| function.blocks.clone().next()));
    }
    near
}

impl Pursuit {
    /// None if there is no pass to aim at, and no build that is one patch away.
    pub(crate) fn of(harness: &Harness) -> Result<Option<Pursuit>, mirfuzz_llvm::Error> {
        let llvm = &harness.llvm;
        let old = harness.against.as_ref();
        let old = old.filter(|old| old.major() == llvm.major() && old.build() != llvm.build());
        let patch = old.map(|old| llvm.blocks_changed_since(old)).transpose()?;
        let patch = patch.flatten();
        if patch.is_none() && harness.aim.is_none() {
            return Ok(None);
        }
        let map = llvm.code_map()?;
        let pass = (harness.aim.as_ref()).and_then(|aim| map.blocks_of_pass(&aim.pass));
        let near = near(&map, patch.as_deref().unwrap_or_default());
        let all = patch.iter().chain(&pass).flatten().chain(&near);
        let watch = llvm.watching(&Vec::from_iter(all.copied()))?;
        let watched = |own: Vec<u32>| &BTreeSet::from_iter(own) & watch.blocks();
        let goals = Goals {
            map,
            patch: patch.map(watched),
            pass: pass.map(watched),
            reached: BTreeSet::new(),
        };
        Ok(Some(Pursuit {
            watch,
            goals,
            hits: Mutex::default(),
        }))
    }

    /// How many blocks the patch has, if there is one.
    pub(crate) fn patch(&self) -> Option<usize> {
        self.goals.patch.as_ref().map(BTreeSet::len)
    }

    pub(crate) fn has_blocks(&self) -> bool {
        !self.watch.blocks().is_empty()
    }

    pub(crate) fn into_goals(self) -> Goals {
        Goals {
            reached: self.hits.into_inner().0.into_keys().collect(),
            ..self.goals
        }
    }

    /// See [`Watch::during`].
    pub(crate) fn during<T>(&self, work: impl FnOnce(&Llvm) -> T) -> (T, BTreeSet<u32>) {
        self.watch.during(work)
    }

    fn weight(&self, block: &u32) -> f64 {
        let Goals { patch, pass, .. } = &self.goals;
        let goal = patch.as_ref().filter(|patch| !patch.is_empty());
        match goal
            .or(pass.as_ref())
            .is_some_and(|goal| goal.contains(block))
        {
            true => 1.0,
            false => WEIGHT_OF_NEAR,
        }
    }

    /// Counts the blocks of a batch in which a case was judged.
    pub(crate) fn record(&self, seen: &BTreeSet<u32>) -> Trail {
        let ((hits, watched), mut rare) = (&mut *self.hits.lock(), BTreeMap::new());
        for block in seen {
            let count = *hits
                .entry(*block)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            if count == 1 {
                watched.insert(*block);
            }
            if count <= RARE {
                rare.insert(*block, self.weight(block) / f64::from(count));
            } else if watched.len() > MOST_TRAPS && watched.remove(block) {
                self.watch.retire(*block);
            }
        }
        let total = |blocks: &BTreeSet<u32>| blocks.iter().map(|one| self.weight(one)).sum::<f64>();
        let share = total(&(seen & watched)) / total(watched).max(f64::MIN_POSITIVE);
        Trail { share, rare }
    }

    /// Those of `units` that reach the rare blocks of `trail`, each with what that is worth. A run does
    /// not say which of its functions trapped, so they are halved.
    pub(crate) fn finders(
        &self,
        cx: Context<'_>,
        batch: &Batch,
        units: &[usize],
        trail: Trail,
    ) -> Result<Vec<(usize, f64)>, mirfuzz_oracle::Error> {
        let args = batch.args.without(&["verify-machineinstrs"]);
        let worth = |blocks: &BTreeSet<u32>| blocks.iter().map(|one| trail.rare[one]).sum::<f64>();
        let mut open = vec![(units, BTreeSet::from_iter(trail.rare.keys().copied()))];
        let mut finders = Vec::new();
        for _ in 0..MOST_RUNS {
            open.retain(|(units, blocks)| !units.is_empty() && !blocks.is_empty());
            // The one that is worth most for the runs that it still needs.
            let promise = |(units, blocks): &(&[usize], _)| worth(blocks) / units.len() as f64;
            open.sort_by(|one, other| promise(one).total_cmp(&promise(other)));
            let Some((units, wanted)) = open.pop() else {
                break;
            };
            let (front, back) = units.split_at(units.len().div_ceil(2));
            let input = batch.text_of(front.iter().map(|&index| &batch.units[index]));
            let (run, seen) = self.during(|llvm| cx.on(llvm).run(&args, batch.language, &input));
            let found = run.map(|_| &seen & &wanted)?;
            open.push((back, &wanted - &found));
            match front {
                &[only] if !found.is_empty() => finders.push((only, worth(&found))),
                _ => open.push((front, found)),
            }
        }
        Ok(finders)
    }
}
