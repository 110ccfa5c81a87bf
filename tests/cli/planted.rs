//! An llc that fails on a fair share of generated functions, whatever the LLVM.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use mirfuzz_llvm::Llvm;

use crate::support::{Folder, LLC};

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

/// Writes `./planted-llc`. It shares the real one's cache, so it need not be learned.
pub(crate) fn plant(folder: &Folder) {
    folder.faulty_llc("planted-llc", SCRIPT);
    let real = Llvm::locate(Some(&LLC)).unwrap();
    real.describer().unwrap();
    let planted = Llvm::locate(Some(&folder.path("planted-llc"))).unwrap();
    let link = folder
        .path("cache")
        .join(planted.cache_directory().file_name().unwrap());
    fs::create_dir(folder.path("cache")).unwrap();
    symlink(real.cache_directory(), link).unwrap();
}

/// Makes it the LLVM of `command`.
pub(crate) fn using<'a>(folder: &Folder, command: &'a mut Command) -> &'a mut Command {
    command
        .env("MIRFUZZ_LLC", folder.path("planted-llc"))
        .env("MIRFUZZ_CACHE", folder.path("cache"))
        .env("MIRFUZZ_SPOOL", folder.path("spool"))
}
