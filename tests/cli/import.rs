use std::fs;

use serde_json::json;

use crate::planted::{self, OPCODE};
use crate::server::{FAILING, Server};
use crate::support::{Folder, Ran};

fn import(folder: &Folder, args: &[&str]) -> Ran {
    let mut command = folder.command(&["import", "--json"]);
    Ran::of(planted::using(folder, command.args(args)))
}

#[test]
fn a_failing_file_is_reduced_and_importing_it_again_adds_nothing() {
    let folder = Folder::new();
    planted::plant(&folder);
    let text = FAILING.replace(
        "SUBWri %0, 7, 0",
        &format!("{OPCODE} %0, %0, implicit-def $nzcv"),
    );
    fs::create_dir(folder.path("files")).unwrap();
    folder.write("files/fails.mir", &text);
    folder.write(
        "files/passes.mir",
        &format!("# ORACLE: verifier\n{FAILING}"),
    );
    folder.write("files/notes.txt", "not taken");
    let first = import(&folder, &["files"]).expect(0).json();
    assert_eq!(
        [&first["files"], &first["added"], &first["passing"]],
        [2, 1, 1]
    );
    assert_eq!(first["findings"][0]["new"], true);
    assert_eq!(first["findings"][0]["targets"], json!(["aarch64"]));

    folder.write(
        "files/fails.mir",
        &format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
    );
    let second = import(&folder, &["files/fails.mir"]).expect(0).json();
    assert_eq!(second["added"], 0);
    assert_eq!(second["findings"][0]["new"], false);

    let server = Server::start(&folder);
    let finding = format!("findings/{}", first["findings"][0]["id"].as_str().unwrap());
    assert_eq!(server.api.get(&finding)["count"], 1);
    let reduced = server.api.text(&format!("{finding}/reproducer.mir"));
    assert!(
        reduced.contains(OPCODE) && !reduced.contains("ADDWri"),
        "{reduced}"
    );
}

#[test]
fn a_file_that_is_refused_is_named_and_the_others_go_on() {
    let folder = Folder::new();
    planted::plant(&folder);
    folder.write("bare.mir", &FAILING.replace("RUN:", ""));
    folder.write("invalid.mir", &FAILING.replace("ADDWri", "NOSUCH"));
    folder.write("crash-stray", "bytes");
    fs::create_dir(folder.path("parse")).unwrap();
    folder.write("parse/oom-huge", &"x".repeat(2 << 20));
    folder.write("parse/timeout-harmless", "name: f");
    let ran = import(&folder, &["."]).expect(2);
    for cause in [
        "bare.mir has no RUN:",
        "invalid.mir:10:",
        "--fuzz-target",
        "limit of 1 MiB",
    ] {
        assert!(ran.stderr.contains(cause), "{cause}: {}", ran.stderr);
    }
    assert_eq!([&ran.json()["refused"], &ran.json()["passing"]], [4, 1]);
    import(&folder, &["nowhere"]).expect_error("nowhere");
}

#[test]
fn the_death_of_mirfuzz_in_a_replay_is_a_finding_of_its_own_kind() {
    let folder = Folder::new();
    // The replay asks llc for its version, and the import has done so before.
    folder.write(
        "killer",
        &format!(
            "#!/bin/sh\n[ -n \"$MIRFUZZ_STREAM\" ] && kill -ABRT $PPID\nexec '{}' \"$@\"\n",
            crate::support::LLC.display()
        ),
    );
    Ran::of(
        std::process::Command::new("install")
            .arg(folder.path("killer"))
            .arg(folder.path("llc")),
    )
    .expect(0);
    folder.write("crash-1", "\u{1}\u{2}");
    let args = [
        "import",
        "crash-1",
        "--fuzz-target=passes",
        "--llc=./llc",
        "--json",
    ];
    let report = folder.mirfuzz(&args).expect(0).json();
    let finding = &report["findings"][0];
    assert_eq!(
        [&finding["oracle"], &finding["title"]],
        ["panic", "ends with SIGABRT"]
    );
    assert_eq!(folder.mirfuzz(&args).expect(0).json()["added"], 0);

    let id = finding["id"].as_str().unwrap();
    let server = Server::start(&folder);
    assert!(
        server
            .api
            .text(&format!("findings/{id}/reproducer.mir"))
            .ends_with("\n0102\n")
    );
}

#[test]
fn a_folder_may_hold_ir() {
    let folder = Folder::new();
    let script = r#"input=$(cat)
case "$input" in *"mul i32"*)
    printf "Stack dump:\n1.\tRunning pass 'Planted' on function '@f'\n" >&2; kill -SEGV $$ ;;
esac
printf '%s\n' "$input" | "$LLC" "$@""#;
    folder.faulty_llc("planted-llc", script);
    fs::create_dir(folder.path("files")).unwrap();
    let text = "; RUN: llc -mtriple=aarch64 %s\n; ORACLE: verifier\n\
                define i32 @f(i32 %a) {\n  %b = mul i32 %a, %a\n  ret i32 %b\n}\n";
    folder.write("files/fails.ll", text);
    let report = import(&folder, &["files"]).expect(0).json();
    assert_eq!([&report["files"], &report["added"]], [1, 1]);
}
