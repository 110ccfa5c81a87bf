//! What one function computes in each node of the product.
//!
//! A value is named by what made it. What a cell holds at the start of a node is looked up only when
//! it is needed, so the work grows with the live ranges, and not with all cells times all nodes.

mod words;

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::{Id, PhysReg, Traits};

use crate::parts::Key;
use crate::product::Product;
use crate::side::{Cell, Cursor, Decoded, Input, Output, Plain, Role, Side, Source, Value};

/// One lane of a GPU's vector register, or with a `scalar` the register once that is put there.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    pub(crate) node: usize,
    pub(crate) vector: Value,
    pub(crate) lane: i64,
    pub(crate) scalar: Option<Value>,
}

/// An instruction that is no move, as one node runs it.
pub(crate) struct Step {
    pub(crate) node: usize,
    pub(crate) position: usize,
    /// Where [`Trace::read`] has the parts of its inputs, and then for a return the kept registers.
    first_read: usize,
}

/// What ends the values of many registers at once.
#[derive(Clone, Copy)]
enum Event {
    Call(usize),
    Enter(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Writers {
    None,
    One(usize),
    Several,
}

pub(crate) struct Trace<'a> {
    pub(crate) side: &'a Side<'a>,
    product: &'a Product,
    pub(crate) steps: Vec<Step>,
    /// The steps and the events of each node.
    spans: Vec<(Range<usize>, Range<usize>)>,
    read: Vec<Value>,
    pub(crate) lanes: Vec<Lanes>,
    events: Vec<Event>,
    /// The last value that a node put in a cell, and how many events there had been.
    written: HashMap<(u32, Cell), (Value, u32)>,
    /// By cell.
    writers: Vec<Writers>,
    resolved: HashMap<Value, Value>,
    simplified: HashMap<Value, Value>,
}

impl<'a> Trace<'a> {
    /// Each return also reads the registers in `kept`.
    pub(crate) fn new(side: &'a Side<'a>, product: &'a Product, kept: &[Id<PhysReg>]) -> Self {
        let mut trace = Trace {
            side,
            product,
            steps: Vec::new(),
            spans: Vec::new(),
            read: Vec::new(),
            lanes: Vec::new(),
            events: Vec::new(),
            written: HashMap::default(),
            writers: vec![Writers::None; side.cells.count()],
            resolved: HashMap::default(),
            simplified: HashMap::default(),
        };
        for (node, source) in product.nodes.iter().enumerate() {
            let (route, steps, events) = (
                source.route(side.when),
                trace.steps.len(),
                trace.events.len(),
            );
            trace.spans.push((steps..steps, events..events));
            for &cursor in &route.legs {
                trace.enter(node, cursor);
                side.legs[cursor.leg]
                    .code
                    .clone()
                    .for_each(|position| trace.run(node, position, kept));
            }
            route
                .branch
                .into_iter()
                .for_each(|position| trace.run(node, position, kept));
            route
                .arrival
                .into_iter()
                .for_each(|cursor| trace.enter(node, cursor));
        }
        trace
    }

    fn enter(&mut self, node: usize, Cursor { leg: block, from }: Cursor) {
        let (Some(from), side) = (from, self.side) else {
            return;
        };
        for &(cell, source) in side.edges.get(&(from, block)).into_iter().flatten() {
            let value = self.evaluate(node, source);
            self.write(node, cell, value);
        }
        if !side.live_ins.is_empty() {
            self.add_event(node, Event::Enter(block));
        }
    }

