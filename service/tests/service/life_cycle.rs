//! Triage, retests, and moving crashes between findings.

use mirfuzz_finding::{Crash, Failure, Form};
use mirfuzz_service::{Database, RetestOutcome, State};
use serde_json::{Value, json};

use crate::support::{Site, Vary, build, crash};

/// Gives each reproducer the outcome for its target, and returns the state after that.
fn retest(site: &Site, id: &str, version: &str, outcome: impl Fn(&str) -> RetestOutcome) -> State {
    let sink = site.sink();
    let held = sink.reproducers(id).unwrap().into_iter();
    let outcomes = held.map(|held| (held.id, outcome(&held.target))).collect();
    sink.record_retest(id, &build(version), outcomes)
        .unwrap()
        .after
}

fn counts<const N: usize>(site: &Site, ids: [&str; N]) -> [Value; N] {
    ids.map(|id| site.finding(id)["count"].clone())
}

#[test]
fn a_fixed_finding_reopens_only_on_a_later_build() {
    let site = Site::new();
    let id = site.submit(&crash(0, "bad"));
    site.triage(&id, json!({ "state": "fixed", "note": "by a revert" }));
    let reopens = |version| {
        site.sink()
            .submit(&crash(version, "bad").under(version))
            .unwrap()
            .unwrap()
            .reopened
    };
    assert_eq!(
        ["22.1.8", "9.0.0", "22.1.10", "23.0.0git"].map(reopens),
        [false, false, true, false]
    );

    let finding = site.finding(&id);
    assert_eq!(
        (&finding["state"], &finding["regression"]),
        (&json!("new"), &json!(true))
    );
    let kinds: Vec<_> = finding["history"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| &event["kind"])
        .collect();
    assert_eq!(kinds, ["found", "state", "note", "reopened"]);
}

#[test]
fn an_ignored_finding_stays_ignored() {
    let site = Site::new();
    let id = site.submit(&crash(0, "bad").with(Form::Reduced, 3));
    site.triage(&id, json!({ "state": "ignored" }));
    site.submit(&crash(1, "bad").under("23.0.0"));
    assert_eq!(
        retest(&site, &id, "24.0.0", |_| RetestOutcome::Passes),
        State::Ignored
    );
}

#[test]
fn a_retest_fixes_a_finding_only_when_every_target_passes_on_a_later_build() {
    let site = Site::new();
    site.submit(&crash(0, "bad").with(Form::Reduced, 3));
    let id = &site.submit(&crash(1, "bad").on("thumb2").with(Form::Reduced, 3));
    let but_for_thumb = |other| {
        move |target: &str| {
            if target == "thumb2" {
                other
            } else {
                RetestOutcome::Passes
            }
        }
    };

    assert_eq!(
        retest(&site, id, "22.1.8", |_| RetestOutcome::Passes),
        State::New
    );
    assert_eq!(site.finding(id)["regression"], false);
    assert_eq!(
        retest(&site, id, "19.1.7", |_| RetestOutcome::Passes),
        State::New
    );
    assert_eq!(site.finding(id)["regression"], true);
    assert_eq!(
        retest(&site, id, "23.0.0", but_for_thumb(RetestOutcome::Flaky)),
        State::New
    );
    assert_eq!(
        retest(
            &site,
            id,
            "24.0.0",
            but_for_thumb(RetestOutcome::NoLongerParses)
        ),
        State::New
    );
    assert_eq!(
        site.finding(id)["results"][1]["outcome"],
        "no-longer-parses"
    );
    assert_eq!(
        retest(&site, id, "26.0.0", |_| RetestOutcome::Passes),
        State::Fixed
    );
    assert_eq!(
        retest(&site, id, "25.0.0", |_| RetestOutcome::Fails),
        State::Fixed
    );
    assert_eq!(
        retest(&site, id, "27.0.0", but_for_thumb(RetestOutcome::Fails)),
        State::New
    );
}

#[test]
fn a_report_needs_a_web_link() {
    let site = Site::new();
    let id = &site.submit(&crash(0, "bad"));
    for link in [
        json!(null),
        json!(""),
        json!("javascript:alert(1)"),
        json!("https://a b"),
    ] {
        assert_eq!(
            site.triage(id, json!({ "state": "reported", "link": link }))
                .status,
            400
        );
    }
    assert_eq!(site.finding(id)["state"], "new");
    let reported = site.triage(
        id,
        json!({ "state": "reported", "link": "https://example.org/1" }),
    );
    assert_eq!(reported.json()["link"], "https://example.org/1");
}

