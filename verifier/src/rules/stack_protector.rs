//! Once the frame is laid out, the stack protector lies between the locals and the return address.

use std::ops::Range;

use mirfuzz_mir::{Operand, StackObject, StackObjectKind, StackSlot, Value};

use crate::code::Code;
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    let is_laid_out = code
        .frame_info("stackSize")
        .and_then(Value::as_integer)
        .is_some_and(|size: u64| size > 0);
    let Some(protector) = protector(code).filter(|_| is_laid_out && code.since(21)) else {
        return;
    };
    let guard = bytes(protector);
    let locals = code
        .function
        .stack
        .iter()
        .filter(|object| object.id != protector.id && is_local(object));
    for object in locals {
        let local = bytes(object);
        let is_beyond = if code.target.stack_grows_down {
            local.start >= guard.start
        } else {
            local.start <= guard.start
        };
        if guard.start < local.end && local.start < guard.end {
            report.add(
                object.position,
                "Stack protector overlaps with another stack object",
            );
        } else if is_beyond {
            report.add(
                object.position,
                "Stack protector is not the top-most object on the stack",
            );
        }
    }
}

fn protector<'a>(code: &Code<'a>) -> Option<&'a StackObject> {
    let Ok(Operand::Stack(StackSlot::Ordinary(id))) =
        code.frame_info("stackProtector")?.as_str()?.parse()
    else {
        return None;
    };
    code.function.stack.iter().find(|object| object.id == id)
}

fn is_local(object: &StackObject) -> bool {
    let stack = object.other.get("stack-id").and_then(Value::as_str);
    object
        .kind
        .is_none_or(|kind| kind == StackObjectKind::Default)
        && stack.is_none_or(|stack| stack == "default")
}

fn bytes(object: &StackObject) -> Range<i128> {
    let start = i128::from(object.offset.unwrap_or(0));
    start..start + i128::from(object.size.unwrap_or(0))
}
