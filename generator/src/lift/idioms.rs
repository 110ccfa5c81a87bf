//! Finds the idioms in a function, and writes their probes in their place.

use std::collections::HashMap;

use mirfuzz_mir::{Instruction, Operand, RegisterOperand};

use super::Lifting;
use super::body::Value;
use super::ty::IrType;
use crate::feature::Feature;
use crate::probes::{GAP_SYMBOL, ProbeList, Source};
use crate::vocabulary::{Idiom, number};

/// From how many of the shortest idioms that hold an opcode one is picked.
const SHORTEST: usize = 6;
/// How often, of the probes that give the same code, one with the widest result is picked.
const WIDEST: f64 = 0.7;
/// These alone say nothing of a probe.
const MOVES: [&str; 5] = [
    "COPY",
    "IMPLICIT_DEF",
    "INSERT_SUBREG",
    "REG_SEQUENCE",
    "SUBREG_TO_REG",
];
/// Where the probe of a branch has its condition in `%t`.
const BRANCH: &str = "br i1 %t";

impl Lifting<'_> {
    /// If `rest` starts with an idiom of one block, how many instructions that was.
    pub(super) fn whole_idiom(&mut self, rest: &[Instruction]) -> Option<usize> {
        let jump = &self.lifter.vocabulary.jump.opcode;
        let is_jump = |one: &&Instruction| one.opcode == *jump;
        let code = || rest.iter().filter(|one| !one.is_debug());
        let pairs = |idiom: &'_ Idiom| {
            let own = idiom.body.instructions().take_while(|one| !is_jump(one));
            Vec::from_iter(own.cloned()).into_iter().zip(code())
        };
        let rate = |idiom: &Idiom| {
            let own = || idiom.body.instructions().take_while(|one| !is_jump(one));
            let opcodes = code().map(|one| &one.opcode).take(own().count());
            let is_there = idiom.body.blocks.len() == 1
                && idiom.feature != Feature::Switch
                && own().map(|one| &one.opcode).eq(opcodes)
                && own().any(|one| !MOVES.contains(&&*one.opcode));
            let alike = |(one, other): (&Instruction, &Instruction)| {
                let operands = one.operands.iter().zip(&other.operands);
                operands
                    .filter(|(one, other)| are_alike(one, other))
                    .count()
            };
            is_there.then(|| (own().count(), own().zip(code()).map(alike).sum::<usize>()))
        };
        let candidates = self.lifter.by_opcode.get(&*rest[0].opcode)?.iter();
        let mut rated = Vec::from_iter(candidates.filter_map(|&one| Some((rate(one)?, one))));
        let best = rated.iter().map(|&(rating, _)| rating).max()?;
        rated.retain(|&(rating, _)| rating == best);
        // A narrow operation is selected as a wide one, but not the reverse.
        let width = |idiom: &Idiom| {
            let result = &idiom.source.as_ref()?.result;
            IrType::read(result, &self.lifter.layout).bits()
        };
        if self.dice.chance(WIDEST) {
            let widest = rated.iter().map(|&(_, idiom)| width(idiom)).max()?;
            rated.retain(|&(_, idiom)| width(idiom) == widest);
        }
        let &((length, _), idiom) = self.dice.pick(&rated)?;

        let mut bound = HashMap::new();
        for (own, found) in pairs(idiom) {
            for (own, found) in own.operands.iter().zip(&found.operands) {
                if let (Operand::Register(own), Operand::Register(found)) = (own, found) {
                    bound.entry(number(own)).or_insert(found);
                }
            }
        }
        let found = |ends: &[(u32, _)]| {
            let mut numbers = Vec::from_iter(ends.iter().map(|&(number, _)| number));
            // Selection numbers the parameters in their order.
            numbers.sort_unstable();
            let operands = numbers.into_iter().filter_map(|one| bound.get(&Some(one)));
            Vec::from_iter(operands.map(|&operand| RegisterOperand {
                subregister: None,
                ..operand.clone()
            }))
        };
        self.probe(idiom, &found(&idiom.inputs), &found(&idiom.outputs))?;
        let mut places = (0..rest.len()).filter(|&place| !rest[place].is_debug());
        let count = places.nth(length - 1)? + 1;
        for instruction in rest[..count].iter().filter(|one| one.is_debug()) {
            self.debug_record(instruction);
        }
        Some(count)
    }

    /// For an instruction that a reduction has left of some idiom.
    pub(super) fn part_of_idiom(&mut self, instruction: &Instruction) -> Option<()> {
        let virtuals = instruction
            .registers()
            .filter(|one| one.register.is_virtual());
        let (outputs, inputs): (Vec<_>, Vec<_>) = virtuals.cloned().partition(|one| one.is_def());
        let holders = self.lifter.by_opcode.get(&*instruction.opcode)?.iter();
        let holders = holders.filter(|idiom| idiom.feature != Feature::Switch);
        let holders = Vec::from_iter(holders.take(SHORTEST));
        let idiom = self.dice.pick(&holders)?;
        self.probe(idiom, &inputs, &outputs)
    }

    fn probe(
        &mut self,
        idiom: &Idiom,
        inputs: &[RegisterOperand],
        outputs: &[RegisterOperand],
    ) -> Option<()> {
        let Source {
            result,
            parameters,
            object,
            body,
        } = &**idiom.source.as_ref()?;
        let body = match idiom.feature {
            Feature::Branch => body.split_once(BRANCH)?.0,
            _ => body,
        };
        let layout = &self.lifter.layout;
        let mut pool = Vec::from_iter(inputs.iter().map(|input| (self.read(input), 0)));
        let mut names = HashMap::from([("entry", format!("%{}", self.body.text().last_label))]);
        let own_names = Vec::from_iter((0..parameters.len()).map(ProbeList::parameter));
        for (name, ty) in own_names.iter().zip(parameters) {
            if locals(body).any(|local| local == &name[1..]) {
                let value = self.deal(&mut pool, &IrType::read(ty, layout));
                names.insert(&name[1..], value.name);
            }
        }
        let suffix = self.body.number();
        if !object.is_empty() {
            self.body.allocas += &format!("  {}\n", renamed(object, &names, suffix).0.trim());
        }
        let body = body.replace(&format!("\"{GAP_SYMBOL}\""), "\"\"");
        let (text, last_label) = renamed(&body, &names, suffix);
        self.body.line(text.trim());
        if let Some(label) = last_label {
            self.body.text().last_label = label;
        }
        self.clauses.extend(idiom.feature.clause());
        if idiom.feature == Feature::Branch {
            self.condition = Some(Value::new(IrType::integer(1), format!("%t.{suffix}")));
        } else if result != "void" {
            let result = Value::new(IrType::read(result, layout), format!("%r.{suffix}"));
            self.deliver(result, outputs);
        }
        Some(())
    }

    /// A value for a parameter: an input of its size, the next part of a tuple, or any that is left.
    /// `pool` has each input with how many of its bits are taken.
    fn deal(&mut self, pool: &mut Vec<(Value, u32)>, ty: &IrType) -> Value {
        let left = |(value, taken): &(Value, u32)| Some(value.ty.bits()? - taken);
        let has_room = |input: &(Value, u32)| ty.lanes().is_some() && left(input) > ty.bits();
        let fitting = pool.iter().position(|input| left(input) == ty.bits());
        let wider = pool.iter().position(has_room);
        let (value, offset) = match (fitting, wider) {
            (None, Some(wider)) => {
                let input = pool[wider].clone();
                pool[wider].1 += ty.bits().unwrap_or(0);
                input
            }
            _ if pool.is_empty() => return self.body.unknown(ty),
            _ => pool.remove(fitting.unwrap_or(0)),
        };
        self.body.part(value, offset, ty)
    }

    /// Shares a probe's result out among the registers that its idiom defines.
    pub(super) fn deliver(&mut self, result: Value, outputs: &[RegisterOperand]) {
        let field = |(index, ty)| {
            self.body
                .define(ty, format_args!("extractvalue {result}, {index}"))
        };
        let fields = match &result.ty {
            IrType::Struct(fields) => fields.iter().enumerate().map(field).collect(),
            _ => vec![result.clone()],
        };
        match (&fields[..], outputs) {
            (_, []) => fields.iter().for_each(|field| self.body.observe(field)),
            ([_, _, ..], [tuple]) => {
                let mut whole = Value::new(self.type_of(&tuple.register), "poison");
                for (index, field) in (0..).zip(fields) {
                    let offset = index * field.ty.bits().unwrap_or(0);
                    whole = self.body.inserted(whole, field, offset);
                }
                self.write(tuple, whole);
            }
            ([whole], [_, _, ..]) => {
                for (index, output) in (0..).zip(outputs) {
                    let ty = self.type_of(&output.register);
                    let offset = index * ty.bits().unwrap_or(0);
                    let part = self.body.part(whole.clone(), offset, &ty);
                    self.write(output, part);
                }
            }
            _ => {
                for (output, field) in outputs.iter().zip(fields) {
                    self.write(output, field);
                }
            }
        }
    }
}

