//! Some blocks that each run reports anew, so that it shows which inputs reach them.
//!
//! Their breakpoints stay in the copy, and a run that traps gets the byte back in its own memory.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::spending::Task;
use crate::{Error, Llvm};

thread_local! { static SEEN: RefCell<BTreeSet<u32>> = const { RefCell::new(BTreeSet::new()) }; }

#[derive(Debug)]
pub struct Watch {
    llvm: Llvm,
    blocks: BTreeSet<u32>,
}

/// A run of this thread has reached `block`. One that only asks LLVM what it has tests nothing.
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    expect(dead_code)
)]
pub(super) fn report(block: u32) {
    if Task::current() != Task::Learning {
        SEEN.with_borrow_mut(|seen| seen.insert(block));
    }
}

impl Llvm {
    pub fn watching(&self, blocks: &[u32]) -> Result<Watch, Error> {
        let llvm = self.with_breakpoints(Some(blocks))?;
        let mut blocks = BTreeSet::from_iter(blocks.iter().copied());
        for coverage in llvm.coverage().iter() {
            for block in coverage.reached_since(0) {
                blocks.remove(&block);
            }
            coverage.keep_breakpoints();
        }
        Ok(Watch { llvm, blocks })
    }
}

impl Watch {
    /// Without those that run whenever `llc` starts, such as the definition of an option.
    pub fn blocks(&self) -> &BTreeSet<u32> {
        &self.blocks
    }

    /// Also returns the blocks that `work` has reached with the LLVM that it gets, on this thread.
    pub fn during<T>(&self, work: impl FnOnce(&Llvm) -> T) -> (T, BTreeSet<u32>) {
        let outer = SEEN.take();
        (work(&self.llvm), SEEN.replace(outer))
    }

    /// No later run reports `block`, or pays for its trap.
    pub fn retire(&self, block: u32) {
        // If that fails, it is only reported again.
        let _ = self.llvm.coverage().map(|coverage| coverage.lift(block));
    }
}
