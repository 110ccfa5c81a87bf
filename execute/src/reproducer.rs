//! A mismatch in words, and as a program that exits with 1 for as long as it is there.

use std::fmt::Write;

use mirfuzz_ir::eval::{self, Lane, Object, Place, Pointer};
use mirfuzz_ir::{Int, Layout, Operand, Type, Value};

use crate::caller::{address, at};
use crate::plan::{Datum, Plan, Role};
use crate::{Mismatch, Platform, Subject, build};

/// An account shows so many stretches of memory, and so many bytes of each.
const MOST_SHOWN: usize = 8;
const MOST_BYTES_SHOWN: usize = 64;

/// How to run a subject on the input that it fails on.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The IR of all but the subject's own module.
    pub driver: String,
    /// The options of the linker.
    pub link: Vec<String>,
    /// The words before the program's path.
    pub emulator: Vec<String>,
}

struct Scene<'a> {
    platform: &'a Platform,
    subject: &'a Subject,
    mismatch: &'a Mismatch,
    layout: Layout,
    role: Role,
    datum: Datum,
}

impl Mismatch {
    fn scene<'a>(&'a self, platform: &'a Platform, subject: &'a Subject) -> Scene<'a> {
        let check = subject.plan(self.spot).checks.get(self.spot.check).cloned();
        let (role, datum) = check.unwrap_or_else(|| (Role::Registers, Plan::registers(platform)));
        let layout = platform
            .semantics(&subject.module, subject.failing(self).1)
            .layout;
        Scene {
            platform,
            subject,
            mismatch: self,
            layout,
            role,
            datum,
        }
    }

    /// The input, and the expected and the actual value, in whole lines.
    pub fn account(&self, platform: &Platform, subject: &Subject) -> String {
        let scene = self.scene(platform, subject);
        scene.input() + &scene.outcome() + "\n"
    }

    pub fn recipe(&self, platform: &Platform, subject: &Subject) -> Recipe {
        let link = if self.link.is_empty() {
            crate::link::options_for(platform)
        } else {
            self.link.clone()
        };
        Recipe {
            driver: self.scene(platform, subject).driver(),
            link,
            emulator: platform.emulator(subject.failing(self).1),
        }
    }
}

