//! Where control goes, as the instructions and the order of the blocks say.

use std::ops::Range;

use foldhash::HashSet;
use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{BlockAttribute, IrName, Operand};

use super::{Decoded, InputKind, Role, Side, When};
use crate::Changes;

/// Straight code within a block, and what follows it.
pub(crate) struct Leg<'a> {
    pub(crate) block: usize,
    /// Without the branch that ends it.
    pub(crate) code: Range<usize>,
    pub(crate) effects: usize,
    pub(crate) turn: Turn<'a>,
}

pub(crate) enum Turn<'a> {
    Go(Cursor),
    /// There is no branch where a call may unwind.
    Fork {
        branch: Option<usize>,
        ways: Vec<(Way<'a>, Cursor)>,
    },
    End,
}

/// The start of a leg.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cursor {
    pub(crate) leg: usize,
    /// The block that control has just left, if it has yet to enter the leg's.
    pub(crate) from: Option<usize>,
}

impl Cursor {
    pub(crate) const ENTRY: Cursor = Cursor {
        leg: 0,
        from: Some(usize::MAX),
    };
}

/// What a way out of a fork has in common with the same way after the passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Way<'a> {
    /// To the branch's first block, its second, and so on.
    Taken(usize),
    /// To the next instruction.
    Past,
    Table {
        table: usize,
        entry: usize,
    },
    Address(&'a IrName),
    Unwinding(usize),
    /// To the block with this name.
    Other(Option<u32>),
}

pub(super) fn legs<'a>(side: &Side<'a>) -> Result<Vec<Leg<'a>>, &'static str> {
    let blocks = &side.function.blocks;
    let (mut firsts, mut others, mut start) = (Vec::new(), Vec::new(), 0);
    for (block, source) in blocks.iter().enumerate() {
        let code = start..start + source.instructions.len();
        start = code.end;
        let legs = of_block(side, block, code.clone(), blocks.len() + others.len());
        if side.when == When::Before && has_stray_successor(side, block, &legs) {
            return Err("a block has a successor that no branch leads to");
        }
        if side.changes() == Changes::Layout && has_new_conditional_return(side, block, code) {
            return Err("a branch and a tail call have become one instruction");
        }
        let mut legs = legs.into_iter();
        firsts.extend(legs.next());
        others.extend(legs);
    }
    firsts.append(&mut others);
    Ok(firsts)
}

pub(super) fn is_pad(side: &Side<'_>, block: usize) -> bool {
    side.function.blocks[block]
        .attributes
        .contains(&BlockAttribute::LandingPad)
}

fn has_stray_successor(side: &Side<'_>, block: usize, legs: &[Leg<'_>]) -> bool {
    let reached = HashSet::from_iter(
        legs.iter()
            .flat_map(|leg| leg.turn.cursors())
            .map(|to| to.leg),
    );
    let mut successors = side.cfg.successors(block).iter();
    // A block may go on to a branch that cannot be reached, or end in a return.
    let is_cut_short = legs
        .last()
        .is_some_and(|last| !matches!(last.turn, Turn::End));
    !is_cut_short && successors.any(|&to| !reached.contains(&to) && !is_pad(side, to))
}

fn has_new_conditional_return(side: &Side<'_>, block: usize, code: Range<usize>) -> bool {
    let is_new_return = |one: &Decoded<'_>| {
        one.traits.contains(Traits::RETURN | Traits::CALL)
            && !one.is(Traits::BARRIER)
            && one.label.is_none()
    };
    !side.cfg.successors(block).is_empty() && side.code[code].iter().any(is_new_return)
}

impl Turn<'_> {
    pub(crate) fn cursors(&self) -> Vec<Cursor> {
        match self {
            Turn::Go(next) => vec![*next],
            Turn::Fork { ways, .. } => ways.iter().map(|&(_, to)| to).collect(),
            Turn::End => Vec::new(),
        }
    }
}

