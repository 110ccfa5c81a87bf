//! Machine functions as IR that may compile to much the same code.

use mirfuzz_generator::{Dialect, Dice, ExtraIdioms, Heading, Lifter, Target};
use mirfuzz_llvm::{Args, Language, Role};
use mirfuzz_mir::{Function, Module};
use mirfuzz_oracle::{Batch, Context, Selector, Unit, debug_info, triple_of};

use crate::{Error, Maker};

const MOST_VARIANTS: usize = 32;
/// As many as one `llc` compiles in about a second.
const INSTRUCTIONS_IN_ROUND: usize = 1200;

/// Translations of the functions of a file. Half of the rounds use the selector that gave the file.
pub fn translations(maker: Maker<'_>, file: &Batch, round: u64) -> Result<Option<Batch>, Error> {
    let (Ok(module), Some(triple)) = (file.module(0), triple_of(&file.args, &file.text())) else {
        return Ok(None);
    };
    let is_generic = |function: &Function| {
        let mut instructions = function.instructions();
        instructions.any(|instruction| instruction.opcode.starts_with("G_"))
    };
    let generic = module.functions.iter().any(is_generic);
    let Some(dialect) = dialect_of(file, &triple, generic) else {
        return Ok(None);
    };
    let args = file.args.unsliced().without(&["filetype"]);
    let args = match round % 4 {
        _ if generic => args.with_all(Selector::Global.options()),
        1 => args.with_all(Selector::Fast.options()),
        3 => with_selector(maker.cx, dialect, &args, Selector::Global)?,
        _ => args,
    };
    let count = INSTRUCTIONS_IN_ROUND / module.instruction_count().max(1);
    let functions = module.functions.iter().cycle();
    let functions = functions.take(count.clamp(
        module.functions.len(),
        MOST_VARIANTS.max(module.functions.len()),
    ));
    let ir = module.ir.as_deref().unwrap_or_default();
    let functions = functions.map(|function| (function, attributes(ir, &function.name)));
    match translated(maker, dialect, args, functions, round) {
        Err(error) if error.is_about_dialect() => Ok(None),
        batch => batch.map(Some),
    }
}

fn dialect_of(file: &Batch, triple: &str, generic: bool) -> Option<Dialect> {
    let target = Target::nearest(triple, &Target::all()).or_else(|| triple.parse().ok())?;
    let words = file.args.target().words().to_vec();
    let modes = file.args.words().iter();
    let modes = modes.filter(|word| target.modes().contains(&word.as_str()));
    let options = Vec::from_iter(words.into_iter().chain(modes.cloned()));
    let dialect = Dialect::of_options(target, generic, &options);
    let supplement = ExtraIdioms::of_file(&file.text()).unwrap_or(ExtraIdioms::None);
    Some(dialect.on(dialect.subtarget(), supplement))
}

/// Generated functions as whole functions of IR, for one of the selectors.
pub(crate) fn whole(
    maker: Maker<'_>,
    dialect: Dialect,
    batch: &Batch,
    dice: &mut Dice,
) -> Result<Batch, Error> {
    let share = |&selector: &Selector| if selector == Selector::Dag { 3 } else { 1 };
    let selector = *dice
        .weighted(&Selector::ALL, share)
        .unwrap_or(&Selector::Dag);
    let args = match dialect.generic {
        true => batch.args.unsliced(),
        false => with_selector(maker.cx, dialect, &batch.args.unsliced(), selector)?,
    };
    let parse = |unit: &Unit| {
        let function = Module::parse(&unit.text).ok()?.functions.pop()?;
        Some((function, attributes(&unit.ir, &unit.name)))
    };
    let parsed = Vec::from_iter(batch.units.iter().filter_map(parse));
    let functions = parsed.iter().map(|(function, own)| (function, own.clone()));
    translated(
        maker,
        dialect,
        args,
        functions,
        dice.below(usize::MAX) as u64,
    )
}

/// `args` as they are, where the back end lacks `selector`.
fn with_selector(
    cx: Context<'_>,
    dialect: Dialect,
    args: &Args,
    selector: Selector,
) -> Result<Args, Error> {
    let chosen = args.with_all(selector.options());
    let is_there = selector.suits(dialect.target)
        && (selector != Selector::Global || cx.llvm.pass(&chosen, Role::Selector).is_ok());
    Ok(if is_there { chosen } else { args.clone() })
}

/// Each function comes with its attributes.
fn translated<'a>(
    maker: Maker<'_>,
    dialect: Dialect,
    args: Args,
    functions: impl Iterator<Item = (&'a Function, String)>,
    seed: u64,
) -> Result<Batch, Error> {
    let vocabulary = maker.studies.vocabulary(maker.cx, dialect, false)?;
    let tables = maker.cx.llvm.describe(&args)?;
    let (lifter, mut nodes) = (Lifter::new(&vocabulary, &tables), debug_info::Nodes::at(0));
    let (shared, mut has_debug_info) = (nodes.shared(false), false);
    let unit = |(index, (function, attributes)): (u64, (&Function, String))| {
        let name = format!("f{index}");
        let is_described = function.instructions().any(|one| one.is_debug());
        let heading = Heading {
            name: &name,
            attributes: &attributes,
            scope: is_described.then(|| nodes.next_scope()),
        };
        let mut ir = lifter.lift(function, heading, Dice::new(&[seed, index]));
        has_debug_info |= is_described && nodes.describe(&mut ir, &name).is_some();
        let text = String::new();
        Unit { name, ir, text }
    };
    let units = (0..).zip(functions).map(unit).collect();
    let prelude = dialect.prelude() + if has_debug_info { &shared } else { "" };
    let mut batch = Batch::new(args, Some(prelude.into()), units);
    batch.language = Language::Ir;
    Ok(batch)
}

/// Those of the function `name` in the module `ir`, without what refers to the rest of the module.
fn attributes(ir: &str, name: &str) -> String {
    let mention = format!("@{name}(");
    let mut lines = ir.lines().map(str::trim);
    let header = lines.find(|line| line.starts_with("define") && line.contains(&mention));
    let parameters = header.and_then(|line| Some(line.split_once(&mention)?.1));
    let mut depth = 1;
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    };
    let after = parameters.and_then(|rest| Some(rest.split_once(closes)?.1));
    let after = after.unwrap_or_default();
    let ends = [
        " gc \"",
        " personality ",
        " !",
        " {",
        " section ",
        " comdat",
    ];
    let end = ends.iter().filter_map(|end| after.find(end)).min();
    let spell = |word: &'_ str| {
        let start = format!("attributes {word} = {{");
        let group = ir.lines().find_map(|line| line.trim().strip_prefix(&start));
        group
            .map_or(word, |group| group.trim_end_matches('}').trim())
            .to_owned()
    };
    let words = after[..end.unwrap_or(0)].split_whitespace();
    Vec::from_iter(words.map(spell)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_are_read_in_place_and_from_groups() {
        let ir = "define void @f(ptr addrspace(1) %a) #0 personality ptr @p {\n}\n\
                  define void @g() uwtable(sync) \"a\"=\"b\" !dbg !3 {\n}\n\
                  attributes #0 = { minsize nounwind }\n";
        assert_eq!(attributes(ir, "f"), "minsize nounwind");
        assert_eq!(attributes(ir, "g"), r#"uwtable(sync) "a"="b""#);
        assert_eq!(attributes(ir, "h"), "");
    }
}
