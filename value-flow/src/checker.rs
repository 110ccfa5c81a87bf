//! What a comparison knows besides its two functions.

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Outline, Value};

use crate::Changes;

#[derive(Clone, Copy, Debug)]
pub struct Checker<'a> {
    pub(crate) target: &'a Description,
    pub(crate) changes: Changes,
    pub(crate) ir: Option<&'a Outline>,
}

impl<'a> Checker<'a> {
    pub fn new(target: &'a Description, changes: Changes) -> Self {
        let ir = None;
        Checker {
            target,
            changes,
            ir,
        }
    }

    /// Without the IR, each function is taken to have C's calling convention.
    #[must_use]
    pub fn with_ir(self, ir: &'a Outline) -> Self {
        let ir = Some(ir);
        Checker { ir, ..self }
    }

    /// Whether the target's list of callee-saved registers holds for `function`, and its callers
    /// expect their stack pointer back.
    pub(crate) fn is_called_as_in_c(self, function: &Function) -> bool {
        let is = |key| {
            function
                .properties
                .get_in("machineFunctionInfo", key)
                .and_then(Value::as_bool)
        };
        let ir = self.ir.and_then(|ir| ir.function_named(&function.name));
        let quirks = self.target.quirks;
        let listed = function.properties.get("calleeSavedRegisters");
        ir.is_none_or(|ir| !ir.has_own_convention() && ir.attribute("interrupt").is_none())
            && !quirks
                .entry_point_keys
                .iter()
                .any(|key| is(key) == Some(true))
            && listed.is_none()
            && !quirks.has_registers_per_function
    }
}