/// The second leg of the block will have the index `second`.
fn of_block<'a>(side: &Side<'a>, block: usize, code: Range<usize>, second: usize) -> Vec<Leg<'a>> {
    let successors = side.cfg.successors(block);
    let to = |leg| Cursor {
        leg,
        from: Some(block),
    };
    let leg = |code: Range<usize>, turn| {
        let effects = side.code[code.clone()]
            .iter()
            .filter(|one| one.role == Role::Effect)
            .count();
        Leg {
            block,
            code,
            effects,
            turn,
        }
    };
    let pads = Vec::from_iter(successors.iter().copied().filter(|&to| is_pad(side, to)));
    let invoke = code
        .clone()
        .rfind(|&position| side.code[position].is(Traits::CALL));
    let (mut legs, mut start) = (Vec::new(), code.start);
    for position in code.clone() {
        let instruction = &side.code[position];
        let past = Cursor {
            leg: second + legs.len(),
            from: None,
        };
        let targets = targets(side, instruction);
        if Some(position) == invoke && !pads.is_empty() && targets.is_empty() {
            let unwinding = pads
                .iter()
                .enumerate()
                .map(|(nth, &pad)| (Way::Unwinding(nth), to(pad)));
            let ways = unwinding.chain([(Way::Past, past)]).collect();
            legs.push(leg(start..position + 1, Turn::Fork { branch: None, ways }));
            start = position + 1;
            continue;
        }
        let is_last = instruction.is(Traits::BARRIER) && !is_predicated(side, instruction);
        let mut ways = match targets[..] {
            _ if instruction.role == Role::Inert => continue,
            [] if !instruction.is(Traits::BRANCH | Traits::INDIRECT_BRANCH) => continue,
            // PowerPC orders loads with a branch to the next instruction, which is no terminator.
            [] if instruction.is(Traits::RETURN) || !instruction.is(Traits::TERMINATOR) => continue,
            [] => indirect(side, block),
            [only] if is_last && is_jump(instruction) => {
                legs.push(leg(start..position, Turn::Go(to(only))));
                return legs;
            }
            // The loop in which a prologue probes the stack is run once.
            [only]
                if only == block
                    && side.changes() == Changes::Frame
                    && instruction.label.is_none() =>
            {
                legs.push(leg(start..position, Turn::Go(past)));
                start = position + 1;
                continue;
            }
            _ => Vec::from_iter(
                targets
                    .iter()
                    .enumerate()
                    .map(|(nth, &block)| (Way::Taken(nth), to(block))),
            ),
        };
        ways.extend((!is_last).then_some((Way::Past, past)));
        legs.push(leg(
            start..position,
            Turn::Fork {
                branch: Some(position),
                ways,
            },
        ));
        start = position + 1;
        if is_last {
            return legs;
        }
    }
    let falls = successors.contains(&(block + 1)) && !pads.contains(&(block + 1));
    legs.push(leg(
        start..code.end,
        if falls {
            Turn::Go(to(block + 1))
        } else {
            Turn::End
        },
    ));
    legs
}

/// The blocks that it names as places to go.
fn targets(side: &Side<'_>, instruction: &Decoded<'_>) -> Vec<usize> {
    let may_go = instruction.is(Traits::TERMINATOR) || instruction.source.opcode == "INLINEASM_BR";
    if !may_go || instruction.role == Role::Inert {
        return Vec::new();
    }
    let named = instruction
        .source
        .operands
        .iter()
        .filter_map(Operand::as_block);
    let blocks = named.filter_map(|number| side.cfg.index_of(number));
    let successors = side.cfg.successors(instruction.block);
    blocks
        .filter(|to| instruction.is(Traits::BRANCH) || successors.contains(to))
        .collect()
}

fn is_jump(instruction: &Decoded<'_>) -> bool {
    let mut inputs = instruction.inputs_of(InputKind::Explicit);
    instruction.is(Traits::BRANCH) && inputs.next().is_none()
}

fn is_predicated(side: &Side<'_>, instruction: &Decoded<'_>) -> bool {
    let Some(opcode) = side.target().opcodes.get(&instruction.source.opcode) else {
        return false;
    };
    let mut inputs = instruction.inputs.iter();
    inputs.any(|input| {
        opcode
            .operands
            .get(input.operand)
            .is_some_and(|info| info.predicate)
    })
}

/// The ways of a branch that names no block.
fn indirect<'a>(side: &Side<'a>, block: usize) -> Vec<(Way<'a>, Cursor)> {
    let function = side.function;
    let successors = HashSet::from_iter(side.cfg.successors(block).iter().copied());
    let mut ways = Vec::new();
    let tables = function.jump_tables.iter().flat_map(|all| &all.tables);
    for (table, source) in tables.enumerate() {
        let entries = source
            .blocks
            .iter()
            .map(|&number| side.cfg.index_of(number));
        let entries = entries.map(|to| to.filter(|to| successors.contains(to)));
        let entries = entries.collect::<Option<Vec<usize>>>().unwrap_or_default();
        ways.extend(
            entries
                .into_iter()
                .enumerate()
                .map(|(entry, to)| (Way::Table { table, entry }, to)),
        );
    }
    let in_tables = HashSet::from_iter(ways.iter().map(|&(_, to)| to));
    for &to in side
        .cfg
        .successors(block)
        .iter()
        .filter(|&&to| !is_pad(side, to))
    {
        let address = function.blocks[to]
            .attributes
            .iter()
            .find_map(|attribute| match attribute {
                BlockAttribute::IrBlockAddressTaken(name) => Some(Way::Address(name)),
                _ => None,
            });
        let is_known = side.block_names[to].is_some() || side.when == When::Before;
        let other =
            (is_known && !in_tables.contains(&to)).then_some(Way::Other(side.block_names[to]));
        ways.extend(address.or(other).map(|way| (way, to)));
    }
    ways.into_iter()
        .map(|(way, leg)| {
            (
                way,
                Cursor {
                    leg,
                    from: Some(block),
                },
            )
        })
        .collect()
}
