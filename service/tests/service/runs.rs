//! When a run happened, how it ended, and what it found.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use mirfuzz_finding::Crash;
use mirfuzz_service::{Ending, Run, Server, ServerOptions, Statistics};
use serde_json::{Value, json};

use crate::support::{Site, build, crash, eventually};

fn found_in(run: &Run, title: &str) -> Crash {
    let mut found = crash(format!("{} {title}", run.id()), title);
    found.run = Some(run.id().to_owned());
    found
}

fn runs(site: &Site) -> Value {
    site.get("/api/v1/runs").json()
}

#[test]
fn a_run_from_the_spool_keeps_its_time_and_its_findings() {
    const DAY: u64 = 24 * 3600;
    let site = Site::new();
    let (sink, database, address) = (site.sink(), site.database(), site.server.address());
    let Site { server, folder } = site;
    drop(server);
    let offline = sink.start_run("offline", &build("22.1.8")).unwrap();
    for title in ["yesterday's", "of both"] {
        assert_eq!(sink.submit(&found_in(&offline, title)).unwrap(), None);
    }
    sink.end_run(
        &offline,
        &Statistics::default(),
        mirfuzz_service::Ending::Completed,
    )
    .unwrap();
    drop(sink);
    let spools = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for file in spools.filter_map(|path| fs::read_dir(path).ok()).flatten() {
        let yesterday = SystemTime::now() - Duration::from_secs(DAY);
        File::open(file.unwrap().path())
            .unwrap()
            .set_modified(yesterday)
            .unwrap();
    }

    let server = Server::start(&database, ServerOptions::new(&address.to_string())).unwrap();
    let site = Site { server, folder };
    let local = mirfuzz_service::Sink::open(&database).unwrap();
    let today = local.start_run("today", &build("22.1.8")).unwrap();
    for title in ["today's", "of both"] {
        local.submit(&found_in(&today, title)).unwrap();
    }
    assert_eq!(site.sink().flush().unwrap().waiting, 0);

    let runs = runs(&site);
    let started = |at: usize| runs[at]["started"].as_u64().unwrap();
    assert!((started(0) - started(1)).abs_diff(DAY) < 60, "{runs}");
    assert_eq!([&runs[0]["new_findings"], &runs[1]["new_findings"]], [1, 2]);
    let overview = site.get("/").text;
    let (overview, _) = overview.split_once("Still open").unwrap();
    assert_eq!(
        ["today&#39;s", "yesterday", "of both"].map(|title| overview.contains(title)),
        [true, false, false]
    );
    assert_eq!(
        site.send("POST", "/api/v1/crashes?age=-1", json!(crash(0, "bad")))
            .status,
        400
    );
}

#[test]
fn a_runs_count_is_the_length_of_its_list_after_a_merge() {
    let site = Site::new();
    let run = site.sink().start_run("run", &build("22.1.8")).unwrap();
    let [a, b] = ["a", "b"].map(|title| site.submit(&found_in(&run, title)));
    site.triage(&a, json!({ "duplicate_of": b }));
    assert_eq!(runs(&site)[0]["new_findings"], 1);
    assert!(
        site.get(&format!("/findings?state=all&run={}", run.id()))
            .text
            .contains("<h1>1 finding</h1>")
    );
}

#[test]
fn a_run_shows_how_it_ended() {
    Site::on_both(|site, sink| {
        for (ending, shown) in [
            (Ending::Stopped, "status stopped"),
            (Ending::Failed("llc is gone".repeat(9999)), "llc is gone"),
            (Ending::Completed, "status finished"),
        ] {
            let run = sink.start_run("run", &build("22.1.8")).unwrap();
            assert!(!site.get("/runs").text.contains(shown));
            sink.end_run(&run, &Statistics::default(), ending).unwrap();
            assert!(site.get("/runs").text.contains(shown));
            assert_eq!(runs(site)[0]["finished"], true);
        }
    });
}

