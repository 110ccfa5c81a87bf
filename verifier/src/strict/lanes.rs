//! Every lane that an instruction reads is defined on every path to it.
//!
//! A definition of the whole register, or an `undef` one of a part, starts afresh: afterwards only
//! its own lanes are defined. Any other adds its lanes. The lanes that a read still lacks at the
//! start of its block are sought in all predecessors.

use std::collections::HashMap;

use mirfuzz_mir::RegisterFlags;

use super::{Access, Accesses, accesses};
use crate::code::Code;
use crate::error::Report;
use crate::rules::copies::subregister_index;

/// What some accesses in a row do to the lanes of their register.
#[derive(Clone, Copy, Default)]
struct Effect {
    defined: u64,
    starts_afresh: bool,
    /// Whether the last definition is of the whole register, and marked `dead`.
    is_dead: bool,
    step: Option<usize>,
}

pub(super) fn check(code: &Code, report: &mut Report) {
    for accesses in accesses(code) {
        let mut search = Search {
            code,
            accesses: &accesses,
            sought: HashMap::new(),
        };
        for (&block, list) in &accesses {
            let mut effect = Effect::default();
            for access in list {
                let operand = access.operand;
                if operand.is_use()
                    && operand.reads()
                    && let Some((lanes, message)) =
                        search.undefined(block, effect, lanes(code, access))
                {
                    report
                        .add(operand, message)
                        .note(format!("the lane mask is {lanes:#x}"));
                }
                effect = effect.then(code, access);
            }
        }
    }
}

fn lanes(code: &Code, access: &Access) -> u64 {
    let whole = code
        .class_of(access.operand)
        .map_or(1, |class| code.target.classes[class].lanes);
    access.operand.subregister.map_or(whole, |index| {
        whole & code.target.subreg_indices[index].lanes
    })
}

impl Effect {
    fn then(self, code: &Code, access: &Access) -> Effect {
        let Access {
            instruction,
            operand,
            step,
        } = *access;
        if !operand.is_def() {
            return self;
        }
        let mut defined = lanes(code, access);
        if instruction.name() == "REG_SEQUENCE" {
            let indices = instruction
                .operands
                .iter()
                .filter_map(|index| subregister_index(code, index));
            defined &= indices.fold(0, |lanes, index| lanes | index.lanes);
        }
        let starts_afresh = operand.subregister.is_none() || operand.has(RegisterFlags::UNDEF);
        // The definitions of one instruction happen at once.
        if !starts_afresh || self.step == Some(step) {
            defined |= self.defined;
        }
        Effect {
            defined,
            starts_afresh: starts_afresh || self.starts_afresh,
            is_dead: operand.has(RegisterFlags::DEAD) && operand.subregister.is_none(),
            step: Some(step),
        }
    }
}

struct Search<'a> {
    code: &'a Code<'a>,
    accesses: &'a Accesses<'a>,
    /// The lanes that have been sought at the end of each block, and need not be again.
    sought: HashMap<usize, u64>,
}

impl Search<'_> {
    /// Those of `lanes` that some path leaves undefined after `effect` in `block`, with the message.
    fn undefined(
        &mut self,
        block: usize,
        effect: Effect,
        lanes: u64,
    ) -> Option<(u64, &'static str)> {
        let mut pending = vec![(block, effect, lanes)];
        while let Some((block, effect, lanes)) = pending.pop() {
            let lacking = lanes & !effect.defined;
            if effect.is_dead {
                return Some((
                    lanes,
                    "Reading a virtual register after its dead definition",
                ));
            } else if lacking == 0 {
                continue;
            } else if effect.starts_afresh {
                return Some((lacking, "Reading a lane that is undefined on some path"));
            } else if block == 0 {
                return Some((lacking, "Reading a virtual register before its definition"));
            }
            for &predecessor in self.code.cfg.predecessors(block) {
                let sought = self.sought.entry(predecessor).or_default();
                let new = lacking & !*sought;
                *sought |= new;
                if new != 0 {
                    let list = self.accesses.get(&predecessor).into_iter().flatten();
                    let effect = list.fold(Effect::default(), |effect, access| {
                        effect.then(self.code, access)
                    });
                    pending.push((predecessor, effect, new));
                }
            }
        }
        None
    }
}
