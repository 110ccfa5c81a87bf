use super::*;

const LEGACY_DUMP: &str = "Stack dump:
0.\tProgram arguments: llc x.mir
1.\tRunning pass 'Function Pass Manager' on module 'x.mir'.
2.\tRunning pass 'Register Coalescer' on function '@f7'
";

fn signature(stderr: &str, ending: &str) -> String {
    let failure = Failure::from_log(&Report::log(stderr, ending)).unwrap();
    format!("{}: {}", failure.signature.pass, failure.signature.title)
}

#[test]
fn bad_machine_code_is_blamed_on_the_pass_before_the_verifier() {
    let log = "# After Greedy Register Allocator
# Machine code for function f3: NoPHIs

*** Bad machine code: Live range continues after dead def flag ***
- function:    f3
- instruction: 16B\tdead %3:gpr = ADDI $x0, 1

*** Bad machine code: Another ***
LLVM ERROR: Found 2 machine code errors.
1.\tRunning pass 'Verify generated machine code' on function '@f3'";
    assert_eq!(
        signature(log, "SIGABRT"),
        "Greedy Register Allocator: Live range continues after dead def flag"
    );
    let instruction = Failure::from_log(log).unwrap().instruction;
    assert_eq!(instruction.unwrap(), "dead %3:gpr = ADDI $x0, 1");
    assert_eq!(Report::function(log), Some("f3"));
}

#[test]
fn bad_machine_code_before_any_pass_is_invalid_input() {
    let log =
        "*** Bad machine code: Too few operands ***\nLLVM ERROR: Found 1 machine code errors.";
    let report = Report::read(&Report::log(log, "SIGABRT"));
    assert_eq!(
        report,
        Report::Invalid("Bad machine code: Too few operands".into())
    );
}

#[test]
fn a_parse_error_is_invalid_input() {
    let line = "error: <stdin>:5:3: unknown machine instruction name 'X'";
    let report = Report::read(&Report::log(line, "exit status 1"));
    assert_eq!(report, Report::Invalid(line.into()));
}

#[test]
fn what_follows_running_out_of_registers_is_no_bug() {
    let log = format!(
        "error: ran out of registers during register allocation\n# After X\n*** Bad machine code: Y ***\n{LEGACY_DUMP}"
    );
    assert!(matches!(Report::read(&log), Report::Refused(_)));
}

#[test]
fn a_trace_reads_the_same_with_and_without_the_symbolizer() {
    let plain = "0  libLLVM.so.22.1 0x00007fb3360b8786 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 54
1  libc.so.6       0x00007fb33105a050
2  libLLVM.so.22.1 0x00007fb33647e847 llvm::LiveRange::join(llvm::LiveRange&, int const*) const + 39
3  libLLVM.so.22.1 0x00007fb3366b9c38
4  libLLVM.so.22.1 0x00007fb336510359 llvm::MachineFunctionPass::runOnFunction(llvm::Function&) + 729
5  llc-22          0x000055801c1d1ba6 main + 1318";
    let symbolized = " #0 0x00007f0ce0cb8786 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so+0x4eb8786)
 #1 0x00007f0cdbc5a050 (/lib/x86_64-linux-gnu/libc.so.6+0x3c050)
 #2 0x00007f0ce107e847 llvm::SmallVectorImpl<std::pair<int, int>>::clear() /src/SmallVector.h:3:1
 #3 0x00007f0ce107e847 llvm::LiveRange::join(llvm::LiveRange&, int const*) const /src/LiveInterval.cpp:10:2
 #4 0x00007f0ce1110359 llvm::MachineFunctionPass::runOnFunction(llvm::Function&) (/lib/libLLVM.so+0x5310359)";
    for trace in [plain, symbolized] {
        let log = format!("{LEGACY_DUMP}{trace}");
        assert_eq!(
            signature(&log, "SIGSEGV"),
            "Register Coalescer: SIGSEGV in LiveRange::join"
        );
        assert_eq!(Report::function(&log), Some("f7"));
    }
}

#[test]
fn an_assertion_keeps_its_condition_and_loses_its_line() {
    let log = format!(
        "llc: /src/RegisterCoalescer.cpp:2841: std::pair<int, int> {{anonymous}}::JoinVals::analyzeValue(unsigned int): Assertion `V.isAnalyzed() && \"Bad recursion\"' failed.\n{LEGACY_DUMP}"
    );
    assert_eq!(
        signature(&log, "SIGABRT"),
        "Register Coalescer: Assertion `V.isAnalyzed() && \"Bad recursion\"` failed in JoinVals::analyzeValue"
    );
}

