//! The pipeline of the new pass manager, which some back ends have by default.
//!
//! Its banners and its verifier name a pass by its class, and its options by an argument that only
//! `-print-pipeline-passes` tells. Both list the passes in order, which pairs them.

use super::discover::QUERY_TIME;
use super::pipeline::{EMPTY_FUNCTION, ON_DEMAND};
use crate::{Args, Error, Language, Llvm, Pass, Pipeline, is_same_name};

/// Chooses the old manager, whatever the back end's default.
pub(super) const OLD_MANAGER: &str = "-enable-new-pm=false";
/// These have no banner.
const SILENT: [&str; 4] = ["require", "invalidate", "verify", "print"];
/// These prepare each run of loop passes, which do not run on a function without loops.
const BEFORE_LOOPS: [&str; 2] = ["LoopSimplifyPass", "LCSSAPass"];

/// The class in `; *** IR Dump After CLASS on FUNCTION ***`. The old manager has a description there.
pub(super) fn class_in(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("*** IR Dump After ")?;
    let (class, _) = rest.split_once(" on ")?;
    Some(class).filter(|class| !class.contains(' '))
}

/// The argument of each pass in `text` that has a banner, and whether it is a machine pass.
fn arguments(text: &str) -> Vec<(&str, bool)> {
    let (mut found, mut adaptors, mut depth, mut start) = (Vec::new(), Vec::new(), 0_u32, 0);
    for (end, sign) in text.char_indices().chain([(text.len(), ',')]) {
        match sign {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            '(' | ')' | ',' if depth == 0 => {
                let name = text[start..end].split('<').next().unwrap_or_default();
                start = end + 1;
                let is_in = |start: &str| adaptors.iter().any(|one: &&str| one.starts_with(start));
                if sign == '(' {
                    adaptors.push(name);
                } else if !name.is_empty() && !SILENT.contains(&name) && !is_in("loop") {
                    found.push((name, is_in("machine-function")));
                }
                if sign == ')' {
                    adaptors.pop();
                }
            }
            _ => {}
        }
    }
    found
}

/// None if the two lists do not pair up. `old` has the descriptions, which findings are known by.
fn paired(banners: &str, text: &str, old: &Pipeline) -> Option<Pipeline> {
    let classes = banners.lines().filter_map(class_in);
    let classes = Vec::from_iter(classes.filter(|class| !BEFORE_LOOPS.contains(class)));
    let arguments = arguments(text.trim());
    (classes.len() == arguments.len()).then_some(())?;
    let mut pipeline = Pipeline {
        is_new: true,
        ..Pipeline::default()
    };
    for (class, (argument, is_of_machine)) in classes.into_iter().zip(arguments) {
        // A pass that is not ported yet does nothing, and no option can name it.
        if class == argument || ON_DEMAND.iter().any(|name| is_same_name(name, argument)) {
            continue;
        }
        let mut known = old.passes.iter().chain(&old.over_ir);
        let is_twin = |pass: &&Pass| {
            pass.is_named(argument)
                || argument.ends_with("-isel")
                    && argument != "finalize-isel"
                    && old.passes.first() == Some(pass)
        };
        let description = known.find(is_twin).map_or(class, |pass| &pass.description);
        let passes = match is_of_machine {
            true => &mut pipeline.passes,
            false if pipeline.passes.is_empty() => &mut pipeline.over_ir,
            false => continue,
        };
        passes.push(Pass {
            class: Some(class.to_owned()),
            ..Pass::following(passes, argument, description)
        });
    }
    Some(pipeline)
}

impl Llvm {
    pub(super) fn new_pipeline(&self, args: &Args, banners: &str) -> Result<Pipeline, Error> {
        let old = match self.banners(&args.with(OLD_MANAGER)) {
            Err(Error::Flags { .. }) => Pipeline::default(),
            banners => Pipeline::parse(&banners?),
        };
        let flags = args.to_string();
        let mut pipeline =
            paired(banners, &self.pipeline_text(args)?, &old).ok_or(Error::Unpaired { flags })?;
        let repeated = pipeline.passes.iter().find(|pass| pass.instance == 1);
        let Some(repeated) = repeated.cloned() else {
            return Ok(pipeline);
        };
        // LLVM 23 counts the runs of a pass from 1 here, and from 0 in the old manager.
        let up_to_it = self.pipeline_text(&args.stopping(crate::Boundary::After(&repeated)))?;
        let runs = arguments(&up_to_it).into_iter();
        if runs.filter(|(name, _)| *name == repeated.argument).count() == 1 {
            let all = pipeline.passes.iter_mut().chain(&mut pipeline.over_ir);
            all.filter(|pass| pass.instance > 0)
                .for_each(|pass| pass.instance += 1);
        }
        Ok(pipeline)
    }

    fn pipeline_text(&self, args: &Args) -> Result<String, Error> {
        let args = args.with("-print-pipeline-passes");
        let text = self.cached("passes", &[&args.to_string()], || {
            let finished = self.run_forked(&args, Language::Ir, EMPTY_FUNCTION, QUERY_TIME)?;
            Ok::<_, Error>(finished.stdout)
        })?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// `args` for the old manager, which alone has `-run-pass`.
    pub fn in_old_manager(&self, args: &Args) -> Result<Args, Error> {
        Ok(match self.pipeline(args)?.is_new {
            true => args.with(OLD_MANAGER),
            false => args.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_paired_with_arguments_past_loops_analyses_and_unported_passes() {
        let classes = "Expand LoopSimplifyPass LCSSAPass ISel Dead Dummy Dead RAGreedy Free";
        let banners = String::from_iter(
            (classes.split(' ')).map(|class| format!("; *** IR Dump After {class} on f ***\n")),
        );
        let text = "require<a,b>,function(expand<O2>,verify,loop(lsr)),\
                    function(machine-function(x-isel,dead,Dummy,dead,greedy<all>),free)\n";
        let old = Pipeline::parse("# *** IR Dump After X Selection (y-isel) ***:");
        let pipeline = paired(&banners, text, &old).unwrap();
        let names = Vec::from_iter(pipeline.passes.iter().map(Pass::to_string));
        assert_eq!(names, ["x-isel", "dead", "dead,1", "greedy"]);
        assert_eq!(pipeline.over_ir.len(), 1);
        assert_eq!(pipeline.described("ISel"), "X Selection");
        assert_eq!(pipeline.described("greedy"), "RAGreedy");
        assert_eq!(paired(&banners, "function(expand)", &old), None);
    }
}
