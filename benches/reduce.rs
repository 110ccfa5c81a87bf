//! `mirfuzz reduce` beside `llvm-reduce`, each on one core, and on a very large module.
//!
//! The cases are the folders in `$MIRFUZZ_SHARED/reduce-cases`. Each holds `input.mir`, with a `RUN:`
//! line, and an `interesting.sh`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use mirfuzz_llvm::{Args, Llvm};
use mirfuzz_mir::Module;

const TOOLS: [&str; 3] = ["llvm-reduce", "mirfuzz", "mirfuzz --test"];
/// One case is a stray read, which crashes only where the heap lies right.
const TRIES: usize = 10;
const LARGE_FUNCTIONS: usize = 125;
const LARGE_INSTRUCTIONS: usize = 400;

#[derive(Clone, Copy)]
struct Measure {
    instructions: f64,
    bytes: f64,
    wall: f64,
    cpu: f64,
    /// The peak of the largest process.
    megabytes: f64,
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    match env::var_os("MIRFUZZ_SHARED") {
        Some(shared) => compare(&Path::new(&shared).join("reduce-cases"), scratch.path()),
        None => println!("MIRFUZZ_SHARED is not set, so there is no comparison with llvm-reduce"),
    }
    let (input, output) = (
        scratch.path().join("large.mir"),
        scratch.path().join("out.mir"),
    );
    fs::write(&input, large_module()).unwrap();
    let large = measure(&mut reduce(&input, &output), &output).unwrap();
    println!(
        "\n{} instructions became {} in {:.1} s ({:.1} s of CPU) and {:.0} MB",
        instructions(&input),
        large.instructions,
        large.wall,
        large.cpu,
        large.megabytes
    );
}

fn compare(folder: &Path, scratch: &Path) {
    let chosen = env::var_os("MIRFUZZ_LLC").map(PathBuf::from);
    let llvm = Llvm::locate(chosen.as_deref()).unwrap();
    let entries = fs::read_dir(folder).unwrap();
    let mut cases: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    cases.retain(|case| case.is_dir());
    cases.sort();

    println!("Instructions, bytes and CPU-seconds\n");
    println!("| Case | {} |\n|---|---|---|---|", TOOLS.join(" | "));
    let row = |case: &PathBuf| {
        let measures = run_case(&llvm, &case.canonicalize().unwrap(), scratch);
        let cells =
            measures.map(|one| format!("{}, {}, {:.1}", one.instructions, one.bytes, one.cpu));
        println!(
            "| {} | {} |",
            case.file_name().unwrap().display(),
            cells.join(" | ")
        );
        measures
    };
    let rows: Vec<[Measure; 3]> = cases.iter().map(row).collect();

    println!("\nAs a share of llvm-reduce's\n");
    println!("| | Instructions, geometric mean | Worst | Bytes, worst | Wall time | CPU time |");
    println!("|---|---|---|---|---|---|");
    for (tool, name) in TOOLS.iter().enumerate().skip(1) {
        type Figure = fn(&Measure) -> f64;
        let ratios = |of: Figure| rows.iter().map(move |row| of(&row[tool]) / of(&row[0]));
        let worst = |of: Figure| ratios(of).fold(0.0, f64::max);
        let sum = |tool: usize, of: Figure| rows.iter().map(|row| of(&row[tool])).sum::<f64>();
        let total = |of: Figure| sum(tool, of) / sum(0, of);
        let product: f64 = ratios(|one| one.instructions).product();
        println!(
            "| {name} | {:.2} | {:.2} | {:.3} | {:.2} | {:.2} |",
            product.powf(1.0 / rows.len() as f64),
            worst(|one| one.instructions),
            worst(|one| one.bytes),
            total(|one| one.wall),
            total(|one| one.cpu),
        );
    }
}

