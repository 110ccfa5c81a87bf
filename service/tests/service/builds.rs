//! Which build is later, and what a retest on it proves.

use mirfuzz_finding::{Build, Crash, Form};
use mirfuzz_service::{Choice, RetestOutcome, Retested, Sink, State};
use serde_json::json;

use crate::support::{Site, Vary, crash};

const DAY: i64 = 24 * 3600;

fn trunk(id: &str) -> Build {
    Build {
        id: id.to_owned(),
        version: "24.0.0git".to_owned(),
        assertions: false,
    }
}

fn dated(sink: &Sink, day: i64) -> Build {
    let build = trunk(&format!("day {day}"));
    sink.date_build(&build, day * DAY).unwrap();
    build
}

fn on(build: Build) -> Crash {
    let found = crash(&build.id, "bad").with(Form::Reduced, 9);
    Crash { build, ..found }
}

fn retest(
    sink: &Sink,
    id: &str,
    build: &Build,
    outcome: impl Fn(Form) -> RetestOutcome,
) -> Retested {
    let held = sink.reproducers(id).unwrap().into_iter();
    let outcomes = held.map(|held| (held.id, outcome(held.form))).collect();
    sink.record_retest(id, build, outcomes).unwrap()
}

#[test]
fn builds_of_one_version_are_ordered_by_their_commits_or_not_at_all() {
    Site::on_both(|site, sink| {
        let id = &site.submit(&on(dated(sink, 5)));
        let step = |build: Build, outcome| {
            let retested = retest(sink, id, &build, |_| outcome);
            (retested.after, retested.order_unknown)
        };
        assert_eq!(
            step(trunk("undated"), RetestOutcome::Passes),
            (State::New, true)
        );
        assert_eq!(site.finding(id)["regression"], false);
        assert_eq!(
            step(dated(sink, 3), RetestOutcome::Passes),
            (State::New, false)
        );
        assert_eq!(site.finding(id)["regression"], true);

        assert_eq!(
            step(dated(sink, 8), RetestOutcome::Passes),
            (State::Fixed, false)
        );
        assert_eq!(
            step(dated(sink, 7), RetestOutcome::Fails),
            (State::Fixed, false)
        );
        assert_eq!(
            step(dated(sink, 8), RetestOutcome::Flaky),
            (State::New, false)
        );
        assert_eq!(
            step(dated(sink, 9), RetestOutcome::Passes),
            (State::Fixed, false)
        );
        assert_eq!(
            step(trunk("undated"), RetestOutcome::Fails),
            (State::New, false)
        );
        // The undated build has failed, and may be the latest.
        assert_eq!(
            step(dated(sink, 10), RetestOutcome::Passes),
            (State::New, true)
        );

        let report = sink.report(id, &Choice::default()).unwrap();
        assert!(report.contains("`24.0.0git` of 1970-01-10 without assertions: passes"));
    });
}

#[test]
fn a_crash_reopens_unless_its_commit_is_known_to_be_older() {
    let site = Site::new();
    let sink = &site.sink();
    let id = site.submit(&on(dated(sink, 5)));
    let reopens = |build| {
        site.triage(&id, json!({ "state": "fixed" }));
        sink.submit(&on(build)).unwrap().unwrap().reopened
    };
    assert_eq!(
        [dated(sink, 4), dated(sink, 6), trunk("undated")].map(reopens),
        [false, true, true]
    );
}

#[test]
fn passing_is_not_being_fixed_while_the_pass_fails_on_its_own_input() {
    let site = Site::new();
    let sink = &site.sink();
    let id = &site.submit(&on(dated(sink, 1)).with(Form::SinglePass, 4));
    let with_single_pass = |day, outcome| {
        let outcome = |form| match form {
            Form::SinglePass => outcome,
            _ => RetestOutcome::Passes,
        };
        retest(sink, id, &dated(sink, day), outcome).after
    };
    assert_eq!(with_single_pass(2, RetestOutcome::Fails), State::New);
    assert_eq!(site.finding(id)["results"][0]["only_before_pass"], true);
    let report = sink.report(id, &Choice::default()).unwrap();
    assert!(report.contains("but only from the MIR just before the pass"));
    let page = site.get(&format!("/findings/{id}")).text;
    assert_eq!(page.matches("single-pass file only").count(), 1);

    assert_eq!(
        with_single_pass(3, RetestOutcome::NoLongerParses),
        State::New
    );
    assert_eq!(with_single_pass(4, RetestOutcome::Passes), State::Fixed);
}
