//! The target that a file is compiled for.

use std::env::consts::ARCH;

use mirfuzz_generator::Target;
use mirfuzz_llvm::Args;
use mirfuzz_mir::target::Quirks;

use crate::Batch;

/// The triple that `llc` compiles `file` for under `args`, if either names one.
pub fn triple_of(args: &Args, file: &str) -> Option<String> {
    let mut lines = file.lines().map(str::trim_start);
    let own = lines.find_map(|line| line.strip_prefix("target triple")?.split('"').nth(1));
    let triple = args.value("mtriple").or(own);
    let Some(backend) = args.value("march") else {
        return triple.map(str::to_owned);
    };
    let architecture = match backend {
        "x86-64" => "x86_64",
        "x86" => "i686",
        other => other,
    };
    let system = triple.and_then(|triple| triple.split_once('-'));
    Some(system.map_or(architecture.to_owned(), |(_, system)| {
        format!("{architecture}-{system}")
    }))
}

impl Batch {
    /// Those of its back end, for an oracle that needs no tables.
    pub fn quirks(&self) -> &'static Quirks {
        Quirks::of(
            triple_of(&self.args, &self.text())
                .as_deref()
                .unwrap_or(ARCH),
        )
    }

    /// The target that it is filed under.
    pub fn target(&self) -> String {
        let triple = triple_of(&self.args, &self.text()).unwrap_or_else(|| ARCH.to_owned());
        let ours = Target::nearest(&triple, &Target::all()).map(Target::name);
        ours.or(triple.split('-').next())
            .unwrap_or_default()
            .to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn march_replaces_the_architecture_of_the_triple() {
        let file = "target triple = \"i386-apple-darwin\"";
        assert_eq!(
            triple_of(&Args::new(["-march=x86-64"]), file).unwrap(),
            "x86_64-apple-darwin"
        );
        assert_eq!(triple_of(&Args::default(), ""), None);
    }
}
