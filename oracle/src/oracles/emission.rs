//! Code that LLVM prints as assembly can be written as an object too, the assembly assembles, and the
//! two objects disassemble alike.
//!
//! Fixups that are out of range and broken unwind tables show only here. Encodings may differ: an
//! assembler is free to pick a shorter one, or other padding, and so addresses are not compared.

use std::path::PathBuf;
use std::process::Command;

use mirfuzz_finding::script::{Compile, Step, View};
use mirfuzz_finding::{Failure, Oracle, Report};
use mirfuzz_llvm::process::{self, Finished};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::target::Quirks;

use super::skipped;
use crate::Property;
use crate::demonstration::{Demonstration, Evidence};
use crate::runner::{self, Want};
use crate::{Batch, Context, Error, Judgement, Obstacle, Suspicion, code};

const ASSEMBLER: &str = "llvm-mc";
const DISASSEMBLER: &str = "llvm-objdump";
const UNWRITTEN: &str = "no object is written";
const UNASSEMBLED: &str = "the assembly does not assemble";
const DIFFERENT: &str = "the object and the assembly differ";
/// How the assembler's messages start that say nothing without their instruction.
const VAGUE: [&str; 4] = ["invalid", "unknown", "unexpected", "unrecognized"];
const LACKING: &str = "note: instruction requires: ";
/// Finding the function that fails takes about as long as this many failures of one `llc`.
const COST: usize = 3;

pub(super) struct Emission;

impl Property for Emission {
    fn prepare(&self, _: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        Ok(batch.with_args(batch.args.without(&["filetype"])))
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        if batch.args.prints_mir() || !batch.args.has("mtriple") {
            return Ok(skipped(
                batch,
                "the command prints no assembly for a triple",
            ));
        }
        if !has_objects(cx, &batch.args)? {
            return Ok(skipped(batch, "the target has no objects or no assembler"));
        }
        let mut judgements = vec![Judgement::Unjudged; batch.units.len()];
        let (mut groups, mut failures) = (vec![Vec::from_iter(0..batch.units.len())], 0);
        while let Some(group) = groups.pop().filter(|_| failures < batch.most_failures) {
            let some = batch.subset(group.iter().copied());
            match (together(cx, &some)?, &group[..]) {
                (Judgement::Passed, _) => group
                    .iter()
                    .for_each(|&i| judgements[i] = Judgement::Passed),
                (judgement, &[only]) => {
                    // Bad machine code is for the `verifier` oracle.
                    let verified = some.with_args(some.args.verifying().with("-filetype=null"));
                    judgements[only] = match runner::run(cx, &verified, Want::Verdicts)?.pop() {
                        Some(Err(halt)) => halt.as_prerequisite(),
                        _ => judgement,
                    };
                    if batch
                        .sought
                        .iter()
                        .any(|sought| judgements[only].may_be(sought))
                    {
                        break;
                    }
                    failures += COST;
                }
                _ => {
                    let (front, back) = group.split_at(group.len() / 2);
                    groups.extend(
                        [back.to_vec(), front.to_vec()]
                            .into_iter()
                            .filter(|half| !half.is_empty()),
                    );
                }
            }
        }
        Ok(judgements)
    }

    fn demonstrate(
        &self,
        _: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        let (args, title) = (&file.args, &failure.signature.title);
        let object = Compile::new(args.with("-filetype=obj").words()).writing("direct.o");
        let printed = Compile::new(args.words()).writing("s");
        let assembled = Step::Assemble {
            options: subtarget(args, true),
            from: "s".to_owned(),
            to: "assembled.o".to_owned(),
        };
        let listed = |name: &str| Step::Disassemble {
            options: subtarget(args, false),
            from: format!("{name}.o"),
            to: name.to_owned(),
        };
        let complaint = failure.log.lines().find_map(|line| {
            let parts = line
                .split_once("error: ")
                .or(line.split_once("LLVM ERROR: "));
            Some(parts?.1.to_owned())
        });
        let message = Evidence::Message(complaint.unwrap_or("Stack dump".to_owned()));
        Ok(vec![if title.starts_with(UNWRITTEN) {
            Demonstration::new(vec![object], message)
        } else if title.starts_with(UNASSEMBLED) {
            Demonstration::new(vec![printed, assembled], message)
        } else {
            let compared = Step::compare(View::Disassembly, "direct", "assembled");
            let steps = vec![
                object,
                printed,
                assembled,
                listed("direct"),
                listed("assembled"),
                compared,
            ];
            Demonstration::new(steps, Evidence::Difference)
        }])
    }

    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        for name in [ASSEMBLER, DISASSEMBLER] {
            if cx.llvm.is_stale(&tool(cx, name)?) {
                return Err(Obstacle::StaleSibling(name).to(Oracle::Emission));
            }
        }
        Ok(())
    }

    fn reads_final_code(&self) -> bool {
        true
    }

    fn shows_in_ir(&self) -> bool {
        true
    }
}

