//! Finds the basic blocks, by one linear sweep over the code.
//!
//! Compilers for x86-64 keep jump tables out of `.text`, so the sweep stays in step. A block that
//! is entered only through such a table is found because it follows a jump or a return.

use iced_x86::{Mnemonic, OpKind};

use super::{Binary, decoded};

impl Binary<'_> {
    /// Where each starts, in order.
    pub(super) fn blocks(&self, function_starts: &[u64]) -> Vec<u64> {
        of_code(self.code, self.text.start, function_starts)
    }
}

fn of_code(code: &[u8], address: u64, function_starts: &[u64]) -> Vec<u64> {
    let mut is_instruction = vec![false; code.len()];
    let (mut leaders, mut follows_branch) = (function_starts.to_vec(), true);
    for instruction in decoded(code, address) {
        is_instruction[(instruction.ip() - address) as usize] = true;
        if follows_branch {
            leaders.push(instruction.ip());
        }
        let (mnemonic, is_direct) = (
            instruction.mnemonic(),
            instruction.op0_kind() == OpKind::NearBranch64,
        );
        if is_direct {
            leaders.push(instruction.near_branch64());
        }
        follows_branch = is_direct && mnemonic != Mnemonic::Call
            || matches!(mnemonic, Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2);
    }
    // Taking the mark also drops a leader that comes twice.
    leaders.retain(|leader| {
        let mark = is_instruction.get_mut(leader.wrapping_sub(address) as usize);
        mark.is_some_and(std::mem::take)
    });
    leaders.sort_unstable();
    leaders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_start_at_targets_and_after_branches_but_not_in_padding() {
        let code = [
            &[0x85, 0xff][..],         // 0: test edi, edi
            &[0x74, 0x07],             // 2: je 11
            &[0xe8, 0x05, 0, 0, 0],    // 4: call 14
            &[0xff, 0xc0],             // 9: inc eax
            &[0xc3],                   // 11: ret
            &[0xcc, 0x90],             // 12: padding
            &[0xeb, 0xf5],             // 14: jmp 5, which is inside the call
            &[0xe9, 0, 0, 0xff, 0x7f], // 16: jmp far outside
        ];
        assert_eq!(of_code(&code.concat(), 0, &[]), [0, 4, 11, 14, 16]);
        // A call may never return, and have another function after it.
        assert_eq!(
            of_code(&code.concat(), 100, &[109]),
            [100, 104, 109, 111, 114, 116]
        );
    }
}
