//! Learns how each intrinsic of a build may be called, by asking that build.
//!
//! LLVM's table allows more than its Language Reference does, and its verifier checks only some of the
//! difference. So a form counts only if it verifies, and if some back end selects it on ordinary types.

use std::cmp::Ordering;

use mirfuzz_ir::{Format, Function, Instruction, Module, Operand, Type, Value};

use super::builder::wrapped;
use super::instructions;
use super::template::{Callee, Immediate, PROBED_WIDTHS, Parameter, Pattern, Slot, Template};
use super::types::{self, Kind, Shape};

/// Each count up to eight divides it, and no intrinsic has it of itself.
const TELLING_LANES: u32 = 840;
const ORDINARY_LANES: u32 = 4;
/// One below it is no power of two, which tells an index from an alignment.
const ODD_LANES: u32 = 6;

const NUMBERS: [Immediate; 11] = {
    use Immediate::*;
    [
        Number(0),
        Number(1),
        Number(2),
        Number(4),
        Number(8),
        Number(-1),
        Lanes,
        Below(4),
        Below(1024),
        BelowWidth,
        BelowLanes,
    ]
};
const ROUNDING: &[&str] = &["round.tonearest", "round.dynamic"];
const EXCEPTIONS: &[&str] = &["fpexcept.strict", "fpexcept.maytrap", "fpexcept.ignore"];
const FLOAT_PREDICATES: &[&str] = &[
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une",
];
const INTEGER_PREDICATES: &[&str] = &[
    "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
];
/// What the parameters of metadata may be, in order.
const VOCABULARIES: &[&[&[&str]]] = &[
    &[],
    &[EXCEPTIONS],
    &[ROUNDING],
    &[FLOAT_PREDICATES],
    &[INTEGER_PREDICATES],
    &[ROUNDING, EXCEPTIONS],
    &[FLOAT_PREDICATES, EXCEPTIONS],
];

/// Where the Reference allows less than the table, the verifier and a release build's selector do: a
/// part of the name, and the slots. `s` is a scalar integer, and `I` a vector of integers.
const NARROWER: &[(&str, &str)] = &[
    (".powi", "fs"),
    (".is.fpclass", "f"),
    (".histogram.", "Pi"),
    (".cttz.elts", "iI"),
];

/// The LLVM under test. Each method gives one answer for each question.
pub trait Inquiry {
    type Error;

    /// A letter for each type that an intrinsic is overloaded on: `i`nteger, `f`loat, `v`ector,
    /// `p`ointer, vector of `P`ointers or `a`ny.
    fn slots(&self, intrinsics: &[&str]) -> Result<Vec<Option<String>>, Self::Error>;

    /// The `declare` line of each intrinsic with these types in its slots.
    fn declarations(
        &self,
        instances: &[(&str, Vec<String>)],
    ) -> Result<Vec<Option<String>>, Self::Error>;

    fn verifies(&self, modules: &[String]) -> Result<Vec<bool>, Self::Error>;

    /// Whether any back end does.
    fn selects(&self, modules: &[String]) -> Result<Vec<bool>, Self::Error>;
}

/// A form, with scalars and immediates for which it is known or hoped to be valid.
#[derive(Clone)]
struct Sample {
    template: Template,
    /// Which of the forms it is a sample of.
    form: usize,

    elements: Vec<Type>,
}

