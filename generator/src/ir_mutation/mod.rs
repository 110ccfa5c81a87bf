//! Near misses of a function in IR: each single edit in turn, and then several at random.
//!
//! A combine is written for one pattern, and its test has that pattern. Its bugs are one type, one
//! constant or one use away. Every edit keeps the function valid.

mod local;
mod retyping;
mod splicing;

use mirfuzz_ir::{Attribute, Function, Instruction, Op, Operand, Type};

use crate::Dice;
use crate::operations::{self, Catalogue, Style};
use retyping::Retyping;

const MOST_EDITS: usize = 4;
/// How often a random edit is one of the whole function.
const GLOBAL: f64 = 0.3;
/// How often it puts another function, or a new operation, before an operand.
const SPLICED: f64 = 0.25;
const ATTEMPTS: usize = 20;
const FUNCTION_ATTRIBUTES: [&str; 2] = ["optsize", "minsize"];

/// The index of a block, and of an instruction in it.
type Place = (usize, usize);

#[derive(Clone, Debug)]
enum Edit {
    Replace(Place, Box<Instruction>),
    Retype(Retyping),
    /// The result is also stored.
    SecondUse(Place),
    /// The parameter with this index comes from memory.
    Load(usize),
    /// Puts one on the parameter with this index, or takes it off.
    ParameterAttribute(usize, &'static str),
    FunctionAttribute(&'static str),
}

pub struct IrMutator<'a> {
    pub catalogue: &'a Catalogue,
    /// For the operations that are added.
    pub style: &'a Style,
    /// Functions to splice in.
    pub donors: &'a [Function],
}

fn places(function: &Function) -> Vec<Place> {
    let blocks = function.blocks.iter().enumerate();
    blocks
        .flat_map(|(block, own)| (0..own.instructions.len()).map(move |index| (block, index)))
        .collect()
}

impl IrMutator<'_> {
    /// With values that can be moved, and with nothing that ties it to its name.
    pub fn editable(function: &Function) -> Function {
        let mut function = function.clone();
        function.name_values();
        function.prefix.remove(Function::LINKAGES);
        function.attributes.remove(&[
            "comdat",
            "memory",
            "readnone",
            "readonly",
            "writeonly",
            "argmemonly",
            "speculatable",
        ]);
        function
    }

    /// The mutants that are one edit away, from the edit numbered `first` on. Their order is always the
    /// same, and mixes the kinds of edit.
    pub fn singles(&self, parent: &Function, first: usize, count: usize) -> Vec<Function> {
        let (parent, mut dice) = (&IrMutator::editable(parent), Dice::new(&[]));
        let mut edits = self.of_function(parent);
        edits.extend(
            places(parent)
                .into_iter()
                .flat_map(|place| self.at(parent, place, &mut dice)),
        );
        dice.shuffle(&mut edits);
        edits
            .iter()
            .skip(first)
            .take(count)
            .filter_map(|edit| self.apply(parent, edit, &mut dice))
            .collect()
    }

    /// One that is a few edits away. None if no edit fits.
    pub fn random(&self, parent: &Function, mut dice: Dice) -> Option<Function> {
        let (parent, count) = (IrMutator::editable(parent), 2 + dice.below(MOST_EDITS - 1));
        let mut mutant = parent.clone();
        for _ in 0..count {
            mutant = (0..ATTEMPTS)
                .find_map(|_| self.edited(&mutant, &mut dice))
                .unwrap_or(mutant);
        }
        (mutant != parent).then_some(mutant)
    }

    fn edited(&self, function: &Function, dice: &mut Dice) -> Option<Function> {
        let place = *dice.pick(&places(function))?;
        if dice.chance(SPLICED) {
            return self.spliced(function, place, dice);
        }
        let edits = if dice.chance(GLOBAL) {
            self.of_function(function)
        } else {
            self.at(function, place, dice)
        };
        self.apply(function, dice.pick(&edits)?, dice)
    }

