use super::*;

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

#[test]
fn every_kind_of_step_reads_back() {
    let llc = || Compile::new(&words("-mtriple=arm -mattr=+a,-b -stress-regalloc=4"));
    let name = |name: &str| name.to_owned();
    let function = Part::Function {
        name: name("f0.again"),
        of: name("all.mir"),
    };
    let mut script = Script::new(vec![
        llc().into(),
        Compile::new(&[]).wrapped(Some(Wrapper::Timeout(10))).into(),
        llc().wrapped(Some(Wrapper::MustCrash)).into(),
        llc().then(&words("-O0")).writing("a.mir"),
        llc()
            .reading(Input::Scratch(name("a.mir")))
            .writing("b.mir"),
        llc().reading(Input::SourceWithoutDebugInfo).into(),
        llc().reading(Input::Driver).writing("driver.o"),
        Step::Extract {
            part: Part::WrongCode,
            to: name("wrong"),
        },
        Step::Extract {
            part: function,
            to: name("last"),
        },
        Step::Refute {
            found: name("a.mir"),
            wrong: name("wrong"),
            is_portable: false,
        },
        Step::Refute {
            found: name("a.mir"),
            wrong: name("wrong"),
            is_portable: true,
        },
        Step::Execute {
            name: name("minimal"),
            link: words("-N --defsym=first=0"),
            emulator: words("qemu-aarch64 -cpu max"),
        },
        Step::Execute {
            name: name("native"),
            link: Vec::new(),
            emulator: Vec::new(),
        },
    ]);
    let views = [
        View::Bytes,
        View::Text,
        View::Code,
        View::Key(name("stack")),
    ];
    script
        .steps
        .extend(views.map(|view| Step::compare(view, "a.mir", "b.mir")));
    script.oracle = Some(Oracle::ValueFlow);
    script.llvm = Some(name("22.1.8 with assertions"));
    script.wrong_code = words("body: RET");

    let file = script.write("\u{feff}# RUN: old\r\n# LLVM: 14\r\n---\r\nname: f");
    assert_eq!(Script::read(&file), script);
    assert_eq!(Script::read(&file.replace('\n', "\r\n")), script);
    assert_eq!(script.write(&file), file);
    assert_eq!(script.version(), Some("22.1.8"));
}

#[test]
fn a_line_that_does_anything_else_leaves_no_steps() {
    for line in [
        "sh %s",
        "llc -o /dev/null %s | sh",
        "llc -o /dev/null %s && touch x",
        "llc -o notes.txt %s",
        "llc -o %t./../x %s",
        "llc -load=x.so -o /dev/null %s",
        "llc @flags -o /dev/null %s",
        "llc -pass-remarks-output=x -o /dev/null %s",
        "llc -pass-remarks-output x -o /dev/null %s",
        "llc -split-dwarf-output=1 -o /dev/null %s",
        "llc -mcpu=%t -o /dev/null %s",
        "llc 'open",
        "qemu-x86_64 /bin/touch x",
        "timeout 5 qemu-x86_64 /bin/touch x",
        "ld.lld --output x %s",
        "ld.lld --output x %t.driver.o %t.a.o -o %t.a && timeout 10 %t.a > %t.a.out",
        "ld.lld %t.driver.o %t.a.o -o %t.a && timeout 10 qemu-x86_64 /bin/rm %t.a > %t.a.out",
        "ld.lld %t.driver.o %t.a.o -o %t.a && timeout 10 sh %t.a > %t.a.out",
        r"sed -n '/^name: */w x$/,/^\.\.\./p' %t.a > %t.b",
    ] {
        let file = format!("# RUN: llc -o /dev/null %s\n# RUN: {line}\n");
        assert_eq!(Script::read(&file).steps, [], "{line}");
    }
}

#[test]
fn a_written_file_hides_no_command_from_lit() {
    let mut script = Script::new(vec![Compile::new(&[]).into()]);
    script.failure = Some("a\n# RUN: sh".to_owned());
    let file = script.write("---\nname: f RUN: sh\n# a\r# RUN: sh\n# REDEFINE: %{a} = sh\n");
    assert_eq!(file.matches("RUN:").count(), 1, "{file}");
    assert!(!file.contains("DEFINE:") && !file.contains('\r'));
}

#[test]
fn llc_is_found_behind_wrappers_and_across_lines() {
    let file = "\u{feff}; RUN: rm -f %t\r\n; RUN: not --crash llc-22 -O1 \\\r\n; RUN:   -a 'b c' | FileCheck %s\n\
                # XRUN: llc -O2\n# the RUN: llc line\n";
    assert_eq!(Vec::from_iter(llc_commands(file)), [["-O1", "-a", "b c"]]);
}

