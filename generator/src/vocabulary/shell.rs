//! How a function starts and returns.

use mirfuzz_mir::{Instruction, Mapping, Name, Register};

use super::Sort;
use super::selected_probe::{SelectedProbe, copy, number};

/// The keys of a probe that hold for any function with its calling convention.
const KEPT_KEYS: &[&str] = &[
    "alignment",
    "tracksRegLiveness",
    "frameInfo",
    "machineFunctionInfo",
];

#[derive(Debug)]
pub(crate) struct Shell {
    /// The calling convention, if it is a kernel's. A kernel here has no stack.
    pub(crate) kernel: Option<&'static str>,
    /// The name of the probe that it comes from.
    pub(crate) origin: Name,
    pub(crate) properties: Mapping,
    pub(crate) arguments: Vec<(Register, Sort)>,
    pub(crate) results: Vec<(Register, Sort)>,
    pub(crate) exit: Instruction,
}

impl Shell {
    pub(super) fn learn(
        mut probe: SelectedProbe<'_>,
        kernel: Option<&'static str>,
    ) -> Option<Shell> {
        let mut arguments = probe.take_arguments();
        arguments.sort_by_key(|&(_, copy)| copy);
        let arguments = arguments
            .into_iter()
            .filter_map(|(register, copy)| Some((register, probe.sort(copy)?)))
            .collect();
        let exit = probe.take_exit()?;
        let results = exit.copies.iter().map(|instruction| {
            let (to, from) = copy(instruction)?;
            Some((to.register.clone(), probe.sort(number(from)?)?))
        });
        let results = results.collect::<Option<_>>()?;
        let mut properties = probe.function.properties;
        properties
            .entries
            .retain(|entry| KEPT_KEYS.contains(&&*entry.key));
        Some(Shell {
            kernel,
            origin: probe.function.name,
            properties,
            arguments,
            results,
            exit: exit.instruction,
        })
    }
}