pub(super) fn templates<I: Inquiry>(names: &[&str], llvm: &I) -> Result<Vec<Template>, I::Error> {
    let lettered = names
        .iter()
        .zip(llvm.slots(names)?)
        .filter_map(|(&name, letters)| Some((name, narrowed(name, letters?))));
    let lettered = Vec::from_iter(lettered);
    let spelled = |(name, letters): &(_, String)| {
        (
            *name,
            telling_types(letters).iter().map(Type::to_string).collect(),
        )
    };
    let declarations = llvm.declarations(&Vec::from_iter(lettered.iter().map(spelled)))?;
    let declared =
        lettered
            .iter()
            .zip(declarations)
            .filter_map(|((name, letters), declaration)| {
                let module = Module::parse(&declaration?);
                Some(forms(
                    &outline(name, module.functions().next()?, &telling_types(letters))?,
                    letters,
                ))
            });
    let samples = declared
        .flatten()
        .enumerate()
        .flat_map(|(form, template)| samples(&template, form));
    let valid = kept(samples.collect(), |modules| llvm.verifies(modules))?;

    let mut of_forms = Vec::from_iter(
        valid
            .chunk_by(|one, other| one.form == other.form)
            .map(with_order),
    );
    of_forms
        .chunk_by_mut(|one, other| one.template.callee == other.template.callee)
        .for_each(tie_containers);
    let plain = Vec::from_iter(
        instructions::templates()
            .concat()
            .into_iter()
            .chain(of_forms.iter().map(|sample| sample.template.clone())),
    );
    of_forms.retain(|sample| {
        sample.template.is_ordered(&sample.elements)
            && is_like_its_namesake(&sample.template, &plain)
    });
    let mut selected = kept(of_forms, |modules| llvm.selects(modules))?;

    learn_widths(&mut selected, llvm)?;
    inherit_widths(&mut selected);
    learn_immediates(&mut selected, llvm)?;
    Ok(selected.into_iter().map(|sample| sample.template).collect())
}

fn narrowed(name: &str, letters: String) -> String {
    let narrower = NARROWER
        .iter()
        .find(|(part, own)| name.contains(part) && own.len() == letters.len());
    narrower.map_or(letters, |(_, own)| (*own).to_owned())
}

fn kept<E>(
    samples: Vec<Sample>,
    ask: impl Fn(&[String]) -> Result<Vec<bool>, E>,
) -> Result<Vec<Sample>, E> {
    let module = |sample: &Sample| {
        probe(
            &sample.template,
            &sample
                .template
                .types(ORDINARY_LANES, sample.elements.clone()),
        )
    };
    let answers = ask(&Vec::from_iter(samples.iter().map(module)))?;
    Ok(samples
        .into_iter()
        .zip(answers)
        .filter_map(|(sample, holds)| holds.then_some(sample))
        .collect())
}

/// A module that calls it once, with the first of each parameter's immediates at its greatest.
fn probe(template: &Template, slots: &[Type]) -> String {
    let operand = |Parameter { ty, immediates }: &Parameter| match immediates.first() {
        Some(immediate) => immediate.operand(ty.of(slots), immediate.bounds(slots).1),
        None => Operand::new(ty.of(slots), Value::Local("".into())),
    };
    wrapped(template.with_operands(slots, template.parameters.iter().map(operand).collect()))
        .to_string()
}

/// Types that can be recognised in a signature, however it derives its own from them.
fn telling_types(letters: &str) -> Vec<Type> {
    let ty = |(index, letter): (u32, char)| match letter {
        'p' => Type::Pointer(70 + index),
        'P' => Type::vector(TELLING_LANES * (index + 1), Type::POINTER),
        'f' => Type::vector(
            TELLING_LANES * (index + 1),
            Type::Float([Format::X87, Format::Fp128][index as usize % 2]),
        ),
        _ => Type::vector(TELLING_LANES * (index + 1), Type::Int(40 + 16 * index)),
    };
    (0..).zip(letters.chars()).map(ty).collect()
}

/// None for what is no value, and for a relation between types that has no pattern.
fn pattern(ty: &Type, slots: &[Type]) -> Option<Pattern> {
    let related = |(index, slot): (usize, &Type)| match ty {
        _ if ty == slot => Some(Pattern::Slot(index)),
        Type::Int(_) | Type::Float(_) if ty == slot.scalar() => Some(Pattern::Element(index)),
        Type::Vector { lanes, .. }
            if ty.scalar() == slot.scalar() && types::lanes(slot).is_multiple_of(*lanes) =>
        {
            Some(Pattern::Part(index, types::lanes(slot) / lanes))
        }
        Type::Vector { lanes, .. } if *lanes == types::lanes(slot) && types::width(ty) <= 32 => {
            Some(Pattern::Shaped(index, ty.scalar().clone()))
        }
        _ => None,
    };
    match ty {
        Type::Struct { fields, .. } => fields
            .iter()
            .map(|field| pattern(field, slots))
            .collect::<Option<_>>()
            .map(Pattern::Struct),
        Type::Void | Type::Metadata => Some(Pattern::Fixed(ty.clone())),
        _ => slots.iter().enumerate().find_map(related).or_else(|| {
            (Kind::of(ty).is_some() && !ty.is_vector()).then(|| Pattern::Fixed(ty.clone()))
        }),
    }
}