    fn spliced(&self, function: &Function, place: Place, dice: &mut Dice) -> Option<Function> {
        let operand = *dice.pick(&local::free_operands(
            self.catalogue,
            &function.blocks[place.0].instructions[place.1],
        ))?;
        let (ty, is_strict) = (
            &function.blocks[place.0].instructions[place.1].operands[operand].ty,
            function.attributes.has("strictfp"),
        );
        let donors =
            Vec::from_iter(self.donors.iter().filter(|donor| {
                donor.result == *ty && donor.attributes.has("strictfp") == is_strict
            }));
        let donor = match dice.pick(&donors).filter(|_| dice.chance(0.5)) {
            Some(donor) => IrMutator::editable(donor),
            None => operations::filter(
                self.catalogue,
                self.style,
                ty,
                is_strict,
                Dice::new(&[dice.roll()]),
            )?,
        };
        splicing::before_operand(function, place, operand, donor)
    }

    fn of_function(&self, function: &Function) -> Vec<Edit> {
        let mut edits = Vec::from_iter(
            Retyping::all(function, &self.style.floats)
                .into_iter()
                .map(Edit::Retype),
        );
        edits.extend(
            FUNCTION_ATTRIBUTES
                .map(Edit::FunctionAttribute)
                .into_iter()
                .filter(|_| !function.attributes.has("optnone")),
        );
        for (index, parameter) in function.parameters.iter().enumerate() {
            if matches!(parameter.ty, Type::Int(..64)) {
                edits.extend(
                    ["signext", "zeroext"].map(|name| Edit::ParameterAttribute(index, name)),
                );
            }
            edits.extend(local::is_number(&parameter.ty).then_some(Edit::Load(index)));
        }
        edits
    }

    fn at(&self, function: &Function, place: Place, dice: &mut Dice) -> Vec<Edit> {
        let instruction = &function.blocks[place.0].instructions[place.1];
        let variants = local::variants(self.catalogue, function, place, dice).into_iter();
        let mut edits = Vec::from_iter(
            variants
                .filter(|variant| variant != instruction)
                .map(|variant| Edit::Replace(place, variant.into())),
        );
        let is_last = instruction.is_terminator()
            || matches!(&instruction.op, Op::Call(call) if call.tail.as_deref() == Some("musttail"));
        edits.extend(
            (local::is_number(&instruction.ty) && !is_last && instruction.op != Op::Phi)
                .then_some(Edit::SecondUse(place)),
        );
        edits
    }

    fn apply(&self, function: &Function, edit: &Edit, dice: &mut Dice) -> Option<Function> {
        let mut mutant = function.clone();
        match edit {
            Edit::Replace((block, index), instruction) => {
                mutant.blocks[*block].instructions[*index] = (**instruction).clone()
            }
            Edit::Retype(retyping) => retyping.apply(&mut mutant, self.catalogue, dice)?,
            Edit::SecondUse(place) => splicing::store_result(&mut mutant, *place)?,
            Edit::Load(parameter) => splicing::load_parameter(&mut mutant, *parameter)?,
            Edit::ParameterAttribute(index, name) => {
                let attributes = &mut mutant.parameters[*index].attributes;
                let had_it = attributes.has(name);
                attributes.remove(&["signext", "zeroext"]);
                attributes
                    .0
                    .extend((!had_it).then(|| Attribute::Word((*name).into())));
            }
            Edit::FunctionAttribute(name) if mutant.attributes.has(name) => {
                mutant.attributes.remove(&[name])
            }
            Edit::FunctionAttribute(name) => {
                mutant.attributes.0.push(Attribute::Word((*name).into()))
            }
        }
        (mutant != *function
            && is_signature_free(function, &mutant)
            && !mutant.instructions().any(operations::is_boundless))
        .then_some(mutant)
    }
}

/// A guaranteed tail call needs the parameters of its callee.
fn is_signature_free(before: &Function, after: &Function) -> bool {
    let must_tail = |instruction: &Instruction| matches!(&instruction.op, Op::Call(call) if call.tail.as_deref() == Some("musttail"));
    before.parameters == after.parameters && before.result == after.result
        || !before.instructions().any(must_tail)
}

fn result_of(instruction: &Instruction) -> Option<Operand> {
    Some(Operand::new(
        instruction.ty.clone(),
        mirfuzz_ir::Value::Local(instruction.result.clone()?),
    ))
}
