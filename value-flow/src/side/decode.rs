//! What each instruction reads and writes. `None` is for a register that the target does not have.

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Instruction, Operand, Register, RegisterFlags, RegisterOperand, StackSlot};

use super::control::is_pad;
use super::{
    Cell, Decoded, Input, InputKind, Location, Mask, Output, Plain, Read, Role, Side, Source,
    Value, When,
};
use crate::frame::Frame;
use crate::moves::{self, Move};
use crate::parts::Key;
use crate::{Changes, accesses, label_of};

/// An instruction with one of these is done as often as it was, whether or not its results are used.
const EFFECTS: Traits = Traits::MAY_STORE
    .union(Traits::CALL)
    .union(Traits::RETURN)
    .union(Traits::SIDE_EFFECTS);

/// The bits of inline assembly's flags.
const ASM_TRAITS: [(i64, Traits); 3] = [
    (1, Traits::SIDE_EFFECTS),
    (8, Traits::MAY_LOAD),
    (16, Traits::MAY_STORE),
];

pub(super) const UNTRACKED: Plain = Plain::Is(Value::Untracked);
const UNDEFINED: Source = Source::Plain(Plain::Is(Value::Undefined));

type Writes = Vec<(Cell, Source)>;

pub(super) struct Decoder<'s, 'a> {
    pub(super) side: &'s mut Side<'a>,
    pub(super) frame: Option<&'s Frame<'a>>,
    pub(super) spill_slots: HashSet<StackSlot>,
}

/// What `reading` has for `key`.
pub(super) fn part(reading: &[Read], key: Key) -> Plain {
    let found = reading.binary_search_by_key(&key, |read| read.key);
    found.map_or(UNTRACKED, |index| reading[index].from)
}

impl<'s, 'a> Decoder<'s, 'a> {
    pub(super) fn new(side: &'s mut Side<'a>, frame: Option<&'s Frame<'a>>) -> Self {
        let spill_slots = moves::spill_slots(side.function);
        Decoder {
            side,
            frame,
            spill_slots,
        }
    }

    pub(super) fn run(mut self) -> Option<()> {
        let function = self.side.function;
        // A store must know all cells of its slot.
        let mut transfers = self.transfers()?;
        for (block, source) in function.blocks.iter().enumerate() {
            let last = self.last_definitions(&source.instructions)?;
            for (place, instruction) in source.instructions.iter().enumerate() {
                let mut decoded = Decoded {
                    source: instruction,
                    block,
                    label: label_of(instruction),
                    traits: self.traits(instruction),
                    role: Role::Move,
                    inputs: Vec::new(),
                    writes: Vec::new(),
                    mask: None,
                };
                if self.is_inert(instruction) {
                    decoded.role = Role::Inert;
                } else if let Some(pieces) = transfers.remove(&self.side.code.len()) {
                    // ARM returns by a pop.
                    if decoded.is(Traits::RETURN) {
                        self.observe(&mut decoded)?;
                    }
                    self.around_results(&mut decoded)?;
                    self.transfer(&pieces, &mut decoded)?;
                } else if let Some(action) = Move::of(instruction, self.side.target().quirks)
                    .filter(|_| self.is_move(&decoded))
                {
                    self.around_results(&mut decoded)?;
                    self.carry(action, &mut decoded)?;
                } else {
                    self.observe(&mut decoded)?;
                    // A conditional return goes on with its registers as they were.
                    if !decoded.is(Traits::RETURN) {
                        self.around_results(&mut decoded)?;
                        self.results(&mut decoded)?;
                    }
                    self.fold_slot(&mut decoded);
                }
                self.believe_kills(&mut decoded, |cell| last.get(cell) > Some(&place))?;
                self.expect_unwinder(&mut decoded)?;
                self.side.code.push(decoded);
            }
        }
        Some(())
    }

