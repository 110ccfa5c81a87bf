//! The tests that a harness learns from, and how well it has learned a target.

use std::path::Path;
use std::sync::Arc;

use arbitrary::Unstructured;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_oracle::{self as oracle, Loss, Studies, Suite};
use walkdir::WalkDir;

use crate::{Error, Harness, Source};

/// The sample of an [`Aptitude`]: so many setups, with so many functions each.
const SETUPS: usize = 10;
const FUNCTIONS: usize = 10;
const SIZE: usize = 30;

/// How well the first subtarget of a target can be fuzzed, before any variation.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Aptitude {
    pub idioms: usize,
    pub opcodes: usize,
    pub cases: usize,
    /// Those of the cases that pass the validity gate.
    pub valid: usize,
    pub losses: Vec<Loss>,
}

impl Harness {
    /// Has generation for `targets` learn from the `.ll` tests under `folder`. Returns how many are
    /// for those targets, and how many are left out. With an aim, only the tests that name its
    /// pass count, if any do.
    pub fn learn_from(
        &mut self,
        folder: &Path,
        targets: &[Target],
    ) -> Result<(usize, usize), Error> {
        let (mut suite, help) = (Suite::default(), self.llvm.help()?);
        let (mut taken, mut left_out) = (0, 0);
        let (mut naming, mut named) = (Suite::default(), 0);
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry
                .map_err(|cause| Error::Read {
                    path: folder.to_owned(),
                    cause,
                })?
                .into_path();
            if path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("ll"))
            {
                let text = Source::read(&path)
                    .map(|test| test.text)
                    .unwrap_or_default();
                let names_pass = self
                    .aim
                    .as_ref()
                    .is_some_and(|aim| text.contains(&aim.pass));
                named += usize::from(names_pass && naming.add(path.clone(), &text, targets, help));
                match suite.add(path, &text, targets, help) {
                    true => taken += 1,
                    false => left_out += 1,
                }
            }
        }
        if taken == 0 {
            let targets = match targets {
                [only] => only.to_string(),
                _ => "any of the targets".to_owned(),
            };
            return Err(Error::NothingToLearn {
                path: folder.to_owned(),
                targets,
            });
        }
        if named > 0 {
            (suite, left_out, taken) = (naming, left_out + taken - named, named);
        }
        self.studies = Studies::of(Arc::new(suite));
        Ok((taken, left_out))
    }

    /// A target for which nothing can be generated has no idioms, and a loss that says why.
    pub fn aptitude(&self, target: Target) -> Result<Aptitude, Error> {
        let mut aptitude = Aptitude::default();
        // Of its own, so that all news are about this target.
        let studies = Studies::default();
        let mut cx = self.context();
        cx.studies = &studies;
        let sampled = sample(cx, target, &mut aptitude);
        aptitude.losses.extend(
            studies
                .take_news()
                .into_iter()
                .flat_map(|(_, study)| study.losses),
        );
        match sampled {
            Err(error) if error.is_about_dialect() => aptitude.losses.push(Loss::Unusable(error)),
            sampled => sampled?,
        }
        Ok(aptitude)
    }
}

fn sample(
    cx: oracle::Context<'_>,
    target: Target,
    aptitude: &mut Aptitude,
) -> Result<(), oracle::Error> {
    let Some(menu) = Menu::new(&[target], &Scenario::all()) else {
        return Ok(());
    };
    let dialect = menu.dialects()[0];
    let vocabulary = oracle::vocabulary(cx, dialect, false)?;
    (aptitude.idioms, aptitude.opcodes) = (vocabulary.idiom_count(), vocabulary.opcodes().len());
    let draws = (0..).map(|seed| {
        let mut dice = Dice::new(&[seed]);
        (
            Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu),
            dice,
        )
    });
    for (setup, mut dice) in draws
        .filter(|(setup, _)| !setup.dialect.generic)
        .take(SETUPS)
    {
        let mut setup = setup.on(dialect);
        setup.size = SIZE;
        let bytes = dice.bytes(FUNCTIONS * SIZE * STEP_BYTES);
        let batch = oracle::generate(cx, &setup, &Vec::from_iter(bytes.chunks(SIZE * STEP_BYTES)))?;
        aptitude.cases += batch.units.len();
        aptitude.valid += oracle::gate(cx, &batch)?
            .iter()
            .filter(|reason| reason.is_none())
            .count();
    }
    Ok(())
}
