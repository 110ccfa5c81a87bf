//! The properties that LLVM computes. A function may deny one that holds, but not claim one that
//! does not.

use mirfuzz_mir::Property;

use super::{Loader, Result, refuse};
use crate::code::Block;

impl Loader<'_> {
    /// Whether the function counts as being in SSA form.
    pub(super) fn properties(&self, blocks: &[Block]) -> Result<bool> {
        let instructions = || blocks.iter().flat_map(|block| &block.instructions);
        let mut operands = instructions().flat_map(|instruction| &instruction.operands);
        let is_ssa = self.virtuals.iter().all(|register| register.defs <= 1)
            && !operands.any(|operand| operand.is_def() && operand.subregister.is_some());
        let has_phis = instructions().any(|instruction| instruction.source.is_phi());
        let has_fake_uses = instructions().any(|instruction| instruction.name() == "FAKE_USE");
        let claims = [
            (
                Property::NoPhis.keyword(),
                true,
                !has_phis,
                "NoPhi, but contains at least one PHI",
            ),
            (
                Property::IsSsa.keyword(),
                true,
                is_ssa,
                "IsSSA, but is not valid SSA",
            ),
            (
                Property::NoVRegs.keyword(),
                true,
                self.virtuals.is_empty(),
                "NoVRegs, but contains virtual registers",
            ),
            (
                "hasFakeUses",
                false,
                !has_fake_uses,
                "hasFakeUses=false, but contains fake uses",
            ),
        ];
        for (key, claim, holds, complaint) in claims {
            if let Some(entry) = self.function.properties.entry(key)
                && entry.value.as_bool() == Some(claim)
                && !holds
            {
                return refuse(
                    entry.position,
                    format!("{} has explicit property {complaint}", self.function.name),
                );
            }
        }
        Ok(self.function.property(Property::IsSsa).unwrap_or(is_ssa))
    }
}
