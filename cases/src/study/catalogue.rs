//! The operations of IR that a build has, and those of them that a subtarget lacks.

use std::sync::Arc;

use mirfuzz_generator::{Catalogue, Inquiry, Target, Witness};
use mirfuzz_llvm::spending::Task;
use mirfuzz_llvm::{Args, Selectable, Sieve};
use mirfuzz_oracle::{Context, Judgement, lacks};

use super::{Loss, Studies, Study, intrinsics};
use crate::Error;

/// Between them, these select nearly every intrinsic, on fixed and on scalable vectors.
const REFERENCES: [(&str, &str); 3] = [
    ("riscv64", "-mattr=+m,+d,+v,+zvfh"),
    ("aarch64", "-mattr=+sve2"),
    ("x86_64", "-mcpu=x86-64-v4"),
];

/// There is at least one.
struct References<'a>(Vec<Sieve<'a>>);

impl Inquiry for References<'_> {
    type Error = mirfuzz_llvm::Error;

    fn slots(&self, intrinsics: &[&str]) -> Result<Vec<Option<String>>, Self::Error> {
        self.0[0].slots(intrinsics)
    }

    fn declarations(
        &self,
        instances: &[(&str, Vec<String>)],
    ) -> Result<Vec<Option<String>>, Self::Error> {
        let signatures = self.0[0].signatures(&Vec::from_iter(
            instances.iter().map(|(name, types)| (*name, &types[..])),
        ))?;
        let parameter = |one: &mirfuzz_llvm::Parameter| {
            format!(
                "{}{}",
                one.ty,
                if one.is_immediate { " immarg" } else { "" }
            )
        };
        let line = |one: mirfuzz_llvm::Signature| {
            format!(
                "declare {} @f({})",
                one.result,
                Vec::from_iter(one.parameters.iter().map(parameter)).join(", ")
            )
        };
        Ok(signatures
            .into_iter()
            .map(|signature| signature.map(line))
            .collect())
    }

    fn verifies(&self, modules: &[String]) -> Result<Vec<bool>, Self::Error> {
        self.0[0].verifies(modules)
    }

    fn selects(&self, modules: &[String]) -> Result<Vec<bool>, Self::Error> {
        let mut selects = vec![false; modules.len()];
        for sieve in &self.0 {
            let open = Vec::from_iter((0..modules.len()).filter(|&index| !selects[index]));
            let answers = sieve.selects(&Vec::from_iter(
                open.iter().map(|&index| modules[index].clone()),
            ))?;
            open.into_iter()
                .zip(answers)
                .for_each(|(index, answer)| selects[index] = answer == Selectable::Yes);
        }
        Ok(selects)
    }
}

fn learn(cx: Context<'_>, wanted: Target) -> Result<Catalogue, Error> {
    let built = REFERENCES
        .iter()
        .filter_map(|&(name, option)| Some((Target::named(name)?, option)));
    let mut references =
        Vec::from_iter(built.filter(|(target, _)| target.is_among(cx.llvm.architectures())));
    if references.is_empty() {
        references.push((wanted, ""));
    }
    let flags =
        Vec::from_iter(references.iter().map(|(target, option)| {
            Args::new([&*format!("-mtriple={}", target.triple()), option])
        }));
    let sieves = flags
        .iter()
        .map(|args| cx.llvm.sieve(args, &[]))
        .collect::<Result<_, _>>()?;
    let tables = cx.llvm.describe(&flags[0])?;
    Ok(Catalogue::learn(
        &intrinsics::common_operations(references[0].0, &tables),
        &References(sieves),
    )?)
}

impl Studies {
    /// Where the build cannot be asked about its intrinsics, that is told, and it has instructions alone.
    /// `target` matters only in a build that has none of the references.
    pub fn catalogue(&self, cx: Context<'_>, target: Target) -> Result<Arc<Catalogue>, Error> {
        self.kept_catalogue(|| {
            // Both builds must know what is called, and the older one knows less.
            let older = cx.against.filter(|other| other.major() < cx.llvm.major());
            let cannot_ask = |error: &Error| {
                error.is_about_dialect()
                    || error.of_oracle().is_some_and(|own| own.is_about_headers())
            };
            match learn(older.map_or(cx, |older| cx.on(older)), target) {
                Err(error) if cannot_ask(&error) && !cx.is_stale() => {
                    let losses = vec![Loss::NoIntrinsics(error)];
                    self.tell(
                        target.plainest(),
                        Study {
                            losses,
                            ..Study::default()
                        },
                    );
                    Ok(Catalogue::default())
                }
                learned => learned,
            }
        })
    }

    /// Those of `witnesses` that the subtarget of `args` lacks. The first time that one crashes, it is
    /// added to `failures`.
    pub(crate) fn lacking(
        &self,
        cx: Context<'_>,
        args: &Args,
        mut witnesses: Vec<Witness>,
        failures: &mut Vec<mirfuzz_oracle::Batch>,
    ) -> Result<Vec<Witness>, Error> {
        let subtarget = args.target();
        let unknown = Vec::from_iter(
            witnesses
                .iter()
                .filter(|witness| self.is_lacking(&subtarget, witness).is_none())
                .cloned(),
        );
        let halts = Task::Learning.of(|| lacks::lacking(cx, &subtarget, &unknown))?;
        for (witness, halt) in unknown.iter().zip(halts) {
            self.note_support(&subtarget, witness, halt.is_some());
            if let Some(Judgement::Blocked(failure, file)) = halt.map(lacks::as_judgement)
                && self.is_first_lack(&subtarget, &failure.signature)
            {
                failures.push(*file);
            }
        }
        witnesses.retain(|witness| self.is_lacking(&subtarget, witness) == Some(true));
        Ok(witnesses)
    }
}
