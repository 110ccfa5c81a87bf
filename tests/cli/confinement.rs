//! A file is data: it can neither read nor write another, whatever the options.

use std::fs;
use std::os::unix::process::CommandExt;

use arbitrary::Unstructured;
use mirfuzz_finding::script::is_allowed;
use mirfuzz_generator::{Dice, Menu, Scenario, Setup, Target};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;

use crate::check::GOOD;
use crate::server::{FAILING, SERVE, Server, crash};
use crate::support::{Folder, LLC, Ran};

const SECRET: &str = "swordfish";

/// Inline assembly that includes `secret.txt`, on which the assembler quotes that.
fn including(folder: &Folder) -> String {
    let secret = folder.write("secret.txt", &format!("{SECRET} is the word\n"));
    let body = format!(
        "call void asm sideeffect \".include \\22{}\\22\", \"\"()",
        secret.display()
    );
    format!(
        "; RUN: llc -mtriple=aarch64 -o /dev/null %s\ndefine void @f() {{\n  {body}\n  ret void\n}}\n"
    )
}

#[test]
fn a_file_reads_no_other_file() {
    let folder = Folder::new();
    folder.write("a.ll", &including(&folder));
    let plain = folder.run_lines(&including(&folder), &LLC);
    assert!(plain.stderr.contains(SECRET), "{plain:?}");
    for command in [
        &["check", "a.ll"][..],
        &["import", "a.ll"],
        &["reduce", "a.ll", "-o", "-"],
        &["list", "--json"],
    ] {
        let ran = folder.mirfuzz(command);
        assert!(!format!("{ran:?}").contains(SECRET), "{ran:?}");
    }
}

#[test]
fn a_file_writes_no_other_file_but_the_users_options_do() {
    let folder = Folder::new();
    let victim = folder.write("victim.txt", "whole");
    let ir = format!(
        r#"define void @f() !dbg !3 {{ ret void, !dbg !DILocation(line: 1, scope: !3) }}
  !llvm.dbg.cu = !{{!0}}
  !llvm.module.flags = !{{!2}}
  !llvm.gcov = !{{!4}}
  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "f.c", directory: "")
  !2 = !{{i32 2, !"Debug Info Version", i32 3}}
  !3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{{}}), unit: !0, spFlags: DISPFlagDefinition)
  !4 = !{{!"{}", !"f.gcda", !0}}"#,
        victim.display()
    );
    let options = ["-mtriple=aarch64", "-passes=insert-gcov-profiling"];
    let line = format!("# RUN: llc {} -o /dev/null %s", options.join(" "));
    let text = format!(
        "{line}\n--- |\n  {ir}\n...\n---\nname: f\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n"
    );
    folder.write("a.mir", &text);
    folder
        .mirfuzz(&["check", "a.mir"])
        .expect_error("is not allowed");
    // Past the list, the kernel stops it.
    folder.mirfuzz(&[&["check", "a.mir", "--oracle=verifier", "--"], &options[..]].concat());
    assert_eq!(fs::read(&victim).unwrap(), b"whole");
    folder.run_lines(&text, &LLC);
    assert_ne!(fs::read(&victim).unwrap(), b"whole");

    folder.write("a.ll", "define void @f() { ret void }");
    for _ in ["a new file", "an old one"] {
        let own = ["-mtriple=aarch64", "-pass-remarks-output=remarks.yaml"];
        folder
            .mirfuzz(&[&["check", "a.ll", "--oracle=verifier", "--"], &own[..]].concat())
            .expect(0);
        assert!(
            fs::read_to_string(folder.path("remarks.yaml"))
                .unwrap()
                .contains("Pass:")
        );
        folder.write("remarks.yaml", "");
    }
}

