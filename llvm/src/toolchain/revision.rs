//! The commit that a build tree was built from.

use std::path::Path;
use std::process::Command;

use crate::Llvm;

/// The build writes it, unless `LLVM_APPEND_VC_REV` is off. `HEAD` may have moved since.
const HEADER: &str = "include/llvm/Support/VCSRevision.h";
const HASH_DIGITS: usize = 40;

impl Llvm {
    /// The time of its commit, in seconds since 1970. Only a build tree of a git checkout knows it.
    pub fn committed(&self) -> Option<i64> {
        let tree = self.tree.as_ref()?;
        committed(&tree.root, tree.source()?)
    }
}

fn committed(tree: &Path, checkout: &Path) -> Option<i64> {
    let header = std::fs::read_to_string(tree.join(HEADER)).ok()?;
    let line = header.lines().find(|line| line.contains("LLVM_REVISION"))?;
    let mut numbers = line.split(|c: char| !c.is_ascii_hexdigit());
    let hash = numbers.find(|digits| digits.len() >= HASH_DIGITS)?;
    let mut git = Command::new("git");
    git.args(["log", "-1", "--no-show-signature", "--format=%ct", hash]);
    let time = git.current_dir(checkout).output().ok()?.stdout;
    String::from_utf8(time).ok()?.trim().parse().ok()
}

#[test]
fn the_time_is_that_of_the_built_commit_and_not_of_head() {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        r##"commit() {{ GIT_COMMITTER_DATE="@$1 +0000" git -c user.name=a -c user.email=a commit --allow-empty -m a; }}
        git init && commit 1000000000 && mkdir -p include/llvm/Support &&
        echo "#define LLVM_REVISION R\"($(git rev-parse HEAD))\"" > {HEADER} && commit 2000000000"##
    );
    let ran = Command::new("sh")
        .args(["-c", &script])
        .current_dir(&folder)
        .output();
    assert!(ran.unwrap().status.success());
    assert_eq!(committed(folder.path(), folder.path()), Some(1_000_000_000));
    std::fs::write(folder.path().join(HEADER), "#undef LLVM_REVISION\n").unwrap();
    assert_eq!(committed(folder.path(), folder.path()), None);
}
