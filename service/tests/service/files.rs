//! Database files that are damaged, foreign or newer, and backups.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use mirfuzz_finding::Form;
use mirfuzz_service::{Database, Sink};

use crate::support::{Site, Vary, crash};

/// Where SQLite's file header keeps them.
const USER_VERSION: usize = 60;
const APPLICATION_ID: usize = 68;
const PAGE: usize = 4096;

#[test]
fn a_file_that_cannot_be_used_is_explained_and_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.db");
    Sink::open(&path)
        .unwrap()
        .submit(&crash(0, "bad").with(Form::Reduced, 3))
        .unwrap();
    let good = fs::read(&path).unwrap();
    let patched =
        |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();

    for (bytes, explanation) in [
        (
            b"name: f\n".repeat(100),
            "is corrupt (file is not a database)",
        ),
        (patched(2 * PAGE, &[0xff; 4 * PAGE]), "is corrupt"),
        (good[..good.len() / 2].to_vec(), "is corrupt"),
        (
            patched(USER_VERSION, &99u32.to_be_bytes()),
            "newer mirfuzz (schema 99;",
        ),
        (patched(APPLICATION_ID, &[0; 4]), "another program"),
    ] {
        fs::write(&path, &bytes).unwrap();
        let error = Sink::open(&path).err().unwrap().to_string();
        assert!(
            error.contains("a.db") && error.contains(explanation) && !error.contains('\n'),
            "{error}"
        );
        assert!(fs::read(&path).unwrap() == bytes, "{explanation}");
    }
}

#[test]
fn several_openers_may_create_one_file_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("new folder/a.db");
    thread::scope(|scope| {
        for key in 0..6 {
            scope.spawn(move || {
                Sink::open(path)
                    .unwrap()
                    .submit(&crash(key, "bad"))
                    .unwrap()
            });
        }
    });
    assert_eq!(Sink::open(path).unwrap().findings().unwrap()[0].count, 6);
}

#[test]
fn a_backup_is_whole_while_uploads_go_on() {
    let site = Site::new();
    let (sink, copy, done) = (
        site.sink(),
        site.folder.path().join("it's a copy.db"),
        AtomicBool::new(false),
    );
    let database = Database::open(&site.database()).unwrap();
    (0..10).for_each(|key| drop(sink.submit(&crash(key, "bad")).unwrap()));
    thread::scope(|scope| {
        let keys = (10..).take_while(|_| !done.load(Ordering::Relaxed));
        scope.spawn(|| keys.for_each(|key| drop(sink.submit(&crash(key, "bad")).unwrap())));
        let copied = database.backup(&copy);
        done.store(true, Ordering::Relaxed);
        copied.unwrap();
    });
    assert!(
        database
            .backup(&copy)
            .unwrap_err()
            .to_string()
            .ends_with("already exists")
    );

    let restored = Sink::open(&copy).unwrap();
    let count = restored.findings().unwrap()[0].count;
    let is_new = |key| {
        restored
            .submit(&crash(key, "bad"))
            .unwrap()
            .unwrap()
            .counted
    };
    assert!(count >= 10 && !is_new(count - 1) && is_new(count));
}
