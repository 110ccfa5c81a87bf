//! Calls, and what attributes say of the values that they pass.

use smallvec::smallvec;

use super::intrinsics::{self, Argument, Invocation};
use super::machine::Machine;
use super::memory::is_in_arena;
use super::program::{agree, numbers};
use super::{Evaluated, Event, Lane, Lanes, Object, Pointer, Stop, unsupported};
use crate::{
    Attribute, Attributes, Call, Class, Flags, Function, Instruction, Int, Item, Type, Value,
};

/// A value from outside that breaks its attributes is chosen again so many times.
const MOST_CHOICES: usize = 8;

/// The words of `nofpclass`, from the lowest bit of a [`Class`].
const CLASSES: [&str; 10] = [
    "snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf",
];

fn classes(text: &str) -> Class {
    let is_named = |class: &str| {
        text.split(' ')
            .any(|word| word == "all" || word == class || word == &class[1..])
    };
    let named = (0..).zip(CLASSES).filter(|(_, class)| is_named(class));
    Class::from_bits_retain(
        text.parse()
            .unwrap_or_else(|_| named.map(|(bit, _)| 1 << bit).sum()),
    )
}

fn is_dereferenceable(lane: &Lane) -> bool {
    matches!(lane, Lane::Address(_)) || lane.known().is_some_and(is_in_arena)
}

