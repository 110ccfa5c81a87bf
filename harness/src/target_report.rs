//! How well a target can be fuzzed on one build.

use arbitrary::Unstructured;
use mirfuzz_cases::{Error, Loss, Maker, Studies};
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_oracle::gate;

/// The sample of a [`TargetReport`]: so many setups, with so many functions each.
const SETUPS: usize = 10;
const FUNCTIONS: usize = 10;
const SIZE: usize = 30;

/// How well the first subtarget of a target can be fuzzed, before any variation.
#[derive(Debug, Default)]
pub struct TargetReport {
    pub idioms: usize,
    pub opcodes: usize,
    pub cases: usize,
    /// Those of the cases that pass the validity gate.
    pub valid: usize,
    pub losses: Vec<Loss>,
}

impl TargetReport {
    /// A target for which nothing can be generated has no idioms, and a loss that says why.
    pub fn of(maker: Maker<'_>, target: Target) -> Result<TargetReport, Error> {
        let mut report = TargetReport::default();
        // Of its own, so that all news are about this target.
        let studies = Studies::default();
        let sampled = sample(
            Maker {
                studies: &studies,
                ..maker
            },
            target,
            &mut report,
        );
        report.losses.extend(
            studies
                .take_news()
                .into_iter()
                .flat_map(|(_, study)| study.losses),
        );
        match sampled {
            Err(error) if error.is_about_dialect() => report.losses.push(Loss::Unusable(error)),
            sampled => sampled?,
        }
        Ok(report)
    }
}

fn sample(maker: Maker<'_>, target: Target, report: &mut TargetReport) -> Result<(), Error> {
    let Some(menu) = Menu::new(&[target], &Scenario::all()) else {
        return Ok(());
    };
    let dialect = menu.dialects()[0];
    let vocabulary = maker.studies.vocabulary(maker.cx, dialect, false)?;
    (report.idioms, report.opcodes) = (vocabulary.idiom_count(), vocabulary.opcodes().len());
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
        let batch = maker.generate(&setup, &Vec::from_iter(bytes.chunks(SIZE * STEP_BYTES)))?;
        report.cases += batch.units.len();
        report.valid += gate(maker.cx, &batch)?
            .iter()
            .filter(|reason| reason.is_none())
            .count();
    }
    Ok(())
}
