//! An llc that is broken, is linked anew, or spells things as no release does yet.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use mirfuzz_service::Sink;

use crate::reduce::FAILING;
use crate::support::{Folder, LLC, Ran};

/// The subtargets of `thumb2` need no trial, which an `llc` that always fails would not pass.
const FUZZ: [&str; 10] = [
    "fuzz",
    "--target",
    "thumb2",
    "--scenario",
    "subregs",
    "--oracle",
    "verifier",
    "--no-reduce",
    "--llc",
    "./llc",
];

/// Each of these must be an error of the environment, with these words.
const FAULTS: [(&str, &str); 3] = [
    (
        "echo 'error while loading shared libraries: libz.so' >&2; exit 127",
        "libz.so",
    ),
    ("exit 0", "prints nothing"),
    ("kill -KILL $$", "killed from outside"),
];

fn crash_in(pass: &str) -> String {
    format!(
        r#"printf 'LLVM ERROR: planted\n1.\tRunning pass "{pass}" on function "f0"\n' >&2; kill -ABRT $$"#
    )
}

fn states(folder: &Folder) -> Vec<String> {
    let findings = Sink::open(&folder.path("mirfuzz.db"))
        .unwrap()
        .findings()
        .unwrap();
    findings
        .iter()
        .map(|finding| format!("{:?}", finding.state))
        .collect()
}

fn with_finding() -> Folder {
    let folder = Folder::new();
    folder.write("failing.mir", FAILING);
    folder
        .mirfuzz(&["import", "failing.mir", "--no-reduce"])
        .expect(0);
    assert_eq!(states(&folder), ["New"]);
    folder
}

#[test]
fn a_broken_llc_is_an_error_and_never_a_verdict() {
    let folder = with_finding();
    for (fault, words) in FAULTS {
        folder.patched_llc("llc", fault);
        let fuzz = [&FUZZ[..], &["--cases", "4", "--seed", "1", "--fail-on-new"]].concat();
        for command in [
            &fuzz[..],
            &["retest", "--llc", "./llc"],
            &["check", "failing.mir", "--llc", "./llc"],
        ] {
            let ran = folder.mirfuzz(command).expect(2);
            assert!(ran.stderr.contains(words), "{command:?}: {}", ran.stderr);
        }
        assert_eq!(states(&folder), ["New"]);
    }
}

#[test]
fn an_input_that_rightly_gives_no_output_shows_no_broken_llc() {
    let folder = Folder::new();
    folder.write("good.mir", crate::check::GOOD);
    folder.write(
        "data.ll",
        "; RUN: llc -mtriple=aarch64 -O1 %s -o -\n@g = global i8 0\n",
    );
    let script = r#"case "$*" in *-O1*) ;; *) exec "$LLC" "$@" ;; esac
input=$(cat); case $input in *global*) ;; *) printf '%s\n' "$input" | "$LLC" "$@" ;; esac"#;
    folder.faulty_llc("llc", script);
    let check = ["check", ".", "--llc", "./llc", "--oracle", "verifier"];
    let answer = folder.mirfuzz(&check).expect(0).stdout;
    assert!(
        answer.contains("0 skipped") && answer.contains("0 could not"),
        "{answer}"
    );
}

#[test]
fn a_function_that_is_missing_from_the_output_is_no_empty_one() {
    let folder = Folder::new();
    folder.write("good.mir", crate::check::GOOD);
    folder.patched_llc("llc", "\"$LLC\" \"$@\" | sed '/^name:/,$d'; exit");
    let check = ["check", "good.mir", "--llc", "./llc", "--oracle", "debug"];
    folder
        .mirfuzz(&check)
        .expect_error("leaves the function `f` out");
}

#[test]
fn a_retest_stops_when_llc_is_replaced() {
    let folder = with_finding();
    folder.patched_llc(
        "llc",
        "touch \"$0\"; echo 'a half-written llc prints anything'; exit",
    );
    folder
        .mirfuzz(&["retest", "--llc", "./llc"])
        .expect_error("was replaced");
    assert_eq!(states(&folder), ["New"]);
}

