//! No output takes the place of what the user had.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::server::{FAILING, Server, crash, plant_crash};
use crate::support::Folder;

#[test]
fn no_command_replaces_its_input_or_a_database() {
    let folder = Folder::new();
    let server = Server::start(&folder);
    let id = &server.api.submit(&crash("a", "bad", "aarch64"));
    server.stop();
    folder.write("a.mir", FAILING);
    symlink("a.mir", folder.path("link.mir")).unwrap();
    for command in ["regression-test", "lift", "reduce"] {
        for output in ["a.mir", "./link.mir"] {
            folder
                .mirfuzz(&[command, "a.mir", "-o", output])
                .expect_error("is the input");
        }
        folder
            .mirfuzz(&[command, "a.mir", "-o", "mirfuzz.db"])
            .expect_error("database");
    }
    for command in [
        &["repro", id, "-o"][..],
        &["fuzz", "--activity"],
        &["nightly", "--summary"],
    ] {
        folder
            .mirfuzz(&[command, &["mirfuzz.db"]].concat())
            .expect_error("is the input");
        folder
            .mirfuzz(&[command, &["mirfuzz.db-wal"]].concat())
            .expect_error("database");
    }
    assert_eq!(fs::read_to_string(folder.path("a.mir")).unwrap(), FAILING);
    assert_eq!(
        folder
            .mirfuzz(&["repro", id, "-o", "/dev/stdout"])
            .expect(0)
            .stdout,
        FAILING
    );
}

#[test]
fn updates_of_known_failures_at_one_time_keep_each_line_and_the_link() {
    let folder = Folder::new();
    plant_crash(&folder);
    let file = folder.write("real.txt", "arm 0123456789ab\r");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.txt", folder.path("known.txt")).unwrap();
    // Each has read the file before any may write it.
    let hold = folder.write("hold", "");
    let children = ["SEGV", "ILL", "FPE"].map(|signal| {
        let script = fs::read_to_string(folder.path("crashing-llc")).unwrap();
        folder.program(
            signal,
            &script
                .replace("SEGV", signal)
                .replace("  while", "  touch \"$0.waits\"; while"),
        );
        folder.write("a.mir", FAILING);
        let mut command = folder.command(&[
            "check",
            "a.mir",
            "--oracle=verifier",
            "--known=known.txt",
            "--update-known",
        ]);
        let child = command
            .arg(format!("--llc=./{signal}"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        crate::server::eventually("a check", || {
            folder
                .path(&format!("{signal}.waits"))
                .exists()
                .then_some(())
        });
        child
    });
    fs::remove_file(hold).unwrap();
    assert!(children.map(|mut child| child.wait().unwrap().success()) == [true; 3]);
    assert_eq!(fs::read_to_string(&file).unwrap().lines().count(), 4);
    assert!(folder.path("known.txt").is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
