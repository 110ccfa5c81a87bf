use std::net::TcpListener;
use std::time::Duration;

use super::*;
use crate::process::{self, Finished, Limits};

fn shell(script: &str, confinement: &Confinement) -> Finished {
    let mut command = Command::new("bash");
    command.args(["-c", script]);
    process::run(
        &mut command,
        b"",
        Limits::of_cpu(Duration::from_secs(5)),
        confinement,
    )
    .unwrap()
}

#[test]
fn a_child_has_only_its_own_files() {
    let [input, scratch, other] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let confinement = Confinement::default()
        .reading(input.path())
        .writing(scratch.path());
    for (folder, may_read, may_write) in [
        (&input, true, false),
        (&scratch, true, true),
        (&other, false, false),
    ] {
        let file = folder.path().join("file");
        std::fs::write(&file, "old").unwrap();
        let read = shell(&format!("cat {}", file.display()), &confinement);
        assert_eq!(read.stdout == b"old", may_read, "{read:?}");
        shell(
            &format!("echo new >{0}; touch {0}.2", file.display()),
            &confinement,
        );
        assert_eq!(std::fs::read(&file).unwrap() != b"old", may_write);
        assert_eq!(file.with_extension("2").exists(), may_write);
    }
    // The thread that started it is as free as before.
    std::fs::write(other.path().join("ours"), "").unwrap();
}

#[test]
fn a_child_has_no_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for protocol in ["tcp", "udp"] {
        let script = format!(
            "echo >/dev/{protocol}/127.0.0.1/{}",
            listener.local_addr().unwrap().port()
        );
        assert!(shell(&script, &Confinement::none()).succeeded());
        assert!(!shell(&script, &Confinement::default()).succeeded());
        assert!(!shell(&script, &Confinement::default().starting_code()).succeeded());
    }
}

#[test]
fn code_starts_no_process_changes_no_mode_and_sees_no_variable() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let chmod = format!("exec chmod 0 {}", file.path().display());
    let code = Confinement::default().running_code();
    assert_eq!(shell("echo $CARGO_PKG_NAME-", &code).stdout, b"-\n");
    assert!(shell("(echo forked); true", &code).stdout.is_empty());
    assert!(!shell(&chmod, &code).succeeded() && !shell(&chmod, &code.starting_code()).succeeded());
    assert!(shell(&chmod, &Confinement::none()).succeeded());
}
