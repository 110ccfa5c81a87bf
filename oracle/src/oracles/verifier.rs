//! Given valid code, every pass ends in time and leaves valid code.
//!
//! The machine verifier runs after each pass, so the first complaint names the pass at fault. A
//! signal, an assertion, `UNREACHABLE`, a fatal error and a hang are failures too. Running out of
//! registers is not, and neither is failing to select generated code.

use mirfuzz_finding::{Failure, Report, Signature};
use mirfuzz_llvm::{Args, Boundary, Language, Llvm, Role};

use crate::Property;
use crate::judgement::Halt;
use crate::runner::{self, Run, Want};
use crate::{Batch, Context, Error, Judgement, Suspicion, code, dumps};

/// LLVM first verifies after several passes, and calls them all this.
const SELECTION: &str = "Instruction Selection";

/// It runs once, after all passes over IR.
const IR_VERIFIER: &str = "Module Verifier";

pub(super) struct Verifier;

impl Property for Verifier {
    fn prepare(&self, cx: Context<'_>, mut batch: Batch) -> Result<Batch, Error> {
        batch.args = batch.args.verifying();
        // The new pass manager takes no notice of that option.
        if batch.args.value("verify-machineinstrs").is_none() && is_in_new_manager(cx, &batch.args)
        {
            batch.args = batch.args.with("-verify-each");
        }
        Ok(batch)
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        let judgement = |run: Run| match run {
            Ok(_) => Judgement::Passed,
            Err(Halt::Failed(failure, _))
                if needs_tracing(&failure) || is_in_new_manager(cx, &batch.args) =>
            {
                Suspicion::of_failure(*failure).into()
            }
            Err(Halt::Failed(failure, _)) => Judgement::Failed(failure),
            Err(halt) => halt.as_prerequisite(),
        };
        let runs = runner::run(cx, batch, Want::Verdicts)?;
        Ok(runs.into_iter().map(judgement).collect())
    }

    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        if is_in_new_manager(cx, &file.args) {
            let mut failure = suspicion.blaming(None);
            if let Some(pass) = running_in_new_manager(cx, file)? {
                failure.trace_to(&pass);
            }
            return Ok(failure.into());
        }
        let is_selection = suspicion.log.contains(&format!("# After {SELECTION}"));
        let is_of_ir = suspicion
            .log
            .contains(&format!("Running pass '{IR_VERIFIER}'"));
        let mut failure = suspicion.blaming(
            is_selection
                .then_some(SELECTION)
                .or(is_of_ir.then_some(IR_VERIFIER)),
        );
        let pass = match is_selection {
            _ if is_of_ir => breaking_ir(cx, file)?,
            true => within_selection(cx, file, &failure)?,
            false => running_at_error(cx, file, &failure)?,
        };
        if let Some(pass) = pass {
            failure.trace_to(&pass);
        }
        Ok(failure.into())
    }

    fn explain(&self, cx: Context<'_>, batch: &Batch, failure: &mut Failure) -> Result<(), Error> {
        if failure.log.contains("Bad machine code") {
            // A dump of each function after each pass would take far longer than the compilation.
            let only = Report::function(&failure.log).filter(|_| batch.is_module());
            let only = only.map(|name| {
                batch.with_args(batch.args.with(format!("-filter-print-funcs={name}")))
            });
            let (pass, dumps) = (
                &failure.signature.pass,
                dumps::of(cx, only.as_ref().unwrap_or(batch))?,
            );
            if let [.., before, after] = &dumps[..]
                && after.pass == *pass
                && before.function == after.function
            {
                failure.comparison = Some(code::around(pass, &before.body, &after.body));
            }
        } else if !failure.is_runaway() && cx.llvm.has_private_symbols() {
            let input = batch.text();
            let time = cx.time_for(&input);
            let finished = cx
                .llvm
                .run_symbolized(&batch.args, batch.language, &input, time)?;
            // The first trace stays, since the signature is read from it.
            failure.log.push_str("\nWith symbols:\n");
            let frames = finished
                .stderr
                .lines()
                .filter(|line| line.trim_start().starts_with('#') && line.contains(" 0x"));
            failure.log.extend(frames.flat_map(|line| [line, "\n"]));
        }
        Ok(())
    }

    fn reporter<'a>(&self, cx: Context<'a>, _: &Signature) -> Option<&'a Llvm> {
        Some(cx.llvm)
    }

    fn shows_in_ir(&self) -> bool {
        true
    }
}

/// Whether the log of a failure leaves its pass open.
pub fn needs_tracing(failure: &Failure) -> bool {
    failure.lacks_pass() || [SELECTION, IR_VERIFIER].contains(&&*failure.signature.pass)
}

/// The run itself will say what is wrong with options that have no pipeline.
fn is_in_new_manager(cx: Context<'_>, args: &Args) -> bool {
    args.runs_pipeline() && cx.llvm.pipeline(args).is_ok_and(|pipeline| pipeline.is_new)
}

