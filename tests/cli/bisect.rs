//! `mirfuzz bisect`, between the real llc and one with a planted crash.

use serde_json::{Value, json};

use crate::server::{FAILING, Server, crash, plant_crash};
use crate::support::{Folder, LLC};

const CRASHING: &str = "./crashing-llc";

/// What `--builds` says of the crashing llc and then of the real one.
fn results(folder: &Folder, subject: &[&str]) -> [Value; 2] {
    let builds = format!("{CRASHING},{}", LLC.display());
    let ran = folder.mirfuzz(&[&["bisect", "--json", "--builds", &builds], subject].concat());
    let mut json = ran.expect(0).json();
    [0, 1].map(|index| json["builds"][index].take())
}

#[test]
fn a_file_gets_each_builds_result_in_that_builds_words() {
    let folder = Folder::new();
    plant_crash(&folder);
    let real = LLC.to_str().unwrap();
    let foreign = FAILING
        .replace("finalize-isel", "finalizeisel")
        .replace("name: f\n", "name: f\nsomeLaterKey: false\n");
    for text in [FAILING, &foreign] {
        folder.write("bug.mir", text);
        let results = results(&folder, &["bug.mir"]).map(|mut build| build["result"].take());
        assert_eq!(results, ["fails", "passes"]);
    }
    let step = |llc| folder.mirfuzz(&["bisect", "bug.mir", "--step", "--llc", llc]);
    assert_eq!(
        [CRASHING, real, "./unbuilt"].map(|llc| step(llc).status),
        [1, 0, 125]
    );

    for (old, new, words) in [
        (
            "-o ",
            "-enable-later-thing -o ",
            "lacks the option `-enable-later-thing`",
        ),
        ("-o ", "-mcpu=later -o ", "lacks the option `-mcpu=later`"),
        ("finalize-isel", "later-pass", "lacks a pass"),
        (
            "name: f\n",
            "name: f\nsomeLaterKey: true\n",
            "does-not-parse",
        ),
        (
            "---",
            "# ORACLE: verifier\n# FAILURE: Legalizer: another\n---",
            "fails-otherwise",
        ),
    ] {
        folder.write("bug.mir", &FAILING.replace(old, new));
        let llc = if words == "fails-otherwise" {
            CRASHING
        } else {
            real
        };
        let said = step(llc).expect(125).stdout;
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn a_findings_results_are_stored() {
    let folder = Folder::new();
    plant_crash(&folder);
    let server = Server::start(&folder);
    let id = server.api.submit(&crash("a", "SIGSEGV", "aarch64"));
    let [crashing, real] = results(&folder, &[&id[..6]]);
    assert_eq!([&crashing["result"], &real["result"]], ["fails", "passes"]);

    let finding = server.api.get(&format!("findings/{id}"));
    let retests = &finding["reproducers"][0]["retests"];
    let stored = [crashing, real].map(|one| retests[one["build"]["id"].as_str().unwrap()].clone());
    assert_eq!(stored, ["fails", "passes"]);
    // The two are of one version, and nothing says which is the later.
    assert_eq!(
        [&finding["state"], &finding["regression"]],
        [&json!("new"), &json!(false)]
    );
    folder
        .mirfuzz(&["bisect", "typo.mir", "--builds", CRASHING])
        .expect_error("cannot read typo.mir");
}