fn are_alike(one: &Operand, other: &Operand) -> bool {
    match (one, other) {
        (Operand::Register(one), Operand::Register(other)) => one.ty == other.ty,
        _ => one == other,
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "._".contains(letter)
}

/// The values and labels that `ir` refers to, without their `%`.
fn locals(ir: &str) -> impl Iterator<Item = &str> {
    let after_signs = ir.split('%').skip(1);
    after_signs.filter_map(|rest| rest.split(|letter| !is_in_name(letter)).next())
}

/// With an instruction on each line, and `suffix` after each local name that is not among `names`.
/// Also returns the last label that it defines.
fn renamed(ir: &str, names: &HashMap<&str, String>, suffix: usize) -> (String, Option<String>) {
    const STATEMENTS: [&str; 4] = ["store ", "br ", "call void ", "switch "];
    let (mut text, mut last_label, mut rest) = (String::new(), None, ir);
    while let Some(first) = rest.chars().next() {
        let sign = first.len_utf8();
        let end = match first {
            '"' => rest[sign..].find('"').map(|end| end + 1),
            _ if first == '%' || is_in_name(first) => rest[sign..].find(|c| !is_in_name(c)),
            _ => Some(0),
        };
        let (word, after) = rest.split_at(end.map_or(rest.len(), |end| sign + end));
        let starts_line = first == '%' && after.starts_with(" = ")
            || STATEMENTS.iter().any(|start| rest.starts_with(start));
        if starts_line || first == '\n' {
            text.truncate(text.trim_end().len());
            text += "\n  ";
        }
        if let Some(local) = word.strip_prefix('%') {
            text += &names
                .get(local)
                .cloned()
                .unwrap_or_else(|| format!("{word}.{suffix}"));
        } else if after.starts_with(':') && is_in_name(first) {
            text.truncate(text.trim_end().len());
            text += "\n";
            text += last_label.insert(format!("{word}.{suffix}"));
        } else if first != '\n' {
            text += word;
        }
        rest = after;
    }
    (text, last_label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_gets_names_of_its_own_and_keeps_its_strings() {
        let names = HashMap::from([("a", "%v1".to_owned()), ("entry", "%bb0".to_owned())]);
        let probe =
            r#"br label %loop loop: %i = phi i32 [ %a, %entry ] %r = call i32 asm "x: %a", ""()"#;
        let expected = "br label %loop.7\nloop.7:\n  %i.7 = phi i32 [ %v1, %bb0 ]\n  \
                        %r.7 = call i32 asm \"x: %a\", \"\"()";
        let (text, label) = renamed(probe, &names, 7);
        assert_eq!((text.trim(), label.as_deref()), (expected, Some("loop.7")));
    }
}
