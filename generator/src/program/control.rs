//! Steps that call, branch and loop, with other steps inside.

use super::writer::Writer;
use super::{Program, arithmetic, memory};
use crate::probes::Width::Fixed;
use crate::probes::{I8, I16, I32, Ty};

const MOST_STEPS_INSIDE: usize = 6;
const DEEPEST: usize = 3;
const MOST_PHIS: usize = 3;
/// Enough for a jump table, and a power of two.
const CASES: usize = 16;
const SWITCH_TARGETS: usize = 4;

pub(super) fn nested(writer: &mut Writer<'_>) {
    if writer.depth < DEEPEST {
        writer.depth += 1;
        let count = writer.dice.below(MOST_STEPS_INSIDE + 1);
        writer.steps(count);
        writer.depth -= 1;
    }
}

pub(super) fn call(writer: &mut Writer<'_>) {
    let (one, other) = (writer.operand(I32), writer.operand(I32));
    writer.define(I32, format!("call i32 @callee(i32 {one}, i32 {other})"));
}

fn phi_types(writer: &mut Writer<'_>) -> Vec<Ty> {
    let count = writer.dice.below(MOST_PHIS + 1);
    (0..count).map(|_| writer.any_type()).collect()
}

pub(super) fn branch(writer: &mut Writer<'_>) {
    let ty = writer.ty(|ty| !ty.is_vector()).unwrap_or(I32);
    let test = arithmetic::condition(writer, ty, true);
    let sides = [writer.name(), writer.name()];
    writer.line(format!(
        "br i1 {test}, label {}, label {}",
        sides[0], sides[1]
    ));
    join(writer, &sides);
}

pub(super) fn switch(writer: &mut Writer<'_>) {
    let any = memory::fixed_load(writer, I32);
    let index = writer.temporary(format!("and i32 {any}, {}", CASES - 1));
    let sides = Vec::from_iter((0..SWITCH_TARGETS).map(|_| writer.name()));
    let case = |case| format!(" i32 {case}, label {}", sides[case % SWITCH_TARGETS]);
    let cases: String = (1..CASES).map(case).collect();
    writer.line(format!("switch i32 {index}, label {} [{cases} ]", sides[0]));
    join(writer, &sides);
}

/// Fills the blocks that a branch leads to, and the one where they meet.
fn join(writer: &mut Writer<'_>, sides: &[String]) {
    let (types, after) = (phi_types(writer), writer.name());
    let mut incoming = vec![Vec::new(); types.len()];
    for side in sides {
        let outer = writer.scope.len();
        writer.start_block(side);
        nested(writer);
        for (&ty, incoming) in types.iter().zip(&mut incoming) {
            incoming.push(format!("[ {}, {} ]", writer.operand(ty), writer.block));
        }
        writer.close_scope(outer);
        writer.line(format!("br label {after}"));
    }
    writer.start_block(&after);
    for (ty, incoming) in types.into_iter().zip(incoming) {
        writer.define(ty, format!("phi {ty} {}", incoming.join(", ")));
    }
}

/// A value that goes round a loop.
struct Carried {
    ty: String,
    phi: String,
    next: String,
}

/// A loop that runs its body a given number of times, which is not zero.
struct Loop {
    header: String,
    latch: String,
    /// The last counts the iterations that are left.
    carried: Vec<Carried>,
}

impl Loop {
    /// `initial` has the type and the first value of what is carried.
    fn start(writer: &mut Writer<'_>, count: String, mut initial: Vec<(String, String)>) -> Loop {
        initial.push((I32.to_string(), count));
        let (header, latch, before) = (writer.name(), writer.name(), writer.block.clone());
        writer.line(format!("br label {header}"));
        writer.start_block(&header);
        let carry = |(ty, first)| {
            let next = writer.name();
            let phi = writer.temporary(format!(
                "phi {ty} [ {first}, {before} ], [ {next}, {latch} ]"
            ));
            Carried { ty, phi, next }
        };
        let carried = initial.into_iter().map(carry).collect();
        Loop {
            header,
            latch,
            carried,
        }
    }

