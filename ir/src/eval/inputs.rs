//! Chooses inputs: the boundaries of each type, the function's own constants and their neighbours,
//! and random values, until each branch and comparison has gone both ways.

use fastrand::Rng;
use foldhash::HashSet;
use num_bigint::BigInt;
use smallvec::SmallVec;

use super::machine::Feedback;
use super::{ARENA, Evaluated, Input, Lane, Lanes, Outcome, Program, Stop, has_meaning};
use crate::{Class, Format, Function, Int, Layout, Op, Type, Value};

/// Buffers lie this far apart. It is no power of two, so that a large index seldom leads from one
/// into another.
const BUFFER_DISTANCE: u64 = 251 << 12;
const MOST_CONSTANTS: usize = 512;
/// The steps of all the runs of one function, for each input that is wanted.
const STEPS_PER_INPUT: u64 = 12_000;

/// An input on which the function is defined, and what it does.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub input: Input,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// So many are kept in any case. As many again are kept if each takes a new way.
    pub inputs: usize,
    pub seed: u64,
}

impl Effort {
    /// For each input that is wanted, so many are tried.
    const ATTEMPTS: usize = 6;
}

/// What most of the values of one input are like.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Mixed,
    /// Fit for counts, indices, divisors and shifts.
    Small,
    Boundary,
    Constant,
    Random,
}

const STYLES: [Style; 8] = {
    use Style::*;
    [
        Mixed, Small, Random, Boundary, Mixed, Constant, Mixed, Small,
    ]
};

pub(super) struct Chooser {
    rng: Rng,
    style: Style,
    constants: Vec<Int>,
    /// The values of this input so far, since equal ones are a boundary too.
    earlier: Vec<Int>,
    buffers: u64,
    may_alias: bool,
    wants_addresses: bool,
    /// A target's intrinsic may give either of two NaNs.
    avoids_nans: bool,
    /// Whether variables start as they are defined.
    pub(super) keeps_initializers: bool,
}

impl Chooser {
    pub(super) fn new(program: &Program<'_>, seed: u64) -> Chooser {
        let instructions = || program.module.functions().flat_map(Function::instructions);
        let (mut constants, mut seen) = (Vec::new(), HashSet::default());
        for operand in instructions().flat_map(|instruction| &instruction.operands) {
            operand.walk(&mut |operand| match &operand.value {
                Value::Bits(bits) if constants.len() < MOST_CONSTANTS && seen.insert(bits) => {
                    constants.push(bits.clone())
                }
                _ => {}
            });
        }
        let is_exclusive = |function: &Function| {
            let has_promise = |one: &crate::Parameter| {
                one.attributes
                    .has_any(&["noalias", "sret", "byval", "readonly", "readnone"])
            };
            function.prefix.has("noalias") || function.parameters.iter().any(has_promise)
        };
        let speaks_of_aliases = |kind: &str| {
            ["tbaa", "noalias", "invariant"]
                .iter()
                .any(|word| kind.starts_with(word))
        };
        let is_foreign = |name: &crate::Name| name.starts_with("llvm.") && !has_meaning(name);
        Chooser {
            rng: Rng::with_seed(seed),
            style: Style::Small,
            constants,
            earlier: Vec::new(),
            buffers: 0,
            may_alias: !program.module.functions().any(is_exclusive)
                && !instructions()
                    .flat_map(|one| &one.metadata)
                    .any(|(kind, _)| speaks_of_aliases(kind)),
            wants_addresses: instructions().any(|one| one.op == Op::Cast(crate::CastOp::IntToPtr)),
            avoids_nans: instructions()
                .filter_map(|one| one.callee())
                .any(is_foreign),
            keeps_initializers: true,
        }
    }