#[test]
fn a_kernel_without_landlock_runs_nothing_of_others() {
    let folder = Folder::new();
    let without_landlock = |args: &[&str]| {
        let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
        let (refused, architecture) = (
            SeccompAction::Errno(libc::ENOSYS as u32),
            std::env::consts::ARCH.try_into().unwrap(),
        );
        let filter: BpfProgram =
            SeccompFilter::new(calls, SeccompAction::Allow, refused, architecture)
                .unwrap()
                .try_into()
                .unwrap();
        let mut command = folder.command(args);
        // SAFETY: applying a filter that is made already takes two system calls.
        unsafe {
            command
                .pre_exec(move || seccompiler::apply_filter(&filter).map_err(std::io::Error::other))
        };
        command
    };
    folder.write("good.mir", GOOD);
    let server = Server::of(&folder, &mut without_landlock(&SERVE));
    let (status, answer) = server
        .api
        .try_post("jobs", &json!({"name": "a.mir", "text": FAILING}))
        .unwrap();
    assert!(
        status == 409 && answer.to_string().contains("Landlock"),
        "{answer}"
    );
    Ran::of(&mut without_landlock(&["import", "good.mir"])).expect_error("no Landlock");
    Ran::of(&mut without_landlock(&["retest"])).expect_error("no Landlock");
    Ran::of(&mut without_landlock(&[
        "check",
        "good.mir",
        "--oracle=verifier",
    ]))
    .expect(0);
    assert!(
        Ran::of(&mut without_landlock(&["doctor"]))
            .stdout
            .contains("no Landlock")
    );
}

#[test]
fn an_upload_is_handed_out_without_its_commands_and_its_escapes() {
    let folder = Folder::new();
    let server = Server::start(&folder);
    let mut upload = crash("a", "bad", "aarch64");
    upload["reproducers"][0]["text"] =
        format!("{FAILING}# RUN: touch ran\n# \x1b]0;title\x07 \u{9b}2J\n").into();
    upload["failure"]["log"] = "\x1b[2J".into();
    let id = &server.api.submit(&upload);
    let printed = [
        &["repro", id][..],
        &["repro", id, "--json"],
        &["report", id],
        &["report", id, "--json"],
        &["show", id],
    ];
    let printed = printed.map(|command| folder.mirfuzz(command).expect(0).stdout);
    assert!(printed[0].starts_with("# RUN: llc -mtriple=aarch64 -start-after=finalize-isel"));
    let served = ["reproducer.mir", "reproducer", "report.md"]
        .map(|file| server.api.text(&format!("/api/v1/findings/{id}/{file}")));
    for text in printed.iter().chain(&served) {
        assert!(
            !text.contains("touch") && !text.contains(['\x1b', '\x07', '\u{9b}']),
            "{text}"
        );
    }

    fs::create_dir(folder.path("tests")).unwrap();
    folder.write("tests/\x1b[2J.mir", &GOOD.replace("ADDWri", "GONE"));
    let ran = folder
        .mirfuzz(&["check", "tests", "--oracle=verifier"])
        .expect(2);
    assert!(ran.stderr.contains("\\1B[2J.mir"), "{ran:?}");
}

#[test]
fn every_option_that_the_generator_writes_is_allowed() {
    let menu = Menu::new(&Target::all(), &Scenario::all()).unwrap();
    let mut options = std::collections::BTreeSet::from_iter(
        menu.dialects()
            .into_iter()
            .flat_map(|dialect| dialect.flags()),
    );
    options.extend(
        Target::all()
            .into_iter()
            .flat_map(Target::modes)
            .map(|mode| mode.to_string()),
    );
    for seed in 0..30_000 {
        let setup = Setup::draw(
            &mut Unstructured::new(&Dice::new(&[seed]).bytes(Setup::BYTES)),
            &menu,
        );
        options.extend(setup.options.iter().map(|option| option.to_string()));
    }
    assert!(options.contains("-use-registers-for-deopt-values"));
    let llvm = mirfuzz_llvm::Llvm::locate(Some(&LLC)).unwrap();
    let is_refused = |option: &&String| {
        !is_allowed(option, None)
            || !llvm
                .allowed(&mirfuzz_llvm::Args::new([option]))
                .unwrap()
                .1
                .is_empty()
    };
    assert_eq!(Vec::from_iter(options.iter().filter(is_refused)), [""; 0]);
}
