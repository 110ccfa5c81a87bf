//! XCore.

use super::FrameAction::*;
use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["xcore"],
    frame_opcodes: &[
        ("SETSP_1r", Copy),
        ("ENTSP_u6 ENTSP_lu6 EXTSP_u6 EXTSP_lu6", FromStack(-4)),
        ("RETSP_u6 RETSP_lu6 LDAWSP_ru6 LDAWSP_lru6", FromStack(4)),
    ],
    ..Quirks::NONE
};
