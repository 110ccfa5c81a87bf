//! A value that `REG_SEQUENCE` puts into a part is no larger than that part.
//!
//! LLVM checks this only for `INSERT_SUBREG`. The copy that it makes of a larger value overwrites
//! the next part, or cannot be expanded.

use crate::code::Code;
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    let bits = |index| code.target.subreg_indices[index].bits.map(u64::from);
    for sequence in code
        .instructions()
        .filter(|one| one.name() == "REG_SEQUENCE")
    {
        for [value, index] in sequence.operands.get(1..).unwrap_or_default().as_chunks().0 {
            let size = match value.subregister {
                Some(part) => bits(part),
                None => code.size_of(value).map(|size| size.least),
            };
            let sizes = size.zip(index.subregister.and_then(bits));
            report.require(
                sizes.is_none_or(|(size, room)| size <= room),
                value,
                "REG_SEQUENCE value is larger than its part",
            );
        }
    }
}
