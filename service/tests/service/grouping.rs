//! Sequences of crashes, merges, undos, splits and regroupings, against a model.

use std::collections::{BTreeMap, BTreeSet};

use mirfuzz_finding::{Crash, Failure, Form, Signature, digest};
use mirfuzz_service::{Database, Filter, Finding, Sink, StateFilter};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{Site, Vary, crash};

const TARGETS: [&str; 3] = ["aarch64", "amdgpu", "thumb2"];
const BUGS: [&str; 3] = ["Red", "Green", "Blue"];

#[test]
fn splitting_off_a_duplicates_target_gives_the_duplicate_back() {
    let site = Site::new();
    let a = &site.submit(&crash(0, "a").on("amdgpu"));
    let b = &site.submit(&crash(1, "b"));
    site.triage(a, json!({ "state": "confirmed" }));
    site.triage(a, json!({ "duplicate_of": b }));
    assert_eq!(site.split(b, "aarch64").status, 409);
    let part = site.split(b, "amdgpu").json();
    assert_eq!(
        [&part["id"], &part["state"], &part["count"]],
        [&json!(a), &json!("confirmed"), &json!(1)]
    );
}

#[test]
fn an_undo_takes_a_findings_own_duplicates_along_and_says_so() {
    let site = Site::new();
    let [a, b, c] = &["a", "b", "c"].map(|title| site.submit(&crash(title, title)));
    site.triage(a, json!({ "duplicate_of": b }));
    site.triage(b, json!({ "duplicate_of": c }));
    assert_eq!(site.triage(b, json!({ "state": "new" })).json()["count"], 2);
    assert_eq!(
        site.history(a)[1..],
        [
            format!("Merged into {b}"),
            format!("Moved from {b} to {c}"),
            format!("Moved from {c} to {b}")
        ]
    );
}

#[derive(Clone, Debug)]
enum Step {
    /// An outdated one has a signature that regrouping replaces.
    Crash {
        bug: usize,
        outdated: bool,
        target: usize,
    },
    Merge(Index, Index),
    Undo(Index),
    Split(Index, usize),
    Regroup,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let crash = || {
        (0..BUGS.len(), any::<bool>(), 0..TARGETS.len()).prop_map(|(bug, outdated, target)| {
            Step::Crash {
                bug,
                outdated,
                target,
            }
        })
    };
    let step = prop_oneof![
        3 => crash(),
        5 => any::<(Index, Index)>().prop_map(|(a, b)| Step::Merge(a, b)),
        3 => any::<Index>().prop_map(Step::Undo),
        4 => (any::<Index>(), 0..TARGETS.len()).prop_map(|(id, target)| Step::Split(id, target)),
        1 => Just(Step::Regroup),
    ];
    (
        prop::collection::vec(crash(), 1..9),
        prop::collection::vec(step, 1..24),
    )
        .prop_map(|(first, rest)| [first, rest].concat())
}

/// The crashes of one signature on one target.
struct Heap {
    /// What regrouping reads in their log.
    current: Signature,
    home: String,
    count: u64,
    is_split: bool,
}

#[derive(Default)]
struct Model {
    /// In the order of their making.
    findings: Vec<String>,
    titles: BTreeMap<String, String>,
    merged_into: BTreeMap<String, String>,
    heaps: Vec<((String, String), Heap)>,
}

impl Model {
    fn add(&mut self, id: &str, title: &str) -> bool {
        let is_new = !self.titles.contains_key(id);
        if is_new {
            self.titles.insert(id.to_owned(), title.to_owned());
            self.findings.push(id.to_owned());
        }
        is_new
    }

    /// From the finding itself up to the one that holds its crashes.
    fn path(&self, id: &str) -> Vec<String> {
        std::iter::successors(Some(id.to_owned()), |id| self.merged_into.get(id).cloned()).collect()
    }

    fn holder(&self, id: &str) -> String {
        self.path(id).pop().unwrap()
    }

