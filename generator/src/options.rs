//! The options of `llc` that a setup may draw, besides those of its target.

use crate::feature::Feature;

/// Alternatives, of which a setup has at most one.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) chance: f64,
    pub(crate) alternatives: &'static [&'static str],
    /// Features whose instructions are lowered by a pass that these options leave out.
    pub(crate) conflicts: &'static [Feature],
}

impl Choice {
    pub(crate) const fn new(chance: f64, alternatives: &'static [&'static str]) -> Choice {
        Choice {
            chance,
            alternatives,
            conflicts: &[],
        }
    }
}

// Most are rare, since a failure under default options is worth more to a maintainer.
pub(crate) const OFTEN: f64 = 0.3;
pub(crate) const SOMETIMES: f64 = 0.12;
pub(crate) const SELDOM: f64 = 0.05;

/// Not for AMDGPU, where instruction selection must know of it to set a register aside.
pub(crate) const FRAME_POINTER: Choice = Choice::new(SOMETIMES, &["-frame-pointer=all"]);

/// A target that has no outliner ignores it.
pub(crate) const OUTLINER: Choice = Choice::new(SELDOM, &["-enable-machine-outliner"]);

/// A target that has no such probes ignores it.
pub(crate) const STACK_PROBES: &str = r#""probe-stack"="inline-asm""#;

pub(crate) const COMMON: &[Choice] = &[
    Choice::new(SOMETIMES, &["-O1", "-O3", "-O3"]),
    Choice {
        conflicts: &[
            Feature::Lifetime,
            Feature::HardwareLoop,
            Feature::Kernel,
            Feature::TargetSpecific,
        ],
        ..Choice::new(SELDOM, &["-O0"])
    },
    Choice::new(
        SELDOM,
        &["-split-spill-mode=default", "-split-spill-mode=size"],
    ),
    Choice::new(SELDOM, &["-join-splitedges", "-join-globalcopies=false"]),
    Choice::new(SELDOM, &["-terminal-rule"]),
    Choice::new(SELDOM, &["-enable-spill-copy-elim"]),
    Choice::new(SELDOM, &["-stress-early-ifcvt"]),
    Choice::new(SELDOM, &["-tail-dup-size=8", "-tail-merge-size=1"]),
    Choice::new(SELDOM, &["-sink-insts-to-avoid-spills"]),
];

/// Attributes of the IR function.
pub(crate) const ATTRIBUTES: &[&str] = &["nounwind", "nounwind", "uwtable", "nounwind optsize"];
