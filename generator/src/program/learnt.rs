//! Steps that call an intrinsic of the target.

use std::fmt;

use super::writer::Writer;
use super::{Program, memory};
use crate::probes::{I32, Ty};

/// How often an operand is the result of an earlier call, where one has its type.
const CHAINED: f64 = 0.6;

/// A call of an intrinsic on integers and their vectors. It displays as IR without its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    name: String,
    result: Ty,
    /// Each with its value, if that is a constant.
    arguments: Vec<(Ty, Option<u32>)>,
}

impl Call {
    /// From what it displays as, or from a probe's body.
    pub fn read(text: &str) -> Option<Call> {
        let (result, rest) = text.trim_start_matches("%r = call ").split_once(" @")?;
        let (name, arguments) = rest.strip_suffix(')')?.split_once('(')?;
        let argument = |text: &str| match text.rsplit_once(' ')? {
            (ty, value) if value.starts_with('%') => Some((held(ty)?, None)),
            (ty, value) => Some((Ty::read_integer(ty)?, Some(value.parse().ok()?))),
        };
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._".contains(letter);
        let arguments: Vec<_> = arguments.split(", ").map(argument).collect::<Option<_>>()?;
        let has_input = arguments.iter().any(|(_, constant)| constant.is_none());
        (name.chars().all(is_plain) && has_input).then_some(Call {
            name: name.to_owned(),
            result: held(result)?,
            arguments,
        })
    }

    /// With its type suffixes.
    pub fn intrinsic(&self) -> &str {
        &self.name
    }

    fn text(&self, mut value: impl FnMut(Ty) -> String) -> String {
        let argument = |&(ty, constant): &(Ty, Option<u32>)| {
            let value = constant.map_or_else(|| value(ty), |constant| constant.to_string());
            format!("{ty} {value}")
        };
        let arguments = Vec::from_iter(self.arguments.iter().map(argument));
        format!("{} @{}({})", self.result, self.name, arguments.join(", "))
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(|_| "%".to_owned()))
    }
}

/// A type whose values a program can load and store.
fn held(text: &str) -> Option<Ty> {
    let fits = |ty: &Ty| {
        let bits = ty.bits() * ty.lanes();
        (8..=2 * I32.bits()).contains(&ty.bits())
            && bits.is_power_of_two()
            && bits as usize / 8 <= Program::INPUT_BYTES
    };
    Ty::read_integer(text).filter(fits)
}

/// No operand is a constant, with which LLVM might fold the call to something undefined.
pub(super) fn call(writer: &mut Writer<'_>) {
    let Some(call) = writer.dice.pick(writer.calls) else {
        return;
    };
    let text = call.text(|ty| {
        let earlier = writer.latest_result(ty);
        let earlier = earlier.filter(|_| writer.dice.chance(CHAINED));
        earlier.unwrap_or_else(|| memory::volatile_load(writer, ty))
    });
    let name = writer.define(call.result, format!("call {text}"));
    writer.results.push(name);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_on_integers_is_read() {
        let call = Call::read("%r = call <4 x i32> @llvm.x.y(<16 x i8> %a, i1 1)").unwrap();
        assert_eq!(call.to_string(), "<4 x i32> @llvm.x.y(<16 x i8> %, i1 1)");
        assert_eq!(Call::read(&call.to_string()), Some(call));
        for text in [
            "i32 @llvm.x(ptr %)",
            "float @llvm.x(i32 %)",
            "<vscale x 4 x i32> @llvm.x(i32 %)",
            "i32 @llvm.x(i32 7)",
            "i32 @a() store i32 0, ptr null call i32 @b(i32 %)",
        ] {
            assert_eq!(Call::read(text), None, "{text}");
        }
    }
}
