//! From a failure in MIR to IR that has it in plain llc.

use crate::check::GOOD;
use crate::reduce::read;
use crate::support::{Folder, LLC};

/// Dies in the first function that is selected to a count and then a division, from IR or from MIR.
const DIVIDES: &str = r#"case "$*" in
*-debug-pass* | *-help* | *-stop-after=finalize-isel* | *-run-pass*) exec "$LLC" "$@" ;;
esac
for last; do :; done
case $last in *.mir | *.ll) input=$(cat "$last") ;; *) input=$(cat) ;; esac
case $input in
*body:*) selected=$input ;;
*) selected=$(printf '%s\n' "$input" | "$LLC" -mtriple=aarch64 -stop-after=finalize-isel) ;;
esac
name=$(printf '%s\n' "$selected" | awk '/^name:/ { name = $2; counts = 0 } / CLZWr / { counts = 1 }
    counts && / SDIVWr / { print name; exit }')
if [ -n "$name" ]; then
    printf "LLVM ERROR: planted\n1.\tRunning pass 'Mine' on function '@%s'\n" "$name" >&2
    kill -ABRT $$
fi
printf '%s\n' "$input" | "$LLC" "$@""#;

const WORK: &str = "\
    %2:gpr32 = CLZWr %0
    %3:gpr32 = RBITWr %2
    %1:gpr32 = SDIVWr %3, %2";

#[test]
fn a_crash_becomes_reduced_ir_with_no_place_to_start_at() {
    let folder = Folder::new();
    folder.faulty_llc("llc", DIVIDES);
    let crash = GOOD.replace("%1:gpr32sp = ADDWri %0, 42, 0", WORK.trim_start());
    folder.write("crash.mir", &crash);
    folder
        .mirfuzz(&["lift", "crash.mir", "--llc", "./llc", "-o", "bug.ll"])
        .expect(0);
    let ir = read(&folder, "bug.ll");
    assert!(
        ir.starts_with("; RUN: llc ") && !ir.contains("-start-"),
        "{ir}"
    );
    assert!(ir.contains(" sdiv ") && !ir.contains("bitreverse"), "{ir}");
    let ran = folder.run_lines(&ir, &folder.path("llc"));
    assert!(ran.stderr.contains("LLVM ERROR: planted"), "{ran:?}");
    folder.run_lines(&ir, &LLC).expect(0);
}

#[test]
fn a_failure_that_needs_mir_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.patched_llc(
        "llc",
        "case \"$*\" in *-x=mir*) grep -q ', 42,' && kill -SEGV $$; exit ;; esac",
    );
    folder.write("crash.mir", GOOD);
    folder.write("bug.ll", "mine");
    let lift = ["lift", "crash.mir", "-o", "bug.ll", "--time", "5s"];
    let ran = folder.mirfuzz(&[&lift[..], &["--llc", "./llc"]].concat());
    assert!(ran.expect(1).stderr.contains("no IR that was tried"));
    assert_eq!(read(&folder, "bug.ll"), "mine");
    assert!(
        folder
            .mirfuzz(&lift)
            .expect(2)
            .stderr
            .contains("does not fail")
    );
}

#[test]
fn the_time_ends_a_search_whose_runs_do_not_finish() {
    let folder = Folder::new();
    let script = r#"case "$*" in *-help* | *-print-* | *-run-pass*) exec "$LLC" "$@" ;;
*-start-*) kill -SEGV $$ ;; esac
exec sleep 600"#;
    folder.faulty_llc("llc", script);
    folder.write("crash.mir", GOOD);
    let lift = [
        "lift",
        "crash.mir",
        "-o",
        "bug.ll",
        "--llc",
        "./llc",
        "--time",
        "2s",
        "--timeout",
        "10m",
    ];
    folder.mirfuzz(&lift).expect(1);
}
