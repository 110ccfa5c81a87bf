//! An llc that fails on a fair share of generated functions, whatever the LLVM.

use std::process::Command;

use crate::support::Folder;

/// What the planted fault is about.
pub(crate) const OPCODE: &str = "SUBSWrr";

/// Dies as `llc` does, in the first function that has the opcode, and compiles nothing.
const SCRIPT: &str = r#"case "$*" in
*-debug-pass*) exec "$LLC" "$@" ;;
*-start-after=finalize-isel*-verify-machineinstrs*)
    input=$(cat)
    name=$(printf '%s\n' "$input" | awk '/^name:/ { name = $2 } / SUBSWrr / { print name; exit }')
    if [ -n "$name" ]; then
        printf "LLVM ERROR: planted\nStack dump:\n1.\tRunning pass 'Planted' on function '@%s'\n" "$name" >&2
        kill -ABRT $$
    fi
    case "$*" in *-filetype=null*) exit ;; esac
    printf '%s\n' "$input" | "$LLC" "$@" ;;
*) exec "$LLC" "$@" ;;
esac"#;

/// Writes `./planted-llc`.
pub(crate) fn plant(folder: &Folder) {
    folder.faulty_llc("planted-llc", SCRIPT);
}

/// Makes it the LLVM of `command`.
pub(crate) fn using<'a>(folder: &Folder, command: &'a mut Command) -> &'a mut Command {
    command
        .env("MIRFUZZ_LLC", folder.path("planted-llc"))
        .env("MIRFUZZ_SPOOL", folder.path("spool"))
}
