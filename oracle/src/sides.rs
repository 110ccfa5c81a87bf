//! Two runs that must agree: the mechanism of every oracle that has two sides.

use mirfuzz_finding::script::{Compile, Step, View};
use mirfuzz_finding::{Failure, Oracle, Report};
use mirfuzz_llvm::{Args, Passes};

use crate::demonstration::{Demonstration, Evidence};
use crate::dumps::Divergence;
use crate::judgement::Halt;
use crate::runner::{self, Run, Want, documents};
use crate::{Batch, Context, Error, Judgement, Suspicion, code, dumps};

/// A build, an invocation and an input.
pub(crate) struct Side<'a> {
    pub(crate) label: &'a str,
    pub(crate) cx: Context<'a>,
    pub(crate) batch: Batch,
    /// A second command, which reads what the batch's own prints.
    pub(crate) then: Option<Args>,
    /// Whether the units are compiled from the last to the first.
    pub(crate) backwards: bool,
    /// How a title starts if this side fails and the other does not. With none, its failure is
    /// another oracle's to report.
    pub(crate) alone: Option<&'a str>,
}

pub(crate) struct Sides<'a> {
    pub(crate) oracle: Oracle,
    pub(crate) left: Side<'a>,
    pub(crate) right: Side<'a>,
    /// None where only the way in which the runs end counts.
    pub(crate) outputs: Option<Outputs>,
}

#[derive(Clone, Copy)]
pub(crate) struct Outputs {
    /// What of an output must be the same.
    pub(crate) view: fn(&str) -> String,
    /// For a difference.
    pub(crate) title: &'static str,
}

impl<'a> Side<'a> {
    pub(crate) fn new(label: &'a str, cx: Context<'a>, batch: Batch) -> Side<'a> {
        Side {
            label,
            cx,
            batch,
            then: None,
            backwards: false,
            alone: None,
        }
    }

    /// One run for each of `units`, in their order.
    fn runs(&self, units: &[usize], want: Want) -> Result<Vec<Run>, Error> {
        let mut order = units.to_vec();
        if self.backwards {
            order.reverse();
        }
        let batch = self.batch.subset(order);
        let mut runs = match &self.then {
            None => runner::run(self.cx, &batch, want)?,
            Some(rest) => {
                let mut runs = runner::outputs(self.cx, &batch)?;
                let (_, halfway) = runner::survivors(runs.clone());
                let places = Vec::from_iter(halfway.iter().map(|(place, _)| *place));
                let resumed = runner::run(self.cx, &batch.continued(rest.clone(), halfway), want)?;
                for (place, run) in places.into_iter().zip(resumed) {
                    runs[place] = run;
                }
                runs
            }
        };
        if self.backwards {
            runs.reverse();
        }
        Ok(runs)
    }

    /// The input and the command of the last `llc`, for a batch of one unit.
    fn last_stage(&self) -> Result<Option<Batch>, Error> {
        let Some(rest) = &self.then else {
            return Ok(Some(self.batch.clone()));
        };
        let halfway = runner::output(self.cx, &self.batch)?.ok();
        Ok(halfway.map(|text| self.batch.continued(rest.clone(), vec![(0, text)])))
    }

    pub(crate) fn compile(&self) -> Compile {
        let first = Compile::new(self.batch.args.words());
        self.then
            .iter()
            .fold(first, |first, rest| first.then(rest.words()))
    }
}