    /// `updates` are the instructions that give the next value of what is carried.
    fn end(&self, writer: &mut Writer<'_>, mut updates: Vec<String>) {
        let left = &self.carried[updates.len()];
        updates.push(format!("sub {} {}, 1", left.ty, left.phi));
        writer.line(format!("br label {}", self.latch));
        writer.start_block(&self.latch);
        for (carried, update) in self.carried.iter().zip(updates) {
            writer.line(format!("{} = {update}", carried.next));
        }
        let (again, after) = (
            writer.temporary(format!("icmp ne i32 {}, 0", left.next)),
            writer.name(),
        );
        writer.line(format!(
            "br i1 {again}, label {}, label {after}",
            self.header
        ));
        writer.start_block(&after);
    }
}

pub(super) fn repeat(writer: &mut Writer<'_>) {
    let types = [&[I32][..], &phi_types(writer)].concat();
    let initial = types
        .iter()
        .map(|&ty| (ty.to_string(), writer.operand(ty)))
        .collect();
    let any = writer.operand(I32);
    let few = writer.temporary(format!("and i32 {any}, 3"));
    let count = writer.temporary(format!("add i32 {few}, 2"));
    let repeat = Loop::start(writer, count, initial);
    for (carried, &ty) in repeat.carried.iter().zip(&types).skip(1) {
        writer.bring_into_scope(carried.phi.clone(), ty);
    }
    nested(writer);
    // The first is a hash of one value from each iteration, so that none can be left out unseen.
    let hash = &repeat.carried[0];
    let (scaled, value) = (
        writer.temporary(format!("mul i32 {}, 5", hash.phi)),
        writer.operand(I32),
    );
    let mut updates = vec![format!("add i32 {scaled}, {value}")];
    for &ty in &types[1..] {
        updates.push(format!("freeze {ty} {}", writer.operand(ty)));
    }
    repeat.end(writer, updates);
    memory::observe(writer, &hash.next, I32);
}

/// A loop over a number of elements that need not fill the last vector, which MVE can predicate.
pub(super) fn predicated_loop(writer: &mut Writer<'_>) {
    const MOST_BYTES: u32 = Program::INPUT_BYTES as u32 / 2;
    if writer.program.target.name() != "thumb2" {
        return;
    }
    let ty = writer.choose(&[I8, I16, I32]).vector(Fixed(128));
    let (bits, lanes, mask, name) = (ty.bits(), ty.lanes(), ty.mask(), ty.mangled());
    let (any, align) = (writer.operand(I32), bits / 8);
    let last = writer.temporary(format!("and i32 {any}, {}", MOST_BYTES / align - 1));
    let elements = writer.temporary(format!("add i32 {last}, 1"));
    let whole = writer.temporary(format!("udiv i32 {last}, {lanes}"));
    let count = writer.temporary(format!("add i32 {whole}, 1"));
    let output = memory::output(writer, MOST_BYTES as usize, align as usize);
    let initial = [
        ("i32", elements),
        ("ptr", "%memory".to_owned()),
        ("ptr", output),
    ];
    let initial = initial.map(|(ty, first)| (ty.to_owned(), first));
    let other = writer.operand(ty);
    let repeat = Loop::start(writer, count, initial.into());

    let [left, from, to] = [0, 1, 2].map(|index| &repeat.carried[index].phi);
    let active = writer.temporary(format!("call {mask} @llvm.arm.mve.vctp{bits}(i32 {left})"));
    let rest = format!("i32 {align}, {mask} {active}");
    let load =
        format!("call {ty} @llvm.masked.load.{name}.p0(ptr {from}, {rest}, {ty} zeroinitializer)");
    let (loaded, operation) = (
        writer.temporary(load),
        writer.choose(&["add", "mul", "xor"]),
    );
    let result = writer.temporary(format!("{operation} {ty} {loaded}, {other}"));
    if writer.dice.chance(0.5) {
        writer.bring_into_scope(result.clone(), ty);
        nested(writer);
    }
    writer.line(format!(
        "call void @llvm.masked.store.{name}.p0({ty} {result}, ptr {to}, {rest})"
    ));
    let advanced = |pointer| format!("getelementptr {ty}, ptr {pointer}, i32 1");
    repeat.end(
        writer,
        vec![
            format!("sub i32 {left}, {lanes}"),
            advanced(from),
            advanced(to),
        ],
    );
}