    fn run(&mut self, node: usize, position: usize, kept: &[Id<PhysReg>]) {
        let (side, step) = (self.side, self.steps.len());
        let instruction = &side.code[position];
        if !matches!(instruction.role, Role::Inert | Role::Move) {
            let first_read = self.read.len();
            self.steps.push(Step {
                node,
                position,
                first_read,
            });
            self.spans[node].0.end += 1;
            for part in instruction.inputs.iter().flat_map(|input| &input.parts) {
                let value = self.evaluate(node, part.from);
                self.read.push(value);
            }
        }
        let value = |(index, &(cell, source)): (usize, &(Cell, Source))| match source {
            Source::Plain(from) => self.evaluate(node, from),
            Source::Output(_) => Value::Result(step as u32, index as u16),
            Source::Revived => match self.evaluate(node, Plain::In(cell)) {
                Value::Clobbered(_) => Value::Undefined,
                value => value,
            },
            Source::Lane(vector, lane) => self.add_lanes(node, vector, lane, None),
            Source::WithLane {
                vector,
                lane,
                scalar,
            } => self.add_lanes(node, vector, lane, Some(scalar)),
        };
        let values = Vec::from_iter(instruction.writes.iter().enumerate().map(value));
        if instruction.mask.is_some() {
            self.add_event(node, Event::Call(step));
        }
        for (&(cell, _), value) in instruction.writes.iter().zip(values) {
            self.write(node, cell, value);
        }
        if instruction.is(Traits::RETURN) {
            for &leaf in kept {
                let cell = side.cells.of_leaf(leaf);
                let value = cell.map_or(Value::Argument(leaf), |cell| self.current(node, cell));
                self.read.push(value);
            }
        }
    }

    fn add_event(&mut self, node: usize, event: Event) {
        self.events.push(event);
        self.spans[node].1.end += 1;
    }

    fn add_lanes(&mut self, node: usize, vector: Plain, lane: i64, scalar: Option<Plain>) -> Value {
        let vector = self.evaluate(node, vector);
        let scalar = scalar.map(|scalar| self.evaluate(node, scalar));
        self.lanes.push(Lanes {
            node,
            vector,
            lane,
            scalar,
        });
        Value::Lanes(self.lanes.len() as u32 - 1)
    }

    fn write(&mut self, node: usize, cell: Cell, value: Value) {
        self.written
            .insert((node as u32, cell), (value, self.events.len() as u32));
        let writers = &mut self.writers[cell.index()];
        *writers = match *writers {
            Writers::None => Writers::One(node),
            Writers::One(only) if only == node => Writers::One(node),
            _ => Writers::Several,
        };
    }

    fn evaluate(&mut self, node: usize, source: Plain) -> Value {
        let cell = match source {
            Plain::Is(value) => return value,
            Plain::In(cell) => cell,
        };
        let value = self.current(node, cell);
        // So that no event is looked at twice for one cell.
        if self.spans[node].1.len() > 1 && self.side.cells.leaf(cell).is_some() {
            self.written
                .insert((node as u32, cell), (value, self.events.len() as u32));
        }
        value
    }

    /// What `cell` holds after all that `node` has run.
    fn current(&self, node: usize, cell: Cell) -> Value {
        let (side, events) = (self.side, &self.spans[node].1);
        let untouched = (Value::Merge(node as u32, cell), events.start as u32);
        let (value, since) = self
            .written
            .get(&(node as u32, cell))
            .copied()
            .unwrap_or(untouched);
        let leaf = side
            .cells
            .leaf(cell)
            .filter(|&leaf| !side.cells.is_reserved(leaf));
        let ends = |event: &Event| match (*event, leaf?) {
            (Event::Enter(block), leaf) => {
                (!side.live_ins[block].contains(&leaf)).then_some(Value::Undefined)
            }
            (Event::Call(step), leaf) => {
                let mask = self.instruction(step).mask.as_ref()?;
                (!mask.preserves(leaf)).then_some(Value::Clobbered(step as u32))
            }
        };
        let later = leaf.map_or(&[][..], |_| &self.events[since as usize..events.end]);
        later.iter().rev().find_map(ends).unwrap_or(value)
    }

    pub(crate) fn writes(&self, cell: Cell) -> bool {
        self.writers[cell.index()] != Writers::None
    }

    pub(crate) fn steps_of(&self, node: usize) -> Range<usize> {
        self.spans[node].0.clone()
    }

    pub(crate) fn instruction(&self, step: usize) -> &'a Decoded<'a> {
        &self.side.code[self.steps[step].position]
    }

    /// What `step` reads in one of its inputs, part by part.
    pub(crate) fn reading(&self, step: usize, input: &Input) -> Vec<(Key, Value)> {
        let values = &self.read[self.steps[step].first_read + input.offset..];
        input
            .parts
            .iter()
            .zip(values)
            .map(|(part, &value)| (part.key, value))
            .collect()
    }