/// The new pass manager names only the whole group of machine passes when it dies.
fn running_in_new_manager(cx: Context<'_>, file: &Batch) -> Result<Option<String>, Error> {
    let tracing = file.args.with("-debug-pass-manager");
    let log = cx.run(&tracing, file.language, &file.text())?.stderr;
    let before = log.lines().take_while(|line| !line.contains("error: "));
    let classes = before.filter_map(|line| line.strip_prefix("Running pass: ")?.split(' ').next());
    let last = classes.filter(|class| !class.contains("Verifier")).last();
    let pipeline = cx.llvm.pipeline(&file.args)?;
    Ok(last.map(|class| pipeline.described(class).to_owned()))
}

fn fails_so(cx: Context<'_>, file: &Batch, sought: &Failure) -> Result<bool, Error> {
    // A later pass may give the instruction another opcode.
    let is_same = |failure: &Failure| failure.signature.message() == sought.signature.message();
    let run = runner::output(cx, file)?;
    Ok(matches!(run, Err(Halt::Failed(failure, _)) if is_same(&failure)))
}

/// A stop anywhere in selection is followed at once by LLVM's first verification. The pass at fault
/// is the one from which that fails for good.
fn within_selection(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
) -> Result<Option<String>, Error> {
    let pipeline = cx.llvm.pipeline(&file.args)?;
    let end = pipeline
        .find(Role::EndOfSelection)
        .map_or(0, |last| last + 1);
    let passes = pipeline.passes.get(pipeline.slice(&file.args).start..end);
    let mut culprit = None;
    for pass in passes.unwrap_or_default().iter().rev() {
        let args = file
            .args
            .without(&["filetype"])
            .stopping(Boundary::After(pass));
        if !fails_so(cx, &file.with_args(args), failure)? {
            break;
        }
        culprit = Some(pass.description.clone());
    }
    Ok(culprit)
}

/// The first pass after which LLVM cannot read back the IR that it prints.
fn breaking_ir(cx: Context<'_>, file: &Batch) -> Result<Option<String>, Error> {
    let pipeline = cx.llvm.pipeline(&file.args)?;
    let (mut passes, mut culprit) = (&pipeline.over_ir[..], None);
    while let Some(middle) = passes.get(passes.len() / 2) {
        let stopped = file.with_args(
            file.args
                .without(&["filetype"])
                .stopping(Boundary::After(middle)),
        );
        let is_broken = match runner::output(cx, &stopped)? {
            Ok(mir) => runner::output(cx, &file.with_mir(file.args.loading(), mir))?.is_err(),
            Err(halt) => matches!(halt, Halt::Failed(..)),
        };
        let (earlier, later) = passes.split_at(passes.len() / 2);
        (passes, culprit) = if is_broken {
            (earlier, Some(middle))
        } else {
            (&later[1..], culprit)
        };
    }
    Ok(culprit.map(|pass| pass.description.clone()))
}

/// For an error or a crash that names no pass.
fn running_at_error(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
) -> Result<Option<String>, Error> {
    let loading = file.with_args(file.args.loading());
    if file.language == Language::Mir && fails_so(cx, &loading, failure)? {
        return Ok(Some("MIR parser".to_owned()));
    }
    let (args, input) = (file.args.with("-debug-pass=Executions"), file.text());
    let finished = cx.run(&args, file.language, &input)?;
    let before = finished
        .stderr
        .lines()
        .take_while(|line| !line.contains("error: ") && !line.starts_with("LLVM ERROR"));
    let passes =
        before.filter_map(|line| line.split_once("Executing Pass '")?.1.split_once("' on "));
    let last = passes.map(|(pass, _)| pass).last();
    // After the last function, the assembler lays out what the printer has given it.
    Ok(match last {
        Some("Free MachineFunction") => {
            Some(behind_emission(cx, file)?.unwrap_or("Object emission".to_owned()))
        }
        Some(printer) if printer.ends_with("Printer") => {
            Some(behind_emission(cx, file)?.unwrap_or(printer.to_owned()))
        }
        pass => pass.map(str::to_owned),
    })
}

/// The printer only meets what earlier passes have made. This is the one that an option turns on or
/// off, if the error goes away without it.
fn behind_emission(cx: Context<'_>, file: &Batch) -> Result<Option<String>, Error> {
    const NO_OUTLINER: &str = "-enable-machine-outliner=never";
    let (args, passes) = (&file.args, cx.llvm.pipeline(&file.args)?.passes);
    let optional = args
        .unsliced()
        .without(Args::SUBTARGET)
        .without(&["verify-machineinstrs", "filetype"]);
    let without = |option: &String| Args::new(args.words().iter().filter(|word| *word != option));
    for args in [args.with(NO_OUTLINER)]
        .into_iter()
        .chain(optional.words().iter().map(without))
    {
        let Ok(fewer) = cx.llvm.pipeline(&args) else {
            continue;
        };
        let lost = Vec::from_iter(passes.iter().filter(|pass| !fewer.passes.contains(pass)));
        if let [pass] = lost[..]
            && runner::output(cx, &file.with_args(args))?.is_ok()
        {
            return Ok(Some(pass.description.clone()));
        }
    }
    Ok(None)
}
