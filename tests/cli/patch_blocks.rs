//! What is reached of a patch. The old build is a copy of the real one, with another instruction in one
//! function, and like a developer's copy it has no headers.

use std::fs;
use std::os::unix::fs::FileExt;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::server::Server;
use crate::support::{Folder, LLC, Ran};

/// Only IR for SelectionDAG gets there.
const CHANGED: &str = "_ZN4llvm12SelectionDAG15LegalizeVectorsEv";
const OLD: [&str; 2] = ["--against", "old/bin/llc"];

fn write_old_build(folder: &Folder) {
    let llc = LLC.canonicalize().unwrap();
    let loaded = Ran::of(Command::new("ldd").arg(&llc)).expect(0).stdout;
    let line = loaded.lines().find(|line| line.contains("libLLVM"));
    let words = Vec::from_iter(line.expect("a shared libLLVM").split_whitespace());
    let copy = folder.path("old/lib").join(words[0]);
    for (from, to) in [(llc, &folder.path("old/bin/llc")), (words[2].into(), &copy)] {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        Ran::of(Command::new("cp").arg(from).arg(to)).expect(0);
    }
    let bytes = fs::read(&copy).unwrap();
    let library = object::File::parse(&*bytes).unwrap();
    let mut symbols = library.dynamic_symbols();
    let function = symbols.find(|symbol| symbol.name() == Ok(CHANGED)).unwrap();
    let text = library.section_by_name(".text").unwrap();
    let offset = function.address() - text.address() + text.file_range().unwrap().0;
    // A prologue starts with a push of one byte, and this is `cld`.
    let file = fs::File::options().write(true).open(&copy).unwrap();
    file.write_all_at(&[0xfc], offset).unwrap();
}

#[test]
fn a_patch_that_no_case_reaches_is_not_clean() {
    let folder = Folder::new();
    write_old_build(&folder);
    let fuzz = |scenario: &str, more: &[&str]| {
        let options = "fuzz --target aarch64 --oracle verifier --cases 20 --seed 1 --no-reduce \
                       --regressions-only --fail-on-new --scenario";
        let options = Vec::from_iter(options.split_whitespace());
        folder.mirfuzz(&[&options[..], &[scenario], &OLD, more].concat())
    };
    let missed = fuzz("control-flow", &[]).expect(2);
    for words in [
        "block; 0 were reached",
        "in llvm::SelectionDAG::LegalizeVectors",
    ] {
        assert!(missed.stdout.contains(words), "{missed:?}");
    }
    assert!(missed.stderr.contains("no case reached the patch"));

    let server = Server::start(&folder);
    let run = server.api.get("runs")[0]["id"].take();
    let tested = server
        .api
        .get(&format!("runs/{}/tested", run.as_str().unwrap()));
    assert_eq!(tested["patch"]["reached"], 0);

    let tested = &fuzz("operations", &["--json"]).expect(0).json()["tested"];
    assert_eq!(
        [&tested["patch"]["blocks"], &tested["patch"]["reached"]],
        [1, 1]
    );
    let opcodes = &tested["targets"]["aarch64"]["opcodes"];
    let untouched = opcodes["untouched"].as_array().unwrap();
    assert!(opcodes["touched"].as_u64().unwrap() > 10, "{opcodes}");
    assert!(untouched.contains(&"ZERO_M".into()) && !untouched.contains(&"RET_ReallyLR".into()));

    folder.write(
        "add.ll",
        "define i8 @f(i8 %a) {\n%r = add i8 %a, 1\nret i8 %r\n}\n",
    );
    for (options, status) in [("-O2", 0), ("-stop-after=codegenprepare", 1)] {
        let file = ["coverage", "add.ll", "--", "-mtriple=aarch64", options];
        folder
            .mirfuzz(&[&file[..2], &OLD, &file[2..]].concat())
            .expect(status);
    }
}
