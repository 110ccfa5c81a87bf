//! Joining findings into causes, and what a person can do about it.

use mirfuzz_finding::Form;
use mirfuzz_service::{Filter, Sink, Sort, Triage};
use serde_json::json;

use crate::support::{Site, Vary, crash};

fn titles(sink: &Sink, filter: &Filter) -> Vec<String> {
    let causes = sink.causes(filter).unwrap().into_iter();
    causes
        .map(|cause| {
            cause
                .findings
                .into_iter()
                .map(|finding| finding.title)
                .collect()
        })
        .collect()
}

/// Findings named `a`, `b` and so on, which are listed in that order.
fn findings<const N: usize>(site: &Site) -> [String; N] {
    std::array::from_fn(|at| {
        let title = char::from(b'a' + at as u8).to_string();
        site.submit(&crash(at, &title).with(Form::Reduced, 1 + at as u32))
    })
}

fn apart(sink: &Sink, id: &str, apart: bool) {
    let change = Triage {
        apart: Some(apart),
        ..Triage::default()
    };
    sink.triage(id, change).unwrap();
}

#[test]
fn evidence_joins_findings_which_keep_their_ids() {
    Site::on_both(|site, sink| {
        let [a, b, c, d] = &findings(site);
        let all = Filter::default();
        assert_eq!(titles(sink, &all), ["a", "b", "c", "d"]);
        assert_eq!(
            &sink
                .join(&[d, &b[..8]], "one reduces to the other")
                .unwrap()
                .cause,
            b
        );
        sink.join(&[b, d], "one reduces to the other").unwrap();
        assert_eq!(titles(sink, &all), ["a", "bd", "c"]);
        assert_eq!(
            site.history(b)[1..],
            [format!("Same cause as {d}: one reduces to the other")]
        );

        let detail = sink.detail(d).unwrap();
        assert_eq!(
            (
                &detail.finding.cause,
                &detail.symptoms[0].id,
                detail.evidence.len()
            ),
            (b, b, 1)
        );
        assert_eq!(&site.submit(&crash(9, "d")), d);
        assert_eq!(
            site.get("/api/v1/findings").json()["findings"]
                .as_array()
                .unwrap()
                .len(),
            4
        );
        assert!(
            site.get("/findings")
                .text
                .contains("<h1>3 causes of 4 findings</h1>")
        );
        assert!(site.get("/").text.contains("Open causes</span><strong>3<"));

        let mut filter = Filter::default();
        (filter.sort, filter.limit) = (Some(Sort::Count), Some(1));
        assert_eq!(titles(sink, &filter), ["db"]);
        let first = site.get("/api/v1/causes?limit=2").json();
        let next = site
            .get(&format!(
                "/api/v1/causes?cursor={}",
                first["next"].as_str().unwrap()
            ))
            .json();
        assert_eq!(
            (&next["causes"][0]["id"], &next["next"]),
            (&json!(c), &json!(null))
        );

        for (ids, evidence, cause) in [
            (&[&**a][..], "x", "from 2 to"),
            (&[a, c], " ", "is empty"),
            (&[a, "0123456789ab"], "x", "no finding"),
        ] {
            assert!(
                sink.join(ids, evidence)
                    .unwrap_err()
                    .to_string()
                    .contains(cause)
            );
        }
    });
}

#[test]
fn what_a_person_tells_apart_no_chain_of_evidence_joins() {
    let site = Site::new();
    let (sink, all) = (&site.sink(), &Filter::default());
    let [a, b, c, d] = &findings(&site);
    sink.join(&[b, a, c], "the same opcode").unwrap();
    // Nothing but the one that leaves joined the other two.
    apart(sink, b, true);
    assert_eq!(titles(sink, all), ["a", "b", "c", "d"]);
    assert_eq!(
        sink.join(&[d, a, b], "the same builds").unwrap().kept_apart,
        [b.as_str()]
    );
    assert_eq!(titles(sink, all), ["ad", "b", "c"]);

    site.triage(b, json!({ "duplicate_of": a }));
    assert_eq!(&sink.detail(b).unwrap().finding.cause, a);
    site.triage(b, json!({ "state": "new" }));
    assert_eq!(titles(sink, all), ["ad", "b", "c"]);
    apart(sink, b, false);
    assert_eq!(titles(sink, all), ["abcd"]);
}

#[test]
fn a_split_wins_over_evidence() {
    let site = Site::new();
    let [whole] = &findings(&site);
    site.submit(&crash(9, "a").on("amdgpu"));
    let part = site.split(whole, "amdgpu").json();
    let part = part["id"].as_str().unwrap();
    assert_eq!(
        site.sink()
            .join(&[whole, part], "the same message")
            .unwrap()
            .kept_apart,
        [part]
    );
}