#[test]
fn a_silent_campaign_still_shows_life() {
    let site = Site::new();
    let sink = site.sink();
    let run = sink.start_run("reducing", &build("22.1.8")).unwrap();
    sink.update_run(
        &run,
        &Statistics {
            cases: 7,
            ..Statistics::default()
        },
    )
    .unwrap();
    let last_word = runs(&site)[0]["updated"].clone();
    eventually("a heartbeat", || {
        (runs(&site)[0]["updated"] != last_word).then_some(())
    });
    assert_eq!(runs(&site)[0]["statistics"]["cases"], 7);
}

#[test]
fn the_overview_says_that_nothing_is_new_only_after_a_run_that_tested() {
    const HOUR: u32 = 3600;
    for (age, ending, cases, expected) in [
        (0, json!("completed"), 9, "Nothing new"),
        (0, json!("completed"), 0, "tested nothing"),
        (0, json!({ "failed": "llc is gone" }), 9, "llc is gone"),
        (HOUR, json!(null), 9, "has gone silent"),
    ] {
        let site = Site::new();
        let post = |path: &str, body| {
            assert_eq!(
                site.send("POST", &format!("/api/v1/{path}"), body).status,
                200
            )
        };
        let run = |id: &str, elapsed: u32, ending: &Value| {
            json!({ "id": id, "build": build("22.1.8"), "elapsed": elapsed, "finished": !ending.is_null(), "ending": ending,
                    "statistics": { "cases": cases, "targets": { "avr": { "cases": cases } } } })
        };
        // It was found by a run of days, which the last one overlaps.
        post(
            &format!("crashes?age={}", 30 * HOUR),
            json!(crash(0, "old")),
        );
        post("runs", run("long", 72 * HOUR, &json!("completed")));
        post(&format!("runs?age={age}"), run("last", 60, &ending));
        let overview = site.get("/").text;
        assert!(overview.contains(expected), "{expected}");
        assert_eq!(overview.contains("Nothing new"), expected == "Nothing new");
    }
}

#[test]
fn a_runs_page_shows_what_was_not_tested() {
    use mirfuzz_service::{Blocks, Missed, Names, TargetStatistics, Tested, Touched};
    let names = |all: u64, name: &str| Names {
        all,
        touched: 1,
        untouched: vec![name.to_owned(); all as usize - 1],
    };
    let missed = Missed {
        function: "operator<script>".to_owned(),
        blocks: 7,
        lines: vec!["Fold.cpp:12".to_owned()],
        ..Missed::default()
    };
    let touched = Touched {
        opcodes: names(30_001, "NEVER"),
        passes: names(2, "idle-pass"),
        sampled: 12,
    };
    let tested = Tested {
        patch: Some(Blocks {
            blocks: 7,
            reached: 0,
            missed: vec![missed],
        }),
        targets: [("avr".to_owned(), touched)].into(),
        ..Tested::default()
    };
    let counts = TargetStatistics {
        cases: 900,
        judged: Some(876),
        findings: Some(0),
        ..TargetStatistics::default()
    };
    let statistics = Statistics {
        oracles: [("debug".to_owned(), counts)].into(),
        ..Statistics::default()
    };
    Site::on_both(|site, sink| {
        let run = sink.start_run("run", &build("22.1.8")).unwrap();
        let api = format!("/api/v1/runs/{}/tested", run.id());
        assert_eq!(site.get(&api).json()["targets"], json!({}));
        let run = run.having_tested(tested.clone());
        sink.end_run(&run, &statistics, Ending::Completed).unwrap();
        let page = site.get(&format!("/runs/{}", run.id())).text;
        for words in [
            "No case reached the patch",
            "Fold.cpp:12",
            "30,000 of 30,001 opcodes",
            "and 5,000 more",
            "idle-pass",
            ">876<",
        ] {
            assert!(page.contains(words), "{words}");
        }
        assert!(!page.contains("operator<script>"));
        assert_eq!(site.get(&api).json()["patch"]["blocks"], 7);
        assert_eq!(site.get("/api/v1/runs/none/tested").status, 404);
    });
}
