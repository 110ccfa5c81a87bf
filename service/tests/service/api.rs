//! Lists, the archive, metrics and the webhook.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use mirfuzz_finding::{Form, Oracle};
use mirfuzz_service::{ServerOptions, Sink};
use serde_json::{Value, json};

use crate::support::{ANY_PORT, Site, Vary, crash};

/// The titles on all the pages of a query.
pub(crate) fn titles(site: &Site, query: &str) -> Vec<String> {
    let (mut titles, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = site
            .get(&format!("/api/v1/findings?{query}&limit=2&cursor={cursor}"))
            .json();
        let findings = page["findings"]
            .as_array()
            .unwrap_or_else(|| panic!("{page}"));
        titles.extend(
            findings
                .iter()
                .map(|finding| finding["title"].as_str().unwrap().to_owned()),
        );
        match page["next"].as_str() {
            Some(next) => next.clone_into(&mut cursor),
            None => return titles,
        }
    }
}

#[test]
fn findings_are_filtered_sorted_and_paged() {
    let site = Site::new();
    let mut wrong = crash(0, "Wrong value")
        .on("riscv64")
        .with(Form::Reduced, 30);
    wrong.failure.signature.oracle = Oracle::ValueFlow;
    site.submit(&wrong);
    site.submit(&crash(1, "100% bad").with(Form::Reduced, 5));
    let fixed = site.submit(&crash(2, "gone").under("19.1.7").with(Form::Reduced, 9));
    site.triage(&fixed, json!({ "state": "fixed" }));
    (3..6).for_each(|key| drop(site.submit(&crash(key, "often bad").on("amdgpu"))));

    for (query, expected) in [
        ("", &["Wrong value", "100% bad", "gone", "often bad"][..]),
        (
            "sort=size",
            &["100% bad", "gone", "Wrong value", "often bad"],
        ),
        ("sort=count&q=BAD", &["often bad", "100% bad"]),
        ("q=bad+amdgpu", &["often bad"]),
        ("q=%25", &["100% bad"]),
        ("state=open&target=aarch64", &["100% bad"]),
        ("state=fixed&oracle=&pass=Register+Coalescer", &["gone"]),
        ("oracle=value-flow", &["Wrong value"]),
        ("mark=wrong-code", &["Wrong value"]),
        ("build=build-19.1.7", &["gone"]),
        ("target=aarch", &[]),
        ("regression=true", &[]),
        ("since=99999999999", &[]),
    ] {
        assert_eq!(titles(&site, query), expected, "{query}");
        assert_eq!(
            site.get(&format!("/findings?{query}")).status,
            200,
            "{query}"
        );
    }
    // Findings of the same second tie, and a cursor must neither skip nor repeat them.
    assert_eq!(
        BTreeSet::from_iter(titles(&site, "sort=first-seen")).len(),
        4
    );
}

#[test]
fn every_error_names_its_cause_as_json() {
    let site = Site::new();
    for (answer, status, cause) in [
        (site.get("/api/v1/findings?sort=colour"), 400, "colour"),
        (site.get("/api/v1/findings?cursor=x"), 400, "cursor"),
        (site.get("/api/v1/findings/abc"), 404, "no finding abc"),
        (site.get("/api/v1/jobs/abc"), 404, "there is no job abc"),
        (site.get("/api/v1/nothing"), 404, "no such page"),
        (site.get("/api/v1/crashes"), 405, "Not Allowed"),
        (
            site.send("POST", "/api/v1/crashes", json!({})),
            400,
            "missing field `key`",
        ),
        (
            site.send("POST", "/api/v1/crashes", json!(crash(" ", "bad"))),
            400,
            "the key is empty",
        ),
        (
            site.request("POST", "/api/v1/crashes", &[], "{}"),
            415,
            "application/json",
        ),
        (
            site.send(
                "POST",
                "/api/v1/jobs",
                json!({ "name": "a.mir", "text": "a" }),
            ),
            409,
            "no llc",
        ),
    ] {
        assert_eq!(answer.status, status, "{}", answer.text);
        assert!(
            answer.json()["error"].as_str().unwrap().contains(cause),
            "{}",
            answer.text
        );
    }
}