    /// For each cell of a physical register, the last of `code` that defines it.
    fn last_definitions(&mut self, code: &'a [Instruction]) -> Option<HashMap<Cell, usize>> {
        let mut last = HashMap::default();
        for (place, instruction) in code.iter().enumerate() {
            for def in instruction.defs().filter(|def| def.register.is_physical()) {
                let cells = self.side.cells.of_operand(def)?;
                last.extend(cells.into_iter().map(|(_, cell)| (cell, place)));
            }
        }
        Some(last)
    }

    /// A register may be killed, defined again in part, and read whole. The rest is then undefined.
    fn believe_kills(
        &mut self,
        decoded: &mut Decoded<'a>,
        is_defined_later: impl Fn(&Cell) -> bool,
    ) -> Option<()> {
        if self.side.when != When::Before || decoded.role == Role::Inert {
            return Some(());
        }
        let (instruction, cells) = (decoded.source, &mut self.side.cells);
        let mut killed = Vec::new();
        for used in instruction.uses() {
            if used.flags.contains(RegisterFlags::KILLED) && used.register.is_physical() {
                let own = Vec::from_iter(cells.of_operand(used)?.into_iter().map(|(_, cell)| cell));
                if own.iter().any(&is_defined_later) {
                    killed.extend(own);
                }
            }
        }
        killed.retain(|&cell| {
            cells
                .leaf(cell)
                .is_some_and(|leaf| !cells.is_reserved(leaf))
        });
        for def in instruction.defs().filter(|def| def.register.is_physical()) {
            let defined = cells.of_operand(def)?;
            killed.retain(|cell| defined.iter().all(|(_, other)| other != cell));
        }
        decoded
            .writes
            .splice(..0, killed.into_iter().map(|cell| (cell, UNDEFINED)));
        Some(())
    }

    /// What a landing pad finds in some registers is not what the function has left there.
    fn expect_unwinder(&mut self, decoded: &mut Decoded<'a>) -> Option<()> {
        let side = &mut *self.side;
        if side.when != When::Before || !decoded.is(Traits::CALL) {
            return Some(());
        }
        let (function, names) = (side.function, side.target().quirks.unwinder_registers);
        let successors = side.cfg.successors(decoded.block).iter();
        let pads = Vec::from_iter(
            successors
                .filter(|&&to| is_pad(side, to))
                .map(|&to| &function.blocks[to]),
        );
        let arriving = pads.into_iter().flat_map(|pad| &pad.live_ins);
        for live_in in arriving.filter(|one| names.contains(&&*one.register)) {
            let cells = side
                .cells
                .of_physical(side.target().registers.id(&live_in.register)?);
            decoded
                .writes
                .extend(cells.iter().map(|&(_, cell)| (cell, UNDEFINED)));
        }
        Some(())
    }

    fn traits(&self, instruction: &Instruction) -> Traits {
        let opcode = self.side.target().opcodes.get(&instruction.opcode);
        let own = opcode.map_or(Traits::SIDE_EFFECTS, |opcode| opcode.traits);
        let flags = instruction
            .operands
            .get(1)
            .filter(|_| instruction.opcode == "INLINEASM");
        match flags.and_then(|flags| flags.as_immediate().or_else(|| flags.as_asm_flags()?.ok())) {
            Some(flags) => {
                let set = ASM_TRAITS.iter().filter(|(bit, _)| flags & bit != 0);
                set.map(|&(_, traits)| traits).collect()
            }
            None => own,
        }
    }

    fn is_inert(&self, instruction: &Instruction) -> bool {
        moves::is_inert(instruction, self.side.target().quirks)
            || self.side.changes() == Changes::Frame && self.side.is_call_frame(instruction)
    }

    /// A copy that frame lowering has made stands for the instruction that it replaces.
    fn is_move(&self, decoded: &Decoded<'_>) -> bool {
        let may_be_new = self.frame.is_some() && decoded.source.opcode == "COPY";
        decoded.label.is_none() && !may_be_new
    }

