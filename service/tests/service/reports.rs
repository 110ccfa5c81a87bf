//! Reproducers in IR, and the draft of a report.

use base64::prelude::{BASE64_URL_SAFE, Engine};
use mirfuzz_finding::{Comparison, Form, Output};
use mirfuzz_service::{Choice, Language};
use serde_json::{Value, json};

use crate::support::{Site, Vary, build, crash, ir_reproducer, unescaped};

#[test]
fn ir_leads_and_takes_no_place_of_mir() {
    Site::on_both(|site, sink| {
        let found = crash(0, "bad")
            .with(Form::Reduced, 5)
            .with(Form::Reduced, 6);
        let (id, ir) = (&site.submit(&found), ir_reproducer());
        let get = |file: &str| site.get(&format!("/api/v1/findings/{id}/{file}"));
        assert!(
            get("reproducer.ll")
                .text
                .contains("has no reproducer in IR")
        );
        let add = |target| sink.add_reproducer(id, target, &build("22.1.8"), ir.clone());
        assert!(
            add("thumb2")
                .unwrap_err()
                .to_string()
                .contains("no crash on thumb2")
        );

        let finding = add("aarch64").unwrap();
        assert_eq!(
            (finding.from_ir, finding.count, finding.instructions),
            (true, 1, Some(5))
        );
        let languages = sink
            .reproducers(id)
            .unwrap()
            .into_iter()
            .map(|one| one.language);
        assert_eq!(
            Vec::from_iter(languages),
            [Language::Mir, Language::Mir, Language::Ir]
        );
        assert_eq!(
            sink.smallest_reduced(&found.failure.signature, None)
                .unwrap(),
            Some(5)
        );
        assert_eq!(
            sink.reproducer(id, &Choice::default()).unwrap().text,
            ir.text
        );
        assert_eq!(get("reproducer.mir").text, found.reproducers[0].text);
        assert_eq!(
            get("reproducer.ll").headers["content-disposition"],
            format!("attachment; filename=\"{id}.ll\"")
        );
        assert!(
            site.get(&format!("/findings/{id}"))
                .text
                .contains(&format!("-o /dev/null {id}.ll</pre>"))
        );
        assert!(
            site.get("/api/v1/reproducers.tar")
                .text
                .contains(&format!("/ir/{id}-"))
        );
    });
}

#[test]
fn the_sink_the_api_and_the_page_give_one_report() {
    Site::on_both(|site, sink| {
        let mut found = crash(0, "No live segment at `use`").with(Form::Reduced, 5);
        let side = |text: &str| Output {
            label: text.to_owned(),
            text: format!("{text}\n"),
        };
        found.failure.log = "the whole function\n*** Bad machine code: x ***".to_owned();
        found.failure.comparison = Some(Comparison {
            left: side("before"),
            right: side("after"),
        });
        found.reproducers.push(ir_reproducer());
        let id = &site.submit(&found);
        sink.join(&[id, &site.submit(&crash(1, "Another symptom"))], "seen")
            .unwrap();

        let report = sink.report(&id[..8], &Choice::default()).unwrap();
        assert_eq!(
            site.get(&format!("/api/v1/findings/{id}/report.md")).text,
            report
        );
        assert!(unescaped(&site.get(&format!("/findings/{id}")).text).contains(&report));
        for part in [
            &format!("```llvm\n{}```", ir_reproducer().text),
            &format!("```sh\n\"${{LLC:-llc-22}}\" -mtriple=aarch64 -O2 -o /dev/null {id}.ll\n```"),
            "```\n*** Bad machine code: x ***\n```",
            "-before\n+after",
            "- LLVM `22.1.8` without assertions: fails on `aarch64`",
            "`Another symptom`",
            "issues?q=is%3Aissue+No+live+segment+at+use)",
        ] {
            assert!(report.contains(part), "no {part} in\n{report}");
        }

        let (_, link) = report
            .split_once("https://godbolt.org/clientstate/")
            .unwrap();
        let state = BASE64_URL_SAFE
            .decode(link.split_once(')').unwrap().0)
            .unwrap();
        assert!(state.is_ascii());
        let compilers = json!([{ "id": "llctrunk", "options": "-mtriple=aarch64 -O2" }]);
        assert_eq!(
            serde_json::from_slice::<Value>(&state).unwrap()["sessions"],
            json!([{ "id": 1, "language": "llvm", "source": ir_reproducer().text, "compilers": compilers }])
        );
    });
}

#[test]
fn a_report_says_of_an_input_only_what_its_origin_shows() {
    let site = Site::new();
    for (origin, generated, mutated) in [
        ("loops scenario, seed 1, batch 2", true, false),
        ("a mutant of secret.mir", false, true),
        ("secret/from-c.mir", false, false),
    ] {
        let mut found = crash(origin, &format!("{generated} {mutated}")).with(Form::Original, 2);
        found.origin = origin.to_owned();
        let report = site
            .sink()
            .report(&site.submit(&found), &Choice::default())
            .unwrap();
        let said = [
            "by a fuzzer",
            "generated",
            "not been seen",
            "mutation",
            "secret",
            "reduced",
        ]
        .map(|words| report.contains(words));
        assert_eq!(
            said,
            [true, generated, generated, mutated, false, false],
            "{report}"
        );
    }
}

#[test]
fn a_report_of_a_huge_file_fits_in_an_issue() {
    let site = Site::new();
    let mut found = crash(0, "bad").with(Form::Original, 5000);
    found.failure.log = "x".repeat(100_000);
    let report = site
        .sink()
        .report(&site.submit(&found), &Choice::default())
        .unwrap();
    assert!(
        report.len() < 65_536 && report.contains("must be attached") && !report.contains("godbolt")
    );
}