#[test]
fn every_documented_operation_has_a_route() {
    let site = Site::new();
    let document = site.get("/api/v1/openapi.json").json();
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key("/crashes"));
    for (path, operations) in paths {
        for method in operations.as_object().unwrap().keys() {
            let answer = site.request(
                &method.to_uppercase(),
                &format!("/api/v1{}", path.replace("{id}", "1")),
                &[],
                "",
            );
            assert!(
                answer.status != 405 && !answer.text.contains("no such page"),
                "{method} {path}"
            );
        }
    }
}

#[test]
fn metrics_count_crashes_and_requests() {
    let site = Site::new();
    (0..2).for_each(|key| drop(site.submit(&crash(key, "bad"))));
    let metrics = site.get("/metrics").text;
    for line in [
        "mirfuzz_crashes_total 2",
        "mirfuzz_findings{state=\"new\"} 1",
        "mirfuzz_http_requests_total{route=\"/api/v1/crashes\",status=\"200\"} 2",
        "mirfuzz_http_request_duration_seconds_count 4",
    ] {
        assert!(
            metrics.lines().any(|found| found == line),
            "no {line} in\n{metrics}"
        );
    }
}

/// Takes one POST, and answers it with `status`.
fn receive(listener: &TcpListener, status: u16) -> Value {
    let mut stream = BufReader::new(listener.accept().unwrap().0);
    let head: Vec<_> = (&mut stream)
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "))
        .unwrap();
    let body = serde_json::from_reader((&mut stream).take(length.parse().unwrap())).unwrap();
    write!(
        stream.get_mut(),
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"
    )
    .unwrap();
    body
}

#[test]
fn the_webhook_hears_of_each_new_finding_until_it_accepts() {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    let mut options = ServerOptions::new(ANY_PORT);
    options.webhook = Some(format!("http://{}/hook", listener.local_addr().unwrap()));
    options.public_url = Some("https://fuzz.test/".to_owned());
    let site = Site::with(options);
    let campaign = Sink::open(&site.database()).unwrap();
    for (key, title) in ["first", "first", "second"].iter().enumerate() {
        campaign.submit(&crash(key, title)).unwrap();
    }
    let heard = [503, 200, 200].map(|status| receive(&listener, status));
    assert_eq!(
        heard.each_ref().map(|news| &news["finding"]["title"]),
        ["first", "first", "second"]
    );
    let id = heard[2]["finding"]["id"].as_str().unwrap();
    assert_eq!(heard[2]["url"], format!("https://fuzz.test/findings/{id}"));
}

#[test]
fn search_takes_oracles_and_what_a_campaign_printed() {
    let site = Site::new();
    let mut trip = crash(0, "cannot read: bad, very").on("thumb2");
    trip.failure.signature.oracle = Oracle::Roundtrip;
    let id = &site.submit(&trip);
    let title = &*trip.failure.signature.title;
    site.submit(&crash(1, "plain").on("thumb2"));
    site.submit(&crash(2, "plain"));
    let merged = &site.submit(&crash(3, "merged"));
    site.triage(merged, json!({ "duplicate_of": id }));
    for (text, expected) in [
        ("roundtrip", title),
        ("thumb2 verifier", "plain"),
        (
            &format!("{id}  new  roundtrip  977  31  thumb2  Register Coalescer: {title}"),
            title,
        ),
        (
            "verifier  977  31  aarch64,thumb2  Register Coalescer: plain",
            "plain",
        ),
        (&format!("seen thumb2   {}", trip.failure.signature), title),
        (&format!("https://fuzz.test/findings/{merged}#main"), title),
    ] {
        let query = serde_urlencoded::to_string([("q", text)]).unwrap();
        assert_eq!(titles(&site, &query), [expected], "{text}");
    }
}