    pub(super) fn read(&mut self, operand: &'a RegisterOperand) -> Option<Vec<Read>> {
        let side = &mut *self.side;
        let register = side.cells.physical(&operand.register);
        let register = register.map(|id| &side.target().registers[id]);
        let is_ignored = side.when == When::Before && !side.changes().follows_reserved();
        let fixed = match register {
            _ if operand.is_undef() => Some(Value::Undefined),
            Some(register) if register.constant => Some(Value::Constant),
            Some(register) if register.reserved && is_ignored => Some(Value::Untracked),
            _ => None,
        };
        let cells = side.cells.of_operand(operand)?;
        let read = |(key, cell)| {
            let leaf = side.cells.leaf(cell);
            // A pair may have a constant half, as SPARC's `$g0_g1` has.
            let constant = leaf.filter(|&leaf| side.target().registers[leaf].constant);
            let fixed = fixed.or(constant.map(|_| Value::Constant));
            let from = fixed.map_or(Plain::In(cell), Plain::Is);
            Read { key, leaf, from }
        };
        Some(cells.into_iter().map(read).collect())
    }

    fn marks_absolute_address(&self, used: &RegisterOperand) -> bool {
        let base = self.side.target().quirks.absolute_address_base;
        !used.is_implicit()
            && matches!(&used.register, Register::Physical(name) if base == Some(name))
    }

    fn observe(&mut self, decoded: &mut Decoded<'a>) -> Option<()> {
        let (instruction, target) = (decoded.source, self.side.target());
        for (index, operand) in instruction.operands.iter().enumerate() {
            if let Some(used) = operand.as_register()
                && used.is_use()
                && used.register != Register::None
                && !self.marks_absolute_address(used)
            {
                let register = self.side.cells.physical(&used.register);
                let kind = if used.is_implicit() {
                    InputKind::Implicit
                } else {
                    InputKind::Explicit
                };
                let input = decoded.add_input(index, kind, self.read(used)?);
                input.is_reserved = register.is_some_and(|id| target.registers[id].reserved);
                input.is_undef = used.is_undef();
            }
        }
        // Merging two loads can make a plain one volatile.
        let is_ordered =
            accesses::is_ordered(instruction) && self.side.changes() != Changes::Layout;
        decoded.role = match () {
            _ if decoded.is(EFFECTS) && !decoded.is(Traits::REMATERIALIZABLE) => Role::Effect,
            _ if decoded.is(Traits::MAY_LOAD) && is_ordered => Role::Effect,
            _ if decoded.is(Traits::MAY_LOAD) => Role::Load,
            _ => Role::Pure,
        };
        Some(())
    }

    /// Whether `def` only tells of liveness: an implicit definition of a register around the one that
    /// is written.
    fn is_around(&mut self, decoded: &Decoded<'a>, def: &'a RegisterOperand) -> Option<bool> {
        let (instruction, side) = (decoded.source, &mut *self.side);
        let register = side.cells.physical(&def.register);
        let opcode = side.target().opcodes.get(&instruction.opcode);
        let is_declared =
            (register.zip(opcode)).is_some_and(|(id, opcode)| opcode.implicit_defs.contains(&id));
        if !def.is_implicit() || decoded.role != Role::Move && is_declared {
            return Some(false);
        }
        let is_expansion = side.changes().is_in_place() && decoded.label.is_none();
        let has_result =
            instruction.leading_defs() > 0 && !decoded.is(Traits::MAY_LOAD | Traits::CALL);
        if decoded.role == Role::Move
            || is_expansion && (has_result || decoded.is(Traits::MAY_STORE))
        {
            return Some(true);
        }
        let target = side.target();
        let units = |id| &target.registers[id].units;
        let others = instruction
            .defs()
            .take_while(|&other| !std::ptr::eq(other, def));
        for other in others.filter(|_| !decoded.is(Traits::CALL)) {
            let overlaps = match register.zip(side.cells.physical(&other.register)) {
                Some((one, other)) => units(one).iter().any(|unit| units(other).contains(unit)),
                None if def.register == other.register => {
                    let (cells, others) =
                        (side.cells.of_operand(def)?, side.cells.of_operand(other)?);
                    others
                        .iter()
                        .any(|other| cells.iter().any(|cell| cell.1 == other.1))
                }
                None => false,
            };
            if overlaps {
                return Some(true);
            }
        }
        Some(false)
    }

