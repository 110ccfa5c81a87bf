//! Stored reproducers on other builds, which are wrappers around the real llc.

use serde_json::{Value, json};

use crate::server::{FAILING, Server, crash, plant_crash};
use crate::support::{Folder, LLC, Ran};

#[test]
fn a_finding_is_fixed_by_a_build_that_passes_and_reopened_by_a_later_one() {
    let folder = Folder::new();
    let server = Server::start(&folder);
    let id = &server.api.submit(&crash("a", "bad", "aarch64"));
    let mut commits = 1..;
    let mut retest = |llc: &str, store: &[&str]| -> Value {
        let mut command = folder.command(&["retest", "--json", "--llc", llc]);
        command.env("MIRFUZZ_SPOOL", folder.path("spool"));
        command.env(
            "MIRFUZZ_LLVM_COMMITTED",
            commits.next().unwrap().to_string(),
        );
        let finding = &Ran::of(command.args(store)).expect(0).json()["findings"][0];
        json!([finding["outcome"], finding["state"]])
    };

    let real = LLC.to_str().unwrap();
    assert_eq!(retest(real, &[]), json!(["passes", "fixed"]));
    plant_crash(&folder);
    let remote = ["--server", &server.api.url];
    assert_eq!(retest("./crashing-llc", &remote), json!(["fails", "new"]));
    let once = r#"case "$*" in *-start-after*) mkdir once 2>/dev/null && kill -SEGV $$;; esac
exec "$LLC" "$@""#;
    folder.faulty_llc("flaky-llc", once);
    assert_eq!(retest("./flaky-llc", &[]), json!(["flaky", "new"]));

    let finding = server.api.get(&format!("findings/{id}"));
    assert_eq!(finding["regression"], true);
    assert_eq!(finding["results"].as_array().unwrap().len(), 4);
}

#[test]
fn a_file_that_was_not_run_fixes_nothing() {
    let folder = Folder::new();
    let server = Server::start(&folder);
    let cases = [
        ("ADDWri", "GONE", "no-longer-parses"),
        ("-o", "-load=a.so -o", "`-load=a.so` is not allowed"),
        ("llc", "touch ran", "no RUN: line with llc"),
    ];
    for (old, new, explanation) in cases {
        let mut upload = crash(new, new, "aarch64");
        upload["reproducers"][0]["text"] = FAILING.replace(old, new).into();
        let id = server.api.submit(&upload);
        let report = folder.mirfuzz(&["retest", &id[..6]]).expect(0).stdout;
        assert!(report.contains(explanation), "{report}");
        assert_eq!(server.api.get(&format!("findings/{id}"))["state"], "new");
    }
    assert!(!folder.path("ran").exists());
    folder
        .mirfuzz(&["retest", "abc"])
        .expect_error("no finding abc");
}
