//! Reduces IR as IR: by our own reducer, whose candidates share one `llc`, or else by `llvm-reduce`.

use std::time::Instant;

use mirfuzz_finding::{Failure, Form, Promise, Reproducer};
use mirfuzz_ir::{Function, Item, Module, Symbol, symbols};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{Batch, Context, judge};

use super::goal::{Confirmation, Failing, Goal, Stop};
use super::llvm_reduce::llvm_reduce;
use crate::{Error, consequence, reproducer};

/// `file` is prepared, and fails with `failure`. At the deadline or an interrupt, the result is the
/// best so far.
pub fn reduce_as_ir(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
    deadline: Option<Instant>,
) -> Result<Reproducer, Error> {
    let start = Failing {
        file: file.clone(),
        failure: failure.clone(),
    };
    match Goal::new(cx, failure, deadline).smallest_ir(start) {
        Ok(best) => finished(cx, best),
        Err(Stop::Error(error)) => Err(error),
        Err(_) => reproducer(cx, file, failure, Form::Reduced),
    }
}

pub(super) fn finished(
    cx: Context<'_>,
    Failing { file, failure }: Failing,
) -> Result<Reproducer, Error> {
    match consequence::noted(cx, &file, failure.clone())
        .and_then(|failure| reproducer(cx, &file, &failure, Form::Reduced))
    {
        Err(error) if error.is_interrupt() => reproducer::draft(cx, &file, &failure, Form::Reduced),
        finished => finished,
    }
}

fn with_text(file: &Batch, text: String) -> Batch {
    Batch {
        language: Language::Ir,
        ..file.with_mir(file.args.clone(), text)
    }
}

impl Goal<'_> {
    pub(super) fn smallest_ir(&self, start: Failing) -> Result<Failing, Stop> {
        // Blame takes most of a test's time, so it is left to the end unless that misleads.
        for confirmation in [Confirmation::Deferred, Confirmation::Immediate] {
            let text = self.smallest_text(&start.file, confirmation)?;
            let confirmed = self
                .at_leisure()
                .confirm(with_text(&start.file, text.clone()));
            match confirmed {
                Ok(Some(best)) => return self.with_plainest_command(best),
                Err(Stop::Error(error)) if error.is_interrupt() => {
                    return Ok(Failing {
                        file: with_text(&start.file, text),
                        ..start
                    });
                }
                unconfirmed => drop(unconfirmed?),
            }
        }
        Ok(start)
    }

    fn smallest_text(&self, file: &Batch, confirmation: Confirmation) -> Result<String, Stop> {
        let mut best = file.text();
        let reduced = mirfuzz_reducer::reduce_ir(Module::parse(&best), |candidates| {
            let found = self.first_interesting(file, candidates, confirmation)?;
            best = found.map_or(std::mem::take(&mut best), |index| {
                candidates[index].to_string()
            });
            Ok(found)
        });
        match reduced {
            Ok(None) => {}
            Err(Stop::Error(error)) if !error.is_interrupt() => return Err(error.into()),
            _ => return Ok(best),
        }
        let is_interesting = |text| match self.holds(with_text(file, text), confirmation) {
            Err(Stop::Error(error)) => Err(error),
            holds => Ok(holds.unwrap_or(false)),
        };
        match llvm_reduce(self.cx.llvm, &best, self.deadline, is_interesting) {
            Err(Error::NoTool(_) | Error::ToolFails { .. }) => Ok(best),
            reduced => Ok(reduced?),
        }
    }

    fn first_interesting(
        &self,
        file: &Batch,
        candidates: &[Module],
        confirmation: Confirmation,
    ) -> Result<Option<usize>, Stop> {
        let (batch, mut next) = (side_by_side(file, candidates), 0);
        while next < candidates.len() {
            self.heed_deadline()?;
            if let Some(batch) = &batch {
                let rest = Batch {
                    sought: Some(self.signature.clone().into()),
                    ..batch.subset(next..candidates.len())
                };
                let judgements = judge(self.hasty(), self.signature.oracle, &rest)?;
                let Some(hit) = judgements
                    .iter()
                    .position(|judgement| self.may_be(judgement))
                else {
                    // Those after a failure of another kind may not have been looked at.
                    next += judgements
                        .iter()
                        .position(|judgement| *judgement == mirfuzz_oracle::Judgement::Unjudged)
                        .unwrap_or(judgements.len())
                        .max(1);
                    continue;
                };
                next += hit;
            }
            let is_sure = batch.is_some() && confirmation == Confirmation::Deferred;
            if is_sure || self.holds(with_text(file, candidates[next].to_string()), confirmation)? {
                return Ok(Some(next));
            }
            next += 1;
        }
        Ok(None)
    }
}

/// As one batch, if each has one function, and they differ in nothing else.
fn side_by_side(file: &Batch, candidates: &[Module]) -> Option<Batch> {
    let split = |module: &Module| {
        let (own, rest): (Vec<_>, Vec<_>) =
            module.items.iter().cloned().partition(Item::is_definition);
        let Ok([Item::Function(function)]) = <[Item; 1]>::try_from(own) else {
            return None;
        };
        let (name, text) = (
            Symbol::new('@', function.name.to_string()),
            module.to_string(),
        );
        let is_free = symbols(&text).filter(|symbol| *symbol == name).count() == 1
            && !function.attributes.has("comdat");
        is_free.then(|| {
            (
                function,
                Module {
                    items: rest,
                    ..module.clone()
                },
            )
        })
    };
    let parts: Vec<(Function, Module)> = candidates.iter().map(split).collect::<Option<_>>()?;
    let prelude = parts
        .first()
        .map(|(_, prelude)| prelude)
        .filter(|first| parts.len() > 1 && parts.iter().all(|(_, prelude)| prelude == *first))?;
    let named = |(index, (function, _)): (usize, &(Function, Module))| {
        let name = format!("candidate{index}");
        let ir = format!(
            "{}\n",
            Function {
                name: name.as_str().into(),
                ..function.clone()
            }
        );
        (name, ir)
    };
    let batch = Batch::of_ir(
        file.args.clone(),
        &prelude.to_string(),
        parts.iter().enumerate().map(named),
    );
    let promise = if file.promise == Promise::Nothing {
        Promise::Nothing
    } else {
        Promise::Compiles
    };
    Some(Batch {
        promise,
        ..batch.giving_up_after(1)
    })
}