    /// What becomes of the rest of each register of which the instruction writes a part.
    fn around_results(&mut self, decoded: &mut Decoded<'a>) -> Option<()> {
        let instruction = decoded.source;
        for def in instruction.defs() {
            if def.is_undef() && def.subregister.is_some() {
                let whole = self.side.cells.of(&def.register, None)?;
                decoded
                    .writes
                    .extend(whole.iter().map(|&(_, cell)| (cell, UNDEFINED)));
            }
            if self.is_around(decoded, def)? {
                self.declare_live(def, decoded)?;
            }
        }
        Some(())
    }

    /// The machine leaves the register alone, but only the parts that are read are sure to be kept.
    fn declare_live(&mut self, def: &'a RegisterOperand, decoded: &mut Decoded<'a>) -> Option<()> {
        let side = &mut *self.side;
        let mut read = HashSet::default();
        // An address that happens to be in the same register is no promise to keep it.
        let is_strict = side.when == When::Before && decoded.role != Role::Move;
        let keeps = |operand: &&RegisterOperand| {
            !operand.is_undef() && (operand.is_implicit() || !is_strict)
        };
        for operand in decoded.source.uses().filter(keeps) {
            read.extend(
                side.cells
                    .of_operand(operand)?
                    .into_iter()
                    .map(|(_, cell)| cell),
            );
        }
        let source = if side.when == When::Before {
            UNDEFINED
        } else {
            Source::Revived
        };
        let cells = side
            .cells
            .of_operand(def)?
            .into_iter()
            .map(|(_, cell)| cell);
        decoded.writes.extend(
            cells
                .filter(|cell| !read.contains(cell))
                .map(|cell| (cell, source)),
        );
        Some(())
    }

    fn results(&mut self, decoded: &mut Decoded<'a>) -> Option<()> {
        let (instruction, target) = (decoded.source, self.side.target());
        let mut counts = [0, 0];
        for def in instruction.defs() {
            let register = self.side.cells.physical(&def.register);
            // A call gives the stack pointer back as it was.
            let is_kept = decoded.is(Traits::CALL)
                && register.is_some_and(|id| target.registers[id].reserved);
            if is_kept || self.is_around(decoded, def)? {
                continue;
            }
            let is_implicit = def.is_implicit();
            let count = &mut counts[usize::from(is_implicit)];
            let output = |key| {
                Source::Output(Output {
                    def: *count,
                    is_implicit,
                    key,
                })
            };
            // A pass may believe the flag, which LLVM's verifier does not check on a reserved register.
            let is_dropped = self.side.when == When::Before
                && def.flags.contains(RegisterFlags::DEAD)
                && register != target.stack_pointer
                && register.is_some_and(|id| target.registers[id].reserved);
            match is_dropped {
                true => self.assign(def, &mut decoded.writes, |_| UNDEFINED)?,
                false => self.assign(def, &mut decoded.writes, output)?,
            }
            *count = count.saturating_add(1);
        }
        decoded.mask = instruction
            .operands
            .iter()
            .find_map(|operand| match operand {
                Operand::RegisterMask(name) => target.masks.get(name).map(Mask::Named),
                Operand::CustomRegisterMask(names) => {
                    let registers = names.iter().filter_map(|name| target.registers.id(name));
                    Some(Mask::Listed(registers.collect()))
                }
                _ => None,
            });
        Some(())
    }

