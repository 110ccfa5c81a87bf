//! Finds the function and the pass that break a user's program.
//!
//! The program is cut into two objects. One has some functions as the suspected command compiles
//! them, and the other has the rest as a trusted one does. The user's script says whether that works,
//! and bisection leaves one function. Its pass is then found as for any wrong code.

mod mixing;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use mirfuzz_finding::Oracle;
use mirfuzz_finding::script::{Compile, Script};
use mirfuzz_ir::{Module, Name};
use mirfuzz_llvm::process::{self, Limits};
use mirfuzz_llvm::{Args, Confinement, Language};
use mirfuzz_oracle::execution::{narrow, selection};
use mirfuzz_oracle::{self as oracle, Batch, Context, Judgement};

use crate::error::{Error, Unlocatable};
use crate::reduce::ir;
use mixing::Mixer;

/// The first run of the script has this long. A later one counts as a hang after so many times what
/// the first took, and the least time besides.
const FIRST_TIME: Duration = Duration::from_secs(24 * 3600);
const SLOWDOWN: u32 = 10;
const LEAST_TIME: Duration = Duration::from_secs(10);
const REDUCTION_TIME: Duration = Duration::from_secs(120);
/// What the trusted side leaves out of the command, unless it is another build.
const OPTIMISING: [&str; 8] = [
    "O1",
    "O2",
    "O3",
    "global-isel",
    "global-isel-abort",
    "fast-isel",
    "regalloc",
    "stress-regalloc",
];

#[derive(Debug)]
pub struct Location {
    pub function: String,
    pub pass: String,
    /// Whether the program breaks only if other functions are compiled so too.
    pub needs_others: bool,
    pub runs: usize,
    /// The function as a file of IR, with the MIR before and after the pass in comments.
    pub file: String,
}

/// The suspected one, and the trusted one.
type Objects = [Vec<u8>; 2];

struct Search<'a> {
    cx: Context<'a>,
    program: &'a Batch,
    /// The LLVM and the command that are taken to be right.
    trusted: (Context<'a>, Args),
    script: &'a Path,
    folder: tempfile::TempDir,
    mixer: Mixer,
    time: Cell<Duration>,
    /// What the script has said of each pair of objects. An error is its complaint.
    known: RefCell<HashMap<Objects, Result<(), String>>>,
}

impl Search<'_> {
    fn objects(&self, chosen: &[(Name, Name)]) -> Result<Objects, Error> {
        let object = |cx: Context<'_>, args: &Args, text: &str| {
            let finished = cx.run(&args.with("-filetype=obj"), Language::Ir, text)?;
            if finished.succeeded() {
                Ok(finished.stdout)
            } else {
                Err(Error::from(Unlocatable::Uncompiled(finished.complaint())))
            }
        };
        let [suspected, rest] = self.mixer.halves(chosen);
        Ok([
            object(self.cx, &self.program.args, &suspected)?,
            object(self.trusted.0, &self.trusted.1, &rest)?,
        ])
    }

    fn run(&self, objects: Objects) -> Result<Result<(), String>, oracle::Error> {
        if let Some(known) = self.known.borrow().get(&objects) {
            return Ok(known.clone());
        }
        let paths = ["suspected.o", "trusted.o"].map(|name| self.folder.path().join(name));
        for (path, bytes) in paths.iter().zip(&objects) {
            std::fs::write(path, bytes)?;
        }
        let limits = Limits {
            cpu: FIRST_TIME,
            clock: self.time.get(),
            memory: None,
        };
        let finished = process::run(
            Command::new(self.script).args(paths),
            &[],
            limits,
            &Confinement::none(),
        )?;
        let verdict = if finished.succeeded() {
            Ok(())
        } else {
            Err(finished.complaint())
        };
        self.known.borrow_mut().insert(objects, verdict.clone());
        Ok(verdict)
    }

    fn breaks(&self, chosen: &[(Name, Name)]) -> Result<bool, Error> {
        Ok(self.run(self.objects(chosen)?)?.is_err())
    }

    /// Functions that break the program, of which the last is needed for that. With `keeps_earlier`
    /// those before a suspect stay suspected too, which costs more and finds a fault that needs several.
    fn bisect(&self, keeps_earlier: bool) -> Result<&[(Name, Name)], Error> {
        let all = &self.mixer.functions;
        let mut suspects = 0..all.len();
        let up_to = |start: usize, end: usize| &all[if keeps_earlier { 0 } else { start }..end];
        while suspects.len() > 1 {
            let middle = suspects.start + suspects.len() / 2;
            match self.breaks(up_to(suspects.start, middle))? {
                true => suspects.end = middle,
                false => suspects.start = middle,
            }
        }
        Ok(up_to(suspects.start, suspects.end))
    }
}

