//! How a real campaign's end shows on the server.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::planted::{plant, using};
use crate::server::{Process, Server, eventually};
use crate::support::{Folder, Ran};

const FUZZ: &str =
    "fuzz --target aarch64 --oracle verifier --scenario control-flow --no-reduce -j1 --time 1h";

#[test]
fn a_campaign_that_is_stopped_or_fails_is_not_finished() {
    let folder = Folder::new();
    plant(&folder);
    let server = Server::start(&folder);
    let ending_after = |event: &dyn Fn(u32)| -> Value {
        let mut command = folder.command(&Vec::from_iter(FUZZ.split(' ')));
        let command = using(&folder, &mut command).stdout(Stdio::null());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("Planted")));
        event(child.id());
        log.for_each(drop);
        child.wait().unwrap();
        server.api.get("runs")[0]["ending"].take()
    };

    let stopped = ending_after(&|id| {
        Ran::of(Command::new("sh").args(["-c", "kill -INT $0", &id.to_string()])).expect(0);
    });
    assert_eq!(stopped, "stopped");
    let failed = ending_after(&|_| folder.faulty_llc("planted-llc", "exit 127"));
    assert!(
        failed["failed"].to_string().contains("planted-llc"),
        "{failed}"
    );
}

#[test]
fn every_crash_of_a_run_counts_for_its_finding() {
    let folder = Folder::new();
    plant(&folder);
    let server = Server::start(&folder);
    let mut command = folder.command(&Vec::from_iter(FUZZ.split(' ')));
    let command = using(&folder, &mut command).stdout(Stdio::null());
    let mut campaign = Process(command.stderr(Stdio::null()).spawn().unwrap());
    let crashes = || server.api.get("runs")[0]["statistics"]["crashes"].as_u64();
    // Far past the few that are confirmed.
    eventually("many crashes", || crashes().filter(|count| *count >= 20));
    assert!(campaign.0.try_wait().unwrap().is_none());
    let of_run = crashes().unwrap();
    let findings = server.api.get("findings")["findings"].take();
    let counts = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["count"].as_u64().unwrap());
    assert!(counts.sum::<u64>() >= of_run, "{of_run}: {findings}");
}
