//! A server that is killed, runs out of disk, or is stopped, loses nothing.

use std::fs;
use std::process::Command;
use std::sync::mpsc;
use std::thread;

use serde_json::Value;

use crate::server::{Api, SERVE, Server, crash, eventually};
use crate::support::{Folder, Ran};

/// Keys of one length share a finding.
fn upload(key: &str) -> Value {
    crash(key, &"x".repeat(key.len()), "aarch64")
}

fn is_counted(api: &Api, key: &str) -> bool {
    api.post("crashes", &upload(key))["counted"] == true
}

fn crashes_held(api: &Api) -> usize {
    let page = api.get("findings");
    let counts = page["findings"].as_array().unwrap().iter();
    let total: u64 = counts.map(|one| one["count"].as_u64().unwrap()).sum();
    total as usize
}

/// By SQLite's own shell, which shares no code with the server.
fn assert_intact(folder: &Folder) {
    let mut sqlite = Command::new("sqlite3");
    sqlite.arg(folder.path("mirfuzz.db"));
    sqlite.arg("PRAGMA integrity_check; PRAGMA foreign_key_check");
    assert_eq!(Ran::of(&mut sqlite).expect(0).stdout, "ok\n");
}

#[test]
fn twenty_kills_during_uploads_lose_no_acknowledged_crash() {
    const KILLS: usize = 20;
    const CLIENTS: usize = 4;
    let folder = Folder::new();
    let (mut acknowledged, mut cut_off) = (Vec::new(), Vec::new());
    for round in 0..KILLS {
        let server = Server::start(&folder);
        let (sender, receipts) = mpsc::channel();
        let clients = Vec::from_iter((0..CLIENTS).map(|client| {
            let (api, sender) = (server.api.clone(), sender.clone());
            thread::spawn(move || {
                let mut keys = (0..).map(|index| format!("{round}-{client}-{index}"));
                keys.find(|key| match api.try_post("crashes", &upload(key)) {
                    Some((status, _)) => sender.send((status, key.clone())).is_err(),
                    None => true,
                })
            })
        }));
        drop(sender);
        acknowledged.extend(receipts.iter().take(1 + round));
        drop(server);
        acknowledged.extend(receipts.iter());
        cut_off.extend(clients.into_iter().flat_map(|one| one.join().unwrap()));
    }

    let server = Server::start(&folder);
    for (status, key) in &acknowledged {
        assert_eq!((*status, is_counted(&server.api, key)), (200, false));
    }
    // Whether or not these had been stored, sending them again leaves one of each.
    for key in &cut_off {
        is_counted(&server.api, key);
    }
    let sent = acknowledged.len() + KILLS * CLIENTS;
    assert_eq!(crashes_held(&server.api), sent);
    drop(server);
    assert_intact(&folder);
}

#[test]
fn a_disk_that_takes_no_more_is_explained_and_loses_nothing() {
    let folder = Folder::new();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 2000; exec "$@""#, "sh"]);
    limited.arg(env!("CARGO_BIN_EXE_mirfuzz")).args(SERVE);
    let server = Server::of(&folder, limited.current_dir(folder.path(".")));
    let answers = (0..1000).map(|key| server.api.try_post("crashes", &upload(&key.to_string())));
    let mut answers = answers.map(Option::unwrap).enumerate();
    let (stored, (status, answer)) = answers.find(|(_, answer)| answer.0 != 200).unwrap();
    assert!(stored > 0 && status == 507, "{stored}, {status}: {answer}");
    assert!(answer["error"].as_str().unwrap().starts_with("the disk"));
    assert_eq!(crashes_held(&server.api), stored);
    drop(server);

    let server = Server::start(&folder);
    assert_eq!(crashes_held(&server.api), stored);
    assert!(is_counted(&server.api, &stored.to_string()));
    server.stop();
    assert_intact(&folder);
}

#[test]
fn a_stopped_server_leaves_one_file_and_a_log_of_requests() {
    let folder = Folder::new();
    let server = Server::start(&folder);
    assert!(is_counted(&server.api, "a"));
    folder.mirfuzz(&["backup", "copy.db"]).expect(0);
    server.stop();
    let log = fs::read_to_string(folder.path("server.log")).unwrap();
    assert!(log.contains("POST /api/v1/crashes 200"), "{log}");
    assert!(!folder.path("mirfuzz.db-wal").exists());

    let copy = Server::of(&folder, folder.command(&SERVE).args(["--db", "copy.db"]));
    assert_eq!(crashes_held(&copy.api), 1);
}

#[test]
fn a_token_is_created_listed_and_revoked() {
    let folder = Folder::new();
    let token = |args: &[&str]| folder.mirfuzz(&[&["token"], args].concat());
    let first = token(&["create", "ci"]).expect(0);
    assert!(first.stderr.contains("there was no database mirfuzz.db"));
    let secret = first.stdout;
    assert!(token(&["list"]).stdout.starts_with("ci\twrite\t"));
    token(&["create", "ci"]).expect_error("already a token named `ci`");
    let second = token(&["create", "visitor", "--read-only"]).expect(0);
    assert_eq!(second.stderr, "");

    let server = Server::start(&folder);
    let mut retest = folder.command(&["retest", "--server", &server.api.url]);
    retest.env("MIRFUZZ_SPOOL", folder.path("spool"));
    Ran::of(retest.env("MIRFUZZ_TOKEN", secret)).expect(0);
    token(&["revoke", "ci"]).expect(0);
    Ran::of(&mut retest).expect_error("status 401");
}

#[test]
fn a_missing_or_unusable_database_is_one_line_of_error() {
    let folder = Folder::new();
    for args in [&["backup", "copy.db"][..], &["regroup"], &["retest"]] {
        folder.mirfuzz(args).expect_error("no database mirfuzz.db");
    }
    folder.write("mirfuzz.db", &"not a database\n".repeat(100));
    folder.mirfuzz(&SERVE).expect_error("is corrupt");
}

#[test]
fn an_idle_server_reduces_what_was_stored_unreduced() {
    let folder = Folder::new();
    let code = "; RUN: llc -mtriple=x86_64-linux-gnu -o - %s\ndefine i7 @f(float %a, float %b) {\n  \
                %m = fmul float %a, %b\n  %r = call i7 @llvm.lround.i7.f32(float %m)\n  \
                %s = add i7 %r, 1\n  ret i7 %s\n}\n";
    folder.write("bug.ll", code);
    folder
        .mirfuzz(&["import", "bug.ll", "--no-reduce"])
        .expect(0);
    let mut command = folder.command(&SERVE);
    let server = Server::of(&folder, command.args(["--reduce-every", "1s"]));
    eventually("the reduction", || {
        let listed = server.api.get("findings");
        (listed["findings"][0]["instructions"] == 2).then_some(())
    });
    server.stop();
}
