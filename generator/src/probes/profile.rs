//! What probes must know of a subtarget, and how its LLVM's tables tell that.

use mirfuzz_mir::Name;
use mirfuzz_mir::target::{Description, Id, PhysReg};

use super::{F16, F32, F64, I8, I16, I32, I64, Ty, Width};

/// Wider registers than this are pairs or matrices, unless a subtarget has no others.
const WIDEST_VECTOR: u32 = 512;
/// The least size of a scalable vector that fills one register.
const SCALABLE: Width = Width::Scalable(128);
/// So many vector types make about as many probes as a whole subtarget has.
pub(crate) const VECTORS_IN_A_PART: usize = 6;
/// Enough to be felt, and few enough that values can stay in the other registers.
const MOST_CLOBBERS: usize = 5;

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    /// The integer that fills a register or half of one, and the one twice as wide.
    pub(crate) words: [Ty; 2],
    /// The floats that it computes with.
    pub(crate) floats: Vec<Ty>,
    pub(crate) vectors: Vec<Ty>,
    /// The types of pointers to data. Globals are behind the first.
    pub(crate) pointers: &'static [&'static str],
    pub(crate) stack_space: u32,
    pub(crate) code_space: u32,
    /// Registers for inline assembly to clobber, in groups.
    pub(crate) clobbers: Vec<String>,
    /// The constraints for a register that holds a word.
    pub(crate) constraints: &'static [&'static str],
    /// The constraints of inline assembly that reads an `i32` and gives a condition.
    pub(crate) flag_outputs: &'static [&'static str],
    /// Attributes that every function and call needs.
    pub(crate) attributes: &'static str,
    /// Whether its threads can branch apart.
    pub(crate) diverges: bool,
    /// Whether a probe's work must stand between [fences](super::FENCE).
    pub(crate) fenced: bool,
    pub(crate) has_funclets: bool,
    pub(crate) has_stack_maps: bool,
    pub(crate) has_va_arg: bool,
    /// The types that an intrinsic takes only from scalar registers.
    pub(crate) uniform_types: &'static [&'static str],
    pub(crate) legal_types: Vec<Name>,
}

impl Profile {
    /// Takes these as its vector registers, with lanes of each integer and of each of its floats.
    pub(crate) fn set_vectors(&mut self, widths: &[Width]) {
        let elements = [&[I8, I16, I32, I64][..], &self.floats].concat();
        let of_width = |&width| elements.iter().map(move |element| element.vector(width));
        let all = widths.iter().flat_map(of_width);
        self.vectors = all
            .filter(|vector| vector.lanes() > 1 || vector.is_scalable())
            .collect();
    }

    /// Keeps to the types that are legal, and of vectors to the widest.
    pub(crate) fn derive_types(&mut self, target: &Description) {
        let is_legal = |ty: &Ty| target.legal_types.contains(&ty.mangled().into());
        if !is_legal(&I32) && !is_legal(&I64) {
            self.words = [I16, I32];
        }
        self.floats = [F32, F64, F16].into_iter().filter(is_legal).collect();
        let mut has = |width: Width| {
            self.set_vectors(&[width]);
            self.vectors.iter().any(is_legal)
        };
        let narrower = std::iter::successors(Some(WIDEST_VECTOR), |bits| Some(bits / 2));
        let sizes = narrower.take_while(|&bits| bits >= I32.bits());
        let widest = sizes.map(Width::Fixed).find(|&width| has(width));
        let widths: Vec<_> = widest.into_iter().chain([SCALABLE]).collect();
        self.set_vectors(&widths);
        self.vectors.retain(is_legal);
    }

    /// Some registers that a callee must save, and some of the same kind that it need not.
    pub(crate) fn derive_clobbers(&mut self, target: &Description) {
        let is_free = |&id: &Id<PhysReg>| {
            let register = &target.registers[id];
            register.allocatable && !register.reserved && !register.reservation_varies
        };
        let saved: Vec<_> = target
            .callee_saved
            .iter()
            .copied()
            .filter(is_free)
            .collect();
        let classes = target.classes.iter().map(|(_, class)| class);
        let peers = classes
            .filter(|class| class.allocatable && saved.iter().take(1).any(|&id| class.contains(id)))
            .max_by_key(|class| class.members.len());
        let unsaved = peers.iter().flat_map(|class| class.members.iter().copied());
        let unsaved = unsaved.filter(|id| is_free(id) && !saved.contains(id));
        let last_saved = saved.iter().copied().rev().collect();
        for group in [unsaved.collect(), last_saved, saved] {
            let names = group.iter().map(|&id| &*target.registers[id].name);
            let names: Vec<_> = names.take(MOST_CLOBBERS).collect();
            self.clobbers
                .extend((!names.is_empty()).then(|| names.join(" ")));
        }
    }

    /// Whether a value of the IR type `ty` would only be passed to a library or cut into many parts.
    pub(crate) fn lacks(&self, ty: &str) -> bool {
        let floats = [F16, F32, F64].into_iter();
        let mut missing = floats.filter(|float| !self.floats.contains(float));
        missing.any(|float| float.to_string() == ty)
            || self.words[1] != I64 && matches!(ty, "i64" | "i128")
    }
}

/// The legal vectors that probes can compute with.
pub(crate) fn legal_vectors(target: &Description) -> Vec<Ty> {
    let sizes = (0..u8::BITS + 4).map(|power| 1 << power);
    let widths = sizes.flat_map(|bits| [Width::Fixed(bits), Width::Scalable(bits)]);
    let vectors = widths
        .flat_map(|width| [I8, I16, I32, I64, F16, F32, F64].map(|element| element.vector(width)));
    vectors
        .filter(|ty| target.legal_types.contains(&ty.mangled().into()))
        .collect()
}

/// Where `alloca` puts objects, by the data layout.
pub(crate) fn stack_space(target: &Description) -> u32 {
    address_space(target, 'A')
}

/// Where functions are.
pub(crate) fn code_space(target: &Description) -> u32 {
    address_space(target, 'P')
}

fn address_space(target: &Description, letter: char) -> u32 {
    let mut parts = target.data_layout.split('-');
    let space = parts.find_map(|part| part.strip_prefix(letter)?.parse().ok());
    space.unwrap_or(0)
}
