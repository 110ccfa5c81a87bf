//! Whatever is uploaded stays text.

use mirfuzz_finding::{Build, Comparison, Crash, Form, Output};
use mirfuzz_service::Statistics;
use serde_json::json;

use crate::support::{Site, Vary, crash};

const ODD: &str = r#"<x-odd a="1" b='2'>&amp;]]></textarea>$(touch odd)`touch odd`;../\"#;

fn odd_crash() -> Crash {
    let odd = || ODD.to_owned();
    let mut found = crash(ODD, &format!("{ODD}\u{1}\r\n"))
        .on(ODD)
        .with(Form::Reduced, 1);
    found.build = Build {
        id: odd(),
        version: odd(),
        assertions: true,
    };
    (found.origin, found.run) = (odd(), Some(odd()));
    let failure = &mut found.failure;
    (failure.signature.pass, failure.log, failure.instruction) = (odd(), odd(), Some(odd()));
    let side = |text| Output { label: odd(), text };
    failure.comparison = Some(Comparison {
        left: side(odd()),
        right: side(ODD.repeat(2)),
    });
    found.reproducers[0].text = format!("# RUN: llc ; touch odd $HOME * %s\n{ODD}\n");
    found
}

#[test]
fn markup_is_escaped_in_every_page_and_the_feed() {
    let site = Site::new();
    let (sink, found) = (site.sink(), odd_crash());
    let run = sink.start_run(ODD, &found.build).unwrap();
    let targets = [(ODD.to_owned(), Default::default())].into();
    sink.update_run(
        &run,
        &Statistics {
            targets,
            ..Statistics::default()
        },
    )
    .unwrap();
    let id = site.submit(&found);
    site.submit(&crash(1, &found.failure.signature.title));
    let link = format!("https://a.test/{}", ODD.replace(' ', ""));
    assert_eq!(
        site.triage(&id, json!({ "note": ODD, "link": link }))
            .status,
        200
    );

    let query = serde_urlencoded::to_string(
        ["q", "target", "pass", "run", "build"].map(|name| (name, ODD)),
    )
    .unwrap();
    let pages = [
        "/",
        "/findings",
        "/runs",
        "/feed.atom",
        &format!("/runs/{}", run.id()),
        &format!("/findings/{id}"),
        &format!("/findings?{query}"),
        "/findings/%3Cx-odd%3E",
    ];
    for path in pages {
        let answer = site.get(path);
        assert!(answer.text.contains("&#60;x-odd"), "{path}");
        for raw in ["<x-odd", "a=\"1\"", "b='2'", "]]>"] {
            assert!(!answer.text.contains(raw), "{raw} in {path}");
        }
        assert!(answer.headers.contains_key("content-security-policy"));
    }
    assert!(!site.get("/feed.atom").text.contains('\u{1}'));

    let download = site.get(&format!("/api/v1/findings/{id}/reproducer.mir"));
    assert!(download.text.ends_with(&format!("\n{ODD}\n")));
    assert!(!download.text.contains("touch odd $HOME"));
    assert_eq!(
        download.headers["content-disposition"],
        format!("attachment; filename=\"{id}.mir\"")
    );
    let archive = site.get("/api/v1/reproducers.tar").text;
    for entry in tar::Archive::new(archive.as_bytes()).entries().unwrap() {
        assert!(
            !entry
                .unwrap()
                .path()
                .unwrap()
                .to_string_lossy()
                .contains("odd")
        );
    }
}
