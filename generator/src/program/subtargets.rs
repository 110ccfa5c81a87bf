//! The subtargets that programs are compiled for.

use crate::Target;

/// The subtargets of each target that a machine runs. An older x86 lacks some.
const SUBTARGETS: &[(&str, &[&str])] = &[
    (
        "x86_64",
        &["-mcpu=x86-64", "-mcpu=x86-64-v3", "-mcpu=x86-64-v4"],
    ),
    ("aarch64", &["", "-mcpu=cortex-a57", "-mcpu=neoverse-v1"]),
    ("thumb2", &["-mattr=+mve.fp,+fp64", "-mcpu=cortex-m55"]),
    (
        "riscv64",
        &[
            "-mattr=+m,+a,+f,+d,+c,+v",
            "-mattr=+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs",
        ],
    ),
    (
        "riscv32",
        &[
            "-mattr=+m,+a,+f,+d,+c",
            "-mattr=+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs",
        ],
    ),
    ("ppc64le", &["-mcpu=pwr8", "-mcpu=pwr9", "-mcpu=pwr10"]),
    ("systemz", &["-mcpu=z10", "-mcpu=z13", "-mcpu=z15"]),
    (
        "mips",
        &[
            "-mcpu=mips32",
            "-mcpu=mips32r2",
            "-mcpu=mips32r5 -mattr=+msa,+fp64,+nan2008",
        ],
    ),
    (
        "mips64el",
        &["-mcpu=mips64r2", "-mcpu=mips64r6 -mattr=+msa"],
    ),
    ("aarch64-windows", &[""]),
    ("arm64-macos", &[""]),
    ("x86_64-windows", &[""]),
    ("i686", &["-mcpu=pentium4", "-mcpu=nehalem"]),
    ("arm", &["-mcpu=cortex-a15", "-mcpu=cortex-a7"]),
    ("loongarch64", &["-mattr=+d,-lsx"]),
    ("hexagon", &["-mcpu=hexagonv62"]),
];

impl Target {
    /// Options that choose a subtarget whose code can be run. A triple that the user gives is taken as it is.
    pub fn subtargets_that_run(self) -> &'static [&'static str] {
        let row = SUBTARGETS.iter().find(|(name, _)| *name == self.name());
        row.map_or(
            if self.is_built_in() { &[] } else { &[""] },
            |(_, subtargets)| subtargets,
        )
    }
}
