//! The order of the list, and the file that is handed out.

use mirfuzz_finding::{Failure, Form, Oracle};
use mirfuzz_service::{Choice, RetestOutcome};
use serde_json::json;

use crate::api::titles;
use crate::support::{Site, Vary, build, crash, file};

const BAD: &str = "*** Bad machine code: x ***\n";
const DIES: &str = "1.\tRunning pass 'Machine Sinking' on function '@f'\nllc ended with SIGSEGV\n";
const SSA: &str = "-start-after=finalize-isel";
const STRESSED: &str = "-start-after=finalize-isel -stress-regalloc=2";

#[test]
fn findings_rank_by_what_they_do_to_a_user() {
    let site = Site::new();
    let bad = |verdict| format!("{BAD}{verdict}\n");
    let undefined = "-O2 %s\n%a = freeze i8 poison ;";
    let ranked = [
        ("wrong", Oracle::Execution, "", "aarch64", "-O2"),
        (
            "wrong in a release",
            Oracle::Verifier,
            &bad(Failure::WRONG_IN_RELEASE),
            "arm",
            SSA,
        ),
        (
            "wrong with undef",
            Oracle::Execution,
            "",
            "aarch64",
            undefined,
        ),
        (
            "dies with debug information",
            Oracle::Debug,
            DIES,
            "aarch64",
            "-O2",
        ),
        (
            "broken in a release",
            Oracle::Verifier,
            &bad(Failure::BROKEN_IN_RELEASE),
            "arm",
            SSA,
        ),
        (
            "wrong on an experimental target",
            Oracle::Execution,
            "",
            "m68k",
            "-O2",
        ),
        (
            "wrong under stress",
            Oracle::ValueFlow,
            "",
            "aarch64",
            STRESSED,
        ),
        ("bad", Oracle::Verifier, BAD, "aarch64", SSA),
        (
            "dies under stress",
            Oracle::Verifier,
            DIES,
            "aarch64",
            STRESSED,
        ),
        ("differs", Oracle::Debug, "", "aarch64", SSA),
        ("bad under stress", Oracle::Verifier, BAD, "m68k", STRESSED),
        (
            "lacking",
            Oracle::Verifier,
            Failure::IS_LACKING,
            "aarch64",
            "-O2",
        ),
        (
            "harmless",
            Oracle::Verifier,
            &bad(Failure::HARMLESS_IN_RELEASE),
            "aarch64",
            SSA,
        ),
        (
            "leaves no trace",
            Oracle::Debug,
            Failure::LEAVES_NO_TRACE,
            "aarch64",
            STRESSED,
        ),
    ];
    // Sizes alone would give the opposite order.
    for ((title, oracle, log, target, options), size) in ranked.into_iter().rev().zip(1..) {
        site.submit(
            &crash(title, title)
                .saying(oracle, log)
                .on(target)
                .holding(file(options, size)),
        );
    }
    assert_eq!(titles(&site, ""), ranked.map(|(title, ..)| title));
    assert_eq!(
        titles(&site, "harm=crash&ir=true"),
        ["dies with debug information"]
    );
}

#[test]
fn what_a_later_file_shows_of_a_release_changes_the_harm() {
    let site = Site::new();
    let found = crash(0, "bad").saying(Oracle::Verifier, BAD);
    let id = &site.submit(&found);
    for (verdict, harm) in [
        (Failure::HARMLESS_IN_RELEASE, "tooling-gap"),
        (Failure::WRONG_IN_RELEASE, "wrong-code"),
        ("", "wrong-code"),
    ] {
        let mut later = file(SSA, verdict.len() as u32);
        later.failure = Some(Failure {
            log: format!("{BAD}{verdict}"),
            ..found.failure.clone()
        });
        site.submit(&found.clone().holding(later));
        assert_eq!(site.finding(id)["harm"], harm);
    }
}

#[test]
fn the_small_file_is_handed_out_and_the_list_describes_it() {
    Site::on_both(|site, sink| {
        let all = json!(["default-options", "reached-from-ssa", "free-of-undef"]);
        let stressed = json!(["reached-from-ssa", "free-of-undef"]);
        for (title, other, expected) in [
            (
                "large IR",
                file("-O2", 922),
                json!([9, false, stressed, "thumb2"]),
            ),
            (
                "large default",
                file(SSA, 300),
                json!([9, false, stressed, "thumb2"]),
            ),
            (
                "small default",
                file(SSA, 20),
                json!([20, false, all, "aarch64"]),
            ),
            (
                "small IR",
                file("-O2", 20),
                json!([20, true, all, "aarch64"]),
            ),
        ] {
            site.submit(
                &crash(format!("{title} 1"), title)
                    .on("thumb2")
                    .holding(file(STRESSED, 9)),
            );
            let id = &site.submit(&crash(title, title).holding(other));
            let finding = site.finding(id);
            let fields =
                ["instructions", "from_ir", "marks", "target"].map(|field| &finding[field]);
            assert_eq!(json!(fields), expected, "{title}");
            let size = format!(" size {}\n", expected[0]);
            assert!(
                sink.reproducer(id, &Choice::default())
                    .unwrap()
                    .text
                    .contains(&size)
            );
            assert!(sink.report(id, &Choice::default()).unwrap().contains(&size));
        }
    });
}

#[test]
fn a_flaky_file_is_marked_and_gives_way_to_a_steady_one() {
    let site = Site::new();
    let sink = site.sink();
    let id = &site.submit(&crash(0, "bad").holding(file(SSA, 2)));
    let outcomes = [(
        sink.reproducers(id).unwrap().remove(0).id,
        RetestOutcome::Flaky,
    )];
    sink.record_retest(id, &build("22.1.8"), outcomes.into())
        .unwrap();
    assert_eq!(site.finding(id)["flaky"], true);
    assert!(site.get("/findings").text.contains(">flaky<"));
    assert!(
        sink.report(id, &Choice::default())
            .unwrap()
            .contains("but only at times")
    );

    site.submit(&crash(1, "bad").with(Form::Reduced, 7));
    assert_eq!(site.finding(id)["flaky"], false);
    assert_eq!(
        sink.reproducer(id, &Choice::default())
            .unwrap()
            .instructions,
        7
    );
}