impl Scene<'_> {
    fn place(&self, place: Place) -> String {
        match (self.subject.symbol(place.object), place.object) {
            (Some(name), _) if place.offset == 0 => format!("@{name}"),
            (Some(name), _) => format!("@{name}{:+}", place.offset),
            (None, Object::Arena) => format!("{:#x}", place.offset),
            (None, _) => "an address on the stack".to_owned(),
        }
    }

    fn scalar(&self, ty: &Type, lane: &Lane) -> String {
        let narrow = |bits: &Int| bits.resized(self.layout.width(ty), false);
        match (lane, ty.scalar()) {
            (Lane::Bits(bits), Type::Float(format)) => {
                format!("{} ({:#x})", format.decimal(bits), bits.unsigned())
            }
            (Lane::Bits(bits), Type::Int(1)) if bits.leading_zeros() + 1 >= bits.width() => {
                narrow(bits).to_string()
            }
            (Lane::Bits(bits), Type::Int(_))
                if narrow(bits)
                    .to_i64()
                    .is_some_and(|number| number.unsigned_abs() < 1000)
                    && narrow(bits) == *bits =>
            {
                bits.to_string()
            }
            (Lane::Bits(bits), _) => format!("{:#x}", bits.unsigned()),
            (Lane::Loose(loose), _) => format!(
                "{:#x}, with any bits in {:#x}",
                loose.0.unsigned(),
                loose.1.unsigned()
            ),
            (Lane::Nan { .. }, _) => "a NaN".to_owned(),
            (Lane::Address(pointer), _) => self.place(pointer.place),
            (Lane::AddressByte(pointer, index), _) => {
                format!("(byte {index} of {})", self.place(pointer.place))
            }
            (Lane::Poison | Lane::Opaque, _) => "anything".to_owned(),
        }
    }

    fn value(&self, ty: &Type, lanes: &[Lane]) -> String {
        let each = self
            .layout
            .lane_types(ty)
            .into_iter()
            .zip(lanes)
            .map(|(ty, lane)| self.scalar(ty, lane));
        let list = Vec::from_iter(each).join(", ");
        if ty.member(0).is_some() {
            format!("{ty} <{list}>")
        } else {
            format!("{ty} {list}")
        }
    }

    fn input(&self) -> String {
        let (trial, function) = (
            &self.subject.plan(self.mismatch.spot).trial,
            self.subject.function(),
        );
        let mut text = format!("The input of @{}:\n", function.name);
        for (parameter, lanes) in function.parameters.iter().zip(&trial.input.arguments) {
            let _ = writeln!(
                text,
                "  %{} = {}",
                parameter.name,
                self.value(&parameter.ty, lanes)
            );
        }
        let memory = Vec::from_iter(&trial.input.memory);
        for stretch in memory
            .chunk_by(|one, next| one.0.plus(1) == *next.0)
            .take(MOST_SHOWN)
        {
            let byte = |(_, lane): &(_, &Lane)| {
                lane.known().map_or_else(
                    || self.scalar(&Type::Int(8), lane),
                    |bits| format!("{:02x}", bits.unsigned()),
                )
            };
            let bytes = Vec::from_iter(stretch.iter().take(MOST_BYTES_SHOWN).map(byte)).join(" ");
            let more = if stretch.len() > MOST_BYTES_SHOWN {
                " ..."
            } else {
                ""
            };
            let _ = writeln!(
                text,
                "  the bytes at {}: {bytes}{more}",
                self.place(*stretch[0].0)
            );
        }
        for (index, ((callee, _), answer)) in trial
            .outcome
            .calls()
            .zip(&trial.input.answers)
            .enumerate()
            .take(MOST_SHOWN)
        {
            let function = self
                .subject
                .symbol(callee)
                .and_then(|name| self.subject.module.function(name));
            if let Some(function) = function.filter(|_| !answer.is_empty()) {
                let _ = writeln!(
                    text,
                    "  call {} (of @{}) returns {}",
                    index + 1,
                    function.name,
                    self.value(&function.result, answer)
                );
            }
        }
        if let Some(bits) = self
            .subject
            .failing(self.mismatch)
            .1
            .filter(|_| function.has_type(&Type::is_vector))
        {
            let _ = writeln!(text, "  vector registers have {bits} bits");
        }
        text
    }

    fn outcome(&self) -> String {
        let (expected, found) = match &self.mismatch.values {
            Ok(values) => values,
            Err(ending) => return format!("It should return, and ends with {ending}."),
        };
        let lane = self.mismatch.spot.lane;
        let within = |ty: &Type, first: usize| {
            if ty.is_vector() || first > 0 {
                format!("Lane {} of the", first + lane)
            } else {
                "The".to_owned()
            }
        };
        let (what, ty) = match &self.role {
            Role::Result(ty, first) => (format!("{} result", within(ty, *first)), ty),
            Role::Argument { call, argument, ty } => (
                format!(
                    "{} argument {} of call {}",
                    within(ty, 0),
                    argument + 1,
                    call + 1
                ),
                ty,
            ),
            Role::Memory => {
                let (place, found) = (
                    self.place(self.datum.place.plus(lane as i64)),
                    found.unsigned(),
                );
                return format!("The byte at {place} should be {expected}, and is {found:#x}.");
            }
            Role::CallCount => {
                return format!(
                    "It should make {} calls, and makes others.",
                    self.subject
                        .plan(self.mismatch.spot)
                        .trial
                        .outcome
                        .calls()
                        .count()
                );
            }
            Role::Callee(call) => {
                return format!(
                    "Call {} is of another function than it should be.",
                    call + 1
                );
            }
            Role::Registers => {
                return format!(
                    "It should preserve {}, and does not.",
                    Plan::register(self.platform, lane)
                );
            }
        };
        format!(
            "{what} should be {}, and is {}.",
            self.scalar(ty, expected),
            self.scalar(ty, &found.clone().into())
        )
    }

    /// As a constant of IR.
    fn pointer(&self, place: Place) -> String {
        match self.subject.symbol(place.object) {
            Some(name) => format!("getelementptr (i8, ptr @{name}, i32 {})", place.offset),
            None => address(place.offset as u64),
        }
    }

    fn store(&self, datum: &Datum) -> String {
        let (place, size) = (
            self.pointer(datum.place),
            i64::from(self.layout.width(datum.lane_type()) / 8),
        );
        let value = match datum.ty {
            Type::Array(..) => {
                let bytes = datum
                    .lanes
                    .iter()
                    .map(|lane| lane.known().map_or(0, |bits| bits.low_u128() as u8));
                Operand::new(datum.ty.clone(), Value::Bytes(bytes.collect()))
            }
            _ => eval::constant(&self.layout, &datum.ty, &datum.lanes),
        };
        let mut text = format!("  store {value}, ptr {place}, align 1\n");
        let first_byte = if self.layout.is_big_endian {
            self.layout.pointer_width() / 8 - 1
        } else {
            0
        };
        for (index, lane) in (0..).zip(&datum.lanes) {
            match lane {
                Lane::AddressByte(_, byte) if *byte != first_byte => {}
                Lane::Address(pointer) | Lane::AddressByte(pointer, _) => {
                    let _ = writeln!(
                        text,
                        "  store ptr {}, ptr {}, align 1",
                        self.pointer(pointer.place),
                        self.pointer(datum.place.plus(index * size))
                    );
                }
                _ => {}
            }
        }
        text
    }

    /// Instructions that make `%wrong`.
    fn test(&self) -> String {
        let Ok((expected, _)) = &self.mismatch.values else {
            return "  %wrong = or i1 false, false\n".to_owned();
        };
        let width = self.layout.width(self.datum.lane_type());
        let (int, place) = (
            Type::Int(width),
            self.datum
                .place
                .plus(self.mismatch.spot.lane as i64 * i64::from(width / 8)),
        );
        let address_test = |pointer: &Pointer, byte: u32| {
            format!(
                "  %address = ptrtoint ptr {} to i128\n  %shifted = lshr i128 %address, {}\n  %expected = trunc i128 %shifted to {int}\n  %wrong = icmp ne {int} %actual, %expected\n",
                self.pointer(pointer.place),
                8 * byte
            )
        };
        let test = match expected {
            Lane::Nan { format, .. } => format!(
                "  %magnitude = and {int} %actual, {}\n  %wrong = icmp ule {int} %magnitude, {}\n",
                !&format.sign(),
                format.infinity()
            ),
            Lane::Address(pointer) if self.subject.symbol(pointer.place.object).is_some() => {
                address_test(pointer, 0)
            }
            Lane::AddressByte(pointer, byte)
                if self.subject.symbol(pointer.place.object).is_some() =>
            {
                address_test(pointer, *byte)
            }
            _ => {
                let (fixed, free) = expected
                    .split(width)
                    .unwrap_or((Int::zero(width), Int::ones(width)));
                format!(
                    "  %specified = and {int} %actual, {}\n  %wrong = icmp ne {int} %specified, {fixed}\n",
                    !&free
                )
            }
        };
        format!(
            "  %actual = load volatile {int}, ptr {}, align 1\n{test}",
            self.pointer(place)
        )
    }

    fn driver(&self) -> String {
        let Scene {
            platform, subject, ..
        } = *self;
        let (convention, registers) = (platform.machine.convention, Plan::registers(platform));
        let stores = subject
            .plan(self.mismatch.spot)
            .writes
            .iter()
            .chain([&registers])
            .map(|datum| self.store(datum));
        // The caller is the one that ran, since what it leaves in other registers may be what shows the fault.
        let main = format!(
            "define {convention} i32 @main() nounwind {{\n{}  store ptr @{}, ptr {}\n  call {convention} void @run(ptr @caller, ptr {})\n{}  %status = zext i1 %wrong to i32\n  ret i32 %status\n}}\n",
            String::from_iter(stores),
            subject.name,
            address(at::FUNCTION),
            address(at::STATE),
            self.test()
        );
        let caller = format!(
            "define {convention} void @caller{}",
            subject.caller(platform)
        );
        let functions = subject
            .module
            .functions()
            .filter(|function| function.is_definition());
        let mut declarations = String::from_iter(functions.map(|function| {
            let mut declared = function.declaration();
            declared.attributes.0.clear();
            format!("{declared}\n")
        }));
        let variables = subject
            .module
            .variables()
            .filter(|variable| variable.initializer.is_some());
        declarations
            .extend(variables.map(|variable| format!("@{} = external global i8\n", variable.name)));
        [
            main,
            caller,
            declarations,
            subject.support.clone(),
            build::shared(platform),
            subject.flags(),
            build::assembly(platform),
        ]
        .concat()
    }
}
