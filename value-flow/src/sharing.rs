//! Stack colouring gives one slot to several objects. On no path may two of them hold a value at once.
//!
//! An object holds a value from the first use of its address in a lifetime to the end of that lifetime,
//! since any call or access may then go through the address. A call may also come back at an earlier
//! call that returns twice, as `longjmp` does. Lifetimes that began in between end there.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Cfg, Function, Instruction, Operand, StackObject, StackSlot};

use crate::fault::Fault;
use crate::{Changes, Checker, Comparison, label_of};

const START: &str = "LIFETIME_START";
const END: &str = "LIFETIME_END";
/// Each pair of objects in one slot takes a walk of the function.
const MOST_PAIRS: usize = 2000;

/// A block, and the index of an instruction in it.
type Place = (usize, usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Life {
    Dead,
    Begun,
    Holding,
}

/// How far one path has come with two objects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Walk {
    place: Place,
    lives: [Life; 2],
    /// Where a call may return again, and which lifetimes have gone on since.
    landing: Option<(Place, [bool; 2])>,
}

fn objects(instruction: &Instruction) -> impl Iterator<Item = u32> {
    let operands = instruction.operands.iter();
    operands.filter_map(|operand| match operand {
        Operand::Stack(StackSlot::Ordinary(id)) if !instruction.is_debug() => Some(*id),
        _ => None,
    })
}

/// `before` with the slots that its objects have in `after`, and for each slot the objects in it.
fn rehoused(before: &Function, after: &Function) -> (Function, BTreeMap<u32, Vec<u32>>) {
    let labelled = after.instructions();
    let twins = HashMap::from_iter(labelled.filter_map(|one| Some((label_of(one)?, one))));
    let twin = |old: &Instruction| twins.get(&label_of(old)?).copied();
    let (mut slots, mut tenants) = (HashMap::default(), BTreeMap::<u32, Vec<u32>>::new());
    for old in before.instructions() {
        for (object, slot) in objects(old).zip(twin(old).into_iter().flat_map(objects)) {
            slots.entry(object).or_insert_with(|| {
                tenants.entry(slot).or_default().push(object);
                slot
            });
        }
    }
    let mut rehoused = before.clone();
    // LLVM numbers objects by their place in the list that it read, and leaves gaps for those that are gone.
    for (id, object) in (0..).zip(&mut rehoused.stack) {
        let slot = after.stack.iter().find(|slot| slot.id == id);
        *object = slot.cloned().unwrap_or_else(|| StackObject::new(id, 0, 1));
    }
    for block in &mut rehoused.blocks {
        (block.instructions).retain(|one| ![START, END].contains(&&*one.opcode));
    }
    for instruction in rehoused.instructions_mut() {
        for operand in &mut instruction.operands {
            if let Operand::Stack(StackSlot::Ordinary(id)) = operand {
                *id = slots.get(id).copied().unwrap_or(*id);
            }
        }
        let accesses = twin(instruction).into_iter().flat_map(|new| &new.memory);
        for (old, new) in instruction.memory.iter_mut().zip(accesses) {
            (old.pointer, old.attributes) = (new.pointer.clone(), new.attributes.clone());
        }
    }
    (rehoused, tenants)
}