#[test]
fn a_campaign_waits_out_a_relink_and_goes_on_under_the_new_id() {
    let folder = Folder::new();
    folder.patched_llc("llc", &crash_in("Planted"));
    let mut command = folder.command(&[&FUZZ[..], &["--time", "1h", "-j1"]].concat());
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut wait_for = |text: &str| lines.find(|line| line.contains(text)).expect(text);
    wait_for("Planted");
    fs::remove_file(folder.path("llc")).unwrap();
    wait_for("llc has changed");
    folder.patched_llc("llc", &crash_in("Relinked"));
    let announcement = wait_for("going on with");
    wait_for("Relinked");
    Ran::of(Command::new("kill").args(["-INT", &child.id().to_string()])).expect(0);
    assert!(child.wait().unwrap().success());

    let new_id = announcement.rsplit(' ').next().unwrap();
    let sink = Sink::open(&folder.path("mirfuzz.db")).unwrap();
    let finding = sink
        .findings()
        .unwrap()
        .into_iter()
        .find(|finding| finding.pass == "Relinked")
        .unwrap();
    let shown = folder
        .mirfuzz(&["show", &finding.id, "--json"])
        .expect(0)
        .stdout;
    assert!(shown.contains(new_id), "{shown}");
}

#[test]
fn what_a_failing_llc_taught_is_not_kept_and_a_damaged_entry_is_made_again() {
    let folder = Folder::new();
    let script =
        "case \"$*\" in *-simplify-mir*) [ -e sick ] && kill -SEGV $$;; esac; exec \"$LLC\" \"$@\"";
    // No other test has this script, so nothing is learned for it yet.
    folder.faulty_llc("llc", &format!("# {}\n{script}", folder.path("").display()));
    folder.write("sick", "");
    let generate = [
        "generate",
        "--llc",
        "./llc",
        "--target",
        "thumb2",
        "--scenario",
        "generic",
    ];
    folder
        .mirfuzz(&generate)
        .expect_error("fails on an empty function");
    fs::remove_file(folder.path("sick")).unwrap();
    assert!(folder.mirfuzz(&generate).expect(0).stdout.contains("G_"));

    folder.write("failing.mir", FAILING);
    let check = || {
        let mut command = folder.command(&["check", "failing.mir", "--oracle", "split", "--json"]);
        Ran::of(command.env("MIRFUZZ_CACHE", folder.path("cache")))
            .expect(1)
            .json()["findings"][0]["id"]
            .clone()
    };
    let (whole, mut damaged) = (check(), 0);
    for entry in walkdir::WalkDir::new(folder.path("cache"))
        .into_iter()
        .map(Result::unwrap)
    {
        if entry.file_type().is_file() {
            let bytes = fs::read(entry.path()).unwrap();
            fs::write(entry.path(), &bytes[..bytes.len() / 2]).unwrap();
            damaged += 1;
        }
    }
    assert!(damaged > 1);
    assert_eq!(check(), whole);
}

#[test]
fn idioms_that_a_faulty_pass_has_cost_come_back_with_its_fix() {
    let folder = Folder::new();
    let generate = ["generate", "--llc", "./llc", "--target", "m68k"];
    folder.patched_llc("llc", &crash_in("Planted"));
    folder
        .mirfuzz(&generate)
        .expect_error("no function that returns");
    folder.patched_llc("llc", "");
    assert!(folder.mirfuzz(&generate).expect(0).stdout.contains("RET"));
}

#[test]
fn passes_are_found_under_the_names_of_trunk() {
    let folder = Folder::new();
    let script = r#"case "$*" in
*=irtranslator*) echo 'LLVM ERROR: "irtranslator" pass is not registered.' >&2; exit 1 ;;
*-print-after-all*) { "$LLC" "$@" 2>&1 >&3 | sed 's/(irtranslator)/(ir-translator)/' >&2; } 3>&1 ;;
*) exec "$LLC" $(echo "$*" | sed s/=ir-translator/=irtranslator/) ;;
esac"#;
    folder.faulty_llc("llc", script);
    let generate = [
        "generate",
        "--llc",
        "./llc",
        "--target",
        "thumb2",
        "--scenario",
        "generic",
    ];
    let case = folder.mirfuzz(&generate).expect(0).stdout;
    assert!(
        case.contains("-start-after=ir-translator") && case.contains("G_"),
        "{case}"
    );
}