fn tool(cx: Context<'_>, name: &'static str) -> Result<PathBuf, Error> {
    let missing = || Obstacle::MissingSibling(name).to(Oracle::Emission);
    cx.llvm.own_tool(name).ok_or_else(missing)
}

/// The subtarget of `args`, as the assembler and the disassembler spell it.
fn subtarget(args: &Args, with_abi: bool) -> Vec<String> {
    let triple = args.value("mtriple").unwrap_or_default();
    let mut granted = Quirks::of(triple).assembler_cpus.iter();
    let granted = granted.find(|(part, _)| triple.contains(part));
    let cpu = args.value("mcpu").or(granted.map(|&(_, cpu)| cpu));
    let features = Some(Vec::from_iter(args.values("mattr")).join(","));
    let options = [
        ("triple", Some(triple)),
        ("mcpu", cpu),
        ("mattr", features.as_deref().filter(|list| !list.is_empty())),
        ("target-abi", args.value("target-abi").filter(|_| with_abi)),
    ];
    let spell = |(name, value): (&str, Option<&str>)| Some(format!("--{name}={}", value?));
    options.into_iter().filter_map(spell).collect()
}

fn has_objects(cx: Context<'_>, args: &Args) -> Result<bool, Error> {
    let args = args.target();
    cx.llvm.cached_answer("objects", &args, || {
        let empty = Batch::file(args.clone(), Language::Ir, "define void @f() { ret void }");
        Ok(together(cx, &empty)? == Judgement::Passed)
    })
}

/// One judgement on all the units.
fn together(cx: Context<'_>, batch: &Batch) -> Result<Judgement, Error> {
    let (args, input) = (&batch.args, batch.text());
    let printed = cx.run(args, batch.language, &input)?;
    if !printed.succeeded() {
        return Ok(Judgement::Skipped(format!(
            "llc fails: {}",
            printed.complaint()
        )));
    }
    let fails = |title: String, log: String| {
        let suspicion = Suspicion::new(Oracle::Emission, &title, log);
        Ok(suspicion.blaming(Some(&printer(cx, args)?)).into())
    };
    let written = cx.run(&args.with("-filetype=obj"), batch.language, &input)?;
    if !written.succeeded() {
        let log = Report::log(&written.stderr, written.ending);
        return fails(format!("{UNWRITTEN}: {}", reason(&written, &input)), log);
    }
    let run = |name, options: Vec<String>, input: &[u8]| -> Result<Finished, Error> {
        let mut command = Command::new(tool(cx, name)?);
        command
            .args(options)
            .arg("-")
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let limits = cx.llvm.limits(input.len(), cx.time_limit);
        Ok(process::run(
            &mut command,
            input,
            limits,
            &cx.llvm.confinement(),
        )?)
    };
    let options = [subtarget(args, true), vec!["--filetype=obj".to_owned()]].concat();
    let assembled = run(ASSEMBLER, options, &printed.stdout)?;
    if !assembled.succeeded() {
        // Assembly need not say which features a function has of its own.
        let has_own = ["\"target-features\"", "\"target-cpu\""].map(|key| input.contains(key));
        if has_own.contains(&true) && assembled.stderr.contains("requires") {
            return Ok(Judgement::Skipped(
                "a function has features of its own".to_owned(),
            ));
        }
        let log = Report::log(&assembled.stderr, assembled.ending).replace("llc ended", "It ended");
        return fails(
            format!("{UNASSEMBLED}: {}", reason(&assembled, &input)),
            log,
        );
    }
    let triple = args.value("mtriple").unwrap_or_default();
    if written.stdout == assembled.stdout || Quirks::of(triple).assembler_rewrites {
        return Ok(Judgement::Passed);
    }
    let listing = |object: &[u8]| {
        let options = Step::DISASSEMBLING.iter().map(|&option| option.to_owned());
        let finished = run(
            DISASSEMBLER,
            options.chain(subtarget(args, false)).collect(),
            object,
        );
        finished.map(|finished| instructions(&finished.stdout_text()))
    };
    let (direct, indirect) = (listing(&written.stdout)?, listing(&assembled.stdout)?);
    let Some((written, _)) = code::first_difference(&direct, &indirect) else {
        return Ok(Judgement::Passed);
    };
    let title = format!("{DIFFERENT} at {}", mnemonic(written));
    let comparison = code::comparison(("written by llc", &direct), ("assembled", &indirect));
    let suspicion = Suspicion::of_difference(Oracle::Emission, &title, comparison);
    Ok(suspicion.blaming(Some(&printer(cx, args)?)).into())
}

