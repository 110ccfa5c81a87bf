//! Some instruction uses each jump table that has entries.
//!
//! AArch64 learns the size of a table's entries from that instruction, and its printer reads past
//! the end of a list without one.

use mirfuzz_mir::Operand;

use crate::code::Code;
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    let tables = code.function.jump_tables.iter().flat_map(|all| &all.tables);
    for table in tables.filter(|table| !table.blocks.is_empty()) {
        let mut operands = code.instructions().flat_map(|one| &one.operands);
        if !operands.any(|operand| *operand.source == Operand::JumpTable(table.id)) {
            report
                .add(code, "No instruction uses a jump table")
                .note(format!("%jump-table.{}", table.id));
        }
    }
}
