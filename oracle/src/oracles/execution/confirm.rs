//! From a mismatch to a failure: it must repeat alone, something of LLVM's must agree with the
//! reference, and the fault must be the function's and not its caller's.

use std::process::Command;

use mirfuzz_execute::{MACHINES, Platform, Runner, Subject, Symptom, Verdict};
use mirfuzz_finding::Oracle;
use mirfuzz_ir::eval::{Folding, Program};
use mirfuzz_ir::{Instruction, Op, Type};
use mirfuzz_llvm::Args;
use mirfuzz_llvm::process::{self, Limits};

use super::functions::Function;
use super::stages::OverIr;
use super::survey::{self, Wrong};
use super::{compiler, narrow, runnable, stages};
use crate::{Batch, Context, Error, Judgement, Selector, Suspicion, code, runner};

/// So many other back ends are asked.
const MOST_BACK_ENDS: usize = 2;

fn unknown(reason: &str) -> Result<Judgement, Error> {
    Ok(Judgement::Skipped(format!("unknown: {reason}")))
}

pub(super) fn is_of_c(ty: &Type) -> bool {
    matches!(
        ty,
        Type::Void | Type::Int(1 | 8 | 16 | 32 | 64) | Type::Pointer(_)
    ) || matches!(ty, Type::Float(format) if [32, 64].contains(&format.width()))
}

/// One function on the one input that it fails on.
pub(super) struct Case<'a> {
    pub(super) cx: Context<'a>,
    pub(super) wrong: &'a Wrong,
    pub(super) subject: Subject,
}