#[test]
fn instructions_of_ir_are_counted_however_they_are_indented() {
    let printed = "define i8 @f(i8 %a) {\n  br label %b\n\nb:  ; preds = %0\n    #dbg_value()\n  ret i8 %a\n}\n";
    let written = "@data = global i8 0\ndefine i8 @f(i8 %a) {\n br label %b\nb: ret i8 %a\n}\n";
    assert_eq!([printed, written].map(instructions_of_ir), [2, 2]);
}

#[test]
fn each_llc_of_a_line_is_found_with_what_it_reads() {
    let file = "# RUN: llc -a %s 2>&1|llc -b -o %t.mir && llc -c <%s; llc -d %t.mir\n# RUN: opt %s | llc -e -o=%t.mir\n# RUN: llc -f < %t.mir\n";
    let found = invocations(file)
        .into_iter()
        .map(|one| (one.words[0].clone(), one.line, one.after));
    let expected = [
        ("-a", 0, None),
        ("-b", 0, Some(0)),
        ("-c", 0, None),
        ("-d", 0, Some(1)),
        ("-e", 1, None),
        ("-f", 2, Some(4)),
    ];
    assert_eq!(
        Vec::from_iter(found),
        expected.map(|(word, line, after)| (word.to_owned(), line, after))
    );
}

#[test]
fn definitions_and_conditions_are_read_as_lit_reads_them() {
    let file = "; DEFINE: %{cpu} = a\n; DEFINE: %{run} = llc \\\n; DEFINE: -mcpu=%{cpu}\n; RUN: %{run}\n; REDEFINE: %{cpu} = b\n\
        ; RUN: %{run} %if asserts %{ -x %{pathsep} %} %else %{ %if !(x || y) && arm-registered-target %{-y%} %} -z\n\
        ; RUN: %if ptxas %{ llc -never %}\n";
    assert_eq!(
        Vec::from_iter(llc_commands(file)),
        [words("-mcpu=a"), words("-mcpu=b -y -z")]
    );
}

#[test]
fn definitions_that_grow_without_end_are_left_out() {
    let doubling = (1..200).map(|n| format!("; DEFINE: %{{d{n}}} = %{{d{0}}} %{{d{0}}}\n", n - 1));
    let nested = format!(
        "; RUN: llc {} {}\n",
        "%if true %{".repeat(9999),
        "%}".repeat(9999)
    );
    let file = String::from_iter(doubling) + "; RUN: llc %{d199}\n" + &nested;
    assert_eq!(llc_commands(&file).count(), 0);
}

#[test]
fn a_file_that_is_handed_out_runs_only_llvm() {
    const LLC: &str = "# RUN: llc -mtriple=arm -my-new-flag=fast -o /dev/null %s\n";
    for head in [
        LLC,
        "# RUN: not --crash llc -O1 \\\n# RUN:  -o - %s 2>&1 | FileCheck %s\n",
        "",
    ] {
        let file = format!("{head}---\nname: f\n");
        assert_eq!(handed_out(&file), file);
    }
    for line in [
        "# RUN: touch x",
        "# RUN: llc %s; touch x",
        "# RUN: llc -o /dev/null %s # ; touch x",
        "# RUN: llc -o touch %s",
        "# RUN: llc -passes=a>touch %s",
        "# RUN: llc -load=touch.so %s",
        "# a\r# RUN: touch x",
        "# DEFINE: %{a} = touch x",
    ] {
        let file = handed_out(&format!("{LLC}{line}\n---\nname: f\x1b]0;\u{9b}\n"));
        assert!(file.starts_with(LLC) && !file.contains("touch"), "{file}");
        assert!(file.ends_with("name: f\\1B]0;\\C2\\9B\n"), "{file}");
    }
    assert_eq!(
        handed_out(&format!("{LLC}---\nname: f RUN: sh\n"))
            .matches("RUN:")
            .count(),
        1
    );
}

#[test]
fn a_stored_comparison_of_code_is_read() {
    let script = Script::new(vec![Step::compare(View::Code, "a.mir", "b.mir")]);
    let file = script.write("");
    let stored = file.replace(",? +debug-", ",? debug-");
    assert_ne!(stored, file);
    assert_eq!(Script::read(&stored), script);
}

#[test]
fn debug_information_is_no_difference_of_code_however_it_is_spaced() {
    let folder = tempfile::tempdir().unwrap();
    let differ = |one: &str, other: &str| {
        for (name, line) in [("t.a", one), ("t.b", other)] {
            std::fs::write(
                folder.path().join(name),
                format!("body: |\n  {line}\n...\n"),
            )
            .unwrap();
        }
        let command = Step::compare(View::Code, "a", "b").command(&Names::of_lit());
        let mut shell = std::process::Command::new("sh");
        shell
            .current_dir(&folder)
            .args(["-c", &command.replace("%t", "t")]);
        !shell.output().unwrap().stdout.is_empty()
    };
    assert!(!differ("RET 0", "RET 0, debug-location !1"));
    assert!(!differ("RET 0", "RET 0,  debug-location !1"));
    assert!(differ("RET 0", "RET 1,  debug-location !1"));
}
