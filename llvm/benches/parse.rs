//! Parsing and printing against `llc -run-pass=none`, by CPU time and peak memory.
//!
//! Each measurement is a child process that reads the file and writes it out again.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::{Module, reprint};
use wait4::Wait4;

const MEGABYTE: usize = 1_000_000;
const TRIPLE: &str = "-mtriple=x86_64";
/// The least time of this many runs counts.
const RUNS: usize = 3;
/// Our two ways, by the first argument of the child: as `mirfuzz fmt` does it, one function at a
/// time, and with the whole model in memory.
const FMT: &str = "fmt";
const MODEL: &str = "model";

fn main() {
    if let [_, way, path] = &std::env::args().collect::<Vec<_>>()[..]
        && [FMT, MODEL].contains(&&**way)
    {
        let text = fs::read_to_string(path).unwrap();
        let printed = if way == FMT {
            reprint(&text, |_| {}).unwrap()
        } else {
            Module::parse(&text).unwrap().to_string()
        };
        return std::io::stdout().write_all(printed.as_bytes()).unwrap();
    }
    let llvm = Llvm::locate(std::env::var_os("MIRFUZZ_LLC").as_deref().map(Path::new)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.mir");
    println!("stage           file    reader   CPU time  ns/byte  memory/file  speed/llc");
    for stage in ["finalize-isel", "prologepilog"] {
        let sample = sample(&llvm, stage);
        for megabytes in [10, 100] {
            let bytes = write_copies(&sample, megabytes * MEGABYTE, &path);
            let report = |reader: &str, (time, memory): (Duration, u64), ratio: &str| {
                let (seconds, memory) = (time.as_secs_f64(), memory as f64 / bytes);
                let per_byte = seconds * 1e9 / bytes;
                println!(
                    "{stage:14} {megabytes:3} MB  {reader:8} {seconds:7.2} s {per_byte:8.1} {memory:12.1} {ratio:>10}"
                );
            };
            let mut llc = Command::new(llvm.llc());
            llc.args([TRIPLE, "-run-pass=none", "-o", "-"]).arg(&path);
            let theirs = (megabytes == 10).then(|| measure(&mut llc));
            theirs.inspect(|&theirs| report("llc", theirs, ""));
            for way in [FMT, MODEL] {
                let ours = measure(
                    Command::new(std::env::current_exe().unwrap())
                        .arg(way)
                        .arg(&path),
                );
                let ratio =
                    theirs.map(|theirs| format!("{:.1}", theirs.0.div_duration_f64(ours.0)));
                report(way, ours, &ratio.unwrap_or_default());
            }
        }
    }
}

/// The document that `llc` prints after `stage` for a function of loads, arithmetic and branches.
fn sample(llvm: &Llvm, stage: &str) -> String {
    const STEPS: usize = 40;
    let mut ir = "define i64 @f(ptr %0, i64 %s0) {\n".to_owned();
    for step in 0..STEPS {
        let next = step + 1;
        ir += &format!(
            "%p{step} = getelementptr i64, ptr %0, i64 %s{step}\n%v{step} = load i64, ptr %p{step}\n\
             %s{next} = mul i64 %v{step}, %s{step}\n%c{step} = icmp ult i64 %s{next}, {next}000\n\
             br i1 %c{step}, label %out, label %b{step}\nb{step}:\nstore i64 %s{next}, ptr %p{step}\n"
        );
    }
    ir += &format!("ret i64 %s{STEPS}\nout:\nret i64 0\n}}\n");
    let args = Args::new([TRIPLE, &format!("-stop-after={stage}")]);
    let finished = llvm
        .run(&args, Language::Ir, &ir, Duration::from_secs(60))
        .unwrap();
    let mut function = Module::parse(&finished.stdout_text())
        .unwrap()
        .functions
        .remove(0);
    // The copies have no IR, which `llc` would have to parse while we only keep it.
    for block in &mut function.blocks {
        (block.name, block.attributes) = (None, Vec::new());
    }
    let memory = function
        .instructions_mut()
        .flat_map(|instruction| &mut instruction.memory);
    memory.for_each(|memory| memory.pointer = None);
    function.name = "NAME".into();
    function.to_string()
}

fn write_copies(sample: &str, bytes: usize, path: &Path) -> f64 {
    let mut file = BufWriter::new(File::create(path).unwrap());
    for copy in 0..bytes.div_ceil(sample.len()) {
        file.write_all(sample.replacen("NAME", &format!("f{copy}"), 1).as_bytes())
            .unwrap();
    }
    file.into_inner().unwrap().metadata().unwrap().len() as f64
}

/// The CPU time, and the peak memory in bytes.
fn measure(command: &mut Command) -> (Duration, u64) {
    let run = |_| {
        let used = command
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
            .wait4()
            .unwrap();
        assert!(used.status.success());
        (used.rusage.utime + used.rusage.stime, used.rusage.maxrss)
    };
    (0..RUNS).map(run).min().unwrap()
}