impl<'m> Machine<'_, 'm> {
    pub(super) fn call(
        &mut self,
        instruction: &'m Instruction,
        call: &'m Call,
    ) -> Evaluated<Lanes> {
        if let Some((tag, _)) = call.bundles.first().filter(|_| {
            instruction
                .callee()
                .is_none_or(|name| &**name != "llvm.assume")
        }) {
            return unsupported(format_args!("the operand bundle {tag}"));
        }
        let mut arguments = Vec::new();
        for (operand, attributes) in instruction.arguments().iter().zip(&call.arguments) {
            let mut lanes = self.operand(operand)?;
            self.constrain(&operand.ty, attributes, &mut lanes)?;
            arguments.push(Argument {
                operand,
                attributes,
                lanes,
            });
        }
        let invocation = Invocation {
            ty: &instruction.ty,
            flags: instruction.flags,
            arguments,
        };
        let mut result = match &instruction.operands[0].value {
            Value::Global(name) if name.starts_with("llvm.") => {
                intrinsics::call(self, name, invocation)?
            }
            Value::Other(text) if text.starts_with("asm") => return unsupported("inline assembly"),
            _ => self.call_function(instruction, invocation)?,
        };
        if result.len() != self.lanes(&instruction.ty)? {
            return unsupported(format_args!(
                "{} with that result",
                instruction.operands[0].bare()
            ));
        }
        if !instruction.flags.is_empty() {
            self.relax(&instruction.ty, instruction.flags, &mut result);
        }
        self.constrain(&instruction.ty, &call.prefix, &mut result)?;
        self.constrain_by_metadata(instruction, &mut result)?;
        if call.attributes.has("noreturn") {
            Err(Stop::NoReturn)
        } else {
            Ok(result)
        }
    }

    fn call_function(
        &mut self,
        instruction: &'m Instruction,
        invocation: Invocation<'m>,
    ) -> Evaluated<Lanes> {
        let program = self.program;
        let object = match self.operand(&instruction.operands[0])?[..] {
            [Lane::Address(pointer)] if pointer.place.offset == 0 => pointer.place.object,
            _ => Object::Arena,
        };
        let Some(callee) = program.callee(object) else {
            return Err(Stop::Undefined("a call of what is no function"));
        };
        if !agree(&instruction.signature(), callee) {
            return Err(Stop::Undefined("a call does not match its callee"));
        }
        if let Some(name) = intrinsics::of_library(callee) {
            return intrinsics::call_library(self, name, invocation);
        }
        let mut arguments = Vec::from_iter(
            invocation
                .arguments
                .into_iter()
                .map(|argument| argument.lanes),
        );
        if let Object::Global(index) = object
            && let Item::Function(defined) = &program.module.items[index]
            && defined.is_definition()
        {
            return self.enter(defined, arguments);
        }
        if callee.attributes.has("noreturn") {
            return Err(Stop::NoReturn);
        }
        arguments.truncate(callee.parameters.len());
        for (parameter, lanes) in callee.parameters.iter().zip(&mut arguments) {
            self.constrain(&parameter.ty, &parameter.attributes, lanes)?;
            if let Some(ty) = parameter.attributes.ty("byval") {
                let address = lanes.first().unwrap_or(&Lane::Poison);
                *lanes = self
                    .read_bytes(address, self.layout().store_size(ty))?
                    .into();
            }
        }
        let mut result = self.answer(instruction, callee, &arguments)?;
        if !program.is_pure(callee) {
            self.events.push(Event::Call {
                callee: object,
                arguments,
            });
        }
        self.constrain(&callee.result, &callee.prefix, &mut result)
            .map(|()| result)
    }

    /// What a function with no body returns.
    fn answer(
        &mut self,
        instruction: &Instruction,
        callee: &Function,
        arguments: &[Lanes],
    ) -> Evaluated<Lanes> {
        let returned = callee
            .parameters
            .iter()
            .position(|parameter| parameter.attributes.has("returned"));
        if returned.is_none()
            && instruction
                .signature()
                .parameters
                .iter()
                .any(|one| one.attributes.has("returned"))
        {
            return unsupported("`returned` on a call alone");
        }
        let returned = returned.map(|index| arguments[index].clone());
        if self.program.is_pure(callee) {
            return returned.map_or_else(
                || self.filled(&callee.result, |width| Int::zero(width).into()),
                Ok,
            );
        }
        if self.input.answers.len() <= self.answered {
            let answer = self.choose(
                &callee.result,
                instruction.result.as_deref(),
                &callee.prefix,
            )?;
            self.input.answers.push(answer);
        }
        self.answered += 1;
        Ok(returned.unwrap_or_else(|| self.input.answers[self.answered - 1].clone()))
    }

    /// A value from outside, which will have the name `name`.
    pub(super) fn choose(
        &mut self,
        ty: &Type,
        name: Option<&str>,
        attributes: &Attributes,
    ) -> Evaluated<Lanes> {
        self.lanes(ty)?;
        if let Some(&index) = name
            .and_then(|name| self.program.called.get(name))
            .filter(|_| *ty == Type::POINTER)
        {
            return Ok(smallvec![Lane::Address(Pointer::to(
                Object::Callback(index),
                1
            ))]);
        }
        let layout = self.layout();
        let mut lanes = Lanes::new();
        for _ in 0..MOST_CHOICES {
            lanes = self.chooser.value(layout, ty);
            let mut allowed = lanes.clone();
            if self.constrain(ty, attributes, &mut allowed).is_ok() && allowed == lanes {
                break;
            }
        }
        Ok(lanes)
    }

    /// Makes poison of the lanes that break `attributes`.
    pub(super) fn constrain(
        &self,
        ty: &Type,
        attributes: &Attributes,
        lanes: &mut Lanes,
    ) -> Evaluated<()> {
        let width = self.layout().width(ty);
        for attribute in &attributes.0 {
            let argument = match attribute {
                Attribute::Applied(_, argument) | Attribute::Spaced(_, argument) => argument,
                _ => "",
            };
            let mut keep = |holds: &dyn Fn(&Lane) -> bool| {
                lanes
                    .iter_mut()
                    .filter(|lane| !holds(lane))
                    .for_each(|lane| *lane = Lane::Poison);
            };
            match attribute.key() {
                "range" if width > 0 => {
                    let bounds = Vec::from_iter(
                        numbers(argument)
                            .into_iter()
                            .map(|bound| Int::wrapping(width, bound)),
                    );
                    let has = |bits: &Int, [low, high]: &[Int; 2]| {
                        (bits - low).compare(&(high - low), false).is_lt()
                    };
                    keep(&|lane| {
                        lane.known().is_some_and(|bits| {
                            bounds.as_chunks().0.iter().any(|range| has(bits, range))
                        })
                    });
                }
                "nonnull" => keep(&|lane| {
                    matches!(lane, Lane::Address(_))
                        || lane.known().is_some_and(|bits| !bits.is_zero())
                }),
                "align" | "byval" if matches!(ty.scalar(), Type::Pointer(_)) => {
                    // The caller copies a `byval` argument as if it had the alignment of its slot.
                    let natural = attributes
                        .ty("byval")
                        .map_or(1, |copied| self.layout().alignment(copied));
                    let stated = attributes.number("align").unwrap_or(natural);
                    let low = Int::new(width, stated.saturating_sub(1));
                    keep(&|lane| {
                        lane.split(width)
                            .is_some_and(|(fixed, free)| (&(&fixed | &free) & &low).is_zero())
                    });
                }
                "nofpclass" if let Some(format) = ty.format() => {
                    let real = self.real(format, Flags::empty());
                    keep(&|lane| real.excluding(classes(argument), lane) != Lane::Poison);
                }
                "dereferenceable" if !lanes.iter().all(is_dereferenceable) => {
                    return Err(Stop::Undefined(
                        "a pointer cannot be dereferenced as it says",
                    ));
                }
                _ => {}
            }
        }
        // Bits that are only unknown, as those of a frozen value, break no promise. `undef` does,
        // but LLVM then only takes it for some value.
        match attributes.has("noundef") && lanes.contains(&Lane::Poison) {
            true => Err(Stop::Undefined("poison where `noundef` is promised")),
            false => Ok(()),
        }
    }
}