    fn carry(&mut self, action: Move<'a>, decoded: &mut Decoded<'a>) -> Option<()> {
        let is_kill = decoded.source.opcode == "KILL";
        let writes = &mut decoded.writes;
        match action {
            Move::Copy { to, from } if is_kill && to.register.is_physical() && !from.is_undef() => {
                self.declare_live(to, decoded)
            }
            // A pass may believe the flag, though a spill of a whole tuple still reads the register.
            Move::Copy { to, .. }
                if self.side.when == When::Before && to.flags.contains(RegisterFlags::DEAD) =>
            {
                self.assign(to, writes, |_| UNDEFINED)
            }
            Move::Copy { to, from } => {
                let from = self.read(from)?;
                writes.extend(self.cleared_by_copy(to).map(|cell| (cell, UNDEFINED)));
                self.assign(to, writes, |key| Source::Plain(part(&from, key)))
            }
            Move::Widen { to, index, from } => {
                let from = self.read(from)?;
                self.assign(to, writes, |_| Source::Plain(UNTRACKED))?;
                let indices = to.subregister.iter().chain([index]).map(|index| &**index);
                let cells = self.side.cells.of(&to.register, indices)?.into_iter();
                writes.extend(cells.map(|(key, cell)| (cell, Source::Plain(part(&from, key)))));
                Some(())
            }
            Move::Undefine(to) => self.assign(to, writes, |_| UNDEFINED),
            Move::Phi(to) => self.phi(to, decoded),
            Move::ToLane {
                to,
                lane,
                from,
                others,
            } => {
                let (from, others) = (self.read(from)?, self.read(others)?);
                self.assign(to, writes, |key| {
                    let (vector, scalar) = (part(&others, key), part(&from, key));
                    Source::WithLane {
                        vector,
                        lane,
                        scalar,
                    }
                })
            }
            Move::FromLane { to, lane, from } => {
                let from = self.read(from)?;
                self.assign(to, writes, |key| Source::Lane(part(&from, key), lane))
            }
        }
    }

    fn cleared_by_copy(&mut self, to: &RegisterOperand) -> impl Iterator<Item = Cell> {
        let side = &mut *self.side;
        let applies = side.when == When::Before && side.changes() == Changes::Expansion;
        let register = side.cells.physical(&to.register).filter(|_| applies);
        let target = side.target();
        let names = register.map(|id| (target.quirks.cleared_by_copy)(&target.registers[id].name));
        let above = names
            .into_iter()
            .flatten()
            .filter_map(|name| target.registers.id(&name));
        above.map(|leaf| side.cells.at(Location::Physical(leaf)))
    }

    fn phi(&mut self, to: &'a RegisterOperand, decoded: &mut Decoded<'a>) -> Option<()> {
        let mut incoming = Vec::new();
        for (key, cell) in self.side.cells.of_operand(to)? {
            let left = self.side.cells.at(Location::Incoming(cell));
            decoded.writes.push((cell, Source::Plain(Plain::In(left))));
            incoming.push((key, left));
        }
        for [value, block] in decoded.source.operands[1..].as_chunks().0 {
            let value = self.read(value.as_register()?)?;
            let edge = (self.side.cfg.index_of(block.as_block()?)?, decoded.block);
            let handed = incoming
                .iter()
                .map(|&(key, left)| (left, part(&value, key)));
            self.side.edges.entry(edge).or_default().extend(handed);
        }
        Some(())
    }

    fn assign(
        &mut self,
        to: &'a RegisterOperand,
        writes: &mut Writes,
        source: impl Fn(Key) -> Source,
    ) -> Option<()> {
        let cells = self.side.cells.of_operand(to)?;
        writes.extend(cells.into_iter().map(|(key, cell)| (cell, source(key))));
        Some(())
    }
}

impl Decoded<'_> {
    pub(super) fn add_input(
        &mut self,
        operand: usize,
        kind: InputKind,
        parts: Vec<Read>,
    ) -> &mut Input {
        let offset = self
            .inputs
            .last()
            .map_or(0, |last| last.offset + last.parts.len());
        let (is_reserved, is_undef) = (false, false);
        self.inputs.push_mut(Input {
            operand,
            kind,
            is_reserved,
            is_undef,
            parts,
            offset,
        })
    }
}

impl Side<'_> {
    /// Whether it sets up or destroys the frame of a call.
    pub(crate) fn is_call_frame(&self, instruction: &Instruction) -> bool {
        let target = self.target();
        let mut pseudos = target
            .call_frame_setup
            .iter()
            .chain(&target.call_frame_destroy);
        pseudos.any(|&id| target.opcodes[id].name == instruction.opcode)
    }
}
