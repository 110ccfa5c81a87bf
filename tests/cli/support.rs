use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use mirfuzz_llvm::Llvm;

pub(crate) static LLC: LazyLock<PathBuf> = LazyLock::new(|| {
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    Llvm::locate(chosen.as_deref().map(Path::new))
        .unwrap()
        .llc()
        .to_owned()
});

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        Ran {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub(crate) fn expect(self, status: i32) -> Ran {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Exit status 2, and one line that holds `text`.
    #[track_caller]
    pub(crate) fn expect_error(self, text: &str) {
        let ran = self.expect(2);
        assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
        assert!(ran.stderr.contains(text), "{}", ran.stderr);
    }

    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A scratch folder to run in. Its name has a space, as users' folders do.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Folder {
        Folder(
            tempfile::Builder::new()
                .prefix("mirfuzz test")
                .tempdir()
                .unwrap(),
        )
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mirfuzz"));
        command.args(args).current_dir(self.0.path());
        command
    }

    pub(crate) fn mirfuzz(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Writes `./NAME`, an llc with a planted fault: a shell script in which `$LLC` is the real one.
    pub(crate) fn faulty_llc(&self, name: &str, script: &str) {
        let llc = LLC.display();
        let text = format!(
            "#!/bin/sh\nLLC='{llc}'\n[ \"$1\" = --version ] && exec \"$LLC\" \"$@\"\n{script}\n"
        );
        self.program(name, &text);
    }

    pub(crate) fn program(&self, name: &str, text: &str) {
        // Written by a child, since a file that another test's fork holds open cannot be executed.
        let draft = self.write("draft", text);
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
        Ran::of(Command::new("cp").arg(draft).arg(self.path(name))).expect(0);
    }

    /// Writes `./NAME`, the real llc with `patch` run before it whenever it resumes from MIR. All of
    /// these are one script, so they share what is learned.
    pub(crate) fn patched_llc(&self, name: &str, patch: &str) {
        self.write(&format!("{name}.patch"), patch);
        let script = "case \"$*\" in *-start-*) . \"$0.patch\" ;; esac\nexec \"$LLC\" \"$@\"";
        self.faulty_llc(name, script);
    }

    /// Runs a file's `RUN:` lines as lit does, with `llc` for llc, up to the first that fails.
    pub(crate) fn run_lines(&self, text: &str, llc: &Path) -> Ran {
        let name = if text.starts_with(';') {
            "test.ll"
        } else {
            "test.mir"
        };
        self.write(name, text);
        let commands = text
            .lines()
            .filter_map(|line| Some(line.split_once("RUN:")?.1));
        let script: Vec<_> = commands
            .map(|line| line.replace("%s", name).replace("%t", "./tmp"))
            .map(|line| line.replace(" llc ", " \"$0\" "))
            .collect();
        assert!(!script.is_empty(), "no RUN: line in\n{text}");
        let script = format!(
            "ulimit -c 0; set -o pipefail\n{} || exit",
            script.join(" || exit\n")
        );
        let mut shell = Command::new("bash");
        // For `not`, `FileCheck` and `ld.lld`.
        let tools = LLC.canonicalize().unwrap().with_file_name("");
        shell.env(
            "PATH",
            format!("{}:{}", tools.display(), std::env::var("PATH").unwrap()),
        );
        shell
            .args(["-c", &script])
            .arg(llc)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        Ran::of(shell.current_dir(self.0.path()))
    }
}