impl Case<'_> {
    /// None if it could not be run.
    pub(super) fn is_right(&self, verdict: &Verdict) -> Option<bool> {
        match verdict {
            Verdict::Right(_) => Some(!self.wrong.mismatch.is_in(verdict)),
            Verdict::Wrong(_) => Some(false),
            Verdict::Uncompiled | Verdict::NotRun(_) => None,
        }
    }

    pub(super) fn is_right_under(
        &self,
        cx: Context<'_>,
        args: Args,
        support: &Args,
    ) -> Result<Option<bool>, Error> {
        let runner = Runner {
            compiler: compiler(cx),
            platform: &self.wrong.platform.with_args(args),
            support,
        };
        Ok(runnable(runner.run(&[&self.subject]))?
            .ok()
            .and_then(|verdicts| self.is_right(&verdicts[0])))
    }

    fn is_right_as(&self, object: Vec<u8>) -> Result<Option<bool>, Error> {
        let platform = &self.wrong.platform;
        let runner = Runner {
            compiler: compiler(self.cx),
            platform,
            support: &platform.plain_args(),
        };
        Ok(runnable(runner.run_object(&self.subject, object))?
            .ok()
            .and_then(|verdict| self.is_right(&verdict)))
    }

    pub(super) fn program(&self) -> Option<Program<'_>> {
        let length = self.wrong.subject.failing(&self.wrong.mismatch).1;
        Program::new(
            &self.subject.module,
            &self.subject.name,
            self.wrong.platform.semantics(&self.subject.module, length),
        )
        .ok()
    }

    /// What of LLVM's gives the reference's result.
    fn witness(&self) -> Result<Option<String>, Error> {
        let (cx, platform) = (self.cx, &self.wrong.platform);
        let plain = platform.plain_args();
        let mut others = vec![
            ("SelectionDAG at -O0".to_owned(), cx, plain.clone()),
            ("SelectionDAG at -O2".to_owned(), cx, plain.without(&["O0"])),
        ];
        if let Some(other) = cx.against {
            others.insert(
                0,
                (
                    format!("LLVM {}", other.build().version),
                    cx.on(other),
                    other.adapted(&platform.args)?,
                ),
            );
        }
        for (name, cx, args) in others {
            if self.is_right_under(cx, args, &cx.llvm.adapted(&plain)?)? == Some(true) {
                return Ok(Some(name));
            }
        }
        // Code that dies at every level is more likely to lack something of its emulator or its system.
        if !self.is_of_value() && !platform.machine.is_host() {
            return Ok(None);
        }
        if let [Verdict::Wrong(alone)] = &survey::verdicts(cx, platform, &[&self.subject])?[..]
            && alone.may_be_of_library()
        {
            return Ok(None);
        }
        match self.folder_agrees()? {
            Some(true) => Ok(Some("the constant folder".to_owned())),
            Some(false) => Ok(None),
            None => self.other_back_end(),
        }
    }

    fn is_of_value(&self) -> bool {
        matches!(
            self.wrong.mismatch.symptom,
            Symptom::Result | Symptom::Memory | Symptom::Calls
        )
    }

    /// None if it cannot tell.
    fn folder_agrees(&self) -> Result<Option<bool>, Error> {
        let (llvm, mut folding) = (self.cx.llvm, Folding::default());
        let input = self.wrong.subject.failing(&self.wrong.mismatch).0;
        let is_asked = self.is_of_value()
            && self
                .program()
                .is_some_and(|program| folding.add(&program, input).is_ok());
        let Some(opt) = llvm.tool("opt").filter(|_| is_asked) else {
            return Ok(None);
        };
        let limits = Limits::of_cpu(self.cx.time_limit);
        let folded = process::run(
            Command::new(opt).args(["-S", "-passes=instsimplify"]),
            folding.module().as_bytes(),
            limits,
            &llvm.confinement(),
        )?;
        let opinion = folding.opinion(&folded.stdout_text());
        Ok(match opinion.disagreements.is_empty() {
            true => (opinion.agreed > 0 && opinion.unfolded.is_empty()).then_some(true),
            false => Some(false),
        })
    }

    /// The input is bytes and addresses, so it fits only a target that has them alike.
    fn other_back_end(&self) -> Result<Option<String>, Error> {
        let (own, input) = (
            &self.wrong.platform,
            self.wrong.subject.failing(&self.wrong.mismatch).0,
        );
        let mut module = self.subject.module.clone();
        module.functions_mut().for_each(|function| {
            function.attributes.remove(&[
                "target-cpu",
                "target-features",
                "tune-cpu",
                "vscale_range",
            ])
        });
        let vscale = self
            .program()
            .map(|program| program.semantics.layout.vscale);
        let mut asked = 0;
        for machine in MACHINES
            .iter()
            .filter(|machine| machine.architecture != own.machine.architecture)
        {
            let Ok(platform) = runnable(Platform::new(
                compiler(self.cx),
                &Args::new(machine.options.split(' ')),
            ))?
            else {
                continue;
            };
            let shape = |platform: &Platform| {
                (
                    platform.layout.pointer_width(),
                    platform.layout.is_big_endian,
                )
            };
            let subject = (shape(&platform) == shape(own)).then(|| {
                runnable(Subject::on_input(
                    &platform,
                    &module,
                    &self.subject.name,
                    input,
                    vscale,
                ))
            });
            let Some(Ok(subject)) = subject.transpose()? else {
                continue;
            };
            if let [Verdict::Right(_)] = survey::verdicts(self.cx, &platform, &[&subject])?[..] {
                return Ok(Some(format!("the {} back end", machine.architecture)));
            }
            asked += 1;
            if asked == MOST_BACK_ENDS {
                break;
            }
        }
        Ok(None)
    }

    /// The calling convention without which it is right, if there is one.
    fn convention_at_fault(&self) -> Result<Option<String>, Error> {
        let Some(convention) = self
            .subject
            .module
            .functions()
            .find_map(|function| function.convention())
        else {
            return Ok(None);
        };
        let (mut module, key) = (self.subject.module.clone(), [convention.key()]);
        for function in module.functions_mut() {
            function.prefix.remove(&key);
            for instruction in function.instructions_mut() {
                if let Op::Call(call) = &mut instruction.op {
                    call.prefix.remove(&key);
                }
            }
        }
        let (platform, input) = (
            &self.wrong.platform,
            self.wrong.subject.failing(&self.wrong.mismatch).0,
        );
        let vscale = self
            .program()
            .map(|program| program.semantics.layout.vscale);
        let Ok(subject) = runnable(Subject::on_input(
            platform,
            &module,
            &self.subject.name,
            input,
            vscale,
        ))?
        else {
            return Ok(None);
        };
        Ok(matches!(
            survey::verdicts(self.cx, platform, &[&subject])?[..],
            [Verdict::Right(_)]
        )
        .then(|| convention.to_string()))
    }

    fn may_be_of_emulator(&self) -> bool {
        let converts_lanes =
            |one: &Instruction| one.ty.is_vector() && one.operation().contains("fpto");
        let mut functions = self.subject.module.functions();
        self.wrong.platform.machine.spoils_conversions
            && functions.any(|function| function.instructions().any(converts_lanes))
    }

    /// Whether C has each type that crosses a call, so that every selector must pass it alike.
    fn has_convention(&self) -> bool {
        let mut functions = self
            .subject
            .module
            .functions()
            .filter(|function| !function.is_intrinsic());
        functions.all(|function| {
            is_of_c(&function.result)
                && function
                    .parameters
                    .iter()
                    .all(|parameter| is_of_c(&parameter.ty))
        })
    }
}

