//! What a return leaves to its caller besides its operands: the callee-saved registers and the
//! stack pointer.

use foldhash::HashSet;
use mirfuzz_mir::target::quirks::starts_with_any;
use mirfuzz_mir::target::{Id, PhysReg, Traits};
use mirfuzz_mir::{Operand, Register, StackObject, Value as Yaml};

use super::Solver;
use crate::fault::Checked;
use crate::side::{Side, Source, Value};
use crate::{Changes, parts};

impl Side<'_> {
    /// The registers that its prologue saves, each with whether the epilogue restores it.
    fn saved_registers(&self) -> impl Iterator<Item = (Id<PhysReg>, bool)> {
        let saved = |object: &StackObject| {
            let name = object
                .other
                .get("callee-saved-register")?
                .as_str()?
                .strip_prefix('$')?;
            let is_restored = object
                .other
                .get("callee-saved-restored")
                .and_then(Yaml::as_bool);
            Some((
                self.target().registers.id(name)?,
                is_restored != Some(false),
            ))
        };
        self.function
            .fixed_stack
            .iter()
            .chain(&self.function.stack)
            .filter_map(saved)
    }

    /// Whether it still has virtual registers, or stack objects with no address.
    fn is_unfinished(&self) -> bool {
        let mut operands = self.function.instructions().flat_map(|one| &one.operands);
        operands.any(|one| {
            matches!(one, Operand::Stack(_))
                || one
                    .as_register()
                    .is_some_and(|one| one.register.is_virtual())
        })
    }

    /// The parts of registers that some instruction writes.
    fn written_leaves(&self) -> HashSet<Id<PhysReg>> {
        let writes = self.code.iter().flat_map(|instruction| &instruction.writes);
        let real = writes.filter(|(_, source)| !matches!(source, Source::Revived));
        real.filter_map(|&(cell, _)| self.cells.leaf(cell))
            .collect()
    }
}

/// The parts of registers that a caller may rely on, and that the code after the passes may change.
pub(crate) fn kept_registers(before: &Side<'_>, after: &Side<'_>) -> Vec<Id<PhysReg>> {
    let (target, changes) = (before.target(), before.changes());
    let saved = Vec::from_iter(after.saved_registers());
    let is_valid = before
        .function
        .properties
        .get_in("frameInfo", "isCalleeSavedInfoValid");
    let is_valid =
        is_valid.and_then(Yaml::as_bool) == Some(true) || before.saved_registers().next().is_some();
    let mut whole = Vec::from_iter(saved.iter().map(|&(register, _)| register));
    whole.retain(|&register| target.registers[register].allocatable);
    if before.checker.is_called_as_in_c(before.function) {
        // A prologue may also save what it has made itself, as ARM does a signature.
        let units = HashSet::from_iter(
            target
                .callee_saved
                .iter()
                .flat_map(|&one| &target.registers[one].units[..]),
        );
        whole.retain(|&one| {
            target.registers[one]
                .units
                .iter()
                .any(|unit| units.contains(unit))
        });
        // AMDGPU saves some registers before the others are allocated.
        let has_frame = changes == Changes::Frame || is_valid && !before.is_unfinished();
        whole.extend(
            target
                .callee_saved
                .iter()
                .filter(|&&one| has_frame && !target.registers[one].reserved),
        );
    }
    whole.retain(|&register| {
        !saved.contains(&(register, false)) && Some(register) != target.stack_pointer
    });
    whole.extend(target.stack_pointer.filter(|_| changes.follows_reserved()));
    let written = [before, after].map(Side::written_leaves);
    let masks = Vec::from_iter(
        after
            .code
            .iter()
            .filter_map(|instruction| instruction.mask.as_ref()),
    );
    let mut leaves = Vec::from_iter(
        whole
            .into_iter()
            .flat_map(|register| parts::of(register, target))
            .map(|part| part.leaf),
    );
    leaves.sort_unstable();
    leaves.dedup();
    leaves.retain(|leaf| {
        written.iter().any(|written| written.contains(leaf))
            || changes == Changes::Frame && masks.iter().any(|mask| !mask.preserves(*leaf))
    });
    leaves
}

impl Solver<'_> {
    /// A function cannot return a value in a register that its epilogue restores.
    pub(super) fn unless_restored(
        &self,
        old: usize,
        leaf: Option<Id<PhysReg>>,
        value: Value,
    ) -> Value {
        let is_saved = |leaf| {
            let mut saved = self.after.side.saved_registers();
            saved.any(|(whole, _)| {
                parts::of(whole, self.after.side.target())
                    .iter()
                    .any(|part| part.leaf == leaf)
            })
        };
        let returns = self.frame.is_some() && self.before.instruction(old).is(Traits::RETURN);
        if returns && !self.before.instruction(old).is(Traits::CALL) && leaf.is_some_and(is_saved) {
            Value::Untracked
        } else {
            value
        }
    }

    pub(super) fn check_return(&mut self, old: usize, new: usize) -> Checked {
        let (before, target) = (self.before.side, self.before.side.target());
        let popped = target.quirks.pops_link_register.filter(|&(_, counter)| {
            let mut defs = self.after.instruction(new).source.defs();
            defs.any(|def| def.register == Register::physical(counter))
        });
        let saves_first = before.saved_registers().next().is_none()
            && self.after.side.saved_registers().next().is_some();
        for (nth, &leaf) in self.kept.iter().enumerate() {
            let (register, kept) = (&target.registers[leaf], self.before.kept_by(old, nth));
            let is_reserved = before.cells.is_reserved(leaf);
            // A returned value may be in one.
            if self.before.read_in(old, leaf).next().is_some() && !is_reserved
                || popped.is_some_and(|(link, _)| register.name == link)
            {
                continue;
            }
            let is_unwritten = before
                .cells
                .of_leaf(leaf)
                .is_none_or(|cell| !self.before.writes(cell));
            let is_saved_earlier = self.frame.is_some()
                && starts_with_any(&register.name, target.quirks.saved_before_frame_lowering);
            let is_saved_now = match self.changes() {
                Changes::Frame => !is_saved_earlier,
                _ => saves_first,
            };
            let is_given_back =
                is_saved_now || is_unwritten && !is_reserved && self.frame.is_none();
            let expected = if is_given_back {
                Value::Argument(leaf)
            } else {
                kept
            };
            let found = self.after.kept_by(new, nth);
            // Before its prologue saves the register, the earlier code may still overwrite it.
            if !is_reserved && self.after.simplify(found) == Value::Argument(leaf) {
                continue;
            }
            self.equal(expected, found).map_err(|difference| {
                let mut wholes = target.callee_saved.iter().chain(&target.stack_pointer);
                let holds = |&&whole: &&_| {
                    parts::of(whole, target)
                        .iter()
                        .any(|part| part.leaf == leaf)
                };
                let name = wholes
                    .find(holds)
                    .map_or(&register.name, |&whole| &target.registers[whole].name);
                self.fault_in(
                    format!("${name}"),
                    "a register is not given back to the caller",
                    new,
                    difference,
                )
            })?;
            if is_saved_earlier && self.equal(Value::Argument(leaf), found).is_err() {
                self.doubt =
                    Some("a register that an earlier pass should save is not seen to come back");
            }
        }
        Ok(())
    }
}
