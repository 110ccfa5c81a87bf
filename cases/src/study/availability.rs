//! Which functions hold an instruction that their subtarget lacks.
//!
//! A release build selects many an intrinsic without asking for its feature, and its later passes then
//! fail in ways that no user could see. The assembler does ask.

use std::collections::BTreeSet;

use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::target::Quirks;
use mirfuzz_oracle::Context;

use crate::Error;

const ANY_ERROR: &str = "error: ";
/// How all assemblers say so.
const COMPLAINTS: [&str; 2] = [" requires", "not supported on"];

/// The indices of those among `assemblies`.
pub(super) fn unavailable(
    cx: Context<'_>,
    args: &Args,
    assemblies: &[&str],
) -> Result<BTreeSet<usize>, Error> {
    let quirks = cx.llvm.describe(args)?.quirks;
    let (mut owners, mut module) = (Vec::new(), String::new());
    for (index, assembly) in assemblies.iter().enumerate() {
        let lines = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
        for line in lines.filter(|line| !line.starts_with('.') && !line.contains(['"', '\\'])) {
            owners.push((index, line));
            module += &format!("module asm \"{line}\"\n");
        }
    }
    let log = cx
        .run(&args.target().with("-filetype=obj"), Language::Ir, &module)?
        .stderr;
    Ok(log
        .lines()
        .filter_map(|line| blamed(line, &owners, quirks))
        .collect())
}

/// `owners` has each line of the assembly, after its function.
fn blamed(line: &str, owners: &[(usize, &str)], quirks: &Quirks) -> Option<usize> {
    let (number, _) = line.split_once("<inline asm>:")?.1.split_once(':')?;
    let place = number.parse::<usize>().ok()?.checked_sub(1)?;
    let &(owner, instruction) = owners.get(place)?;
    // Labels are left out of the module, so an instruction that names one has an error anyway.
    let names_label = instruction.contains(".L");
    let holds = |words| line.contains(words) && !(names_label && words == ANY_ERROR);
    let mut complaints = COMPLAINTS
        .into_iter()
        .chain(quirks.missing_feature_complaint);
    complaints.any(holds).then_some(owner)
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::time::Duration;

    use mirfuzz_llvm::Llvm;

    use super::*;

    #[test]
    fn an_error_may_be_named_before_its_position_or_after_it() {
        let owners = [(7, "vld1.8 {d0, d1, d2}, [r0]")];
        let after = "<inline asm>:1:12: error: '}' expected";
        let before = "error: <inline asm>:1:12: '}' expected";
        assert_eq!(
            [after, before].map(|line| blamed(line, &owners, Quirks::of("arm"))),
            [Some(7); 2]
        );
    }

    #[test]
    fn the_assembler_tells_what_a_subtarget_lacks() {
        let chosen = std::env::var_os("MIRFUZZ_LLC");
        let cx = Context {
            llvm: &Llvm::locate(chosen.as_deref().map(Path::new)).unwrap(),
            against: None,
            contrast: Default::default(),
            options: &Args::default(),
            unchecked: None,
            selections: None,
            memo: None,
            time_limit: Duration::from_secs(60),
            may_fork: false,
        };
        let assemblies = [
            "\tvadd.i32 q0, q1, q2",
            "\tvld3.32 {d0[], d2[], d4[]}, [r0]",
            "\tvld1.8 {d0, d1, d2}, [r0]!",
            "\tvadd.i8 d0, d1, d2",
            "\tvld4.16 {d0, d2, d4, d6}, [r0]!",
            "\tvldr s0, .LCPI0_0",
        ];
        let lacking = |triple, feature| {
            let found = unavailable(cx, &Args::new([triple, feature]), &assemblies);
            Vec::from_iter(found.unwrap())
        };
        assert_eq!(
            lacking("-mtriple=thumbv8.1m.main", "-mattr=+mve"),
            [1, 2, 3, 4]
        );
        assert_eq!(lacking("-mtriple=thumbv7a", "-mattr=+neon"), [0; 0]);

        let audio = ["\tr0 = add(r1,r2)", "\tr7:6 = cround(r5:4,r0)"];
        let hexagon = Args::new(["-mtriple=hexagon", "-mcpu=hexagonv68"]);
        assert_eq!(unavailable(cx, &hexagon, &audio).unwrap(), [1].into());
    }
}