/// With no slots yet.
fn outline(name: &str, declaration: &Function, slots: &[Type]) -> Option<Template> {
    let parameter = |parameter: &mirfuzz_ir::Parameter| {
        // The Reference wants a constant for the flag of a predicated operation, though the table may not.
        let is_flag = parameter.ty == Type::BOOL && name.contains(".vp.");
        let is_immediate =
            parameter.attributes.has("immarg") || parameter.ty == Type::Metadata || is_flag;
        Some(Parameter {
            ty: pattern(&parameter.ty, slots)?,
            immediates: Vec::from_iter(is_immediate.then_some(Immediate::Number(0))),
        })
    };
    Some(Template {
        callee: Callee::Intrinsic(name.into()),
        shape: Shape::Scalar,
        slots: Vec::new(),
        order: Vec::new(),
        result: pattern(&declaration.result, slots)?,
        parameters: declaration
            .parameters
            .iter()
            .map(parameter)
            .collect::<Option<_>>()?,
    })
}

/// The ways to fill its slots.
fn forms(outline: &Template, letters: &str) -> Vec<Template> {
    let kinds = letters.chars().fold(vec![Vec::new()], |lists, letter| {
        let kinds: &[Kind] = match letter {
            'i' | 's' | 'I' => &[Kind::Integer],
            'f' => &[Kind::Float],
            'p' | 'P' => &[Kind::Pointer],
            _ => &[Kind::Integer, Kind::Float],
        };
        lists
            .iter()
            .flat_map(|list| kinds.iter().map(move |&kind| [&list[..], &[kind]].concat()))
            .collect()
    });
    let mut forms = Vec::new();
    for (kinds, shape) in kinds
        .iter()
        .flat_map(|kinds| Shape::ALL.map(|shape| (kinds, shape)))
    {
        for factors in factors(letters, shape) {
            let slot = |(index, (&kind, factor))| Slot::new(kind, factor * parts(outline, index));
            let slots = kinds.iter().zip(factors).enumerate().map(slot).collect();
            forms.push(Template {
                shape,
                slots,
                ..outline.clone()
            });
        }
    }
    forms
}

/// The lanes of each slot, against those of the others.
fn factors(letters: &str, shape: Shape) -> Vec<Vec<u32>> {
    let vectors = |wanted: &str| {
        vec![Vec::from_iter(
            letters
                .chars()
                .map(|letter| u32::from(wanted.contains(letter))),
        )]
    };
    match (letters.contains(['v', 'P', 'I']), shape) {
        (true, Shape::Scalar) => Vec::new(),
        (true, _) if letters == "vv" => [[1, 1], [1, 2], [2, 1], [1, 4]].map(Vec::from).into(),
        (true, _) => vectors("vPIa"),
        (false, Shape::Scalar) => vectors(""),
        _ if letters.is_empty() || letters.contains('p') => Vec::new(),
        _ => vectors("ifa"),
    }
}

/// Into how many parts the slot is cut.
fn parts(outline: &Template, slot: usize) -> u32 {
    let fields = match &outline.result {
        Pattern::Struct(fields) => &fields[..],
        _ => &[],
    };
    let patterns = outline
        .parameters
        .iter()
        .map(|parameter| &parameter.ty)
        .chain(fields);
    let mut counts = patterns.filter_map(|pattern| match pattern {
        Pattern::Part(own, parts) if *own == slot => Some(*parts),
        _ => None,
    });
    counts.next().unwrap_or(1)
}

