//! The targets. A built-in one is a row here, and a file if its recipe has more to say than a row.

mod aarch64;
mod amdgpu;
mod arm;
mod hexagon;
mod i686;
mod nvptx64;
mod ppc;
mod recipe;
mod riscv64;
mod thumb2;
mod x86_64;

use std::cmp::Reverse;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::{LazyLock, Mutex, PoisonError};

use recipe::{Recipe, architecture};
pub(crate) use recipe::{Subtarget, Types};

#[rustfmt::skip]
const TABLE: &[fn() -> Recipe] = &[
    x86_64::recipe,
    aarch64::recipe,
    thumb2::recipe,
    amdgpu::recipe,
    riscv64::recipe,
    || x86_64::recipe().on("x86_64-windows", "x86_64-pc-windows-msvc", &["-mcpu=x86-64-v2"]),
    || aarch64::recipe().on("aarch64-windows", "aarch64-pc-windows-msvc", &[""]),
    || aarch64::recipe().on("arm64-macos", "arm64-apple-macosx", &["-mcpu=apple-m1"]),
    i686::recipe,
    arm::recipe,
    arm::thumb1_recipe,
    riscv64::narrow_recipe,
    ppc::recipe,
    ppc::narrow_recipe,
    || Recipe::plain("systemz", "s390x-unknown-linux-gnu", &["systemz"], &["-mcpu=z15"]).and(&["systemz"]),
    hexagon::recipe,
    || Recipe::plain("mips", "mips-unknown-linux-gnu", &["mips"], &["-mcpu=mips32r2"]),
    || Recipe::plain("mips64el", "mips64el-unknown-linux-gnuabi64", &["mips64el"], &["-mcpu=mips64r6 -mattr=+msa"]).and(&["mips64"]),
    || Recipe::plain("loongarch64", "loongarch64-unknown-linux-gnu", &["loongarch64"], &["-mattr=+d,+lasx"]).and(&["loongarch"]),
    // Those intrinsics belong to a handler of exceptions.
    || Recipe { unprobed_intrinsics: &["llvm.wasm.catch", "llvm.wasm.rethrow"], ..Recipe::plain("wasm32", "wasm32-unknown-unknown", &["wasm32"], &["-mattr=+simd128"]).and(&["wasm"]) },
    nvptx64::recipe,
    || Recipe::plain("avr", "avr", &["avr"], &["-mcpu=atmega328p"]),
    // The kernel's 512 bytes of stack would refuse most functions. Offsets have 16 bits.
    || Recipe::plain("bpf", "bpfel", &["bpfel"], &["-mcpu=v4 -bpf-stack-size=32000"]).and(&["bpf"]),
    || Recipe::plain("msp430", "msp430", &["msp430"], &[""]),
    || Recipe::plain("sparc", "sparc-unknown-linux-gnu", &["sparc"], &[""]),
    // The other CPUs have 32 bits.
    || Recipe { cpus: &["v9", "ultrasparc", "niagara"], ..Recipe::plain("sparcv9", "sparcv9-unknown-linux-gnu", &["sparcv9"], &[""]).and(&["sparc64"]) },
    || Recipe::plain("xcore", "xcore", &["xcore"], &[""]),
    || Recipe::plain("m68k", "m68k-unknown-linux-gnu", &["m68k"], &["-mcpu=M68020"]),
];

static BUILT_IN: LazyLock<Vec<Recipe>> =
    LazyLock::new(|| TABLE.iter().map(|recipe| recipe()).collect());

/// Each recipe stays in memory, so their length is bounded.
const LONGEST_TRIPLE: usize = 100;

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is neither a target's name nor a triple")]
pub struct NoTriple(String);

/// Two are the same if their names are.
#[derive(Clone, Copy)]
pub struct Target(&'static Recipe);

impl Target {
    /// The built-in ones.
    pub fn all() -> Vec<Target> {
        BUILT_IN.iter().map(Target).collect()
    }

    /// Those whose probes and options were chosen for them.
    pub fn tuned() -> Vec<Target> {
        let all = Target::all().into_iter();
        all.filter(|target| target.recipe().is_tuned).collect()
    }

    /// The built-in one of that name.
    pub fn named(name: &str) -> Option<Target> {
        Target::all()
            .into_iter()
            .find(|target| target.name() == name)
    }

    pub fn name(self) -> &'static str {
        &self.recipe().name
    }

    pub fn triple(self) -> &'static str {
        &self.recipe().triple
    }

    pub fn is_built_in(self) -> bool {
        Target::named(self.name()).is_some()
    }

    /// Whether its back end is among those that `llc --version` lists. Of a triple with no recipe
    /// only `llc` can tell, so that is taken to be.
    pub fn is_among(self, architectures: &[String]) -> bool {
        let backends = self.recipe().backends;
        backends.is_empty() || architectures.iter().any(|name| backends.contains(&&**name))
    }

    /// The one of `targets` that code for `triple` belongs to, unless another target is nearer. Of
    /// several for one architecture, it is that of the same kind of system.
    pub fn nearest(triple: &str, targets: &[Target]) -> Option<Target> {
        let kinship = |target: &Target| target.recipe().kinship(triple);
        let best = Target::all().iter().chain(targets).map(kinship).max()?;
        let related = targets
            .iter()
            .filter(|target| best > 0 && kinship(target) == best);
        related
            .copied()
            .min_by_key(|target| system(target.triple()) != system(triple))
    }

    /// Whether code for `triple` is the same as for its own.
    pub fn stands_for(self, triple: &str) -> bool {
        let plain = |triple| architecture(triple).replace("arm64", "aarch64");
        plain(self.triple()) == plain(triple) && system(self.triple()) == system(triple)
    }

    /// The options of `llc` that change which instructions exist, as a feature does.
    pub fn modes(self) -> &'static [&'static str] {
        self.recipe().modes
    }

    pub fn has_cpu(self, cpu: &str) -> bool {
        self.recipe()
            .cpus
            .iter()
            .any(|start| cpu.starts_with(start))
    }

    /// Features of which a machine has one at most.
    pub fn profiles(self) -> &'static [&'static str] {
        self.recipe().profiles
    }

    /// Whether a feature may be combined with all others that add instructions.
    pub fn combines(self, feature: &str) -> bool {
        !self
            .recipe()
            .uncombined_features
            .iter()
            .any(|start| feature.starts_with(start))
    }

    /// Whether any set of its features is a machine that could exist.
    pub fn has_free_features(self) -> bool {
        self.recipe().has_free_features
    }

    /// Whether an intrinsic means something by itself.
    pub fn probes(self, intrinsic: &str) -> bool {
        !self
            .recipe()
            .unprobed_intrinsics
            .iter()
            .any(|start| intrinsic.starts_with(start))
    }

    /// Whether one of its own intrinsics may have `types` in its `slots`, of which `i` is for integers.
    /// Selection never ends on many that it may not.
    pub fn may_overload(self, slots: &str, types: &[String]) -> bool {
        let is_fixed = |ty: &String| ty.starts_with('<') && !ty.starts_with("<vscale");
        let ends_in_vector =
            slots.ends_with('i') && types.last().is_some_and(|ty| ty.starts_with('<'));
        !self.recipe().has_vector_lengths || !(ends_in_vector || types.iter().any(is_fixed))
    }

    pub(crate) fn recipe(self) -> &'static Recipe {
        self.0
    }
}

