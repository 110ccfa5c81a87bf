//! Which instruction selector has made some code.

use mirfuzz_llvm::{Args, Role};

use crate::places::end_of_selection;
use crate::runner::{self, documents};
use crate::{Batch, Context, Error, Selector};

/// The one that `args` ask for.
pub fn asked(cx: Context<'_>, args: &Args) -> Result<Selector, Error> {
    // From LLVM 23 on, AArch64 has its passes at every level, for the functions that say `optnone`.
    let is_global = (args.has("global-isel") || args.has("O0"))
        && cx.llvm.pipeline(args)?.find(Role::Translator).is_some();
    let refuses_fast =
        (args.value("fast-isel")).is_some_and(|value| ["false", "0"].contains(&value));
    Ok(match Selector::of(args) {
        _ if is_global => Selector::Global,
        Selector::Dag if args.has("O0") && !refuses_fast => Selector::Fast,
        Selector::Global => Selector::Dag,
        own => own,
    })
}

/// Such as `SelectionDAG (X86)`.
pub fn title(cx: Context<'_>, args: &Args, selector: Selector) -> String {
    let tables = cx.llvm.describe(&args.without(&["filetype"]));
    let backend = tables.map(|tables| format!(" ({})", tables.backend));
    format!("{}{}", selector.name(), backend.unwrap_or_default())
}

/// The MIR of `file` once instructions are selected. None if `llc` fails on the way.
pub(super) fn printed(cx: Context<'_>, file: &Batch) -> Result<Option<String>, Error> {
    let args = file.args.without(&["filetype"]);
    let selecting = file.with_args(args.stopping(end_of_selection(cx, &args)?));
    Ok(runner::output(cx, &selecting)?.ok())
}

/// The one that has made the function `name` in that `mir`. Where GlobalISel gives up, that is
/// SelectionDAG.
pub(super) fn maker(
    cx: Context<'_>,
    args: &Args,
    mir: Option<&str>,
    name: &str,
) -> Result<Selector, Error> {
    // LLVM clears `failedISel` as it starts afresh, and SelectionDAG does not set `selected`.
    let is_unselected = |line: &str| line.starts_with("selected:") && line.ends_with("false");
    let has_given_up = documents(mir.unwrap_or_default())
        .any(|(own, text)| own == name.trim_matches('"') && text.lines().any(is_unselected));
    Ok(match asked(cx, &args.without(&["filetype"]))? {
        Selector::Global if has_given_up => Selector::Dag,
        own => own,
    })
}
