//! One of the two functions, as what each instruction reads and writes and where control goes.

mod cells;
mod control;
mod decode;
mod idle_branches;
mod slots;

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::{Description, Id, PhysReg, RegMask, Traits};
use mirfuzz_mir::{Cfg, Function, Instruction, Name, Property, StackObject, StackSlot};

use super::frame::Frame;
use super::parts::Key;
use super::trace::Value;
use super::{Changes, Checker};
pub(super) use cells::{Cell, Cells, Location, physical};
pub(super) use control::{Cursor, Leg, Turn, Way};
use decode::Decoder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum When {
    Before,
    After,
}

/// A *position* is the index of an instruction in its function, and a block is its index too.
pub(super) struct Side<'a> {
    pub(super) checker: Checker<'a>,
    pub(super) when: When,
    pub(super) function: &'a Function,
    /// See [`blocks::names`](super::blocks::names).
    pub(super) block_names: Vec<Option<u32>>,
    pub(super) cfg: Cfg,
    pub(super) cells: Cells<'a>,
    /// By position.
    pub(super) code: Vec<Decoded<'a>>,
    /// The position of each label.
    pub(super) labels: HashMap<u32, usize>,
    /// The first leg of a block has the block's index.
    pub(super) legs: Vec<Leg<'a>>,
    /// Of a branch whose arms do the same, only the first arm is run. For each position there, the same
    /// instruction in the others.
    pub(super) twins: HashMap<usize, Vec<usize>>,
    /// What an edge from one block to another hands to the PHIs there.
    pub(super) edges: HashMap<(usize, usize), Vec<(Cell, Plain)>>,
    /// For each block, the registers whose values count on entry. Empty if all do.
    pub(super) live_ins: Vec<HashSet<Id<PhysReg>>>,
    pub(super) objects: HashMap<StackSlot, (usize, &'a StackObject)>,
    pub(super) constants: HashMap<u32, &'a Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Inert,
    Move,
    /// Its results depend on its operands alone.
    Pure,
    Load,
    Effect,
}

pub(super) struct Decoded<'a> {
    pub(super) source: &'a Instruction,
    pub(super) block: usize,
    pub(super) label: Option<u32>,
    pub(super) traits: Traits,
    pub(super) role: Role,
    /// None for a move.
    pub(super) inputs: Vec<Input>,
    /// All sources are read before the first is written, and of two writes the later counts.
    pub(super) writes: Vec<(Cell, Source)>,
    pub(super) mask: Option<Mask<'a>>,
}

/// An operand that is read.
pub(super) struct Input {
    /// Its index among the operands.
    pub(super) operand: usize,
    pub(super) kind: InputKind,
    pub(super) is_reserved: bool,
    pub(super) is_undef: bool,
    /// In the order of their keys.
    pub(super) parts: Vec<Read>,
    /// How many parts the inputs before it have.
    pub(super) offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InputKind {
    Explicit,
    Implicit,
    /// A spill slot that is folded into the instruction.
    Slot,
}

#[derive(Clone, Copy)]
pub(super) struct Read {
    pub(super) key: Key,
    pub(super) leaf: Option<Id<PhysReg>>,
    pub(super) from: Plain,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Plain {
    Is(Value),
    In(Cell),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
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
pub(super) struct Output {
    /// Counts its explicit definitions, or its implicit ones.
    pub(super) def: u16,
    pub(super) is_implicit: bool,
    pub(super) key: Key,
}

/// The registers that a call leaves alone.
pub(super) enum Mask<'a> {
    Named(&'a RegMask),
    Listed(HashSet<Id<PhysReg>>),
}

impl Mask<'_> {
    pub(super) fn preserves(&self, leaf: Id<PhysReg>) -> bool {
        match self {
            Mask::Named(mask) => mask.preserves(leaf),
            Mask::Listed(registers) => registers.contains(&leaf),
        }
    }
}

impl Decoded<'_> {
    /// Whether it has any of `traits`.
    pub(super) fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub(super) fn inputs_of(&self, kind: InputKind) -> impl Iterator<Item = &Input> + Clone {
        self.inputs.iter().filter(move |input| input.kind == kind)
    }
}

impl<'a> Side<'a> {
    pub(super) fn new(
        checker: Checker<'a>,
        function: &'a Function,
        when: When,
        block_names: Vec<Option<u32>>,
        frame: Option<&Frame<'a>>,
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
        idle_branches::remove(&mut side);
        Ok(side)
    }

    pub(super) fn target(&self) -> &'a Description {
        self.checker.target
    }

    pub(super) fn changes(&self) -> Changes {
        self.checker.changes
    }

    pub(super) fn is_join(&self, block: usize) -> bool {
        self.cfg.predecessors(block).len() + usize::from(block == 0) > 1
    }
}

/// Each stack object with its index in its table, which is its number once LLVM has read it.
pub(super) fn objects(function: &Function) -> HashMap<StackSlot, (usize, &StackObject)> {
    let ordinary = function.stack.iter().enumerate();
    let fixed = function.fixed_stack.iter().enumerate();
    ordinary
        .map(|row| (StackSlot::Ordinary(row.1.id), row))
        .chain(fixed.map(|row| (StackSlot::Fixed(row.1.id), row)))
        .collect()
}
