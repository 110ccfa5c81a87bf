//! On every path, call frames are set up and destroyed in pairs of one size, and none is open at a
//! return. So each block has one state of the stack at its start, whichever edge leads there.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{BlockAttribute, Value};

use crate::code::{Block, Code};
use crate::error::Report;

#[derive(Clone, Copy, Default, PartialEq)]
struct Stack {
    is_open: bool,
    /// How many bytes the frames have taken.
    depth: i64,
}

pub(super) fn check(code: &Code, report: &mut Report) {
    if code
        .target
        .call_frame_setup
        .or(code.target.call_frame_destroy)
        .is_none()
    {
        return;
    }
    let mut entries: Vec<Option<Stack>> = vec![None; code.blocks.len()];
    let mut is_visited = vec![false; code.blocks.len()];
    for index in code.cfg.reverse_post_order() {
        let block = &code.blocks[index];
        let exit = through(code, block, *entries[index].get_or_insert_default(), report);
        is_visited[index] = true;
        for successor in code.successors(block) {
            if *entries[successor.index].get_or_insert(exit) == exit {
                continue;
            }
            if is_visited[successor.index] {
                report
                    .add(
                        block,
                        "The entry stack state of a successor is inconsistent.",
                    )
                    .note(format!("the successor is {}", successor.label()));
            } else {
                report
                    .add(
                        successor,
                        "The exit stack state of a predecessor is inconsistent.",
                    )
                    .note(format!("the predecessor is {}", block.label()));
            }
        }
    }
}

fn through(code: &Code, block: &Block, mut stack: Stack, report: &mut Report) -> Stack {
    let declared = block
        .source
        .attributes
        .iter()
        .find_map(|attribute| match attribute {
            BlockAttribute::CallFrameSize(bytes) => Some(i64::from(*bytes)),
            _ => None,
        });
    if declared.unwrap_or(0) != stack.depth {
        report
            .add(
                block,
                "Call frame size on entry does not match value computed from predecessor",
            )
            .note(format!("the predecessor leaves {} bytes", stack.depth));
    }
    let may_adjust =
        code.is_ssa || code.frame_info("adjustsStack").and_then(Value::as_bool) == Some(true);
    for head in block.heads() {
        let bytes = |index| head.immediate(index).unwrap_or(0);
        if Some(head.id) == code.target.call_frame_setup {
            report.require(
                !stack.is_open,
                head,
                "FrameSetup is after another FrameSetup",
            );
            // The second operand counts what was pushed before the frame was set up.
            stack = Stack {
                is_open: true,
                depth: stack.depth.wrapping_add(bytes(0)).wrapping_add(bytes(1)),
            };
        } else if Some(head.id) == code.target.call_frame_destroy {
            report.require(
                stack.is_open,
                head,
                "FrameDestroy is not after a FrameSetup",
            );
            let is_same_size = stack.depth.wrapping_abs() == bytes(0);
            report.require(
                !stack.is_open || is_same_size,
                head,
                "FrameDestroy <n> is after FrameSetup <m>",
            );
            stack = Stack {
                is_open: false,
                depth: stack.depth.wrapping_sub(bytes(0)),
            };
        } else {
            continue;
        }
        report.require(
            may_adjust,
            head,
            "AdjustsStack not set in presence of a frame pseudo instruction.",
        );
    }
    if block
        .heads()
        .next_back()
        .is_some_and(|last| last.is(Traits::RETURN))
    {
        report.require(
            !stack.is_open,
            block,
            "A return block ends with a FrameSetup.",
        );
        report.require(
            stack.depth == 0,
            block,
            "A return block ends with a nonzero stack adjustment.",
        );
    }
    stack
}
