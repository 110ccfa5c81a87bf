//! LLVM's machine verifier and ours agree on whether a function is valid.
//!
//! Generated functions are valid, so some get one deliberate violation. What only ours rejects is a
//! hole in LLVM's verifier. What only LLVM's rejects is a hole in ours, unless the rule is one of
//! the target's own.

use mirfuzz_finding::script::{Compile, Wrapper};
use mirfuzz_finding::{Failure, Oracle};

use mirfuzz_llvm::Language;
use mirfuzz_mir::{Module, Outline, Register};
use mirfuzz_verifier::{Origin, Verifier};

use super::require_tables;
use crate::Property;
use crate::demonstration::{Demonstration, Evidence};
use crate::judgement::Halt;
use crate::runner::{self, Run, Want};
use crate::{Batch, Context, Error, Judgement, Suspicion, places, violations};

const THEIRS: &str = "Machine Verifier";
const OURS: &str = "mirfuzz verify";
const UNDEFINED: &str = "Using an undefined physical register";

/// What our verifier says: the first error's message, and the whole account of it.
type Ours = Option<(String, String)>;

pub(super) struct Native;

impl Property for Native {
    fn prepare(&self, cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        let mut batch = places::selected(cx, batch)?;
        batch.args = batch.args.loading().verifying();
        Ok(batch)
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        if batch.language == Language::Ir {
            return places::unselected(cx, batch);
        }
        // Rejections are meant to happen, and only a run without any says what LLVM accepts.
        let quiet = batch
            .with_args(batch.args.with("-filetype=null"))
            .giving_up_after(usize::MAX);
        let runs = runner::run(cx, &quiet, Want::Verdicts)?
            .into_iter()
            .enumerate();
        let judgement = |(index, theirs): (usize, Run)| {
            let file = batch.alone(index);
            Ok(match (Module::parse(&file.text()), theirs) {
                (Ok(module), Err(Halt::Invalid(reason)))
                    if reason.ends_with(UNDEFINED)
                        && reads_what_may_be_reserved(cx, &file, &module)? =>
                {
                    Judgement::Skipped(
                        "only the target knows which registers it reserves".to_owned(),
                    )
                }
                (Ok(module), theirs) => compare(verify(cx, &file, &module)?, theirs),
                // What our parser cannot read says nothing against LLVM.
                (Err(error), Ok(_)) => {
                    Judgement::Skipped(format!("mirfuzz cannot read it: {}", error.message))
                }
                (Err(_), Err(Halt::Invalid(_))) => Judgement::Passed,
                (Err(_), Err(halt)) => halt.as_prerequisite(),
            })
        };
        runs.map(judgement).collect()
    }

    /// The line fails as long as LLVM disagrees with us.
    fn demonstrate(
        &self,
        _: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        let (wrapper, evidence) = match failure.signature.pass == THEIRS {
            true => (Some(Wrapper::MustCrash), Evidence::Silence),
            false => (None, Evidence::Message("Bad machine code".to_owned())),
        };
        let compile = Compile::new(file.args.words()).wrapped(wrapper);
        let mut demonstration = Demonstration::new(vec![compile.into()], evidence);
        demonstration.script.explanation = failure.log.lines().take(2).map(str::to_owned).collect();
        Ok(vec![demonstration])
    }

    fn takes_parts(&self) -> bool {
        true
    }

    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        require_tables(cx, Oracle::Native)
    }
}

/// Our verifier accepts any read of such a register, as of a frame pointer.
fn reads_what_may_be_reserved(
    cx: Context<'_>,
    file: &Batch,
    module: &Module,
) -> Result<bool, Error> {
    let target = cx.llvm.describe(&file.args)?;
    let code = module.functions.iter().flat_map(|one| one.instructions());
    let mut reads = code.flat_map(|instruction| instruction.uses());
    Ok(reads.any(|read| match &read.register {
        Register::Physical(name) => {
            (target.registers.get(name)).is_some_and(|one| one.reservation_varies)
        }
        _ => false,
    }))
}

fn verify(cx: Context<'_>, file: &Batch, module: &Module) -> Result<Ours, Error> {
    const FILE_NAME: &str = "input.mir";
    let text = file.text();
    let ir = Outline::of(module);
    let verifier = Verifier::default().with_ir(&ir).strict(true);
    let errors = verifier.module(module, |function| {
        cx.llvm.describe_function(&file.args, &ir, &function.name)
    })?;
    // LLVM allows some of what `--strict` rejects, such as copying lanes that are undefined.
    let mut certain = errors
        .iter()
        .filter(|error| error.origin != Origin::Strict || violations::provokes(&error.message));
    Ok(certain.next().map(|error| {
        let note = error.note.iter().map(|note| format!("\nnote: {note}"));
        (
            error.to_string(),
            error.diagnostic(&text).render(FILE_NAME, &text) + &note.collect::<String>(),
        )
    }))
}

fn compare(ours: Ours, theirs: Run) -> Judgement {
    let failed = |pass, message: &str, log: String| {
        let suspicion = Suspicion::new(Oracle::Native, &format!("misses: {message}"), log);
        Judgement::from(suspicion.blaming(Some(pass)))
    };
    match (ours, theirs) {
        (None, Ok(_)) | (Some(_), Err(Halt::Invalid(_))) => Judgement::Passed,
        (Some((message, account)), Ok(_)) => failed(
            THEIRS,
            &message,
            format!("LLVM accepts what `mirfuzz verify --strict` rejects:\n{account}\n"),
        ),
        (None, Err(Halt::Invalid(reason))) => match reason.strip_prefix("Bad machine code: ") {
            Some(message) if violations::provokes(message) => failed(
                OURS,
                message,
                format!("`mirfuzz verify` accepts what LLVM rejects:\n{reason}\n"),
            ),
            _ => Judgement::Skipped(format!("only LLVM has the rule: {reason}")),
        },
        (Some((message, _)), Err(Halt::Failed(..))) => {
            Judgement::Skipped(format!("LLVM crashes on it, and it is invalid: {message}"))
        }
        (_, Err(halt)) => halt.as_prerequisite(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn when_only_llvm_says(message: &str) -> Judgement {
        compare(
            None,
            Err(Halt::Invalid(format!("Bad machine code: {message}"))),
        )
    }

    #[test]
    fn a_common_rule_that_we_miss_is_our_failure() {
        let judgement = when_only_llvm_says("Missing PHI operand");
        assert!(matches!(judgement, Judgement::Failed(failure) if failure.signature.pass == OURS));
    }

    #[test]
    fn a_rule_of_the_target_is_no_disagreement() {
        let judgement = when_only_llvm_says("Invalid SDWA selection");
        assert!(matches!(judgement, Judgement::Skipped(_)));
    }
}
