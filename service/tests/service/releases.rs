//! Each release adds a dump of a database that it wrote, and every later one must serve them all.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use mirfuzz_service::{Database, Harm, Server, ServerOptions, Sink, State};
use serde_json::{Value, json};

use crate::support::{ANY_PORT, Site, Vary, crash};

/// The secret of the token `fixture`.
const TOKEN: &str = "mirfuzz_c77a21cbeb6d092de9d1743f6cf81562b7a7591dfc07a788d113f84763356219";

fn sqlite(database: &Path, configure: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let ran = configure(Command::new("sqlite3").arg("-bail").arg(database)).output();
    let ran = ran.expect("sqlite3 is needed: run scripts/setup.sh");
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}

fn restore(release: &str, database: &Path) {
    let dump = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/releases/{release}.sql"));
    sqlite(database, |shell| shell.stdin(File::open(dump).unwrap()));
}

fn serve(release: &str) -> Site {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a b.db");
    restore(release, &path);
    let server = Server::start(&path, ServerOptions::new(ANY_PORT)).unwrap();
    Site { server, folder }
}

/// This fails if a released migration is edited, where a new one should have been added.
#[test]
fn a_migrated_database_has_the_schema_of_a_new_one() {
    let query = "SELECT sql FROM sqlite_schema ORDER BY name; PRAGMA user_version";
    let schema = |site: Site| sqlite(&site.database(), |shell| shell.arg(query));
    for release in ["0.1", "a31bc3d"] {
        assert_eq!(schema(serve(release)), schema(Site::new()));
    }
}

#[test]
fn the_database_of_the_first_release_is_served() {
    let site = serve("0.1");
    let sink = Sink::connect_with(&site.server.url(), Some(TOKEN), site.folder.path()).unwrap();
    let mut findings = sink.findings().unwrap();
    let database = Database::open(&site.database()).unwrap();
    database.revoke_token("fixture").unwrap();
    assert_eq!(site.get("/").status, 401);
    database.open_to_all().unwrap();

    findings.sort_by_key(|finding| finding.state);
    let summary = Vec::from_iter(findings.iter().map(|one| (one.state, one.count)));
    let expected = [(State::New, 1), (State::Reported, 3), (State::Fixed, 1)];
    assert_eq!(summary, expected);
    for finding in &findings {
        let smallest = &sink.reproducers(&finding.id).unwrap()[0];
        assert_eq!(
            (&finding.cause, finding.harm),
            (&finding.id, Harm::BadMachineCode)
        );
        assert!(smallest.text.starts_with("# RUN: llc"));
        assert_eq!(site.get(&format!("/findings/{}", finding.id)).status, 200);
    }
    for path in ["/", "/runs", "/reduce/1", "/feed.atom"] {
        assert_eq!(site.get(path).status, 200, "{path}");
    }

    // Keys, signatures and merges still mean what they meant.
    let submit = |key| sink.submit(&crash(key, "merged")).unwrap().unwrap();
    let [known, unknown] = ["fixture-0", "later"].map(submit);
    assert!(!known.counted && unknown.counted);
    assert_eq!(unknown.finding, findings[1].id);
    let fixed = |version| {
        let found = crash(version, &findings[2].title).under(version);
        sink.submit(&found).unwrap().unwrap().reopened
    };
    assert_eq!(["21.1.0", "25.1.0"].map(fixed), [false, true]);
    let merged = crash(0, "merged").failure.signature.id();
    assert_eq!(
        site.triage(&merged, json!({ "state": "new" })).json()["count"],
        2
    );
}

#[test]
fn the_database_of_a31bc3d_is_whole_and_is_rated_afresh() {
    const FACTS: &str = "
        SELECT id, title, state, link, duplicate_of, cause, fixed_on, count, targets, first_seen, last_seen
        FROM findings ORDER BY id;
        SELECT id, variant, text, failure, origin FROM reproducers ORDER BY id;
        SELECT id, signature, target, finding, home FROM variants ORDER BY id;
        SELECT hex(key) FROM crashes; SELECT * FROM samples; SELECT * FROM results; SELECT * FROM retests;
        SELECT * FROM events; SELECT * FROM evidence; SELECT * FROM runs; SELECT * FROM builds";
    let facts = |database: &Path| sqlite(database, |shell| shell.arg(FACTS));
    let site = serve("a31bc3d");
    let untouched = site.folder.path().join("untouched.db");
    restore("a31bc3d", &untouched);
    assert_eq!(facts(&site.database()), facts(&untouched));

    let listed = site.get("/api/v1/findings").json()["findings"].take();
    let listed = listed.as_array().unwrap();
    let fields = |one: &Value| {
        ["title", "harm", "instructions", "from_ir", "flaky"].map(|field| one[field].clone())
    };
    assert_eq!(
        json!(Vec::from_iter(listed.iter().map(fields))),
        json!([
            ["fixed", "crash", 2, false, false],
            ["dies with debug information", "crash", 2, true, false],
            ["flaky", "crash", 2, false, true],
            ["stressed", "bad-machine-code", 3, false, false],
            ["ignored", "tooling-gap", 2, false, false],
        ])
    );
    assert_eq!(
        listed[1]["marks"],
        json!(["default-options", "reached-from-ssa"])
    );
    let pages = listed
        .iter()
        .map(|one| format!("/findings/{}", one["id"].as_str().unwrap()));
    for path in pages.chain(["/", "/runs/first", "/findings?target=riscv"].map(String::from)) {
        assert_eq!(site.get(&path).status, 200, "{path}");
    }
}

#[test]
fn a_bug_keeps_the_id_of_its_older_signature_and_another_bug_gets_its_own() {
    let site = Site::new();
    let selecting = |key: &str, title: &str, node: &str| {
        let mut crash = crash(key, title);
        crash.failure.log = format!("LLVM ERROR: Cannot select: t3: i64,ch = {node} t0\n");
        crash
    };
    let old = site.submit(&selecting("a", "Cannot select", "AtomicLoad"));
    site.triage(&old, json!({"state": "ignored"}));
    assert_eq!(
        site.submit(&selecting("b", "Cannot select [AtomicLoad]", "AtomicLoad")),
        old
    );
    let other = site.submit(&selecting("c", "Cannot select [AtomicSwap]", "AtomicSwap"));
    assert_eq!(
        [&old, &other].map(|id| site.finding(id)["state"].clone()),
        ["ignored", "new"]
    );

    let named = site.submit(&crash("d", "stray directive in first"));
    assert_eq!(site.submit(&crash("e", "stray directive in NAME")), named);
}