    fn begin(&mut self, attempt: usize) {
        self.style = STYLES[attempt % STYLES.len()];
        self.keeps_initializers = attempt.is_multiple_of(3);
        self.earlier.clear();
        self.buffers = 0;
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub(super) fn value(&mut self, layout: &Layout, ty: &Type) -> Lanes {
        let types = layout.lane_types(ty);
        // A mask that is all true, or a vector of equal lanes, would never come by chance.
        let is_splat = ty.is_vector() && !matches!(ty.scalar(), Type::Pointer(_)) && self.one_in(8);
        let mut lanes = Lanes::with_capacity(types.len());
        for scalar in types {
            let lane = match lanes.first().filter(|_| is_splat) {
                Some(first) => Lane::clone(first),
                _ => self.scalar(layout.width(scalar), scalar).into(),
            };
            lanes.push(lane);
        }
        lanes
    }

    fn scalar(&mut self, width: u32, ty: &Type) -> Int {
        let style = match self.style {
            Style::Small => Style::Small,
            Style::Mixed => STYLES[self.rng.usize(..STYLES.len())],
            own => [own, own, own, STYLES[self.rng.usize(..STYLES.len())]][self.rng.usize(..4)],
        };
        let earlier = (style == Style::Mixed && self.one_in(3))
            .then(|| self.repeated(width, false))
            .flatten();
        let is_address = self.wants_addresses && width >= 32 && self.one_in(3);
        let value = match ty {
            Type::Pointer(_) => return self.address(width),
            Type::Int(_) if is_address => self.address(width),
            _ if let Some(earlier) = earlier => earlier,
            Type::Float(format) => self.real(*format, style),
            _ => self.integer(width, style),
        };
        let value = match ty.format() {
            Some(format)
                if format
                    .class(&value)
                    .is_none_or(|class| self.avoids_nans && Class::NAN.contains(class)) =>
            {
                self.real(format, Style::Small)
            }
            _ => value,
        };
        self.earlier.push(value.clone());
        value
    }

    /// An earlier value or a constant of this width.
    fn repeated(&mut self, width: u32, is_constant: bool) -> Option<Int> {
        let pool = if is_constant {
            &self.constants
        } else {
            &self.earlier
        };
        let start = self.rng.usize(..=pool.len());
        pool[start..]
            .iter()
            .chain(&pool[..start])
            .find(|value| value.width() == width)
            .cloned()
    }

    fn address(&mut self, width: u32) -> Int {
        let most = (ARENA.end - ARENA.start) / BUFFER_DISTANCE - 1;
        let is_odd = self.style == Style::Mixed;
        if is_odd && self.one_in(16) {
            return Int::zero(width);
        }
        let is_alias = is_odd && self.may_alias && self.buffers > 0 && self.one_in(4);
        let buffer = if is_alias {
            self.rng.u64(..self.buffers)
        } else {
            self.buffers
        };
        self.buffers += u64::from(!is_alias);
        let offset = if is_odd && self.one_in(4) {
            1 << self.rng.u32(..6)
        } else {
            0
        };
        // Past the last buffer, they start again further on in each.
        let (round, buffer) = (buffer / most, buffer % most);
        Int::new(
            width,
            ARENA.start + (buffer + 1) * BUFFER_DISTANCE + round % 64 * 4096 + offset,
        )
    }

    fn random(&mut self, width: u32) -> Int {
        let mut bytes = SmallVec::<[u8; 16]>::from_elem(0, width.div_ceil(8) as usize);
        self.rng.fill(&mut bytes);
        Int::from_le_bytes(width, &bytes)
    }

    fn near(&mut self, value: &Int) -> Int {
        value + &Int::wrapping(value.width(), [0, 0, 1, -1][self.rng.usize(..4)])
    }

    fn integer(&mut self, width: u32, style: Style) -> Int {
        let bit = self.rng.u32(..width);
        match style {
            _ if width == 1 => self.rng.bool().into(),
            Style::Small => {
                let bound = [4, 8, 18][self.rng.usize(..3)].min(width.max(3));
                let least = u32::from(!self.one_in(8));
                Int::new(width, self.rng.u32(least..bound))
            }
            Style::Constant if !self.constants.is_empty() => {
                let constant = self.constants[self.rng.usize(..self.constants.len())].clone();
                let own = constant.resized(width, self.rng.bool());
                let derived = match self.rng.u32(..8) {
                    0 => -&own,
                    1 => Int::power(width, (own.low_u128() % u128::from(width)) as u32),
                    2 => &own ^ &Int::power(width, bit),
                    _ => own,
                };
                self.near(&derived)
            }
            Style::Boundary | Style::Constant => {
                // The ends of the narrower types are where extensions and saturations go wrong.
                let narrow = (8 << self.rng.u32(..5)).min(width) - self.rng.u32(..2);
                let edge = match self.rng.u32(..8) {
                    0 => Int::zero(width),
                    1 => Int::ones(width),
                    2 | 3 => Int::least(width, true),
                    4 | 5 => Int::power(width, narrow),
                    _ => Int::power(width, bit),
                };
                let edge = if self.one_in(3) { -&edge } else { edge };
                self.near(&edge)
            }
            _ if self.rng.bool() => self.random(width),
            _ if self.one_in(3) => self.random(width).shl(bit),
            _ => self.random(width).shr(bit, true),
        }
    }

    fn real(&mut self, format: Format, style: Style) -> Int {
        let width = format.width();
        let of = |number: BigInt, exponent| format.nearest(&number, exponent).0;
        if style == Style::Constant
            && let Some(constant) = self.repeated(width, true)
        {
            return self.near(&constant);
        }
        let magnitude = match style {
            Style::Small => of(self.rng.i32(0..9).into(), 0),
            Style::Boundary | Style::Constant => match self.rng.u32(..12) {
                0 => Int::zero(width),
                1 => format.infinity(),
                2 | 3 => format.quiet_nan(),
                4 => {
                    &format.infinity()
                        | &self
                            .random(width)
                            .field(0, format.precision() - 1)
                            .resized(width, false)
                }
                5 => self.near(&format.infinity()),
                6 => self
                    .random(width)
                    .shr(width - format.precision() + 1, false),
                // Ties, and their neighbours.
                7 | 8 => {
                    let tie = of((2 * self.rng.i32(0..4) + 1).into(), -1);
                    self.near(&tie)
                }
                // Where integers end.
                _ => {
                    let ends = [
                        7,
                        8,
                        15,
                        16,
                        31,
                        32,
                        63,
                        64,
                        127,
                        format.precision() as i32 - 1,
                        self.rng.i32(0..130),
                    ];
                    let end = of(1.into(), ends[self.rng.usize(..ends.len())]);
                    self.near(&end)
                }
            },
            _ if self.one_in(4) => self.random(width),
            _ if self.one_in(3) => of(self.rng.i32(0..1024).into(), -self.rng.i32(0..4)),
            _ => {
                let digits = self.random(format.precision()).value(false);
                let scale = if self.rng.bool() {
                    self.rng.i32(-3..12)
                } else {
                    self.rng.i32(0..66)
                };
                of(digits, scale - format.precision() as i32)
            }
        };
        &magnitude ^ &Int::least(width, self.one_in(3))
    }
}

impl Program<'_> {
    /// The number of ways in which its branches and comparisons can go.
    fn ways(&self) -> usize {
        let ways = |instruction: &crate::Instruction| match instruction.op {
            Op::ICmp(_) | Op::FCmp(_) | Op::CmpXchg(..) => 2,
            Op::Br | Op::Switch => instruction.successors().count(),
            _ => usize::from(instruction.successors().next().is_some()),
        };
        self.module
            .functions()
            .flat_map(Function::instructions)
            .map(ways)
            .sum()
    }

