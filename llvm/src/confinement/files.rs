//! The files that a confined child may use, as rules of Landlock.

use std::{env, io};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use super::{Confinement, Unconfinable};

/// An older kernel enforces those of this version's rights that it has.
const VERSION: ABI = ABI::V6;

/// Programs and libraries, and what they read as they start. The rest of `/usr` and `/etc` may hold
/// the user's own data.
const SYSTEM: &[&str] = &[
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/share/qemu",
    "/nix/store",
    "/gnu/store",
    "/etc/ld.so.cache",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/sys/devices/system/cpu",
];

pub(super) fn require() -> Result<(), Unconfinable> {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let created = ruleset
        .handle_access(AccessFs::from_all(ABI::V1))
        .and_then(Ruleset::create);
    let enforced = created.and_then(RulesetCreated::restrict_self);
    enforced.map(drop).map_err(|_| Unconfinable::NoLandlock)
}

/// A path that does not exist grants nothing.
pub(super) fn rules(confinement: &Confinement) -> Result<RulesetCreated, RulesetError> {
    let read = AccessFs::from_read(VERSION);
    let write = AccessFs::WriteFile | AccessFs::Truncate | AccessFs::MakeReg | AccessFs::MakeDir;
    let tidy = AccessFs::RemoveFile | AccessFs::RemoveDir | AccessFs::Refer;
    let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    // An empty entry stands for the working directory.
    let libraries = env::split_paths(&library_path).filter(|folder| folder.is_absolute());
    Ruleset::default()
        .handle_access(AccessFs::from_all(VERSION))?
        .scope(Scope::from_all(VERSION))?
        .create()?
        .add_rules(path_beneath_rules(SYSTEM, read))?
        .add_rules(path_beneath_rules(libraries, read))?
        .add_rules(path_beneath_rules(&confinement.readable, read))?
        .add_rules(path_beneath_rules(["/dev/null"], read | write))?
        .add_rules(path_beneath_rules(&confinement.outlets, write))?
        .add_rules(path_beneath_rules(
            &confinement.writable,
            read | write | tidy,
        ))
}

/// Confines the calling thread. It allocates nothing.
pub(super) fn restrict(rules: RulesetCreated) -> io::Result<()> {
    rules
        .restrict_self()
        .map(drop)
        .map_err(|_| io::Error::last_os_error())
}
