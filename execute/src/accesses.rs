//! Volatile and atomic accesses keep their number, width and order.
//!
//! No run can see that, but machine code says it: each such access has a memory operand. So the
//! paths through a function spell words of accesses, in IR and in MIR alike. Each word of the MIR
//! must be one of the IR, and each word that the reference has run must be one of the MIR.
//!
//! Only what LLVM must do in one access is judged, and only code in which every access is described.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::fmt;

use mirfuzz_ir::eval::{Event, Outcome};
use mirfuzz_ir::{self as ir, Layout, Op};
use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{self as mir, AtomicOrdering, Cfg, InstructionFlags, MemoryFlags, MemorySize};

/// The search for a word that the IR lacks ends after so many states.
const MOST_STATES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Access {
    writes: bool,
    bytes: u64,
}

/// A block's accesses, the blocks that may follow, and whether the function may return in it.
#[derive(Default)]
struct Node {
    accesses: Vec<Access>,
    successors: Vec<usize>,
    returns: bool,
}

/// A block, and how many of its accesses have been made.
type State = (usize, usize);

struct Graph(Vec<Node>);

impl Graph {
    /// All that can be reached from `states` with no further access.
    fn closure(&self, mut pending: Vec<State>) -> BTreeSet<State> {
        let mut all = BTreeSet::new();
        while let Some((block, done)) = pending.pop() {
            if all.insert((block, done)) && done == self.0[block].accesses.len() {
                pending.extend(self.0[block].successors.iter().map(|&next| (next, 0)));
            }
        }
        all
    }

    fn after(&self, states: &BTreeSet<State>, access: Access) -> BTreeSet<State> {
        let making = states
            .iter()
            .filter(|(block, done)| self.0[*block].accesses.get(*done) == Some(&access));
        self.closure(making.map(|(block, done)| (*block, done + 1)).collect())
    }

    fn returns_at(&self, (block, done): State) -> bool {
        self.0[block].returns && done == self.0[block].accesses.len()
    }

    fn spells(&self, word: &[Access]) -> bool {
        let end = word
            .iter()
            .fold(self.closure(vec![(0, 0)]), |states, &access| {
                self.after(&states, access)
            });
        end.into_iter().any(|state| self.returns_at(state))
    }

    /// One of the shortest words that it spells and `other` does not.
    fn word_not_in(&self, other: &Graph) -> Option<Vec<Access>> {
        let mut pending = VecDeque::from([((0, 0), other.closure(vec![(0, 0)]), Vec::new())]);
        let mut seen = HashSet::new();
        while let Some((state @ (block, done), theirs, word)) = pending.pop_front() {
            if seen.len() >= MOST_STATES || !seen.insert((state, theirs.clone())) {
                continue;
            }
            if self.returns_at(state) && !theirs.iter().any(|&state| other.returns_at(state)) {
                return Some(word);
            }
            match self.0[block].accesses.get(done) {
                Some(&access) => pending.push_back((
                    (block, done + 1),
                    other.after(&theirs, access),
                    [&word[..], &[access]].concat(),
                )),
                None => pending.extend(
                    self.0[block]
                        .successors
                        .iter()
                        .map(|&next| ((next, 0), theirs.clone(), word.clone())),
                ),
            }
        }
        None
    }
}

/// The ordered accesses of a function of IR.
pub struct Accesses {
    graph: Graph,
    /// Those of some runs.
    words: Vec<Vec<Access>>,
}

/// Accesses that only one side makes.
#[derive(Debug)]
pub struct Difference {
    word: Vec<Access>,
    is_of_machine_code: bool,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.word.iter().map(|access| {
            format!(
                "a {} of {} bytes",
                if access.writes { "store" } else { "load" },
                access.bytes
            )
        });
        let word = if self.word.is_empty() {
            "none".to_owned()
        } else {
            Vec::from_iter(each).join(", then ")
        };
        let (has, lacks) = if self.is_of_machine_code {
            ("the machine code", "the IR")
        } else {
            ("the IR", "the machine code")
        };
        write!(
            f,
            "On a path through {has}, the volatile and atomic accesses are: {word}.\nNo path through {lacks} has those.\n\
             An access of machine code counts if its memory operand says so, since that is what later passes go by."
        )
    }
}

