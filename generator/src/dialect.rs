//! What one vocabulary is learned for: a subtarget, a stage of selection, and any extra idioms.

use std::collections::HashSet;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use mirfuzz_mir::target::Description;

use crate::Target;

const TRIPLE: &str = "-mtriple=";
const REMARK: &str = "; supplement: ";

/// A subtarget, and whether its MIR is generic or selected. Each has its own vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub target: Target,
    pub generic: bool,
    subtarget: &'static str,
    extra_idioms: ExtraIdioms,
}

/// What a dialect has besides the common probes. All that a back end can select is too much to
/// learn at once, so it comes in numbered parts that take a few seconds each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExtraIdioms {
    None,
    /// The common probes, on some of the legal vector types.
    Vectors(usize),
    Intrinsics(usize),
    /// Pieces of the user's tests.
    Tests(usize),
}

impl ExtraIdioms {
    /// A comment in IR, by which a file remembers where its idioms came from.
    pub(crate) fn remark(self) -> String {
        match self {
            ExtraIdioms::Vectors(part) => format!("{REMARK}vectors {part}\n"),
            ExtraIdioms::Intrinsics(part) => format!("{REMARK}intrinsics {part}\n"),
            ExtraIdioms::None | ExtraIdioms::Tests(_) => String::new(),
        }
    }

    /// The one that a generated file has idioms of, where those have probes.
    pub fn of_file(text: &str) -> Option<ExtraIdioms> {
        let (kind, part) = text.split_once(REMARK)?.1.lines().next()?.split_once(' ')?;
        let part = part.trim().parse::<u16>().ok()?.into();
        match kind {
            "vectors" => Some(ExtraIdioms::Vectors(part)),
            "intrinsics" => Some(ExtraIdioms::Intrinsics(part)),
            _ => None,
        }
    }
}

impl Target {
    /// The first subtarget of its recipe.
    pub fn plainest(self) -> Dialect {
        Dialect::all(self, false)[0]
    }
}

impl Dialect {
    /// GlobalISel's passes differ little between subtargets, so the first stands for all.
    pub(crate) fn all(target: Target, generic: bool) -> Vec<Dialect> {
        let subtargets = target.recipe().subtargets.iter();
        let dialects = subtargets.map(|subtarget| Dialect {
            target,
            generic,
            subtarget: subtarget.flags,
            extra_idioms: ExtraIdioms::None,
        });
        dialects
            .take(if generic { 1 } else { usize::MAX })
            .collect()
    }

    /// The one that `options` of `llc` choose, of those that have no extra idioms.
    pub fn of_options(target: Target, generic: bool, options: &[String]) -> Dialect {
        let own_triple = format!("{TRIPLE}{}", target.triple());
        let others = options.iter().filter(|option| **option != own_triple);
        let subtarget = Vec::from_iter(others.map(String::as_str)).join(" ");
        Dialect::all(target, generic)[0].on(&subtarget, ExtraIdioms::None)
    }

    /// The options that choose the CPU and its features, with spaces between.
    pub fn subtarget(self) -> &'static str {
        self.subtarget
    }

    /// Whether it has the mode or the legal type that `intrinsic` needs, if that needs one.
    pub fn may_call(self, intrinsic: &str, tables: &Description) -> bool {
        let recipe = self.target.recipe();
        let lacks = |&(start, ty): &(&str, &str)| {
            intrinsic.starts_with(start) && !tables.legal_types.iter().any(|legal| legal == ty)
        };
        if recipe.typed_intrinsics.iter().any(lacks) {
            return false;
        }
        let is_modal = recipe
            .modal_intrinsics
            .iter()
            .any(|start| intrinsic.starts_with(start));
        !is_modal
            || recipe
                .modes
                .iter()
                .any(|mode| self.subtarget.contains(mode))
    }

    pub fn extra_idioms(self) -> ExtraIdioms {
        self.extra_idioms
    }

    /// The same on another subtarget, which may name another triple of the same back end.
    #[must_use]
    pub fn on(self, subtarget: &str, extra_idioms: ExtraIdioms) -> Dialect {
        let subtarget = interned(subtarget);
        Dialect {
            subtarget,
            extra_idioms,
            ..self
        }
    }

    /// The first of its recipe.
    #[must_use]
    pub fn plainest(self) -> Dialect {
        self.on(self.target.recipe().subtargets[0].flags, ExtraIdioms::None)
    }

    /// Whether a menu may have it before any variation.
    pub fn is_in_recipe(self) -> bool {
        let mut subtargets = self.target.recipe().subtargets.iter();
        self.extra_idioms == ExtraIdioms::None && subtargets.any(|one| one.flags == self.subtarget)
    }

    /// Whether its recipe names its types, and has had its findings read.
    pub(crate) fn is_tuned(self) -> bool {
        let recipe = self.target.recipe();
        let mut known = recipe.subtargets.iter().filter(|one| one.types.is_some());
        recipe.is_tuned
            && self.extra_idioms == ExtraIdioms::None
            && known.any(|one| one.flags == self.subtarget)
    }

    pub(crate) fn triple(self) -> &'static str {
        let mut words = self.subtarget.split_whitespace();
        words
            .find_map(|word| word.strip_prefix(TRIPLE))
            .unwrap_or(self.target.triple())
    }

    pub(crate) fn has_funclets(self) -> bool {
        ["windows", "win32"]
            .iter()
            .any(|system| self.triple().contains(system))
    }

    /// How the name of a label starts that stays out of the object. In Mach-O, any other would cut
    /// its function in two.
    pub(crate) fn private_prefix(self) -> &'static str {
        if self.triple().contains("-apple-") {
            "L"
        } else {
            ".L"
        }
    }

    /// The declarations that probes and generated functions refer to.
    pub fn prelude(self) -> String {
        let pointer = self.target.recipe().pointers[0];
        let space = pointer.trim_start_matches("ptr");
        let handler = match self.has_funclets() {
            true => "declare i32 @__CxxFrameHandler3(...)\n",
            false => "",
        };
        format!(
            "@data = external dso_local{space} global [64 x i64]\ndeclare hidden void @callee()\n{handler}"
        )
    }

    /// The options of `llc` that choose it.
    pub fn flags(self) -> Vec<String> {
        let mut flags = vec![format!("{TRIPLE}{}", self.triple())];
        let words = self.subtarget.split_whitespace();
        flags.extend(
            words
                .filter(|word| !word.starts_with(TRIPLE))
                .map(String::from),
        );
        if self.generic {
            // What a target does not support falls back to SelectionDAG, without a word.
            flags.extend(["-global-isel", "-global-isel-abort=0"].map(String::from));
        }
        flags
    }

    /// The pass after which a function of this dialect enters the pipeline.
    pub fn entry(self) -> &'static str {
        if self.generic {
            "irtranslator"
        } else {
            "finalize-isel"
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.flags().join(" "))?;
        match self.extra_idioms {
            ExtraIdioms::None => Ok(()),
            ExtraIdioms::Vectors(part) => write!(f, ", part {part} of the vectors"),
            ExtraIdioms::Intrinsics(part) => write!(f, ", part {part} of the intrinsics"),
            ExtraIdioms::Tests(part) => write!(f, ", part {part} of the tests"),
        }
    }
}

/// One copy of each text for the whole process, so that a dialect can be copied.
fn interned(text: &str) -> &'static str {
    static TEXTS: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = texts
        .get(text)
        .copied()
        .unwrap_or_else(|| text.to_owned().leak());
    texts.insert(kept);
    kept
}