/// Each back end has its own, and the pipeline does not list it.
fn printer(cx: Context<'_>, args: &Args) -> Result<String, Error> {
    let listing = (cx.llvm.in_old_manager(&args.target())?).with("-debug-pass=Structure");
    let listing = cx.run(&listing, Language::Ir, "")?.stderr;
    let own = listing.lines().rfind(|line| line.ends_with("Printer"));
    Ok(own.map_or("Assembly Printer", str::trim).to_owned())
}

/// The message of a run that failed, and the instruction that it quotes.
fn reason(finished: &Finished, input: &str) -> String {
    if let Some(failure) =
        Failure::from_log(&Report::log_of(input, &finished.stderr, finished.ending))
    {
        // The operands of an instruction that it cannot encode would tell equal failures apart.
        let title = &failure.signature.title;
        return title
            .split(" <MCOperand")
            .next()
            .unwrap_or(title)
            .to_owned();
    }
    // ARM's assembler lists the ways to mend an instruction. A missing feature is one cause for many.
    let is_error = |line: &&str| line.contains("error: ");
    let notes = finished
        .stderr
        .lines()
        .skip_while(|line| !is_error(line))
        .skip(1);
    let mut notes = notes.take_while(|line| !is_error(line));
    if let Some((_, feature)) = notes.find_map(|line| line.split_once(LACKING)) {
        return format!("instruction requires: {feature}");
    }
    let mut lines = finished.stderr.lines();
    match lines.find_map(|line| line.split_once("error: ")) {
        Some((place, message))
            if place.starts_with("<stdin>")
                && VAGUE.iter().any(|start| message.starts_with(start)) =>
        {
            format!(
                "{message} in {}",
                mnemonic(lines.next().unwrap_or_default())
            )
        }
        Some((_, message)) => message.to_owned(),
        None => finished.complaint(),
    }
}

/// Without its suffixes, so that one operation on several types is one finding.
fn mnemonic(line: &str) -> &str {
    let word = line.split_whitespace().next().unwrap_or("nothing");
    let stem = word.split('.').next().filter(|stem| !stem.is_empty());
    // BPF starts with the register that it assigns.
    if line.contains(" = ") {
        "an assignment"
    } else {
        stem.unwrap_or(word)
    }
}

/// What [`View::Disassembly`] keeps: no padding, no address and no comment.
fn instructions(listing: &str) -> String {
    let lines = listing.lines().filter(|line| line.starts_with([' ', '\t']));
    let kept = lines.filter(|line| !line.contains("nop")).map(|line| {
        let comment = ["# ", "// ", "@ ", "; "]
            .iter()
            .filter_map(|sign| line.find(sign))
            .min();
        let line = &line[..comment.unwrap_or(line.len())];
        let line = line.split_once(" <").map_or(line, |(before, _)| {
            before.trim_end_matches(|letter: char| letter.is_ascii_hexdigit() || letter == 'x')
        });
        // x87 has two encodings of an operation on the top of its stack with itself.
        line.trim().replace("%st(0)", "%st") + "\n"
    });
    kept.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_spellings_of_one_x87_register_are_alike_and_two_registers_are_not() {
        let of = |operands: &str| instructions(&format!("\tfadd\t{operands}\n"));
        assert_eq!(of("%st, %st(0)"), of("%st(0), %st"));
        assert_ne!(of("%st, %st(1)"), of("%st(1), %st"));
    }

    #[test]
    fn a_missing_feature_is_one_reason_whatever_the_instruction() {
        let reason_of = |note: &str| {
            let stderr = format!(
                "<stdin>:3:2: error: invalid instruction, any one of the following would fix this:\n\
                 vmul.f16 s0, s0, s0\n<stdin>:3:2: note: {note}\n\
                 <stdin>:4:2: error: invalid instruction\n<stdin>:4:2: {LACKING}NEON\n"
            );
            reason(
                &Finished {
                    ending: process::Ending::Exit(1),
                    stdout: Vec::new(),
                    stderr,
                },
                "",
            )
        };
        let lacking = "instruction requires: full half-float";
        assert_eq!(reason_of(lacking), lacking);
        assert!(reason_of("invalid operand for instruction").ends_with(" in vmul"));
    }
}
