//! The names that `-run-pass` gives passes. Findings have only their descriptions, so an LLVM is asked.

use mirfuzz_llvm::{Args, Llvm, Pass};

use crate::model::back_end::BackEnd;

/// Between them, these pipelines have nearly every pass.
const PIPELINES: [&[&str]; 3] = [
    &["-O3"],
    &["-O0"],
    &["-global-isel", "-global-isel-abort=0", "-regalloc=basic"],
];

/// Such as `Machine code sinking` for `machine-sink`.
pub fn describe_pass(llvm: &Llvm, name: &str) -> Option<String> {
    is_argument(name).then(|| find(passes(llvm), name))?
}

pub(crate) fn find(passes: impl IntoIterator<Item = Pass>, name: &str) -> Option<String> {
    let found = passes.into_iter().find(|pass| pass.is_named(name));
    found.map(|pass| pass.description)
}

pub(crate) fn is_argument(name: &str) -> bool {
    !name.contains(' ') && name.starts_with(|c: char| c.is_ascii_lowercase())
}

pub(crate) fn passes(llvm: &Llvm) -> impl Iterator<Item = Pass> {
    let commands = PIPELINES.into_iter().flat_map(|options| {
        let command = move |back_end: &BackEnd| {
            Args::new(options).with(format!("-mtriple={}", back_end.triple))
        };
        BackEnd::ALL.iter().map(command)
    });
    // A build may lack a back end, and a back end may lack GlobalISel.
    let pipelines = commands.filter_map(|args| llvm.pipeline(&args).ok());
    pipelines.flat_map(|pipeline| pipeline.passes)
}
