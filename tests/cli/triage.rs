//! `list`, `show`, `mark`, `repro` and `report`, on a file and on a server.

use std::fs;

use serde_json::{Value, json};

use crate::server::{FAILING, Server, crash};
use crate::support::{Folder, Ran};

const IR: &str = "; RUN: llc -mtriple=aarch64 -o /dev/null %s\ndefine void @f() {\n  ret void\n}\n";
const LINK: &str = "https://example.org/issues/1";

/// Three findings, of which the first two have one cause.
struct Desk {
    folder: Folder,
    server: Server,
    is_remote: bool,
    ids: [String; 3],
}

impl Desk {
    fn on_both(test: impl Fn(&Desk)) {
        for is_remote in [false, true] {
            let folder = Folder::new();
            let server = Server::start(&folder);
            let api = &server.api;
            let mut lifted = crash("a", "No live segment", "aarch64");
            let ir = json!({ "form": "reduced", "instructions": 1, "text": IR });
            lifted["reproducers"].as_array_mut().unwrap().push(ir);
            let mut gap = crash("c", "Gap \u{1b}[2J", "amdgpu");
            gap["failure"]["signature"]["oracle"] = "roundtrip".into();
            let uploads = [lifted, crash("b", "No live subrange", "thumb2"), gap];
            let ids = uploads.map(|upload| api.submit(&upload));
            let join = json!({ "findings": ids[..2], "evidence": "One log has both" });
            api.post("causes", &join);
            test(&Desk {
                folder,
                server,
                is_remote,
                ids,
            });
        }
    }

    fn mirfuzz(&self, args: &[&str]) -> Ran {
        let mut command = self.folder.command(args);
        if self.is_remote {
            command.args(["--server", &self.server.api.url]);
        }
        Ran::of(command.env("MIRFUZZ_SPOOL", self.folder.path("spool")))
    }

    fn listed(&self, filter: &str) -> Vec<Value> {
        let words = ["list", "--json"]
            .into_iter()
            .chain(filter.split_whitespace());
        let mut list = self.mirfuzz(&Vec::from_iter(words)).expect(0).json();
        let findings = list["findings"].as_array_mut().unwrap();
        findings.iter_mut().map(|one| one["id"].take()).collect()
    }
}

#[test]
fn the_list_has_the_pages_filters_and_shows_causes() {
    Desk::on_both(|desk| {
        let [lifted, symptom, gap] = desk.ids.each_ref().map(String::as_str);
        for (filter, expected) in [
            ("", &[lifted, symptom, gap][..]),
            ("thumb2 verifier", &[symptom]),
            ("--oracle roundtrip", &[gap]),
            ("--target aarch64 --mark default-options", &[lifted]),
            (&format!("--cause {lifted}"), &[lifted, symptom]),
            ("--limit 1 --since 1h", &[lifted, symptom]),
            ("--since 2999-01-01", &[]),
            ("--state fixed", &[]),
            ("--regression", &[]),
            ("--pass Legalizer", &[]),
            ("--pass machine-sink", &[]),
            ("--pass register-coalescer --harm tooling-gap", &[gap]),
            ("--target ARM,amdgpu", &[symptom, gap]),
            ("--ir", &[lifted]),
        ] {
            assert_eq!(desk.listed(filter), expected, "{filter}");
        }
        let table = desk.mirfuzz(&["list"]).expect(0);
        assert!(table.stdout.contains(&format!("\n  {symptom}  new")));
        assert!(!table.stdout.contains('\u{1b}'));
        assert_eq!(table.stderr, "Causes: 2. Findings: 3.\n");
    });
}

#[test]
fn a_finding_is_shown_and_marked_by_a_prefix_of_its_id() {
    Desk::on_both(|desk| {
        let [lifted, symptom, gap] = &desk.ids;
        let short = &lifted[..6];
        desk.mirfuzz(&["mark", short, "reported"])
            .expect_error("needs a link");
        let marked = desk.mirfuzz(&["mark", short, "reported", "--link", LINK, "--note", "Filed"]);
        assert_eq!(marked.expect(0).stdout, format!("{lifted} is reported\n"));
        let shown = desk.mirfuzz(&["show", short]).expect(0).stdout;
        for part in [
            LINK,
            "Filed",
            symptom,
            "One log has both",
            "LLVM 18.1.0",
            "Bad machine",
        ] {
            assert!(shown.contains(part), "no {part} in\n{shown}");
        }
        let api = desk.server.api.get(&format!("findings/{lifted}"));
        assert_eq!(desk.mirfuzz(&["show", short, "--json"]).json(), api);

        desk.mirfuzz(&["mark", short, "fixed", "--apart"]).expect(0);
        let merged = desk.mirfuzz(&["mark", gap, "duplicate", "--of", short, "--json"]);
        assert_eq!(merged.json()["cause"], json!(lifted));
        assert!(
            merged
                .stderr
                .contains("is fixed, so this is not among the open")
        );
        assert_eq!(desk.listed(&format!("--cause {symptom}")), [json!(symptom)]);
        assert_eq!(desk.listed(short), [json!(lifted)]);
        let several = desk.mirfuzz(&["mark", symptom, gap, "confirmed"]).expect(0);
        assert_eq!(
            several.stdout,
            format!("{symptom} is confirmed\n{gap} is confirmed\n")
        );
        let ignored = desk
            .mirfuzz(&["mark", symptom, "ignored", "--target", "ARM"])
            .expect(0);
        assert_eq!(ignored.stdout, format!("{symptom} is ignored for thumb2\n"));
        desk.mirfuzz(&["show", "../runs"])
            .expect_error("no finding ../runs");
        desk.mirfuzz(&["show", "000000"])
            .expect_error("no finding 000000");
    });
}

#[test]
fn the_reproducer_and_the_report_lead_with_ir() {
    Desk::on_both(|desk| {
        let [lifted, symptom, _] = &desk.ids;
        assert_eq!(desk.mirfuzz(&["repro", lifted]).expect(0).stdout, IR);
        desk.mirfuzz(&["repro", lifted, "-o", "bug.mir"]).expect(0);
        assert_eq!(
            fs::read_to_string(desk.folder.path("bug.mir")).unwrap(),
            FAILING
        );
        let json = desk.mirfuzz(&["repro", symptom, "--json"]).expect(0).json();
        assert_eq!([&json["text"], &json["target"]], [FAILING, "thumb2"]);
        desk.mirfuzz(&["repro", symptom, "-o", "bug.ll"])
            .expect_error("no reproducer in IR");
        assert!(!desk.folder.path("bug.ll").exists());

        let report = desk.mirfuzz(&["report", lifted]).expect(0).stdout;
        assert_eq!(
            report,
            desk.server
                .api
                .text(&format!("findings/{lifted}/report.md"))
        );
        assert!(report.contains(IR));
        let issue = desk
            .mirfuzz(&["report", lifted, "--language", "mir", "--json"])
            .json();
        assert_eq!(
            issue["title"],
            "[AArch64] Register Coalescer: No live segment"
        );
        assert!(issue["body"].as_str().unwrap().contains(FAILING));
    });
}

#[test]
fn a_store_that_is_not_there_is_one_line_of_error() {
    let folder = Folder::new();
    folder
        .mirfuzz(&["list", "--db", "typo.db"])
        .expect_error("no database typo.db");
    assert!(!folder.path("typo.db").exists());

    let url = Server::start(&folder).api.url.clone();
    let mut list = folder.command(&["list", "--server", &url]);
    Ran::of(list.env("MIRFUZZ_SPOOL", folder.path("spool"))).expect_error("cannot reach");
}