    fn link(&mut self, id: &str, into: Option<String>) {
        self.merged_into.remove(id);
        self.merged_into
            .extend(into.map(|into| (id.to_owned(), into)));
    }

    fn own_targets(&self, id: &str) -> BTreeSet<&str> {
        let own = self.heaps.iter().filter(|(_, heap)| heap.home == id);
        own.map(|((_, target), _)| target.as_str()).collect()
    }

    /// Returns the finding that counts it.
    fn crash(&mut self, crash: &Crash, current: Signature) -> String {
        let signature = &crash.failure.signature;
        let place = (signature.id(), crash.target.clone());
        self.add(&place.0, &signature.title);
        if self.heaps.iter().all(|(known, _)| *known != place) {
            let heap = Heap {
                current,
                home: signature.id(),
                count: 0,
                is_split: false,
            };
            self.heaps.push((place.clone(), heap));
        }
        let (_, heap) = self
            .heaps
            .iter_mut()
            .find(|(known, _)| *known == place)
            .unwrap();
        heap.count += 1;
        let home = heap.home.clone();
        self.holder(&home)
    }

    /// Each of these returns whether it is allowed.
    fn merge(&mut self, id: &str, original: &str) -> bool {
        let allowed = !self.path(original).iter().any(|step| step == id);
        if allowed && self.holder(id) != original {
            self.link(id, Some(original.to_owned()));
        }
        allowed
    }

    fn undo(&mut self, id: &str) -> bool {
        let allowed = !self.own_targets(id).is_empty();
        if allowed {
            self.link(id, None);
        }
        allowed
    }

    fn split(&mut self, whole: &str, target: &str) -> bool {
        let mut tree = self.findings.clone();
        tree.retain(|id| self.holder(id) == whole);
        tree.sort_by_key(|id| id != whole);
        let stays =
            |model: &Model, id: &str| model.own_targets(id).iter().any(|own| *own != target);
        let affected = Vec::from_iter(
            tree.iter()
                .filter(|id| self.own_targets(id).contains(target)),
        );
        if affected.is_empty() || !stays(self, whole) {
            return false;
        }
        let mut leaving = Vec::new();
        for id in affected {
            let mut home = id.clone();
            while stays(self, id) && !self.add(&home, &self.titles[id].clone()) {
                home = digest([home.as_str(), target])[..id.len()].to_owned();
            }
            for ((_, on), heap) in &mut self.heaps {
                if on == target && heap.home == *id {
                    (heap.home, heap.is_split) = (home.clone(), true);
                }
            }
            leaving.push(home);
        }
        for id in &tree {
            if stays(self, id) && self.path(id).iter().any(|step| leaving.contains(step)) {
                self.link(id, Some(whole.to_owned()));
            }
        }
        self.link(&leaving[0], None);
        for id in &leaving[1..] {
            if !self
                .merged_into
                .get(id)
                .is_some_and(|into| leaving.contains(into))
            {
                self.link(id, Some(leaving[0].clone()));
            }
        }
        true
    }

    fn regroup(&mut self) {
        for at in 0..self.heaps.len() {
            let heap = &mut self.heaps[at].1;
            let (from, to, title) = (
                heap.home.clone(),
                heap.current.id(),
                heap.current.title.clone(),
            );
            if heap.is_split || from == to {
                continue;
            }
            heap.home.clone_from(&to);
            let is_emptied = self.own_targets(&from).is_empty();
            if self.add(&to, &title) || (is_emptied && self.path(&to).contains(&from)) {
                self.link(&to, self.merged_into.get(&from).cloned());
            }
            if is_emptied {
                self.link(&from, Some(to));
            }
        }
    }
}

fn stored(sink: &Sink) -> BTreeMap<String, Finding> {
    let causes = [StateFilter::All, StateFilter::Duplicate].map(|state| {
        let filter = Filter {
            state: Some(state),
            ..Filter::default()
        };
        sink.causes(&filter).unwrap()
    });
    let findings = causes
        .into_iter()
        .flatten()
        .flat_map(|cause| cause.findings);
    findings
        .map(|finding| (finding.id.clone(), finding))
        .collect()
}