/// Guesses at a valid call.
fn samples(template: &Template, form: usize) -> Vec<Sample> {
    let ordinary = Vec::from_iter(
        template
            .slots
            .iter()
            .map(|slot| slot.kind.ordinary()[0].clone()),
    );
    let mut choices = vec![ordinary.clone()];
    for (index, slot) in template
        .slots
        .iter()
        .enumerate()
        .take(2)
        .filter(|(_, slot)| slot.kind != Kind::Pointer)
    {
        let [_, wide] = slot.kind.ordinary();
        for element in [wide]
            .into_iter()
            .chain((slot.kind == Kind::Integer).then_some(Type::BOOL))
        {
            choices.push_mut(ordinary.clone())[index] = element;
        }
    }
    let is_word = |parameter: &Parameter| parameter.ty == Pattern::Fixed(Type::Metadata);
    let words = template
        .parameters
        .iter()
        .filter(|parameter| is_word(parameter))
        .count();
    let has_numbers = template
        .parameters
        .iter()
        .any(|parameter| !parameter.immediates.is_empty() && !is_word(parameter));
    let mut samples = Vec::new();
    for vocabularies in VOCABULARIES
        .iter()
        .filter(|vocabularies| vocabularies.len() == words)
    {
        for number in 0..=i32::from(has_numbers) {
            let (mut template, mut vocabularies) = (template.clone(), vocabularies.iter());
            for parameter in template
                .parameters
                .iter_mut()
                .filter(|parameter| !parameter.immediates.is_empty())
            {
                parameter.immediates =
                    match is_word(parameter).then(|| vocabularies.next()).flatten() {
                        Some(words) => words.iter().copied().map(Immediate::Word).collect(),
                        None => vec![Immediate::Number(number)],
                    };
            }
            samples.extend(choices.iter().map(|elements| Sample {
                template: template.clone(),
                form,
                elements: elements.clone(),
            }));
        }
    }
    samples
}

/// The first of the valid samples of a form, with what all of them say of its widths.
fn with_order(valid: &[Sample]) -> Sample {
    let mut first = valid[0].clone();
    if matches!(&first.template.slots[..], [one, other, ..] if one.kind == other.kind && one.kind != Kind::Pointer)
    {
        let order = |sample: &Sample| {
            types::width(&sample.elements[0]).cmp(&types::width(&sample.elements[1]))
        };
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        first.template.order = orders
            .filter(|&one| valid.iter().any(|sample| order(sample) == one))
            .collect();
    }
    first
}

/// An intrinsic that reduces, or takes vectors of different lengths, moves or sums lanes. It converts none.
fn tie_containers(forms: &mut [Sample]) {
    let is_uneven = |sample: &Sample| matches!(&sample.template.slots[..], [one, other] if one.factor * other.factor > 0 && one.factor != other.factor);
    if forms.iter().any(|sample| {
        is_uneven(sample)
            || sample
                .template
                .name()
                .is_some_and(|name| name.contains(".reduce."))
    }) {
        forms
            .iter_mut()
            .for_each(|sample| sample.template.order = vec![Ordering::Equal]);
    }
}

/// The table lets `vp.add` and `vector.reduce.add` have any vector, but they are for what `add` is for.
fn is_like_its_namesake(template: &Template, all: &[Template]) -> bool {
    let kinds = |template: &Template| {
        [Kind::Integer, Kind::Float].map(|kind| template.slots.iter().any(|slot| slot.kind == kind))
    };
    let last = template
        .name()
        .and_then(|name| name.rsplit('.').next())
        .unwrap_or_default();
    let is_namesake = |other: &&Template| match &other.callee {
        Callee::Intrinsic(name) => name.strip_prefix("llvm.") == Some(last),
        Callee::Instruction(op) => {
            Instruction::new(Type::Void, op.clone(), Vec::new())
                .opcode()
                .to_string()
                == last
        }
    };
    let mut namesakes = all.iter().filter(is_namesake).peekable();
    namesakes.peek().is_none() || namesakes.any(|other| kinds(other) == kinds(template))
}

/// With `element` in one slot, and in the other what the order of their widths asks for.
fn with_element(
    Sample {
        template, elements, ..
    }: &Sample,
    slot: usize,
    element: Type,
) -> Vec<Type> {
    let mut elements = elements.clone();
    elements[slot] = element.clone();
    for partner in [element, Type::Int(128), Type::BOOL] {
        if slot < 2 && !template.is_ordered(&elements) {
            elements[1 - slot] = partner;
        }
    }
    elements
}

fn learn_widths<I: Inquiry>(samples: &mut [Sample], llvm: &I) -> Result<(), I::Error> {
    let (mut questions, mut modules) = (Vec::new(), Vec::new());
    for (index, sample) in samples.iter().enumerate() {
        let template = &sample.template;
        for slot in
            (0..template.slots.len()).filter(|&slot| template.slots[slot].kind == Kind::Integer)
        {
            for width in PROBED_WIDTHS {
                questions.push((index, slot, width));
                modules.push(probe(
                    template,
                    &template.types(ORDINARY_LANES, with_element(sample, slot, Type::Int(width))),
                ));
            }
        }
    }
    for ((index, slot, width), is_valid) in questions.into_iter().zip(llvm.verifies(&modules)?) {
        samples[index].template.slots[slot]
            .refused
            .extend((!is_valid).then_some(width));
    }
    Ok(())
}