/// `program` is a file of IR. `script` gets object files, and exits with 0 if the program works.
pub fn locate(cx: Context<'_>, program: &Batch, script: &Path) -> Result<Location, Error> {
    let program = &program.with_triple();
    let program = &program.with_args(program.args.unsliced().without(&["filetype"]));
    let (name, trusted) = match cx.against {
        Some(other) => (
            format!("LLVM {}", other.build().version),
            (cx.on(other), other.adapted(&program.args)?),
        ),
        None => (
            "-O0".to_owned(),
            (
                cx,
                program.args.without(&OPTIMISING).with_all(&[
                    "-O0",
                    "-fast-isel=false",
                    "-global-isel=false",
                ]),
            ),
        ),
    };
    let module = Module::parse(&program.text());
    let (mixer, folder) = (Mixer::new(&module), tempfile::tempdir()?);
    let search = Search {
        cx,
        program,
        trusted,
        script,
        folder,
        mixer,
        time: FIRST_TIME.into(),
        known: RefCell::default(),
    };
    if search.mixer.functions.is_empty() {
        return Err(Unlocatable::NoFunction.into());
    }
    let (good, start) = (search.objects(&[])?, Instant::now());
    search
        .run(good)?
        .map_err(|complaint| Unlocatable::NeverWorks {
            trusted: name,
            complaint,
        })?;
    search.time.set(start.elapsed() * SLOWDOWN + LEAST_TIME);
    if !search.breaks(&search.mixer.functions)? {
        return Err(Unlocatable::AlwaysWorks.into());
    }

    let mut chosen = search.bisect(false)?;
    if !search.breaks(chosen)? {
        chosen = search.bisect(true)?;
    }
    let Some((linked, function)) = chosen.last() else {
        return Err(Unlocatable::NoFunction.into());
    };
    let ([suspected, _], [_, rest]) = (search.mixer.halves(chosen), search.objects(chosen)?);
    let suspected = Batch::file(program.args.clone(), Language::Ir, suspected);
    let works = |object| Ok(Some(search.run([object, rest.clone()])?.is_ok()));
    let culprit = narrow::culprit(cx, &suspected, Some(linked.trim_matches('"')), &works)?;

    let alone = Batch::file(
        program.args.clone(),
        Language::Ir,
        module.extract(function, false).to_string(),
    );
    let (blamed, mut file) = handed_over(cx, &alone)?;
    let pass = match culprit.pass.or(blamed) {
        Some(pass) => pass,
        None => selection::title(cx, &program.args, selection::asked(cx, &program.args)?),
    };
    let code = match culprit.code {
        Some((before, after)) => vec![("BEFORE", before), ("AFTER", after)],
        None => Vec::from_iter(selected(cx, &suspected, linked)?.map(|after| ("AFTER", after))),
    };
    for (side, mir) in code {
        file += &format!(
            "\n; The MIR of the whole function {} {pass}:\n",
            side.to_lowercase()
        );
        file.extend(
            mir.lines()
                .map(|line| format!("; {side}: {line}").trim_end().to_owned() + "\n"),
        );
    }
    let runs = search.known.borrow().len();
    Ok(Location {
        function: function.trim_matches('"').to_owned(),
        pass,
        needs_others: chosen.len() > 1,
        runs,
        file,
    })
}

/// The MIR of a function once its instructions are selected.
fn selected(cx: Context<'_>, file: &Batch, name: &str) -> Result<Option<String>, Error> {
    let args = file
        .args
        .stopping(oracle::places::end_of_selection(cx, &file.args)?)
        .with("-simplify-mir");
    let printed = oracle::runner::output(cx, &file.with_args(args))?.unwrap_or_default();
    let mut all = oracle::runner::documents(&printed);
    Ok(all
        .find(|(own, _)| *own == name.trim_matches('"'))
        .map(|(_, text)| text.to_owned()))
}

/// The script cannot tell a smaller function that is miscompiled from one that is just wrong. So the
/// function is reduced only if the reference sees its fault too, which knows what is defined. The pass
/// that this blames comes with it.
fn handed_over(cx: Context<'_>, alone: &Batch) -> Result<(Option<String>, String), Error> {
    let cx = Context {
        against: None,
        ..cx
    };
    if oracle::require(cx, Oracle::Execution).is_ok()
        && let Judgement::Failed(failure) = oracle::check(cx, Oracle::Execution, alone)?
    {
        let reduced = ir::reduce_as_ir(cx, alone, &failure, Some(Instant::now() + REDUCTION_TIME))?;
        return Ok((Some(failure.signature.pass), reduced.text));
    }
    let mut script = Script::new(vec![Compile::new(alone.args.words()).into()]);
    script.unconfirmed =
        Some("the reference finds no input on which it is wrong, so it is not reduced".to_owned());
    Ok((None, script.write(&alone.text())))
}
