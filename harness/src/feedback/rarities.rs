//! What a function is worth for making LLVM do something that few others have.
//!
//! A block of LLVM is reached once, and says nothing of the state that it was reached in. A bug lies in
//! one lowering of one operation on one type, so that is what is counted.

use std::collections::HashMap;
use std::hash::Hash;

use mirfuzz_oracle::Selector;

use super::ingredients::{Ingredients, hashed};

/// An opcode is worth less each time, and nothing after so many functions.
const RARE: u32 = 4;
/// Beside a new opcode, which is worth 1.
const NEW_LOWERING: f64 = 0.5;
/// At first everything is new. After so many functions of a target, what is counts half.
const SETTLING: f64 = 1000.0;

#[derive(Default)]
pub(crate) struct Rarities(HashMap<u64, u32>);

impl Rarities {
    /// How often it has come before.
    fn count(&mut self, feature: impl Hash) -> u32 {
        let count = self.0.entry(hashed(feature)).or_default();
        std::mem::replace(count, count.saturating_add(1))
    }

    fn settled(&mut self, target: &str) -> f64 {
        let functions = f64::from(self.count(target));
        (functions + 1.0) / (functions + SETTLING)
    }

    /// A function of IR, and the distinct opcodes that it was selected to. The rarest of those stands for
    /// the way in which it was lowered.
    pub(crate) fn of_selection(
        &mut self,
        (target, selector): (&str, Selector),
        ingredients: &Ingredients,
        opcodes: &[&str],
    ) -> f64 {
        let counts = Vec::from_iter(opcodes.iter().map(|opcode| {
            let count = self.count((target, selector, opcode));
            (count, opcode)
        }));
        let rare = counts.iter().filter(|(count, _)| *count < RARE);
        let of_opcodes = rare.map(|(count, _)| f64::from(count + 1).recip());
        let of_lowering = counts.iter().min().map(|&(count, rarest)| {
            let operations = ingredients.operations.iter();
            let new = operations.filter(|one| self.count((target, selector, one, rarest)) == 0);
            f64::from(new.count() > 0) * NEW_LOWERING / f64::from(count + 1).sqrt()
        });
        // A long function has more of all that, and is no closer to a bug for it.
        let worth = of_opcodes.sum::<f64>().sqrt() + of_lowering.unwrap_or_default();
        worth * self.settled(target)
    }
}

#[cfg(test)]
mod tests {
    use mirfuzz_oracle::Unit;

    use super::*;

    #[test]
    fn a_new_opcode_is_worth_most_and_a_known_lowering_nothing() {
        let mut rarities = Rarities::default();
        let mut worth = |ty: &str, opcode| {
            let ir = format!("define {ty} @f({ty} %a) {{\n%r = mul {ty} %a, 3\nret {ty} %r\n}}\n");
            let ingredients = Ingredients::of(&Unit {
                ir,
                ..Unit::default()
            });
            rarities.of_selection(("x", Selector::Dag), &ingredients, &["RET", opcode])
        };
        for _ in 0..100 {
            worth("i32", "MUL");
        }
        let (known, other_type) = (worth("i32", "MUL"), worth("i33", "MUL"));
        assert!(known == 0.0 && other_type > 0.0 && worth("i32", "LEA") > 10.0 * other_type);
    }
}