#[test]
fn a_merge_takes_future_crashes_and_can_be_undone_exactly() {
    let site = Site::new();
    let [a, b, c] =
        &["a", "b", "c"].map(|title| site.submit(&crash(title, title).with(Form::Reduced, 2)));
    site.triage(a, json!({ "duplicate_of": b }));
    site.triage(b, json!({ "duplicate_of": c }));
    assert_eq!(&site.submit(&crash(1, "a").on("amdgpu")), c);
    assert_eq!(counts(&site, [a, b, c]), [0, 0, 4]);
    assert_eq!(site.finding(a)["duplicate_of"], json!(c));
    assert_eq!(
        site.get(&format!("/api/v1/findings/{a}/reproducer.mir"))
            .status,
        200
    );
    assert_eq!(site.triage(c, json!({ "duplicate_of": a })).status, 409);
    assert_eq!(
        site.triage(c, json!({ "duplicate_of": "nothing" })).status,
        400
    );

    site.triage(a, json!({ "state": "confirmed" }));
    assert_eq!(counts(&site, [a, b, c]), [2, 0, 2]);
    assert_eq!(site.finding(a)["state"], "confirmed");
    assert_eq!(site.finding(c)["targets"], json!(["aarch64"]));
}

#[test]
fn a_split_takes_one_targets_past_and_future() {
    let site = Site::new();
    let whole = &site.submit(&crash(0, "bad"));
    site.submit(&crash(1, "bad").on("amdgpu"));
    let split = |target| site.split(whole, target);
    let part = split("amdgpu").json();
    let part = part["id"].as_str().unwrap();
    assert_eq!(site.submit(&crash(2, "bad").on("amdgpu")), part);
    assert_eq!(counts(&site, [whole, part]), [1, 2]);
    assert_eq!(
        [split("aarch64").status, split("amdgpu").status],
        [409, 400]
    );

    site.triage(part, json!({ "duplicate_of": whole }));
    assert_eq!(split("amdgpu").json()["count"], 2);
    assert_eq!(counts(&site, [whole, part]), [1, 2]);
}

#[test]
fn regrouping_joins_what_older_rules_kept_apart() {
    const LOG: &str = "# After Register Coalescer\n*** Bad machine code: No live segment at use ***\n\
        - function:    f\n1.\tRunning pass 'Register Coalescer' on function '@f'\n";
    let logged = |key, title| -> Crash {
        let mut crash = crash(key, title).with(Form::Reduced, 2);
        crash.failure.log = LOG.to_owned();
        crash
    };
    let site = Site::new();
    let [first, second] =
        &[logged(1, "at %1"), logged(2, "at %2")].map(|crash| site.submit(&crash));
    let unlogged = &site.submit(&crash(3, "no log"));
    site.triage(first, json!({ "state": "confirmed" }));
    let signature = Failure::from_log(LOG).unwrap().signature;
    let joined = &signature.id();

    let database = Database::open(&site.database()).unwrap();
    assert_eq!(
        database.plan_regroup().unwrap(),
        database.regroup().unwrap()
    );
    assert_eq!(database.regroup().unwrap(), []);
    assert_eq!(&site.submit(&logged(4, "at %1")), joined);
    assert_eq!(
        counts(&site, [first, second, joined, unlogged]),
        [0, 0, 3, 1]
    );
    assert_eq!(site.finding(second)["duplicate_of"], json!(joined));
    assert_eq!(site.finding(joined)["state"], "confirmed");
    assert_eq!(
        site.sink().reproducers(joined).unwrap()[0]
            .failure
            .signature,
        signature
    );
}

#[test]
fn an_original_keeps_its_own_failure_and_a_duplicate_its_own_file() {
    let site = Site::new();
    let small = crash(0, "theirs").with(Form::Reduced, 2);
    let duplicate = &site.submit(&small);
    let original = &site.submit(&crash(1, "ours").with(Form::Reduced, 9));
    site.triage(duplicate, json!({ "duplicate_of": original }));

    let finding = site.finding(original);
    assert_eq!(finding["failure"]["signature"]["title"], "ours");
    assert_eq!(finding["instructions"], 9);
    assert!(
        !site
            .get(&format!("/findings/{original}"))
            .text
            .contains("theirs")
    );
    let theirs = finding["reproducers"][0]["id"].as_str().unwrap();
    let page = site
        .get(&format!("/findings/{original}?reproducer={theirs}"))
        .text;
    assert!(page.contains("shows the failure of the duplicate"));
    let download = site.get(&format!("/api/v1/findings/{duplicate}/reproducer.mir"));
    assert_eq!(download.text, small.reproducers[0].text);
}

#[test]
fn a_merge_into_a_fixed_finding_warns_or_reopens() {
    let site = Site::new();
    let [fixed, old] = &["fixed", "old"].map(|title| site.submit(&crash(title, title)));
    let later = &site.submit(&crash(0, "later").under("23.1.0"));
    site.triage(fixed, json!({ "state": "fixed" }));

    site.triage(old, json!({ "duplicate_of": fixed }));
    assert_eq!(site.finding(fixed)["state"], "fixed");
    assert!(
        site.history(fixed)
            .pop()
            .unwrap()
            .contains("was open, and now counts as fixed")
    );
    assert!(
        site.get(&format!("/findings/{old}"))
            .text
            .contains("Its original is fixed")
    );

    site.triage(later, json!({ "duplicate_of": fixed }));
    assert_eq!(site.finding(fixed)["state"], "new");
    assert_eq!(
        site.history(fixed).pop().unwrap(),
        "Reopened: it fails on LLVM 23.1.0"
    );
}