impl Accesses {
    /// None if it has none, or if LLVM may split, widen or add one. `outcomes` are those of some
    /// runs, in which its callees have no bodies.
    pub fn of<'a>(
        function: &ir::Function,
        layout: &Layout,
        outcomes: impl Iterator<Item = &'a Outcome>,
    ) -> Option<Accesses> {
        let access = |instruction: &ir::Instruction| {
            let (ty, writes) = match instruction.op {
                Op::Load(_) => (&instruction.ty, false),
                Op::Store(_) => (&instruction.operands[0].ty, true),
                _ => return None,
            };
            let (width, bytes) = (layout.width(ty), layout.store_size(ty));
            let is_aligned = instruction.access()?.align.unwrap_or(layout.alignment(ty)) >= bytes;
            let is_whole = width >= 8
                && width.is_power_of_two()
                && Some(width) <= layout.register_width
                && !ty.is_vector();
            (is_aligned && is_whole).then_some(Access { writes, bytes })
        };
        let may_add = |instruction: &ir::Instruction| match instruction.callee() {
            Some(name) if ir::eval::may_be_volatile(name) => instruction
                .arguments()
                .last()
                .is_some_and(|last| last.value == ir::Value::Bits(true.into())),
            Some(name) => name.starts_with("llvm.") && !ir::eval::has_meaning(name),
            // SystemZ marks each atomic access as volatile, even an unordered one.
            None => {
                matches!(instruction.op, Op::CmpXchg(..) | Op::AtomicRmw(..))
                    || !instruction.is_ordered()
                        && instruction
                            .access()
                            .is_some_and(|one| one.ordering.is_some())
            }
        };
        if function.attributes.has_any(&["ssp", "sspreq", "sspstrong"])
            || function.instructions().any(may_add)
        {
            return None;
        }
        let node = |block: &ir::Block| {
            let last = block.instructions.last()?;
            let place =
                |name: &ir::Name| function.blocks.iter().position(|block| block.name == *name);
            Some(Node {
                accesses: block
                    .instructions
                    .iter()
                    .filter(|one| one.is_ordered())
                    .map(access)
                    .collect::<Option<_>>()?,
                successors: last.successors().map(place).collect::<Option<_>>()?,
                returns: last.op == Op::Ret,
            })
        };
        let graph = Graph(function.blocks.iter().map(node).collect::<Option<_>>()?);
        let word = |outcome: &Outcome| {
            Vec::from_iter(outcome.events.iter().filter_map(|event| match *event {
                Event::Access { writes, bytes, .. } => Some(Access { writes, bytes }),
                Event::Call { .. } => None,
            }))
        };
        let has_any = graph.0.iter().any(|node| !node.accesses.is_empty());
        has_any.then(|| Accesses {
            graph,
            words: outcomes.map(word).collect(),
        })
    }

    /// None if they are kept.
    pub fn difference(&self, MachineAccesses(machine): &MachineAccesses) -> Option<Difference> {
        let added = machine.word_not_in(&self.graph).map(|word| Difference {
            word,
            is_of_machine_code: true,
        });
        let lost = || self.words.iter().find(|word| !machine.spells(word));
        added.or_else(|| {
            lost().map(|word| Difference {
                word: word.clone(),
                is_of_machine_code: false,
            })
        })
    }
}

/// The ordered accesses of a machine function.
pub struct MachineAccesses(Graph);

impl MachineAccesses {
    /// None if it does not describe all of its accesses.
    pub fn of(function: &mir::Function, target: &Description) -> Option<MachineAccesses> {
        machine_graph(function, target).map(MachineAccesses)
    }
}

fn machine_graph(function: &mir::Function, target: &Description) -> Option<Graph> {
    let cfg = Cfg::new(function, |instruction| target.is_barrier(instruction));
    let mut nodes = Vec::new();
    for (index, block) in function.blocks.iter().enumerate() {
        let mut node = Node {
            successors: cfg.successors(index).to_vec(),
            ..Node::default()
        };
        for instruction in block
            .instructions
            .iter()
            .filter(|one| &*one.opcode != "BUNDLE")
        {
            let opcode = target.opcodes.get(&instruction.opcode)?;
            let own = accesses_of(instruction)?;
            let is_of_frame = instruction
                .flags
                .intersects(InstructionFlags::FRAME_SETUP | InstructionFlags::FRAME_DESTROY);
            // No pass moves or drops what has side effects, so it is ordered whatever its operands say.
            let is_undescribed = opcode.is(Traits::MAY_LOAD | Traits::MAY_STORE)
                && (instruction.memory.is_empty()
                    || own.is_empty() && opcode.is(Traits::SIDE_EFFECTS))
                && !(is_of_frame || opcode.is(Traits::CALL | Traits::RETURN));
            let is_atomic_call = instruction.operands.iter().any(|operand| {
                matches!(operand.bare(), mir::Operand::ExternalSymbol { name, .. } | mir::Operand::Global { name: mir::IrName::Named(name), .. }
                    if name.starts_with("__atomic") || name.starts_with("__sync"))
            });
            // An instruction under a predicate, or in a packet, need not happen in its place.
            let is_out_of_place = !own.is_empty()
                && (opcode.is(Traits::PREDICABLE) || instruction.bundled || node.returns);
            if is_undescribed || is_atomic_call || is_out_of_place {
                return None;
            }
            node.accesses.extend(own);
            // A late pass may turn a return into a plain jump through a register, as on Mips.
            let leaves = node.successors.is_empty()
                && opcode.is(Traits::BARRIER)
                && instruction.uses().any(|read| !read.is_implicit());
            node.returns |= opcode.is(Traits::RETURN) || leaves;
        }
        nodes.push(node);
    }
    (!nodes.is_empty()).then_some(Graph(nodes))
}

/// An instruction that two were merged into has the memory operands of both.
fn accesses_of(instruction: &mir::Instruction) -> Option<Vec<Access>> {
    let is_ordered = |memory: &&mir::MemoryOperand| {
        memory.flags.contains(MemoryFlags::VOLATILE)
            || memory
                .ordering
                .is_some_and(|ordering| ordering != AtomicOrdering::Unordered)
    };
    let mut accesses = Vec::new();
    for (writes, kind) in [(false, MemoryFlags::LOAD), (true, MemoryFlags::STORE)] {
        let of_kind = Vec::from_iter(
            instruction
                .memory
                .iter()
                .filter(|memory| memory.flags.contains(kind)),
        );
        let ordered = Vec::from_iter(of_kind.iter().copied().filter(is_ordered));
        let Some(first) = ordered.first() else {
            continue;
        };
        let bytes = match first.size {
            MemorySize::Bytes(bytes) => bytes,
            MemorySize::Type(ty) if let mir::Type::Scalar(bits) = ty.plain() => u64::from(bits / 8),
            _ => return None,
        };
        if ordered.len() < of_kind.len() || ordered.iter().any(|other| other.size != first.size) {
            return None;
        }
        accesses.push(Access { writes, bytes });
    }
    Some(accesses)
}