#[test]
fn under_a_target_the_size_and_the_files_are_that_targets() {
    let site = Site::new();
    site.submit(&crash(0, "both").with(Form::Reduced, 2));
    let id = site.submit(&crash(1, "both").on("thumb2").with(Form::Reduced, 40));
    site.submit(&crash(2, "one").on("thumb2").with(Form::Reduced, 7));
    assert_eq!(titles(&site, "sort=size&target=thumb2"), ["one", "both"]);
    assert_eq!(
        site.get("/api/v1/findings?q=both&target=thumb2").json()["findings"][0]["instructions"],
        40
    );
    let archive = site
        .get("/api/v1/reproducers.tar?q=both&target=thumb2")
        .text;
    assert_eq!(archive.matches("IMPLICIT_DEF").count(), 40);
    let link = format!("/findings/{id}?target=thumb2");
    assert!(site.get("/findings?target=thumb2").text.contains(&link));
    assert!(site.get(&link).text.contains("40 instructions"));
}

#[test]
fn a_prefix_names_a_finding_only_if_it_starts_one_id() {
    let site = Site::new();
    let mut ids = Vec::from_iter((0..17).map(|key| site.submit(&crash(key, &key.to_string()))));
    ids.sort();
    let alike = ids
        .windows(2)
        .find(|pair| pair[0][..1] == pair[1][..1])
        .unwrap();
    assert_eq!(site.finding(&alike[0][..6].to_uppercase())["id"], alike[0]);
    let refused = site.get(&format!("/api/v1/findings/{}", &alike[0][..1]));
    assert!(
        refused.status == 400 && refused.text.contains(&alike[1]),
        "{}",
        refused.text
    );
}

#[test]
fn an_empty_feed_is_of_today() {
    let feed = Site::new().get("/feed.atom").text;
    assert!(feed.contains("<updated>2"), "{feed}");
}

#[test]
fn search_takes_what_people_paste() {
    const LIVE: &str = "No live segment at use";
    const SELECT: &str = "Cannot select [AtomicLoad]";
    const ASSERTION: &str = "Assertion `i < size() && \"bad, index\"` failed in Table::get";
    let site = Site::new();
    let ids = [
        LIVE,
        SELECT,
        ASSERTION,
        "Cannot select [store]",
        "A use at no live segment",
    ]
    .map(|title| site.submit(&crash(title, title)));
    for (text, expected) in [
        (
            "*** Bad machine code: No live segment at use *** - function: f",
            LIVE,
        ),
        ("\"*** Bad machine code: No live segment at use ***\"", LIVE),
        (
            "LLVM ERROR: Cannot select: t7: i64,ch = AtomicLoad<(load (s64))> t0, t2",
            SELECT,
        ),
        (
            "fatal error: error in backend: Cannot select: t7: i64,ch = AtomicLoad t0",
            SELECT,
        ),
        (
            "llc: a.h:7: int llvm::Table::get(int): Assertion `i < size() && \"bad, index\"' failed.",
            ASSERTION,
        ),
        (
            &format!("; FAILURE: Register Coalescer: {ASSERTION}"),
            ASSERTION,
        ),
        (
            &format!("verifier: FAILED: Register Coalescer: {SELECT}"),
            SELECT,
        ),
        ("coalescer \"segment at use\"", LIVE),
    ] {
        let query = serde_urlencoded::to_string([("q", text)]).unwrap();
        assert_eq!(titles(&site, &query), [expected], "{text}");
    }
    site.triage(&ids[0], json!({ "state": "fixed" }));
    assert!(
        site.get(&format!("/findings?state=open&q={}", &ids[0][..8]))
            .text
            .contains(LIVE)
    );
    assert!(
        site.get("/findings?q=%22segment+at%22")
            .text
            .contains("Show 1 finding in any state")
    );
}

#[test]
fn paging_goes_back_the_way_it_came() {
    let site = Site::new();
    (0..7).for_each(|key| drop(site.submit(&crash(key, &key.to_string()))));
    let link = |path: &str, rel: &str| {
        let page = crate::support::unescaped(&site.get(path).text);
        let (_, rest) = page.split_once(&format!("rel=\"{rel}\" href=\""))?;
        Some(rest.split_once('"')?.0.to_owned())
    };
    let follow = |start: &str, rel| {
        Vec::from_iter(std::iter::successors(Some(start.to_owned()), |path| {
            link(path, rel)
        }))
    };
    let mut pages = follow("/findings?state=open&limit=2", "next");
    assert_eq!(pages.len(), 4);
    pages.reverse();
    assert_eq!(follow(&pages[0], "prev"), pages);
}