/// A built-in target's name, or any triple.
impl FromStr for Target {
    type Err = NoTriple;

    fn from_str(text: &str) -> Result<Target, NoTriple> {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if !text.starts_with(char::is_alphabetic)
            || !text.chars().all(is_allowed)
            || text.len() > LONGEST_TRIPLE
        {
            return Err(NoTriple(text.to_owned()));
        }
        let is_it = |recipe: &&Recipe| recipe.name == text || recipe.triple == text;
        Ok(Target(
            BUILT_IN
                .iter()
                .find(is_it)
                .unwrap_or_else(|| interned(text)),
        ))
    }
}

/// What decides the calling convention and the format of objects.
fn system(triple: &str) -> Option<usize> {
    let systems: [&[&str]; 5] = [
        &["windows", "win32", "mingw", "cygwin"],
        &["apple", "darwin", "macho"],
        &["aix"],
        &["zos"],
        &["amdpal", "mesa"],
    ];
    systems
        .iter()
        .position(|names| names.iter().any(|name| triple.contains(name)))
}

/// The recipe for a triple that is not built in. It is made once and never freed, so that a target can
/// be copied.
fn interned(triple: &str) -> &'static Recipe {
    static MADE: Mutex<Vec<&'static Recipe>> = Mutex::new(Vec::new());
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    let known = made.iter().copied().find(|recipe| recipe.triple == triple);
    known.unwrap_or_else(|| *made.push_mut(Box::leak(Box::new(recipe_for(triple)))))
}

/// That of a built-in relative, if there is one. Its subtargets are for its own architecture only.
fn recipe_for(triple: &str) -> Recipe {
    let related = BUILT_IN.iter().filter(|recipe| recipe.kinship(triple) > 0);
    let Some(relative) = related.min_by_key(|recipe| Reverse(recipe.kinship(triple))) else {
        return Recipe::new(triple, triple);
    };
    let flags = match architecture(&relative.triple) == architecture(triple) {
        true => relative.subtargets.iter().map(|one| one.flags).collect(),
        false => vec![""],
    };
    relative.on(triple, triple, &flags)
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Eq for Target {}

impl PartialEq for Target {
    fn eq(&self, other: &Target) -> bool {
        self.name() == other.name()
    }
}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Target {
        text.parse().unwrap()
    }

    #[test]
    fn a_triple_is_one_target() {
        assert_eq!(parse("aarch64-unknown-linux-gnu"), parse("aarch64"));
        assert_eq!(parse("toy-none-elf"), parse("toy-none-elf"));
        assert!(!Target::all().contains(&parse("toy-none-elf")));
    }

    #[test]
    fn a_triple_gets_the_recipe_of_its_relative() {
        for triple in ["amdgpu9.00-amd-amdhsa", "amdgcn-amd-amdpal"] {
            assert_eq!(parse(triple).recipe().family, "amdgpu");
            assert!(parse(triple).is_among(&["amdgpu".to_owned()]));
        }
        // That triple names its CPU.
        assert_eq!(
            parse("amdgpu9.00-amd-amdhsa").recipe().subtargets[0].flags,
            ""
        );
    }

    #[test]
    fn a_test_belongs_to_the_nearest_target() {
        let nearest =
            |triple, targets: &[Target]| Target::nearest(triple, targets).map(Target::name);
        let all = Target::all();
        assert_eq!(nearest("arm64-apple-ios", &all), Some("arm64-macos"));
        assert_eq!(
            nearest("arm64-apple-ios", &[parse("aarch64")]),
            Some("aarch64")
        );
        assert_eq!(nearest("arm64", &[parse("arm")]), None);
        assert_eq!(nearest("thumbv6m-eabi", &all), Some("thumb1"));
        assert_eq!(nearest("thumbv7-eabi", &all), Some("thumb2"));
        assert_eq!(
            nearest("toy", &[parse("toy-none-elf")]),
            Some("toy-none-elf")
        );
    }

    #[test]
    fn a_triple_is_one_plain_word() {
        for text in ["", "-o", "x86_64 -o x", "../x", "é", &"x".repeat(101)] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
