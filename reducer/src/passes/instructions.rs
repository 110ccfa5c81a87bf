//! Removes instructions. A bundle or a call sequence goes as a whole.

use mirfuzz_mir::{Function, Instruction};

use crate::AllowedChanges;
use crate::edit::{Dataflow, Mend, Orphans, edit_body, remove};
use crate::facts::Facts;
use crate::picker::Picker;

/// Removes instructions whose results nothing reads, with all that only they needed. What stays
/// computes what it did before, so this is the cut that most often keeps a failure.
pub(super) fn slices(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let is_site = |_: &Instruction, read: bool| !read;
    cut_forwarding(function, facts, picker, is_site)
}

/// Removes instructions whose results are read, and passes their inputs to the readers.
pub(super) fn forward(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let is_site = |_: &Instruction, read: bool| read;
    cut_forwarding(function, facts, picker, is_site)
}

/// Forwards copies and PHIs alone.
pub(super) fn copies(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let is_site = |one: &Instruction, read: bool| read && (one.is_phi() || one.opcode == "COPY");
    cut_forwarding(function, facts, picker, is_site)
}

/// Removes instructions and nothing else, for failures that need dead code.
pub(super) fn alone(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    cut(
        function,
        facts,
        picker,
        |_, _| true,
        Mend::Nearest,
        Orphans::Keep,
    )
}

/// Removes definitions, and marks their readers `undef`.
pub(super) fn undefine(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let is_site = |_: &Instruction, read: bool| read && facts.allowed == AllowedChanges::Free;
    cut(
        function,
        facts,
        picker,
        is_site,
        Mend::Undefine,
        Orphans::Remove,
    )
}

fn cut_forwarding(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
    is_site: impl Fn(&Instruction, bool) -> bool,
) -> Option<()> {
    cut(
        function,
        facts,
        picker,
        is_site,
        Mend::Forward,
        Orphans::Remove,
    )
}

fn cut(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
    is_site: impl Fn(&Instruction, bool) -> bool,
    mend: Mend,
    orphans: Orphans,
) -> Option<()> {
    let flow = Dataflow::new(function, facts);
    let sites = flow.removable().filter(|&index| {
        let instruction = flow.instruction(function, index);
        // What has an effect is the end of a slice even if its result is read.
        let alone = flow.members[index].len() == 1;
        is_site(
            instruction,
            flow.read[index] && alone && facts.is_pure(instruction),
        )
    });
    let chosen = picker.among(sites);
    if chosen.is_empty() {
        return Some(());
    }
    edit_body(function, facts, orphans, |function| {
        remove(function, facts, &flow, &chosen, mend);
        Some(())
    })
}