#[test]
fn a_build_tree_without_its_source_gets_no_other_llvms_tables() {
    let folder = Folder::new();
    fs::create_dir(folder.path("bin")).unwrap();
    Ran::of(Command::new("cp").arg(&*LLC).arg(folder.path("bin/llc"))).expect(0);
    let real = LLC.canonicalize().unwrap();
    std::os::unix::fs::symlink(real.with_file_name("../lib"), folder.path("lib")).unwrap();
    folder.write("CMakeCache.txt", "LLVM_SOURCE_DIR:STATIC=/moved/away\n");
    let mut doctor = folder.command(&["doctor", "--llc", "bin/llc"]);
    let ran = Ran::of(doctor.env("MIRFUZZ_CACHE", folder.path("cache"))).expect(2);
    assert!(
        ran.stdout.contains("no longer in /moved/away/include"),
        "{}",
        ran.stdout
    );
}

#[test]
fn check_takes_a_pass_as_another_release_spells_it() {
    let folder = Folder::new();
    for pass in ["prologepilog", "prolog-epilog"] {
        let text = format!(
            "# RUN: llc -mtriple=aarch64 -run-pass={pass} %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n"
        );
        folder.write("a.mir", &text);
        let ran = folder
            .mirfuzz(&["check", "a.mir", "--oracle", "verifier"])
            .expect(0);
        assert!(ran.stdout.contains("verifier: passed"), "{ran:?}");
    }
}

#[test]
fn findings_that_no_server_has_taken_are_no_clean_run() {
    let folder = Folder::new();
    folder.patched_llc("llc", &crash_in("Planted"));
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let more = [
        "--cases",
        "1",
        "--fail-on-new",
        "--server",
        &format!("http://{closed}"),
    ];
    let mut command = folder.command(&[&FUZZ[..], &more].concat());
    let ran = Ran::of(command.env("MIRFUZZ_SPOOL", folder.path("spool"))).expect(2);
    assert!(ran.stderr.contains("nobody knows"), "{}", ran.stderr);
}

#[test]
fn a_strangers_options_touch_no_file() {
    let folder = Folder::new();
    folder.write("precious", "kept");
    for option in [
        "-pass-remarks-output=precious",
        "-pass-remarks-output precious",
    ] {
        folder.write(
            "upload.mir",
            &FAILING.replace("-enable-misched=false", option),
        );
        let refusal = folder.mirfuzz(&["import", "upload.mir"]).expect(2).stderr;
        assert!(
            refusal.contains("`-pass-remarks-output=precious` is not allowed"),
            "{refusal}"
        );
        assert!(
            folder
                .mirfuzz(&["check", "upload.mir", "--oracle", "verifier"])
                .expect(1)
                .stderr
                .contains("left out")
        );
        assert_eq!(fs::read_to_string(folder.path("precious")).unwrap(), "kept");
    }
}

#[test]
fn failures_on_the_way_to_a_verdict_are_recorded() {
    let folder = Folder::new();
    let script = r#"die() { printf "1.\tRunning pass '$1' on function '@$2'\n" >&2; kill -SEGV $$; }
case "$*" in *-start-*|*-stop-*) ;; *) exec "$LLC" "$@" ;; esac
for last; do :; done; case $last in -) input=$(cat) ;; *) input=$(cat "$last") ;; esac
probe=$(printf '%s\n' "$input" | awk -F'[@(]' '/^define/ { name = $2 } / = udiv / { print name; exit }')
second=$(printf '%s\n' "$input" | awk '/^name:/ && ++count == 2 { print $2 }')
case "$*" in
*-start-*) [ -z "$second" ] || die Neighbourly "$second" ;;
*-stop-after=ir*) [ -z "$probe" ] || die Selecting "$probe" ;;
esac
printf '%s\n' "$input" | "$LLC" "$@""#;
    folder.faulty_llc("llc", script);
    let options = "fuzz --llc ./llc --target thumb2 --scenario generic --oracle verifier --cases 21 --seed 1 --no-reduce --verbose";
    let table = folder
        .mirfuzz(&Vec::from_iter(options.split(' ')))
        .expect(0);
    assert!(
        table
            .stderr
            .contains("probes are lost, since LLVM fails on them"),
        "{}",
        table.stderr
    );
    assert!(
        table.stdout.contains("Selecting: SIGSEGV")
            && table.stdout.contains("Neighbourly: SIGSEGV"),
        "{}",
        table.stdout
    );
}