fn assert_agrees(model: &Model, stored: &BTreeMap<String, Finding>) {
    assert!(stored.keys().eq(model.titles.keys()));
    for (id, finding) in stored {
        let holder = model.holder(id);
        let held = model
            .heaps
            .iter()
            .filter(|(_, heap)| model.holder(&heap.home) == *id);
        let targets = BTreeSet::from_iter(held.clone().map(|((_, target), _)| target));
        assert_eq!(finding.title, model.titles[id]);
        assert_eq!(finding.cause, holder);
        assert_eq!(
            finding.duplicate_of.as_ref(),
            Some(&holder).filter(|holder| *holder != id)
        );
        assert_eq!(finding.count, held.map(|(_, heap)| heap.count).sum::<u64>());
        assert!(finding.targets.iter().eq(targets));
        assert!(
            holder != *id || !model.own_targets(id).is_empty(),
            "{id} has no crash of its own"
        );
    }
}

fn run(steps: &[Step]) {
    let site = Site::new();
    let (sink, mut model) = (Sink::open(&site.database()).unwrap(), Model::default());
    let mut before = BTreeMap::<String, Finding>::new();
    let mut told = BTreeMap::new();
    for (key, step) in steps.iter().enumerate() {
        let pick = |index: &Index| index.get(&model.findings).clone();
        match step {
            Step::Crash {
                bug,
                outdated,
                target,
            } => {
                let log = format!(
                    "# After Register Coalescer\n*** Bad machine code: {} ***\n- function:    f\n",
                    BUGS[*bug]
                );
                let mut found = crash(key, "")
                    .on(TARGETS[*target])
                    .with(Form::Reduced, 9 - *bug as u32);
                found.failure = Failure::from_log(&log).unwrap();
                let current = found.failure.signature.clone();
                found.failure.signature.title += if *outdated { " at %1" } else { "" };
                let receipt = sink.submit(&found).unwrap().unwrap();
                assert_eq!(receipt.finding, model.crash(&found, current));
            }
            Step::Merge(id, original) => {
                let (id, original) = (pick(id), pick(original));
                let status = site.triage(&id, json!({ "duplicate_of": original })).status;
                assert_eq!(
                    status,
                    if model.merge(&id, &original) {
                        200
                    } else {
                        409
                    }
                );
            }
            Step::Undo(id) => {
                let id = pick(id);
                let status = site.triage(&id, json!({ "state": "new" })).status;
                assert_eq!(status, if model.undo(&id) { 200 } else { 409 });
            }
            Step::Split(id, target) => {
                let (id, target) = (model.holder(&pick(id)), TARGETS[*target]);
                let answer = site.split(&id, target);
                assert_eq!(
                    answer.status == 200,
                    model.split(&id, target),
                    "{}",
                    answer.text
                );
                assert!(answer.status != 200 || answer.json()["targets"] == json!([target]));
            }
            Step::Regroup => {
                Database::open(&site.database()).unwrap().regroup().unwrap();
                model.regroup();
            }
        }
        let after = stored(&sink);
        assert_agrees(&model, &after);
        for (id, finding) in after.iter().filter(|(id, now)| {
            before
                .get(*id)
                .is_none_or(|was| was.duplicate_of != now.duplicate_of)
        }) {
            let events = sink.detail(id).unwrap().history.len();
            assert!(
                told.insert(id.clone(), events) < Some(events),
                "{} moved without a word",
                finding.id
            );
        }
        before = after;
    }
    for finding in before
        .values()
        .filter(|finding| finding.duplicate_of.is_none())
    {
        assert_eq!(
            sink.detail(&finding.id)
                .unwrap()
                .failure
                .unwrap()
                .signature
                .title,
            finding.title
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_sequence_leaves_each_crash_where_the_model_has_it(steps in steps()) {
        run(&steps);
    }
}
