//! Makes two opcodes meet that a pass has been seen to change where one reads the other.

use std::collections::{BTreeSet, HashMap};

use mirfuzz_mir::{Function, Instruction, Name, Register};

use super::Site;
use super::values::computed_as_in_donor;
use crate::Dice;

/// Each is the opcode that defines a register, and one that reads it.
#[derive(Clone, Debug, Default)]
pub struct Pairs(BTreeSet<(Name, Name)>);

/// Each read of a virtual register that an instruction of the target defines.
fn edges(function: &Function) -> BTreeSet<(&Register, &Name, &Name)> {
    let is_own =
        |one: &&Instruction| !one.is_phi() && !["COPY", "INLINEASM"].contains(&&*one.opcode);
    let mut opcodes = HashMap::new();
    for instruction in function.instructions().filter(is_own) {
        let defs = instruction.defs().filter(|def| def.register.is_virtual());
        opcodes.extend(defs.map(|def| (&def.register, &instruction.opcode)));
    }
    let mut edges = BTreeSet::new();
    for user in function.instructions().filter(is_own) {
        let known = user
            .uses()
            .filter_map(|read| opcodes.get_key_value(&read.register));
        edges.extend(known.map(|(&register, &opcode)| (register, opcode, &user.opcode)));
    }
    edges
}

impl Pairs {
    /// Adds those of `before` that `after` no longer has anywhere. Both are in SSA form.
    pub fn learn(&mut self, before: &Function, after: &Function) {
        let left = BTreeSet::from_iter(edges(after).into_iter().map(|(_, def, user)| (def, user)));
        let gone = edges(before).into_iter().map(|(_, def, user)| (def, user));
        let gone = gone.filter(|pair| !left.contains(pair));
        self.0
            .extend(gone.map(|(def, user)| (def.clone(), user.clone())));
    }

    fn has(&self, def: &Name, user: &Name) -> bool {
        self.0.contains(&(def.clone(), user.clone()))
    }
}

/// Has an instruction read the result of an opcode that it pairs with: an earlier one, or else a new one.
pub(super) fn meet(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (operand, input) = site.input(dice).filter(|_| site.is_selected_ssa())?;
    let (user, pairs) = (site.here().opcode.clone(), &site.material.pairs);
    let earlier = site.function.blocks[site.block].instructions[..site.index].iter();
    let defs = earlier
        .filter(|one| pairs.has(&one.opcode, &user))
        .flat_map(Instruction::defs);
    let alike = defs
        .map(|def| def.register.clone())
        .filter(|other| *other != input && site.registers.get(other) == site.registers.get(&input));
    if let Some(other) = dice.pick(&Vec::from_iter(alike)) {
        return site.read(operand, other.clone());
    }
    let source = computed_as_in_donor(site, &input, |one| pairs.has(&one.opcode, &user), dice)?;
    site.feed((operand, input), source)
}

#[cfg(test)]
mod tests {
    use mirfuzz_mir::Module;

    use super::*;

    #[test]
    fn only_a_pair_that_is_gone_is_learned() {
        let function = |body: &str| {
            let text = format!("---\nname: f\nbody: |\n  bb.0:\n    %0:a = LOAD\n{body}...\n");
            Module::parse(&text).unwrap().functions.remove(0)
        };
        let before = function("    %1:a = SHIFT %0\n    %2:a = ADD %1, %0\n");
        let mut pairs = Pairs::default();
        pairs.learn(
            &before,
            &function("    %1:a = SHIFT %0\n    %2:a = SHIFT_ADD %0\n    %3:a = ADD %0\n"),
        );
        assert_eq!(Vec::from_iter(pairs.0), [("SHIFT".into(), "ADD".into())]);
    }
}
