//! `mirfuzz coverage`: the code of LLVM that some tests reach.

mod lcov;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use mirfuzz_cases::InputFile;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{CodeMap, Coverage, Function};
use serde_json::{Value, json};

use crate::output::{self, Status, say};
use crate::output_file::OutputFile;
use crate::{blocks, files, toolchain};

const EXAMPLES: &str = "\
Each file is credited with the blocks that no earlier file reached.

Examples:
  mirfuzz coverage llvm/test/CodeGen/AArch64 --pass aarch64-ldst-opt
  mirfuzz coverage my-test.ll --all-run-lines --against before/bin/llc
  mirfuzz coverage llvm/test/CodeGen/X86 --lcov x86.info";

/// Show the passes, functions and lines of LLVM that .mir and .ll files reach
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// Files, or folders of tests
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Run each RUN: line, and not only the first
    #[arg(long, conflicts_with = "llc_args")]
    all_run_lines: bool,

    /// Show what is not reached of this pass, as -run-pass names it
    #[arg(long, value_name = "PASS")]
    pass: Option<String>,

    /// Show what is not reached of the patch since this llc, and exit with 1 if none of it is
    #[arg(long, value_name = "LLC")]
    against: Option<PathBuf>,

    /// Write the lines that are reached in lcov's format. The build needs debug information
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// llc's options [default: those of each file's first RUN: line]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let paths = files::under(&options.paths, files::is_mir_or_ir)?;
    let first = options.paths[0].display();
    ensure!(!paths.is_empty(), "{first} has no .mir or .ll file");
    let mut harness = toolchain.harness(options.against.as_deref())?;
    let (map, llc) = (harness.llvm.code_map()?, harness.llvm.llc().to_owned());
    let lcov = options.lcov.as_deref().map(|path| {
        let lines = map.lines().with_context(|| {
            let llc = llc.display();
            format!("{llc} has no lines of source: build it with -g or -gline-tables-only")
        })?;
        anyhow::Ok((OutputFile::new(path, &paths)?, lines))
    });
    let lcov = lcov.transpose()?;
    let pass = options.pass.as_deref().map(|name| {
        let own = map.blocks_of_pass(name);
        let own = own.with_context(|| format!("{} has no pass `{name}`", llc.display()))?;
        anyhow::Ok((name, BTreeSet::from_iter(own)))
    });
    let (pass, patch) = (pass.transpose()?, patch(&harness)?);

    harness.llvm = harness.llvm.with_coverage()?;
    let coverage = harness.llvm.coverage().context("there is no coverage")?;
    let start_up = BTreeSet::from_iter(coverage.reached_since(0));
    let mut report = json!({"blocks": coverage.blocks(), "start_up": start_up.len()});
    let files = run_files(options, toolchain, &harness, coverage, &paths)?;
    let reached = BTreeSet::from_iter(coverage.reached_since(0));
    let pass = pass.map(|(name, own)| (name, blocks::account(&map, &own, &reached)));
    let patch = patch.map(|own| blocks::account(&map, &(&own - &start_up), &reached));
    if let Some((file, lines)) = lcov {
        file.write(&lcov::tracefile(&map, &lines, &reached))?;
    }

    if options.json {
        (report["reached"], report["skipped"]) =
            (json!(reached.len()), json!(paths.len() - files.len()));
        report["files"] = json!(files);
        report["passes"] = passes(&map, &reached).iter().map(row_as_json).collect();
        report["functions"] = functions(&map, &reached);
        for (key, account) in [("patch", &patch), ("pass", &pass.map(|pass| pass.1))] {
            account.iter().for_each(|one| report[key] = json!(one));
        }
        output::print_json(report)?;
    } else {
        let mut text = format!(
            "{:8}  of LLVM's {} blocks, with {} for starting llc\n\n",
            reached.len(),
            report["blocks"],
            report["start_up"]
        );
        text.extend(pass.iter().map(|(name, own)| blocks::of_pass(name, own)));
        text.extend(patch.iter().map(blocks::of_patch));
        if pass.is_none() && patch.is_none() {
            text += &table(&passes(&map, &reached));
        }
        output::print(text)?;
    }
    Ok(match patch {
        Some(patch) if patch.is_unreached() => Status::Found,
        _ => Status::Clean,
    })
}

