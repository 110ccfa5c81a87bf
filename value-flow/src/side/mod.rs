//! One of the two functions, as what each instruction reads and writes and where control goes.

mod cells;
mod control;
mod decode;
mod idle_branches;
mod slots;
mod value;
mod words;

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::{Description, Id, PhysReg, RegMask, Traits};
use mirfuzz_mir::{Cfg, Function, Instruction, Name, Property, StackObject, StackSlot};

use crate::accesses::objects;
use crate::frame::Frame;
use crate::parts::Key;
use crate::{Changes, Checker};
pub(crate) use cells::{Cell, Cells, Location};
pub(crate) use control::{Cursor, Leg, Turn, Way};
use decode::Decoder;
pub(crate) use value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Before,
    After,
}

/// What becomes of the branches that decide nothing. Either way, a proof is sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IdleBranches {
    Removed,
    Kept,
}

/// A *position* is the index of an instruction in its function, and a block is its index too.
pub(crate) struct Side<'a> {
    pub(crate) checker: Checker<'a>,
    pub(crate) when: When,
    pub(crate) function: &'a Function,
    /// See [`blocks::names`](crate::blocks::names).
    pub(crate) block_names: Vec<Option<u32>>,
    pub(crate) cfg: Cfg,
    pub(crate) cells: Cells<'a>,
    /// By position.
    pub(crate) code: Vec<Decoded<'a>>,
    /// The position of each label.
    pub(crate) labels: HashMap<u32, usize>,
    /// The first leg of a block has the block's index.
    pub(crate) legs: Vec<Leg<'a>>,
    /// Of a branch whose arms do the same, only the first arm is run. For each position there, the same
    /// instruction in the others.
    pub(crate) twins: HashMap<usize, Vec<usize>>,
    /// What an edge from one block to another hands to the PHIs there.
    pub(crate) edges: HashMap<(usize, usize), Vec<(Cell, Plain)>>,
    /// For each block, the registers whose values count on entry. Empty if all do.
    pub(crate) live_ins: Vec<HashSet<Id<PhysReg>>>,
    pub(crate) objects: HashMap<StackSlot, (usize, &'a StackObject)>,
    pub(crate) constants: HashMap<u32, &'a Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Inert,
    Move,
    /// Its results depend on its operands alone.
    Pure,
    Load,
    Effect,
}

pub(crate) struct Decoded<'a> {
    pub(crate) source: &'a Instruction,
    pub(crate) block: usize,
    pub(crate) label: Option<u32>,
    pub(crate) traits: Traits,
    pub(crate) role: Role,
    /// None for a move.
    pub(crate) inputs: Vec<Input>,
    /// All sources are read before the first is written, and of two writes the later counts.
    pub(crate) writes: Vec<(Cell, Source)>,
    pub(crate) mask: Option<Mask<'a>>,
}

/// An operand that is read.
pub(crate) struct Input {
    /// Its index among the operands.
    pub(crate) operand: usize,
    pub(crate) kind: InputKind,
    pub(crate) is_reserved: bool,
    pub(crate) is_undef: bool,
    /// In the order of their keys.
    pub(crate) parts: Vec<Read>,
    /// How many parts the inputs before it have.
    pub(crate) offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputKind {
    Explicit,
    Implicit,
    /// A spill slot that is folded into the instruction.
    Slot,
}

#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub(crate) key: Key,
    pub(crate) leaf: Option<Id<PhysReg>>,
    pub(crate) from: Plain,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Plain {
    Is(Value),
    In(Cell),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Plain(Plain),
    /// The cell's own value, which counts as defined again if a call has clobbered it.
    Revived,
    Output(Output),
    Lane(Plain, i64),
    WithLane {
        vector: Plain,
        lane: i64,
        scalar: Plain,
    },
}

/// Which of the bits that an instruction makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Output {
    /// Counts its explicit definitions, or its implicit ones.
    pub(crate) def: u16,
    pub(crate) is_implicit: bool,
    pub(crate) key: Key,
}

/// The registers that a call leaves alone.
pub(crate) enum Mask<'a> {
    Named(&'a RegMask),
    Listed(HashSet<Id<PhysReg>>),
}

impl Mask<'_> {
    pub(crate) fn preserves(&self, leaf: Id<PhysReg>) -> bool {
        match self {
            Mask::Named(mask) => mask.preserves(leaf),
            Mask::Listed(registers) => registers.contains(&leaf),
        }
    }
}

impl Decoded<'_> {
    /// Whether it has any of `traits`.
    pub(crate) fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub(crate) fn inputs_of(&self, kind: InputKind) -> impl Iterator<Item = &Input> + Clone {
        self.inputs.iter().filter(move |input| input.kind == kind)
    }
}

impl<'a> Side<'a> {
    pub(crate) fn new(
        checker: Checker<'a>,
        function: &'a Function,
        when: When,
        block_names: Vec<Option<u32>>,
        frame: Option<&Frame<'a>>,
        idle: IdleBranches,
    ) -> Result<Self, &'static str> {
        let target = checker.target;
        let mut side = Side {
            checker,
            when,
            function,
            block_names,
            cfg: Cfg::new(function, |instruction| target.is_barrier(instruction)),
            cells: Cells::new(function, target),
            code: Vec::new(),
            labels: HashMap::default(),
            legs: Vec::new(),
            twins: HashMap::default(),
            edges: HashMap::default(),
            live_ins: Vec::new(),
            objects: objects(function),
            constants: function
                .constants
                .iter()
                .map(|row| (row.id, &row.value))
                .collect(),
        };
        for &register in &target.callee_saved {
            side.cells.of_physical(register);
        }
        let decoded = Decoder::new(&mut side, frame).run();
        decoded.ok_or("a register is not in the target's tables")?;
        let labelled = side.code.iter().enumerate();
        side.labels = labelled
            .filter_map(|(position, one)| Some((one.label?, position)))
            .collect();
        // After the passes only what the machine does counts, whatever the lists say.
        if when == When::Before && function.has(Property::TracksRegLiveness) {
            let blocks = function.blocks.iter();
            side.live_ins = blocks
                .map(|block| side.cells.live_leaves(&block.live_ins))
                .collect();
        }
        side.legs = control::legs(&side)?;
        if idle == IdleBranches::Removed {
            idle_branches::remove(&mut side);
        }
        Ok(side)
    }

    pub(crate) fn target(&self) -> &'a Description {
        self.checker.target
    }

    pub(crate) fn changes(&self) -> Changes {
        self.checker.changes
    }

    pub(crate) fn is_join(&self, block: usize) -> bool {
        self.cfg.predecessors(block).len() + usize::from(block == 0) > 1
    }
}