/// The verifier knows which widths `bswap` takes, but does not ask that of `vp.bswap`.
fn inherit_widths(samples: &mut [Sample]) {
    let refused = |sample: &Sample| {
        Some((
            sample.template.name()?.strip_prefix("llvm")?.to_owned(),
            sample.template.slots.first()?.refused.clone(),
        ))
    };
    let plain = Vec::from_iter(samples.iter().filter_map(refused));
    for Sample { template, .. } in samples {
        let namesakes = plain
            .iter()
            .filter(|(suffix, _)| template.name().is_some_and(|name| name.ends_with(suffix)));
        let inherited = Vec::from_iter(namesakes.flat_map(|(_, refused)| refused.iter().copied()));
        template
            .slots
            .iter_mut()
            .take(1)
            .for_each(|slot| slot.refused.extend(&inherited));
    }
}

/// A number counts if it is valid on the smallest types and on larger ones.
fn learn_immediates<I: Inquiry>(samples: &mut [Sample], llvm: &I) -> Result<(), I::Error> {
    let (mut questions, mut modules) = (Vec::new(), Vec::new());
    for (index, sample) in samples.iter().enumerate() {
        let template = &sample.template;
        let narrowest = PROBED_WIDTHS
            .map(Type::Int)
            .into_iter()
            .find(|ty| template.slots.first().is_some_and(|slot| slot.takes(ty)));
        let smallest = narrowest.map_or(sample.elements.clone(), |ty| with_element(sample, 0, ty));
        let extremes = [
            template.types(1, smallest),
            template.types(ODD_LANES, sample.elements.clone()),
        ];
        for place in (0..template.parameters.len()).filter(|&place| {
            matches!(
                template.parameters[place].immediates[..],
                [Immediate::Number(_)]
            )
        }) {
            questions.push((index, place));
            for number in NUMBERS {
                let mut template = template.clone();
                template.parameters[place].immediates = vec![number];
                modules.extend(extremes.iter().map(|slots| probe(&template, slots)));
            }
        }
    }
    let answers = llvm.verifies(&modules)?;
    for ((index, place), answers) in questions.into_iter().zip(answers.chunks(2 * NUMBERS.len())) {
        let valid = NUMBERS
            .into_iter()
            .zip(answers.chunks(2))
            .filter(|(_, both)| *both == [true; 2]);
        let mut valid = Vec::from_iter(valid.map(|(number, _)| number));
        // A range was tried only at its top.
        if !valid.contains(&Immediate::Number(0)) {
            valid.retain(|number| matches!(number, Immediate::Number(_) | Immediate::Lanes));
        }
        // What the width bounds may be too great for a type that is narrower than those tried.
        if valid.contains(&Immediate::BelowWidth)
            && !valid.contains(&Immediate::Below(1024))
            && !valid.contains(&Immediate::Number(8))
        {
            valid.retain(|number| matches!(number, Immediate::Number(0) | Immediate::BelowWidth));
        }
        if !valid.is_empty() {
            samples[index].template.parameters[place].immediates = valid;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_floats_have_classes() {
        assert_eq!(narrowed("llvm.vp.is.fpclass", "v".to_owned()), "f");
        assert_eq!(narrowed("llvm.vp.abs", "v".to_owned()), "v");
    }

    #[test]
    fn only_the_flag_of_a_predicated_operation_is_constant_without_immarg() {
        let constants = |name: &str| {
            let declared = format!("declare <840 x i40> @{name}(<840 x i40>, i1, <840 x i1>, i32)");
            let module = Module::parse(&declared);
            let declaration = module.functions().next().unwrap();
            let template = outline(name, declaration, &telling_types("v")).unwrap();
            let parameters = template.parameters.iter();
            Vec::from_iter(parameters.map(|parameter| !parameter.immediates.is_empty()))
        };
        assert_eq!(constants("llvm.vp.abs"), [false, true, false, false]);
        assert_eq!(constants("llvm.other"), [false; 4]);
    }
}
