//! Reduction as a service, through the real `mirfuzz reduce`.

use std::fs;

use serde_json::{Value, json};

use crate::server::{Api, FAILING, SERVE, Server, eventually, plant_crash};
use crate::support::Folder;

fn start(folder: &Folder, options: &[&str]) -> Server {
    let mut command = folder.command(&SERVE);
    command.args(["--llc", "./crashing-llc"]).args(options);
    Server::of(folder, &mut command)
}

fn wait_for(api: &Api, id: u32, state: &str) -> Value {
    eventually(state, || {
        let job = api.get(&format!("jobs/{id}"));
        let is_there = job["state"] == state;
        assert!(is_there || job["finished"].is_null(), "{job}");
        is_there.then_some(job)
    })
}

#[test]
fn a_job_survives_a_stop_and_a_kill_and_gives_a_file_that_still_fails() {
    let folder = Folder::new();
    plant_crash(&folder);
    let hold = folder.write("hold", "");
    let server = start(&folder, &[]);
    let saved = format!("\u{feff}{}", FAILING.replace('\n', "\r\n"));
    let upload = json!({ "name": "../it's $(big).MIR", "text": saved });
    server.api.post("jobs", &upload);
    wait_for(&server.api, 1, "running");
    server.stop();
    let server = start(&folder, &[]);
    wait_for(&server.api, 1, "running");
    drop(server);

    fs::remove_file(hold).unwrap();
    let server = start(&folder, &[]);
    wait_for(&server.api, 1, "done");
    let reduced = server.api.text("jobs/1/reduced.mir");
    assert!(!reduced.contains("SUBWri"), "{reduced}");
    folder.write("reduced.mir", &reduced);
    let check = ["check", "reduced.mir", "--llc", "./crashing-llc"];
    assert!(folder.mirfuzz(&check).expect(1).stdout.contains("SIGSEGV"));
    assert!(!folder.path("mirfuzz.db-jobs").exists());
}

#[test]
fn a_job_that_cannot_be_done_says_why() {
    let folder = Folder::new();
    plant_crash(&folder);
    let server = start(&folder, &[]);
    for (name, text, args, cause) in [
        ("a.o", FAILING, json!([]), "must end in .mir or .ll"),
        (
            "a.mir",
            "Dear all,\n---\nit crashes.",
            json!([]),
            "neither Machine IR nor",
        ),
        ("a.mir", " ", json!([]), "the file is empty"),
        ("a.mir", "name: f", json!([]), "give the arguments"),
        ("a.mir", "name: f", json!(["-load=a.so"]), "not allowed"),
        (
            "a.mir",
            "name: f",
            json!(["-filetype", "obj"]),
            "not allowed",
        ),
        (
            "a.mir",
            "name: f",
            json!(["-pass-remarks-output", "a"]),
            "not allowed",
        ),
        (
            "a.ll",
            "; RUN: llc -stats-file=a\ndeclare void @f()",
            json!([]),
            "not allowed",
        ),
    ] {
        let upload = json!({ "name": name, "text": text, "args": args });
        let (status, answer) = server.api.try_post("jobs", &upload).unwrap();
        let error = answer["error"].as_str().unwrap_or_default();
        assert!(status == 400 && error.contains(cause), "{status} {answer}");
    }

    let log_of = |server: &Server, id, text: &str| {
        let upload = json!({ "name": "a.mir", "text": text });
        server.api.post("jobs", &upload);
        wait_for(&server.api, id, "failed")["log"].to_string()
    };
    let log = log_of(&server, 1, &FAILING.replace("42", "43"));
    assert!(log.contains("nothing to reduce"), "{log}");
    server.stop();

    folder.write("hold", "");
    let log = log_of(&start(&folder, &["--job-time", "1s"]), 2, FAILING);
    assert!(log.contains("time limit of 1s"), "{log}");
}

const IR: &str = "\
; RUN: llc -mtriple=aarch64 -o /dev/null %s
define i32 @f(i32 %a) {
  %b = sub i32 7, %a
  %c = mul i32 %b, %b
  %d = add i32 %c, 42
  ret i32 %d
}
";

#[test]
fn ir_comes_back_as_ir_and_a_hang_comes_back_at_all() {
    let folder = Folder::new();
    plant_crash(&folder);
    let hold = folder.path("hold");
    let script = format!(
        r#"input=$(cat)
if printf %s "$input" | grep -q 'add i32 .*, 42' && ! echo "$*" | grep -q 'start-\|run-pass'; then
  if [ -e '{}' ] && ! printf %s "$input" | grep -q 'sub i32'; then sleep 60; fi
  kill -SEGV $$
fi
printf '%s\n' "$input" | "$LLC" "$@""#,
        hold.display()
    );
    folder.faulty_llc("crashing-llc", &script);
    let upload = json!({ "name": "a.ll", "text": IR });
    let server = start(&folder, &[]);
    server.api.post("jobs", &upload);
    let job = wait_for(&server.api, 1, "done");
    let reduced = server.api.text("jobs/1/reduced.ll");
    assert!(
        reduced.contains(", 42") && !reduced.contains("mul"),
        "{reduced}"
    );
    assert_eq!(
        json!([job["input_instructions"], job["output_bytes"]]),
        json!([4, null])
    );
    server.stop();

    folder.write("hold", "");
    let server = start(&folder, &["--job-time", "4s"]);
    server.api.post("jobs", &upload);
    assert!(
        wait_for(&server.api, 2, "done")["log"]
            .to_string()
            .contains("time limit")
    );
    assert!(server.api.text("jobs/2/reduced.ll").contains(", 42"));
}