impl Checker<'_> {
    pub(crate) fn compare_slots(self, before: &Function, after: &Function) -> Comparison {
        let (rehoused, tenants) = rehoused(before, after);
        let pairs = tenants.values().flat_map(|own| {
            (0..own.len()).flat_map(move |last| (0..last).map(move |one| [own[one], own[last]]))
        });
        if pairs.clone().count() > MOST_PAIRS {
            return Comparison::Unknown("too many objects share a slot");
        }
        let cfg = Cfg::new(before, |instruction| self.target.is_barrier(instruction));
        let fault = (tenants.iter())
            .find_map(|(&slot, own)| too_small(before, after, slot, own))
            .or_else(|| {
                pairs
                    .clone()
                    .find_map(|pair| self.clash(before, &cfg, pair))
            });
        let changes = Changes::Order;
        fault.map_or_else(
            || Checker { changes, ..self }.compare(&rehoused, after),
            Comparison::Wrong,
        )
    }

    fn returns_twice(self, call: &Instruction) -> bool {
        call.operands.iter().any(|operand| match operand {
            Operand::Global { name, .. } => {
                (self.ir.and_then(|ir| ir.function(name))).is_some_and(|own| own.returns_twice())
            }
            _ => false,
        })
    }

    /// The first instruction that may reach memory while both objects hold a value.
    fn clash(self, function: &Function, cfg: &Cfg, pair: [u32; 2]) -> Option<Box<Fault>> {
        let is_marked = |object: u32| {
            let mut code = function.instructions();
            code.any(|one| one.opcode == START && objects(one).any(|id| id == object))
        };
        let mut open = vec![Walk {
            place: (0, 0),
            lives: pair.map(|object| match is_marked(object) {
                true => Life::Dead,
                false => Life::Begun,
            }),
            landing: None,
        }];
        let mut seen = HashSet::default();
        while let Some(mut walk) = open.pop() {
            if !seen.insert(walk) {
                continue;
            }
            let (index, start) = walk.place;
            let block = &function.blocks[index];
            for (position, instruction) in block.instructions.iter().enumerate().skip(start) {
                walk.pass(instruction, pair);
                let may_reach = Traits::CALL | Traits::MAY_LOAD | Traits::MAY_STORE;
                if walk.lives == [Life::Holding; 2] && self.target.is(instruction, may_reach) {
                    let [one, other] = pair;
                    return Some(Fault::at(
                        "two live stack objects share a slot",
                        block,
                        instruction,
                        format!("find %stack.{one} and %stack.{other} apart"),
                        "they have one slot, and on some path both hold a value here",
                    ));
                }
                if self.target.is(instruction, Traits::CALL) {
                    open.extend(walk.jumped());
                    if self.returns_twice(instruction) {
                        let place = (index, position + 1);
                        let landing = Some((place, [true; 2]));
                        open.push(Walk {
                            place,
                            landing,
                            ..walk
                        });
                    }
                }
            }
            let successors = cfg.successors(index).iter();
            open.extend(successors.map(|&next| Walk {
                place: (next, 0),
                ..walk
            }));
        }
        None
    }
}

impl Walk {
    fn pass(&mut self, instruction: &Instruction, pair: [u32; 2]) {
        for which in objects(instruction).filter_map(|id| pair.iter().position(|&own| own == id)) {
            let life = &mut self.lives[which];
            *life = match &*instruction.opcode {
                START => Life::Begun,
                END => Life::Dead,
                _ if *life == Life::Dead => Life::Dead,
                _ => Life::Holding,
            };
            if let Some((_, lasting)) = self.landing.as_mut().filter(|_| *life != Life::Holding) {
                lasting[which] = false;
            }
        }
    }

    /// Where it goes on if the call that it is at jumps back.
    fn jumped(self) -> Option<Walk> {
        let (place, lasting) = self.landing?;
        let lives = [0, 1].map(|which| match lasting[which] {
            true => self.lives[which],
            false => Life::Dead,
        });
        Some(Walk {
            place,
            lives,
            ..self
        })
    }
}

fn too_small(before: &Function, after: &Function, slot: u32, own: &[u32]) -> Option<Box<Fault>> {
    let room = |function: &Function, id| {
        let object = function.stack.iter().find(|object| object.id == id)?;
        Some((object.size?, object.alignment?))
    };
    let (size, alignment) = room(after, slot)?;
    let object = own.iter().find(|&&object| {
        room(before, object).is_some_and(|needs| needs.0 > size || needs.1 > alignment)
    })?;
    after.blocks.iter().find_map(|block| {
        let mut code = block.instructions.iter();
        Some(Fault::at(
            "a stack object has too little room",
            block,
            code.find(|one| objects(one).any(|id| id == slot))?,
            format!("have the size and the alignment that %stack.{object} had"),
            format!("it has {size} bytes, aligned to {alignment}"),
        ))
    })
}
