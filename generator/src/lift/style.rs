//! What a machine function leaves open about its IR, decided once for each variant.

use crate::Dice;

pub(super) struct Style {
    /// How an undefined value is spelled.
    pub(super) undefined: &'static str,
    /// How often a result is frozen, which keeps selection from folding it into its readers.
    pub(super) freezing: f64,
    /// How often a constant is cast to its own type, which has selection keep it in a register.
    pub(super) hoisting: f64,
    /// How often a value of unknown origin is a parameter, and not a load.
    pub(super) passing: f64,
    /// How often a result gets a debug record that the machine function does not have.
    pub(super) recording: f64,
    /// How often a result is stored, so that it outlives its readers' being folded.
    pub(super) observing: f64,
    /// How often a jump may also leave the function, which keeps its two blocks from being merged.
    pub(super) forking: f64,
}

impl Style {
    pub(super) fn draw(dice: &mut Dice) -> Style {
        let mut rate = || [0.0, 0.0, 0.3, 1.0][dice.below(4)];
        Style {
            freezing: rate(),
            hoisting: rate(),
            passing: rate(),
            recording: rate(),
            observing: rate() / 2.0,
            forking: rate(),
            undefined: ["undef", "poison", "zeroinitializer"][dice.below(3)],
        }
    }
}