    /// Inputs on which the function is defined and does something that can be checked. If there is
    /// none, the error says why.
    pub fn trials(&self, effort: Effort) -> Evaluated<Vec<Trial>> {
        let (mut chooser, ways) = (Chooser::new(self, effort.seed), self.ways());
        let (mut trials, mut taken, mut stop) = (Vec::<Trial>::new(), HashSet::default(), None);
        let mut budget = STEPS_PER_INPUT * effort.inputs as u64;
        for attempt in 0..effort.inputs * Effort::ATTEMPTS {
            let is_enough = trials.len() >= effort.inputs;
            if budget == 0 && attempt >= STYLES.len()
                || is_enough && taken.len() >= ways
                || trials.len() >= 2 * effort.inputs
            {
                break;
            }
            chooser.begin(attempt);
            let (mut input, mut feedback) = (Input::default(), Feedback::default());
            let outcome = self.run_with(&mut input, &mut chooser, &mut feedback);
            budget = budget.saturating_sub(feedback.steps);
            let is_only_input = input == Input::default();
            match outcome {
                Ok(outcome) if outcome.is_vacuous() => {
                    stop = Some(Stop::Unsupported(
                        "its result, which is poison or is not specified exactly".to_owned(),
                    ));
                }
                Ok(outcome) => {
                    let is_new = !feedback.edges.is_subset(&taken);
                    if is_new || !is_enough && trials.iter().all(|trial| trial.input != input) {
                        taken.extend(feedback.edges);
                        trials.push(Trial { input, outcome });
                    }
                }
                Err(_) if matches!(stop, Some(Stop::Unsupported(_))) => {}
                Err(reason) => stop = Some(reason),
            }
            if is_only_input {
                break;
            }
            // What was compared makes a good guess at a value that takes the other way.
            if taken.len() < ways
                && chooser.constants.len() < MOST_CONSTANTS
                && attempt >= STYLES.len()
            {
                chooser.constants.extend(feedback.hints);
            }
        }
        match stop {
            Some(stop) if trials.is_empty() => Err(stop),
            _ => Ok(trials),
        }
    }
}
