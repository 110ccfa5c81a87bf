//! The pairs of an operation and a type of one turn, each as a few small functions of IR.

use std::collections::HashSet;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Catalogue, Dialect, Dice, ExtraIdioms, Style, Witness};
use mirfuzz_ir::Module;
use mirfuzz_llvm::Args;
use mirfuzz_oracle::{Batch, Selector, execution, property};

use crate::{Cases, Error, Maker, Plan};

const LEVELS: [(&[&str], u32); 4] = [(&[], 13), (&["-O0"], 4), (&["-O1"], 1), (&["-O3"], 2)];

/// How often code that is to be run is for any subtarget, whose instructions the machine may lack.
const MAY_NOT_RUN: f64 = 0.5;
/// What is drawn around a pair may not fit.
const ATTEMPTS: u8 = 4;

pub(super) fn draw(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Cases, Error> {
    let target = plan.setup.dialect.target;
    let catalogue = maker.studies.catalogue(maker.cx, target)?;
    let args = command(maker, plan, dice)?;
    let mut style = Style::draw(target, catalogue.turn(target, plan.turn), dice);
    let lacks = leave_out_lacking(maker, &args, &catalogue, &mut style)?;

    dice.shuffle(&mut style.pairs);
    let functions = plan
        .functions
        .iter()
        .zip(style.pairs.iter().cycle())
        .enumerate();
    let definitions = functions.filter_map(|(index, (bytes, pair))| {
        let name = format!("f{index}");
        let attempt = |attempt: u8| {
            catalogue.generate(
                &style,
                pair,
                &name,
                Dice::of_bytes(&[bytes, &[attempt][..]].concat()),
            )
        };
        let module = (0..ATTEMPTS).find_map(attempt)?;
        Some((name, module.to_string()))
    });
    let definitions = Vec::from_iter(definitions);
    let has_lifetimes = definitions
        .iter()
        .any(|(_, ir)| ir.contains("@llvm.lifetime."));
    Ok(Cases {
        early_failures: lacks,
        ..Cases::new(
            plan,
            Batch::of_ir(
                args,
                if has_lifetimes { Style::PRELUDE } else { "" },
                definitions,
            ),
        )
    })
}

/// On the setup's subtarget or a variation of it, with a selector and a level of optimisation.
fn command(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Args, Error> {
    let (cx, own) = (maker.cx, plan.setup.dialect);
    let mut dialect = Dialect::of_options(
        own.target,
        false,
        &own.flags()
            .into_iter()
            .filter(|option| !option.starts_with("-global-isel"))
            .collect::<Vec<_>>(),
    );
    // Another release has other CPUs.
    let variation = plan.setup.variation().filter(|_| {
        cx.against
            .is_none_or(|other| other.major() == cx.llvm.major())
    });
    let must_run = property(plan.oracle)?.runs_code();
    if let Some(subtarget) = dice
        .pick(&execution::subtargets(own.target))
        .filter(|_| must_run)
    {
        dialect = dialect.on(subtarget, ExtraIdioms::None);
    }
    if let Some(mut dice) = variation.filter(|_| !must_run || dice.chance(MAY_NOT_RUN)) {
        dialect = maker
            .studies
            .any_subtarget(cx, dialect, must_run, &mut dice)?;
    }
    let plain = Args::new(dialect.flags());
    let drawn = cx.for_generated(with_any_pipeline(maker, dialect, &plain, dice))?;
    let Some(aim) = maker.aim else {
        return Ok(drawn);
    };
    let candidates = [
        drawn,
        plain.clone(),
        plain.with_all(Selector::Global.options()),
    ];
    for args in candidates {
        let args = cx.for_generated(aim.switched(args))?;
        if aim.narrowed(cx, &args)?.is_some() {
            return Ok(args);
        }
    }
    Ok(cx.for_generated(plain)?)
}

/// What the user's own options say of either stands.
pub(super) fn with_any_pipeline(
    maker: Maker<'_>,
    dialect: Dialect,
    args: &Args,
    dice: &mut Dice,
) -> Args {
    let is_chosen = |names: &[&str]| {
        names
            .iter()
            .any(|name| maker.cx.options.has(name) || args.has(name))
    };
    let level = dice
        .weighted(&LEVELS, |level| level.1)
        .filter(|_| !is_chosen(&["O", "O0", "O1", "O2", "O3"]));
    let leveled = args.with_all(level.map_or(&[], |level| level.0));
    match is_chosen(&["global-isel", "fast-isel"]) {
        true => leveled,
        false => Selector::drawn(maker.cx, dialect.target, &leveled, dice),
    }
}

/// Takes out of `style` what does not exist, and what the subtarget lacks, each use of which would cost
/// a run of `llc`. Returns the files that show a lack for the first time.
pub(super) fn leave_out_lacking(
    maker: Maker<'_>,
    args: &Args,
    catalogue: &Catalogue,
    style: &mut Style,
) -> Result<Vec<(Oracle, Batch)>, Error> {
    let mut files = Vec::new();
    let mut lacking = |witnesses| maker.studies.lacking(maker.cx, args, witnesses, &mut files);
    let convention = style.convention.map(Witness::of_convention);
    let instrumentation = style.instrumentation.map(Witness::of_attribute);
    let basics = lacking(
        style
            .floats
            .iter()
            .filter_map(Witness::of_type)
            .chain(convention.clone())
            .chain(instrumentation.clone())
            .collect(),
    )?;
    style
        .floats
        .retain(|ty| Witness::of_type(ty).is_none_or(|witness| !basics.contains(&witness)));
    style
        .convention
        .take_if(|_| convention.is_some_and(|witness| basics.contains(&witness)));

    style
        .instrumentation
        .take_if(|_| instrumentation.is_some_and(|witness| basics.contains(&witness)));

    let witnesses = |module: Module| module.functions().last().map(Witness::by_generality);
    let mut pairs = Vec::from_iter(
        style
            .pairs
            .iter()
            .filter_map(|pair| Some((pair.clone(), witnesses(catalogue.bare(style, pair)?)?))),
    );
    // A type that is lacking would make each operation on it seem so.
    for level in 0..3 {
        let mut seen = HashSet::new();
        let asked = pairs
            .iter()
            .flat_map(|(_, own)| &own[level])
            .filter(|witness| seen.insert(*witness));
        let lacks = lacking(asked.cloned().collect())?;
        pairs.retain(|(_, own)| !own[level].iter().any(|witness| lacks.contains(witness)));
    }
    style.pairs = pairs.into_iter().map(|(pair, _)| pair).collect();
    Ok(Vec::from_iter(
        files.into_iter().map(|file| (Oracle::Verifier, file)),
    ))
}
