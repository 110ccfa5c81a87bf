//! From LLVM 23 on, AMDGPU's triples name the GPU, as `amdgpu9.0a` does. `amdgcn` is on its way out.

use crate::{Args, Llvm};

const OLD: &str = "amdgcn";
const NEW: &str = "amdgpu";

/// `amdgpu9.0a` for `gfx90a`, and `amdgpu10.3` for `gfx10-3-generic`.
fn architecture_of(cpu: &str) -> Option<String> {
    let number = cpu.strip_prefix("gfx")?;
    if let Some(family) = number.strip_suffix("-generic") {
        return Some(format!("{NEW}{}", family.replace('-', ".")));
    }
    let (major, minor) = number.split_at_checked(number.len().checked_sub(2)?)?;
    Some(format!("{NEW}{major}.{minor}"))
}

fn cpu_of(architecture: &str) -> Option<String> {
    let number = architecture.strip_prefix(NEW)?;
    Some(match number.split_once('.') {
        Some((major, minor)) if minor.len() == 2 => format!("gfx{major}{minor}"),
        _ if number.is_empty() => return None,
        _ => format!("gfx{}-generic", number.replace('.', "-")),
    })
}

fn in_new_form(args: &Args) -> Option<Args> {
    let rest = args.value("mtriple")?.strip_prefix(OLD)?;
    let architecture = architecture_of(args.value("mcpu")?)?;
    Some(args.with(format!("-mtriple={architecture}{rest}")))
}

fn in_old_form(args: &Args) -> Option<Args> {
    let triple = args.value("mtriple")?;
    let architecture = triple
        .split('-')
        .next()
        .filter(|own| own.starts_with(NEW))?;
    let args = args.with(format!("-mtriple={OLD}{}", &triple[architecture.len()..]));
    Some(match cpu_of(architecture).filter(|_| !args.has("mcpu")) {
        Some(cpu) => args.with(format!("-mcpu={cpu}")),
        None => args,
    })
}

impl Llvm {
    fn knows(&self, architecture: &str) -> bool {
        self.architectures().iter().any(|own| own == architecture)
    }

    /// For code that names no CPU of its own, which could contradict the triple.
    pub fn with_newest_triple(&self, args: &Args) -> Args {
        let newest = in_new_form(args).filter(|_| self.knows(NEW));
        newest.unwrap_or_else(|| args.clone())
    }

    /// `args`, with the triple in the other form if this build lacks the one that they have.
    pub(super) fn with_known_triple(&self, args: &Args) -> Args {
        let other = match (self.knows(OLD), self.knows(NEW)) {
            (true, false) => in_old_form(args),
            (false, true) => in_new_form(args),
            _ => None,
        };
        other.unwrap_or_else(|| args.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_moves_into_the_triple_and_back() {
        for (cpu, architecture) in [
            ("gfx90a", "amdgpu9.0a"),
            ("gfx1030", "amdgpu10.30"),
            ("gfx9-generic", "amdgpu9"),
            ("gfx10-3-generic", "amdgpu10.3"),
        ] {
            let old = Args::new(["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={cpu}")]);
            let new = in_new_form(&old).unwrap();
            let triple = format!("{architecture}-amd-amdhsa");
            assert_eq!(new.value("mtriple"), Some(&*triple));
            assert_eq!(in_old_form(&new.without(&["mcpu"])), Some(old));
        }
        assert_eq!(
            in_new_form(&Args::new(["-mtriple=amdgcn", "-mcpu=tahiti"])),
            None
        );
        assert_eq!(in_old_form(&Args::new(["-mtriple=x86_64"])), None);
    }
}
