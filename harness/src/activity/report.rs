//! Sets what was touched against all that the build has.

use std::collections::BTreeMap;

use mirfuzz_generator::Target;
use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_oracle::Context;
use mirfuzz_service::{Names, Touched};

use super::{Activity, OfTarget};

fn names<'a>(all: impl Iterator<Item = (&'a str, bool)>) -> Names {
    let mut names = Names::default();
    for (name, is_touched) in all {
        names.all += 1;
        names.touched += u64::from(is_touched);
        names
            .untouched
            .extend((!is_touched).then(|| name.to_owned()));
    }
    names
}

impl OfTarget {
    fn touched(&self, tables: &Description) -> Touched {
        // LLVM numbers the opcodes of all targets first, and ends those with the generic ones.
        let opcodes = tables.opcodes.iter().map(|(_, opcode)| opcode);
        let own = opcodes
            .skip_while(|opcode| !opcode.is(Traits::COMMON_GENERIC))
            .filter(|opcode| !opcode.is(Traits::COMMON_GENERIC));
        let passes = self.passes.iter();
        Touched {
            opcodes: names(own.map(|one| (&*one.name, self.opcodes.contains(&*one.name)))),
            passes: names(passes.map(|(pass, (_, changes))| (&**pass, *changes > 0))),
            sampled: self.sampled,
        }
    }
}

impl Activity {
    /// For each target that has tables.
    pub fn touched(&self, cx: Context<'_>) -> BTreeMap<String, Touched> {
        let touched = |(name, own): (&String, &OfTarget)| {
            let dialect = name.parse::<Target>().ok()?.plainest();
            let tables = cx.llvm.describe(&cx.flags(dialect).ok()?).ok()?;
            Some((name.clone(), own.touched(&tables)))
        };
        self.targets.iter().filter_map(touched).collect()
    }

    pub fn as_markdown(&self, touched: &BTreeMap<String, Touched>) -> String {
        let mut text = "# How often each pass changed its input\n".to_owned();
        for (target, own) in &self.targets {
            let (active, all) = (own.active_passes().len(), own.passes.len());
            text += &format!("\n## {target}: {active} of {all} passes\n\n");
            text += "| pass | runs | changes |\n|---|---:|---:|\n";
            for (pass, (runs, changes)) in &own.passes {
                text += &format!("| `{pass}` | {runs} | {changes} |\n");
            }
        }
        text += "\n# The opcodes that no case had\n";
        for (target, Touched { opcodes, .. }) in touched {
            let (missing, all) = (opcodes.missing(), opcodes.all);
            text += &format!("\n## {target}: {missing} of {all} opcodes\n\n```\n");
            text.extend(opcodes.untouched.iter().flat_map(|name| [name, "\n"]));
            text += "```\n";
        }
        text
    }
}
