//! AVR.

use super::FrameAction::*;
use super::{FlagsPort, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["avr"],
    // A store names its address first.
    stores_with_value_last: &[""],
    // Frame lowering keeps the flags in a register while it moves the frame pointer.
    flags_port: Some(FlagsPort {
        register: "sreg",
        number: 63,
        read: "INRdA",
        write: "OUTARr",
    }),
    // Frame lowering takes an addition into the address of a stack object that it follows.
    folded_additions: &[("FRMIDX", "ADIWRdK", 1), ("FRMIDX", "SUBIWRdK", -1)],
    frame_opcodes: &[
        ("MOVWRdRr SPREAD SPWRITE", Copy),
        ("ADIWRdK", Add(1)),
        ("SBIWRdK SUBIWRdK", Add(-1)),
        ("STDPtrQRr STDWPtrQRr", Stay),
        ("PUSHRr", Push(1)),
        ("POPRd", Pop(1)),
    ],
    ..Quirks::NONE
};
