//! Choices that follow from a seed.
//!
//! Each decision of a case has eight bytes of its own, which seed the dice for all that the decision
//! involves. However many rolls it takes, the next decision starts at the same byte, so a small
//! change of the bytes is a small change of the case.

use arbitrary::Unstructured;

/// The bytes that decide one step.
pub const STEP_BYTES: usize = size_of::<u64>();

/// SplitMix64, written out because a seed must mean the same case on every machine.
#[derive(Clone, Debug)]
pub struct Dice(u64);

impl Dice {
    /// Dice that are unrelated for each list of numbers.
    pub fn new(seeds: &[u64]) -> Dice {
        let mix = |mut dice: Dice, seed: &u64| Dice(dice.roll() ^ seed);
        seeds.iter().fold(Dice(0), mix)
    }

    /// Dice that are unrelated for each string.
    pub fn of_bytes(bytes: &[u8]) -> Dice {
        Dice::new(&Vec::from_iter(bytes.iter().copied().map(u64::from)))
    }

    /// From the next eight bytes, which are zeros past the end.
    pub(crate) fn take(bytes: &mut Unstructured) -> Dice {
        Dice(bytes.arbitrary().unwrap_or_default())
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let words = std::iter::repeat_with(|| self.roll().to_le_bytes());
        words.flatten().take(count).collect()
    }

    pub(crate) fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Zero if `bound` is.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.roll()) * bound as u128) >> u64::BITS) as usize
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        (self.roll() as f64) < probability * u64::MAX as f64
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// None if no item has any weight.
    pub fn weighted<'a, T>(&mut self, items: &'a [T], weight: impl Fn(&T) -> u32) -> Option<&'a T> {
        let total: u32 = items.iter().map(&weight).sum();
        let mut left = self.below(total as usize) as u32;
        items.iter().find(|item| {
            let is_hit = left < weight(item);
            left = left.saturating_sub(weight(item));
            is_hit
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rolls_splitmix64() {
        assert_eq!(Dice(0).roll(), 0xe220_a839_7b1d_cdaf);
    }

    #[test]
    fn an_item_without_weight_is_never_drawn() {
        let mut dice = Dice::new(&[1]);
        assert!((0..100).all(|_| dice.weighted(&[0, 3, 0], |&weight| weight) == Some(&3)));
        assert_eq!(dice.weighted(&[0], |&weight| weight), None);
    }
}