pub(super) fn judgement(
    cx: Context<'_>,
    file: &Batch,
    function: &Function,
    wrong: &Wrong,
) -> Result<Judgement, Error> {
    let Wrong {
        platform,
        subject,
        mismatch,
        peer,
    } = wrong;
    let (args, plain) = (&platform.args, platform.plain_args());
    let case = Case {
        cx,
        wrong,
        subject: subject.narrowed(mismatch),
    };
    let alone = Function::file(file, &subject.module).with_args(args.clone());
    // Code that the verifier rejects is that oracle's finding.
    if let Err(halt) = runner::output(
        cx,
        &alone.with_args(args.verifying().with("-filetype=null")),
    )? {
        return Ok(halt.as_prerequisite());
    }
    if case.is_right_under(cx, args.clone(), &plain)? != Some(false) {
        return unknown("the difference does not repeat");
    }
    if case.may_be_of_emulator() {
        return unknown("QEMU converts vectors to integers wrongly on this target");
    }
    let falling_back = if args.has("global-isel") {
        args.with("-global-isel-abort=0")
    } else {
        args.clone()
    };
    let is_of_other_selector = Selector::of(args) != Selector::Dag && case.has_convention();
    if !is_of_other_selector && case.is_right_under(cx, args.clone(), &falling_back)? == Some(true)
    {
        return unknown(
            "it is right if its caller is compiled as it is, and no ABI says which of the two is wrong",
        );
    }
    let agreement = match (
        peer,
        peer.is_none()
            .then(|| case.witness())
            .transpose()?
            .flatten(),
    ) {
        (Some(peer), _) => format!(
            "The reference does not know this value. The one that is expected is that of {peer}."
        ),
        (_, Some(witness)) => {
            format!("The expected value is the reference's, and {witness} agrees with it.")
        }
        (None, None) => {
            return unknown(
                "it differs from the reference, but so does all else of LLVM that was asked",
            );
        }
    };
    let log = format!(
        "{}{}{agreement}\n",
        function.heading(),
        mismatch.account(platform, subject)
    );
    // Whatever computes the result, it is one fault.
    if let Some(convention) = case.convention_at_fault()? {
        let (pass, title) = (
            format!("Calling convention ({})", platform.machine.architecture),
            format!("the code goes wrong under `{convention}`"),
        );
        return Ok(Suspicion::new(Oracle::Execution, &title, log)
            .blaming(Some(&pass))
            .into());
    }
    let culprit = narrow::culprit(cx, &alone, None, &|object| case.is_right_as(object))?;
    let over_ir = match culprit.pass.is_none() || culprit.is_over_ir {
        true => stages::passes_over_ir(&case, &alone)?,
        false => OverIr::Untold,
    };
    let Some(pass) = culprit.pass.filter(|_| over_ir == OverIr::Untold) else {
        return Ok(stages::in_lowering(&case, &alone, function, over_ir, log)?.into());
    };
    let mut suspicion = Suspicion::new(Oracle::Execution, wrong.title(), log);
    suspicion.comparison = culprit
        .code
        .map(|(before, after)| code::around(&pass, code::body(&before), code::body(&after)));
    Ok(suspicion.blaming(Some(&pass)).into())
}
