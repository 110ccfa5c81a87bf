//! The reproducer carries the wrong code, and fails for as long as LLVM makes just that.

use mirfuzz_finding::Failure;
use mirfuzz_finding::script::{Compile, Step};
use mirfuzz_llvm::{Args, Boundary, Passes, Role};

use super::stretch::Stretch;
use crate::demonstration::Demonstration;
use crate::{Batch, Context, Error, code, control, runner};

/// MIR does not record the order of use lists, so a run straight through may make other code than the
/// two runs that were checked.
pub(super) fn demonstrate(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
) -> Result<Vec<Demonstration>, Error> {
    let file = file.with_triple();
    let code = failure
        .comparison
        .as_ref()
        .map_or("", |code| &code.right.text);
    let shown = |steps: Vec<Step>, last: Compile, code: &str| {
        Demonstration::of_wrong_code(steps, last, &format!("body: |\n{code}"), failure)
    };
    let mut ways = Vec::new();
    for Stretch {
        lowering, steps, ..
    } in Stretch::all(cx, &file.args)?
    {
        for (pass, checked) in steps
            .iter()
            .filter(|(pass, _)| pass.description == failure.signature.pass)
        {
            let straight = match &lowering {
                Some(lowering) => control::straight(lowering, checked),
                None => checked.clone(),
            };
            // Shrink wrapping changes no code until the prologue is made.
            if pass.is_named("shrink-wrap") {
                let framed = through_frame_lowering(cx, &straight)?;
                if let Ok(mir) = runner::output(cx, &file.with_args(framed.clone()))? {
                    ways.push(shown(
                        Vec::new(),
                        Compile::new(framed.words()),
                        code::body(&mir),
                    ));
                }
                continue;
            }
            let straight = Compile::new(straight.words());
            ways.push(shown(Vec::new(), straight.clone(), code));
            if let Some(lowering) = &lowering {
                let resumed = Compile::new(lowering.words()).then(checked.words());
                ways.push(shown(vec![straight.into()], resumed, code));
            }
        }
    }
    Ok(ways)
}

fn through_frame_lowering(cx: Context<'_>, args: &Args) -> Result<Args, Error> {
    let pass = cx.llvm.pass(args, Role::FrameLowering)?;
    Ok(match args.passes() {
        Passes::Listed(names) => cx
            .llvm
            .respelled(&args.running(&[&names[..], &[&pass.argument]].concat()))?,
        _ => args.stopping(Boundary::After(pass)),
    })
}

/// The code in `mir`, as LLVM prints it without the checker's labels.
pub(super) fn unlabelled(mir: &str) -> String {
    let mut pieces = code::body(mir).split(" debug-instr-number ");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        text.trim_end_matches([',', ' ']).to_owned() + rest
    })
}