/// As an unoptimised build of LLVM 21 prints them, but for its folder.
#[test]
fn the_words_of_a_build_with_assertions() {
    let assertion = "llc: /llvm/lib/Target/AArch64/MCTargetDesc/AArch64AddressingModes.h:305: uint64_t llvm::AArch64_AM::decodeLogicalImmediate(uint64_t, unsigned int): Assertion `S != size - 1 && \"undefined logical immediate encoding\"' failed.
Stack dump:
1.\tRunning pass 'Function Pass Manager' on module 'a.mir'.
2.\tRunning pass 'AArch64 Assembly Printer' on function '@f'";
    assert_eq!(
        signature(assertion, "SIGABRT"),
        "AArch64 Assembly Printer: Assertion `S != size - 1 && \"undefined logical immediate encoding\"` failed in AArch64_AM::decodeLogicalImmediate"
    );
    let unreachable = "X0 = COPY P0
unimplemented reg-to-reg copy
UNREACHABLE executed at /llvm/lib/Target/AArch64/AArch64InstrInfo.cpp:5439!
Stack dump:
2.\tRunning pass 'Post-RA pseudo instruction expansion pass' on function '@f'";
    assert_eq!(
        signature(unreachable, "SIGABRT"),
        "Post-RA pseudo instruction expansion pass: UNREACHABLE in AArch64InstrInfo.cpp: unimplemented reg-to-reg copy"
    );
}

#[test]
fn unreachable_under_the_new_pass_manager() {
    let log = "Impossible reg-to-reg copy\nUNREACHABLE executed at /src/X86InstrInfo.cpp:4411!
Stack dump:
1.\tRunning pass \"function(machine-function(post-ra-pseudos))\" on module \"<stdin>\"
2.\tRunning pass \"post-ra-pseudos\" on function \"f2\"";
    assert_eq!(
        signature(log, "SIGABRT"),
        "post-ra-pseudos: UNREACHABLE in X86InstrInfo.cpp: Impossible reg-to-reg copy"
    );
    assert_eq!(Report::function(log), Some("f2"));
}

#[test]
fn a_sanitizer_report_is_placed_by_its_first_trace() {
    let log = "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x6030 at pc 0x55
READ of size 8 at 0x6030 thread T0
    #0 0x55d1 in llvm::MachineInstr::getParent() const /src/MachineInstr.h:3:1
    #1 0x55d2 in (anonymous namespace)::Sinker::sink(int) /src/MachineSink.cpp:9:2
    #2 0x55d3 in llvm::Other::caller() /src/Other.cpp:9:2

freed by thread T0 here:
    #0 0x55d4 in llvm::Freer::release() /src/Freer.cpp:1:1";
    assert_eq!(
        signature(log, "exit status 1"),
        "llc: heap-use-after-free in MachineInstr::getParent < Sinker::sink"
    );
}

#[test]
fn a_fatal_error_loses_its_registers_and_numbers() {
    let log = format!(
        "LLVM ERROR: Cannot spill R10, $x3 or %4:gpr at 0x1f (-8) as 64-bit in function 'f7'\n{LEGACY_DUMP}"
    );
    assert_eq!(
        signature(&log, "SIGABRT"),
        "Register Coalescer: Cannot spill REG, REG or REG at N (N) as 64-bit"
    );
}

#[test]
fn a_hang_is_named_by_its_pass_alone() {
    let log = format!("{LEGACY_DUMP}0  llc 0x01 llvm::Anywhere::loop() + 1");
    assert_eq!(
        signature(&log, TIME_LIMIT),
        "Register Coalescer: does not finish"
    );
}

#[test]
fn a_title_keeps_the_kind_of_a_table_entry_and_a_quoted_phrase() {
    assert_eq!(
        generalize("undefined '%const.3' in '%5.sub0', missing 'implicit $vcc' of 'f1'"),
        "undefined '%const.N' in 'REG', missing 'implicit REG' of 'NAME'"
    );
}

