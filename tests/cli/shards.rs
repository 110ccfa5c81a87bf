//! Several machines and one server, as processes on loopback.

use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use crate::planted;
use crate::server::{Process, Server, eventually};
use crate::support::{Folder, Ran};

const SHARDS: usize = 4;

fn shard(folder: &Folder, index: usize, store: &str) -> Command {
    let mut command = folder.command(&["fuzz", "--target=aarch64", "--scenario=control-flow"]);
    command.args([
        "--oracle=verifier",
        "--cases=12",
        "-j1",
        "--no-reduce",
        "--json",
        store,
    ]);
    planted::using(folder, command.arg(format!("--shard={index}/{SHARDS}")));
    command
}

fn crashes(report: &Value) -> u64 {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| finding["count"].as_u64().unwrap())
        .sum()
}

#[test]
fn a_killed_worker_and_a_restarted_server_lose_and_repeat_nothing() {
    let folder = Folder::new();
    planted::plant(&folder);
    let server = Server::start(&folder);
    let (api, store) = (server.api.clone(), format!("--server={}", server.api.url));
    let report = |index: usize| folder.path(&format!("report-{index}"));
    let start = |index| {
        let mut command = shard(&folder, index, &store);
        command.stderr(File::create(report(index).with_extension("log")).unwrap());
        Process(
            command
                .stdout(File::create(report(index)).unwrap())
                .spawn()
                .unwrap(),
        )
    };
    let mut workers: Vec<_> = (0..SHARDS).map(start).collect();

    let early = eventually("a crash", || {
        Some(crashes(&api.get("findings"))).filter(|&count| count > 0)
    });
    drop(server);
    let is_running = |worker: &mut Process| worker.0.try_wait().unwrap().is_none();
    let victim = workers.iter_mut().position(is_running).unwrap();
    // As a scheduler would, start it again from nothing.
    drop(workers.remove(victim));
    workers.push(start(victim));
    let is_crash = |entry: walkdir::DirEntry| entry.file_name().to_string_lossy().starts_with("1-");
    let spooled = || {
        walkdir::WalkDir::new(folder.path("spool"))
            .into_iter()
            .flatten()
            .any(is_crash)
    };
    eventually("a crash in the spool", || spooled().then_some(()));
    let address = api.url.trim_start_matches("http://").trim_end_matches('/');
    let server = Server::of(
        &folder,
        &mut folder.command(&["serve", "--listen", address]),
    );

    for worker in &mut workers {
        assert!(worker.0.wait().unwrap().success());
    }
    // Whatever a worker that ended in the outage left is sent by the next command.
    fs::create_dir(folder.path("empty")).unwrap();
    Ran::of(planted::using(
        &folder,
        &mut folder.command(&["import", "empty", &store]),
    ))
    .expect(0);

    // The store counts a case once, so the sum also shows that no two shards ran the same.
    let found = |index| crashes(&fs::read_to_string(report(index)).unwrap().parse().unwrap());
    let found: u64 = (0..SHARDS).map(found).sum();
    assert!(found > early && !spooled());
    assert_eq!(crashes(&server.api.get("findings")), found);
}
