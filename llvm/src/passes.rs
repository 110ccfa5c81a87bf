//! The part of an `llc` command that says which passes run. No other module spells these options.

use std::fmt::Display;

use crate::Args;

const STARTS: [&str; 2] = ["start-before", "start-after"];
const STOPS: [&str; 2] = ["stop-before", "stop-after"];
const LISTED: &str = "run-pass";
const NEW_MANAGER: &str = "passes";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passes<'a> {
    /// The target's pipeline, or a slice of it.
    Pipeline {
        start: Option<Boundary<&'a str>>,
        stop: Option<Boundary<&'a str>>,
    },
    /// Those of `-run-pass`.
    Listed(Vec<&'a str>),
    /// The text of `-passes`.
    NewManager(&'a str),
}

/// A place in a pipeline, by a pass that displays as `name` or `name,N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary<P> {
    Before(P),
    After(P),
}

impl<P> Boundary<P> {
    pub(crate) fn map<Q>(self, change: impl FnOnce(P) -> Q) -> Boundary<Q> {
        match self {
            Boundary::Before(pass) => Boundary::Before(change(pass)),
            Boundary::After(pass) => Boundary::After(change(pass)),
        }
    }
}

impl Args {
    pub fn passes(&self) -> Passes<'_> {
        if self.has(LISTED) {
            let lists = self.values(LISTED);
            return Passes::Listed(lists.flat_map(|list| list.split(',')).collect());
        }
        match self.value(NEW_MANAGER) {
            Some(text) => Passes::NewManager(text),
            None => Passes::Pipeline {
                start: self.boundary(STARTS),
                stop: self.boundary(STOPS),
            },
        }
    }

    /// Whether it runs the target's pipeline, or a slice of it.
    pub fn runs_pipeline(&self) -> bool {
        matches!(self.passes(), Passes::Pipeline { .. })
    }

    pub fn start(&self) -> Option<Boundary<&str>> {
        self.boundary(STARTS)
    }

    pub fn stop(&self) -> Option<Boundary<&str>> {
        self.boundary(STOPS)
    }

    /// Whether `llc` writes MIR, not assembly.
    pub fn prints_mir(&self) -> bool {
        !self.runs_pipeline() || self.stop().is_some()
    }

    #[must_use]
    pub fn starting(&self, place: Boundary<impl Display>) -> Args {
        self.with_boundary(STARTS, place)
    }

    #[must_use]
    pub fn stopping(&self, place: Boundary<impl Display>) -> Args {
        self.with_boundary(STOPS, place)
    }

    /// The same options, with no stop.
    #[must_use]
    pub fn to_end(&self) -> Args {
        self.without(&STOPS)
    }

    /// The same options for the whole pipeline.
    #[must_use]
    pub fn unsliced(&self) -> Args {
        self.to_end()
            .without(&STARTS)
            .without(&[LISTED, NEW_MANAGER])
    }

    /// The same options for these passes alone. With none, `llc` only loads and prints.
    #[must_use]
    pub fn running(&self, passes: &[impl AsRef<str>]) -> Args {
        let names: Vec<&str> = passes.iter().map(AsRef::as_ref).collect();
        let list = if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(",")
        };
        // The new manager would ignore the list.
        let args = self.unsliced().without(&["enable-new-pm"]);
        args.with(format!("-{LISTED}={list}"))
    }

    /// The same options for this pipeline of the new pass manager.
    #[must_use]
    pub fn in_new_manager(&self, pipeline: &str) -> Args {
        self.unsliced().with(format!("-{NEW_MANAGER}={pipeline}"))
    }

    /// The command that loads a file for this one, and prints it.
    #[must_use]
    pub fn loading(&self) -> Args {
        self.target().running(&[""; 0])
    }

    fn boundary(&self, [before, after]: [&str; 2]) -> Option<Boundary<&str>> {
        let before = self.value(before).map(Boundary::Before);
        before.or_else(|| self.value(after).map(Boundary::After))
    }

    fn with_boundary(&self, names: [&str; 2], place: Boundary<impl Display>) -> Args {
        self.without(&names).with(match place {
            Boundary::Before(pass) => format!("-{}={pass}", names[0]),
            Boundary::After(pass) => format!("-{}={pass}", names[1]),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_boundary_replaces_the_other_of_its_kind() {
        let args = Args::new(["-start-after=a", "-stop-before=b,1"]);
        let moved = args.starting(Boundary::Before("c"));
        assert_eq!(moved.to_string(), "-stop-before=b,1 -start-before=c");
        assert_eq!(moved.stop(), Some(Boundary::Before("b,1")));
        assert_eq!(
            args.running(&["a", "b"]).passes(),
            Passes::Listed(vec!["a", "b"])
        );
    }
}