impl Sides<'_> {
    pub(crate) fn judge(&self) -> Result<Vec<Judgement>, Error> {
        let want = if self.outputs.is_some() {
            Want::Outputs
        } else {
            Want::Verdicts
        };
        let mut units = Vec::from_iter(0..self.left.batch.units.len());
        let lefts = self.left.runs(&units, want)?;
        let (mut judgements, _) = runner::survivors(lefts.clone());
        units.retain(|&index| match &lefts[index] {
            Ok(_) => true,
            Err(halt) => matches!(halt, Halt::Failed(..)) && self.left.alone.is_some(),
        });
        let mut suspects = 0;
        for (&index, right) in units.iter().zip(self.right.runs(&units, want)?) {
            let judgement = self.compare(lefts[index].clone(), right);
            let is_suspect = matches!(judgement, Judgement::Suspect(_));
            suspects += usize::from(is_suspect);
            let is_too_many = is_suspect && suspects > self.left.batch.most_failures;
            judgements[index] = if is_too_many {
                Judgement::Unjudged
            } else {
                judgement
            };
        }
        Ok(judgements)
    }

    fn compare(&self, left: Run, right: Run) -> Judgement {
        let alone = |side: &Side<'_>, failure, file: Box<Batch>| {
            // The run up to a cut is the start of the other side's, so only chance tells them apart.
            let is_last_run = side.then.as_ref().is_none_or(|rest| *rest == file.args);
            match side.alone.filter(|_| is_last_run) {
                Some(circumstance) => Judgement::recast(failure, self.oracle, circumstance),
                None => Judgement::Blocked(failure, file),
            }
        };
        match (left, right) {
            (Ok(left), Ok(right)) => self.compare_outputs(&left, &right),
            (Ok(_), Err(Halt::Failed(failure, file))) => alone(&self.right, failure, file),
            (Err(Halt::Failed(failure, file)), Ok(_)) => alone(&self.left, failure, file),
            (Err(Halt::Failed(left, _)), Err(Halt::Failed(right, _))) => {
                self.compare_failures(left, &right)
            }
            (_, Err(halt)) | (Err(halt), _) => self.not_taken(&halt),
        }
    }

    fn compare_outputs(&self, left: &str, right: &str) -> Judgement {
        let Some(Outputs { view, title }) = self.outputs else {
            return Judgement::Passed;
        };
        let pairs = documents(left).zip(documents(right));
        let differing =
            pairs.filter(|((_, left), (_, right))| left != right && view(left) != view(right));
        let functions = differing.map(|((name, _), _)| name.to_owned());
        let (left, right) = (view(left), view(right));
        if left == right {
            return Judgement::Passed;
        }
        let comparison = code::comparison((self.left.label, &left), (self.right.label, &right));
        Suspicion {
            functions: functions.collect(),
            ..Suspicion::of_difference(self.oracle, title, comparison)
        }
        .into()
    }

    fn compare_failures(&self, mut left: Box<Failure>, right: &Failure) -> Judgement {
        let (one, other) = (&left.signature, &right.signature);
        if one == other {
            return Judgement::Passed;
        }
        // One bug has other frames in another build, or meets an assertion first.
        if one.pass == other.pass {
            return Judgement::Skipped(format!("both fail in {}, in other words", one.pass));
        }
        let (label, pass, title) = (self.right.label, &other.pass, &other.title);
        left.log += &format!("{label} fails elsewhere: {pass}: {title}\n");
        Judgement::recast(left, self.oracle, "changed")
    }

    /// The right side turns down what the left takes.
    fn not_taken(&self, halt: &Halt) -> Judgement {
        match halt.as_prerequisite() {
            _ if self.right.then.is_some() => halt.as_resumption(),
            Judgement::Invalid(reason) | Judgement::Skipped(reason) if self.outputs.is_none() => {
                Judgement::Skipped(format!("{} does not take it: {reason}", self.right.label))
            }
            judgement => judgement,
        }
    }

    /// The pass from which the code of a batch of one unit differs.
    pub(crate) fn divergence(&self) -> Result<Option<Divergence>, Error> {
        match (self.left.last_stage()?, self.right.last_stage()?) {
            (Some(left), Some(right)) => dumps::diverging(self.left.cx, &left, &right),
            _ => Ok(None),
        }
    }

    pub(crate) fn blame(&self, suspicion: Suspicion) -> Result<Judgement, Error> {
        let mut divergence = self.divergence()?;
        // A pass over the whole module dumps no function, so its work first shows after the verifier.
        if let (Some(found), Passes::Listed(names)) =
            (&mut divergence, self.right.batch.args.passes())
            && found.pass == Report::VERIFIER
            && let [only] = names[..]
        {
            let pipeline = self.right.cx.llvm.pipeline(&self.right.batch.args)?;
            pipeline.described(only).clone_into(&mut found.pass);
        }
        Ok(suspicion.at(divergence))
    }

    /// The steps that show `failure`, where `left` compiles the left side. The right one comes
    /// first, since it has the options by which the file is checked again.
    pub(crate) fn demonstration(&self, left: Compile, failure: &Failure) -> Demonstration {
        let right = self.right.compile();
        if failure.comparison.is_none() {
            return Demonstration::of_report(self.right.cx, right, failure);
        }
        let [left_file, right_file] = [&self.left, &self.right].map(|side| {
            let word = side.label.split(' ').next().unwrap_or_default();
            format!("{word}.mir")
        });
        let comparison = Step::compare(View::Code, &left_file, &right_file);
        let steps = vec![
            right.writing(&right_file),
            left.writing(&left_file),
            comparison,
        ];
        Demonstration::new(steps, Evidence::Difference)
    }
}
