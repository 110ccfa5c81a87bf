//! Reproducers in IR, and the draft of a report.

use base64::prelude::{BASE64_URL_SAFE, Engine};
use mirfuzz_finding::{Comparison, Form, Oracle, Output};
use mirfuzz_service::{Choice, Language};
use serde_json::{Value, json};

use crate::support::{Site, Vary, build, crash, file, ir_reproducer, unescaped};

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
            (true, 1, Some(1))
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
            "issues?q=is%3Aissue+%22No+live+segment+at%22+%22Register+Coalescer%22)",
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
            "not been seen in code",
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

fn report(site: &Site, id: &str) -> String {
    site.sink().report(id, &Choice::default()).unwrap()
}

#[test]
fn wrong_code_is_reported_as_an_input_with_its_two_results() {
    const FILE: &str = "\
; RUN: llc -mtriple=x86_64 -filetype=obj -o %t.tested.o %s
; RUN: sed -n 's/^; DRIVER: //p' %s | llc -mtriple=x86_64 -O0 -o %t.driver.o -
; ORACLE: execution
define i8 @f(i8 %a) {
  ret i8 %a
}
; DRIVER: declare i8 @f(i8)
";
    const LOG: &str = "The input of @f:\n  %a = i8 7\nThe result should be 7, and is 8.\n";
    let site = Site::new();
    let mut found = crash(0, "the code computes a wrong result in `icmp`").on("i686");
    found = found
        .saying(Oracle::Execution, LOG)
        .holding(ir_reproducer());
    found.reproducers[0].text = FILE.to_owned();
    let id = &site.submit(&found);
    let page = site.get(&format!("/findings/{id}")).text;
    for part in [
        "id=\"input\"><pre>%a = i8 7<",
        "id=\"expected\" class=\"good\"><pre>7<",
        "id=\"actual\" class=\"alarm\"><pre>8<",
    ] {
        assert!(page.contains(part), "{part}");
    }
    let report = report(&site, id);
    let start = format!(
        "# [X86] Miscompile in Register Coalescer: the code computes a wrong result in `icmp`

`{id}.ll`:

```llvm
define i8 @f(i8 %a) {{
  ret i8 %a
}}
```

This prints the wrong code on LLVM `22.1.8`.

```sh
\"${{LLC:-llc-22}}\" -mtriple=x86_64 -o - {id}.ll
```

```
Input:    %a = i8 7
Value:    The result
Expected: 7
Actual:   8
```"
    );
    assert!(report.starts_with(&start), "{report}");
    assert!(
        report.ends_with("label%3Amiscompilation+%22X86%22+%22icmp%22)\n"),
        "{report}"
    );
}

#[test]
fn a_report_claims_nothing_of_a_duplicate() {
    let site = Site::new();
    let id = &site.submit(
        &crash(0, "ours").holding(file("-start-after=finalize-isel -stress-regalloc=2", 3)),
    );
    let duplicate = &site.submit(
        &crash(1, "theirs")
            .on("thumb2")
            .under("23.1.0")
            .holding(ir_reproducer()),
    );
    site.triage(duplicate, json!({ "duplicate_of": id }));
    let report = report(&site, id);
    for part in [
        "`-stress-regalloc=2`. It has not been seen under default options",
        "none in LLVM IR is known",
        "`23.1.0`: not tested",
    ] {
        assert!(report.contains(part), "no {part} in\n{report}");
    }
    assert!(!report.contains("thumb2") && site.finding(id)["from_ir"] == false);
}

#[test]
fn compiler_explorer_is_linked_only_where_it_shows_the_failure() {
    let site = Site::new();
    let compiler = |title: &str, options: &str| {
        let report = report(
            &site,
            &site.submit(&crash(title, title).holding(file(options, 1))),
        );
        let (_, link) = report.split_once("clientstate/")?;
        let state = BASE64_URL_SAFE.decode(link.split_once(')')?.0).unwrap();
        Some(
            serde_json::from_slice::<Value>(&state).unwrap()["sessions"][0]["compilers"][0]["id"]
                .take(),
        )
    };
    assert_eq!(
        compiler("Assertion `x` failed in f", "-O2").unwrap(),
        "llc-assertions-trunk"
    );
    assert_eq!(compiler("heap-use-after-free in f", "-O2"), None);
    assert_eq!(compiler("of an object", "-filetype=obj"), None);
    assert_eq!(
        compiler("of two steps", "-O2 -o %t.a %s\n; RUN: llc -O1"),
        None
    );
}
