//! Which functions hold an instruction that their subtarget lacks.
//!
//! A release build selects many an intrinsic without asking for its feature, and its later passes then
//! fail in ways that no user could see. The assembler does ask.

use std::collections::BTreeSet;

use mirfuzz_llvm::{Args, Language};

use crate::{Context, Error};

/// How the assemblers say so.
const COMPLAINTS: [&str; 2] = [" requires", "not supported on"];

/// The indices of those among `assemblies`.
pub(super) fn unavailable(
    cx: Context<'_>,
    args: &Args,
    assemblies: &[&str],
) -> Result<BTreeSet<usize>, Error> {
    let (mut owners, mut module) = (Vec::new(), String::new());
    for (index, assembly) in assemblies.iter().enumerate() {
        let lines = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
        for line in lines.filter(|line| !line.starts_with('.') && !line.contains(['"', '\\'])) {
            owners.push(index);
            module += &format!("module asm \"{line}\"\n");
        }
    }
    let log = cx
        .run(&args.target().with("-filetype=obj"), Language::Ir, &module)?
        .stderr;
    let owner = |line: &str| {
        let (number, message) = line.split_once("<inline asm>:")?.1.split_once(':')?;
        let is_lacking = COMPLAINTS.iter().any(|words| message.contains(words));
        let place = number.parse::<usize>().ok()?.checked_sub(1)?;
        owners.get(place).copied().filter(|_| is_lacking)
    };
    Ok(log.lines().filter_map(owner).collect())
}