    /// What `step` reads in the physical register `leaf`, in any of its inputs.
    pub(crate) fn read_in(&self, step: usize, leaf: Id<PhysReg>) -> impl Iterator<Item = Value> {
        let parts = self
            .instruction(step)
            .inputs
            .iter()
            .flat_map(|input| &input.parts);
        let values = parts.zip(&self.read[self.steps[step].first_read..]);
        values
            .filter(move |(part, _)| part.leaf == Some(leaf))
            .map(|(_, &value)| value)
    }

    /// What the `nth` kept register holds when `step` has returned.
    pub(crate) fn kept_by(&self, step: usize, nth: usize) -> Value {
        let inputs = self.instruction(step).inputs.last();
        self.read[self.steps[step].first_read
            + inputs.map_or(0, |last| last.offset + last.parts.len())
            + nth]
    }

    /// Which result it is, and the physical register that it is put in.
    pub(crate) fn output(&self, step: usize, write: u16) -> Option<(Output, Option<Id<PhysReg>>)> {
        match self.instruction(step).writes[usize::from(write)] {
            (cell, Source::Output(output)) => Some((output, self.side.cells.leaf(cell))),
            _ => None,
        }
    }

    /// The node that makes it.
    pub(crate) fn home(&self, value: Value) -> usize {
        match value {
            Value::Result(step, _) | Value::Clobbered(step) => self.steps[step as usize].node,
            Value::Merge(node, _) => node as usize,
            Value::Lanes(index) => self.lanes[index as usize].node,
            _ => 0,
        }
    }

    /// The same value, which is a [`Value::Merge`] only if several paths may bring it.
    pub(crate) fn resolve(&mut self, mut value: Value) -> Value {
        let mut passed = Vec::new();
        while let Value::Merge(node, cell) = value {
            let (node, leaf) = (node as usize, self.side.cells.leaf(cell));
            let earlier = match (
                self.writers[cell.index()],
                self.product.graph.predecessors(node),
            ) {
                (_, []) => leaf.map_or(Value::Undefined, Value::Argument),
                (Writers::None, _) if leaf.is_none() => Value::Undefined,
                (Writers::One(only), _)
                    if leaf.is_none()
                        && only != node
                        && self.product.dominators.dominates(only, node) =>
                {
                    self.current(only, cell)
                }
                (_, &[only]) => self.resolved.get(&value).copied().unwrap_or_else(|| {
                    passed.push(value);
                    self.current(only, cell)
                }),
                _ => break,
            };
            value = earlier;
        }
        // Most lookups are a step or two, and not worth the memory.
        self.resolved.extend(
            passed
                .into_iter()
                .step_by(4)
                .skip(1)
                .map(|merge| (merge, value)),
        );
        value
    }

    /// What the path through `predecessor` brings to a merge at `node`. Other values stay as they are.
    pub(crate) fn through(&self, value: Value, node: usize, predecessor: usize) -> Value {
        match value {
            Value::Merge(at, cell) if at as usize == node => self.current(predecessor, cell),
            _ => value,
        }
    }

    /// What the paths bring to `merge`, looking through the merges on the way from the node `after`.
    /// It stops at `most` values.
    pub(crate) fn origins(
        &mut self,
        merge: Value,
        after: Option<usize>,
        most: usize,
    ) -> Vec<Value> {
        let (mut open, mut seen, mut origins) = (vec![merge], HashSet::default(), Vec::new());
        while let Some(value) = open.pop().filter(|_| origins.len() < most) {
            match self.resolve(value) {
                value if !seen.insert(value) => {}
                Value::Merge(node, cell) if after.is_none_or(|after| node as usize > after) => {
                    let predecessors = self.product.graph.predecessors(node as usize).iter();
                    open.extend(predecessors.map(|&from| self.current(from, cell)));
                }
                value => origins.push(value),
            }
        }
        origins
    }

    /// As [`Trace::resolve`], and no merge either if all paths bring the same.
    pub(crate) fn simplify(&mut self, value: Value) -> Value {
        let (mut value, mut passed) = (self.resolve(value), Vec::new());
        while let Value::Merge(node, _) = value {
            if let Some(&known) = self.simplified.get(&value) {
                value = known;
                break;
            }
            passed.push(value);
            match self.origins(value, self.product.dominators.immediate(node as usize), 2)[..] {
                [only] => value = only,
                _ => break,
            }
        }
        self.simplified
            .extend(passed.into_iter().map(|merge| (merge, value)));
        value
    }
}
