use crate::server::FAILING as VALID;
use crate::support::Folder;

#[test]
fn each_file_is_credited_with_what_its_run_line_adds() {
    let folder = Folder::new();
    let one_pass = VALID.replace("-start-after=finalize-isel", "-run-pass=machine-cse");
    folder.write("a.mir", &one_pass);
    folder.write(
        "b.mir",
        &format!("\u{feff}{}", one_pass.replace('\n', "\r\n")),
    );
    folder.write("c.mir", VALID);
    folder.write("d.mir", &VALID.replace("RUN:", ""));
    let ran = folder
        .mirfuzz(&["coverage", ".", "--json", "--timeout=60"])
        .expect(0);
    assert!(
        ran.stderr.contains("d.mir has no RUN: line"),
        "{}",
        ran.stderr
    );

    let report = ran.json();
    let [first, again, whole] =
        [0, 1, 2].map(|index| report["files"][index]["new"].as_u64().unwrap());
    assert!(
        first > 1000 && again < first / 20 && whole > 1000,
        "{report}"
    );
    let start_up = report["start_up"].as_u64().unwrap();
    assert_eq!(report["reached"], start_up + first + again + whole);
    assert_eq!(report["skipped"], 1);
}

#[test]
fn a_folder_without_tests_is_an_error() {
    let folder = Folder::new();
    folder
        .mirfuzz(&["coverage", "."])
        .expect_error("has no .mir file");
    folder
        .mirfuzz(&["coverage", "nowhere"])
        .expect_error("nowhere");
}
