//! The command on a page and in a report, and the archive for `lit`. Uploads stay data in each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mirfuzz_finding::Form;
use mirfuzz_service::Choice;

use crate::support::{Site, Vary, crash, llvm, unescaped};

const BODY: &str = "---\nname: f\n...\n";
const PASSING: &str = "# RUN: llc -mtriple=aarch64 -run-pass=none -o /dev/null %s\n";
const EXECUTING: &str = "# RUN: ld.lld %t.driver.o %t.a.o -o %t.a && timeout 10 %t.a > %t.a.out\n";

impl Site {
    fn upload(&self, title: &str, text: &str) -> String {
        let mut found = crash(title, title).with(Form::Reduced, 0);
        found.reproducers[0].text = text.to_owned();
        self.submit(&found)
    }

    /// The page's command, which the report must have too.
    fn command(&self, id: &str) -> Option<String> {
        let page = unescaped(&self.get(&format!("/findings/{id}")).text);
        let command = page.split_once("<pre id=\"command\">");
        let command = command.map(|(_, rest)| rest.split_once("</pre>").unwrap().0.to_owned());
        let report = self.sink().report(id, &Choice::default()).unwrap();
        let reported = report.split_once("```sh\n");
        let reported = reported.map(|(_, rest)| rest.split_once("\n```").unwrap().0);
        assert_eq!(command.as_deref(), reported);
        command
    }

    fn suite(&self, filter: &str) -> PathBuf {
        let archive = self.get(&format!("/api/v1/reproducers.tar?{filter}")).text;
        let mut archive = tar::Archive::new(archive.as_bytes());
        archive.unpack(self.folder.path()).unwrap();
        self.folder.path().join("mirfuzz-reproducers")
    }
}

/// What it prints, and how many tests pass, fail and are unsupported.
fn lit(tests: &Path, options: &[&str]) -> (String, [usize; 3]) {
    let llvm = llvm();
    let program = llvm
        .tool("lit")
        .expect("lit is needed: run scripts/setup.sh");
    let mut lit = Command::new(program);
    lit.env("LLC", llvm.llc()).arg("-j1").args(options);
    let ran = lit.arg(tests).output().unwrap();
    let output = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
    let count = |verdict| {
        output
            .lines()
            .filter(|line| line.starts_with(verdict))
            .count()
    };
    let counts = ["PASS:", "FAIL:", "UNSUPPORTED:"].map(count);
    (output, counts)
}

#[test]
fn the_command_names_its_llvm_and_takes_another() {
    let site = Site::new();
    let id = site.upload("first release", &format!("{PASSING}{BODY}"));
    let command = site.command(&id).unwrap();
    let options = "-mtriple=aarch64 -run-pass=none -o /dev/null";
    assert_eq!(command, format!("\"${{LLC:-llc-22}}\" {options} {id}.mir"));
    let ran = Command::new("sh")
        .args(["-c", &command])
        .env("LLC", "echo")
        .output();
    assert_eq!(
        ran.unwrap().stdout,
        format!("{options} {id}.mir\n").as_bytes()
    );

    let id = site.upload(
        "trunk",
        &format!("{PASSING}# LLVM: 24.0.0git with assertions\n{BODY}"),
    );
    assert!(site.command(&id).unwrap().contains("llc-24"));
    let page = site.get(&format!("/findings/{id}")).text;
    assert!(page.contains("It fails on LLVM 24.0.0git with assertions."));
    assert!(!page.contains("runs the code"));

    let id = site.upload("odd", &format!("{PASSING}# LLVM: 1}}$(id)\n{BODY}"));
    assert!(site.command(&id).unwrap().starts_with("\"${LLC:-llc}\" "));
}

#[test]
fn a_file_that_does_anything_else_is_offered_nowhere() {
    let site = Site::new();
    let mark = site.folder.path().join("ran");
    let lines = [
        "qemu-x86_64 /usr/bin/touch X",
        "timeout 5 qemu-x86_64 /usr/bin/touch X",
        "ld.lld --output X %s",
        "llc -pass-remarks-output X -o /dev/null %s",
        "llc -pass-remarks-output=X -o /dev/null %s",
        "llc -o /dev/null %s ; touch X",
        "llc -o /dev/null %s\n# UNCONFIRMED: its RUN lines pass",
    ];
    let ids = lines.map(|line| {
        let line = line.replace('X', mark.to_str().unwrap());
        site.upload(&line, &format!("{PASSING}# RUN: {line}\n{BODY}"))
    });
    let hidden = format!("{PASSING}{BODY}# Hidden RUN: touch {}\n", mark.display());
    site.upload("hidden", &hidden);
    let bare = site.submit(&crash(0, "bare"));

    let suite = site.suite("");
    let left_out = fs::read_to_string(suite.join("left-out.txt")).unwrap();
    assert!(left_out.contains(&format!("{bare}: it has no reproducer\n")));
    assert_eq!(left_out.lines().count(), ids.len() + 1);
    for id in &ids {
        assert_eq!(site.command(id), None);
        assert!(left_out.contains(id));
    }
    let (output, counts) = lit(&suite, &[]);
    assert!(
        counts == [1, 0, 0] && output.contains("left-out.txt"),
        "{output}"
    );
    for file in fs::read_dir(suite.join("no-command")).unwrap() {
        assert!(
            !fs::read_to_string(file.unwrap().path())
                .unwrap()
                .contains("RUN:")
        );
    }
    assert!(!mark.exists());
}

#[test]
fn smaller_files_that_are_unconfirmed_displace_no_command() {
    let site = Site::new();
    let mut found = crash(0, "bad").with(Form::Reduced, 9);
    found.reproducers[0].text = format!("{PASSING}{BODY}");
    for size in 1..4 {
        found = found.with(Form::Reduced, size);
        found.reproducers[size as usize].text += "# UNCONFIRMED: its RUN lines pass\n";
    }
    assert!(site.command(&site.submit(&found)).is_some());
}

#[test]
fn lit_runs_the_filter_and_says_when_the_version_differs() {
    let site = Site::new();
    let build = llvm().build().clone();
    let assertions = if build.assertions {
        " with assertions"
    } else {
        ""
    };
    let own = format!("LLVM: {}{assertions}", build.version);
    site.upload("kept good", &format!("{PASSING}# {own}\n{BODY}"));
    let failing = PASSING.replace("none", "no-such-pass");
    site.upload("kept bad", &format!("{failing}# LLVM: 9.0.1\n{BODY}"));
    site.upload(
        "kept IR",
        &format!("; RUN: llc -o /dev/null %s\n; {own}\ndeclare void @f()\n"),
    );
    site.upload("other", &format!("{PASSING}{BODY}"));

    let (output, counts) = lit(&site.suite("q=kept&limit=1"), &[]);
    assert_eq!(counts, [2, 1, 0], "{output}");
    assert_eq!(output.matches("warning: ").count(), 1, "{output}");
    assert!(output.contains("but 1 of these tests were seen to fail on LLVM 9.0.1."));
}

#[test]
fn running_uploaded_code_is_a_choice() {
    let site = Site::new();
    let id = site.upload("runs", &format!("{EXECUTING}{BODY}"));
    assert!(
        site.command(&id)
            .unwrap()
            .starts_with("\"${LLD:-ld.lld-22}\" ")
    );
    let page = site.get(&format!("/findings/{id}")).text;
    assert_eq!(page.matches("It also runs the code").count(), 2);

    let suite = site.suite("");
    assert_eq!(lit(&suite, &[]).1, [0, 0, 1]);
    assert_eq!(lit(&suite, &["-Dexecute"]).1, [0, 1, 0]);
}
