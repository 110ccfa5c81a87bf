//! MSP430.

use super::FrameAction::*;
use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["msp430"],
    // A store names its address first.
    stores_with_value_last: &[""],
    // It encodes an absolute address as one relative to its flags.
    absolute_address_base: Some("sr"),
    // It clears the carry by masking its flags, wherever those come from.
    carry_clearing: Some(("BIC16rc", "sr")),
    // A call pushes the return address.
    frame_origin: 2,
    // It takes small constants from registers.
    assembler_rewrites: true,
    frame_opcodes: &[
        ("MOV16rr", Copy),
        ("ADD16ri", Add(1)),
        ("SUB16ri", Add(-1)),
        ("PUSH16r", Push(2)),
        ("POP16r", Pop(2)),
        ("MOV16rm MOV16mr MOV8rm MOV8mr", Access(1)),
    ],
    ..Quirks::NONE
};