fn patch(harness: &Harness) -> Result<Option<BTreeSet<u32>>> {
    let Some(old) = &harness.against else {
        return Ok(None);
    };
    match harness.llvm.blocks_changed_since(old)? {
        Some(blocks) => Ok(Some(BTreeSet::from_iter(blocks))),
        None => bail!("the two builds differ by more than a patch"),
    }
}

/// The JSON of each file that could be run. As text, each is printed as it comes.
fn run_files(
    options: &Options,
    toolchain: &toolchain::Options,
    harness: &Harness,
    coverage: &Coverage,
    paths: &[PathBuf],
) -> Result<Vec<Value>> {
    // What mirfuzz asks of LLVM to read a file is not that file's coverage.
    let plain = toolchain.llvm()?;
    let (cx, mut files) = (harness.context(), Vec::new());
    for path in paths {
        let read = InputFile::read_for(&plain, path, &options.llc_args).and_then(|source| {
            let mut commands = source.commands(&plain, &options.llc_args)?;
            commands.retain(|command| command.line == 0 || options.all_run_lines);
            source.checkable(cx.on(&plain), commands)
        });
        let commands = match read.map_err(anyhow::Error::from) {
            Err(error) if !output::ends_everything(&error) => {
                say!("skipped: {error:#}");
                continue;
            }
            commands => commands?,
        };
        let (before, mut succeeded) = (coverage.reached(), true);
        for command in commands {
            let file = command.file;
            succeeded &= cx.run(&file.args, file.language, &file.text())?.succeeded();
        }
        let (name, new) = (path.to_string_lossy(), coverage.reached() - before);
        files.push(json!({"file": name, "new": new, "succeeded": succeeded}));
        if !options.json {
            let remark = if succeeded { "" } else { " (llc fails)" };
            output::print(format_args!("{new:8}  {name}{remark}\n"))?;
        }
    }
    ensure!(!files.is_empty(), "no file could be run");
    Ok(files)
}

/// A pass or a function, with its blocks and those of them that were reached.
type Row = (String, usize, usize);

fn counts(functions: &[&Function], reached: &BTreeSet<u32>) -> (usize, usize) {
    let all = functions.iter().map(|one| &one.blocks);
    (
        all.clone().map(|blocks| blocks.len()).sum(),
        all.map(|blocks| reached.range(blocks.clone()).count())
            .sum(),
    )
}

/// Those that were reached at all.
fn passes(map: &CodeMap, reached: &BTreeSet<u32>) -> Vec<Row> {
    let row = |(pass, functions): (&str, Vec<&Function>)| {
        let (blocks, reached) = counts(&functions, reached);
        (reached > 0).then(|| (pass.to_owned(), blocks, reached))
    };
    map.passes().filter_map(row).collect()
}

/// The same.
fn functions(map: &CodeMap, reached: &BTreeSet<u32>) -> Value {
    let row = |function: &Function| {
        let (blocks, reached) = counts(&[function], reached);
        (reached > 0).then(|| {
            let mut row = row_as_json(&(function.name(), blocks, reached));
            row["pass"] = json!(map.pass_of(function.blocks.start));
            row
        })
    };
    map.functions().iter().filter_map(row).collect()
}

fn row_as_json((name, blocks, reached): &Row) -> Value {
    json!({"name": name, "blocks": blocks, "reached": reached})
}

fn table(passes: &[Row]) -> String {
    let row = |(name, blocks, reached): &Row| {
        let share = format!("{}%", 100 * reached / blocks);
        [name.clone(), blocks.to_string(), reached.to_string(), share]
    };
    let heading = ["PASS", "BLOCKS", "REACHED", ""].map(String::from);
    output::table(&Vec::from_iter(
        [heading].into_iter().chain(passes.iter().map(row)),
    ))
}