fn run_case(llvm: &Llvm, case: &Path, scratch: &Path) -> [Measure; 3] {
    let (input, test) = (case.join("input.mir"), case.join("interesting.sh"));
    let output = scratch.join("out.mir");
    let args = Args::from_run_line(&fs::read_to_string(&input).unwrap()).unwrap();
    // The tables are built once for an LLVM, not once for a reduction.
    llvm.describe(&args).unwrap();

    let mut peer = Command::new(llvm.tool("llvm-reduce").expect("llvm-reduce is missing"));
    peer.args(args.target().words());
    peer.args(["--abort-on-invalid-reduction=false", "--test"]);
    peer.arg(&test).arg("-o").arg(&output).arg(&input);
    let mut scripted = reduce(&input, &output);
    scripted.arg("--test").arg(&test);

    [peer, reduce(&input, &output), scripted].map(|mut command| {
        command.env("LLC", llvm.llc());
        let measured = (0..TRIES).find_map(|_| measure(&mut command, &output));
        let measured = measured.unwrap_or_else(|| panic!("{command:?} failed"));
        let still_fails =
            |_| status(Command::new(&test).arg(&output).env("LLC", llvm.llc())) == Some(0);
        assert!(
            (0..TRIES).any(still_fails),
            "the failure is lost by {command:?}"
        );
        if command.get_program() == mirfuzz().get_program() {
            let mut check = mirfuzz();
            check.args(["check", "--oracle", "verifier"]).arg(&output);
            assert_eq!(status(&mut check), Some(1), "invalid after {command:?}");
        }
        measured
    })
}

fn mirfuzz() -> Command {
    Command::new(env!("CARGO_BIN_EXE_mirfuzz"))
}

fn reduce(input: &Path, output: &Path) -> Command {
    let mut command = mirfuzz();
    command.args(["reduce", "-j1", "-o"]).arg(output).arg(input);
    command
}

fn quiet(command: &mut Command) -> &mut Command {
    command.stdout(Stdio::null()).stderr(Stdio::null())
}

fn status(command: &mut Command) -> Option<i32> {
    quiet(command).status().unwrap().code()
}

fn instructions(file: &Path) -> usize {
    let module = Module::parse(&fs::read_to_string(file).unwrap());
    module.unwrap().instruction_count()
}

fn measure(command: &mut Command, output: &Path) -> Option<Measure> {
    fs::write(output, "").unwrap();
    let started = Instant::now();
    let child = quiet(command).spawn().map(|child| child.id()).unwrap();
    let mut ending = -1;
    // SAFETY: `rusage` is plain numbers, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.cast_signed(), &mut ending, 0, &mut usage);
        usage
    };
    let wall = started.elapsed().as_secs_f64();
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (ending == 0).then(|| Measure {
        instructions: instructions(output) as f64,
        bytes: fs::metadata(output).unwrap().len() as f64,
        wall,
        cpu: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        megabytes: usage.ru_maxrss as f64 / 1024.0,
    })
}

/// One function, late in the module, copies a vector to a byte, for which x86 has no instruction.
fn large_module() -> String {
    let mut text = "# RUN: llc -mtriple=x86_64 -start-after=finalize-isel -o - %s\n".to_owned();
    for function in 0..LARGE_FUNCTIONS {
        write!(text, "---\nname: f{function}\ntracksRegLiveness: true\n").unwrap();
        text += "body: |\n  bb.0:\n    liveins: $xmm0\n    %0:vr128 = COPY $xmm0\n";
        let last = LARGE_INSTRUCTIONS - 3;
        for value in 1..=last {
            let (near, far) = (value - 1, value.saturating_sub(1 + value * value % 11));
            writeln!(text, "    %{value}:vr128 = PADDDrr %{near}, %{far}").unwrap();
        }
        let result = if function == LARGE_FUNCTIONS * 4 / 5 {
            "$al"
        } else {
            "$xmm0"
        };
        writeln!(
            text,
            "    {result} = COPY %{last}\n    RET 0, implicit {result}\n..."
        )
        .unwrap();
    }
    text
}
