//! Tokens, origins and limits.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::num::NonZero;

use base64::prelude::{BASE64_STANDARD, Engine};
use mirfuzz_finding::Form;
use mirfuzz_service::{Database, Error, Permission, Server, ServerOptions, Sink};
use serde_json::json;

use crate::support::{ANY_PORT, Site, Vary, crash};

const JSON: (&str, &str) = ("content-type", "application/json");

#[test]
fn once_there_is_a_token_every_request_needs_one() {
    let site = Site::new();
    let id = site.submit(&crash(0, "bad"));
    let database = Database::open(&site.database()).unwrap();
    let reader = database.create_token("visitor", Permission::Read).unwrap();
    let writer = database.create_token("nightly", Permission::Write).unwrap();
    let path = format!("/api/v1/findings/{id}");
    let statuses = |authorization: &str| {
        let headers = [JSON, ("authorization", authorization)];
        [("GET", ""), ("PATCH", r#"{"note": "seen"}"#)]
            .map(|(method, body)| site.request(method, &path, &headers, body).status)
    };
    assert_eq!(statuses("Bearer mirfuzz_0"), [401, 401]);
    assert_eq!(statuses(&format!("Bearer {reader}")), [200, 403]);
    assert_eq!(
        statuses(&format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("me:{writer}"))
        )),
        [200, 200]
    );
    for path in ["/", "/metrics", "/feed.atom", "/api/v1/reproducers.tar"] {
        let answer = site.get(path);
        assert!(
            answer.status == 401 && answer.headers.contains_key("www-authenticate"),
            "{path}"
        );
    }
    assert_eq!(site.get("/healthz").status, 200);
    let finding = site.request(
        "GET",
        &path,
        &[("authorization", &format!("Bearer {reader}"))],
        "",
    );
    assert_eq!(finding.json()["history"][1]["actor"], "nightly");

    let connect = |token| Sink::connect_with(&site.server.url(), token, site.folder.path());
    assert!(matches!(
        connect(None),
        Err(Error::Refused { status: 401, .. })
    ));
    let sink = connect(Some(&writer)).unwrap();
    database.revoke_token("nightly").unwrap();
    assert!(matches!(
        sink.submit(&crash(1, "bad")),
        Err(Error::Refused { status: 401, .. })
    ));
    let renewed = database.create_token("nightly", Permission::Write).unwrap();
    assert_eq!(
        connect(Some(&renewed))
            .unwrap()
            .flush()
            .unwrap()
            .receipts
            .len(),
        1
    );

    let copy = site.folder.path().join("copy.db");
    database.backup(&copy).unwrap();
    let stored = String::from_utf8_lossy(&std::fs::read(copy).unwrap()).into_owned();
    assert!(stored.contains("visitor") && !stored.contains(&reader["mirfuzz_".len()..]));
}

#[test]
fn an_address_beyond_loopback_needs_tokens() {
    let folder = tempfile::tempdir().unwrap();
    let started = Server::start(&folder.path().join("a.db"), ServerOptions::new("0.0.0.0:0"));
    assert!(matches!(started, Err(Error::TokensRequired(_))));
}

#[test]
fn a_page_from_another_origin_changes_nothing() {
    let site = Site::new();
    let id = site.submit(&crash(0, "bad"));
    let post = |header| {
        let headers = [
            ("content-type", "application/x-www-form-urlencoded"),
            header,
        ];
        site.request(
            "POST",
            &format!("/findings/{id}"),
            &headers,
            "state=ignored",
        )
        .status
    };
    let foreign = [
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
        ("sec-fetch-site", "cross-site"),
        ("host", "rebound.test"),
    ];
    assert_eq!(foreign.map(post), [403; 5]);
    assert_eq!(site.finding(&id)["state"], "new");
    let own = site.server.url();
    assert_eq!(post(("origin", &own)), 303);
    assert_eq!(site.finding(&id)["state"], "ignored");
}

#[test]
fn what_is_too_large_gets_413() {
    let site = Site::new();
    let mut large = crash(0, "bad").with(Form::Original, 1);
    large.reproducers[0].text = "#".repeat((8 << 20) + 1);
    let answer = site.send("POST", "/api/v1/crashes", json!(large));
    assert_eq!(
        (answer.status, &answer.json()["error"]),
        (413, &json!("a reproducer is over the limit of 8 MiB"))
    );

    // The answer comes before any of the body is sent.
    let mut stream = TcpStream::connect(site.server.address()).unwrap();
    write!(
        stream,
        "POST /api/v1/crashes HTTP/1.1\r\nHost: localhost\r\nContent-Length: 40000000\r\n\r\n"
    )
    .unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[test]
fn a_client_over_its_rate_gets_429_and_loses_nothing() {
    let mut options = ServerOptions::new(ANY_PORT);
    options.rate_limit = NonZero::new(2).unwrap();
    let site = Site::with(options);
    let refused = (0..1000)
        .map(|_| site.get("/api/v1/builds"))
        .find(|answer| answer.status != 200)
        .unwrap();
    assert_eq!(
        (refused.status, refused.headers["retry-after"].as_bytes()),
        (429, &b"1"[..])
    );

    let sink = site.sink();
    (0..3).for_each(|key| drop(sink.submit(&crash(key, "bad")).unwrap()));
    crate::support::eventually("an empty spool", || {
        (sink.flush().unwrap().waiting == 0).then_some(())
    });
    assert_eq!(
        Sink::open(&site.database()).unwrap().findings().unwrap()[0].count,
        3
    );
}

#[test]
fn a_visitor_who_may_only_read_gets_no_form_that_writes() {
    let site = Site::new();
    let [a, b, c] = &["a", "b", "c"].map(|title| site.submit(&crash(title, title)));
    site.triage(a, json!({ "duplicate_of": b }));
    site.sink().join(&[b, c], "seen").unwrap();
    let database = Database::open(&site.database()).unwrap();
    for scope in [Permission::Read, Permission::Write] {
        let token = format!(
            "Bearer {}",
            database.create_token(scope.name(), scope).unwrap()
        );
        for id in [a, b] {
            let page = site.request(
                "GET",
                &format!("/findings/{id}"),
                &[("authorization", &token)],
                "",
            );
            assert_eq!(
                (page.status, page.text.contains("method=\"post\"")),
                (200, scope == Permission::Write)
            );
        }
    }
}
