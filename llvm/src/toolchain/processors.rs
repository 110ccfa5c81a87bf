//! The CPUs and features of a back end, from `-mcpu=help`.

use std::process::Command;

use super::cache::DependsOn;
use super::discover::QUERY_TIME;
use crate::process::{self, Limits};
use crate::{Error, Llvm};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Processors {
    pub cpus: Vec<String>,
    /// Each with its description.
    pub features: Vec<(String, String)>,
}

impl Processors {
    fn parse(help: &str) -> Processors {
        let rows = |heading| {
            let lines = help
                .lines()
                .skip_while(move |line| !line.starts_with(heading))
                .skip(2);
            let rows = lines.map_while(|line| line.split_once(" - "));
            rows.map(|(name, text)| (name.trim().to_owned(), text.to_owned()))
        };
        Processors {
            cpus: rows("Available CPUs").map(|(name, _)| name).collect(),
            features: rows("Available features").collect(),
        }
    }
}

impl Llvm {
    pub fn processors(&self, triple: &str) -> Result<Processors, Error> {
        let help = self.cached_in(DependsOn::Tables, "processors", &[triple], || {
            // Not by `run`, to which an `llc` that writes nothing on standard output is broken.
            let mut command = Command::new(self.llc());
            command.args([&format!("-mtriple={triple}"), "-mcpu=help"]);
            let finished = process::run(
                &mut command,
                b"",
                Limits::of_tool(QUERY_TIME),
                &self.confinement_of_llc(),
            )?;
            Ok::<_, Error>(finished.stderr.into_bytes())
        })?;
        Ok(Processors::parse(&String::from_utf8_lossy(&help)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_list_ends_at_its_blank_line() {
        let help = "Available CPUs for this target:\n\n  m4   - Select the m4 processor.\n\n\
                    Available features for this target:\n\n  sve - Enable SVE - all of it.\n\nUse +f - x";
        let Processors { cpus, features } = Processors::parse(help);
        assert_eq!(cpus, ["m4"]);
        assert_eq!(features, [("sve".into(), "Enable SVE - all of it.".into())]);
    }
}