#[test]
fn an_error_of_the_back_end_is_a_failure_of_code_that_must_compile() {
    let title = |line: &str| match Report::read_as(
        &Report::log(line, "exit status 1"),
        Promise::Compiles,
    ) {
        Report::Failed(failure) => Some(failure.signature.title),
        _ => None,
    };
    let selection = format!("LLVM ERROR: Cannot select: t7: i32 = add t1, t2\n{LEGACY_DUMP}");
    assert!(matches!(Report::read(&selection), Report::Refused(_)));
    for (line, expected) in [
        (&*selection, Some("Cannot select [add]")),
        (
            "LLVM ERROR: unable to legalize instruction: %7:_(s32) = nsw G_LSHR %6:_, %2:_(s40) (in function: f)",
            Some("unable to legalize instruction [G_LSHR]"),
        ),
        (
            "LLVM ERROR: cannot select: G_STORE %1:gpr(s64), %0:gpr(p0) (in function: f)",
            Some("cannot select [G_STORE]"),
        ),
        (
            "LLVM ERROR: unable to translate instruction: call (in function: f)",
            Some("unable to translate instruction: call"),
        ),
        (
            "error: <unknown>:0:0: in function f void (i32): no calls",
            Some("no calls"),
        ),
        (
            "error: SSE register return with SSE disabled",
            Some("SSE register return with SSE disabled"),
        ),
        (
            "<unknown>:0: error: Wrong size for g prologue: 8",
            Some("Wrong size for a function's prologue: N"),
        ),
        ("error: <stdin>:5:3: expected a register", None),
        (
            "error: ran out of registers during register allocation",
            None,
        ),
        ("llc: error: llc: <stdin>:1:1: error: expected type", None),
    ] {
        assert_eq!(title(line).as_deref(), expected, "{line}");
    }
}

#[test]
fn the_operands_of_an_instruction_that_cannot_be_encoded_do_not_split_a_finding() {
    let title = |operands: &str| {
        let error = format!("LLVM ERROR: Unsupported instruction : <MCInst 493 {operands}>");
        signature(&format!("{error}\n{LEGACY_DUMP}"), "SIGABRT")
    };
    let one = title("<MCOperand Imm:2166> <MCOperand Expr:f12.callee15>");
    assert_eq!(one, title("<MCOperand Expr:memcpy>"));
    assert!(one.contains("Unsupported instruction"), "{one}");
}

#[test]
fn a_verifier_that_dies_while_it_prints_is_not_to_blame() {
    let log = "# After Tail Duplication\n# Machine code for function f: IsSSA\n\
               1.\tRunning pass 'Verify generated machine code' on function '@f'";
    assert_eq!(signature(log, "SIGSEGV"), "Tail Duplication: SIGSEGV");
}

#[test]
fn a_complaint_about_the_form_of_an_instruction_names_its_opcode() {
    let title = |message: &str, instruction: &str| {
        signature(
            &format!(
                "# After P\n*** Bad machine code: {message} ***\n- instruction: {instruction}\n"
            ),
            "SIGABRT",
        )
    };
    const ILLEGAL: &str = "Illegal virtual register for instruction";
    assert_eq!(
        title(ILLEGAL, "frame-setup t2STRDi8 %0, 14"),
        format!("P: {ILLEGAL} [t2STRDi8]")
    );
    assert_eq!(title(ILLEGAL, "%1:gpr = COPY %0"), format!("P: {ILLEGAL}"));
    assert_eq!(
        title("No live subrange at use", "%1 = ADD %0"),
        "P: No live subrange at use"
    );
}

#[test]
fn a_title_holds_no_name_of_a_function() {
    let read = |input: &str, name: &str| {
        let stderr = format!("<unknown>:0: error: stray frame directive in {name}");
        Failure::from_log(&Report::log_of(input, &stderr, "exit status 1"))
            .unwrap()
            .signature
    };
    let named = read("define void @frame() {", "frame");
    assert_eq!(named.title, "stray frame directive in NAME");
    assert_eq!(named, read("name: g", "_g"));
    assert_eq!(named, read("", "?dtor$2@?0?a@4HA"));
    assert!(named != read("name: g", "epilogue") && named.refines(&read("", "first")));
}

#[test]
fn a_report_of_any_sanitizer_is_a_failure_that_needs_it() {
    const FRAME: &str = "    #0 0x55d1 in llvm::Table::get(int) /src/Table.cpp:7:3";
    for (stderr, title) in [
        (
            "/src/lib/Table.cpp:7:12: runtime error: shift exponent 64 is too large for 64-bit type 'long'",
            "undefined-behavior in Table.cpp: shift exponent N is too large for 64-bit type 'NAME'",
        ),
        (
            "==7==WARNING: MemorySanitizer: use-of-uninitialized-value",
            "use-of-uninitialized-value in Table::get",
        ),
        (
            "WARNING: ThreadSanitizer: data race (pid=7)",
            "data-race in Table::get",
        ),
        (
            "==7==ERROR: HWAddressSanitizer: tag-mismatch on address 0x1",
            "tag-mismatch in Table::get",
        ),
    ] {
        let log = Report::log(&format!("{stderr}\n{FRAME}"), "exit status 1");
        let signature = Failure::from_log(&log).unwrap().signature;
        assert!(
            signature.title == title && signature.sanitizer().is_some(),
            "{signature}"
        );
    }
}
