//! The state that one run starts from.

use super::Interface;
use super::interface::ones;

/// The runtime has room for so many registers, of 16 bytes each.
pub(super) const SLOTS: usize = 64;
/// Pointers lead to a few pages from here on, so that they often overlap.
const HEAP: u64 = 0x1000_0000;
/// Where the stack may be, and the bits of its place that vary, with pointers of 64 bits and of 32.
const STACK: (u64, u64) = (0x20_0000_0000, 0xf_ffff_fff0);
const LOW_STACK: (u64, u64) = (0x9000_0000, 0x1fff_fff0);
/// The CPU time of the reference side. The other has ten times as much.
const MICROSECONDS: u64 = 30_000;
/// Each word of memory is a hash of its address, ANDed and ORed with one such pair.
const MEMORIES: [(u64, u64); 5] = [
    (0x1ff0, HEAP),
    (u64::MAX, 0),
    (0x1ff8, HEAP),
    (0x0103_0107_3f03_0107, 0),
    (0x3fff_ffff, 0x1_0000),
];
const BOUNDS: [i64; 12] = [
    0,
    1,
    -1,
    2,
    7,
    8,
    255,
    0x7fff_ffff,
    0x8000_0000,
    -0x8000_0000,
    i64::MAX,
    i64::MIN,
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Trial<'a> {
    /// Of the function, among those that are compared.
    pub(super) index: usize,
    pub(super) function: &'a Interface,
    pub(super) input: u64,
    pub(super) garbage: u64,
    pub(super) is_patient: bool,
}

/// The finaliser of SplitMix64, over each word in turn.
fn hash(words: &[u64]) -> u64 {
    words.iter().fold(0, |state: u64, word| {
        let mixed = (state ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    })
}

fn wide(seed: u64) -> u128 {
    u128::from(hash(&[seed, 0])) << 64 | u128::from(hash(&[seed, 1]))
}

impl<'a> Trial<'a> {
    pub(super) fn new(index: usize, function: &'a Interface, input: u64) -> Trial<'a> {
        Trial {
            index,
            function,
            input,
            garbage: 0,
            is_patient: false,
        }
    }

    pub(super) fn patient(self) -> Trial<'a> {
        Trial {
            is_patient: true,
            ..self
        }
    }

    /// Which NaN an operation passes on is open, so floats get none at any width or alignment.
    fn allowed_bits(self) -> u128 {
        u128::from_le_bytes([if self.function.has_floats { 0xbf } else { 0xff }; 16])
    }

    /// Most inputs have pointers where the function seems to want them. Some have them everywhere, since
    /// any register may be used as one.
    fn value(self, slot: usize, purpose: u64) -> u128 {
        let seed = hash(&[self.input, slot as u64, purpose]);
        let pointer = HEAP
            + (seed >> 8
                & if self.input.is_multiple_of(4) {
                    0x30
                } else {
                    0x1ff0
                });
        self.allowed_bits()
            & match seed % 8 {
                _ if self.function.slots[slot].is_float && self.input.is_multiple_of(3) => {
                    wide(seed)
                }
                // Numbers of middling size, at any width.
                _ if self.function.slots[slot].is_float => {
                    wide(seed) & 0x83ff_83ff_83ff_83ff_83ff_83ff_83ff_83ff
                        | 0x3c00_3c00_3c00_3c00_3c00_3c00_3c00_3c00
                }
                _ if self.input.is_multiple_of(4) => pointer.into(),
                // A callee returns a pointer more often than not.
                _ if purpose != 0 && self.input.is_multiple_of(2) => pointer.into(),
                _ if self.function.pointers[slot] && self.input % 8 != 7 => pointer.into(),
                0 => pointer.into(),
                1..3 => (seed >> 59).into(),
                3..6 => (BOUNDS[(seed >> 8) as usize % BOUNDS.len()] as u64).into(),
                6 => (seed >> 32).into(),
                _ => hash(&[seed]).into(),
            }
    }

    pub(super) fn register(self, slot: usize) -> u128 {
        let (own, live) = (self.function.slots[slot], self.function.inputs[slot]);
        let rest = match own.is_float && self.function.abi.boxes_floats && live != 0 {
            true => u128::MAX,
            false => wide(hash(&[self.garbage, slot as u64])),
        };
        (self.value(slot, 0) & live | rest & !live) & ones(own.bits)
    }

    pub(super) fn stack_pointer(self) -> u64 {
        let (least, varying) = if self.function.abi.word == 64 {
            STACK
        } else {
            LOW_STACK
        };
        least + (hash(&[self.garbage]) & varying)
    }

    /// As `runtime.ll` reads it.
    pub(super) fn record(self, entry: u64) -> Vec<u8> {
        let Interface {
            slots,
            spoiled,
            abi,
            ..
        } = self.function;
        let (and, or) = MEMORIES[self.input as usize % MEMORIES.len()];
        let [and, or] = [and, or].map(|mask| match abi.word {
            64 => mask,
            _ => mask << 32 | mask & u64::from(u32::MAX),
        });
        let time = MICROSECONDS * if self.is_patient { 10 } else { 1 };
        let spoils = spoiled
            .iter()
            .rev()
            .fold(0, |set, &is_spoiled| set << 1 | u64::from(is_spoiled));
        let header = [
            entry,
            self.stack_pointer(),
            hash(&[self.input]),
            hash(&[self.garbage, 0]),
            time,
            and & self.allowed_bits() as u64,
            or,
            spoils,
        ];
        let returned = |slot: usize| {
            self.value(slot, 1)
                | if slots[slot].is_float && abi.boxes_floats {
                    !0xffff
                } else {
                    0
                }
        };
        let bank =
            |value: &dyn Fn(usize) -> u128| {
                Vec::from_iter((0..SLOTS).flat_map(|slot| {
                    if slot < slots.len() { value(slot) } else { 0 }.to_le_bytes()
                }))
            };
        [
            header.map(u64::to_le_bytes).concat(),
            bank(&|slot| self.register(slot)),
            bank(&returned),
        ]
        .concat()
    }

    pub(super) fn account(self) -> String {
        let Interface {
            name,
            slots,
            inputs,
            ..
        } = self.function;
        let live = (0..slots.len()).filter(|&slot| inputs[slot] != 0);
        let lines = String::from_iter(live.map(|slot| {
            format!(
                "  ${} = {:#x}\n",
                slots[slot].name,
                self.register(slot) & inputs[slot]
            )
        }));
        format!(
            "In the function @{name}:\nThe input, where memory holds a hash of its addresses:\n{lines}"
        )
    }
}
